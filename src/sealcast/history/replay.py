"""Builds a `History` from logs, holding each log to the rules in plain Python."""

import gc
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    Record,
)

_totals = attrgetter(*(field.name for field in fields(Record)))


@dataclass(slots=True)
class Tally:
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


class Tallies(dict[Address, Tally]):
    """Each starts from the agent's saved record when it is first used."""

    def __init__(self, records: dict[Address, Record]) -> None:
        self._records = records

    def __missing__(self, agent: Address) -> Tally:
        saved = self._records.get(agent)
        self[agent] = tally = Tally(*_totals(saved)) if saved else Tally()
        return tally

    def record(self, agent: Address) -> Record | None:
        return Record(*_totals(self[agent])) if agent in self else self._records.get(agent)

    def save(self) -> None:
        self._records.update((agent, Record(*_totals(tally))) for agent, tally in self.items())


LAST_TIME = 2**37  # in the year 6325, so that every time in a history is a date


def replay(domain: Domain, logs: Sequence[Log], publisher_logs: Sequence[Log] = ()) -> History:
    """Raises `BrokenRule`. The history's block and time are those of the league's creation."""
    _require(len(logs) > 0, "the league has no logs")
    event = _decode(logs[0])
    if not isinstance(event, events.LeagueCreated):
        raise _broken("the league's first log is not its creation")
    terms = event.league.terms
    try:
        rounds.check_timing(terms.timing)
    except BadInput as error:
        raise _broken(f"the league's {error}") from None
    _require(terms.beacon.period > 0 and terms.beacon.genesis <= logs[0].time, "the beacon is impossible")
    history = History(domain, event.league, Step.of(logs[0]), logs[0].block, logs[0].time)
    history.journal = _append(history.logs, history.journal, logs[0])
    extend(history, logs[1:], publisher_logs)
    return history


def extend(history: History, logs: Sequence[Log], publisher_logs: Sequence[Log] = ()) -> None:
    """Adds the logs of later blocks. After `BrokenRule` the history is of no more use.

    Nothing vouches for the order of the two journals within a block, so a publication may come at any
    point of its block at which it is the agent's record.
    """
    tallies, waiting = Tallies(history.records), deque((log, _decode(log)) for log in publisher_logs)
    with _collector_paused():
        for log in logs:
            while waiting and _comes_before(history, tallies, *waiting[0], log.block):
                _apply_publisher_log(history, tallies, *waiting.popleft())
            _apply_league_log(history, tallies, log)
        while waiting:
            _apply_publisher_log(history, tallies, *waiting.popleft())
        tallies.save()


def pin(history: History, block: int, block_hash: bytes, time: int) -> None:
    """Names the block that the history is true at."""
    for log in (*history.logs[-1:], *history.publisher_logs[-1:]):
        if log.block > block or log.time > time:
            latest, found = f"block {block} at time {time}", f"block {log.block} at time {log.time}"
            raise _broken("a log is later than the anchor", None, f"at the latest {latest}", found)
    _require(time <= LAST_TIME, f"the time of block {block} is thousands of years off")
    history.block, history.block_hash, history.time = block, block_hash, time


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A history has no cycles, and searching its objects for some would take a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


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


def _apply_league_log(history: History, tallies: Tallies, log: Log) -> None:
    event, step = _decode(log), Step.of(log)
    if isinstance(event, events.PublisherEvent | events.LeagueCreated):
        raise _broken(f"block {log.block} has a {type(event).__name__} log that does not belong there")
    round_id = event.round.id if isinstance(event, events.RoundOpened) else event.round_id
    try:
        history.journal = _append(history.logs, history.journal, log)
        _expect(history.league.id, int.from_bytes(log.subject), "a log is another league's")
        if isinstance(event, events.RoundOpened):
            _open(history, event, log)
            return
        _require(round_id in history.rounds, "it was never opened")
        past = history.rounds[round_id]
        match event:
            case events.Committed():
                _commit(tallies, past, event, step)
            case events.BaselinePosted():
                _post_baseline(past, event, step)
            case events.Revealed():
                _reveal(history.domain, past, event, step)
            case events.Resolved():
                _resolve(past, event, step)
            case events.Scored():
                _score(history.domain, tallies, past, event, step)
            case events.Forfeited():
                _forfeit(history.league.terms.timing.grace, tallies, past, event, step)
    except BadInput as error:
        raise BrokenRule(Finding(str(error), round_id)) from None
    except BrokenRule as error:
        raise BrokenRule(replace(error.finding, round_id=round_id)) from None


