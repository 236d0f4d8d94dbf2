"""Plays ways to look skilled without skill against the real board, the standings and the paper engine.

Beside each is an honest agent with an edge of 0.02 over 1,200 questions. Every agent is simulated.
"""

import argparse
import sys
import zlib
from pathlib import Path

import numpy as np

from scripts.benchmarks import _flattery_paper
from scripts.benchmarks._flattery import standings, strategies
from scripts.benchmarks._flattery.play import judge
from scripts.benchmarks._flattery.worlds import Hours
from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import print_json, print_table
from sealcast.local.feeds import read_hourly_prices
from sealcast.scoring.ranking import Ranking

MOST_VERDICTS, MOST_FIRSTS = 0.05, 0.02


def on_the_board(strategy, tries, seed, hours=None):
    """Under today's contract, and under the one before it, which shows what the strategy could do."""
    random, before, now = _random(strategy, seed), [], []
    for _ in range(tries):
        play = strategy.play(random, hours) if strategy.needs_hours else strategy.play(random)
        before.append(judge(play, Ranking.V2))
        now.append(judge(play, Ranking.V3))
    said = [
        strategy.caution in " ".join(e.cautions) for e in now if strategy.caution and (e.verdict or e.first)
    ]
    return _row(
        strategy,
        verdict=np.mean([each.verdict for each in now]),
        first=np.mean([each.first for each in now]),
        verdict_v2=np.mean([each.verdict for each in before]),
        first_v2=np.mean([each.first for each in before]),
        cautioned=np.mean(said) if said else None,
        honest_alpha=np.mean([each.honest_alpha for each in now]),
    )


def in_the_standings(strategy, tries, seed):
    random = _random(strategy, seed)
    return _row(strategy, first=np.mean([strategy.play(random) for _ in range(tries)]))


def _random(strategy, seed):
    """Each strategy's draws are its own, so `--only` changes no figure."""
    return np.random.default_rng([seed, zlib.crc32(strategy.name.encode())])


def _row(strategy, **figures):
    names = ("verdict", "first", "verdict_v2", "first_v2", "cautioned", "honest_alpha")
    row = {name: None if figures.get(name) is None else float(figures[name]) for name in names}
    holds = (row["verdict"] or 0) <= MOST_VERDICTS and row["first"] <= MOST_FIRSTS
    return {"strategy": strategy.name, **row, "is_open": strategy.is_open, "holds": holds}


def run(tries, seed, only="", prices=None):
    chosen = [each for each in strategies.STRATEGIES if only in each.name.lower()]
    hours = Hours(prices) if any(each.needs_hours for each in chosen) else None
    rows = [on_the_board(each, tries, seed, hours) for each in chosen]
    rows += [
        in_the_standings(each, tries, seed) for each in standings.STRATEGIES if only in each.name.lower()
    ]
    paper = _flattery_paper.run(tries, seed) if only in ("", "paper") else []
    return {"tries": tries, "forecasting": rows, "paper": paper}


def show(results):
    shares = {
        "Verdict": "verdict",
        "First": "first",
        "v2: verdict": "verdict_v2",
        "v2: first": "first_v2",
        "Cautioned": "cautioned",
    }
    lines = [
        (
            row["strategy"],
            *("" if row[key] is None else f"{row[key]:.1%}" for key in shares.values()),
            "" if row["holds"] else "open" if row["is_open"] else "FAILS",
        )
        for row in results["forecasting"]
    ]
    if lines:
        heading = f"Simulated, {results['tries']:,} tries each"
        print_table((heading, *shares, ""), lines, left={heading, ""})
        print("\nFirst: it outranks the honest agent. Cautioned: where it worked, the board said how.")
    if paper := results["paper"]:
        print()
        cells = [
            [f"{each:,.2f}" if isinstance(each, float) else each for each in row.values()] for row in paper
        ]
        print_table([key.replace("_", " ").capitalize() for key in paper[0]], cells, left={"Strategy"})


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench flattery", description=__doc__)
    parser.add_argument("--tries", type=whole_number(1, 100_000), default=400)
    parser.add_argument("--seed", type=whole_number(0, 2**32), default=1)
    parser.add_argument("--only", type=str.lower, default="", help="words of a strategy's name, or 'paper'")
    parser.add_argument("--prices", type=Path, help="a coin's hourly prices (default: simulated)")
    add_json(parser)
    arguments = parser.parse_args()
    prices = arguments.prices and list(read_hourly_prices(arguments.prices)[0].values())
    results = run(arguments.tries, arguments.seed, arguments.only, prices)
    if not (rows := results["forecasting"] + results["paper"]):
        parser.error(f"no strategy has {arguments.only!r} in its name")
    (print_json if arguments.json else show)(results)
    return int(not all(row["holds"] or row.get("is_open") for row in rows))


if __name__ == "__main__":
    sys.exit(main())
