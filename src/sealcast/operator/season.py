"""What an organiser does to a league of own questions: asking, clarifying, resolving and ending a season.

Each change is made in the file of questions, so the operator's duties treat it as they would one by hand.
"""

import secrets
import threading
from collections.abc import Callable, Collection, Sequence

from sealcast.errors import BadInput
from sealcast.history.model import History
from sealcast.history.preview import awaited_markets
from sealcast.history.season import State
from sealcast.operator.duty import Work
from sealcast.operator.notary import Notary, member_news, question_news
from sealcast.operator.openings import OpeningDuty
from sealcast.operator.reports import Reports
from sealcast.operator.season_view import LIVE, Listed, SeasonView
from sealcast.operator.watch import rounds_in
from sealcast.protocol.types import Round, RoundState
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
from sealcast.venues.own_questions import OwnQuestions
from sealcast.venues.question_file import Rows
from sealcast.venues.question_store import NewQuestion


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
        self._reports = Reports(work.steps.arena.rpc, work.steps.resolver)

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
        live = [each for each in view.items if each.listed.state in LIVE and not each.listed.answer]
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
            if not ((row := draft.before.questions[at]).outcomes or row.outcome_fault):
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

    def _view(self, rows: Rows) -> SeasonView:
        history = self._history()
        placed = self._venue.placed(self._work.steps.context_at(history), rows)
        statuses = self._reports.statuses(awaited_markets(history))
        reports = {leg: status for leg, status in statuses.items() if status.is_paid}
        deadline = self._openings.next_deadline(history)
        return SeasonView(self._work, history, reports, placed, self._notary.notices(), deadline)


def _typed(text: str, what: str) -> str:
    text = encodable(text).replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_TEXT:
        raise BadInput(f"{what} must have 1 to {MAX_TEXT:,} characters")
    return text
