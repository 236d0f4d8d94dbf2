"""Several venues as one, since a league whose rounds are opened by hand can hold markets of each."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sealcast.protocol.types import Market, MarketStatus
from sealcast.venues.archive import Archive
from sealcast.venues.asked import Difference
from sealcast.venues.audit import Baseline, PriceAudit
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.own import OwnMarkets
from sealcast.venues.own_questions import OwnQuestions
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.venue import PolymarketVenue
from sealcast.venues.venue import Candidate, LeagueContext, PricePoint, Venue


def open_venue(
    api: Polymarket | None,
    archive: Archive | None,
    questions: Path | None = None,
    renames: Mapping[str, str] | None = None,
) -> Venue:
    """Every venue that a real league can use. New rounds come from `questions` if given, else Polymarket."""
    polymarket = PolymarketVenue(api, archive)
    own = OwnQuestions(archive, questions, renames) if questions else OwnMarkets(archive)
    return MixedVenue([polymarket, own], main=own if questions else polymarket)


class MixedVenue(Venue):
    """Passes each market to the first of `venues` that holds it. New rounds come from `main`."""

    def __init__(self, venues: Sequence[Venue], main: Venue) -> None:
        self._venues, self._main = venues, main
        self.source, self.reports_outcomes = main.source, main.reports_outcomes
        self.polygon = main.polygon

    def holds(self, market: Market) -> bool:
        return any(venue.holds(market) for venue in self._venues)

    def check_usable(self) -> None:
        self._main.check_usable()

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        return self._main.candidates(context, deadline, used, everything=everything)

    def save(self, markets: Sequence[Market]) -> None:
        for venue, held in self._by_venue(markets):
            venue.save(held)

    def readings(
        self, context: LeagueContext, markets: Sequence[Market], now: int
    ) -> dict[bytes, Reading | SourceError]:
        readings: dict[bytes, Reading | SourceError] = {}
        for venue, held in self._by_venue(markets):
            readings |= venue.readings(context, held, now)
        return readings

    def outcomes(self, context: LeagueContext) -> dict[bytes, MarketStatus]:
        return self._main.outcomes(context)

    def differences(self, context: LeagueContext) -> list[Difference]:
        return self._main.differences(context)

    def own_questions(self) -> OwnQuestions | None:
        return self._main.own_questions()

    def rules_texts(self) -> dict[bytes, str]:
        return self._main.rules_texts()

    def probe(self, markets: Sequence[Market]) -> None:
        for venue, held in self._by_venue(markets):
            venue.probe(held)

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        shown = {each.id: each for venue, held in self._by_venue(markets) for each in venue.shown(held)}
        return [shown[market.id] for market in markets]

    def history(self, market: Market, start: int, end: int) -> list[PricePoint]:
        return self._venue_of(market).history(market, start, end)

    def details(self, market: Market) -> dict[str, Any]:
        return self._venue_of(market).details(market)

    def audit(self, baseline: Baseline, markets: Sequence[Market]) -> list[PriceAudit]:
        audits = {
            audit.market.id: audit
            for venue, held in self._by_venue(markets)
            for audit in venue.audit(baseline, held)
        }
        return [audits[market.id] for market in markets]

    def close(self) -> None:
        for venue in self._venues:
            venue.close()

    def _venue_of(self, market: Market) -> Venue:
        return next(venue for venue in self._venues if venue.holds(market))

    def _by_venue(self, markets: Sequence[Market]) -> list[tuple[Venue, list[Market]]]:
        groups: dict[Venue, list[Market]] = {}
        for market in markets:
            groups.setdefault(self._venue_of(market), []).append(market)
        return list(groups.items())
