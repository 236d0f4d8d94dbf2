"""A walk is one pass of a strategy over the bars, a day at a time. Checking a run takes several walks."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, localcontext
from random import Random
from typing import Any

from sealcast.paper.money import EXACT, decimal_of
from sealcast.paper.runs.bars import count_before
from sealcast.paper.runs.broker import Broker
from sealcast.paper.runs.record import Day, Decision, LookAheadAttempt, Terms, UnfilledOrder
from sealcast.paper.runs.trading_days import Calendar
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
    unfilled: tuple[UnfilledOrder, ...]
    failure: str | None


def walk(
    start: StartStrategy,
    terms: Terms,
    calendar: Calendar,
    version: int,
    *,
    seed: int = 0,
    strict: bool = True,
    until: date = date.max,
) -> Walk:
    """`version` is that of the record, whose rules are followed."""
    is_version_1 = version == 1
    bars = calendar.bars
    steps = {day: step for step, day in enumerate(calendar.decision_days(terms.cadence))}
    # The view is given only these lists, which grow as days close, so it holds no future to leak.
    closed = {symbol: list(series[: count_before(series, terms.start)]) for symbol, series in bars.items()}
    prices = {symbol: decimal_of(series[-1].close) for symbol, series in closed.items() if series}
    look_aheads = LookAheadLog(next(iter(calendar.days)), None if strict else bars)
    broker = Broker(terms, version)
    portfolio = broker.portfolio
    random = Random(seed)
    memory: dict[str, Any] = {}
    value = terms.capital
    days = []
    failure = None

    def view(today: date) -> View:
        look_aheads.today = today
        return View(
            date=today,
            step=steps[today],
            universe=terms.universe,
            trading=terms.universe if is_version_1 else calendar.trading(terms.universe, today),
            benchmark=terms.benchmark,
            cost_bps=float(terms.cost_bps),
            allow=terms.allow,
            cash=float(portfolio.cash),
            value=float(value),
            positions={symbol: float(shares) for symbol, shares in portfolio.positions.items()},
            waiting=() if is_version_1 else broker.waiting_symbols(),
            random=random,
            memory=memory,
            _closed=closed,
            _look_aheads=look_aheads,
        )

    try:
        decide = start(look_aheads)
        for today, todays_bars in calendar.days.items():
            if today > until:
                break
            decision = decide(view(today)) if today in steps else None
            if decision and decision.orders:
                broker.place(decision.orders, today)
            closes = prices | calendar.closes(today)
            with localcontext(EXACT):
                fills = broker.trade(todays_bars, prices, closes)
                value = portfolio.value(prices := closes)
            # A walk with `until` is made for that day's decision, on prices that are made up.
            if value <= 0 and today != until:
                failure = f"its shorts lost the whole portfolio on {today}"
                break
            days.append(Day(today, decision, fills, portfolio.cash, dict(portfolio.positions), value))
            for symbol, bar in todays_bars.items():
                closed[symbol].append(bar)
    except StrategyFailed as error:
        failure = f"{error} (before the bar on {look_aheads.today})"
    held_prices = {symbol: prices[symbol] for symbol in portfolio.positions}
    unfilled = () if is_version_1 else broker.finish()
    return Walk(tuple(days), held_prices, tuple(look_aheads.attempts), unfilled, failure)
