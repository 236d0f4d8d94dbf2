"""Turns the queue into transactions. The chain's own logs, never a receipt, say that a message has landed."""

import logging
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sealcast.chain.calls import Call, Reverted
from sealcast.chain.sending.outbox import Transaction
from sealcast.chain.sending.sender import MAX_UNMINED, CannotPay, Sender
from sealcast.errors import SealcastError
from sealcast.protocol.types import MAX_BATCH
from sealcast.relayer import calls
from sealcast.relayer.messages import MISSED_DEADLINE, Kind, Message, Standing, State, standing_of
from sealcast.relayer.problems import UNREACHABLE
from sealcast.relayer.queue import Line, Queue
from sealcast.relayer.view import STALE_SECONDS, ChainView

ROLE = "batcher"
MAX_TRIES = 5
# A wallet can say yes to every dry run and no to every transaction.
MAX_WALLET_TRIES = 2
LAST_MINUTES = 120
SHORT_LINGER = 0.25
# A reveal has no deadline and repeats its whole batch's entries, so it waits longer for company.
REVEAL_LINGER_FACTOR = 10
MOST_AT_ONCE = 2000
KEPT_FOR_COMMITS = MAX_UNMINED // 4
SHUTDOWN_SECONDS = 5.0
_SHORTEST_PAUSE = 0.005

_log = logging.getLogger(__name__)


