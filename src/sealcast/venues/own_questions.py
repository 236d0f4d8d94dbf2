"""The venue of the operator's file of questions: which rows to ask, and what the rest say of those asked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address
from sealcast.protocol.questions import QuestionKind, even_odds
from sealcast.protocol.rounds import MAX_HORIZON, fit_one_round
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import CERTAIN, LeagueKind, Market, MarketStatus
from sealcast.support.text import shorten
from sealcast.support.times import time_text
from sealcast.tables.answers import threshold_statuses
from sealcast.venues.archive import Archive
from sealcast.venues.asked import Asked, Difference, Fault
from sealcast.venues.own import OwnMarkets
from sealcast.venues.question_file import Rows
from sealcast.venues.question_store import QuestionStore
from sealcast.venues.questions import OwnQuestion, no_questions
from sealcast.venues.recognition import Recognition, plain, spellings
from sealcast.venues.venue import ALREADY_USED, ROUND_IS_FULL, Candidate, LeagueContext, status_flaw

_CUT_SHORT = "it may be cut short, as it lacks cells and a line break: if it is whole, end its line"


class Placed(NamedTuple):
    """A row, and what it is to the league."""

    row: OwnQuestion
    reason: str | None  # why it cannot be asked as a new question
    asked: Asked | None = None
    outcomes: Sequence[MarketStatus] = ()  # its answer to the question as it was asked


class OwnQuestions(OwnMarkets):
    """The file is read anew as it changes, so that the operator can edit it."""

    reports_outcomes = True

    def __init__(self, archive: Archive | None, path: Path, renames: Mapping[str, str] | None = None) -> None:
        super().__init__(archive)
        self.store = QuestionStore(path, renames)
        self._compare = lru_cache(2)(_Comparison)

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        """A question's legs are taken or left out together, and count as one towards the rule's `markets`."""
        candidates, taken, room = list[Candidate](), list[Market](), context.rule.markets
        league = context.league
        placed = self.placed(context, self.store.at_rest())
        if context.rule.ask_again:  # A new question never takes the place of one that is under way.
            placed = sorted(placed, key=lambda each: each.asked is None)
        for question, reason, asked, _ in placed:
            if asked and context.rule.ask_again:
                legs, reason = self._asked_again(asked, question), None
            else:
                legs = question.markets(league.operator, context.arena, league.id, deadline)
            if reason:
                pass
            elif question.outcome_fault:
                reason = f"its {question.outcome_fault}"
            elif question.annulled:
                reason = "it is annulled"
            elif question.outcomes and league.terms.kind == LeagueKind.LIVE:
                reason = "its outcome is known, and the league is live"
            elif legs[0].end <= deadline:
                reason = "ends before the commit deadline"
            elif legs[0].end > deadline + MAX_HORIZON // 2:
                reason = "ends more than five years after the deadline"
            elif room == 0 or (taken and not fit_one_round([*taken, *legs])):
                reason = ROUND_IS_FULL
            else:
                # A market is unknown until it has been prepared.
                statuses = {context.status(leg.id) for leg in legs} - {MarketStatus.UNKNOWN}
                reason = next(filter(None, map(status_flaw, sorted(statuses))), None)
            if reason is None:
                taken, room = taken + legs, room - 1
            candidates += [Candidate(leg.question, leg, reason) for leg in legs]
        return candidates

    def own_questions(self) -> "OwnQuestions":
        return self

    def placed(self, context: LeagueContext, rows: Rows) -> Sequence[Placed]:
        """One for each row, in order."""
        return self._compared(context, rows).rows

    def outcomes(self, context: LeagueContext) -> dict[bytes, MarketStatus]:
        return self._compared(context, self.store.at_rest()).outcomes

    def differences(self, context: LeagueContext) -> list[Difference]:
        return self._compared(context, self.store.at_rest()).differences

    def rules_texts(self) -> dict[bytes, str]:
        try:
            return {text_hash(each.rules): each.rules for each in self.store.as_it_stands().questions}
        except BadInput:
            return {}

    def known_early(self, context: LeagueContext) -> set[bytes]:
        try:
            return set(self._compared(context, self.store.as_it_stands()).outcomes)
        except BadInput:  # A mistake in the file is reported elsewhere, and must not void the round.
            return set()

    def _asked_again(self, asked: Asked, row: OwnQuestion) -> list[Market]:
        """Its markets as the chain has them, with the rules and priors that they had from the start."""
        kept = self.archive.fill_in(asked.markets, priors=True) if self.archive else asked.markets
        rules = row.rules if text_hash(row.rules) == kept[0].rules_hash else ""
        even = even_odds(asked.question.kind, len(kept))
        priors = row.priors if len(row.priors) == len(kept) else [each / CERTAIN for each in even]
        return [
            replace(leg, rules=leg.rules or rules, price=prior if leg.price is None else leg.price)
            for leg, prior in zip(kept, priors, strict=True)
        ]

    def _compared(self, context: LeagueContext, rows: Rows) -> "_Comparison":
        if not (rows.questions or context.rule.ask_again):
            raise no_questions(self.store.path)
        return self._compare(rows, context.asked, context.arena, context.league.id)


class _Comparison:
    """One version of the file beside the questions that the league has asked. The chain's wording stands."""

    def __init__(self, file: Rows, asked: tuple[Asked, ...], arena: Address, league_id: int) -> None:
        self.rows: list[Placed] = []
        self.outcomes: dict[bytes, MarketStatus] = {}
        self.differences: list[Difference] = []
        recognition = Recognition(file.questions, asked, arena, league_id)
        for at, row in enumerate(file.questions):
            doubt = _CUT_SHORT if file.is_last_cut and row is file.questions[-1] else None
            if like := recognition.doubtful.get(at):
                doubt = (
                    f"it cannot be told from a question of round {like.round_id}: "
                    "give that one's row its id back, or this one other words"
                )
            if doubt:
                self._note(
                    Fault.HELD_BACK, None, f"the row of {_quoted(row.text)} is not used, because {doubt}"
                )
                self.rows.append(Placed(row, doubt))
            elif found := recognition.found.get(at):
                self._compare(row, found, recognition.has_its_own_id(at))
                given = [self.outcomes[leg] for leg in found.ids if leg in self.outcomes]
                self.rows.append(Placed(row, ALREADY_USED, found, given))
            else:
                new = recognition.to_ask(at)
                if row.outcome_fault:
                    words = f"the row of {_quoted(row.text)} is not used, because its {row.outcome_fault}"
                    self._note(Fault.HELD_BACK, None, words)
                self.rows.append(Placed(new, None) if new else Placed(row, ALREADY_USED))
        for each in recognition.unfound:
            if not each.is_finished:
                words = (
                    f"{_quoted(each.title)} has left the file: put its row back, to give its outcome there"
                )
                self._note(Fault.MISSING, each.round_id, words)

    def _compare(self, row: OwnQuestion, asked: Asked, has_its_own_id: bool) -> None:
        changes = list(_changes(row, asked))
        # A finished question's row that has its outcome is plainly not meant as a new one.
        if (
            not has_its_own_id
            and not changes
            and not (asked.is_finished and (row.outcomes or row.outcome_fault))
        ):
            changes.append("another id or end, so it is known by its words and is not asked again")
        if changes:
            words = f"{_quoted(asked.title)} stands as it was asked, but its row has {' and '.join(changes)}"
            self._note(Fault.CHANGED, asked.round_id, words)
        if row.outcome_fault:
            words = f"in the row of {_quoted(asked.title)}, {row.outcome_fault}"
            self.differences.append(Difference(Fault.OUTCOME, asked.round_id, words, asked.ids))
        elif row.outcomes and (outcomes := _outcomes(row, asked)):
            self.outcomes |= zip(asked.ids, outcomes, strict=True)
        elif row.outcomes:
            words = f"the outcome of {_quoted(asked.title)} is not an answer to the question as it was asked"
            self._note(Fault.OUTCOME, asked.round_id, words)

    def _note(self, fault: Fault, round_id: int | None, words: str) -> None:
        self.differences.append(Difference(fault, round_id, words))


