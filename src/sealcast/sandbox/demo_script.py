"""The script of `sealcast demo`: simulated forecasters on simulated markets.

A skilled forecaster sees a market's hidden error through noise. An unskilled one adds noise to the price.
"""

import itertools
import random
from collections.abc import Iterator

from sealcast.agents.forecasters.loading import builtin_forecasters, market_echo
from sealcast.protocol.scores import brier, to_basis_points, total_error
from sealcast.protocol.types import CERTAIN, LeagueKind
from sealcast.sandbox.script import BUILTIN_AGENTS, Script, ScriptedAgent, ScriptedRound, check_size
from sealcast.venues.simulation import GROUPED_KINDS, MARKET_ERROR, RULES, SimulatedQuestion, simulate_round

# Standard deviations in log-odds.
SKILLED_NOISES = (0.4, 0.7, 1.0)
TRACKING_NOISE = 0.6

HIDER = "hider"


def demo_script(round_count: int, market_count: int, agent_count: int, seed: int) -> Script:
    check_size([(market_count, agent_count)] * round_count)
    simulated = list(itertools.islice(_simulated_agents(), max(0, agent_count - len(BUILTIN_AGENTS))))
    builtins = dict(list(builtin_forecasters(seed).items())[:agent_count])
    rounds = []
    for index in range(round_count):
        drawn = simulate_round(seed, index, market_count, [GROUPED_KINDS[index % len(GROUPED_KINDS)]])
        markets = [market for question in drawn for market in question.markets]
        forecasts = {name: forecaster(markets) for name, forecaster in builtins.items()}
        reasoning = {}
        for agent, noise in simulated:
            draws = random.Random(f"agent {seed} {agent.name} {index * market_count + 1}")
            forecasts[agent.name] = [leg for question in drawn for leg in _forecast(question, noise, draws)]
            reasoning[agent.name] = f"Simulated reasoning. {agent.description}"
        in_points = {name: [*map(to_basis_points, forecast)] for name, forecast in forecasts.items()}
        outcomes = [happened for question in drawn for happened in question.outcomes]
        rounds.append(ScriptedRound(markets, outcomes, in_points, reasoning))
    agents = BUILTIN_AGENTS[:agent_count] + [agent for agent, _ in simulated]
    return Script(f"Simulated demo, seed {seed}", RULES, LeagueKind.SIMULATED, agents, rounds)


def alpha_if_revealed(script: Script, name: str) -> float:
    """What the agent would have scored had it opened every entry."""
    gain = predictions = 0
    for scripted in script.rounds:
        truths = tuple(CERTAIN * happened for happened in scripted.outcomes)
        prices = [*map(to_basis_points, market_echo(scripted.markets))]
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


def _forecast(question: SimulatedQuestion, noise: float | None, draws: random.Random) -> list[float]:
    if noise is None:
        return question.shifted([draws.gauss(0, TRACKING_NOISE) for _ in question.hidden_errors])
    trust = MARKET_ERROR**2 / (MARKET_ERROR**2 + noise**2)
    return question.shifted([trust * draws.gauss(error, noise) for error in question.hidden_errors])
