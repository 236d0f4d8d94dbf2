"""Turns a table of forecasts into the numeric columns that the statistics take."""

from dataclasses import replace

import numpy as np

from sealcast.protocol.types import CERTAIN
from sealcast.scoring.forecast_table import ForecastTable, Outcome, market_events
from sealcast.scoring.later import RevealedLegs, later_scores
from sealcast.scoring.predictions import (
    Answer,
    Codes,
    Entrant,
    Floats,
    Predictions,
    Questions,
    category_name,
    count_pairs,
    pair_codes,
)
from sealcast.scoring.ranking import BASELINES, Baseline
from sealcast.scoring.repairs import leg_places


def tabulate(forecasts: ForecastTable) -> Predictions:
    """Pending and void rows are left out and counted."""
    columns, scored = forecasts.columns, forecasts.scored
    rounds, markets = columns["round"], columns["condition_id"]
    categories = columns["category"].map(category_name)
    outcome = columns["outcome"].array(list(Outcome).index, np.int8)
    rows = {kind: outcome == code for code, kind in enumerate(Outcome)}
    pending, unsettled = rows[Outcome.PENDING], rows[Outcome.UNSETTLED]
    times = forecasts.seconds(forecasts.time_column or "resolved_at")
    latest = float(np.fmax.reduce(times)) if forecasts.time_column else None
    given, prices = forecasts.floats("forecast"), forecasts.floats("market_price")
    forecast, price, scale = _in_exact_units(np.nan_to_num(given[scored]), prices[scored])
    is_export = forecasts.as_of is not None

    entries = pair_codes(forecasts.agents, rounds.codes)
    table = Predictions(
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
        baseline=forecasts.baseline,
        answered=None
        if all(columns["answered"].values)
        else columns["answered"].array(Answer.of, np.int8)[scored],
        first_deadlines=_first_deadlines(forecasts) if is_export else None,
        is_self_reported=is_export and "retrospective" not in forecasts.league_labels,
    )
    if forecasts.baseline is Baseline.MIXED:
        kinds = columns["baseline"].array(lambda kind: BASELINES.index(kind or Baseline.MIXED), np.int8)
        table = replace(table, baselines=kinds[scored]).named_for_its_rows()
    if any(price is not None for price in columns["later_price"].values):
        is_counted = ~rows[Outcome.VOID] & ~columns["forfeited"].array(bool, np.bool_)
        later = np.where(is_counted, forecasts.floats("later_price"), np.nan)
        legs = RevealedLegs(
            forecasts.agents, forecasts.questions, categories.codes, times, given, prices, later
        )
        table = replace(table, later=later_scores(legs))
    return _with_questions(table, forecasts) if forecasts.is_grouped else table


def _with_questions(table: Predictions, forecasts: ForecastTable) -> Predictions:
    _, first_rows = np.unique(forecasts.questions, return_index=True)
    return replace(
        table,
        question=forecasts.questions[forecasts.scored],
        leg=leg_places(forecasts)[forecasts.scored],
        questions=Questions(list(forecasts.columns["kind"].take(first_rows)), forecasts.question_sizes),
    )


def _first_deadlines(forecasts: ForecastTable) -> list[float]:
    """An export of the first release has no deadlines. There, the order of the rounds stands in for them."""
    deadlines = forecasts.seconds("deadline")
    if np.isnan(deadlines).any():
        deadlines = forecasts.columns["round"].codes.astype(np.float64)
    first = np.full(forecasts.agents.max() + 1, np.inf)
    np.minimum.at(first, forecasts.agents, deadlines)
    return list(map(float, first))


def _without(codes: Codes, others: Codes) -> Codes:
    return np.setdiff1d(codes, others) if len(codes) else codes


def _in_exact_units(forecast: Floats, price: Floats) -> tuple[Floats, Floats, int]:
    """Whole basis points where that loses nothing, so that an export sums exactly as its league did."""
    rounded = np.rint(forecast * CERTAIN), np.rint(price * CERTAIN)
    if np.array_equal(rounded[0] / CERTAIN, forecast) and np.array_equal(rounded[1] / CERTAIN, price):
        return *rounded, CERTAIN
    return forecast, price, 1


def _roster(forecasts: ForecastTable, *entries: Codes) -> list[Entrant]:
    """`entries` holds the (agent, round) pairs that are entered, pending and unsettled, in that order."""
    _, first_rows = np.unique(forecasts.agents, return_index=True)
    counts = (count_pairs(pairs, len(first_rows)).tolist() for pairs in entries)
    names, addresses = forecasts.columns["forecaster"], forecasts.columns["address"]
    return [
        Entrant(names[row], addresses[row] or None, *rounds)
        for row, *rounds in zip(first_rows.tolist(), *counts, strict=True)
    ]
