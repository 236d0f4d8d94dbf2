"""One account's money: what each kind of fill does to it. When a fill happens is the engine's business."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sealcast.paper.accounts import rules
from sealcast.paper.accounts.orders import Instruction, Order
from sealcast.paper.accounts.rules import as_text, cost_of, fee_on, value_of
from sealcast.paper.accounts.timeline import Timeline
from sealcast.paper.ranking.ledger import FUTURES, PREDICTION, SPOT
from sealcast.protocol.primitives import Address

KEPT_EVENTS = 100
Outcome = Literal[
    "filled", "rejected", "cancelled", "protected", "stop-loss", "take-profit", "liquidated", "settled"
]


class Rejected(Exception):
    """The order cannot be carried out, and has changed nothing."""


class Fill(NamedTuple):
    price: int = 0
    quantity: int = 0
    fee: int = 0
    pnl: int | None = None  # None unless it sells, closes or settles


NO_FILL = Fill()
# A long log has millions of each of these, and plain tuples are much the quickest to make and to store.
# An event's time, outcome, order's place in the log, `Fill`, note, and a stake's question.
Event = tuple[int, Outcome, int, int, int, int, int | None, str, str | None]
# A closed `Trade`, in units.
Closed = tuple[str, bool, int, int, int | None]
# A quantity, which is negative for a short, and the value at which it has neither gained nor lost.
Exposure = tuple[int, int]
# A venue, and a coin or a market's id and side.
Asset = tuple[str, str | tuple[str, str]]


@dataclass(slots=True)
class Holding:
    """Coins, or the shares of one side of a market. `cost` includes fees."""

    opened_by: int  # the place in the log of its first order
    time: int
    quantity: int = 0
    cost: int = 0
    is_part_sold: bool = False


@dataclass(slots=True)
class Position:
    """A future. `cost` is its value at the prices at which it was opened."""

    time: int
    is_long: bool
    quantity: int = 0
    cost: int = 0
    margin: int = 0
    fees: int = 0
    stop_loss: int = 0
    take_profit: int = 0
    armed_by: int = 0  # the place in the log of the order that set its levels

    @property
    def exposure(self) -> Exposure:
        sign = 1 if self.is_long else -1
        return sign * self.quantity, sign * self.cost + self.fees

    @property
    def liquidation(self) -> int:
        return rules.liquidation_price(self.is_long, self.quantity, self.cost, self.margin)

    def gain(self, price: int) -> int:
        """Before fees."""
        if self.is_long:
            return value_of(self.quantity, price) - self.cost
        return self.cost - cost_of(self.quantity, price)


def opening_fill(order: Instruction, price: int) -> Fill:
    """Of a spot order or a future, at a feed's price, whoever sends it."""
    if order.action in ("long", "short"):
        value = order.size * order.leverage
        return Fill(price, value * rules.UNIT // price, fee_on(value))
    price = rules.spot_price(price, order.action == "buy", order.limit)
    return Fill(price, order.size, fee_on(cost_of(order.size, price)))


def check_levels(order: Instruction, is_long: bool, price: int) -> None:
    below, above = (order.stop_loss, order.take_profit) if is_long else (order.take_profit, order.stop_loss)
    if below >= price or 0 < above <= price:
        raise Rejected(f"at {as_text(price)}, its stop-loss or take-profit is already reached")


@dataclass(slots=True)
class Account:
    address: Address
    cash: int = rules.CAPITAL
    coins: dict[str, Holding] = field(default_factory=dict)
    positions: dict[str, Position] = field(default_factory=dict)
    stakes: dict[tuple[str, str], Holding] = field(default_factory=dict)  # by market and side
    # By id: the order's place in the log, the order, and when it was anchored.
    waiting: dict[str, tuple[int, Order, int]] = field(default_factory=dict)
    trades: list[Closed] = field(default_factory=list)
    exposures: defaultdict[Asset, Timeline[Exposure]] = field(default_factory=lambda: defaultdict(Timeline))
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=KEPT_EVENTS))
    last_order: int | None = None  # when it was anchored

    def note(
        self,
        time: int,
        outcome: Outcome,
        sequence: int,
        fill: Fill = NO_FILL,
        why: str = "",
        question: str | None = None,
    ) -> None:
        """For a stop, a liquidation or a settlement, `sequence` is that of the order behind the position."""
        self.events.append((time, outcome, sequence, *fill, why, question))

    def buy(self, order: Order, sequence: int, price: int, time: int) -> Fill:
        fill = opening_fill(order, price)
        value = cost_of(order.size, fill.price)
        _check_value(value)
        self._pay(value + fill.fee)
        held = self.coins.setdefault(order.symbol, Holding(sequence, time))
        self._add((SPOT, order.symbol), held, order.size, value + fill.fee, time)
        return fill

    def sell(self, order: Order, price: int, time: int) -> Fill:
        held = self.coins.get(order.symbol)
        if held is None or held.quantity < order.size:
            raise Rejected(f"the account holds {as_text(held.quantity if held else 0)} {order.symbol}")
        price = rules.spot_price(price, False, order.limit)
        if order.size < held.quantity:
            _check_value(value_of(order.size, price))
        return self.sell_at(order.symbol, order.size, price, time)

    def sell_at(self, coin: str, quantity: int, price: int, time: int) -> Fill:
        held, value = self.coins[coin], value_of(quantity, price)
        fee, cost = min(fee_on(cost_of(quantity, price)), value), held.cost * quantity // held.quantity
        self._add((SPOT, coin), held, -quantity, -cost, time)
        if held.quantity:
            held.is_part_sold = True
        else:
            del self.coins[coin]
        self.cash += value - fee
        # All the sales from one holding are parts of one trade, so selling in slices adds no wins.
        pnl = self._book(SPOT, value - fee - cost, time, held.opened_by if held.is_part_sold else None)
        return Fill(price, quantity, fee, pnl)

    def open(self, order: Order, price: int, time: int) -> Fill:
        is_long, fill = order.action == "long", opening_fill(order, price)
        position = self.positions.get(order.symbol) or Position(time, is_long)
        if position.is_long != is_long:
            raise Rejected(f"the account has the opposite position in {order.symbol}; close that first")
        if not fill.quantity:
            raise Rejected("it is too small to hold any of the coin")
        check_levels(order, is_long, price)
        self._pay(order.size + fill.fee)
        self.positions[order.symbol] = position
        position.time = time
        position.quantity += fill.quantity
        position.cost += (cost_of if is_long else value_of)(fill.quantity, price)
        position.margin += order.size
        position.fees += fill.fee
        position.stop_loss = order.stop_loss or position.stop_loss
        position.take_profit = order.take_profit or position.take_profit
        self.exposures[FUTURES, order.symbol].set(time, position.exposure)
        return fill

    def protect(self, order: Order, price: int) -> Fill:
        position = self._position(order.symbol)
        check_levels(order, position.is_long, price)
        position.stop_loss, position.take_profit = order.stop_loss, order.take_profit
        return NO_FILL

    def close(self, coin: str, price: int, time: int, *, is_liquidated: bool = False) -> Fill:
        """A liquidation forfeits the margin, and never costs more."""
        position = self._position(coin)
        fee = 0 if is_liquidated else fee_on(cost_of(position.quantity, price))
        returned = 0 if is_liquidated else position.margin + position.gain(price) - fee
        del self.positions[coin]
        self.exposures[FUTURES, coin].set(time, (0, 0))
        self.cash += returned
        pnl = self._book(FUTURES, returned - position.margin - position.fees, time)
        return Fill(price, position.quantity, fee, pnl)

    def stake(self, order: Order, sequence: int, shares: int, time: int) -> Fill:
        self._pay(order.size)
        held = self.stakes.setdefault(key := (order.symbol, order.action), Holding(sequence, time))
        self._add((PREDICTION, key), held, shares, order.size, time)
        return Fill(order.size * rules.UNIT // shares, shares)

    def settle(self, market: str, side: str, price: int, time: int) -> Fill:
        held = self.stakes.pop((market, side))
        self.exposures[PREDICTION, (market, side)].set(time, (0, 0))
        paid = value_of(held.quantity, price)
        self.cash += paid
        return Fill(price, held.quantity, 0, self._book(PREDICTION, paid - held.cost, time))

    def _position(self, coin: str) -> Position:
        if coin not in self.positions:
            raise Rejected(f"the account has no futures position in {coin}")
        return self.positions[coin]

    def _pay(self, amount: int) -> None:
        if amount > self.cash:
            raise Rejected(f"it needs {as_text(amount)} mUSD, and the account has {as_text(self.cash)}")
        self.cash -= amount

    def _book(self, venue: str, pnl: int, time: int, part_of: int | None = None) -> int:
        self.trades.append((venue, True, pnl, time, part_of))
        return pnl

    def _add(self, asset: Asset, held: Holding, quantity: int, cost: int, time: int) -> None:
        held.quantity += quantity
        held.cost += cost
        held.time = time
        self.exposures[asset].set(time, (held.quantity, held.cost))


def _check_value(value: int) -> None:
    if value < rules.SMALLEST:
        raise Rejected(f"it is worth {as_text(value)} mUSD, and the least is {as_text(rules.SMALLEST)}")
