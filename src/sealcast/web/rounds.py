"""Rounds and entries as JSON-ready documents."""

from collections import Counter
from typing import Any

import numpy as np

from sealcast.history.model import Entry, History, RoundHistory, Step
from sealcast.protocol import scores
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH, to_hex
from sealcast.protocol.types import (
    CERTAIN,
    ENTRY_STEPS,
    NO_PRICE,
    RESOLVED_EARLY,
    MarketStatus,
    RoundState,
)
from sealcast.support.times import time_text

_QUANTILES = {"lowest": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "highest": 1}
_DROPPED_PRICES = {NO_PRICE: "no usable price", RESOLVED_EARLY: "resolved before the baseline"}


def step_document(step: Step | None) -> dict[str, Any] | None:
    if step is None:
        return None
    return {"time": time_text(step.time), "block": step.block, "transaction": to_hex(step.tx_hash)}


def round_summary(history: History, past: RoundHistory) -> dict[str, Any]:
    schedule = past.round.schedule
    return {
        "id": past.round.id,
        "state": past.state(history.time).value,
        "first_question": past.round.markets[0].question,
        "market_count": len(past.round.markets),
        "counted_markets": past.counted if past.resolved else None,
        "entry_count": len(past.entries),
        "market_brier": _mean(past.market_error, past.counted),
        "commit_deadline": time_text(schedule.commit_deadline),
        "end": time_text(schedule.end),
        "expiry": time_text(schedule.expiry),
        "next_deadline": _next_deadline(history, past),
    }


def round_document(history: History, past: RoundHistory) -> dict[str, Any]:
    states = Counter(entry.state for entry in past.entries.values())
    openings = [entry.opening.probabilities for entry in past.entries.values() if entry.opening]
    forecasts = np.array(openings, np.uint16).reshape(len(openings), len(past.round.markets))
    return round_summary(history, past) | {
        "round_hash": to_hex(past.round.hash),
        "evidence_hash": _hash_or_none(past.evidence_hash),
        "beacon_round": past.round.schedule.beacon_round,
        "entry_states": {state.value: states[state] for state in ENTRY_STEPS},
        "timeline": _timeline(history, past),
        "markets": [
            _market(past, index) | {"spread": _spread(column)} for index, column in enumerate(forecasts.T)
        ],
    }


def ranked_entries(past: RoundHistory) -> list[Entry]:
    """The best score first, and those with none in order of arrival."""
    return sorted(past.entries.values(), key=lambda entry: (entry.error is None, entry.error))


def entry_summary(history: History, past: RoundHistory, entry: Entry) -> dict[str, Any]:
    error = entry.error
    steps = {state.value: getattr(entry, state.value) for state in ENTRY_STEPS}
    return {
        "round": past.round.id,
        "name": history.name_of(entry.agent),
        "address": entry.agent,
        "state": past.status_of(entry, history.time),
        "brier": None if error is None else _mean(error, past.counted),
        "market_brier": _mean(past.market_error, past.counted),
        "alpha": None if error is None else _mean(past.market_error - error, past.counted),
        "reasoning_hash": _hash_or_none(entry.opening.reasoning_hash) if entry.opening else None,
        "trail": {name: step_document(step) for name, step in steps.items()},
    }


def entry_document(history: History, past: RoundHistory, entry: Entry) -> dict[str, Any]:
    opening = entry.opening
    return entry_summary(history, past, entry) | {
        "commitment": to_hex(entry.commitment),
        "salt": to_hex(opening.salt) if opening else None,
        "timelocked": bool(entry.envelope),
        "markets": [
            _market(past, index) | _forecast(past, entry, index) for index in range(len(past.round.markets))
        ],
    }


def _forecast(past: RoundHistory, entry: Entry, index: int) -> dict[str, float | None]:
    if entry.opening is None:
        return {"forecast": None, "alpha": None}
    forecast, alpha = entry.opening.probabilities[index], None
    if past.resolved and (truth := past.truths[index]) is not None:
        market_error, error = (scores.total_error([p], (truth,)) for p in (past.prices[index], forecast))
        alpha = _mean(market_error - error, 1)
    return {"forecast": forecast / CERTAIN, "alpha": alpha}


def _market(past: RoundHistory, index: int) -> dict[str, Any]:
    market = past.round.markets[index]
    price = past.prices[index] if past.prices else None
    truth = past.truths[index] if past.resolved else None
    dropped = _DROPPED_PRICES.get(price or 0)
    if past.resolved and truth is None and not dropped:
        dropped = "split payout" if past.outcomes[index] == MarketStatus.SPLIT else "unresolved at the expiry"
    return {
        "id": to_hex(market.id),
        "question": market.question,
        "outcomes": list(market.outcomes),
        "category": market.category,
        "event": market.event,
        "end": time_text(market.end),
        "volume": market.volume,
        "oracle": None if market.oracle == ZERO_ADDRESS else market.oracle,
        "baseline": past.baseline_of(index),
        "happened": None if truth is None else bool(truth),
        "dropped": dropped,
    }


def _spread(forecasts: Any) -> dict[str, float] | None:
    if not len(forecasts):
        return None
    quantiles = np.quantile(forecasts, list(_QUANTILES.values())) / CERTAIN
    return {"forecasts": len(forecasts), **dict(zip(_QUANTILES, quantiles.tolist(), strict=True))}


def _next_deadline(history: History, past: RoundHistory) -> dict[str, Any] | None:
    schedule = past.round.schedule
    deadlines = {
        RoundState.OPEN: {"commit_deadline": schedule.commit_deadline},
        RoundState.CLOSED: {"baseline_deadline": schedule.baseline_deadline},
        RoundState.PENDING: {"end": schedule.end, "expiry": schedule.expiry},
    }
    for name, time in deadlines.get(past.state(history.time), {}).items():
        if time > history.time:
            return {"name": name, "time": time_text(time), "unix_time": time}
    return None


def _timeline(history: History, past: RoundHistory) -> list[dict[str, Any]]:
    """Each stage is done, due or missed. One that is due has the time that it is due at, if any."""
    schedule, is_void = past.round.schedule, past.state(history.time) is RoundState.VOID

    def stage(name: str, step: Step | None, due: int | None = None, status: str = "due") -> dict[str, Any]:
        planned = {"time": due and time_text(due), "block": None, "transaction": None}
        return {"stage": name, "status": "done" if step else status, **(step_document(step) or planned)}

    def deadline(name: str, time: int) -> dict[str, Any]:
        return stage(name, None, time, "done" if time <= history.time else "due")

    stages = [
        stage("opened", past.opened),
        deadline("commit_deadline", schedule.commit_deadline),
        stage("baseline", past.baseline, schedule.baseline_deadline, "missed" if is_void else "due"),
    ]
    if is_void:
        return stages
    settlements = [step for entry in past.entries.values() if (step := entry.scored or entry.forfeited)]
    is_settled = len(settlements) == len(past.entries)
    last = max(settlements, key=lambda step: step.block, default=past.resolved) if is_settled else None
    return [
        *stages,
        deadline("unlock", history.league.terms.beacon.time_of(schedule.beacon_round)),
        stage("resolved", past.resolved, schedule.end),
        stage("settled", last),
    ]


def _mean(error: int, predictions: int) -> float | None:
    return float(scores.brier(error, predictions)) if predictions else None


def _hash_or_none(value: bytes) -> str | None:
    return None if value == ZERO_HASH else to_hex(value)
