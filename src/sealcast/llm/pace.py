"""How many requests a model is sent at once: more and more, until its endpoint pushes back or slows down."""

import math
import resource
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

FIRST_WINDOW, MOST_AT_ONCE = 20, 512
# The most that each reply adds to the window: until the first push back, and after it.
_EARLY_GROWTH, _LATE_GROWTH = 15, 0.05
# Replies are compared by their seconds for each token. This many tokens stand for a request's fixed delay.
_OVERHEAD_TOKENS = 50
_SMOOTHING = 0.2
_SHARE_SMOOTHING, _CHANCE_SHARE = 0.05, 0.3
_SLOWED, _CONGESTED = 2, 4  # times the best pace so far


def most_at_once(models: int = 1) -> int:
    """For each of that many models. Every request holds a socket, and a process may open only so many."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    total = MOST_AT_ONCE if files == resource.RLIM_INFINITY else min(MOST_AT_ONCE, files // 2)
    return max(1, total // models)


@dataclass(frozen=True)
class Turn:
    """One request's place in the window."""

    sent: float
    had_company: bool
    replies_before: int


class Pace:
    """Threads share one for each model of an endpoint."""

    def __init__(self, most: int, timeout: float) -> None:
        self.first = min(FIRST_WINDOW, most)
        self._most, self._timeout, self._window = most, timeout, float(self.first)
        self._in_flight = self._peak = self._replies = 0
        self._paused_until = self._cut_at = -math.inf
        self._recent: float | None = None
        self._best, self._refused_share = math.inf, 0.0
        self._changed = threading.Condition()

    @property
    def window(self) -> int:
        return int(self._window)

    @property
    def pause_left(self) -> float:
        return self._paused_until - time.monotonic()

    @contextmanager
    def turn(self, check: Callable[[], None]) -> Iterator[Turn]:
        """Waits for room. It calls `check` every second meanwhile, which raises to give up."""
        with self._changed:
            check()
            while (pause := self.pause_left) > 0 or self._in_flight >= self.window:
                self._changed.wait(pause if 0 < pause < 1 else 1)
                check()
            self._in_flight += 1
            self._peak = max(self._peak, self._in_flight)
            turn = Turn(time.monotonic(), self._in_flight > 1, self._replies)
        try:
            yield turn
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(max(0, self.window - self._in_flight))

    def answered(self, turn: Turn, reply_tokens: int) -> None:
        with self._changed:
            self._replies += 1
            self._refused_share *= 1 - _SHARE_SMOOTHING
            seconds = max(time.monotonic() - turn.sent, 1e-6)
            pace = seconds / (reply_tokens + _OVERHEAD_TOKENS)
            self._recent = pace if self._recent is None else self._recent + _SMOOTHING * (pace - self._recent)
            self._best = min(self._best, self._recent)
            # A window of `speed * t` is answered in t seconds, at the speed that the endpoint has shown.
            speed = (self._replies - turn.replies_before) / seconds
            unhurried = self._best * (reply_tokens + _OVERHEAD_TOKENS)
            spare = max(0, self._timeout - unhurried)
            hoped, borne = unhurried + spare / 3, unhurried + spare * 2 / 3
            if self._recent > _CONGESTED * self._best:
                self._shrink_to(min(speed * borne, max(self.first, _SLOWED * speed * unhurried)))
            elif seconds > borne:
                self._shrink_to(speed * borne)
            elif self._recent <= _SLOWED * self._best:
                self._grow_to(speed * hoped)

    def _grow_to(self, wanted: float) -> None:
        step = _EARLY_GROWTH if self._cut_at == -math.inf else max(_LATE_GROWTH, 1 / self._window)
        self._window = max(self._window, min(self._window + step, wanted, self._most))

    def _shrink_to(self, wanted: float) -> None:
        self._window = min(self._window, max(self._window - 1, wanted, 1))

    def pushed_back(self, turn: Turn, pause: float | None, *, may_be_chance: bool = False) -> bool:
        """Returns whether our other requests may have been the cause. `pause` holds back all of them.

        An overloaded provider fails a few of everybody's requests, however few we send.
        """
        with self._changed:
            now = time.monotonic()
            self._refused_share += _SHARE_SMOOTHING * (1 - self._refused_share)
            is_ours = not may_be_chance or self._refused_share > _CHANCE_SHARE
            # Those that were sent before the last cut say nothing of the window since.
            if is_ours and turn.sent > self._cut_at:
                self._window = max(1, min(self._window, self._peak) / 2)
                self._cut_at, self._peak = now, 0
            if pause:
                self._paused_until = max(self._paused_until, now + pause)
            return turn.had_company or self._in_flight > 1 or self._replies > turn.replies_before


class Workers:
    """Runs jobs in the order given, on as many threads as the pace has room for.

    They are daemons, so that Ctrl-C does not wait for a reply.
    """

    def __init__(self, pace: Pace) -> None:
        self._pace, self._threads = pace, 0
        self._jobs = deque[Callable[[], None]]()
        self._lock = threading.Lock()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future = Future[T]()

        def run() -> None:
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)

        self._jobs.append(run)
        self._hire()
        return future

    def _hire(self) -> None:
        with self._lock:
            wanted = max(0, min(len(self._jobs), self._pace.window - self._threads))
            self._threads += wanted
            first_jobs = [self._jobs.popleft() for _ in range(wanted)]
        for job in first_jobs:
            threading.Thread(target=self._work, args=(job,), daemon=True).start()

    def _work(self, job: Callable[[], None]) -> None:
        while True:
            job()
            self._hire()
            with self._lock:
                if not self._jobs or self._threads > self._pace.window:
                    self._threads -= 1
                    return
                job = self._jobs.popleft()
