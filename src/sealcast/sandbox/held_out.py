"""Keeps a replay from scoring a calibrated model on the outcomes that its calibration was fitted on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sealcast.agents.forecasters.llm_agent import LlmForecaster
from sealcast.agents.forecasters.loading import Forecaster
from sealcast.protocol.questions import questions_of
from sealcast.protocol.types import Market
from sealcast.support.text import shorten
from sealcast.venues.past import LeftOut, PastRound


class Fit(NamedTuple):
    end: float  # it may have seen whatever was asked before then
    reason: str


def latest_fit(forecasters: Sequence[Forecaster]) -> Fit | None:
    fits = []
    for each in forecasters:
        calibration = each.config.settings.calibration if isinstance(each, LlmForecaster) else None
        if calibration and (until := calibration.fitted_until):
            reason = (
                f"questions that the calibration of {shorten(each.name)!r} may have been fitted on "
                f"(fitted_until = {until}; delete that to score them too)"
            )
            fits.append(Fit(calibration.seen_before, reason))
    return max(fits, default=None)


class HeldOut:
    """Goes by event, since one that is asked again later has the outcome that the fit has seen."""

    def __init__(self, fit: Fit | None, by_deadline: Iterable[tuple[int | None, PastRound]]) -> None:
        self._fit = fit
        self._seen = {
            key
            for deadline, past in by_deadline
            if fit and (deadline is None or deadline < fit.end)
            for each in past.markets
            for key in _keys(each.market)
        }

    def of(self, rounds: list[PastRound], left_out: LeftOut) -> list[PastRound]:
        """The same questions go for every forecaster, so that their scores can still be compared."""
        if self._fit is None:
            return rounds
        kept = []
        for past in rounds:
            markets = []
            for question in questions_of([each.market for each in past.markets]):
                legs = [past.markets[leg] for leg in question.legs]
                if all(self._seen.isdisjoint(_keys(each.market)) for each in legs):
                    markets += legs
                else:
                    left_out.counts[self._fit.reason] += 1
            if markets:
                kept.append(replace(past, markets=markets))
        return kept


def _keys(market: Market) -> list[bytes | str]:
    return [market.id, market.event] if market.event else [market.id]
