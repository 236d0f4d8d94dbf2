"""A chain, a loopback Polymarket and a beacon, for tests that drive the operator's own commands."""

import json
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sealcast.chain.networks import POLYGON
from sealcast.contracts.arena import Arena
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.resolver import ConditionalTokens, module_of
from sealcast.history.reader import LeagueReader
from sealcast.league.deployer import STAND_INS, Deployer
from sealcast.local.anvil import local_chain
from sealcast.local.beacon import LocalBeacon
from sealcast.protocol.envelope import seal_opening
from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import ZERO_HASH, address_word, keccak, to_hex, word
from sealcast.protocol.signing import sign_commit, sign_digest
from sealcast.protocol.types import Opening
from sealcast.support.service import serving
from sealcast.venues.polymarket.listing import read_listing
from tests.support.league import address, key_of
from tests.support.polymarket import RECORDED_AT, LoopbackPolymarket, id_of

REPORTER = address("module reporter")


def place_preset_contracts(chain, preset=POLYGON):
    """Puts the real CTF, and stand-ins for the rest, at a preset's addresses."""
    reporter, built = chain.account(REPORTER), {}
    for part in STAND_INS:
        if target := getattr(preset, part.role):
            built[part.role] = reporter.transact(part.creation(built)).contract_address
            chain.rpc.call("anvil_setCode", target, to_hex(chain.rpc.code(built[part.role])))
    slots = {(preset.reputation_registry, 0): address_word(preset.identity_registry)}
    for number, module in enumerate(filter(None, (preset.binary_module, preset.neg_risk_module)), 1):
        slots |= {(module, 0): word(number), (module, 1): address_word(REPORTER)}
    for (target, slot), value in slots.items():
        chain.rpc.call("anvil_setStorageAt", target, hex(slot), to_hex(value))


class World:
    """Each `new_league` has a key and a folder of its own, so that tests can share the chain."""

    def __init__(self, chain, polymarket, beacon, beacon_url):
        self.chain, self.rpc, self.polymarket = chain, chain.rpc, polymarket
        self.beacon, self.beacon_url = beacon.beacon, beacon_url
        self.deployment = None

    def deploy(self):
        self.deployment = Deployer(self.rpc, {}).deploy(self.chain.account(REPORTER), lambda *_: None)

    @property
    def arena(self):
        return Arena(self.rpc, self.deployment.arena)

    def new_league(self, folder, monkeypatch, **sections):
        """Writes league.toml with these changes, and funds its key. Returns the operator's address."""
        usual = {
            "chain": {"rpc": self.chain.url, "confirmations": 1},
            "league": {"name": folder.name},
            "drand": {"urls": [self.beacon_url], "chain_hash": self.beacon.chain_hash.hex()},
            "service": {"port": 0},
        }
        if "questions" not in sections.get("league", {}):
            usual["polymarket"] = {"gamma_url": self.polymarket.url, "clob_url": self.polymarket.url}
        lines = []
        for name in usual | sections:
            settings = usual.get(name, {}) | sections.get(name, {})
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in settings.items())]
        (folder / "league.toml").write_text("\n".join(lines) + "\n")
        if self.deployment:
            self.deployment.save(folder / "sealcast-deployment.json")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(folder).hex())
        self.chain.fund(address(folder))
        return address(folder)

    def load_deployment(self, folder):
        self.deployment = Deployment.load(folder / "sealcast-deployment.json")

    def history(self):
        """Of the newest league."""
        return LeagueReader(self.rpc, self.deployment.arena, self.arena.league_count()).refresh()

    def sent(self, sender):
        return self.rpc.number("eth_getTransactionCount", sender, "pending")

    def list_market(self, end, price=0.5, **fields):
        """On Gamma, on the CLOB and, unless it is a V2 market, in the CTF."""
        market = self.polymarket.add(end, price, **fields)
        self.prepare([market])
        return market

    def prepare(self, markets):
        listed = [read_listing(market).market for market in markets]
        ctf = ConditionalTokens(self.rpc, self.deployment.ctf)
        calls = [ctf.prepare(m.oracle, m.question_id) for m in listed if m and not module_of(m.id)]
        self.chain.account(REPORTER).transact_all(calls)

    def pay_out(self, market, payouts):
        """As the oracle of a round's market."""
        if number := module_of(market.id):
            module = (self.deployment.binary_module, self.deployment.neg_risk_module)[number - 1]
            scaled = [payout * 1_000_000 // sum(payouts) for payout in payouts]
            contract = Contract(self.rpc, module, artifact("DevPolymarketModule").abi)
            self.chain.account(REPORTER).transact(contract.call("reportResult", market.id[:31], scaled))
        else:
            report = ConditionalTokens(self.rpc, self.deployment.ctf).report(market.question_id, payouts)
            self.chain.account(market.oracle).transact(report)

    def on_gamma(self, market):
        return next(
            each for each in self.polymarket.markets if each.get("clobTokenIds") and id_of(each) == market.id
        )

    def register(self, name):
        publisher = Publisher(self.rpc, self.deployment.publisher)
        registration = Registration(address(name), name, "", registration_uri(name))
        signature = sign_digest(key_of(name), registration.digest(publisher.domain))
        self.chain.account(REPORTER).transact(publisher.register(registration, signature))

    def commit(self, round_, forecasts):
        """Time-locked entries. `forecasts` maps names to basis points."""
        arena, commits = self.arena, []
        for name, probabilities in forecasts.items():
            opening = Opening(tuple(probabilities), ZERO_HASH, keccak(f"{round_.id} {name}".encode()))
            envelope = seal_opening(self.beacon.public_key, round_.schedule.beacon_round, opening)
            commits.append(sign_commit(key_of(name), arena.domain, round_, opening, envelope))
        self.chain.account(REPORTER).transact(arena.commit(round_.id, commits))


class OperatorProcess:
    """`sealcast operator run league.toml`, which can be killed and started again."""

    def __init__(self, folder):
        self.log, self.running = folder / "operator.log", None

    def start(self):
        command = [sys.executable, "-m", "sealcast", "operator", "run", "league.toml"]
        with self.log.open("ab") as log:
            self.running = subprocess.Popen(
                [*command, "--interval", "0.1", "--json"], stdout=subprocess.PIPE, stderr=log
            )
        with self.running.stdout as output:
            line = output.readline()
        assert line, self.log.read_text()
        self.url = json.loads(line)["url"]

    def kill(self):
        self.running.kill()
        self.running.wait()


@contextmanager
def operated_world(chain_id=31_337):
    with ExitStack() as stack:
        chain = stack.enter_context(local_chain(frozen_at=RECORDED_AT, flags=["--chain-id", str(chain_id)]))
        polymarket, beacon = (
            stack.enter_context(LoopbackPolymarket(chain.now)),
            LocalBeacon(chain.now, secret=7),
        )
        # Whatever a config leaves out, nothing may fall back on the public APIs.
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        environment.setenv("SEALCAST_GAMMA_URL", polymarket.url)
        environment.setenv("SEALCAST_CLOB_URL", polymarket.url)
        for name in ("SEALCAST_RPC", "SEALCAST_WEBHOOK", "SEALCAST_PRIVATE_KEY"):
            environment.delenv(name, raising=False)
        yield World(chain, polymarket, beacon, stack.enter_context(serving(beacon.app())))


@contextmanager
def webhook():
    """Yields a server with its `url`, the `received` alerts, and the `status` that it answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.received.append(message)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.received, server.status = f"http://127.0.0.1:{server.server_port}/secret", [], 200
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
