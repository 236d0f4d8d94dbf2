"""A league's questions and the forecasts of them, with whatever a preview adds to the chain."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from sealcast.documents.questions import (
    Given,
    Leg,
    ProposedOutcome,
    QuestionDocument,
    QuestionState,
    QuestionWithScore,
    Spread,
    answer_of,
    score_of,
    spread_of,
    state_of,
)
from sealcast.history.baselines import known_baselines
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.history.preview import Preview
from sealcast.protocol.questions import Question
from sealcast.protocol.types import CERTAIN, NO_PRICE, RESOLVED_EARLY, MarketStatus, RoundState
from sealcast.scoring.ranking import Baseline
from sealcast.support.times import time_text

_ROUND_STATES: dict[RoundState, QuestionState] = {RoundState.OPEN: "open", RoundState.VOID: "void"}
_DROPPED_PRICES = {NO_PRICE: "no usable price", RESOLVED_EARLY: "resolved before the baseline"}


def question_id(past: RoundHistory, question: Question) -> str:
    """Its round, and the number of its first market there."""
    return f"r{past.round.id}m{question.legs[0] + 1}"


def why_dropped(past: RoundHistory, index: int, status: MarketStatus) -> str | None:
    if past.prices and past.prices[index] in _DROPPED_PRICES:
        return _DROPPED_PRICES[past.prices[index]]
    if status == MarketStatus.SPLIT:
        return "split payout"
    return "unresolved at the expiry" if past.resolved and past.truths[index] is None else None


def spreads_of(past: RoundHistory, entries: Iterable[Entry]) -> list[Spread | None]:
    """For each market, of the opened forecasts that were not filled in."""
    size, opened = len(past.round.markets), [entry for entry in entries if entry.opening]
    forecasts = np.zeros((len(opened), size), np.uint16)
    answered = np.ones((len(opened), size), np.bool_)
    for row, entry in enumerate(opened):
        assert entry.opening
        forecasts[row] = entry.opening.probabilities
        if marks := entry.answered:
            answered[row] = marks
    return [spread_of(forecasts[answered[:, index], index], CERTAIN) for index in range(size)]


class RoundQuestions:
    def __init__(self, history: History, past: RoundHistory, preview: Preview) -> None:
        self._history, self._past, self._preview = history, past, preview
        self._statuses, self._truths = preview.statuses(past), preview.truths(past)

    def summary(self, question: Question) -> QuestionDocument:
        return self._document(question, [self._leg(question, index) for index in question.legs])

    def with_spread(self, question: Question) -> QuestionDocument:
        legs = [self._leg(question, index, self._spreads[index]) for index in question.legs]
        return self._document(question, legs)

    def with_score(self, question: Question, entry: Entry) -> QuestionWithScore:
        summary = self.summary(question)
        return QuestionWithScore(**vars(summary), forecast=score_of(summary, self.given(question, entry)))

    def given(self, question: Question, entry: Entry) -> Given:
        opened, legs = self._preview.opened(entry), slice(question.legs.start, question.legs.stop)
        opening, answered = opened.opening, opened.answered
        return Given(
            self._history.name_of(entry.agent),
            entry.agent,
            [points / CERTAIN for points in opening.probabilities[legs]] if opening else None,
            answered and answered[legs],
            is_forfeited=bool(entry.forfeited and not entry.scored),
            is_provisional=bool(opening and not entry.scored),
        )

    @cached_property
    def _baselines(self) -> list[Baseline | None]:
        return known_baselines(self._history, self._past)

    @cached_property
    def _spreads(self) -> list[Spread | None]:
        return spreads_of(self._past, map(self._preview.opened, self._past.entries.values()))

    def _leg(self, question: Question, index: int, spread: Spread | None = None) -> Leg:
        past, truth = self._past, self._truths[index]
        names = question.leg_names or past.round.markets[index].outcomes
        return Leg(
            name=names[index - question.legs.start],
            baseline=past.baseline_of(index),
            happened=None if truth is None else bool(truth),
            dropped=why_dropped(past, index, self._statuses[index]),
            spread=spread,
        )

    def _document(self, question: Question, legs: list[Leg]) -> QuestionDocument:
        markets = [self._past.round.markets[index] for index in question.legs]
        has_outcome = any(self._statuses[index] > MarketStatus.OPEN for index in question.legs)
        return QuestionDocument(
            id=question_id(self._past, question),
            round=self._past.round.id,
            kind=question.kind,
            title=question.title,
            category=markets[0].category,
            end=time_text(max(market.end for market in markets)),
            volume=sum(market.volume for market in markets),
            state=_ROUND_STATES.get(self._past.state(self._history.time)) or state_of(legs),
            answer=answer_of(question.kind, legs, markets[0].outcomes[1]),
            provisional=has_outcome and not self._past.resolved,
            proposed=self._proposed(question) if state_of(legs) == "pending" else None,
            baseline_kind=self._baselines[question.legs[0]],
            legs=legs,
        )

    def _proposed(self, question: Question) -> ProposedOutcome | None:
        proposal = self._preview.proposals.get(self._past.round.markets[question.legs[0]].id)
        if proposal is None or not self._past.baseline:
            return None
        made, final = time_text(proposal.proposed_at), time_text(proposal.final_at)
        return ProposedOutcome(answer=proposal.answer, proposed_at=made, final_at=final)
