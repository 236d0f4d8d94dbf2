"""The one way that a transaction reaches a chain: signed, stored, and only then broadcast.

A node's reply to a broadcast proves nothing. A transaction is finished only when one of its attempts has a
receipt with enough confirmations. Until then it is sent again: at a higher fee if it is being passed over,
at a lower one if the node refuses so high an offer, or at a fresh nonce if another transaction took its own.
One that can no longer be mined is cancelled, so that it holds up no other.
"""

import logging
import secrets
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from tenacity import RetryError, Retrying, retry_if_result, stop_after_delay, wait_exponential

from sealcast.chain.calls import Call, Receipt, Reverted, find_receipt, simulate
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Block, Rpc, RpcError, RpcUnavailable
from sealcast.chain.sending.fees import GWEI, Fees
from sealcast.chain.sending.outbox import Attempt, Outbox, Transaction
from sealcast.chain.sending.pricing import Prices
from sealcast.chain.sending.refusals import TRANSFER_GAS, Broadcast, OverFeeLimit, sign
from sealcast.chain.sending.spending import Ledger
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.signing import address_of_key
from sealcast.support.database import Database, DatabaseUnavailable, open_database

MAX_UNMINED = 16  # transactions that Polygon's pools are sure to keep for one account
MAX_CALL_BYTES = 127 * 1024  # they take 128 KB a transaction, and its other fields need room
PUBLIC_CONFIRMATIONS = 5
OUTGROWN = "fees rose until it was too large for the node's fee limit"

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class SendPolicy:
    max_fee_gwei: float = 1000
    confirmations: int | None = None  # blocks, counting its own; by default 1 on a local chain, else 5
    resend_after: float = 6  # seconds without being mined
    patience: float = 600  # seconds that `transact` waits with nothing mined


