"""What a bundle holds, and the hashes that tie it together. bundle_file.py has its bytes."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

from sealcast.chain.logs.log import Log
from sealcast.contracts.events import signatures
from sealcast.history.model import History
from sealcast.protocol import rounds, types
from sealcast.protocol.attestation import canonical_json, document_hash
from sealcast.protocol.identity import METRIC_DECIMALS
from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH, to_hex
from sealcast.protocol.signing import Domain, commitment_of

FORMAT = "sealcast-bundle"
VERSION = 1
PURPOSE = "bundle"


@dataclass(frozen=True)
class Anchor:
    """The block that a bundle is true at."""

    block: int
    hash: bytes
    time: int


@dataclass(frozen=True)
class Bundle:
    """As it is claimed: nothing here has been checked but its form."""

    domain: Domain
    league_id: int
    anchor: Anchor
    rules: str
    inputs_hash: str
    results_hash: str
    results: dict[str, Any]
    logs: list[Log]
    publisher_logs: list[Log]
    signature: dict[str, str] | None = None

    @property
    def hash(self) -> str:
        """Names the content, whoever signs it and however the file is laid out."""
        hashes = {"rules": self.rules, "inputs": self.inputs_hash, "results": self.results_hash}
        return document_hash({"format": FORMAT, "version": VERSION, **hashes})


def bundle_of(history: History, anchor: Anchor) -> Bundle:
    logs, publisher_logs, results = list(history.logs), list(history.publisher_logs), results_of(history)
    return Bundle(
        domain=history.domain,
        league_id=history.league.id,
        anchor=anchor,
        rules=rules_fingerprint(),
        inputs_hash=inputs_hash(history.domain, history.league.id, anchor, logs, publisher_logs),
        results_hash=document_hash(results),
        results=results,
        logs=logs,
        publisher_logs=publisher_logs,
    )


def source_json(domain: Domain, league_id: int, anchor: Anchor) -> dict[str, Any]:
    return {
        "chain_id": domain.chain_id,
        "arena": domain.contract,
        "league": league_id,
        "anchor": {"block": anchor.block, "hash": to_hex(anchor.hash), "time": anchor.time},
    }


def inputs_hash(domain: Domain, league_id: int, anchor: Anchor, *journals: list[Log]) -> str:
    digest = hashlib.sha256(canonical_json(source_json(domain, league_id, anchor)))
    for logs in journals:
        digest.update(len(logs).to_bytes(8))
        for log in logs:
            digest.update(log.block.to_bytes(8) + log.tx_hash + log.signature + log.subject)
            digest.update(len(log.data).to_bytes(8) + log.data)
    return to_hex(digest.digest())


def results_of(history: History) -> dict[str, Any]:
    """Whole numbers only, so that every machine writes the same bytes."""
    return {
        "records": {agent: asdict(record) for agent, record in history.records.items()},
        "rounds": {
            str(round_id): {
                "state": past.state(history.time).value,
                "entries": len(past.entries),
                "counted": past.counted,
                "market_error": past.market_error,
                "agent_error": sum([entry.error or 0 for entry in past.entries.values()]),
            }
            for round_id, past in history.rounds.items()
        },
    }


def rules_fingerprint() -> str:
    """Of the constants and the formats that a replay depends on."""
    limits = ("CERTAIN", "MAX_MARKETS", "MAX_BATCH", "MAX_ENVELOPE", "NO_PRICE", "RESOLVED_EARLY")
    sample = types.Opening((0, types.CERTAIN), ZERO_HASH, ZERO_HASH)
    return document_hash(
        {
            "score": "squared basis-point error; a forfeit is the worst on every counted market",
            "limits": {name: getattr(types, name) for name in limits},
            "timing": {**rounds.TIMING_LIMITS, "horizon": rounds.MAX_HORIZON},
            "events": {name: to_hex(signature) for name, signature in signatures().items()},
            "commitment": to_hex(commitment_of(Domain(1, ZERO_ADDRESS), 1, ZERO_ADDRESS, sample)),
            "credential": METRIC_DECIMALS,
        }
    )
