"""Everything outside a witnessed league, on loopback and on one clock that the test moves."""

import json
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from sealcast.chain.networks import POLYGON
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.resolver import NO_PAYOUTS, YES_PAYOUTS, ConditionalTokens, module_of
from sealcast.league import hosted, site
from sealcast.league.folder import read_folder
from sealcast.league.parts import operator
from sealcast.local.anvil import local_chain
from sealcast.local.beacon import LocalBeacon
from sealcast.protocol.primitives import from_hex, to_hex
from sealcast.support.fetching import is_loopback
from sealcast.support.service import listen, serving
from tests.support.authorities import LoopbackAuthority
from tests.support.cli import sealcast
from tests.support.league import key_of
from tests.support.operated import REPORTER, place_preset_contracts
from tests.support.polymarket import NEG_RISK_ADAPTER, UMA_ADAPTER, LoopbackPolymarket, id_of
from tests.support.rpc_proxy import RpcProxy, error_reply, result_reply

NAMES = ("North", "South", "West")


class PolygonProxy(RpcProxy):
    """Like a public node, it can forget old states and old logs, and limit a request's blocks."""

    def __init__(self, node_url):
        super().__init__(node_url)
        self.mend()

    def mend(self):
        self.is_down, self.oldest_state, self.oldest_log, self.log_range = False, 0, 0, 10**9

    def _forward(self, request):
        method, params = request["method"], request["params"]
        block = params[1] if method in ("eth_call", "eth_getCode") else "latest"
        if block != "latest" and int(block, 16) < self.oldest_state:
            return error_reply("historical state is not available")
        if method == "eth_getLogs":
            first, last = (int(params[0][end], 16) for end in ("fromBlock", "toBlock"))
            if last - first >= self.log_range:
                return error_reply(f"ranges over {self.log_range} blocks are not supported on free plan", 35)
            if last < self.oldest_log:
                return result_reply([])
            params[0]["fromBlock"] = hex(max(first, self.oldest_log))
        return super()._forward(request)


class World:
    def __init__(self, stack, folder, ahead):
        self.folder, self.clock_file = folder, folder / "seconds-ahead"
        self.ahead, self.stopped_at = ahead, None
        self.authorities = [
            stack.enter_context(LoopbackAuthority(name, folder, self.now, sends_chain=name == "West"))
            for name in NAMES
        ]
        self.beacon = LocalBeacon(lambda: int(self.now()))
        self.drand_url = stack.enter_context(serving(self.beacon.app()))
        self.polymarket = stack.enter_context(LoopbackPolymarket(lambda: int(self.now())))
        self.polygon = stack.enter_context(
            local_chain(frozen_at=int(self.now()), kept_states=1000, flags=["--chain-id", "137"])
        )
        self.node = stack.enter_context(PolygonProxy(self.polygon.url))
        self._install_contracts()
        self.environment = {
            "SEALCAST_WITNESSES": str(self.pins("witnesses.toml")),
            "SEALCAST_POLYGON_RPC": self.node.url,
            "SEALCAST_GAMMA_URL": self.polymarket.url,
            "SEALCAST_CLOB_URL": self.polymarket.url,
        }

    @property
    def ahead(self):
        return self._ahead

    @ahead.setter
    def ahead(self, seconds):
        self._ahead = seconds
        self.clock_file.write_text(str(seconds))

    def now(self):
        return (self.stopped_at or time.time()) + self.ahead

    def stop_clock(self):
        """At the present. Only `travel_to` then moves it, so a slow machine misses no window."""
        self.ahead, self.stopped_at = 0, int(time.time())

    def travel_to(self, when):
        self.ahead += max(0, when - self.now())
        self.finalise()

    def finalise(self):
        """Polygon reaches the present, and what it holds becomes final."""
        self.polygon.travel_to(int(self.now()))
        self.polygon.rpc.call("anvil_mine", 2)

    def pins(self, name, authorities=None, *, with_beacon=True):
        tables = [("[[authority]]", each.pinned.model_dump()) for each in authorities or self.authorities]
        beacon = self.beacon.beacon
        keys = {"chain_hash": to_hex(beacon.chain_hash), "public_key": to_hex(beacon.public_key)}
        tables += [("[beacon]", keys | {"genesis": beacon.genesis, "period": beacon.period})] * with_beacon
        lines = [
            line
            for title, table in tables
            for line in (title, *(f"{key} = {json.dumps(value)}" for key, value in table.items() if value))
        ]
        (path := self.folder / name).write_text("\n".join(lines))
        return path

    def list_market(self, end, price=0.5, **fields):
        market = self.polymarket.add(end, price, **fields)
        if not module_of(id_of(market)):
            self._reporter.transact(self.ctf.prepare(_oracle_of(market), from_hex(market["questionID"], "")))
        return market

    def pay_out(self, market, is_yes):
        payouts, market_id = YES_PAYOUTS if is_yes else NO_PAYOUTS, id_of(market)
        if module := module_of(market_id):
            call = self._modules[module].call("reportResult", market_id[:31], [10**6 * p for p in payouts])
            self._reporter.transact(call)
        else:
            call = self.ctf.report(from_hex(market["questionID"], ""), payouts)
            self.polygon.account(_oracle_of(market)).transact(call)
        market |= {"closed": True, "outcomePrices": json.dumps([str(each) for each in payouts])}

    def _install_contracts(self):
        place_preset_contracts(self.polygon)
        rpc, abi = self.polygon.rpc, artifact("DevPolymarketModule").abi
        self._reporter, self.ctf = self.polygon.account(REPORTER), ConditionalTokens(rpc, POLYGON.ctf)
        places = (POLYGON.binary_module, POLYGON.neg_risk_module)
        self._modules = {module: Contract(rpc, place, abi) for module, place in enumerate(places, 1)}


