"""Markets whose outcomes are known, grouped into rounds, with the forecasts that were made for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import Market

HUMAN = "human"  # what a person's identity gives as its model


@dataclass(frozen=True)
class PastMarket:
    market: Market  # as it stood at the cutoff, with its price then
    happened: bool
    priced_at: int | None = None
    resolved_at: int | None = None
    # In a packed round, the cutoff of the round that it came from; 0 if that had none.
    own_cutoff: int | None = None
    prices: Sequence[tuple[int, float]] = ()  # each dated price that any round has of it, even a later one
    # By forecaster.
    answers: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    source_id: str = ""  # what its source calls it, if that is not its market's id

    @property
    def real_id(self) -> str:
        return self.source_id or to_hex(self.market.id)


@dataclass(frozen=True)
class PastRound:
    name: str
    cutoff: int | None
    markets: list[PastMarket]
    is_priced: bool = True  # if not, its markets' prices are even odds
    # Those who entered, in order, each with its model where that is known. Some may have answered nothing.
    forecasters: dict[str, str] = field(default_factory=dict)
    forfeits: frozenset[str] = frozenset()  # those of them who never opened their entry
    is_packed: bool = False  # whether its events are unrelated, and share a round only to save the chain time
    evidence: frozenset[str] = frozenset()  # the hashes of the search results that its entries sealed


@dataclass
class LeftOut:
    """What a reader did not use and why, and what it assumed."""

    files: list[tuple[str, str]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    regrouped: list[str] = field(default_factory=list)  # notes on rounds joined or split to suit a chain
