"""Builds a `History` from logs, holding each log to the rules in plain Python."""

from dataclasses import replace

from sealcast.chain import events
from sealcast.chain.events import Log, decode_event
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import Entry, History, Identity, Publication, RoundHistory, Step
from sealcast.protocol import rounds, scores
from sealcast.protocol.packing import unpack_entries, unpack_envelopes, unpack_openings
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.signing import Domain, opens
from sealcast.protocol.types import (
    CERTAIN,
    MAX_BATCH,
    NO_PRICE,
    RESOLVED_EARLY,
    MarketStatus,
    Opening,
    Record,
)


class BrokenRule(SealcastError):
    """The logs tell of something that the contracts do not allow."""


def start_history(domain: Domain, log: Log) -> History:
    event = decode_event(log)
    if not isinstance(event, events.LeagueCreated):
        raise BrokenRule("the league's first log is not its creation")
    history = History(domain, event.league, Step.of(log), log.block, log.time)
    history.journal = history.journal.after(log.block, log.signature, log.subject, log.data)
    return history


def apply_log(history: History, log: Log) -> None:
    """Logs come in the chain's order, the league's and its publisher's together."""
    event, step = decode_event(log), Step.of(log)
    link = (log.block, log.signature, log.subject, log.data)
    if isinstance(event, events.PublisherEvent):
        history.publisher_journal = history.publisher_journal.after(*link)
        _apply_publisher_event(history, event, step)
        return
    history.journal = history.journal.after(*link)
    if isinstance(event, events.LeagueCreated):
        raise BrokenRule("the league is created twice")
    round_id = event.round.id if isinstance(event, events.RoundOpened) else event.round_id
    try:
        if isinstance(event, events.RoundOpened):
            _open(history, event, step)
            return
        _require(round_id in history.rounds, "it was never opened")
        past = history.rounds[round_id]
        match event:
            case events.Committed():
                _commit(history, past, event, step)
            case events.BaselinePosted():
                _post_baseline(past, event, step)
            case events.Revealed():
                _reveal(history, past, event, step)
            case events.Resolved():
                _resolve(past, event, step)
            case events.Scored():
                _score(history, past, event, step)
            case events.Forfeited():
                _forfeit(history, past, event, step)
    except (BrokenRule, BadInput) as error:
        raise BrokenRule(f"round {round_id}: {error}") from None


def _open(history: History, event: events.RoundOpened, step: Step) -> None:
    round_, terms = event.round, history.league.terms
    deadline = round_.schedule.commit_deadline
    _require(round_.id not in history.rounds, "it is opened twice")
    rounds.check_round(step.time, deadline, round_.markets)
    schedule = rounds.schedule_of(terms.timing, terms.beacon, deadline, round_.markets)
    _require(round_.schedule == schedule, "its times do not follow from the league's")
    history.rounds[round_.id] = RoundHistory(round_, step)


def _commit(history: History, past: RoundHistory, event: events.Committed, step: Step) -> None:
    _require(step.time < past.round.schedule.commit_deadline, "a commit came after the deadline")
    commitments, envelopes = unpack_entries(event.entries), unpack_envelopes(event.envelopes)
    _require(0 < len(commitments) == len(envelopes) <= MAX_BATCH, "a batch has the wrong size")
    batch_id = keccak(event.entries)
    batch = past.batches[batch_id] = []
    for index, ((agent, commitment), envelope) in enumerate(zip(commitments, envelopes, strict=True)):
        _require(agent not in past.entries, f"{agent} entered twice")
        past.entries[agent] = entry = Entry(agent, commitment, envelope, batch_id, index, step)
        batch.append(entry)
        record = history.records.get(agent, Record())
        history.records[agent] = replace(record, entries=record.entries + 1)


def _post_baseline(past: RoundHistory, event: events.BaselinePosted, step: Step) -> None:
    schedule = past.round.schedule
    _require(past.baseline is None, "it has two baselines")
    _require(
        schedule.commit_deadline <= step.time < schedule.baseline_deadline, "the baseline missed its window"
    )
    _require(len(event.prices) == len(past.round.markets), "the baseline has the wrong number of prices")
    _require(all(p <= CERTAIN or p in (NO_PRICE, RESOLVED_EARLY) for p in event.prices), "a price is above 1")
    past.baseline, past.prices, past.evidence_hash = step, event.prices, event.evidence_hash


