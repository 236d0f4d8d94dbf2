"""Runs a bot over the open rounds, keeps its answers in a draft as they come, and enters them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sealcast.agents.bridge.bot import run_bot
from sealcast.agents.bridge.server import PAGE, PREFIX, Metaculus
from sealcast.agents.bridge.sheet import Sheet
from sealcast.agents.client import Client, OpenRound, SentEntry
from sealcast.agents.entry.delivery import AlreadyEntered
from sealcast.agents.forecast import CheckedForecast
from sealcast.agents.margins import REPLACING_SECONDS, Countdown, time_to_forecast
from sealcast.agents.runner import MAX_FORECASTS, Attempt, note_draft_from_elsewhere
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import EntryState
from sealcast.support.service import repeating, serving
from sealcast.support.text import count_of

NAME = "the bot"
_DRAFTING_EVERY = 0.5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bridge:
    client: Client
    command: Sequence[str]
    dry_run: bool = False
    hold: bool = False
    publish_private: bool = False
    is_scheduled: bool = False  # Nobody is watching, so a question that keeps failing is given up.

    def enter(self, rounds: Sequence[OpenRound]) -> list[Attempt]:
        """The bot is not started if no round needs it."""
        if rounds and not self.dry_run:
            self.client.check_admitted()
        entries = [_Entry(self, round_) for round_ in rounds]
        wanting = [entry for entry in entries if entry.wants_bot()]
        trouble = self._run(wanting) if wanting else None
        return [entry.finish(trouble if entry in wanting else None) for entry in entries]

    def _run(self, entries: Sequence["_Entry"]) -> str | None:
        """Returns what went wrong with the bot, if anything did."""
        sheets, shown = [entry.sheet for entry in entries], set[int]()

        def draft_all() -> None:
            for entry in entries:
                entry.draft()

        for sheet in sheets:
            sheet.start_run()
        try:
            with repeating(draft_all, _DRAFTING_EVERY, "drafting"):
                while True:
                    site, seconds = Metaculus(sheets), min(entry.seconds_for_bot() for entry in entries)
                    with serving(site.app()) as url:
                        code = run_bot(self.command, url + PREFIX, site.token, max(seconds, 1))
                    is_progress, shown = bool(site.shown - shown), shown | site.shown
                    is_unseen = any(post.id not in shown for sheet in sheets for post in sheet.unanswered)
                    # A bot reads one page, so it is run again for the questions that did not fit.
                    if not (code == 0 and is_progress and is_unseen and len(site.shown) >= PAGE):
                        return _trouble(code, site.was_asked)
        finally:
            draft_all()  # Ctrl-C must not lose the last answer.


def _trouble(code: int | None, was_asked: bool) -> str | None:
    if code is None:
        return "it was stopped, to leave time for sending"
    if code:
        return f"it ended with exit code {code}"
    if not was_asked:
        return "it asked for no question; it must read $METACULUS_API_BASE_URL and $METACULUS_TOKEN"
    return None


class _Entry:
    """The bot's entry in one round."""

    def __init__(self, bridge: Bridge, round_: OpenRound) -> None:
        self._bridge, self._client, self._round = bridge, bridge.client, round_
        self._deadline = Countdown(round_.served.seconds_left)
        self._held: SentEntry | None = None
        self._drafted: CheckedForecast | None = None
        self._complaint = ""
        self._must_be_whole = False
        # Near the deadline a draft is sent at once, which would make the first answer the whole entry.
        has_time = self._deadline.allows_draft
        self._drafts = not bridge.dry_run and bool(self._client.network.draft_holder) and has_time
        if bridge.dry_run:
            self.sheet, self._is_closed = Sheet(round_, None, publish_private=bridge.publish_private), False
            return
        name = f"{to_hex(round_.served.round.hash)}-{self._client.address}.json"
        self.sheet = Sheet(round_, self._client.home.bridge / name, publish_private=bridge.publish_private)
        saved = self._client.saved(round_)
        # The bot's few answers must not replace an entry that was made in another way.
        self._is_closed = self._client.has_entered(round_) or (
            saved is not None and not (saved.can_be_replaced and self.sheet.forecast())
        )
        if not self._is_closed and self._client.has_draft_from_elsewhere(round_):
            # Nobody can read what that draft answers, and a schedule would pay for a new one at every run.
            self._must_be_whole = bridge.hold and self._drafts and not bridge.is_scheduled
            self._is_closed = not self._must_be_whole
            if self._is_closed:
                note_draft_from_elsewhere(round_, self._client)
        self._drafts |= saved is not None

    def wants_bot(self) -> bool:
        is_spent = not self.sheet.unanswered or self.sheet.runs >= MAX_FORECASTS
        return not (self._is_closed or (self._bridge.is_scheduled and is_spent))

    def seconds_for_bot(self) -> float:
        left = self._deadline.left
        return left - REPLACING_SECONDS if self._drafts else time_to_forecast(left)

    def draft(self) -> None:
        """A failure is tried again at the next call."""
        # Checked first, since the bot may give its last answer between these two looks.
        if not self._drafts or self._is_closed or (self._must_be_whole and self.sheet.unanswered):
            return
        if (forecast := self.sheet.forecast()) is None or forecast == self._drafted:
            return
        try:
            self._held, self._drafted = self._client.commit(self._round, forecast, hold=True), forecast
        except SealcastError as error:
            self._drafts = not isinstance(error, AlreadyEntered)
            if self._complaint != (complaint := str(error)):
                _log.warning("round %d: the latest answers are in no draft: %s", self._round.id, complaint)
            self._complaint = complaint

    def finish(self, trouble: str | None) -> Attempt:
        address = None if self._bridge.dry_run else self._client.address
        attempt = Attempt(self._round, NAME, address, "already entered")
        try:
            return self._stand(attempt) if self._is_closed else self._send(attempt, trouble)
        except AlreadyEntered:
            if not (self._held and self._drafted):
                return attempt
            late = SealcastError("the relayer sent its draft before the bot had finished")
            entry = replace(self._held, status=EntryState.COMMITTED, send_at=None)
            error = late if self._drafted != self.sheet.forecast() or self.sheet.unanswered else None
            return replace(attempt, status="committed", forecast=self._drafted, entry=entry, error=error)
        except SealcastError as error:
            return replace(attempt, status="failed", error=error)

    def _stand(self, attempt: Attempt) -> Attempt:
        """An entry that was saved here, and did not arrive, is sent again."""
        if self._client.saved(self._round) and not self._client.has_entered(self._round):
            self._client.resend(self._round)
        return attempt

    def _send(self, attempt: Attempt, trouble: str | None) -> Attempt:
        if (forecast := self.sheet.forecast()) is None:
            raise SealcastError(f"it answered no question: {trouble or 'does it publish its forecasts?'}")
        if gaps := len(self.sheet.unanswered):
            left = f"it left {gaps} of {count_of(len(self.sheet.posts), 'question')} unanswered"
            trouble = f"{left}: {trouble}" if trouble else left
            if self._must_be_whole:
                raise SealcastError(f"{trouble}. Only a whole forecast replaces a draft from another folder")
        attempt = replace(attempt, forecast=forecast, error=SealcastError(trouble) if trouble else None)
        if self._bridge.dry_run:
            return replace(attempt, status="dry run")
        entry = self._client.commit(
            self._round, forecast, hold=self._drafts and bool(self._bridge.hold or gaps)
        )
        return replace(
            attempt, status="held" if entry.status is EntryState.HELD else "committed", entry=entry
        )
