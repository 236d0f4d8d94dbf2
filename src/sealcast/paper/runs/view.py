"""The as-of layer: all that a strategy can see. A bar is visible only after it closes."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import index
from random import Random
from typing import Any

from sealcast.paper.runs.bars import Bar, Bars, count_before
from sealcast.paper.runs.record import LookAheadAttempt

_MAX_ATTEMPTS_KEPT = 20


class LookAhead(Exception):
    """The strategy asked for something that wasn't known yet. Catching this doesn't erase the record."""


@dataclass
class LookAheadLog:
    """Records look-aheads. They are served from `future`, or blocked if that is None (strict mode)."""

    today: datetime.date
    future: Bars | None = None
    attempts: list[LookAheadAttempt] = field(default_factory=list)

    def report(self, asked_for: str) -> Bars:
        if len(self.attempts) < _MAX_ATTEMPTS_KEPT:
            self.attempts.append(LookAheadAttempt(self.today, asked_for))
        if self.future is None:
            raise LookAhead(f"the decision before {self.today} can't see {asked_for}")
        return self.future


@dataclass(frozen=True)
class View:
    """The market and the portfolio just before the bar on `date`."""

    date: datetime.date
    step: int
    universe: tuple[str, ...]
    trading: tuple[str, ...]
    benchmark: str
    cost_bps: float
    allow: tuple[str, ...]
    cash: float
    value: float
    positions: Mapping[str, float]
    waiting: tuple[str, ...]
    random: Random = field(repr=False)
    memory: dict[str, Any] = field(repr=False)
    _closed: Bars = field(repr=False)
    _look_aheads: LookAheadLog = field(repr=False)

    def bars(
        self, symbol: str, count: int | None = None, *, until: datetime.date | str | None = None
    ) -> list[Bar]:
        """The last `count` closed bars (default: all) up to and including `until`, oldest first."""
        if symbol not in self._closed:
            raise ValueError(f"{symbol!r} is neither in the universe nor the benchmark")
        series: Sequence[Bar] = self._closed[symbol]
        end = len(series)
        if until is not None:
            day = _as_date(until)
            if day >= self.date:
                series = self._look_aheads.report(f"{symbol} on {day}")[symbol]
            end = count_before(series, day)
            end += end < len(series) and series[end].date == day
        if count is not None and index(count) < 0:
            raise ValueError(f"count must not be negative, but is {count}")
        return list(series[0 if count is None else max(0, end - count) : end])

    def bar(self, symbol: str, day: datetime.date | str) -> Bar | None:
        """That day's bar, or None if the symbol has none."""
        return next((bar for bar in self.bars(symbol, 1, until=day) if bar.date == _as_date(day)), None)

    def closes(self, symbol: str, count: int | None = None) -> list[float]:
        return [bar.close for bar in self.bars(symbol, count)]

    def price(self, symbol: str) -> float | None:
        """The last close, or None before the symbol's first bar."""
        return next(iter(self.closes(symbol, 1)), None)


def _as_date(day: datetime.date | str) -> datetime.date:
    if isinstance(day, str):
        return datetime.date.fromisoformat(day)
    return datetime.date(day.year, day.month, day.day)
