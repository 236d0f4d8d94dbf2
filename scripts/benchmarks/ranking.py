"""Simulates the ranking contracts: how often no edge gets a verdict, and how soon a real one does.

Every agent is simulated, and is looked at after each of its rounds. The allowance for rounds that move
together is left out, so a real board gives correlated agents fewer verdicts. `flattery` plays against that.
"""

import argparse
import json
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sealcast.cli.render.output import print_table
from sealcast.scoring import inference
from sealcast.scoring.ranking import ERROR_RATE, Ranking
from sealcast.scoring.report import Timeline
from sealcast.scoring.totals import score, sum_by
from tests.support.forecasts import happen, predictions, simulate

EDGE, POWER, BOARD, SWARM = 0.02, 0.8, 10, 5000
ADDRESSES, ROUNDS_AN_ADDRESS = 20, 20
_LEVELS = np.linspace(-5, 5, 2001)
_NORMAL = [NormalDist().cdf(level) for level in _LEVELS]


def independent(random, rounds, markets, edge=0.0):
    forecast, price, truth = simulate(random, rounds * markets, edge)
    return predictions(forecast, price, happen(random, truth), markets)


def correlated(random, rounds, markets):
    """Within a round, departures have a correlation of 0.5, and so have outcomes. No label says so."""

    def within_rounds():
        shared = random.standard_normal(rounds).repeat(markets)
        return (shared + random.standard_normal(rounds * markets)) / np.sqrt(2)

    forecast, price, truth = simulate(random, rounds * markets, noise=within_rounds())
    return predictions(forecast, price, np.interp(within_rounds(), _LEVELS, _NORMAL) < truth, markets)


def longshot(random, rounds, markets):
    """Copies the market, but in each round says 0 on a market priced 0.02 whose true chance is 0.01."""
    price = random.uniform(0.03, 0.97, rounds * markets)
    forecast, truth = price.copy(), price.copy()
    price[::markets], forecast[::markets], truth[::markets] = 0.02, 0, 0.01
    return predictions(forecast, price, happen(random, truth), markets)


def hiding(random, rounds, markets):
    """Correlated, and never reveals a round in which its alpha was under -0.25."""
    table = correlated(random, rounds, markets)
    return replace(table, forfeited=(sum_by(table.round, score(table).alpha) < -0.25 * markets)[table.round])


NO_EDGE = {
    "independent, 7 markets": (independent, 200, 7),
    "correlated, 7 markets": (correlated, 200, 7),
    "correlated, 45 markets": (correlated, 100, 45),
    "longshot": (longshot, 200, 7),
    "hiding its worst rounds": (hiding, 200, 7),
}


class Paths(NamedTuple):
    """By agent and round."""

    log_e_values: np.ndarray
    leaves_zero: np.ndarray


def play(random, agents, strategy, *settings):
    """Each ranking's view of the same agents."""
    # Contracts that differ only in what they do with e-values and ranks share their paths.
    alike = {
        each: next(r for r in Ranking if _variance_rules(r) == _variance_rules(each)) for each in Ranking
    }
    paths = {ranking: [] for ranking in alike.values()}
    for _ in range(agents):
        table = strategy(random, *settings)
        for ranking, found in paths.items():
            running = Timeline(table, score(table, ranking), ranking).running()
            total = running.total_alpha
            # A forfeit is a real loss, so only an interval above zero would be a false claim.
            strays = (total if table.forfeited.any() else np.abs(total)) > inference.boundary(
                running.floored_variance
            )
            found.append((inference.log_e_value(total, running.verdict_variance), strays))
    return {each: Paths(*map(np.array, zip(*paths[alike[each]], strict=True))) for each in Ranking}


def _variance_rules(ranking):
    return ranking.settings.centres_rounds, ranking.settings.shares_stakes


def weights(ranking, first_deadlines):
    return inference.error_shares(len(first_deadlines), first_deadlines, ranking)


