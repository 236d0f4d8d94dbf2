"""A local chain that survives a crash: Anvil executes, and nobody sees a block before it is on disk.

Anvil mines only when told to: once for each transaction, and once when the latest block is asked for and
the clock has moved on. So the chain keeps real time, and mining the journal again gives the same chain.
That lets a new Anvil take over at any moment, as one does whenever the last has grown.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sealcast.chain.rpc import RpcError
from sealcast.errors import BadInput, SealcastError
from sealcast.local.chain_clock import ChainClock, disagreement
from sealcast.local.chain_store import ChainStore, Checkpoint, Json, Step
from sealcast.local.executor import FUNDS, KEPT_STATES, Executor, Unfinished, genesis
from sealcast.local.node_gate import MAX_REPLY_BYTES, OVER_LIMIT
from sealcast.local.private_anvil import Intruded
from sealcast.protocol.primitives import Address, from_hex, to_hex
from sealcast.support.database import open_database
from sealcast.support.times import HOUR

T = TypeVar("T")

# Each checkpoint is stored when the next is taken. A new Anvil mines the blocks since then again, and so has
# the recent states that readers ask for.
BLOCKS_BETWEEN_CHECKPOINTS = KEPT_STATES
# Anvil keeps all that it has read, and copies it for each block. One that has read this much is replaced.
MOST_READS = 10_000
# A call that reads much from disk does so in turns, between which others can use the chain.
READS_A_TURN, _MOST_TURNS = 200, 200
MAX_LOGS = 10_000
_MOST_INTRUSIONS = 5  # during one request


class ChainBroken(SealcastError):
    """Anvil has died, or holds a block that is not on disk. Only a restart mends that."""


@contextmanager
def lasting_chain(path: Path, clock: Callable[[], float] | None = None) -> Iterator["LastingChain"]:
    """The machine's clock, which is the default, is not followed through a wild jump. Any other one is."""
    with open_database(path) as database:
        if not database.hold("chain"):
            raise BadInput(f"another process is running the chain in {path}")
        with closing(LastingChain(ChainStore(database), clock or time.time)) as chain:
            yield chain
            # So that the next start, perhaps with a newer Anvil, has nothing to mine again.
            chain.save_checkpoint()


