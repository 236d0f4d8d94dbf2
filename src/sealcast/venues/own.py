"""Markets of the operator's own: it gives each a prior for the baseline, and reports the outcome itself."""

import logging
from collections.abc import Sequence

from sealcast.protocol.types import LeagueKind, Market
from sealcast.venues.archive import Archive
from sealcast.venues.audit import Baseline, Check, PriceAudit, Verdict
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.rule import QUESTIONS
from sealcast.venues.venue import Candidate, LeagueContext, Venue

KNOWN_EARLY = "its outcome was known by the deadline"

_log = logging.getLogger(__name__)


class OwnMarkets(Venue):
    """Keeps their rules and priors in the archive. A subclass adds `candidates` and `outcomes`."""

    source = QUESTIONS

    def __init__(self, archive: Archive | None) -> None:
        self.archive = archive
        self._has_warned = False

    def holds(self, market: Market) -> bool:
        """Any market can have a prior, so this venue takes those that no other holds."""
        return True

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        return []

    def save(self, markets: Sequence[Market]) -> None:
        assert self.archive
        for market in markets:
            self.archive.save_text(market, prior=market.price)

    def readings(
        self, context: LeagueContext, markets: Sequence[Market], now: int
    ) -> dict[bytes, Reading | SourceError]:
        """A live league drops a market whose outcome is known when its baseline is posted."""
        known = self.known_early(context) if context.league.terms.kind == LeagueKind.LIVE else set()
        return {
            market.id: Reading(None, KNOWN_EARLY) if market.id in known else self._prior_of(market)
            for market in markets
        }

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        if self.archive:
            return self.archive.fill_in(markets, priors=True)
        if not self._has_warned:
            self._has_warned = True
            _log.warning("agents see no priors or rules for the operator's own questions: give --archive")
        return list(markets)

    def audit(self, baseline: Baseline, markets: Sequence[Market]) -> list[PriceAudit]:
        """Nothing outside the operator knows a prior, so only the evidence can be checked."""
        return [
            PriceAudit(
                market,
                baseline.prices[market.id],
                evidence=baseline.against_evidence(market, _as_prior),
                history=Check(Verdict.NO_DATA, "Polymarket was not asked"),
                listing=Check(Verdict.NO_DATA, "it does not claim to be Polymarket's"),
            )
            for market in markets
        ]

    def close(self) -> None:
        if self.archive:
            self.archive.close()

    def known_early(self, context: LeagueContext) -> set[bytes]:
        """The markets whose outcomes are known now. It must not wait or fail, since a baseline asks."""
        return set(self.outcomes(context))

    def _prior_of(self, market: Market) -> Reading | SourceError:
        assert self.archive
        try:
            prior = self.archive.with_text(market, prior=True).price
        except SourceError:  # A damaged file drops its market, not the whole round.
            prior = None
        if prior is None:
            return SourceError(f"its prior cannot be read from {self.archive.location}")
        return Reading.of_prior(prior)


def _as_prior(reading: Reading) -> Reading | Check:
    if reading.reply is not None:
        return Check(Verdict.DIFFERS, "the evidence holds a book, but the market has no token")
    return reading
