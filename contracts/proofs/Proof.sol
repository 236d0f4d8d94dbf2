// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The cheat codes of halmos that the proofs use. Each "random" value stands for all values at once.
interface Halmos {
    function assume(bool condition) external pure;
    function envBytes(string calldata name) external view returns (bytes memory);
    function prank(address sender) external;
    function warp(uint256 time) external;
    function randomUint(uint256 bits) external view returns (uint256);
    function randomBytes(uint256 length) external view returns (bytes memory);
}

Halmos constant vm = Halmos(address(uint160(uint256(keccak256("hevm cheat code")))));

/// @dev halmos proves that no `assert` can fail. A `check_` function is quick, and a `deep_` one is not.
/// scripts/prove hands over the creation code: what the package ships, or a copy with a planted bug.
function deploy(string memory name, bytes memory arguments) returns (address created) {
    bytes memory code = bytes.concat(vm.envBytes(string.concat("SEALCAST_CODE_", name)), arguments);
    assembly {
        created := create(0, add(code, 32), mload(code))
    }
    assert(created != address(0));
}

/// @notice Makes halmos take one path for each number below `count`.
function oneOf(uint256 count) view returns (uint256 choice) {
    uint256 any = vm.randomUint(8);
    while (choice + 1 < count && any != choice) ++choice;
}

/// @notice Names a case that a proof speaks of, as "proof: case". `scripts/prove --cases` asks for each in turn,
/// and fails unless the solver finds inputs that get here with `holds` true.
function covers(string memory name, bool holds) view {
    if (keccak256(bytes(name)) == keccak256(vm.envBytes("SEALCAST_CASE"))) assert(!holds);
}

/// @dev halmos takes the gas that is left to be any number, so these two refusals are always possible.
function isShortOfGas(bytes memory reason) pure returns (bool) {
    return bytes4(reason) == bytes4(keccak256("NotEnoughGasForWallet()"))
        || bytes4(reason) == bytes4(keccak256("NotEnoughGasForFeed()"));
}

abstract contract Proof {
    /// @dev halmos ignores a path that reverts, so a proof would pass on a contract that refuses its calls.
    modifier neverReverts() {
        if (msg.sender == address(this)) {
            _;
        } else {
            (bool done, bytes memory reason) = address(this).call(msg.data);
            assert(done || isShortOfGas(reason));
        }
    }
}
