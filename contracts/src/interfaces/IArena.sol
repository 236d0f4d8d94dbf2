// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Journal, Stamp} from "../libraries/Journal.sol";
import {IResolver, MarketStatus} from "./IResolver.sol";

enum LeagueKind {
    Live,
    Simulated,
    Retrospective
}

/// @notice In seconds. Every time in a round follows from these, its commit deadline and its markets.
struct Timing {
    uint32 baselineWindow; // from the commit deadline to the baseline deadline
    uint32 unlockDelay; // from the baseline deadline until envelopes open
    uint32 expiryDelay; // from the end to the expiry
    uint32 grace; // from the resolution until unopened entries can be forfeited
}

/// @notice The drand network that envelopes are sealed to.
struct Beacon {
    bytes32 chainHash;
    bytes publicKey;
    uint40 genesis;
    uint16 period;
}

struct LeagueTerms {
    string name;
    string rules; // how the operator says that it picks markets and prices
    LeagueKind kind;
    IResolver resolver;
    address publisher; // where the agents' names are; the arena never calls it
    Timing timing;
    Beacon beacon;
}

struct Market {
    bytes32 id;
    string question;
    string[2] outcomes;
    string category;
    string eventLabel;
    uint40 end;
    uint64 volume;
    uint256 tokenId;
    address oracle;
    bytes32 questionId;
    bytes32 rulesHash;
}

struct Schedule {
    uint40 commitDeadline;
    uint40 baselineDeadline;
    uint40 beaconRound;
    uint40 end;
    uint40 expiry;
}

struct League {
    address operator;
    uint40 beaconGenesis;
    uint16 beaconPeriod;
    IResolver resolver;
    uint32 roundCount;
    uint32 baselineCount; // a round that never gets a baseline is void
    Timing timing;
    Journal journal;
}

struct Round {
    bytes32 roundHash;
    bytes32 marketIdsHash;
    uint40 leagueId;
    uint32 number; // within its league, from 0
    uint40 commitDeadline;
    uint40 end;
    uint40 resolvedAt;
    uint8 marketCount;
    uint8 countedCount;
    uint40 marketError; // the baseline's squared error over the counted markets
    uint128 counted; // one bit a market
    uint128 yes; // one bit a market
    uint16[] prices; // empty until the baseline stands
}

/// @notice The entries that landed together, with one bit each in `opened` and `settled`.
/// @dev Neither bit: sealed. Opened: revealed. Settled: forfeited. Both: scored.
struct Batch {
    uint8 size;
    uint120 opened;
    uint120 settled;
}

/// @notice An agent's totals in a league. Errors are sums of squared basis points.
/// @dev Nothing can overflow: a league has under 2^32 rounds of at most 128 markets and 10^8 a market.
struct Record {
    uint32 settled; // forfeits included
    uint32 forfeits;
    uint40 predictions;
    uint72 agentError;
    uint72 marketError;
}

/// @notice Commit-reveal forecasting leagues. No owner, no pause, no upgrade.
/// @dev Packed arguments, with big-endian numbers:
///   commits    agent(20) commitment(32) envelopeLength(2) envelope signatureLength(2) signature, repeated
///   entries    agent(20) commitment(32), repeated; their keccak256 is the batch's id
///   envelopes  envelopeLength(2) envelope, repeated
///   openings   indexInBatch(1) reasoningHash(32) salt(32) probability(2) for each market, repeated
interface IArena {
    event LeagueCreated(uint256 indexed leagueId, Stamp stamp, address operator, LeagueTerms terms);
    event RoundOpened(
        uint256 indexed leagueId,
        Stamp stamp,
        uint256 roundId,
        bytes32 roundHash,
        Schedule schedule,
        Market[] markets
    );
    event Committed(uint256 indexed leagueId, Stamp stamp, uint256 roundId, bytes entries, bytes envelopes);
    event BaselinePosted(
        uint256 indexed leagueId, Stamp stamp, uint256 roundId, uint16[] prices, bytes32 evidenceHash
    );
    event Revealed(uint256 indexed leagueId, Stamp stamp, uint256 roundId, bytes32 batchId, bytes openings);
    event Resolved(uint256 indexed leagueId, Stamp stamp, uint256 roundId, MarketStatus[] outcomes);
    event Scored(uint256 indexed leagueId, Stamp stamp, uint256 roundId, bytes32 batchId, bytes openings);
    event Forfeited(uint256 indexed leagueId, Stamp stamp, uint256 roundId, bytes32 batchId, uint120 indexes);

    error TimingOutOfRange();
    error BadBeacon();
    error ResolverHasNoCode();
    error NotOperator();
    error UnknownRound();
    error UnknownBatch();
    error BadMarketCount();
    error BadMarketEnd(uint256 index);
    error DuplicateMarket(uint256 index);
    error MarketNotOpen(uint256 index);
    error WrongMarkets();
    error BadPrice(uint256 index);
    error BaselineAlreadyPosted();
    error NoBaseline();
    error AlreadyResolved();
    error NotResolved();
    error MarketUnresolved(uint256 index);
    error TooEarly(uint256 notBefore);
    error TooLate(uint256 deadline);
    error BatchTooLarge();
    error MalformedOpenings();

    /// @notice Creates a league with the caller as its operator, for good.
    function createLeague(LeagueTerms calldata terms) external returns (uint256 leagueId);

    /// @notice Opens a round of distinct markets that the league's resolver calls open. Operator only.
    function openRound(uint256 leagueId, uint40 commitDeadline, Market[] calldata markets)
        external
        returns (uint256 roundId);

    /// @notice Enters signed commits, before the deadline. One that is badly signed, has an oversized
    /// envelope or comes from an agent that has entered is skipped.
    function commit(uint256 roundId, bytes calldata commits) external returns (uint256 accepted);

    /// @notice Fixes the prices that the round is scored against, in basis points. Operator only, once,
    /// inside the window. 65535 drops a market for having no price; resolved markets are logged as 65534.
    function postBaseline(
        uint256 roundId,
        bytes32[] calldata marketIds,
        uint16[] calldata prices,
        bytes32 evidenceHash
    ) external;

    /// @notice Makes openings public once the baseline stands, after which they cannot be forfeited.
    /// Wrong and repeated openings are skipped.
    function reveal(uint256 roundId, bytes calldata entries, bytes calldata openings) external;

    /// @notice Reads the outcomes: after the end if all are in, else after the expiry.
    function resolve(uint256 roundId, bytes32[] calldata marketIds) external;

    /// @notice Scores openings into their records, however late, replacing any forfeit. They need not have
    /// been revealed. Wrong and repeated openings are skipped.
    function settle(uint256 roundId, bytes calldata entries, bytes calldata openings) external;

    /// @notice After the grace period, gives a batch's sealed entries Brier 1 on every counted market.
    function forfeit(uint256 roundId, bytes calldata entries) external;

    function deploymentBlock() external view returns (uint256);
    function leagueCount() external view returns (uint40);
    function roundCount() external view returns (uint256);
    function getLeague(uint256 leagueId) external view returns (League memory);
    function getRound(uint256 roundId) external view returns (Round memory);
    function getBatch(uint256 roundId, bytes32 batchId) external view returns (Batch memory);
    function hasEntered(uint256 roundId, address agent) external view returns (bool);

    /// @return entries Every entry that the agent made: settled, pending or in a void round.
    function getRecord(uint256 leagueId, address agent)
        external
        view
        returns (uint256 entries, Record memory record);

    function getRecords(uint256 leagueId, address[] calldata agents)
        external
        view
        returns (uint256[] memory entries, Record[] memory records);
}
