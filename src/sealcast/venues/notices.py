"""What a league's operator declares beside the chain, as one signed file in its archive that only grows.

The standings depend on it: who the members are, when each outcome became known, and what was annulled.
The whole file is signed anew at each addition, so that it needs only a key that the league has now.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictBool, StrictInt

from sealcast.errors import BadInput
from sealcast.protocol.attestation import attest, canonical_json, checked_signer, document_hash
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.signing import Domain
from sealcast.support.files import check_version, parse_json
from sealcast.support.models import Model, validated
from sealcast.venues.archive import NOTICES_SHELF, Archive, league_key

FORMAT, VERSION, PURPOSE = "sealcast-notices", 1, "notices"
MAX_TEXT = 2000
MAX_NOTICES = 100_000

_Time = Annotated[StrictInt, Field(ge=0, lt=2**36)]
_Text = Annotated[str, Field(max_length=MAX_TEXT)]
_QuestionId = Annotated[str, Field(pattern=r"^0x[0-9a-f]{64}$")]  # its first leg's market id


class ListedKey(Model):
    """Its entries count from the `until` of the key before it, and up to its own."""

    address: Annotated[Address, AfterValidator(parse_address)]
    until: _Time | None = None


class ListedMember(Model):
    id: _Text
    name: _Text
    is_bot: StrictBool
    keys: tuple[ListedKey, ...]  # oldest first


class Members(Model):
    """Those who are new, or have changed, since the last such notice."""

    kind: Literal["members"] = "members"
    time: _Time
    members: tuple[ListedMember, ...]


class Known(Model):
    """When a question's outcome became known. None takes back an earlier notice."""

    kind: Literal["known"] = "known"
    time: _Time
    question: _QuestionId
    known_at: _Time | None


class Clarification(Model):
    kind: Literal["clarification"] = "clarification"
    time: _Time
    question: _QuestionId
    text: _Text


class Annulment(Model):
    kind: Literal["annulment"] = "annulment"
    time: _Time
    question: _QuestionId
    reason: _Text


class SeasonEnd(Model):
    kind: Literal["season-end"] = "season-end"
    time: _Time
    name: _Text
    questions: tuple[_QuestionId, ...]  # those that it counts; the rest carry over


class SeasonStart(Model):
    kind: Literal["season-start"] = "season-start"
    time: _Time


Notice = Members | Known | Clarification | Annulment | SeasonEnd | SeasonStart


class _File(Model):
    format: Literal["sealcast-notices"]
    chain_id: StrictInt
    arena: str
    league: StrictInt
    notices: Annotated[
        tuple[Annotated[Notice, Field(discriminator="kind")], ...], Field(max_length=MAX_NOTICES)
    ]


@dataclass(frozen=True, eq=False)
class Notices:
    """Oldest first. Times are the chain's. Whether `signer` is a key of the league is for `verify` to say."""

    listed: Sequence[Notice] = ()
    signer: Address | None = None

    @cached_property
    def members(self) -> dict[str, ListedMember]:
        """By id. Empty in a league that anybody may enter."""
        changes = (each.members for each in self.listed if isinstance(each, Members))
        return {member.id: member for changed in changes for member in changed}

    @cached_property
    def known(self) -> dict[str, list[Known]]:
        """By question. The last one stands."""
        found = defaultdict(list)
        for each in self.listed:
            if isinstance(each, Known):
                found[each.question].append(each)
        return dict(found)

    @cached_property
    def clarifications(self) -> dict[str, list[Clarification]]:
        found = defaultdict(list)
        for each in self.listed:
            if isinstance(each, Clarification):
                found[each.question].append(each)
        return dict(found)

    @cached_property
    def annulments(self) -> dict[str, Annulment]:
        return {each.question: each for each in self.listed if isinstance(each, Annulment)}

    @cached_property
    def season_ends(self) -> list[SeasonEnd]:
        return [each for each in self.listed if isinstance(each, SeasonEnd)]

    @cached_property
    def is_between_seasons(self) -> bool:
        turns = [each for each in self.listed if isinstance(each, SeasonEnd | SeasonStart)]
        return bool(turns) and isinstance(turns[-1], SeasonEnd)

    def known_at(self, question: str) -> int | None:
        return self.known[question][-1].known_at if question in self.known else None


def read_notices(archive: Archive, domain: Domain, league_id: int) -> Notices:
    """Raises `SourceError` if the archive cannot be reached, and `BadInput` if the file is not sound."""
    data = archive.read(NOTICES_SHELF, league_key(domain, league_id))
    if data is None:
        return Notices()
    what = "the archive's file of notices"
    try:
        document = parse_json(data)
        signature = document.pop("signature")
        digest = document_hash(document)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise BadInput(f"{what} is damaged") from None
    check_version(document.get("version"), VERSION, what)
    file = validated(_File, document, what)
    if (file.chain_id, file.arena, file.league) != (domain.chain_id, domain.contract, league_id):
        raise BadInput(f"{what} is another league's")
    try:
        return Notices(file.notices, checked_signer(signature, PURPOSE, digest))
    except BadInput as error:
        raise BadInput(f"{what} was changed after it was signed: {error}") from None


def save_notices(
    archive: Archive, domain: Domain, league_id: int, notices: Sequence[Notice], key: bytes
) -> None:
    if len(notices) > MAX_NOTICES:
        raise BadInput(f"a league may have at most {MAX_NOTICES:,} notices")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "chain_id": domain.chain_id,
        "arena": domain.contract,
        "league": league_id,
        "notices": [each.model_dump(mode="json") for each in notices],
    }
    signed = document | {"signature": attest(key, PURPOSE, document_hash(document))}
    archive.save_notices(league_key(domain, league_id), canonical_json(signed))
