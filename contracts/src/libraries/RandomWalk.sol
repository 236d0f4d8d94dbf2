// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";

/// @notice The price league's baseline: the next change has no drift, the size of recent ones, and heavy tails.
/// @dev With s the root mean square of recent changes, the chance of a change of at most x is
/// 1/2 + x / (2 sqrt(s^2 + x^2)). That is Student's t with two degrees of freedom. Changes are in millionths.
library RandomWalk {
    /// @notice How many periods before the deadline are looked at.
    uint256 internal constant PERIODS = 12;
    uint256 internal constant FEWEST_CHANGES = 6;

    uint256 private constant MILLIONTHS = 1_000_000;
    int256 private constant MILLIONTHS_PER_POINT = 100;
    int256 private constant EVEN_ODDS = 5000;

    /// @param prices A period apart, the deadline's first. Each is below 2^128, and 0 stands for none.
    /// @return known False if there is no price at the deadline, or too few changes before it.
    /// @return variance The mean squared change. A rise of more than 100% counts as 100%.
    function spread(uint256[] memory prices) internal pure returns (bool known, uint256 variance) {
        uint256 changes = 0;
        for (uint256 i; i + 1 < prices.length; ++i) {
            (uint256 later, uint256 earlier) = (prices[i], prices[i + 1]);
            if (later == 0 || earlier == 0) continue;
            uint256 move = later > earlier ? later - earlier : earlier - later;
            variance += Math.min(move * MILLIONTHS / earlier, MILLIONTHS) ** 2;
            ++changes;
        }
        if (prices[0] == 0 || changes < FEWEST_CHANGES) return (false, 0);
        return (true, variance / changes);
    }

    /// @notice The chance of a change of at most `offset` basis points, in basis points.
    function atMost(int16 offset, uint256 variance) internal pure returns (uint16) {
        int256 x = offset * MILLIONTHS_PER_POINT;
        // The 1 keeps a feed that never moved from dividing by zero.
        int256 root = int256(Math.sqrt(variance + uint256(x * x))) + 1;
        return uint16(uint256(EVEN_ODDS + EVEN_ODDS * x / root));
    }
}
