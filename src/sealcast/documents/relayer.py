"""A relayer's replies, which it builds and its client reads. The requests are in `protocol.wire`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema

from sealcast.documents.common import market_alpha
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.protocol import scores
from sealcast.protocol.primitives import ZERO_ADDRESS, Address
from sealcast.protocol.receipts import CommitReceipt, DraftReceipt
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import ENTRY_STEPS, EntryState, Record, Round
from sealcast.protocol.wire import ServedRound, WireBeacon, WireRound
from sealcast.protocol.wire_fields import (
    BigNumber,
    DraftSequence,
    Hash,
    HexAddress,
    KindName,
    Number,
    Probabilities,
    Text,
    Time,
    WireModel,
)
from sealcast.protocol.witness_terms import witness_terms

_SERVED_STATES = (
    *(EntryState.HELD, EntryState.QUEUED, EntryState.SENT),
    *(*ENTRY_STEPS, EntryState.VOID, EntryState.FAILED),
)

ServedState = Annotated[
    EntryState,
    # A later release may have more states.
    BeforeValidator(lambda word: word if word in _SERVED_STATES else EntryState.UNKNOWN),
    WithJsonSchema({"type": "string", "enum": [state.value for state in _SERVED_STATES]}),
]
RegistrationState = Literal["queued", "sent", "registered", "failed"]
Score = Annotated[float, Field(ge=-1, le=1)]


def served_round(history: History, round_: Round, labels: tuple[str, ...]) -> ServedRound:
    """`round_` is one of the history's, perhaps with rules and prices filled in."""
    terms, state = history.league.terms, history.rounds[round_.id].state(history.time)
    journal = (history.journal.count, history.journal.digest) if witness_terms(terms.rules) else None
    return ServedRound(
        round_, history.domain, terms.name, terms.kind, terms.beacon, state, history.time, labels, journal
    )


class ServedLeague(WireModel):
    id: Number
    name: Text
    kind: KindName
    labels: tuple[Text, ...] = ()
    operator: HexAddress
    publisher: HexAddress | None = None
    beacon: WireBeacon
    identity_registry: HexAddress | None = None  # the publisher's, for an agent's registration file

    @classmethod
    def of(cls, history: History, labels: Sequence[str]) -> Self:
        league, terms = history.league, history.league.terms
        return cls(
            id=league.id,
            name=terms.name,
            kind=terms.kind,
            labels=tuple(labels),
            operator=league.operator,
            publisher=None if terms.publisher == ZERO_ADDRESS else terms.publisher,
            beacon=WireBeacon.of(terms.beacon),
        )


class InfoReply(WireModel):
    chain_id: Number
    arena: HexAddress
    publisher: HexAddress | None = None
    relayer: HexAddress
    time: Time
    block: Number
    version: Text
    leagues: list[ServedLeague]

    @property
    def domain(self) -> Domain:
        return Domain(self.chain_id, self.arena)

    def league(self, league_id: int) -> ServedLeague | None:
        return next((league for league in self.leagues if league.id == league_id), None)


class RoundsReply(WireModel):
    rounds: list[WireRound]
    time: Time
    next: Number | None = None


class CommitReply(WireModel):
    status: ServedState
    receipt: CommitReceipt
    send_at: Time | None = None  # the latest that a queued commit will be sent, if the relayer can send


class DraftReply(WireModel):
    status: ServedState
    receipt: DraftReceipt


class RevealReply(WireModel):
    status: ServedState
    reveal_queued: bool


class RegisterReply(WireModel):
    status: RegistrationState


class MarketResult(WireModel):
    """How one market of an entry came out. `alpha` is the entry's gain over the baseline, or its loss."""

    baseline: Annotated[float, Field(ge=0, le=1)] | None = None
    outcome: Text
    alpha: Score | None = None

    @classmethod
    def of(cls, past: RoundHistory, entry: Entry, index: int) -> Self:
        alpha = market_alpha(past, entry, index) if entry.is_settled else None
        return cls(baseline=past.baseline_of(index), outcome=past.outcome_of(index) or "", alpha=alpha)


class EntryReply(WireModel):
    status: ServedState
    round_id: Number
    agent: HexAddress
    reveal_queued: bool = False
    commitment: Hash
    tx_hash: Hash | None = None
    block: Number | None = None
    confirmations: Number | None = None
    reason: Text | None = None
    probabilities: Probabilities | None = None
    answered: tuple[bool, ...] | None = None  # for each market, if the entry declares it
    reasoning_hash: Hash | None = None
    brier: Score | None = None
    market_brier: Score | None = None
    alpha: Score | None = None
    results: list[MarketResult] | None = None  # once the round is resolved
    # While the relayer has it: a draft's sequence, and the time by which it will be sent.
    sequence: DraftSequence | None = None
    send_at: Time | None = None

    @classmethod
    def of(cls, history: History, past: RoundHistory, entry: Entry) -> Self:
        means, opening = scores.means(entry.error, past.market_error, past.counted), entry.opening
        return cls(
            status=past.status_of(entry, history.time),
            round_id=past.round.id,
            agent=entry.agent,
            commitment=entry.commitment,
            tx_hash=entry.committed.tx_hash,
            block=entry.committed.block,
            confirmations=max(1, history.block - entry.committed.block + 1),
            probabilities=opening.probabilities if opening else None,
            answered=entry.answered,
            reasoning_hash=opening.reasoning_hash if opening else None,
            brier=means["brier"],
            market_brier=means["market_brier"],
            alpha=means["alpha"],
            results=[MarketResult.of(past, entry, i) for i in range(len(past.truths))] or None,
        )


class ReasoningReply(WireModel):
    reasoning: Text
    reasoning_hash: Hash


class RegistrationReply(WireModel):
    status: RegistrationState
    agent: HexAddress
    agent_id: BigNumber | None = None
    name: Text
    model: Text
    reason: Text | None = None


class RecordReply(WireModel):
    agent: HexAddress
    league_id: Number
    name: Text | None = None
    model: Text | None = None
    agent_id: BigNumber | None = None
    entries: Number
    settled: Number
    forfeits: Number
    predictions: Number
    agent_error: BigNumber
    market_error: BigNumber
    brier: Score | None = None
    market_brier: Score | None = None
    alpha: Score | None = None

    @classmethod
    def of(cls, history: History, agent: Address) -> Self:
        record, identity = history.records.get(agent, Record()), history.identities.get(agent)
        means = scores.means(record.agent_error, record.market_error, record.predictions)
        return cls(
            agent=agent,
            league_id=history.league.id,
            name=identity.name if identity else None,
            model=identity.model if identity else None,
            agent_id=identity.agent_id if identity else None,
            brier=means["brier"],
            market_brier=means["market_brier"],
            alpha=means["alpha"],
            **asdict(record),
        )

    def to_record(self) -> Record:
        counts = (self.entries, self.settled, self.forfeits, self.predictions)
        return Record(*counts, self.agent_error, self.market_error)


class HealthReply(WireModel):
    status: Literal["ok"] = "ok"


class ReadinessReply(WireModel):
    status: Literal["ready"] = "ready"
    leader: bool
    warnings: list[str]
