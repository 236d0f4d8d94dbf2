"""`sealcast doctor` against stand-ins on loopback, with one fault planted at a time."""

import copy
import json
import os
import shutil
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from sealcast.chain.networks import POLYGON, PRESETS
from sealcast.chain.sending.fees import COIN, GWEI
from sealcast.contracts.factory import FACTORY
from sealcast.league import supervisor
from sealcast.league.folder import read_folder
from sealcast.local.feeds import UNIT, LocalFeed
from sealcast.protocol import timelock
from sealcast.protocol.primitives import word
from sealcast.support.service import listen
from sealcast.support.times import DAY, HOUR
from tests.support.authorities import LoopbackAuthority
from tests.support.cli import sealcast
from tests.support.keys import set_password
from tests.support.league import address
from tests.support.polygon_node import PolygonNode
from tests.support.polymarket import LoopbackPolymarket, position_id, token_of
from tests.support.rpc_proxy import SEND, RpcProxy, error_reply, result_reply
from tests.support.witnessed import Owner, PolygonProxy, ok, outside_world

BLOCKS, PACE = 70, HOUR // 2  # so the chain is a day and a half old
STOPS, WARNS = True, False
TOKEN = "k3y0fTheNodeThatMustStayPrivate"


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doctor")
    with pytest.MonkeyPatch.context() as patch, outside_world(folder, patch, -BLOCKS * PACE) as world:
        start, anybody = world.polygon.now(), world.polygon.account(address("anybody"))
        for block in range(1, BLOCKS):
            world.polygon.rpc.call("evm_setNextBlockTimestamp", start + block * PACE)
            anybody.transact(world.ctf.prepare(anybody.address, word(block)))
        world.ahead, now = 0, int(time.time())
        for seed, category in enumerate(("politics", "sports") * 3):
            v2 = {"position": position_id(1, seed)} if seed % 2 else {}
            market = world.list_market(now + 5 * DAY, 0.3, category=category, **v2)
            world.polymarket.histories[token_of(market)] = [(now - HOUR, 0.3)]
            v2 = {"position": position_id(1, f"closed {seed}")} if seed % 2 else {}
            world.pay_out(world.list_market(now - DAY, **v2), is_yes=seed < 3)
        yield world


@pytest.fixture
def world(healthy, tmp_path, monkeypatch):
    """With a node and a Polymarket of the test's own. The chain is put back afterwards."""
    monkeypatch.chdir(tmp_path)
    world, snapshot = copy.copy(healthy), healthy.polygon.rpc.call("evm_snapshot")
    world.finalise()
    with ExitStack() as world.stack:
        world.node = world.stack.enter_context(PolygonProxy(world.polygon.url))
        world.polymarket = world.stack.enter_context(LoopbackPolymarket(lambda: int(healthy.now())))
        for name in ("markets", "books", "histories", "_numbers"):
            setattr(world.polymarket, name, copy.deepcopy(getattr(healthy.polymarket, name)))
        world.patch, world.healthy = monkeypatch, healthy
        monkeypatch.setenv("SEALCAST_POLYGON_RPC", world.node.url)
        for name in ("SEALCAST_GAMMA_URL", "SEALCAST_CLOB_URL"):
            monkeypatch.setenv(name, world.polymarket.url)
        yield world
    healthy.polygon.rpc.call("evm_revert", snapshot)
    healthy.ahead = 0


@pytest.fixture
def witnessed(world):
    world.owner = Owner.init(world, "league", "--markets", "polymarket")
    edit("port = ", "port = 0  # ")
    return world


