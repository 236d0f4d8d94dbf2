"""A local chain that survives a crash: Anvil executes, and nobody sees a block before it is on disk.

Anvil mines only when told to: once for each transaction, and once when the latest block is asked for and
the clock has moved on. So the chain keeps real time, and mining the journal again gives the same chain.
"""

import gzip
import json
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sealcast.chain.rpc import Rpc, RpcError
from sealcast.errors import BadInput, SealcastError
from sealcast.local.anvil import local_chain
from sealcast.local.chain_store import ChainStore, Json, Step
from sealcast.local.node_gate import MAX_REPLY_BYTES, OVER_LIMIT
from sealcast.protocol.primitives import Address, from_hex, to_hex
from sealcast.support.database import open_database

# A restart mines again at most this many blocks, or as many as took this long. Anvil's time for a block
# grows with the state, so the second limit is the one that keeps an old league's restart short.
BLOCKS_BETWEEN_CHECKPOINTS = 500
MINING_SECONDS_BETWEEN_CHECKPOINTS = 3.0
MAX_LOGS = 10_000
FUNDS = 10**24  # wei; the coin is worth nothing
_FLAGS = ("--no-mining", "--no-cors")


class ChainBroken(SealcastError):
    """Anvil has died, or holds a block that is not on disk. Only a restart mends that."""


@contextmanager
def lasting_chain(path: Path, clock: Callable[[], float] = time.time) -> Iterator["LastingChain"]:
    with open_database(path) as database, ExitStack() as anvil:
        if not database.hold("chain"):
            raise BadInput(f"another process is running the chain in {path}")
        chain = LastingChain(ChainStore(database), anvil, clock)
        yield chain
        # So that the next start, perhaps with a newer Anvil, has nothing to mine again.
        chain.save_checkpoint()


