"""A message that an agent hands in, and what the intake, the queue and the batcher need of each kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any, Generic, TypeVar

from sealcast.chain.calls import Call
from sealcast.history.model import History
from sealcast.protocol.primitives import Address
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.wire_fields import WireModel
from sealcast.relayer.limits import Limits
from sealcast.relayer.view import ChainView
from sealcast.support.problems import Problem

NO_DEADLINE = 1 << 40
MISSED_DEADLINE = "the deadline passed before it was mined"

Content = TypeVar("Content")
Request = TypeVar("Request", bound=WireModel)


class QueueState(StrEnum):
    """How far the relayer has carried a message of any kind. Agents are told an `EntryState` instead."""

    HELD = "held"  # a draft whose time has not come
    QUEUED = "queued"
    SENT = "sent"
    LANDED = "landed"
    FAILED = "failed"


class Verdict(Enum):
    """What the chain says about a message, whoever sent it there."""

    WANTED = auto()  # it is not there, and still can be
    LANDED = auto()
    BEATEN = auto()  # a different message from the same agent is there
    TOO_LATE = auto()
    UNSEEN = auto()  # its round or entry is not visible, after a reorg or on a node that lags


@dataclass(slots=True)
class Message(Generic[Content]):
    kind: "Kind[Any, Content]"
    scope: int  # its round, or for a registration its league
    agent: Address
    content: Content
    deadline: int
    gas: int  # reserved in its budget until it lands or fails
    by_wallet: bool = False  # signed by a contract wallet
    budget: str = ""  # the name of the budget that pays for it
    is_newcomer: bool = False
    accepted_at: int = 0  # by the chain's clock
    state: QueueState = QueueState.QUEUED
    tries: int = 0  # transactions that were mined without landing it
    spent: int = 0  # its share of the gas of every mined transaction that carried it
    reason: str = ""
    sequence: int = 0  # above 0 if it came as a draft
    send_at: int = 0  # by the chain's clock: when a draft joins the queue, or the latest that others leave it
    # These come with a request. They are stored in a table of their own, and never go on chain.
    sealed_reasoning: bytes = b""
    reasoning: str = ""

    @property
    def key(self) -> "Key":
        return self.kind, self.scope, self.agent

    def verdict(self, view: ChainView) -> Verdict:
        return self.kind.verdict(view, self)


@dataclass(frozen=True, slots=True)
class Budget:
    name: str
    gas: int | None
    history: History  # of the league in which an agent counts as new or returning
    period: str  # for refusals: "this round's" or "today's"


@dataclass(frozen=True, slots=True)
class Batch:
    """One transaction's messages."""

    messages: Sequence[Message[Any]]
    call: Call


class RequestKind(ABC, Generic[Request, Content]):
    """How one kind of request becomes a message, and how it is answered."""

    request: type[Request]
    reply: type[WireModel]

    def check_quickly(self, view: ChainView, request: Request) -> Message[Content] | None:
        """Runs in the event loop, so it must not wait for the node. None leaves the request to `check`."""
        return None

    @abstractmethod
    def check(self, view: ChainView, request: Request) -> Message[Content]:
        """Runs in a thread. Raises a `Problem` if the contract would refuse the request."""

    @abstractmethod
    def acknowledge(self, view: ChainView, signer: ReceiptSigner, message: Message[Content]) -> WireModel:
        """The reply, once the message is on disk or on chain."""


class Kind(RequestKind[Request, Content]):
    """All that is particular to one kind of message. A new one is listed in `kinds`, and gets a route."""

    name: str  # in the database, logs and metrics
    # It must land before its deadline, so some of the sender's room is kept for it.
    is_urgent = False
    # Multiplies the relayer's linger: the time that a message waits for others to share its transaction.
    linger_factor = 1
    # How many the batcher takes from the queue at a time.
    taken_at_once: int
    # If the relayer carried the agent's message of that kind, it carries this one whatever the budget.
    follows: "Kind[Any, Any] | None" = None
    # Whether to give up on a message whose call reverts in a dry run.
    fails_on_revert = False
    # It is taken only while the day's spending is within this share of the daily cap.
    share_of_cap = 1.0

    # Admission

    @abstractmethod
    def verdict(self, view: ChainView, message: Message[Content]) -> Verdict: ...

    def is_same(self, one: Content, other: Content) -> bool:
        """Whether one repeats the other. A message has many valid signatures, so they must not count."""
        return one == other

    def conflict(self, message: Message[Content]) -> Problem:
        """The refusal when a different message from the same agent came first."""
        detail = f"{message.agent} has another commit in round {message.scope}, and the first stands"
        return Problem("already-entered", detail)

    def landed_at(self, view: ChainView, message: Message[Content]) -> int:
        """Stands in for the time of acceptance when the message reached the chain by another path."""
        return view.now()

    def budget(self, view: ChainView, limits: Limits, message: Message[Content]) -> Budget:
        history, _ = view.round(message.scope)
        return Budget(f"round {message.scope}", limits.round_gas, history, "this round's")

    # Queue

    @abstractmethod
    def to_request(self, message: Message[Content]) -> Request:
        """The form in which it is stored."""

    @abstractmethod
    def content_of(self, request: Request) -> Content: ...

    # Batcher

    def fitting(self, messages: Sequence[Message[Content]], most_gas: int) -> Sequence[Message[Content]]:
        """For an urgent kind: as many from the front as one transaction holds, and at least one."""
        return messages

    def is_revoked(self, view: ChainView, message: Message[Content]) -> bool:
        """For an urgent kind: whether a contract wallet has stopped accepting its signature."""
        return False

    @abstractmethod
    def batches(self, view: ChainView, messages: Sequence[Message[Content]]) -> list[Batch]:
        """The transactions that carry these messages, which share one scope."""


Key = tuple[Kind[Any, Any], int, Address]
