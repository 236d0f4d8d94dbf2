"""Copies the outcomes of a witnessed league's markets from Polygon, as soon as they are final there."""

from sealcast.chain.calls import Transactor
from sealcast.errors import SealcastError
from sealcast.history.model import History
from sealcast.operator.duty import Work
from sealcast.operator.round_steps import OutcomePlan
from sealcast.operator.watch import rounds_in
from sealcast.protocol.types import Market, MarketStatus, RoundState
from sealcast.support.times import span_text
from sealcast.venues.polymarket.settlement import Settlement

# Seconds by the chain's clock. Free nodes limit their callers, and no outcome is urgent.
LONGEST_PAUSE, RETRY_SECONDS = 300, 30
BEHIND_SECONDS = 600


class CopyingDuty:
    def __init__(self, work: Work, transactor: Transactor, polygon: Settlement, period: int) -> None:
        self._work, self._transactor, self._polygon = work, transactor, polygon
        self._pause, self._next_look = min(LONGEST_PAUSE, period // 10), 0
        self.reported_to = 0  # Polygon's time when it last left nothing uncopied

    def __call__(self) -> None:
        history = self._work.refresh()
        if history.time < self._next_look:
            return
        self._next_look = history.time + min(self._pause, RETRY_SECONDS)
        waiting = self._waiting(history)
        try:
            head = self._polygon.head()
            ids = [market.question_id for markets in waiting.values() for market in markets]
            statuses = self._polygon.statuses(ids, head.number)
        except SealcastError as error:
            self._work.alerts.set("polygon-down", f"{error}; outcomes wait, and no round expires meanwhile")
            return
        lag = history.time - head.time
        behind = f"the latest final block of Polygon's node is {span_text(lag)} old; outcomes wait"
        self._work.alerts.set("polygon-down", behind if lag > BEHIND_SECONDS else None)
        copied = set[bytes]()  # A market that a void round gave back may be in two.
        for round_id, markets in waiting.items():
            paid = [(m, statuses[m.question_id]) for m in markets if m.id not in copied]
            if reports := [(market, status) for market, status in paid if status.is_paid]:
                plan = OutcomePlan(history.rounds[round_id].round, reports, (), None, ())
                self._work.steps.report(self._transactor, plan)
                self._work.did("outcomes copied", round=round_id, markets=len(reports))
                copied.update(market.id for market, _ in reports)
        self.reported_to, self._next_look = head.time, history.time + self._pause

    def _waiting(self, history: History) -> dict[int, list[Market]]:
        """Open rounds too, so that the arena drops a market which pays out before its baseline."""
        waiting = {}
        for round_ in rounds_in(history, RoundState.OPEN, RoundState.CLOSED, RoundState.PENDING):
            statuses = self._work.steps.resolver.statuses(round_.market_ids, "latest")
            here = zip(round_.markets, statuses, strict=True)
            waiting[round_.id] = [market for market, status in here if status is MarketStatus.OPEN]
        return waiting
