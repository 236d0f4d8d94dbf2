"""The script of `sealcast replay`: past rounds, with their own forecasters, the built-ins and backtests."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sealcast.agents.forecast import NOT_ANSWERED, CheckedForecast, reasons_text
from sealcast.agents.forecasters.backtest import forecast_as_of
from sealcast.agents.forecasters.loading import Forecaster, builtin_forecasters, market_echo
from sealcast.protocol.identity import MAX_LABEL
from sealcast.protocol.rounds import MAX_HORIZON
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import LeagueKind
from sealcast.sandbox.past_rounds import deadline_of
from sealcast.sandbox.script import BUILTIN_AGENTS, Script, ScriptedAgent, ScriptedRound, check_size
from sealcast.support.text import encodable
from sealcast.support.times import DAY
from sealcast.venues.past import PastRound

RULES = "Past markets, replayed at their own dates. The baseline is the price that the source recorded."
EVEN_ODDS_RULES = (
    "Past questions, replayed at their own dates. None has a price, so the baseline is even odds."
)
_LONGEST_LIFE = MAX_HORIZON - DAY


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
    """The rounds either all have prices or all lack them, since a league has one baseline."""
    is_priced = rounds[0].is_priced
    # With no price to echo, market-echo would only repeat base-rate.
    agents = {agent.name: agent for agent in BUILTIN_AGENTS if is_priced or agent.name != "market-echo"}
    builtins = {name: builtin for name, builtin in builtin_forecasters(seed).items() if name in agents}
    check_size(
        [(len(each.markets), len(agents) + len(forecasters) + len(each.forecasters)) for each in rounds]
    )
    backtests = [
        Backtested(_enrol(agents, f.name, "A forecaster under backtest.", f.model)) for f in forecasters
    ]
    models = {author: model for each in rounds for author, model in each.forecasters.items()}
    names = {
        author: _enrol(agents, author, "Published forecasts, replayed.", model)
        for author, model in models.items()
    }

    prices, scripted = _price_points(rounds), []
    unanswered: Counter[str] = Counter()
    for each in rounds:
        markets = [past.market for past in each.markets]
        answers = {name: CheckedForecast(_in_points(builtin(markets))) for name, builtin in builtins.items()}
        answers |= {names[author]: _published(each, author) for author in each.forecasters}
        for forecaster, report in zip(forecasters, backtests, strict=True):
            progress(f"Asking {report.name} about {each.name}")
            answer = forecast_as_of(forecaster, markets, each.cutoff or 0, prices)
            answers[report.name] = CheckedForecast(
                answer.basis_points, answer.reasoning, (*answer.failures.items(),)
            )
            reasons = dict.fromkeys(why for why in answer.failures.values() if why != NOT_ANSWERED)
            report.failures += [f"{each.name}: {why}" for why in reasons]
            report.blocked += [f"{each.name}: {what}" for what in answer.blocked]
        unanswered.update({name: len(answer.fallbacks) for name, answer in answers.items()})
        scripted.append(_scripted(each, answers))
    name, rules = ("Replay of past markets", RULES) if is_priced else ("Replay at even odds", EVEN_ODDS_RULES)
    script = Script(name, rules, LeagueKind.RETROSPECTIVE, list(agents.values()), scripted)
    return Replay(script, +unanswered, backtests)


def _published(past: PastRound, author: str) -> CheckedForecast:
    prices = market_echo([each.market for each in past.markets])
    given = [each.answers.get(author, price) for each, price in zip(past.markets, prices, strict=True)]
    reasons = {index: each.reasons.get(author, "") for index, each in enumerate(past.markets)}
    gaps = [(index, NOT_ANSWERED) for index, each in enumerate(past.markets) if author not in each.answers]
    return CheckedForecast(_in_points(given), reasons_text(reasons), tuple(gaps))


def _in_points(probabilities: Sequence[float]) -> tuple[int, ...]:
    return tuple(map(to_basis_points, probabilities))


def _scripted(past: PastRound, answers: Mapping[str, CheckedForecast]) -> ScriptedRound:
    """On chain a market ends when it resolved. That hints at its outcome, so no forecaster was shown it."""
    deadline = deadline_of(past)
    ends = [min(each.resolved_at or 0, deadline + _LONGEST_LIFE) if deadline else 0 for each in past.markets]
    return ScriptedRound(
        markets=[replace(each.market, end=end) for each, end in zip(past.markets, ends, strict=True)],
        outcomes=[each.happened for each in past.markets],
        forecasts={name: list(answer.basis_points) for name, answer in answers.items()},
        reasoning={name: answer.reasoning for name, answer in answers.items()},
        answered={name: answer.answered for name, answer in answers.items() if answer.fallbacks},
        deadline=deadline,
    )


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
