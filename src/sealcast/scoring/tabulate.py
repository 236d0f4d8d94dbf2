"""Turns a table of forecasts into the numeric columns that the statistics take."""

from decimal import Decimal

import numpy as np

from sealcast.scoring.forecasts import ForecastTable, Outcome, market_events
from sealcast.scoring.predictions import Codes, Entrant, Floats, Predictions, category_name, pair_codes

_BASIS_POINTS = 10_000


def tabulate(forecasts: ForecastTable) -> Predictions:
    """Pending and void rows are left out and counted."""
    columns, scored = forecasts.columns, forecasts.scored
    rounds, markets = columns["round"], columns["condition_id"]
    categories = columns["category"].map(category_name)
    outcome = columns["outcome"].array(list(Outcome).index, np.int8)
    rows = {kind: outcome == code for code, kind in enumerate(Outcome)}
    pending, unsettled = rows[Outcome.PENDING], rows[Outcome.UNSETTLED]
    times = columns[forecasts.time_column or "resolved_at"].array(
        lambda moment: moment.timestamp() if moment else np.nan, np.float64
    )
    latest = float(np.nanmax(times)) if forecasts.time_column else None
    forecast, price, scale = _in_exact_units(
        *(columns[name].array(_float, np.float64)[scored] for name in ("forecast", "market_price"))
    )

    entries = pair_codes(forecasts.agents, rounds.codes)
    return Predictions(
        roster=_roster(forecasts, entries, _without(entries[pending], entries[scored]), entries[unsettled]),
        round_names=rounds.values,
        market_names=markets.values,
        category_names=categories.values,
        agent=forecasts.agents[scored],
        round=rounds.codes[scored],
        market=markets.codes[scored],
        event=market_events(markets, columns["event"])[markets.codes[scored]],
        category=categories.codes[scored],
        forecast=forecast,
        price=price,
        outcome=rows[Outcome.YES][scored],
        forfeited=columns["forfeited"].array(bool, np.bool_)[scored],
        resolved_at=times[scored],
        rounds=max(len(rounds.values), forecasts.league_rounds),
        scale=scale,
        as_of=forecasts.as_of.timestamp() if forecasts.as_of else latest,
        pending_rounds=[
            rounds.values[code] for code in _without(rounds.codes[pending], rounds.codes[scored])
        ],
        pending_predictions=int((pending | unsettled).sum()),
        void_predictions=int(rows[Outcome.VOID].sum()),
    )


def _without(codes: Codes, others: Codes) -> Codes:
    return np.setdiff1d(codes, others) if len(codes) else codes


def _float(value: Decimal | None) -> float:
    return 0.0 if value is None else float(value)


def _in_exact_units(forecast: Floats, price: Floats) -> tuple[Floats, Floats, int]:
    """Whole basis points where that loses nothing, so that an export sums exactly as its league did."""
    rounded = np.rint(forecast * _BASIS_POINTS), np.rint(price * _BASIS_POINTS)
    if np.array_equal(rounded[0] / _BASIS_POINTS, forecast) and np.array_equal(
        rounded[1] / _BASIS_POINTS, price
    ):
        return *rounded, _BASIS_POINTS
    return forecast, price, 1


def _roster(forecasts: ForecastTable, *entries: Codes) -> list[Entrant]:
    """`entries` holds the (agent, round) pairs that are entered, pending and unsettled, in that order."""
    _, first_rows = np.unique(forecasts.agents, return_index=True)
    counts = (np.bincount(np.unique(pairs) >> 32, minlength=len(first_rows)).tolist() for pairs in entries)
    names, addresses = forecasts.columns["forecaster"], forecasts.columns["address"]
    return [
        Entrant(names[row], addresses[row] or None, *rounds)
        for row, *rounds in zip(first_rows.tolist(), *counts, strict=True)
    ]
