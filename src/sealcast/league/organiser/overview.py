"""The organiser's first page: what needs doing, the open rounds, and the season. And the log."""

from sealcast.errors import BadInput, SealcastError
from sealcast.history.season import State
from sealcast.league.absent import absent_from
from sealcast.league.access.forms import Caller, Context, Done, Page
from sealcast.league.members import Members
from sealcast.operator.daemon import Operator
from sealcast.operator.season import Season
from sealcast.operator.watch import rounds_in
from sealcast.protocol.types import RoundState
from sealcast.relayer.queue import Queue
from sealcast.support.times import HOUR, time_text

_LOG_PAGE = 100


class Overview:
    def __init__(self, members: Members, operator: Operator, queue: Queue) -> None:
        self._members, self._operator, self._queue = members, operator, queue

    def pages(self) -> list[Page]:
        actions = {
            "forecast": self._forecast_too,
            "open": self._open,
            "extra": self._open_extra,
            "end": self._end,
            "start": self._start,
        }
        return [
            Page("/organise", "organise", self._show, actions),
            Page("/organise/log", "organise_log", self._log),
        ]

    def _show(self, caller: Caller) -> Context:
        operator, roster = self._operator, self._members.roster
        season, alerts = self._about_season(), operator.alerts.firing()
        history = operator.latest or operator.refresh()
        rounds = [history.rounds[each.id] for each in rounds_in(history, RoundState.OPEN)]
        return {
            "alerts": alerts,
            "rounds": [(past, absent_from(past, roster, self._queue)) for past in rounds],
            "member_count": len(roster.admitted),
            "is_member": caller.address in roster.admitted,
            "next_deadline": operator.cadence.next_deadline(history.time),
            "season": season,
            "longest_extra": max(operator.cadence.every // HOUR, 1),
        }

    def _about_season(self) -> Context | None:
        """None while the questions cannot be read, when the alerts matter most."""
        if (season := self._operator.season) is None:
            return None
        try:
            questions = season.questions()
        except SealcastError:
            return None
        return {
            "is_over": season.is_over,
            "unopened": season.unopened_deadline(),
            **{state.value: [each for each in questions if each.state is state] for state in State},
        }

    def _log(self, caller: Caller) -> Context:
        page = caller.whole("page", "the page", 1, 10**6) if caller["page"] else 1
        rows = self._members.log(_LOG_PAGE + 1, (page - 1) * _LOG_PAGE)
        return {"rows": rows[:_LOG_PAGE], "older": page + 1 if len(rows) > _LOG_PAGE else None}

    def _forecast_too(self, caller: Caller) -> Done:
        self._members.add(caller.address, caller.name, caller["name"])
        return Done("joined")

    def _open(self, caller: Caller) -> Done:
        self._members.record(caller.name, f"opened round {self._season.open_round().id}")
        return Done("opened")

    def _open_extra(self, caller: Caller) -> Done:
        deadline = self._season.now() + HOUR * caller.whole("hours", "the hours", 1, 366 * 24)
        round_ = self._season.open_round(deadline - deadline % 60)
        closing = time_text(round_.schedule.commit_deadline)
        self._members.record(caller.name, f"opened the extra round {round_.id}, which closes at {closing}")
        return Done("opened")

    def _end(self, caller: Caller) -> Done:
        self._season.end(caller["season"])
        self._members.record(caller.name, f"ended the season {caller['season']}".strip())
        return Done("ended")

    def _start(self, caller: Caller) -> Done:
        self._season.start()
        self._members.record(caller.name, "started a new season")
        return Done("started")

    @property
    def _season(self) -> Season:
        if self._operator.season is None:
            raise BadInput("this league asks no questions of its own")
        return self._operator.season
