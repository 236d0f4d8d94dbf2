// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {vm} from "./Vm.sol";

/// @notice What the invariant campaigns share. Forge calls their moves in any order, each with one random
/// number, from which the move draws all its choices.
abstract contract Campaign {
    struct Target {
        address addr;
        bytes4[] selectors;
    }

    /// @notice Each takes one uint256. A move that is listed twice is made twice as often.
    bytes4[] internal actions;
    uint256 internal clock;
    uint256 private entropy;

    modifier acting(uint256 seed) {
        entropy = seed;
        vm.warp(clock);
        _;
    }

    function targetContracts() public view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(this);
    }

    function targetSelectors() public view returns (Target[] memory targets) {
        targets = new Target[](1);
        targets[0] = Target(address(this), actions);
    }

    /// @notice For the tests which show that a campaign gets far enough to prove something.
    function makeMove(uint256 step) internal {
        uint256 seed = uint256(keccak256(abi.encode(step)));
        (bool succeeded, bytes memory reason) =
            address(this).call(abi.encodePacked(actions[seed % actions.length], seed));
        require(succeeded, string(reason));
    }

    /// @notice A caller tries some gas limit below `stingy` first, and then enough.
    /// @param refusal The error that it must get with enough, or 0 if it must succeed.
    function attempt(address caller, address target, bytes memory call, uint256 stingy, bytes4 refusal)
        internal
    {
        uint256 limit = below(stingy);
        vm.prank(caller);
        (bool done, bytes memory reason) = target.call{gas: limit}(call);
        if (!done) {
            vm.prank(caller);
            (done, reason) = target.call(call);
        }
        vm.assertEq(done ? bytes32(0) : bytes32(bytes4(reason)), bytes32(refusal));
        vm.assertTrue(done == (refusal == 0));
    }

    function oneIn(uint256 odds) internal returns (bool) {
        return below(odds) == 0;
    }

    function below(uint256 bound) internal returns (uint256) {
        entropy = uint256(keccak256(abi.encode(entropy)));
        return entropy % bound;
    }
}
