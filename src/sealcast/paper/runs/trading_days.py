"""The days of a run: when it decides, which symbols are trading, and which bars ought to be there."""

from calendar import FRIDAY, SATURDAY, SUNDAY
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from sealcast.paper.money import decimal_of
from sealcast.paper.runs.bars import Bar, Bars, count_before

Cadence = Literal["daily", "weekly", "monthly"]
# Between the bars on either side of a weekend with a holiday.
LONG_WEEKEND = timedelta(days=4)
# Some exchanges close for more than a week at the lunar new year.
_LONGEST_HOLIDAY = timedelta(days=14)

_EVERY_DAY = frozenset(range(7))
_MONDAY_TO_FRIDAY = _EVERY_DAY - {SATURDAY, SUNDAY}
_SUNDAY_TO_THURSDAY = _EVERY_DAY - {FRIDAY, SATURDAY}


def trading_week(days: Collection[date]) -> frozenset[int]:
    """The weekdays on which a market with these days is open. A rare special session doesn't count."""
    counts = Counter(day.weekday() for day in days)
    usual = {weekday for weekday, count in counts.items() if 14 * count >= len(days)}
    if SATURDAY in usual or usual >= {FRIDAY, SUNDAY}:
        return _EVERY_DAY
    return _SUNDAY_TO_THURSDAY if SUNDAY in usual else _MONDAY_TO_FRIDAY


class Calendar:
    def __init__(self, bars: Bars, start: date) -> None:
        self.bars = bars
        self._closes: dict[date, dict[str, Decimal]] = {}
        days: dict[date, dict[str, Bar]] = {}
        for symbol, series in bars.items():
            for bar in series[count_before(series, start) :]:
                days.setdefault(bar.date, {})[symbol] = bar
        # Every day on which any symbol has a bar, in order.
        self.days = dict(sorted(days.items()))

    def closes(self, day: date) -> dict[str, Decimal]:
        """Kept, because every walk of every strategy asks for them."""
        if day not in self._closes:
            self._closes[day] = {symbol: decimal_of(bar.close) for symbol, bar in self.days[day].items()}
        return self._closes[day]

    def decision_days(self, cadence: Cadence) -> list[date]:
        """The first trading day of the run, and of each later day, ISO week or month."""
        firsts: dict[object, date] = {}
        for day in self.days:
            period = {"daily": day, "weekly": day.isocalendar()[:2], "monthly": (day.year, day.month)}
            firsts.setdefault(period[cadence], day)
        return list(firsts.values())

    def days_a_year(self) -> Literal[252, 365]:
        """The portfolio is valued on every day of the run, so one market that never closes makes it 365."""
        return 365 if trading_week(self.days) == _EVERY_DAY else 252

    def trading(self, symbols: Iterable[str], today: date) -> tuple[str, ...]:
        """Those that have a bar today, or are only on holiday.

        Exchanges announce holidays and delistings, so a trader knows this without seeing any later price.
        """
        open_today = self.days[today]
        return tuple(
            symbol for symbol in symbols if symbol in open_today or self._is_on_holiday(symbol, today)
        )

    def bars_expected(self) -> int:
        """A symbol should have a bar whenever another with the same trading week has one.

        That alone would hide a gap that all of them share, so beyond a long weekend other markets count too.
        """
        groups: dict[frozenset[int], set[str]] = {}
        for symbol, series in self.bars.items():
            groups.setdefault(trading_week([bar.date for bar in series]), set()).add(symbol)
        expected = 0
        for week, symbols in groups.items():
            last_open = date.min
            for day, bars in self.days.items():
                if not symbols.isdisjoint(bars):
                    last_open = day
                    expected += len(symbols) if day.weekday() in week else len(symbols.intersection(bars))
                elif day.weekday() in week and (week == _EVERY_DAY or day - last_open > LONG_WEEKEND):
                    expected += len(symbols)
        return expected

    def _is_on_holiday(self, symbol: str, today: date) -> bool:
        series = self.bars[symbol]
        before = count_before(series, today)
        return 0 < before < len(series) and today - series[before - 1].date <= _LONGEST_HOLIDAY
