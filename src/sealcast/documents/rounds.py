"""Rounds, their markets and their entries, as the dashboard serves them."""

from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import Field

from sealcast.documents.common import (
    Document,
    Json,
    Means,
    Transaction,
    hash_or_none,
    market_alpha,
    transaction_of,
)
from sealcast.documents.questions import QuestionDocument, QuestionWithScore, Spread
from sealcast.documents.round_core import MarketCore, RoundCore, entry_states, market_core, round_core
from sealcast.documents.round_questions import RoundQuestions, spreads_of, why_dropped
from sealcast.history.envelopes import sealed_entries
from sealcast.history.model import Entry, History, RoundHistory, Step
from sealcast.history.preview import Preview
from sealcast.history.validity import Validity
from sealcast.protocol import scores
from sealcast.protocol.primitives import ZERO_ADDRESS, to_hex
from sealcast.protocol.questions import Question
from sealcast.protocol.types import CERTAIN, ENTRY_STEPS, MarketStatus, RoundState
from sealcast.support.times import time_text


class MarketDetail(MarketCore):
    oracle: str | None = Field(description="The oracle's address.")
    happened: bool | None
    dropped: str | None = Field(description="Why the market does not count.")


class MarketWithSpread(MarketDetail):
    spread: Spread | None = Field(description="Leaves out filled-in forecasts.")


class MarketWithForecast(MarketDetail):
    forecast: float | None
    answered: bool | None = Field(description="False if the forecast was filled in. Null if undeclared.")
    alpha: float | None


class Deadline(Document):
    name: str
    time: str
    unix_time: int


class RoundSummary(RoundCore):
    first_question: str
    question_count: int
    provisional_markets: int = Field(description="How many have an outcome that the arena has yet to record.")
    provisional_questions: int = Field(description="The questions of those.")
    void_questions: int = Field(description="Of a resolved round, those of which no market counts.")
    market_brier: float | None
    next_deadline: Deadline | None
    grade: str | None
    flaws: dict[str, int]


class Stage(Document):
    """A stage of a round. One that is still due has the time that it is due at, if there is one."""

    stage: str
    status: Literal["done", "due", "missed"]
    time: str | None
    block: int | None = None
    transaction: str | None = None


class RoundDetail(RoundSummary):
    """`markets` holds only what is on chain. `questions` groups them, and adds what is provisional."""

    beacon_round: int
    entry_states: dict[str, int]
    timeline: list[Stage]
    markets: list[MarketWithSpread]
    questions: list[QuestionDocument]
    sealed_envelopes: int = Field(description="How many hold an opening that is not on chain.")
    opened_envelopes: int = Field(description="How many of those the dashboard has opened itself.")


class EntrySteps(Document):
    committed: Transaction | None
    revealed: Transaction | None
    scored: Transaction | None
    forfeited: Transaction | None


class EntryCore(Means):
    """What every document says of an entry."""

    round: int
    name: str
    state: str = Field(json_schema_extra={"enum": [*map(str, ENTRY_STEPS), "void"]})


class ProvisionalScore(Means):
    """An entry that is not scored on chain, over the markets that have resolved so far. It never ranks."""

    predictions: int


class EntrySummary(EntryCore):
    address: str
    reasoning_hash: str | None
    trail: EntrySteps
    answered: int | None = Field(description="How many markets it says were forecast, and not filled in.")
    filled_in: int | None
    question_count: int
    unanswered_questions: int | None = Field(description="Those that it says were wholly filled in.")
    provisional: ProvisionalScore | None = Field(
        description="Null while it is sealed, and once it is scored."
    )


class Reasoning(Document):
    """The text is given only if it matches the hash that was sealed."""

    status: Literal["matches", "sealed", "none", "unavailable", "altered"]
    text: str | None = None


class EntryDetail(EntrySummary):
    commitment: str
    salt: str | None
    timelocked: bool
    markets: list[MarketWithForecast]
    questions: list[QuestionWithScore]
    reasoning: Reasoning


def entry_core(history: History, past: RoundHistory, entry: Entry) -> Json:
    """The fields of `EntryCore`."""
    return {
        "round": past.round.id,
        "name": history.name_of(entry.agent),
        "state": past.status_of(entry, history.time),
        **scores.means(entry.error, past.market_error, past.counted),
    }


def round_summary(history: History, past: RoundHistory, validity: Validity, preview: Preview) -> RoundSummary:
    graded, questions = validity.rounds[past.round.id], past.questions
    has_outcome = [each > MarketStatus.OPEN for each in preview.statuses(past)]
    return RoundSummary(
        **vars(round_core(history, past)),
        first_question=questions[0].title,
        question_count=len(questions),
        provisional_markets=0 if past.resolved else sum(has_outcome),
        provisional_questions=0 if past.resolved else _count_where(any, questions, has_outcome),
        void_questions=_count_where(all, questions, [t is None for t in past.truths]) if past.resolved else 0,
        market_brier=_market_brier(past),
        next_deadline=_next_deadline(history, past),
        grade=graded.grade,
        flaws={name: count for name, (count, _) in graded.counts.flaws.items() if count},
    )


def round_detail(history: History, past: RoundHistory, validity: Validity, preview: Preview) -> RoundDetail:
    sealed = sealed_entries(past)
    return RoundDetail(
        **vars(round_summary(history, past, validity, preview)),
        beacon_round=past.round.schedule.beacon_round,
        entry_states=entry_states(past),
        timeline=_timeline(history, past),
        markets=[
            MarketWithSpread(**_market_detail(past, index), spread=spread)
            for index, spread in enumerate(spreads_of(past, past.entries.values()))
        ],
        questions=list(map(RoundQuestions(history, past, preview).with_spread, past.questions)),
        sealed_envelopes=len(sealed),
        opened_envelopes=sum(preview.opened(entry).opening is not None for entry in sealed),
    )


