"""What anybody can know of a league before the arena records it: envelopes, early outcomes and later prices.

Nothing that follows from a preview may rank, and it is called provisional wherever it shows.
"""

import logging
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sealcast.chain.drand import Drand
from sealcast.chain.rpc import Rpc
from sealcast.contracts.resolver import Resolver
from sealcast.errors import SealcastError
from sealcast.history.envelopes import open_envelopes, sealed_entries
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.protocol.primitives import Address
from sealcast.protocol.scores import Truths, truths_of
from sealcast.protocol.types import CERTAIN, MarketStatus, Opening
from sealcast.venues.archive import Archive
from sealcast.venues.proposals import Proposal, read_proposals

# By agent and commitment, which stay true through a reorg. None marks a bad envelope.
Openings = Mapping[tuple[Address, bytes], Opening | None]
Outcomes = Mapping[bytes, MarketStatus]
# By round id, each market's price in basis points a day after the deadline, or None if it had none.
LaterPrices = Mapping[int, Sequence[int | None]]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Preview:
    openings: Openings = field(default_factory=dict)
    outcomes: Outcomes = field(default_factory=dict)
    later_prices: LaterPrices = field(default_factory=dict)
    # By market id. They are only the operator's word, so nothing is scored on them, even provisionally.
    proposals: Mapping[bytes, Proposal] = field(default_factory=dict)

    @property
    def version(self) -> str:
        proposed = zlib.crc32(
            repr([(each.answer, each.final_at) for each in self.proposals.values()]).encode()
        )
        return f"{len(self.openings)}.{len(self.outcomes)}.{len(self.later_prices)}.{proposed:x}"

    @property
    def later_version(self) -> tuple[int, int] | None:
        """Changes when later alpha may."""
        return (len(self.later_prices), len(self.openings)) if self.later_prices else None

    def opened(self, entry: Entry) -> Entry:
        """The entry with its opening, if that is known here. Its state stays the chain's."""
        opening = None if entry.opening else self.openings.get((entry.agent, entry.commitment))
        return entry._replace(opening=opening) if opening else entry

    def statuses(self, past: RoundHistory) -> tuple[MarketStatus, ...]:
        """The arena's outcomes or, until it has them, the resolver's."""
        if past.resolved:
            return past.outcomes
        early = {index: self.outcomes.get(market) for index, market in _awaited(past).items()}
        return tuple(early.get(index) or MarketStatus.UNKNOWN for index in range(len(past.round.markets)))

    def truths(self, past: RoundHistory) -> Truths:
        return past.truths if past.resolved else truths_of(self.statuses(past))


def unlocked_rounds(history: History) -> list[RoundHistory]:
    """The rounds that count, and whose time lock has run out."""
    beacon = history.league.terms.beacon
    return [
        past
        for past in history.rounds.values()
        if past.baseline and beacon.time_of(past.round.schedule.beacon_round) <= history.time
    ]


def find_openings(history: History, past: RoundHistory, drand: Drand, known: Openings) -> Openings:
    """Of the round's sealed entries. Only those that are not `known` are opened."""
    entries = {(entry.agent, entry.commitment): entry for entry in sealed_entries(past)}
    new = [entry for key, entry in entries.items() if key not in known]
    opened = (
        open_envelopes(history, past, drand.signature(past.round.schedule.beacon_round), new) if new else {}
    )
    return {key: known[key] if key in known else opened[entry.agent] for key, entry in entries.items()}


def awaited_markets(history: History) -> list[bytes]:
    return list({market for past in history.rounds.values() for market in _awaited(past).values()})


def find_outcomes(history: History, rpc: Rpc) -> Outcomes:
    """Of the markets that have resolved while their rounds still wait."""
    awaited = awaited_markets(history)
    statuses = Resolver(rpc, history.league.terms.resolver).statuses(awaited, "latest")
    return {market: each for market, each in zip(awaited, statuses, strict=True) if each.is_paid}


def find_proposals(history: History, archive: Archive) -> dict[bytes, Proposal]:
    """By market id. A failure is logged, and gives none."""
    if not any(past.baseline and not past.resolved for past in history.rounds.values()):
        return {}
    try:
        proposals = read_proposals(archive, history.domain, history.league.id)
    except SealcastError as error:
        _log.warning("no proposed outcomes: %s", error)
        return {}
    return {market_id: each for each in proposals for market_id in each.statuses}


def _awaited(past: RoundHistory) -> dict[int, bytes]:
    """The ids of the markets whose outcomes the round waits for, by their places in it."""
    prices = () if past.resolved else past.prices
    return {index: past.round.markets[index].id for index, price in enumerate(prices) if price <= CERTAIN}
