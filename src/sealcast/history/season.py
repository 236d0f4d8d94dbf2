"""A league's questions across the rounds that ask them, each with its outcome and its notices."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from sealcast.history.model import History, RoundHistory
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import Question
from sealcast.protocol.types import CERTAIN, Market, MarketStatus, RoundState
from sealcast.venues.asked import answer_text
from sealcast.venues.notices import Annulment, Notices
from sealcast.venues.proposals import Proposal

# By market id: what the resolver says of markets that the arena has no outcome for.
Reports = Mapping[bytes, MarketStatus]


class State(StrEnum):
    WAITING = "waiting"  # not asked yet
    OPEN = "open"
    ENDED = "ended"  # it needs its outcome
    PROPOSED = "proposed"
    RESOLVED = "resolved"
    DROPPED = "dropped"  # no round can take its outcome any more
    ANNULLED = "annulled"


class Asking(NamedTuple):
    past: RoundHistory
    question: Question

    @property
    def deadline(self) -> int:
        return self.past.round.schedule.commit_deadline

    @property
    def is_priced(self) -> bool:
        """Whether its round has a baseline, which kept it."""
        return bool(self.past.prices) and min(self.past.prices[leg] for leg in self.question.legs) <= CERTAIN


@dataclass(frozen=True, eq=False)
class SeasonQuestion:
    markets: tuple[Market, ...]  # its legs
    outcomes: tuple[MarketStatus, ...]  # of each leg; OPEN until it is reported
    known_at: int | None
    annulment: Annulment | None
    askings: list[Asking] = field(default_factory=list)  # by deadline

    @cached_property
    def id(self) -> str:
        return to_hex(self.markets[0].id)

    @property
    def question(self) -> Question:
        return self.askings[0].question

    @property
    def end(self) -> int:
        return max(market.end for market in self.markets)

    @cached_property
    def is_reported(self) -> bool:
        """A leg that every baseline dropped is not waited for."""
        awaited = (
            place
            for past, question in self.askings
            for place, leg in enumerate(question.legs)
            if past.baseline_of(leg) is not None and not past.resolved
        )
        is_open = [each is MarketStatus.OPEN for each in self.outcomes]
        return not all(is_open) and not any(is_open[place] for place in awaited)

    @property
    def answer(self) -> str | None:
        return answer_text(self.question, self.markets, self.outcomes) if self.is_reported else None

    def is_in_time(self, asking: Asking) -> bool:
        """Whether that asking closed before anybody could know the outcome."""
        return asking.is_priced and (self.known_at is None or asking.deadline <= self.known_at)

    def state(self, now: int, proposals: Mapping[bytes, Proposal]) -> State:
        if self.annulment:
            return State.ANNULLED
        if self.is_reported:
            return State.RESOLVED
        if self.markets[0].id in proposals:
            return State.PROPOSED
        if now < self.end:
            return State.OPEN
        waits = (
            each.past.state(now) is RoundState.CLOSED or (each.is_priced and not each.past.resolved)
            for each in self.askings
        )
        return State.ENDED if any(waits) else State.DROPPED


def season_questions(history: History, reports: Reports, notices: Notices) -> list[SeasonQuestion]:
    """In the order in which they were first asked."""
    outcomes = {**reports, **recorded_outcomes(history)}
    found: dict[tuple[bytes, ...], SeasonQuestion] = {}
    for past in history.rounds.values():
        for question in past.questions:
            markets = tuple(past.round.markets[leg] for leg in question.legs)
            if (ids := tuple(market.id for market in markets)) not in found:
                name, statuses = to_hex(ids[0]), tuple(outcomes.get(leg, MarketStatus.OPEN) for leg in ids)
                found[ids] = SeasonQuestion(
                    markets, statuses, notices.known_at(name), notices.annulments.get(name)
                )
            found[ids].askings.append(Asking(past, question))
    for each in found.values():
        each.askings.sort(key=lambda asking: asking.deadline)
    return list(found.values())


def recorded_outcomes(history: History) -> dict[bytes, MarketStatus]:
    """By market id, those that the arena has from its resolved rounds."""
    return {
        market.id: outcome
        for past in history.rounds.values()
        for market, outcome in zip(past.round.markets, past.outcomes, strict=False)
        if outcome > MarketStatus.OPEN
    }