def _oracle_of(market):
    return NEG_RISK_ADAPTER if market.get("negRiskMarketID") else UMA_ADAPTER


@contextmanager
def only_loopback(monkeypatch):
    """Yields the URLs that this process asks for. One on another machine is not asked, and fails the test."""
    asked, send = [], httpx.HTTPTransport.handle_request

    def handle_request(transport, request):
        asked.append(str(request.url))
        if not is_loopback(request.url):
            raise httpx.ConnectError("not on this machine")
        return send(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle_request)
    yield asked
    assert {url for url in set(asked) if not is_loopback(url)} == set()


@contextmanager
def outside_world(folder, monkeypatch, ahead=0):
    """It sets every variable that leads a command to the stand-ins, so that nothing real is contacted."""
    with ExitStack() as stack:
        world = World(stack, folder, ahead)
        for name, value in world.environment.items():
            monkeypatch.setenv(name, value)
        for name in (
            "SEALCAST_RPC",
            "SEALCAST_RELAYER",
            "SEALCAST_KEYSTORE_PASSWORD",
            "SEALCAST_DATABASE",
            "SEALCAST_WEBHOOK",
        ):
            monkeypatch.delenv(name, raising=False)
        world.contacted = stack.enter_context(only_loopback(monkeypatch))
        # A league does its duties only when the test says so.
        monkeypatch.setattr(hosted, "OPERATOR_INTERVAL", 3600)
        monkeypatch.setattr(site, "DASHBOARD_INTERVAL", 3600)
        monkeypatch.setitem(operator._RETRY_AFTER, "polymarket", 1)
        yield world


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


def become(name, folder, monkeypatch):
    monkeypatch.setenv("SEALCAST_HOME", str(folder / name))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(name).hex())


class Owner:
    """Runs a league's folder in this process. With `held_at`, its chain's clock stays at that time."""

    def __init__(self, world, folder, port=0):
        self.world, self.folder, self.port = world, Path(folder), port
        self.held_at, self.lag = None, 0

    @classmethod
    def init(cls, world, folder, *flags, **selection):
        ok("init", folder, *flags)
        text = (path := Path(folder) / "league.toml").read_text()
        for key, value in selection.items():
            text = text.replace(f"\n{key} = ", f"\n{key} = {json.dumps(value)}  # ", 1)
        path.write_text(f'{text}\n[drand]\nurls = ["{world.drand_url}"]\n')
        return cls(world, folder)

    @property
    def first_deadline(self):
        return read_folder(self.folder).schedule.first_deadline

    def now(self):
        return self.held_at or self.world.now() - self.lag

    @contextmanager
    def running(self):
        with listen(port=self.port) as listener:
            self.port = listener.getsockname()[1]
            with hosted.hosted_league(read_folder(self.folder), listener, clock=self.now) as self.league:
                self.url, self.operator = self.league.ready.url, self.league.operator
                self.league.catch_up()
                yield self

    def play_to(self, when):
        self.world.travel_to(when)
        self.league.catch_up()

    def round(self, number):
        self.league.host.wake()
        return self.operator.refresh().rounds[number]

    @property
    def alerts(self):
        return dict(self.operator.alerts.firing())
