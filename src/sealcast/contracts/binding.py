"""The compiled contracts that ship in the package, and calls to any contract by its ABI."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from sealcast.chain.calls import Call, simulate, simulate_all
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, keccak

_ARTIFACTS = resources.files("sealcast.contracts") / "artifacts"
_STAND_IN_PREFIX = "Dev"


@dataclass(frozen=True)
class Artifact:
    abi: list[dict[str, Any]]
    bytecode: bytes
    runtime: bytes

    def creation(self, label: str, *arguments: object) -> Call:
        from web3 import Web3

        constructor = Web3().eth.contract(abi=self.abi, bytecode=self.bytecode).constructor(*arguments)
        data = bytes.fromhex(constructor.data_in_transaction[2:])
        return Call(None, data, f"deploying {label}", errors=_our_errors())


@cache
def artifact(name: str) -> Artifact:
    document = json.loads((_ARTIFACTS / f"{name}.json").read_bytes())
    return Artifact(document["abi"], *(bytes.fromhex(document[key][2:]) for key in ("bytecode", "runtime")))


def function_abi(name: str, inputs: Sequence[str], outputs: Sequence[str] = ()) -> dict[str, Any]:
    """For other people's contracts, of which the package has no artifact."""
    return {
        "type": "function",
        "name": name,
        "inputs": [{"type": kind} for kind in inputs],
        "outputs": [{"type": kind} for kind in outputs],
    }


def signature_of(item: dict[str, Any]) -> str:
    """Of a function, an event or an error: "name(type,type)"."""
    return f"{item['name']}{_tuple_type(item['inputs'])}"


def wire_types(parameters: Sequence[dict[str, Any]]) -> list[str]:
    """Strings travel as bytes, which is the same encoding: the chain does not check that they are UTF-8."""
    return [_type_of(parameter).replace("string", "bytes") for parameter in parameters]


def _type_of(parameter: dict[str, Any]) -> str:
    """eth-utils can do this, but importing it would add a quarter of a second to every offline command."""
    kind: str = parameter["type"]
    return kind.replace("tuple", _tuple_type(parameter.get("components", ())))


def _tuple_type(parts: Sequence[dict[str, Any]]) -> str:
    return f"({','.join(map(_type_of, parts))})"


class Contract:
    """Solidity strings are given, and read back, as bytes.

    It uses web3's codec directly, since web3's contract objects take over ten times as long to encode a call.
    """

    def __init__(self, rpc: Rpc, address: Address, abi: Sequence[dict[str, Any]]) -> None:
        self.rpc, self.address = rpc, address
        self._functions = {(f["name"], len(f["inputs"])): f for f in abi if f["type"] == "function"}

    def call(self, name: str, *arguments: object, repeatable: bool = True) -> Call:
        function = self._functions[name, len(arguments)]
        selector = keccak(signature_of(function).encode())[:4]
        data = selector + self.rpc.web3.codec.encode(wire_types(function["inputs"]), arguments)
        return Call(self.address, data, name, repeatable=repeatable, errors=_our_errors())

    def read(self, name: str, *arguments: object, block: BlockId = "latest") -> Any:
        return self._decoded(
            name, len(arguments), simulate(self.rpc, self.call(name, *arguments), block=block)
        )

    def read_all(
        self, name: str, each_arguments: Sequence[Sequence[object]], block: BlockId
    ) -> Iterator[Any]:
        """`read` for each list of arguments, in batches."""
        replies = simulate_all(self.rpc, [self.call(name, *arguments) for arguments in each_arguments], block)
        for arguments, reply in zip(each_arguments, replies, strict=True):
            yield self._decoded(name, len(arguments), reply)

    def _decoded(self, name: str, argument_count: int, reply: bytes) -> Any:
        from eth_abi.exceptions import DecodingError

        outputs = wire_types(self._functions[name, argument_count]["outputs"])
        try:
            values = self.rpc.web3.codec.decode(outputs, reply)
        except (DecodingError, OverflowError):
            raise SealcastError(f"{self.address} does not answer {name}: is it the right contract?") from None
        return values[0] if len(values) == 1 else values


@cache
def _our_errors() -> tuple[str, ...]:
    """Those of all our contracts, since one may pass on another's revert."""
    names = [path.name.removesuffix(".json") for path in _ARTIFACTS.iterdir() if path.name.endswith(".json")]
    items = [item for name in names if not name.startswith(_STAND_IN_PREFIX) for item in artifact(name).abi]
    return tuple(sorted({signature_of(item) for item in items if item["type"] == "error"}))
