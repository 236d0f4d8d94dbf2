"""How far a round's outcomes move together when no event label says so, and what that adds to luck."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sealcast.scoring.predictions import Codes, Floats, Predictions, first_rows, pairs_in
from sealcast.scoring.ranking import BASELINES, Baseline
from sealcast.scoring.totals import cells, sum_by

STANDARD_ERRORS = 4  # by which a correlation must exceed zero
# A prior or even odds may simply be off for a while, which would look the same.
_PRICED = (Baseline.MARKET, Baseline.RANDOM_WALK)
# A board asks four times. For each table: the correlation uncentred, and centred.
_FOUND = WeakKeyDictionary[Predictions, tuple[float, float]]()


class Luck(NamedTuple):
    """By agent. Both grow for one that leans the same way on a whole round, and for no other."""

    variance: Floats  # of its summed alpha
    factor: Floats  # how many times that is what independent events would give


def correlation(table: Predictions, *, is_centred: bool = True) -> float:
    """Of outcome less price, between the events of a round. 0 if it may be chance.

    Centred, a bias that all rounds share does not count, since seeing it is a real edge.
    """
    if table not in _FOUND:
        _FOUND[table] = _correlations(table)
    return _FOUND[table][is_centred]


def _correlations(table: Predictions) -> tuple[float, float]:
    rows = first_rows(table.market)
    rows = rows[rows < len(table)]
    if table.baselines is not None:
        rows = rows[np.isin(table.baselines[rows], [BASELINES.index(each) for each in _PRICED])]
    if not len(rows) or (table.baselines is None and table.baseline not in _PRICED):
        return 0.0, 0.0
    event, round_, _ = pairs_in(table.round[rows], table.event[rows])
    surprise = sum_by(event, table.outcome[rows] - table.price[rows] / table.scale) / np.bincount(event)
    return _within(round_, surprise), _within(round_, surprise - surprise.mean())


def _within(round_: Codes, surprise: Floats) -> float:
    # Rounded, or the error of subtracting the mean from equal values would be one perfect correlation.
    surprise = np.round(surprise, 9)
    sizes, sums, squares, fourths = (
        sum_by(round_, each) for each in (None, surprise, surprise**2, (surprise**2) ** 2)
    )
    excess, error = np.sum(sums**2 - squares), np.sqrt(2 * np.abs(np.sum(squares**2 - fourths)))
    return float(excess / np.sum((sizes - 1) * squares)) if excess > STANDARD_ERRORS * error > 0 else 0.0


def luck_of(table: Predictions) -> Luck | None:
    """None where the rounds show no correlation."""
    if not (shared := correlation(table)):
        return None
    departure = np.where(table.forfeited, 0, table.forecast - table.price) / table.scale
    entry, agents = cells(table.agent, table.round)
    event, entries = cells(entry, table.event)
    apart, together = (
        sum_by(agents, squares, len(table.roster))
        for squares in (sum_by(entries, sum_by(event, departure) ** 2), sum_by(entry, departure) ** 2)
    )
    variance = (1 - shared) * apart + shared * together
    return Luck(variance, np.divide(variance, apart, out=np.ones(len(apart)), where=apart > 0))
