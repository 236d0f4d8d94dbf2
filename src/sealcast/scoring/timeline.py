"""One agent's record round by round, in the order of resolution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sealcast.scoring import inference
from sealcast.scoring.predictions import Codes, Floats, Predictions
from sealcast.scoring.totals import Scores, records, sum_by
from sealcast.times import optional_time_text

CHART_POINTS = 500


@dataclass(frozen=True)
class Running:
    """The totals as they stood after each round."""

    predictions: Codes
    total_alpha: Floats
    floored_variance: Floats


class Timeline:
    def __init__(self, table: Predictions, scores: Scores) -> None:
        rounds, place = np.unique(table.round, return_inverse=True)
        times = np.full(len(rounds), np.nan)
        np.fmax.at(times, place, table.resolved_at)
        order = np.argsort(times, kind="stable")
        self._table = table
        self._scores = scores
        self._unit = float(table.scale**2)
        self._step = np.argsort(order)[place]
        self._rounds = rounds[order]
        self._times = times[order]

    def running(self) -> Running:
        alphas = self._scores.alpha
        revealed = sum_by(self._step, np.where(self._table.forfeited, 0, alphas)) / self._unit
        return Running(
            predictions=np.cumsum(np.bincount(self._step)),
            total_alpha=np.cumsum(sum_by(self._step, alphas)) / self._unit,
            floored_variance=np.maximum(self._running_floor(), np.cumsum(revealed**2)),
        )

    def cumulative(self) -> list[dict[str, Any]]:
        """Alpha so far with its interval, at no more than CHART_POINTS rounds, the last among them."""
        running = self.running()
        steps = len(self._rounds)
        shown = np.linspace(0, steps - 1, min(steps, CHART_POINTS)).round().astype(np.int64)
        count = running.predictions[shown]
        alpha = running.total_alpha[shown] / count
        half_width = inference.boundary(running.floored_variance[shown]) / count
        return records(
            {
                **self._labels(shown),
                "predictions": count,
                "total_alpha": running.total_alpha[shown],
                "alpha": alpha,
                "alpha_low": alpha - half_width,
                "alpha_high": alpha + half_width,
            }
        )

    def per_round(self) -> list[dict[str, Any]]:
        count = np.bincount(self._step)
        return records(
            {
                **self._labels(np.arange(len(count))),
                "predictions": count,
                "brier": sum_by(self._step, self._scores.loss) / (count * self._unit),
                "market_brier": sum_by(self._step, self._scores.market_loss) / (count * self._unit),
                "alpha": sum_by(self._step, self._scores.alpha) / (count * self._unit),
                "forfeited": sum_by(self._step, self._table.forfeited) > 0,
            }
        )

    def _labels(self, steps: Codes) -> dict[str, Any]:
        return {
            "round": [self._table.round_names[code] for code in self._rounds[steps].tolist()],
            "resolved_at": [optional_time_text(seconds) for seconds in self._times[steps].tolist()],
        }

    def _running_floor(self) -> Floats:
        """An event can span rounds, so each stake adds what it grows its event's squared sum by."""
        order = np.lexsort((self._step, self._table.event))
        stakes, events = self._scores.stake[order], self._table.event[order]
        before = np.cumsum(stakes) - stakes
        earlier_in_event = before - before[np.searchsorted(events, events)]
        growth = stakes * (stakes + 2 * earlier_in_event)
        return np.cumsum(sum_by(self._step[order], growth)) / self._unit
