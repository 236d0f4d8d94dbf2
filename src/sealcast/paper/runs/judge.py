"""Runs a strategy, then runs it again to check it: once unchanged, and with the future altered."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property, partial

from sealcast.llm.conversation import ChatModel
from sealcast.paper.runs import llm_strategy
from sealcast.paper.runs.answers import read_answer
from sealcast.paper.runs.bars import Bars, anomalies, with_altered_future
from sealcast.paper.runs.engine import Decide, StartStrategy, Walk, walk
from sealcast.paper.runs.record import VERSION, Checks, ModelReply, Run, StrategyFacts, Terms
from sealcast.paper.runs.strategies import BUILT_IN, buy_and_hold
from sealcast.paper.runs.trading_days import LONG_WEEKEND, Calendar
from sealcast.paper.runs.view import LookAheadLog, View

_ALTERED_FUTURES = 4


class Judge:
    """Runs strategies under one set of terms. The benchmark and the altered bars are worked out only once."""

    def __init__(self, terms: Terms, bars: Bars, version: int = VERSION) -> None:
        self.terms = terms
        self.bars = bars
        self.version = version
        self._calendar = calendar = Calendar(bars, terms.start)
        self._bars_expected = len(calendar.days) * len(bars) if version == 1 else calendar.bars_expected()
        self._anomalies = tuple(anomalies(bars, terms.start))

    def built_in(self, facts: StrategyFacts) -> Run:
        return self.judge(facts, self._start(BUILT_IN[facts.reference]))

    def llm(self, facts: StrategyFacts, model: ChatModel | None, recorded: Sequence[ModelReply] = ()) -> Run:
        """Only the first walk asks the model. The checks replay its replies, so they cost nothing."""
        replies = list(recorded)
        models = iter([model])

        def start(_: LookAheadLog) -> Decide:
            return partial(llm_strategy.decide_with, llm_strategy.RecordedModel(replies, next(models, None)))

        run = self.judge(replace(facts, prompt_version=llm_strategy.PROMPT_VERSION), start)
        return replace(run, replies=tuple(replies))

    def judge(self, facts: StrategyFacts, start: StartStrategy) -> Run:
        again = partial(walk, start, self.terms, version=self.version, seed=facts.seed, strict=facts.strict)
        first = again(self._calendar)
        reproducible = None if first.failure else again(self._calendar) == first
        cuts = []
        changed_on = None
        for cut, altered in self._altered_futures if reproducible else ():
            cuts.append(cut)
            if changed_on := _first_change(first, again(altered, until=cut), cut):
                break
        checks = Checks(
            failure=first.failure,
            bars_present=sum(len(bars) for bars in self._calendar.days.values()),
            bars_expected=self._bars_expected,
            days_outside_data=self._days_outside_data(),
            anomalies=self._anomalies,
            look_aheads=first.look_aheads,
            reproducible=reproducible,
            future_altered_on=tuple(cuts),
            decision_changed_on=changed_on,
        )
        return Run(
            name=facts.reference,
            strategy=facts,
            terms=self.terms,
            days=first.days,
            benchmark_values=tuple(day.value for day in self._benchmark.days),
            last_prices=first.last_prices,
            replies=(),
            checks=checks,
            unfilled=first.unfilled,
            days_a_year=252 if self.version == 1 else self._calendar.days_a_year(),
        )

    @cached_property
    def _benchmark(self) -> Walk:
        """Bought once, at the same fill and the same cost as any strategy."""
        terms = replace(self.terms, universe=(self.terms.benchmark,))
        return walk(self._start(buy_and_hold), terms, self._calendar, self.version)

    @cached_property
    def _altered_futures(self) -> list[tuple[date, Calendar]]:
        """Bars altered from each of a few days on.

        Those are decision days, because looking one day ahead shows only on the first altered day.
        """
        days = self._calendar.decision_days(self.terms.cadence)
        cuts = sorted(
            {days[(len(days) - 1) * part // (_ALTERED_FUTURES - 1)] for part in range(_ALTERED_FUTURES)}
        )
        return [(cut, Calendar(with_altered_future(self.bars, cut), self.terms.start)) for cut in cuts]

    def _start(self, function: Callable[[View], object]) -> StartStrategy:
        return lambda _: lambda view: read_answer(function(view), view, self.version)

    def _days_outside_data(self) -> int:
        gaps = (min(self._calendar.days) - self.terms.start, self.terms.end - max(self._calendar.days))
        return sum(gap.days for gap in gaps if gap > LONG_WEEKEND)


def _first_change(original: Walk, altered: Walk, cut: date) -> date | None:
    decisions = {day.date: day.decision for day in altered.days}
    changed = (
        day.date for day in original.days if day.date <= cut and day.decision != decisions.get(day.date)
    )
    return next(changed, None)