@pytest.fixture
def public(world, monkeypatch):
    """A funded league for Polygon. It is called simulated, since a live one must seal to the real drand."""
    set_password(monkeypatch)
    world.node = world.stack.enter_context(PolygonNode(world.polygon.url, base_fee=150 * GWEI))
    monkeypatch.setenv("SEALCAST_RPC", f"{world.node.url}/v2/{TOKEN}")

    def init(*flags):
        world.keys = ok("init", "league", "--chain", "polygon", *flags)["addresses"]
        for each in world.keys.values():
            world.polygon.fund(each, 20 * COIN)
        edit("port = ", "port = 0  # ")
        edit("[league]\n", '[league]\nkind = "simulated"\n')
        beacon = f'urls = ["{world.drand_url}"]\nchain_hash = "{world.beacon.beacon.chain_hash.hex()}"'
        edit("[schedule]\n", f"[drand]\n{beacon}\n[schedule]\n")
        return world

    return init


def edit(old, new):
    text = (path := Path("league/league.toml")).read_text()
    assert f"\n{old}" in text
    path.write_text(text.replace(f"\n{old}", f"\n{new}", 1))


def doctor():
    result = sealcast("doctor", "league", "--json")
    checks = {each["name"]: each for each in result.json["checks"]}
    assert len(checks) == len(result.json["checks"]) and TOKEN not in result.out + result.err
    assert all(bool(each["remedy"]) != each["passed"] for each in checks.values())
    assert result.code == (not result.json["passed"]) == any(not each["passed"] for each in checks.values())
    return checks


def failures(checks):
    return {name: each["stops_first_start"] for name, each in checks.items() if not each["passed"]}


def assert_names(name, words, stops):
    checks = doctor()
    assert failures(checks) == {name: stops}, [each for each in checks.values() if not each["passed"]]
    assert words in checks[name]["detail"]


def answer(node, method, reply):
    forward = node._forward
    node._forward = lambda request: reply if request["method"] == method else forward(request)


def set_code(world, place, code):
    world.polygon.rpc.call("anvil_setCode", place, code)
    world.finalise()


def change_markets(world, *, closed=False, version=None, **fields):
    for market in world.polymarket.markets:
        if market["closed"] == closed and version in (None, market.get("version", "v1")):
            market |= fields


def script(server, path, *replies):
    server.scripted[path] = [(200, each) for each in replies]


def other_drand(world, beacon=None, **changes):
    """One more endpoint, which says what the pinned beacon does but for `changes`."""
    beacon, server = beacon or world.beacon.beacon, world.stack.enter_context(LoopbackPolymarket())
    number = changes.pop("round", beacon.latest_round(int(time.time())))
    signature = changes.pop("signature", timelock.sign_round(world.beacon._secret, number).hex())
    info = {"public_key": beacon.public_key.hex(), "schemeID": timelock.SCHEME}
    info |= {"genesis_time": beacon.genesis, "period": beacon.period}
    script(server, f"/{beacon.chain_hash.hex()}/info", info | changes)
    script(server, f"/{beacon.chain_hash.hex()}/public/latest", {"round": number, "signature": signature})
    edit('urls = ["', f'urls = ["{server.url}", "')


def change_root(world):
    other = world.stack.enter_context(LoopbackAuthority("New", Path.cwd()))
    moved = SimpleNamespace(pinned=other.pinned.model_copy(update={"name": "North", "root": bytes(32)}))
    world.patch.setenv("SEALCAST_WITNESSES", str(world.pins("moved.toml", [moved, *world.authorities[1:]])))


def stick_node(world):
    finalized = world.polygon.rpc.call("eth_getBlockByNumber", "finalized", False)
    finalized["timestamp"] = hex(int(time.time()) - 600)
    forward = world.node._forward
    world.node._forward = lambda r: result_reply(finalized) if "finalized" in r["params"] else forward(r)


def swap_books(world):
    for market in world.polymarket.markets:
        world.polymarket.set_book(market, 0.69, 0.71)


def fill_disk(world):
    world.patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5 << 20))


def take_port(world):
    edit("port = 0", f"port = {world.stack.enter_context(listen()).getsockname()[1]}")


def add_directional_market(world):
    world.polymarket.add(time.time() + 5 * DAY, position=position_id(4, "bitcoin"), volumeNum=9_000_000)


