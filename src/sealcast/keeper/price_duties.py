"""What is due in a price league. Anybody may send these calls, and has no choice to make."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from sealcast.chain.calls import Call, would_pass
from sealcast.chain.rpc import Rpc
from sealcast.contracts.price_league import PRICE_LEAGUE, ChainlinkResolver, PriceLeague
from sealcast.contracts.releases import is_released
from sealcast.history.model import History
from sealcast.protocol.price_legs import Leg, Moment
from sealcast.protocol.types import League, RoundState


class PriceDuties:
    def __init__(self, rpc: Rpc, league: League) -> None:
        self._operator = PriceLeague(rpc, league.operator)
        self._resolver = ChainlinkResolver(rpc, league.terms.resolver)
        # The most urgent first. Each stage may need the transactions of those before it to be mined.
        stages = (self._searches, self._baselines, self._opening, self._searches, self._resolutions)
        self.stages = [partial(_passing, rpc, stage) for stage in stages]

    @classmethod
    def of(cls, rpc: Rpc, history: History) -> "PriceDuties | None":
        """None unless the released contract runs the league: nobody should pay to run an imitation."""
        is_real = history.is_autonomous and is_released(PRICE_LEAGUE, rpc.code(history.league.operator))
        return cls(rpc, history.league) if is_real else None

    def _baselines(self, history: History) -> Iterator[Call]:
        for past in history.rounds.values():
            deadline = past.round.schedule.commit_deadline
            # A feed can still write a round in the deadline's own second.
            if past.state(history.time) is RoundState.CLOSED and history.time > deadline:
                yield self._operator.post_baseline(deadline)

    def _opening(self, history: History) -> Iterator[Call]:
        period = self._operator.questions.period
        periods, elapsed = divmod(history.time, period)
        latest = history.rounds[max(history.rounds)].round.schedule.commit_deadline if history.rounds else 0
        if elapsed < period // 2 and latest < (periods + 1) * period:
            yield self._operator.open()

    def _searches(self, history: History) -> Iterator[Call]:
        """A baseline needs 13 prices of each feed. Searching for them all would not fit one transaction.

        So a first round, or one after a gap or a change of phase, has its earlier prices remembered ahead.
        """
        known, wanted = set[Moment](), dict[Moment, None]()
        for past in list(history.rounds.values())[-3:]:
            legs = [Leg.of(past.round.markets[question.legs[0]].id) for question in past.questions]
            moments = [moment for leg in legs for moment in leg.looking_back()]
            if past.baseline:
                known.update(moments)
            elif past.state(history.time) is not RoundState.VOID:
                earlier = (m for m in moments if m.time < min(history.time, legs[0].start) and m not in known)
                wanted |= dict.fromkeys(earlier)
                known.update(moments)
        missing = self._resolver.not_remembered(list(wanted))
        # A silent feed's prices are never remembered, however often one pays.
        is_silent = cache(self._resolver.is_silent)
        yield from (self._resolver.remember(m) for m in missing if not is_silent(m.feed, m.phase))

    def _resolutions(self, history: History) -> Iterator[Call]:
        for past in history.rounds.values():
            if past.baseline and not past.resolved and history.time > past.round.schedule.end:
                yield self._operator.resolve(past.round.schedule.commit_deadline)


def _passing(rpc: Rpc, stage: Callable[[History], Iterator[Call]], history: History) -> list[Call]:
    """Leaves out what a rival has just done, and a resolution that must wait for a silent feed."""
    return [call for call in stage(history) if would_pass(rpc, call)]
