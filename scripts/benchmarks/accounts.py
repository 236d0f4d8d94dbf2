"""How fast live paper accounts take orders, and how fast a stranger replays a long log of them."""

import argparse
import asyncio
import json
import random
import resource
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from coincurve import PrivateKey
from loky import ProcessPoolExecutor, cpu_count

from scripts.benchmarks.relayer import post_all, stop_and_measure
from sealcast.cli.render import output
from sealcast.contracts.order_anchor import Anchor
from sealcast.paper.accounts.client import PaperClient
from sealcast.paper.accounts.documents import LOG_PAGE, board_of
from sealcast.paper.accounts.orders import Entry, Order, PinnedFeed, Terms, next_head
from sealcast.paper.accounts.replay import News, Replay, Tick
from sealcast.paper.accounts.rules import UNIT
from sealcast.paper.accounts.verify import replay_log, verify_accounts
from sealcast.protocol.primitives import ZERO_ADDRESS, to_hex
from sealcast.protocol.signing import address_of_key, recover_signer, sign_digest
from sealcast.sandbox.anvil import local_chain
from sealcast.sandbox.feeds import simulated_prices
from tests.support.league import key_of
from tests.support.paper_accounts import FAR, Floor
from tests.support.relayer import eventually

ACCOUNTS, CONNECTIONS, ORDERS_AN_ANCHOR, ROUND_SECONDS = 1000, 64, 500, 27
FEEDS = {"BTC": PinnedFeed(address=ZERO_ADDRESS, phase=1)}
TERMS = Terms(chain_id=1, anchor=ZERO_ADDRESS, server=ZERO_ADDRESS, feeds=FEEDS)
# Each account goes through these in turn, so that nearly all of them fill.
CYCLE = (
    {"action": "buy", "size": UNIT // 100},
    {"action": "long", "size": 20 * UNIT, "leverage": 20, "stop_loss": 1000 * UNIT},
    {"action": "sell", "size": UNIT // 100, "limit": 1000 * UNIT},
    {"action": "close"},
)


def signed_orders(terms, count):
    keys = [key_of(f"trader {number}") for number in range(ACCOUNTS)]
    traders, draws = [(address_of_key(key), PrivateKey(key)) for key in keys], random.Random(1)
    for number in range(count):
        turn, place = divmod(number, ACCOUNTS)
        account, key = traders[place]
        own = {"account": account, "id": draws.randbytes(8).hex(), "expires": FAR, "reason": "momentum"}
        order = Order(symbol="BTC", **own, **CYCLE[turn % len(CYCLE)])
        raw = key.sign_recoverable(order.digest(terms), hasher=None)
        yield order, to_hex(raw[:64] + bytes([raw[64] + 27]))


def http_request(order, signature):
    body = json.dumps({"order": order.model_dump(), "signature": signature}).encode()
    head = "POST /v1/paper/orders HTTP/1.1\r\nHost: paper\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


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
    }


def write_log(path, count):
    """Returns what the chain would say of it: a round of simulated prices follows each anchor."""
    head, anchors, ticks, prices = TERMS.hash, [], [], simulated_prices(1, step=ROUND_SECONDS)
    with path.open("wb") as file:
        for number, (order, signature) in enumerate(signed_orders(TERMS, count), 1):
            line = Entry(order=order, signature=signature).line()
            head = next_head(head, line)
            file.write(line + b"\n")
            if number % ORDERS_AN_ANCHOR == 0 or number == count:
                now = (len(anchors) + 1) * ROUND_SECONDS
                anchors.append(Anchor(head, number, len(anchors), now))
                ticks.append(Tick(now + 1, "BTC", len(anchors), next(prices)))
    return News(anchors, ticks, ticks[-1].time + 1)


def replay_file(path, news):
    started, replay = time.perf_counter(), Replay(TERMS)
    with path.open("rb") as file:
        replay_log(replay, news, iter(lambda: [line[:-1] for line in islice(file, LOG_PAGE)], []))
    decided, seconds = board_of(replay).decided, time.perf_counter() - started
    own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    peak = own.ru_maxrss + cpu_count() * workers.ru_maxrss
    return {
        "orders": replay.entries,
        "decided_trades": decided,
        "cores": cpu_count(),
        "seconds": round(seconds, 1),
        "main_cpu_seconds": round(own.ru_utime + own.ru_stime, 1),
        "workers_cpu_seconds": round(workers.ru_utime + workers.ru_stime, 1),
        "peak_memory_mb": round(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)),
    }


def measure_replay(count, folder):
    news = write_log(folder / "log", count)
    with ProcessPoolExecutor(1) as fresh_process:
        figures = fresh_process.submit(replay_file, folder / "log", news).result()
    signature, started = sign_digest(key_of("baseline"), TERMS.hash), time.process_time()
    for _ in range(10_000):
        recover_signer(TERMS.hash, signature)
    return figures | {"baseline_cpu_seconds": round((time.process_time() - started) * count / 10_000, 1)}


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
