"""The protocol's types. Times are Unix seconds; probabilities and prices on chain are basis points."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

from sealcast.protocol.primitives import ZERO_ADDRESS, ZERO_HASH, Address

CERTAIN = 10_000  # a probability of 1
MAX_MARKETS = 128
MAX_BATCH = 120  # entries
MAX_ENVELOPE = 512  # bytes
WALLET_GAS = 250_000  # what a contract wallet gets to check a signature

# What a baseline holds for a dropped market, in place of a price.
NO_PRICE = 65_535
RESOLVED_EARLY = 65_534


class LeagueKind(IntEnum):
    LIVE = 0
    SIMULATED = 1
    RETROSPECTIVE = 2


class MarketStatus(IntEnum):
    UNKNOWN = 0
    OPEN = 1
    YES = 2
    NO = 3
    SPLIT = 4

    @property
    def is_paid(self) -> bool:
        """Whether it has paid out, which is final."""
        return self > MarketStatus.OPEN


class RoundState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"  # past the commit deadline, waiting for its baseline
    VOID = "void"
    PENDING = "pending"  # the baseline is posted, but the outcomes are not in
    RESOLVED = "resolved"


class EntryState(StrEnum):
    """Where an entry stands, in the words that every command, page and route uses."""

    # On chain.
    COMMITTED = "committed"
    REVEALED = "revealed"
    SCORED = "scored"
    FORFEITED = "forfeited"
    VOID = "void"  # its round got no baseline
    # Known only to a relayer.
    HELD = "held"  # a draft, which can still be replaced
    QUEUED = "queued"
    SENT = "sent"
    FAILED = "failed"
    # Known only to the agent's client.
    NOT_ENTERED = "not entered"
    SUPERSEDED = "superseded"  # another entry by the same key is on chain
    UNKNOWN = "unknown"  # a relayer used a word that this release does not know

    @property
    def is_on_chain(self) -> bool:
        return self in ENTRY_STEPS or self is EntryState.VOID


# What the arena logs about an entry.
ENTRY_STEPS = (EntryState.COMMITTED, EntryState.REVEALED, EntryState.SCORED, EntryState.FORFEITED)


@dataclass(frozen=True, slots=True)
class Timing:
    """A league's fixed delays, in seconds. docs/protocol.md says what each runs from and to."""

    baseline_window: int = 600
    unlock_delay: int = 300
    expiry_delay: int = 14 * 86_400
    grace: int = 3 * 86_400


@dataclass(frozen=True, slots=True)
class Beacon:
    """A drand network."""

    chain_hash: bytes
    public_key: bytes
    genesis: int
    period: int

    def time_of(self, beacon_round: int) -> int:
        return self.genesis + (beacon_round - 1) * self.period

    def latest_round(self, time: int) -> int:
        return (time - self.genesis) // self.period + 1


@dataclass(frozen=True, slots=True)
class LeagueTerms:
    name: str
    rules: str
    kind: LeagueKind
    resolver: Address
    publisher: Address
    timing: Timing
    beacon: Beacon


@dataclass(frozen=True, slots=True)
class League:
    id: int
    operator: Address
    terms: LeagueTerms


@dataclass(frozen=True, slots=True)
class Market:
    """A binary market. A forecast is the probability of `outcomes[0]`."""

    id: bytes
    question: str
    end: int
    outcomes: tuple[str, str] = ("Yes", "No")
    category: str = ""
    event: str = ""
    volume: int = 0  # whole dollars
    token_id: int = 0  # Polymarket's token for the first outcome, if it has one
    oracle: Address = ZERO_ADDRESS
    question_id: bytes = ZERO_HASH
    rules_hash: bytes = ZERO_HASH
    # Shown to forecasters, but not on chain: the text behind `rules_hash`, and the price from 0 to 1.
    rules: str = field(default="", compare=False)
    price: float | None = field(default=None, compare=False)
    # In a price league, the feed's recent prices as (time, price), oldest first.
    history: tuple[tuple[int, float], ...] = field(default=(), compare=False, repr=False)
    # What the operator has added to the rules since, each with its date. A question's first leg has them.
    clarifications: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Schedule:
    commit_deadline: int
    baseline_deadline: int
    beacon_round: int
    end: int
    expiry: int


@dataclass(frozen=True, slots=True)
class Round:
    id: int
    league_id: int
    schedule: Schedule
    markets: tuple[Market, ...]
    hash: bytes

    @property
    def market_ids(self) -> list[bytes]:
        return [market.id for market in self.markets]


@dataclass(frozen=True, slots=True)
class Opening:
    """What a commitment hides. Revealing it lets the entry be scored."""

    probabilities: tuple[int, ...]
    reasoning_hash: bytes
    salt: bytes


@dataclass(frozen=True, slots=True)
class SignedCommit:
    round_id: int
    agent: Address
    commitment: bytes
    envelope: bytes
    signature: bytes


@dataclass(frozen=True, slots=True)
class Record:
    """An agent's totals in a league. Errors are sums of squared basis points."""

    entries: int = 0
    settled: int = 0  # forfeits included
    forfeits: int = 0
    predictions: int = 0
    agent_error: int = 0
    market_error: int = 0
