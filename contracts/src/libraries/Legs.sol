// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IFeed} from "../interfaces/IFeed.sol";

/// @notice A yes/no market about a feed: is its change from `start` to `end` at most `offset` basis points?
struct Leg {
    IFeed feed;
    uint16 phase;
    uint32 start;
    uint32 end;
    int16 offset;
}

/// @notice A leg's market id is the leg itself: feed(20) phase(2) start(4) end(4) offset(2), in bytes.
library Legs {
    function id(Leg memory leg) internal pure returns (bytes32) {
        return bytes32(abi.encodePacked(leg.feed, leg.phase, leg.start, leg.end, leg.offset));
    }

    function parse(bytes32 marketId) internal pure returns (Leg memory) {
        uint256 bits = uint256(marketId);
        return Leg({
            feed: IFeed(address(bytes20(marketId))),
            phase: uint16(bits >> 80),
            start: uint32(bits >> 48),
            end: uint32(bits >> 16),
            offset: int16(uint16(bits))
        });
    }
}
