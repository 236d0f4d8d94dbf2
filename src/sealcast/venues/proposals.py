"""The outcomes that a league's operator is about to report, as one file in its archive."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt

from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import MarketStatus
from sealcast.support.files import parse_json
from sealcast.support.models import Model
from sealcast.venues.archive import PROPOSALS_SHELF, Archive, league_key
from sealcast.venues.asked import Asked
from sealcast.venues.http import SourceError

VERSION = 1

Word = Literal["yes", "no", "void"]
_WORDS: dict[MarketStatus, Word] = {
    MarketStatus.YES: "yes",
    MarketStatus.NO: "no",
    MarketStatus.SPLIT: "void",
}
_STATUSES = {word: status for status, word in _WORDS.items()}
_Time = Annotated[StrictInt, Field(ge=0, lt=2**36)]


class ProposedLeg(Model):
    id: Annotated[str, Field(pattern=r"^0x[0-9a-f]{64}$")]
    outcome: Word


class Proposal(Model):
    """Of one question, which its markets' ids identify. Times are the chain's."""

    question: str
    answer: str
    markets: tuple[ProposedLeg, ...]
    proposed_at: _Time
    final_at: _Time

    @classmethod
    def of(
        cls, asked: Asked, outcomes: Mapping[bytes, MarketStatus], proposed_at: int, final_at: int
    ) -> Self:
        return cls(
            question=asked.title,
            answer=asked.answer([outcomes[leg] for leg in asked.ids]),
            markets=tuple(ProposedLeg(id=to_hex(leg), outcome=_WORDS[outcomes[leg]]) for leg in asked.ids),
            proposed_at=proposed_at,
            final_at=final_at,
        )

    @property
    def statuses(self) -> dict[bytes, MarketStatus]:
        """By market id."""
        return {bytes.fromhex(leg.id[2:]): _STATUSES[leg.outcome] for leg in self.markets}


class _Proposals(Model):
    format: Literal["sealcast-proposals"] = "sealcast-proposals"
    version: StrictInt
    proposals: tuple[Proposal, ...]


def read_proposals(archive: Archive, domain: Domain, league_id: int) -> Sequence[Proposal]:
    """Raises `SourceError`."""
    if (data := archive.read(PROPOSALS_SHELF, league_key(domain, league_id))) is None:
        return ()
    try:
        document = parse_json(data)
        if document["version"] != VERSION:
            raise SourceError(f"the proposed outcomes are not of version {VERSION}, which this release reads")
        return _Proposals.model_validate(document).proposals
    except (KeyError, TypeError, ValueError):
        raise SourceError("the archive's file of proposed outcomes is damaged") from None


def save_proposals(archive: Archive, domain: Domain, league_id: int, proposals: Sequence[Proposal]) -> None:
    document = _Proposals(version=VERSION, proposals=tuple(proposals)).model_dump(mode="json")
    archive.save_proposals(league_key(domain, league_id), canonical_json(document))
