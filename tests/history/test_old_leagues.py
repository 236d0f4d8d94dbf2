"""A league that is older than its nodes' memory, and nodes that are stuck or fail in part."""

from dataclasses import replace

import pytest
from fastapi import FastAPI

from sealcast.chain.logs.journal import REORG_DEPTH
from sealcast.chain.logs.route import logs_route
from sealcast.chain.rpc import Rpc, RpcError
from sealcast.contracts.factory import Creation
from sealcast.contracts.resolver import Resolver
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_league
from sealcast.league.deployer import deploy_local
from sealcast.local.anvil import local_chain
from sealcast.protocol.types import LeagueKind
from sealcast.support.service import serving
from tests.support.cli import sealcast
from tests.support.dashboard import live_dashboard
from tests.support.league import START, PlayedLeague, address, key_of
from tests.support.lying_node import LyingNode, Refusal
from tests.support.polygon_node import PolygonNode
from tests.support.relayer import relayer_for
from tests.support.rpc_proxy import RpcProxy
from tests.support.waiting import eventually

MEMORY = 100


@pytest.fixture(scope="module")
def league():
    """Its first round is out of the nodes' memory, and further back than any reorg. Its second is open."""
    with local_chain(frozen_at=START) as chain:
        contracts = deploy_local(chain.rpc, chain.account(address("deployer")), salt=7).connect(chain.rpc)
        league = PlayedLeague(chain, contracts, kind=LeagueKind.LIVE)
        league.register("ada")
        league.play({"ada": [9000] * 6, "bob": [1000] * 6}, [5000] * 6, [True] * 6)
        league.publish("ada")
        chain.rpc.call("anvil_mine", REORG_DEPTH + 10)
        league.round = league.open()
        yield league


@pytest.fixture(params=[False, True], ids=["refusing", "silent"])
def node(request, league):
    with PolygonNode(league.chain.url, memory=MEMORY, forgets_silently=request.param) as node:
        yield node


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


def run(command, league, *urls_and_flags):
    words = [w for each in urls_and_flags for w in (("--rpc", each.url) if hasattr(each, "url") else [each])]
    return sealcast(command, "--arena", league.arena.address, *words, "--json")


def said(result, kind):
    return " ".join(finding["message"] for finding in result.json[kind])


def server_of(history):
    app = FastAPI()
    app.include_router(logs_route(lambda: history.journals))
    return serving(app)


def test_with_no_other_source_it_is_unchecked_and_says_what_to_do(league, node):
    result = run("verify", league, node)
    assert (result.code, result.json["status"]) == (1, "unchecked")
    assert "no node has the logs of block" in said(result, "unchecked")
    assert "with --logs" in said(result, "unchecked")


def test_a_second_node_with_a_longer_memory_is_enough(league, node):
    assert run("verify", league, node, league.chain).json["verified"]


def test_a_server_s_logs_are_proven_by_the_digest_and_then_kept(league, node, monkeypatch):
    assert league.arena.address == Creation.of("Arena", salt=7).address
    monkeypatch.setattr("sealcast.chain.logs.route.PAGE_BYTES", 500)
    with serving(live_dashboard(league)) as dashboard:
        cold = run("verify", league, node, "--logs", dashboard)
    assert cold.json["verified"] and "some logs came from 127.0.0.1" in said(cold, "notes")
    assert cold.json["agents"] == run("verify", league, league.chain, "--no-cache").json["agents"]
    assert run("verify", league, node).json["verified"]
    with PolygonNode(league.chain.url, memory=MEMORY) as another_provider:
        assert run("verify", league, another_provider).json["verified"]


@pytest.mark.parametrize("lie", ["altered", "left out"])
def test_a_false_source_proves_nothing_is_not_kept_and_spoils_no_true_one(league, node, cache, lie):
    truth = league.history()
    altered = replace(truth.logs[2], data=truth.logs[2].data + b"forged")
    logs = [*truth.logs[:2], *([altered] if lie == "altered" else []), *truth.logs[3:]]
    with server_of(replace(truth, logs=logs)) as liar, server_of(truth) as honest:
        alone = run("verify", league, node, "--logs", liar)
        assert alone.json["status"] == "unchecked" and liar.removeprefix("http://") in said(
            alone, "unchecked"
        )
        assert not any(b"forged" in path.read_bytes() for path in cache.rglob("*.sqlite"))
        assert run("verify", league, node, "--logs", liar, "--logs", honest).json["verified"]
    assert run("verify", league, node).json["verified"]


def test_a_bundle_is_a_source_and_an_old_league_can_still_be_exported(league, node):
    assert run("export", league, league.chain, "--no-cache", "--out", "old.json").code == 0
    assert sealcast("verify", "old.json", "--rpc", node.url, "--json").json["verified"]
    node.memory = 0
    league.rpc.call("evm_mine")
    assert run("export", league, node, "--logs", "old.json", "--out", "new.json").code == 0
    assert sealcast("verify", "new.json", "--rpc", node.url).code == 0
    assert sealcast("verify", "old.json", "--rpc", node.url, "--json").json["status"] == "unchecked"


