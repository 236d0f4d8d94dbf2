"""Each prediction's score, and sums of scores over groups of predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sealcast.scoring import inference
from sealcast.scoring.predictions import Codes, Floats, Predictions, pair_codes


@dataclass(frozen=True)
class Scores:
    """One item per prediction. `stake` runs from 0 to the table's `scale`, and losses to its square."""

    loss: Floats
    market_loss: Floats
    # Half the range that the prediction's alpha could take, as known before the outcome.
    stake: Floats

    @property
    def alpha(self) -> Floats:
        return self.market_loss - self.loss


@dataclass(frozen=True)
class Totals:
    """One item per group, NaN where the group is too small for the figure."""

    predictions: Codes
    rounds_scored: Codes
    forfeits: Codes
    brier: Floats
    market_brier: Floats
    alpha: Floats
    alpha_low: Floats
    alpha_high: Floats
    standard_error: Floats
    clustered_standard_error: Floats
    closed_form_variance: Floats
    total_alpha: Floats
    floored_variance: Floats
    verdict_variance: Floats

    def records(self, *names: str) -> list[dict[str, Any]]:
        """JSON-ready, with the named figures or else all."""
        chosen = names or tuple(vars(self))
        return records({name: getattr(self, name) for name in chosen})


def records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """Columns of equal length as rows, with None for NaN."""
    lists = [column.tolist() if isinstance(column, np.ndarray) else column for column in columns.values()]
    cleaned = [[None if value != value else value for value in values] for values in lists]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cleaned, strict=True)]


def score(table: Predictions) -> Scores:
    truth = table.outcome * float(table.scale)
    widest = np.maximum(table.price, table.scale - table.price)
    return Scores(
        loss=np.where(table.forfeited, float(table.scale**2), (table.forecast - truth) ** 2),
        market_loss=(table.price - truth) ** 2,
        stake=np.where(table.forfeited, widest, np.abs(table.forecast - table.price)),
    )


def sum_by(group: Codes, values: Any, groups: int = 0) -> Floats:
    """Exact for whole numbers whose sum stays under 2^53: 90 million squared basis-point errors."""
    return np.bincount(group, values, groups).astype(np.float64)


def _cells(group: Codes, within: Codes) -> tuple[Codes, Codes]:
    """Splits groups further: each row's cell, and each cell's group."""
    keys, cell = np.unique(pair_codes(group, within), return_inverse=True)
    return cell, keys >> 32


def _variance_if_market_is_right(table: Predictions) -> Floats:
    """4 q (1 - q) d^2, with the price as q. A forfeit's alpha moves only with the market's own loss."""
    price = table.price / table.scale
    swing = np.where(table.forfeited, 1 - 2 * price, 2 * (table.forecast / table.scale - price))
    result: Floats = price * (1 - price) * swing**2
    return result


def totals(table: Predictions, group: Codes, groups: int, scores: Scores | None = None) -> Totals:
    scores = scores or score(table)
    unit = float(table.scale**2)
    alphas = scores.alpha
    count = np.bincount(group, minlength=groups)
    total = sum_by(group, alphas, groups)

    event_cell, event_group = _cells(group, table.event)
    floor = sum_by(event_group, sum_by(event_cell, scores.stake) ** 2, groups) / unit
    round_cell, round_group = _cells(group, table.round)
    rounds = np.bincount(round_group, minlength=groups)
    # A forfeit is a penalty and not noise, so it stays out of the observed variance.
    revealed_sums = sum_by(round_cell, np.where(table.forfeited, 0, alphas)) / unit
    variance = np.maximum(floor, sum_by(round_group, revealed_sums**2, groups))
    # The verdict's variance does count forfeits. Otherwise an agent could pass by forfeiting a bad round.
    round_sums = sum_by(round_cell, alphas) / unit
    verdict_variance = np.maximum(floor, sum_by(round_group, round_sums**2, groups))

    with np.errstate(divide="ignore", invalid="ignore"):
        alpha = total / (count * unit)
        residuals = alphas / unit - alpha[group]
        round_squares = sum_by(round_group, sum_by(round_cell, residuals) ** 2, groups)
        half_width = inference.boundary(variance) / count
        return Totals(
            predictions=count,
            rounds_scored=rounds,
            forfeits=np.bincount(round_group[sum_by(round_cell, table.forfeited) > 0], minlength=groups),
            brier=sum_by(group, scores.loss, groups) / (count * unit),
            market_brier=sum_by(group, scores.market_loss, groups) / (count * unit),
            alpha=alpha,
            alpha_low=alpha - half_width,
            alpha_high=alpha + half_width,
            standard_error=np.sqrt(sum_by(group, residuals**2, groups) / _less_one(count) / count),
            clustered_standard_error=np.sqrt(round_squares * rounds / _less_one(rounds)) / count,
            closed_form_variance=sum_by(group, _variance_if_market_is_right(table), groups) / count,
            total_alpha=total / unit,
            floored_variance=variance,
            verdict_variance=verdict_variance,
        )


def overall(table: Predictions, scores: Scores | None = None) -> Totals:
    return totals(table, np.zeros(len(table), np.int32), 1, scores)


def _less_one(count: Codes) -> Floats:
    return np.where(count > 1, count - 1, np.nan)
