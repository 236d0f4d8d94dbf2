"""What a model has spent, and the limits on that. They hold however many requests are in flight."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from sealcast.llm.settings import LimitReached, ModelSettings


@dataclass(frozen=True)
class Charge:
    tokens: int
    cost: float | None  # in dollars; None if the endpoint reports none and the settings give no prices


class Allowance:
    """A limit on dollars or tokens. A request first sets aside the most that it could use."""

    def __init__(self, limit: float | None, name: str = "") -> None:
        self.limit, self.spent = limit, 0.0
        self._name, self._held = name, list[float]()
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, amount: float, model: str) -> Iterator[None]:
        """Waits while it is only the requests in flight that leave no room, since they seldom use it all."""
        limit = math.inf if self.limit is None else self.limit
        with self._changed:
            while self.spent + sum(self._held) + amount > limit:
                if self.spent + amount > limit:
                    raise LimitReached(f"{model} would pass {self._name}")
                self._changed.wait()
            self._held.append(amount)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(amount)
                self._changed.notify_all()

    def spend(self, amount: float) -> None:
        with self._changed:
            self.spent += amount


class Meter:
    """What one model has been paid in this run. `purse` limits the run's dollars, and models may share it."""

    def __init__(
        self, purse: Allowance | None = None, on_paid: Callable[[int, float | None], None] = lambda *_: None
    ) -> None:
        self.purse, self._on_paid = purse or Allowance(None), on_paid
        self.requests = self.tokens = 0
        self.cost = self.dearest = 0.0
        self.is_cost_unknown = False
        self.first_request = threading.Lock()
        self._lock = threading.Lock()

    def add(self, charge: Charge) -> None:
        self.purse.spend(charge.cost or 0)
        with self._lock:
            self.dearest = max(self.dearest, charge.cost or 0)
            self.is_cost_unknown |= charge.cost is None
            self.cost += charge.cost or 0
            self.tokens += charge.tokens
            self.requests += 1
            self._on_paid(charge.tokens, charge.cost)


class Budget:
    """The limits of one round or paper run. Threads may share one. Its first request starts its clock."""

    def __init__(
        self, settings: ModelSettings, meter: Meter | None = None, seconds: float = math.inf
    ) -> None:
        self.requests = 0
        self._settings, self._meter = settings, meter or Meter()
        self._seconds = min(seconds, settings.max_seconds or math.inf)
        self._deadline: float | None = None
        self._tokens = Allowance(settings.max_tokens, f"its limit of {settings.max_tokens or 0:,} tokens")
        self._dollars = Allowance(settings.max_cost, f"its limit of ${settings.max_cost or 0:g}")
        self._lock = threading.Lock()

    @property
    def tokens(self) -> int:
        return int(self._tokens.spent)

    @property
    def cost(self) -> float:
        return self._dollars.spent

    def seconds_left(self) -> float:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._seconds
        return self._deadline - time.monotonic()

    def check(self) -> None:
        """Raises `LimitReached` if no further request could be made."""
        model = self._settings.model
        if self.seconds_left() <= 0:
            raise LimitReached(f"{model} reached its limit of {self._seconds:g} seconds")
        if self._limits_cost and self._meter.is_cost_unknown:
            raise LimitReached(
                f"max_cost cannot be kept, as {model} reports no cost: set input_price and output_price"
            )

    @contextmanager
    def paying(self, prompt_tokens: int, reply_tokens: int) -> Iterator[None]:
        """Raises `LimitReached` if a request, with the longest reply allowed, would pass a limit."""
        meter, model = self._meter, self._settings.model
        priced = self._settings.cost_of(prompt_tokens, reply_tokens)
        with ExitStack() as stack:
            if priced is None and self._limits_cost:
                # Only a reply shows what such a model costs, so requests go alone until one has come.
                stack.enter_context(meter.first_request)
                if meter.requests:
                    stack.close()
            self.check()
            most_cost = meter.dearest if priced is None else priced
            stack.enter_context(self._tokens.holding(prompt_tokens + reply_tokens, model))
            stack.enter_context(self._dollars.holding(most_cost, model))
            stack.enter_context(meter.purse.holding(most_cost, model))
            yield

    def spend(self, charge: Charge) -> None:
        self._meter.add(charge)
        self.count(charge)

    def count(self, charge: Charge) -> None:
        """For a call that an earlier run paid for. It is still the round's, so a rerun gets no new limits."""
        self._tokens.spend(charge.tokens)
        self._dollars.spend(charge.cost or 0)
        with self._lock:
            self.requests += 1

    @property
    def _limits_cost(self) -> bool:
        return self._dollars.limit is not None or self._meter.purse.limit is not None
