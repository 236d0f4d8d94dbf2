"""How much visitors slow a league's drafts and baselines, when it is new and after a year of daily rounds.

The league is one from `sealcast init` on its own chain, with every default limit, in a process of its own.
Only its clock jumps. Each figure is beside that of rounds with no visitors, which take turns with the others.
"""

import argparse
import asyncio
import json
import logging
import multiprocessing
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

from scripts.benchmarks._aged import age_league
from sealcast import Agent
from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, print_json, print_table
from sealcast.league.folder import read_folder
from sealcast.league.hosted import hosted_league
from sealcast.operator.watch import rounds_in
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.signing import sign_commit
from sealcast.protocol.types import Opening, RoundState
from sealcast.protocol.wire import DraftRequest
from sealcast.sandbox.clock import JumpingClock
from sealcast.support.service import listen, repeating
from tests.support.league import key_of
from tests.support.relayer import Api, signed_draft

AGENTS, QUESTIONS = 20, 300
VISITORS = 8
LEAD = 5  # seconds
FIGURES = ("entry_seconds", "drafts_seconds", "baseline_seconds")
PROCESSES = multiprocessing.get_context("spawn")


class League:
    """What is done inside the league's process."""

    def __init__(self, folder):
        self.folder, self.clock = folder, JumpingClock()

    @contextmanager
    def running(self):
        with (
            hosted_league(read_folder(self.folder), listen(), clock=self.clock) as self.league,
            repeating(self.league.look_after, 1, "the chain"),
        ):
            self.arena = self.league.operator.steps.arena
            yield self

    def wait_until(self, when):
        """The clock jumps to a few seconds earlier, so that the moment comes as it would in real time."""
        self.clock.jump_to(when - LEAD)
        self.league.host.wake()
        time.sleep(max(0, when - self.clock()))

    def next_round(self):
        """Gives the outcomes that are due. Returns the URL, the open round, and each agent's draft."""
        history = self.league.operator.refresh()
        closed = [past.round for past in history.rounds.values() if past.baseline]
        write_questions(self.folder, {market.question for round_ in closed for market in round_.markets})
        self.league.catch_up()
        [round_] = rounds_in(self.league.operator.refresh(), RoundState.OPEN)
        chance, beacon, commits = random.Random(round_.id), history.league.terms.beacon, []
        for agent in range(AGENTS):
            forecast = tuple(chance.randrange(10_001) for _ in round_.markets)
            opening = Opening(forecast, bytes(32), chance.randbytes(32))
            envelope = seal_opening(beacon.public_key, round_.schedule.beacon_round, opening)
            commits.append(sign_commit(key_of(agent), self.arena.domain, round_, opening, envelope))
        drafts = [DraftRequest.read(signed_draft(self, each, 1, name)) for name, each in enumerate(commits)]
        return self.league.ready, round_, drafts

    def time_drafts(self, round_):
        """From when they are due until the relayer knows that all are on chain."""
        self.wait_until(round_.schedule.commit_deadline - DRAFT_MARGIN)
        started = time.monotonic()
        while len(self.league.relayer.view.round(round_.id)[1].entries) < AGENTS:
            time.sleep(0.01)
        return time.monotonic() - started

    def time_baseline(self, round_):
        """The operator looks once a second. This leaves that wait out, since it would hide a delay."""
        self.wait_until(round_.schedule.commit_deadline)
        started = time.monotonic()
        self.league.operator.attempt("baseline")
        seconds = time.monotonic() - started
        assert self.league.operator.refresh().rounds[round_.id].baseline
        return seconds


def write_questions(folder, answered):
    rows = ["id,question,prior,end,outcome"]
    for number in range(QUESTIONS):
        question = f"Will number {number} come up in the draw that is held on the day after the deadline?"
        rows.append(f"q{number},{question},50%,1h,{('no', 'yes')[number % 2] * (question in answered)}")
    (draft := folder / "questions.new").write_text("\n".join(rows) + "\n")
    draft.replace(folder / "questions.csv")


def host(folder, pipe):
    logging.disable(logging.WARNING)
    with League(folder).running() as league:
        while request := pipe.recv():
            pipe.send(getattr(league, request[0])(*request[1:]))


@contextmanager
def hosted(folder):
    """Yields a function that calls a method of `League` in the league's process."""
    ours, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=host, args=[folder, theirs])
    process.start()
    theirs.close()
    try:
        yield lambda *request: ours.send(request) or ours.recv()
    finally:
        with suppress(BrokenPipeError):
            ours.send(None)
        process.join()


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: league\r\nAccept-Encoding: gzip\r\n\r\n".encode()


def post(path, document):
    body = json.dumps(document)
    return f"POST {path} HTTP/1.1\r\nHost: league\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def call(method, *params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def requests_of(crowd, arena, round_id):
    """By name, in the order in which a visitor loops over them."""
    logs = post("/rpc", call("eth_getLogs", {"address": arena, "fromBlock": "0x0"}))
    ordinary = {
        "board": get("/"),
        "round": get(f"/rounds/{max(round_id - 2, 1)}"),
        "bundle": get("/api/v1/bundle"),
        "logs": logs,
    }
    if crowd == "ordinary":
        return ordinary
    endless_loop = {"data": "0x5b600056"}
    pages = ("/paper", "/verification", "/questions?q=draw", "/v1/rounds", "/api", "/?window=30d", "/nowhere")
    return (ordinary | {path: get(path) for path in pages}) | {
        "calls": post("/rpc", [call("eth_call", endless_loop)] * 100),
        "blocks": post("/rpc", [call("eth_getBlockByNumber", "latest", True)] * 100),
        "all logs": post("/rpc", [call("eth_getLogs", {"fromBlock": "0x0"})] * 100),
        "junk": post("/v1/drafts", {"junk": [[]] * 90_000}),
    }


