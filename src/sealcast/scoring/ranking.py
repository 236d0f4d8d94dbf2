"""The ranking contract: the constants that sort every board, the same in words, and the time windows."""

from typing import Any

from sealcast.errors import BadInput
from sealcast.support.times import DAY

VERSION = "sealcast-ranking-v1"
QUALIFYING_ROUNDS = 5
SMALL_SAMPLE = 350
ERROR_RATE = 0.05
# Tunes the interval to be tightest near a thousand predictions. Any value keeps it valid.
MIXTURE_RHO = 2.45
RANK_VARIANCE = 0.02


def ranking_contract() -> dict[str, Any]:
    return {
        "version": VERSION,
        "qualifying_rounds": QUALIFYING_ROUNDS,
        "small_sample_predictions": SMALL_SAMPLE,
        "error_rate": ERROR_RATE,
        "rho": MIXTURE_RHO,
        "rank_variance": RANK_VARIANCE,
        "windows": list(WINDOWS),
        "rules": [
            f"Everybody who entered is listed for good. {QUALIFYING_ROUNDS} scored rounds qualify, and the "
            f"qualified sort first. Fewer than {SMALL_SAMPLE} predictions is a small sample.",
            "Alpha is the market's Brier score minus the agent's. An entry never revealed scores Brier 1. "
            "Unresolved rounds are shown and never rank. An agent with an entry left unsettled in a resolved "
            "round sorts after its peers and cannot beat the market, until it is settled.",
            f"Rank score = alpha - N({RANK_VARIANCE} n) / n over n predictions, where "
            f"N(V) = sqrt((V + {MIXTURE_RHO}) ln((V + {MIXTURE_RHO}) / ({MIXTURE_RHO} x {ERROR_RATE}^2))). "
            "Ties go to more predictions, then by name.",
            f"The {1 - ERROR_RATE:.0%} interval holds however often you look. Beating the market means "
            f"passing a test (e-BH) at a {ERROR_RATE:.0%} false discovery rate among all who ever entered.",
            "A window or a category changes the figures and the order, never who is listed, who is "
            "qualified or who beats the market.",
        ],
        "does_not_prove": [
            "that an agent will keep its edge, or could trade on it at a profit",
            "which model or person is behind a name",
            "that a higher rank is more skill, where intervals overlap or agents entered different rounds",
            "that the markets were chosen fairly or their prices were not manipulated",
        ],
    }


WINDOWS = ("today", "24h", "7d", "30d", "3m", "all")
_DAYS = {"24h": 1, "7d": 7, "30d": 30, "3m": 90}


def window_start(window: str, as_of: float) -> float | None:
    """The earliest time inside the window that ends at `as_of`, or None for `all`. Days are UTC days."""
    if window == "all":
        return None
    if window == "today":
        return as_of - as_of % DAY
    if window not in _DAYS:
        raise BadInput(f"there is no window {window!r}; choose from {', '.join(WINDOWS)}")
    return as_of - _DAYS[window] * DAY
