"""The median of several answers to a question, and a recalibrated one. Agents use it, so it has no numpy."""

import math
from collections.abc import Sequence
from statistics import median

from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN

# A probability is held this far from 0 and 1, where log-odds are infinite.
MARGIN = 0.001


def median_answer(kind: QuestionKind, answers: Sequence[Sequence[int]]) -> list[int]:
    """Each answer has basis points for each leg."""
    if len(answers) == 1:
        return list(answers[0])
    return in_points(coherent(kind, [median(leg) / CERTAIN for leg in zip(*answers, strict=True)]))


def recalibrated(
    kind: QuestionKind, probabilities: Sequence[float], slope: float, intercept: float
) -> list[float]:
    """logit(p') = intercept + slope * logit(p) for each leg. A choice's options are then scaled to add up."""
    held = [min(max(each, MARGIN), 1 - MARGIN) for each in probabilities]
    log_odds = [intercept + slope * math.log(each / (1 - each)) for each in held]
    return coherent(kind, [(1 + math.tanh(each / 2)) / 2 for each in log_odds])


def in_points(probabilities: Sequence[float]) -> list[int]:
    return [to_basis_points(round(each, 12)) for each in probabilities]


def coherent(kind: QuestionKind, probabilities: Sequence[float]) -> list[float]:
    if kind is QuestionKind.ONE_OF or (kind.is_choice and sum(probabilities) > 1):
        return scaled_to_one(probabilities)
    return sorted(probabilities) if kind is QuestionKind.THRESHOLDS else list(probabilities)


def scaled_to_one(probabilities: Sequence[float]) -> list[float]:
    """Even odds if all are 0."""
    total = sum(probabilities)
    return [each / total if total else 1 / len(probabilities) for each in probabilities]
