"""One answer to a question out of a model's samples: their median, recalibrated if the config says so."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sealcast.agents.forecasters.llm_config import Calibration
from sealcast.agents.forecasters.llm_question import Account, Sample
from sealcast.agents.forecasters.question import Question, fill_ins
from sealcast.llm.conversation import UnusableAnswer
from sealcast.llm.settings import ModelError, ReplyCut
from sealcast.protocol.types import CERTAIN
from sealcast.scoring.combining import in_points, median_answer, recalibrated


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

    @property
    def attempts(self) -> int:
        """The most that a sample took, of those that answered if any did."""
        return max(each.attempts for each in self.samples if not (each.failure and self.is_answered))


def verdict_of(
    shown: Question, asked: Question, samples: Sequence[Sample], calibration: Calibration | None
) -> Verdict:
    """With no answer it takes the prices of the question as it was `asked`, which a blind model never saw."""
    answered = [sample for sample in samples if not sample.failure]
    failures = [sample.failure for sample in samples if sample.failure]
    passing = [each for each in failures if not isinstance(each, UnusableAnswer | ReplyCut)]
    if not answered:
        return Verdict(shown, samples, fill_ins(asked), (), samples[0].accounts, (passing or failures)[0])
    points = middle = median_answer(asked.kind, [sample.points for sample in answered])
    if calibration:
        given = [each / CERTAIN for each in middle]
        points = in_points(recalibrated(asked.kind, given, calibration.slope, calibration.intercept))
    nearest = min(answered, key=lambda sample: math.dist(sample.points, middle))
    return Verdict(shown, samples, points, middle, nearest.accounts, passing[0] if passing else None)
