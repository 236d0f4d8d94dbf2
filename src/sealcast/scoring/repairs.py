"""What a typed table needs before it is scored: one row for each forecast, a baseline, and every leg."""

from dataclasses import replace
from decimal import Decimal

import numpy as np

from sealcast.errors import BadInput
from sealcast.protocol.questions import SUM_TOLERANCE, QuestionKind, incoherence, threshold_order
from sealcast.scoring import numeric
from sealcast.scoring.forecast_table import ForecastTable
from sealcast.scoring.predictions import (
    Coded,
    Codes,
    Flags,
    Floats,
    first_rows,
    joint_codes,
    pair_codes,
    pairs_in,
)
from sealcast.scoring.ranking import Baseline
from sealcast.support.text import count_of, shorten
from sealcast.tables import Table
from sealcast.tables.limits import MAX_ROWS

# A hair wider than the rule, so that a float's last digit cannot tip a sum that is on the limit.
NEAR_ONE = float(SUM_TOLERANCE) + 1e-9


def last_forecasts(table: Table, forecasts: ForecastTable) -> ForecastTable:
    """A choice's rows of one time, if they add up to 1, are a whole forecast: an older option is then 0."""
    if not (forecasts.is_grouped and forecasts.has_any("forecast_time")):
        return last_updates(table, forecasts)
    answer = joint_codes(forecasts.agents, forecasts.questions)
    moment = joint_codes(answer, forecasts.columns["forecast_time"].codes)
    is_whole = (np.bincount(moment, _own_shares(forecasts)) >= 1 - NEAR_ONE)[moment]
    since = np.full(answer.max() + 1, np.nan)
    np.fmax.at(since, answer[is_whole], forecasts.seconds("forecast_time")[is_whole])

    kept = last_updates(table, forecasts.with_columns(whole_since=numeric.times(since[answer])))
    made, since = kept.seconds("forecast_time"), kept.seconds("whole_since")
    is_stale = made < since
    return kept.with_columns(
        forecast=numeric.probabilities(np.where(is_stale, 0.0, kept.floats("forecast"))),
        forecast_time=numeric.times(np.where(is_stale, since, made)),
        answered=_marked(kept.columns["answered"], is_stale, True),
    )


def _own_shares(forecasts: ForecastTable) -> Floats:
    """What each row adds to a choice's sum."""
    is_own = forecasts.columns["answered"].array(lambda answered: answered is not False, np.bool_)
    is_own &= forecasts.columns["kind"].array(lambda kind: kind.is_choice, np.bool_)
    return np.where(is_own, np.nan_to_num(forecasts.floats("forecast")), 0.0)


def _marked(answered: Coded[bool | None], rows: Flags, mark: bool) -> Coded[bool | None]:
    if not rows.any():
        return answered
    return Coded([*answered.values, mark], np.where(rows, len(answered.values), answered.codes))


def last_updates(table: Table, forecasts: ForecastTable) -> ForecastTable:
    """Of a forecaster's rows on one market in one round, only the one with the latest forecast_time."""
    columns = forecasts.columns
    same = joint_codes(forecasts.agents, columns["condition_id"].codes)
    if same.max() + 1 < len(same):
        same = joint_codes(same, columns["round"].codes)
    if same.max() + 1 == len(same):
        return forecasts
    times = forecasts.seconds("forecast_time")
    order = np.lexsort((times, same))  # missing times sort last
    is_last = np.append(np.diff(same[order]) != 0, True)
    is_unclear = ~is_last[:-1] & is_last[1:] & ~(np.diff(times[order]) > 0)
    if is_unclear.any():
        table.optional_times("forecast_time")  # Raises if the column was left out as unreadable.
        earlier, index = sorted(order[is_unclear.argmax() :][:2].tolist())
        name, market = (columns[each][index] for each in ("forecaster", "condition_id"))
        advice = "; to count only the last, give each a forecast_time of its own"
        advice += "" if table.has("round") else ", or to score both, add a round column"
        if table.unread:
            advice += (
                "; if another column tells them apart, add --columns option=HEADER for a question's options, "
                "or question=HEADER+HEADER for different questions"
            )
        raise table.error(
            index,
            f"duplicate of row {table.row_numbers[earlier]}: "
            f"{shorten(name)!r} forecasts {shorten(market, 70)!r} twice{advice}",
        )
    table.notes.append(
        f"{table.source} has a row for each update: counted each forecaster's last forecast on a question, "
        f"and left out {count_of(int((~is_last).sum()), 'earlier one')}"
    )
    return forecasts.take(np.sort(order[is_last]))


def at_even_odds(table: Table, forecasts: ForecastTable) -> ForecastTable:
    """Each of a choice's options is equally likely, and so is each span that thresholds mark off."""
    table.notes.append(f"{table.source} has no prices, so it is scored against even odds")
    prices = np.full(len(forecasts), 0.5)
    if forecasts.is_grouped:
        sizes = forecasts.question_sizes[forecasts.questions]
        is_numeric = forecasts.columns["kind"].array(lambda kind: kind is QuestionKind.THRESHOLDS, np.bool_)
        shares = np.where(is_numeric, leg_places(forecasts) + 1, 1)
        prices = shares / np.maximum(sizes + is_numeric, 2)
    return replace(
        forecasts.with_columns(market_price=numeric.probabilities(prices)), baseline=Baseline.EVEN_ODDS
    )


