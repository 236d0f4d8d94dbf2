"""Turns anchored entries and feed rounds into fills. It is pure: the server and a verifier both run it."""

from collections import defaultdict
from collections.abc import Iterable

from sealcast.paper.accounts import rules
from sealcast.paper.accounts.account import Account, Event, Fill, Outcome, Position, Rejected
from sealcast.paper.accounts.orders import Book, Entry, Order, Settlement
from sealcast.paper.accounts.triggers import Triggers
from sealcast.protocol.primitives import Address

# Within one round things happen in this order, and each kind in the order of the log.
_EXITS: tuple[Outcome, ...] = ("liquidated", "stop-loss", "take-profit")
_ORDERS = len(_EXITS)
_PAYOUTS = {"yes": rules.UNIT, "no": 0, "split": rules.UNIT // 2}
_NO_FILL = Fill()
TOO_THIN = "the order book cannot take the whole stake within its limit"


class Engine:
    def __init__(self, coins: Iterable[str]) -> None:
        self.accounts: dict[Address, Account] = {}
        self.prices: dict[str, int] = {}
        self.books: dict[str, Book] = {}  # the latest of each market that is yet to settle
        self.settled: dict[str, str] = {}
        self._stakers: defaultdict[str, dict[tuple[Address, str], Account]] = defaultdict(dict)
        self._triggers = {coin: Triggers[tuple[Account, Order]]() for coin in coins}

    def take(self, sequence: int, entry: Entry, time: int) -> None:
        """`time` is that of the block which anchors the entry."""
        if entry.settlement:
            self._settle(entry.settlement, time)
        if (order := entry.order) is None:
            return
        if (account := self.accounts.get(order.account)) is None:
            account = self.accounts[order.account] = Account(order.account)
        account.last_order = time
        try:
            if time > order.expires:
                raise Rejected("it expired before it was anchored")
            if entry.book:
                self._stake(account, order, entry.book, time)
            elif order.action == "cancel":
                self._cancel(account, order, time)
            else:
                self._wait(account, order, sequence)
        except Rejected as why:
            account.events.append(Event(time, "rejected", order, _NO_FILL, str(why)))

    def tick(self, coin: str, price: int, time: int) -> None:
        """One round of a feed. Its cost follows what it fills, not how much is waiting."""
        if price <= 0:
            return
        self.prices[coin] = price
        for (kind, sequence), (account, order) in self._triggers[coin].fire(price):
            if kind == _ORDERS:
                self._fill(account, order, sequence, price, time)
            elif position := account.positions.get(coin):
                fill = account.close(coin, price, time, is_liquidated=_EXITS[kind] == "liquidated")
                self._disarm(coin, position)
                account.events.append(Event(time, _EXITS[kind], order, fill))

    def share_price(self, market: str, side: str) -> int:
        """What a share would sell for, by the market's latest order book in the log."""
        offers = self.books[market].offers("no" if side == "yes" else "yes")
        return rules.UNIT - min(offers)[0] if offers else 0

    def _wait(self, account: Account, order: Order, sequence: int) -> None:
        if order.symbol not in self._triggers:
            raise Rejected(f"there is no feed for {order.symbol}")
        if len(account.waiting) >= rules.MAX_WAITING:
            raise Rejected(f"the account already has {rules.MAX_WAITING} orders waiting")
        account.waiting[order.id] = sequence, order
        # An order with no level waits for a rise to 0, which any price is.
        on_fall = bool(order.limit if order.action == "buy" else order.stop)
        level = order.limit or order.stop
        self._triggers[order.symbol].arm((_ORDERS, sequence), level, on_fall, (account, order))

    def _cancel(self, account: Account, order: Order, time: int) -> None:
        if order.symbol not in account.waiting:
            raise Rejected(f"no order with the id {order.symbol} is waiting")
        sequence, target = account.waiting.pop(order.symbol)
        self._triggers[target.symbol].disarm((_ORDERS, sequence))
        account.events.append(Event(time, "cancelled", target, _NO_FILL))
        account.events.append(Event(time, "filled", order, _NO_FILL))

    def _fill(self, account: Account, order: Order, sequence: int, price: int, time: int) -> None:
        del account.waiting[order.id]
        try:
            if order.action == "buy":
                fill = account.buy(order, price, time)
            elif order.action == "sell":
                fill = account.sell(order, price, time)
            else:
                fill = self._change_future(account, order, sequence, price, time)
        except Rejected as why:
            account.events.append(Event(time, "rejected", order, _NO_FILL, str(why)))
        else:
            outcome: Outcome = "protected" if order.action == "protect" else "filled"
            account.events.append(Event(time, outcome, order, fill))

    def _change_future(self, account: Account, order: Order, sequence: int, price: int, time: int) -> Fill:
        coin = order.symbol
        before = account.positions.get(coin)
        if order.action == "close":
            fill = account.close(coin, price, time)
        elif order.action == "protect":
            fill = account.protect(order, price)
        else:
            fill = account.open(order, price, time)
        if before:
            self._disarm(coin, before)
        if after := account.positions.get(coin):
            self._arm(account, after, sequence)
        return fill

    def _arm(self, account: Account, position: Position, sequence: int) -> None:
        position.armed_by, order, is_long = sequence, position.order, position.is_long
        levels = (
            (position.liquidation, is_long),
            (position.stop_loss, is_long),
            (position.take_profit, not is_long),
        )
        for kind, (level, on_fall) in enumerate(levels):
            if level:
                self._triggers[order.symbol].arm((kind, sequence), level, on_fall, (account, order))

    def _disarm(self, coin: str, position: Position) -> None:
        for kind in range(len(_EXITS)):
            self._triggers[coin].disarm((kind, position.armed_by))

    def _stake(self, account: Account, order: Order, book: Book, time: int) -> None:
        if order.symbol in self.settled:
            raise Rejected("the market has settled")
        if not (shares := rules.shares_for(order.size, book.offers(order.action), order.limit)):
            raise Rejected(TOO_THIN)
        fill = account.stake(order, shares, time)
        account.events.append(Event(time, "filled", order, fill, question=book.question))
        self.books[order.symbol] = book
        self._stakers[order.symbol][account.address, order.action] = account

    def _settle(self, settlement: Settlement, time: int) -> None:
        market, payout = settlement.market, _PAYOUTS[settlement.outcome]
        self.settled.setdefault(market, settlement.outcome)
        if (book := self.books.pop(market, None)) is None:
            return
        for (_, side), account in self._stakers.pop(market).items():
            order = account.stakes[market, side].order
            fill = account.settle(market, side, payout if side == "yes" else rules.UNIT - payout, time)
            account.events.append(Event(time, "settled", order, fill, question=book.question))
