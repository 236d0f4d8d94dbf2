"""Builds a `History` from logs, checking each against the contracts' rules in plain Python."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter

from sealcast.chain.logs.log import Log, MalformedLog
from sealcast.contracts import events
from sealcast.contracts.events import decode_event
from sealcast.errors import BadInput
from sealcast.history.findings import BrokenRule, Finding
from sealcast.history.model import Entry, History, Identity, Publication, RoundHistory, Step
from sealcast.protocol import rounds, scores
from sealcast.protocol.journal import Journal
from sealcast.protocol.packing import unpack_entries, unpack_envelopes, unpack_openings
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, keccak
from sealcast.protocol.scores import WORST_ERROR
from sealcast.protocol.signing import Domain, commitment_of
from sealcast.protocol.types import (
    CERTAIN,
    MAX_BATCH,
    MAX_ENVELOPE,
    NO_PRICE,
    RESOLVED_EARLY,
    MarketStatus,
    Opening,
    Record,
)
from sealcast.support.collector import collector_paused

LAST_TIME = 2**37  # in the year 6325, so that every time in a history can be shown as a date

_totals = attrgetter(*(field.name for field in fields(Record)))


@dataclass(slots=True)
class _Tally:
    """An agent's `Record` while it is being added up."""

    entries: int = 0
    settled: int = 0
    forfeits: int = 0
    predictions: int = 0
    agent_error: int = 0
    market_error: int = 0

    def settle(self, past: RoundHistory, error: int) -> None:
        self.settled += 1
        self.predictions += past.counted
        self.agent_error += error
        self.market_error += past.market_error

    def forfeit(self, past: RoundHistory) -> int:
        """Returns the error that it costs."""
        self.settle(past, error := past.counted * WORST_ERROR)
        self.forfeits += 1
        return error

    def replace_forfeit(self, past: RoundHistory, error: int) -> None:
        self.forfeits -= 1
        self.agent_error += error - past.counted * WORST_ERROR


class _Tallies(dict[Address, _Tally]):
    """The tallies of the agents that new logs touch. Each starts from the agent's earlier record."""

    def __init__(self, earlier: Mapping[Address, Record]) -> None:
        self._earlier = earlier

    def __missing__(self, agent: Address) -> _Tally:
        record = self._earlier.get(agent)
        self[agent] = tally = _Tally(*_totals(record)) if record else _Tally()
        return tally

    def record(self, agent: Address) -> Record | None:
        return Record(*_totals(self[agent])) if agent in self else self._earlier.get(agent)

    def records(self) -> dict[Address, Record]:
        return {**self._earlier, **{agent: Record(*_totals(tally)) for agent, tally in self.items()}}


class _EditedRound:
    """A round that new logs are changing. It has its own entries, so that earlier snapshots keep theirs."""

    def __init__(self, earlier: RoundHistory) -> None:
        self.entries, self.batches = dict(earlier.entries), dict(earlier.batches)
        self.past = replace(earlier, entries=self.entries, batches=self.batches)

    def edit_batch(self, batch_id: bytes) -> list[Entry]:
        """A copy of the batch that takes its place. Change an entry both there and in `entries`."""
        if batch_id not in self.batches:
            raise _broken("a log names a batch that was never committed", None, "a committed batch", batch_id)
        self.batches[batch_id] = batch = list(self.batches[batch_id])
        return batch


class _NextSnapshot:
    """The next snapshot, while logs are being added to an earlier one."""

    def __init__(self, earlier: History) -> None:
        self._earlier, self.domain, self.league = earlier, earlier.domain, earlier.league
        self.rounds, self.tallies = dict(earlier.rounds), _Tallies(earlier.records)
        self.identities, self.publications = dict(earlier.identities), dict(earlier.publications)
        self.logs, self.publisher_logs = list(earlier.logs), list(earlier.publisher_logs)
        self.journal, self.publisher_journal = earlier.journal, earlier.publisher_journal
        self._edited: dict[int, _EditedRound] = {}

    def edit_round(self, round_id: int) -> _EditedRound:
        if round_id not in self._edited:
            _require(round_id in self.rounds, "it was never opened")
            self._edited[round_id] = _EditedRound(self.rounds[round_id])
        return self._edited[round_id]

    def finish(self) -> History:
        return replace(
            self._earlier,
            rounds=self.rounds | {round_id: edited.past for round_id, edited in self._edited.items()},
            records=self.tallies.records(),
            identities=self.identities,
            publications=self.publications,
            journal=self.journal,
            publisher_journal=self.publisher_journal,
            logs=self.logs,
            publisher_logs=self.publisher_logs,
        )


