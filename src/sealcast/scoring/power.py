"""How many predictions it takes to show an edge."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from sealcast.errors import BadInput
from sealcast.scoring.ranking import CENTRING_ROUNDS, DEFAULT_RANKING, ERROR_RATE, Ranking

if TYPE_CHECKING:
    from sealcast.scoring.predictions import Floats

SMALLEST_EDGE = 1e-6
_MOST_PREDICTIONS = 10**17


@dataclass(frozen=True)
class Assumptions:
    level: float = 0.05
    power: float = 0.8
    two_sided: bool = False
    probability: float = 0.5
    distance: float = 0.15
    markets: int = 7
    agents: int = 10
    ranking: str = DEFAULT_RANKING
    earlier: int = 0  # how many entered the league in rounds before the `agents` did

    def __post_init__(self) -> None:
        for name, low, high in (("level", 1e-9, 0.5), ("power", 0.5, 1), ("probability", 1e-9, 1)):
            if not low <= getattr(self, name) < high:
                raise BadInput(f"{name} must be from {low:g} to below {high:g}, not {getattr(self, name):g}")
        if not 0 < self.distance <= 1:
            raise BadInput(f"distance must be above 0 and at most 1, not {self.distance:g}")
        if self.markets < 1 or self.agents < 1:
            raise BadInput("markets and agents must each be at least 1")
        if self.earlier < 0:
            raise BadInput("earlier must be at least 0")


def sample_size(alpha: float, assumed: Assumptions | None = None) -> dict[str, Any]:
    """For one test at a size fixed beforehand, for the board's interval, and for its verdict."""
    # Imported late: `power --help` imports this module for its defaults, and needs no numpy.
    import numpy as np

    from sealcast.scoring import inference

    assumed = assumed or Assumptions()
    settings = Ranking.named(assumed.ranking).settings
    if not SMALLEST_EDGE <= alpha <= 1:
        raise BadInput(f"alpha must be from {SMALLEST_EDGE:f} to 1, not {alpha:g}; a good edge is 0.02")
    variance = 4 * assumed.probability * (1 - assumed.probability) * assumed.distance**2
    z_level = NormalDist().inv_cdf(1 - assumed.level / (2 if assumed.two_sided else 1))
    z_power = NormalDist().inv_cdf(assumed.power)

    def size(predictions: int) -> dict[str, int]:
        return {"predictions": predictions, "rounds": -(-predictions // assumed.markets)}

    def fewest(passes: Callable[["Floats", "Floats"], Any]) -> dict[str, int]:
        def is_enough(n: int) -> bool:
            # The summed alpha that is reached with the wanted power, and the variance that the board uses.
            total = n * alpha - z_power * math.sqrt(n * variance)
            is_centred = settings.centres_rounds and size(n)["rounds"] >= CENTRING_ROUNDS
            floored = n * max(
                assumed.distance**2, variance + (0 if is_centred else assumed.markets * alpha**2)
            )
            return bool(passes(np.array([total]), np.array([floored]))[0])

        return size(1 + bisect.bisect_left(range(1, _MOST_PREDICTIONS), True, key=is_enough))

    earlier = np.array([assumed.earlier], np.float64)
    last = earlier + assumed.agents
    weight = inference.weight_of_places(earlier, last) if settings.weighs_by_entry else 1 / last
    lone_winner = -math.log(weight[0] * ERROR_RATE)
    return {
        "alpha": alpha,
        **size(max(1, math.ceil((z_level + z_power) ** 2 * variance / alpha**2))),
        "board_interval": fewest(lambda total, floored: total >= inference.boundary(floored)),
        "beats_market": fewest(lambda total, floored: inference.log_e_value(total, floored) >= lone_winner),
        "variance": variance,
        "least_mispricing": math.sqrt(alpha),
        "assumptions": dict(vars(assumed)),
    }
