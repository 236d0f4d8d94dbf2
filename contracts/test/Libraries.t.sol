// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Packed} from "../src/libraries/Packed.sol";
import {Scores} from "../src/libraries/Scores.sol";
import {vm} from "./support/Vm.sol";

/// @notice The assembly and the unchecked arithmetic, fuzzed against plain Solidity.
contract LibrariesTest {
    /// @dev Leaves junk in scratch space and past the free pointer, as earlier code may.
    modifier dirtyMemory() {
        assembly {
            mstore(0, not(0))
            mstore(32, not(0))
            for { let i := 0 } lt(i, 2048) { i := add(i, 32) } { mstore(add(mload(0x40), i), not(0)) }
        }
        _;
    }

    function test_appendIsConcatAndSparesItsNeighbour(bytes calldata first, bytes calldata second)
        public
        pure
        dirtyMemory
    {
        bytes memory joined = Packed.buffer(first.length + second.length);
        bytes memory neighbour = "neighbour";
        vm.assertEq(joined.length, 0);

        Packed.append(joined, first);
        Packed.append(joined, second);

        vm.assertEq(joined, bytes.concat(first, second));
        vm.assertEq(neighbour, bytes("neighbour"));
    }

    function test_readAndLoadAreBigEndian(bytes calldata data, uint256 offset, uint256 size)
        public
        pure
        dirtyMemory
    {
        offset %= data.length + 1;
        size %= (data.length - offset < 32 ? data.length - offset : 32) + 1;
        uint256 plain;
        for (uint256 i; i < size; ++i) {
            plain = plain * 256 + uint8(data[offset + i]);
        }
        vm.assertEq(Packed.read(data, offset, size), plain);
        vm.assertEq(Packed.load(data, offset, size), plain);
    }

    function test_hashUint16sIsTheHashOfAnArray(bytes calldata data) public pure dirtyMemory {
        data = data[:data.length / 2 * 2];
        uint16[] memory values = new uint16[](data.length / 2);
        uint256 plainLargest;
        for (uint256 i; i < values.length; ++i) {
            values[i] = uint16(bytes2(data[2 * i:]));
            if (values[i] > plainLargest) plainLargest = values[i];
        }

        (bytes32 hash, uint256 largest) = Packed.hashUint16s(data);

        vm.assertEq(hash, keccak256(abi.encodePacked(values)));
        vm.assertEq(largest, plainLargest);
    }

    function test_firstWordIsTheStartOfALongEnoughReply(bytes memory reply, bool fails)
        public
        view
        dirtyMemory
    {
        bytes memory call = abi.encodeCall(this.answer, (reply, fails));
        (bool succeeded, bytes memory plain) = address(this).staticcall(call);
        bytes32 expected = succeeded && plain.length >= 32 ? bytes32(plain) : bytes32(0);
        vm.assertEq(Packed.firstWord(address(this), 100_000, call), expected);
    }

    function test_totalErrorIsTheSumOfSquaredMisses(uint16[16] calldata numbers, uint16 counted, uint16 yes)
        public
        pure
        dirtyMemory
    {
        bytes memory packed = hex"ffffff";
        int256 plain;
        for (uint256 i; i < numbers.length; ++i) {
            uint16 probability = numbers[i] % 10_001;
            packed = abi.encodePacked(packed, probability);
            int256 truth = yes & 1 << i != 0 ? int256(10_000) : int256(0);
            if (counted & 1 << i != 0) plain += (int256(uint256(probability)) - truth) ** 2;
        }
        vm.assertEq(Scores.totalError(packed, 3, counted, yes), uint256(plain));
    }

    function answer(bytes memory reply, bool fails) external pure {
        assembly {
            if fails { revert(add(reply, 32), mload(reply)) }
            return(add(reply, 32), mload(reply))
        }
    }
}