def replay(domain: Domain, logs: Sequence[Log], publisher_logs: Sequence[Log] = ()) -> History:
    """Raises `BrokenRule`. Until it is pinned, the history's block and time are the league's first."""
    _require(len(logs) > 0, "the league has no logs")
    first, event = logs[0], _decode(logs[0])
    if not isinstance(event, events.LeagueCreated):
        raise _broken("the league's first log is not its creation")
    terms = event.league.terms
    try:
        rounds.check_timing(terms.timing)
    except BadInput as error:
        raise _broken(f"the league's {error}") from None
    _require(terms.beacon.period > 0 and terms.beacon.genesis <= first.time, "the beacon is impossible")
    journal = _append([], Journal(), first)
    empty = History(
        domain, event.league, Step.of(first), first.block, first.time, journal=journal, logs=[first]
    )
    return extended(empty, logs[1:], publisher_logs)


def extended(history: History, logs: Sequence[Log], publisher_logs: Sequence[Log] = ()) -> History:
    """A new snapshot with the logs of later blocks added. Raises `BrokenRule`.

    Nothing proves how the two journals interleave within a block. So a publication is placed at the first
    point of its block at which it equals the agent's record.
    """
    if not logs and not publisher_logs:
        return history
    snapshot, waiting = _NextSnapshot(history), deque((log, _decode(log)) for log in publisher_logs)
    with collector_paused():
        for log in logs:
            while waiting and _comes_before(snapshot, *waiting[0], log.block):
                _apply_publisher_log(snapshot, *waiting.popleft())
            _apply_league_log(snapshot, log)
        while waiting:
            _apply_publisher_log(snapshot, *waiting.popleft())
        return snapshot.finish()


def pinned(history: History, block: int, block_hash: bytes, time: int) -> History:
    """The same league, as a snapshot of this block. Raises `BrokenRule` if a log comes after the block."""
    for log in (*history.logs[-1:], *history.publisher_logs[-1:]):
        if log.block > block or log.time > time:
            latest, found = f"block {block} at time {time}", f"block {log.block} at time {log.time}"
            raise _broken("a log is later than the anchor", None, f"at the latest {latest}", found)
    _require(time <= LAST_TIME, f"the time of block {block} is thousands of years off")
    return replace(history, block=block, block_hash=block_hash, time=time)


def _decode(log: Log) -> events.Event:
    try:
        return decode_event(log)
    except MalformedLog as error:
        raise _broken(str(error)) from None


def _append(logs: list[Log], journal: Journal, log: Log) -> Journal:
    if log.previous_block != journal.last_block or log.block < journal.last_block:
        message = f"a log is missing, repeated or out of order before block {log.block}"
        raise _broken(message, None, f"one of block {log.previous_block}", f"block {journal.last_block}")
    if logs and (log.time < logs[-1].time or (log.block == logs[-1].block and log.time != logs[-1].time)):
        raise _broken(
            f"the time of block {log.block} contradicts the log before it", None, logs[-1].time, log.time
        )
    logs.append(log)
    return journal.after(log.block, log.signature, log.subject, log.data)


def _apply_league_log(snapshot: _NextSnapshot, log: Log) -> None:
    event, step = _decode(log), Step.of(log)
    if isinstance(event, events.PublisherEvent | events.LeagueCreated):
        raise _broken(f"block {log.block} has a {type(event).__name__} log that does not belong there")
    round_id = event.round.id if isinstance(event, events.RoundOpened) else event.round_id
    try:
        snapshot.journal = _append(snapshot.logs, snapshot.journal, log)
        _expect(snapshot.league.id, int.from_bytes(log.subject), "a log is another league's")
        if isinstance(event, events.RoundOpened):
            _open(snapshot, event, log)
            return
        round_ = snapshot.edit_round(round_id)
        match event:
            case events.Committed():
                _commit(snapshot, round_, event, step)
            case events.BaselinePosted():
                round_.past = _with_baseline(round_.past, event, step)
            case events.Revealed():
                _reveal(snapshot, round_, event, step)
            case events.Resolved():
                round_.past = _with_outcomes(round_.past, event, step)
            case events.Scored():
                _score(snapshot, round_, event, step)
            case events.Forfeited():
                _forfeit(snapshot, round_, event, step)
    except BadInput as error:
        raise BrokenRule(Finding(str(error), round_id)) from None
    except BrokenRule as error:
        raise BrokenRule(replace(error.finding, round_id=round_id)) from None