def authority(world, **values):
    for name, value in values.items():
        world.patch.setattr(world.authorities[0], name, value)


NODE, NORTH = "Polygon node 1", "authority North: stamp"
FAULTS = [
    (lambda w: setattr(w.node, "rejects_key", True), f"{NODE}: chain", "refuses our API key", STOPS),
    (lambda w: answer(w.node, "eth_chainId", result_reply("0x1")), f"{NODE}: chain", "1, not 137", STOPS),
    (stick_node, f"{NODE}: freshness", "behind the time", STOPS),
    (lambda w: setattr(w.node, "log_range", 5), f"{NODE}: log range", "even 10 blocks", WARNS),
    (lambda w: setattr(w.node, "oldest_log", BLOCKS - 20), f"{NODE}: memory", "logs of 1d ago", WARNS),
    (lambda w: setattr(w.node, "oldest_state", BLOCKS - 5), f"{NODE}: memory", "the state", STOPS),
    (
        lambda w: set_code(w, POLYGON.neg_risk_module, "0x"),
        "contract: neg-risk module",
        "not a contract",
        STOPS,
    ),
    (lambda w: w.polymarket.down.add("/markets/keyset"), "Polymarket: listing", "HTTP 503", STOPS),
    (lambda w: change_markets(w, outcomes="Yes,No"), "Polymarket: listing", "6: not a market with", STOPS),
    (lambda w: change_markets(w, bestBid=None), "Polymarket: listing", "none is trading", STOPS),
    (lambda w: script(w.polymarket, "/book", {"buys": []}), "Polymarket: book", "no order book", STOPS),
    (swap_books, "Polymarket: book", "listed at 0.30, but its book is at 0.70", STOPS),
    (lambda w: w.polymarket.histories.clear(), "Polymarket: history", "no price", WARNS),
    (lambda w: script(w.polymarket, "/v2/resolutions", {}), "Polymarket: proposals", "no list", WARNS),
    (lambda w: change_markets(w, questionID=None), "Polymarket: oracles", "3 of 3", WARNS),
    (add_directional_market, "Polymarket: modules", "60% of", WARNS),
    (lambda w: edit("min_markets = 5", "min_markets = 7"), "Polymarket: first round", "6 markets", STOPS),
    (
        lambda w: change_markets(w, closed=True, version="v2", outcomePrices='["0", "1"]'),
        "Polymarket: outcomes",
        "listed as NO, but is YES",
        STOPS,
    ),
    (
        lambda w: change_markets(w, closed=True, version="v1", conditionId="0x" + "07" * 32),
        "Polymarket: outcomes",
        "UNKNOWN on chain",
        STOPS,
    ),
    (
        lambda w: change_markets(w, closed=True, outcomePrices='["0", "0"]'),
        "Polymarket: outcomes",
        "no market that paid out",
        WARNS,
    ),
    (lambda w: other_drand(w, public_key="ab" * 96), "drand 1: key", "another public_key", WARNS),
    (lambda w: other_drand(w, signature="ab" * 48), "drand 1: latest beacon", "true signature", WARNS),
    (lambda w: other_drand(w, round=1000), "drand 1: latest beacon", "behind the time", WARNS),
    (lambda w: edit(f'urls = ["{w.drand_url}', f'urls = ["{w.polymarket.url}'), "drand 1: key", "404", STOPS),
    (lambda w: authority(w, is_down=True), NORTH, "HTTP 503", WARNS),
    (lambda w: authority(w, clock=lambda: time.time() + HOUR), NORTH, "ahead of the time", WARNS),
    (change_root, NORTH, "root certificate that is pinned", WARNS),
    (lambda w: w.healthy.travel_to(time.time() + HOUR), "clock", "behind North, South, West, drand", STOPS),
    (lambda w: Path("league/keys/relayer.json.password").write_text("x"), "key: relayer", "unlock", STOPS),
    (lambda w: Path("league/keys/operator.json.password").chmod(0o644), "key: operator", "can read", WARNS),
    (lambda w: Path("league/keys/owner.json").unlink(), "key: owner", "owner.json", STOPS),
    (fill_disk, "disk", "only 5 MB", STOPS),
    (take_port, "port", "in use", STOPS),
    (lambda w: edit("port = 0", f'port = 0\nurl = "{w.polymarket.url}"'), "public URL", "has no", WARNS),
]


