"""Everything about one agent, as a JSON-ready dictionary."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sealcast.scoring import diagnosis, inference
from sealcast.scoring.board import Board, Scope
from sealcast.scoring.diagnosis import Bin, ReliabilityBin
from sealcast.scoring.inference import RoundSums
from sealcast.scoring.predictions import Codes, Flags, Floats, Predictions
from sealcast.scoring.ranking import DEFAULT_RANKING, Ranking
from sealcast.scoring.totals import Scores, count_answered, rows_of, score, sum_by, totals
from sealcast.support.shapes import as_json
from sealcast.support.times import optional_time_text

CHART_POINTS = 500


@dataclass
class ResolvedRound:
    round: str
    resolved_at: str | None
    predictions: int


@dataclass
class RoundRow(ResolvedRound):
    brier: float
    market_brier: float
    alpha: float
    forfeited: bool
    answered: int | None


@dataclass
class RunningAlpha(ResolvedRound):
    """The totals after one round."""

    total_alpha: float
    alpha: float
    alpha_low: float
    alpha_high: float


@dataclass
class CategoryRow:
    category: str
    predictions: int
    brier: float
    market_brier: float
    alpha: float
    alpha_low: float
    alpha_high: float
    answered: int | None
    questions: int


@dataclass
class Decomposition:
    """The terms of the Brier score under two methods, for `agent` and for `market`."""

    predictions: int
    murphy: dict[str, dict[str, float]]
    corp: dict[str, dict[str, float]]


@dataclass
class AgentDetail(Scope):
    """What lies behind an agent's row of the board."""

    diagnosis: str | None
    alpha_split: dict[str, dict[str, float]] | None
    decomposition: Decomposition | None
    reliability_diagram: dict[str, list[ReliabilityBin]]
    alpha_histogram: list[Bin]
    categories: list[CategoryRow]
    cumulative: list[RunningAlpha]
    per_round: list[RoundRow]


@dataclass(frozen=True)
class Running:
    """The totals as they stood after each round."""

    predictions: Codes
    total_alpha: Floats
    floored_variance: Floats
    verdict_variance: Floats


class Timeline:
    """One agent's scores, round by round in order of resolution."""

    def __init__(self, table: Predictions, scores: Scores, ranking: Ranking = DEFAULT_RANKING) -> None:
        rounds, place = np.unique(table.round, return_inverse=True)
        times = np.full(len(rounds), np.nan)
        np.fmax.at(times, place, table.resolved_at)
        order = np.argsort(times, kind="stable")
        self._table = table
        self._scores = scores
        self._ranking = ranking
        self._unit = float(table.scale**2)
        self._step = np.argsort(order)[place]
        self._rounds = rounds[order]
        self._times = times[order]

    def running(self) -> Running:
        alphas, floor = self._scores.alpha, self._running_floor()

        def floored_variance(counted: Flags) -> Floats:
            x, n = sum_by(self._step, alphas * counted) / self._unit, sum_by(self._step, counted)
            sums = RoundSums(*(np.cumsum(term) for term in RoundSums.terms(x, n)))
            return np.maximum(floor, sums.variance(self._ranking))

        variance, has_forfeits = floored_variance(~self._table.forfeited), self._table.forfeited.any()
        return Running(
            predictions=np.cumsum(np.bincount(self._step)),
            total_alpha=np.cumsum(sum_by(self._step, alphas)) / self._unit,
            floored_variance=variance,
            verdict_variance=floored_variance(np.ones(len(alphas), np.bool_)) if has_forfeits else variance,
        )

    def cumulative(self) -> list[RunningAlpha]:
        """Alpha so far with its interval, at no more than CHART_POINTS rounds, the last among them."""
        running = self.running()
        steps = len(self._rounds)
        shown = np.linspace(0, steps - 1, min(steps, CHART_POINTS)).round().astype(np.int64)
        count = running.predictions[shown]
        alpha = running.total_alpha[shown] / count
        variance = running.floored_variance[shown]
        low, high = inference.interval(alpha, variance, count.astype(np.float64), self._ranking)
        return rows_of(
            RunningAlpha,
            **self._labels(shown),
            predictions=count,
            total_alpha=running.total_alpha[shown],
            alpha=alpha,
            alpha_low=low,
            alpha_high=high,
        )

    def round_alphas(self) -> Floats:
        """Summed, in the table's own units."""
        return sum_by(self._step, self._scores.alpha)

    def per_round(self) -> list[RoundRow]:
        count = np.bincount(self._step)
        return rows_of(
            RoundRow,
            **self._labels(np.arange(len(count))),
            predictions=count,
            brier=sum_by(self._step, self._scores.loss) / (count * self._unit),
            market_brier=sum_by(self._step, self._scores.market_loss) / (count * self._unit),
            alpha=self.round_alphas() / (count * self._unit),
            forfeited=sum_by(self._step, self._table.forfeited) > 0,
            answered=count_answered(self._table, self._step, len(count)),
        )

    def _labels(self, steps: Codes) -> dict[str, Any]:
        return {
            "round": [self._table.round_names[code] for code in self._rounds[steps].tolist()],
            "resolved_at": [optional_time_text(seconds) for seconds in self._times[steps].tolist()],
        }

    def _running_floor(self) -> Floats:
        """The variance's floor after each round: the sum, over events, of (the event's stakes so far)^2.

        An event can span rounds. A stake s, after stakes of t in its event, adds (t + s)^2 - t^2.
        """
        order = np.lexsort((self._step, self._table.event))
        stakes, events = self._scores.stake[order], self._table.event[order]
        before = np.cumsum(stakes) - stakes
        earlier_in_event = before - before[np.searchsorted(events, events)]
        growth = stakes * (stakes + 2 * earlier_in_event)
        return np.cumsum(sum_by(self._step[order], growth)) / self._unit


