"""Opens each round that the schedule calls for, once."""

import threading
from collections.abc import Callable, Collection

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from sealcast.chain.calls import Reverted
from sealcast.chain.sending.sender import Sender
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History
from sealcast.operator.cadence import Cadence
from sealcast.operator.duty import Pause, Work
from sealcast.operator.round_steps import OpeningPlan, TooFewMarkets
from sealcast.protocol.types import Round
from sealcast.support.text import count_of, shorten
from sealcast.support.times import span_text, time_text
from sealcast.venues.venue import ROUND_IS_FULL

# A season's round that had nothing to ask waits this long after each new question, for the next to be typed.
WRITING_PAUSE = 900
SHORTEST_EXTRA_ROUND = 60


class OpeningDuty:
    """Holding `sending` keeps others from using the key. No round opens by itself while `is_held()`."""

    def __init__(
        self,
        work: Work,
        cadence: Cadence,
        sender: Sender,
        sending: threading.Lock,
        retry_after: float,
        is_held: Callable[[], bool],
    ) -> None:
        self._work, self._cadence, self._sender, self._sending = work, cadence, sender, sending
        self._pause = Pause(retry_after)
        self._unopened: int | None = None  # the deadline whose round failed to open
        self._is_held = is_held
        # By deadline, of a season's rounds that began empty: how many markets there are, and since when.
        self._filling: dict[int, tuple[int | None, int]] = {}

    def __call__(self) -> None:
        history, alerts = self._work.refresh(), self._work.alerts
        due = self.due(history)
        if due and self._is_held():
            due, self._unopened = [], None
            alerts.set("round-not-opened", None)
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

    def due(self, history: History) -> list[int]:
        """The deadlines whose rounds should be open now, and are not."""
        return [each for each in self._cadence.due(history.time) if not _has_round_due(history, each)]

    def next_deadline(self, history: History) -> int | None:
        """Of the next regular round to open."""
        deadline = self._cadence.next_deadline(history.time)
        while deadline is not None and _has_round_due(history, deadline):
            deadline = self._cadence.next_deadline(deadline - self._cadence.least_lead + 1)
        return deadline

    def wait_for_more(self, now: int) -> None:
        """A question was added at that time, so a round that is still being filled starts its wait again."""
        self._filling = dict.fromkeys(self._filling, (None, now))

    def check_extra(self, history: History, deadline: int) -> None:
        every = self._cadence.every
        if not history.time + SHORTEST_EXTRA_ROUND <= deadline <= history.time + every:
            raise BadInput(f"an extra round must close from a minute to {span_text(every)} from now")
        if _has_round_due(history, deadline) or (deadline - self._cadence.first_deadline) % every == 0:
            raise BadInput(f"another round closes at {time_text(deadline)}: choose another time")

    def open_now(self, deadline: int, only: Collection[bytes] | None = None) -> Round:
        """For an organiser, who waits for the answer. `only` names the markets that it may take."""
        try:
            plan = self._work.steps.plan_opening(self._work.refresh(), deadline, only)
        except TooFewMarkets:
            raise BadInput(f"no question will be open at {time_text(deadline)}: add one first") from None
        if round_ := self._send(plan, lambda _: True):
            return round_
        raise BadInput("another round opened just now: look at it, and try again")

    def _open(self, deadline: int) -> None:
        work, history = self._work, self._work.refresh()
        if _has_round_due(history, deadline):
            return
        try:
            plan = work.steps.plan_opening(history, deadline)
        except TooFewMarkets:
            if not work.steps.rule.ask_again:
                raise
            # A team with nothing to ask is not at fault.
            self._filling[deadline] = 0, history.time
            return
        if not self._is_filling(plan, history.time):
            self._send(plan, lambda fresh: deadline in self._cadence.due(fresh.time))

    def _is_filling(self, plan: OpeningPlan, now: int) -> bool:
        if plan.deadline not in self._filling:
            return False
        count, since = self._filling[plan.deadline]
        since = since if count in (None, len(plan.markets)) else now
        self._filling[plan.deadline] = len(plan.markets), since
        pause = min(WRITING_PAUSE, self._cadence.lead // 10)
        last_chance = plan.deadline - self._cadence.least_lead - pause
        return now < min(since + pause, last_chance)

    def _send(self, plan: OpeningPlan, is_wanted: Callable[[History], bool]) -> Round | None:
        work, deadline = self._work, plan.deadline
        if not self._sending.acquire(timeout=self._pause.seconds):
            raise SealcastError("an earlier transaction is not mined yet")
        try:
            fresh = history_once_idle(self._sender, work.refresh, self._pause.seconds)
            if len(fresh.rounds) != plan.earlier_rounds or not is_wanted(fresh):
                return None  # The plan is out of date. The next attempt makes a new one.
            round_ = work.steps.open(self._sender, plan)
        except Reverted as error:
            if not error.reason.startswith("DeadlineAlreadyOpened"):
                raise
            return None  # A standby was first.
        finally:
            self._sending.release()
        work.did("round opened", round=round_.id, markets=len(plan.markets), deadline=time_text(deadline))
        if work.steps.rule.ask_again:
            work.alerts.set("questions-left-out", _left_out(plan, round_), reminds=False)
        return round_


def _left_out(plan: OpeningPlan, round_: Round) -> str | None:
    full = [each.question for each in plan.candidates if each.reason == ROUND_IS_FULL]
    if not full:
        return None
    return (
        f"round {round_.id} had no room for {count_of(len(full), 'market')}, from {shorten(full[0])!r} on: "
        "they wait until other questions are resolved"
    )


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
