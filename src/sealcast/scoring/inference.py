"""Telling skill from luck. `total` is an agent's summed alpha and `variance` the V of the docs.

The boundary is Robbins's normal mixture. docs/statistics.md derives each formula.
"""

import math

import numpy as np

from sealcast.scoring.predictions import Flags, Floats
from sealcast.scoring.ranking import ERROR_RATE, MIXTURE_RHO, RANK_VARIANCE

_erfc = np.vectorize(math.erfc, otypes=[np.float64])
# Below this, the normal distribution's tail underflows, and its leading term is exact to a part in 1,000.
_FAR_TAIL = -35.0


def boundary(variance: Floats, rho: float = MIXTURE_RHO) -> Floats:
    """How far summed alpha may ever stray from its expectation, except with probability ERROR_RATE."""
    spread = variance + rho
    return np.sqrt(spread * np.log(spread / (rho * ERROR_RATE**2)))


def rank_score(total: Floats, predictions: Floats) -> Floats:
    """The penalty depends on the count alone, so nobody gains by shading forecasts."""
    return (total - boundary(RANK_VARIANCE * predictions)) / predictions


def log_e_value(total: Floats, variance: Floats, rho: float = MIXTURE_RHO) -> Floats:
    """The evidence against "average alpha is at most 0". A logarithm, since the value itself can overflow."""
    spread = variance + rho
    z = total / np.sqrt(spread)
    near = np.maximum(z, _FAR_TAIL)
    log_mass = near**2 / 2 + np.log(_erfc(-near / math.sqrt(2)))
    log_mass -= np.log(np.minimum(z, _FAR_TAIL) / _FAR_TAIL)
    result: Floats = np.log(rho / spread) / 2 + log_mass
    return result


def discoveries(log_e_values: Floats) -> Flags:
    """e-BH (Wang and Ramdas): the top j pass, for the largest j whose e-value reaches K / (ERROR_RATE j)."""
    agents = len(log_e_values)
    descending = np.sort(log_e_values)[::-1]
    passing = descending[descending >= np.log(agents / (ERROR_RATE * np.arange(1, agents + 1)))]
    return log_e_values >= (passing[-1] if len(passing) else np.inf)
