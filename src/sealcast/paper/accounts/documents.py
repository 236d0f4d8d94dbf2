"""The JSON of paper accounts, built from a replay. Amounts are exact decimal text."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping
from operator import itemgetter
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from sealcast.chain.networks import PRESETS
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.account import Account, Event, Holding, Outcome, Position
from sealcast.paper.accounts.engine import Engine
from sealcast.paper.accounts.orders import Action, Order, Terms
from sealcast.paper.accounts.replay import Replay
from sealcast.paper.accounts.rules import as_text, value_of
from sealcast.paper.ranking import DEFAULT_WINDOW, PAPER_V1
from sealcast.paper.ranking.board import Ranking, rank
from sealcast.paper.ranking.ledger import FUTURES, PREDICTION, SPOT, Row, Trader
from sealcast.protocol.primitives import Address, to_hex
from sealcast.scoring.ranking import window_start
from sealcast.support.models import Model
from sealcast.support.text import shorten
from sealcast.support.times import optional_time_text, parse_iso_time, time_text

PATH = "/v1/paper"
LOG_PAGE = 5000


def _check_time(text: str) -> str:
    parse_iso_time(text)
    return text


# Clients compute with these, and a server may be anybody's.
_Time = Annotated[str, AfterValidator(_check_time)]
_Amount = Annotated[str, StringConstraints(pattern=r"^-?[0-9]+(\.[0-9]+)?$", max_length=60)]


class Constants(Model):
    currency: str = "mUSD"
    capital: str = as_text(rules.CAPITAL)
    smallest: str = as_text(rules.SMALLEST)
    fee: float = rules.FEE_BPS / 10_000
    spot_slippage: float = rules.SLIPPAGE_BPS / 10_000
    maintenance_margin: float = rules.MAINTENANCE_BPS / 10_000
    max_leverage: int = rules.MAX_LEVERAGE
    max_waiting_orders: int = rules.MAX_WAITING


class Info(Model):
    """`time` is the chain's, from which an order's expiry is counted. `entries` includes the unanchored."""

    terms: Terms
    constants: Constants = Constants()
    chainlink_prices: bool  # if not, whoever runs the feeds chooses the prices
    time: _Time
    entries: int
    rpc: str | None = None  # a node that verifiers may use


class Quote(Model):
    """What the order would get at the latest price. It will fill at a later one."""

    price: _Amount
    quantity: _Amount
    fee: _Amount
    liquidation_price: _Amount | None = None
    time: str


class OpenPosition(Model):
    venue: str
    symbol: str
    side: Literal["long", "short", "yes", "no"]
    question: str | None = None
    quantity: _Amount
    paid: _Amount  # with fees; for a future, its margin and fees
    mark: _Amount
    open_pnl: _Amount
    liquidation_price: _Amount | None = None
    stop_loss: _Amount | None = None
    take_profit: _Amount | None = None
    entry_price: _Amount | None = None  # the mean; for coins and shares, with their fees
    leverage: float | None = None  # a future's value when opened, over its margin


class OrderSummary(Model):
    id: str
    action: Action
    symbol: str
    size: _Amount | None
    limit: _Amount | None
    stop: _Amount | None
    leverage: int | None
    reason: str

    @property
    def text(self) -> str:
        """Such as "buy 0.5 BTC, limit 60000"."""
        symbol = shorten(self.symbol, 16)
        what = f"{self.size} {symbol}" if self.action in ("buy", "sell") else f"{symbol} with {self.size}"
        levels = {"limit": self.limit, "stop": self.stop, "leverage": self.leverage}
        extras = "".join(f", {name} {value}" for name, value in levels.items() if value)
        return f"{self.action} {what if self.size else symbol}{extras}"


class AccountEvent(Model):
    time: str
    outcome: Outcome
    order: OrderSummary
    question: str | None = None
    price: _Amount | None
    quantity: _Amount | None
    fee: _Amount | None
    pnl: _Amount | None
    note: str


class Statement(Model):
    """`waiting` has anchored orders that are yet to fill, and `events` the latest hundred, newest first."""

    address: str
    as_of: str
    chainlink_prices: bool
    active: bool
    cash: _Amount
    equity: _Amount
    positions: list[OpenPosition]
    waiting: list[OrderSummary]
    unanchored: tuple[OrderSummary, ...] = ()  # acknowledged, and yet to count
    events: list[AccountEvent]


class AccountsBoard(Ranking):
    """It counts the first `entries` of the log, which `head` covers, and the rounds before `as_of`."""

    as_of: _Time
    terms: str
    entries: int
    head: str
    chainlink_prices: bool
    prices: dict[str, str]
    active: list[str]  # had an order anchored in the last five minutes
    # Of all accounts since they began. One person can run many, whose losses pay for one's gains.
    combined_pnl: _Amount | None = None
    rules: int = 1  # the version of the rules of fills
    rules_since: _Time | None = None  # if the log began under earlier ones

    @property
    def cautions(self) -> list[str]:
        """What a reader should know before believing the first row."""
        cautions = []
        if len(self.agents) > 1 and self.combined_pnl:
            pnl = float(self.combined_pnl)
            result = f"{'lost' if pnl < 0 else 'made'} {abs(pnl):,.2f}"
            cautions.append(
                f"The {len(self.agents):,} accounts have {result} mUSD together "
                "since they began. One person can bet many against each other, and show the survivor."
            )
        if self.rules == 1 or self.rules_since:
            when = f"Before {self.rules_since}" if self.rules_since else "Here"
            cautions.append(
                f"{when}, one offer could be bought many times, and a price known before its fill."
            )
        return cautions


def has_chainlink_prices(terms: Terms) -> bool:
    known = PRESETS[terms.chain_id].feeds if terms.chain_id in PRESETS else {}
    return all(known.get(coin) == feed.address for coin, feed in terms.feeds.items()) and bool(known)


def board_of(replay: Replay, window: str = DEFAULT_WINDOW, contract: str = PAPER_V1) -> AccountsBoard:
    engine, accounts = replay.engine, replay.engine.accounts.values()
    start = window_start(window, replay.as_of)
    books, changes, combined = [], {}, 0
    for each in accounts:
        marked = list(_marked(engine, each))
        books.append(
            (Trader(each.address, address=each.address), [*each.trades, *(row for *_, row in marked)])
        )
        combined += (made := each.cash + sum(worth for _, worth, _ in marked) - rules.CAPITAL)
        changes[each.address] = made - (0 if start is None else _made_before(engine, each, start))
    ranking = rank(
        books,
        "accounts",
        replay.as_of,
        window,
        contract=contract,
        equity_changes=changes,
        places=rules.PLACES,
    )
    is_real = has_chainlink_prices(replay.terms)
    return AccountsBoard(
        **dict(ranking.model_copy(update={"proves": ranking.proves | {"real_prices": is_real}})),
        terms=to_hex(replay.terms.hash),
        entries=replay.entries,
        head=to_hex(replay.head),
        chainlink_prices=is_real,
        prices={
            coin: as_text(engine.prices[coin].latest)
            for coin in sorted(engine.phases)
            if coin in engine.prices
        },
        active=sorted(each.address for each in accounts if _is_active(each, replay.as_of)),
        combined_pnl=as_text(combined),
        rules=engine.version,
        rules_since=optional_time_text(engine.version_since),
    )


def _made_before(engine: Engine, account: Account, time: float) -> int:
    """The account's realized and open profit just before that time."""
    closed = account.trades[: bisect_left(account.trades, time, key=itemgetter(3))]
    made: int = sum(map(itemgetter(2), closed))
    for (_, symbol), exposures in account.exposures.items():
        quantity, break_even = exposures.before(time) or (0, 0)
        if quantity:
            made += value_of(quantity, engine.prices[symbol].before(time) or 0) - break_even
    return made


