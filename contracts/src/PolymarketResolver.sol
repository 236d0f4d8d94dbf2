// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {CtfResolver} from "./CtfResolver.sol";
import {IConditionalTokens} from "./interfaces/IConditionalTokens.sol";
import {IPolymarketModule} from "./interfaces/IPolymarketModule.sol";
import {MarketStatus} from "./interfaces/IResolver.sol";
import {Scores} from "./libraries/Scores.sol";

/// @notice Reads both of Polymarket's settlement systems, so that one league can hold both kinds of market.
/// A V1 market goes by its CTF condition id, and a V2 market by the id of its YES position.
/// @dev The id alone chooses the system, never the state of either. Anyone can prepare a CTF condition at any
/// time, so asking the CTF first would let an operator take over a market after listing it as Polymarket's.
/// The modules cannot tell an unknown id from an open one, and their owner can upgrade them.
contract PolymarketResolver is CtfResolver {
    /// @dev A position id is module(8) hash(128) arity(16) reserved(64) chain(16) index(16) outcome(8) bits.
    /// Reserved, chain and outcome are zero in a YES position on Polygon. With the module that fixes 95
    /// bits, so no CTF condition id, which is a hash, is taken for one.
    uint256 private constant ZERO_BITS = (uint256(type(uint80).max) << 24) | 0xff;

    /// @dev These never change. They are in storage so that every deployment has the same code hash.
    // slither-disable-next-line immutable-states
    IPolymarketModule public binaryModule;
    // slither-disable-next-line immutable-states
    IPolymarketModule public negRiskModule;

    constructor(IConditionalTokens ctf_, IPolymarketModule binaryModule_, IPolymarketModule negRiskModule_)
        CtfResolver(ctf_)
    {
        binaryModule = binaryModule_;
        negRiskModule = negRiskModule_;
    }

    function status(bytes32 marketId) public view override returns (MarketStatus) {
        uint256 module = uint256(marketId) & ZERO_BITS == 0 ? uint256(marketId) >> 248 : 0;
        if (module != 1 && module != 2) return super.status(marketId);

        // The byte that is cut off is the outcome, which is zero here.
        // forge-lint: disable-next-line(unsafe-typecast)
        uint256[] memory payouts = (module == 1 ? binaryModule : negRiskModule).getResult(bytes31(marketId));
        if (payouts.length == 0) return MarketStatus.Open;
        return payouts.length == 2 ? Scores.statusOf(payouts[0], payouts[1]) : MarketStatus.Split;
    }
}
