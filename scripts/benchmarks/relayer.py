"""A burst of signed commits through `sealcast relayer`, timed until the last is mined.

The baseline sends one transaction a commit with web3's `transact`, one after another, without waiting for
receipts. The node signs for it, which flatters it. Relayer, Anvil and load share one machine, over loopback.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from sealcast.chain.logs.log import Log
from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from sealcast.contracts.binding import artifact
from sealcast.contracts.events import decode_event
from sealcast.protocol.envelope import HEADER_SIZE
from sealcast.protocol.packing import ENTRY_SIZE, pack_commits
from sealcast.protocol.signing import sign_commit
from sealcast.protocol.types import Opening
from sealcast.protocol.wire import CommitRequest
from tests.support.league import address, key_of, played_league
from tests.support.polygon_node import PolygonNode
from tests.support.relayer import RelayerProcess

MARKETS = 7
ENVELOPE_SIZE = HEADER_SIZE + 64 + 2 * MARKETS
PATIENCE = 60
# The limits stay on, so that their cost is measured, but are set above the load.
LIMITS = ("--rate", 1e6, "--round-gas", 10**12, "--new-addresses", 10**6, "--daily-cap", 10**6)


def signed_commits(league, round_, group, count):
    """Nothing can read an envelope before its beacon, so random bytes of the true size stand in."""
    chance, commits = random.Random(group), []
    for number in range(count):
        forecast = tuple(chance.randrange(10_001) for _ in range(MARKETS))
        opening = Opening(forecast, chance.randbytes(32), chance.randbytes(32))
        key, envelope = key_of(f"{group} {number}"), chance.randbytes(ENVELOPE_SIZE)
        commits.append(sign_commit(key, league.arena.domain, round_, opening, envelope))
    return commits


def wait_until_mined(league, first_block, count):
    seen, give_up = 0, time.monotonic() + PATIENCE
    while seen < count and time.monotonic() < give_up:
        if (head := league.rpc.number("eth_blockNumber")) < first_block:
            time.sleep(0.02)
            continue
        query = {"address": league.arena.address, "fromBlock": hex(first_block), "toBlock": hex(head)}
        logs = league.rpc.call("eth_getLogs", query)
        seen += sum(len(decode_event(Log.from_rpc(log)).entries) // ENTRY_SIZE for log in logs)
        first_block = head + 1


def missing(league, round_, commits):
    entries = league.history().rounds[round_.id].entries
    landed = {(entry.agent, entry.commitment, entry.envelope) for entry in entries.values()}
    return sum((commit.agent, commit.commitment, commit.envelope) not in landed for commit in commits)


def http_request(commit):
    body = json.dumps(CommitRequest.of(commit).to_json()).encode()
    head = "POST /v1/commits HTTP/1.1\r\nHost: relayer\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


async def post_all(url, requests, connections):
    """On bare sockets: an HTTP library would use more of the machine than the relayer does."""
    place, waiting, statuses, delays = urlsplit(url), iter(requests), Counter(), []

    async def one_connection():
        reader, writer = await asyncio.open_connection(place.hostname, place.port)
        for request in waiting:
            started = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.lower().partition(b"content-length:")[2].split()[0]))
            statuses[int(head.split()[1])] += 1
            delays.append(time.perf_counter() - started)
        writer.close()

    await asyncio.gather(*(one_connection() for _ in range(connections)))
    return statuses, sorted(delays)


def stop_and_measure(process):
    """Its peak memory in MB, and its CPU seconds, start-up included."""
    process.terminate()
    usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return peak, usage.ru_utime + usage.ru_stime


def measure_relayer(league, round_, count, connections, database, node_url):
    with (
        tempfile.TemporaryDirectory() as folder,
        # It starts before the load is built, since a child's peak memory begins at its parent's.
        RelayerProcess(
            league,
            Path(folder, "log"),
            "--database",
            database or Path(folder, "queue.sqlite"),
            *LIMITS,
            rpc_urls=[node_url],
        ) as relayer,
    ):
        commits = signed_commits(league, round_, "relayed", count)
        requests = [http_request(commit) for commit in commits]
        first_block, started = league.rpc.block().number + 1, time.perf_counter()
        statuses, delays = asyncio.run(post_all(relayer.url, requests, connections))
        accepting = time.perf_counter() - started
        wait_until_mined(league, first_block, statuses[202])
        seconds = time.perf_counter() - started
        memory, cpu = stop_and_measure(relayer.process)
    return {
        "commits": count,
        "connections": connections,
        "accepted": statuses[202],
        "lost": missing(league, round_, commits),
        "transactions": len(league.history().rounds[round_.id].batches),
        "seconds": round(seconds, 2),
        "per_second": round(count / seconds, 1),
        "accepted_per_second": round(count / accepting, 1),
        "median_reply_ms": round(1000 * delays[len(delays) // 2]),
        "slowest_percent_reply_ms": round(1000 * delays[len(delays) * 99 // 100]),
        "peak_memory_mb": round(memory),
        "cpu_seconds": round(cpu, 1),
    }


def measure_baseline(league, round_, count):
    from web3 import Web3

    commits, payer = signed_commits(league, round_, "one by one", count), league.operator.address
    node = Web3(Web3.HTTPProvider(league.chain.url)).eth
    arena, started = node.contract(league.arena.address, abi=artifact("Arena").abi), time.perf_counter()
    for commit in commits:
        last = arena.functions.commit(round_.id, pack_commits([commit])).transact({"from": payer})
    node.wait_for_transaction_receipt(last, poll_latency=0.02)
    seconds = time.perf_counter() - started
    if lost := missing(league, round_, commits):
        note(f"the baseline lost {lost:,} commits, which are counted as if they had landed")
    return count / seconds


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench relayer", description=__doc__)
    parser.add_argument("--commits", type=whole_number(1, 100_000), default=10_000)
    parser.add_argument("--connections", type=whole_number(1, 900), default=256)
    parser.add_argument("--baseline-commits", type=whole_number(1, 10_000), default=1000)
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL database, in place of SQLite")
    parser.add_argument("--polygon", action="store_true", help="behind a node with Polygon's fees and limits")
    add_json(parser)
    arguments = parser.parse_args()

    with played_league(frozen_at=None) as league, PolygonNode(league.chain.url) as node:
        rounds = [league.open(MARKETS) for _ in range(2)]
        league.chain.fund(address("relayer"))
        league.rpc.call("evm_setIntervalMining", 1)
        node_url = node.url if arguments.polygon else league.chain.url
        note(f"relaying {arguments.commits:,} commits")
        result = measure_relayer(
            league, rounds[0], arguments.commits, arguments.connections, arguments.database, node_url
        )
        note(f"sending {arguments.baseline_commits:,} commits one by one")
        baseline = measure_baseline(league, rounds[1], arguments.baseline_commits)
    result |= {"baseline_per_second": round(baseline, 1), "ratio": round(result["per_second"] / baseline, 1)}
    if arguments.json:
        print_json(result)
    else:
        print_table(["figure", "value"], result.items(), left=["figure"])
    return 1 if result["lost"] else 0


if __name__ == "__main__":
    sys.exit(main())
