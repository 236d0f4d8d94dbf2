"""Runs a league unattended, as duties that can each stop anywhere and be repeated.

What is left to do is always read from the chain. Each duty has its own thread, so that neither a slow
listing nor a slow keeper holds up a baseline.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence

from sealcast.chain.calls import Call, Receipt, Reverted
from sealcast.chain.drand import Drand
from sealcast.chain.sending.fees import COIN, Cost
from sealcast.chain.sending.sender import Sender
from sealcast.errors import SealcastError
from sealcast.history.reader import LeagueReader
from sealcast.operator import watch
from sealcast.operator.alerts import Alerts
from sealcast.operator.config import LeagueConfig
from sealcast.operator.desk import Desk, dropping, wait_until_idle
from sealcast.operator.keeper import Keeper
from sealcast.operator.watch import Snapshot
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import CERTAIN, MarketStatus, Round, RoundState
from sealcast.support.text import count_of
from sealcast.support.times import time_text
from sealcast.venues.http import SourceError
from sealcast.venues.selection import chosen, commonest_reasons

LOOK_AHEAD = 3600  # the CLOB is tried from this long before a deadline
QUIET_BEFORE_DEADLINE = 60  # the keeper sends nothing, so that the baseline has no queue before it

_log = logging.getLogger(__name__)


class _GiveWay(SealcastError):
    """The keeper must wait for a baseline."""


class Operator:
    """With no `drand` it leaves the keeper's work to others. `retry_after` is the seconds between attempts
    that are costly for Polymarket."""

    def __init__(
        self,
        config: LeagueConfig,
        desk: Desk,
        sender: Sender,
        drand: Drand | None,
        alerts: Alerts,
        retry_after: float = 60,
    ) -> None:
        self.config, self.desk, self.sender, self.alerts = config, desk, sender, alerts
        self._rpc, self._retry_after = sender.rpc, retry_after
        self._reader, self._reading = self._new_reader("operator"), threading.Lock()
        self._turn = threading.Lock()  # between opening a round and the keeper's transactions
        self._unopened: int | None = None  # the deadline whose round failed to open
        self._tried_at: dict[str, float] = {}
        self._keeper = drand and Keeper(
            self._new_reader("keeper"),
            _KeeperAccount(self),
            drand,
            reveal_early=config.reveal_early,
            publications_per_day=config.publications_per_day,
        )
        self.latest: Snapshot | None = None
        self.balance: float | None = None
        self.done: Counter[str] = Counter()
        self.succeeded_at: dict[str, float] = {}

    @property
    def duties(self) -> dict[str, Callable[[], None]]:
        """The most urgent first."""
        duties = {"baseline": self.post_baselines, "opening": self.open_rounds, "watch": self.look_out}
        if self.desk.questions:
            duties["outcomes"] = self.report_outcomes
        return duties | ({"keeper": self.keep} if self._keeper else {})

    def attempt(self, duty: str) -> bool:
        """Does one duty once. A failure becomes an alert, which stands until the duty succeeds."""
        try:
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

    def snapshot(self) -> Snapshot:
        with self._reading:
            history = self._reader.refresh()
            rounds = [(past.round, past.state(history.time), past.prices) for past in history.rounds.values()]
            self.latest = Snapshot(history.time, history.block, tuple(rounds))
            return self.latest

    def post_baselines(self) -> None:
        self.sender.advance()  # what an earlier run left on its way
        league, failures = self.snapshot(), []
        for round_ in league.in_state(RoundState.CLOSED):
            try:
                self._post_baseline(round_, league.now)
            except SealcastError as error:
                failures.append(f"round {round_.id}: {error}")
        if failures:
            raise SealcastError("; ".join(failures))

    def open_rounds(self) -> None:
        league, cadence = self.snapshot(), self.config.cadence
        due = [deadline for deadline in cadence.due(league.now) if not league.has_deadline(deadline)]
        if self._unopened is not None and self._unopened not in due:
            if not league.has_deadline(self._unopened):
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
        """Not before a question's end, which leaves time to correct a slip: a report is for good."""
        league, written = self.snapshot(), self.desk.written_outcomes()
        waiting: dict[int | None, str] = {}
        for round_, state, prices in league.rounds:
            if state != RoundState.PENDING:
                continue
            ended = [
                m for m, p in zip(round_.markets, prices, strict=True) if p <= CERTAIN and m.end <= league.now
            ]
            unreported = [
                m
                for m in ended
                if self.desk.is_own(m) and self.desk.resolver.status(m.id) == MarketStatus.OPEN
            ]
            if known := [(market, written[market.id]) for market in unreported if market.id in written]:
                self.desk.report(_KeeperAccount(self, gives_way=False), known)
                self._did("outcomes reported", round=round_.id, markets=len(known))
            if (lacking := len(unreported) - len(known)) and league.now >= round_.schedule.end:
                waiting[round_.id] = (
                    f"round {round_.id} needs the outcomes of {count_of(lacking, 'question')}, "
                    f"which are dropped at {time_text(round_.schedule.expiry)}"
                )
        self.alerts.set_by_round("outcomes-missing", waiting)

    def keep(self) -> None:
        assert self._keeper
        # Publishing costs the most and matters the least, so it is the first to stop when funds are low.
        is_funded = self._rpc.balance(self.sender.address) >= self.config.min_balance * COIN
        self._keeper.publish_every = self.config.publish_every if is_funded else None
        try:
            sent = self._keeper.step()
        except _GiveWay:
            return
        self.done.update(sent)
        self.alerts.set("drand-down", "; ".join(self._keeper.problems))

    def look_out(self) -> None:
        """Looks for what would cost a round if nobody acted."""
        league, price = self.snapshot(), Cost.of(self._rpc, 0)
        self.balance = self._rpc.balance(self.sender.address) / COIN
        shortage = watch.low_balance(league, self.balance, self.config.min_balance, price)
        self.alerts.set("low-balance", shortage and f"{shortage}: fund {self.sender.address}")
        self.alerts.set("gas-price-high", watch.high_gas_price(price.gas_price, self.sender.fee_cap))
        if lag := watch.chain_behind(league, self.desk.arena.domain.chain_id):
            self._rpc.move_on()
        self.alerts.set("chain-behind", lag)
        self.alerts.set_by_round("baseline-late", watch.late_baselines(league))
        self.alerts.set_by_round("round-void", watch.recent_voids(league))
        self._probe_books(league)

    def keeper_may_send(self, calls: Sequence[Call]) -> list[Call]:
        """As many from the front as leave the time and the gas money for the baselines still owed."""
        league, quiet = self.snapshot(), min(QUIET_BEFORE_DEADLINE, self.config.cadence.every // 4)
        if any(round_.schedule.commit_deadline <= league.now + quiet for round_ in league.owed_baselines):
            return []
        price, allowed = Cost.of(self._rpc, 0).gas_price, []
        spare = self._rpc.balance(self.sender.address) - league.reserve(price)
        for call in map(self.sender.sized, calls if spare > 0 else ()):
            if (spare := spare - (call.gas or 0) * price) < 0:
                break
            allowed.append(call)
        return allowed

    def send_in_turn(self, calls: Sequence[Call]) -> list[Receipt]:
        with self._turn:
            return self.sender.transact_all(calls)

    def _post_baseline(self, round_: Round, now: int) -> None:
        readings, problems = self.desk.read_prices(round_, now)
        schedule = round_.schedule
        # Halfway through the window the books that could be read go without the rest. With none, the round
        # is left to be void, which is on the league's record, where an empty baseline would hide the outage.
        is_last_call = 2 * now >= schedule.commit_deadline + schedule.baseline_deadline
        if problems and not (is_last_call and readings):
            raise SealcastError(
                f"no price yet for {count_of(len(problems), 'market')}: {min(problems.values())}"
            )
        readings = dropping(readings, problems)
        try:
            evidence_hash = self.desk.post_baseline(self.sender, round_, readings)
        except Reverted as error:
            if error.reason.startswith("BaselineAlreadyPosted"):
                return
            raise
        dropped = {to_hex(key): each.reason for key, each in readings.items() if each.price is None}
        self._did("baseline posted", round=round_.id, evidence=to_hex(evidence_hash), dropped=dropped or None)

    def _open(self, deadline: int) -> None:
        league = self.snapshot()
        if league.has_deadline(deadline):
            return
        candidates = self.desk.candidates(deadline, league.markets)
        if len(markets := chosen(candidates)) < self.desk.rule.min_markets:
            raise SealcastError(
                f"{count_of(len(markets), 'market')} qualified, of {self.desk.rule.min_markets} needed "
                f"({commonest_reasons(candidates)})"
            )
        if not self._turn.acquire(timeout=self._retry_after):
            raise SealcastError("an earlier transaction is not mined yet")
        try:
            wait_until_idle(self.sender, lambda: self.snapshot().block, self._retry_after)
            fresh = self.snapshot()
            if len(fresh.rounds) != len(league.rounds) or deadline not in self.config.cadence.due(fresh.now):
                return  # The choice is stale, and is made again.
            round_ = self.desk.open(self.sender, deadline, markets)
        finally:
            self._turn.release()
        self._did("round opened", round=round_.id, markets=len(markets), deadline=time_text(deadline))

    def _probe_books(self, league: Snapshot) -> None:
        soon = [
            r
            for r in league.in_state(RoundState.OPEN)
            if r.schedule.commit_deadline <= league.now + LOOK_AHEAD
        ]
        token = next((market.token_id for r in soon for market in r.markets if market.token_id), None)
        if token is None or self.desk.polymarket is None:
            self.alerts.set("clob-down", None)
        elif self._is_time_for("probe"):
            try:
                self.desk.polymarket.book(token)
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

    def _new_reader(self, name: str) -> LeagueReader:
        return LeagueReader(
            self._rpc, self.desk.arena.address, self.desk.league.id, self.config.data / "cache" / name
        )


class _KeeperAccount:
    """The operator's key, lent to work that can wait."""

    def __init__(self, operator: Operator, *, gives_way: bool = True) -> None:
        self._operator, self._gives_way = operator, gives_way
        self.address = operator.sender.address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        allowed = self._operator.keeper_may_send(calls) if self._gives_way else calls
        receipts = self._operator.send_in_turn(allowed) if allowed else []
        if len(allowed) < len(calls):
            raise _GiveWay
        return receipts
