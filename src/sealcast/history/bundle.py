"""What a bundle holds, and the hashes that tie it together. bundle_file.py has its bytes."""

import hashlib
from base64 import b64encode
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sealcast.chain.logs.log import Log, MalformedLog
from sealcast.chain.logs.sources import HeldLogs
from sealcast.contracts.events import LeagueCreated, decode_event
from sealcast.history.annex import Annex
from sealcast.history.bundle_text import FORMAT
from sealcast.history.model import History
from sealcast.protocol.attestation import canonical_json, document_hash
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, to_hex
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import MarketStatus

VERSION = 2  # A bundle with nothing in its annex is still written as version 1, which every release reads.
PURPOSE = "bundle"
REPORT_WORDS = {MarketStatus.YES: "yes", MarketStatus.NO: "no", MarketStatus.SPLIT: "void"}
# Names the limits, events and commitment scheme of the frozen arena and publisher. Every bundle ever written
# carries it, so it is never recomputed: a new event or contract must not make old bundles fail.
RULES_FINGERPRINT = "0x7386b76442dbe5813840c1b38be33b6c08238cf88c9387106120275422da0532"


@dataclass(frozen=True)
class Anchor:
    """The block whose state a bundle describes."""

    block: int
    hash: bytes
    time: int


@dataclass(frozen=True)
class Bundle:
    """What a file claims. Only its form has been checked."""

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
    annex: Annex = field(default_factory=Annex)
    annex_hash: str | None = None  # None in version 1

    @property
    def version(self) -> int:
        return VERSION if self.annex_hash else 1

    @property
    def hashes(self) -> dict[str, str]:
        hashes = {"inputs": self.inputs_hash, "results": self.results_hash}
        return hashes | ({"annex": self.annex_hash} if self.annex_hash else {})

    @property
    def hash(self) -> str:
        """Identifies the content. Neither the signature nor the file's layout changes it."""
        return document_hash({"format": FORMAT, "version": self.version, "rules": self.rules, **self.hashes})


def bundle_of(history: History, anchor: Anchor, annex: Annex | None = None) -> Bundle:
    logs, publisher_logs, results = list(history.logs), list(history.publisher_logs), results_of(history)
    return Bundle(
        domain=history.domain,
        league_id=history.league.id,
        anchor=anchor,
        rules=RULES_FINGERPRINT,
        inputs_hash=inputs_hash(history.domain, history.league.id, anchor, logs, publisher_logs),
        results_hash=document_hash(results),
        results=results,
        logs=logs,
        publisher_logs=publisher_logs,
        annex=annex or Annex(),
        annex_hash=document_hash(annex_json(annex)) if annex else None,
    )


def annex_json(annex: Annex) -> dict[str, dict[str, str]]:
    """Documents are in base64, since their own hashes and signatures need every byte."""
    documents = annex.documents.items()
    return {
        "reports": {to_hex(market): REPORT_WORDS[status] for market, status in annex.reports.items()},
        "documents": {f"{shelf}/{to_hex(key)}": b64encode(data).decode() for (shelf, key), data in documents},
    }


def as_log_source(bundle: Bundle, name: str, *, is_spare: bool = False) -> HeldLogs:
    def placed(logs: list[Log], address: Address) -> list[Log]:
        return [replace(log, address=address, index=index) for index, log in enumerate(logs)]

    publisher = ZERO_ADDRESS
    with suppress(MalformedLog):
        if bundle.logs and isinstance(created := decode_event(bundle.logs[0]), LeagueCreated):
            publisher = created.league.terms.publisher
    journals = placed(bundle.logs, bundle.domain.contract), placed(bundle.publisher_logs, publisher)
    return HeldLogs(name, *journals, is_spare=is_spare)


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
