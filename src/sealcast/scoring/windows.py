"""The spans of time over which a board can be ranked. Times are Unix seconds."""

from sealcast.errors import BadInput
from sealcast.times import DAY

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
