"""Keeps a strategy's orders until they fill or are replaced, and fills them against each day's bars.

Call it within the `EXACT` decimal context.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from enum import IntEnum
from itertools import product
from typing import NamedTuple

from sealcast.paper.money import decimal_of
from sealcast.paper.runs.bars import Bar
from sealcast.paper.runs.portfolio import Portfolio
from sealcast.paper.runs.record import Fill, Order, Terms, UnfilledOrder, UnfilledReason

Prices = Mapping[str, Decimal]


@dataclass(eq=False)
class _Ticket:
    """An order that is waiting. `rest` is the part of it that has not been filled."""

    order: Order
    placed: date
    rest: Order
    waits_for: UnfilledReason = "no bar"
    has_filled: bool = False
    is_exit: bool = False  # an opposite order that came with it has filled, so it need never fill itself

    @property
    def is_market(self) -> bool:
        return self.order.limit is None and self.order.stop is None

    @property
    def buys(self) -> bool:
        return self.order.amount > 0

    @property
    def waits_for_a_fall(self) -> bool:
        return self.buys == (self.order.limit is not None)


class _Moment(IntEnum):
    """A bar doesn't say when in the day a price was reached, so no purchase may count on a sale within it."""

    OPEN = 0
    PURCHASES = 1
    SALES = 2
    BUYING_BACK = 3  # after a sale of the same symbol


class _Trigger(NamedTuple):
    ticket: _Ticket
    moment: _Moment
    price: Decimal


