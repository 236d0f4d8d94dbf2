"""The deployment file: where an arena and its companions are. No RPC address: that may be secret."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import StrictInt

from sealcast.chain.rpc import Rpc
from sealcast.contracts.arena import Arena
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.resolver import ConditionalTokens, Resolver
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address
from sealcast.protocol.wire_fields import HexAddress
from sealcast.support.files import MEGABYTE, check_version, read_json, write_atomically
from sealcast.support.models import Model, validated

FORMAT = "sealcast-deployment"
VERSION = 1


@dataclass(frozen=True)
class Contracts:
    """A deployment's contracts, bound to a node."""

    arena: Arena
    publisher: Publisher
    resolver: Resolver
    ctf: ConditionalTokens
    identity_registry: Address
    reputation_registry: Address


class Deployment(Model):
    chain_id: StrictInt
    arena: HexAddress
    resolver: HexAddress
    publisher: HexAddress
    ctf: HexAddress
    identity_registry: HexAddress
    reputation_registry: HexAddress
    # Polymarket's V2 modules, if the resolver reads them.
    binary_module: HexAddress | None = None
    neg_risk_module: HexAddress | None = None

    @classmethod
    def load(cls, path: Path) -> "Deployment":
        document = read_json(path, MEGABYTE)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise BadInput(f"{path} is not a deployment file; `sealcast deploy` writes one")
        check_version(document.get("version"), VERSION, path)
        return validated(cls, document, path)

    def save(self, path: Path) -> None:
        document = {"format": FORMAT, "version": VERSION, **self.model_dump()}
        write_atomically(path, (json.dumps(document, indent=2) + "\n").encode())

    def connect(self, rpc: Rpc) -> Contracts:
        return Contracts(
            arena=Arena(rpc, self.arena),
            publisher=Publisher(rpc, self.publisher),
            resolver=Resolver(rpc, self.resolver),
            ctf=ConditionalTokens(rpc, self.ctf),
            identity_registry=self.identity_registry,
            reputation_registry=self.reputation_registry,
        )
