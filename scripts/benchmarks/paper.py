"""`paper run` and `paper rank` on simulated tables, each beside a bare loop over the same file."""

import argparse
import csv
import json
import math
import tempfile
import time
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from random import Random

from sealcast.paper.ranking.board import rank_file
from sealcast.paper.runs.results import RunsBoard, runs_board
from sealcast.paper.runs.runner import run_spec
from sealcast.paper.runs.spec import read_spec

SYMBOLS, DAYS, AGENTS, TRADES = 20, 1259, 1_000, 1_000_000
STRATEGIES = ["buy-and-hold", "momentum", "random"]


def write_bars(path: Path, random: Random) -> None:
    closes = dict.fromkeys(["INDEX", *(f"SIM{number}" for number in range(SYMBOLS))], 100.0)
    lines = ["date,symbol,open,high,low,close,volume"]
    for step in range(DAYS):
        day = date(2020, 1, 6) + timedelta(days=step // 5 * 7 + step % 5)
        for symbol, last in closes.items():
            close = closes[symbol] = last * math.exp(random.gauss(0, 0.015))
            prices = ",".join(f"{price:.2f}" for price in (last, max(last, close), min(last, close), close))
            lines.append(f"{day},{symbol},{prices},{random.randrange(10**7)}")
    path.write_text("\n".join(lines))


def write_trades(path: Path, random: Random) -> None:
    lines = ["agent,venue,status,pnl,time"]
    for _ in range(TRADES):
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + random.randrange(10**7)))
        lines.append(f"agent-{random.randrange(AGENTS)},spot,closed,{random.gauss(0, 50):.2f},{when}")
    path.write_text("\n".join(lines))


def bare_buy_and_hold(path: Path) -> float:
    """Floats, one strategy, no checks and no record."""
    shares, values = {}, defaultdict(float)
    with path.open() as file:
        for row in csv.DictReader(file):
            if row["symbol"] != "INDEX":
                close = float(row["close"])
                values[row["date"]] += shares.setdefault(row["symbol"], 100_000 / SYMBOLS / close) * close
    return values[max(values)]


def bare_sums(path: Path) -> dict[str, float]:
    totals = defaultdict(float)
    with path.open() as file:
        for row in csv.DictReader(file):
            totals[row["agent"]] += float(row["pnl"])
    return totals


def full_run(folder: Path, cadence: str, cost_bps: int) -> RunsBoard:
    spec = folder / "spec.toml"
    terms = {"bars": "bars.csv", "benchmark": "INDEX", "fill": "close", "strategies": STRATEGIES}
    terms |= {"cadence": cadence, "cost_bps": cost_bps, "simulated": True}
    spec.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in terms.items()))
    return runs_board(run_spec(read_spec(spec), folder / "records"))


def timed(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    as_json = parser.parse_args().json
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), Random(1)
        write_bars(folder / "bars.csv", random)
        write_trades(folder / "trades.csv", random)
        expected, bare_run = timed(bare_buy_and_hold, folder / "bars.csv")
        board, monthly = timed(full_run, folder, "monthly", 0)
        _, daily = timed(full_run, folder, "daily", 5)
        totals, bare_rank = timed(bare_sums, folder / "trades.csv")
        ranking, ranked = timed(rank_file, folder / "trades.csv", "all")

    held = next(run for run in board.runs if run.name == "buy-and-hold")
    assert math.isclose(held.final_value, expected) and all(run.valid for run in board.runs)
    assert all(math.isclose(a.realized_pnl, totals[a.name], abs_tol=1e-6) for a in ranking.agents)
    figures = {
        "monthly_cpu_seconds": monthly,
        "daily_cpu_seconds": daily,
        "bare_run_cpu_seconds": bare_run,
        "ratio": monthly / bare_run,
        "rank_cpu_seconds": ranked,
        "bare_rank_cpu_seconds": bare_rank,
        "rank_ratio": ranked / bare_rank,
    }
    if as_json:
        print(json.dumps({"symbols": SYMBOLS, "days": DAYS, "trades": TRADES, **figures}))
        return
    print(f"Simulated: {len(STRATEGIES)} strategies, {SYMBOLS} symbols, {DAYS:,} days; {TRADES:,} trades")
    for label, figure in figures.items():
        print(f"{label:24}{figure:8.2f}")


if __name__ == "__main__":
    main()
