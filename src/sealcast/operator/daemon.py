"""Runs a league unattended, as duties that can each stop anywhere and be repeated.

What is left to do is always read from the chain. Each duty has its own thread, so that neither a slow
listing nor a slow keeper holds up a baseline.
"""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tenacity import RetryError, Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from sealcast.chain.calls import Call, Receipt, Reverted
from sealcast.chain.drand import Drand
from sealcast.chain.sending.capped import CappedSender
from sealcast.chain.sending.fees import COIN, Cost
from sealcast.chain.sending.sender import Sender
from sealcast.errors import SealcastError
from sealcast.history import later_prices
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import BaselineSender, Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.operator import watch
from sealcast.operator.alerts import Alerts
from sealcast.operator.cadence import Cadence
from sealcast.operator.round_steps import OutcomePlan, RoundSteps
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import Round, RoundState
from sealcast.support.database import DatabaseUnavailable
from sealcast.support.text import count_of
from sealcast.support.times import time_text
from sealcast.venues.http import SourceError

LOOK_AHEAD = 3600  # the venue's prices are probed from this long before a deadline
QUIET_BEFORE_DEADLINE = 60  # the keeper sends nothing, so that the baseline has no queue before it
PATIENCE = 60  # seconds to wait for a transaction before raising an alert; the transaction stays pending

_log = logging.getLogger(__name__)


class _GiveWay(SealcastError):
    """The keeper must wait for a baseline."""


@dataclass(frozen=True)
class Policy:
    cadence: Cadence
    keeper: KeeperPolicy
    min_balance: float  # in the chain's coin
    cache: Path
    retry_after: float  # seconds between attempts at work that is costly for the venue


