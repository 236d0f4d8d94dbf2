"""What happened in one league, as a snapshot at one block.

Nothing here changes once it has been handed out, so threads may share it without a lock. A later snapshot
shares with an earlier one every round and entry that has not changed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, TypeVarTuple

from sealcast.chain.logs.log import Log
from sealcast.errors import BadInput
from sealcast.protocol.answered import answered_of
from sealcast.protocol.journal import Journal
from sealcast.protocol.packing import pack_entries
from sealcast.protocol.price_legs import AUTONOMOUS_RULES
from sealcast.protocol.primitives import ZERO_HASH, Address, keccak
from sealcast.protocol.questions import Question, questions_of
from sealcast.protocol.scores import Truths
from sealcast.protocol.signing import Domain
from sealcast.protocol.types import (
    CERTAIN,
    NO_PRICE,
    RESOLVED_EARLY,
    EntryState,
    League,
    LeagueKind,
    MarketStatus,
    Opening,
    Record,
    Round,
    RoundState,
)
from sealcast.protocol.witness_terms import copies_polygon

if TYPE_CHECKING:
    from sealcast.history.witnessing import Witnessing

T = TypeVar("T")
Whole = TypeVar("Whole", bound="History | RoundHistory")
More = TypeVarTuple("More")

# A retrospective league with these rules is scored as if each event had had a round of its own.
PACKED_RULES = (
    "Past questions, replayed against the price that their source recorded, or else even odds. "
    "They had no rounds, and share these only to save time, so each event counts as a round."
)
# What a replay adds to its rules under --ask-again.
ASKED_AGAIN = " Where a model's answer was unusable, it was asked again."
OUTCOME_TEXTS = {MarketStatus.YES: "yes", MarketStatus.NO: "no", MarketStatus.SPLIT: "dropped: split"}
_DROPPED_AT_BASELINE = {
    NO_PRICE: "dropped: no price",
    RESOLVED_EARLY: "dropped: resolved before the baseline",
}


@dataclass(frozen=True, slots=True)
class Step:
    """When and where something happened."""

    time: int
    block: int
    tx_hash: bytes

    @classmethod
    def of(cls, log: Log) -> "Step":
        return cls(log.time, log.block, log.tx_hash)


class Entry(NamedTuple):
    """A named tuple, because a large league builds millions, and a frozen dataclass is slow to build."""

    agent: Address
    commitment: bytes
    envelope: bytes
    batch_id: bytes
    index: int  # type: ignore[assignment]  # its place in its batch
    committed: Step
    revealed: Step | None = None
    forfeited: Step | None = None  # kept even when a late opening replaces the forfeit
    scored: Step | None = None
    opening: Opening | None = None
    error: int | None = None  # once scored or forfeited

    @property
    def state(self) -> EntryState:
        if self.scored:
            return EntryState.SCORED
        if self.forfeited:
            return EntryState.FORFEITED
        return EntryState.REVEALED if self.revealed else EntryState.COMMITTED

    @property
    def is_settled(self) -> bool:
        return bool(self.scored or self.forfeited)

    @property
    def answered(self) -> tuple[bool, ...] | None:
        """For each market, whether its author says it was forecast. None if sealed, or if it does not say."""
        return answered_of(self.opening) if self.opening else None

    def with_score(self, scored: Step, opening: Opening, error: int) -> "Entry":
        """Replaces the last three fields, in a fraction of the time that `_replace` takes."""
        return tuple.__new__(Entry, (*self[:-3], scored, opening, error))


class _Derived(dict[object, tuple[object, Any]]):
    """By function, its last arguments and what it made of them and of `basis`."""

    basis: tuple[object, ...] = ()


def derived(work: Callable[[Whole, *More], T]) -> Callable[[Whole, *More], T]:
    """Keeps the last result for later snapshots: with a round until it changes, or a history until any does.

    Of a history, `work` may read only the domain, the league and the rounds. All else, such as what the clock
    has done, must show in its other arguments. Nobody may change the result.
    """

    @wraps(work)
    def kept(whole: Whole, /, *more: *More) -> T:
        last = whole._derived.get(work)
        if last is None or last[0] != more:
            last = whole._derived[work] = more, work(whole, *more)
        result: T = last[1]
        return result

    return kept


@dataclass(frozen=True, slots=True)
class RoundHistory:
    round: Round
    opened: Step
    entries: Mapping[Address, Entry] = field(default_factory=dict)
    batches: Mapping[bytes, Sequence[Entry]] = field(default_factory=dict)
    baseline: Step | None = None
    prices: tuple[int, ...] = ()  # NO_PRICE and RESOLVED_EARLY mark dropped markets
    evidence_hash: bytes = ZERO_HASH
    resolved: Step | None = None
    outcomes: tuple[MarketStatus, ...] = ()  # UNKNOWN where the baseline dropped the market
    truths: Truths = ()
    counted: int = 0  # how many markets count
    market_error: int = 0
    _derived: _Derived = field(default_factory=_Derived, init=False, repr=False, compare=False)

    @property
    def questions(self) -> list[Question]:
        return list(self._questions())

    @derived
    def _questions(self) -> Sequence[Question]:
        return questions_of(self.round.markets)

    def state(self, now: int) -> RoundState:
        if self.baseline:
            return RoundState.RESOLVED if self.resolved else RoundState.PENDING
        if now < self.round.schedule.commit_deadline:
            return RoundState.OPEN
        return RoundState.CLOSED if now < self.round.schedule.baseline_deadline else RoundState.VOID

    def status_of(self, entry: Entry, now: int) -> EntryState:
        """The entry's state, or VOID if its round is void."""
        return EntryState.VOID if self.state(now) is RoundState.VOID else entry.state

    def baseline_of(self, index: int) -> float | None:
        """A market's price from 0 to 1. None before the baseline, and if that dropped it."""
        return self.prices[index] / CERTAIN if self.prices and self.prices[index] <= CERTAIN else None

    def outcome_of(self, index: int) -> str | None:
        """In words. None while the market counts and the round is unresolved."""
        if self.prices and self.prices[index] > CERTAIN:
            return _DROPPED_AT_BASELINE[self.prices[index]]
        return OUTCOME_TEXTS.get(self.outcomes[index], "dropped: unresolved") if self.resolved else None

    @property
    def drops_every_market(self) -> bool:
        """Such a baseline leaves nothing to score, so the round is graded as void."""
        return bool(self.prices) and min(self.prices) > CERTAIN

    def steps(self, agent: Address | None = None) -> dict[str, Step]:
        """The round's transactions by name, in order of their blocks. With an agent, its entry's too."""
        entry = self.entries[agent] if agent else None
        steps = {
            "opened": self.opened,
            "committed": entry.committed if entry else None,
            "baseline": self.baseline,
            "revealed": entry.revealed if entry else None,
            "resolved": self.resolved,
            "forfeited": entry.forfeited if entry else None,
            "scored": entry.scored if entry else None,
        }
        taken = [(name, step) for name, step in steps.items() if step]
        return dict(sorted(taken, key=lambda pair: pair[1].block))

    def packed_batch(self, batch_id: bytes) -> bytes:
        """The `entries` argument that names this batch to the arena."""
        return pack_entries((entry.agent, entry.commitment) for entry in self.batches[batch_id])