class LastingChain:
    """Safe to share between threads. `anvil` is where it keeps the running Anvil."""

    _rpc: Rpc  # Anvil's
    _checkpoint: int  # the block of the last one
    _mining_seconds: float  # since then

    def __init__(self, store: ChainStore, anvil: ExitStack, clock: Callable[[], float]) -> None:
        self._store, self._anvil, self._clock = store, anvil, clock
        self._lock = threading.RLock()
        self._fault = ""
        self._head = store.last_step() or Step(0, int(clock()))
        self._start_anvil()

    def now(self) -> int:
        """The time of the latest block."""
        return self._head.time

    def answer(self, method: str, params: Sequence[Any]) -> Any:
        """One JSON-RPC call. The caller decides which methods may be asked."""
        with self._lock:
            self._refuse_if_broken()
            match method, params:
                case "eth_sendRawTransaction", [signed]:
                    return self._send(from_hex(signed, "the transaction"))
                case "eth_getBlockByNumber", [tag, with_transactions]:
                    return self._block(tag, bool(with_transactions))
                case "eth_getTransactionReceipt", [str(tx_hash)]:
                    return self._store.receipt(tx_hash)
                case "eth_getTransactionByHash", [str(tx_hash)]:
                    return self._store.transaction(tx_hash)
                case "eth_getLogs", [dict(query)]:
                    return self._logs(query)
            return self._rpc.call(method, *params)

    def fund(self, addresses: Sequence[Address]) -> None:
        with self._lock:
            if poor := [address for address in addresses if self._rpc.balance(address) < FUNDS // 2]:
                self._extend(funded=poor)

    def look_after(self) -> None:
        """Raises if Anvil is not well, and takes a checkpoint when one is due."""
        with self._lock, self._breaking_on_failure():
            self._refuse_if_broken()
            self._rpc.chain_id()
            is_long = self._head.number - self._checkpoint >= BLOCKS_BETWEEN_CHECKPOINTS
            if is_long or self._mining_seconds >= MINING_SECONDS_BETWEEN_CHECKPOINTS:
                self.save_checkpoint()
                # Anvil keeps every block that it has mined in memory, so a new one takes over.
                self._anvil.close()
                self._start_anvil()

    def save_checkpoint(self) -> None:
        with self._lock:
            self._refuse_if_broken()
            if self._head.number > self._checkpoint:
                state = json.loads(gzip.decompress(self._rpc.data("anvil_dumpState")))
                latest = max(state["blocks"], key=lambda block: int(block["header"]["number"], 16))
                self._store.save_checkpoint(
                    self._head.number, state | {"blocks": [latest], "transactions": []}
                )
                self._checkpoint = self._head.number

    def _start_anvil(self) -> None:
        self._mining_seconds = 0.0
        self._checkpoint, state = self._store.checkpoint() or (0, None)
        first = self._store.block(self._checkpoint)
        first_time = int(first["timestamp"], 16) if first else self._head.time
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(state, file)
            file.flush()
            flags = (*_FLAGS, "--load-state", file.name) if state else _FLAGS
            url = self._anvil.enter_context(local_chain(frozen_at=first_time, flags=flags)).url
        self._rpc = self._anvil.enter_context(Rpc(url, timeout=60, attempts=1))
        if first is None:
            self._store.add(self._head, self._rpc.call("eth_getBlockByNumber", "0x0", True), None)
        self._rpc.call("evm_setTime", first_time)
        for step in self._store.steps_after(self._checkpoint):
            self._mine_again(step)

    def _mine_again(self, step: Step) -> None:
        tx_hash = step.transaction and self._rpc.call("eth_sendRawTransaction", to_hex(step.transaction))
        self._mine(step)
        if tx_hash:
            found, kept = self._rpc.call("eth_getTransactionReceipt", tx_hash), self._store.receipt(tx_hash)
            if _result_of(found) != _result_of(kept):
                raise SealcastError(
                    f"block {step.number} of the local chain does not come out as it did before: "
                    "start it with the Anvil that mined it, or restore a backup"
                )

    def _mine(self, step: Step) -> None:
        for address in step.funded:
            self._rpc.call("anvil_setBalance", address, hex(FUNDS))
        started = time.monotonic()
        self._rpc.call("evm_mine", step.time)
        self._mining_seconds += time.monotonic() - started

    def _extend(self, transaction: bytes | None = None, funded: Sequence[Address] = ()) -> None:
        """`transaction` is in Anvil's pool already. If the clock is set back, the chain's time waits."""
        step = Step(self._head.number + 1, max(self._head.time, int(self._clock())), transaction, funded)
        with self._breaking_on_failure():
            self._mine(step)
            block = self._rpc.call("eth_getBlockByNumber", hex(step.number), True)
            mined = [self._rpc.call("eth_getTransactionReceipt", t["hash"]) for t in block["transactions"]]
            if len(mined) != bool(transaction) or None in mined:
                raise SealcastError(f"Anvil did not mine block {step.number} as it was told to")
            self._store.add(step, block, mined[0] if mined else None)
        self._head = step

    def _send(self, transaction: bytes) -> str:
        tx_hash: str = self._rpc.call("eth_sendRawTransaction", to_hex(transaction))
        with self._breaking_on_failure():
            # The pool is not on disk, so nothing may wait there.
            if not (is_next := int(self._rpc.call("txpool_status")["pending"], 16) == 1):
                self._rpc.call("anvil_dropAllTransactions")
        if not is_next:
            raise RpcError("eth_sendRawTransaction", -32000, "nonce too high")
        self._extend(transaction)
        return tx_hash

    def _block(self, tag: object, with_transactions: bool) -> Any:
        if tag == "latest" and int(self._clock()) > self._head.time:
            self._extend()
        if self._checkpoint < (number := self._number_of(tag)) <= self._head.number:
            return self._rpc.call("eth_getBlockByNumber", hex(number), with_transactions)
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
        except Exception as error:
            self._fault = self._fault or f"the local chain has stopped: {error}"
            raise ChainBroken(self._fault) from error


def _alternatives(given: object) -> list[str]:
    """A log filter takes one value, a list of them, or null for any."""
    listed = given if isinstance(given, list) else [] if given is None else [given]
    if len(listed) > 100 or not all(isinstance(each, str) for each in listed):
        raise BadInput("a log filter takes up to 100 addresses or topics, each in hex")
    return [str(each).lower() for each in listed]


def _result_of(receipt: Json | None) -> object:
    return receipt and (
        receipt["blockNumber"],
        receipt["status"],
        [(log["address"], log["topics"], log["data"]) for log in receipt["logs"]],
    )
