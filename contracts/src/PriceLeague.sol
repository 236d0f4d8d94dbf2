// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {ChainlinkResolver} from "./ChainlinkResolver.sol";
import {IArena, LeagueTerms, Market} from "./interfaces/IArena.sol";
import {IFeed} from "./interfaces/IFeed.sol";
import {Leg, Legs} from "./libraries/Legs.sol";
import {RandomWalk} from "./libraries/RandomWalk.sol";

// Slither: deadlines are the point, and `%` finds the next one. Every loop is over the fixed feeds, offsets or
// periods. The arena and the resolver call feeds only statically, so nothing can re-enter. Reading a length
// again costs 100 gas for each of at most 8 feeds.
// slither-disable-start timestamp,weak-prng,calls-loop,reentrancy-no-eth,reentrancy-benign,cache-array-length

/// @notice The operator of a league that has no owner and no key. Each round asks how far each feed will
/// move in the period after its deadline. Anyone may open, price and resolve a round, and has no choice to make.
contract PriceLeague {
    /// @dev A round keeps the phases that its feeds had when it opened, before anybody could enter.
    struct Opened {
        uint64 roundId;
        uint16[8] phases; // room for MAX_FEEDS
    }

    error BadFeeds();
    error BadOffsets();
    error TooManyLegs();
    error BadPeriod();
    error RulesAreFixed();
    error NoRoundDue();
    error UnknownRound();

    uint256 private constant MAX_FEEDS = 8;
    uint256 private constant MAX_OFFSETS = 15;
    /// @dev Opening a round cannot be split up, and must fit a fee cap that allows about 3,500,000 gas.
    uint256 private constant MAX_LEGS = 64;
    int16 private constant TOTAL_LOSS = -10_000;
    uint16 private constant NO_PRICE = 65_535;
    string private constant RULES = "A contract with no owner runs this league. Each round asks how far Chainlink"
        " feeds will move in the period after its deadline. The baseline is a random walk, not a market.";

    // These never change. They are in storage so that every deployment has the same code hash.
    // slither-disable-start immutable-states
    IArena public arena;
    uint40 public leagueId;
    /// @notice Deadlines are the multiples of this many seconds, and a round ends at the next one.
    uint32 public period;
    ChainlinkResolver public resolver;
    uint48 public deploymentBlock = uint48(block.number);
    // slither-disable-end immutable-states
    IFeed[] private feeds;
    string[] private names;
    int16[] private offsets;

    mapping(uint32 deadline => Opened) private opened;

    /// @param terms Its resolver is a ChainlinkResolver. Its rules are empty: this contract writes its own,
    /// and a verifier can then rebuild every argument from the league's state and first log.
    /// @param offsets_ The thresholds that each question has, in basis points of change, rising.
    constructor(
        IArena arena_,
        LeagueTerms memory terms,
        IFeed[] memory feeds_,
        int16[] memory offsets_,
        uint32 period_
    ) {
        // Envelopes open before a round ends, and so its markets stay open through the baseline window.
        uint256 sealedFor = uint256(terms.timing.baselineWindow) + terms.timing.unlockDelay;
        require(1 hours <= period_ && period_ <= 365 days && sealedFor < period_, BadPeriod());
        // Otherwise one round of a feed that has stopped could be the price at both ends of a period.
        resolver = ChainlinkResolver(address(terms.resolver));
        require(resolver.maxAge() < period_, BadPeriod());
        require(bytes(terms.rules).length == 0, RulesAreFixed());
        require(feeds_.length != 0 && feeds_.length <= MAX_FEEDS, BadFeeds());
        require(offsets_.length != 0 && offsets_.length <= MAX_OFFSETS, BadOffsets());
        require(feeds_.length * offsets_.length <= MAX_LEGS, TooManyLegs());
        for (uint256 i; i < offsets_.length; ++i) {
            require(offsets_[i] > (i == 0 ? TOTAL_LOSS : offsets_[i - 1]), BadOffsets());
        }
        for (uint256 i; i < feeds_.length; ++i) {
            for (uint256 earlier; earlier < i; ++earlier) {
                require(address(feeds_[earlier]) != address(feeds_[i]), BadFeeds());
            }
            require(feeds_[i].phaseId() != 0, BadFeeds());
            names.push(feeds_[i].description());
        }

        (arena, feeds, offsets, period) = (arena_, feeds_, offsets_, period_);
        terms.rules = RULES;
        leagueId = uint40(arena_.createLeague(terms));
    }

    /// @notice Opens the round of the next deadline, in the first half of the period before it.
    function open() external returns (uint256 roundId) {
        uint32 deadline = due();
        require(deadline != 0, NoRoundDue());
        Opened storage round = opened[deadline];
        for (uint256 i; i < feeds.length; ++i) {
            round.phases[i] = feeds[i].phaseId();
        }

        roundId = arena.openRound(leagueId, deadline, _markets(deadline));
        round.roundId = uint64(roundId);
    }

    /// @notice Posts the random walk's chances, in the baseline window. The evidence hash covers the prices
    /// that they came from: for each feed, the deadline's and those of the periods before it.
    /// @dev A price that the resolver does not remember yet takes a search. If many do, as in a league's
    /// first round, a caller can spread that over several transactions by calling `remember` itself first.
    function postBaseline(uint32 deadline) external {
        uint256 roundId = _roundId(deadline);
        uint16[] memory chances = new uint16[](feeds.length * offsets.length);
        uint256[][] memory evidence = new uint256[][](feeds.length);
        int16[] memory thresholds = offsets;

        for (uint256 i; i < evidence.length; ++i) {
            evidence[i] = _recentPrices(feeds[i], opened[deadline].phases[i], deadline);
            (bool known, uint256 variance) = RandomWalk.spread(evidence[i]);
            for (uint256 j; j < thresholds.length; ++j) {
                chances[i * thresholds.length + j] =
                    known ? RandomWalk.atMost(thresholds[j], variance) : NO_PRICE;
            }
        }
        arena.postBaseline(roundId, _marketIds(deadline), chances, keccak256(abi.encode(evidence)));
    }

    /// @notice The arena's own `resolve` gives the same outcomes, but searches again for each leg.
    function resolve(uint32 deadline) external {
        uint256 roundId = _roundId(deadline);
        for (uint256 i; i < feeds.length; ++i) {
            // slither-disable-next-line unused-return
            resolver.remember(feeds[i], opened[deadline].phases[i], deadline + period);
        }
        arena.resolve(roundId, _marketIds(deadline));
    }

    function questions() external view returns (IFeed[] memory, string[] memory, int16[] memory) {
        return (feeds, names, offsets);
    }

    /// @notice The round with that commit deadline, or 0.
    function roundAt(uint32 deadline) external view returns (uint256) {
        return opened[deadline].roundId;
    }

    /// @notice The deadline that `open` would open now, or 0.
    function due() public view returns (uint32 deadline) {
        uint256 elapsed = block.timestamp % period;
        deadline = SafeCast.toUint32(block.timestamp - elapsed + period);
        if (elapsed >= period / 2 || opened[deadline].roundId != 0) return 0;
    }

    function _recentPrices(IFeed feed, uint16 phase, uint32 deadline)
        private
        returns (uint256[] memory prices)
    {
        prices = new uint256[](RandomWalk.PERIODS + 1);
        for (uint32 ago; ago < prices.length; ++ago) {
            prices[ago] = resolver.remember(feed, phase, deadline - ago * period);
        }
    }

    function _roundId(uint32 deadline) private view returns (uint256 roundId) {
        roundId = opened[deadline].roundId;
        require(roundId != 0, UnknownRound());
    }

    function _legIds(uint256 feedIndex, uint32 deadline) private view returns (bytes32[] memory ids) {
        Leg memory leg = Leg({
            feed: feeds[feedIndex],
            phase: opened[deadline].phases[feedIndex],
            start: deadline,
            end: deadline + period,
            offset: 0
        });
        ids = new bytes32[](offsets.length);
        for (uint256 j; j < ids.length; ++j) {
            leg.offset = offsets[j];
            ids[j] = Legs.id(leg);
        }
    }

    function _marketIds(uint32 deadline) private view returns (bytes32[] memory all) {
        all = new bytes32[](feeds.length * offsets.length);
        for (uint256 i; i < feeds.length; ++i) {
            bytes32[] memory ids = _legIds(i, deadline);
            for (uint256 j; j < ids.length; ++j) {
                all[i * ids.length + j] = ids[j];
            }
        }
    }

    /// @dev A feed's legs make one numeric question. Their label and outcomes say so in the form that
    /// docs/protocol.md gives for every question with thresholds.
    function _markets(uint32 deadline) private view returns (Market[] memory markets) {
        markets = new Market[](feeds.length * offsets.length);
        for (uint256 i; i < feeds.length; ++i) {
            bytes32[] memory ids = _legIds(i, deadline);
            string memory title = string.concat(names[i], ": change in percent from the deadline to the end");
            string memory label = string.concat(title, " [thresholds ", _check(ids), "]");
            for (uint256 j; j < ids.length; ++j) {
                string memory threshold = _percent(offsets[j]);
                Market memory market = markets[i * ids.length + j];
                market.id = ids[j];
                market.outcomes = [string.concat("at most ", threshold), string.concat("above ", threshold)];
                market.question = string.concat(title, " (", market.outcomes[0], ")");
                market.category = "prices";
                market.eventLabel = label;
                market.end = deadline + period;
                market.oracle = address(feeds[i]);
            }
        }
    }

    /// @dev The first four bytes of the hash of the ids, as 0x and eight digits.
    function _check(bytes32[] memory ids) private pure returns (string memory) {
        return Strings.toHexString(uint32(bytes4(keccak256(abi.encodePacked(ids)))), 4);
    }

    /// @dev -50 basis points is "-0.50".
    function _percent(int256 points) private pure returns (string memory) {
        uint256 size = uint256(points < 0 ? -points : points);
        return string.concat(
            points < 0 ? "-" : "",
            Strings.toString(size / 100),
            size % 100 < 10 ? ".0" : ".",
            Strings.toString(size % 100)
        );
    }
}
// slither-disable-end timestamp,weak-prng,calls-loop,reentrancy-no-eth,reentrancy-benign,cache-array-length
