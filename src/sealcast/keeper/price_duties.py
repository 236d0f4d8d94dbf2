"""What is due in a price league. Anybody may send these calls, and has no choice to make."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from sealcast.chain.calls import Call, would_pass
from sealcast.chain.rpc import Rpc
from sealcast.contracts.price_league import PRICE_LEAGUE, ChainlinkResolver, PriceLeague
from sealcast.contracts.releases import is_released
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.price_legs import Leg, Moment
from sealcast.protocol.types import NO_PRICE, League, RoundState


class PriceDuties:
    def __init__(self, rpc: Rpc, league: League) -> None:
        self._operator = PriceLeague(rpc, league.operator)
        self._resolver = ChainlinkResolver(rpc, league.terms.resolver)
        self._remembered = set[Moment]()
        # The most urgent first. Each stage may need the transactions of those before it to be mined.
        stages = (self._searches, self._baselines, self._opening, self._searches, self._resolutions)
        self.stages = [partial(_passing, rpc, stage) for stage in stages]

    @classmethod
    def of(cls, rpc: Rpc, history: History) -> "PriceDuties | None":
        """None unless the released contract runs the league: nobody should pay to run an imitation."""
        is_real = history.is_autonomous and is_released(PRICE_LEAGUE, rpc.code(history.league.operator))
        return cls(rpc, history.league) if is_real else None

    def _baselines(self, history: History) -> Iterator[Call]:
        for past in _newest(history):
            deadline = past.round.schedule.commit_deadline
            # A feed can still write a round in the deadline's own second.
            if past.state(history.time) is RoundState.CLOSED and history.time > deadline:
                yield self._operator.post_baseline(deadline)

    def _opening(self, history: History) -> Iterator[Call]:
        period = self._operator.questions.period
        periods, elapsed = divmod(history.time, period)
        latest = max((past.round.schedule.commit_deadline for past in _newest(history)), default=0)
        if elapsed < period // 2 and latest < (periods + 1) * period:
            yield self._operator.open()

    def _searches(self, history: History) -> Iterator[Call]:
        """A transaction has room to search for one price, and a baseline needs 13 of each feed.

        So every other price that a baseline or a resolution needs is remembered ahead of it.
        """
        # With one feed the newest price is left to the step itself, which saves a transaction.
        newest = 1 if len(self._operator.questions.feeds) == 1 else 0
        known, wanted = set[Moment](), list[Moment]()
        for past in _newest(history):
            for first, leg in _legs(past).items():
                if past.baseline:  # It remembered them all, unless the feed was silent.
                    known.update(leg.looking_back() if past.prices[first] != NO_PRICE else ())
                elif past.state(history.time) is not RoundState.VOID:
                    wanted += leg.looking_back()[newest:]
                    known.update(leg.looking_back()[:newest])
        if not newest:
            wanted += [leg.at_end for past in _unresolved(history) for leg in _legs(past).values()]
        due = {moment for moment in wanted if moment.time < history.time} - known
        missing = self._resolver.not_remembered(sorted(due - self._remembered))
        self._remembered = due.difference(missing)
        # A silent feed's prices are never remembered, however often one pays.
        is_silent = cache(self._resolver.is_silent)
        yield from (self._resolver.remember(m) for m in missing if not is_silent(m.feed, m.phase))

    def _resolutions(self, history: History) -> Iterator[Call]:
        for past in _unresolved(history):
            yield self._operator.resolve(past.round.schedule.commit_deadline)


def _newest(history: History) -> list[RoundHistory]:
    """No older round can still get a baseline, or has prices that the next one needs."""
    return list(history.rounds.values())[-3:]


def _unresolved(history: History) -> list[RoundHistory]:
    """Those that have ended."""
    return [past for past in history.unresolved if past.baseline and history.time > past.round.schedule.end]


def _legs(past: RoundHistory) -> dict[int, Leg]:
    """The first of each feed, by its place in the round."""
    return {each.legs[0]: Leg.of(past.round.markets[each.legs[0]].id) for each in past.questions}


def _passing(rpc: Rpc, stage: Callable[[History], Iterator[Call]], history: History) -> list[Call]:
    """Leaves out what a rival has just done, and a resolution that must wait for a silent feed."""
    return [call for call in stage(history) if would_pass(rpc, call)]
