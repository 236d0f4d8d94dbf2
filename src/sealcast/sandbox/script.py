"""A league written out in advance, ready to be played on a local chain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sealcast.errors import BadInput
from sealcast.protocol.types import LeagueKind, Market

MAX_ROUNDS = 2_000
MAX_ENTRIES = 200_000
MAX_PREDICTIONS = 2_000_000


@dataclass(frozen=True)
class ScriptedAgent:
    name: str
    description: str
    model: str = ""
    hides_bad_rounds: bool = False


@dataclass(frozen=True)
class ScriptedRound:
    markets: list[Market]  # their prices become the baseline; the venue gives them new ids
    outcomes: list[bool]
    forecasts: dict[str, list[int]]  # basis points, by the names of those who enter
    reasoning: dict[str, str] = field(default_factory=dict)
    answered: dict[str, list[bool]] = field(default_factory=dict)  # only of those who left gaps
    deadline: int | None = None  # without one, it is a day after the round before. Deadlines never fall.
    forfeits: frozenset[str] = frozenset()  # those who send no envelope, and never reveal


@dataclass(frozen=True)
class Script:
    name: str
    rules: str
    kind: LeagueKind
    agents: list[ScriptedAgent]
    rounds: list[ScriptedRound]
    # Gives the round at a place with all of its entries, where some are still being made. It may wait.
    completed: Callable[[int], ScriptedRound] | None = None


BUILTIN_AGENTS = [
    ScriptedAgent("market-echo", "Says the price that it sees.", "built-in"),
    ScriptedAgent("base-rate", "Says even odds every time.", "built-in"),
    ScriptedAgent("random", "Draws uniformly from a seeded generator.", "built-in"),
]


def check_size(rounds: Sequence[tuple[int, int]]) -> None:
    """Each round is given as its numbers of markets and of entries."""
    sizes = (
        ("rounds", len(rounds), MAX_ROUNDS),
        ("entries", sum(entries for _, entries in rounds), MAX_ENTRIES),
        ("predictions", sum(markets * entries for markets, entries in rounds), MAX_PREDICTIONS),
    )
    for what, size, limit in sizes:
        if size > limit:
            raise BadInput(f"that makes {size:,} {what}, and a local chain takes at most {limit:,}")
