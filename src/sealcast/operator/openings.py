"""Opens each round that the schedule calls for, once."""

import threading
from collections.abc import Callable

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from sealcast.chain.calls import Reverted
from sealcast.chain.sending.sender import Sender
from sealcast.errors import SealcastError
from sealcast.history.model import History
from sealcast.operator.cadence import Cadence
from sealcast.operator.duty import Pause, Work
from sealcast.support.times import time_text


class OpeningDuty:
    """Holding `sending` keeps others from using the key."""

    def __init__(
        self, work: Work, cadence: Cadence, sender: Sender, sending: threading.Lock, retry_after: float
    ) -> None:
        self._work, self._cadence, self._sender, self._sending = work, cadence, sender, sending
        self._pause = Pause(retry_after)
        self._unopened: int | None = None  # the deadline whose round failed to open

    def __call__(self) -> None:
        history, alerts = self._work.refresh(), self._work.alerts
        due = [each for each in self._cadence.due(history.time) if not _has_round_due(history, each)]
        if self._unopened is not None and self._unopened not in due:
            if not _has_round_due(history, self._unopened):
                alerts.set("round-skipped", f"there is no round due by {time_text(self._unopened)}")
            self._unopened = None
            alerts.set("round-not-opened", None)
        if not due or not self._pause.take_turn():
            return
        for deadline in due:
            try:
                self._open(deadline)
            except SealcastError as error:
                self._unopened = deadline
                alerts.set("round-not-opened", f"the round due by {time_text(deadline)}: {error}")
                return
        self._pause.end()
        alerts.set("round-not-opened", None)
        alerts.set("round-skipped", None)

    def _open(self, deadline: int) -> None:
        work, history = self._work, self._work.refresh()
        if _has_round_due(history, deadline):
            return
        plan = work.steps.plan_opening(history, deadline)
        if not self._sending.acquire(timeout=self._pause.seconds):
            raise SealcastError("an earlier transaction is not mined yet")
        try:
            fresh = history_once_idle(self._sender, work.refresh, self._pause.seconds)
            if len(fresh.rounds) != plan.earlier_rounds or deadline not in self._cadence.due(fresh.time):
                return  # The plan is out of date. The next attempt makes a new one.
            round_ = work.steps.open(self._sender, plan)
        except Reverted as error:
            if not error.reason.startswith("DeadlineAlreadyOpened"):
                raise
            return  # A standby was first.
        finally:
            self._sending.release()
        work.did("round opened", round=round_.id, markets=len(plan.markets), deadline=time_text(deadline))


def history_once_idle(sender: Sender, read_league: Callable[[], History], patience: float) -> History:
    """The league, once it shows every transaction that this key has sent.

    The arena would accept the same round twice, so none may be opened while another could be pending.
    """

    def read_if_idle() -> History | None:
        sender.advance()
        if sender.unfinished:
            return None
        sent = sender.rpc.number("eth_getTransactionCount", sender.address, "pending")
        history = read_league()
        mined = sender.rpc.number("eth_getTransactionCount", sender.address, hex(history.block))
        return history if mined >= sent else None

    poll = Retrying(
        retry=retry_if_not_result(bool),
        stop=stop_after_delay(patience),
        wait=wait_fixed(min(1.0, patience / 10)),
    )
    try:
        history = poll(read_if_idle)
    except RetryError:
        raise SealcastError(f"an earlier transaction is not mined yet. {sender.problem}".strip()) from None
    assert history is not None
    return history


def _has_round_due(history: History, deadline: int) -> bool:
    return any(past.round.schedule.commit_deadline == deadline for past in history.rounds.values())
