"""Scores from a price league's feeds alone: the volatility rule, and the rounds that the arena left out.

A keeper who also forecasts could let its losing rounds go void, or never resolve them. Nothing on chain would
score them, but the feeds hold their prices and outcomes, and the envelopes their forecasts.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from sealcast.chain.drand import Drand, Outage
from sealcast.errors import SealcastError
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import Entry, FeedScores, History, RoundHistory, Step
from sealcast.history.preview import find_openings
from sealcast.protocol.price_legs import RULE_PERIODS, Leg, Moment, outcome, random_walk, volatility_rule
from sealcast.protocol.primitives import ZERO_HASH, Address
from sealcast.protocol.scores import truths_of
from sealcast.protocol.types import CERTAIN, Beacon, MarketStatus, Opening
from sealcast.support.text import count_of

Beacons = Callable[[Beacon], Drand]
ReadPrices = Callable[[set[Moment], Findings], Mapping[Moment, int]]


class FeedScorer:
    """Works each round out once, and opens each envelope once."""

    def __init__(self, read: ReadPrices) -> None:
        self._read = read
        self._reference: dict[bytes, tuple[int, ...]] = {}
        # The reference by round id, and what that was last made for.
        self._by_id: dict[int, tuple[int, ...]] = {}
        self._rounds: Mapping[int, RoundHistory] | None = None
        self._left_out: list[RoundHistory] = []
        self._from_feeds: dict[bytes, tuple[tuple[int, ...], tuple[MarketStatus, ...]]] = {}
        self._openings: dict[tuple[Address, bytes], Opening | None] = {}
        self._obstacle, self._outage = "", Outage()

    def scores(self, history: History, beacons: Beacons | None, findings: Findings) -> FeedScores:
        left_out = [past for past in history.unresolved if is_left_out(past, history.time)]
        if history.rounds is not self._rounds or left_out != self._left_out:
            scored = (past for past in history.rounds.values() if past.entries and past.resolved)
            self._work_out(counted := [*scored, *left_out], left_out, findings)
            self._by_id = {past.round.id: self._reference[past.round.hash] for past in counted}
            self._rounds, self._left_out = history.rounds, left_out
        self._open_envelopes(history, left_out, beacons)
        completed = {past.round.id: self._completed(past) for past in left_out}
        findings.notes += self._notes(completed) if self._obstacle else ()
        return FeedScores(self._by_id, completed)

    def _work_out(
        self, counted: list[RoundHistory], left_out: list[RoundHistory], findings: Findings
    ) -> None:
        new = {past.round.hash: _legs(past) for past in counted if past.round.hash not in self._reference}
        unscored = {p.round.hash: _legs(p) for p in left_out if p.round.hash not in self._from_feeds}
        # A question's legs differ only in their offsets, and so share their prices.
        spans = {leg._replace(offset=0) for legs in (*new.values(), *unscored.values()) for leg in legs}
        wanted = {moment for span in spans for moment in span.looking_back(RULE_PERIODS)}
        prices = self._read(wanted | {leg.at_end for legs in unscored.values() for leg in legs}, findings)

        @cache
        def recent(span: Leg) -> list[int]:
            return [prices.get(moment, 0) for moment in span.looking_back(RULE_PERIODS)]

        for key, legs in new.items():
            self._reference[key] = tuple(
                volatility_rule(e.offset, recent(e._replace(offset=0))) for e in legs
            )
        for key, legs in unscored.items():
            pasts = [(leg, [prices.get(moment, 0) for moment in leg.looking_back()]) for leg in legs]
            self._from_feeds[key] = (
                tuple(random_walk(leg.offset, before) for leg, before in pasts),
                tuple(outcome(leg.offset, before[0], prices.get(leg.at_end, 0)) for leg, before in pasts),
            )

    def _open_envelopes(self, history: History, rounds: list[RoundHistory], beacons: Beacons | None) -> None:
        if beacons and rounds and self._outage.is_over:
            try:
                drand = beacons(history.league.terms.beacon)
                for past in rounds:
                    self._openings |= find_openings(history, past, drand, self._openings)
            except SealcastError as error:
                self._obstacle = str(error)
                self._outage.begin()

    def _completed(self, past: RoundHistory) -> RoundHistory:
        """As if it had been priced, resolved and settled on time."""
        chances, statuses = self._from_feeds[past.round.hash]
        prices, step = past.prices or chances, Step(past.round.schedule.end, 0, ZERO_HASH)
        pairs = zip(prices, statuses, strict=True)
        outcomes = tuple(status if price <= CERTAIN else MarketStatus.UNKNOWN for price, status in pairs)
        entries = {agent: self._settled(entry, step) for agent, entry in past.entries.items()}
        return replace(
            past, prices=prices, resolved=step, outcomes=outcomes, truths=truths_of(outcomes), entries=entries
        )

    def _settled(self, entry: Entry, step: Step) -> Entry:
        """One that nobody else can open is a forfeit. One that waits for the beacon stays unsettled."""
        key = (entry.agent, entry.commitment)
        if opening := entry.opening or self._openings.get(key):
            return entry._replace(scored=step, opening=opening)
        return entry if entry.envelope and key not in self._openings else entry._replace(forfeited=step)

    def _notes(self, completed: Mapping[int, RoundHistory]) -> Iterator[Finding]:
        shut = sum(not entry.is_settled for past in completed.values() for entry in past.entries.values())
        if shut:
            entries = count_of(shut, "entry", "entries")
            yield Finding(f"{entries} of void or overdue rounds could not be opened: {self._obstacle}")


def is_left_out(past: RoundHistory, now: int) -> bool:
    """Whether it has entries and has ended unscored. A keeper gets one more period to resolve a round."""
    schedule = past.round.schedule
    allowance = schedule.end - schedule.commit_deadline if past.baseline else 0
    return bool(past.entries) and not past.resolved and now > schedule.end + allowance


def _legs(past: RoundHistory) -> list[Leg]:
    return [Leg.of(market.id) for market in past.round.markets]
