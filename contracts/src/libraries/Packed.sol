// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

// slither-disable-start assembly

/// @notice All of the project's assembly. Each function is fuzzed against a plain version.
/// @dev WARNING: nothing here checks bounds. Each function names what its caller must ensure.
library Packed {
    /// @notice Empty bytes with room to grow to `capacity`.
    function buffer(uint256 capacity) internal pure returns (bytes memory empty) {
        empty = new bytes(capacity);
        assembly ("memory-safe") {
            mstore(empty, 0)
        }
    }

    /// @dev `target` comes from `buffer` and has room for `chunk`.
    function append(bytes memory target, bytes calldata chunk) internal pure {
        assembly ("memory-safe") {
            let length := mload(target)
            calldatacopy(add(add(target, 32), length), chunk.offset, chunk.length)
            mstore(target, add(length, chunk.length))
        }
    }

    /// @notice The big-endian number in `size` bytes from `offset`.
    /// @dev Those bytes lie inside `data`, and `size` is at most 32.
    function read(bytes calldata data, uint256 offset, uint256 size) internal pure returns (uint256 value) {
        assembly ("memory-safe") {
            value := shr(shl(3, sub(32, size)), calldataload(add(data.offset, offset)))
        }
    }

    /// @notice The same as `read`, from memory.
    function load(bytes memory data, uint256 offset, uint256 size) internal pure returns (uint256 value) {
        assembly ("memory-safe") {
            value := shr(shl(3, sub(32, size)), mload(add(add(data, 32), offset)))
        }
    }

    /// @notice The EIP-712 hash of packed uint16 values, and the largest of them.
    /// @dev `values` has an even length.
    function hashUint16s(bytes calldata values) internal pure returns (bytes32 hash, uint256 largest) {
        assembly ("memory-safe") {
            let scratch := mload(0x40)
            for { let i := 0 } lt(i, values.length) { i := add(i, 2) } {
                let value := shr(240, calldataload(add(values.offset, i)))
                if gt(value, largest) { largest := value }
                mstore(add(scratch, shl(4, i)), value)
            }
            hash := keccak256(scratch, shl(4, values.length))
        }
    }

    /// @notice The first word of a static call's reply, or zero if it failed or was shorter.
    /// @dev Copies one word only, so a huge reply costs the caller nothing.
    function firstWord(address target, uint256 gasLimit, bytes memory input)
        internal
        view
        returns (bytes32 word)
    {
        assembly ("memory-safe") {
            let succeeded := staticcall(gasLimit, target, add(input, 32), mload(input), 0, 32)
            if and(succeeded, gt(returndatasize(), 31)) { word := mload(0) }
        }
    }
}
// slither-disable-end assembly
