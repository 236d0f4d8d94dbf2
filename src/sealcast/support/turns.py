"""Keeps visitors' requests to a share of the process's time, so that its own work is not slowed.

Python runs one thread at a time. A baseline waits for the node and the disk hundreds of times, and after each
wait it must queue behind every thread that is computing. So a few requests at once slow it many times over.
Here requests wait in lines, and a line rests after each for long enough to keep to its share.
"""

import asyncio
import heapq
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from sealcast.support.problems import Problem

MAX_WAITING = 1024  # in one line
LONGEST_WAIT = 25
MAX_ASKERS = 20_000
# Seconds of work that a line may save up, so that a page and its files need no rest between them.
SAVED_SECONDS = 0.05
# By then a running request has shown whether it computes or only waits, as for a node.
HEAD_START = 0.004
MEMORY_SECONDS = 60
# An asker whose light requests take this many seconds on average waits with the downloads instead.
DEAR_SECONDS = 0.025


@dataclass(frozen=True)
class _Terms:
    share: float  # of the time
    share_when_pressed: float
    at_once: int  # together fewer than the server's 40 threads, which leaves some for entries
    longest: float  # seconds that a request is charged for; beyond them it is taken to be waiting
    most_owed: float  # seconds of work that it rests for, so that one long request does not close it for long


class Weight(Enum):
    """Each has a line of its own, so that an agent's small requests never wait behind a download."""

    LIGHT = _Terms(0.6, 0.3, 20, 0.25, 0.25)
    PAGE = _Terms(0.5, 0.1, 10, 2, 0.2)
    BULK = _Terms(0.4, 0.05, 2, 5, 1)
    REMOTE = _Terms(0.3, 0.1, 2, 1, 0.5)  # passed on to a node elsewhere


@dataclass(slots=True)
class _Asker:
    """One visitor on one route, and what it has used lately."""

    seconds: float = 0
    requests: float = 0
    waiting: int = 0
    seen_at: float = 0

    @property
    def usual_seconds(self) -> float:
        """It starts low, so that one slow answer does not mark a visitor."""
        return (self.seconds + 0.001) / (self.requests + 2)

    def forget_until(self, now: float) -> None:
        kept, self.seen_at = math.exp((self.seen_at - now) / MEMORY_SECONDS), now
        self.seconds, self.requests = self.seconds * kept, self.requests * kept


@dataclass(order=True, slots=True)
class Turn:
    place: tuple[float, int]
    line: "_Line" = field(compare=False)
    asker: _Asker = field(compare=False)
    holds_chain: bool = field(compare=False)
    started: asyncio.Future[bool] = field(compare=False)  # False if it was turned away
    started_at: float = field(default=0, compare=False)
    has_waited: bool = field(default=False, compare=False)

    def end(self) -> None:
        self.line.leave(self)


class Turns:
    """For one event loop. While `is_pressed` holds, the process has urgent work, and the shares shrink."""

    def __init__(self, is_pressed: Callable[[], bool]) -> None:
        self._lines = {weight: _Line(weight.value, is_pressed) for weight in Weight}
        self._askers: dict[object, _Asker] = {}
        self._arrivals = itertools.count()

    def stop(self) -> None:
        """From any thread. Those who wait are turned away, so that the server can end."""
        for line in self._lines.values():
            line.is_stopping = True

    async def take(self, who: object, weight: Weight, holds_chain: bool = False) -> Turn:
        """Whoever has used least lately goes first.

        A turn that `holds_chain` keeps the league from its own chain, so its waits count as work.
        """
        asker = self._askers[who, weight] = self._askers.pop((who, weight), _Asker())
        if len(self._askers) > MAX_ASKERS:
            del self._askers[next(iter(self._askers))]
        asker.forget_until(time.monotonic())
        is_dear = weight is Weight.LIGHT and asker.usual_seconds > DEAR_SECONDS
        line = self._lines[Weight.BULK if is_dear else weight]
        place = (asker.seconds + asker.waiting * asker.usual_seconds, next(self._arrivals))
        turn = Turn(place, line, asker, holds_chain, asyncio.get_running_loop().create_future())
        asker.waiting += 1
        try:
            line.join(turn)
            if not turn.started.done():
                turn.has_waited = True
                await asyncio.wait([turn.started], timeout=LONGEST_WAIT)
            if not (turn.started.done() and turn.started.result()):
                raise Problem("unavailable", "the server is busy with other visitors", retry_after=5)
        except BaseException:
            turn.end()
            raise
        finally:
            asker.waiting -= 1
        return turn


class _Line:
    def __init__(self, terms: _Terms, is_pressed: Callable[[], bool]) -> None:
        self._terms, self._is_pressed = terms, is_pressed
        self._waiting: list[Turn] = []  # a heap
        self._running: list[Turn] = []
        self._credit = SAVED_SECONDS
        self._counted_at, self._cpu_then = time.monotonic(), time.process_time()
        self._timer: asyncio.TimerHandle | None = None
        self.is_stopping = False

    def join(self, turn: Turn) -> None:
        heapq.heappush(self._waiting, turn)
        if len(self._waiting) > MAX_WAITING:
            (greediest := max(self._waiting)).started.set_result(False)
            self._drop(greediest)
        self._advance()

    def leave(self, turn: Turn) -> None:
        if turn in self._running:
            self._count()
            self._running.remove(turn)
            turn.asker.requests += 1
            self._advance()
        elif not turn.started.done():
            turn.started.set_result(False)
            self._drop(turn)

    def _drop(self, turn: Turn) -> None:
        self._waiting.remove(turn)
        heapq.heapify(self._waiting)

    def _advance(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self.is_stopping and self._waiting:
            self._waiting.pop().started.set_result(False)
        share, now = self._count(), self._counted_at
        while self._waiting and len(self._running) < self._terms.at_once:
            head_start = self._running[-1].started_at + HEAD_START - now if self._running else 0
            if (pause := max(head_start, -self._credit / share)) > 0:
                # It looks again soon, since the share may have changed by then.
                self._timer = asyncio.get_running_loop().call_later(min(pause, 0.1) + 0.001, self._advance)
                return
            self._running.append(turn := heapq.heappop(self._waiting))
            turn.started_at = now
            turn.started.set_result(True)

    def _count(self) -> float:
        """Brings the credit up to date, and returns the line's share.

        Running requests are charged for all of the process's work, so they also give way to its own.
        """
        terms, then, now, cpu = self._terms, self._counted_at, time.monotonic(), time.process_time()
        share, spent = terms.share_when_pressed if self._is_pressed() else terms.share, 0.0
        if charged := [turn for turn in self._running if turn.started_at + terms.longest > then]:
            spent = min(now, charged[-1].started_at + terms.longest) - then
            if not any(turn.holds_chain for turn in charged):
                spent = min(spent, cpu - self._cpu_then)
            for turn in charged:
                turn.asker.seconds += spent / len(charged)
        self._credit = max(-terms.most_owed, min(SAVED_SECONDS, self._credit + (now - then) * share - spent))
        self._counted_at, self._cpu_then = now, cpu
        return share