def test_a_witnessed_league_passes_each_check_and_nothing_is_changed(witnessed):
    before = sorted(Path("league").rglob("*")), witnessed.polygon.rpc.block()
    checks = doctor()
    assert failures(checks) == {}
    assert checks.keys() >= {name for _, name, *_ in FAULTS} - {"public URL"} | {"contract: CTF"}
    assert checks["Polymarket: outcomes"]["detail"] == "the chain agrees on 6 resolved markets"
    assert before == (sorted(Path("league").rglob("*")), witnessed.polygon.rpc.block())
    assert not any("send" in method for method in witnessed.node.requests)
    assert sealcast("doctor", "league").out.endswith(f"None of {len(checks)} checks failed.\n")


@pytest.mark.parametrize(("plant", "name", "words", "stops"), FAULTS, ids=[f"{f[1]}, {f[2]}" for f in FAULTS])
def test_it_names_a_planted_fault_and_no_other(witnessed, plant, name, words, stops):
    plant(witnessed)
    assert_names(name, words, stops)


def test_a_spare_node_makes_up_for_one_that_is_down_but_not_for_one_on_another_chain(witnessed, monkeypatch):
    spare = witnessed.stack.enter_context(RpcProxy(witnessed.polygon.url))
    monkeypatch.setenv("SEALCAST_POLYGON_RPC", f"{witnessed.node.url} {spare.url}")
    witnessed.node.is_down = True
    assert_names(f"{NODE}: chain", "HTTP 502", WARNS)
    witnessed.node.is_down = False
    answer(witnessed.node, "eth_chainId", result_reply("0x13882"))
    assert_names(f"{NODE}: chain", "80002, not 137", STOPS)


def test_it_reads_the_real_recordings(witnessed, data, monkeypatch):
    """Polymarket's replies of June 2026, and one of quicknet's signatures."""
    market = witnessed.polymarket
    market.markets, market.ignores_filters = [], True
    market.load_recordings(data)
    market.markets = [each for each in market.markets if token_of(each) in market.books]
    monkeypatch.setenv("SEALCAST_WITNESSES", str(witnessed.pins("quicknet.toml", with_beacon=False)))
    signature = (
        "8a60486975062d9f06633c284cf1a7b46fb343f56f329f180530ca40a9e86320244f4fbfc37ae866cf25ef499665a31f"
    )
    other_drand(witnessed, timelock.QUICKNET, round=20_905_307, signature=signature)
    checks = doctor()
    for name in ("Polymarket: listing", "Polymarket: book", "Polymarket: oracles", "drand 1: key"):
        assert checks[name]["passed"], checks[name]
    assert "the true signature of round 20,905,307 is " in checks["drand 1: latest beacon"]["detail"]


