"""Ordinary statistics, for a record that is looked at once. They do not survive repeated looks."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, lsqr

from sealcast.protocol.questions import QuestionKind
from sealcast.scoring.predictions import Codes, Flags, Floats, Predictions
from sealcast.scoring.ranking import ERROR_RATE
from sealcast.scoring.totals import answers_in_order, cells, sum_by

LOG_FLOOR = 0.0001
Z_95 = 1.96
# Below this, a standard error is only rounding: every cluster gave the same mean.
_NO_SPREAD = 1e-12


class Estimates(NamedTuple):
    """One item per group. The interval and the p-value are NaN without two clusters that differ."""

    mean: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    p_value: Floats  # two-sided, against a mean of 0
    clusters: Codes


def clustered_means(values: Floats, group: Codes, groups: int, cluster: Codes) -> Estimates:
    cell, cell_group = cells(group, cluster)
    return from_cluster_sums(sum_by(cell, values), np.bincount(cell), cell_group, groups)


def from_cluster_sums(sums: Floats, sizes: Codes, group: Codes, groups: int) -> Estimates:
    """From each cluster's total, size and group. Student's t has clusters - 1 degrees of freedom."""
    count, clusters = sum_by(group, sizes, groups), np.bincount(group, minlength=groups)
    freedom = np.where(clusters > 1, clusters - 1, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = sum_by(group, sums, groups) / count
        error = np.sqrt(sum_by(group, (sums - sizes * mean[group]) ** 2, groups) * clusters / freedom) / count
        usable = np.where(error < _NO_SPREAD, np.nan, error)
        p_value = 2 * special.stdtr(freedom, -np.abs(mean) / usable)
    margin = special.stdtrit(freedom, 1 - ERROR_RATE / 2) * usable
    # A copy of the baseline differs from it by exactly nothing.
    is_copy = (error < _NO_SPREAD) & (np.abs(mean) < _NO_SPREAD)
    margin, p_value = np.where(is_copy, 0, margin), np.where(is_copy, 1, p_value)
    return Estimates(mean, error, mean - margin, mean + margin, p_value, clusters)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction, over the tests that could be made."""
    order = np.argsort(p_values)  # NaN sorts last
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return corrected


def log_scores(table: Predictions, probabilities: Floats) -> tuple[Floats, Codes]:
    """For each answer to a question: -ln(the probability given to what happened), and one of its rows."""
    given = probabilities / table.scale
    if table.questions is None or table.question is None:
        rows: Codes = np.arange(len(table))
        chance = np.where(table.outcome, given, 1 - given)
    else:
        order, starts = answers_in_order(table)
        rows, given, happened = order[starts], given[order], table.outcome[order]
        # A number fell between the last threshold that it is above and the first that it is not.
        at_most = np.minimum.reduceat(np.where(happened, given, 1), starts)
        span = at_most - np.maximum.reduceat(np.where(happened, 0, given), starts)
        none_won = 1 - np.add.reduceat(given, starts)
        choice = np.where(np.logical_or.reduceat(happened, starts), at_most, none_won)
        chance = np.where(table.questions.are(QuestionKind.THRESHOLDS)[table.question[rows]], span, choice)
    return 0 - np.log(np.maximum(chance, LOG_FLOOR)), rows


def brier_index(brier: Floats) -> Floats:
    """ForecastBench's scale: 100 is perfect, and always saying 0.5 gets 50."""
    index: Floats = 100 * (1 - np.sqrt(np.maximum(brier, 0)))
    return index


def difficulty_adjusted(losses: Floats, agent: Codes, agents: int, question: Codes) -> Floats:
    """ForecastBench's method: each agent's Brier score as if it had answered every question.

    Fits loss = agent + question by least squares. Only agents that are linked by shared questions can be
    compared, so those outside the largest such set get NaN. `question` counts from 0, with no gaps.
    """
    if not len(losses):
        return np.full(agents, np.nan)
    question = agents + question
    effects, rows = int(question.max()) + 1, len(losses)
    is_linked = _in_largest_set(agent, question, effects)
    columns = np.column_stack([agent, question]).ravel()
    # Columns of equal length make the solver converge in a few steps.
    scale = 1 / np.sqrt(np.maximum(np.bincount(columns, minlength=effects), 1))
    starts = np.arange(0, 2 * rows + 1, 2, dtype=columns.dtype)
    design = sparse.csr_array((scale[columns], columns, starts), shape=(rows, effects))
    # Given the matrix itself, the solver would copy it for its transpose.
    products = LinearOperator(design.shape, design.dot, design.T.dot, dtype=np.float64)
    fitted = lsqr(products, losses, atol=1e-13, btol=1e-13, iter_lim=10_000)[0] * scale
    # Adding the mean difficulty is the shift under which always saying 0.5 scores 0.25.
    adjusted: Floats = fitted[:agents] + fitted[agents:][is_linked[agents:]].mean()
    return np.where(is_linked[:agents], adjusted, np.nan)


def _in_largest_set(agent: Codes, question: Codes, effects: int) -> Flags:
    links = sparse.coo_array((np.ones(len(agent), np.bool_), (agent, question)), shape=(effects, effects))
    component = connected_components(links, directed=False)[1]
    is_linked: Flags = component == np.bincount(component[agent]).argmax()
    return is_linked
