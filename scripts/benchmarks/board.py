"""Times a board over a million simulated predictions, beside the same board summed in a plain loop.

Each measurement runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import json
import math
import multiprocessing
import resource
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from sealcast.cli.render.output import print_table
from sealcast.scoring.board import build_board
from sealcast.scoring.ranking import CENTRING_ROUNDS, ERROR_RATE, MIXTURE_RHO
from tests.support.forecasts import happen, predictions, tilt


def league(size, agents):
    random = np.random.default_rng(1)
    price = random.uniform(0.03, 0.97, size // agents).round(6)
    forecasts = tilt(price, 0.85 * random.standard_normal((agents, len(price)))).round(6)
    return predictions(forecasts, price, happen(random, price))


def rows_of(table):
    columns = (table.agent, table.round, table.market, table.price, table.forecast, table.outcome)
    return zip(*(column.tolist() for column in columns), strict=True)


def in_memory(size, agents):
    table = league(size, agents)
    return lambda: build_board(table).to_dict()["agents"][0]["alpha_low"]


def round_variance(rounds):
    """From each round's total alpha and number of predictions."""
    if len(rounds) < CENTRING_ROUNDS:
        return sum(total**2 for total, _ in rounds)
    alpha = sum(total for total, _ in rounds) / sum(count for _, count in rounds)
    return sum((total - count * alpha) ** 2 for total, count in rounds) * len(rounds) / (len(rounds) - 1)


def plain_loop(size, agents):
    """Only alpha and its interval, which is less than a board holds."""
    rows = list(rows_of(league(size, agents)))

    def best_lower_end():
        total, count, floor, by_event = (defaultdict(float) for _ in range(4))
        by_round = defaultdict(lambda: defaultdict(lambda: [0.0, 0]))
        for agent, round_, event, price, forecast, outcome in rows:
            alpha = (price - outcome) ** 2 - (forecast - outcome) ** 2
            total[agent] += alpha
            count[agent] += 1
            by_event[agent, event] += abs(forecast - price)
            sums = by_round[agent][round_]
            sums[0] += alpha
            sums[1] += 1
        for (agent, _), distance in by_event.items():
            floor[agent] += distance**2
        observed = {agent: round_variance(rounds.values()) for agent, rounds in by_round.items()}
        best = max(total, key=total.get)
        spread = max(floor[best], observed[best]) + MIXTURE_RHO
        margin = math.sqrt(spread * math.log(spread / MIXTURE_RHO / ERROR_RATE**2))
        return max((total[best] - margin) / count[best], -1)

    return best_lower_end


def measure(prepare, *arguments):
    job = prepare(*arguments)
    start = time.process_time()
    result = job()
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"cpu_seconds": round(seconds, 2), "peak_mb": round(peak / 2**20), "result": result}


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run(size, agents):
    jobs = {job.__name__: apart(measure, job, size, agents) for job in (in_memory, plain_loop)}
    results = [figures.pop("result") for figures in jobs.values()]
    if not np.allclose(results, results[0], rtol=0, atol=1e-9):
        raise SystemExit(f"the two boards disagree: {results}")
    ratio = jobs["plain_loop"]["cpu_seconds"] / max(jobs["in_memory"]["cpu_seconds"], 0.01)
    return {"predictions": size, "agents": agents, **jobs, "ratio": round(ratio, 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictions", type=int, default=1_000_000)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    runs = [run(arguments.predictions, agents) for agents in (10, 10_000) if agents <= arguments.predictions]
    if arguments.json:
        print(json.dumps({"ratio": min(each["ratio"] for each in runs), "runs": runs}))
        return
    print_table(
        ("Simulated predictions", "Agents", "Job", "CPU seconds", "Peak MB"),
        [
            (f"{each['predictions']:,}", f"{each['agents']:,}", job.replace("_", " "), *each[job].values())
            for each in runs
            for job in ("in_memory", "plain_loop")
        ],
        left={"Job"},
    )
    print(f"A board in memory is {min(each['ratio'] for each in runs)} times as fast as the plain loop.")


if __name__ == "__main__":
    main()
