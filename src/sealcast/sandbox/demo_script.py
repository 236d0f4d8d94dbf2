"""The script of `sealcast demo`: simulated forecasters on simulated markets.

A skilled forecaster sees a market's hidden error through noise. An unskilled one adds noise to the price.
"""

import itertools
import random
from collections.abc import Iterator

from sealcast.agents.forecasters.loading import builtin_forecasters
from sealcast.protocol.scores import brier, to_basis_points, total_error
from sealcast.protocol.types import CERTAIN, LeagueKind
from sealcast.sandbox.script import BUILTIN_AGENTS, Script, ScriptedAgent, ScriptedRound, check_size
from sealcast.venues.simulation import MARKET_ERROR, RULES, SimulatedMarket, shifted, simulate_market

# Standard deviations in log-odds.
SKILLED_NOISES = (0.4, 0.7, 1.0)
TRACKING_NOISE = 0.6

HIDER = "hider"


def demo_script(round_count: int, market_count: int, agent_count: int, seed: int) -> Script:
    check_size([(market_count, agent_count)] * round_count)
    simulated = list(itertools.islice(_simulated_agents(), max(0, agent_count - len(BUILTIN_AGENTS))))
    builtins = dict(list(builtin_forecasters(seed).items())[:agent_count])
    rounds = []
    for first in range(1, round_count * market_count + 1, market_count):
        drawn = [simulate_market(seed, number) for number in range(first, first + market_count)]
        markets = [simulated_market.market for simulated_market in drawn]
        forecasts = {name: forecaster(markets) for name, forecaster in builtins.items()}
        reasoning = {}
        for agent, noise in simulated:
            draws = random.Random(f"agent {seed} {agent.name} {first}")
            forecasts[agent.name] = [_forecast(market, noise, draws) for market in drawn]
            reasoning[agent.name] = f"Simulated reasoning. {agent.description}"
        in_points = {name: [*map(to_basis_points, forecast)] for name, forecast in forecasts.items()}
        rounds.append(ScriptedRound(markets, [market.happened for market in drawn], in_points, reasoning))
    agents = BUILTIN_AGENTS[:agent_count] + [agent for agent, _ in simulated]
    return Script(f"Simulated demo, seed {seed}", RULES, LeagueKind.SIMULATED, agents, rounds)


def alpha_if_revealed(script: Script, name: str) -> float:
    """What the agent would have scored had it opened every entry."""
    gain = predictions = 0
    for scripted in script.rounds:
        truths = tuple(CERTAIN * happened for happened in scripted.outcomes)
        prices = [to_basis_points(market.price or 0) for market in scripted.markets]
        gain += total_error(prices, truths) - total_error(scripted.forecasts[name], truths)
        predictions += len(truths)
    return float(brier(gain, predictions))


def _simulated_agents() -> Iterator[tuple[ScriptedAgent, float | None]]:
    """Each with the noise through which it sees the market's error, or None if it sees nothing."""
    for number in itertools.count(1):
        skilled = ScriptedAgent(f"skilled-{number}", "Sees part of each market's error.", "simulated")
        yield skilled, SKILLED_NOISES[(number - 1) % len(SKILLED_NOISES)]
        if number == 1:
            description = "Tracks the market with noise, and reveals only the rounds that it won."
            yield ScriptedAgent(HIDER, description, "simulated", hides_bad_rounds=True), None
        yield ScriptedAgent(f"noisy-{number}", "Tracks the market with noise.", "simulated"), None


def _forecast(market: SimulatedMarket, noise: float | None, draws: random.Random) -> float:
    if noise is None:
        return shifted(market.price, draws.gauss(0, TRACKING_NOISE))
    trust = MARKET_ERROR**2 / (MARKET_ERROR**2 + noise**2)
    return shifted(market.price, trust * draws.gauss(market.hidden_error, noise))
