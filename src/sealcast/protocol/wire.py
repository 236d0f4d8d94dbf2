"""Rounds and signed messages as JSON, the same in requests, in a relayer's queue and in an agent's files.

Bytes are 0x-hex. A number that can pass 2^53 is a decimal string; readers take either form for any number.
"""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    computed_field,
    model_validator,
)
from pydantic.alias_generators import to_camel

from sealcast.errors import BadInput
from sealcast.protocol.envelope import HEADER_SIZE, MAX_REASONING
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import Address, from_hex, parse_address, to_hex
from sealcast.protocol.questions import Question, QuestionKind, questions_of
from sealcast.protocol.rounds import round_hash
from sealcast.protocol.signing import Domain, text_hash
from sealcast.protocol.types import (
    CERTAIN,
    MAX_ENVELOPE,
    MAX_MARKETS,
    Beacon,
    LeagueKind,
    Market,
    Opening,
    Round,
    RoundState,
    Schedule,
    SignedCommit,
)
from sealcast.support.models import Model, describe

# A contract wallet chooses the form of its own signature.
MAX_SIGNATURE = 2048
MAX_LABELS = 16
MAX_HISTORY = 1024
_KINDS = {kind.name.lower(): kind for kind in LeagueKind}

Json = dict[str, Any]


class WireModel(Model):
    """Fields are camelCase in JSON, where null counts as absent."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )
    noun: ClassVar[str] = "the reply"  # what an error calls the document

    @classmethod
    def read(cls, document: object, source: object = None) -> Self:
        """Raises `BadInput`, naming the field. Unlike the constructor, it takes only the JSON's own keys."""
        try:
            return cls.model_validate(document, by_name=False)
        except ValidationError as error:
            raise BadInput(f"{source or cls.noun}: {describe(error)}") from None

    def to_json(self) -> Json:
        return self.model_dump(mode="json")

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: object) -> object:
        if isinstance(given, dict):
            return {k: v for k, v in given.items() if v is not None} if None in given.values() else given
        if not isinstance(given, BaseModel):
            raise ValueError("must be a JSON object")
        return given


def _whole(bits: int) -> PlainValidator:
    def read(value: object) -> int:
        if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) <= 78:
            value = int(value)
        if type(value) is not int or value < 0 or value >> bits:
            raise ValueError(f"must be a whole number from 0 to 2^{bits} - 1")
        return value

    return PlainValidator(read)


def _hex(*, size: int | None = None, limit: int | None = None) -> PlainValidator:
    def read(value: object) -> bytes:
        if isinstance(value, bytes):  # from our own code, since JSON has no bytes
            return value
        try:
            data = from_hex(value, "", size)
        except BadInput as error:
            raise ValueError(str(error).lstrip()) from None
        if limit is not None and len(data) > limit:
            raise ValueError(f"takes {len(data):,} bytes, and the limit is {limit:,}")
        return data

    return PlainValidator(read)


# A commit's address is validated again for the queue and for the receipt, so good ones are remembered.
_parse_address = lru_cache(maxsize=4096)(parse_address)


def _read_address(value: object) -> Address:
    try:
        return _parse_address(value if isinstance(value, str) else None, "")
    except BadInput as error:
        raise ValueError(str(error).lstrip()) from None


def _read_kind(value: object) -> LeagueKind:
    kind = _KINDS.get(value) if isinstance(value, str) else value
    if not isinstance(kind, LeagueKind):
        raise ValueError(f"must be one of {', '.join(_KINDS)}")
    return kind


def _check_unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("is not valid Unicode") from None
    return text


def _exactly(size: int) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": f"^0x[0-9a-fA-F]{{{2 * size}}}$"})


def _at_most(size: int) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": "^0x([0-9a-fA-F]{2})*$", "maxLength": 2 + 2 * size})


def _is_empty(value: object) -> bool:
    return not value


def _is_none(value: object) -> bool:
    return value is None


_AS_HEX, _AS_DIGITS = PlainSerializer(to_hex), PlainSerializer(str, str)
_WHOLE = {"type": "integer", "minimum": 0}
_DIGITS = WithJsonSchema({"type": "string", "pattern": "^[0-9]+$"})
_MAX_SEALED = HEADER_SIZE + MAX_REASONING

