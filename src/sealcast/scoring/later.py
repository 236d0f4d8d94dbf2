"""Later alpha: forecasts scored against the market's later price. An early sign, which never ranks."""

from typing import Any, NamedTuple

import numpy as np

from sealcast.scoring.predictions import Codes, Floats, LaterScores, pair_codes
from sealcast.scoring.totals import records, sum_by


class RevealedLegs(NamedTuple):
    """One row for each forecast, resolved or not. Probabilities run from 0 to 1, or are NaN if unknown."""

    agent: Codes
    question: Codes  # a code for each question of each round
    category: Codes
    resolved_at: Floats
    forecast: Floats
    price: Floats
    later_price: Floats


def later_scores(legs: RevealedLegs) -> LaterScores | None:
    alphas = (legs.price - legs.later_price) ** 2 - (legs.forecast - legs.later_price) ** 2
    known = np.flatnonzero(~np.isnan(alphas))
    if not len(known):
        return None
    answers = pair_codes(legs.agent, legs.question)[known]
    _, first, answer = np.unique(answers, return_index=True, return_inverse=True)
    rows = known[first]
    return LaterScores(
        legs.agent[rows], legs.category[rows], legs.resolved_at[rows], sum_by(answer, alphas[known])
    )


def later_figures(later: LaterScores | None, agents: int) -> list[dict[str, Any]]:
    """For each agent: its mean over questions, their number, and the mean's standard error."""
    agent, alphas = (later.agent, later.alpha) if later else (np.zeros(0, np.int32), np.zeros(0))
    count = np.bincount(agent, minlength=agents)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = sum_by(agent, alphas, agents) / count
        error = np.sqrt(sum_by(agent, (alphas - mean[agent]) ** 2, agents) / (count - 1) / count)
    return records({"later_alpha": mean, "later_questions": count, "later_standard_error": error})
