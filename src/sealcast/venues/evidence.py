"""The document behind a baseline: for each market, the price and the raw reply that it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StrictInt

from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, NO_PRICE, Round
from sealcast.support.files import parse_json
from sealcast.support.models import Model
from sealcast.venues.polymarket.order_books import BookReply

FORMAT = "sealcast-evidence"
VERSION = 1


@dataclass(frozen=True, slots=True)
class Reading:
    """A market's price in basis points, or the reason that it has none."""

    price: int | None
    reason: str | None = None
    reply: BookReply | None = None
    time: int | None = None  # the chain's time when the book was asked for

    @classmethod
    def of_book(cls, reply: BookReply, token_id: int, max_spread: float, time: int | None) -> "Reading":
        price = reply.price(token_id, max_spread)
        return cls(None, price, reply, time) if isinstance(price, str) else cls(price, None, reply, time)

    @classmethod
    def of_prior(cls, prior: float | None) -> "Reading":
        return cls(None, "no prior") if prior is None else cls(to_basis_points(prior))

    @property
    def posted(self) -> int:
        return NO_PRICE if self.price is None else self.price


class _Row(Model):
    id: str
    price: Annotated[StrictInt, Field(ge=0, le=CERTAIN)] | None
    reason: str | None
    reply: BookReply | None
    time: int | None


class _Evidence(Model):
    format: str = FORMAT
    version: int = VERSION
    round_id: int | None = None  # only for people to read: the hash identifies the round
    round_hash: str
    markets: list[_Row]


class UnknownFormat(ValueError):
    """The evidence is not wrong, but only another program or a later release could check it."""


def evidence_of(round_: Round, readings: Mapping[bytes, Reading]) -> bytes:
    """The document's bytes, whose hash goes on chain. `readings` is by market id."""
    rows = [
        _Row(
            id=to_hex(key), price=reading.price, reason=reading.reason, reply=reading.reply, time=reading.time
        )
        for key in round_.market_ids
        if (reading := readings.get(key))
    ]
    evidence = _Evidence(round_id=round_.id, round_hash=to_hex(round_.hash), markets=rows)
    return canonical_json(evidence.model_dump())


def read_evidence(round_: Round, evidence: bytes) -> dict[bytes, Reading]:
    """By market id. Raises `ValueError`, whose message continues the words "the evidence ..."."""
    try:
        document = parse_json(evidence)
        kind, version = document["format"], document["version"]
    except (KeyError, TypeError, ValueError):
        kind = version = None
    if kind != FORMAT or version != VERSION:
        raise UnknownFormat(f"is not {FORMAT} of version {VERSION}, the one that this release reads")
    if document.get("round_hash") != to_hex(round_.hash):
        raise ValueError("is for another round")
    try:
        return {
            bytes.fromhex(row.id[2:]): Reading(row.price, row.reason, row.reply, row.time)
            for row in _Evidence.model_validate(document).markets
        }
    except ValueError:
        raise ValueError("is malformed") from None
