"""Splits a Brier score into its parts, and says in one sentence why an agent wins or loses."""

import math
from dataclasses import dataclass

import numpy as np

from sealcast.scoring.board import BoardRow
from sealcast.scoring.predictions import Codes, Flags, Floats, Predictions
from sealcast.scoring.ranking import QUALIFYING_ROUNDS, Baseline
from sealcast.scoring.totals import rows_of, sum_by
from sealcast.support.text import count_of

BINS = 10


@dataclass
class Bin:
    low: float
    high: float
    predictions: int


@dataclass
class ReliabilityBin(Bin):
    forecast: float
    observed: float


def bin_of(probabilities: Floats) -> Codes:
    """Ten equal bins, closed on the left, with 1.0 in the last."""
    return np.minimum((probabilities * BINS).astype(np.int64), BINS - 1)


def _bin_means(probabilities: Floats, outcomes: Flags) -> tuple[Codes, Floats, Floats]:
    bins = bin_of(probabilities)
    count = np.bincount(bins, minlength=BINS)
    with np.errstate(invalid="ignore"):
        return count, sum_by(bins, probabilities, BINS) / count, sum_by(bins, outcomes, BINS) / count


def reliability_diagram(probabilities: Floats, outcomes: Flags) -> list[ReliabilityBin]:
    """The bins that hold a forecast, each with its mean forecast and its share of YES outcomes."""
    count, forecast, observed = _bin_means(probabilities, outcomes)
    edges = np.arange(BINS + 1) / BINS
    bins = rows_of(
        ReliabilityBin,
        low=edges[:-1],
        high=edges[1:],
        predictions=count,
        forecast=forecast,
        observed=observed,
    )
    return [each for each in bins if each.predictions]


def murphy(probabilities: Floats, outcomes: Flags) -> dict[str, float]:
    """brier = uncertainty + reliability - resolution + within_bin_variance - 2 within_bin_covariance."""
    bins = bin_of(probabilities)
    _, forecast, observed = _bin_means(probabilities, outcomes)
    rate = float(outcomes.mean())
    off_centre = probabilities - forecast[bins]
    return {
        "brier": float(np.mean((probabilities - outcomes) ** 2)),
        "uncertainty": rate * (1 - rate),
        "reliability": float(np.mean((forecast[bins] - observed[bins]) ** 2)),
        "resolution": float(np.mean((observed[bins] - rate) ** 2)),
        "within_bin_variance": float(np.mean(off_centre**2)),
        "within_bin_covariance": float(np.mean(off_centre * (outcomes - observed[bins]))),
    }


def corp(probabilities: Floats, outcomes: Flags) -> dict[str, float]:
    """brier = uncertainty + miscalibration - discrimination (Dimitriadis, Gneiting and Jordan)."""
    brier = float(np.mean((probabilities - outcomes) ** 2))
    rate = float(outcomes.mean())
    recalibrated = _isotonic_brier(probabilities, outcomes)
    return {
        "brier": brier,
        "uncertainty": rate * (1 - rate),
        "miscalibration": brier - recalibrated,
        "discrimination": rate * (1 - rate) - recalibrated,
    }


def _isotonic_brier(probabilities: Floats, outcomes: Flags) -> float:
    """The Brier score of the best rising function of the forecast, by pooling adjacent violators."""
    _, tie = np.unique(probabilities, return_inverse=True)
    sizes = np.bincount(tie)
    pools: list[tuple[int, int]] = []
    for yes, size in zip(
        np.bincount(tie[outcomes], minlength=len(sizes)).tolist(), sizes.tolist(), strict=True
    ):
        while pools and pools[-1][0] * size >= yes * pools[-1][1]:
            earlier_yes, earlier_size = pools.pop()
            yes, size = yes + earlier_yes, size + earlier_size
        pools.append((yes, size))
    return sum(yes * (size - yes) / size for yes, size in pools) / len(outcomes)


FEWEST_PREDICTIONS = 30
STANDARD_ERRORS = 2
COPYING_DISTANCE = 0.01
FOLLOWS = 0.7
UNRELATED = 0.3
# Alpha is mean(d^2) (2 x payoff - 1), so departures from the price break even at a payoff of one half.
BREAK_EVEN = 0.5
# Habits show in the forecasts alone, so they need far fewer than a claim about skill does.
FEWEST_FOR_A_HABIT = 5
HABIT_SHARE = 0.75


def copies_baseline(answered: Predictions) -> bool:
    if len(answered) < FEWEST_FOR_A_HABIT:
        return False
    return math.sqrt(np.mean((answered.forecast - answered.price) ** 2)) < COPYING_DISTANCE * answered.scale