_HISTOGRAM_WIDTHS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1)
_BARS_EACH_SIDE = 10


def agent_report(board: Board, agent: str, *, lists_rounds: bool = True) -> dict[str, Any]:
    """The agent's row of the board and what lies behind it. `agent` is an address or a name."""
    place = board.table.find_agent(agent)
    row = board.standing(place)
    table = board.table.of_agent(place)
    scores = score(table, board.ranking)
    timeline = Timeline(table, scores, board.ranking)
    # Forfeits and filled-in prices are no forecasts to calibrate, so each is a term in the split of alpha.
    answered = table.take(table.is_own)
    decompositions = _decompositions(answered)
    split = _alpha_split(table, scores, decompositions)
    detail = AgentDetail(
        **vars(board.scope) | {"baseline": table.baseline.value},
        diagnosis=diagnosis.diagnose(row, answered, split["corp"]) if split else None,
        alpha_split=split,
        decomposition=decompositions,
        reliability_diagram={
            side: diagnosis.reliability_diagram(probabilities, answered.outcome)
            for side, probabilities in _sides(answered).items()
        },
        alpha_histogram=_histogram(scores.alpha[~table.filled_in] / table.scale**2),
        categories=_by_category(table, scores, board.ranking),
        cumulative=timeline.cumulative(),
        per_round=timeline.per_round() if lists_rounds else [],
    )
    return row.to_dict() | as_json(detail)


def _sides(table: Predictions) -> dict[str, Floats]:
    return {"agent": table.forecast / table.scale, "market": table.price / table.scale}


def _decompositions(answered: Predictions) -> Decomposition | None:
    if not len(answered):
        return None
    sides = _sides(answered)
    return Decomposition(
        predictions=len(answered),
        murphy={side: diagnosis.murphy(sides[side], answered.outcome) for side in sides},
        corp={side: diagnosis.corp(sides[side], answered.outcome) for side in sides},
    )


def _alpha_split(
    table: Predictions, scores: Scores, parts: Decomposition | None
) -> dict[str, dict[str, float]] | None:
    """Under either method, the terms add up to alpha."""
    if not len(table):
        return None
    apart = {"forfeits": table.forfeited} | ({"filled_in": table.filled_in} if table.filled_in.any() else {})
    unit = len(table) * table.scale**2
    unanswered = {term: float(scores.alpha[rows].sum()) / unit for term, rows in apart.items()}

    def lead(method: str, term: str) -> float:
        """The agent's term less the market's, weighted by the share of predictions answered."""
        if parts is None:
            return 0.0
        terms = getattr(parts, method)
        return float((terms["agent"][term] - terms["market"][term]) * parts.predictions / len(table))

    return {
        "corp": {
            "resolution_gain": lead("corp", "discrimination"),
            "reliability_gap": 0 - lead("corp", "miscalibration"),
            **unanswered,
        },
        "murphy": {
            "resolution_gain": lead("murphy", "resolution"),
            "reliability_gap": 0 - lead("murphy", "reliability"),
            "within_bins": 2 * lead("murphy", "within_bin_covariance")
            - lead("murphy", "within_bin_variance"),
            **unanswered,
        },
    }


def _histogram(alphas: Floats) -> list[Bin]:
    """A histogram of single predictions' alphas, with the middle bar centred on zero."""
    if not len(alphas):
        return []
    reach = float(np.abs(alphas).max())
    width = next(width for width in _HISTOGRAM_WIDTHS if width * _BARS_EACH_SIDE >= reach)
    centres = np.arange(-_BARS_EACH_SIDE, _BARS_EACH_SIDE + 1) * width
    bars = np.rint(alphas / width).astype(np.int64) + _BARS_EACH_SIDE
    return rows_of(
        Bin,
        low=(centres - width / 2).round(6),
        high=(centres + width / 2).round(6),
        predictions=np.bincount(bars, minlength=len(centres)),
    )


def _by_category(table: Predictions, scores: Scores, ranking: Ranking) -> list[CategoryRow]:
    codes, place = np.unique(table.category, return_inverse=True)
    figures = totals(table, place, len(codes), scores, ranking).figures_of(CategoryRow)
    rows = [
        CategoryRow(table.category_names[code], **row)
        for code, row in zip(codes.tolist(), figures, strict=True)
    ]
    return sorted(rows, key=lambda row: (-row.predictions, row.category))
