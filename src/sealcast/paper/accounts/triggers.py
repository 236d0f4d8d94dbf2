"""Price levels that wait for a feed, kept so that a round touches only those which it reaches."""

from heapq import heapify, heappop, heappush
from typing import Generic, TypeVar

T = TypeVar("T")
# What goes first within a round, and then the place in the log.
Key = tuple[int, int]


class Triggers(Generic[T]):
    def __init__(self) -> None:
        self._armed: dict[Key, T] = {}
        # The highest level that waits for a fall is reached first, so those are negated.
        self._falls: list[tuple[int, Key]] = []
        self._rises: list[tuple[int, Key]] = []
        self._due: list[Key] = []  # at any price, as most orders are

    def arm(self, key: Key, level: int, on_fall: bool, item: T) -> None:
        """Its item fires at the level or beyond, or at once if that is 0. Only a fired key serves again."""
        self._armed[key] = item
        if not level:
            self._due.append(key)
        elif on_fall:
            heappush(self._falls, (-level, key))
        else:
            heappush(self._rises, (level, key))

    def disarm(self, *keys: Key) -> None:
        for key in keys:
            self._armed.pop(key, None)
        # Disarmed levels are swept out once they are the majority, which costs little for each.
        if len(self._falls) + len(self._rises) > 2 * len(self._armed) + 64:
            for heap in (self._falls, self._rises):
                heap[:] = [each for each in heap if each[1] in self._armed]
                heapify(heap)

    def armed(self) -> list[tuple[Key, T]]:
        return [(key, self._armed[key]) for key in sorted(self._armed)]

    def fire(self, price: int) -> list[tuple[Key, T]]:
        """Removes and returns what the price reaches, in the order of the keys."""
        keys, self._due = self._due, []
        for heap, reach in ((self._falls, -price), (self._rises, price)):
            while heap and heap[0][0] <= reach:
                keys.append(heappop(heap)[1])
        return [(key, self._armed.pop(key)) for key in sorted(keys) if key in self._armed]
