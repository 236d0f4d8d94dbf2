"""A forecaster that asks a chat model about each question, and seals how it got its answers."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from sealcast.agents.forecast import CheckedForecast, Forecast
from sealcast.agents.forecasters.llm_config import ModelConfig, models_in, read_models
from sealcast.agents.forecasters.llm_run import ModelRun
from sealcast.agents.forecasters.loading import ForecasterFailed, config_in
from sealcast.agents.forecasters.memory import open_calls
from sealcast.agents.forecasters.observation import Market, Observation
from sealcast.errors import BadInput
from sealcast.llm.budget import Allowance, Meter
from sealcast.llm.calls import CallStore
from sealcast.llm.client import ChatClient
from sealcast.llm.pace import Pace, most_at_once
from sealcast.protocol.identity import BLIND, MAX_LABEL
from sealcast.support.text import encodable

_spending = WeakKeyDictionary[Observation, tuple[Allowance, dict[tuple[str, str], Meter]]]()


class LlmForecaster:
    def __init__(self, config: ModelConfig, pace: Pace) -> None:
        self.name, self.config, self._pace = config.name, config, pace
        self.model = config.settings.model
        if not config.settings.show_price:
            self.model = encodable(self.model, MAX_LABEL - len(BLIND)) + BLIND
        self.hosts: set[str] = set()
        ChatClient(config.settings).close()  # Reports a missing API key now, not in mid-round.

    def run(self, store: CallStore, meter: Meter) -> ModelRun:
        """For many rounds at once."""
        return ModelRun(self.config, self._pace, store, meter)

    def forecast(self, observation: Observation, seconds: float) -> CheckedForecast:
        """The limits start afresh for each round. A market that the model fails on takes its price."""
        return self.answer(observation, observation.markets, seconds)

    def answer(self, observation: Observation, markets: Sequence[Market], seconds: float) -> CheckedForecast:
        """`markets` may be only some of the observation's."""
        if not observation.evidence:
            self.config.check_search()
        meter = _meter_for(observation, self.config)
        with open_calls(observation.memory, live=observation.live) as store, self.run(store, meter) as run:
            round_ = run.plan([markets], seconds)
            round_.start()
            return round_.result()


def load_models(path: Path, only: str | None = None, *, has_evidence: bool = False) -> list[LlmForecaster]:
    configs = read_models(path, only)
    for config in () if has_evidence else configs:
        config.check_search()
    return _forecasters(configs)


def llm_forecaster(
    config: str | os.PathLike[str] | Mapping[str, Any], name: str | None = None
) -> Callable[[Sequence[Market]], Forecast]:
    """The LLM agent as a plain forecaster, which Python can wrap.

    `config` is a config file's path, the same as a dict, or a dict of one model's settings. `name` chooses
    among several models. The forecast has a probability for each market, or None where the model failed.
    """
    if isinstance(config, Mapping):
        document = config if "models" in config else {"models": {name or "model": config}}
        configs = models_in(document, "the config", name)
    elif isinstance(config, str | os.PathLike):
        path, named = config_in(os.fspath(config)) or (Path(config), None)
        configs = read_models(path, name or named)
    else:
        raise BadInput(f"the config must be a path or a dict, not a {type(config).__name__}")
    if len(configs) > 1:
        names = ", ".join(each.name for each in configs)
        raise BadInput(f"the config has several models, so choose one with name=: {names}")
    [model] = _forecasters(configs)

    def forecast(markets: Sequence[Market]) -> Forecast:
        if not isinstance(markets, Sequence) or not all(isinstance(each, Market) for each in markets):
            raise BadInput("an LLM forecaster takes a list of a round's markets, such as question.markets")
        if not markets:
            return Forecast([])
        observation = Observation.behind(markets[0])
        if any(Observation.behind(each) is not observation for each in markets):
            raise BadInput("an LLM forecaster takes the markets of one round at a time")
        fit = model.config.settings.calibration
        if fit and not observation.live and observation.cutoff < fit.seen_before:
            raise BadInput(
                "its calibration may have been fitted on these questions (fitted_until = "
                f"{fit.fitted_until}): replay later ones with --since, or delete that date"
            )
        answer = model.answer(observation, markets, math.inf)
        observation.failures |= {markets[index].id: why for index, why in answer.failures}
        observation.asked_again |= {markets[index].id for index in answer.asked_again}
        if not any(answer.answered):
            raise ForecasterFailed(f"{model.name} answered no market: {answer.fallbacks[0][1]}")
        pairs = zip(answer.probabilities, answer.answered, strict=True)
        return Forecast([given if is_answered else None for given, is_answered in pairs], answer.reasoning)

    return forecast


def _meter_for(observation: Observation, config: ModelConfig) -> Meter:
    """A function may call several models, each many times, and all of that shares the run's limit."""
    limit = Allowance(observation.memory.dollars if observation.memory else None, "the run's limit")
    purse, meters = _spending.setdefault(observation, (limit, {}))
    model = (config.settings.base_url, config.settings.model)
    return meters.setdefault(model, Meter(purse, observation.on_paid))


def _forecasters(configs: Sequence[ModelConfig]) -> list[LlmForecaster]:
    """Tables that name the same model of one endpoint share a pace, as they share its rate limit."""
    endpoints = [(each.settings.base_url, each.settings.model, each.settings.parallel) for each in configs]
    most, paces = most_at_once(len(set(endpoints))), dict[object, Pace]()
    for endpoint, config in zip(endpoints, configs, strict=True):
        settings = config.settings
        paces.setdefault(
            endpoint, Pace(min(settings.parallel or most, most_at_once()), settings.timeout_seconds)
        )
    return [LlmForecaster(config, paces[each]) for each, config in zip(endpoints, configs, strict=True)]
