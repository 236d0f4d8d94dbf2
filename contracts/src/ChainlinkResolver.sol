// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IFeed} from "./interfaces/IFeed.sol";
import {IResolver, MarketStatus} from "./interfaces/IResolver.sol";
import {Leg, Legs} from "./libraries/Legs.sol";

// Slither: times are what a price is looked up by. A price takes 34 calls to the feed, never more.
// slither-disable-start timestamp,calls-loop

/// @notice Resolves legs from a Chainlink feed. It finds each price itself, so no caller can choose one.
/// @dev The price at a time is the answer of the last round at or before it, in the leg's own phase. Once that
/// time has passed, nothing that the feed does later can change it.
///
/// The proxy's current phase is never consulted. A proxy does not record when its phase changed, so a rule
/// that used it would let a caller keep or drop a market by resolving it before or after the change. A
/// replaced aggregator stops, its last price grows stale, and that drops the market.
///
/// A phase is silent while its first round cannot be read: it has not begun, or the feed refuses readers. Its
/// rounds may still appear, with old times, so nothing that a silent phase says is stored or taken as final.
contract ChainlinkResolver is IResolver {
    struct Price {
        bool isFinal;
        uint128 value; // 0 stands for none
    }

    error TooEarly(uint256 notBefore);
    error NotEnoughGasForFeed();

    int256 private constant BASIS_POINTS = 10_000;
    /// @dev Aggregators number their rounds in 32 bits.
    uint256 private constant HIGHEST_BIT = 1 << 31;
    /// @dev About six times what a round costs to read on Polygon.
    uint256 private constant FEED_GAS = 300_000;
    /// @dev A call passes on at most 63/64 of what is left after its own costs.
    uint256 private constant GAS_BEFORE_FEED = FEED_GAS * 64 / 63 + 20_000;

    // These never change. They are in storage so that every deployment has the same code hash.
    // slither-disable-start immutable-states
    uint48 public deploymentBlock = uint48(block.number);
    /// @notice A price that is older than this many seconds is stale.
    uint32 public maxAge;
    // slither-disable-end immutable-states

    mapping(bytes32 key => Price) private remembered;

    constructor(uint32 maxAge_) {
        maxAge = maxAge_;
    }

    /// @notice Stores what `priceAt` finds, unless the phase is silent. That makes later calls cheaper, and
    /// changes no answer.
    function remember(IFeed feed, uint16 phase, uint32 time) external returns (uint256) {
        Price memory price = _price(feed, phase, time);
        remembered[_key(feed, phase, time)] = price;
        return price.value;
    }

    /// @notice Open until its end has passed. Split if the feed has no price for its start or its end.
    /// Unknown while its phase is silent, so that the arena waits for the round's expiry before it drops it.
    function status(bytes32 marketId) external view returns (MarketStatus) {
        Leg memory leg = Legs.parse(marketId);
        if (leg.end <= leg.start || address(leg.feed).code.length == 0) return MarketStatus.Unknown;
        if (block.timestamp <= leg.end) return MarketStatus.Open;

        Price memory atStart = _price(leg.feed, leg.phase, leg.start);
        Price memory atEnd = _price(leg.feed, leg.phase, leg.end);
        if (!atStart.isFinal || !atEnd.isFinal) return MarketStatus.Unknown;
        (int256 first, int256 last) = (int256(uint256(atStart.value)), int256(uint256(atEnd.value)));
        if (first == 0 || last == 0) return MarketStatus.Split;
        return (last - first) * BASIS_POINTS <= first * leg.offset ? MarketStatus.Yes : MarketStatus.No;
    }

    function isRemembered(IFeed feed, uint16 phase, uint32 time) external view returns (bool) {
        return remembered[_key(feed, phase, time)].isFinal;
    }

    /// @notice The price at a time that has passed, below 2^128. It is 0 if there is none: the phase is
    /// silent, the round found is stale or not positive, or one missing round hides a later one.
    function priceAt(IFeed feed, uint16 phase, uint32 time) external view returns (uint256) {
        return _price(feed, phase, time).value;
    }

    /// @notice The last round of a phase at or before `time`, or zeros if there is none.
    /// @dev It decides the round's number one bit at a time. A round that comes later counts the same as one
    /// that is missing, so the search takes the same path whenever it is made, even if the feed has gaps.
    /// A gap can stop it at the round before, though. Chainlink's aggregators leave none.
    function lastRound(IFeed feed, uint16 phase, uint32 time)
        public
        view
        returns (uint256 number, int256 answer, uint256 updatedAt)
    {
        for (uint256 bit = HIGHEST_BIT; bit != 0; bit >>= 1) {
            (bool found, int256 itsAnswer, uint256 itsTime) = _roundBy(feed, phase, number | bit, time);
            if (found) (number, answer, updatedAt) = (number | bit, itsAnswer, itsTime);
        }
    }

    function _price(IFeed feed, uint16 phase, uint32 time) private view returns (Price memory price) {
        // A round can still be written in a block of that very second.
        require(block.timestamp > time, TooEarly(uint256(time) + 1));
        price = remembered[_key(feed, phase, time)];
        if (price.isFinal) return price;
        (price.isFinal,,) = _roundBy(feed, phase, 1, type(uint32).max);
        if (!price.isFinal) return price;

        (uint256 number, int256 answer, uint256 updatedAt) = lastRound(feed, phase, time);
        // The shift leaves nothing only of an answer from 0 to 2^128 - 1.
        if (answer >> 128 != 0 || time - updatedAt > maxAge) return price;
        (bool isPastAGap,,) = _roundBy(feed, phase, number + 2, time);
        if (!isPastAGap) price.value = uint128(uint256(answer));
    }

    /// @dev A revert means a missing round. The feed gets exactly FEED_GAS or the transaction fails, so no
    /// gas limit can make a round look missing.
    function _roundBy(IFeed feed, uint16 phase, uint256 number, uint32 time)
        private
        view
        returns (bool found, int256, uint256)
    {
        uint80 roundId = uint80(phase) << 64 | uint80(number);
        require(gasleft() >= GAS_BEFORE_FEED, NotEnoughGasForFeed());
        // slither-disable-next-line unused-return
        try feed.getRoundData{gas: FEED_GAS}(roundId) returns (
            uint80, int256 answer, uint256, uint256 updatedAt, uint80
        ) {
            return (updatedAt != 0 && updatedAt <= time, answer, updatedAt);
        } catch {
            return (false, 0, 0);
        }
    }

    function _key(IFeed feed, uint16 phase, uint32 time) private pure returns (bytes32) {
        return bytes32(abi.encodePacked(feed, phase, time));
    }
}
// slither-disable-end timestamp,calls-loop
