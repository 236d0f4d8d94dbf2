"""What an operator publishes beside the chain, as plain files that any web server can host.

evidence/HASH.json   a baseline's evidence, named by its SHA-256, which is on chain
markets/ID.json      a market's rules, whose hash is on chain, and its prior if it is the operator's own
later/HASH.json      a round's prices a day after its deadline, named by the round's hash
proposals/KEY.json   the outcomes that a league is about to report, which change
notices/KEY.json     a league's members, clarifications and annulments, signed; it grows
reasoning/KEY.json   a page of a round's reasoning, once its time lock has run out
stamps/NUMBER.json   a witnessed league's timestamps
origins/ID.json      who decides a market on Polygon, in a league that copies its outcome
"""

import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StrictFloat, StrictStr, field_validator

from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.signing import Domain, text_hash
from sealcast.protocol.types import Market
from sealcast.support.fetching import Connect, open_client
from sealcast.support.files import MEGABYTE, parse_json, read_bytes, write_atomically
from sealcast.support.models import Model
from sealcast.venues.http import Endpoint, SourceError

MARKET_FORMAT = "sealcast-market"
VERSION = 1
EVIDENCE_SHELF, MARKETS_SHELF, LATER_SHELF, PROPOSALS_SHELF = "evidence", "markets", "later", "proposals"
REASONING_SHELF, NOTICES_SHELF = "reasoning", "notices"
STAMPS_SHELF, ORIGINS_SHELF = "stamps", "origins"
SHELVES = (
    *(EVIDENCE_SHELF, MARKETS_SHELF, LATER_SHELF, PROPOSALS_SHELF, NOTICES_SHELF, REASONING_SHELF),
    *(STAMPS_SHELF, ORIGINS_SHELF),
)
MAX_FILE_BYTES = 64 * MEGABYTE

_log = logging.getLogger(__name__)


class MarketText(Model):
    """A market's file in the archive. A rules text or prior that is unusable reads as None."""

    format: Any = None
    version: Any
    rules: StrictStr | None
    prior: Annotated[StrictFloat, Field(ge=0, le=1)] | None

    @field_validator("rules", "prior", mode="wrap")
    @classmethod
    def _none_if_unusable(cls, given: object, validate: Callable[[object], object]) -> object:
        try:
            return validate(given)
        except ValueError:
            return None


def league_key(domain: Domain, league_id: int) -> bytes:
    """Names a league's own file on a shelf, since leagues may share an archive."""
    return keccak(f"{domain.chain_id} {domain.contract.lower()} {league_id}".encode())


def lacks_rules(market: Market) -> bool:
    return any(market.rules_hash) and not market.rules


class Archive:
    """A folder, or a URL that is only read. A rules text counts only if it has the hash that is on chain."""

    def __init__(self, location: Path | str, connect: Connect = open_client) -> None:
        self.location = str(location)
        is_remote = isinstance(location, str) and "://" in location
        self._endpoint = (
            Endpoint("the archive", self.location, timeout=5, attempts=2, connect=connect)
            if is_remote
            else None
        )

    @property
    def is_remote(self) -> bool:
        return self._endpoint is not None

    def close(self) -> None:
        if self._endpoint:
            self._endpoint.close()

    def save_evidence(self, evidence: bytes) -> bytes:
        digest = hashlib.sha256(evidence).digest()
        self._write(EVIDENCE_SHELF, digest, evidence)
        return digest

    def save_later_prices(self, round_hash: bytes, evidence: bytes) -> None:
        self._write(LATER_SHELF, round_hash, evidence)

    def save_proposals(self, league_key: bytes, proposals: bytes) -> None:
        self._write(PROPOSALS_SHELF, league_key, proposals)

    def save_notices(self, league_key: bytes, notices: bytes) -> None:
        self._write(NOTICES_SHELF, league_key, notices)

    def save_reasoning(self, page_key: bytes, page: bytes) -> None:
        self._write(REASONING_SHELF, page_key, page)

    def save_stamp(self, number: int, stamp: bytes) -> None:
        self._write(STAMPS_SHELF, number.to_bytes(32), stamp)

    def save_origin(self, polygon_id: bytes, origin: bytes) -> None:
        self._write(ORIGINS_SHELF, polygon_id, origin)

    def save_text(self, market: Market, prior: float | None = None) -> None:
        text = MarketText(format=MARKET_FORMAT, version=VERSION, rules=market.rules, prior=prior)
        self._write(MARKETS_SHELF, market.id, canonical_json(text.model_dump()))

    def with_text(self, market: Market, *, prior: bool = False) -> Market:
        """The market with its rules text, and with `prior` its price, if the archive has them."""
        if (data := self.read(MARKETS_SHELF, market.id)) is None:
            return market
        try:
            text = MarketText.model_validate(parse_json(data))
        except ValueError:
            raise SourceError(f"the archive's file on market {to_hex(market.id)} is damaged") from None
        if text.version != VERSION:
            raise SourceError(f"the archive is not of version {VERSION}, the one that this release reads")
        if text.rules is not None and text_hash(text.rules) == market.rules_hash:
            market = replace(market, rules=text.rules)
        return replace(market, price=float(text.prior)) if prior and text.prior is not None else market

    def fill_in(self, markets: Sequence[Market], *, priors: bool = False) -> list[Market]:
        """`with_text` for those that lack something. A failure is logged, and leaves the rest as they are."""
        filled = list(markets)
        try:
            for index, market in enumerate(markets):
                if lacks_rules(market) or (priors and market.price is None):
                    filled[index] = self.with_text(market, prior=priors)
        except SourceError as error:
            _log.warning("no rules or priors: %s", error)
        return filled

    def read(self, shelf: str, key: bytes) -> bytes | None:
        """None if there is no such file."""
        if self._endpoint is None:
            path = self.path(shelf, key)
            try:
                return read_bytes(path, MAX_FILE_BYTES) if path.exists() else None
            except BadInput as error:
                raise SourceError(str(error)) from None
        reply = self._endpoint.get(f"/{shelf}/{to_hex(key)}.json", limit=MAX_FILE_BYTES)
        if reply.status not in (200, 404):
            raise SourceError(f"{self._endpoint.name} answered HTTP {reply.status}")
        return reply.body if reply.status == 200 else None

    def path(self, shelf: str, key: bytes) -> Path:
        return Path(self.location) / shelf / f"{to_hex(key)}.json"

    def version_of(self, shelf: str) -> int | None:
        """Changes when a file is put on that shelf of a folder, or taken from it."""
        try:
            return (Path(self.location) / shelf).stat().st_mtime_ns
        except OSError:
            return None

    def _write(self, shelf: str, key: bytes, data: bytes) -> None:
        if self._endpoint:
            raise BadInput("an archive can be written only as a folder, not through a URL")
        write_atomically(self.path(shelf, key), data)


ArchivePlace = Archive | Path | str | None


def archive_at(place: ArchivePlace) -> Archive | None:
    return place if place is None or isinstance(place, Archive) else Archive(place)


class HeldArchive(Archive):
    """The documents that a bundle carries, by shelf and key."""

    def __init__(self, documents: Mapping[tuple[str, bytes], bytes]) -> None:
        super().__init__("the bundle")
        self._documents = documents

    def read(self, shelf: str, key: bytes) -> bytes | None:
        return self._documents.get((shelf, key))

    def version_of(self, shelf: str) -> int | None:
        return 0

    def _write(self, shelf: str, key: bytes, data: bytes) -> None:
        raise BadInput("a bundle's documents cannot be changed")
