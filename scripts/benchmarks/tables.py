"""Times `score` on simulated forecasts, beside the few lines of polars or pandas that give only each Brier.

A file's figure is a whole process's, imports included. A frame's is the call's alone. Each is the least of
several tries.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from sealcast.cli.render.output import print_table

# Each is a program's text, so that its process imports no more than it needs.
WRITE = """
import sys, numpy as np, polars as pl
path, shape, rows, agents = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
random, markets = np.random.default_rng(1), rows // agents
price = random.uniform(0.03, 0.97, markets).round(4)
market = np.tile(np.arange(markets), agents)
forecast = np.clip(price[market] + random.normal(0, 0.1, len(market)), 0, 1)
table = pl.DataFrame({
    "forecaster": pl.Series([f"a{n}" for n in range(agents)]).gather(np.repeat(np.arange(agents), markets)),
    "round": market // 7,
    "condition_id": pl.Series([f"0x{n:064x}" for n in range(markets)]).gather(market),
    "market_price": price[market],
    "forecast": forecast if shape == "timed" else forecast.round(6),
    "outcome": (random.random(markets) < price).astype(np.int8)[market],
})
if shape == "timed":
    moments = pl.Series(1_767_225_600_000 + random.integers(0, 10**10, len(market))).cast(pl.Datetime("ms"))
    table = table.drop("round").with_columns(forecast_time=moments)
if shape == "choices":
    table = table.with_columns(
        condition_id=pl.Series(market // 4), option=pl.Series(list("ABCD")).gather(market % 4),
        round=pl.Series(market // 28), outcome=pl.Series(market % 4 == market // 4 % 3).cast(pl.Int8),
    ).with_columns(forecast=((pl.col("forecast") + 0.01) / (pl.col("forecast") + 0.01).sum().over(
        "forecaster", "condition_id")).round(6))
if shape == "shuffled":
    table = table.sample(fraction=1, shuffle=True, seed=1)
table.write_parquet(path) if path.endswith("parquet") else table.write_csv(path)
"""
POLARS = """
import json, sys, polars as pl
table = (pl.read_parquet if sys.argv[1].endswith("parquet") else pl.read_csv)(sys.argv[1])
briers = table.group_by("forecaster").agg(((pl.col("forecast") - pl.col("outcome")) ** 2).mean())
print(json.dumps({"agents": [{"name": name, "brier": brier} for name, brier in briers.rows()]}))
"""
FRAME = """
import json, sys, time, pandas, sealcast
frame, score = pandas.read_parquet(sys.argv[1]), sealcast.score
start = time.process_time()
if sys.argv[2] == "pandas":
    briers = ((frame.forecast - frame.outcome) ** 2).groupby(frame.forecaster).mean()
else:
    briers = score(frame).set_index("name").brier
seconds = time.process_time() - start
print(json.dumps({"seconds": seconds, "agents": [{"name": n, "brier": b} for n, b in briers.items()]}))
"""
HELP = "import argparse; argparse.ArgumentParser().parse_args()"
# By name: the file's kind, its shape, its count of agents, and its rows as a multiple of --rows.
CASES = {
    "csv": ("csv", "plain", 10, 1),
    "parquet": ("parquet", "plain", 10, 1),
    "frame": ("parquet", "plain", 10, 1),
    "csv, 10,000 agents": ("csv", "plain", 10_000, 1),
    "csv, shuffled": ("csv", "shuffled", 10, 1),
    "csv, every time and forecast distinct": ("csv", "timed", 10, 1),
    "csv, choices": ("csv", "choices", 10, 1),
    "csv, large": ("csv", "plain", 10, 10),
    "parquet, large": ("parquet", "plain", 10, 10),
    "csv, large and shuffled": ("csv", "shuffled", 10, 10),
    "csv, small": ("csv", "plain", 10, 1 / 5000),
    "help": ("", "", 0, 0),
}


def once(words):
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit("a measured program failed")
    report = json.loads(output) if output.startswith(b"{") else {"agents": []}
    peak = round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**20)
    # A child starts with this process's peak, which hides a smaller one.
    is_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = report.get("seconds", usage.ru_utime + usage.ru_stime)
    return seconds, peak if is_own else None, {each["name"]: each["brier"] for each in report["agents"]}


def prepare(name, rows, folder):
    """The baseline's name, and then our program and the baseline's."""
    kind, shape, agents, _ = CASES[name]
    if name == "help":
        return "argparse", [["-m", "sealcast", "--help"], ["-c", HELP, "--help"]]
    path = Path(folder) / f"forecasts.{kind}"
    subprocess.run([sys.executable, "-c", WRITE, path, shape, str(rows), str(min(agents, rows))], check=True)
    if name == "frame":
        return "pandas", [["-c", FRAME, path, each] for each in ("sealcast", "pandas")]
    return "polars", [["-m", "sealcast", "score", path, "--json"], ["-c", POLARS, path]]


def measure(name, rows, tries, folder):
    rows = math.ceil(rows * CASES[name][-1])
    library, programs = prepare(name, rows, folder)
    runs = [[once(words) for words in programs] for _ in range(tries)]
    ours, theirs = (min(each, key=lambda run: run[0]) for each in zip(*runs, strict=True))
    if ours[2].keys() != theirs[2].keys() or any(abs(ours[2][n] - theirs[2][n]) > 1e-9 for n in ours[2]):
        raise SystemExit(f"{name}: the Brier scores disagree with those of {library}")
    return {
        "input": name,
        "rows": rows,
        "cpu_seconds": round(ours[0], 3),
        "peak_mb": ours[1],
        "baseline": library,
        "baseline_cpu_seconds": round(theirs[0], 3),
        "baseline_peak_mb": theirs[1],
        "times_baseline": round(ours[0] / theirs[0], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--only", action="append", choices=CASES, metavar="INPUT")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure(name, arguments.rows, arguments.tries, folder) for name in arguments.only or CASES]
    if arguments.json:
        print(json.dumps({"runs": runs}))
        return
    headers = (
        "Simulated input",
        "Rows",
        "CPU seconds",
        "Peak MB",
        "Baseline",
        "Its seconds",
        "Its MB",
        "Ratio",
    )
    print_table(
        headers,
        [["" if cell is None else cell for cell in each.values()] for each in runs],
        left={"Simulated input", "Baseline"},
    )


if __name__ == "__main__":
    main()