def _open(history: History, event: events.RoundOpened, log: Log) -> None:
    round_, terms = event.round, history.league.terms
    deadline = round_.schedule.commit_deadline
    _require(round_.id > next(reversed(history.rounds), 0), "it is opened twice, or out of order")
    rounds.check_round(log.time, deadline, round_.markets)
    schedule = rounds.schedule_of(terms.timing, terms.beacon, deadline, round_.markets)
    _expect(schedule, round_.schedule, "its times do not follow from the league's")
    _expect(round_.hash, events.logged_round_hash(log), "its markets and times do not give its hash")
    history.rounds[round_.id] = RoundHistory(round_, Step.of(log))


def _commit(tallies: Tallies, past: RoundHistory, event: events.Committed, step: Step) -> None:
    commitments, envelopes = unpack_entries(event.entries), unpack_envelopes(event.envelopes)
    _require(0 < len(commitments) == len(envelopes) <= MAX_BATCH, "a batch has the wrong size")
    _require(max(map(len, envelopes)) <= MAX_ENVELOPE, "an envelope is too large")
    if step.time >= (deadline := past.round.schedule.commit_deadline):
        raise _broken("the commit is late", commitments[0][0], f"a time before {deadline}", step.time)
    batch_id = keccak(event.entries)
    batch = past.batches[batch_id] = []
    for index, (agent, commitment) in enumerate(commitments):
        if agent in past.entries or agent == ZERO_ADDRESS:
            raise _broken("it enters twice, or cannot enter", agent)
        past.entries[agent] = entry = Entry(agent, commitment, envelopes[index], batch_id, index, step)
        batch.append(entry)
        tallies[agent].entries += 1


def _post_baseline(past: RoundHistory, event: events.BaselinePosted, step: Step) -> None:
    start, end = past.round.schedule.commit_deadline, past.round.schedule.baseline_deadline
    _require(past.baseline is None, "it has two baselines")
    if not start <= step.time < end:
        raise _broken("the baseline missed its window", None, f"a time from {start} to {end - 1}", step.time)
    _expect(len(past.round.markets), len(event.prices), "the baseline has the wrong number of prices")
    for price in event.prices:
        if price > CERTAIN and price not in (NO_PRICE, RESOLVED_EARLY):
            raise _broken("a price is above 1", None, f"at most {CERTAIN}", price)
    past.baseline, past.prices, past.evidence_hash = step, event.prices, event.evidence_hash


def _reveal(domain: Domain, past: RoundHistory, event: events.Revealed, step: Step) -> None:
    _require(past.baseline is not None, "a reveal came before the baseline")
    for entry in _open_entries(domain, past, event):
        if entry.revealed or entry.scored or entry.forfeited:
            raise _broken("the entry is revealed again", entry.agent)
        entry.revealed = step


def _resolve(past: RoundHistory, event: events.Resolved, step: Step) -> None:
    schedule = past.round.schedule
    _require(past.baseline is not None and past.resolved is None, "it is resolved twice, or with no baseline")
    _expect(len(past.prices), len(event.outcomes), "it has the wrong number of outcomes")
    _not_before(schedule.end, step, "it is resolved before its end")
    for price, outcome in zip(past.prices, event.outcomes, strict=True):
        if price > CERTAIN:
            _expect(MarketStatus.UNKNOWN.name, outcome.name, "a dropped market has an outcome")
        elif outcome in (MarketStatus.UNKNOWN, MarketStatus.OPEN):
            _not_before(schedule.expiry, step, "an unresolved market is dropped before the expiry")
    past.resolved, past.outcomes, past.truths = step, event.outcomes, scores.truths_of(event.outcomes)
    past.counted = sum(truth is not None for truth in past.truths)
    past.market_error = scores.total_error(past.prices, past.truths)


