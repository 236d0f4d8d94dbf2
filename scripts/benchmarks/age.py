"""What a league on its own chain costs at a year's age, beside the same league at a day's.

One league has a round a day, ten agents and paper accounts. The other is a price league with a round an hour
and two agents. `_aged.py` says how their past is made. Memory and CPU are of all their processes, from /proc.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from scripts.benchmarks._aged import age_league, age_price_league, quick_sender
from sealcast.chain.calls import Call
from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from sealcast.local.lasting_chain import lasting_chain

BLOCKS = 1000
BUSY_SECONDS = 40
STORES_A_SLOT = Call(None, bytes.fromhex("425f55"), "a contract that stores the time")
LEAGUES = {
    "accounts": lambda folder, days: folder.exists() or age_league(folder, days, paper=True),
    "prices": age_price_league,
}


def usage(pid):
    """CPU seconds and megabytes of a process and all below it."""
    below = defaultdict(list)
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            below[int(fields[1])].append((int(path.parent.name), fields))
    family = [each for siblings in below.values() for each in siblings if each[0] == pid]
    for member, _ in family:
        family += below[member]
    ticks = sum(int(each) for _, fields in family for each in fields[11:15])
    pages = sum(int(fields[21]) for _, fields in family)
    return ticks / os.sysconf("SC_CLK_TCK"), pages * resource.getpagesize() / 1e6


def chain_cpu_ms(folder):
    """For a block with one transaction, with no other part running. It counts each new Anvil too."""
    before = sum(os.times()[:4])
    with lasting_chain(folder / "league-data/chain.sqlite") as chain:
        send = quick_sender(chain)
        for _ in range(BLOCKS):
            send(STORES_A_SLOT)
            chain.look_after()
    return round(1000 * (sum(os.times()[:4]) - before) / BLOCKS, 1)


@contextmanager
def up(folder, has_accounts):
    """Yields once everything is on show, with how long each part took and the most memory until then."""
    command = [
        sys.executable,
        "-m",
        "sealcast",
        "up",
        folder,
        "--port",
        "0",
        "--json",
        "--log-level",
        "error",
    ]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            figures, peak = {"ready_seconds": time.monotonic() - started}, 0
            paths = {"accounts_seconds": "/v1/paper/board"} if has_accounts else {}
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as http:
                for name, path in (paths | {"dashboard_seconds": "/api/v1/board"}).items():
                    while not http.get(path).is_success:
                        peak = max(peak, usage(process.pid)[1])
                        time.sleep(0.5)
                    figures[name] = time.monotonic() - started
                yield process.pid, http, figures | {"peak_memory_mb": peak}
        finally:
            process.terminate()


def while_busy(pid, http):
    """A request each second keeps every part awake, and each second then has a block."""

    def block():
        call = {"jsonrpc": "2.0", "id": 1, "method": "eth_blockNumber"}
        return int(http.post("/rpc", json=call).json()["result"], 16)

    first, (cpu_before, peak) = block(), usage(pid)
    for _ in range(BUSY_SECONDS):
        http.get("/v1/rounds").raise_for_status()
        time.sleep(1)
        peak = max(peak, usage(pid)[1])
    return 1000 * (usage(pid)[0] - cpu_before) / (block() - first), peak


def seconds_to_verify_accounts(url):
    started = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "sealcast", "paper", "verify", url], check=True, capture_output=True
    )
    return time.monotonic() - started


def measure(folder, has_accounts):
    # The first start fills the copies that a league which had really run would have already.
    with up(folder, has_accounts) as (_, _, first):
        pass
    with up(folder, has_accounts) as (pid, http, figures):
        figures["league_cpu_ms_a_block"], peak = while_busy(pid, http)
        figures["peak_memory_mb"] = max(figures["peak_memory_mb"], peak)
        http.get("/healthz").raise_for_status()
        if has_accounts:
            figures["paper_verify_seconds"] = seconds_to_verify_accounts(str(http.base_url))
    figures["first_start_seconds"] = first["dashboard_seconds"]
    figures["chain_cpu_ms_a_block"] = chain_cpu_ms(folder)
    return {name: round(value, 1) for name, value in figures.items()}


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench age", description=__doc__)
    parser.add_argument("--days", type=whole_number(2, 3650), default=365, help="default: 365")
    parser.add_argument("--league", choices=LEAGUES, help="only this one")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the leagues here, and use them again")
    add_json(parser)
    arguments, results = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for league in [arguments.league] if arguments.league else LEAGUES:
            for days in (1, arguments.days):
                name = f"{league}-{days}d"
                note(f"making and measuring {name}")
                LEAGUES[league](folder := (arguments.keep or Path(scratch)) / name, days)
                results[name] = measure(folder, league == "accounts")
    if arguments.json:
        print_json(results)
    else:
        names = dict.fromkeys(name for figures in results.values() for name in figures)
        rows = [[name, *(figures.get(name, "") for figures in results.values())] for name in names]
        print_table(["figure", *results], rows, left=["figure"])


if __name__ == "__main__":
    main()
