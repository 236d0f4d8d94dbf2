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

/// @notice The whole state machine. Its functions are described in IArena.
/// @dev Every outside call is static, so nothing can re-enter.
contract Arena is IArena {
    using Packed for bytes;

    uint256 private constant MAX_MARKETS = 128;
    uint256 private constant MAX_BATCH = 120;
    uint256 private constant MAX_ENVELOPE = 512;
    uint256 private constant MAX_HORIZON = 3650 days;
    uint16 private constant NO_PRICE = 65_535;
    uint16 private constant RESOLVED_EARLY = 65_534;
    uint256 private constant ENTRY_SIZE = 52;
    uint256 private constant OPENING_HEAD_SIZE = 65;

    bytes32 private constant FORECAST_TYPE = keccak256(
        "Forecast(uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt)"
    );
    bytes32 private constant COMMIT_TYPE = keccak256(
        "Commit(uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope)"
    );

    /// @dev Never changes. It is in storage so that every deployment has the same code hash.
    uint256 public deploymentBlock = block.number;
    uint40 public leagueCount;
    uint256 public roundCount;

    mapping(uint256 leagueId => League) private leagues;
    mapping(uint256 roundId => Round) private rounds;
    mapping(uint256 roundId => mapping(bytes32 batchId => Batch)) private batches;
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
        (bytes32 marketIdsHash, uint40 lastEnd) = _checkMarkets(league.resolver, commitDeadline, markets);
        Schedule memory schedule = _schedule(league, commitDeadline, lastEnd);
        bytes32 roundHash = keccak256(abi.encode(leagueId, schedule, markets));

        roundId = ++roundCount;
        Round storage round = rounds[roundId];
        round.roundHash = roundHash;
        round.marketIdsHash = marketIdsHash;
        round.leagueId = uint40(leagueId);
        round.number = league.roundCount++;
        round.commitDeadline = commitDeadline;
        round.end = schedule.end;
        round.marketCount = uint8(markets.length);

        Stamp memory stamp = league.journal.nextStamp();
        emit RoundOpened(leagueId, stamp, roundId, roundHash, schedule, markets);
        league.journal
            .add(RoundOpened.selector, leagueId, abi.encode(stamp, roundId, roundHash, schedule, markets));
    }

    function commit(uint256 roundId, bytes calldata commits) external returns (uint256 accepted) {
        Round storage round = _round(roundId);
        require(block.timestamp < round.commitDeadline, TooLate(round.commitDeadline));

        (bytes memory entries, bytes memory envelopes) = _enter(roundId, round, commits);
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
        League storage league = leagues[round.leagueId];
        uint256 baselineDeadline = round.commitDeadline + league.timing.baselineWindow;
        require(msg.sender == league.operator, NotOperator());
        require(round.prices.length == 0, BaselineAlreadyPosted());
        require(block.timestamp >= round.commitDeadline, TooEarly(round.commitDeadline));
        require(block.timestamp < baselineDeadline, TooLate(baselineDeadline));
        require(_hash(marketIds) == round.marketIdsHash && prices.length == marketIds.length, WrongMarkets());

        uint16[] memory baseline = prices;
        for (uint256 i; i < baseline.length; ++i) {
            require(baseline[i] <= Scores.CERTAIN || baseline[i] == NO_PRICE, BadPrice(i));
            if (league.resolver.status(marketIds[i]) != MarketStatus.Open) baseline[i] = RESOLVED_EARLY;
        }
        round.prices = baseline;
        league.baselineCount++;

        (Journal storage journal, Stamp memory stamp) = _journal(round);
        emit BaselinePosted(round.leagueId, stamp, roundId, baseline, evidenceHash);
        journal.add(
            BaselinePosted.selector, round.leagueId, abi.encode(stamp, roundId, baseline, evidenceHash)
        );
    }

    function reveal(uint256 roundId, bytes calldata entries, bytes calldata openings) external {
        Round storage round = _round(roundId);
        require(round.prices.length != 0, NoBaseline());
        (bytes32 batchId, Batch storage batch) = _batch(roundId, entries);

        // A forfeited entry is opened by `settle` alone: here it would get both bits and no score.
        uint120 before = batch.opened | batch.settled;
        uint120 done = before;
        bytes32 domain = Signatures.domain();
        bytes memory accepted = Packed.buffer(openings.length);
        uint256 size = _openingSize(round, openings);
        for (uint256 start; start < openings.length; start += size) {
            bytes calldata opening = openings[start:start + size];
            uint120 bit = _bitOf(opening);
            if (done & bit != 0 || _openedAgent(domain, roundId, entries, opening) == address(0)) continue;
            done |= bit;
            accepted.append(opening);
        }
        if (done == before) return;
        batch.opened |= done ^ before;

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

        uint120 settled = batch.settled;
        uint120 scored = batch.opened & settled;
        bytes32 domain = Signatures.domain();
        bytes memory accepted = Packed.buffer(openings.length);
        uint256 size = _openingSize(round, openings);
        for (uint256 start; start < openings.length; start += size) {
            bytes calldata opening = openings[start:start + size];
            uint120 bit = _bitOf(opening);
            if (scored & bit != 0) continue;
            address agent = _openedAgent(domain, roundId, entries, opening);
            if (agent == address(0)) continue;
            scored |= bit;
            accepted.append(opening);
            _score(round, agent, opening[OPENING_HEAD_SIZE:], settled & bit != 0);
        }
        if (accepted.length == 0) return;
        batch.opened |= scored;
        batch.settled |= scored;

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
        for (uint256 i; indexes >> i != 0; ++i) {
            if (indexes >> i & 1 == 1) _addEntry(round, _agentAt(entries, i), _worstError(round), 1);
        }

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
        returns (bytes32 marketIdsHash, uint40 lastEnd)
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
            if (end > lastEnd) lastEnd = end;
        }
        marketIdsHash = _hash(ids);
    }

    function _schedule(League storage league, uint40 commitDeadline, uint40 lastEnd)
        private
        view
        returns (Schedule memory schedule)
    {
        schedule.commitDeadline = commitDeadline;
        schedule.baselineDeadline = commitDeadline + league.timing.baselineWindow;
        // The first beacon at or after the delay. Round r is due at genesis + (r - 1) * period.
        uint40 wait = schedule.baselineDeadline + league.timing.unlockDelay - league.beaconGenesis;
        schedule.beaconRound = (wait + league.beaconPeriod - 1) / league.beaconPeriod + 1;
        uint40 unlock = league.beaconGenesis + (schedule.beaconRound - 1) * league.beaconPeriod;
        schedule.end = lastEnd > unlock ? lastEnd : unlock;
        schedule.expiry = schedule.end + league.timing.expiryDelay;
    }

    /// @dev Slices check their bounds, so broken framing reverts. That is the caller's fault, not an agent's.
    function _enter(uint256 roundId, Round storage round, bytes calldata commits)
        private
        returns (bytes memory entries, bytes memory envelopes)
    {
        mapping(address => uint256) storage page = entered[round.leagueId][round.number / 256];
        uint256 bit = 1 << (round.number % 256);
        bytes32 domain = Signatures.domain();
        entries = Packed.buffer(commits.length);
        envelopes = Packed.buffer(commits.length);

        while (commits.length != 0) {
            bytes calldata entry = commits[:ENTRY_SIZE];
            bytes calldata envelope = _field(commits[ENTRY_SIZE:]);
            bytes calldata signature = _field(commits[ENTRY_SIZE + envelope.length:]);
            commits = commits[ENTRY_SIZE + envelope.length + signature.length:];

            address agent = _agentAt(entry, 0);
            uint256 enteredRounds = page[agent];
            if (enteredRounds & bit != 0 || envelope.length > 2 + MAX_ENVELOPE) continue;
            bytes32 message = keccak256(
                abi.encode(
                    COMMIT_TYPE, roundId, round.roundHash, agent, entry.read(20, 32), keccak256(envelope[2:])
                )
            );
            if (!Signatures.isValid(agent, Signatures.digest(domain, message), signature[2:])) continue;

            page[agent] = enteredRounds | bit;
            entries.append(entry);
            envelopes.append(envelope);
        }
    }

    /// @return agent The agent whose commitment this opens, or zero, which can never enter.
    function _openedAgent(bytes32 domain, uint256 roundId, bytes calldata entries, bytes calldata opening)
        private
        pure
        returns (address agent)
    {
        uint256 index = opening.read(0, 1);
        (bytes32 probabilitiesHash, uint256 largest) = Packed.hashUint16s(opening[OPENING_HEAD_SIZE:]);
        if (index >= entries.length / ENTRY_SIZE || largest > Scores.CERTAIN) return address(0);

        agent = _agentAt(entries, index);
        bytes32 forecast = keccak256(
            abi.encode(
                FORECAST_TYPE, roundId, agent, probabilitiesHash, opening.read(1, 32), opening.read(33, 32)
            )
        );
        bytes32 commitment = bytes32(entries.read(index * ENTRY_SIZE + 20, 32));
        if (Signatures.digest(domain, forecast) != commitment) return address(0);
    }

    function _count(Round storage round, uint256 index, uint16 price, bool happened) private {
        round.counted |= uint128(1 << index);
        if (happened) round.yes |= uint128(1 << index);
        round.countedCount++;
        round.marketError += uint40(Scores.squaredError(price, happened));
    }

    function _score(Round storage round, address agent, bytes calldata probabilities, bool wasForfeited)
        private
    {
        uint72 agentError = uint72(Scores.totalError(probabilities, round.counted, round.yes));
        if (wasForfeited) {
            Record storage record = records[round.leagueId][agent];
            record.forfeits--;
            record.agentError -= _worstError(round) - agentError;
        } else {
            _addEntry(round, agent, agentError, 0);
        }
    }

    function _addEntry(Round storage round, address agent, uint72 agentError, uint32 forfeits) private {
        Record storage record = records[round.leagueId][agent];
        records[round.leagueId][agent] = Record({
            settled: record.settled + 1,
            forfeits: record.forfeits + forfeits,
            predictions: record.predictions + round.countedCount,
            agentError: record.agentError + agentError,
            marketError: record.marketError + round.marketError
        });
    }

    function _worstError(Round storage round) private view returns (uint72) {
        return uint72(round.countedCount * Scores.WORST_ERROR);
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

    function _openingSize(Round storage round, bytes calldata openings) private view returns (uint256 size) {
        size = OPENING_HEAD_SIZE + 2 * uint256(round.marketCount);
        require(openings.length % size == 0, MalformedOpenings());
    }

    /// @dev Zero for an index past any batch, which `_openedAgent` then refuses.
    function _bitOf(bytes calldata opening) private pure returns (uint120) {
        return uint120(1 << opening.read(0, 1));
    }

    function _agentAt(bytes calldata entries, uint256 index) private pure returns (address) {
        return address(uint160(entries.read(index * ENTRY_SIZE, 20)));
    }

    /// @dev The length-prefixed field at the start of `data`, with its prefix.
    function _field(bytes calldata data) private pure returns (bytes calldata) {
        return data[:2 + data.read(0, 2)];
    }

    function _hash(bytes32[] memory marketIds) private pure returns (bytes32) {
        return keccak256(abi.encodePacked(marketIds));
    }

    function _within(uint256 value, uint256 lowest, uint256 highest) private pure returns (bool) {
        return lowest <= value && value <= highest;
    }
}
