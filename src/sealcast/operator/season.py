"""What an organiser does to a league of own questions: asking, clarifying, resolving and ending a season.

Each change is made in the file of questions, so the operator's duties treat it as they would one by hand.
"""

import secrets
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sealcast.errors import BadInput
from sealcast.history.model import History
from sealcast.history.preview import Outcomes, find_outcomes, find_proposals
from sealcast.history.season import SeasonQuestion, State, season_questions
from sealcast.operator.duty import Work
from sealcast.operator.notary import Notary, member_news, question_news
from sealcast.operator.openings import OpeningDuty
from sealcast.operator.watch import rounds_in
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.rounds import MAX_HORIZON, fit_one_round
from sealcast.protocol.types import MAX_MARKETS, Market, Round, RoundState
from sealcast.support.text import encodable, shorten
from sealcast.support.times import time_text
from sealcast.venues.notices import (
    MAX_TEXT,
    Annulment,
    Clarification,
    ListedMember,
    Notices,
    SeasonEnd,
    SeasonStart,
)
from sealcast.venues.own_questions import OwnQuestions, Placed
from sealcast.venues.proposals import Proposal
from sealcast.venues.question_file import Rows
from sealcast.venues.question_store import NewQuestion, QuestionRefused, kind_of
from sealcast.venues.questions import OwnQuestion
from sealcast.venues.recognition import plain

_LIVE = (State.WAITING, State.OPEN)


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
class _Item:
    listed: Listed
    markets: Sequence[Market]
    at: int | None  # its row's place in the file


