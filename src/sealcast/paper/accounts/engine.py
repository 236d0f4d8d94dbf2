"""Turns anchored entries and feed rounds into fills. It is pure: the server and a verifier both run it."""

from collections import defaultdict
from typing import NamedTuple

from sealcast.paper.accounts import rules
from sealcast.paper.accounts.account import NO_FILL, Account, Fill, Outcome, Position, Rejected
from sealcast.paper.accounts.orders import Book, Entry, Mark, NewPhase, Order, Settlement, Terms
from sealcast.paper.accounts.timeline import Timeline
from sealcast.paper.accounts.triggers import Triggers
from sealcast.protocol.primitives import Address

# Within one round things happen in this order, and each kind in the order of the log.
_EXITS: tuple[Outcome, ...] = ("liquidated", "stop-loss", "take-profit")
_CANCELS, _ORDERS = len(_EXITS), len(_EXITS) + 1
_PAYOUTS = {"yes": rules.UNIT, "no": 0, "split": rules.UNIT // 2}
TOO_THIN = "the order book cannot take the whole stake within its limit"
_REPLACED = "Chainlink replaced the feed"


class Tick(NamedTuple):
    """One round of a feed."""

    time: int
    coin: str
    phase: int
    number: int
    price: int
    observed: int


class Engine:
    def __init__(self, terms: Terms) -> None:
        self.version = terms.version  # of the rules in force
        self.version_since: int | None = None  # when the log moved to them, if it began with others
        self.phases = {coin: feed.phase for coin, feed in terms.feeds.items()}
        self.accounts: dict[Address, Account] = {}
        # By coin, or by a market's id and side.
        self.prices: defaultdict[str | tuple[str, str], Timeline[int]] = defaultdict(Timeline)
        self.questions: dict[str, str] = {}  # of the markets that have stakes and are yet to settle
        self.settled: dict[str, str] = {}
        self._stakers: defaultdict[str, dict[tuple[Address, str], Account]] = defaultdict(dict)
        self._triggers = {coin: Triggers[tuple[Account, str]]() for coin in terms.feeds}

    def take(self, sequence: int, entry: Entry, time: int) -> None:
        """`time` is that of the block which anchors the entry."""
        if (order := entry.order) is None:
            self._take_from_server(entry, time)
            return
        if (account := self.accounts.get(order.account)) is None:
            account = self.accounts[order.account] = Account(order.account)
        account.last_order = time
        try:
            if time > order.expires:
                raise Rejected("it expired before it was anchored")
            if entry.book:
                self._stake(account, order, sequence, entry.book, time)
            elif order.action == "cancel":
                self._ask_to_cancel(account, order, sequence, time)
            else:
                self._wait(account, order, sequence, time)
        except Rejected as why:
            account.note(time, "rejected", sequence, NO_FILL, str(why))

    def tick(self, tick: Tick) -> None:
        """Its cost follows what it fills, not how much is waiting."""
        time, coin, phase, _, price, observed = tick
        if price <= 0 or phase != self.phases[coin]:
            return
        self.prices[coin].set(time, price)
        for (kind, sequence), (account, order_id) in self._triggers[coin].fire(price):
            if kind < _CANCELS:
                if coin in account.positions:
                    self._exit(account, coin, _EXITS[kind], price, time)
            elif (waiting := account.waiting.get(order_id)) is None:
                continue  # It was cancelled in this round.
            elif self.version >= 2 and observed <= waiting[2]:
                # The trader could have seen this price before the order was anchored.
                self._arm_order(account, waiting[1], sequence, coin)
            elif kind == _CANCELS:
                self._cancel(account, account.waiting.pop(order_id)[1], sequence, time)
            else:
                self._fill(account, account.waiting.pop(order_id)[1], sequence, price, time)

    # Coins

    def _wait(self, account: Account, order: Order, sequence: int, time: int) -> None:
        if order.symbol not in self._triggers:
            raise Rejected(f"there is no feed for {order.symbol}")
        if len(account.waiting) >= rules.MAX_WAITING:
            raise Rejected(f"the account already has {rules.MAX_WAITING} orders waiting")
        account.waiting[order.id] = sequence, order, time
        self._arm_order(account, order, sequence, order.symbol)

    def _arm_order(self, account: Account, order: Order, sequence: int, coin: str) -> None:
        action, limit, stop = order.action, order.limit, order.stop
        key = _CANCELS if action == "cancel" else _ORDERS, sequence
        on_fall = bool(limit if action == "buy" else stop)
        self._triggers[coin].arm(key, limit or stop, on_fall, (account, order.id))

    def _ask_to_cancel(self, account: Account, order: Order, sequence: int, time: int) -> None:
        """It waits for a price like any order, or a trader could back out of a fill that is on its way."""
        if self.version == 1 or order.symbol not in account.waiting:
            self._cancel(account, order, sequence, time)
            return
        if (target := account.waiting[order.symbol][1]).action == "cancel":
            raise Rejected("a cancellation cannot be cancelled")
        if len(account.waiting) >= 2 * rules.MAX_WAITING:
            raise Rejected("the account has too many cancellations waiting")
        account.waiting[order.id] = sequence, order, time
        self._arm_order(account, order, sequence, target.symbol)

    def _cancel(self, account: Account, order: Order, sequence: int, time: int) -> None:
        if order.symbol not in account.waiting:
            account.note(
                time, "rejected", sequence, NO_FILL, f"no order with the id {order.symbol} is waiting"
            )
            return
        place, target, _ = account.waiting.pop(order.symbol)
        self._triggers[target.symbol].disarm((_ORDERS, place))
        account.note(time, "cancelled", place)
        account.note(time, "filled", sequence)

    def _fill(self, account: Account, order: Order, sequence: int, price: int, time: int) -> None:
        try:
            if order.action == "buy":
                fill = account.buy(order, sequence, price, time)
            elif order.action == "sell":
                fill = account.sell(order, price, time)
            else:
                fill = self._change_future(account, order, sequence, price, time)
        except Rejected as why:
            account.note(time, "rejected", sequence, NO_FILL, str(why))
        else:
            account.note(time, "protected" if order.action == "protect" else "filled", sequence, fill)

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
            self._arm(account, coin, after, sequence)
        return fill

    def _exit(self, account: Account, coin: str, how: Outcome, price: int, time: int, why: str = "") -> None:
        position = account.positions[coin]
        fill = account.close(coin, price, time, is_liquidated=how == "liquidated")
        self._disarm(coin, position)
        account.note(time, how, position.armed_by, fill, why)

    def _arm(self, account: Account, coin: str, position: Position, sequence: int) -> None:
        position.armed_by, is_long = sequence, position.is_long
        levels = (
            (position.liquidation, is_long),
            (position.stop_loss, is_long),
            (position.take_profit, not is_long),
        )
        for kind, (level, on_fall) in enumerate(levels):
            if level:
                self._triggers[coin].arm((kind, sequence), level, on_fall, (account, ""))

    def _disarm(self, coin: str, position: Position) -> None:
        self._triggers[coin].disarm(*[(kind, position.armed_by) for kind in range(len(_EXITS))])

    # Prediction markets

    def _stake(self, account: Account, order: Order, sequence: int, book: Book, time: int) -> None:
        market = order.symbol
        if market in self.settled:
            raise Rejected("the market has settled")
        # The real book never sees a paper stake, so the shares that it took are removed here.
        held = account.stakes.get((market, order.action))
        taken = held.quantity if held and self.version >= 2 else 0
        if not (shares := rules.shares_for(order.size, book.offers(order.action), order.limit, taken)):
            raise Rejected(TOO_THIN + (f", after the {rules.as_text(taken)} shares held" if taken else ""))
        # A stake is paid at once, so it could otherwise undo a fill that is on its way by taking its cash.
        if (
            self.version >= 2
            and (needed := self._needed_by_waiting(account))
            and order.size + needed > account.cash
        ):
            raise Rejected(f"waiting orders may need {rules.as_text(needed)} mUSD of the account's cash")
        fill = account.stake(order, sequence, shares, time)
        account.note(time, "filled", sequence, fill, question=book.question)
        self.questions[market] = book.question
        self._mark(book.mark(market), time)
        self._stakers[market][account.address, order.action] = account

    def _needed_by_waiting(self, account: Account) -> int:
        needed = 0
        for _, order, _ in account.waiting.values():
            if order.leverage:
                needed += order.size + rules.fee_on(order.size * order.leverage)
            elif order.action == "buy":
                latest = self.prices[order.symbol].latest if order.symbol in self.prices else 0
                highest = order.limit or max(latest, order.stop) * (100 + rules.HEADROOM_PERCENT) // 100
                needed += (value := rules.cost_of(order.size, highest)) + rules.fee_on(value)
        return needed

    def _mark(self, mark: Mark, time: int) -> None:
        if mark.market in self.questions:
            self.prices[mark.market, "yes"].set(time, mark.yes)
            self.prices[mark.market, "no"].set(time, mark.no)

    def _settle(self, settlement: Settlement, time: int) -> None:
        market, payout = settlement.market, _PAYOUTS[settlement.outcome]
        self.settled.setdefault(market, settlement.outcome)
        question = self.questions.pop(market, None)
        for (_, side), account in self._stakers.pop(market, {}).items():
            sequence = account.stakes[market, side].opened_by
            fill = account.settle(market, side, payout if side == "yes" else rules.UNIT - payout, time)
            account.note(time, "settled", sequence, fill, question=question)

    # What the server itself logs

    def _take_from_server(self, entry: Entry, time: int) -> None:
        if entry.settlement:
            self._settle(entry.settlement, time)
        elif entry.mark:
            self._mark(entry.mark, time)
        elif entry.phase:
            self._change_phase(entry.phase, time)
        elif entry.rules and entry.rules > self.version:
            self.version, self.version_since = entry.rules, time

    def _change_phase(self, new: NewPhase, time: int) -> None:
        """Two phases can give different prices at once, so nothing is carried from one to the next."""
        coin = new.coin
        if new.phase <= self.phases.get(coin, new.phase):
            return
        for (kind, sequence), (account, order_id) in self._triggers[coin].armed():
            if kind >= _CANCELS:
                del account.waiting[order_id]
                account.note(time, "rejected", sequence, NO_FILL, _REPLACED)
        for account in self.accounts.values():
            if coin in account.positions:
                self._exit(account, coin, "settled", self.prices[coin].latest, time, _REPLACED)
            if held := account.coins.get(coin):
                fill = account.sell_at(coin, held.quantity, self.prices[coin].latest, time)
                account.note(time, "settled", held.opened_by, fill, _REPLACED)
        self.phases[coin], self._triggers[coin] = new.phase, Triggers()
