"""The deployment file: where an arena and its companions are. No RPC address: that may be secret."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.files import MEGABYTE, check_version, read_json, write_atomically

FORMAT = "sealcast-deployment"
VERSION = 1


@dataclass(frozen=True)
class Deployment:
    chain_id: int
    arena: Address
    resolver: Address
    publisher: Address
    ctf: Address
    identity_registry: Address
    reputation_registry: Address
    # Polymarket's V2 modules, if the resolver reads them.
    binary_module: Address | None = None
    neg_risk_module: Address | None = None

    def save(self, path: Path) -> None:
        document = {"format": FORMAT, "version": VERSION, **asdict(self)}
        write_atomically(path, (json.dumps(document, indent=2) + "\n").encode())

    @classmethod
    def load(cls, path: Path) -> "Deployment":
        document = read_json(path, MEGABYTE)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise BadInput(f"{path} is not a deployment file; `sealcast deploy` writes one")
        check_version(document.get("version"), VERSION, path)
        if type(document.get("chain_id")) is not int:
            raise BadInput(f"{path}: chain_id must be a whole number")
        addresses = {
            field.name: parse_address(document.get(field.name), f"{path}: {field.name}")
            for field in fields(cls)[1:]
            if field.default is not None or document.get(field.name) is not None
        }
        return cls(document["chain_id"], **addresses)
