"""Enters every round shortly before its deadline. It can be restarted at any time."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from sealcast.agents.client import Client, OpenRound, SentEntry
from sealcast.agents.entry.delivery import AlreadyEntered, baseline_stands, reveal_entry
from sealcast.agents.entry.sealing import SavedEntry
from sealcast.agents.forecast import CheckedForecast
from sealcast.agents.forecasters.loading import DEFAULT_SECONDS, Forecaster
from sealcast.agents.forecasting import Forecasting
from sealcast.errors import SealcastError
from sealcast.protocol.identity import MAX_LABEL
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import EntryState, LeagueKind
from sealcast.support.service import repeating
from sealcast.support.text import count_of, encodable

MAX_FORECASTS = 3
# A draft's failed questions are taken up again after this long, then twice as long, up to the second figure.
FIRST_REST, _LONGEST_REST = 30, 900
_LOST = (EntryState.NOT_ENTERED, EntryState.FAILED, EntryState.SUPERSEDED)
_log = logging.getLogger(__name__)


class Job(NamedTuple):
    round_hash: bytes
    forecaster: str
    # A draft that was sealed more than this many seconds before the deadline is forecast again.
    replaces_before: float


@dataclass(frozen=True)
class Attempt:
    round: OpenRound
    name: str  # the forecaster's
    agent: Address | None  # None in a dry run, which needs no key
    status: Literal["committed", "held", "already entered", "dry run", "failed"]
    forecast: CheckedForecast | None = None
    entry: SentEntry | None = None
    error: SealcastError | None = None  # beside a forecast, it says that questions failed


class Runner:
    def __init__(
        self,
        client: Client,
        forecasters: Sequence[Forecaster],
        *,
        seconds: float = DEFAULT_SECONDS,
        dry_run: bool = False,
        hold: bool = False,
    ) -> None:
        self._client, self._seconds, self._dry_run, self._hold = client, seconds, dry_run, hold
        self._agents = [(f, client.for_model(f.name) if f.model else client) for f in forecasters]
        self._jobs: dict[Job, threading.Thread] = {}
        self._done: set[Job] = set()
        self._errors: Counter[Job] = Counter()
        self._resting_until: dict[Job, float] = {}
        # The answer is kept, so that a retry after a relayer's outage does not ask for it again.
        self._answers: dict[Job, CheckedForecast] = {}
        self._registered: set[str] = set()
        self._finished: set[Path] = set()
        if not dry_run:
            _ = client.key  # A password is asked for now, not minutes before a deadline.

    def enter(self, rounds: Sequence[OpenRound]) -> list[Attempt]:
        """Enters these rounds now, all forecasters side by side, and waits for them."""
        attempts: list[Attempt] = []
        for job in self._start(rounds, attempts.append, 0 if self._hold else math.inf):
            job.join()
        order = [forecaster.name for forecaster, _ in self._agents]
        return sorted(attempts, key=lambda attempt: (attempt.round.id, order.index(attempt.name)))

    def step(
        self, lead: float, report: Callable[[Attempt], None], *, simulated_at_once: bool = False
    ) -> list[threading.Thread]:
        """Starts on the rounds that close within `lead` seconds. It waits for no forecaster.

        A runner that holds drafts also enters the other rounds, and revises each when it gets that close.
        """
        rounds = self._client.rounds()
        if simulated_at_once and any(each.served.league_kind is LeagueKind.SIMULATED for each in rounds):
            lead = math.inf
        late = [round_ for round_ in rounds if round_.served.seconds_left <= lead]
        if not self._hold:
            return self._start(late, report, math.inf)
        early = [round_ for round_ in rounds if round_.served.seconds_left > lead]
        return self._start(late, report, lead) + self._start(early, report, math.inf)

    def open_entries(self) -> None:
        """Reveals what no keeper will: an entry with no envelope, or one that was forfeited."""
        for path in [] if self._dry_run else self._client.openings.paths():
            try:
                if path not in self._finished and self._reveal_if_due(SavedEntry.load(path)):
                    self._finished.add(path)
            except SealcastError as error:
                _log.warning("%s", error)

    def opening_entries(self, interval: float) -> AbstractContextManager[None]:
        """Repeats `open_entries` in its own thread, so that a slow reveal can't cost a deadline."""
        return repeating(self.open_entries, interval, "revealing")

    def _reveal_if_due(self, saved: SavedEntry) -> bool:
        """Returns whether the entry needs nothing more."""
        if saved.finished:
            return True
        network = self._client.network
        entry, status = self._client.standing(saved)
        state = status.status
        is_due = (
            state is EntryState.FORFEITED
            or (state is EntryState.COMMITTED and not entry.commit.envelope)
            or (state is EntryState.SCORED and bool(entry.reasoning))  # which the relayers may lack
        )
        if is_due and baseline_stands(network, entry):
            state = reveal_entry(network, entry, lambda: self._client.key).status
            _log.info("round %d: %s is %s", entry.round.id, entry.agent, state)
        has_expired = not network.is_local and time.time() > entry.round.schedule.expiry
        is_finished = state in (EntryState.SCORED, EntryState.VOID) or (has_expired and state in _LOST)
        if is_finished:
            self._client.openings.save(saved.model_copy(update={"finished": True}))
        return is_finished

    def _start(
        self, rounds: Sequence[OpenRound], report: Callable[[Attempt], None], replaces_before: float
    ) -> list[threading.Thread]:
        self._jobs = {job: thread for job, thread in self._jobs.items() if thread.is_alive()}
        started = []
        for round_ in rounds:
            for forecaster, agent in self._agents:
                job = Job(round_.served.round.hash, forecaster.name, replaces_before)
                if time.monotonic() < self._resting_until.get(job, -math.inf):
                    continue
                # An early forecast that is still running must not arrive after its own revision.
                if job not in self._done and all(other[:2] != job[:2] for other in self._jobs):
                    arguments = (round_, forecaster, agent, job, report)
                    self._jobs[job] = threading.Thread(target=self._work, args=arguments, daemon=True)
                    self._jobs[job].start()
                    started.append(self._jobs[job])
        return started

    def _work(
        self,
        round_: OpenRound,
        forecaster: Forecaster,
        agent: Client,
        job: Job,
        report: Callable[[Attempt], None],
    ) -> None:
        attempt = Attempt(
            round_, forecaster.name, None if self._dry_run else agent.address, "already entered"
        )
        try:
            attempt = self._attempt(attempt, forecaster, agent, job)
        except AlreadyEntered:
            pass
        except SealcastError as error:
            attempt = replace(attempt, status="failed", error=error)
        except Exception as error:
            _log.exception("round %d failed unexpectedly", round_.id)
            attempt = replace(attempt, status="failed", error=SealcastError(repr(error)))
        self._plan_next(job, attempt)
        report(attempt)

    def _plan_next(self, job: Job, attempt: Attempt) -> None:
        self._errors[job] += bool(attempt.error)
        forecast = attempt.forecast or self._answers.get(job)
        if attempt.status == "failed":
            is_done = forecast is None and self._errors[job] >= MAX_FORECASTS
        else:
            self._answers.pop(job, None)
            is_done = not (
                attempt.status == "held" and attempt.error and forecast and forecast.worth_trying > 1
            )
        if is_done:
            self._done.add(job)
        elif forecast and forecast.failures:
            rest = min(FIRST_REST * 2 ** min(self._errors[job] - 1, 10), _LONGEST_REST)
            self._resting_until[job] = time.monotonic() + min(rest, attempt.round.served.seconds_left / 8)

    def _attempt(self, attempt: Attempt, forecaster: Forecaster, agent: Client, job: Job) -> Attempt:
        round_ = attempt.round
        memory = round_.memory_for(f"{forecaster.name} {job.replaces_before}")
        forecasting = Forecasting(round_, forecaster, memory, self._seconds, hold=self._hold)
        if self._dry_run:
            forecast = forecasting.once()
            return replace(attempt, status="dry run", forecast=forecast, error=_gaps(forecast))
        if agent.has_entered(round_):
            return attempt
        if job.replaces_before and agent.has_draft_from_elsewhere(round_):
            note_draft_from_elsewhere(round_, agent)
            return attempt
        if saved := agent.saved(round_):
            is_unfinished = saved.can_be_replaced and forecasting.take_up(saved.forecast)
            is_stale = saved.can_be_replaced and saved.served.seconds_left > job.replaces_before
            if not (is_unfinished or is_stale):
                return _entered(attempt, saved.forecast, agent.resend(round_))
        if job not in self._answers:
            agent.check_admitted()
        forecasting.best = self._answers.get(job)
        try:
            forecast, entry = forecasting.enter(agent)
        finally:
            if forecasting.best:
                self._answers[job] = forecasting.best
        self._name(forecaster, agent)
        return _entered(attempt, forecast, entry)

    def _name(self, forecaster: Forecaster, agent: Client) -> None:
        """Registers a model under its name, since the user has no keystore with which to do that."""
        if not forecaster.model or forecaster.name in self._registered:
            return
        try:
            agent.register(forecaster.name, encodable(forecaster.model, MAX_LABEL))
            self._registered.add(forecaster.name)
        except SealcastError as error:
            _log.warning("%s has entered, but has no name on the board yet: %s", forecaster.name, error)


def note_draft_from_elsewhere(round_: OpenRound, agent: Client) -> None:
    _log.info(
        "round %d: %s has a draft from another agent folder, which counts as it is. It is sealed, so any "
        "gaps cannot be filled from here. To pay for a whole new forecast in its place, give "
        "`--round %d --hold`, without --due or --lead",
        round_.id,
        agent.address,
        round_.id,
    )


def _entered(attempt: Attempt, forecast: CheckedForecast, entry: SentEntry) -> Attempt:
    status: Literal["held", "committed"] = "held" if entry.status is EntryState.HELD else "committed"
    return replace(attempt, status=status, forecast=forecast, entry=entry, error=_gaps(forecast))


def _gaps(forecast: CheckedForecast) -> SealcastError | None:
    if not (failures := forecast.failures):
        return None
    markets = count_of(len(forecast.basis_points), "market")
    return SealcastError(f"it failed on {len(failures)} of {markets}: {failures[0][1]}")