def leg_places(forecasts: ForecastTable) -> Codes:
    """For each row, how many of its question's thresholds are lower than its own."""
    thresholds = forecasts.columns["threshold"].map(lambda each: threshold_order(each or Decimal(0)))
    rising = {value: place for place, value in enumerate(sorted(thresholds.values))}
    ranks = thresholds.array(rising.__getitem__, np.int32)
    leg, questions, _ = pairs_in(forecasts.questions, ranks)
    return leg - first_rows(questions)[forecasts.questions]


def with_every_leg(table: Table, forecasts: ForecastTable) -> ForecastTable:
    """Adds a row for each leg that a forecaster left out of a question.

    An option is 0 if the others add up to 1. Any other leg is not answered, and takes the price. Otherwise
    leaving out the option that won would improve a score.
    """
    question, markets = forecasts.questions, forecasts.columns["condition_id"].codes
    answer = joint_codes(forecasts.agents, question)
    answers, given = first_rows(answer), np.bincount(answer)
    partial = np.flatnonzero(given < forecasts.question_sizes[question[answers]])
    if not len(partial):
        return forecasts
    sizes = forecasts.question_sizes[question[answers[partial]]]
    if len(forecasts) + sizes.sum() - given[partial].sum() > MAX_ROWS:
        raise BadInput(
            f"{table.source}: with the legs left out, it would pass the limit of {MAX_ROWS:,} rows"
        )

    # Each partial answer is paired with the first row of each of its question's legs.
    legs, leg_rows = np.unique(pair_codes(question, markets), return_index=True)
    first_legs = np.searchsorted(legs >> 32, question[answers[partial]])
    models = leg_rows[np.repeat(first_legs - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())]
    owners = np.repeat(partial, sizes)
    is_gap = ~np.isin(pair_codes(owners, markets[models]), pair_codes(answer, markets))
    models, authors = models[is_gap], answers[owners[is_gap]]

    is_zero = (np.bincount(answer, _own_shares(forecasts)) >= 1 - NEAR_ONE)[answer[authors]]
    if zeros := int(is_zero.sum()):
        table.notes.append(
            f"{table.source}: gave 0 to {count_of(zeros, 'option')} that a forecaster left out, where the "
            f"rest add up to 1 (first: the question of row {forecasts.row_numbers[authors[is_zero].min()]})"
        )
    if gaps := len(models) - zeros:
        table.notes.append(
            f"{table.source}: filled in {count_of(gaps, 'option or threshold', 'options or thresholds')} "
            f"that a forecaster left out, from {forecasts.baseline.level} "
            f"(first: the question of row {forecasts.row_numbers[authors[~is_zero].min()]})"
        )
    rows, old = np.arange(len(forecasts)), forecasts.columns
    by_author = {
        name: old[name].take(np.append(rows, authors))
        for name in ("forecaster", "address", "forfeited", "forecast_time", "reasoning")
        if name in old
    }
    marks = np.append(old["answered"].codes, len(old["answered"].values) + is_zero)
    return forecasts.take(np.append(rows, models)).with_columns(
        **by_author,
        forecast=numeric.probabilities(np.append(forecasts.floats("forecast"), np.where(is_zero, 0, np.nan))),
        answered=Coded([*old["answered"].values, False, True], marks),
    )


def with_gaps_filled(forecasts: ForecastTable) -> ForecastTable:
    """A forecast that is blank, and marked as not answered, takes the price."""
    is_gap = forecasts.columns["answered"].array(lambda answered: answered is False, np.bool_)
    if not is_gap.any():
        return forecasts
    given, prices = forecasts.floats("forecast"), forecasts.floats("market_price")
    filled = np.where(is_gap & np.isnan(given), prices, given)
    return forecasts.with_columns(forecast=numeric.probabilities(filled))


def note_incoherence(table: Table, forecasts: ForecastTable) -> None:
    """Notes options that do not add up, and thresholds out of order. They are scored as they are given."""
    columns = forecasts.columns
    answer = pair_codes(forecasts.agents, forecasts.questions)
    order = np.lexsort((leg_places(forecasts), answer))
    starts = np.flatnonzero(np.diff(answer[order], prepend=-1))
    is_own = columns["answered"].array(lambda answered: answered is not False, np.bool_)
    values = np.where(is_own, forecasts.floats("forecast"), np.nan)[order]
    falls = np.diff(values, prepend=0) < 0
    falls[starts] = False
    is_numeric = columns["kind"].array(lambda kind: kind is QuestionKind.THRESHOLDS, np.bool_)[order[starts]]
    is_choice = columns["kind"].array(lambda kind: kind.is_choice, np.bool_)[order[starts]]
    # These two tests only narrow the search, so that the exact rule is asked about few answers.
    is_off = np.abs(np.add.reduceat(values, starts) - 1) > float(SUM_TOLERANCE)
    suspects = {
        "options that do not add up": is_choice & is_off,
        "thresholds out of order": is_numeric & np.logical_or.reduceat(falls, starts),
    }
    ends = np.append(starts[1:], len(order))
    for flaw, is_suspect in suspects.items():
        found = [
            (int(order[start:end].min()), problem)
            for start, end in zip(starts[is_suspect].tolist(), ends[is_suspect].tolist(), strict=True)
            if (problem := incoherence(columns["kind"][order[start]], _known(values[start:end])))
        ]
        if found:
            row, problem = min(found)
            table.notes.append(
                f"{table.source}: {count_of(len(found), 'answer has', 'answers have')} {flaw}, "
                f"scored as given (first: row {forecasts.row_numbers[row]}, "
                f"{shorten(columns['forecaster'][row])!r} on {shorten(columns['group'][row])!r}: {problem})"
            )


def _known(values: Floats) -> list[float]:
    return [value for value in values.tolist() if value == value]
