"""How fast live paper accounts take orders, and how fast a stranger replays a long log of them."""

import argparse
import asyncio
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import httpx
from btclib_secp256k1 import recovery
from loky import cpu_count

from scripts.benchmarks.relayer import post_all, stop_and_measure
from sealcast.cli.render import output
from sealcast.contracts.order_anchor import OrderAnchor
from sealcast.local.anvil import local_chain
from sealcast.local.feeds import simulated_prices
from sealcast.paper.accounts.client import PaperClient
from sealcast.paper.accounts.orders import Entry, Order
from sealcast.paper.accounts.rules import UNIT
from sealcast.paper.accounts.verify import verify_accounts
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.signing import address_of_key, sign_digest
from sealcast.support.database import open_database
from tests.support.league import key_of
from tests.support.paper_accounts import FAR, Floor
from tests.support.waiting import eventually

ACCOUNTS, CONNECTIONS, ORDERS_AN_ANCHOR, ROUND_SECONDS = 1000, 64, 4000, 27
# Each account goes through these in turn, so that nearly all of them fill.
CYCLE = (
    {"action": "buy", "size": UNIT // 100},
    {"action": "long", "size": 20 * UNIT, "leverage": 20, "stop_loss": 1000 * UNIT},
    {"action": "sell", "size": UNIT // 100, "limit": 1000 * UNIT},
    {"action": "close"},
)


def signed_orders(terms, count):
    keys = [key_of(f"trader {number}") for number in range(ACCOUNTS)]
    traders, draws = [(address_of_key(key), key) for key in keys], random.Random(1)
    for number in range(count):
        turn, place = divmod(number, ACCOUNTS)
        account, key = traders[place]
        own = {"account": account, "id": draws.randbytes(8).hex(), "expires": FAR, "reason": "momentum"}
        order = Order(symbol="BTC", **own, **CYCLE[turn % len(CYCLE)])
        yield order, to_hex(sign_digest(key, order.digest(terms)))


def http_request(order, signature):
    body = json.dumps({"order": order.model_dump(), "signature": signature}).encode()
    head = "POST /v1/paper/orders HTTP/1.1\r\nHost: paper\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def seconds_to_recover(signed):
    """The bare cost of checking one signature, in the library that Sealcast uses."""
    started = time.process_time()
    for digest, signature, parity in signed:
        recovery.recover(digest, signature, parity)
    return (time.process_time() - started) / len(signed)


def plain_intake(requests, location):
    """Orders a second for a loop with no HTTP and no rules, which checks a signature and commits a row."""
    signature = recovery.sign(digest := keccak(b"baseline"), digest)
    with open_database(location) as database:
        database.run("CREATE TABLE plain (sequence BIGINT PRIMARY KEY, request BLOB)")
        started = time.perf_counter()
        for sequence, request in enumerate(requests):
            recovery.recover(digest, *signature)
            database.run("INSERT INTO plain VALUES (?, ?)", sequence, request)
        return len(requests) / (time.perf_counter() - started)


def measure_intake(count, folder, database):
    with local_chain(block_time=1, flags=["--mixed-mining"]) as chain:
        floor = Floor(chain, "bench", database or folder / "paper.sqlite", price=60_000)
        # All come from one client, so its limit is raised. Each account's stays as it is by default.
        with (
            floor.served_by_a_process("--rate", "1e6", "--log-level", "warning") as (process, url),
            PaperClient(url) as client,
        ):
            requests = [http_request(*each) for each in signed_orders(client.info().terms, count)]
            started = time.perf_counter()
            statuses, delays = asyncio.run(post_all(url, requests, CONNECTIONS))
            seconds = time.perf_counter() - started
            eventually(lambda: client.board().entries == statuses[202])
            is_verified = verify_accounts(client, chain.rpc).verified
            memory, cpu = stop_and_measure(process)
    if statuses[202] != count or not is_verified:
        raise SystemExit(f"the server answered {dict(statuses)}, and verified is {is_verified}")
    return {
        "orders": count,
        "per_second": round(count / seconds),
        "median_reply_ms": round(1000 * delays[len(delays) // 2]),
        "cpu_seconds": round(cpu, 1),
        "peak_memory_mb": round(memory),
        "baseline_per_second": round(plain_intake(requests[:2000], database or folder / "plain.sqlite")),
    }


def write_history(floor, orders, prices):
    """Adds to a real log with its anchors on chain. A round of simulated prices follows each anchor."""
    with floor.serving():
        terms, log = floor.exchange.terms, floor.exchange.log
        anchors, server = (
            OrderAnchor(floor.chain.rpc, terms.anchor, terms.server),
            floor.chain.account(terms.server),
        )
        while batch := list(islice(orders, ORDERS_AN_ANCHOR)):
            last = [log.append(Entry(order=order, signature=signed)) for order, signed in batch][-1].result()
            server.transact(anchors.anchor(last.head, last.sequence))
            floor.pass_time(ROUND_SECONDS)
            floor.writer.transact(floor.feed.write(next(prices)))
        floor.pass_time()


def memory_of(pid):
    """In MB, together with its children."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = [map(int, line.split()) for line in listing.splitlines()]
    return sum(size for own, parent, size in rows if pid in (own, parent)) * 1024 / 1e6


def run_verify(url, node, folder):
    """The whole command, as a stranger runs it. The baseline is sampled meanwhile, under the same load."""
    command = [sys.executable, "-m", "sealcast", "paper", "verify", url, "--rpc", node, "--json"]
    signed = [(digest := keccak(bytes(number)), *recovery.sign(digest, digest)) for number in range(500)]
    started, before, peak, samples = time.perf_counter(), children_cpu(), 0, []
    with (
        (folder / "verified.json").open("wb") as result,
        subprocess.Popen(command, stdout=result, env=os.environ | {"SEALCAST_HOME": str(folder)}) as process,
    ):
        while process.poll() is None:
            peak = max(peak, memory_of(process.pid))
            samples.append(seconds_to_recover(signed))
            time.sleep(1)
    check = json.loads((folder / "verified.json").read_bytes())
    return check, {
        "verify_cpu_seconds": round(children_cpu() - before, 1),
        "signatures_alone_cpu_seconds": round(statistics.mean(samples) * check["entries"], 1),
        "verify_seconds": round(time.perf_counter() - started, 1),
        "verify_peak_memory_mb": round(peak),
    }


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def started_server(floor):
    """Once it has served its board."""
    with floor.served_by_a_process("--log-level", "warning") as (process, url):
        while httpx.get(f"{url}/v1/paper/board", trust_env=False, timeout=60).is_error:
            time.sleep(0.25)
        yield process, url


def measure_start(floor, name):
    started = time.perf_counter()
    with started_server(floor) as (process, _):
        seconds, memory = time.perf_counter() - started, memory_of(process.pid)
        _, cpu = stop_and_measure(process)
    figures = {"cpu_seconds": round(cpu, 1), "seconds": round(seconds, 1), "memory_mb": round(memory)}
    return {f"{name}_{figure}": value for figure, value in figures.items()}


def measure_replay(count, folder):
    """A restart plays on from a checkpoint. A verifier fetches the whole log, and checks each signature."""
    with local_chain(frozen_at=1_700_000_000) as chain:
        floor = Floor(chain, "bench", folder / "long.sqlite", price=60_000)
        with floor.serving():
            orders, prices = (
                signed_orders(floor.exchange.terms, count),
                simulated_prices(1, step=ROUND_SECONDS),
            )
        # The checkpoint is about as old as one gets.
        write_history(floor, islice(orders, round(count * 0.976)), prices)
        write_history(floor, orders, prices)
        restart = measure_start(floor, "restart")
        with open_database(floor.database) as database:
            database.run("DELETE FROM paper_checkpoint")
        whole = measure_start(floor, "start_with_no_checkpoint")
        with started_server(floor) as (_, url):
            check, verifying = run_verify(url, chain.url, folder)
    if not check["verified"] or check["entries"] != count:
        raise SystemExit(
            f"{check['entries']} entries were replayed: {check['failures'] + check['unchecked']}"
        )
    decided = check["board"]["decided"]
    return {"orders": count, "decided_trades": decided, "cores": cpu_count(), **restart, **whole, **verifying}


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench accounts", description=__doc__)
    parser.add_argument("--sent", type=int, default=10_000, help="orders to send (default: 10000)")
    parser.add_argument("--replayed", type=int, default=1_000_000, help="orders to replay (default: 1000000)")
    parser.add_argument("--database", help="an empty PostgreSQL database's URL (default: SQLite)")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    arguments, figures = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as folder:
        if arguments.sent:
            figures["intake"] = measure_intake(arguments.sent, Path(folder), arguments.database)
        if arguments.replayed:
            figures["replay"] = measure_replay(arguments.replayed, Path(folder))
    if arguments.json:
        output.print_json(figures)
    else:
        rows = [
            [part, name, f"{value:,}"] for part, found in figures.items() for name, value in found.items()
        ]
        output.print_table(["part", "figure", "value"], rows, left={"part", "figure"})


if __name__ == "__main__":
    main()
