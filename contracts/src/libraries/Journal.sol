// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice Starts every log. `previousBlock` lets a reader hop from log to log without scanning the chain.
struct Stamp {
    uint40 time;
    uint48 previousBlock;
}

/// @notice A hash chain over logs, so that a reader can tell that it has every one, unaltered and in order.
struct Journal {
    bytes32 digest;
    uint48 count;
    uint48 lastBlock;
}

using JournalLib for Journal global;

library JournalLib {
    function nextStamp(Journal storage journal) internal view returns (Stamp memory) {
        return Stamp({time: uint40(block.timestamp), previousBlock: journal.lastBlock});
    }

    /// @dev Follows each `emit`, with the log's two topics and its data.
    function add(Journal storage journal, bytes32 signature, uint256 subject, bytes memory data) internal {
        journal.digest =
            keccak256(abi.encode(journal.digest, block.number, signature, subject, keccak256(data)));
        journal.count++;
        journal.lastBlock = uint48(block.number);
    }
}
