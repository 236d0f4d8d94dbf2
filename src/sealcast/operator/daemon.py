"""Runs a league unattended, as duties that can each stop anywhere and be repeated.

What is left to do is always read from the chain. Each duty has its own thread, so that neither a slow
listing nor a slow keeper holds up a baseline.
"""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from sealcast.chain.calls import Call, Receipt
from sealcast.chain.drand import Drand
from sealcast.chain.sending.capped import CappedSender
from sealcast.chain.sending.fees import COIN, Cost
from sealcast.chain.sending.sender import Sender
from sealcast.errors import SealcastError
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.keeper.expiry import waits_for_operator
from sealcast.keeper.keeper import BaselineSender, Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.keeper.reserve import affordable
from sealcast.operator import watch
from sealcast.operator.alerts import LOG_CACHE, Alerts
from sealcast.operator.archiving import RestoringDuty, archive_later_prices
from sealcast.operator.baselines import post_baselines
from sealcast.operator.cadence import Cadence
from sealcast.operator.copying import CopyingDuty
from sealcast.operator.duty import Pause, Work
from sealcast.operator.notary import Notary
from sealcast.operator.openings import OpeningDuty
from sealcast.operator.outcomes import OutcomeDuty
from sealcast.operator.round_steps import RoundSteps
from sealcast.operator.season import Season
from sealcast.operator.stamping import StampingDuty
from sealcast.protocol.types import RoundState
from sealcast.protocol.witness_terms import witness_terms
from sealcast.support.database import DatabaseUnavailable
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
    full, and it then only posts the baselines that are owed. `key` is the sender's, and signs notices."""

    def __init__(
        self,
        policy: Policy,
        steps: RoundSteps,
        reader: LeagueReader,
        sender: Sender,
        drand: Drand | None,
        alerts: Alerts,
        fault: str | None = None,
        key: bytes | None = None,
    ) -> None:
        self.policy, self.steps, self.sender, self.alerts = policy, steps, sender, alerts
        self.cadence = policy.cadence
        self._rpc, self._probe_pause = sender.rpc, Pause(policy.retry_after)
        self._doing = defaultdict[str, threading.Lock](threading.Lock)  # by duty
        self.reader, self.fault = reader, fault
        alerts.watch(LOG_CACHE, reader.cache_problem)
        self._baseline_sender = BaselineSender(sender)
        self._sending = threading.Lock()  # keeps the keeper from sending while a round is being opened
        self._work = work = Work(steps, alerts, self.refresh)
        self._openings = OpeningDuty(
            work, self.cadence, sender, self._sending, policy.retry_after, self._is_between_seasons
        )
        self.season: Season | None = None
        if key and not fault and (own := steps.venue.own_questions()):
            review, reporting = partial(self.attempt, "outcomes"), self._doing["outcomes"]
            self.season = Season(work, own, Notary(steps, key), self._openings, review, reporting)
        reporter, polygon, every = _SharedKey(self, gives_way=False), steps.venue.polygon, self.cadence.every
        self._outcomes = (
            CopyingDuty(work, reporter, polygon, every) if polygon else OutcomeDuty(work, reporter, every)
        )
        self._reports = bool(polygon or steps.venue.reports_outcomes)
        promised = witness_terms(steps.league.terms.rules)
        self._stamping = promised and StampingDuty(work, promised)
        self._restoring = RestoringDuty(work)
        self._keeper = drand and Keeper(
            self.new_reader(policy.cache / "operator"),
            _SharedKey(self),
            drand,
            policy.keeper,
            cache=policy.cache,
            baseline_sender=self._baseline_sender,
            reported_to=self._reported_to,
        )
        self.latest: History | None = None
        self.balance: float | None = None
        self.done = work.done
        self.succeeded_at: dict[str, float] = {}

    @property
    def duties(self) -> dict[str, Callable[[], None]]:
        """The most urgent first."""
        duties: dict[str, Callable[[], None]] = {"baseline": self.post_baselines}
        if self._stamping:
            duties["stamping"] = self._stamping
        if self.fault:
            return duties | {"watch": self.look_out}
        duties |= {"opening": self._openings, "watch": self.look_out}
        if self.season:
            duties["notices"] = self.season.sync
        if self._reports:
            duties["outcomes"] = self._outcomes
        duties |= {"archive": self._restoring, "later-prices": self.archive_later_prices}
        return duties | ({"keeper": self.keep} if self._keeper else {"expiry": self._drop_unreported})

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
        self.latest = history = self.reader.refresh()
        return history

    def new_reader(self, cache: Path) -> LeagueReader:
        """For another part of this process, which then need not replay the league."""
        reader = self.reader.twin(cache)
        self.alerts.watch(LOG_CACHE, reader.cache_problem)
        return reader

    def post_baselines(self) -> None:
        with suppress(DatabaseUnavailable):
            self.sender.advance()  # carries on with transactions that an earlier run left pending
        post_baselines(self._work, self._baseline_sender)

    def archive_later_prices(self) -> None:
        # Nothing there is urgent enough to ask the node for.
        archive_later_prices(self._work, self.latest or self.refresh())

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
        self.alerts.set("baselines-only", self.fault and f"{self.fault}; mend that, and restart")
        self.alerts.set("evidence-unsaved", self._save_evidence())
        try:
            history, price = self.refresh(), Cost.of(self._rpc, 0)
        finally:
            self.alerts.look()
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
        price = Cost.of(self._rpc, 0).gas_price
        spare = self._rpc.balance(self.sender.address) - watch.reserve(history, price)
        return affordable(self.sender, calls, spare, price)

    def send_in_turn(self, calls: Sequence[Call], *, capped: bool) -> list[Receipt]:
        sender = CappedSender(self.sender, self._daily_cap) if capped else self.sender
        with self._sending:
            return sender.transact_all(calls)

    @cached_property
    def _daily_cap(self) -> float:
        return self.policy.keeper.daily_cap_in(self._rpc, self.refresh())

    def _reported_to(self) -> float:
        return self._outcomes.reported_to if self._reports else math.inf

    def _drop_unreported(self) -> None:
        """The one job that a separate keeper leaves to the operator."""
        history, rpc = self.refresh(), self._rpc
        calls = [
            self.steps.arena.resolve(round_)
            for round_ in watch.rounds_in(history, RoundState.PENDING)
            if waits_for_operator(rpc, history, past := history.rounds[round_.id])
            and not waits_for_operator(rpc, history, past, self._reported_to())
        ]
        if calls:
            with suppress(_GiveWay):
                _SharedKey(self).transact_all(calls)

    def _is_between_seasons(self) -> bool:
        """Damaged notices have their own alert, and cost no round."""
        with suppress(SealcastError):
            return bool(self.season and self.season.is_over)
        return False

    def _save_evidence(self) -> str | None:
        try:
            self.steps.save_evidence()
        except SealcastError as error:
            return f"{error}; a baseline's evidence is only in memory, so mend that without a restart"
        return None

    def _probe_venue(self, history: History) -> None:
        rounds = watch.rounds_in(history, RoundState.OPEN)
        soon = [each for each in rounds if each.schedule.commit_deadline <= history.time + LOOK_AHEAD]
        if not soon:
            self.alerts.set("clob-down", None)
        elif self._probe_pause.take_turn():
            try:
                self.steps.venue.probe([market for round_ in soon for market in round_.markets])
                self.alerts.set("clob-down", None)
            except SourceError as error:
                due = time_text(soon[0].schedule.commit_deadline)
                self.alerts.set("clob-down", f"{error}, and round {soon[0].id} needs prices at {due}")


def publication_interval(policy: KeeperPolicy, min_balance: float, balance: int) -> int | None:
    """None with too little wei left: publishing costs the most and matters the least, so it stops first."""
    return policy.publish_every if balance >= min_balance * COIN else None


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
