"""Turns the queue into transactions. The chain's own logs, never a receipt, say that a message has landed."""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sealcast.chain.anvil import TRANSACTION_GAS_CAP
from sealcast.chain.contract import Call, Reverted, estimate_gas
from sealcast.chain.outbox import Transaction
from sealcast.chain.sender import MAX_CALL_BYTES, MAX_UNMINED, Sender
from sealcast.errors import SealcastError
from sealcast.protocol.types import MAX_BATCH, Opening, SignedCommit
from sealcast.relayer.admission import BATCH_GAS
from sealcast.relayer.intake import wallet_may_enter
from sealcast.relayer.messages import (
    MISSED_DEADLINE,
    WALLET_CHECK_GAS,
    Kind,
    Message,
    SignedRegistration,
    Standing,
    State,
    commit_size,
    standing_of,
)
from sealcast.relayer.queue import Line, Queue
from sealcast.relayer.view import STALE_SECONDS, ChainView

ROLE = "batcher"
MAX_TRIES = 3
LAST_MINUTES = 120
SHORT_LINGER = 0.25
# A reveal has no deadline and repeats its whole batch's entries, so it waits longer for company.
REVEAL_LINGER_FACTOR = 10
REVEALS_AT_ONCE = 2000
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
                while self._still_wanted(self._queue.front_of(line, MAX_BATCH)) is not None:
                    pass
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
        problem = ""
        try:
            self.step()
        except SealcastError as error:
            problem = str(error)
        except Exception:
            problem = "the batcher failed unexpectedly"
            _log.exception(problem)
        if problem and problem != self.problem:
            _log.warning("cannot send", extra={"reason": problem})
        self.problem = problem or self._sender.problem
        if self.problem:
            self._last_trouble = (self.problem, self._view.head.time)
        return not problem

    def _lead(self) -> bool:
        was_leading, self.is_leading, database = self.is_leading, False, self._queue.database
        # A replica that cannot see the chain makes way for one that can.
        if self._view.age > STALE_SECONDS:
            database.release(ROLE)
            raise SealcastError(self._view.problem or "the node does not answer")
        if not database.hold(ROLE):
            return False
        if not was_leading or database.connections != self._connections:
            self._sender.reload()
            self._reorgs_checked, self._connections = -1, database.connections
            _log.info("this replica sends", extra={"unfinished": len(self._sender.unfinished)})
        self.is_leading = True
        return True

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
            messages = self._queue.carried_by(name)
            gas_each = -(-receipt.gas_used // len(messages)) if receipt and messages else 0
            with self._queue.database.transaction():
                missed = self._still_wanted(messages, gas_each) or []
                is_hopeless = [bool(gas_each) and message.tries + 1 >= MAX_TRIES for message in missed]
                why = (transaction and transaction.failure) or "the contract passed it over"
                self._end(
                    [message for message, hopeless in zip(missed, is_hopeless, strict=True) if hopeless],
                    State.FAILED,
                    f"it was sent {MAX_TRIES} times, and {why}",
                    gas_each,
                )
                again = [
                    message for message, hopeless in zip(missed, is_hopeless, strict=True) if not hopeless
                ]
                self._queue.move(again, State.QUEUED, gas_each=gas_each)

    def _take_back_lost(self) -> None:
        """After a reorg deeper than the confirmations."""
        landed = self._queue.recently_landed()
        if lost := [m for m in landed if standing_of(self._view, m) is not Standing.LANDED]:
            _log.warning("landed messages are gone from the chain", extra={"count": len(lost)})
            self._queue.move(lost, State.QUEUED)

    def _still_wanted(self, messages: Sequence[Message], gas_each: int = 0) -> list[Message] | None:
        """Ends those that the chain has decided, and returns the others; None if there were no messages."""
        if not messages:
            return None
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
            wanted = self._still_wanted(front) or []
            batch = _fitting(wanted)
            refused = [m for m in batch if m.by_wallet and not wallet_may_enter(self._view, _commit(m))]
            self._end(refused, State.FAILED, "the wallet no longer accepts its signature")
            left -= len(front) - len(wanted) + len(batch)
            if batch := [message for message in batch if message not in refused]:
                self._send(batch, self._commit_call(line.scope, batch), line.deadline)
            if len(front) == MAX_BATCH:
                self._full_batch_at = time.monotonic()
            # A part-filled batch that came after this turn began gets its own time to fill.
            has_waited = has_waited and (len(batch) < len(wanted) or line.length < MAX_BATCH)

    def _commit_call(self, round_id: int, batch: Sequence[Message]) -> Call:
        """A node takes longer to estimate a batch than to mine it, so it is asked only after a failure."""
        call = self._view.arena.commit(round_id, map(_commit, batch))
        gas = BATCH_GAS + sum(message.gas for message in batch)
        if any(message.tries for message in batch):
            estimate = estimate_gas(self._view.rpc, call, self._sender.address)
            gas = max(gas, estimate * 5 // 4 + WALLET_CHECK_GAS * sum(m.by_wallet for m in batch))
        return replace(call, gas=min(gas, TRANSACTION_GAS_CAP))

    def _serve_others(self, line: Line) -> None:
        self._view.wait_until_fresh()
        count = REVEALS_AT_ONCE if line.kind is Kind.REVEAL else MAX_UNMINED
        waiting = self._still_wanted(self._queue.front_of(line, count)) or []
        with self._view.lock:
            wanted = [message for message in waiting if standing_of(self._view, message) is Standing.WANTED]
            loads = self._reveal_calls(wanted) if line.kind is Kind.REVEAL else self._register_calls(wanted)
        for messages, call in loads:
            if self._sender.room <= KEPT_FOR_COMMITS:
                return
            try:
                self._send(messages, call, None)
            except Reverted as error:
                self._view.wait_until_fresh(exact=True)
                # A reveal that was checked can be refused only by a node that lags, so it stays in line.
                if line.kind is Kind.REGISTRATION:
                    self._end(self._still_wanted(messages) or [], State.FAILED, str(error))

    def _reveal_calls(self, messages: Sequence[Message]) -> list[tuple[list[Message], Call]]:
        if not messages:
            return []
        past, arena = self._view.round(messages[0].scope)[1], self._view.arena
        by_batch: dict[bytes, list[Message]] = defaultdict(list)
        for message in messages:
            by_batch[past.entries[message.agent].batch_id].append(message)
        # Only settling opens a forfeited entry, and it spares the keeper a transaction.
        make_call = arena.settle if past.resolved else arena.reveal
        loads = []
        for batch_id, group in by_batch.items():
            openings = [
                (past.entries[m.agent].index, m.content) for m in group if isinstance(m.content, Opening)
            ]
            loads.append((group, make_call(past.round.id, past.packed_batch(batch_id), openings)))
        return loads

    def _register_calls(self, messages: Sequence[Message]) -> list[tuple[list[Message], Call]]:
        loads = []
        for message in messages:
            assert isinstance(message.content, SignedRegistration)
            publisher = self._view.publisher(message.scope)
            loads.append(
                ([message], publisher.register(message.content.registration, message.content.signature))
            )
        return loads

    def _send(self, messages: Sequence[Message], call: Call, deadline: int | None) -> None:
        self._sender.submit(
            call, deadline, lambda name: self._queue.move(messages, State.SENT, transaction_id=name)
        )
        # A chain that mines at once is worth a quick look; one that is busy with ours is not.
        if len(self._sender.unfinished) == 1 and time.monotonic() - self._full_batch_at > 1:
            self._pause = _SHORTEST_PAUSE
            self._next_look = min(self._next_look, time.monotonic() + self._pause)


def _fitting(messages: Sequence[Message]) -> list[Message]:
    """As many from the front as one transaction holds, by gas and by size."""
    gas, size = BATCH_GAS, 256
    for count, message in enumerate(messages):
        gas, size = gas + message.gas, size + commit_size(_commit(message))
        if gas > TRANSACTION_GAS_CAP or size > MAX_CALL_BYTES:
            return list(messages[:count])
    return list(messages)


def _commit(message: Message) -> SignedCommit:
    assert isinstance(message.content, SignedCommit)
    return message.content
