"""A league's own questions as their organiser sees them: the file beside the chain, at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sealcast.errors import BadInput
from sealcast.history.model import History
from sealcast.history.preview import Outcomes, find_proposals
from sealcast.history.season import SeasonQuestion, State, season_questions
from sealcast.operator.duty import Work
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.rounds import MAX_HORIZON, fit_one_round
from sealcast.protocol.types import MAX_MARKETS, Market
from sealcast.support.times import time_text
from sealcast.venues.notices import (
    Notices,
)
from sealcast.venues.own_questions import Placed
from sealcast.venues.proposals import Proposal
from sealcast.venues.question_store import QuestionRefused, kind_of
from sealcast.venues.questions import OwnQuestion
from sealcast.venues.recognition import plain

LIVE = (State.WAITING, State.OPEN)


@dataclass(frozen=True)
class Listed:
    """A question as its organiser sees it. Times are the chain's."""

    id: str  # its first leg's market id
    title: str
    kind: str
    legs: tuple[str, ...]
    end: int
    rules: str
    state: State
    answer: str | None = None
    final_at: int | None = None
    known_at: int | None = None
    next_deadline: int | None = None  # of the next regular round to ask it, if one will
    remark: str | None = None


@dataclass(frozen=True)
class Item:
    listed: Listed
    markets: Sequence[Market]
    at: int | None  # its row's place in the file


@dataclass(frozen=True)
class SeasonView:
    work: Work
    history: History
    reports: Outcomes
    placed: Sequence[Placed]
    notices: Notices
    deadline: int | None  # of the next regular round that is not open yet

    @cached_property
    def asked(self) -> dict[str, SeasonQuestion]:
        return {each.id: each for each in season_questions(self.history, self.reports, self.notices)}

    @cached_property
    def proposals(self) -> dict[bytes, Proposal]:
        found = find_proposals(self.history, self.work.steps.archive)
        reported = {leg.id for each in self.asked.values() if each.is_reported for leg in each.markets}
        return {leg: each for leg, each in found.items() if leg not in reported}

    @cached_property
    def items(self) -> list[Item]:
        items = [
            self._of_asked(self.asked[to_hex(each.asked.ids[0])], at)
            if each.asked
            else Item(self._of_new(each.row, each.reason), self._legs(each.row), at)
            for at, each in enumerate(self.placed)
        ]
        have_rows = {each.listed.id for each in items}
        return items + [
            self._of_asked(each, None) for key, each in self.asked.items() if key not in have_rows
        ]

    def find(self, question: str) -> Item:
        if found := next((each for each in self.items if each.listed.id == question), None):
            return found
        raise BadInput("this league has no such question")

    def undecided_row(self, question: str) -> int:
        item = self.find(question)
        if item.listed.state is State.WAITING:
            raise BadInput("it has not been asked yet, so remove it instead")
        if (asked := self.asked[question]).is_reported:
            raise BadInput(f"its outcome, {asked.answer!r}, is final; only an annulment can undo its points")
        if item.at is None:
            raise BadInput("its row has left the file of questions: put that back first")
        return item.at

    def admitted(self, row: OwnQuestion) -> Listed:
        """Raises `QuestionRefused` unless it can be added."""
        now, legs = self.history.time, self._legs(row)
        live = [each for each in self.items if each.listed.state in LIVE and each.listed.end > now]
        if legs[0].end <= now:
            raise QuestionRefused(f"its end, {time_text(legs[0].end)}, has passed", "end")
        if legs[0].end > now + MAX_HORIZON // 2:
            raise QuestionRefused("it must end within five years", "end")
        if any(plain(each.listed.title) == plain(row.text) for each in live):
            raise QuestionRefused("an open question has the same words", "question")
        taken = [leg for each in live for leg in each.markets]
        if self.work.steps.rule.ask_again and not fit_one_round([*taken, *legs]):
            why = "the open questions' texts are as long as one round can hold"
            if len(taken) + len(legs) > MAX_MARKETS:
                why = (
                    f"a round holds {MAX_MARKETS} options, thresholds and yes/no questions, "
                    f"and {len(taken)} are open, so there is no room for {len(legs)} more"
                )
            raise QuestionRefused(f"{why}: resolve some first")
        return self._of_new(row, None)

    def _legs(self, row: OwnQuestion) -> list[Market]:
        league, arena = self.history.league, self.history.domain.contract
        return row.markets(league.operator, arena, league.id, self.deadline or self.history.time)

    def _next_deadline(self, end: int) -> int | None:
        is_asked = self.deadline and self.deadline < end and not self.notices.is_between_seasons
        return self.deadline if is_asked else None

    def _of_new(self, row: OwnQuestion, reason: str | None) -> Listed:
        shape, first = row.shape, self._legs(row)[0]
        remark = reason and f"It is held back: {reason}."
        if row.outcome_fault:
            remark = f"It is held back: its {row.outcome_fault}."
        elif row.outcomes or row.annulled:
            remark = "It will not be asked, since its row has an outcome or an annulment."
        elif self.deadline and first.end <= self.deadline:
            remark = "It ends before the next regular round closes, so only an extra round can ask it."
        listed = Listed(
            to_hex(first.id),
            row.text,
            kind_of(shape.kind, shape.is_dated),
            shape.leg_names,
            first.end,
            row.rules,
            State.WAITING,
        )
        return replace(
            listed, next_deadline=None if remark else self._next_deadline(first.end), remark=remark
        )

    def _of_asked(self, asked: SeasonQuestion, at: int | None) -> Item:
        shape, placed = asked.question, None if at is None else self.placed[at]
        state, proposal = (
            asked.state(self.history.time, self.proposals),
            self.proposals.get(asked.markets[0].id),
        )
        answer, remark = asked.answer or (proposal.answer if proposal else None), None
        if not answer and placed and placed.asked and placed.outcomes:
            answer = placed.asked.answer(placed.outcomes)
            if state is not State.ANNULLED and not any(each.is_priced for each in asked.askings):
                state, remark = (
                    State.DROPPED,
                    "It does not count: no round closed before its outcome.",
                )
        if fault := placed and placed.row.outcome_fault:
            remark = f"In the file, its {fault}."
        is_asked_again = (
            state is State.OPEN and placed and not (answer or fault) and self.work.steps.rule.ask_again
        )
        listed = Listed(
            asked.id,
            shape.title,
            kind_of(shape.kind, shape.is_dated),
            shape.leg_names,
            asked.end,
            placed.row.rules if placed else "",
            state,
            answer,
            proposal.final_at if proposal else None,
            asked.known_at,
            self._next_deadline(asked.end) if is_asked_again else None,
            remark,
        )
        return Item(listed, asked.markets, at)
