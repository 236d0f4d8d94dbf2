"""How much visitors may use: each in a second, and all of them in a day."""

import ipaddress
import math
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from sealcast.errors import SealcastError
from sealcast.support.files import MEGABYTE
from sealcast.support.times import DAY, HOUR

BURST_SECONDS = 10
PAGES_PER_SECOND = 50  # for one visitor, which may be a whole office
MAX_CLIENTS = 50_000
# A visitor is modest until it has used this part of a day's budget.
MODEST_SHARE = 1 / 500
LEAST_FREE_BYTES = 200 * MEGABYTE
_DISK_FULL = "the league's disk is nearly full, so it stores nothing more for visitors"

# Whose request is being answered. A league's own work has none, and so draws on no budget.
current_visitor: ContextVar[str | None] = ContextVar("current_visitor", default=None)


class BudgetSpent(SealcastError):
    def __init__(self, why: str, retry_after: int) -> None:
        super().__init__(why)
        self.retry_after = retry_after


class Budget:
    """A total for all visitors in a UTC day. Safe to share between threads.

    Its second half is only for modest visitors, so that a few greedy ones cannot lock the others out.
    """

    def __init__(self, per_day: float, what: str, clock: Callable[[], float] = time.time) -> None:
        self._per_day, self._clock = per_day, clock
        self._refusal = f"visitors have used up today's {what}, and more comes at midnight UTC"
        self._lock = threading.Lock()
        self._day, self._total, self._by_visitor = 0, 0, Counter[str]()
        self._refused_on: int | None = None

    def problem(self) -> str | None:
        """Stands from the first refusal until the budget is renewed."""
        return self._refusal if self._refused_on == self._clock() // DAY else None

    def require(self, amount: int) -> None:
        """Raises `BudgetSpent` unless the current visitor may use that much."""
        if (visitor := current_visitor.get()) is None:
            return
        with self._lock:
            self._renew()
            is_modest = self._by_visitor[visitor] + amount <= self._per_day * MODEST_SHARE
            if self._total + amount > (self._per_day if is_modest else self._per_day / 2):
                self._refused_on = self._day
                raise BudgetSpent(self._refusal, math.ceil(DAY - self._clock() % DAY))

    def record(self, amount: int) -> None:
        if amount > 0 and (visitor := current_visitor.get()) is not None:
            with self._lock:
                self._renew()
                self._total += amount
                self._by_visitor[visitor] += amount

    def spend(self, amount: int) -> None:
        self.require(amount)
        self.record(amount)

    def _renew(self) -> None:
        if self._day != (today := int(self._clock() // DAY)):
            self._day, self._total, self._by_visitor = today, 0, Counter()


class Storage(Budget):
    """Bytes on disk. A message takes `row_bytes` besides its texts.

    With a `folder`, nothing more is taken once its disk is nearly full.
    """

    def __init__(self, per_day: float, what: str, row_bytes: int, folder: Path | None = None) -> None:
        super().__init__(per_day, what)
        self.row_bytes, self._folder = row_bytes, folder

    def problem(self) -> str | None:
        return _DISK_FULL if self._is_nearly_full() else super().problem()

    def require(self, amount: int) -> None:
        if self._is_nearly_full():
            raise BudgetSpent(_DISK_FULL, HOUR)
        super().require(amount)

    def _is_nearly_full(self) -> bool:
        return self._folder is not None and shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES


class RateLimiter:
    """A token bucket for each client. Past `MAX_CLIENTS`, the one seen longest ago is forgotten."""

    def __init__(
        self,
        per_second: float,
        clock: Callable[[], float] = time.monotonic,
        saved_seconds: float = BURST_SECONDS,
    ) -> None:
        self._rate, self._burst, self._clock = per_second, max(1.0, per_second * saved_seconds), clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait_for(self, client: str = "") -> float:
        """Takes a token and returns 0, or returns the seconds until there is one."""
        now = self._clock()
        tokens, then = self._buckets.pop(client, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._rate)
        self._buckets[client] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > MAX_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
        return max(0.0, (1 - tokens) / self._rate)


@lru_cache(maxsize=1024)
def visitor_at(host: str) -> str:
    """An IPv6 customer has a whole /64, so that counts as one visitor."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or address.packed[:8].hex())