class Batcher:
    """Of the replicas that share a database, the one that holds the role sends."""

    def __init__(self, view: ChainView, queue: Queue, sender: Sender, linger: float) -> None:
        self._view, self._queue, self._sender, self._linger = view, queue, sender, linger
        self.is_leading = False
        self.problem = ""
        self.ended: Counter[tuple[Kind, State]] = Counter()
        self._results: dict[str, tuple[Transaction, float]] = {}
        self._reorgs_checked = self._connections = -1
        self._last_trouble = ("", 0)  # and the chain's time then
        self._longest_pause = 0.2 if view.is_local else 0.5
        self._pause, self._next_look, self._next_step = _SHORTEST_PAUSE, 0.0, 0.0
        self._full_batch_at = float("-inf")
        self._wake = threading.Event()

    def wake(self) -> None:
        self._wake.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """On the way out it sends what is queued, for a few seconds. The rest is on disk."""
        stop = threading.Event()
        thread = threading.Thread(target=self._run, args=[stop], name="batcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            self.wake()
            thread.join(SHUTDOWN_SECONDS + STALE_SECONDS)

    def step(self) -> None:
        self._next_step = time.monotonic() + self._longest_pause
        if not self._lead():
            return
        if time.monotonic() >= self._next_look:
            self._pause = min(self._longest_pause, self._pause * 1.5)
            self._next_look = time.monotonic() + self._pause
            self._results |= {ended.id: (ended, time.monotonic()) for ended in self._sender.advance()}
            self._close_transactions()
        if self._reorgs_checked != (reorgs := self._view.reorgs):
            self._take_back_lost()
            self._reorgs_checked = reorgs
        lines = self._queue.lines()
        for line in lines:
            if line.deadline <= self._view.head.time:
                self._still_wanted(self._queue.front_of(line, MOST_AT_ONCE))
        for line in lines:
            self._serve(line)
        if self._sender.unfinished:
            self._next_step = min(self._next_step, self._next_look)

    def _run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._wake.clear()
            if self._try_step():
                self._wake.wait(self._next_step - time.monotonic())
            else:
                stop.wait(self._longest_pause)
        self._linger, give_up = 0, time.monotonic() + SHUTDOWN_SECONDS
        while self._try_step() and self.is_leading and self._sender.unfinished and time.monotonic() < give_up:
            time.sleep(0.05)

    def _try_step(self) -> bool:
        problem = public_words = ""
        try:
            self.step()
        except CannotPay as error:
            problem = public_words = str(error)
        except SealcastError as error:
            problem, public_words = str(error), UNREACHABLE
        except Exception:
            problem = public_words = "the batcher failed unexpectedly"
            _log.exception(problem)
        if (held_up := problem or self._sender.problem) and held_up != self.problem:
            _log.warning("sending is held up", extra={"reason": held_up})
        self.problem = held_up
        if held_up:
            self._last_trouble = (public_words or held_up, self._view.head.time)
        return not problem

    def _lead(self) -> bool:
        database = self._queue.database
        # A replica that cannot see the chain makes way for one that can.
        if self._view.age > STALE_SECONDS:
            self.is_leading = False
            database.release(ROLE)
            raise SealcastError(self._view.problem or "the node does not answer")
        if not database.hold(ROLE):
            self.is_leading = False
        elif not self.is_leading or database.connections != self._connections:
            self._sender.reload()
            self._reorgs_checked, self._connections = -1, database.connections
            _log.info("this replica sends", extra={"unfinished": len(self._sender.unfinished)})
            self.is_leading = True
        return self.is_leading

    def _close_transactions(self) -> None:
        """Also those that ended just before a crash, of which nothing is known but what the chain shows."""
        over = self._queue.transaction_ids() - {transaction.id for transaction in self._sender.unfinished}
        self._results = {name: result for name, result in self._results.items() if name in over}
        if not over:
            return
        self._view.wait_until_fresh(exact=True)
        if self._view.problem:
            return
        for name in over:
            transaction, ended_at = self._results.get(name, (None, 0.0))
            receipt = transaction.receipt if transaction else None
            view_lags = receipt is not None and receipt.block > self._view.head.number
            if view_lags and time.monotonic() - ended_at < STALE_SECONDS:
                continue
            with self._queue.database.transaction():
                self._close(self._queue.carried_by(name), transaction)

    def _close(self, messages: Sequence[Message], transaction: Transaction | None) -> None:
        receipt = transaction.receipt if transaction else None
        gas_each = math.ceil(receipt.gas_used / len(messages)) if receipt and messages else 0
        hopeless, again = list[Message](), list[Message]()
        for message in self._still_wanted(messages, gas_each):
            tries_left = (MAX_WALLET_TRIES if message.by_wallet else MAX_TRIES) - message.tries - 1
            (hopeless if receipt and tries_left <= 0 else again).append(message)
        why = (transaction and transaction.failure) or "the contract passed it over"
        self._end(hopeless, State.FAILED, f"it was sent again and again, and {why}", gas_each)
        self._queue.move(again, State.QUEUED, gas_each=gas_each)

    def _take_back_lost(self) -> None:
        """After a reorg deeper than the confirmations."""
        self._view.wait_until_fresh(exact=True)
        landed = self._queue.recently_landed()
        if lost := [m for m in landed if standing_of(self._view, m) is not Standing.LANDED]:
            _log.warning("landed messages are gone from the chain", extra={"count": len(lost)})
            self._queue.move(lost, State.QUEUED)

    def _still_wanted(self, messages: Sequence[Message], gas_each: int = 0) -> list[Message]:
        """Ends those that the chain has decided, and returns the others."""
        if not messages:
            return []
        by_standing: dict[Standing, list[Message]] = defaultdict(list)
        for message in messages:
            by_standing[standing_of(self._view, message)].append(message)
        trouble, troubled_at = self._last_trouble
        cause = f": {trouble}" if trouble and troubled_at >= messages[0].accepted_at else ""
        self._end(by_standing[Standing.LANDED], State.LANDED, "", gas_each)
        self._end(by_standing[Standing.BEATEN], State.FAILED, "another of the agent's landed first", gas_each)
        self._end(by_standing[Standing.TOO_LATE], State.FAILED, MISSED_DEADLINE + cause, gas_each)
        return by_standing[Standing.WANTED] + by_standing[Standing.UNSEEN]

    def _end(self, messages: Sequence[Message], state: State, reason: str, gas_each: int = 0) -> None:
        if messages:
            self._queue.move(messages, state, block=self._view.head.number, reason=reason, gas_each=gas_each)
            kind, scope = messages[0].kind, messages[0].scope
            self.ended[kind, state] += len(messages)
            details = {"kind": kind.value, "scope": scope, "count": len(messages), "reason": reason or None}
            _log.log(logging.WARNING if reason else logging.INFO, "messages %s", state.value, extra=details)

    def _serve(self, line: Line) -> None:
        linger = self._linger * (REVEAL_LINGER_FACTOR if line.kind is Kind.REVEAL else 1)
        # The tail of a burst has had its company.
        follows_burst = time.monotonic() - self._full_batch_at < 1
        if line.kind is Kind.COMMIT and (follows_burst or line.deadline - self._view.now() < LAST_MINUTES):
            linger = min(linger, SHORT_LINGER)
        has_waited = line.kind is Kind.REGISTRATION or not 0 <= line.longest_wait < linger
        if not has_waited:
            self._next_step = min(self._next_step, time.monotonic() + linger - line.longest_wait)
        if line.kind is Kind.COMMIT:
            self._serve_commits(line, has_waited)
        elif has_waited and self._sender.room > KEPT_FOR_COMMITS:
            self._serve_others(line)

    def _serve_commits(self, line: Line, has_waited: bool) -> None:
        left = line.length
        while self._sender.room > 0 and left >= (1 if has_waited else MAX_BATCH):
            front = self._queue.front_of(line, MAX_BATCH)
            if not front or not self._view.find_round(line.scope):
                return
            wanted = self._still_wanted(front)
            batch = calls.fitting(wanted)
            refused = [
                m for m in batch if m.by_wallet and not calls.wallet_may_enter(self._view, calls.commit_of(m))
            ]
            self._end(refused, State.FAILED, "the wallet no longer accepts its signature")
            left -= len(front) - len(wanted) + len(batch)
            if batch := [message for message in batch if message not in refused]:
                self._send(batch, calls.commit_call(self._view, batch), line.deadline)
            if len(front) == MAX_BATCH:
                self._full_batch_at = time.monotonic()
            # A part-filled batch that came after this turn began gets its own time to fill.
            has_waited = has_waited and (len(batch) < len(wanted) or line.length < MAX_BATCH)

    def _serve_others(self, line: Line) -> None:
        self._view.wait_until_fresh()
        build = calls.reveal_loads if line.kind is Kind.REVEAL else calls.registration_loads
        count = MOST_AT_ONCE if line.kind is Kind.REVEAL else MAX_UNMINED
        waiting = self._still_wanted(self._queue.front_of(line, count))
        with self._view.lock:
            wanted = [message for message in waiting if standing_of(self._view, message) is Standing.WANTED]
            loads = build(self._view, wanted) if wanted else []
        for messages, call in loads:
            if self._sender.room <= KEPT_FOR_COMMITS:
                return
            try:
                self._send(messages, call, None)
            except Reverted as error:
                self._view.wait_until_fresh(exact=True)
                # A reveal that was checked can be refused only by a node that lags, so it stays in line.
                if line.kind is Kind.REGISTRATION:
                    self._end(self._still_wanted(messages), State.FAILED, str(error))

    def _send(self, messages: Sequence[Message], call: Call, deadline: int | None) -> None:
        self._sender.submit(
            call, deadline, lambda name: self._queue.move(messages, State.SENT, transaction_id=name)
        )
        # A chain that mines at once is worth a quick look; one that is busy with ours is not.
        if len(self._sender.unfinished) == 1 and time.monotonic() - self._full_batch_at > 1:
            self._pause = _SHORTEST_PAUSE
            self._next_look = min(self._next_look, time.monotonic() + self._pause)
