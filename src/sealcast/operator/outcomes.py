"""Reports own questions' outcomes once they are final, and says where their file disagrees with the chain."""

from collections import Counter, defaultdict

from sealcast.chain.calls import Transactor
from sealcast.history.model import History
from sealcast.operator.duty import Work
from sealcast.operator.proposing import Proposer, Review
from sealcast.operator.watch import rounds_in
from sealcast.protocol.types import LeagueKind, RoundState
from sealcast.support.text import count_of
from sealcast.support.times import time_text
from sealcast.venues.asked import Fault

_DIFFERENCES_TOLD = 5  # in one alert


class OutcomeDuty:
    def __init__(self, work: Work, transactor: Transactor, period: int) -> None:
        self._work, self._transactor = work, transactor
        self._proposer = Proposer(work.steps, period)
        self._is_live = work.steps.league.terms.kind == LeagueKind.LIVE
        self.reported_to = 0  # the chain's time when it last left nothing final unreported

    def __call__(self) -> None:
        history = self._work.refresh()
        review = self._proposer.review(history)
        if self._report(history, review) and not review.problem:
            review = self._proposer.review(history)
        if review.problem:
            raise review.problem
        self.reported_to = int(min(history.time, review.held_expiry - 1))
        self._alert(history, review)

    def _report(self, history: History, review: Review) -> bool:
        """Returns whether anything was due."""
        was_due, may_be_early = False, self._work.steps.rule.ask_again and self._is_live
        for round_ in rounds_in(history, RoundState.PENDING):
            ended = (market.id for market in round_.markets if may_be_early or market.end <= history.time)
            if due := {leg: review.final[leg] for leg in ended if leg in review.final}:
                plan = self._work.steps.plan_outcomes(history.rounds[round_.id], history.time, due)
                self._proposer.forget(due)
                self._work.steps.report(self._transactor, plan)
                if plan.reports:
                    self._work.did("outcomes reported", round=round_.id, markets=len(plan.reports))
                was_due = True
        return was_due

    def _alert(self, history: History, review: Review) -> None:
        missing: dict[int | None, str] = {
            round_id: f"round {round_id} needs the outcomes of {count_of(count, 'question')}, "
            f"which are dropped at {time_text(history.rounds[round_id].round.schedule.expiry)}"
            for round_id, count in Counter(each.round_id for each in review.unanswered).items()
        }
        self._work.alerts.set_by_round("outcomes-missing", missing)
        for fault in Fault:
            by_round = defaultdict[int | None, list[str]](list)
            for each in review.differences:
                if each.fault is fault:
                    by_round[each.round_id].append(each.words)
            problems = {round_id: _listed(told) for round_id, told in by_round.items()}
            self._work.alerts.set_by_round(fault.value, problems, reminds=False)


def _listed(differences: list[str]) -> str:
    more = len(differences) - _DIFFERENCES_TOLD
    return "; ".join(differences[:_DIFFERENCES_TOLD]) + (f"; and {more:,} more" if more > 0 else "")
