"""A witnessed league's stamps in its archive: files that are numbered from 1, and never change."""

import base64
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator

from sealcast.chain.timestamps import MAX_REPLY_BYTES, Token
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import to_hex, word
from sealcast.protocol.signing import Domain
from sealcast.protocol.wire_fields import Hash, Number
from sealcast.support.models import Model
from sealcast.venues.archive import STAMPS_SHELF, Archive
from sealcast.venues.http import SourceError

LOST_IN_A_ROW = 8  # so many lost files do not hide those after them
MAX_STAMPS = 500_000  # over two years of rounds that are five minutes apart


def _from_base64(text: object) -> bytes:
    if isinstance(text, bytes):
        return text
    if not isinstance(text, str) or len(text) > 2 * MAX_REPLY_BYTES:
        raise ValueError("must be base64 of a timestamp or a certificate")
    return base64.b64decode(text, validate=True)


_Der = Annotated[
    bytes, PlainValidator(_from_base64), PlainSerializer(lambda der: base64.b64encode(der).decode())
]


def statement(domain: Domain, league_id: int, count: int, digest: bytes) -> bytes:
    """What an authority stamps: that the league's first `count` logs have this digest."""
    league = {"chain_id": domain.chain_id, "arena": domain.contract, "league": league_id}
    return canonical_json(
        {"format": "sealcast-statement", "version": 1, **league, "count": count, "digest": to_hex(digest)}
    )


class SavedToken(Model):
    root: Hash  # says whose it claims to be
    reply: _Der
    certificates: Annotated[tuple[_Der, ...], Field(max_length=8)]

    @property
    def token(self) -> Token:
        return Token(self.reply, self.certificates)


class Stamp(Model):
    """What a file claims. Only its form has been checked."""

    format: Literal["sealcast-stamp"] = "sealcast-stamp"
    version: Literal[1] = 1
    count: Number
    digest: Hash
    tokens: Annotated[tuple[SavedToken, ...], Field(max_length=8)]

    @classmethod
    def of(cls, journal: Journal, tokens: Mapping[bytes, Token]) -> Self:
        """`tokens` are by their authorities' roots."""
        saved = [SavedToken(root=root, **vars(token)) for root, token in tokens.items()]
        return cls(count=journal.count, digest=journal.digest, tokens=tuple(saved))

    def to_bytes(self) -> bytes:
        return canonical_json(self.model_dump(mode="json"))


class StampFiles:
    """Reads each file once."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._has_read = archive, False
        self.last = 0

    def new(self) -> dict[int, bytes]:
        """By number, those that it has not given before. Raises `SourceError`."""
        found, last, number = {}, self.last, self.last + 1
        while number <= last + 1 + (0 if self._has_read else LOST_IN_A_ROW):
            if (data := self._archive.read(STAMPS_SHELF, word(number))) is not None:
                if number > MAX_STAMPS:
                    raise SourceError(f"the archive has more than {MAX_STAMPS:,} stamps")
                found[last := number] = data
            number += 1
        self.last, self._has_read = last, True
        return found
