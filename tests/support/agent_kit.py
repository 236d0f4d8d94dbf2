"""A real relayer on Anvil for agents to use, and a proxy that makes it misbehave."""

import itertools
import json
import threading
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from sealcast.agents.entry.delivery import wait_for
from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.agents.forecasters.observation import Observation
from sealcast.chain.drand import Drand
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import Keeper
from sealcast.keeper.policy import KeeperPolicy
from sealcast.protocol.primitives import word
from sealcast.protocol.questions import (
    QuestionKind,
    labelled,
    leg_question,
    option_outcomes,
    threshold_outcomes,
)
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Market
from sealcast.relayer.limits import NO_LIMITS
from sealcast.support.service import serving
from tests.support.league import address, key_of, opened_round, played_league
from tests.support.relayer import running_relayer

PRICES = (0.6, 0.25, 0.9)
MIXED_PRICES = (0.6, 0.5, 0.3, 0.2, 0.25, 0.5, 0.75)
RULES = "Resolves by the test's say."
CUTOFF = 1_767_225_600
_agent_numbers = itertools.count()


def past_markets(prices=PRICES):
    return [
        Market(word(n), f"Will thing {n} happen?", CUTOFF + 86_400, rules=RULES, price=price)
        for n, price in enumerate(prices, 1)
    ]


def seen_markets(prices=PRICES):
    return Observation.of(past_markets(prices), CUTOFF).markets


def legs_of(title, kind, labels, prices, first):
    """One question's markets, whose ids count from `first`."""
    legs = [
        Market(
            word(number), leg_question(title, outcomes), CUTOFF + 86_400, outcomes, rules=RULES, price=price
        )
        for number, (outcomes, price) in enumerate(zip(labels, prices, strict=True), first)
    ]
    return labelled(legs, kind, title)


def mixed_markets(choice=QuestionKind.ONE_OF):
    """A yes/no market, a choice of three options, and a number with three thresholds."""
    options = map(option_outcomes, ("Home", "Draw", "Away"))
    thresholds = [threshold_outcomes(Decimal(each)) for each in (10, 20, 30)]
    return [
        *past_markets((0.6,)),
        *legs_of("Who wins?", choice, options, (0.5, 0.3, 0.24), 2),
        *legs_of("How many?", QuestionKind.THRESHOLDS, thresholds, (None,) * 3, 5),
    ]


def become_new_agent(monkeypatch, tmp_path, relayer=None):
    """A key, a home and a working folder of its own. Returns its address."""
    name = f"agent {next(_agent_numbers)}"
    for variable in ("RPC", "RELAYER", "KEYSTORE_PASSWORD", "GAMMA_URL", "CLOB_URL"):
        monkeypatch.delenv(f"SEALCAST_{variable}", raising=False)
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(name).hex())
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
    if relayer:
        monkeypatch.setenv("SEALCAST_RELAYER", relayer)
    monkeypatch.chdir(tmp_path)
    return address(name)


def _prices_of(round_):
    return MIXED_PRICES if len(round_.markets) == len(MIXED_PRICES) else PRICES


class RelayedLeague:
    def __init__(self, league, url, drand):
        self.league, self.url, self.rpc_url = league, url, league.chain.url
        reader = LeagueReader(league.rpc, league.arena.address, league.id)
        self._keeper = Keeper(
            reader, league.chain.account(address("keeper")), drand, KeeperPolicy(publish_every=None)
        )
        self.relayer = RelayerClient(url)
        self._round = None

    def round(self):
        """The one open round. Tests share it until one of them closes it."""
        if not self._round or self.league.chain.now() >= self._round.schedule.commit_deadline:
            self._round = self.league.open(len(PRICES), rules_hash=text_hash(RULES))
            self.catch_up()
            assert wait_for(lambda: self.relayer.round(self._round.id).round.markets[0].price, 60)
        return self._round

    def open_mixed(self, open_for=3600):
        """A new round of `mixed_markets`."""
        league, deadline = self.league, self.league.chain.now() + open_for
        real = league.markets(7, deadline + 86_400, rules_hash=text_hash(RULES))
        legs = [
            replace(market, question=like.question, outcomes=like.outcomes)
            for market, like in zip(real, mixed_markets(), strict=True)
        ]
        choice = labelled(legs[1:4], QuestionKind.ONE_OF, "Who wins?")
        number = labelled(legs[4:], QuestionKind.THRESHOLDS, "How many?")
        round_ = opened_round(league.send(league.opening(deadline, [legs[0], *choice, *number])))
        self.catch_up()
        assert wait_for(lambda: self.relayer.round(round_.id).round.markets[0].price, 60)
        return round_

    def catch_up(self):
        block = self.league.rpc.block().number
        assert wait_for(
            lambda: httpx.get(f"{self.url}/v1/info", verify=False).json()["block"] >= block or None, 60
        )

    def close(self, round_):
        self.league.baseline(round_, [round(price * 10_000) for price in _prices_of(round_)])
        self.catch_up()

    def finish(self, round_, outcomes=(True, False, True)):
        if not self.league.history().rounds[round_.id].baseline:
            self.close(round_)
        self.league.resolve(round_, outcomes)
        self._keeper.step()
        self.catch_up()

    def entry(self, round_, agent):
        return self.league.history().rounds[round_.id].entries.get(agent)


@contextmanager
def relayed_league(league_rules=""):
    def feed(round_):
        return [
            replace(m, price=price, rules=RULES)
            for m, price in zip(round_.markets, _prices_of(round_), strict=False)
        ]

    with played_league(rules=league_rules) as league, serving(league.beacon.app()) as beacon_url:
        league.chain.fund(address("relayer"))
        drand = Drand(league.beacon.beacon, [beacon_url])
        options = {"database": None, "limits": NO_LIMITS, "drand_urls": drand.urls, "feed": feed}
        with running_relayer(league.rpc, league.arena.address, key_of("relayer"), **options) as url:
            place = RelayedLeague(league, url, drand)
            with place.relayer:
                yield place


@contextmanager
def json_server(answer):
    """Serves `answer(path, body, headers) -> (status, document)`, or hangs up on None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if reply := answer(self.path, json.loads(content) if content else None, self.headers):
                body = json.dumps(reply[1]).encode()
                self.send_response(reply[0])
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def proxy(relayer, meddle):
    """Serves `meddle(path, body, forward)`, where `forward()` gives the relayer's (status, document)."""
    with httpx.Client(base_url=relayer, verify=False, timeout=60) as client:

        def answer(path, body, _):
            def forward():
                response = client.request("POST" if body else "GET", path, json=body)
                return response.status_code, response.json()

            return meddle(path, body, forward)

        with json_server(answer) as url:
            yield url


def down():
    """A server of the test's own that hangs up on every request."""
    return json_server(lambda *_: None)