def _open(snapshot: _NextSnapshot, event: events.RoundOpened, log: Log) -> None:
    round_, terms = event.round, snapshot.league.terms
    deadline = round_.schedule.commit_deadline
    _require(round_.id > next(reversed(snapshot.rounds), 0), "it is opened twice, or out of order")
    rounds.check_round(log.time, deadline, round_.markets)
    schedule = rounds.schedule_of(terms.timing, terms.beacon, deadline, round_.markets)
    _expect(schedule, round_.schedule, "its times do not follow from the league's")
    _expect(round_.hash, events.logged_round_hash(log), "its markets and times do not give its hash")
    snapshot.rounds[round_.id] = RoundHistory(round_, Step.of(log))


def _commit(snapshot: _NextSnapshot, round_: _EditedRound, event: events.Committed, step: Step) -> None:
    commitments, envelopes = unpack_entries(event.entries), unpack_envelopes(event.envelopes)
    _require(0 < len(commitments) == len(envelopes) <= MAX_BATCH, "a batch has the wrong size")
    _require(max(map(len, envelopes)) <= MAX_ENVELOPE, "an envelope is too large")
    if step.time >= (deadline := round_.past.round.schedule.commit_deadline):
        raise _broken("the commit is late", commitments[0][0], f"a time before {deadline}", step.time)
    batch_id, batch, entries, tallies = keccak(event.entries), [], round_.entries, snapshot.tallies
    for index, (agent, commitment) in enumerate(commitments):
        if agent in entries or agent == ZERO_ADDRESS:
            raise _broken("it enters twice, or cannot enter", agent)
        entries[agent] = entry = Entry(agent, commitment, envelopes[index], batch_id, index, step)
        batch.append(entry)
        tallies[agent].entries += 1
    round_.batches[batch_id] = batch


def _with_baseline(past: RoundHistory, event: events.BaselinePosted, step: Step) -> RoundHistory:
    start, end = past.round.schedule.commit_deadline, past.round.schedule.baseline_deadline
    _require(past.baseline is None, "it has two baselines")
    if not start <= step.time < end:
        raise _broken("the baseline missed its window", None, f"a time from {start} to {end - 1}", step.time)
    _expect(len(past.round.markets), len(event.prices), "the baseline has the wrong number of prices")
    for price in event.prices:
        if price > CERTAIN and price not in (NO_PRICE, RESOLVED_EARLY):
            raise _broken("a price is above 1", None, f"at most {CERTAIN}", price)
    return replace(past, baseline=step, prices=event.prices, evidence_hash=event.evidence_hash)


def _reveal(snapshot: _NextSnapshot, round_: _EditedRound, event: events.Revealed, step: Step) -> None:
    _require(round_.past.baseline is not None, "a reveal came before the baseline")
    batch = round_.edit_batch(event.batch_id)
    for index, opening in _checked_openings(snapshot.domain, round_.past, batch, event.openings):
        entry = batch[index]
        if entry.revealed or entry.is_settled:
            raise _broken("the entry is revealed again", entry.agent)
        batch[index] = round_.entries[entry.agent] = entry._replace(revealed=step, opening=opening)


def _with_outcomes(past: RoundHistory, event: events.Resolved, step: Step) -> RoundHistory:
    schedule = past.round.schedule
    _require(past.baseline is not None and past.resolved is None, "it is resolved twice, or with no baseline")
    _expect(len(past.prices), len(event.outcomes), "it has the wrong number of outcomes")
    _not_before(schedule.end, step, "it is resolved before its end")
    for price, outcome in zip(past.prices, event.outcomes, strict=True):
        if price > CERTAIN:
            _expect(MarketStatus.UNKNOWN.name, outcome.name, "a dropped market has an outcome")
        elif outcome in (MarketStatus.UNKNOWN, MarketStatus.OPEN):
            _not_before(schedule.expiry, step, "an unresolved market is dropped before the expiry")
    truths = scores.truths_of(event.outcomes)
    return replace(
        past,
        resolved=step,
        outcomes=event.outcomes,
        truths=truths,
        counted=sum(truth is not None for truth in truths),
        market_error=scores.total_error(past.prices, truths),
    )