class LastingChain:
    """Safe to share between threads."""

    def __init__(self, store: ChainStore, clock: Callable[[], float]) -> None:
        self._store, self._machine_time = store, clock
        self._lock, self._looking = threading.RLock(), threading.Lock()
        self._fault, self._intruded_at = "", -math.inf
        self._head = store.last_step() or Step(0, int(self._machine_time()))
        self._clock = ChainClock(self._head.time) if clock is time.time else clock
        if store.checkpoint_block() is None:
            block, state = genesis(next(store.steps(-1, 0), self._head).time)
            if store.last_step() is None:
                store.add(self._head, block, None)
            store.save_checkpoint(state, is_whole=True)
        self._executor = self._new_executor()
        self._unstored: Checkpoint | None = None
        self._replaced_at = self._executor.reads

    def close(self) -> None:
        self._executor.close()

    def now(self) -> int:
        """The time of the latest block."""
        return self._head.time

    def next_time(self) -> int:
        """The time that a block would have if it were mined now."""
        with self._lock:
            return max(self._head.time, int(self._clock()))

    def answer(self, method: str, params: Sequence[Any]) -> Any:
        """One JSON-RPC call. The caller decides which methods may be asked."""
        for _ in range(_MOST_TURNS):
            try:
                return self._undisturbed(partial(self._answer, method, params))
            except Unfinished:
                time.sleep(0.001)  # or this thread would take the lock again before a waiting one woke
        raise RpcError(method, OVER_LIMIT, "the call reads too much of the state")

    def fund(self, addresses: Sequence[Address]) -> None:
        def is_poor(address: Address) -> bool:
            return int(self._call("eth_getBalance", address, "latest"), 16) < FUNDS // 2

        def fund_the_poor() -> None:
            if poor := list(filter(is_poor, addresses)):
                self._extend(funded=poor)

        self._undisturbed(fund_the_poor)

    def look_after(self) -> None:
        """Raises if Anvil is not well, and replaces it when that is due. The chain answers meanwhile."""
        with self._looking, self._breaking_on_failure():
            self.answer("eth_chainId", [])
            last = self._unstored.block if self._unstored else self._executor.first_block
            if self._head.number - last >= BLOCKS_BETWEEN_CHECKPOINTS:
                older, self._unstored = self._unstored, self._undisturbed(self._checkpoint)
                if older is None:
                    return
                with self._lock:  # so that no Anvil is halfway through its start
                    if older.block > (self._store.checkpoint_block() or 0):
                        self._store.save_checkpoint(older)
            elif self._executor.reads - self._replaced_at < MOST_READS:
                return
            with suppress(Intruded), ExitStack() as unused:
                fresh = unused.enter_context(closing(self._new_executor()))
                with self._lock:
                    fresh.catch_up(self._head.number)
                    unused.pop_all()
                    unused.callback(self._executor.close)
                    self._executor, self._replaced_at = fresh, fresh.reads

    def save_checkpoint(self) -> None:
        with self._looking, self._lock:
            self._store.save_checkpoint(self._undisturbed(self._checkpoint))
            self._unstored = None

    def clock_problem(self) -> str | None:
        return disagreement(self.next_time(), self._machine_time())

    def intrusion(self) -> str | None:
        if time.monotonic() - self._intruded_at > HOUR:
            return None
        return (
            "another program on this machine connected to the chain's Anvil; "
            "it could read the contracts' state, and whatever it changed was undone"
        )

    def _new_executor(self) -> Executor:
        with ExitStack() as on_failure:
            executor = Executor(self._store, self._store.checkpoint_block() or 0)
            on_failure.callback(executor.close)
            executor.catch_up(self._head.number)
            if not executor.has_the_journals_hashes():
                # One that starts from the last block takes that block's hash from the journal.
                self._store.save_checkpoint(executor.checkpoint())
                return Executor(self._store, executor.last_block)
            on_failure.pop_all()
            return executor

    def _undisturbed(self, work: Callable[[], T]) -> T:
        """`work` must write to disk only after its last call to Anvil, so that it can start again."""
        with self._lock:
            self._refuse_if_broken()
            for _ in range(_MOST_INTRUSIONS):
                try:
                    return work()
                except Intruded:
                    self._intruded_at = time.monotonic()
                    with suppress(Intruded), self._breaking_on_failure():
                        spoilt, self._executor = self._executor, self._new_executor()
                        spoilt.close()
            self._fault = "the local chain has stopped: another program keeps connecting to its Anvil"
            raise ChainBroken(self._fault)

    def _call(self, method: str, *params: object) -> Any:
        return self._executor.anvil.call(method, *params)

    def _checkpoint(self) -> Checkpoint:
        return self._executor.checkpoint()

    def _answer(self, method: str, params: Sequence[Any]) -> Any:
        match method, params:
            case "eth_sendRawTransaction", [signed]:
                return self._send(from_hex(signed, "the transaction"))
            case "eth_getBlockByNumber", [tag, *flag]:
                return self._block(tag, any(flag))
            case "eth_getTransactionReceipt", [str(tx_hash)]:
                return self._store.receipt(tx_hash)
            case "eth_getTransactionByHash", [str(tx_hash)]:
                return self._store.transaction(tx_hash)
            case "eth_getLogs", [dict(query)]:
                return self._logs(query)
            case "eth_call", _:
                return self._executor.simulate(params, READS_A_TURN)
        return self._call(method, *params)

    def _extend(self, transaction: bytes | None = None, funded: Sequence[Address] = ()) -> None:
        """`transaction` is in Anvil's pool already."""
        step = Step(self._head.number + 1, self.next_time(), transaction, funded)
        with self._breaking_on_failure():
            self._executor.mine(step)
            block = self._call("eth_getBlockByNumber", hex(step.number), True)
            mined = [self._call("eth_getTransactionReceipt", each["hash"]) for each in block["transactions"]]
            if len(mined) != bool(transaction) or None in mined:
                raise SealcastError(f"Anvil did not mine block {step.number} as it was told to")
            self._store.add(step, block, mined[0] if mined else None)
        self._head = step

    def _send(self, transaction: bytes) -> str:
        tx_hash: str = self._call("eth_sendRawTransaction", to_hex(transaction))
        with self._breaking_on_failure():
            # The pool is not on disk, so nothing may wait there.
            if not (is_next := int(self._call("txpool_status")["pending"], 16) == 1):
                self._call("anvil_dropAllTransactions")
        if not is_next:
            raise RpcError("eth_sendRawTransaction", -32000, "nonce too high")
        self._extend(transaction)
        return tx_hash

    def _block(self, tag: object, with_transactions: bool) -> Any:
        if tag == "latest" and self.next_time() > self._head.time:
            self._extend()
        if self._executor.first_block < (number := self._number_of(tag)) <= self._head.number:
            return self._call("eth_getBlockByNumber", hex(number), with_transactions)
        return self._store.block(number, with_transactions=with_transactions)

    def _logs(self, query: Json) -> list[Json]:
        first, last = (self._number_of(query.get(end, "latest")) for end in ("fromBlock", "toBlock"))
        addresses, topics = _alternatives(query.get("address")), query.get("topics") or []
        if "blockHash" in query or not isinstance(topics, list):
            raise BadInput("ask for logs by fromBlock, toBlock, address and a list of topics")
        if (logs := self._store.logs(first, last, addresses, MAX_LOGS, MAX_REPLY_BYTES)) is None:
            limits = f"{MAX_LOGS} results or {MAX_REPLY_BYTES} bytes"
            raise RpcError("eth_getLogs", OVER_LIMIT, f"query returned more than {limits}")
        for place, wanted in enumerate(map(_alternatives, topics)):
            if wanted:
                logs = [log for log in logs if not set(log["topics"][place : place + 1]).isdisjoint(wanted)]
        return logs

    def _number_of(self, tag: object) -> int:
        if tag in ("latest", "pending", "safe", "finalized", "earliest"):
            return 0 if tag == "earliest" else self._head.number
        try:
            if 0 <= (number := int(tag, 16)) < 2**63:  # type: ignore[call-overload]
                return int(number)
        except (TypeError, ValueError):
            pass
        raise BadInput('a block is a number in hex, or "latest"')

    def _refuse_if_broken(self) -> None:
        if self._fault:
            raise ChainBroken(self._fault)

    @contextmanager
    def _breaking_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Intruded:
            raise
        except Exception as error:
            self._fault = self._fault or f"the local chain has stopped: {error}"
            raise ChainBroken(self._fault) from error


def _alternatives(given: object) -> list[str]:
    """A log filter takes one value, a list of them, or null for any."""
    listed = given if isinstance(given, list) else [] if given is None else [given]
    if len(listed) > 100 or not all(isinstance(each, str) for each in listed):
        raise BadInput("a log filter takes up to 100 addresses or topics, each in hex")
    return [str(each).lower() for each in listed]
