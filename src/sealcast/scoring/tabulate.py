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
    Flags,
    Floats,
    Predictions,
    Questions,
    category_name,
    count_pairs,
    first_rows,
    pair_codes,
    repeats,
)
from sealcast.scoring.ranking import BASELINES, Baseline
from sealcast.scoring.repairs import leg_places


def tabulate(forecasts: ForecastTable) -> Predictions:
    """Pending and void rows are left out and counted."""
    columns = forecasts.columns
    scored = slice(None) if forecasts.scored.all() else forecasts.scored  # A slice copies nothing.
    rounds, markets = columns["round"], columns["condition_id"]
    events = market_events(markets, columns["event"]).take(markets.codes)
    categories = columns["category"].map(category_name)
    outcome = columns["outcome"].array(list(Outcome).index, np.int8)
    rows = {kind: outcome == code for code, kind in enumerate(Outcome)}
    pending, unsettled = rows[Outcome.PENDING], rows[Outcome.UNSETTLED]
    times = forecasts.seconds(forecasts.time_column or "resolved_at")
    latest = float(np.fmax.reduce(times)) if forecasts.time_column else None
    given, prices = forecasts.floats("forecast"), forecasts.floats("market_price")
    forecast, price, scale = _in_exact_units(_zero_for_nan(given[scored]), prices[scored])
    is_export = forecasts.as_of is not None

    def entries(rows: Flags | slice) -> Codes:
        return pair_codes(forecasts.agents[rows], rounds.codes[rows])

    waiting = _without(entries(pending), entries(scored)) if pending.any() else entries(pending)
    table = Predictions(
        roster=_roster(forecasts, entries(slice(None)), waiting, entries(unsettled)),
        round_names=rounds.values,
        market_names=markets.values,
        category_names=categories.values,
        agent=forecasts.agents[scored],
        round=rounds.codes[scored],
        market=markets.codes[scored],
        event=events[scored],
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
    if table.is_self_reported and (is_repeat := repeats(events, _deadlines(forecasts))) is not None:
        table = replace(table, is_repeat=is_repeat[scored])
    if forecasts.baseline is Baseline.MIXED:
        kinds = columns["baseline"].array(lambda kind: BASELINES.index(kind or Baseline.MIXED), np.int8)
        table = replace(table, baselines=kinds[scored]).named_for_its_rows()
    if forecasts.has_any("later_price"):
        is_counted = ~rows[Outcome.VOID] & ~columns["forfeited"].array(bool, np.bool_)
        later = np.where(is_counted, forecasts.floats("later_price"), np.nan)
        legs = RevealedLegs(
            forecasts.agents, forecasts.questions, categories.codes, times, given, prices, later
        )
        table = replace(table, later=later_scores(legs))
    return _with_questions(table, forecasts) if forecasts.is_grouped else table


def _with_questions(table: Predictions, forecasts: ForecastTable) -> Predictions:
    return replace(
        table,
        question=forecasts.questions[forecasts.scored],
        leg=leg_places(forecasts)[forecasts.scored],
        questions=Questions(
            list(forecasts.columns["kind"].take(first_rows(forecasts.questions))), forecasts.question_sizes
        ),
    )


def _deadlines(forecasts: ForecastTable) -> Floats:
    """An export of the first release has no deadlines. There, the order of the rounds stands in for them."""
    deadlines = forecasts.seconds("deadline")
    return forecasts.columns["round"].codes.astype(np.float64) if np.isnan(deadlines).any() else deadlines


def _first_deadlines(forecasts: ForecastTable) -> list[float]:
    first = np.full(forecasts.agents.max() + 1, np.inf)
    np.minimum.at(first, forecasts.agents, _deadlines(forecasts))
    return list(map(float, first))


def _without(codes: Codes, others: Codes) -> Codes:
    """The distinct codes that are not among the others."""
    if not len(codes):
        return codes
    if not len(others):
        return np.unique(codes)
    codes, others = np.unique(codes), np.sort(others)
    absent: Codes = codes[others[np.searchsorted(others, codes) % len(others)] != codes]
    return absent


def _zero_for_nan(values: Floats) -> Floats:
    return np.nan_to_num(values) if np.isnan(values).any() else values


def _in_exact_units(forecast: Floats, price: Floats) -> tuple[Floats, Floats, int]:
    """Whole basis points where that loses nothing, so that an export sums exactly as its league did."""
    # The first rows nearly always settle it.
    for some in (forecast[:1000], price[:1000], forecast, price):
        if not np.array_equal(np.rint(some * CERTAIN) / CERTAIN, some):
            return forecast, price, 1
    return np.rint(forecast * CERTAIN), np.rint(price * CERTAIN), CERTAIN


def _roster(forecasts: ForecastTable, *entries: Codes) -> list[Entrant]:
    """`entries` holds the (agent, round) pairs that are entered, pending and unsettled, in that order."""
    firsts = first_rows(forecasts.agents)
    counts = (count_pairs(pairs, len(firsts)).tolist() for pairs in entries)
    names, addresses = forecasts.columns["forecaster"], forecasts.columns["address"]
    return [
        Entrant(names[row], addresses[row] or None, *rounds)
        for row, *rounds in zip(firsts.tolist(), *counts, strict=True)
    ]
