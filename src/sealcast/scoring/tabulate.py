"""Turns a table of forecasts into the numeric columns that the statistics take."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

import numpy as np

from sealcast.scoring.forecasts import ForecastTable, Outcome, agent_keys
from sealcast.scoring.predictions import (
    Codes,
    Entrant,
    Flags,
    Floats,
    Predictions,
    category_name,
    encode,
    link_events,
    pair_codes,
)

_BASIS_POINTS = 10_000


def tabulate(forecasts: ForecastTable) -> Predictions:
    """Pending and void rows are left out and counted. Without resolution times, forecast times stand in."""
    columns = forecasts.columns
    _, agent = encode(agent_keys(columns))
    round_names, round_ = encode(columns["round"])
    market_names, market = encode(columns["condition_id"])
    labels, label = encode(columns["category"])
    category_names, category = encode([category_name(each) for each in labels])
    labelled = zip(market.tolist(), columns["event"], strict=True) if any(columns["event"]) else ()
    events = link_events(len(market_names), dict.fromkeys(labelled))

    outcomes, outcome = encode(columns["outcome"])
    yes, no, pending, void, unsettled = (
        np.array([each is kind for each in outcomes])[outcome]
        for kind in (Outcome.YES, Outcome.NO, Outcome.PENDING, Outcome.VOID, Outcome.UNSETTLED)
    )
    scored = yes | no
    times = _seconds(columns["resolved_at"] if any(columns["resolved_at"]) else columns["forecast_time"])
    latest = None if np.isnan(times).all() else float(np.nanmax(times))
    forecast, price, scale = _in_exact_units(
        _floats(columns["forecast"])[scored], _floats(columns["market_price"])[scored]
    )

    entries = pair_codes(agent, round_)
    waiting = np.setdiff1d(entries[pending], entries[scored])
    return Predictions(
        roster=_roster(forecasts, agent, entries, waiting, entries[unsettled]),
        round_names=round_names,
        market_names=market_names,
        category_names=category_names,
        agent=agent[scored],
        round=round_[scored],
        market=market[scored],
        event=events[market[scored]],
        category=category[label[scored]],
        forecast=forecast,
        price=price,
        outcome=yes[scored],
        forfeited=np.array(columns["forfeited"], np.bool_)[scored],
        resolved_at=times[scored],
        rounds=max(len(round_names), forecasts.league_rounds),
        scale=scale,
        as_of=forecasts.as_of.timestamp() if forecasts.as_of else latest,
        pending_rounds=[round_names[code] for code in _only_in(round_, pending, scored)],
        pending_predictions=int((pending | unsettled).sum()),
        void_predictions=int(void.sum()),
    )


def _only_in(codes: Codes, these: Flags, others: Flags) -> list[int]:
    found: list[int] = np.setdiff1d(codes[these], codes[others]).tolist()
    return found


def _floats(values: Sequence[Decimal | None]) -> Floats:
    return np.fromiter((0.0 if value is None else float(value) for value in values), np.float64, len(values))


def _seconds(moments: Sequence[datetime | None]) -> Floats:
    distinct, place = encode(moments)
    return np.array([moment.timestamp() if moment else np.nan for moment in distinct])[place]


def _in_exact_units(forecast: Floats, price: Floats) -> tuple[Floats, Floats, int]:
    """Whole basis points where that loses nothing, so that an export sums exactly as its league did."""
    rounded = np.rint(forecast * _BASIS_POINTS), np.rint(price * _BASIS_POINTS)
    if np.array_equal(rounded[0] / _BASIS_POINTS, forecast) and np.array_equal(
        rounded[1] / _BASIS_POINTS, price
    ):
        return *rounded, _BASIS_POINTS
    return forecast, price, 1


def _roster(forecasts: ForecastTable, agent: Codes, *entries: Codes) -> list[Entrant]:
    """`entries` are the pairs of agent and round behind each of an Entrant's counts."""
    _, first_rows = np.unique(agent, return_index=True)
    counts = (np.bincount(np.unique(pairs) >> 32, minlength=len(first_rows)).tolist() for pairs in entries)
    names, addresses = forecasts.columns["forecaster"], forecasts.columns["address"]
    return [
        Entrant(names[row], addresses[row] or None, *rounds)
        for row, *rounds in zip(first_rows.tolist(), *counts, strict=True)
    ]
