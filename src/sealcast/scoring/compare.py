"""Two agents head to head: alpha, with the rival's forecast in place of the market's price."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from sealcast.errors import BadInput
from sealcast.scoring import inference
from sealcast.scoring.predictions import Predictions, pair_codes
from sealcast.scoring.ranking import DEFAULT_RANKING, TOO_LITTLE_EVIDENCE, Ranking, Undecided
from sealcast.scoring.report import ResolvedRound, Timeline
from sealcast.scoring.totals import Scores, overall, score
from sealcast.scoring.verdicts import lacks_feeds
from sealcast.support.shapes import about, as_json
from sealcast.support.text import shorten


@dataclass
class ComparedAgent:
    name: str
    address: str | None = field(metadata=about("Null in a table that gives none."))
    brier: float | None
    market_brier: float | None
    alpha: float | None
    forfeits: int
    answered: int | None
    filled_in: int
    questions: int
    unanswered_questions: int


@dataclass
class RunningDifference(ResolvedRound):
    """The totals after one round."""

    total_difference: float
    difference: float
    difference_low: float
    difference_high: float


@dataclass
class Comparison:
    first: ComparedAgent
    second: ComparedAgent
    rounds: int
    predictions: int
    difference: float | None = field(metadata=about("The first agent's lead in Brier score."))
    difference_low: float | None
    difference_high: float | None
    standard_error: float | None
    clustered_standard_error: float | None
    better: Literal["first", "second"] | None
    undecided: Undecided | None
    baseline: str
    ranking_version: str
    rounds_won: int
    rounds_lost: int
    rounds_tied: int
    cumulative: list[RunningDifference]


def compare(table: Predictions, first: str, second: str, ranking: str = DEFAULT_RANKING) -> dict[str, Any]:
    """On the markets of the rounds that both entered. `difference` is positive when `first` did better."""
    ranking = Ranking.named(ranking)
    agents = table.find_agent(first), table.find_agent(second)
    if agents[0] == agents[1]:
        raise BadInput(f"{shorten(first)!r} and {shorten(second)!r} are the same agent")
    ours, theirs = _shared(table.of_agent(agents[0]), table.of_agent(agents[1]))

    duel, scores = _duel(ours, theirs, ranking)
    result = overall(duel, scores, ranking).records()[0]
    timeline = Timeline(duel, scores, ranking)
    by_round = timeline.round_alphas()
    undecided = inference.undecided(result["alpha_low"], result["alpha_high"])
    if not table.is_self_reported and (ours.filled_in.all() or theirs.filled_in.all()):
        undecided = TOO_LITTLE_EVIDENCE  # one of them answered none of these
    if not undecided and ranking.settings.reads_feeds:
        leader, other = agents if result["alpha"] > 0 else agents[::-1]
        undecided = None if _hides_no_loss(table, leader, other, ranking) else TOO_LITTLE_EVIDENCE
    comparison = Comparison(
        first=_side(ours, agents[0]),
        second=_side(theirs, agents[1]),
        rounds=result["rounds_scored"],
        predictions=result["predictions"],
        difference=result["alpha"],
        difference_low=result["alpha_low"],
        difference_high=result["alpha_high"],
        standard_error=result["standard_error"],
        clustered_standard_error=result["clustered_standard_error"],
        better=None if undecided else "first" if result["alpha"] > 0 else "second",
        undecided=undecided,
        baseline=ours.baseline.value,
        ranking_version=ranking.version,
        rounds_won=int(np.sum(by_round > 0)),
        rounds_lost=int(np.sum(by_round < 0)),
        rounds_tied=int(np.sum(by_round == 0)),
        cumulative=[RunningDifference(*vars(point).values()) for point in timeline.cumulative()],
    )
    return as_json(comparison)


def _hides_no_loss(table: Predictions, leader: int, other: int, ranking: Ranking) -> bool:
    """As for a verdict: it has nothing unsettled, and also leads with a price league's void rounds."""
    whole = table if table.completed is None else table.completed
    is_unknown = lacks_feeds(table, ranking) and bool(table.void_predictions or table.pending_predictions)
    if whole.roster[leader].rounds_unsettled or is_unknown:
        return False
    if whole is table:
        return True
    ours, theirs = _shared(whole.of_agent(leader), whole.of_agent(other))
    return bool(overall(*_duel(ours, theirs, ranking), ranking).alpha_low[0] > 0)


def _shared(ours: Predictions, theirs: Predictions) -> tuple[Predictions, Predictions]:
    keys = pair_codes(ours.round, ours.market), pair_codes(theirs.round, theirs.market)
    _, our_rows, their_rows = np.intersect1d(*keys, return_indices=True)
    return ours.take(our_rows), theirs.take(their_rows)


def _duel(ours: Predictions, theirs: Predictions, ranking: Ranking) -> tuple[Predictions, Scores]:
    """Our rows, forfeited where either forfeited, and their scores with the rival as the baseline."""
    against_them = score(replace(ours, price=theirs.forecast), ranking)
    against_us = score(replace(theirs, price=ours.forecast), ranking)
    stake = np.where(theirs.forfeited, np.where(ours.forfeited, 0, against_us.stake), against_them.stake)
    duel = replace(ours, forfeited=ours.forfeited | theirs.forfeited)
    return duel, Scores(loss=against_them.loss, market_loss=against_us.loss, stake=stake)


def _side(rows: Predictions, agent: int) -> ComparedAgent:
    entrant = rows.roster[agent]
    return ComparedAgent(entrant.name, entrant.address, **overall(rows).figures_of(ComparedAgent)[0])
