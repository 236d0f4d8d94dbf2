"""Encodes calls from the shipped ABIs, reads views, and names reverts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Protocol

from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError

from sealcast.chain.rpc import BlockId, Rpc, RpcError, block_tag
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, keccak, parse_address, to_hex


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


@dataclass(frozen=True)
class Artifact:
    abi: list[dict[str, Any]]
    bytecode: bytes
    runtime: bytes

    def creation(self, label: str, *arguments: object) -> Call:
        inputs = [field for item in self.abi if item["type"] == "constructor" for field in item["inputs"]]
        return Call(None, self.bytecode + encode(wire_types(inputs), arguments), f"deploying {label}")


@cache
def artifact(name: str) -> Artifact:
    document = json.loads((resources.files("sealcast.chain") / "artifacts" / f"{name}.json").read_bytes())
    return Artifact(document["abi"], *(bytes.fromhex(document[key][2:]) for key in ("bytecode", "runtime")))


def abi_type(parameter: dict[str, Any]) -> str:
    kind: str = parameter["type"]
    if not kind.startswith("tuple"):
        return kind
    return f"({','.join(map(abi_type, parameter['components']))}){kind.removeprefix('tuple')}"


def signature_of(item: dict[str, Any]) -> str:
    return f"{item['name']}({','.join(map(abi_type, item['inputs']))})"


def wire_types(parameters: Sequence[dict[str, Any]]) -> list[str]:
    """Strings travel as bytes, which is the same encoding: the chain does not check that they are UTF-8."""
    return [abi_type(parameter).replace("string", "bytes") for parameter in parameters]


class Contract:
    """Solidity strings are given, and read back, as UTF-8 bytes."""

    def __init__(self, rpc: Rpc, address: Address, abi: Sequence[dict[str, Any]]) -> None:
        self.rpc, self.address = rpc, address
        self._functions = {(f["name"], len(f["inputs"])): f for f in abi if f["type"] == "function"}

    def call(self, name: str, *arguments: object) -> Call:
        function = self._functions[name, len(arguments)]
        selector = keccak(signature_of(function).encode())[:4]
        return Call(self.address, selector + encode(wire_types(function["inputs"]), arguments), name)

    def read(self, name: str, *arguments: object, block: BlockId = "latest") -> Any:
        reply = simulate(self.rpc, self.call(name, *arguments), block=block)
        try:
            values = decode(wire_types(self._functions[name, len(arguments)]["outputs"]), reply)
        except (DecodingError, OverflowError):
            raise SealcastError(f"{self.address} does not answer {name}: is it the right contract?") from None
        return values[0] if len(values) == 1 else values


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
    if error.code != 3 and "revert" not in error.message.lower():
        return error
    try:
        data = bytes.fromhex(str(error.data)[2:])
        known = _known_errors()[data[:4]]
        values = decode(wire_types(known["inputs"]), data[4:])
    except (ValueError, KeyError, DecodingError):
        return Reverted(call.label, error.message)
    return Reverted(call.label, f"{known['name']}({', '.join(map(str, values))})")


@cache
def _known_errors() -> dict[bytes, dict[str, Any]]:
    items = [
        item for name in ("Arena", "Publisher") for item in artifact(name).abi if item["type"] == "error"
    ]
    return {keccak(signature_of(item).encode())[:4]: item for item in items}