def statement_of(
    replay: Replay, address: Address, orders_at: Callable[[Collection[int]], Mapping[int, Order]]
) -> Statement:
    """`orders_at` looks orders up by their places in the log."""
    account = replay.engine.accounts.get(address) or Account(address)
    marked = list(_marked(replay.engine, account))
    orders = orders_at({event[2] for event in account.events})
    return Statement(
        address=address,
        as_of=time_text(replay.as_of),
        chainlink_prices=has_chainlink_prices(replay.terms),
        active=_is_active(account, replay.as_of),
        cash=as_text(account.cash),
        equity=as_text(account.cash + sum(worth for _, worth, _ in marked)),
        positions=[position for position, _, _ in marked],
        waiting=[summary_of(order) for _, order, _ in account.waiting.values()],
        events=[_event(event, orders) for event in reversed(account.events)],
    )


def summary_of(order: Order) -> OrderSummary:
    return OrderSummary(
        id=order.id,
        action=order.action,
        symbol=order.symbol,
        size=_text(order.size),
        limit=_text(order.limit),
        stop=_text(order.stop),
        leverage=order.leverage or None,
        reason=order.reason,
    )


def _is_active(account: Account, as_of: int) -> bool:
    return account.last_order is not None and as_of - account.last_order <= rules.ACTIVE_SECONDS


