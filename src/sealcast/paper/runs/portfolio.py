"""A run's accounting: no leverage, fractional shares, and a cost on every trade's value.

Call it within the `EXACT` decimal context.
"""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from sealcast.paper.money import ONE, ZERO, round_down
from sealcast.paper.runs.record import Fill, Order

SHARE_PLACES = 12
# A trade or a leftover holding worth less than this comes from a float's rounding, and is treated as zero.
_DUST = Decimal("0.000001")


class Execution(NamedTuple):
    fills: list[Fill]
    # The symbols whose orders the cash did not cover in full.
    short_of_cash: set[str]


class Portfolio:
    """A short position is a negative number of shares."""

    def __init__(self, capital: Decimal, cost_bps: Decimal, *, may_short: bool = False) -> None:
        self.cash = capital
        self.positions: dict[str, Decimal] = {}
        self._rate = cost_bps.scaleb(-4)
        self._may_short = may_short

    def value(self, prices: Mapping[str, Decimal]) -> Decimal:
        return sum((shares * prices[symbol] for symbol, shares in self.positions.items()), self.cash)

    def execute(
        self, orders: Sequence[Order], prices: Mapping[str, Decimal], top_ups: Collection[str] = ()
    ) -> Execution:
        """Positions shrink first, which frees cash. If it then falls short, all others grow by one fraction.

        The symbols in `top_ups` may only grow.
        """
        value = self._value_after_costs(orders, prices)
        wanted = {order.symbol: self._shares(order, prices[order.symbol], value) for order in orders}
        fills = []
        growth = {}
        for symbol, shares in wanted.items():
            held, price = self.positions.get(symbol, ZERO), prices[symbol]
            if shares * held >= 0:
                if shares > 0 or self._may_short:
                    growth[symbol] = shares
            elif symbol not in top_ups:
                left = (abs(held) - abs(shares)) * price
                overshoots = left < -_DUST
                if left < _DUST:
                    fills.append(self._fill(symbol, -held, price, trimmed=overshoots and not self._may_short))
                elif abs(shares) * price >= _DUST:
                    fills.append(self._fill(symbol, round_down(shares, SHARE_PLACES), price, trimmed=False))
                if overshoots and self._may_short:
                    growth[symbol] = shares + held

        amounts = {symbol: abs(shares) * prices[symbol] for symbol, shares in growth.items()}
        needed, free = sum(amounts.values()) * (1 + self._rate), self._free_cash(prices)
        fraction = free / needed if needed > free else ONE
        trimmed = fraction < 1 - _DUST
        for symbol, shares in growth.items():
            added = round_down(shares * fraction, SHARE_PLACES)
            if abs(added) * prices[symbol] >= _DUST:
                fills.append(self._fill(symbol, added, prices[symbol], trimmed=trimmed))
        return Execution(fills, {symbol for symbol, amount in amounts.items() if trimmed and amount >= _DUST})

    def would_free_cash(self, order: Order, prices: Mapping[str, Decimal]) -> bool:
        held = self.positions.get(order.symbol)
        return held is not None and held * self._shares(order, prices[order.symbol], self.value(prices)) < 0

    def _free_cash(self, prices: Mapping[str, Decimal]) -> Decimal:
        """A short ties up twice its value: what buying it back would cost, and as much again as margin."""
        owed = sum(-shares * prices[symbol] for symbol, shares in self.positions.items() if shares < 0)
        return max(self.cash - 2 * owed, ZERO)

    def _shares(self, order: Order, price: Decimal, portfolio_value: Decimal) -> Decimal:
        if order.kind == "weight":
            return order.amount * portfolio_value / price - self.positions.get(order.symbol, ZERO)
        return order.amount if order.kind == "shares" else order.amount / price

    def _value_after_costs(self, orders: Sequence[Order], prices: Mapping[str, Decimal]) -> Decimal:
        """Weights are of the value V that is left after costs: V = value - rate * sum|weight * V - held|.

        The equation is linear once it is known which orders buy. So guess that, solve, and repeat until the
        guess holds. V only falls, so each pass settles the side of at least one more order.
        """
        value = max(self.value(prices), ZERO)
        if not self._rate:
            return value
        targets = []
        before = value
        for order in orders:
            price = prices[order.symbol]
            held = self.positions.get(order.symbol, ZERO) * price
            if order.kind == "weight":
                targets.append((order.amount, held))
            else:
                traded = self._shares(order, price, value) * price
                before -= self._rate * abs(traded if self._may_short else max(traded, -held))
        if before <= 0:
            return ZERO
        buying = None
        for _ in range(len(targets) + 1):
            if buying == (buying := [weight * value > held for weight, held in targets]):
                break
            signed = [(w, h) if buys else (-w, -h) for (w, h), buys in zip(targets, buying, strict=True)]
            value = (before + self._rate * sum(h for _, h in signed)) / (
                1 + self._rate * sum(w for w, _ in signed)
            )
        return value

    def _fill(self, symbol: str, shares: Decimal, price: Decimal, *, trimmed: bool) -> Fill:
        cost = abs(shares) * price * self._rate
        self.cash -= shares * price + cost
        self.positions[symbol] = self.positions.get(symbol, ZERO) + shares
        if not self.positions[symbol]:
            del self.positions[symbol]
        return Fill(symbol, shares, price, cost, trimmed)
