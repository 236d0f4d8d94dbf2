"""Two agents head to head: alpha, with the rival's forecast in place of the market's price."""

from dataclasses import replace
from typing import Any

import numpy as np

from sealcast.errors import BadInput
from sealcast.scoring import inference
from sealcast.scoring.predictions import Predictions, pair_codes
from sealcast.scoring.ranking import TOO_LITTLE_EVIDENCE, Ranking
from sealcast.scoring.report import Timeline
from sealcast.scoring.totals import Scores, overall, score
from sealcast.support.text import shorten


def compare(table: Predictions, first: str, second: str, ranking: str = Ranking.V2) -> dict[str, Any]:
    """On the markets of the rounds that both entered. `difference` is positive when `first` did better."""
    ranking = Ranking.named(ranking)
    agents = table.find_agent(first), table.find_agent(second)
    if agents[0] == agents[1]:
        raise BadInput(f"{shorten(first)!r} and {shorten(second)!r} are the same agent")
    ours, theirs = _shared(table.of_agent(agents[0]), table.of_agent(agents[1]))

    duel = replace(ours, forfeited=ours.forfeited | theirs.forfeited)
    scores = _duel_scores(ours, theirs, ranking)
    result = overall(duel, scores, ranking).records()[0]
    timeline = Timeline(duel, scores, ranking)
    by_round = [row["alpha"] for row in timeline.per_round()]
    undecided = inference.undecided(result["alpha_low"], result["alpha_high"])
    if not table.is_self_reported and (ours.filled_in.all() or theirs.filled_in.all()):
        undecided = TOO_LITTLE_EVIDENCE  # one of them answered none of these
    better = None if undecided else "first" if result["alpha"] > 0 else "second"
    return {
        "first": _side(ours, agents[0]),
        "second": _side(theirs, agents[1]),
        "rounds": result["rounds_scored"],
        "predictions": result["predictions"],
        "difference": result["alpha"],
        "difference_low": result["alpha_low"],
        "difference_high": result["alpha_high"],
        "standard_error": result["standard_error"],
        "clustered_standard_error": result["clustered_standard_error"],
        "better": better,
        "undecided": undecided,
        "baseline": table.baseline.value,
        "ranking_version": ranking.version,
        "rounds_won": sum(lead > 0 for lead in by_round),
        "rounds_lost": sum(lead < 0 for lead in by_round),
        "rounds_tied": sum(lead == 0 for lead in by_round),
        "cumulative": [
            {key.replace("alpha", "difference"): value for key, value in point.items()}
            for point in timeline.cumulative()
        ],
    }


def _shared(ours: Predictions, theirs: Predictions) -> tuple[Predictions, Predictions]:
    keys = pair_codes(ours.round, ours.market), pair_codes(theirs.round, theirs.market)
    _, our_rows, their_rows = np.intersect1d(*keys, return_indices=True)
    return ours.take(our_rows), theirs.take(their_rows)


def _duel_scores(ours: Predictions, theirs: Predictions, ranking: Ranking) -> Scores:
    against_them = score(replace(ours, price=theirs.forecast), ranking)
    against_us = score(replace(theirs, price=ours.forecast), ranking)
    stake = np.where(theirs.forfeited, np.where(ours.forfeited, 0, against_us.stake), against_them.stake)
    return Scores(loss=against_them.loss, market_loss=against_us.loss, stake=stake)


def _side(rows: Predictions, agent: int) -> dict[str, Any]:
    entrant = rows.roster[agent]
    figures = overall(rows).records("brier", "market_brier", "alpha", "forfeits", "answered", "filled_in")[0]
    return {"name": entrant.name, "address": entrant.address, **figures}
