"""A contract call before it is sent, its receipt afterwards, and the reason if it reverts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from eth_abi.abi import decode
from eth_abi.exceptions import DecodingError

from sealcast.chain.rpc import BlockId, Rpc, RpcError, block_tag
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, parse_address, to_hex


@dataclass(frozen=True, slots=True)
class Call:
    """A transaction before it has a sender, a nonce or a fee. With no `to` it deploys `data`."""

    to: Address | None
    data: bytes
    label: str
    gas: int | None = None  # estimated when absent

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
    logs: list[dict[str, Any]]

    @classmethod
    def from_rpc(cls, reply: dict[str, Any]) -> "Receipt":
        created = reply.get("contractAddress")
        return cls(
            tx_hash=bytes.fromhex(reply["transactionHash"][2:]),
            block=int(reply["blockNumber"], 16),
            gas_used=int(reply["gasUsed"], 16),
            succeeded=int(reply["status"], 16) == 1,
            contract_address=parse_address(created.lower()) if created else None,
            logs=reply["logs"],
        )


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
    try:
        return rpc.data("eth_call", call.to_rpc(sender), block_tag(block))
    except RpcError as error:
        raise as_revert(call, error) from None


def estimate_gas(rpc: Rpc, call: Call, sender: Address) -> int:
    try:
        return rpc.number("eth_estimateGas", call.to_rpc(sender))
    except RpcError as error:
        raise as_revert(call, error) from None


def as_revert(call: Call, error: RpcError) -> SealcastError:
    """`Reverted`, with the contract's own error, if that is what the node reported; else the node's error."""
    from sealcast.contracts.binding import _known_errors, wire_types

    if error.code != 3 and "revert" not in error.message.lower():
        return error
    try:
        data = bytes.fromhex(str(error.data)[2:])
        known = _known_errors()[data[:4]]
        values = decode(wire_types(known["inputs"]), data[4:])
    except (ValueError, KeyError, DecodingError):
        return Reverted(call.label, error.message)
    return Reverted(call.label, f"{known['name']}({', '.join(map(str, values))})")
