"""Rounds and signed messages as JSON, the same in requests, a relayer's queue and an agent's files."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Self

from pydantic import (
    Field,
    computed_field,
    model_validator,
)

from sealcast.errors import BadInput
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import Address
from sealcast.protocol.questions import Question, QuestionKind, questions_of, threshold_text
from sealcast.protocol.rounds import round_hash
from sealcast.protocol.signing import Domain, text_hash
from sealcast.protocol.types import (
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
from sealcast.protocol.wire_fields import (
    BigNumber,
    DraftSequence,
    Envelope,
    Hash,
    HexAddress,
    KindName,
    Number,
    Probabilities,
    PublicKey,
    SealedReasoning,
    Signature,
    Text,
    Time,
    Uint16,
    Uint40,
    Uint64,
    WireModel,
)
from sealcast.support.models import Model

MAX_LABELS = 16
MAX_HISTORY = 1024


def _is_empty(value: object) -> bool:
    return not value


def _is_none(value: object) -> bool:
    return value is None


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
    # In a witnessed league, how many logs it has so far, and their digest.
    journal: tuple[int, bytes] | None = None

    @property
    def seconds_left(self) -> int:
        return self.round.schedule.commit_deadline - self.time

    @property
    def is_open(self) -> bool:
        return self.state is RoundState.OPEN and self.seconds_left > 0


class BeaconFields(Model):
    chain_hash: Hash
    public_key: PublicKey
    genesis: Time
    period: Uint16

    def to_beacon(self) -> Beacon:
        return Beacon(**dict(self))


class WireBeacon(BeaconFields, WireModel):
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
    volume: Uint64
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
    clarifications: Text = Field(
        default="",
        exclude_if=_is_empty,
        description="on a question's first leg, what has been added to its rules; no hash covers it",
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
    thresholds: list[Text] = Field(description="one for each leg: a plain decimal, or a date as YYYY-MM-DD")

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            kind=question.kind,
            title=question.title,
            markets=[index + 1 for index in question.legs],
            options=list(question.options),
            thresholds=[threshold_text(threshold) for threshold in question.thresholds],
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
    beacon_round: Uint40
    end: Time
    expiry: Time
    beacon: WireBeacon
    markets: Annotated[list[WireMarket], Field(min_length=1, max_length=MAX_MARKETS)]
    journal: tuple[Number, Hash] | None = Field(
        default=None,
        exclude_if=_is_empty,
        description="in a witnessed league, its count of logs and their digest, for the client to keep",
    )
    baselines: tuple[Text, ...] = Field(
        default=(),
        max_length=MAX_MARKETS,
        exclude_if=_is_empty,
        description="what each market is scored against: market, prior, even odds, random walk, or mixed "
        "while that is not known",
    )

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
            journal=served.journal,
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
            beacon=self.beacon.to_beacon(),
            state=self.state,
            time=self.time,
            labels=self.labels,
            journal=self.journal,
        )


class CommitRequest(WireModel):
    noun = "the commit"

    round_id: Number
    agent: HexAddress
    commitment: Hash
    envelope: Envelope = b""
    signature: Signature
    sealed_reasoning: SealedReasoning = Field(default=b"", exclude_if=_is_empty)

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
