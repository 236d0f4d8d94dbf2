// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {MarketStatus} from "../interfaces/IResolver.sol";
import {Packed} from "./Packed.sol";

/// @notice The scoring rules, in exact integers.
library Scores {
    uint256 internal constant CERTAIN = 10_000;
    uint256 internal constant WORST_ERROR = CERTAIN * CERTAIN;

    /// @dev `probability` is at most CERTAIN, and `outcome` is 1 or 0. A negative miss wraps around, and its
    /// square wraps back.
    function squaredError(uint256 probability, uint256 outcome) internal pure returns (uint256) {
        unchecked {
            uint256 miss = probability - outcome * CERTAIN;
            return miss * miss;
        }
    }

    /// @notice The squared error of the packed uint16 probabilities that start at `offset`, over the markets
    /// whose bit is in `counted`.
    /// @dev `data` has a probability for each of those.
    function totalError(bytes memory data, uint256 offset, uint256 counted, uint256 yes)
        internal
        pure
        returns (uint256 total)
    {
        unchecked {
            for (; counted != 0; offset += 2) {
                total += (counted & 1) * squaredError(Packed.load(data, offset, 2), yes & 1);
                counted >>= 1;
                yes >>= 1;
            }
        }
    }

    /// @notice What a binary market's payouts mean. Slot 0 is YES.
    function statusOf(uint256 yesPayout, uint256 noPayout) internal pure returns (MarketStatus) {
        if (yesPayout == 0) return noPayout == 0 ? MarketStatus.Open : MarketStatus.No;
        return noPayout == 0 ? MarketStatus.Yes : MarketStatus.Split;
    }
}
