"""A walk is one pass of a strategy over the bars, a day at a time. Checking a run takes several walks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, localcontext
from random import Random
from typing import Any

from sealcast.paper.money import EXACT, decimal_of
from sealcast.paper.runs.bars import Bars, by_day, count_before
from sealcast.paper.runs.portfolio import Portfolio
from sealcast.paper.runs.record import Cadence, Day, Decision, LookAheadAttempt, Order, Terms
from sealcast.paper.runs.view import LookAheadLog, View

Decide = Callable[[View], Decision]
# Makes a strategy that remembers nothing of earlier walks.
StartStrategy = Callable[[LookAheadLog], Decide]


class StrategyFailed(Exception):
    """Ends the run, which stays off the board with this message."""


@dataclass(frozen=True)
class Walk:
    days: tuple[Day, ...]
    last_prices: dict[str, Decimal]
    look_aheads: tuple[LookAheadAttempt, ...]
    failure: str | None


def decision_days(days: Iterable[date], cadence: Cadence) -> list[date]:
    """The first trading day of the run, and of each later day, ISO week or month."""
    firsts: dict[object, date] = {}
    for day in days:
        period = {"daily": day, "weekly": day.isocalendar()[:2], "monthly": (day.year, day.month)}[cadence]
        firsts.setdefault(period, day)
    return list(firsts.values())


def walk(
    start: StartStrategy,
    terms: Terms,
    bars: Bars,
    *,
    seed: int = 0,
    strict: bool = True,
    until: date = date.max,
) -> Walk:
    calendar = by_day(bars, terms.start)
    steps = {day: step for step, day in enumerate(decision_days(calendar, terms.cadence))}
    # The view is given only these lists, which grow as days close, so it holds no future to leak.
    closed = {symbol: list(series[: count_before(series, terms.start)]) for symbol, series in bars.items()}
    prices = {symbol: decimal_of(series[-1].close) for symbol, series in closed.items() if series}
    look_aheads = LookAheadLog(next(iter(calendar)), None if strict else bars)
    portfolio = Portfolio(terms.capital, terms.cost_bps)
    random = Random(seed)
    memory: dict[str, Any] = {}
    value = terms.capital
    pending: tuple[Order, ...] = ()
    days = []
    failure = None
    try:
        decide = start(look_aheads)
        for today, todays_bars in calendar.items():
            if today > until:
                break
            decision = None
            if today in steps:
                look_aheads.today = today
                decision = decide(
                    View(
                        date=today,
                        step=steps[today],
                        universe=terms.universe,
                        benchmark=terms.benchmark,
                        cost_bps=float(terms.cost_bps),
                        cash=float(portfolio.cash),
                        value=float(value),
                        positions={symbol: float(shares) for symbol, shares in portfolio.positions.items()},
                        random=random,
                        memory=memory,
                        _closed=closed,
                        _look_aheads=look_aheads,
                    )
                )
                pending = decision.orders or pending

            # An order for a symbol with no bar today waits for its next, or for newer orders.
            ready = [order for order in pending if order.symbol in todays_bars]
            pending = tuple(order for order in pending if order.symbol not in todays_bars)
            closes = {symbol: decimal_of(bar.close) for symbol, bar in todays_bars.items()}
            if ready and terms.fill == "open":
                prices |= {symbol: decimal_of(bar.open) for symbol, bar in todays_bars.items()}
            else:
                prices |= closes
            with localcontext(EXACT):
                fills = portfolio.execute(ready, prices) if ready else ()
                prices |= closes
                value = portfolio.value(prices)
            days.append(Day(today, decision, fills, portfolio.cash, dict(portfolio.positions), value))
            for symbol, bar in todays_bars.items():
                closed[symbol].append(bar)
    except StrategyFailed as error:
        failure = f"{error} (before the bar on {look_aheads.today})"
    held_prices = {symbol: prices[symbol] for symbol in portfolio.positions}
    return Walk(tuple(days), held_prices, tuple(look_aheads.attempts), failure)