class Sender:
    """A `Transactor`. Callers that cannot wait use `submit`, and call `advance` often."""

    def __init__(
        self, rpc: Rpc, key: bytes, store: Database | None = None, policy: SendPolicy | None = None
    ) -> None:
        self.rpc, self.policy = rpc, policy or SendPolicy()
        self._key = key
        self.address: Address = address_of_key(key)
        self._chain_id = rpc.chain_id()
        usual = 1 if self._chain_id == LOCAL_CHAIN_ID else PUBLIC_CONFIRMATIONS
        self.confirmations = self.policy.confirmations or usual
        self.prices = Prices(rpc, self._chain_id, self.address, int(self.policy.max_fee_gwei * GWEI))
        self.problem = ""  # why the oldest transaction is held up, if that is known
        self.counts: Counter[str] = Counter()
        self._own_store = None if store else open_database(None)
        database = store or self._own_store
        assert database is not None
        self._outbox = Outbox(database, self._chain_id, self.address)
        self._database, self.ledger = database, Ledger(database, self._outbox.account)
        self.role = f"sender {self._outbox.account}"  # processes that share a store must hold this to send
        self._lock = threading.RLock()
        self._unfinished: dict[str, Transaction] = {}
        self._awaited: set[str] = set()
        self._gap_since: float | None = None
        self._must_reload = False  # a write to the store failed, and may have taken effect all the same
        self.reload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._own_store:
            self._own_store.close()

    def without_store(self) -> "Sender":
        """Another sender with this key, for an urgent call that is safe to repeat, if the store fails."""
        return Sender(self.rpc, self._key, None, self.policy)

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        """Sends them without waiting for each, so none may depend on another unless it names its gas.

        A call that had to be split has a receipt for each part. One that is too large for the node and cannot
        be split raises `OverFeeLimit`, once the others are mined.
        """
        to_send, too_large = self._plan(calls)
        started: list[Transaction] = []
        try:
            self._send_and_wait(to_send, started)
        finally:
            with self._lock:
                self._awaited -= {transaction.id for transaction in started}
        receipts = [self._outcome(transaction) for transaction in started]
        if too_large:
            raise too_large
        return receipts

    @property
    def fee_cap(self) -> int:
        """The most to pay for a unit of gas, in wei."""
        return self.prices.cap

    @property
    def unfinished(self) -> list[Transaction]:
        with self._lock:
            return sorted(self._unfinished.values(), key=lambda transaction: transaction.nonce)

    @property
    def room(self) -> int:
        """How many more transactions a node's pool is sure to keep."""
        return MAX_UNMINED - sum(transaction.receipt is None for transaction in self.unfinished)

    def reload(self) -> None:
        """Reads the unfinished transactions from the store, which a crash or another replica left there."""
        with self._lock:
            stored = {transaction.id: transaction for transaction in self._outbox.load()}
            for known in self._unfinished.values():
                if known.id in stored:
                    known.nonce, known.attempts = stored[known.id].nonce, stored[known.id].attempts
                    stored[known.id] = known
            self._unfinished, self._must_reload = stored, False

    def sized(self, call: Call) -> Call:
        """The call with a gas limit. Raises `Reverted`, before anything is spent, if the estimate fails."""
        if len(call.data) > MAX_CALL_BYTES:
            raise SealcastError(f"{call.label} takes {len(call.data):,} bytes; nodes take {MAX_CALL_BYTES:,}")
        return call if call.gas else replace(call, gas=self.prices.gas_for(call))

    def submit(
        self, call: Call, deadline: int | None = None, also: Callable[[str], None] | None = None
    ) -> Transaction:
        """Stores and broadcasts the call. `also` gets its id, and writes in the same store transaction."""
        call = self.sized(call)
        with self._lock:
            quote, fees = self.prices.first_offer(call)
            transaction = Transaction(secrets.token_hex(16), call, 0, deadline)
            self._start(transaction, self._next_nonce(quote.nonce), fees, quote.head, also)
            return transaction

    def advance(self) -> list[Transaction]:
        """Looks at the chain once, does what is due, and returns the transactions that have just ended."""
        with self._lock:
            self.prices.forget()
            if self._must_reload:
                self.reload()
            if not (transactions := self.unfinished):
                self.problem = ""
                return []
            head = self.rpc.block()
            spent = self.rpc.number("eth_getTransactionCount", self.address, "latest")
            for transaction in [t for t in transactions if not t.finished]:
                if transaction.nonce < spent:
                    self._follow(transaction, head)
                elif transaction.receipt or transaction.displaced_at:
                    self._note("reorg", transaction)
                    transaction.receipt = transaction.displaced_at = transaction.sent_at = None
                    transaction.sent_in_block = -1
            if waiting := [t for t in self.unfinished if t.nonce >= spent and not t.finished]:
                self._fill_gaps(spent, waiting, head)
                for transaction in waiting:
                    if self._is_due(transaction.sent_at) and not self._resend(transaction, head):
                        break
            else:
                self.problem = ""
            if ended := [transaction for transaction in self.unfinished if transaction.finished]:
                with self._database.transaction():
                    self._outbox.remove(ended)
                    receipts = [transaction.receipt for transaction in ended if transaction.receipt]
                    self.ledger.add(sum(each.gas_used * each.gas_price for each in receipts), head.time)
                for transaction in ended:
                    del self._unfinished[transaction.id]
            return ended

    def _plan(self, calls: Sequence[Call]) -> tuple[deque[Transaction | Call], OverFeeLimit | None]:
        # A call that an earlier run or a time-out left on its way is waited for, not made twice.
        with self._lock:
            left = {(t.call.to, t.call.data): t for t in self.unfinished if t.id not in self._awaited}
        to_send, unplanned, too_large = deque[Transaction | Call](), deque(calls), None
        while unplanned:
            call = unplanned.popleft()
            if earlier := left.pop((call.to, call.data), None):
                to_send.append(earlier)
                continue
            call = self.sized(call)
            if call.split and not self.prices.fits_easily(call.gas or 0):
                unplanned.extendleft(reversed(call.split()))
            elif objection := self.prices.objection(call):
                too_large = too_large or OverFeeLimit(objection)
            else:
                to_send.append(call)
        return to_send, too_large

    def _send_and_wait(self, to_send: deque[Transaction | Call], started: list[Transaction]) -> None:
        calls = [each.call if isinstance(each, Transaction) else each for each in to_send]
        # Patience starts afresh whenever one of the calls finishes.
        until_progress = Retrying(
            retry=retry_if_result(lambda now_finished: now_finished == finished),
            wait=wait_exponential(0.002, max=1, exp_base=1.4),
            stop=stop_after_delay(self.policy.patience),
        )
        finished = 0
        while finished < len(calls):
            try:
                finished = until_progress(self._send_more, to_send, started)
            except RetryError:
                label = next((t.call for t in started if not t.finished), calls[-1]).label
                why = self.problem or "the chain has not taken it"
                raise SealcastError(f"{label} is not confirmed yet, and may still land: {why}") from None

    def _send_more(self, to_send: deque[Transaction | Call], started: list[Transaction]) -> int:
        """Starts as many as the pool has room for, and returns how many of all those started are finished."""
        try:
            with self._lock:
                while to_send and (self.room > 0 or isinstance(to_send[0], Transaction)):
                    first = to_send[0]
                    started.append(first if isinstance(first, Transaction) else self.submit(first))
                    self._awaited.add(started[-1].id)
                    to_send.popleft()
                self.advance()
        except (RpcUnavailable, RpcError) as error:
            if not started:
                raise
            self.problem = str(error)
        return sum(transaction.finished for transaction in started)

    def _outcome(self, transaction: Transaction) -> Receipt:
        if transaction.receipt and not transaction.failure:
            return transaction.receipt
        if transaction.failure == OUTGROWN:
            objection = self.prices.objection(transaction.call)
            raise OverFeeLimit(objection or f"{transaction.call.label} was cancelled: {OUTGROWN}")
        simulate(self.rpc, transaction.call, self.address)
        raise Reverted(transaction.call.label, transaction.failure)

    def _next_nonce(self, known: int) -> int:
        return max([known, *(transaction.nonce + 1 for transaction in self._unfinished.values())])

    def _start(
        self,
        transaction: Transaction,
        nonce: int,
        fees: Fees,
        head: Block,
        also: Callable[[str], None] | None = None,
    ) -> None:
        try:
            self._outbox.start(transaction, nonce, self._sign(transaction.call, nonce, fees), also)
        except DatabaseUnavailable:
            self._must_reload = True
            raise
        self._unfinished[transaction.id], transaction.displaced_at = transaction, None
        self._note("sent", transaction)
        self._broadcast(transaction, head)

    def _follow(self, transaction: Transaction, head: Block) -> None:
        """Finds out what spent its nonce: one of its attempts, or a transaction that was sent elsewhere."""
        if transaction.receipt and not self._is_deep(transaction.receipt, head):
            return
        for attempt in reversed(transaction.attempts):
            if receipt := find_receipt(self.rpc, attempt.hash):
                transaction.receipt, transaction.displaced_at = receipt, None
                if self._is_deep(receipt, head):
                    self.counts["gas"] += receipt.gas_used
                    failure = "" if receipt.succeeded else "it failed when mined"
                    self._finish(transaction, attempt.cancels or failure)
                return
        transaction.receipt = None
        # A node can show the nonce before it shows the receipt, so one look proves nothing.
        transaction.displaced_at = transaction.displaced_at or time.monotonic()
        if self._is_due(transaction.displaced_at):
            deep_block = hex(max(0, head.number + 1 - self.confirmations))
            if self.rpc.number("eth_getTransactionCount", self.address, deep_block) > transaction.nonce:
                self._move_to_fresh_nonce(transaction, head)

    def _move_to_fresh_nonce(self, transaction: Transaction, head: Block) -> None:
        self._note("displaced", transaction)
        if transaction.attempts[-1].cancels or not transaction.call.data:
            self._finish(transaction, transaction.attempts[-1].cancels)
            return
        if not transaction.call.repeatable:
            self._finish(transaction, "its nonce was spent elsewhere, perhaps on the same thing")
            return
        try:
            simulate(self.rpc, transaction.call, self.address)
        except Reverted as error:
            self._finish(transaction, error.reason)
            return
        quote = self.prices.quote()
        self._start(transaction, self._next_nonce(quote.nonce), quote.fees, head)

    def _fill_gaps(self, spent: int, waiting: list[Transaction], head: Block) -> None:
        """A reorg deeper than the confirmations frees nonces below ours, which would block them for ever."""
        if waiting[0].nonce == spent:
            self._gap_since = None
            return
        self._gap_since = self._gap_since or time.monotonic()
        if self._is_due(self._gap_since):
            fees = self.prices.quote().fees
            for nonce in range(spent, min(waiting[0].nonce, spent + MAX_UNMINED)):
                self._start(
                    Transaction(secrets.token_hex(16), self._empty_transfer(), nonce, None), nonce, fees, head
                )

    def _resend(self, transaction: Transaction, head: Block) -> bool:
        """Sends it again, repriced or cancelled if need be. False if the wallet cannot pay for any more."""
        last, reply = transaction.attempts[-1], None
        passed_over = 0 <= transaction.sent_in_block < head.number
        cancels = last.cancels
        if transaction.deadline is not None and head.time >= transaction.deadline:
            cancels = cancels or "it was not mined before its deadline"
        if cancels == last.cancels:
            reply = self._broadcast(transaction, head)
            if reply is Broadcast.NO_FUNDS:
                return False
            # Only new blocks that leave it out show that the fee is too low: the chain may have stopped.
            misjudged = reply in (Broadcast.UNDERPRICED, Broadcast.OVER_FEE_LIMIT) or (
                passed_over and reply in (Broadcast.KNOWN, Broadcast.TAKEN)
            )
            if reply is Broadcast.INVALID and not cancels:
                cancels = self.problem
            elif last.fees.max_fee > head.base_fee and not misjudged:
                return True
        was_refused, call = reply is Broadcast.OVER_FEE_LIMIT, transaction.call
        try:
            fees = self.prices.next_offer(
                self._empty_transfer() if cancels else call, last, head, was_refused
            )
        except OverFeeLimit:
            # Left in the pool, it would hold up every later nonce, perhaps a baseline's.
            cancels = cancels or OUTGROWN
            fees = self.prices.next_offer(self._empty_transfer(), last, head, was_refused)
        if fees or cancels != last.cancels:
            attempt = self._sign(
                self._empty_transfer() if cancels else call, transaction.nonce, fees or last.fees
            )
            try:
                self._outbox.add_attempt(transaction, replace(attempt, cancels=cancels))
            except DatabaseUnavailable:
                self._must_reload = True
                raise
            repriced = "lowered" if was_refused else "raised"
            self._note(repriced if cancels == last.cancels else "cancelled", transaction)
            self._broadcast(transaction, head)
        self.problem = self.prices.above_cap(head) or self.problem
        return True

    def _broadcast(self, transaction: Transaction, head: Block) -> Broadcast:
        last = transaction.attempts[-1]
        transaction.sent_at, transaction.sent_in_block = time.monotonic(), head.number
        try:
            self.rpc.call("eth_sendRawTransaction", to_hex(last.signed))
        except RpcUnavailable:
            self.problem, transaction.sent_at = "no node answered its broadcast", None
            return Broadcast.UNCLEAR
        except RpcError as error:
            reply = Broadcast.of(error)
            if reply is Broadcast.OVER_FEE_LIMIT and not last.cancels:
                self.prices.limit.learn(error, (transaction.call.gas or 0) * last.fees.max_fee)
                transaction.sent_at = None  # It is in no pool, so there is nothing to wait for.
            self.problem = "" if reply is Broadcast.KNOWN else str(error)
            return reply
        self.problem = ""
        return Broadcast.TAKEN

    def _sign(self, call: Call, nonce: int, fees: Fees) -> Attempt:
        return Attempt(sign(self._key, self._chain_id, call, nonce, fees), fees)

    def _empty_transfer(self) -> Call:
        return Call(self.address, b"", "an empty transfer", TRANSFER_GAS)

    def _finish(self, transaction: Transaction, failure: str) -> None:
        transaction.finished, transaction.failure = True, failure
        self._note("failed" if failure else "confirmed", transaction)

    def _is_deep(self, receipt: Receipt, head: Block) -> bool:
        return max(head.number, receipt.block) - receipt.block + 1 >= self.confirmations

    def _is_due(self, since: float | None) -> bool:
        return since is None or time.monotonic() - since >= self.policy.resend_after

    def _note(self, event: str, transaction: Transaction) -> None:
        self.counts[event] += 1
        tx_hash = transaction.receipt.tx_hash if transaction.receipt else transaction.attempts[-1].hash
        details = {"call": transaction.call.label, "nonce": transaction.nonce, "tx": to_hex(tx_hash)}
        _log.info("transaction %s", event, extra=details | {"reason": transaction.failure or None})
