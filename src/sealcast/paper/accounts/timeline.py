"""The past values of a price or a position, from which an account is valued at the start of a window."""

from array import array
from bisect import bisect_left
from typing import Generic, TypeVar

from sealcast.support.times import DAY

T = TypeVar("T")
_LONGEST_WINDOW = 90 * DAY
_TIDY_EVERY = 256


class Timeline(Generic[T]):
    """It forgets what no window can reach any more."""

    __slots__ = ("_times", "_values")

    def __init__(self) -> None:
        self._times = array("q")
        self._values: list[T] = []

    def set(self, time: int, value: T) -> None:
        self._times.append(time)
        self._values.append(value)
        if not len(self._values) % _TIDY_EVERY:
            old = max(bisect_left(self._times, time - _LONGEST_WINDOW) - 1, 0)
            del self._times[:old], self._values[:old]

    @property
    def latest(self) -> T:
        return self._values[-1]

    def before(self, time: float) -> T | None:
        place = bisect_left(self._times, time)
        return self._values[place - 1] if place else None
