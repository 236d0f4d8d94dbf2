"""Turns the queue into transactions. A message counts as landed only when the chain's logs show it."""

import logging
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sealcast.chain.calls import Reverted
from sealcast.chain.sending.fees import CannotPay
from sealcast.chain.sending.outbox import Transaction
from sealcast.chain.sending.sender import MAX_UNMINED, OUTGROWN, Sender
from sealcast.errors import SealcastError
from sealcast.relayer.linger import SHORT_LINGER, wait_of
from sealcast.relayer.messages import MISSED_DEADLINE, Batch, Message, QueueState, Verdict
from sealcast.relayer.queue import Lane, Queue
from sealcast.relayer.view import BATCH_GAS, MAX_VIEW_AGE, ChainView
from sealcast.support.watched import Watched

ROLE = "batcher"
MAX_TRIES = 5
# Fewer for a contract wallet, which could pass every dry run and then fail every transaction.
MAX_WALLET_TRIES = 2
EXPIRED_AT_ONCE = 2000
# Of the transactions that may be unmined at once, this many are kept free for kinds that have a deadline.
KEPT_FOR_URGENT = MAX_UNMINED // 4
SHUTDOWN_SECONDS = 5.0
_SHORTEST_PAUSE = 0.005
# Said in place of the true cause, which would name the operator's own hosts and files.
UNREACHABLE = "the relayer cannot reach its node or its database"

_log = logging.getLogger(__name__)