Number = Annotated[int, _whole(256), WithJsonSchema(_WHOLE)]
BigNumber = Annotated[int, _whole(256), _AS_DIGITS, _DIGITS]
Time = Annotated[
    int, _whole(40), WithJsonSchema(_WHOLE | {"description": "Unix seconds, by the chain's clock"})
]
DraftSequence = Annotated[int, _whole(48), Field(ge=1), WithJsonSchema(_WHOLE | {"minimum": 1})]
Text = Annotated[str, Field(strict=True), AfterValidator(_check_unicode)]
HexAddress = Annotated[Address, PlainValidator(_read_address), _exactly(20)]
Hash = Annotated[bytes, _hex(size=32), _AS_HEX, _exactly(32)]
KeySignature = Annotated[bytes, _hex(size=65), _AS_HEX, _exactly(65)]
Signature = Annotated[bytes, _hex(limit=MAX_SIGNATURE), _AS_HEX, _at_most(MAX_SIGNATURE)]
Envelope = Annotated[bytes, _hex(limit=MAX_ENVELOPE), _AS_HEX, _at_most(MAX_ENVELOPE)]
SealedReasoning = Annotated[bytes, _hex(limit=_MAX_SEALED), _AS_HEX, _at_most(_MAX_SEALED)]
BasisPoints = Annotated[int, Field(strict=True, ge=0, le=CERTAIN)]
Probabilities = Annotated[tuple[BasisPoints, ...], Field(min_length=1, max_length=MAX_MARKETS)]
KindName = Annotated[
    LeagueKind,
    PlainValidator(_read_kind),
    PlainSerializer(lambda kind: kind.name.lower(), str),
    WithJsonSchema({"type": "string", "enum": list(_KINDS)}),
]


@dataclass(frozen=True, slots=True)
class ServedRound:
    """A round with all that an agent needs to enter it. The hash covers `round` alone."""

    round: Round
    domain: Domain
    league_name: str
    league_kind: LeagueKind
    beacon: Beacon
    state: RoundState
    time: int  # the chain's, when it was served
    labels: tuple[str, ...] = ()  # shown beside the league's name, such as "operator-resolved"

    @property
    def seconds_left(self) -> int:
        return self.round.schedule.commit_deadline - self.time

    @property
    def is_open(self) -> bool:
        return self.state is RoundState.OPEN and self.seconds_left > 0


class WireBeacon(WireModel):
    chain_hash: Hash
    public_key: Annotated[bytes, _hex(), _AS_HEX, _at_most(96)]
    genesis: Time
    period: Annotated[int, _whole(16), WithJsonSchema(_WHOLE)]

    @classmethod
    def of(cls, beacon: Beacon) -> Self:
        return cls(**asdict(beacon))


class WireMarket(WireModel):
    id: Hash
    question: Text
    outcomes: Annotated[tuple[Text, ...], Field(min_length=2, max_length=2)]
    category: Text
    event: Text
    end: Time
    volume: Annotated[int, _whole(64), _AS_DIGITS, _DIGITS]
    token_id: BigNumber
    oracle: HexAddress
    question_id: Hash
    rules_hash: Hash
    rules: Text | None = None
    price: Annotated[float, Field(strict=True, ge=0, le=1)] | None = None
    history: tuple[tuple[Time, float], ...] = Field(
        default=(),
        max_length=MAX_HISTORY,
        exclude_if=_is_empty,
        description="in a price league, the feed's recent prices as [time, price], oldest first",
    )

    @classmethod
    def of(cls, market: Market) -> Self:
        fields = {name: getattr(market, name) for name in cls.model_fields}
        return cls.model_validate(fields | {"rules": market.rules or None})

    def to_market(self) -> Market:
        """Rules that are not the text behind `rulesHash` are left out."""
        rules = self.rules if self.rules and text_hash(self.rules) == self.rules_hash else ""
        return replace(Market(**dict(self)), rules=rules)


class WireQuestion(WireModel):
    kind: QuestionKind
    title: Text
    markets: list[int] = Field(description="the numbers of its legs in the round, from 1")
    options: list[Text] = Field(description="of a choice, one for each leg")
    thresholds: list[Text] = Field(description="of a number, one plain decimal for each leg")

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            kind=question.kind,
            title=question.title,
            markets=[index + 1 for index in question.legs],
            options=list(question.options),
            thresholds=[f"{threshold:f}" for threshold in question.thresholds],
        )


