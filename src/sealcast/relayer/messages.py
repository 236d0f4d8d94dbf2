"""The three things that agents hand in, and how each stands on the chain."""

import json
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from sealcast.protocol import wire
from sealcast.protocol.identity import Registration
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import WALLET_GAS, EntryState, Opening, RoundState, SignedCommit
from sealcast.relayer.view import ChainView

NO_DEADLINE = 1 << 40
BATCH_GAS = 150_000  # more than a transaction costs before its first entry
MISSED_DEADLINE = "the deadline passed before it was mined"
# The arena wants this much left before it asks a contract wallet, and the wallet may burn nearly all of it.
WALLET_CHECK_GAS = WALLET_GAS + 25_000


class Kind(StrEnum):
    COMMIT = "commit"
    REVEAL = "reveal"
    REGISTRATION = "registration"


class State(StrEnum):
    QUEUED = "queued"
    SENT = "sent"
    LANDED = "landed"
    FAILED = "failed"


class Standing(Enum):
    WANTED = auto()
    LANDED = auto()  # by whatever path
    BEATEN = auto()  # another of the agent's is there instead
    TOO_LATE = auto()
    UNSEEN = auto()  # a reorg, or a node that lags, hides what it builds on


@dataclass(frozen=True, slots=True)
class SignedRegistration:
    registration: Registration
    signature: bytes


Content = SignedCommit | Opening | SignedRegistration
Key = tuple[Kind, int, Address]


@dataclass(slots=True)
class Message:
    kind: Kind
    scope: int  # its round, or for a registration its league
    agent: Address
    content: Content
    deadline: int
    gas: int  # set aside for it until it ends
    by_wallet: bool = False
    budget: str = ""  # the one that pays
    is_newcomer: bool = False
    accepted_at: int = 0  # by the chain's clock
    state: State = State.QUEUED
    tries: int = 0  # transactions that were mined without landing it
    spent: int = 0  # its share of their gas, and of the one that did
    reason: str = ""

    @property
    def key(self) -> Key:
        return self.kind, self.scope, self.agent

    def body(self) -> str:
        match self.content:
            case SignedCommit():
                document = wire.commit_to_json(self.content)
            case Opening():
                document = wire.reveal_to_json(self.scope, self.agent, self.content)
            case SignedRegistration(registration, signature):
                document = wire.registration_to_json(registration, signature)
        return json.dumps(document)

    def says_the_same_as(self, other: "Message") -> bool:
        """One message has many valid signatures, so they are not compared."""
        match self.content, other.content:
            case SignedCommit() as ours, SignedCommit() as theirs:
                return (ours.commitment, ours.envelope) == (theirs.commitment, theirs.envelope)
            case SignedRegistration(registration), SignedRegistration(other_registration):
                return registration == other_registration
        return self.content == other.content


def content_of(kind: Kind, body: str) -> Content:
    document = json.loads(body)
    if kind is Kind.COMMIT:
        return wire.commit_from_json(document)
    if kind is Kind.REVEAL:
        return wire.reveal_from_json(document)[2]
    return SignedRegistration(*wire.registration_from_json(document))


def commit_gas(commit: SignedCommit, by_wallet: bool) -> int:
    """More than one entry adds to a batch: a fresh slot at Polygon's prices, a signature check, its bytes."""
    return 34_000 + 40 * commit_size(commit) + (WALLET_CHECK_GAS if by_wallet else 0)


def commit_size(commit: SignedCommit) -> int:
    return 56 + len(commit.envelope) + len(commit.signature)


def reveal_gas(opening: Opening) -> int:
    return 35_000 + 400 * len(opening.probabilities)


def standing_of(view: ChainView, message: Message) -> Standing:
    content = message.content
    if isinstance(content, SignedRegistration):
        if not (history := view.histories.get(message.scope)):
            return Standing.UNSEEN
        if not (identity := history.identities.get(message.agent)):
            return Standing.WANTED
        asked = content.registration
        same = (identity.name, identity.model) == (asked.name, asked.model)
        return Standing.LANDED if same and asked.agent_id in (None, identity.agent_id) else Standing.BEATEN

    # The time is read first: every entry made by then is already in the history.
    now = view.head.time
    if not (found := view.find_round(message.scope)):
        return Standing.TOO_LATE if now >= message.deadline else Standing.UNSEEN
    past = found[1]
    entry = past.entries.get(message.agent)
    if isinstance(content, SignedCommit):
        if not entry:
            return Standing.TOO_LATE if now >= message.deadline else Standing.WANTED
        same = (entry.commitment, entry.envelope) == (content.commitment, content.envelope)
        return Standing.LANDED if same else Standing.BEATEN
    if not entry or not past.baseline:
        return Standing.TOO_LATE if past.state(now) is RoundState.VOID else Standing.UNSEEN
    return Standing.LANDED if entry.state in (EntryState.REVEALED, EntryState.SCORED) else Standing.WANTED
