"""Times the dashboard's pages for 10,000 simulated agents, beside the same pages for 100.

Both leagues fill every page, so a ratio near 1 means that a page's cost doesn't grow with the league.
"""

import argparse
import json
import statistics
import time

from sealcast.cli.render.output import print_table
from tests.support.crowd import MARKETS, crowd, dashboard_of
from tests.support.dashboard import served

BASELINE_AGENTS = 100
REPEATS = 15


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
    if arguments.json:
        print(json.dumps({"ratio": ratio, "baseline": small, "large": large}))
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
        f"Taking in a change to the league costs {large['prepare_cpu_seconds']} s of CPU, in the background."
    )


if __name__ == "__main__":
    main()
