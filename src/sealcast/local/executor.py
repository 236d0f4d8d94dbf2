"""An Anvil that goes on from a chain's checkpoint, and reads the state from disk as it needs it.

Anvil copies and hashes all of its state for each block. Run as a fork of the checkpoint, it holds only what
it has used since it started, so a new one is as quick on an old chain as on a new one.
"""

import gzip
import json
import math
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import RpcError
from sealcast.errors import SealcastError
from sealcast.local.anvil import BLOCK_GAS
from sealcast.local.chain_store import ChainStore, Checkpoint, Json, Step
from sealcast.local.private_anvil import PrivateAnvil, private_anvil, private_folder
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH, to_hex

FUNDS = 10**24  # wei; the coin is worth nothing
KEPT_STATES = 128
# Anvil wants a whole header. It copies some of these into its own blocks, so they must never vary.
_BLANK_HEADER = {
    **dict.fromkeys(("sha3Uncles", "stateRoot", "transactionsRoot", "receiptsRoot"), to_hex(ZERO_HASH)),
    **dict.fromkeys(("difficulty", "blobGasUsed", "excessBlobGas"), "0x0"),
    "mixHash": to_hex(ZERO_HASH),
    "miner": ZERO_ADDRESS,
    "logsBloom": to_hex(bytes(256)),
    "nonce": to_hex(bytes(8)),
    "gasLimit": hex(BLOCK_GAS),
    "extraData": "0x",
    "uncles": [],
    "transactions": [],
}
_ACCOUNT_FIELDS = {"eth_getBalance": "balance", "eth_getTransactionCount": "nonce", "eth_getCode": "code"}


def genesis(time: int) -> tuple[Json, Checkpoint]:
    """Block 0, and the contracts with which Anvil starts a chain."""
    with private_anvil(private_folder(), ["--timestamp", str(time)]) as anvil:
        return anvil.call("eth_getBlockByNumber", "0x0", True), Checkpoint(0, _accounts(anvil))


class Unfinished(SealcastError):
    """The call needs more from the store. Anvil keeps what it has read, so a repeat gets further."""


class Executor:
    """For one thread at a time. A newer checkpoint of its own blocks may be stored while it runs, since it
    never asks again for what it has changed."""

    def __init__(self, store: ChainStore, checkpoint_block: int) -> None:
        self._store, self.first_block, self.last_block = store, checkpoint_block, checkpoint_block
        self.reads = 0  # from the store, all of which Anvil keeps
        self._most_reads = math.inf
        folder = private_folder()
        with ExitStack() as stack:
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(path := str(folder / "state.ipc"))
            listener.listen()
            threading.Thread(target=self._serve_state, args=[listener], name="state", daemon=True).start()
            flags = ["--fork-url", path, "--fork-block-number", str(checkpoint_block), "--no-storage-caching"]
            flags += ["--prune-history", str(KEPT_STATES)]
            self.anvil = stack.enter_context(private_anvil(folder, flags))
            self.close = stack.pop_all().close

    def simulate(self, params: Sequence[Any], most_reads: int) -> Any:
        self._most_reads = limit = self.reads + most_reads
        try:
            return self.anvil.call("eth_call", *params)
        except RpcError:
            if self.reads > limit:
                raise Unfinished from None
            raise
        finally:
            self._most_reads = math.inf

    def mine(self, step: Step) -> None:
        """Its transaction is in the pool already."""
        for address in step.funded:
            self.anvil.call("anvil_setBalance", address, hex(FUNDS))
        self.anvil.call("evm_mine", step.time)
        self.last_block = step.number

    def catch_up(self, last_block: int) -> None:
        """Mines the journal's blocks again, and checks that each transaction does what it did before."""
        call = self.anvil.call
        for step in self._store.steps(self.last_block, last_block):
            call("anvil_setNextBlockBaseFeePerGas", hex(step.base_fee))
            tx_hash = step.transaction and call("eth_sendRawTransaction", to_hex(step.transaction))
            self.mine(step)
            if tx_hash and _result_of(call("eth_getTransactionReceipt", tx_hash)) != _result_of(
                self._store.receipt(tx_hash)
            ):
                raise SealcastError(
                    f"block {step.number} of the local chain does not come out as it did before: "
                    "start it with the Anvil that mined it, or restore a backup"
                )

    def has_the_journals_hashes(self) -> bool:
        """False after it has mined again what another version of Sealcast or of Anvil mined first."""
        kept = self._store.block(self.last_block)
        mined = self.anvil.call("eth_getBlockByNumber", hex(self.last_block), False)
        return bool(kept and kept["hash"] == mined["hash"])

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.last_block, _accounts(self.anvil))

    def _serve_state(self, listener: socket.socket) -> None:
        with suppress(OSError), listener.accept()[0] as connection:
            for request in _requests(connection):
                reply = {"jsonrpc": "2.0", "id": request["id"]}
                try:
                    reply["result"] = self._state(request["method"], request.get("params") or [])
                except (SealcastError, ValueError) as error:
                    reply["error"] = {"code": -32000, "message": str(error)}
                connection.sendall(json.dumps(reply).encode())

    def _state(self, method: str, params: Sequence[Any]) -> object:
        """Anvil also passes on its callers' questions about older blocks."""
        self.reads += 1
        if self.reads > self._most_reads:
            raise Unfinished
        match method, params:
            case "eth_chainId", _:
                return hex(LOCAL_CHAIN_ID)
            case "eth_gasPrice", _:
                return hex(10**9)
            case "eth_getBlockByNumber", [number, _] if int(number, 16) <= self.first_block:
                return (self._store.block(int(number, 16)) or {}) | _BLANK_HEADER
            case "eth_getStorageAt", [address, slot, block] if block == hex(self.first_block):
                return self._store.slot(address, slot)
            case "eth_getAccountInfo", [address, block] if block == hex(self.first_block):
                return self._store.account(address)
            case _, [address, block] if method in _ACCOUNT_FIELDS and block == hex(self.first_block):
                return self._store.account(address)[_ACCOUNT_FIELDS[method]]
        raise SealcastError("only the state of recent blocks is kept")


def _requests(connection: socket.socket) -> Iterator[Json]:
    """Nothing separates them."""
    decoder, unread = json.JSONDecoder(), ""
    while piece := connection.recv(1 << 16):
        unread += piece.decode("latin-1")  # A piece may end in mid-character, and we use only their hex.
        with suppress(ValueError):
            while unread:
                request, end = decoder.raw_decode(unread)
                unread = unread[end:]
                yield request


def _accounts(anvil: PrivateAnvil) -> Json:
    accounts: Json = json.loads(gzip.decompress(bytes.fromhex(anvil.call("anvil_dumpState")[2:])))["accounts"]
    return accounts


def _result_of(receipt: Json | None) -> object:
    return receipt and (
        receipt["blockNumber"],
        receipt["status"],
        [(log["address"], log["topics"], log["data"]) for log in receipt["logs"]],
    )
