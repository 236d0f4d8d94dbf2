"""What an audit of a baseline says, and the check that all venues share: the price against its evidence."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Self

from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import CERTAIN, RESOLVED_EARLY, Market, Round
from sealcast.venues.archive import Archive
from sealcast.venues.evidence import Reading, UnknownFormat, read_evidence
from sealcast.venues.http import SourceError


class Verdict(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    NO_DATA = "no data"


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Verdict
    detail: str = ""


NO_EXCHANGES = Check(Verdict.NO_DATA, "no node with Polymarket's exchanges was asked")


@dataclass(frozen=True, slots=True)
class PriceAudit:
    """One posted price, against the operator's evidence and the venue's history, listing and fills."""

    market: Market
    price: int
    evidence: Check
    history: Check
    listing: Check
    fills: Check = NO_EXCHANGES

    @property
    def checks(self) -> dict[str, Check]:
        return {
            "evidence": self.evidence,
            "history": self.history,
            "listing": self.listing,
            "fills": self.fills,
        }

    @property
    def verdict(self) -> Verdict:
        """The listing can show that a market is wrong, but cannot confirm its price."""
        if any(check.verdict == Verdict.DIFFERS for check in self.checks.values()):
            return Verdict.DIFFERS
        is_confirmed = Verdict.AGREES in (self.evidence.verdict, self.history.verdict, self.fills.verdict)
        return Verdict.AGREES if is_confirmed else Verdict.NO_DATA

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "market": to_hex(self.market.id),
            "question": self.market.question,
            "price": self.price / CERTAIN if self.price <= CERTAIN else None,
            **{name: asdict(check) for name, check in self.checks.items()},
        }


@dataclass(frozen=True, slots=True)
class Baseline:
    """What an operator posted for one round. Prices and readings are by market id."""

    round: Round
    prices: Mapping[bytes, int]
    readings: Mapping[bytes, Reading] | Check  # a `Check` says why the evidence cannot be used
    league_rules: str

    @classmethod
    def read(
        cls,
        round_: Round,
        prices: Sequence[int],
        evidence_hash: bytes,
        archive: Archive | None,
        league_rules: str = "",
    ) -> Self:
        by_id = dict(zip(round_.market_ids, prices, strict=True))
        return cls(round_, by_id, _readings(round_, evidence_hash, archive), league_rules)

    def against_evidence(self, market: Market, recompute: Callable[[Reading], Reading | Check]) -> Check:
        """`recompute` derives the price again from the reading's raw reply, or says why it cannot."""
        if isinstance(self.readings, Check):
            return self.readings
        if (price := self.prices[market.id]) == RESOLVED_EARLY:
            return Check(Verdict.AGREES, "the contract dropped it as resolved")
        if market.id not in self.readings:
            return Check(Verdict.DIFFERS, "the evidence leaves this market out")
        if isinstance(reading := recompute(self.readings[market.id]), Check):
            return reading
        if reading.posted != price:
            gives = price_text(reading.posted)
            return Check(Verdict.DIFFERS, f"posted {price_text(price)}, but the evidence gives {gives}")
        return Check(Verdict.AGREES, reading.reason or "")


def price_text(price: int) -> str:
    return f"{price / CERTAIN:g}" if price <= CERTAIN else "no price"


def _readings(round_: Round, evidence_hash: bytes, archive: Archive | None) -> dict[bytes, Reading] | Check:
    if not any(evidence_hash):
        return Check(Verdict.NO_DATA, "the operator posted no evidence hash")
    if archive is None:
        return Check(Verdict.NO_DATA, "no archive was named")
    try:
        if (evidence := archive.read("evidence", evidence_hash)) is None:
            return Check(Verdict.NO_DATA, "the archive lacks this round's evidence")
        if hashlib.sha256(evidence).digest() != evidence_hash:
            return Check(Verdict.DIFFERS, "the evidence does not have the hash that is on chain")
        return read_evidence(round_, evidence)
    except SourceError as error:
        return Check(Verdict.NO_DATA, str(error))
    except UnknownFormat as error:
        return Check(Verdict.NO_DATA, f"the evidence {error}")
    except ValueError as error:
        return Check(Verdict.DIFFERS, f"the evidence {error}")