class WireRound(WireModel):
    noun = "the round"

    id: Number
    round_hash: Hash
    state: RoundState
    chain_id: Number
    arena: HexAddress
    league_id: Number
    league_name: Text
    league_kind: KindName
    labels: Annotated[tuple[Text, ...], Field(max_length=MAX_LABELS)] = ()
    time: Time
    commit_deadline: Time
    baseline_deadline: Time
    beacon_round: Annotated[int, _whole(40), WithJsonSchema(_WHOLE)]
    end: Time
    expiry: Time
    beacon: WireBeacon
    markets: Annotated[list[WireMarket], Field(min_length=1, max_length=MAX_MARKETS)]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def questions(self) -> list[WireQuestion]:
        """They follow from the markets' event labels, which the round's hash covers."""
        return [WireQuestion.of(question) for question in questions_of(self.markets)]

    @classmethod
    def of(cls, served: ServedRound) -> Self:
        round_ = served.round
        return cls(
            id=round_.id,
            round_hash=round_.hash,
            state=served.state,
            chain_id=served.domain.chain_id,
            arena=served.domain.contract,
            league_id=round_.league_id,
            league_name=served.league_name,
            league_kind=served.league_kind,
            labels=served.labels,
            time=served.time,
            beacon=WireBeacon.of(served.beacon),
            markets=[WireMarket.of(market) for market in round_.markets],
            **asdict(round_.schedule),
        )

    def to_served(self) -> ServedRound:
        """Refuses a round whose questions, order or times are not those behind its hash."""
        markets = tuple(market.to_market() for market in self.markets)
        schedule = Schedule(
            self.commit_deadline, self.baseline_deadline, self.beacon_round, self.end, self.expiry
        )
        if round_hash(self.league_id, schedule, markets) != self.round_hash:
            raise BadInput(f"round {self.id}: its markets and times are not those behind its hash")
        return ServedRound(
            round=Round(self.id, self.league_id, schedule, markets, self.round_hash),
            domain=Domain(self.chain_id, self.arena),
            league_name=self.league_name,
            league_kind=self.league_kind,
            beacon=Beacon(**dict(self.beacon)),
            state=self.state,
            time=self.time,
            labels=self.labels,
        )


class CommitRequest(WireModel):
    noun = "the commit"

    round_id: Number
    agent: HexAddress
    commitment: Hash
    envelope: Envelope = b""
    signature: Signature
    sealed_reasoning: SealedReasoning = Field(default=b"", exclude_if=_is_empty)
    patient: bool = Field(
        default=False,
        strict=True,
        exclude_if=_is_empty,
        description="it may wait up to a minute for others to share its transaction",
    )

    @classmethod
    def of(cls, commit: SignedCommit, sealed_reasoning: bytes = b"") -> Self:
        return cls(
            round_id=commit.round_id,
            agent=commit.agent,
            commitment=commit.commitment,
            envelope=commit.envelope,
            signature=commit.signature,
            sealed_reasoning=sealed_reasoning,
        )

    def to_commit(self) -> SignedCommit:
        return SignedCommit(self.round_id, self.agent, self.commitment, self.envelope, self.signature)


class DraftRequest(CommitRequest):
    """A commit for the relayer to hold, and to replace with one that has a higher sequence."""

    noun = "the draft"

    sequence: DraftSequence
    draft_signature: Signature


class RevealRequest(WireModel):
    noun = "the reveal"

    round_id: Number
    agent: HexAddress
    probabilities: Probabilities
    reasoning_hash: Hash
    salt: Hash
    reasoning: Text = Field(default="", exclude_if=_is_empty)

    @classmethod
    def of(cls, round_id: int, agent: Address, opening: Opening, reasoning: str = "") -> Self:
        return cls(round_id=round_id, agent=agent, reasoning=reasoning, **asdict(opening))

    def to_opening(self) -> Opening:
        return Opening(self.probabilities, self.reasoning_hash, self.salt)


class RegistrationRequest(WireModel):
    noun = "the registration"

    agent: HexAddress
    name: Text
    model: Text = ""
    agent_uri: Text | None = Field(
        default=None,
        validation_alias="agentURI",
        serialization_alias="agentURI",
        exclude_if=_is_none,
        description="for a new identity",
    )
    agent_id: BigNumber | None = Field(
        default=None, exclude_if=_is_none, description="to link an existing identity"
    )
    signature: Signature
    league_id: Number | None = Field(default=None, exclude_if=_is_none)

    @classmethod
    def of(cls, registration: Registration, signature: bytes, league_id: int | None = None) -> Self:
        uri = registration.agent_uri if registration.agent_id is None else None
        fields = {"agent_uri": uri, "signature": signature, "league_id": league_id}
        return cls.model_validate(asdict(registration) | fields)

    def to_registration(self) -> Registration:
        return Registration(self.agent, self.name, self.model, self.agent_uri or "", self.agent_id)

    @model_validator(mode="after")
    def _is_new_or_linked(self) -> Self:
        if self.agent_uri and self.agent_id is not None:
            raise ValueError("give agentURI for a new identity or agentId to link one, not both")
        return self
