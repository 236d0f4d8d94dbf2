"""The server's work: it takes orders into the log, anchors the log, and keeps a replay of it up to date."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sealcast.chain.rpc import Block
from sealcast.chain.sending.fees import COIN
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.feeds import Feed
from sealcast.contracts.order_anchor import OrderAnchor
from sealcast.contracts.resolver import Resolver
from sealcast.errors import BadInput, SealcastError
from sealcast.paper.accounts import documents, rules
from sealcast.paper.accounts.account import Rejected, check_levels, opening_fill
from sealcast.paper.accounts.checkpoint import Checkpoint
from sealcast.paper.accounts.documents import AccountsBoard, Info, Quote, Statement
from sealcast.paper.accounts.engine import TOO_THIN
from sealcast.paper.accounts.kept_news import KeptNews
from sealcast.paper.accounts.log import Log, Stored
from sealcast.paper.accounts.markets import Books, settlements
from sealcast.paper.accounts.orders import STAKES, Book, Entry, Instruction, NewPhase, Order, Receipt, Terms
from sealcast.paper.accounts.replay import Replay, read_entry, read_lines
from sealcast.paper.accounts.rules import as_text
from sealcast.paper.ranking import PAPER_V1
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.signing import sign_digest
from sealcast.protocol.types import MarketStatus
from sealcast.support.collector import collector_paused
from sealcast.support.problems import Problem
from sealcast.support.times import HOUR, time_text
from sealcast.support.watched import Watched

# Ranking reads every trade, so a busy board is worked out at most this often.
_BOARD_SECONDS = 1
# Between anchors once half of the daily cap is spent. Orders are still anchored before they expire.
_THRIFTY_SECONDS = 180
# Stakes are valued anew this often, where a price has moved by a cent. Each time may cost an anchor.
_MARK_SECONDS, _MARK_STEP = HOUR, rules.UNIT // 100

_log = logging.getLogger(__name__)


class Exchange:
    """`anchoring`, `following` and `marking` are each called often, from one thread. The rest run in any."""

    def __init__(
        self,
        terms: Terms,
        log: Log,
        news: KeptNews,
        checkpoint: Checkpoint,
        key: bytes,
        sender: Sender,
        books: Books | None,
        daily_cap: float | None,
    ) -> None:
        self.terms, self.log, self._daily_cap = terms, log, daily_cap
        self.anchoring = Watched("anchoring paper orders", self.anchor)
        self.following = Watched("filling paper orders", self.follow)
        self.marking = Watched("valuing paper stakes", self.mark)
        self.stopping = threading.Event()  # cuts a long read of the chain short
        self._news, self._checkpoint = news, checkpoint
        self._key, self._sender, self._books, self._rpc = key, sender, books, sender.rpc
        self._anchors = OrderAnchor(self._rpc, terms.anchor, terms.server)
        self._resolver = Resolver(self._rpc, terms.resolver) if terms.resolver else None
        self._replay, self._lock = Replay(terms), threading.Lock()
        self._boards: dict[tuple[str, str], tuple[float, AccountsBoard]] = {}
        self._followed: bytes | None = None  # the hash of the last block that was looked at
        self._played: Block | None = None  # the last that the replay has seen
        self._anchoring_since: float | None = None
        self._started_at = self._rpc.block().time  # stands in for the replay's time until it has one
        self._sent_at, self._spent = -math.inf, self._share_spent()
        self._replaced: set[str] = set()  # coins whose feed has a phase that the replay has yet to reach
        self._marked_at = 0
        self._anchored = self._check_log()
        if terms.version < rules.VERSION:
            log.append(Entry(rules=rules.VERSION)).result()

    def _check_log(self) -> int:
        """Returns how many entries are anchored. A server that has lost its log must not start another."""
        latest = self._anchors.latest()
        if latest and not ((stored := self.log.at(latest.entries)) and stored.head == latest.head):
            raise BadInput(
                f"{self.terms.server} has anchored {latest.entries:,} entries that this database does not "
                "hold: use the database that goes with the key, or a new key"
            )
        return latest.entries if latest else 0

    # Orders

    async def place(self, order: Order, signature: bytes, check_limits: Callable[[Address], None]) -> Receipt:
        """The signature must have been checked. A repeat gets the first receipt, however late."""
        # Anybody can copy an order from the log, so a repeat must not use up its account's limit.
        if not (stored := await asyncio.to_thread(self.log.find, order.account, order.id)):
            check_limits(order.account)
            self._admit(order)
            book = (await asyncio.to_thread(self._stake, order))[0] if order.action in STAKES else None
            entry = Entry(order=order, signature=to_hex(signature), book=book)
            stored = await asyncio.wrap_future(self.log.append(entry))
        first = read_entry(stored.sequence, stored.line).order
        if not (first and order.repeats(first)):
            raise Problem("id-taken", f"the account has used the id {order.id} for another order")
        return self._receipt(stored)

    def quote(self, order: Instruction) -> Quote:
        if order.action in STAKES:
            book, shares = self._stake(order)
            price = as_text(order.size * rules.UNIT // shares)
            return Quote(price=price, quantity=as_text(shares), fee="0", time=time_text(book.time))
        if not order.size:
            raise BadInput(f"there is no quote for an order to {order.action}")
        self._check_coin(order.symbol)
        latest = Feed(self._rpc, self.terms.feeds[order.symbol].address).latest()
        is_long, liquidation = order.action == "long", None
        # An order that would wait is quoted at its own level.
        bound = min if (order.action == "buy") == bool(order.limit) else max
        level = bound(latest.answer, order.limit or order.stop or latest.answer)
        if level <= 0 or not (fill := opening_fill(order, level)).quantity:
            raise Problem("not-trading", f"the feed of {order.symbol} has no usable price")
        if order.leverage:
            try:
                check_levels(order, is_long, level)
            except Rejected as why:
                raise BadInput(str(why)) from None
            cost = rules.value_of(fill.quantity, level)
            liquidation = as_text(rules.liquidation_price(is_long, fill.quantity, cost, order.size))
        return Quote(
            price=as_text(fill.price),
            quantity=as_text(fill.quantity),
            fee=as_text(fill.fee),
            liquidation_price=liquidation,
            time=time_text(latest.time),
        )

    def _admit(self, order: Order) -> None:
        """Refuses what is sure to fail. Whether the money suffices is known only when the order fills."""
        if order.expires < self._now:
            raise Problem("too-late", f"the order expired at {time_text(order.expires)}")
        self._check_anchoring()
        if self._spent >= 1:
            raise Problem("budget-spent", "the server has spent its daily cap on anchors; try again later")
        if order.action not in (*STAKES, "cancel"):
            self._check_coin(order.symbol)

    def _check_anchoring(self) -> None:
        if (since := self._anchoring_since) and time.monotonic() - since > rules.GOOD_FOR:
            raise Problem("unavailable", "the server cannot anchor its log, so new orders would expire")

    def _check_coin(self, coin: str) -> None:
        if coin not in self.terms.feeds:
            raise Problem(
                "unknown-market", f"there is no coin {coin}; the coins are {', '.join(self.terms.feeds)}"
            )
        if coin in self._replaced:
            raise Problem("not-trading", f"the feed of {coin} is changing phase; try again in a minute")

    def _stake(self, order: Instruction) -> tuple[Book, int]:
        if not (self._books and self._resolver):
            raise Problem("unknown-market", "this server offers no prediction markets")
        market_id = bytes.fromhex(order.symbol[2:])
        if (status := self._resolver.status(market_id)) is MarketStatus.UNKNOWN:
            raise Problem("unknown-market", "the resolver knows no market with that id")
        if status is not MarketStatus.OPEN:
            raise Problem("not-trading", "the market has resolved")
        book = self._books(market_id)
        if not (shares := rules.shares_for(order.size, book.offers(order.action), order.limit)):
            raise Problem("not-trading", TOO_THIN)
        return book, shares

    def _receipt(self, stored: Stored) -> Receipt:
        digest = Receipt.digest(self.terms.domain, self.terms.hash, *stored)
        return Receipt(
            terms=to_hex(self.terms.hash),
            sequence=stored.sequence,
            entry=stored.line.decode(),
            head=to_hex(stored.head),
            signature=to_hex(sign_digest(self._key, digest)),
        )

    # The chain

    def anchor(self) -> None:
        """Asks the node nothing unless an entry waits. What has a receipt is anchored even past the cap."""
        self._spent = self._share_spent()
        if self._spent >= 0.5 and time.monotonic() - self._sent_at < _THRIFTY_SECONDS:
            return
        last = self.log.last()
        if last.sequence > self._anchored:
            self._anchoring_since = self._anchoring_since or time.monotonic()
            # An anchor that was sent before a crash or a time-out may have landed since.
            self._anchored = self._check_log()
        if last.sequence > self._anchored:
            self._sender.transact(self._anchors.anchor(last.head, last.sequence))
            self._anchored, self._sent_at = last.sequence, time.monotonic()
        self._anchoring_since = None

    def _share_spent(self) -> float:
        """Of the daily cap, in the last 24 hours."""
        if self._daily_cap is None:
            return 0
        return self._sender.ledger.last_day(self._now) / (self._daily_cap * COIN)

    @property
    def _now(self) -> int:
        return self._replay.as_of or self._started_at

    def follow(self) -> None:
        """Plays what is final on chain, and logs feeds' new phases and markets' outcomes."""
        head = self._rpc.block()
        if head.hash == self._followed:
            return
        if self._played and self._rpc.block(self._played.number).hash != self._played.hash:
            _log.warning("the chain has replaced a block that was final, so the log is replayed anew")
            with self._lock:
                self._start_over()
        depth = self._sender.confirmations - 1
        final = self._rpc.block(max(head.number - depth, 0)) if depth else head
        # A contract that was only just deployed is not yet in the final block.
        if self._replay.as_of or self._rpc.code(self.terms.anchor, final.number):
            self._play(final)
        self._log_phases(final)
        if self._resolver:
            for settlement in settlements(self._resolver, list(self._replay.engine.questions), final.number):
                self.log.append(Entry(settlement=settlement)).result()
        self._followed = head.hash

    def _log_phases(self, final: Block) -> None:
        phases = self._replay.engine.phases
        feeds = {coin: Feed(self._rpc, pinned.address) for coin, pinned in self.terms.feeds.items()}
        self._replaced = {coin for coin, feed in feeds.items() if feed.latest().phase != phases[coin]}
        for coin in sorted(self._replaced):
            if (phase := feeds[coin].latest(final.number).phase) > phases[coin]:
                self.log.append(Entry(phase=NewPhase(coin=coin, phase=phase))).result()

    def mark(self) -> None:
        """Logs the prices of markets that have stakes. Otherwise a loss would show only at the settlement."""
        with self._lock:
            engine, now = self._replay.engine, self._replay.as_of
            if not self._books or self._spent >= 1 or now - self._marked_at < _MARK_SECONDS:
                return
            logged = {
                each: [engine.prices[each, side].latest for side in STAKES] for each in engine.questions
            }
        self._marked_at, marks = now, []
        for market, (yes, no) in logged.items():
            if self.stopping.is_set():
                return
            with suppress(SealcastError):  # A market whose book cannot be read keeps its last prices.
                mark = self._books(bytes.fromhex(market[2:])).mark(market)
                if max(abs(mark.yes - yes), abs(mark.no - no)) >= _MARK_STEP:
                    marks.append(mark)
        for stored in [self.log.append(Entry(mark=mark)) for mark in marks]:
            stored.result()

    def _play(self, block: Block) -> None:
        if not self._replay.as_of and self._news.is_replaced(block.number):
            self._checkpoint.drop()
            self._news.drop()
        if any(self.stopping.is_set() for _ in self._news.fetch(block.number, block.time)):
            return
        replay = self._replay if self._replay.as_of else self._resumed(block)
        news = self._news.after(replay.place, block.time)
        with self._lock, collector_paused():
            try:
                replay.play(news, read_lines(self.log.lines(replay.entries), replay.entries))
            except Exception:
                self._start_over()
                raise
            self._replay = replay
        if not self._played or block.number > self._played.number:
            self._played = block
        try:
            self._checkpoint.save_if_due(replay)
        except SealcastError as error:
            _log.warning("the next start will be slower, since the accounts were not saved: %s", error)

    def _resumed(self, block: Block) -> Replay:
        """The checkpoint, if it has played exactly what the log and the chain had by its time."""
        if (saved := self._checkpoint.load()) and saved.as_of <= block.time:
            missed, last = self._news.after(saved.place, saved.as_of), self.log.at(saved.entries)
            if last and last.head == saved.head and not (any(missed.anchors) or any(missed.ticks)):
                return saved
        self._checkpoint.drop()
        return Replay(self.terms)

    def _start_over(self) -> None:
        """Forgets all that it has read from the chain, so an anchor that is gone is sent again."""
        self._started_at = self._now
        self._replay, self._played, self._boards, self._anchored = Replay(self.terms), None, {}, 0

    # What it shows

    def check_ready(self) -> None:
        with self._caught_up():
            self._check_anchoring()
        if self.following.problem():
            raise Problem("unavailable", "the server cannot follow the chain", retry_after=2)

    def problem(self) -> str | None:
        return self.following.problem() or self.anchoring.problem()

    def replaced_feeds(self) -> str | None:
        coins = ", ".join(sorted(self._replaced))
        return (
            f"Chainlink has replaced the feed of {coins}, so the accounts close their positions in it"
            if coins
            else None
        )

    @property
    def anchored_at(self) -> int:
        """The chain's time of the last anchor that has been played."""
        return self._replay.anchored_at

    def info(self) -> Info:
        return Info(
            terms=self.terms,
            chainlink_prices=documents.has_chainlink_prices(self.terms),
            time=time_text(self._rpc.block().time),
            entries=self.log.last().sequence,
        )

    def board(self, window: str, contract: str = PAPER_V1) -> AccountsBoard:
        with self._caught_up():
            with suppress(KeyError):
                made, board = self._boards[window, contract]
                if time.monotonic() - made < _BOARD_SECONDS or board.as_of == time_text(self._replay.as_of):
                    return board
            board = documents.board_of(self._replay, window, contract)
            self._boards[window, contract] = time.monotonic(), board
            return board

    def has_traded(self, address: str) -> bool:
        return address in self._replay.engine.accounts

    def statement(self, address: Address) -> Statement:
        with self._caught_up():
            statement = documents.statement_of(self._replay, address, self.log.orders_at)
            played = self._replay.entries
        entries = [Entry.model_validate_json(line) for line in self.log.lines_of(address, played)]
        unanchored = [documents.summary_of(entry.order) for entry in entries if entry.order]
        return statement.model_copy(update={"unanchored": tuple(unanchored)})

    @contextmanager
    def _caught_up(self) -> Iterator[None]:
        """Refuses during the first replay: readers who waited so long would leave no thread for orders."""
        if self._replay.as_of:
            with self._lock:
                if self._replay.as_of:
                    yield
                    return
        raise Problem("unavailable", "the server is still replaying its log", retry_after=2)
