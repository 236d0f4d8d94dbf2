"""What a source of markets must offer, so that the code around it need not know which source it is."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from sealcast.protocol.primitives import Address
from sealcast.protocol.types import League, Market, MarketStatus
from sealcast.venues.asked import Asked, Difference
from sealcast.venues.audit import Baseline, PriceAudit
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.rule import Rule

if TYPE_CHECKING:
    from sealcast.venues.own_questions import OwnQuestions
    from sealcast.venues.polymarket.settlement import Settlement

# A Unix time, and a price from 0 to 1.
PricePoint = tuple[int, float]

ALREADY_USED = "already in this league"
ROUND_IS_FULL = "the round is full"


@dataclass(frozen=True, slots=True)
class LeagueContext:
    """The league that a venue is asked to serve."""

    league: League
    arena: Address
    rule: Rule
    status: Callable[[bytes], MarketStatus]  # asks the league's resolver about a market id
    asked: tuple[Asked, ...] = ()  # its own questions so far, each as it was last asked


@dataclass(frozen=True, slots=True)
class Candidate:
    """Something that a venue offers for a round. `market` is None if no round could ever hold it."""

    question: str
    market: Market | None
    reason: str | None = None  # why it is left out
    # Its id was only just made up, so the CTF need not be asked whether it has it.
    is_fresh: bool = field(default=False, kw_only=True)


class Venue(Protocol):
    """Methods that take markets are given only those that the venue `holds`, and may run in any thread.

    A subclass inherits the methods that have a body here, which suit a venue with no trading of its own.
    """

    source: str  # its name in a league's published rule
    reports_outcomes: bool = False  # whether `outcomes` can ever give any
    polygon: "Settlement | None" = None  # where its outcomes are copied from, if they are

    def holds(self, market: Market) -> bool:
        """Whether the market is this venue's, judged only by what is on chain."""
        ...

    # For the operator

    def check_usable(self) -> None:
        """Raises `BadInput` if, as it is set up, it could never offer a market."""
        return

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        """The markets for a round, and those left out. `everything` also lists what is usually filtered."""
        ...

    def save(self, markets: Sequence[Market]) -> None:
        """Archives what the chain will not hold, such as rules texts. Called before their round opens."""
        ...

    def readings(
        self, context: LeagueContext, markets: Sequence[Market], now: int
    ) -> dict[bytes, Reading | SourceError]:
        """By market id, its price for the baseline, or a failure that is worth trying again."""
        ...

    def outcomes(self, context: LeagueContext) -> dict[bytes, MarketStatus]:
        """By market id, the known outcomes that the operator must report itself."""
        return {}

    def differences(self, context: LeagueContext) -> list[Difference]:
        """Where it no longer agrees with the questions that were asked."""
        return []

    def own_questions(self) -> "OwnQuestions | None":
        """The part of it that has a file of questions, which an organiser can edit."""
        return None

    def rules_texts(self) -> dict[bytes, str]:
        """By their hashes, those that it has at hand, for an archive that has lost them."""
        return {}

    def probe(self, markets: Sequence[Market]) -> None:
        """Raises `SourceError` if their prices could not be read now."""
        return

    # For agents

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        """The markets with their rules texts and current prices. Never raises: what is unknown stays empty.

        It may be given its own earlier answer, and then need not fetch again what cannot change.
        """
        ...

    def history(self, market: Market, start: int, end: int) -> list[PricePoint]:
        """Oldest first. Raises `SourceError`."""
        return []

    def details(self, market: Market) -> dict[str, Any]:
        """The present state of trading, such as the best bid and ask. Raises `SourceError`."""
        return {}

    # For verifiers

    def audit(self, baseline: Baseline, markets: Sequence[Market]) -> list[PriceAudit]:
        """One for each market. A source that is down gives "no data": only a contradiction is wrong."""
        ...

    def close(self) -> None:
        """Closes its connections."""
        return


def chosen(candidates: Iterable[Candidate]) -> list[Market]:
    return [each.market for each in candidates if each.market and each.reason is None]


def commonest_reasons(candidates: Iterable[Candidate]) -> str:
    reasons = Counter(each.reason for each in candidates if each.reason).most_common(3)
    return "; ".join(f"{count:,} left out: {reason}" for reason, count in reasons) or "none was left out"


def status_flaw(status: MarketStatus) -> str | None:
    """Why a market of this status cannot join a round, or None if it can."""
    if status == MarketStatus.UNKNOWN:
        return "unknown to the league's resolver"
    return None if status == MarketStatus.OPEN else f"already paid out on chain ({status.name})"