def test_neither_a_reorg_nor_a_lying_node_costs_the_cache_its_old_logs(league, cache):
    def verify():
        with Rpc(node.url, attempts=1) as rpc:
            return verify_league(LeagueReader(rpc, league.arena.address, cache=cache))

    with LyingNode(league.rpc) as liar, PolygonNode(liar.url) as node:
        snapshot = league.rpc.call("evm_snapshot")
        league.commit(league.round, {"undone": [1, 2]})
        assert verify().verified
        node.memory = MEMORY
        league.rpc.call("evm_revert", snapshot)
        league.commit(league.round, {"instead": [3, 4]})
        liar.rewrite_logs(lambda logs: [log | {"data": log["data"] + "00"} for log in logs])
        assert not verify().verified
        liar.reset()
        result = verify()
    assert result.verified and address("instead") in result.history.records


def test_a_node_that_denies_a_transaction_does_not_cost_the_cache_its_old_logs(league):
    with LyingNode(league.rpc) as liar, PolygonNode(liar.url) as node:
        assert run("verify", league, node).json["verified"]
        liar.hooks["eth_getBlockByNumber"] = lambda p, honest: honest(*p) | {"transactions": []}
        assert "not in its block" in said(run("verify", league, node, "--round", 1), "failures")
        liar.reset()
        node.memory = MEMORY
        assert run("verify", league, node).json["verified"]


def test_a_relayer_restarts_from_its_cache_and_starts_a_new_keeper(league, node, tmp_path, monkeypatch):
    database, node.memory = tmp_path / "relayer" / "queue", 10**9
    with Rpc(node.url) as rpc:
        with relayer_for(league, rpc=rpc, database=database):
            node.memory = MEMORY
        with relayer_for(league, rpc=rpc, database=database) as api:
            commit = league.sign(league.round, f"late {node.forgets_silently}", [1, 2])
            assert api.commit(commit).status_code == 202
            api.wait_for(commit)
            monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("operator").hex())
            keeper = ("keeper", league, node, "--once", "--drand", api.url)
            assert "--logs" in run(*keeper).err
            assert run(*keeper, "--logs", api.url).code == 0
            assert api.get("/v1/logs", params={"address": "0x12", "last": 1}).status_code == 400
            assert api.get(f"/v1/logs?address={address('nobody')}&last=1").json()["logs"] == []


def test_a_stuck_node_is_left_for_a_better_one_and_alone_its_age_is_said(league, monkeypatch):
    stuck_at = league.rpc.block()
    league.chain.travel_to(stuck_at.time + 600)
    monkeypatch.setattr("time.time", lambda: stuck_at.time + 86_400 + 3600)
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("operator").hex())
    with RpcProxy(league.chain.url) as stuck:
        stuck.stuck_at = stuck_at.number
        assert f"last block, {stuck_at.number}, is 1d 1h old" in said(run("verify", league, stuck), "notes")
        assert run("verify", league, stuck, league.chain).json["league"]["block"] == stuck_at.number + 1
        where = (
            "keeper",
            "--once",
            "--arena",
            league.arena.address,
            "--drand",
            stuck.url,
            "--rpc",
            stuck.url,
        )
        assert "is 1d 1h old" in sealcast(*where).out
        assert sealcast(*where, "--rpc", league.chain.url, "--json").json["block"] == stuck_at.number + 1


def test_a_node_that_gets_stuck_later_is_left_too(league, monkeypatch):
    monkeypatch.setattr("sealcast.chain.rpc.COMPARE_SECONDS", 0)
    with RpcProxy(league.chain.url) as stuck, Rpc([stuck.url, league.chain.url]) as rpc:
        stuck.stuck_at = rpc.block().number
        league.rpc.call("anvil_mine", 6)
        eventually(lambda: rpc.block().number == stuck.stuck_at + 6)


def test_a_longer_chain_with_another_id_is_not_taken_for_a_fresher_node(league):
    with LyingNode(league.rpc) as other, Rpc([other.url, league.chain.url]) as rpc:
        other.hooks["eth_chainId"] = lambda *_: "0x5"
        other.hooks["eth_getBlockByNumber"] = lambda _, honest: honest("0x0", False)
        assert (rpc.block().number, rpc.chain_id()) == (0, 5)


@pytest.mark.parametrize("method", ["eth_call", "eth_getCode", "eth_getLogs", "eth_getBlockByNumber"])
def test_a_node_that_fails_in_part_is_made_up_for_by_another(league, method):
    def refuse(*_):
        raise Refusal("internal error", -32603)

    with LyingNode(league.rpc) as broken:
        broken.hooks[method] = refuse
        assert run("verify", league, broken, league.chain).json["verified"]


@pytest.mark.parametrize("batch_limit", [100, 3, 0])
def test_state_is_read_in_batches_as_large_as_the_node_allows(league, batch_limit):
    markets = [market.id for market in league.history().rounds[1].round.markets] * 50
    with RpcProxy(league.chain.url) as node, Rpc(node.url) as rpc:
        node.batch_limit = batch_limit
        resolver = Resolver(rpc, league.contracts.resolver.address)
        statuses = list(resolver.statuses([*markets, bytes(32)], "latest"))
    assert [status.name for status in statuses] == ["YES"] * 300 + ["UNKNOWN"]
    assert node.posts == {100: 4, 3: 5 + 101, 0: 6 + 301}[batch_limit]


def test_calls_that_fail_alone_too_do_not_end_batching(league):
    markets = [market.id for market in league.history().rounds[1].round.markets]
    with RpcProxy(league.chain.url) as node, Rpc(node.url) as rpc:
        resolver = Resolver(rpc, league.contracts.resolver.address)
        with pytest.raises(RpcError):
            list(resolver.statuses(markets, 10**9))
        node.posts = 0
        assert len(list(resolver.statuses(markets, "latest"))) == 6 and node.posts == 1
