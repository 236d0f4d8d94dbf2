"""Fits each agent's recalibration on its earlier questions, and measures the gain on its later ones."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from sealcast.protocol.questions import QuestionKind
from sealcast.scoring import one_look
from sealcast.scoring.combining import MARGIN, coherent
from sealcast.scoring.predictions import Codes, Flags, Floats, Predictions, joint_codes
from sealcast.scoring.totals import answers_in_order, sum_by

FEWEST_FITTED = 20
DECIMALS = 3
_MOST_STEPS = 50
_LONGEST_STEP = 2
_LARGEST = 100  # what a config takes
_SETTLED = 1e-9


class Recalibrations(NamedTuple):
    """By agent of the roster. The slope and the intercept are NaN where there is no fit."""

    slope: Floats
    intercept: Floats
    fitted_on: Codes
    tested_on: Codes
    is_fitted_on: Flags  # one item per prediction
    gain: one_look.Estimates  # in Brier score, on what it was not fitted on


def recalibrations(table: Predictions, cluster: Codes) -> Recalibrations:
    agents = len(table.roster)
    is_early, is_late = _halves(table)
    early = table.take(is_early)
    slope, intercept = _fit(early)
    rows = np.flatnonzero(is_late & ~np.isnan(slope)[table.agent])
    late = table.take(rows)
    before, after = late.forecast / late.scale, _applied(late, slope, intercept)
    gains = (before - late.outcome) ** 2 - (after - late.outcome) ** 2
    return Recalibrations(
        slope,
        intercept,
        np.bincount(early.agent, minlength=agents),
        np.bincount(late.agent, minlength=agents),
        is_early,
        one_look.clustered_means(gains, late.agent, agents, cluster[rows]),
    )


def _halves(table: Predictions) -> tuple[Flags, Flags]:
    """Each agent's own forecasts, parted at its middle date. With one date or none, all are early."""
    dates, agents = table.resolved_at, len(table.roster)
    rows = np.flatnonzero(table.is_own & ~np.isnan(dates))
    if not len(rows):
        return table.is_own, np.zeros(len(table), np.bool_)
    rows = rows[np.lexsort((dates[rows], table.agent[rows]))]
    counts = np.bincount(table.agent[rows], minlength=agents)
    first = np.minimum(np.cumsum(counts) - counts, len(rows) - 1)
    middle, last = dates[rows[first + (counts - 1).clip(0) // 2]], dates[rows[first + (counts - 1).clip(0)]]
    # If the later half is all of one date, that date is tested on.
    is_parted_before = ((middle == last) & (dates[rows[first]] < last))[table.agent]
    cut = middle[table.agent]
    is_early = np.where(is_parted_before, dates < cut, dates <= cut) | (counts == 0)[table.agent]
    is_early &= table.is_own
    # An event that is asked again has the outcome that the fit has seen.
    event = joint_codes(table.agent, table.event)
    return is_early, table.is_own & ~np.isnan(dates) & (sum_by(event, is_early) == 0)[event]


def _fit(table: Predictions) -> tuple[Floats, Floats]:
    """Logistic regression by Newton's method, for all agents at once, rounded as a config would have it."""
    agent, agents = table.agent, len(table.roster)
    x = _log_odds(table)
    lowest, highest = np.full((2, agents), np.inf), np.full((2, agents), -np.inf)
    for outcome in (0, 1):
        rows = table.outcome == outcome
        np.minimum.at(lowest[outcome], agent[rows], x[rows])
        np.maximum.at(highest[outcome], agent[rows], x[rows])
    # Unless the forecasts for what happened overlap those for what did not, the best slope is infinite.
    can_fit = (lowest[0] < highest[1]) & (lowest[1] < highest[0])
    can_fit &= np.bincount(agent, minlength=agents) >= FEWEST_FITTED
    fitted, length = np.zeros((2, agents)), np.zeros(agents)
    for _ in range(_MOST_STEPS):
        chance = expit(fitted[0][agent] * x + fitted[1][agent])
        error, weight = table.outcome - chance, chance * (1 - chance)
        e, ex, w, wx, wxx = (
            sum_by(agent, each, agents) for each in (error, error * x, weight, weight * x, weight * x * x)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            step = np.where(can_fit, np.array([w * ex - wx * e, wxx * e - wx * ex]) / (w * wxx - wx**2), 0)
            length = np.abs(step).max(axis=0)
            fitted += step / np.maximum(length / _LONGEST_STEP, 1)
        if not (length > _SETTLED).any():
            break
    is_fitted = can_fit & (length <= _SETTLED) & (np.abs(fitted).max(axis=0) <= _LARGEST)
    slope, intercept = np.where(is_fitted, fitted.round(DECIMALS), np.nan)
    return slope, intercept


def _applied(table: Predictions, slope: Floats, intercept: Floats) -> Floats:
    """What an agent with these settings would have answered."""
    result: Floats = expit(intercept[table.agent] + slope[table.agent] * _log_odds(table))
    if len(table) and table.questions and table.question is not None:
        order, starts = answers_in_order(table)
        for legs in np.split(order, starts[1:]):
            asked = table.question[legs[0]]
            kind, is_whole = table.questions.kinds[asked], len(legs) == table.questions.sizes[asked]
            kind = QuestionKind.AT_MOST_ONE_OF if kind.is_choice and not is_whole else kind
            result[legs] = coherent(kind, result[legs].tolist())
    return result


def _log_odds(table: Predictions) -> Floats:
    result: Floats = logit(np.clip(table.forecast / table.scale, MARGIN, 1 - MARGIN))
    return result
