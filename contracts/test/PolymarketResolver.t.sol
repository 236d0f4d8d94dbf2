// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IResolver, MarketStatus} from "../src/interfaces/IResolver.sol";
import {Base} from "./support/Base.sol";
import {vm} from "./support/Vm.sol";

/// @notice A CTF in which every id has been prepared and has paid YES, as if any hash could be ground.
contract TakenOverCtf {
    function getOutcomeSlotCount(bytes32) external pure returns (uint256) {
        return 2;
    }

    function payoutDenominator(bytes32) external pure returns (uint256) {
        return 1;
    }

    function payoutNumerators(bytes32, uint256 slot) external pure returns (uint256) {
        return slot == 0 ? 1 : 0;
    }
}

contract AnsweringModule {
    uint256[] private result;

    function set(uint256[] calldata result_) external {
        result = result_;
    }

    function getResult(bytes31) external view returns (uint256[] memory) {
        return result;
    }
}

contract PolymarketResolverTest is Base {
    IResolver private both;
    AnsweringModule private binary;
    AnsweringModule private negRisk;

    function setUp() public override {
        (binary, negRisk) = (new AnsweringModule(), new AnsweringModule());
        both = IResolver(deploy("PolymarketResolver", abi.encode(new TakenOverCtf(), binary, negRisk)));
    }

    function testFuzz_theCtfCannotTakeOverAV2Market(bool isNegRisk, uint128 hash, uint16 arity, uint16 index)
        public
        view
    {
        expectStatus(position(isNegRisk ? 2 : 1, hash, arity, index), MarketStatus.Open);
    }

    function testFuzz_anyOtherShapeGoesToTheCtf(uint128 hash, uint8 which, uint8 module) public view {
        uint256 bit = which % 88;
        bytes32 stray = bytes32(uint256(1) << (bit < 8 ? bit : bit + 16));
        expectStatus(position(1, hash, 0, 0) | stray, MarketStatus.Yes);
        if (module != 1 && module != 2) expectStatus(position(module, hash, 0, 0), MarketStatus.Yes);
    }

    function test_eachModuleAnswersForItsOwnIds() public {
        binary.set(payouts(0, 1_000_000));
        negRisk.set(payouts(1_000_000, 0));
        expectStatus(position(1, 7, 0, 0), MarketStatus.No);
        expectStatus(position(2, 7, 3, 1), MarketStatus.Yes);
    }

    function test_anythingButAllOrNothingIsSplit() public {
        binary.set(payouts(500_000, 500_000));
        expectStatus(position(1, 7, 0, 0), MarketStatus.Split);
        binary.set(new uint256[](3));
        expectStatus(position(1, 7, 0, 0), MarketStatus.Split);
    }

    function position(uint256 module, uint256 hash, uint256 arity, uint256 index)
        private
        pure
        returns (bytes32)
    {
        return bytes32(module << 248 | hash << 120 | arity << 104 | index << 8);
    }

    function payouts(uint256 yes, uint256 no) private pure returns (uint256[] memory pair) {
        pair = new uint256[](2);
        (pair[0], pair[1]) = (yes, no);
    }

    function expectStatus(bytes32 id, MarketStatus expected) private view {
        vm.assertEq(uint256(both.status(id)), uint256(expected));
    }
}
