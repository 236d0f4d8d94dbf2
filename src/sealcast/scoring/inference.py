"""Telling skill from luck. `total` is an agent's summed alpha and `variance` the V of the docs.

The boundary is Robbins's normal mixture. docs/ranking.md derives each formula.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sealcast.scoring.predictions import Flags, Floats
from sealcast.scoring.ranking import (
    CENTRING_ROUNDS,
    CLOSE_MARGIN,
    ENTRY_SCALE,
    ERROR_RATE,
    MIXTURE_RHO,
    RANK_VARIANCE,
    TOO_CLOSE,
    TOO_LITTLE_EVIDENCE,
    Ranking,
    Undecided,
)

_erfc = np.vectorize(math.erfc, otypes=[np.float64])
# Below this, the normal distribution's tail underflows, and its leading term is exact to a part in 1,000.
_FAR_TAIL = -35.0


class RoundSums(NamedTuple):
    """Sums over rounds, of which each has a summed alpha X over n predictions."""

    rounds: Floats
    x: Floats
    n: Floats
    xx: Floats
    xn: Floats
    nn: Floats

    @staticmethod
    def terms(x: Floats, n: Floats) -> Iterator[Floats]:
        """What each round adds to each sum. A round with no predictions adds nothing."""
        yield np.sign(n)
        yield from (x, n)
        yield from itertools.starmap(np.multiply, ((x, x), (x, n), (n, n)))

    def variance(self, ranking: Ranking) -> Floats:
        """The variance that the rounds show. Centred, it is measured around the agent's own alpha."""
        if not ranking.settings.centres_rounds:
            return self.xx
        with np.errstate(divide="ignore", invalid="ignore"):
            alpha = self.x / self.n
            centred = (self.xx - 2 * alpha * self.xn + alpha**2 * self.nn) * self.rounds / (self.rounds - 1)
        return np.where(self.rounds >= CENTRING_ROUNDS, centred, self.xx)


def boundary(variance: Floats, rho: float = MIXTURE_RHO) -> Floats:
    """How far summed alpha may ever stray from its expectation, except with probability ERROR_RATE."""
    spread = variance + rho
    return np.sqrt(spread * np.log(spread / (rho * ERROR_RATE**2)))


def interval(alpha: Floats, variance: Floats, predictions: Floats, ranking: Ranking) -> tuple[Floats, Floats]:
    half_width = boundary(variance) / predictions
    reach = 1 if ranking.settings.clips_intervals else np.inf
    return np.maximum(alpha - half_width, -reach), np.minimum(alpha + half_width, reach)


def undecided(low: float | None, high: float | None) -> Undecided | None:
    """Why an interval shows no difference. None if it shows one."""
    if low is None or high is None:
        return TOO_LITTLE_EVIDENCE
    if not low <= 0 <= high:
        return None
    return TOO_CLOSE if max(-low, high) <= CLOSE_MARGIN else TOO_LITTLE_EVIDENCE


def rank_score(alpha: Floats, sample: Floats) -> Floats:
    """The penalty depends on the count alone, so nobody gains by shading forecasts."""
    return alpha - boundary(RANK_VARIANCE * sample) / sample


def log_e_value(total: Floats, variance: Floats, rho: float = MIXTURE_RHO) -> Floats:
    """The evidence against "average alpha is at most 0". A logarithm, since the value itself can overflow."""
    spread = variance + rho
    z = total / np.sqrt(spread)
    near = np.maximum(z, _FAR_TAIL)
    log_mass = near**2 / 2 + np.log(_erfc(-near / math.sqrt(2)))
    log_mass -= np.log(np.minimum(z, _FAR_TAIL) / _FAR_TAIL)
    result: Floats = np.log(rho / spread) / 2 + log_mass
    return result


def weight_of_places(before: Floats, last: Floats) -> Floats:
    """The weight of each of the entrants who hold the places from `before` + 1 to `last` together."""
    return ((1 + before / ENTRY_SCALE) ** -0.5 - (1 + last / ENTRY_SCALE) ** -0.5) / (last - before)


def entry_weights(first_deadlines: Sequence[float]) -> Floats:
    """Each entrant's share of the error rate, from the deadline of its first round. They sum to under 1."""
    _, cohort, sizes = np.unique(first_deadlines, return_inverse=True, return_counts=True)
    last = np.cumsum(sizes, dtype=np.float64)
    return weight_of_places(last - sizes, last)[cohort]


def error_shares(agents: int, first_deadlines: Sequence[float] | None, ranking: Ranking) -> Floats:
    """Each agent's weight w. A table has no deadlines: it is a closed set, whose agents share alike."""
    if first_deadlines is None or not ranking.settings.weighs_by_entry:
        return np.full(agents, 1 / max(agents, 1))
    return entry_weights(first_deadlines)


def verdicts(log_e_values: Floats, weights: Floats, ranking: Ranking) -> Flags:
    """Who has been shown to have an edge. Alone, an agent needs w E to reach 1 / ERROR_RATE.

    By e-BH (Wang and Ramdas), the top j pass, for the largest j whose w E reaches 1 / (ERROR_RATE j).
    """
    weighted = log_e_values + np.log(weights)
    bar = -math.log(ERROR_RATE)
    if not ranking.settings.judges_alone:
        descending = np.sort(weighted)[::-1]
        passing = descending[descending >= -np.log(ERROR_RATE * np.arange(1, len(weighted) + 1))]
        bar = passing[-1] if len(passing) else np.inf
    result: Flags = weighted >= bar
    return result
