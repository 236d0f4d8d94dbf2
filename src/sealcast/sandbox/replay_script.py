"""The script of `sealcast replay`: past rounds, with their own forecasters, the built-ins and backtests."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sealcast.agents.forecast import NOT_ANSWERED, CheckedForecast, reasons_text
from sealcast.agents.forecasters.loading import builtin_forecasters, market_echo
from sealcast.history.model import ASKED_AGAIN, PACKED_RULES
from sealcast.protocol.identity import MAX_LABEL
from sealcast.protocol.rounds import MAX_HORIZON
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import LeagueKind
from sealcast.sandbox.backtests import Backtests, is_blind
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
    """How a forecaster under backtest did. What went wrong comes with its round's name."""

    name: str
    blind: bool
    answered: int = 0  # markets, as is `failed`
    failed: int = 0
    asked_again: int = 0  # of those answered, how many rest on a later attempt
    failures: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Replay:
    """The last two fill up as the script is played."""

    script: Script
    unanswered: Counter[str]  # by agent, the markets that took the baseline
    backtests: list[Backtested]


def replay_script(rounds: Sequence[PastRound], seed: int, backtests: Backtests | None = None) -> Replay:
    """The rounds either all have prices or all lack them, since a league has one baseline.

    It waits for no backtest: the chain takes each round's answers when it gets there.
    """
    is_priced, forecasters = rounds[0].is_priced, backtests.forecasters if backtests else ()
    # With no price to echo, market-echo would only repeat base-rate.
    agents = {agent.name: agent for agent in BUILTIN_AGENTS if is_priced or agent.name != "market-echo"}
    builtins = {name: builtin for name, builtin in builtin_forecasters(seed).items() if name in agents}
    check_size(
        [(len(each.markets), len(agents) + len(forecasters) + len(each.forecasters)) for each in rounds]
    )
    again = ASKED_AGAIN if backtests and backtests.ask_again else ""
    about = f"A forecaster under backtest.{again}"
    reports = [
        Backtested(_enrol(agents, each.name, about, each.model), is_blind(each)) for each in forecasters
    ]
    models = {author: model for each in rounds for author, model in each.forecasters.items()}
    names = {
        author: _enrol(agents, author, "Published forecasts, replayed.", model)
        for author, model in models.items()
    }

    scripted, unanswered = list[ScriptedRound](), Counter[str]()
    for each in rounds:
        markets = [past.market for past in each.markets]
        answers = {name: CheckedForecast(_in_points(builtin(markets))) for name, builtin in builtins.items()}
        answers |= {names[author]: _published(each, author) for author in each.forecasters}
        forfeits = frozenset(names[author] for author in each.forfeits)
        scripted.append(_with_answers(_scripted(each, forfeits), answers, unanswered))

    def with_backtests(place: int) -> ScriptedRound:
        past, answers = rounds[place], {}
        for report, answer in zip(reports, backtests.answers(past) if backtests else (), strict=True):
            answers[report.name] = forecast = answer.forecast
            report.answered += sum(forecast.answered)
            report.failed += len(forecast.failures)
            report.asked_again += len(forecast.asked_again)
            reasons = dict.fromkeys(why for _, why in forecast.failures)
            report.failures += [f"{past.name}: {why}" for why in reasons]
            report.blocked += [f"{past.name}: {what}" for what in answer.blocked]
        return _with_answers(scripted[place], answers, unanswered)

    name, rules = ("Replay of past markets", RULES) if is_priced else ("Replay at even odds", EVEN_ODDS_RULES)
    if all(each.is_packed for each in rounds):
        rules = PACKED_RULES
    cast = list(agents.values())
    script = Script(name, rules + again, LeagueKind.RETROSPECTIVE, cast, scripted, with_backtests)
    return Replay(script, unanswered, reports)


def _published(past: PastRound, author: str) -> CheckedForecast:
    prices = market_echo([each.market for each in past.markets])
    given = [each.answers.get(author, price) for each, price in zip(past.markets, prices, strict=True)]
    reasons = {index: each.reasons.get(author, "") for index, each in enumerate(past.markets)}
    gaps = [(index, NOT_ANSWERED) for index, each in enumerate(past.markets) if author not in each.answers]
    return CheckedForecast(_in_points(given), reasons_text(reasons), tuple(gaps))


def _in_points(probabilities: Sequence[float]) -> tuple[int, ...]:
    return tuple(map(to_basis_points, probabilities))


def _scripted(past: PastRound, forfeits: frozenset[str]) -> ScriptedRound:
    """On chain a market ends when it resolved. That hints at its outcome, so no forecaster was shown it."""
    deadline = deadline_of(past)
    ends = [min(each.resolved_at or 0, deadline + _LONGEST_LIFE) if deadline else 0 for each in past.markets]
    return ScriptedRound(
        markets=[replace(each.market, end=end) for each, end in zip(past.markets, ends, strict=True)],
        outcomes=[each.happened for each in past.markets],
        forecasts={},
        deadline=deadline,
        forfeits=forfeits,
    )


def _with_answers(
    scripted: ScriptedRound, answers: Mapping[str, CheckedForecast], unanswered: Counter[str]
) -> ScriptedRound:
    with_gaps = {
        name: each for name, each in answers.items() if each.fallbacks and name not in scripted.forfeits
    }
    unanswered.update({name: len(each.fallbacks) for name, each in with_gaps.items()})
    return replace(
        scripted,
        forecasts=scripted.forecasts | {name: list(each.basis_points) for name, each in answers.items()},
        reasoning=scripted.reasoning | {name: each.reasoning for name, each in answers.items()},
        answered=scripted.answered | {name: each.answered for name, each in with_gaps.items()},
    )


def _enrol(agents: dict[str, ScriptedAgent], wanted: str, description: str, model: str = "") -> str:
    """Adds an agent under a name that is free and fits on chain."""
    name, number = encodable(wanted, MAX_LABEL), 1
    while name in agents:
        number += 1
        name = f"{encodable(wanted, MAX_LABEL - 8)} ({number})"
    agents[name] = ScriptedAgent(name, description, encodable(model, MAX_LABEL))
    return name