def diagnose(row: BoardRow, answered: Predictions, split: dict[str, float]) -> str:
    """`split` is alpha as CORP's resolution gain and reliability gap, and the parts not forecast."""
    alpha, baseline = row.alpha or 0.0, answered.baseline
    if row.forfeits and alpha < 0 and split["forfeits"] <= alpha / 2:
        rounds = count_of(row.forfeits, "round")
        return f"Loses mostly by forfeit: {rounds} never revealed cost it {-split['forfeits']:.3f} of alpha."
    if not len(answered):
        return "Answered nothing, so there is no forecast of its own to judge."
    if row.beats_market and alpha > 0:
        if split["resolution_gain"] >= split["reliability_gap"]:
            return f"Beats {row.beats}, mostly by telling YES from NO better than {baseline.level} does."
        return f"Beats {row.beats}, mostly by being better calibrated than {baseline.level}."

    forecast, price = answered.forecast / answered.scale, answered.price / answered.scale
    departure = forecast - price
    if copies_baseline(answered):
        return f"Copies {baseline.the}, so it can neither win nor lose by much."
    if len(answered) >= FEWEST_FOR_A_HABIT and np.ptp(forecast) == 0:
        return f"Gives every {baseline.item} the same forecast, so it tells none from another."
    rounds_answered = int(np.count_nonzero(np.bincount(answered.round)))
    if len(answered) < FEWEST_PREDICTIONS or rounds_answered < QUALIFYING_ROUNDS or not departure.any():
        # A choice or a number is one answer, but several rows.
        noun = ("answer", "answers") if answered.question is None else ("probability", "probabilities")
        return (
            f"{_so_far(answered, forecast, price)} That is too little evidence to tell skill from luck: "
            f"{count_of(len(answered), *noun)} in {count_of(rounds_answered, 'round')}, where a diagnosis "
            f"needs {FEWEST_PREDICTIONS} in {QUALIFYING_ROUNDS}."
        )

    low, high = _payoff_range(answered, departure, price)
    if high >= BREAK_EVEN and low > 0:
        return f"Its departures from {baseline.level} carry information, but no edge is proven yet."
    if high >= BREAK_EVEN:
        return (
            f"{_so_far(answered, forecast, price)} There is too little evidence to tell whether its "
            f"departures from {baseline.level} are information or noise."
        )
    # Even odds do not move, so nothing can be seen to follow them.
    following = None if baseline is Baseline.EVEN_ODDS else _correlation(forecast, price)
    if low > BREAK_EVEN / 4 and (following is None or following >= UNRELATED):
        return f"Departs from {baseline.level} in the right direction, but much too far."
    if following is None:
        if high < 0:
            return "Its forecasts point the wrong way; check that YES and NO are not swapped."
        return "Its forecasts have little to do with the outcome."
    return _why_it_trails(answered, forecast, price, following)


def _so_far(answered: Predictions, forecast: Floats, price: Floats) -> str:
    """What happened, with no claim that it will go on."""
    baseline, departure = answered.baseline, forecast - price
    closer = int(np.sum(np.abs(forecast - answered.outcome) < np.abs(price - answered.outcome)))
    habits = {"upwards": departure > 0, "downwards": departure < 0}
    if baseline is not Baseline.EVEN_ODDS:  # from which every departure is towards more certainty
        boldness = np.abs(forecast - 0.5) - np.abs(price - 0.5)
        habits = {"towards more certainty": boldness > 0, "towards the middle": boldness < 0} | habits
    habit = max(habits, key=lambda name: habits[name].mean())
    is_habit = len(answered) >= FEWEST_FOR_A_HABIT and habits[habit].mean() >= HABIT_SHARE
    distance = float(np.abs(departure).mean())
    size = f"under {COPYING_DISTANCE}" if distance < COPYING_DISTANCE else f"{distance:.2f}"
    return (
        f"Departs from {baseline.level} by {size} on average"
        f"{f', mostly {habit}' if is_habit else ''}, and came closer than {baseline.the} on "
        f"{closer:,} of {len(answered):,}{'' if answered.question is None else ' probabilities'}."
    )


def _why_it_trails(answered: Predictions, forecast: Floats, price: Floats, following: float) -> str:
    baseline = answered.baseline
    if following >= FOLLOWS:
        sharpening = _correlation(forecast - price, price)
        if sharpening <= -FOLLOWS:
            return f"Tracks {baseline.the} but hedges towards the middle, which costs it."
        if sharpening >= FOLLOWS:
            return f"Tracks {baseline.the} but overstates its confidence."
        return f"Tracks {baseline.the} and adds noise."
    if max(abs(following), abs(_correlation(forecast, answered.outcome.astype(np.float64)))) < UNRELATED:
        return f"Its forecasts have little to do with {baseline.level} or the outcome."
    if following <= -UNRELATED:
        return f"Forecasts against {baseline.the} and loses; check that YES and NO are not swapped."
    return f"Strays far from {baseline.the}, and the outcomes don't bear it out."


def _payoff_range(answered: Predictions, departure: Floats, price: Floats) -> tuple[float, float]:
    """An interval for the payoff, which is the slope of (outcome - price) on (forecast - price)."""
    surprise = answered.outcome - price
    size = float(np.sum(departure**2))
    payoff = float(np.sum(departure * surprise)) / size
    _, rounds = np.unique(answered.round, return_inverse=True)
    clustered = np.sum(sum_by(rounds, departure * (surprise - payoff * departure)) ** 2)
    # Longshots show almost no variance until one happens, so use at least what the prices imply.
    expected = np.sum(departure**2 * price * (1 - price))
    margin = STANDARD_ERRORS * math.sqrt(max(clustered, expected)) / size
    return payoff - margin, payoff + margin


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if first.std() > 0 and second.std() > 0 else 0.0