def ever_a_verdict(log_e_values, ranking, first_deadlines=None):
    """On one board, at any look. Nobody passes at a look at which every e-value is under 1 / ERROR_RATE."""
    looks = log_e_values.T[log_e_values.max(axis=0) >= -np.log(ERROR_RATE)]
    shares = inference.error_shares(len(log_e_values), first_deadlines, ranking)
    return any(inference.verdicts(look, shares, ranking).any() for look in looks)


def false_verdicts(random, agents, name):
    figures = {}
    for ranking, paths in play(random, agents, *NO_EDGE[name]).items():
        boards = paths.log_e_values.reshape(agents // BOARD, BOARD, -1)
        figures[ranking] = {
            "interval leaves zero": paths.leaves_zero.any(axis=1).mean(),
            "alone in a table": np.mean([ever_a_verdict(path[None], ranking) for path in paths.log_e_values]),
            "ten in a league": np.mean([ever_a_verdict(each, ranking, [0] * BOARD) for each in boards]),
            "ten in a table": np.mean([ever_a_verdict(each, ranking) for each in boards]),
        }
    return figures


def one_after_another(random, people):
    """Each person has a league to themselves, and starts a new address whenever the last did not pass."""
    figures = {}
    for ranking, paths in play(random, people * ADDRESSES, correlated, ROUNDS_AN_ADDRESS, 45).items():
        passed = []
        for addresses in paths.log_e_values.reshape(people, ADDRESSES, -1):
            # While one address plays, the earlier ones keep their last e-values.
            boards = [
                np.vstack([addresses[:now, -1:].repeat(ROUNDS_AN_ADDRESS, axis=1), addresses[now]])
                for now in range(ADDRESSES)
            ]
            passed.append(any(ever_a_verdict(each, ranking, range(len(each))) for each in boards))
        figures[ranking] = np.mean(passed)
    return figures


def predictions_for_power(random, agents):
    """The first count at which POWER of the agents with a real edge have a verdict. No rival has an edge."""
    ten = [1] * BOARD
    # The deadline of each entrant's first round. The agent is the last.
    leagues = {
        "among the first ten": (7, ten),
        "the same, and 5,000 addresses enter later": (7, [2] * SWARM + ten),
        "the same, and 5,000 addresses entered earlier": (7, [0] * SWARM + ten),
        "the 100th entrant": (7, range(100)),
        "among the first ten, 45 markets a round": (45, ten),
    }
    played = {
        markets: play(random, agents, independent, 4500 // markets, markets, EDGE) for markets in (7, 45)
    }
    figures = {}
    for name, (markets, deadlines) in leagues.items():
        figures[name] = {}
        for ranking, paths in played[markets].items():
            bar = -np.log(ERROR_RATE * weights(ranking, deadlines)[-1])
            is_enough = (paths.log_e_values >= bar).mean(axis=0) >= POWER
            figures[name][ranking] = markets * (int(is_enough.argmax()) + 1) if is_enough.any() else None
    return figures


def run(agents):
    random = np.random.default_rng(5)
    return {
        "agents": agents,
        "no_edge": {name: false_verdicts(random, agents, name) for name in NO_EDGE},
        "one_after_another": one_after_another(random, agents // BOARD),
        "power": predictions_for_power(random, agents // 4),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=400, help="of ten agents, for each strategy")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    results = run(BOARD * arguments.boards)
    if arguments.json:
        print(json.dumps(results))
        return
    rows = [
        (name, test, *(f"{figures[ranking][test]:.1%}" for ranking in Ranking))
        for name, figures in results["no_edge"].items()
        for test in figures[Ranking.V2]
    ]
    tried = (f"{results['one_after_another'][ranking]:.1%}" for ranking in Ranking)
    rows.append(("correlated, 45 markets", f"{ADDRESSES} addresses in turn", *tried))
    print_table(("Simulated, with no edge", "Ever", *Ranking), rows, left={"Simulated, with no edge", "Ever"})
    print()
    heading = f"Simulated predictions for {POWER:.0%} power at an edge of {EDGE}"
    print_table(
        (heading, *Ranking), [(name, *each.values()) for name, each in results["power"].items()], {heading}
    )


if __name__ == "__main__":
    main()
