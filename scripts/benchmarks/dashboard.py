"""Times the dashboard's pages for 10,000 simulated agents, beside the same pages for 100.

Both leagues fill every page, so a ratio near 1 means that a page's cost doesn't grow with the league.
Then it times pages of two long tables, beside the same pages of tables a hundredth as long.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from sealcast.cli.render.output import print_table
from tests.support.crowd import MARKETS, crowd, dashboard_of
from tests.support.dashboard import dashboard_for, served

BASELINE_AGENTS = 100
REPEATS = 15
# A page, with its table's forecasters and questions, and those of its baseline.
TABLE_PAGES = {
    "an agent's page, of 200,000 questions": ("/agents/agent-1", (5, 200_000), (5, 2000)),
    "/questions, with 5,000 forecasters": ("/questions", (5000, 200), (50, 200)),
}


def paths(agents, rounds):
    return {
        "leaderboard": "/",
        "last page": f"/?page={agents // 50}",
        "window and category": "/?window=7d&category=sports",
        "search": "/?q=model-1",
        "agent": "/agents/agent-7",
        "round": f"/rounds/{rounds}",
        "entry": f"/rounds/{rounds}/entries/agent-7",
        "question": f"/questions/r{rounds}m1",
        "question search": "/questions?q=question+3",
        "verification": "/verification",
        "paper ranking": "/paper",
        "paper book": "/paper/books/agent-7",
        "board as JSON": "/api/v1/board",
    }


def milliseconds(web, path):
    """Until the whole page has come, any loading page included."""
    start = time.perf_counter()
    while (reply := web.get(path)).status_code == 503:
        time.sleep(0.05)
    reply.raise_for_status()
    return 1000 * (time.perf_counter() - start)


def measure(agents, rounds):
    history = crowd(agents, rounds)
    start = time.process_time()
    dashboard = dashboard_of(history)
    preparing = time.process_time() - start
    with served(dashboard) as web:
        pages = {
            name: {
                "first_ms": round(milliseconds(web, path), 1),
                "median_ms": round(statistics.median(milliseconds(web, path) for _ in range(REPEATS)), 1),
                "kilobytes": round(len(web.get(path).content) / 1000),
            }
            for name, path in paths(agents, rounds).items()
        }
    size = {"agents": agents, "predictions": agents * rounds * MARKETS}
    return size | {"prepare_cpu_seconds": round(preparing, 2), "pages": pages}


def write_table(path, agents, questions):
    chance = np.random.default_rng(1)
    prices = chance.uniform(0.1, 0.9, questions).round(3)
    ends = [f"{price},{int(chance.random() < price)}" for price in prices.tolist()]
    with path.open("w") as file:
        file.write("forecaster,question,forecast,market_price,outcome\n")
        for agent in range(agents):
            forecasts = np.clip(prices + chance.normal(0, 0.1, questions), 0, 1).round(4).tolist()
            file.writelines(f"agent-{agent},Question {n}?,{p},{ends[n]}\n" for n, p in enumerate(forecasts))
    return path


def table_visits(path, size):
    """CPU seconds of the server and the client together. The board has been visited, as a visitor would."""
    with (
        tempfile.TemporaryDirectory() as folder,
        served(dashboard_for(write_table(Path(folder) / "table.csv", *size))) as web,
    ):
        web.get("/").raise_for_status()
        seconds = []
        for _ in range(1 + REPEATS):
            start = time.process_time()
            web.get(path).raise_for_status()
            seconds.append(time.process_time() - start)
    return {"first": round(seconds[0], 3), "later": round(statistics.median(seconds[1:]), 3)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if arguments.agents < BASELINE_AGENTS or arguments.rounds < 1:
        parser.error(f"it takes at least {BASELINE_AGENTS} agents and one round")
    small, large = (measure(agents, arguments.rounds) for agents in (BASELINE_AGENTS, arguments.agents))
    small_total, large_total = (sum(p["median_ms"] for p in run["pages"].values()) for run in (small, large))
    ratio = round(large_total / small_total, 2)
    tables = {
        name: {"large": table_visits(path, size), "baseline": table_visits(path, baseline)}
        for name, (path, size, baseline) in TABLE_PAGES.items()
    }
    if arguments.json:
        print(json.dumps({"ratio": ratio, "baseline": small, "large": large, "tables": tables}))
        return
    print_table(
        ("Page", f"ms, {small['agents']:,} agents", f"ms, {large['agents']:,} agents", "First visit", "kB"),
        [
            (name, small["pages"][name]["median_ms"], page["median_ms"], page["first_ms"], page["kilobytes"])
            for name, page in large["pages"].items()
        ],
        left={"Page"},
    )
    print(
        f"With {large['predictions']:,} simulated predictions, pages take {ratio} times as long. "
        f"Taking in a change costs {large['prepare_cpu_seconds']} s of CPU, in the background.\n"
    )
    print_table(
        ("CPU seconds", "First visit", "Later visits", "Baseline's first", "Baseline's later"),
        [(name, *run["large"].values(), *run["baseline"].values()) for name, run in tables.items()],
        left={"CPU seconds"},
    )


if __name__ == "__main__":
    main()
