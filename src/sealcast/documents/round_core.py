"""A round and its markets as every report of the chain gives them: the API, `round` and `verify --round`."""

from collections import Counter
from typing import Self

from pydantic import Field

from sealcast.contracts.resolver import OracleKind
from sealcast.documents.common import Document, hash_or_none
from sealcast.history.baselines import known_baselines
from sealcast.history.model import History, RoundHistory
from sealcast.history.validity import oracles_of
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import ENTRY_STEPS, RoundState
from sealcast.scoring.ranking import Baseline
from sealcast.support.times import time_text


class RoundCore(Document):
    id: int
    state: RoundState
    round_hash: str
    evidence_hash: str | None
    commit_deadline: str
    baseline_deadline: str
    end: str
    expiry: str
    market_count: int
    counted_markets: int | None
    entry_count: int


class MarketCore(Document):
    number: int = Field(description="Its place in the round, from 1.")
    id: str
    question: str
    outcomes: list[str]
    category: str
    event: str
    end: str
    volume: int
    baseline: float | None = Field(description="The price at the deadline, from 0 to 1.")
    outcome: str | None = Field(description="Yes, no, or why it was dropped.")


class ReportedMarket(MarketCore):
    oracle: OracleKind
    baseline_kind: Baseline | None


class RoundReport(RoundCore):
    """A round in full, as the commands print it."""

    entry_states: dict[str, int]
    markets: list[ReportedMarket]

    @classmethod
    def of(cls, history: History, past: RoundHistory) -> Self:
        kinds = enumerate(zip(oracles_of(history, past), known_baselines(history, past), strict=True))
        markets = [
            ReportedMarket(**vars(market_core(past, index)), oracle=oracle, baseline_kind=baseline)
            for index, (oracle, baseline) in kinds
        ]
        return cls(**vars(round_core(history, past)), entry_states=entry_states(past), markets=markets)


def round_core(history: History, past: RoundHistory) -> RoundCore:
    schedule = past.round.schedule
    return RoundCore(
        id=past.round.id,
        state=past.state(history.time),
        round_hash=to_hex(past.round.hash),
        evidence_hash=hash_or_none(past.evidence_hash),
        commit_deadline=time_text(schedule.commit_deadline),
        baseline_deadline=time_text(schedule.baseline_deadline),
        end=time_text(schedule.end),
        expiry=time_text(schedule.expiry),
        market_count=len(past.round.markets),
        counted_markets=past.counted if past.resolved else None,
        entry_count=len(past.entries),
    )


def market_core(past: RoundHistory, index: int) -> MarketCore:
    market = past.round.markets[index]
    return MarketCore(
        number=index + 1,
        id=to_hex(market.id),
        question=market.question,
        outcomes=list(market.outcomes),
        category=market.category,
        event=market.event,
        end=time_text(market.end),
        volume=market.volume,
        baseline=past.baseline_of(index),
        outcome=past.outcome_of(index),
    )


def entry_states(past: RoundHistory) -> dict[str, int]:
    counts = Counter(entry.state for entry in past.entries.values())
    return {state.value: counts[state] for state in ENTRY_STEPS}
