"""The one way that a transaction reaches a chain: signed, stored, and only then broadcast.

No reply to a broadcast is believed. A transaction is over when one of its own hashes has a receipt that is
deep enough, and until then it is sent again, at a higher fee, or at a fresh nonce if its own was taken.
"""

import logging
import secrets
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, Self

from eth_account import Account

from sealcast.chain.calls import Call, Receipt, Reverted, estimate_gas, simulate
from sealcast.chain.networks import LOCAL_CHAIN_ID, TRANSACTION_GAS_CAP
from sealcast.chain.rpc import Block, Rpc, RpcError, RpcUnavailable
from sealcast.chain.sending.fees import GWEI, Fees, market_fees, raised_fees
from sealcast.chain.sending.outbox import Attempt, Outbox, Transaction
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, to_hex
from sealcast.support.database import Database, DatabaseUnavailable, open_database

# What Polygon's pools guarantee an account, and take in one transaction after its own fields.
MAX_UNMINED = 16
MAX_CALL_BYTES = 127 * 1024
PUBLIC_CONFIRMATIONS = 5
_TRANSFER_GAS = 21_000
_QUOTE_SECONDS = 1.0
# The arena would take a second copy of these, so their callers look at the chain and decide again.
_TAKEN_TWICE = ("openRound", "createLeague")

_log = logging.getLogger(__name__)


class _Reply(Enum):
    TAKEN = auto()
    KNOWN = auto()
    UNDERPRICED = auto()
    NO_FUNDS = auto()
    INVALID = auto()
    UNCLEAR = auto()


_NODE_WORDS = {
    _Reply.NO_FUNDS: ("insufficient funds",),
    _Reply.KNOWN: ("already known", "already imported", "known transaction"),
    _Reply.UNDERPRICED: ("underpriced", "below minimum", "less than block base fee"),
    _Reply.INVALID: ("oversized data", "intrinsic gas", "block gas limit", "gas limit too high", "data gas"),
}


class CannotPay(SealcastError):
    """Nothing was sent: the wallet is short, or gas costs more than the cap."""


@dataclass(frozen=True, slots=True)
class SendPolicy:
    max_fee_gwei: float = 1000
    confirmations: int | None = None  # blocks, counting its own; by default 1 on a local chain, else 5
    resend_after: float = 6  # seconds without being mined
    patience: float = 600  # seconds that `transact` waits with nothing mined


@dataclass(frozen=True, slots=True)
class _Quote:
    head: Block
    fees: Fees
    balance: int
    nonce: int
    made_at: float