def test_a_league_on_polygon_has_its_fees_funds_and_contracts_checked(public, monkeypatch):
    world = public()
    node, operator = world.node, world.keys["operator"]
    checks = doctor()
    assert failures(checks) == {}
    assert "does not say" in checks["node 1: fee limit"]["detail"]

    node.base_fee = 250 * GWEI
    assert_names("node 1: fee limit", "but deploying Arena takes", WARNS)
    node.offers_signing = True
    assert_names("node 1: fee limit", "it allows 1 POL", STOPS)
    node.fee_limit, node.base_fee = None, 5000 * GWEI
    world.polygon.fund(operator, 100 * COIN)
    assert_names("gas price", "5,030 gwei", WARNS)
    node.base_fee, node.memory = 250 * GWEI, 40
    assert_names("node 1: memory", "logs of 1d ago", WARNS)
    node.memory = 10**9

    for role, pol, words, stops in (
        ("operator", 1, "creating the league takes", STOPS),
        ("operator", 4, "min_balance", WARNS),
        ("relayer", 0, "has 0 POL", WARNS),
    ):
        world.polygon.fund(world.keys[role], pol * COIN)
        assert_names(f"balance: {role}", words, stops)
        world.polygon.fund(world.keys[role])

    with monkeypatch.context() as patch:
        patch.delenv("SEALCAST_KEYSTORE_PASSWORD")
        patch.setattr("sys.stdin.isatty", lambda: False)
        assert failures(doctor()) == {"key: operator": STOPS, "key: relayer": STOPS}
    assert node.requests[SEND] == 0

    for place in (FACTORY, POLYGON.ctf, POLYGON.identity_registry, POLYGON.reputation_registry):
        set_code(world, place, "0xfe")
    broken = ("factory", "CTF", "identity registry", "reputation registry")
    assert {f"contract: {each}" for each in broken} <= failures(doctor()).keys()


def test_a_deployment_must_hold_released_code(public):
    world = public()
    deploying = ("deploy", "--rpc", world.polygon.url, "--preset", "polygon", "--confirmations", 1)
    world.patch.chdir("league")
    ok(*deploying, "--keystore", "keys/operator.json")
    arena = json.loads(Path("sealcast-deployment.json").read_text())["arena"]
    world.patch.chdir("..")
    assert "Arena, PolymarketResolver" in doctor()["contract: ours"]["detail"]
    set_code(world, arena, "0xfe")
    assert_names("contract: ours", "the arena", STOPS)


def test_each_feed_must_have_its_name_and_keep_its_pace(public):
    world = public("--price-league")
    last_hour, writer = world.polygon.now() // HOUR * HOUR, world.polygon.account(address("chainlink"))

    def feed(name, hours_apart):
        past = [(last_hour - ago * HOUR, UNIT) for ago in range(48, -1, -hours_apart)]
        return LocalFeed.deploy(world.polygon.rpc, writer, name, past).proxy

    feeds = {"BTC": feed("BTC / USD", 1), "ETH": feed("LINK / USD", 1), "SOL": feed("SOL / USD", 6)}
    world.patch.setitem(PRESETS, POLYGON.chain_id, replace(POLYGON, feeds=feeds))
    edit('feeds = ["BTC"]', 'feeds = ["BTC", "ETH", "SOL"]')
    edit("enabled = false", "enabled = true")
    checks = doctor()
    assert failures(checks).keys() == {
        f"{use}: {coin}" for use in ("feed", "paper feed") for coin in ("ETH", "SOL")
    }
    assert "calls itself 'LINK / USD'" in checks["feed: ETH"]["detail"]
    assert "updates too seldom" in checks["feed: SOL"]["detail"]
    assert world.polymarket.requests == [], "a price league's accounts have no prediction markets"


def test_the_report_holds_no_secret_even_if_a_service_repeats_it(public, monkeypatch):
    world = public("--members-only")
    host, secrets = (
        world.node.url.removeprefix("http://"),
        [TOKEN, "hunter2", "s3cr3t/+", "q1w2e3", "T0kenOfSlack"],
    )
    monkeypatch.setenv(
        "SEALCAST_RPC", f"http://me:hunter2@{host}/{TOKEN}?key=s3cr3t%2F%2B {world.node.url}/q1w2e3"
    )
    monkeypatch.setenv("SEALCAST_WEBHOOK", "hooks.example/T0kenOfSlack")
    edit("[reminders]\n", '[reminders]\nchannels = ["nosuch://T0kenOfSlack/q1w2e3"]\n')
    echo = f"{os.environ['SEALCAST_RPC']} refused: {' '.join(secrets[:4]).upper()} "
    answer(world.node, "eth_getLogs", error_reply(echo.ljust(280, ".") + TOKEN))  # It is cut in the token.
    answer(world.node, "eth_getBalance", error_reply(echo))
    for keystore in Path("league/keys").iterdir():
        secrets.append(json.loads(keystore.read_text())["crypto"]["ciphertext"])
    assert {"node 1: log range", "webhook", "reminders"} <= failures(doctor()).keys()
    for words in (["doctor"], ["doctor", "--json"], ["up"]):
        result = sealcast(*words, "league")
        said = (result.out + result.err).lower()
        assert result.code == 1 + (words == ["up"]) and "[hidden]" in said and host in said
        for secret in (*secrets, TOKEN[:8], "s3cr3t", os.environ["SEALCAST_KEYSTORE_PASSWORD"]):
            assert secret.lower() not in said