def _marked(engine: Engine, account: Account) -> Iterator[tuple[OpenPosition, int, Row]]:
    """Each open position, with what it is worth and its row in the ledger."""

    def row(venue: str, worth: int, paid: int, time: int, **fields: object) -> tuple[OpenPosition, int, Row]:
        amounts = {"venue": venue, "paid": as_text(paid), "open_pnl": as_text(worth - paid)}
        return (
            OpenPosition.model_validate(fields | amounts),
            worth,
            (venue, False, worth - paid, time, None),
        )

    for coin, held in account.coins.items():
        price = engine.prices[coin].latest
        shown = {"symbol": coin, "side": "long", "quantity": as_text(held.quantity), "mark": as_text(price)}
        worth = value_of(held.quantity, price)
        yield row(SPOT, worth, held.cost, held.time, entry_price=_entry_price(held), **shown)
    for coin, position in account.positions.items():
        price = engine.prices[coin].latest
        yield row(
            FUTURES,
            position.margin + position.gain(price),
            position.margin + position.fees,
            position.time,
            symbol=coin,
            side="long" if position.is_long else "short",
            quantity=as_text(position.quantity),
            mark=as_text(price),
            liquidation_price=_text(position.liquidation),
            stop_loss=_text(position.stop_loss),
            take_profit=_text(position.take_profit),
            entry_price=_entry_price(position),
            leverage=round(position.cost / position.margin, 1) if position.margin else None,
        )
    for (market, side), held in account.stakes.items():
        price, question = engine.prices[market, side].latest, engine.questions[market]
        shown = {"symbol": market, "side": side, "quantity": as_text(held.quantity), "mark": as_text(price)}
        worth, entry = value_of(held.quantity, price), _entry_price(held)
        yield row(PREDICTION, worth, held.cost, held.time, question=question, entry_price=entry, **shown)


def _entry_price(held: Holding | Position) -> str | None:
    return _text(held.cost * rules.UNIT // held.quantity) if held.quantity else None


def _event(event: Event, orders: Mapping[int, Order]) -> AccountEvent:
    time, outcome, sequence, price, quantity, fee, pnl, note, question = event
    return AccountEvent(
        time=time_text(time),
        outcome=outcome,
        order=summary_of(orders[sequence]),
        price=as_text(price) if quantity else None,
        quantity=_text(quantity),
        fee=_text(fee),
        pnl=None if pnl is None else as_text(pnl),
        note=note,
        question=question,
    )


def _text(units: int) -> str | None:
    return as_text(units) if units else None