class Sender:
    """A `Transactor`. Callers that cannot wait use `submit`, and call `advance` often."""

    def __init__(
        self, rpc: Rpc, key: bytes, store: Database | None = None, policy: SendPolicy | None = None
    ) -> None:
        self.rpc, self.policy = rpc, policy or SendPolicy()
        self._account = Account.from_key(key)
        self.address: Address = self._account.address
        self._chain_id = rpc.chain_id()
        usual = 1 if self._chain_id == LOCAL_CHAIN_ID else PUBLIC_CONFIRMATIONS
        self.confirmations = self.policy.confirmations or usual
        self.fee_cap = int(self.policy.max_fee_gwei * GWEI)
        self.problem = ""  # why the oldest transaction is held up, if that is known
        self.counts: Counter[str] = Counter()
        self._own_store = None if store else open_database(None)
        database = store or self._own_store
        assert database is not None
        self._outbox = Outbox(database, self._chain_id, self.address)
        self.role = f"sender {self._outbox.account}"  # processes that share a store must hold this to send
        self._lock = threading.RLock()
        self._unfinished: dict[str, Transaction] = {}
        self._awaited: set[str] = set()
        self._quote: _Quote | None = None
        self._gap_since: float | None = None
        self._out_of_step = False
        self.reload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._own_store:
            self._own_store.close()

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        """Sends them without waiting for each, so none may depend on another unless it names its gas."""
        started: list[Transaction] = []
        try:
            self._see_through(calls, started)
        finally:
            with self._lock:
                self._awaited -= {transaction.id for transaction in started}
        return [self._outcome(transaction) for transaction in started]

    @property
    def unfinished(self) -> list[Transaction]:
        with self._lock:
            return sorted(self._unfinished.values(), key=lambda transaction: transaction.nonce)

    @property
    def room(self) -> int:
        """How many more transactions a node's pool is sure to keep."""
        return MAX_UNMINED - sum(transaction.receipt is None for transaction in self.unfinished)

    def reload(self) -> None:
        """Takes up what the store holds, as after a crash or another replica's turn."""
        with self._lock:
            stored = {transaction.id: transaction for transaction in self._outbox.load()}
            for known in self._unfinished.values():
                if known.id in stored:
                    known.nonce, known.attempts = stored[known.id].nonce, stored[known.id].attempts
                    stored[known.id] = known
            self._unfinished, self._out_of_step = stored, False

    def sized(self, call: Call) -> Call:
        """With its gas limit. Raises `Reverted`, before anything is spent, if the estimate fails."""
        if len(call.data) > MAX_CALL_BYTES:
            raise SealcastError(f"{call.label} takes {len(call.data):,} bytes; nodes take {MAX_CALL_BYTES:,}")
        if call.gas:
            return call
        estimate = estimate_gas(self.rpc, call, self.address)
        return replace(call, gas=max(estimate, min(estimate * 5 // 4, TRANSACTION_GAS_CAP)))

    def submit(
        self, call: Call, deadline: int | None = None, also: Callable[[str], None] | None = None
    ) -> Transaction:
        """Stores and broadcasts the call. `also` gets its id, and writes in the same store transaction."""
        call = self.sized(call)
        with self._lock:
            quote = self._quote_for(call)
            transaction = Transaction(secrets.token_hex(16), call, 0, deadline)
            self._start(transaction, self._next_nonce(quote.nonce), quote.fees, quote.head, also)
            return transaction

    def advance(self) -> list[Transaction]:
        """Looks at the chain once, does what is due, and returns the transactions that have just ended."""
        with self._lock:
            self._quote = None
            if self._out_of_step:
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
                self._outbox.remove(ended)
                for transaction in ended:
                    del self._unfinished[transaction.id]
            return ended

    def _see_through(self, calls: Sequence[Call], started: list[Transaction]) -> None:
        # A call that an earlier run or a time-out left on its way is waited for, not made twice.
        with self._lock:
            left = {(t.call.to, t.call.data): t for t in self.unfinished if t.id not in self._awaited}
        to_send: deque[Transaction | Call] = deque(
            left.pop(key) if (key := (call.to, call.data)) in left else self.sized(call) for call in calls
        )
        ended, pause, give_up = 0, 0.002, time.monotonic() + self.policy.patience
        while True:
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
            if (now_ended := sum(transaction.finished for transaction in started)) == len(calls):
                return
            if now_ended > ended:
                ended, pause, give_up = now_ended, 0.002, time.monotonic() + self.policy.patience
            elif time.monotonic() > give_up:
                label = next((t.call for t in started if not t.finished), calls[-1]).label
                why = self.problem or "the chain has not taken it"
                raise SealcastError(f"{label} is not confirmed yet, and may still land: {why}")
            time.sleep(pause)
            pause = min(1.0, pause * 1.4)

    def _outcome(self, transaction: Transaction) -> Receipt:
        if transaction.receipt and not transaction.failure:
            return transaction.receipt
        simulate(self.rpc, transaction.call, self.address)
        raise Reverted(transaction.call.label, transaction.failure)

    def _quote_for(self, call: Call) -> _Quote:
        """Calls that are submitted in a row share one, which spares the node four requests each."""
        quote, self._quote = self._quote, None
        if not quote or time.monotonic() - quote.made_at > _QUOTE_SECONDS:
            if (head := self.rpc.block()).base_fee >= self.fee_cap:
                raise CannotPay(self._above_cap(head))
            fees = market_fees(self.rpc, self._chain_id, head, self.fee_cap)
            quote = _Quote(head, fees, self.rpc.balance(self.address), self._pool_nonce(), time.monotonic())
        if (balance := quote.balance) < (needed := (call.gas or 0) * quote.fees.max_fee):
            raise CannotPay(
                f"{self.address} cannot pay for {call.label}: it has {balance / 1e18:.6g} of the chain's "
                f"coin and needs {needed / 1e18:.6g} for gas"
            )
        self._quote = quote
        return quote

    def _above_cap(self, head: Block) -> str:
        return f"gas costs {head.base_fee / GWEI:.6g} gwei, above the cap of {self.fee_cap / GWEI:.6g}"

    def _pool_nonce(self) -> int:
        return self.rpc.number("eth_getTransactionCount", self.address, "pending")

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
            self._out_of_step = True
            raise
        self._unfinished[transaction.id], transaction.displaced_at = transaction, None
        self._note("sent", transaction)
        self._broadcast(transaction, head)

    def _follow(self, transaction: Transaction, head: Block) -> None:
        """Its nonce is spent, by one of its attempts or by a stranger to this store."""
        if transaction.receipt and not self._is_deep(transaction.receipt, head):
            return
        for attempt in reversed(transaction.attempts):
            if reply := self.rpc.call("eth_getTransactionReceipt", to_hex(attempt.hash)):
                receipt = transaction.receipt = Receipt.from_rpc(reply)
                transaction.displaced_at = None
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
        if transaction.call.label in _TAKEN_TWICE:
            self._finish(transaction, "its nonce was spent elsewhere, perhaps on the same thing")
            return
        try:
            simulate(self.rpc, transaction.call, self.address)
        except Reverted as error:
            self._finish(transaction, error.reason)
            return
        fees = market_fees(self.rpc, self._chain_id, head, self.fee_cap)
        self._start(transaction, self._next_nonce(self._pool_nonce()), fees, head)

    def _fill_gaps(self, spent: int, waiting: list[Transaction], head: Block) -> None:
        """A reorg deeper than the confirmations frees nonces below ours, which would block them for ever."""
        if waiting[0].nonce == spent:
            self._gap_since = None
            return
        self._gap_since = self._gap_since or time.monotonic()
        if self._is_due(self._gap_since):
            fees = market_fees(self.rpc, self._chain_id, head, self.fee_cap)
            for nonce in range(spent, min(waiting[0].nonce, spent + MAX_UNMINED)):
                self._start(
                    Transaction(secrets.token_hex(16), self._nothing(), nonce, None), nonce, fees, head
                )

    def _resend(self, transaction: Transaction, head: Block) -> bool:
        """False if there is no point in trying the later ones."""
        last = transaction.attempts[-1]
        passed_over = 0 <= transaction.sent_in_block < head.number
        cancels = last.cancels
        if transaction.deadline is not None and head.time >= transaction.deadline:
            cancels = cancels or "it was not mined before its deadline"
        if cancels == last.cancels:
            reply = self._broadcast(transaction, head)
            if reply is _Reply.NO_FUNDS:
                return False
            # A chain that has stopped mines nothing at any price, so waiting alone raises no offer.
            outbid = reply is _Reply.UNDERPRICED or (passed_over and reply in (_Reply.KNOWN, _Reply.TAKEN))
            if reply is _Reply.INVALID and not cancels:
                cancels = self.problem
            elif last.fees.max_fee > head.base_fee and not outbid:
                return True
        market = market_fees(self.rpc, self._chain_id, head, self.fee_cap)
        fees = raised_fees(last.fees, market, self.fee_cap)
        if fees or cancels != last.cancels:
            call = self._nothing() if cancels else transaction.call
            attempt = replace(self._sign(call, transaction.nonce, fees or last.fees), cancels=cancels)
            try:
                self._outbox.add_attempt(transaction, attempt)
            except DatabaseUnavailable:
                self._out_of_step = True
                raise
            self._note("raised" if cancels == last.cancels else "cancelled", transaction)
            self._broadcast(transaction, head)
        if head.base_fee >= self.fee_cap:
            self.problem = self._above_cap(head)
        return True

    def _broadcast(self, transaction: Transaction, head: Block) -> _Reply:
        transaction.sent_at, transaction.sent_in_block = time.monotonic(), head.number
        try:
            self.rpc.call("eth_sendRawTransaction", to_hex(transaction.attempts[-1].signed))
        except RpcUnavailable:
            self.problem, transaction.sent_at = "no node answered its broadcast", None
            return _Reply.UNCLEAR
        except RpcError as error:
            said = error.message.lower()
            matches = (reply for reply, words in _NODE_WORDS.items() if any(w in said for w in words))
            reply = next(matches, _Reply.UNCLEAR)
            self.problem = "" if reply is _Reply.KNOWN else str(error)
            return reply
        self.problem = ""
        return _Reply.TAKEN

    def _sign(self, call: Call, nonce: int, fees: Fees) -> Attempt:
        fields: dict[str, Any] = {"chainId": self._chain_id, "nonce": nonce, "gas": call.gas, "value": 0}
        fields |= {"maxFeePerGas": fees.max_fee, "maxPriorityFeePerGas": fees.tip, "data": call.data}
        signed = self._account.sign_transaction(fields | ({"to": call.to} if call.to else {}))
        return Attempt(bytes(signed.raw_transaction), fees)

    def _nothing(self) -> Call:
        return Call(self.address, b"", "an empty transfer", _TRANSFER_GAS)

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
