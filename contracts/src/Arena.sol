// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {
    Batch,
    IArena,
    League,
    LeagueTerms,
    Market,
    Record,
    Round,
    Schedule,
    Timing
} from "./interfaces/IArena.sol";
import {IResolver, MarketStatus} from "./interfaces/IResolver.sol";
import {Journal, Stamp} from "./libraries/Journal.sol";
import {Packed} from "./libraries/Packed.sol";
import {Scores} from "./libraries/Scores.sol";
import {Signatures} from "./libraries/Signatures.sol";

// Slither: deadlines are the point, and a block's time is off by seconds where the windows are minutes.
// The calls in loops go to the resolver, at most 128 times, and IResolver says why no revert is caught.
// slither-disable-start timestamp,calls-loop

/// @notice The whole state machine. Its functions are described in IArena.
/// @dev Every outside call is static, so nothing can re-enter.
contract Arena is IArena {
    using Packed for bytes;

    /// @dev What every signature in a round is bound to.
    struct Binding {
        bytes32 domain;
        uint256 roundId;
        bytes32 roundHash;
    }

    /// @dev What scoring needs of a resolved round, read from storage once for a whole batch.
    struct Result {
        uint256 counted;
        uint256 yes;
        uint256 predictions;
        uint256 marketError;
        uint256 worstError;
    }

    uint256 private constant MAX_MARKETS = 128;
    uint256 private constant MAX_BATCH = 120;
    uint256 private constant MAX_ENVELOPE = 512;
    uint256 private constant MAX_HORIZON = 3650 days;
    uint16 private constant NO_PRICE = 65_535;
    uint16 private constant RESOLVED_EARLY = 65_534;
    uint256 private constant ENTRY_SIZE = 52;
    uint256 private constant LENGTH_SIZE = 2;
    uint256 private constant OPENING_HEAD_SIZE = 65;

    bytes32 private constant FORECAST_TYPE = keccak256(
        "Forecast(uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt)"
    );
    bytes32 private constant COMMIT_TYPE = keccak256(
        "Commit(uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope)"
    );

    /// @dev Never changes. It is in storage so that every deployment has the same code hash.
    // slither-disable-next-line immutable-states
    uint256 public deploymentBlock = block.number;
    uint40 public leagueCount;
    uint256 public roundCount;

    mapping(uint256 leagueId => League) private leagues;
    mapping(uint256 roundId => Round) private rounds;
    mapping(uint256 roundId => mapping(bytes32 batchId => Batch)) private batches;
    /// @dev Written through storage pointers, which Slither does not follow.
    // slither-disable-next-line uninitialized-state
    mapping(uint256 leagueId => mapping(address agent => Record)) private records;
    /// @dev One bit a round, 256 to a page, so a returning agent reuses a slot.
    mapping(uint256 leagueId => mapping(uint256 page => mapping(address agent => uint256))) private entered;

    function createLeague(LeagueTerms calldata terms) external returns (uint256 leagueId) {
        Timing calldata timing = terms.timing;
        require(
            _within(timing.baselineWindow, 1 minutes, 1 hours)
                && _within(timing.unlockDelay, 1 minutes, 1 days)
                && _within(timing.expiryDelay, 1 days, 365 days) && _within(timing.grace, 1 hours, 30 days),
            TimingOutOfRange()
        );
        require(terms.beacon.period != 0 && terms.beacon.genesis <= block.timestamp, BadBeacon());
        require(address(terms.resolver).code.length != 0, ResolverHasNoCode());

        leagueId = ++leagueCount;
        League storage league = leagues[leagueId];
        league.operator = msg.sender;
        league.beaconGenesis = terms.beacon.genesis;
        league.beaconPeriod = terms.beacon.period;
        league.resolver = terms.resolver;
        league.timing = timing;

        Stamp memory stamp = league.journal.nextStamp();
        emit LeagueCreated(leagueId, stamp, msg.sender, terms);
        league.journal.add(LeagueCreated.selector, leagueId, abi.encode(stamp, msg.sender, terms));
    }

    function openRound(uint256 leagueId, uint40 commitDeadline, Market[] calldata markets)
        external
        returns (uint256 roundId)
    {
        League storage league = leagues[leagueId];
        require(msg.sender == league.operator, NotOperator());
        require(block.timestamp < commitDeadline, TooLate(commitDeadline));
        require(_within(markets.length, 1, MAX_MARKETS), BadMarketCount());
        bytes32 marketIdsHash = _checkMarkets(league.resolver, commitDeadline, markets);
        Schedule memory schedule = _schedule(league, commitDeadline, markets);

        roundId = ++roundCount;
        Round storage round = rounds[roundId];
        round.roundHash = keccak256(abi.encode(leagueId, schedule, markets));
        round.marketIdsHash = marketIdsHash;
        round.leagueId = uint40(leagueId);
        round.number = league.roundCount++;
        round.commitDeadline = commitDeadline;
        round.end = schedule.end;
        round.marketCount = uint8(markets.length);

        _logOpened(roundId, schedule, markets);
    }

    function commit(uint256 roundId, bytes calldata commits) external returns (uint256 accepted) {
        Round storage round = _round(roundId);
        require(block.timestamp < round.commitDeadline, TooLate(round.commitDeadline));

        (bytes memory entries, bytes memory envelopes) = _enter(
            Binding({domain: Signatures.domain(), roundId: roundId, roundHash: round.roundHash}),
            entered[round.leagueId][round.number / 256],
            1 << (round.number % 256),
            commits
        );
        accepted = entries.length / ENTRY_SIZE;
        if (accepted == 0) return 0;
        require(accepted <= MAX_BATCH, BatchTooLarge());
        // An agent enters a round once, so no two batches of a round can have the same id.
        batches[roundId][keccak256(entries)].size = uint8(accepted);

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit Committed(round.leagueId, stamp, roundId, entries, envelopes);
        journal.add(Committed.selector, round.leagueId, abi.encode(stamp, roundId, entries, envelopes));
    }

    function postBaseline(
        uint256 roundId,
        bytes32[] calldata marketIds,
        uint16[] calldata prices,
        bytes32 evidenceHash
    ) external {
        Round storage round = _round(roundId);
        _checkBaselineIsDue(round);
        require(_hash(marketIds) == round.marketIdsHash && prices.length == marketIds.length, WrongMarkets());
        uint16[] memory baseline = _dropResolved(leagues[round.leagueId].resolver, marketIds, prices);

        round.prices = baseline;
        leagues[round.leagueId].baselineCount++;

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit BaselinePosted(round.leagueId, stamp, roundId, baseline, evidenceHash);
        bytes memory data = abi.encode(stamp, roundId, baseline, evidenceHash);
        journal.add(BaselinePosted.selector, round.leagueId, data);
    }

    function reveal(uint256 roundId, bytes calldata entries, bytes calldata openings) external {
        Round storage round = _round(roundId);
        require(round.prices.length != 0, NoBaseline());
        (bytes32 batchId, Batch storage batch) = _batch(roundId, entries);

        // A forfeited entry is opened by `settle` alone: here it would get both bits and no score.
        (bytes memory accepted, uint120 indexes) =
            _open(roundId, entries, openings, batch.opened | batch.settled);
        if (indexes == 0) return;
        batch.opened |= indexes;

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit Revealed(round.leagueId, stamp, roundId, batchId, accepted);
        journal.add(Revealed.selector, round.leagueId, abi.encode(stamp, roundId, batchId, accepted));
    }

    function resolve(uint256 roundId, bytes32[] calldata marketIds) external {
        Round storage round = _round(roundId);
        League storage league = leagues[round.leagueId];
        uint16[] memory prices = round.prices;
        require(prices.length != 0, NoBaseline());
        require(round.resolvedAt == 0, AlreadyResolved());
        require(block.timestamp >= round.end, TooEarly(round.end));
        require(_hash(marketIds) == round.marketIdsHash, WrongMarkets());

        bool expired = block.timestamp >= round.end + league.timing.expiryDelay;
        MarketStatus[] memory outcomes = new MarketStatus[](prices.length);
        for (uint256 i; i < prices.length; ++i) {
            if (prices[i] > Scores.CERTAIN) continue;
            outcomes[i] = league.resolver.status(marketIds[i]);
            if (outcomes[i] == MarketStatus.Yes || outcomes[i] == MarketStatus.No) {
                _count(round, i, prices[i], outcomes[i] == MarketStatus.Yes);
            } else {
                require(expired || outcomes[i] == MarketStatus.Split, MarketUnresolved(i));
            }
        }
        round.resolvedAt = uint40(block.timestamp);

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit Resolved(round.leagueId, stamp, roundId, outcomes);
        journal.add(Resolved.selector, round.leagueId, abi.encode(stamp, roundId, outcomes));
    }

    function settle(uint256 roundId, bytes calldata entries, bytes calldata openings) external {
        Round storage round = _round(roundId);
        require(round.resolvedAt != 0, NotResolved());
        (bytes32 batchId, Batch storage batch) = _batch(roundId, entries);

        (bytes memory accepted, uint120 indexes) =
            _open(roundId, entries, openings, batch.opened & batch.settled);
        if (indexes == 0) return;
        _score(round, entries, accepted, batch.settled);
        batch.opened |= indexes;
        batch.settled |= indexes;

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit Scored(round.leagueId, stamp, roundId, batchId, accepted);
        journal.add(Scored.selector, round.leagueId, abi.encode(stamp, roundId, batchId, accepted));
    }

    function forfeit(uint256 roundId, bytes calldata entries) external {
        Round storage round = _round(roundId);
        uint256 graceEnd = round.resolvedAt + leagues[round.leagueId].timing.grace;
        require(round.resolvedAt != 0, NotResolved());
        require(block.timestamp >= graceEnd, TooEarly(graceEnd));
        (bytes32 batchId, Batch storage batch) = _batch(roundId, entries);

        uint120 indexes = uint120((1 << batch.size) - 1) & ~(batch.opened | batch.settled);
        if (indexes == 0) return;
        batch.settled |= indexes;
        _scoreWorst(round, entries, indexes);

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit Forfeited(round.leagueId, stamp, roundId, batchId, indexes);
        journal.add(Forfeited.selector, round.leagueId, abi.encode(stamp, roundId, batchId, indexes));
    }

    function getLeague(uint256 leagueId) external view returns (League memory) {
        return leagues[leagueId];
    }

    function getRound(uint256 roundId) external view returns (Round memory) {
        return rounds[roundId];
    }

    function getBatch(uint256 roundId, bytes32 batchId) external view returns (Batch memory) {
        return batches[roundId][batchId];
    }

    function hasEntered(uint256 roundId, address agent) external view returns (bool) {
        Round storage round = rounds[roundId];
        return entered[round.leagueId][round.number / 256][agent] >> (round.number % 256) & 1 == 1;
    }

    function getRecord(uint256 leagueId, address agent)
        public
        view
        returns (uint256 entries, Record memory record)
    {
        for (uint256 page; page * 256 < leagues[leagueId].roundCount; ++page) {
            for (uint256 bits = entered[leagueId][page][agent]; bits != 0; bits &= bits - 1) {
                ++entries;
            }
        }
        record = records[leagueId][agent];
    }

    function getRecords(uint256 leagueId, address[] calldata agents)
        external
        view
        returns (uint256[] memory entries, Record[] memory totals)
    {
        entries = new uint256[](agents.length);
        totals = new Record[](agents.length);
        for (uint256 i; i < agents.length; ++i) {
            (entries[i], totals[i]) = getRecord(leagueId, agents[i]);
        }
    }

    function _checkMarkets(IResolver resolver, uint40 commitDeadline, Market[] calldata markets)
        private
        view
        returns (bytes32 marketIdsHash)
    {
        bytes32[] memory ids = new bytes32[](markets.length);
        for (uint256 i; i < markets.length; ++i) {
            (bytes32 id, uint40 end) = (markets[i].id, markets[i].end);
            require(end > commitDeadline && end <= block.timestamp + MAX_HORIZON, BadMarketEnd(i));
            require(resolver.status(id) == MarketStatus.Open, MarketNotOpen(i));
            for (uint256 earlier; earlier < i; ++earlier) {
                require(ids[earlier] != id, DuplicateMarket(i));
            }
            ids[i] = id;
        }
        marketIdsHash = _hash(ids);
    }

    function _schedule(League storage league, uint40 commitDeadline, Market[] calldata markets)
        private
        view
        returns (Schedule memory schedule)
    {
        schedule.commitDeadline = commitDeadline;
        schedule.baselineDeadline = commitDeadline + league.timing.baselineWindow;
        // The first beacon at or after the delay. Round r is due at genesis + (r - 1) * period.
        uint40 wait = schedule.baselineDeadline + league.timing.unlockDelay - league.beaconGenesis;
        schedule.beaconRound = (wait + league.beaconPeriod - 1) / league.beaconPeriod + 1;
        // A round ends with its last market, but never before its envelopes open.
        schedule.end = league.beaconGenesis + (schedule.beaconRound - 1) * league.beaconPeriod;
        for (uint256 i; i < markets.length; ++i) {
            if (markets[i].end > schedule.end) schedule.end = markets[i].end;
        }
        schedule.expiry = schedule.end + league.timing.expiryDelay;
    }

    function _logOpened(uint256 roundId, Schedule memory schedule, Market[] calldata markets) private {
        Round storage round = rounds[roundId];
        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit RoundOpened(round.leagueId, stamp, roundId, round.roundHash, schedule, markets);
        bytes memory data = abi.encode(stamp, roundId, round.roundHash, schedule, markets);
        journal.add(RoundOpened.selector, round.leagueId, data);
    }

    function _checkBaselineIsDue(Round storage round) private view {
        League storage league = leagues[round.leagueId];
        uint256 baselineDeadline = round.commitDeadline + league.timing.baselineWindow;
        require(msg.sender == league.operator, NotOperator());
        require(round.prices.length == 0, BaselineAlreadyPosted());
        require(block.timestamp >= round.commitDeadline, TooEarly(round.commitDeadline));
        require(block.timestamp < baselineDeadline, TooLate(baselineDeadline));
    }

    function _dropResolved(IResolver resolver, bytes32[] calldata marketIds, uint16[] calldata prices)
        private
        view
        returns (uint16[] memory baseline)
    {
        baseline = prices;
        for (uint256 i; i < baseline.length; ++i) {
            require(baseline[i] <= Scores.CERTAIN || baseline[i] == NO_PRICE, BadPrice(i));
            if (resolver.status(marketIds[i]) != MarketStatus.Open) baseline[i] = RESOLVED_EARLY;
        }
    }

    /// @dev Broken framing reverts: that is the caller's fault, not an agent's.
    function _enter(
        Binding memory binding,
        mapping(address => uint256) storage page,
        uint256 bit,
        bytes calldata commits
    ) private returns (bytes memory entries, bytes memory envelopes) {
        entries = Packed.buffer(commits.length);
        envelopes = Packed.buffer(commits.length);

        while (commits.length != 0) {
            (bytes calldata next, uint256 envelopeEnd) = _firstCommit(commits);
            commits = commits[next.length:];

            address agent = _agentAt(next, 0);
            uint256 enteredRounds = page[agent];
            if (enteredRounds & bit != 0 || !_isValid(binding, next, envelopeEnd)) continue;

            page[agent] = enteredRounds | bit;
            entries.append(next[:ENTRY_SIZE]);
            envelopes.append(next[ENTRY_SIZE:envelopeEnd]);
        }
    }

    /// @dev A length that is read from past the end is nonsense, but then so is the slice, which reverts.
    function _firstCommit(bytes calldata commits) private pure returns (bytes calldata, uint256 envelopeEnd) {
        unchecked {
            envelopeEnd = ENTRY_SIZE + LENGTH_SIZE + commits.read(ENTRY_SIZE, LENGTH_SIZE);
            return (commits[:envelopeEnd + LENGTH_SIZE + commits.read(envelopeEnd, LENGTH_SIZE)], envelopeEnd);
        }
    }

    function _isValid(Binding memory binding, bytes calldata signed, uint256 envelopeEnd)
        private
        view
        returns (bool)
    {
        bytes calldata envelope = signed[ENTRY_SIZE + LENGTH_SIZE:envelopeEnd];
        if (envelope.length > MAX_ENVELOPE) return false;

        address agent = _agentAt(signed, 0);
        bytes32 message = keccak256(
            abi.encode(
                COMMIT_TYPE,
                binding.roundId,
                binding.roundHash,
                agent,
                _commitmentAt(signed, 0),
                keccak256(envelope)
            )
        );
        return Signatures.isValid(
            agent, Signatures.digest(binding.domain, message), signed[envelopeEnd + LENGTH_SIZE:]
        );
    }

    /// @notice Picks out the openings that match their entries, once each, but for the entries in `skipped`.
    /// @return accepted Those openings.
    /// @return indexes One bit for each of their entries.
    function _open(uint256 roundId, bytes calldata entries, bytes calldata openings, uint120 skipped)
        private
        view
        returns (bytes memory accepted, uint120 indexes)
    {
        uint256 size = _openingSize(rounds[roundId]);
        require(openings.length % size == 0, MalformedOpenings());
        bytes32 domain = Signatures.domain();
        accepted = Packed.buffer(openings.length);

        for (; openings.length != 0; openings = openings[size:]) {
            bytes calldata opening = openings[:size];
            uint120 bit = uint120(1 << opening.read(0, 1));
            if ((skipped | indexes) & bit != 0 || !_matches(domain, roundId, entries, opening)) continue;
            indexes |= bit;
            accepted.append(opening);
        }
    }

    function _matches(bytes32 domain, uint256 roundId, bytes calldata entries, bytes calldata opening)
        private
        pure
        returns (bool)
    {
        uint256 index = opening.read(0, 1);
        (bytes32 probabilitiesHash, uint256 largest) = Packed.hashUint16s(opening[OPENING_HEAD_SIZE:]);
        if (index >= entries.length / ENTRY_SIZE || largest > Scores.CERTAIN) return false;

        bytes32 forecast = keccak256(
            abi.encode(
                FORECAST_TYPE,
                roundId,
                _agentAt(entries, index),
                probabilitiesHash,
                opening.read(1, 32),
                opening.read(33, 32)
            )
        );
        return Signatures.digest(domain, forecast) == _commitmentAt(entries, index);
    }

    function _count(Round storage round, uint256 index, uint16 price, bool happened) private {
        round.counted |= uint128(1 << index);
        if (happened) round.yes |= uint128(1 << index);
        round.countedCount++;
        round.marketError += uint40(Scores.squaredError(price, happened ? 1 : 0));
    }

    /// @dev `openings` come from `_open`, so they are whole and each names an entry.
    function _score(Round storage round, bytes calldata entries, bytes memory openings, uint120 forfeited)
        private
    {
        mapping(address => Record) storage totals = records[round.leagueId];
        Result memory result = _result(round);
        uint256 size = _openingSize(round);
        unchecked {
            for (uint256 start; start < openings.length; start += size) {
                uint256 index = openings.load(start, 1);
                Record storage record = totals[_agentAt(entries, index)];
                uint256 agentError =
                    Scores.totalError(openings, start + OPENING_HEAD_SIZE, result.counted, result.yes);
                if (forfeited >> index & 1 == 0) {
                    _addEntry(record, result, agentError);
                } else {
                    record.forfeits--;
                    record.agentError -= uint72(result.worstError - agentError);
                }
            }
        }
    }

    function _scoreWorst(Round storage round, bytes calldata entries, uint120 indexes) private {
        mapping(address => Record) storage totals = records[round.leagueId];
        Result memory result = _result(round);
        for (uint256 index; indexes >> index != 0; ++index) {
            if (indexes >> index & 1 == 0) continue;
            Record storage record = totals[_agentAt(entries, index)];
            _addEntry(record, result, result.worstError);
            record.forfeits++;
        }
    }

    /// @dev `Record` says why nothing can overflow.
    function _addEntry(Record storage record, Result memory result, uint256 agentError) private {
        unchecked {
            (record.settled, record.predictions, record.agentError, record.marketError) =
            (
                record.settled + 1,
                uint40(record.predictions + result.predictions),
                uint72(record.agentError + agentError),
                uint72(record.marketError + result.marketError)
            );
        }
    }

    function _result(Round storage round) private view returns (Result memory) {
        return Result({
            counted: round.counted,
            yes: round.yes,
            predictions: round.countedCount,
            marketError: round.marketError,
            worstError: round.countedCount * Scores.WORST_ERROR
        });
    }

    function _round(uint256 roundId) private view returns (Round storage round) {
        round = rounds[roundId];
        require(round.leagueId != 0, UnknownRound());
    }

    function _batch(uint256 roundId, bytes calldata entries)
        private
        view
        returns (bytes32 id, Batch storage batch)
    {
        id = keccak256(entries);
        batch = batches[roundId][id];
        require(batch.size != 0, UnknownBatch());
    }

    function _journal(Round storage round)
        private
        view
        returns (Journal storage journal, Stamp memory stamp)
    {
        journal = leagues[round.leagueId].journal;
        stamp = journal.nextStamp();
    }

    function _openingSize(Round storage round) private view returns (uint256) {
        return OPENING_HEAD_SIZE + 2 * uint256(round.marketCount);
    }

    /// @dev `index` is that of an entry, as it is in `_commitmentAt`.
    function _agentAt(bytes calldata entries, uint256 index) private pure returns (address) {
        unchecked {
            return address(uint160(entries.read(index * ENTRY_SIZE, 20)));
        }
    }

    function _commitmentAt(bytes calldata entries, uint256 index) private pure returns (bytes32) {
        unchecked {
            return bytes32(entries.read(index * ENTRY_SIZE + 20, 32));
        }
    }

    function _hash(bytes32[] memory marketIds) private pure returns (bytes32) {
        return keccak256(abi.encodePacked(marketIds));
    }

    function _within(uint256 value, uint256 lowest, uint256 highest) private pure returns (bool) {
        return lowest <= value && value <= highest;
    }
}
// slither-disable-end timestamp,calls-loop
