"""One forecaster's work on one live round: it tries failed questions again while a draft guards the rest."""

import logging
import time
from dataclasses import replace

from sealcast.agents.client import Client, OpenRound, SentEntry
from sealcast.agents.entry.delivery import AlreadyEntered
from sealcast.agents.forecast import CheckedForecast, check_reasoning
from sealcast.agents.forecasters.loading import Forecaster, ForecasterFailed
from sealcast.agents.forecasters.memory import finish, gaps_in, note_gaps
from sealcast.agents.forecasters.observation import Memory
from sealcast.agents.margins import REPLACING_SECONDS, SENDING_SECONDS, Countdown, time_to_forecast
from sealcast.errors import SealcastError
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.types import EntryState
from sealcast.support.text import count_of

FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0
_log = logging.getLogger(__name__)


class Forecasting:
    """`seconds` is for all of its attempts together."""

    def __init__(
        self, round_: OpenRound, forecaster: Forecaster, memory: Memory, seconds: float, *, hold: bool
    ) -> None:
        self.best: CheckedForecast | None = None
        self._round, self._forecaster, self._memory, self._hold = round_, forecaster, memory, hold
        self._give_up = Countdown(seconds)
        self._deadline = Countdown(round_.served.seconds_left)
        self._draft: CheckedForecast | None = None  # this forecast's own, which has failed questions
        self._held: SentEntry | None = None

    def take_up(self, draft: CheckedForecast) -> bool:
        """Whether an earlier run left this draft with failed questions. If so, it goes on from there."""
        attempts, failures = gaps_in(self._memory, draft)
        if failures:
            reasons, gaps = dict(failures), dict(draft.fallbacks)
            self._draft = replace(
                draft,
                fallbacks=tuple((index, reasons.get(index, why)) for index, why in gaps.items()),
                shortfalls=tuple(each for each in failures if each[0] not in gaps),
            )
            self._memory = self._memory._replace(attempt=attempts)
        return bool(failures)

    def once(self) -> CheckedForecast:
        """Sends nothing."""
        forecast = _entrable(self._ask())
        if not forecast.failures:
            finish(self._memory)
        return forecast

    def enter(self, agent: Client) -> tuple[CheckedForecast, SentEntry]:
        """A forecast that still has failed questions stays a draft, if there is time to make one."""
        try:
            return self._send(agent, self._insist(agent))
        except AlreadyEntered:
            if not (self._draft and self._held):
                raise
            # The relayer sent the draft meanwhile, so its gaps stand and must not go unreported.
            return self._draft, replace(self._held, status=EntryState.COMMITTED, send_at=None)

    def _insist(self, agent: Client) -> CheckedForecast:
        best = self.best if self.best and not self.best.failures else self._try_again()
        pause = FIRST_PAUSE
        while best.failures and self._memory.attempt < best.worth_trying:
            self._guard(agent, best)
            if pause + 1 >= self._seconds_to_try():
                break
            failed, why = count_of(len(best.failures), "market"), best.failures[0][1]
            name = self._forecaster.name
            _log.warning("round %d: %s failed on %s, and tries again: %s", self._round.id, name, failed, why)
            time.sleep(pause)
            best, pause = self._try_again(), min(2 * pause, _LONGEST_PAUSE)
        return _entrable(best)

    def _try_again(self) -> CheckedForecast:
        """Returns the answer with the fewest failures so far."""
        earlier = self.best or self._draft
        try:
            answer = self._ask()
        except ForecasterFailed:
            if earlier is None:
                raise
            answer = earlier
        if earlier and _shortcomings(earlier) < _shortcomings(answer):
            answer = replace(earlier, worth_trying=answer.worth_trying)
        self.best = answer if any(answer.answered) else None
        return answer

    def _ask(self) -> CheckedForecast:
        left = self._deadline.left
        if self._hold and left > DRAFT_MARGIN:
            left -= DRAFT_MARGIN
        seconds = min(self._give_up.left, time_to_forecast(left))
        if self._draft:
            seconds = min(seconds, max(1, self._seconds_to_try()))
        observation = self._round.observation.changed(memory=self._memory)
        self._memory = self._memory._replace(attempt=self._memory.attempt + 1)
        answer = self._forecaster.forecast(observation, round(seconds, 1))
        check_reasoning(answer)
        return answer

    def _seconds_to_try(self) -> float:
        margin = REPLACING_SECONDS if self._draft or self._hold else SENDING_SECONDS
        return min(self._give_up.left, self._deadline.left - margin)

    def _guard(self, agent: Client, forecast: CheckedForecast) -> None:
        """Puts what has been answered in a draft, in case this process does not live to send it."""
        if not (any(forecast.answered) and self._can_draft(agent)) or self._would_lose(agent, forecast):
            return
        if self._held and self._draft and _shortcomings(forecast) >= _shortcomings(self._draft):
            return
        try:
            self._make_draft(agent, forecast)
        except AlreadyEntered:
            raise
        except SealcastError as error:
            _log.warning("round %d: %s has no draft: %s", self._round.id, self._forecaster.name, error)

    def _send(self, agent: Client, forecast: CheckedForecast) -> tuple[CheckedForecast, SentEntry]:
        if not forecast.failures:
            entry = agent.commit(self._round, forecast, hold=self._hold)
            finish(self._memory)
            return forecast, entry
        if self._would_lose(agent, forecast):
            raise ForecasterFailed(f"it answered fewer markets than its draft did: {forecast.failures[0][1]}")
        if self._hold or self._can_draft(agent):
            return forecast, self._make_draft(agent, forecast)
        return forecast, agent.commit(self._round, forecast)

    def _make_draft(self, agent: Client, forecast: CheckedForecast) -> SentEntry:
        note_gaps(self._memory, forecast)
        self._held, self._draft = agent.commit(self._round, forecast, hold=True), forecast
        return self._held

    def _can_draft(self, agent: Client) -> bool:
        return bool(agent.network.draft_holder) and self._deadline.allows_draft

    def _would_lose(self, agent: Client, forecast: CheckedForecast) -> bool:
        """A revision with failed questions must not replace a draft that answered them."""
        saved = agent.saved(self._round)
        return saved is not None and len(saved.forecast.fallbacks) < len(forecast.fallbacks)


def _shortcomings(forecast: CheckedForecast) -> tuple[int, int]:
    return len(forecast.failures) - len(forecast.shortfalls), len(forecast.shortfalls)


def _entrable(forecast: CheckedForecast) -> CheckedForecast:
    if forecast.fallbacks and not any(forecast.answered):
        raise ForecasterFailed(f"it answered no market: {forecast.fallbacks[0][1]}")
    return forecast
