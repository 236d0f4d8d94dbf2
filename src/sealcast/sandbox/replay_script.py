"""The script of `sealcast replay`: past rounds, with their own forecasters, the built-ins and backtests."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sealcast.agents.forecasters.backtest import forecast_as_of
from sealcast.agents.forecasters.loading import Forecaster, builtin_forecasters
from sealcast.protocol.identity import MAX_LABEL
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import LeagueKind
from sealcast.sandbox.script import BUILTIN_AGENTS, Script, ScriptedAgent, ScriptedRound, check_size
from sealcast.support.text import encodable
from sealcast.venues.past import PastRound

RULES = "Past markets, replayed with synthetic times. The baseline is the price that the source recorded."


@dataclass
class Backtested:
    """What went wrong for a forecaster under backtest, each with its round's name."""

    name: str
    failures: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Replay:
    script: Script
    unanswered: Counter[str]  # by agent, the markets that took the baseline
    backtests: list[Backtested]


def replay_script(
    rounds: Sequence[PastRound], forecasters: Sequence[Forecaster], seed: int, progress: Callable[[str], None]
) -> Replay:
    agents = {agent.name: agent for agent in BUILTIN_AGENTS}
    authors = [dict.fromkeys(name for past in each.markets for name in past.answers) for each in rounds]
    everywhere = len(agents) + len(forecasters)
    check_size(
        [(len(each.markets), everywhere + len(names)) for each, names in zip(rounds, authors, strict=True)]
    )
    backtests = [
        Backtested(_enrol(agents, f.name, "A forecaster under backtest.", f.model)) for f in forecasters
    ]
    every_author = dict.fromkeys(author for names in authors for author in names)
    names = {author: _enrol(agents, author, "Its published forecasts, replayed.") for author in every_author}

    builtins, prices = builtin_forecasters(seed), _price_points(rounds)
    scripted = []
    unanswered: Counter[str] = Counter()
    for each, entrants in zip(rounds, authors, strict=True):
        markets = [past.market for past in each.markets]
        forecasts = {name: [*map(to_basis_points, builtin(markets))] for name, builtin in builtins.items()}
        reasoning = {}
        for author in entrants:
            forecasts[names[author]] = [
                to_basis_points(past.answers[author])
                if author in past.answers
                else to_basis_points(past.market.price or 0)
                for past in each.markets
            ]
            unanswered[names[author]] += sum(author not in past.answers for past in each.markets)
        for forecaster, report in zip(forecasters, backtests, strict=True):
            progress(f"Asking {report.name} about {each.name}")
            answer = forecast_as_of(forecaster, markets, each.cutoff or 0, prices)
            forecasts[report.name], reasoning[report.name] = list(answer.basis_points), answer.reasoning
            unanswered[report.name] += len(answer.failures)
            report.failures += [f"{each.name}: {why}" for why in dict.fromkeys(answer.failures.values())]
            report.blocked += [f"{each.name}: {what}" for what in answer.blocked]
        scripted.append(
            ScriptedRound(markets, [past.happened for past in each.markets], forecasts, reasoning)
        )
    script = Script(
        "Replay of past markets", RULES, LeagueKind.RETROSPECTIVE, list(agents.values()), scripted
    )
    return Replay(script, +unanswered, backtests)


def _enrol(agents: dict[str, ScriptedAgent], wanted: str, description: str, model: str = "") -> str:
    """Adds an agent under a name that is free and fits on chain."""
    name, number = encodable(wanted, MAX_LABEL), 1
    while name in agents:
        number += 1
        name = f"{encodable(wanted, MAX_LABEL - 8)} ({number})"
    agents[name] = ScriptedAgent(name, description, encodable(model, MAX_LABEL))
    return name


def _price_points(rounds: Sequence[PastRound]) -> dict[bytes, list[tuple[int, float]]]:
    """Every dated price of each market. The as-of layer drops those after a round's cutoff."""
    points: dict[bytes, list[tuple[int, float]]] = {}
    for past in (past for each in rounds for past in each.markets):
        if past.priced_at is not None and past.market.price is not None:
            points.setdefault(past.market.id, []).append((past.priced_at, past.market.price))
    return {market_id: sorted(known) for market_id, known in points.items()}
