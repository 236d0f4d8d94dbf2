"""A league written out in advance, ready to be played on a local chain."""

from dataclasses import dataclass, field

from sealcast.protocol.types import LeagueKind, Market


@dataclass(frozen=True)
class ScriptedAgent:
    name: str
    description: str
    model: str = ""
    hides_bad_rounds: bool = False


@dataclass(frozen=True)
class ScriptedRound:
    markets: list[Market]  # their prices become the baseline; their ids and ends are replaced by local ones
    outcomes: list[bool]
    forecasts: dict[str, list[int]]  # basis points, by the names of those who enter
    reasoning: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Script:
    name: str
    rules: str
    kind: LeagueKind
    agents: list[ScriptedAgent]
    rounds: list[ScriptedRound]


BUILTIN_AGENTS = [
    ScriptedAgent("market-echo", "Says the price that it sees.", "built-in"),
    ScriptedAgent("base-rate", "Says 50% every time.", "built-in"),
    ScriptedAgent("random", "Draws uniformly from a seeded generator.", "built-in"),
]
