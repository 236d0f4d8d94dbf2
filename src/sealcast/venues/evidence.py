"""The document behind a baseline: for each market, the price and the raw reply that it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, NO_PRICE, Round
from sealcast.support.files import parse_json
from sealcast.venues.polymarket.order_books import BookReply

FORMAT = "sealcast-evidence"
VERSION = 1


@dataclass(frozen=True, slots=True)
class Reading:
    """A market's price in basis points, or the reason that it has none."""

    price: int | None
    reason: str | None = None
    reply: BookReply | None = None
    time: int | None = None  # the chain's, when the book was asked for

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


def evidence_of(round_: Round, readings: Mapping[bytes, Reading]) -> bytes:
    """`readings` is by market id."""
    markets = [{"id": to_hex(key), **asdict(readings[key])} for key in round_.market_ids if key in readings]
    head = {"format": FORMAT, "version": VERSION, "round_id": round_.id, "round_hash": to_hex(round_.hash)}
    return canonical_json({**head, "markets": markets})


def prior_evidence(round_: Round, priors: Sequence[float | None]) -> tuple[list[int], bytes]:
    """The prices to post, and their evidence, for a round of the operator's own questions."""
    readings = dict(zip(round_.market_ids, map(Reading.of_prior, priors), strict=True))
    return [reading.posted for reading in readings.values()], evidence_of(round_, readings)


def read_evidence(round_: Round, evidence: bytes) -> dict[bytes, Reading]:
    """Raises `ValueError`, with the end of a sentence about the evidence."""
    try:
        document = parse_json(evidence)
        kind, version = document["format"], document["version"]
    except (KeyError, TypeError, ValueError):
        kind = version = None
    if kind != FORMAT or version != VERSION:
        raise UnknownFormat(f"is not {FORMAT} of version {VERSION}, the one that this release reads")
    if document.get("round_hash") != to_hex(round_.hash):
        raise ValueError("is for another round")
    readings = {}
    try:
        for row in document["markets"]:
            price, reason, reply, time = row["price"], row["reason"], row["reply"], row["time"]
            if not (price is None or (type(price) is int and 0 <= price <= CERTAIN)):
                raise ValueError
            book = None if reply is None else BookReply(int(reply["status"]), str(reply["body"]))
            when = None if time is None else int(time)
            readings[bytes.fromhex(row["id"][2:])] = Reading(price, reason and str(reason), book, when)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("is malformed") from None
    return readings


class UnknownFormat(ValueError):
    """Evidence that another program, or a later release, may well be able to check."""
