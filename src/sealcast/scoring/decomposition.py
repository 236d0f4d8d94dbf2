"""Splits a Brier score into what the outcomes, calibration and discrimination each contribute."""

from typing import Any

import numpy as np

from sealcast.scoring.predictions import Codes, Flags, Floats
from sealcast.scoring.totals import records, sum_by

BINS = 10


def bin_of(probabilities: Floats) -> Codes:
    """Ten equal bins, closed on the left, with 1.0 in the last."""
    return np.minimum((probabilities * BINS).astype(np.int64), BINS - 1)


def _bin_means(probabilities: Floats, outcomes: Flags) -> tuple[Codes, Floats, Floats]:
    bins = bin_of(probabilities)
    count = np.bincount(bins, minlength=BINS)
    with np.errstate(invalid="ignore"):
        return count, sum_by(bins, probabilities, BINS) / count, sum_by(bins, outcomes, BINS) / count


def reliability_diagram(probabilities: Floats, outcomes: Flags) -> list[dict[str, Any]]:
    """The bins that hold a forecast, each with its mean forecast and its share of YES outcomes."""
    count, forecast, observed = _bin_means(probabilities, outcomes)
    edges = np.arange(BINS + 1) / BINS
    columns = {"low": edges[:-1], "high": edges[1:], "predictions": count}
    points = records(columns | {"forecast": forecast, "observed": observed})
    return [point for point in points if point["predictions"]]


def murphy(probabilities: Floats, outcomes: Flags) -> dict[str, float]:
    """brier = uncertainty + reliability - resolution + within_bin_variance - 2 within_bin_covariance."""
    bins = bin_of(probabilities)
    _, forecast, observed = _bin_means(probabilities, outcomes)
    rate = float(outcomes.mean())
    off_centre = probabilities - forecast[bins]
    return {
        "brier": float(np.mean((probabilities - outcomes) ** 2)),
        "uncertainty": rate * (1 - rate),
        "reliability": float(np.mean((forecast[bins] - observed[bins]) ** 2)),
        "resolution": float(np.mean((observed[bins] - rate) ** 2)),
        "within_bin_variance": float(np.mean(off_centre**2)),
        "within_bin_covariance": float(np.mean(off_centre * (outcomes - observed[bins]))),
    }


def corp(probabilities: Floats, outcomes: Flags) -> dict[str, float]:
    """brier = uncertainty + miscalibration - discrimination (Dimitriadis, Gneiting and Jordan)."""
    brier = float(np.mean((probabilities - outcomes) ** 2))
    rate = float(outcomes.mean())
    recalibrated = _isotonic_brier(probabilities, outcomes)
    return {
        "brier": brier,
        "uncertainty": rate * (1 - rate),
        "miscalibration": brier - recalibrated,
        "discrimination": rate * (1 - rate) - recalibrated,
    }


def _isotonic_brier(probabilities: Floats, outcomes: Flags) -> float:
    """The Brier score of the best rising function of the forecast, by pooling adjacent violators."""
    _, tie = np.unique(probabilities, return_inverse=True)
    sizes = np.bincount(tie)
    pools: list[tuple[int, int]] = []
    for yes, size in zip(
        np.bincount(tie[outcomes], minlength=len(sizes)).tolist(), sizes.tolist(), strict=True
    ):
        while pools and pools[-1][0] * size >= yes * pools[-1][1]:
            earlier_yes, earlier_size = pools.pop()
            yes, size = yes + earlier_yes, size + earlier_size
        pools.append((yes, size))
    return sum(yes * (size - yes) / size for yes, size in pools) / len(outcomes)
