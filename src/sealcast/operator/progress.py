"""Where a round stands, and what it is waiting for."""

from collections import Counter
from dataclasses import replace
from typing import Any

from sealcast.chain.rpc import BlockId
from sealcast.contracts.resolver import Resolver
from sealcast.history.model import OUTCOME_TEXTS, History, RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import oracles_of
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import EntryState, RoundState
from sealcast.support.text import count_of
from sealcast.support.times import span_text, time_text


class OneRoundReader(LeagueReader):
    """Shows a keeper one round of the league, so that it works on no other."""

    def __init__(self, reader: LeagueReader, round_id: int) -> None:
        super().__init__(reader.rpc, reader.arena.address, reader.league_id)
        self._whole, self._round_id = reader, round_id

    def refresh(self, at: BlockId = "latest") -> History:
        history, self.publisher = self._whole.refresh(at), self._whole.publisher
        return replace(
            history, rounds={key: past for key, past in history.rounds.items() if key == self._round_id}
        )


def unsettled(past: RoundHistory) -> int:
    return sum(entry.state in (EntryState.COMMITTED, EntryState.REVEALED) for entry in past.entries.values())


def next_step(history: History, past: RoundHistory, program: str) -> str:
    schedule, number, now = past.round.schedule, past.round.id, history.time

    def at(time: int) -> str:
        return f"{time_text(time)} (in {span_text(time - now)})" if time > now else time_text(time)

    def run(step: str) -> str:
        return f"`{program} round {step} {number}`"

    state, window = past.state(now), span_text(schedule.baseline_deadline - schedule.commit_deadline)
    if state == RoundState.OPEN:
        return (
            f"Agents commit until {at(schedule.commit_deadline)}. "
            f"Then run {run('baseline')} within {window}, or the round is void."
        )
    if state == RoundState.CLOSED:
        return f"Run {run('baseline')} before {at(schedule.baseline_deadline)}, or the round is void."
    if state == RoundState.VOID:
        return "Nothing: it got no baseline in time, and counts for nobody."
    if past.resolved is None:
        return (
            f"From {at(schedule.end)}, once every market has an outcome, run {run('resolve')}. "
            f"From {at(schedule.expiry)} it drops those that have none."
        )
    if not (left := unsettled(past)):
        return f"Nothing: every entry is settled. `{program} leaderboard` shows the board."
    grace_end = past.resolved.time + history.league.terms.timing.grace
    return (
        f"Run {run('settle')} for {count_of(left, 'entry', 'entries')}. "
        f"From {at(grace_end)} it forfeits those that nobody can open."
    )


def round_summary(history: History, past: RoundHistory) -> dict[str, Any]:
    schedule = past.round.schedule
    return {
        "id": past.round.id,
        "state": past.state(history.time),
        "round_hash": to_hex(past.round.hash),
        "commit_deadline": schedule.commit_deadline,
        "baseline_deadline": schedule.baseline_deadline,
        "end": schedule.end,
        "expiry": schedule.expiry,
        "market_count": len(past.round.markets),
        "counted_markets": past.counted if past.resolved else None,
        "entry_count": len(past.entries),
        "entry_states": dict(Counter(entry.state for entry in past.entries.values())),
        "evidence_hash": to_hex(past.evidence_hash) if past.baseline else None,
    }


def market_rows(history: History, past: RoundHistory, resolver: Resolver) -> list[dict[str, Any]]:
    """Until the round is resolved, an outcome is what the resolver says now."""
    oracles = oracles_of(history, past)
    return [
        {
            "number": index + 1,
            "id": to_hex(market.id),
            "question": market.question,
            "outcomes": list(market.outcomes),
            "category": market.category,
            "end": market.end,
            "oracle": oracles[index],
            "baseline": past.baseline_of(index),
            "outcome": past.outcome_of(index) or OUTCOME_TEXTS.get(resolver.status(market.id)),
        }
        for index, market in enumerate(past.round.markets)
    ]
