"""Encodes calls from the shipped ABIs, and reads views."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError

from sealcast.chain.calls import Call, simulate
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, keccak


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
    document = json.loads((resources.files("sealcast.contracts") / "artifacts" / f"{name}.json").read_bytes())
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


@cache
def _known_errors() -> dict[bytes, dict[str, Any]]:
    items = [
        item for name in ("Arena", "Publisher") for item in artifact(name).abi if item["type"] == "error"
    ]
    return {keccak(signature_of(item).encode())[:4]: item for item in items}