def test_an_answer_that_nobody_foresaw_is_a_failure_and_no_traceback(witnessed):
    forward = witnessed.node._forward
    witnessed.node.oldest_log = BLOCKS
    witnessed.node._forward = lambda r: result_reply("?") if "Receipt" in r["method"] else forward(r)
    assert_names(f"{NODE}: memory", "unexpected TypeError", STOPS)


def test_up_checks_only_before_it_creates_the_league(witnessed, monkeypatch):
    started = []
    monkeypatch.setattr(supervisor, "supervise", lambda job, _: started.append(job))
    north, south, _ = witnessed.authorities
    monkeypatch.setattr(north, "is_down", True)
    warned = sealcast("up", "league")
    assert (warned.code, len(started), warned.out) == (0, 1, "") and f"WARNING  {NORTH}" in warned.err

    monkeypatch.setattr(south, "is_down", True)
    refused = sealcast("up", "league")
    assert (refused.code, len(started)) == (1, 1) and not Path("league/league-data").exists()
    assert f"FAILED   {NORTH}" in refused.err and "A round needs 2 authorities" in refused.err
    assert (sealcast("up", "league", "--skip-checks").code, len(started)) == (0, 2)

    with witnessed.owner.running():
        pass
    asked = len(witnessed.contacted)
    assert (sealcast("up", "league").code, len(started), len(witnessed.contacted)) == (0, 3, asked)


def test_a_first_up_exits_2_for_a_taken_port_or_a_wrong_password(world):
    ok("init", "league")
    with listen() as taken:
        refused = sealcast("up", "league", "--port", taken.getsockname()[1])
    assert refused.code == 2 and "because of: port" in refused.err
    Path("league/keys/operator.json.password").write_text("wrong")
    refused = sealcast("up", "league", "--port", 0)
    assert refused.code == 2 and "because of: key: operator" in refused.err


@pytest.mark.parametrize("flags", [(), ("--team",), ("--price-league",)])
def test_a_league_with_no_outside_service_contacts_none(world, monkeypatch, flags):
    monkeypatch.setattr(supervisor, "supervise", lambda *_: None)
    ok("init", "league", *flags)
    edit("port = ", "port = 0  # ")
    asked = len(world.contacted)
    assert failures(doctor()) == {} and sealcast("up", "league").code == 0
    assert len(world.contacted) == asked
    os.utime("league/keys/operator.json", (time.time() + DAY,) * 2)
    assert_names("clock", "behind the last change", WARNS)


def test_the_public_url_must_lead_to_this_league_whether_it_runs_or_not(world):
    ok("init", "league", "--team")
    ok("init", "other")
    with listen() as free:
        port = free.getsockname()[1]
    edit("port = ", f'port = {port}\nurl = "http://localhost:{port}"  # ')
    assert doctor()["public URL"]["passed"]
    with Owner(world, "league", port).running(), Owner(world, "other").running() as other:
        assert failures(checks := doctor()) == {} and checks["public URL"]["passed"]
        edit(f'url = "{read_folder(Path("league")).service.url}', f'url = "{other.url}')
        assert_names("public URL", "another league", WARNS)
