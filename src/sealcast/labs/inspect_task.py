"""`inspect eval sealcast/forecast`: past questions for any of Inspect's models and solvers, scored by alpha.

Inspect imports this whenever it starts, so the rest of Sealcast is imported late.
"""

import logging
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from click import ClickException
from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    ScoreReducer,
    Target,
    metric,
    score_reducer,
    scorer,
)
from inspect_ai.solver import TaskState

from sealcast.errors import BadInput, SealcastError
from sealcast.support.text import printable

if TYPE_CHECKING:
    from sealcast.labs.examples import Example

_log = logging.getLogger(__name__)


@task
def forecast(
    source: str | list[str], blind: bool = False, since: str | date | None = None, sources: str = "polymarket"
) -> Task:
    """`source`, `since` and `sources` are as in `sealcast replay`. With `blind`, no prompt has a price."""
    from sealcast.labs.examples import examples_of, with_one_baseline
    from sealcast.sandbox.past_rounds import find_past_rounds
    from sealcast.scoring.inspect_logs import MARK, VERSION
    from sealcast.studies.design import cutoff

    try:
        if sources not in ("polymarket", "markets") or not isinstance(blind, bool):
            raise BadInput("sources must be polymarket or markets, and blind must be true or false")
        places, moment = list(map(str, source if isinstance(source, list) else [source])), cutoff(since)
        rounds, left_out = find_past_rounds(
            places, sources=sources, since=moment.timestamp() if moment else None
        )
    except SealcastError as error:
        raise ClickException(
            printable(str(error))
        ) from None  # Inspect's command prints it with no traceback.
    rounds = with_one_baseline(rounds, left_out)
    if counts := +left_out.counts:
        _log.warning("Left out %s", "; ".join(f"{count:,} {what}" for what, count in counts.items()))
    return Task(
        [_sample(number, each) for number, each in enumerate(examples_of(rounds, blind=blind), 1)],
        scorer=alpha(),
        epochs=Epochs(1, median_forecast()),
        version=VERSION,
        metadata={MARK: VERSION, "blind": blind, "priced": rounds[0].is_priced},
    )


@metric(name="alpha")
def mean_alpha() -> Metric:
    """Over predictions, as on a board: each option or threshold is one."""

    def compute(scores: list[SampleScore]) -> float:
        return float(_estimates(scores).mean[0])

    return compute


@metric
def clustered_standard_error() -> Metric:
    def compute(scores: list[SampleScore]) -> float:
        return float(_estimates(scores).standard_error[0])

    return compute


@metric
def answered() -> Metric:
    """The share of questions with a usable answer."""

    def compute(scores: list[SampleScore]) -> float:
        return sum(bool(_facts(each.score)["points"]) for each in scores) / max(len(scores), 1)

    return compute


@scorer(metrics=[mean_alpha(), clustered_standard_error(), answered()])
def alpha() -> Scorer:
    """A question with no usable answer takes its price, as in a replay."""
    from sealcast.labs.rewards import answer_in

    async def score(state: TaskState, target: Target) -> Score:
        facts = {name: state.metadata[name] for name in ("kind", "prices", "round")}
        facts["outcomes"] = [int(each) for each in target.target]
        try:
            points, reasoning = answer_in(state.output.completion, facts["kind"], len(facts["prices"]))
        except ValueError as error:
            return _scored(facts, [], f"No usable answer: {error}")
        return _scored(facts, points, reasoning)

    return score


@score_reducer(name="median_forecast")
def median_forecast() -> ScoreReducer:
    """Scores the median of the epochs' forecasts, as `samples` does, and not the mean of their scores."""
    from sealcast.protocol.questions import QuestionKind
    from sealcast.scoring.combining import median_answer

    def reduce(scores: list[Score]) -> Score:
        if not (usable := [each for each in scores if _facts(each)["points"]]):
            return scores[0]
        facts = _facts(usable[0])
        points = median_answer(QuestionKind(facts["kind"]), [_facts(each)["points"] for each in usable])
        return _scored(facts, points, usable[0].explanation)

    return reduce


def _sample(number: int, example: "Example") -> Sample:
    """Outcomes are only in the target, since a solver's templates can show the metadata to a model."""
    system, user = (message["content"] for message in example["prompt"])
    return Sample(
        [ChatMessageSystem(content=system), ChatMessageUser(content=user)],
        id=number,
        target=[str(each) for each in example["outcomes"]],
        metadata={name: value for name, value in example.items() if name not in ("prompt", "outcomes")},
    )


def _scored(facts: dict[str, Any], points: list[int], explanation: str | None) -> Score:
    from sealcast.labs.rewards import alpha_of
    from sealcast.protocol.types import CERTAIN

    return Score(
        value=alpha_of(points, facts["prices"], facts["outcomes"]) if points else 0.0,
        answer=", ".join(str(each / CERTAIN) for each in points),
        explanation=explanation,
        metadata=facts | {"points": points},
    )


def _facts(score: Score) -> dict[str, Any]:
    return score.metadata or {}


def _estimates(scores: Sequence[SampleScore]) -> Any:
    import numpy as np

    from sealcast.scoring.one_look import clustered_means
    from sealcast.scoring.predictions import encode

    legs = [each.score for each in scores for _ in _facts(each.score)["prices"]]
    alphas, rounds = np.array([each.as_float() for each in legs]), [_facts(each)["round"] for each in legs]
    return clustered_means(alphas, np.zeros(len(legs), np.int32), 1, encode(rounds)[1])