class Batcher:
    """Of the replicas that share a database, only the one that holds the `ROLE` lock sends."""

    def __init__(self, view: ChainView, queue: Queue, sender: Sender, linger: float) -> None:
        self._view, self._queue, self._sender, self._linger = view, queue, sender, linger
        self.is_leading = False
        self.problem = ""
        self.sending = Watched("sending entries", self.step, lambda: sender.problem)
        self.ended: Counter[tuple[str, QueueState]] = Counter()
        self._results: dict[str, tuple[Transaction, float]] = {}
        self._reorgs_checked = self._connections = -1
        self._last_trouble = ("", 0)  # in words fit for the public, and the chain's time then
        self._longest_pause = 0.2 if view.is_local else 0.5
        self._pause, self._next_look, self._next_step = _SHORTEST_PAUSE, 0.0, 0.0
        self._full_batch_at = float("-inf")
        self._wake = threading.Event()

    def wake(self) -> None:
        self._wake.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """When stopped, it keeps sending for a few seconds. What is left waits on disk for the next start."""
        stop = threading.Event()
        thread = threading.Thread(target=self._run, args=[stop], name="batcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            self.wake()
            thread.join(SHUTDOWN_SECONDS + MAX_VIEW_AGE)

    def step(self) -> None:
        self._next_step = time.monotonic() + self._longest_pause
        if not self._lead():
            return
        if time.monotonic() >= self._next_look:
            self._pause = min(self._longest_pause, self._pause * 1.5)
            self._next_look = time.monotonic() + self._pause
            self._results |= {ended.id: (ended, time.monotonic()) for ended in self._sender.advance()}
            self._close_transactions()
            # An agent is told of its entry once that is mined, well before the transaction is confirmed.
            if any(t.receipt and t.receipt.block > self._view.head.number for t in self._sender.unfinished):
                self._view.read_soon()
        if self._reorgs_checked != (reorgs := self._view.reorgs):
            self._requeue_undone()
            self._reorgs_checked = reorgs
        if (due := self._queue.next_draft_time()) is not None and due <= self._view.now():
            self._queue.queue_drafts(self._view.now())
        lanes = self._queue.lanes()
        for lane in lanes:
            if lane.deadline <= self._view.head.time:
                self._still_wanted(self._queue.front_of(lane, EXPIRED_AT_ONCE))
        for lane in lanes:
            self._serve(lane)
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
            self.sending()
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
        # A replica that cannot read the chain gives up the role, so that another can send.
        if self._view.is_stale:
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
        """Settles the messages of finished transactions, including any that finished just before a crash."""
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
            if view_lags and time.monotonic() - ended_at < MAX_VIEW_AGE:
                continue
            with self._queue.database.transaction():
                self._close(self._queue.carried_by(name), transaction)

    def _close(self, messages: Sequence[Message[Any]], transaction: Transaction | None) -> None:
        # Rising fees are not the messages' fault, so that counts as no try.
        receipt = transaction.receipt if transaction and transaction.failure != OUTGROWN else None
        gas_each = math.ceil(receipt.gas_used / len(messages)) if receipt and messages else 0
        hopeless, again = list[Message[Any]](), list[Message[Any]]()
        for message in self._still_wanted(messages, gas_each):
            tries_left = (MAX_WALLET_TRIES if message.by_wallet else MAX_TRIES) - message.tries - 1
            (hopeless if receipt and tries_left <= 0 else again).append(message)
        why = (transaction and transaction.failure) or "the contract passed it over"
        self._end(hopeless, QueueState.FAILED, f"it was sent again and again, and {why}", gas_each)
        self._queue.move(again, QueueState.QUEUED, gas_each=gas_each)

    def _requeue_undone(self) -> None:
        """Queues again what a reorg has undone, if it went deeper than the confirmations."""
        self._view.wait_until_fresh(exact=True)
        landed = self._queue.recently_landed()
        if lost := [m for m in landed if m.verdict(self._view) is not Verdict.LANDED]:
            _log.warning("landed messages are gone from the chain", extra={"count": len(lost)})
            self._queue.move(lost, QueueState.QUEUED)

    def _still_wanted(self, messages: Sequence[Message[Any]], gas_each: int = 0) -> list[Message[Any]]:
        """Marks as landed or failed those that the chain has decided, and returns the others."""
        if not messages:
            return []
        by_verdict: dict[Verdict, list[Message[Any]]] = defaultdict(list)
        for message in messages:
            by_verdict[message.verdict(self._view)].append(message)
        trouble, troubled_at = self._last_trouble
        cause = f": {trouble}" if trouble and troubled_at >= messages[0].accepted_at else ""
        self._end(by_verdict[Verdict.LANDED], QueueState.LANDED, "", gas_each)
        self._end(
            by_verdict[Verdict.BEATEN], QueueState.FAILED, "another of the agent's landed first", gas_each
        )
        self._end(by_verdict[Verdict.TOO_LATE], QueueState.FAILED, MISSED_DEADLINE + cause, gas_each)
        return by_verdict[Verdict.WANTED] + by_verdict[Verdict.UNSEEN]

    def _end(
        self, messages: Sequence[Message[Any]], state: QueueState, reason: str, gas_each: int = 0
    ) -> None:
        if messages:
            self._queue.move(messages, state, block=self._view.head.number, reason=reason, gas_each=gas_each)
            kind, scope = messages[0].kind, messages[0].scope
            self.ended[kind.name, state] += len(messages)
            details = {"kind": kind.name, "scope": scope, "count": len(messages), "reason": reason or None}
            _log.log(logging.WARNING if reason else logging.INFO, "messages %s", state.value, extra=details)

    def _wait_left(self, lane: Lane) -> float:
        """Seconds until one of the lane's messages has waited as long as it may."""
        linger = wait_of(lane.kind, self._linger, lane.deadline - self._view.now())
        # What is left over from a burst goes soon, since no more is likely to come.
        if lane.kind.is_urgent and time.monotonic() - self._full_batch_at < 1:
            linger = min(linger, SHORT_LINGER)
        # A negative wait means that a clock was set back, or that replicas' clocks differ.
        return linger - lane.longest_wait if lane.longest_wait >= 0 else 0

    def _serve(self, lane: Lane) -> None:
        wait_left = self._wait_left(lane)
        if not (has_waited := wait_left <= 0):
            self._next_step = min(self._next_step, time.monotonic() + wait_left)
        if lane.kind.is_urgent:
            self._serve_urgent(lane, has_waited)
        elif has_waited and self._sender.room > KEPT_FOR_URGENT:
            self._serve_unhurried(lane)

    def _serve_urgent(self, lane: Lane, has_waited: bool) -> None:
        """Full batches go at once, and a part-filled one when it has waited."""
        kind, left, full = lane.kind, lane.length, lane.kind.taken_at_once
        while self._sender.room > 0 and left >= (1 if has_waited else full):
            front = self._queue.front_of(lane, full)
            if not front or not self._view.find_round(lane.scope):
                return
            wanted = self._still_wanted(front)
            fitting = kind.fitting(
                wanted, self._sender.prices.most_gas(BATCH_GAS + sum(m.gas for m in wanted))
            )
            revoked = [message for message in fitting if kind.is_revoked(self._view, message)]
            self._end(revoked, QueueState.FAILED, "the wallet no longer accepts its signature")
            left -= len(front) - len(wanted) + len(fitting)
            valid = [message for message in fitting if message not in revoked]
            for batch in kind.batches(self._view, valid) if valid else ():
                self._send(batch, lane.deadline)
            if len(front) == full:
                self._full_batch_at = time.monotonic()
            # Messages behind a full batch may have only just arrived, so they wait their own linger.
            has_waited = has_waited and (len(valid) < len(wanted) or lane.length < full)

    def _serve_unhurried(self, lane: Lane) -> None:
        self._view.wait_until_fresh()
        waiting = self._still_wanted(self._queue.front_of(lane, lane.kind.taken_at_once))
        wanted = [message for message in waiting if message.verdict(self._view) is Verdict.WANTED]
        for batch in lane.kind.batches(self._view, wanted) if wanted else ():
            if self._sender.room <= KEPT_FOR_URGENT:
                return
            try:
                self._send(batch, None)
            except Reverted as error:
                self._view.wait_until_fresh(exact=True)
                if lane.kind.fails_on_revert:
                    self._end(self._still_wanted(batch.messages), QueueState.FAILED, str(error))

    def _send(self, batch: Batch, deadline: int | None) -> None:
        call, messages = self._sender.sized(batch.call), batch.messages
        if len(messages) > 1 and not self._sender.prices.fits_easily(call.gas or 0):
            # The other half stays in the queue.
            for smaller in messages[0].kind.batches(self._view, messages[: len(messages) // 2]):
                self._send(smaller, deadline)
            return
        self._sender.submit(
            call,
            deadline,
            lambda name: self._queue.move(messages, QueueState.SENT, transaction_id=name),
        )
        # A lone transaction may be mined at once, so look for it soon. In a burst that only adds load.
        if len(self._sender.unfinished) == 1 and time.monotonic() - self._full_batch_at > 1:
            self._pause = _SHORTEST_PAUSE
            self._next_look = min(self._next_look, time.monotonic() + self._pause)
