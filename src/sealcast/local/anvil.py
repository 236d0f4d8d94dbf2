"""Runs Anvil as a local chain, and stops it when this process ends, however that happens."""

import os
import re
import selectors
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_exponential

from sealcast.chain.calls import Call, Receipt, Reverted, block_receipts, estimate_gas, find_receipt, simulate
from sealcast.chain.rpc import Rpc
from sealcast.errors import SealcastError
from sealcast.local.anvil_failure import start_failure, start_timeout
from sealcast.protocol.primitives import Address
from sealcast.support.downloads import anvil_path

START_SECONDS = 60
BLOCK_GAS = 140_000_000
_LISTENING = re.compile(rb"^Listening on (\S+)\s", re.MULTILINE)
# A shell starts Anvil, and kills it when its own input closes, which happens even if we get SIGKILL.
_SUPERVISOR = """
cache=$1; shift
"$@" </dev/null &
exec >/dev/null 2>&1
read _
kill -9 $!; wait $!
code=$?
rm -rf "$cache"
exit $code
"""


class LocalChain:
    """`scratch` is a private folder that is removed with the chain, however the process ends."""

    def __init__(self, url: str, scratch: Path) -> None:
        self.url, self.scratch = url, scratch
        self.rpc = Rpc(url, timeout=120)

    def now(self) -> int:
        return self.rpc.block().time

    def travel_to(self, when: int) -> None:
        """Mines a block at that time, unless it has passed."""
        if when > self.now():
            self.rpc.call("evm_mine", when)

    def fund(self, address: Address, wei: int = 10**24) -> None:
        self.rpc.call("anvil_setBalance", address, hex(wei))

    def account(self, address: Address) -> "UnlockedAccount":
        """Funds the address, and lets it send without its key."""
        self.fund(address)
        self.rpc.call("anvil_impersonateAccount", address)
        return UnlockedAccount(self.rpc, address)


class UnlockedAccount:
    """A `Transactor` for which Anvil does the signing."""

    _sending = threading.Lock()

    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.rpc, self.address = rpc, address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        """Sends them all before waiting for any, so none may depend on another unless it names its gas."""
        sized = [replace(c, gas=c.gas or estimate_gas(self.rpc, c, self.address)) for c in calls]
        with self._sending:
            first = self.rpc.number("eth_getTransactionCount", self.address, "pending")
            requests = [c.to_rpc(self.address) | {"nonce": hex(n)} for n, c in enumerate(sized, first)]
            # Nothing is mined until the first nonce is in. So it goes last, and alone, since a batch has no
            # order. Then all share a block, which is quicker.
            later = self._send(requests[1:])
            hashes = self._send(requests[:1]) + later
        tx_hashes = [bytes.fromhex(each[2:]) for each in hashes]
        mined: dict[bytes, Receipt] = {}
        for call, tx_hash in zip(sized, tx_hashes, strict=True):
            if tx_hash not in mined:
                mined[tx_hash] = self._wait_for(call, tx_hash)
                if tx_hash != tx_hashes[-1]:  # The rest are most likely in the same block.
                    mined |= block_receipts(self.rpc, mined[tx_hash].block)
            if not mined[tx_hash].succeeded:
                simulate(self.rpc, call, self.address)
                raise Reverted(call.label, "it failed when mined")
        return [mined[tx_hash] for tx_hash in tx_hashes]

    def _send(self, requests: Sequence[dict[str, str]]) -> list[str]:
        """Their hashes. One that the batch leaves unanswered is sent alone, which raises its error."""
        method = "eth_sendTransaction"
        sent = self.rpc.batch(method, [(request,) for request in requests]) if len(requests) > 1 else {}
        return [sent.get(place) or self.rpc.call(method, request) for place, request in enumerate(requests)]

    def _wait_for(self, call: Call, tx_hash: bytes) -> Receipt:
        until_mined = Retrying(
            retry=retry_if_result(lambda receipt: receipt is None),
            wait=wait_exponential(0.002, max=0.1, exp_base=1.5),
            stop=stop_after_delay(120),
            retry_error_callback=lambda _: None,
        )
        receipt = until_mined(find_receipt, self.rpc, tx_hash)
        if receipt is None:
            raise SealcastError(f"the local chain did not mine {call.label}")
        return receipt


@contextmanager
def local_chain(
    *,
    frozen_at: int | None = None,
    block_time: float | None = None,
    kept_states: int = 128,
    port: int = 0,
    flags: Sequence[str] = (),
) -> Iterator[LocalChain]:
    """Anvil on a loopback port (by default a free one), with the per-transaction gas cap on.

    With `frozen_at` the clock starts there and moves only by `travel_to`. With `block_time` blocks come at
    that interval instead of with each transaction. Like a public node, it keeps only recent states.
    """
    scratch = Path(tempfile.mkdtemp(prefix="sealcast-anvil-"))
    options = ["--host", "127.0.0.1", "--port", str(port), "--prune-history", str(kept_states), *flags]
    if frozen_at is not None:
        options += ["--timestamp", str(frozen_at)]
    if block_time is not None:
        options += ["--block-time", str(block_time)]
    with anvil_process(scratch, options) as (url, output):
        threading.Thread(target=_discard, args=[output], daemon=True).start()
        chain = LocalChain(url, scratch)
        with chain.rpc:
            if frozen_at is not None:
                chain.rpc.call("anvil_setBlockTimestampInterval", 0)
            yield chain


@contextmanager
def anvil_process(
    scratch: Path, options: Sequence[str], environment: Mapping[str, str] | None = None
) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields its URL and its output, which the caller reads and closes. `scratch` is removed with it."""
    binary = anvil_path()
    usual = ["--accounts", "0", "--cache-path", str(scratch), "--slots-in-an-epoch", "1"]
    usual += ["--enable-tx-gas-limit", "--gas-limit", str(BLOCK_GAS)]
    supervisor = subprocess.Popen(
        ["/bin/sh", "-c", _SUPERVISOR, "sealcast-anvil", str(scratch), str(binary), *usual, *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        env=environment,
    )
    assert supervisor.stdin is not None and supervisor.stdout is not None
    try:
        yield _listening_url(supervisor, binary, START_SECONDS), supervisor.stdout
    finally:
        supervisor.stdin.close()
        supervisor.wait()


def _listening_url(supervisor: subprocess.Popen[bytes], binary: Path, seconds: float) -> str:
    assert supervisor.stdin is not None and supervisor.stdout is not None
    said, give_up = b"", time.monotonic() + seconds
    with selectors.DefaultSelector() as output:
        output.register(supervisor.stdout, selectors.EVENT_READ)
        while not (found := _LISTENING.search(said)):
            if (left := give_up - time.monotonic()) <= 0 or not output.select(left):
                raise start_timeout(binary, said.decode(errors="replace"), seconds)
            if not (piece := os.read(supervisor.stdout.fileno(), 1 << 16)):
                supervisor.stdin.close()
                raise start_failure(binary, said.decode(errors="replace"), supervisor.wait())
            said = (said + piece)[-(1 << 16) :]
    return f"http://{found[1].decode()}"


def _discard(output: IO[bytes]) -> None:
    with output:
        while output.read(1 << 16):
            pass