def _reveal(history: History, past: RoundHistory, event: events.Revealed, step: Step) -> None:
    _require(past.baseline is not None, "a reveal came before the baseline")
    for entry, opening in _opened_entries(history, past, event):
        _require(not (entry.revealed or entry.scored or entry.forfeited), f"{entry.agent} is revealed again")
        entry.revealed, entry.opening = step, opening


def _resolve(past: RoundHistory, event: events.Resolved, step: Step) -> None:
    schedule = past.round.schedule
    _require(past.baseline is not None and past.resolved is None, "it is resolved twice, or with no baseline")
    _require(len(event.outcomes) == len(past.prices), "it has the wrong number of outcomes")
    _require(step.time >= schedule.end, "it is resolved before its end")
    for price, outcome in zip(past.prices, event.outcomes, strict=True):
        if price > CERTAIN:
            _require(outcome == MarketStatus.UNKNOWN, "a dropped market has an outcome")
        elif outcome in (MarketStatus.UNKNOWN, MarketStatus.OPEN):
            _require(step.time >= schedule.expiry, "an unresolved market is dropped before the expiry")
    past.resolved, past.outcomes, past.truths = step, event.outcomes, scores.truths_of(event.outcomes)
    past.counted = sum(truth is not None for truth in past.truths)
    past.market_error = scores.total_error(past.prices, past.truths)


def _score(history: History, past: RoundHistory, event: events.Scored, step: Step) -> None:
    _require(past.resolved is not None, "an entry is scored before the outcomes")
    for entry, opening in _opened_entries(history, past, event):
        _require(entry.scored is None, f"{entry.agent} is scored twice")
        if entry.forfeited:
            _count(history, past, entry, -1)
        entry.scored, entry.opening = step, opening
        entry.error = scores.total_error(opening.probabilities, past.truths)
        _count(history, past, entry, 1)


def _forfeit(history: History, past: RoundHistory, event: events.Forfeited, step: Step) -> None:
    grace = history.league.terms.timing.grace
    _require(
        past.resolved is not None and step.time >= past.resolved.time + grace, "a forfeit came too early"
    )
    sealed = [e for e in _batch(past, event.batch_id) if not (e.revealed or e.scored or e.forfeited)]
    _require(
        0 < event.indexes == sum(1 << e.index for e in sealed), "the forfeits are not the sealed entries"
    )
    for entry in sealed:
        entry.forfeited, entry.error = step, past.counted * scores.WORST_ERROR
        _count(history, past, entry, 1)


def _count(history: History, past: RoundHistory, entry: Entry, sign: int) -> None:
    """Adds the entry, as it stands, to its agent's record, or takes it out."""
    assert entry.error is not None
    record = history.records[entry.agent]
    history.records[entry.agent] = Record(
        entries=record.entries,
        settled=record.settled + sign,
        forfeits=record.forfeits + (0 if entry.scored else sign),
        predictions=record.predictions + sign * past.counted,
        agent_error=record.agent_error + sign * entry.error,
        market_error=record.market_error + sign * past.market_error,
    )


def _opened_entries(
    history: History, past: RoundHistory, event: events.Revealed | events.Scored
) -> list[tuple[Entry, Opening]]:
    batch, opened = _batch(past, event.batch_id), []
    for index, opening in unpack_openings(event.openings, len(past.round.markets)):
        _require(index < len(batch), "an opening names an entry past its batch")
        entry = batch[index]
        matches = opens(history.domain, past.round, entry.agent, entry.commitment, opening)
        _require(matches, f"the opening of {entry.agent} does not match its commitment")
        opened.append((entry, opening))
    return opened


def _batch(past: RoundHistory, batch_id: bytes) -> list[Entry]:
    _require(batch_id in past.batches, "a log names a batch that was never committed")
    return past.batches[batch_id]


def _apply_publisher_event(history: History, event: events.PublisherEvent, step: Step) -> None:
    agent: Address = event.agent
    if isinstance(event, events.Linked):
        _require(agent not in history.identities, f"{agent} is linked twice")
        history.identities[agent] = Identity(event.agent_id, event.name, event.model, step)
    elif event.league_id == history.league.id:
        record = event.record if isinstance(event, events.Published) else None
        _require(
            record in (None, history.records.get(agent)), f"what is published for {agent} is not its record"
        )
        history.publications[agent] = Publication(record, step)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise BrokenRule(otherwise)
