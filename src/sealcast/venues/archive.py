"""What an operator publishes beside the chain, as plain files that any web server can host.

evidence/HASH.json   a baseline's evidence, named by its SHA-256, which is on chain
markets/ID.json      a market's rules, whose hash is on chain, and its prior if it is the operator's own
"""

import hashlib
from dataclasses import replace
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Market
from sealcast.support.files import MEGABYTE, parse_json, read_bytes, write_atomically
from sealcast.venues.http import Endpoint, SourceError

MARKET_FORMAT = "sealcast-market"
VERSION = 1
MAX_FILE_BYTES = 64 * MEGABYTE


class Archive:
    """A folder, or to read only, a URL. Nothing in it is trusted unless it gives the hash on chain."""

    def __init__(self, location: Path | str) -> None:
        self.location = str(location)
        is_remote = isinstance(location, str) and "://" in location
        self._endpoint = Endpoint("the archive", self.location, timeout=5, attempts=2) if is_remote else None

    def close(self) -> None:
        if self._endpoint:
            self._endpoint.close()

    def save_evidence(self, evidence: bytes) -> bytes:
        digest = hashlib.sha256(evidence).digest()
        self._write("evidence", digest, evidence)
        return digest

    def save_market(self, market: Market) -> None:
        """A market with no token has no venue, so its price is kept as its prior."""
        prior = None if market.token_id else market.price
        document = {"format": MARKET_FORMAT, "version": VERSION, "rules": market.rules, "prior": prior}
        self._write("markets", market.id, canonical_json(document))

    def filled(self, market: Market) -> Market:
        """With its rules and its prior, as far as they are here."""
        if (data := self.read("markets", market.id)) is None:
            return market
        try:
            document = parse_json(data)
            version, rules, prior = document["version"], document["rules"], document["prior"]
        except (ValueError, KeyError, TypeError):
            raise SourceError(f"the archive's file on market {to_hex(market.id)} is damaged") from None
        if version != VERSION:
            raise SourceError(f"the archive is not of version {VERSION}, the one that this release reads")
        if isinstance(rules, str) and text_hash(rules) == market.rules_hash:
            market = replace(market, rules=rules)
        is_prior = type(prior) in (int, float) and 0 <= prior <= 1 and not market.token_id
        return replace(market, price=float(prior)) if is_prior else market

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

    def _write(self, shelf: str, key: bytes, data: bytes) -> None:
        if self._endpoint:
            raise BadInput("an archive can be written only as a folder, not through a URL")
        write_atomically(self.path(shelf, key), data)
