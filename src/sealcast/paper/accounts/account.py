"""One account's money: what each kind of fill does to it. When a fill happens is the engine's business."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sealcast.paper.accounts import rules
from sealcast.paper.accounts.orders import Instruction, Order
from sealcast.paper.accounts.rules import as_decimal, as_text, cost_of, fee_on, value_of
from sealcast.paper.ranking.ledger import FUTURES, PREDICTION, SPOT, Trade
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


class Event(NamedTuple):
    time: int
    outcome: Outcome
    order: Order  # for a stop, a liquidation or a settlement, the order behind the position
    fill: Fill
    note: str = ""
    question: str | None = None  # of a stake's market


@dataclass(slots=True)
class Holding:
    """Coins, or the shares of one side of a market. `cost` includes fees."""

    order: Order
    time: int
    quantity: int = 0
    cost: int = 0
    trade: int | None = None  # once part of it has been sold, its place among the account's trades
    realized: int = 0


@dataclass(slots=True)
class Position:
    """A future. `cost` is its value at the prices at which it was opened."""

    order: Order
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
    waiting: dict[str, tuple[int, Order]] = field(default_factory=dict)  # by id, with the place in the log
    trades: list[Trade] = field(default_factory=list)
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=KEPT_EVENTS))
    last_order: int | None = None  # when it was anchored

    def buy(self, order: Order, price: int, time: int) -> Fill:
        fill = opening_fill(order, price)
        value = cost_of(order.size, fill.price)
        _check_value(value)
        self._pay(value + fill.fee)
        _add(self.coins.setdefault(order.symbol, Holding(order, time)), order.size, value + fill.fee, time)
        return fill

    def sell(self, order: Order, price: int, time: int) -> Fill:
        held = self.coins.get(order.symbol)
        if held is None or held.quantity < order.size:
            raise Rejected(f"the account holds {as_text(held.quantity if held else 0)} {order.symbol}")
        price, quantity, fee, _ = opening_fill(order, price)
        value = value_of(quantity, price)
        if quantity < held.quantity:
            _check_value(value)
        fee, cost = min(fee, value), held.cost * quantity // held.quantity
        _add(held, -quantity, -cost, time)
        if not held.quantity:
            del self.coins[order.symbol]
        self.cash += value - fee
        # All the sales from one holding are one trade, so selling in slices adds no wins.
        held.realized += (pnl := value - fee - cost)
        if held.trade is None:
            held.trade = len(self.trades)
            self._book(SPOT, pnl, time)
        else:
            self.trades[held.trade] = Trade(SPOT, True, as_decimal(held.realized), time)
        return Fill(price, quantity, fee, pnl)

    def open(self, order: Order, price: int, time: int) -> Fill:
        is_long, fill = order.action == "long", opening_fill(order, price)
        position = self.positions.get(order.symbol) or Position(order, time, is_long)
        if position.is_long != is_long:
            raise Rejected(f"the account has the opposite position in {order.symbol}; close that first")
        if not fill.quantity:
            raise Rejected("it is too small to hold any of the coin")
        check_levels(order, is_long, price)
        self._pay(order.size + fill.fee)
        self.positions[order.symbol] = position
        position.order, position.time = order, time
        position.quantity += fill.quantity
        position.cost += (cost_of if is_long else value_of)(fill.quantity, price)
        position.margin += order.size
        position.fees += fill.fee
        position.stop_loss = order.stop_loss or position.stop_loss
        position.take_profit = order.take_profit or position.take_profit
        return fill

    def protect(self, order: Order, price: int) -> Fill:
        position = self._position(order.symbol)
        check_levels(order, position.is_long, price)
        position.order, position.stop_loss, position.take_profit = order, order.stop_loss, order.take_profit
        return Fill()

    def close(self, coin: str, price: int, time: int, *, is_liquidated: bool = False) -> Fill:
        """A liquidation forfeits the margin, and never costs more."""
        position = self._position(coin)
        fee = 0 if is_liquidated else fee_on(cost_of(position.quantity, price))
        returned = 0 if is_liquidated else position.margin + position.gain(price) - fee
        del self.positions[coin]
        self.cash += returned
        pnl = self._book(FUTURES, returned - position.margin - position.fees, time)
        return Fill(price, position.quantity, fee, pnl)

    def stake(self, order: Order, shares: int, time: int) -> Fill:
        self._pay(order.size)
        holding = self.stakes.setdefault((order.symbol, order.action), Holding(order, time))
        _add(holding, shares, order.size, time)
        return Fill(order.size * rules.UNIT // shares, shares)

    def settle(self, market: str, side: str, price: int, time: int) -> Fill:
        held = self.stakes.pop((market, side))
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

    def _book(self, venue: str, pnl: int, time: int) -> int:
        self.trades.append(Trade(venue, True, as_decimal(pnl), time))
        return pnl


def _add(holding: Holding, quantity: int, cost: int, time: int) -> None:
    holding.quantity += quantity
    holding.cost += cost
    holding.time = time


def _check_value(value: int) -> None:
    if value < rules.SMALLEST:
        raise Rejected(f"it is worth {as_text(value)} mUSD, and the least is {as_text(rules.SMALLEST)}")
