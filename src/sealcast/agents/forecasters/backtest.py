"""Runs a forecaster over a past round, showing it only what was known at the cutoff."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sealcast.agents.forecast import CheckedForecast, check_reasoning
from sealcast.agents.forecasters.loading import DEFAULT_SECONDS, Forecaster
from sealcast.agents.forecasters.observation import Memory, Observation, PricePoint
from sealcast.agents.forecasters.question import fill_ins, questions_in
from sealcast.errors import SealcastError
from sealcast.protocol.types import Market

TRAINING_DATA_WARNING = (
    "These markets have already resolved, so a model may have seen their outcomes in training. "
    "A backtest can flatter it; only live rounds show skill."
)


@dataclass(frozen=True)
class Backtest:
    """One forecaster's answer to one past round. A market that it failed on takes its price."""

    forecast: CheckedForecast
    blocked: list[str]  # what it asked for and was refused


def forecast_as_of(
    forecaster: Forecaster,
    markets: Sequence[Market],
    cutoff: int,
    prices: Mapping[bytes, Sequence[PricePoint]] | None = None,
    seconds: float = DEFAULT_SECONDS,
    memory: Memory | None = None,
    on_paid: Callable[[int, float | None], None] = lambda *_: None,
    evidence: str | None = None,
) -> Backtest:
    """`prices` is keyed by market id. It may run past the cutoff: later points are dropped here."""
    observation = Observation.of(markets, cutoff, prices, memory=memory, evidence=evidence)
    observation.on_paid = on_paid
    try:
        forecast = forecaster.forecast(observation, seconds)
        check_reasoning(forecast)
    except SealcastError as error:
        everywhere = tuple((index, str(error)) for index in range(len(markets)))
        filled = [points for question in questions_in(observation.markets) for points in fill_ins(question)]
        forecast = CheckedForecast(tuple(filled), "", everywhere)
    return Backtest(forecast, observation.blocked)


def network_warning(forecaster: Forecaster) -> str | None:
    if not forecaster.hosts:
        return None
    return (
        f"{forecaster.name} connected to {', '.join(sorted(forecaster.hosts))}. "
        "What it fetched is outside the as-of layer and may reveal outcomes."
    )