class Season:
    """Threads may share it. Each method has taken effect when it returns, and refuses with `BadInput`.

    `review_outcomes` runs the duty that proposes and reports, and holding `reporting` keeps that duty still.
    """

    def __init__(
        self,
        work: Work,
        venue: OwnQuestions,
        notary: Notary,
        openings: OpeningDuty,
        review_outcomes: Callable[[], object],
        reporting: threading.Lock,
    ) -> None:
        self._work, self._venue, self._store, self._notary = work, venue, venue.store, notary
        self._openings, self._review_outcomes, self._reporting = openings, review_outcomes, reporting
        self._members: Callable[[], Sequence[ListedMember]] = tuple
        self._syncing = threading.Lock()
        self._reported: Outcomes = {}

    def now(self) -> int:
        return self._history().time

    def questions(self) -> list[Listed]:
        """In the file's order, and then those whose rows have gone."""
        return [each.listed for each in self._view(self._store.at_rest()).items]

    # Asking

    def preview(self, new: NewQuestion) -> Listed:
        return self._view(self._store.at_rest()).admitted(new.read())

    def add(self, new: NewQuestion) -> Listed:
        row = new.read().model_copy(update={"id": f"q{secrets.token_hex(4)}"})
        with self._store.editing() as draft:
            listed = self._view(draft.before).admitted(row)
            draft.add(row)
        self._openings.wait_for_more(self.now())
        return listed

    def remove(self, question: str) -> None:
        with self._store.editing() as draft:
            item = self._view(draft.before).find(question)
            if item.at is None or item.listed.state is not State.WAITING:
                raise BadInput("it has been asked, so it cannot be removed: annul it instead")
            draft.remove(item.at)

    def unopened_deadline(self) -> int | None:
        """That of this period's round, while it is not open yet."""
        return next(iter(self._openings.due(self._history())), None)

    def open_round(self, deadline: int | None = None, ids: Collection[str] | None = None) -> Round:
        """This period's round or, with a `deadline`, an extra one.

        Without `ids`, an extra round takes the questions that no open round has, or else all that are open.
        """
        if self.is_over:
            raise BadInput("the season has ended: start the next one first")
        view = self._view(self._store.at_rest())
        if deadline is None:
            if (due := self.unopened_deadline()) is None:
                raise BadInput("no regular round is waiting to open: give a deadline, for an extra round")
            return self._openings.open_now(due)
        self._openings.check_extra(view.history, deadline)
        live = [each for each in view.items if each.listed.state in _LIVE and not each.listed.answer]
        if ids is None:
            shown = {leg for each in rounds_in(view.history, RoundState.OPEN) for leg in each.market_ids}
            live = [each for each in live if each.listed.end > deadline]
            wanted = [each for each in live if each.markets[0].id not in shown] or live
        else:
            wanted = [view.find(each) for each in ids]
            if unfit := [each for each in wanted if each not in live or each.listed.end <= deadline]:
                raise BadInput(f"{shorten(unfit[0].listed.title)!r} will not be open at that deadline")
        if not wanted:
            raise BadInput("no question will still be open at that deadline")
        return self._openings.open_now(deadline, {leg.id for each in wanted for leg in each.markets})

    # Outcomes

    def propose(self, question: str, answer: str, known_at: int | None = None) -> Listed:
        """It replaces any earlier proposal, and becomes final by itself."""
        answer = _typed(answer, "the outcome")
        with self._reporting, self._store.editing() as draft:
            view = self._view(draft.before)
            at, now = view.undecided_row(question), view.history.time
            if known_at is not None and not 0 <= known_at <= now + 60:
                raise BadInput(f"an outcome cannot have become known later than now, {time_text(now)}")
            draft.change(at, outcome=answer, known_at=time_text(now if known_at is None else known_at))
            if not self._view(draft.after).placed[at].outcomes:
                raise BadInput(f"{shorten(answer)!r} is not an answer to the question as it was asked")
        self.sync()
        self._review_outcomes()
        return self._view(self._store.at_rest()).find(question).listed

    def withdraw(self, question: str) -> None:
        with self._reporting, self._store.editing() as draft:
            at = self._view(draft.before).undecided_row(question)
            if not draft.before.questions[at].outcomes:
                raise BadInput("it has no proposed outcome")
            draft.change(at, outcome="", known_at="")
        self.sync()
        self._review_outcomes()

    # Notices

    def clarify(self, question: str, text: str) -> None:
        text, (now, at) = _typed(text, "a clarification"), self._asked_row(question)
        if at is None:
            self._notary.sign(lambda _: [Clarification(time=now, question=question, text=text)])
        else:
            self._write_notice(question, clarification=text)

    def annul(self, question: str, reason: str) -> None:
        """For good. It changes the standings, and nothing on chain."""
        reason, (now, at) = _typed(reason, "an annulment's reason"), self._asked_row(question)
        if question in self._notary.notices().annulments:
            raise BadInput("it has been annulled already")
        if at is None:
            self._notary.sign(lambda _: [Annulment(time=now, question=question, reason=reason)])
        else:
            self._write_notice(question, annulled=reason)

    def follow_members(self, members: Callable[[], Sequence[ListedMember]]) -> None:
        """`members` gives everybody who ever was one. From now on the standings are theirs alone."""
        self._members = members

    def sync(self) -> None:
        """Signs what is new. A slip in the file has its own alert, and does not hold up the members."""
        history = self._work.refresh()
        self._notary.sign(lambda notices: member_news(notices, self._members(), history.time))
        # One at a time, or a slow reading of the file could undo what a later one has signed.
        with self._syncing:
            context = self._work.steps.context_at(history)
            try:
                placed = self._venue.placed(context, self._store.at_rest())
            except BadInput:
                return
            self._notary.sign(lambda notices: [*question_news(notices, placed, context.status, history.time)])

    @property
    def is_over(self) -> bool:
        return self._notary.notices().is_between_seasons

    def end(self, name: str = "") -> None:
        """It counts what is resolved by now. No round opens until `start`, and open questions carry over."""
        view = self._view(self._store.at_rest())
        if waits := [each.final_at for each in view.proposals.values()]:
            raise BadInput(
                f"a proposed outcome is not final until {time_text(max(waits))}: end it after that"
            )
        name = _typed(name, "a season's name") if name.strip() else ""

        def ending(notices: Notices) -> list[SeasonEnd]:
            if notices.is_between_seasons:
                raise BadInput("the season has ended already")
            earlier = {question for each in notices.season_ends for question in each.questions}
            done = (key for key, each in view.asked.items() if each.is_reported or each.annulment)
            counted = tuple(key for key in done if key not in earlier)
            title = name or f"Season {len(notices.season_ends) + 1}"
            return [SeasonEnd(time=view.history.time, name=title, questions=counted)]

        self._notary.sign(ending)

    def start(self) -> None:
        if not self.is_over:
            raise BadInput("a season is under way")
        now = self.now()
        self._notary.sign(lambda _: [SeasonStart(time=now)])

    def _asked_row(self, question: str) -> tuple[int, int | None]:
        """The time, and the place of its row if it still has one."""
        view = self._view(self._store.at_rest())
        item = view.find(question)
        if item.listed.state is State.WAITING:
            raise BadInput("it has not been asked yet, so you can remove it, and add it again in other words")
        return view.history.time, item.at

    def _write_notice(self, question: str, **cell: str) -> None:
        self._notary.notices()  # A damaged file is refused before anything changes.
        with self._store.editing() as draft:
            at = self._view(draft.before).find(question).at
            if at is None:
                raise BadInput("its row has just left the file: try again")
            draft.change(at, **cell)
            if not all(getattr(draft.after.questions[at], name) for name in cell):
                raise BadInput("say it in a few more words")
        self.sync()

    def _history(self) -> History:
        self._work.steps.wake()
        return self._work.refresh()

    def _view(self, rows: Rows) -> "_View":
        history = self._history()
        placed = self._venue.placed(self._work.steps.context_at(history), rows)
        # A report is final, so the chain is asked only about the others.
        known = self._reported
        found = find_outcomes(history, self._work.steps.arena.rpc, known.keys())
        self._reported = reports = {**known, **found}
        deadline = self._openings.next_deadline(history)
        return _View(self._work, history, reports, placed, self._notary.notices(), deadline)


@dataclass(frozen=True)
class _View:
    """The file beside the chain, at one moment."""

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
    def items(self) -> list[_Item]:
        items = [
            self._of_asked(self.asked[to_hex(each.asked.ids[0])], at)
            if each.asked
            else _Item(self._of_new(each.row, each.reason), self._legs(each.row), at)
            for at, each in enumerate(self.placed)
        ]
        have_rows = {each.listed.id for each in items}
        return items + [
            self._of_asked(each, None) for key, each in self.asked.items() if key not in have_rows
        ]

    def find(self, question: str) -> _Item:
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
        live = [each for each in self.items if each.listed.state in _LIVE and each.listed.end > now]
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
        if row.outcomes or row.annulled:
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

    def _of_asked(self, asked: SeasonQuestion, at: int | None) -> _Item:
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
        is_asked_again = state is State.OPEN and placed and not answer and self.work.steps.rule.ask_again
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
        return _Item(listed, asked.markets, at)


def _typed(text: str, what: str) -> str:
    text = encodable(text).replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_TEXT:
        raise BadInput(f"{what} must have 1 to {MAX_TEXT:,} characters")
    return text
