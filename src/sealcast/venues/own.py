"""Markets of the operator's own: it gives each a prior for the baseline, and reports the outcome itself."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.rounds import MAX_HORIZON, fit_one_round
from sealcast.protocol.types import LeagueKind, Market, MarketStatus
from sealcast.venues.archive import Archive
from sealcast.venues.audit import Baseline, Check, PriceAudit, Verdict
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.questions import read_questions
from sealcast.venues.rule import QUESTIONS
from sealcast.venues.venue import ALREADY_USED, ROUND_IS_FULL, Candidate, LeagueContext, Venue, status_flaw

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
        known = self._known_early(context)
        return {
            market.id: Reading(price=None, reason="its outcome was known by the deadline")
            if market.id in known
            else self._prior_of(market)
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

    def _known_early(self, context: LeagueContext) -> set[bytes]:
        """A live league drops a market whose outcome is known when its baseline is posted."""
        if context.league.terms.kind != LeagueKind.LIVE:
            return set()
        try:
            return set(self.outcomes(context))
        except BadInput:  # A mistake in the file is reported elsewhere, and must not void the round.
            return set()

    def _prior_of(self, market: Market) -> Reading | SourceError:
        assert self.archive
        try:
            prior = self.archive.with_text(market, prior=True).price
        except SourceError:  # A damaged file drops its market, not the whole round.
            prior = None
        if prior is None:
            return SourceError(f"its prior cannot be read from {self.archive.location}")
        return Reading.of_prior(prior)


class OwnQuestions(OwnMarkets):
    """Questions from a file, which is read anew each time so that the operator can edit it."""

    reports_outcomes = True

    def __init__(self, archive: Archive | None, path: Path, renames: Mapping[str, str] | None = None) -> None:
        super().__init__(archive)
        self.path, self._renames = path, renames

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        """A question's legs are taken or left out together, and count as one towards the rule's `markets`."""
        candidates, taken, room = list[Candidate](), list[Market](), context.rule.markets
        league, used_ids = context.league, {market.question_id for market in used}
        for question in read_questions(self.path, self._renames)[0]:
            legs = question.markets(league.operator, context.arena, league.id, deadline)
            # Its own id is that of a yes/no question, as which it may have been opened before it had options.
            ids = {question.question_id(context.arena, league.id), *(leg.question_id for leg in legs)}
            reason = None
            if ids & used_ids:
                reason = ALREADY_USED
            elif question.outcomes and league.terms.kind == LeagueKind.LIVE:
                reason = "its outcome is known, and the league is live"
            elif legs[0].end <= deadline:
                reason = "ends before the commit deadline"
            elif legs[0].end > deadline + MAX_HORIZON // 2:
                reason = "ends more than five years after the deadline"
            elif room == 0 or (taken and not fit_one_round([*taken, *legs])):
                reason = ROUND_IS_FULL
            else:
                # A market is unknown until it has been prepared.
                statuses = {context.status(leg.id) for leg in legs} - {MarketStatus.UNKNOWN}
                reason = next(filter(None, map(status_flaw, sorted(statuses))), None)
            if reason is None:
                taken, room = taken + legs, room - 1
            candidates += [Candidate(leg.question, leg, reason) for leg in legs]
        return candidates

    def outcomes(self, context: LeagueContext) -> dict[bytes, MarketStatus]:
        league = context.league
        return {
            leg.id: outcome
            for question in read_questions(self.path, self._renames)[0]
            if question.outcomes
            for leg, outcome in zip(
                question.markets(league.operator, context.arena, league.id, 0), question.outcomes, strict=True
            )
        }


def _as_prior(reading: Reading) -> Reading | Check:
    if reading.reply is not None:
        return Check(Verdict.DIFFERS, "the evidence holds a book, but the market has no token")
    return reading