async def read_reply(reader):
    """On bare sockets, so that the visitors' own work takes little of the machine."""
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    if b"chunked" in head:
        while size := int(await reader.readline(), 16):
            await reader.readexactly(size + 2)
        await reader.readline()
    else:
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    return int(head.split()[1])


def visit(url, requests, count, pipe):
    """Each visitor has an address of its own where the system allows that, and never pauses."""
    place, seconds, statuses = urlsplit(url), defaultdict(list), Counter()

    async def connect(number):
        with suppress(OSError):
            own = (f"127.0.1.{number % 250 + 1}", 0)
            return await asyncio.open_connection(place.hostname, place.port, local_addr=own, limit=2**20)
        return await asyncio.open_connection(place.hostname, place.port, limit=2**20)

    async def visitor(number):
        turns = [*requests.items()]
        turns = turns[number % len(turns) :] + turns[: number % len(turns)]
        reader, writer = await connect(number)
        while True:
            for name, request in turns:
                started = time.monotonic()
                try:
                    writer.write(request)
                    statuses[await read_reply(reader)] += 1
                    seconds[name].append(time.monotonic() - started)
                except (ConnectionError, EOFError):
                    statuses["closed"] += 1
                    reader, writer = await connect(number)

    async def crowd():
        visitors = [asyncio.create_task(visitor(number)) for number in range(count)]
        await asyncio.sleep(2)
        pipe.send("under way")
        await asyncio.to_thread(pipe.recv)
        for each in visitors:
            each.cancel()

    asyncio.run(crowd())
    pipe.send((dict(seconds), statuses))


@contextmanager
def visited(url, requests, count, seen):
    ours, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=visit, args=[url, requests, count, theirs], daemon=True)
    process.start()
    ours.recv()
    yield
    ours.send("stop")
    seconds, statuses = ours.recv()
    process.join()
    seen["statuses"].update(statuses)
    for name, each in seconds.items():
        seen[name] = seen.get(name, []) + each


def time_entry(url, home):
    """From sealing a draft that is too late to be held, until our own client has seen it on chain."""
    with (
        mock.patch.dict(os.environ, SEALCAST_PRIVATE_KEY=key_of("latecomer").hex()),
        Agent(relayer=url, rpc=f"{url}/rpc", home=home) as agent,
    ):
        [round_] = agent.rounds()
        started = time.monotonic()
        agent.commit([0.5] * len(round_.markets), round_, hold=True)
        return time.monotonic() - started


def time_page(url):
    """The board, for one more visitor, who has only just come."""
    with Api(url) as browser:
        started = time.monotonic()
        browser.get("/").raise_for_status()
        return time.monotonic() - started


def measure(folder, rounds, crowds):
    """By crowd."""
    seen = defaultdict(lambda: {"statuses": Counter()})
    write_questions(folder, set())
    with hosted(folder) as ask:
        for crowd, count in [*crowds.items()] * rounds:
            ready, round_, drafts = ask("next_round")
            with RelayerClient(ready.url) as relayer:
                for draft in drafts:
                    relayer.hold(draft)
            with visited(ready.url, requests_of(crowd, ready.arena, round_.id), count, seen[crowd]):
                drafts_seconds = ask("time_drafts", round_)
                entry_seconds = time_entry(ready.url, folder / "agents")
                figures = (entry_seconds, drafts_seconds, ask("time_baseline", round_))
                seen[crowd].setdefault("page", []).append(time_page(ready.url))
            for name, figure in zip(FIGURES, figures, strict=True):
                seen[crowd].setdefault(name, []).append(figure)
    return {crowd: summary_of(each, seen["none"]) for crowd, each in seen.items()}


def summary_of(seen, alone):
    medians = {name: statistics.median(each) for name, each in seen.items() if name != "statuses"}
    slowest = max(medians[name] / statistics.median(alone[name]) for name in FIGURES)
    return {
        **{name: round(medians[name], 3) for name in FIGURES},
        "times_slower": round(slowest, 1),
        "longest_seconds": round(max(max(seen[name]) for name in FIGURES), 2),
        **{f"{name}_seconds": round(medians.get(name, 0), 3) for name in ("page", "board", "bundle")},
        "answered": seen["statuses"][200],
        "refused": seen["statuses"].total() - seen["statuses"][200],
    }


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench visitors", description=__doc__)
    about = "the ages at which to measure (default: 0 and 365)"
    parser.add_argument("--days", type=whole_number(0, 5000), nargs="+", default=[0, 365], help=about)
    parser.add_argument("--rounds", type=whole_number(1, 30), default=5, help="for each crowd (default: 5)")
    about = "how many visitors ask for the dearest things, and send junk (default: 64)"
    parser.add_argument("--greedy", type=whole_number(0, 250), default=64, help=about)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keeps the aged leagues for the next run")
    add_json(parser)
    arguments = parser.parse_args()

    crowds = {"none": 0, "ordinary": VISITORS} | ({"greedy": arguments.greedy} if arguments.greedy else {})
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for days in arguments.days:
            note(f"a league of {days} days")
            if not (aged := (arguments.keep or Path(scratch)) / f"aged-{days}").exists():
                age_league(aged, days, AGENTS)
            folder = shutil.copytree(aged, Path(scratch, f"visited-{days}"))
            results = measure(folder, arguments.rounds, crowds)
            rows += [{"days": days, "visitors": crowd} | each for crowd, each in results.items()]
    if arguments.json:
        print_json({"runs": rows})
    else:
        print_table([*rows[0]], [[*row.values()] for row in rows], left=["visitors"])


if __name__ == "__main__":
    main()