def _changes(row: OwnQuestion, asked: Asked) -> Iterator[str]:
    if row.text.split() != asked.title.split():
        yield f"the words {_quoted(row.text)}"
    if set(row.labels) != {market.outcomes for market in asked.markets}:
        yield "other options, thresholds or labels"
    if asked.is_finished:
        return
    if text_hash(row.rules) != asked.markets[0].rules_hash:
        yield "other rules"
    if row.end + asked.deadline * row.ends_after_deadline != asked.end:
        yield f"an end other than {time_text(asked.end)}"


def _outcomes(row: OwnQuestion, asked: Asked) -> Sequence[MarketStatus]:
    """The row's answer, put to the question that is on chain. Empty if it does not answer that."""
    question, kind = asked.question, row.shape.kind
    if row.outcomes[0] == MarketStatus.SPLIT:
        return [MarketStatus.SPLIT] * len(asked.ids)
    if kind is not question.kind or row.shape.is_dated != question.is_dated:
        return ()
    if row.number is not None:
        try:
            return threshold_statuses(question.thresholds, row.number)
        except ValueError:  # It is only a bound, and the thresholds on chain go past it.
            return ()
    if kind is QuestionKind.BINARY:
        (yes, no), (first, second) = map(plain, row.labels[0]), map(plain, asked.markets[0].outcomes)
        return () if yes == second or no == first else row.outcomes
    winner = plain(row.options[row.outcomes.index(MarketStatus.YES)])
    won = [plain(option) == winner for option in question.options]
    won = won if any(won) else [winner in spellings(option) for option in question.options]
    return [MarketStatus.YES if each else MarketStatus.NO for each in won] if sum(won) == 1 else ()


def _quoted(text: str) -> str:
    return repr(shorten(text, 100))