@dataclass(frozen=True, slots=True)
class Identity:
    """An address's ERC-8004 identity. The name and the model are its own claims."""

    agent_id: int
    name: str
    model: str
    linked: Step


@dataclass(frozen=True, slots=True)
class Publication:
    """The last thing that the publisher did for an agent. With no record, its feedback was withdrawn."""

    record: Record | None
    step: Step


@dataclass(frozen=True, slots=True)
class FeedScores:
    """What a price league's feeds add to its logs, by round id."""

    reference: Mapping[int, tuple[int, ...]]  # the volatility rule's chances
    completed: Mapping[int, RoundHistory]  # void and overdue rounds with entries, as they would have ended

    @property
    def version(self) -> tuple[int, int]:
        entries = (entry for past in self.completed.values() for entry in past.entries.values())
        return len(self.reference), sum(entry.is_settled for entry in entries)


@dataclass(frozen=True, slots=True)
class History:
    domain: Domain  # the chain id and the arena
    league: League
    created: Step
    # The block that this is a snapshot of.
    block: int
    time: int
    block_hash: bytes = ZERO_HASH
    rounds: Mapping[int, RoundHistory] = field(default_factory=dict)  # by id, in order of opening
    records: Mapping[Address, Record] = field(default_factory=dict)  # of everybody who ever entered
    identities: Mapping[Address, Identity] = field(default_factory=dict)
    publications: Mapping[Address, Publication] = field(default_factory=dict)
    # What a members-only league calls its members. Only its own pages know that: it is in no log.
    member_names: Mapping[Address, str] = field(default_factory=dict)
    journal: Journal = field(default_factory=Journal)
    publisher_journal: Journal = field(default_factory=Journal)
    # What verifying a witnessed league added: its stamps, and a comparison with Polygon.
    witnessing: "Witnessing | None" = None
    outcomes_compared: bool = False
    # The logs that it was built from, in the order of their journals.
    logs: Sequence[Log] = field(default_factory=list, repr=False)
    publisher_logs: Sequence[Log] = field(default_factory=list, repr=False)
    # No log gives these two. A verification sets them.
    prices_audited: bool = False  # something besides the operator vouches for every price
    feeds: FeedScores | None = None
    _derived: _Derived = field(default_factory=_Derived, repr=False, compare=False)

    def __post_init__(self) -> None:
        """`replace` hands on what was derived, which is dropped here if it no longer holds."""
        basis = self.domain, self.league, self.rounds
        if [*map(id, basis)] != [*map(id, self._derived.basis)]:
            object.__setattr__(self, "_derived", _Derived())
            self._derived.basis = basis

    @property
    @derived
    def unfinished(self) -> Sequence[RoundHistory]:
        """The rounds that are unresolved, or have an entry that is not scored. No other can ever change."""
        rounds = self.rounds.values()
        return [p for p in rounds if not (p.resolved and all(each.scored for each in p.entries.values()))]

    @property
    @derived
    def unresolved(self) -> Sequence[RoundHistory]:
        """Void rounds too."""
        return [past for past in self.rounds.values() if not past.resolved]

    @property
    def states(self) -> list[RoundState]:
        """Of the unresolved rounds, since the clock changes no other's."""
        return [past.state(self.time) for past in self.unresolved]

    @property
    def journals(self) -> tuple[Sequence[Log], Sequence[Log]]:
        return self.logs, self.publisher_logs

    @property
    def version(self) -> str:
        """Changes with each log of the league, and when the clock closes or voids a round."""
        feeds = [self.feeds.version] if self.feeds else []
        facts = (self.journal, self.publisher_journal, self.states, self.witnessing, *feeds)
        return keccak(repr(facts).encode())[:8].hex()

    @property
    def copies_polygon(self) -> bool:
        """Whether it says that its outcomes are Polygon's. Comparing them with a node there shows that."""
        return copies_polygon(self.league.terms.rules)

    @property
    def is_autonomous(self) -> bool:
        """Whether it says that it is a price league. Verifying it against a node shows whether it is."""
        return self.league.terms.rules == AUTONOMOUS_RULES

    @property
    def is_season(self) -> bool:
        """Whether it has published that it asks its open questions again, as a team's league does."""
        return '"ask_again":true' in self.league.terms.rules.rpartition("\n")[2]

    @property
    def is_packed(self) -> bool:
        terms = self.league.terms
        return (
            terms.kind is LeagueKind.RETROSPECTIVE and terms.rules.removesuffix(ASKED_AGAIN) == PACKED_RULES
        )

    def continues(self, earlier: "History") -> bool:
        """Whether one reader reached this snapshot from `earlier` by adding logs, with no reorg between."""
        return starts_with(self.logs, earlier.logs) and starts_with(
            self.publisher_logs, earlier.publisher_logs
        )

    def find_round(self, round_id: int) -> RoundHistory:
        if round_id not in self.rounds:
            known = f"; its latest is {max(self.rounds)}" if self.rounds else " yet"
            raise BadInput(f"league {self.league.id} has no round {round_id}{known}")
        return self.rounds[round_id]

    def name_of(self, agent: Address) -> str:
        identity = self.identities.get(agent)
        return self.member_names.get(agent) or (identity.name if identity and identity.name else agent)

    def entries_before_link(self, agent: Address) -> int:
        """Worth showing: an owner who links late may have picked the luckiest of several addresses."""
        if (identity := self.identities.get(agent)) is None:
            return 0
        entries = (past.entries[agent] for past in self.rounds.values() if agent in past.entries)
        return sum(entry.committed.block < identity.linked.block for entry in entries)


def starts_with(logs: Sequence[Log], earlier: Sequence[Log]) -> bool:
    """A reader only ever replaces its newest logs, so it is enough that the last earlier one is in place."""
    return not earlier or (len(earlier) <= len(logs) and logs[len(earlier) - 1] is earlier[-1])
