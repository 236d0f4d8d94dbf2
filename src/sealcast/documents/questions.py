"""A question as people ask it, whether it is one market or several legs, and the forecasts of it."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sealcast.documents.common import Document
from sealcast.protocol.questions import QuestionKind, upper_label
from sealcast.scoring.ranking import Baseline

QuestionState = Literal["open", "pending", "resolved", "void"]

_QUANTILES = {"lowest": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "highest": 1}
_PLACES = 12  # so that a score of whole basis points comes out exact


class Spread(Document):
    """How the opened forecasts of one market are distributed."""

    forecasts: int
    lowest: float
    lower_quartile: float
    median: float
    upper_quartile: float
    highest: float


class Leg(Document):
    name: str = Field(description="An outcome, an option, 'at most 2.5' or 'by 2027-03-31'.")
    baseline: float | None
    happened: bool | None
    dropped: str | None = Field(description="Why it does not count.")
    spread: Spread | None = Field(default=None, description="Leaves out filled-in forecasts. Null in lists.")


class ProposedOutcome(Document):
    """What the operator is about to report. It may still be withdrawn, and no score uses it."""

    answer: str
    proposed_at: str
    final_at: str


class QuestionDocument(Document):
    id: str
    round: int | None = Field(description="Null in a table.")
    kind: QuestionKind
    title: str
    category: str
    end: str | None
    volume: int
    state: QuestionState
    answer: str | None
    provisional: bool = Field(description="Its outcome is the resolver's, and is not in the arena yet.")
    proposed: ProposedOutcome | None = None
    baseline_kind: Baseline | None = Field(
        default=None, description="What its legs' baselines are. Null until that is known."
    )
    legs: list[Leg]


class QuestionScore(Document):
    """A forecast of one question. Its scores are sums over the legs that have an outcome."""

    probabilities: list[float] | None
    answered: list[bool] | None = Field(description="False for a leg that was filled in. Self-reported.")
    brier: float | None
    alpha: float | None
    forfeited: bool
    provisional: bool = Field(description="It is not settled on chain, so it counts on no board.")


class QuestionWithScore(QuestionDocument):
    forecast: QuestionScore


class QuestionForecast(QuestionScore):
    name: str
    address: str | None


class Given(NamedTuple):
    """What one agent gave for one question."""

    name: str
    address: str | None
    probabilities: Sequence[float] | None
    answered: Sequence[bool] | None = None
    is_forfeited: bool = False
    is_provisional: bool = False
    prices: Sequence[float | None] | None = None  # in a table, where each row has its own baseline

    @property
    def is_filled_in(self) -> bool:
        return self.answered is not None and not any(self.answered)


def spread_of(forecasts: Any, scale: int = 1) -> Spread | None:
    if not len(forecasts):
        return None
    quantiles = np.quantile(forecasts, list(_QUANTILES.values())) / scale
    return Spread(forecasts=len(forecasts), **dict(zip(_QUANTILES, quantiles.tolist(), strict=True)))


def state_of(legs: Sequence[Leg]) -> QuestionState:
    """Of a question that takes no more forecasts."""
    if all(leg.dropped for leg in legs):
        return "void"
    return "resolved" if all(leg.dropped or leg.happened is not None for leg in legs) else "pending"


def answer_of(kind: QuestionKind, legs: Sequence[Leg], otherwise: str = "No") -> str | None:
    """What happened, in words, as far as the legs tell. `otherwise` is a plain market's second outcome."""
    yes = [leg.name for leg in legs if leg.happened]
    no = [leg.name for leg in legs if leg.happened is False]
    if kind is QuestionKind.THRESHOLDS:
        bounds = [upper_label(name) for name in no[-1:]] + yes[:1]
        return ", ".join(bounds) or None
    if yes or len(no) < len(legs):
        return ", ".join(yes) or None
    return otherwise if kind is QuestionKind.BINARY else "None of these"


def brier_of(legs: Sequence[Leg], probabilities: Iterable[float | None]) -> float | None:
    errors = [
        (probability - leg.happened) ** 2
        for leg, probability in zip(legs, probabilities, strict=True)
        if leg.happened is not None and probability is not None
    ]
    return round(sum(errors), _PLACES) if errors else None


def score_of(question: QuestionDocument, given: Given) -> QuestionScore:
    legs, brier = question.legs, _brier(question, given)
    baseline = brier_of(legs, given.prices or (leg.baseline for leg in legs))
    return QuestionScore(
        probabilities=None if given.probabilities is None else list(given.probabilities),
        answered=None if given.answered is None else list(given.answered),
        brier=brier,
        alpha=None if brier is None or baseline is None else round(baseline - brier, _PLACES),
        forfeited=given.is_forfeited,
        provisional=given.is_provisional,
    )


def forecast_of(question: QuestionDocument, given: Given) -> QuestionForecast:
    return QuestionForecast(name=given.name, address=given.address, **vars(score_of(question, given)))


def closest_first(question: QuestionDocument, forecasts: Iterable[Given]) -> list[Given]:
    """Forecasts that nobody made, and those still sealed, come last."""

    def place(given: Given) -> tuple[bool, bool, float]:
        return given.probabilities is None, given.is_filled_in, _brier(question, given) or 0

    return sorted(forecasts, key=place)


def _brier(question: QuestionDocument, given: Given) -> float | None:
    if given.probabilities is not None:
        return brier_of(question.legs, given.probabilities)
    counted = sum(leg.happened is not None for leg in question.legs)
    return float(counted) if given.is_forfeited and counted else None
