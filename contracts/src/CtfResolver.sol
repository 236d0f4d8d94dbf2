// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IConditionalTokens} from "./interfaces/IConditionalTokens.sol";
import {IResolver, MarketStatus} from "./interfaces/IResolver.sol";
import {Scores} from "./libraries/Scores.sol";

/// @notice Reads binary conditions from the Gnosis ConditionalTokens contract.
contract CtfResolver is IResolver {
    /// @dev Never changes. It is in storage so that every deployment has the same code hash.
    // slither-disable-next-line immutable-states
    IConditionalTokens public ctf;

    constructor(IConditionalTokens ctf_) {
        ctf = ctf_;
    }

    function status(bytes32 conditionId) public view virtual returns (MarketStatus) {
        if (ctf.getOutcomeSlotCount(conditionId) != 2) return MarketStatus.Unknown;
        // Most calls are about open markets, and this answers them with one read less.
        if (ctf.payoutDenominator(conditionId) == 0) return MarketStatus.Open;
        return Scores.statusOf(ctf.payoutNumerators(conditionId, 0), ctf.payoutNumerators(conditionId, 1));
    }
}
