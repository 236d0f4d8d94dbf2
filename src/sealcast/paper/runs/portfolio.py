"""A run's accounting: long only, no borrowing, fractional shares, and a cost on every trade's value.

Call it within the `EXACT` decimal context.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from sealcast.paper.money import ONE, ZERO, round_down
from sealcast.paper.runs.record import Fill, Order

SHARE_PLACES = 12
# A trade or a leftover holding worth less than this comes from a float's rounding, and is treated as zero.
_DUST = Decimal("0.000001")


class Portfolio:
    def __init__(self, capital: Decimal, cost_bps: Decimal) -> None:
        self.cash = capital
        self.positions: dict[str, Decimal] = {}
        self._rate = cost_bps.scaleb(-4)

    def value(self, prices: Mapping[str, Decimal]) -> Decimal:
        return sum((shares * prices[symbol] for symbol, shares in self.positions.items()), self.cash)

    def execute(self, orders: Sequence[Order], prices: Mapping[str, Decimal]) -> tuple[Fill, ...]:
        """Sales come first. If cash then falls short, every purchase shrinks by the same fraction."""
        value = self._value_after_costs(orders, prices)
        wanted = {order.symbol: self._shares(order, prices[order.symbol], value) for order in orders}
        fills = []
        for symbol, shares in wanted.items():
            if shares < 0 and (held := self.positions.get(symbol)):
                left = (held + shares) * prices[symbol]
                if left < _DUST:
                    fills.append(self._fill(symbol, -held, prices[symbol], trimmed=left < -_DUST))
                elif -shares * prices[symbol] >= _DUST:
                    sold = round_down(shares, SHARE_PLACES)
                    fills.append(self._fill(symbol, sold, prices[symbol], trimmed=False))

        purchases = {symbol: shares for symbol, shares in wanted.items() if shares > 0}
        needed = sum(shares * prices[symbol] for symbol, shares in purchases.items()) * (1 + self._rate)
        fraction = self.cash / needed if needed > self.cash else ONE
        for symbol, shares in purchases.items():
            bought = round_down(shares * fraction, SHARE_PLACES)
            if bought * prices[symbol] >= _DUST:
                fills.append(self._fill(symbol, bought, prices[symbol], trimmed=fraction < 1 - _DUST))
        return tuple(fills)

    def _shares(self, order: Order, price: Decimal, portfolio_value: Decimal) -> Decimal:
        if order.kind == "weight":
            return order.amount * portfolio_value / price - self.positions.get(order.symbol, ZERO)
        return order.amount if order.kind == "shares" else order.amount / price

    def _value_after_costs(self, orders: Sequence[Order], prices: Mapping[str, Decimal]) -> Decimal:
        """Weights are of the value V that is left after costs: V = value - rate * sum|weight * V - held|.

        The equation is linear once it is known which orders buy. So guess that, solve, and repeat until the
        guess holds. V only falls, so each pass can only turn purchases into sales.
        """
        value = self.value(prices)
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
                before -= self._rate * abs(max(self._shares(order, price, value) * price, -held))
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