def ranked_entries(past: RoundHistory) -> list[Entry]:
    """The best score first, and those with none in order of arrival."""
    return sorted(past.entries.values(), key=lambda entry: (entry.error is None, entry.error))


def entry_summary(history: History, past: RoundHistory, entry: Entry, preview: Preview) -> EntrySummary:
    fields = entry_core(history, past, entry)
    fields["market_brier"] = _market_brier(past)  # shown here even before the entry has a score
    opened = preview.opened(entry)
    marks, questions = opened.answered, past.questions
    return EntrySummary(
        **fields,
        address=entry.agent,
        reasoning_hash=hash_or_none(entry.opening.reasoning_hash) if entry.opening else None,
        trail=EntrySteps(
            committed=transaction_of(entry.committed),
            revealed=transaction_of(entry.revealed),
            scored=transaction_of(entry.scored),
            forfeited=transaction_of(entry.forfeited),
        ),
        answered=marks.count(True) if marks else None,
        filled_in=marks.count(False) if marks else None,
        question_count=len(questions),
        unanswered_questions=len(questions) - _count_where(any, questions, marks) if marks else None,
        provisional=_provisional_score(past, opened, preview),
    )


def entry_detail(
    history: History, past: RoundHistory, entry: Entry, reasoning: Reasoning, preview: Preview
) -> EntryDetail:
    questions = RoundQuestions(history, past, preview)
    return EntryDetail(
        **vars(entry_summary(history, past, entry, preview)),
        commitment=to_hex(entry.commitment),
        salt=to_hex(entry.opening.salt) if entry.opening else None,
        timelocked=bool(entry.envelope),
        markets=[_market_with_forecast(past, entry, index) for index in range(len(past.round.markets))],
        questions=[questions.with_score(question, entry) for question in past.questions],
        reasoning=reasoning,
    )


def _count_where(
    test: Callable[[Sequence[bool]], bool], questions: Sequence[Question], flags: Sequence[bool]
) -> int:
    """How many questions pass the test, given a flag for each market."""
    return sum(test(flags[each.legs.start : each.legs.stop]) for each in questions)


def _provisional_score(past: RoundHistory, entry: Entry, preview: Preview) -> ProvisionalScore | None:
    if entry.scored or not entry.opening:
        return None
    truths = preview.truths(past)
    counted = sum(truth is not None for truth in truths)
    error = scores.total_error(entry.opening.probabilities, truths)
    market_error = scores.total_error(past.prices, truths) if counted else 0
    return ProvisionalScore(predictions=counted, **scores.means(error, market_error, counted))


def _market_with_forecast(past: RoundHistory, entry: Entry, index: int) -> MarketWithForecast:
    return MarketWithForecast(
        **_market_detail(past, index),
        forecast=entry.opening.probabilities[index] / CERTAIN if entry.opening else None,
        answered=marks[index] if (marks := entry.answered) else None,
        alpha=market_alpha(past, entry, index),
    )


def _market_detail(past: RoundHistory, index: int) -> Json:
    market = past.round.markets[index]
    truth = past.truths[index] if past.resolved else None
    dropped = why_dropped(past, index, past.outcomes[index] if past.resolved else MarketStatus.UNKNOWN)
    return vars(market_core(past, index)) | {
        "oracle": None if market.oracle == ZERO_ADDRESS else market.oracle,
        "happened": None if truth is None else bool(truth),
        "dropped": dropped,
    }


def _market_brier(past: RoundHistory) -> float | None:
    return float(scores.brier(past.market_error, past.counted)) if past.counted else None


def _next_deadline(history: History, past: RoundHistory) -> Deadline | None:
    schedule = past.round.schedule
    deadlines = {
        RoundState.OPEN: {"commit_deadline": schedule.commit_deadline},
        RoundState.CLOSED: {"baseline_deadline": schedule.baseline_deadline},
        RoundState.PENDING: {"end": schedule.end, "expiry": schedule.expiry},
    }
    for name, time in deadlines.get(past.state(history.time), {}).items():
        if time > history.time:
            return Deadline(name=name, time=time_text(time), unix_time=time)
    return None


def _timeline(history: History, past: RoundHistory) -> list[Stage]:
    schedule = past.round.schedule

    def stage(name: str, step: Step | None, due: int | None = None) -> Stage:
        if done := transaction_of(step):
            return Stage(stage=name, status="done", **vars(done))
        return Stage(stage=name, status="due", time=time_text(due) if due else None)

    def deadline(name: str, time: int) -> Stage:
        return Stage(stage=name, status="done" if time <= history.time else "due", time=time_text(time))

    start = [stage("opened", past.opened), deadline("commit_deadline", schedule.commit_deadline)]
    if past.state(history.time) is RoundState.VOID:
        return [*start, Stage(stage="baseline", status="missed", time=time_text(schedule.baseline_deadline))]
    settlements = [step for entry in past.entries.values() if (step := entry.scored or entry.forfeited)]
    is_settled = len(settlements) == len(past.entries)
    last = max(settlements, key=lambda step: step.block, default=past.resolved) if is_settled else None
    return [
        *start,
        stage("baseline", past.baseline, schedule.baseline_deadline),
        deadline("unlock", history.league.terms.beacon.time_of(schedule.beacon_round)),
        stage("resolved", past.resolved, schedule.end),
        stage("settled", last),
    ]
