"""Holds a baseline against the operator's evidence, and against Polymarket's own history and listing."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from sealcast.chain.networks import POLYGON
from sealcast.contracts.resolver import module_of
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, NO_PRICE, RESOLVED_EARLY, Market, Round
from sealcast.support.times import span_text
from sealcast.venues.archive import Archive
from sealcast.venues.evidence import Reading, UnknownFormat, read_evidence
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.listing import Listing
from sealcast.venues.polymarket.order_books import WIDEST_SPREAD
from sealcast.venues.rule import published_settings

# Polymarket does not say what its history measures. A trade lies within half the widest spread of the mid.
HISTORY_TOLERANCE = 500
# An older point can confirm a price but not refute it, since the market may have moved.
FRESH_SECONDS = 600
LOOK_BACK_SECONDS = 3600
CLOCK_SKEW = 60


class Verdict(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    NO_DATA = "no data"


@dataclass(frozen=True, slots=True)
class Check:
    verdict: Verdict
    detail: str = ""


@dataclass(frozen=True, slots=True)
class PriceAudit:
    market: Market
    price: int
    evidence: Check
    history: Check
    listing: Check

    @property
    def checks(self) -> dict[str, Check]:
        return {"evidence": self.evidence, "history": self.history, "listing": self.listing}

    @property
    def is_wrong(self) -> bool:
        return any(check.verdict == Verdict.DIFFERS for check in self.checks.values())

    def to_json(self) -> dict[str, Any]:
        return {
            "market": to_hex(self.market.id),
            "question": self.market.question,
            "price": self.price / CERTAIN if self.price <= CERTAIN else None,
            **{name: asdict(check) for name, check in self.checks.items()},
        }


def audit_baseline(
    round_: Round,
    prices: Sequence[int],
    evidence_hash: bytes,
    archive: Archive | None = None,
    polymarket: Polymarket | None = None,
    league_rules: str = "",
) -> list[PriceAudit]:
    """A source that is down, or has nothing, gives "no data": only a contradiction is wrong."""
    max_spread = published_settings(league_rules).get("baseline_max_spread")
    if not isinstance(max_spread, int | float) or not 0 <= max_spread <= 1:
        max_spread = WIDEST_SPREAD
    readings, listings = _readings(round_, evidence_hash, archive), _listings(round_, polymarket)
    deadline = round_.schedule.commit_deadline
    return [
        PriceAudit(
            market,
            price,
            readings
            if isinstance(readings, Check)
            else _against_evidence(round_, market, price, readings.get(market.id), max_spread),
            _against_history(polymarket, market, price, deadline),
            listings if isinstance(listings, Check) else _against_listing(market, listings.get(market.id)),
        )
        for market, price in zip(round_.markets, prices, strict=True)
    ]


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
    except ValueError as error:
        return Check(
            Verdict.NO_DATA if isinstance(error, UnknownFormat) else Verdict.DIFFERS, f"the evidence {error}"
        )


def _against_evidence(
    round_: Round, market: Market, price: int, reading: Reading | None, max_spread: float
) -> Check:
    if price == RESOLVED_EARLY:
        return Check(Verdict.AGREES, "the contract dropped it as resolved")
    if reading is None:
        return Check(Verdict.DIFFERS, "the evidence leaves this market out")
    if reading.reply is not None:
        try:
            book_time = reading.reply.quote(market.token_id).time
        except ValueError as error:
            return Check(Verdict.DIFFERS, f"the evidence holds {error}")
        if book_time is not None and book_time > round_.schedule.baseline_deadline + CLOCK_SKEW:
            return Check(Verdict.DIFFERS, "the book is dated after the baseline window")
        # The evidence's own price is only a claim; the raw book decides.
        reading = Reading.of_book(reading.reply, market.token_id, max_spread, reading.time)
    elif _claims_polymarket(market):
        if price == NO_PRICE:
            return Check(Verdict.NO_DATA, f"dropped with no book to show for it: {reading.reason}")
        return Check(Verdict.DIFFERS, f"posted {_text(price)} with no book to show for it")
    if reading.posted != price:
        return Check(
            Verdict.DIFFERS, f"posted {_text(price)}, but the evidence gives {_text(reading.posted)}"
        )
    return Check(Verdict.AGREES, reading.reason or "")


def _against_history(polymarket: Polymarket | None, market: Market, price: int, deadline: int) -> Check:
    if polymarket is None or not market.token_id:
        return Check(Verdict.NO_DATA, "Polymarket was not asked")
    if price == RESOLVED_EARLY:
        return Check(Verdict.NO_DATA, "it had resolved by the baseline")
    try:
        points = polymarket.price_history(market.token_id, deadline - LOOK_BACK_SECONDS, deadline, 1)
    except SourceError as error:
        return Check(Verdict.NO_DATA, str(error))
    # A resolved market's payout can be moved into any window that is asked for.
    if not (traded := [(time, value) for time, value in points if 0 < value < 1]):
        return Check(Verdict.NO_DATA, "Polymarket has no price for the hour before the deadline")
    time, value = traded[-1]
    seen = f"Polymarket had {value:g}, {span_text(deadline - time)} before the deadline"
    if price == NO_PRICE:
        return Check(Verdict.NO_DATA, f"dropped, though {seen}")
    if abs(to_basis_points(value) - price) <= HISTORY_TOLERANCE:
        return Check(Verdict.AGREES, seen)
    verdict = Verdict.DIFFERS if deadline - time <= FRESH_SECONDS else Verdict.NO_DATA
    return Check(verdict, f"posted {_text(price)}, but {seen}")


def _listings(round_: Round, polymarket: Polymarket | None) -> dict[bytes, Listing] | Check:
    if polymarket is None:
        return Check(Verdict.NO_DATA, "Polymarket was not asked")
    try:
        return polymarket.look_up([market.id for market in round_.markets if _claims_polymarket(market)])
    except SourceError as error:
        return Check(Verdict.NO_DATA, str(error))


def _against_listing(market: Market, listing: Listing | None) -> Check:
    if not _claims_polymarket(market):
        return Check(Verdict.NO_DATA, "it does not claim to be Polymarket's")
    if listing is None or (listed := listing.market) is None:
        # How Gamma finds a V2 market by id is not documented, so its silence proves nothing.
        return Check(
            Verdict.NO_DATA if module_of(market.id) else Verdict.DIFFERS, "Polymarket does not list it"
        )
    if listed.token_id != market.token_id:
        return Check(Verdict.DIFFERS, "its token is not that of this market's first outcome")
    if (listed.question, listed.outcomes) != (market.question, market.outcomes):
        return Check(Verdict.DIFFERS, f"Polymarket asks: {listed.question} ({' / '.join(listed.outcomes)})")
    return Check(Verdict.AGREES)


def _claims_polymarket(market: Market) -> bool:
    return bool(market.token_id or module_of(market.id) or market.oracle in POLYGON.polymarket_oracles)


def _text(price: int) -> str:
    return f"{price / CERTAIN:g}" if price <= CERTAIN else "no price"
