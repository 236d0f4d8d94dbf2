// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {MarketStatus} from "../interfaces/IResolver.sol";
import {Packed} from "./Packed.sol";

/// @notice The scoring rules, in exact integers.
library Scores {
    uint256 internal constant CERTAIN = 10_000;
    uint256 internal constant WORST_ERROR = CERTAIN * CERTAIN;

    /// @dev `probability` is at most CERTAIN.
    function squaredError(uint256 probability, bool happened) internal pure returns (uint256) {
        unchecked {
            uint256 miss = happened ? CERTAIN - probability : probability;
            return miss * miss;
        }
    }

    /// @notice The squared error of packed uint16 probabilities, over the markets whose bit is in `counted`.
    function totalError(bytes calldata probabilities, uint256 counted, uint256 yes)
        internal
        pure
        returns (uint256 total)
    {
        unchecked {
            for (uint256 offset; offset < probabilities.length; offset += 2) {
                if (counted & 1 == 1) {
                    total += squaredError(Packed.read(probabilities, offset, 2), yes & 1 == 1);
                }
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