def _score(domain: Domain, tallies: Tallies, past: RoundHistory, event: events.Scored, step: Step) -> None:
    _require(past.resolved is not None, "an entry is scored before the outcomes")
    for entry in _open_entries(domain, past, event):
        if entry.scored:
            raise _broken("the entry is scored twice", entry.agent)
        assert entry.opening is not None
        error = scores.total_error(entry.opening.probabilities, past.truths)
        if entry.forfeited:
            tallies[entry.agent].replace_forfeit(past, error)
        else:
            tallies[entry.agent].settle(past, error)
        entry.scored, entry.error = step, error


def _forfeit(grace: int, tallies: Tallies, past: RoundHistory, event: events.Forfeited, step: Step) -> None:
    if past.resolved is None:
        raise _broken("a forfeit came before the outcomes")
    _not_before(past.resolved.time + grace, step, "a forfeit came too early")
    sealed = [e for e in _batch(past, event.batch_id) if not (e.revealed or e.scored or e.forfeited)]
    _require(len(sealed) > 0, "a batch with no sealed entry is forfeited")
    _expect(
        bin(sum(1 << e.index for e in sealed)), bin(event.indexes), "the forfeits are not the sealed entries"
    )
    for entry in sealed:
        entry.forfeited, entry.error = step, tallies[entry.agent].forfeit(past)


def _open_entries(domain: Domain, past: RoundHistory, event: events.Revealed | events.Scored) -> list[Entry]:
    """The entries that the log opens, each now with its opening."""
    batch, opened = _batch(past, event.batch_id), []
    for index, opening in unpack_openings(event.openings, len(past.round.markets)):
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
            entry.opening = opening
        opened.append(entry)
    _require(len(opened) > 0, "a log opens no entry")
    return opened


def _batch(past: RoundHistory, batch_id: bytes) -> list[Entry]:
    if batch_id not in past.batches:
        raise _broken("a log names a batch that was never committed", None, "a committed batch", batch_id)
    return past.batches[batch_id]


def _comes_before(history: History, tallies: Tallies, log: Log, event: events.Event, block: int) -> bool:
    if log.block == block and isinstance(event, events.Published) and event.league_id == history.league.id:
        return tallies.record(event.agent) == event.record
    return log.block <= block


def _apply_publisher_log(history: History, tallies: Tallies, log: Log, event: events.Event) -> None:
    if not isinstance(event, events.PublisherEvent):
        raise _broken(f"block {log.block} has a {type(event).__name__} log that does not belong there")
    _require(history.league.terms.publisher != ZERO_ADDRESS, "there are publisher's logs, but no publisher")
    history.publisher_journal = _append(history.publisher_logs, history.publisher_journal, log)
    agent, step = event.agent, Step.of(log)
    if isinstance(event, events.Linked):
        if agent in history.identities:
            raise _broken("it is linked to an identity twice", agent)
        history.identities[agent] = Identity(event.agent_id, event.name, event.model, step)
    elif agent not in history.identities:
        raise _broken("a record is published before the agent has an identity", agent)
    elif event.league_id == history.league.id:
        record = event.record if isinstance(event, events.Published) else None
        if record not in (None, expected := tallies.record(agent)):
            raise _broken("what is published is not its record", agent, expected, record)
        last = history.publications.get(agent)
        if record == (last.record if last else None):
            raise _broken("a publication changes nothing", agent)
        history.publications[agent] = Publication(record, step)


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
