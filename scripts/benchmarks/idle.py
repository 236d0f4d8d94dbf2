"""The RPC requests of a whole league in which nothing is happening, and how fast it acts at a deadline.

`sealcast up` runs on an Anvil that poses as Amoy, with a block every two seconds and a proxy that counts each
call. One round is open and one waits for its outcomes. The baseline is the same league run as `operator run`,
`relayer` and `serve`, with their defaults.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from sealcast import Agent
from sealcast.chain.networks import AMOY
from sealcast.chain.paced import RESTING_SECONDS
from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from sealcast.contracts.deployment import Deployment
from sealcast.history.reader import LeagueReader
from sealcast.league import DEPLOYMENT
from sealcast.league.folder import Wishes, write_folder
from sealcast.local.anvil import local_chain
from sealcast.support.service import wait_until
from sealcast.support.times import HOUR
from tests.support.league import key_of
from tests.support.operated import place_preset_contracts
from tests.support.rpc_proxy import RpcProxy

ENTRIES = 9
BEFORE_DEADLINE = 40  # seconds at which they start
SETTLING = 12


@contextmanager
def service(folder, *words):
    """Yields its ready line."""
    command = [sys.executable, "-m", "sealcast", *words, "--port", "0", "--json"]
    with (folder / "log").open("a") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=log, text=True)
    try:
        line = process.stdout.readline()
        assert line, (folder / "log").read_text()
        yield json.loads(line)
    finally:
        process.terminate()
        process.communicate()


@contextmanager
def together(folder):
    with service(folder, "up", "--skip-checks") as ready:
        yield ready["url"]


@contextmanager
def apart(folder):
    with (
        service(folder, "operator", "run"),
        service(folder, "serve"),
        service(
            folder, "relayer", "--keystore", "keys/relayer.json", "--archive", "league-data/archive"
        ) as ready,
    ):
        yield ready["relayer"]


PASSWORD = "only for this run"


def timed_entry(url, folder, name):
    """Seconds from sealing it until the relayer shows it on chain."""
    with (
        mock.patch.dict(os.environ, SEALCAST_PRIVATE_KEY=key_of(name).hex()),
        Agent(relayer=url, home=folder / "agents") as agent,
    ):
        [round_] = agent.rounds()
        started = time.monotonic()
        agent.commit([market.price for market in round_.markets], round_)
        return time.monotonic() - started


def play(chain, node, folder, services, seconds):
    """Takes the newest round past its deadline and its end, and then only counts."""
    with services(folder) as url:
        reader = LeagueReader(chain.rpc, Deployment.load(folder / DEPLOYMENT).arena)
        round_ = [*reader.refresh().rounds.values()][-1].round
        deadline = round_.schedule.commit_deadline
        chain.travel_to(deadline - BEFORE_DEADLINE)
        time.sleep(2)
        entry_seconds = statistics.median(timed_entry(url, folder, name) for name in range(ENTRIES))
        wait_until(lambda: reader.refresh().rounds[round_.id].baseline, "the baseline")
        chain.travel_to(round_.schedule.end + HOUR)
        wait_until(lambda: time.sleep(1) or round_.id + 1 in reader.refresh().rounds, "the next round")
        time.sleep(SETTLING)
        before = node.requests.copy()
        time.sleep(seconds)
        counted = node.requests - before
        return {
            "requests_per_hour": round(counted.total() * HOUR / seconds),
            "entry_seconds": round(entry_seconds, 2),
            "baseline_seconds": reader.refresh().rounds[round_.id].baseline.time - deadline,
            "requests": dict(counted),
        }


def measure(seconds):
    with ExitStack() as stack:
        flags = ["--chain-id", str(AMOY.chain_id), "--mixed-mining"]
        chain = stack.enter_context(local_chain(block_time=2, flags=flags))
        place_preset_contracts(chain, AMOY)
        node = stack.enter_context(RpcProxy(chain.url))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for address in write_folder(folder, Wishes("Idle", "amoy"), PASSWORD).values():
            chain.fund(address)
        rows = "".join(f"q{number},Will number {number} come up?,50%,1h\n" for number in range(21))
        (folder / "questions.csv").write_text("id,question,prior,end\n" + rows)
        config = folder / "league.toml"
        config.write_text(config.read_text().replace("markets = 3", "markets = 7"))
        variables = {
            "SEALCAST_RPC": node.url,
            "SEALCAST_KEYSTORE_PASSWORD": PASSWORD,
            "SEALCAST_CACHE": str(folder),
        }
        stack.enter_context(mock.patch.dict(os.environ, variables))
        note(f"counting for {seconds} seconds under `up`")
        result = play(chain, node, folder, together, seconds)
        note(f"counting for {RESTING_SECONDS} seconds with the services apart")
        baseline = play(chain, node, folder, apart, RESTING_SECONDS)
    return result | {f"apart_{name}": value for name, value in baseline.items()}


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench idle", description=__doc__)
    about = f"how many of its {RESTING_SECONDS}-second rests to count over (default: 3)"
    parser.add_argument("--rests", type=whole_number(1, 1000), default=3, help=about)
    add_json(parser)
    arguments = parser.parse_args()

    result = measure(arguments.rests * RESTING_SECONDS)
    if arguments.json:
        print_json(result)
    else:
        print_table(
            ["figure", "value"], [row for row in result.items() if type(row[1]) is not dict], left=["figure"]
        )


if __name__ == "__main__":
    main()