class Broker:
    def __init__(self, terms: Terms, version: int) -> None:
        """`version` is that of the record, whose rules are followed."""
        self.portfolio = Portfolio(terms.capital, terms.cost_bps, may_short="short" in terms.allow)
        self._fills_at_open = terms.fill == "open"
        # A purchase that lacks the cash of a delayed sale waits for that sale.
        self._waits_for_sales = version >= 2
        # A fill cancels only its symbol's orders on the same side, so an entry keeps its stop-loss.
        self._keeps_exits = version >= 3
        self._tickets: list[_Ticket] = []
        self._unfilled: list[UnfilledOrder] = []

    def waiting_symbols(self) -> tuple[str, ...]:
        return tuple(sorted({ticket.order.symbol for ticket in self._tickets}))

    def place(self, orders: Sequence[Order], today: date) -> None:
        """Replaces every waiting order. One that is placed again unchanged keeps its first date."""
        placed, exits = {}, {ticket.order for ticket in self._tickets if ticket.is_exit}
        new = set(orders) if self._tickets else set()
        for ticket in self._tickets:
            if ticket.order in new and not ticket.has_filled:
                placed[ticket.order] = ticket.placed
            elif not (ticket.is_exit and ticket.waits_for == "price not reached"):
                self._note_unfilled(ticket, ticket.waits_for)
        self._tickets = [
            _Ticket(
                order,
                placed.get(order, today) if placed else today,
                order,
                is_exit=bool(exits) and order in exits,
            )
            for order in orders
        ]

    def trade(self, bars: Mapping[str, Bar], last_closes: Prices, closes: Prices) -> tuple[Fill, ...]:
        """One day. `last_closes` and `closes` hold every symbol's latest close before it and after it."""
        if not self._tickets:
            return ()
        has_limits_or_stops = not all(ticket.is_market for ticket in self._tickets)
        if not (self._fills_at_open or has_limits_or_stops):  # No opening price is needed.
            return tuple(self._fill_market_orders(bars, closes))
        opens = {**last_closes, **{symbol: decimal_of(bar.open) for symbol, bar in bars.items()}}
        fills = self._fill_market_orders(bars, opens) if self._fills_at_open else []
        if has_limits_or_stops:
            fills += self._fill_limits_and_stops(bars, opens)
        if not self._fills_at_open:
            fills += self._fill_market_orders(bars, closes)
        return tuple(fills)

    def finish(self) -> tuple[UnfilledOrder, ...]:
        """Every order of the run of which nothing was filled, oldest first."""
        self.place((), date.max)
        return tuple(sorted(self._unfilled, key=lambda unfilled: unfilled.placed))

    def _fill_market_orders(self, bars: Mapping[str, Bar], prices: Prices) -> list[Fill]:
        market = [ticket for ticket in self._tickets if ticket.is_market]
        ready = [ticket for ticket in market if ticket.order.symbol in bars]
        is_sale_delayed = self._waits_for_sales and any(
            ticket.order.symbol not in bars and self.portfolio.would_free_cash(ticket.rest, prices)
            for ticket in market
        )
        return self._execute(ready, prices, may_wait_for_cash=is_sale_delayed)

    def _fill_limits_and_stops(self, bars: Mapping[str, Bar], opens: Prices) -> list[Fill]:
        # A stop that protects a purchase must not act before that purchase.
        not_entered = {each.order.symbol for each in self._tickets if each.is_market and not each.has_filled}
        reached: dict[str, list[_Trigger]] = {}
        for ticket in self._tickets:
            symbol = ticket.order.symbol
            if not ticket.is_market and symbol in bars and symbol not in not_entered:
                ticket.waits_for = "price not reached"
                if trigger := _trigger(ticket, bars[symbol]):
                    reached.setdefault(symbol, []).append(trigger)
        sequences = [self._in_sequence(triggers) for triggers in reached.values()]
        fills = []
        for moment, turn in product(_Moment, range(2)):
            due = [each[turn] for each in sequences if turn < len(each) and each[turn].moment == moment]
            prices = {**opens, **{trigger.ticket.order.symbol: trigger.price for trigger in due}}
            fills += self._execute([trigger.ticket for trigger in due], prices)

        if self._keeps_exits:
            sides = {(fill.symbol, fill.shares > 0) for fill in fills}
            self._tickets = [each for each in self._tickets if (each.order.symbol, each.buys) not in sides]
            return fills
        filled = {fill.symbol for fill in fills}
        for ticket in self._tickets:
            if ticket.order.symbol in filled:
                self._note_unfilled(ticket, "its other order filled")
        self._tickets = [ticket for ticket in self._tickets if ticket.order.symbol not in filled]
        return fills

    def _in_sequence(self, triggers: list[_Trigger]) -> list[_Trigger]:
        """Which of a symbol's limit and stop fill, when one bar reaches them."""
        if not self._keeps_exits or len({each.ticket.buys for each in triggers}) == 1:
            # The bar doesn't say which came first, so assume the worse: the stop.
            return [min(triggers, key=lambda each: (each.moment != _Moment.OPEN, not each.ticket.order.stop))]
        # A purchase and a sale both wait for a fall, or both for a rise, so the price passes them in turn.
        first, second = sorted(triggers, key=lambda each: _distance(each.ticket))
        return [
            first,
            second._replace(moment=_Moment.BUYING_BACK) if second.moment < first.moment else second,
        ]

    def _execute(
        self, tickets: list[_Ticket], prices: Prices, *, may_wait_for_cash: bool = False
    ) -> list[Fill]:
        if not tickets:
            return []
        top_ups = {ticket.order.symbol for ticket in tickets if ticket.waits_for == "no cash"}
        fills, short_of_cash = self.portfolio.execute([ticket.rest for ticket in tickets], prices, top_ups)
        by_symbol = {ticket.order.symbol: ticket for ticket in tickets}
        for fill in fills:
            ticket = by_symbol[fill.symbol]
            ticket.has_filled = True
            if ticket.order.kind != "weight":
                done = fill.shares if ticket.order.kind == "shares" else fill.shares * fill.price
                ticket.rest = replace(ticket.rest, amount=ticket.rest.amount - done)

        finished = set(tickets)
        for symbol, ticket in by_symbol.items():
            if symbol in short_of_cash and may_wait_for_cash:
                ticket.waits_for = "no cash"
                finished.remove(ticket)
            elif symbol in short_of_cash:
                self._note_unfilled(ticket, "no cash")
            elif ticket.order.amount < 0 and symbol not in self.portfolio.positions:
                self._note_unfilled(ticket, "nothing held")
        self._tickets = [ticket for ticket in self._tickets if ticket not in finished]
        if self._keeps_exits and self._tickets:
            sides = {(fill.symbol, fill.shares > 0) for fill in fills}
            for ticket in self._tickets:
                ticket.is_exit |= (ticket.order.symbol, not ticket.buys) in sides
        return fills

    def _note_unfilled(self, ticket: _Ticket, reason: UnfilledReason) -> None:
        order = ticket.order
        sells_a_holding = order.kind == "weight" and order.symbol in self.portfolio.positions
        if not ticket.has_filled and (order.amount or sells_a_holding):
            self._unfilled.append(UnfilledOrder(ticket.placed, order, reason))


def _distance(ticket: _Ticket) -> tuple[Decimal, bool]:
    """Sorts orders as the price reaches them. At one price the limit is first, so that a stop can undo it."""
    order = ticket.order
    price = order.limit or order.stop
    assert price
    return -price if ticket.waits_for_a_fall else price, order.limit is None


def _trigger(ticket: _Ticket, bar: Bar) -> _Trigger | None:
    """An order fills at its own price, or at the open if the bar opens beyond that price."""
    order, opening = ticket.order, decimal_of(bar.open)
    price = order.limit or order.stop
    assert price
    buys, waits_for_a_fall = ticket.buys, ticket.waits_for_a_fall
    if opening <= price if waits_for_a_fall else opening >= price:
        return _Trigger(ticket, _Moment.OPEN, opening)
    if decimal_of(bar.low) <= price if waits_for_a_fall else decimal_of(bar.high) >= price:
        return _Trigger(ticket, _Moment.PURCHASES if buys else _Moment.SALES, price)
    return None
