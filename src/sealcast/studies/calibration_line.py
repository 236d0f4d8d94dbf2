"""The `calibration` line that a study gives to paste under a model."""

import numpy as np

from sealcast.scoring.predictions import Flags, Floats, Predictions
from sealcast.studies.datasets import Dataset
from sealcast.studies.recalibration import DECIMALS
from sealcast.studies.texts import Said
from sealcast.support.times import time_text


def config_line(slope: float, intercept: float, until: float, first: Said, last: Said) -> str | None:
    """None if the agent changed its calibration on the way, since then no one line gives this fit."""
    if first.calibration != last.calibration:
        return None
    old_slope, old_intercept = last.calibration or (1, 0)
    slope, intercept = slope * old_slope, intercept + slope * old_intercept
    line = f"slope = {slope:z.{DECIMALS}f}, intercept = {intercept:z.{DECIMALS}f}"
    day = '"unknown"' if np.isnan(until) else time_text(until)[:10]
    return f"calibration = {{{line}, fitted_until = {day}}}"


def last_asked(table: Predictions, source: Dataset, rows: Flags) -> Floats:
    """For each agent, a time by which all of its `rows` had been asked. NaN if one has no date."""
    whole = source.table
    times = table.resolved_at
    if source.is_packed:  # Only the first question of such a round was asked at its deadline.
        resolutions = np.zeros(len(whole.round_names))
        resolutions[whole.round] = whole.resolved_at
        times = resolutions[table.round]
    latest = np.full(len(table.roster), -np.inf)
    np.maximum.at(latest, table.agent[rows], np.nan_to_num(times[rows], nan=np.inf))
    return np.where(np.isfinite(latest), latest, np.nan)
