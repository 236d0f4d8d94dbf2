"""A season's questions as its members see them: where each stands, and how the crowd's forecast moved."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sealcast.documents.round_questions import question_id
from sealcast.history.season import Asking, SeasonQuestion, State
from sealcast.history.standings import LeagueStandings, Median
from sealcast.protocol.types import MarketStatus, RoundState
from sealcast.venues.notices import Notices
from sealcast.venues.proposals import Proposal

_HAPPENED = {MarketStatus.YES: True, MarketStatus.NO: False}


@dataclass(frozen=True)
class Week:
    """One asking. Its medians are None while its entries are sealed."""

    round: int
    question: str  # its id among the rounds' questions
    deadline: int
    status: Literal["open", "sealed", "counts", "late", "void"]
    people: Median | None
    bots: Median | None


@dataclass(frozen=True)
class Event:
    kind: Literal["clarification", "proposal", "withdrawal"]
    time: int
    text: str = ""
    known_at: int | None = None


@dataclass(frozen=True)
class Asked:
    """Times are the chain's, in Unix seconds."""

    id: str
    title: str
    legs: tuple[str, ...]  # what each probability is of
    is_grouped: bool
    has_winner: bool
    happened: tuple[bool | None, ...]
    end: int
    season: int
    state: State
    answer: str | None  # final, or else proposed
    final_at: int | None  # of a proposal
    weeks: list[Week]
    events: list[Event]

    @classmethod
    def of(
        cls, question: SeasonQuestion, league: LeagueStandings, proposals: Mapping[bytes, Proposal], now: int
    ) -> "Asked":
        shape, state = question.question, question.state(now, proposals)
        proposal = proposals[question.markets[0].id] if state is State.PROPOSED else None
        return cls(
            id=question.id,
            title=shape.title,
            legs=shape.leg_names or (question.markets[0].outcomes[0],),
            is_grouped=shape.is_grouped,
            has_winner=shape.kind.is_choice,
            happened=tuple(map(_HAPPENED.get, question.outcomes)),
            end=question.end,
            season=league.season_of(question.id),
            state=state,
            answer=proposal.answer if proposal else question.answer,
            final_at=proposal.final_at if proposal else None,
            weeks=[_week(question, each, league, now) for each in question.askings],
            events=_events(question.id, league.notices),
        )

    @property
    def shown(self) -> list[Week]:
        """The weeks in which somebody's answer is known."""
        return [each for each in self.weeks if each.people and each.bots and each.people[0] + each.bots[0]]

    @property
    def crowd(self) -> list[list[float]]:
        """The people's forecasts that count, oldest first."""
        medians = (each.people for each in self.weeks if each.status == "counts")
        return [each.probabilities for each in medians if each and each.probabilities]

    @property
    def leading_leg(self) -> int:
        """The one that best sums up the crowd's forecast: its favourite, or the threshold nearest evens."""
        latest = self.crowd[-1]
        return max(
            range(len(latest)), key=lambda at: latest[at] if self.has_winner else -abs(latest[at] - 0.5)
        )

    @property
    def clarifications(self) -> list[Event]:
        return [each for each in self.events if each.kind == "clarification"]


def _week(question: SeasonQuestion, asking: Asking, league: LeagueStandings, now: int) -> Week:
    past, medians = asking.past, league.medians(asking)
    status: Literal["open", "sealed", "counts", "late", "void"]
    if question.known_at is not None and asking.deadline > question.known_at:
        status = "late"
    elif past.state(now) is RoundState.OPEN:
        status = "open"
    elif past.state(now) is RoundState.VOID or (past.baseline and not asking.is_priced):
        status = "void"
    else:
        status = "counts" if medians else "sealed"
    people, bots = medians or (None, None)
    return Week(past.round.id, question_id(*asking), asking.deadline, status, people, bots)


def _events(question: str, notices: Notices) -> list[Event]:
    events = [
        Event("clarification", each.time, each.text) for each in notices.clarifications.get(question, ())
    ]
    events += [
        Event("withdrawal" if each.known_at is None else "proposal", each.time, known_at=each.known_at)
        for each in notices.known.get(question, ())
    ]
    return sorted(events, key=lambda each: each.time)