def _score(snapshot: _NextSnapshot, round_: _EditedRound, event: events.Scored, step: Step) -> None:
    past, entries, tallies = round_.past, round_.entries, snapshot.tallies
    _require(past.resolved is not None, "an entry is scored before the outcomes")
    batch = round_.edit_batch(event.batch_id)
    for index, opening in _checked_openings(snapshot.domain, past, batch, event.openings):
        entry = batch[index]
        if entry.scored:
            raise _broken("the entry is scored twice", entry.agent)
        error = scores.total_error(opening.probabilities, past.truths)
        if entry.forfeited:
            tallies[entry.agent].replace_forfeit(past, error)
        else:
            tallies[entry.agent].settle(past, error)
        batch[index] = entries[entry.agent] = entry.with_score(step, opening, error)


def _forfeit(snapshot: _NextSnapshot, round_: _EditedRound, event: events.Forfeited, step: Step) -> None:
    past = round_.past
    if past.resolved is None:
        raise _broken("a forfeit came before the outcomes")
    _not_before(past.resolved.time + snapshot.league.terms.timing.grace, step, "a forfeit came too early")
    batch = round_.edit_batch(event.batch_id)
    sealed = [entry for entry in batch if not (entry.revealed or entry.is_settled)]
    _require(len(sealed) > 0, "a batch with no sealed entry is forfeited")
    indexes = sum(1 << entry.index for entry in sealed)
    _expect(bin(indexes), bin(event.indexes), "the forfeits are not the sealed entries")
    for entry in sealed:
        error = snapshot.tallies[entry.agent].forfeit(past)
        batch[entry.index] = round_.entries[entry.agent] = entry._replace(forfeited=step, error=error)


def _checked_openings(
    domain: Domain, past: RoundHistory, batch: Sequence[Entry], packed: bytes
) -> list[tuple[int, Opening]]:
    """A log's openings with their places in the batch, each checked against its entry's commitment."""
    openings = unpack_openings(packed, len(past.round.markets))
    for index, opening in openings:
        if index >= len(batch):
            raise _broken("an opening names an entry past its batch", None, f"under {len(batch)}", index)
        entry = batch[index]
        if entry.opening is None or entry.opening != opening:
            if (found := commitment_of(domain, past.round.id, entry.agent, opening)) != entry.commitment:
                raise _broken(
                    "the opening does not match the commitment", entry.agent, entry.commitment, found
                )
            if (largest := max(opening.probabilities)) > CERTAIN:
                raise _broken("a probability is above 1", entry.agent, f"at most {CERTAIN}", largest)
    _require(len(openings) > 0, "a log opens no entry")
    return openings


def _comes_before(snapshot: _NextSnapshot, log: Log, event: events.Event, block: int) -> bool:
    """Whether this log of the publisher's goes before the league's next log, which is in `block`."""
    if log.block == block and isinstance(event, events.Published) and event.league_id == snapshot.league.id:
        return snapshot.tallies.record(event.agent) == event.record
    return log.block <= block


def _apply_publisher_log(snapshot: _NextSnapshot, log: Log, event: events.Event) -> None:
    if not isinstance(event, events.PublisherEvent):
        raise _broken(f"block {log.block} has a {type(event).__name__} log that does not belong there")
    _require(snapshot.league.terms.publisher != ZERO_ADDRESS, "there are publisher's logs, but no publisher")
    snapshot.publisher_journal = _append(snapshot.publisher_logs, snapshot.publisher_journal, log)
    agent, step = event.agent, Step.of(log)
    if isinstance(event, events.Linked):
        if agent in snapshot.identities:
            raise _broken("it is linked to an identity twice", agent)
        snapshot.identities[agent] = Identity(event.agent_id, event.name, event.model, step)
    elif agent not in snapshot.identities:
        raise _broken("a record is published before the agent has an identity", agent)
    elif event.league_id == snapshot.league.id:
        record = event.record if isinstance(event, events.Published) else None
        if record not in (None, expected := snapshot.tallies.record(agent)):
            raise _broken("what is published is not its record", agent, expected, record)
        last = snapshot.publications.get(agent)
        if record == (last.record if last else None):
            raise _broken("a publication changes nothing", agent)
        snapshot.publications[agent] = Publication(record, step)


def _broken(
    message: str, agent: Address | None = None, expected: object = None, found: object = None
) -> BrokenRule:
    return BrokenRule(Finding(message, None, agent, expected, found))


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise _broken(otherwise)


def _expect(expected: object, found: object, otherwise: str) -> None:
    if expected != found:
        raise _broken(otherwise, None, expected, found)


def _not_before(earliest: int, step: Step, otherwise: str) -> None:
    if step.time < earliest:
        raise _broken(otherwise, None, f"a time from {earliest}", step.time)
