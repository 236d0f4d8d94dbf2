// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {MarketStatus} from "../src/interfaces/IResolver.sol";
import {Libraries} from "./Libraries.sol";
import {Proof, deploy, oneOf, vm} from "./Proof.sol";

/// @notice `Packed` and `Scores` equal their plain versions. Contents are arbitrary; halmos needs each length
/// and offset to be a definite number, so those are counted out.
contract LibraryProofs is Proof {
    Libraries private built;

    function setUp() public {
        built = Libraries(deploy("Libraries", ""));
    }

    function check_appendIsConcat() public neverReverts {
        uint8[5] memory lengths = [0, 1, 31, 32, 65];
        bytes memory first = vm.randomBytes(lengths[oneOf(5)]);
        bytes memory second = vm.randomBytes(lengths[oneOf(5)]);
        (bytes memory joined, bytes memory neighbour) = built.join(first, second);
        assert(joined.length == first.length + second.length);
        assert(keccak256(joined) == keccak256(bytes.concat(first, second)));
        assert(keccak256(neighbour) == keccak256("neighbour"));
    }

    function check_readAndLoadAreBigEndian() public neverReverts {
        _readAndLoadAreBigEndian(3);
    }

    function deep_readAndLoadAreBigEndian() public neverReverts {
        _readAndLoadAreBigEndian(34);
    }

    function check_hashUint16sIsTheHashOfAnArray() public neverReverts {
        _hashUint16sIsTheHashOfAnArray(oneOf(4));
    }

    function deep_hashUint16sIsTheHashOfAnArray() public neverReverts {
        _hashUint16sIsTheHashOfAnArray(oneOf(6));
    }

    function check_firstWordIsTheStartOfALongEnoughReply(bool fails, bytes32 junk) public neverReverts {
        bytes memory reply = vm.randomBytes([0, 4, 31, 32, 33, 64][oneOf(6)]);
        bytes32 plain = !fails && reply.length >= 32 ? bytes32(reply) : bytes32(0);
        assert(built.firstWord(address(this), abi.encodeCall(this.answer, (reply, fails)), junk) == plain);
    }

    /// @dev One path for each high byte keeps the solver's questions small.
    function check_squaredErrorIsTheSquaredMiss(uint8 lowByte) public neverReverts {
        uint256 probability = oneOf(40) << 8 | lowByte;
        vm.assume(probability <= 10_000);
        uint256 miss = 10_000 - probability;
        // Squares of 16 bits cannot overflow, and checking that would cost the solver minutes.
        unchecked {
            assert(built.squaredError(probability, 0) == probability * probability);
            assert(built.squaredError(probability, 1) == miss * miss);
        }
    }

    function check_totalErrorIsTheSumOverCountedMarkets() public neverReverts {
        _totalErrorIsTheSum(2, oneOf(4), oneOf(4));
    }

    function deep_totalErrorIsTheSumOverCountedMarkets() public neverReverts {
        _totalErrorIsTheSum(3, oneOf(8), oneOf(8));
    }

    function deep_totalErrorIsTheSumOverCountedMarketsOfTheLargestRound() public neverReverts {
        _totalErrorIsTheSum(128, type(uint128).max, type(uint128).max / 3);
    }

    function check_statusOfFollowsThePayouts(uint256 yes, uint256 no) public neverReverts {
        MarketStatus status = built.statusOf(yes, no);
        assert((status == MarketStatus.Open) == (yes == 0 && no == 0));
        assert((status == MarketStatus.Yes) == (yes > 0 && no == 0));
        assert((status == MarketStatus.No) == (yes == 0 && no > 0));
        assert((status == MarketStatus.Split) == (yes > 0 && no > 0));
    }

    function answer(bytes memory reply, bool fails) external pure {
        assembly {
            if fails { revert(add(reply, 32), mload(reply)) }
            return(add(reply, 32), mload(reply))
        }
    }

    function _readAndLoadAreBigEndian(uint256 offsets) private view {
        bytes memory data = vm.randomBytes(offsets + 32);
        uint256 offset = oneOf(offsets);
        uint256 plain;
        for (uint256 size; size <= 32; ++size) {
            (uint256 read, uint256 loaded) = built.readAndLoad(data, offset, size);
            assert(read == plain && loaded == plain);
            plain = plain << 8 | uint8(data[offset + size]);
        }
    }

    function _hashUint16sIsTheHashOfAnArray(uint256 count) private view {
        (uint16[] memory values, bytes memory packed) = _anyNumbers(count, "");
        (bytes32 hash, uint256 largest) = built.hashUint16s(packed);

        assert(hash == keccak256(abi.encodePacked(values)));
        bool isOneOfThem = count == 0 && largest == 0;
        for (uint256 i; i < count; ++i) {
            assert(values[i] <= largest);
            isOneOfThem = isOneOfThem || values[i] == largest;
        }
        assert(isOneOfThem);
    }

    /// @dev It leans on the proof of `squaredError`.
    function _totalErrorIsTheSum(uint256 count, uint256 counted, uint256 yes) private view {
        (uint16[] memory values, bytes memory packed) = _anyNumbers(count, vm.randomBytes(3));
        uint256 plain;
        for (uint256 i; i < count; ++i) {
            vm.assume(values[i] <= 10_000);
            if (counted / 2 ** i % 2 == 0) continue;
            uint256 term = built.squaredError(values[i], yes / 2 ** i % 2);
            unchecked {
                plain += term;
            }
        }
        assert(built.totalError(packed, 3, counted, yes) == plain);
    }

    function _anyNumbers(uint256 count, bytes memory head)
        private
        view
        returns (uint16[] memory values, bytes memory packed)
    {
        (values, packed) = (new uint16[](count), head);
        for (uint256 i; i < count; ++i) {
            values[i] = uint16(vm.randomUint(16));
            packed = abi.encodePacked(packed, values[i]);
        }
    }
}
