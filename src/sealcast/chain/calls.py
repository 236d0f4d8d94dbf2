"""A contract call before it is sent, its receipt afterwards, and the reason if it reverts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, cast

from sealcast.chain.rpc import BlockId, Rpc, RpcError, RpcUnavailable, block_tag
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, from_hex, keccak, to_hex

if TYPE_CHECKING:
    from eth_typing import HexStr
    from web3.types import LogReceipt, RPCEndpoint, TxReceipt

REQUESTS_AT_ONCE = 4  # to a node that takes no batches


@dataclass(frozen=True, slots=True)
class Call:
    """A transaction before it has a sender, a nonce or a fee. With no `to` it deploys `data`."""

    to: Address | None
    data: bytes
    label: str  # for messages and logs
    gas: int | None = None  # estimated when absent
    # False if the contract would carry out a second copy too. It is then never sent again at another nonce.
    repeatable: bool = True
    # The signatures of the errors that it may revert with, such as "TooLate(uint256)".
    errors: tuple[str, ...] = field(default=(), repr=False)
    # True if nobody is harmed while it waits, so that it is the first thing that a daily cap stops.
    optional: bool = False
    # Gives smaller calls that together do the same, for when fees make it too large for one transaction.
    split: "Callable[[], Sequence[Call]] | None" = field(default=None, repr=False, compare=False)

    def to_rpc(self, sender: Address | None = None) -> dict[str, str]:
        fields = {"from": sender, "to": self.to, "data": to_hex(self.data), "gas": self.gas and hex(self.gas)}
        return {name: str(value) for name, value in fields.items() if value}


@dataclass(frozen=True, slots=True)
class Receipt:
    tx_hash: bytes
    block: int
    gas_used: int
    succeeded: bool
    contract_address: Address | None
    logs: "list[LogReceipt]"
    gas_price: int = 0  # wei, as paid


class Transactor(Protocol):
    """An account that can pay for calls."""

    @property
    def address(self) -> Address: ...

    def transact(self, call: Call) -> Receipt:
        """Returns once the call is mined. Raises `Reverted` if it fails."""

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        """The same for calls that do not depend on each other, without waiting in between."""


class Reverted(SealcastError):
    def __init__(self, label: str, reason: str) -> None:
        super().__init__(f"{label} was refused by the contract: {reason}")
        self.reason = reason


def simulate(rpc: Rpc, call: Call, sender: Address | None = None, block: BlockId = "latest") -> bytes:
    """What the call would return. Raises `Reverted` if it would fail."""
    with _refusing_malformed("eth_call"):
        return from_hex(_try_out(rpc, call, "eth_call", call.to_rpc(sender), block_tag(block)), "the answer")


def would_pass(rpc: Rpc, call: Call, sender: Address | None = None) -> bool:
    try:
        simulate(rpc, call, sender)
    except Reverted:
        return False
    return True


def simulate_all(rpc: Rpc, calls: Sequence[Call], block: BlockId) -> Iterator[bytes]:
    """`simulate` for each, in as few requests as the node allows.

    A call that a batch leaves unanswered is made alone, which raises its error.
    """
    batch_size = rpc.batch_size
    try:
        yield from _simulate_in_batches(rpc, calls, block)
    except (RpcError, Reverted):
        rpc.batch_size = batch_size  # It is refused alone too, so the batch's size was not at fault.
        raise


def _simulate_in_batches(rpc: Rpc, calls: Sequence[Call], block: BlockId) -> Iterator[bytes]:
    results, asked, done = dict[int, Any](), 0, 0
    while done < len(calls) and (done < asked or min(rpc.batch_size, len(calls) - done) > 1):
        if done in results:
            with _refusing_malformed("eth_call"):
                answer = from_hex(results.pop(done), "the answer")
            yield answer
            done += 1
        elif done < asked:
            yield simulate(rpc, calls[done], block=block)
            done += 1
        else:
            some = calls[done : done + rpc.batch_size]
            answered = rpc.batch("eth_call", [(call.to_rpc(), block_tag(block)) for call in some])
            results = {done + position: result for position, result in answered.items()}
            asked = max(results, default=done - 1) + 1
    # A few at a time, since a public node's latency would otherwise be all of the cost.
    pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
    try:
        yield from pool.map(lambda call: simulate(rpc, call, block=block), calls[done:])
    finally:
        pool.shutdown(cancel_futures=True)


def estimate_gas(rpc: Rpc, call: Call, sender: Address, as_if: Mapping[Address, bytes] | None = None) -> int:
    """`as_if` gives some addresses other code for this estimate, which not every node allows."""
    overrides = ("latest", {at: {"code": to_hex(code)} for at, code in as_if.items()}) if as_if else ()
    with _refusing_malformed("eth_estimateGas"):
        return int(_try_out(rpc, call, "eth_estimateGas", call.to_rpc(sender), *overrides), 16)


def find_receipt(rpc: Rpc, tx_hash: bytes) -> Receipt | None:
    """None while the transaction is in no block."""
    from web3.exceptions import TransactionNotFound

    with _refusing_malformed("eth_getTransactionReceipt"):
        try:
            found = rpc.web3.eth.get_transaction_receipt(cast("HexStr", to_hex(tx_hash)))
        except TransactionNotFound:
            return None
        return _receipt(tx_hash, found)


def block_receipts(rpc: Rpc, block: int) -> dict[bytes, Receipt]:
    """By transaction hash, in one request."""
    with _refusing_malformed("eth_getBlockReceipts"):
        found = {bytes(each["transactionHash"]): each for each in rpc.web3.eth.get_block_receipts(block)}
        return {tx_hash: _receipt(tx_hash, each) for tx_hash, each in found.items()}


def _receipt(tx_hash: bytes, found: "TxReceipt") -> Receipt:
    return Receipt(
        tx_hash=tx_hash,
        block=int(found["blockNumber"]),
        gas_used=int(found["gasUsed"]),
        succeeded=found["status"] == 1,
        contract_address=found.get("contractAddress"),
        logs=found["logs"],
        gas_price=int(found.get("effectiveGasPrice", 0)),
    )


@contextmanager
def _refusing_malformed(method: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, KeyError, AttributeError):
        raise RpcUnavailable(f"the node's answer to {method} is malformed") from None


def _try_out(rpc: Rpc, call: Call, method: str, *params: object) -> Any:
    # Not `eth.call` or `eth.estimate_gas`. Their formatters add half again to a request's CPU time, and the
    # estimate names the latest block, whose time is long past on an idle local chain.
    try:
        return rpc.web3.manager.request_blocking(cast("RPCEndpoint", method), params)
    except RpcError as error:
        if not error.is_revert:
            raise
        raise Reverted(call.label, _contract_error(rpc, call, error.data) or error.message) from None


def _contract_error(rpc: Rpc, call: Call, revert_data: object) -> str | None:
    """Such as "TooLate(1700000000)", if the data is one of the call's errors."""
    from eth_abi.exceptions import DecodingError
    from eth_abi.grammar import parse

    try:
        data = bytes.fromhex(str(revert_data)[2:])
        signature = {keccak(each.encode())[:4]: each for each in call.errors}[data[:4]]
        name, _, rest = signature.partition("(")
        types = [] if rest == ")" else [part.to_type_str() for part in parse(f"({rest}").components]
        return f"{name}({', '.join(map(str, rpc.web3.codec.decode(types, data[4:])))})"
    except (ValueError, KeyError, OverflowError, DecodingError):
        return None
