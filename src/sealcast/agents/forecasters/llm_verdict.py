"""One answer to a question out of a model's samples: their median, recalibrated if the config says so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from sealcast.agents.forecasters.llm_config import Calibration
from sealcast.agents.forecasters.llm_question import Account, Sample
from sealcast.agents.forecasters.question import Question, fill_ins
from sealcast.llm.conversation import UnusableAnswer
from sealcast.llm.settings import ModelError, ReplyCut
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN

# A probability is held this far from 0 and 1, where log-odds are infinite.
_MARGIN = 0.001


@dataclass(frozen=True)
class Verdict:
    question: Question  # as the model saw it
    samples: Sequence[Sample]
    points: Sequence[int]  # what is entered for each leg
    uncalibrated: Sequence[int]  # empty if no sample answered, and `points` are filled in
    accounts: Sequence[Account]  # of the sample that is nearest to the median
    # Why there is no answer, or why a sample is missing that the model never got to give.
    failure: ModelError | None

    @property
    def is_answered(self) -> bool:
        return bool(self.uncalibrated)


def verdict_of(
    shown: Question, asked: Question, samples: Sequence[Sample], calibration: Calibration | None
) -> Verdict:
    """With no answer it takes the prices of the question as it was `asked`, which a blind model never saw."""
    answered = [sample for sample in samples if not sample.failure]
    failures = [sample.failure for sample in samples if sample.failure]
    passing = [each for each in failures if not isinstance(each, UnusableAnswer | ReplyCut)]
    if not answered:
        return Verdict(shown, samples, fill_ins(asked), (), samples[0].accounts, (passing or failures)[0])
    middle = list(answered[0].points)
    if len(answered) > 1:
        legs = zip(*(sample.points for sample in answered), strict=True)
        middle = _in_points(_coherent(asked.kind, [median(leg) / CERTAIN for leg in legs]))
    points = middle
    if calibration:
        given = [each / CERTAIN for each in middle]
        points = _in_points(recalibrated(asked.kind, given, calibration.slope, calibration.intercept))
    nearest = min(answered, key=lambda sample: math.dist(sample.points, middle))
    return Verdict(shown, samples, points, middle, nearest.accounts, passing[0] if passing else None)


def recalibrated(
    kind: QuestionKind, probabilities: Sequence[float], slope: float, intercept: float
) -> list[float]:
    """logit(p') = intercept + slope * logit(p) for each leg. A choice's options are then scaled to add up."""
    held = [min(max(each, _MARGIN), 1 - _MARGIN) for each in probabilities]
    log_odds = [intercept + slope * math.log(each / (1 - each)) for each in held]
    return _coherent(kind, [(1 + math.tanh(each / 2)) / 2 for each in log_odds])


def _coherent(kind: QuestionKind, probabilities: Sequence[float]) -> list[float]:
    total = sum(probabilities)
    if kind is QuestionKind.ONE_OF or (kind.is_choice and total > 1):
        return [each / total if total else 1 / len(probabilities) for each in probabilities]
    return sorted(probabilities) if kind is QuestionKind.THRESHOLDS else list(probabilities)


def _in_points(probabilities: Sequence[float]) -> list[int]:
    return [to_basis_points(round(each, 12)) for each in probabilities]
