// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IFeed} from "../src/interfaces/IFeed.sol";

/// @notice Reads a run of a feed's rounds in one `eth_call` of its creation code. It is never deployed.
contract FeedReader {
    /// @dev Returns, in place of code, each round's answer, time of observation and time, as three words.
    /// They follow a word of zeros, since code may not start with 0xEF. Code has at most 24,576 bytes.
    constructor(IFeed feed, uint80 firstId, uint80 count) {
        bytes32[] memory words = new bytes32[](1 + 3 * uint256(count));
        for (uint80 i; i < count; ++i) {
            (, int256 answer, uint256 startedAt, uint256 updatedAt,) = feed.getRoundData(firstId + i);
            // forge-lint: disable-next-line(unsafe-typecast)
            words[3 * i + 1] = bytes32(uint256(answer));
            words[3 * i + 2] = bytes32(startedAt);
            words[3 * i + 3] = bytes32(updatedAt);
        }
        assembly ("memory-safe") {
            return(add(words, 32), mul(mload(words), 32))
        }
    }
}
