"""What a league's logs do not hold, and a bundle of version 2 carries beside them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sealcast.history.model import History
from sealcast.protocol.primitives import word
from sealcast.protocol.types import MarketStatus
from sealcast.protocol.witness_terms import witness_terms

if TYPE_CHECKING:
    from sealcast.chain.rpc import Rpc
    from sealcast.venues.archive import Archive

# A shelf of the archive, and a file's key on it.
Place = tuple[str, bytes]


@dataclass(frozen=True)
class Annex:
    # By market id, the outcomes on chain that rounds with opened entries still wait for.
    reports: Mapping[bytes, MarketStatus] = field(default_factory=dict)
    documents: Mapping[Place, bytes] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.reports or self.documents)

    def archive(self) -> "Archive":
        from sealcast.venues.archive import HeldArchive

        return HeldArchive(self.documents)


def annex_of(history: History, rpc: "Rpc", archive: "Archive | None") -> Annex:
    """Raises `SealcastError` if the node or the archive does not answer."""
    found = ((place, archive.read(*place)) for place in _places(history) if archive)
    documents = {place: data for place, data in found if data is not None}
    if archive and witness_terms(history.league.terms.rules):
        from sealcast.venues.archive import STAMPS_SHELF
        from sealcast.venues.stamps import StampFiles

        documents |= {
            (STAMPS_SHELF, word(number)): data for number, data in StampFiles(archive).new().items()
        }
    return Annex(reports_of(history, rpc), documents)


def reports_of(history: History, rpc: "Rpc") -> Mapping[bytes, MarketStatus]:
    from sealcast.history.preview import find_outcomes

    waiting = {
        round_id: past
        for round_id, past in history.rounds.items()
        if past.baseline and not past.resolved
        if history.is_season or any(entry.opening for entry in past.entries.values())
    }
    return find_outcomes(replace(history, rounds=waiting), rpc) if waiting else {}


def _places(history: History) -> Iterator[Place]:
    """The archive's documents that a bundle takes along, if they exist."""
    from sealcast.venues.archive import MARKETS_SHELF, NOTICES_SHELF, ORIGINS_SHELF, league_key
    from sealcast.venues.rule import QUESTIONS, published_settings

    if published_settings(history.league.terms.rules).get("source") == QUESTIONS:
        yield NOTICES_SHELF, league_key(history.domain, history.league.id)
    if history.copies_polygon:
        markets = (market for past in history.rounds.values() for market in past.round.markets)
        yield from dict.fromkeys(
            (ORIGINS_SHELF, each.question_id) for each in markets if int(each.oracle, 16)
        )
    if history.is_season:
        markets = (market for past in history.rounds.values() for market in past.round.markets)
        yield from dict.fromkeys((MARKETS_SHELF, market.id) for market in markets if any(market.rules_hash))