class Operator:
    """With no `drand` it leaves the keeper's work to others. A `fault` says what keeps it from running in
    full, and it then only posts the baselines that are owed."""

    def __init__(
        self,
        policy: Policy,
        steps: RoundSteps,
        sender: Sender,
        drand: Drand | None,
        alerts: Alerts,
        fault: str | None = None,
    ) -> None:
        self.policy, self.steps, self.sender, self.alerts = policy, steps, sender, alerts
        self.cadence = policy.cadence
        self._rpc, self._retry_after = sender.rpc, policy.retry_after
        self._doing = defaultdict[str, threading.Lock](threading.Lock)  # by duty
        self._reader, self.fault = self._new_reader(), fault
        self._baseline_sender = BaselineSender(sender)
        self._sending = threading.Lock()  # keeps the keeper from sending while a round is being opened
        self._unopened: int | None = None  # the deadline whose round failed to open
        self._idle_plans: dict[object, OutcomePlan] = {}
        self._tried_at: dict[str, float] = {}
        self._keeper = drand and Keeper(
            self._new_reader(),
            _SharedKey(self),
            drand,
            policy.keeper,
            cache=policy.cache,
            baseline_sender=self._baseline_sender,
        )
        self.latest: History | None = None
        self.balance: float | None = None
        self.done: Counter[str] = Counter()
        self.succeeded_at: dict[str, float] = {}

    @property
    def duties(self) -> dict[str, Callable[[], None]]:
        """The most urgent first."""
        if self.fault:
            return {"baseline": self.post_baselines, "watch": self.look_out}
        duties = {"baseline": self.post_baselines, "opening": self.open_rounds, "watch": self.look_out}
        if self.steps.venue.reports_outcomes:
            duties["outcomes"] = self.report_outcomes
        duties["later-prices"] = self.archive_later_prices
        return duties | ({"keeper": self.keep} if self._keeper else {})

    def attempt(self, duty: str) -> bool:
        """Does one duty once. A failure becomes an alert, which stands until the duty succeeds."""
        try:
            with self._doing[duty]:
                self.duties[duty]()
        except SealcastError as error:
            self.alerts.set(f"{duty}-failing", str(error))
            return False
        except Exception as error:
            _log.exception("%s failed unexpectedly", duty)
            self.alerts.set(f"{duty}-failing", f"unexpected {type(error).__name__}: see the log")
            return False
        self.alerts.set(f"{duty}-failing", None)
        self.succeeded_at[duty] = time.time()
        return True

    def refresh(self) -> History:
        self.latest = history = self._reader.refresh()
        return history

    def post_baselines(self) -> None:
        with suppress(DatabaseUnavailable):
            self.sender.advance()  # carries on with transactions that an earlier run left pending
        history, failures = self.refresh(), []
        for round_ in watch.rounds_in(history, RoundState.CLOSED):
            try:
                self._post_baseline(round_, history.time)
            except SealcastError as error:
                failures.append(f"round {round_.id}: {error}")
        if failures:
            raise SealcastError("; ".join(failures))

    def open_rounds(self) -> None:
        history = self.refresh()
        due = [
            deadline for deadline in self.cadence.due(history.time) if not _has_round_due(history, deadline)
        ]
        if self._unopened is not None and self._unopened not in due:
            if not _has_round_due(history, self._unopened):
                self.alerts.set("round-skipped", f"there is no round due by {time_text(self._unopened)}")
            self._unopened = None
            self.alerts.set("round-not-opened", None)
        if not due or not self._is_time_for("opening"):
            return
        for deadline in due:
            try:
                self._open(deadline)
            except SealcastError as error:
                self._unopened = deadline
                self.alerts.set("round-not-opened", f"the round due by {time_text(deadline)}: {error}")
                return
        del self._tried_at["opening"]
        self.alerts.set("round-not-opened", None)
        self.alerts.set("round-skipped", None)

    def report_outcomes(self) -> None:
        history, known = self.refresh(), self.steps.known_outcomes()
        waiting: dict[int | None, str] = {}
        earlier, self._idle_plans = self._idle_plans, {}
        for round_ in watch.rounds_in(history, RoundState.PENDING):
            # A plan costs a request for each market, so one with nothing to do stands until these change.
            inputs = (round_.hash, *((known.get(m.id), m.end <= history.time) for m in round_.markets))
            plan = earlier.get(inputs) or self.steps.plan_outcomes(
                history.rounds[round_.id], history.time, known, only_ended=True
            )
            if not plan.reports:
                self._idle_plans[inputs] = plan
            else:
                self.steps.report(_SharedKey(self, gives_way=False), plan)
                self._did("outcomes reported", round=round_.id, markets=len(plan.reports))
            if plan.lacking and history.time >= round_.schedule.end:
                waiting[round_.id] = (
                    f"round {round_.id} needs the outcomes of {count_of(len(plan.lacking), 'question')}, "
                    f"which are dropped at {time_text(round_.schedule.expiry)}"
                ) + "".join(f"; {each}" for each in plan.contradictions)
        self.alerts.set_by_round("outcomes-missing", waiting)

    def archive_later_prices(self) -> None:
        history = self.latest or self.refresh()  # nothing here is urgent enough to ask the node for
        for past in later_prices.rounds_to_read(history):
            # From halfway through the window, markets that still cannot be read are left out.
            is_late = 2 * later_prices.seconds_overdue(past, history.time) >= later_prices.READING_WINDOW
            if self.steps.archive_later_prices(past, history.time, is_last_try=is_late):
                self._did("later prices archived", round=past.round.id)

    def keep(self) -> None:
        assert self._keeper
        balance = self._rpc.balance(self.sender.address)
        self._keeper.publish_every = publication_interval(
            self.policy.keeper, self.policy.min_balance, balance
        )
        try:
            sent = self._keeper.step()
        except _GiveWay:
            return
        self.done.update(sent)
        self.alerts.set("drand-down", "; ".join(self._keeper.problems))
        self.alerts.set("keeper-held-up", "; ".join(self._keeper.held_up))

    def look_out(self) -> None:
        """Looks for what would cost a round if nobody acted."""
        self.alerts.look()
        self.alerts.set("baselines-only", self.fault and f"{self.fault}; mend that, and restart")
        self.alerts.set("evidence-unsaved", self._save_evidence())
        history, price = self.refresh(), Cost.of(self._rpc, 0)
        self.balance = self._rpc.balance(self.sender.address) / COIN
        shortage = watch.low_balance(history, self.balance, self.policy.min_balance, price)
        self.alerts.set("low-balance", shortage and f"{shortage}: fund {self.sender.address}")
        self.alerts.set("gas-price-high", watch.high_gas_price(price.gas_price, self.sender.fee_cap))
        self.alerts.set("chain-behind", watch.chain_behind(history, self.steps.arena.domain.chain_id))
        self.alerts.set_by_round("baseline-late", watch.late_baselines(history))
        self.alerts.set_by_round("round-void", watch.recent_voids(history))
        self._probe_venue(history)

    def keeper_may_send(self, calls: Sequence[Call]) -> list[Call]:
        """The first of `calls`: as many as leave enough time and gas money for the baselines still owed."""
        history, quiet = self.refresh(), min(QUIET_BEFORE_DEADLINE, self.cadence.every // 4)
        if any(
            round_.schedule.commit_deadline <= history.time + quiet
            for round_ in watch.owed_baselines(history)
        ):
            return []
        price, allowed = Cost.of(self._rpc, 0).gas_price, []
        spare = self._rpc.balance(self.sender.address) - watch.reserve(history, price)
        for call in map(self.sender.sized, calls if spare > 0 else ()):
            if (spare := spare - (call.gas or 0) * price) < 0:
                break
            allowed.append(call)
        return allowed

    def send_in_turn(self, calls: Sequence[Call], *, capped: bool) -> list[Receipt]:
        sender = CappedSender(self.sender, self._daily_cap) if capped else self.sender
        with self._sending:
            return sender.transact_all(calls)

    @cached_property
    def _daily_cap(self) -> float:
        return self.policy.keeper.daily_cap_in(self._rpc, self.refresh())

    def _post_baseline(self, round_: Round, now: int) -> None:
        plan, schedule = self.steps.plan_baseline(round_, now), round_.schedule
        # From halfway through the window, markets that still have no price are dropped. If none has one,
        # nothing is posted: a void round shows the outage on the league's record, and an empty baseline
        # would hide it.
        is_late = 2 * now >= schedule.commit_deadline + schedule.baseline_deadline
        if plan.problem and not (is_late and len(plan.unread) < len(round_.markets)):
            raise SealcastError(plan.problem)
        try:
            evidence_hash = self.steps.post_baseline(self._baseline_sender, plan, saves_later=True)
        except Reverted as error:
            if error.reason.startswith("BaselineAlreadyPosted"):
                return
            raise
        dropped = {to_hex(key): each.reason for key, each in plan.readings.items() if each.price is None}
        self._did("baseline posted", round=round_.id, evidence=to_hex(evidence_hash), dropped=dropped or None)

    def _save_evidence(self) -> str | None:
        try:
            self.steps.save_evidence()
        except SealcastError as error:
            return f"{error}; a baseline's evidence is only in memory, so mend that without a restart"
        return None

    def _open(self, deadline: int) -> None:
        history = self.refresh()
        if _has_round_due(history, deadline):
            return
        plan = self.steps.plan_opening(history, deadline)
        if not self._sending.acquire(timeout=self._retry_after):
            raise SealcastError("an earlier transaction is not mined yet")
        try:
            fresh = history_once_idle(self.sender, self.refresh, self._retry_after)
            if len(fresh.rounds) != plan.earlier_rounds or deadline not in self.cadence.due(fresh.time):
                return  # The plan is out of date. The next attempt makes a new one.
            round_ = self.steps.open(self.sender, plan)
        except Reverted as error:
            if not error.reason.startswith("DeadlineAlreadyOpened"):
                raise
            return  # A standby was first.
        finally:
            self._sending.release()
        self._did("round opened", round=round_.id, markets=len(plan.markets), deadline=time_text(deadline))

    def _probe_venue(self, history: History) -> None:
        rounds = watch.rounds_in(history, RoundState.OPEN)
        soon = [each for each in rounds if each.schedule.commit_deadline <= history.time + LOOK_AHEAD]
        if not soon:
            self.alerts.set("clob-down", None)
        elif self._is_time_for("probe"):
            try:
                self.steps.venue.probe([market for round_ in soon for market in round_.markets])
                self.alerts.set("clob-down", None)
            except SourceError as error:
                due = time_text(soon[0].schedule.commit_deadline)
                self.alerts.set("clob-down", f"{error}, and round {soon[0].id} needs prices at {due}")

    def _is_time_for(self, task: str) -> bool:
        if task in self._tried_at and time.monotonic() - self._tried_at[task] < self._retry_after:
            return False
        self._tried_at[task] = time.monotonic()
        return True

    def _did(self, event: str, **details: object) -> None:
        self.done[event] += 1
        _log.info(event, extra=details)

    def _new_reader(self) -> LeagueReader:
        cache = self.policy.cache / "operator"
        return LeagueReader(self._rpc, self.steps.arena.address, self.steps.league.id, cache)


def publication_interval(policy: KeeperPolicy, min_balance: float, balance: int) -> int | None:
    """None with too little wei left: publishing costs the most and matters the least, so it stops first."""
    return policy.publish_every if balance >= min_balance * COIN else None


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


class _SharedKey:
    """The operator's key, for work that is not urgent. With `gives_way` it also yields to baselines,
    and keeps to the daily cap."""

    def __init__(self, operator: Operator, *, gives_way: bool = True) -> None:
        self._operator, self._gives_way = operator, gives_way
        self.address = operator.sender.address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        allowed = self._operator.keeper_may_send(calls) if self._gives_way else calls
        receipts = self._operator.send_in_turn(allowed, capped=self._gives_way) if allowed else []
        if len(allowed) < len(calls):
            raise _GiveWay
        return receipts
