"""Decides which reminders are due, and sends each once. None holds a question, a forecast or a name."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sealcast.history.model import History, RoundHistory
from sealcast.history.season import State
from sealcast.league.absent import absent_from
from sealcast.league.access.gate import Gate
from sealcast.league.config_sections import ReminderSettings
from sealcast.league.reminders.delivery import Delivery
from sealcast.league.reminders.pages import stop_link
from sealcast.league.roster import Member, Roster
from sealcast.operator.daemon import Operator
from sealcast.operator.watch import rounds_in
from sealcast.protocol.types import RoundState
from sealcast.relayer.queue import Queue
from sealcast.support.database import Database
from sealcast.support.text import count_of
from sealcast.support.times import DAY, time_text

ALERT = "reminders-failing"
RETRY_AFTER = 300
# Results that come within this many seconds of each other share a message. After a day they are no news.
GATHERING, STALE = 600, DAY
# A row with no recipient says when a result was first seen.
_SCHEMA = [["CREATE TABLE reminders (event TEXT, recipient TEXT, at BIGINT, PRIMARY KEY (event, recipient))"]]
_STARTED = "started"


class _Recipient(NamedTuple):
    key: str
    place: int  # among the channels
    member: Member | None = None


class _Message(NamedTuple):
    events: list[str]
    title: str
    body: str


class Reminders:
    """With no `gate` the league has no members, and only its channels are told."""

    def __init__(
        self,
        settings: ReminderSettings,
        database: Database,
        operator: Operator,
        queue: Queue,
        gate: Gate | None,
        url: str,
        clock: Callable[[], float],
    ) -> None:
        self._settings, self._database, self._operator, self._queue = settings, database, operator, queue
        self._gate, self._url, self._clock = gate, url, clock
        self._delivery, self._lock = Delivery(settings), threading.Lock()
        self._before = settings.before or operator.cadence.every // 7
        database.migrate("reminders", _SCHEMA)
        self._done = {(event, to): at for event, to, at in database.run("SELECT * FROM reminders")}
        self._failed_at: dict[str, int] = {}
        self._actions: object = None

    def send_due(self, is_stopping: Callable[[], bool] = lambda: False) -> None:
        """A message is recorded after it is sent, so a crash may repeat one, and loses none."""
        with self._lock:
            if (history := self._operator.latest) is None:
                return
            now, roster = int(self._clock()), self._gate.members.roster if self._gate else Roster()
            rounds = [history.rounds[each.id] for each in rounds_in(history, RoundState.OPEN)]
            absent = [
                (past, {each.id for each in absent_from(past, roster, self._queue) if not each.is_bot})
                for past in rounds
                if now < past.round.schedule.commit_deadline
            ]
            results, failed = self._fresh_results(history, now), {}
            for recipient in self._recipients(roster):
                if now < (failed_at := self._failed_at.get(recipient.key, 0)) + RETRY_AFTER:
                    failed[recipient.key] = failed_at
                    continue
                for message in self._due(recipient, absent, results, now):
                    if is_stopping():
                        return
                    if not self._send(recipient, message):
                        failed[recipient.key] = now
                        break
                    self._record(message.events, recipient.key, now)
            self._failed_at = failed
            self._operator.alerts.set(ALERT, _trouble(failed))

    def _recipients(self, roster: Roster) -> Iterator[_Recipient]:
        for place, url in enumerate(self._settings.channels):
            # Too short a hash to confirm a guess at a password.
            yield _Recipient(f"channel {hashlib.sha256(url.encode()).hexdigest()[:4]} {place}", place)
        if self._settings.email:
            yield from (_Recipient(f"member {each.id}", 0, each) for each in roster.present if each.email)

    def _due(
        self, to: _Recipient, absent: list[tuple[RoundHistory, set[int]]], results: list[str], now: int
    ) -> Iterator[_Message]:
        for past, missing in absent:
            number, deadline = past.round.id, past.round.schedule.commit_deadline
            opened, closing = f"opened {number}", f"closing {number}"
            when = f"{time_text(deadline)[:16].replace('T', ' ')} UTC"
            link = f"{self._url}/rounds/{number}"
            # A short round was announced a moment ago.
            is_closing = now >= deadline - self._before and deadline - past.opened.time >= 2 * self._before
            is_wanted = to.member.id in missing if to.member else bool(missing) or self._gate is None
            if is_closing and is_wanted and (closing, to.key) not in self._done:
                who = "You have not entered yet. " if to.member else ""
                if missing and not to.member:
                    who = f"{count_of(len(missing), 'person has', 'people have')} not entered yet. "
                yield _Message(
                    [opened, closing], f"round {number} closes soon", f"{who}It closes at {when}.\n{link}"
                )
            elif not is_closing and (opened, to.key) not in self._done:
                questions = count_of(len(past.questions), "question")
                yield _Message(
                    [opened], f"round {number} is open", f"It has {questions}, and closes at {when}.\n{link}"
                )
        if new := [event for event in results if (event, to.key) not in self._done]:
            what = count_of(len(new), "question" if self._has_standings else "round")
            yield _Message(new, "results are in", f"{what} resolved. See how everybody did:\n{self._url}/")

    def _fresh_results(self, history: History, now: int) -> list[str]:
        # Looking at the questions wakes the chain, so it waits until the operator has done something.
        if (actions := dict(self._operator.done)) != self._actions:
            is_first = (_STARTED, "") not in self._done
            self._record([_STARTED, *self._results(history)], "", 0 if is_first else now)
            self._actions = actions
        seen = {event: at for (event, to), at in self._done.items() if not to and now - at < STALE}
        return list(seen) if seen and now - max(seen.values()) >= min(GATHERING, self._before) else []

    def _results(self, history: History) -> list[str]:
        if self._has_standings and (season := self._operator.season):
            return [f"result {each.id}" for each in season.questions() if each.state is State.RESOLVED]
        return [f"result {past.round.id}" for past in history.rounds.values() if past.resolved]

    @property
    def _has_standings(self) -> bool:
        return self._operator.steps.rule.ask_again

    def _send(self, to: _Recipient, message: _Message) -> bool:
        title = f"{self._operator.steps.league.terms.name}: {message.title}"
        if not (to.member and self._gate):
            return self._delivery.to_channel(to.place, title, message.body)
        footer = f"To stop these reminders: {stop_link(self._gate, self._url, to.member)}"
        return self._delivery.to_address(to.member.email, title, f"{message.body}\n\n{footer}")

    def _record(self, events: list[str], recipient: str, at: int) -> None:
        rows = [(event, recipient, at) for event in events if (event, recipient) not in self._done]
        self._database.run_many("INSERT INTO reminders VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)
        self._done |= {(event, recipient): at for event, _, _ in rows}


def _trouble(failed: dict[str, int]) -> str | None:
    places = [f"channel {int(key.split()[-1]) + 1}" for key in failed if key.startswith("channel")]
    if emails := len(failed) - len(places):
        places.append(count_of(emails, "email address", "email addresses"))
    missed = ", nor ".join(places)
    return f"reminders did not reach {missed}: check [reminders] in league.toml" if places else None
