"""Finds forecasters: the built-ins, an LLM config's models, or a user's function in its own process."""

import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from sealcast.agents.forecast import CheckedForecast
from sealcast.agents.forecasters.observation import Observation
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.questions import even_odds_of
from sealcast.protocol.types import CERTAIN, Market
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.user_process import launch

DEFAULT_SECONDS = 600
_IMPORT_SECONDS = 30
_MAX_REPORT = 4 * MEGABYTE
_WORKER = "sealcast.agents.forecasters.worker"


class ForecasterFailed(SealcastError):
    """It raised, crashed or ran out of time."""


class Forecaster(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def model(self) -> str:
        """Empty for a plain function."""

    @property
    def hosts(self) -> set[str]:
        """What it has connected to during backtests, other than a configured model."""

    def forecast(self, observation: Observation, seconds: float) -> CheckedForecast: ...


def load_forecasters(
    reference: str,
    hidden: Sequence[Path] = (),
    seconds: float = DEFAULT_SECONDS,
    *,
    has_evidence: bool = False,
) -> list[Forecaster]:
    """`module:function`, `models.toml` or `models.toml:name`. A wrong one is refused here, before any work.

    In a backtest the forecaster is kept from the `hidden` files, and the JSON files in `hidden` folders.
    """
    if config := config_in(reference):
        from sealcast.agents.forecasters.llm_agent import load_models

        return list(load_models(*config, has_evidence=has_evidence))
    function = IsolatedFunction(reference, hidden)
    function.forecast(Observation.of([], 0, live=not hidden), max(seconds, _IMPORT_SECONDS))
    return [function]


def config_in(reference: str) -> tuple[Path, str | None] | None:
    """The file and the model that `models.toml` or `models.toml:name` names. None for anything else."""
    path, _, name = reference.partition(".toml:")
    if name:
        return Path(f"{path}.toml"), name
    return (Path(reference), None) if reference.endswith(".toml") else None


class IsolatedFunction:
    """Each call gets a new process: it can be stopped when it hangs, and it remembers no other round."""

    model = ""

    def __init__(self, reference: str, hidden: Sequence[Path] = ()) -> None:
        self.name = reference
        self.hosts: set[str] = set()
        self._hidden = [str(path.resolve()) for path in hidden]
        self._known: dict[str, Any] = {}  # by occasion, the answers of an attempt that left failed questions

    def forecast(self, observation: Observation, seconds: float) -> CheckedForecast:
        memory = observation.memory
        occasion, attempt = (memory.occasion, memory.attempt) if memory else ("", 0)
        request = {
            "reference": self.name,
            "hidden": self._hidden,
            "observation": observation.to_json(),
            "known": self._known.get(occasion, {}) if attempt else {},
        }
        run = launch(_WORKER, json.dumps(request).encode(), limit=_MAX_REPORT + 1, seconds=seconds)
        if len(run.reply) > _MAX_REPORT:
            raise BadInput(f"the forecaster's reasoning is over {_MAX_REPORT // MEGABYTE} MB; shorten it")
        last: dict[str, Any] = {}
        for report in map(parse_json, run.reply.split(b"\n")[:-1]):
            if "blocked" in report:
                observation.on_block(report["blocked"])
            elif "paid" in report:
                observation.on_paid(*report["paid"])
            elif "host" in report:
                self.hosts.add(report["host"])
            else:
                last = report
        if "basis_points" in last:
            self._known[occasion] = last["known"]
            gaps, short = (tuple((index, why) for index, why in last[key]) for key in ("gaps", "shortfalls"))
            points, again = tuple(last["basis_points"]), tuple(last["asked_again"])
            return CheckedForecast(points, last["reasoning"], gaps, shortfalls=short, asked_again=again)
        if "bad_input" in last:
            raise BadInput(last["bad_input"])
        if "failure" in last:
            raise ForecasterFailed(f"{self.name} {last['failure']}")
        if run.code is None:
            raise ForecasterFailed(f"{self.name} gave no answer within {seconds:.3g} seconds and was stopped")
        raise ForecasterFailed(f"{self.name} ended without an answer (exit code {run.code})")


def market_echo(markets: Sequence[Market]) -> list[float]:
    """The price that it sees, or even odds where it sees none."""
    pairs = zip(markets, base_rate(markets), strict=True)
    return [even if market.price is None else market.price for market, even in pairs]


def base_rate(markets: Sequence[Market]) -> list[float]:
    return [points / CERTAIN for points in even_odds_of(markets)]


def builtin_forecasters(seed: int = 0) -> dict[str, Callable[[Sequence[Market]], list[float]]]:
    draws = random.Random(f"random agent {seed}")
    return {
        "market-echo": market_echo,
        "base-rate": base_rate,
        "random": lambda markets: [draws.random() for _ in markets],
    }
