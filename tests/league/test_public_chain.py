"""The folder of `init --chain polygon`, behind a node as awkward as Polygon's."""

import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from sealcast.chain.calls import Reverted
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import COIN, GWEI
from sealcast.errors import SealcastError
from sealcast.league.config import load_config
from sealcast.league.hosted import hosted_league
from sealcast.support import budgets, watched
from sealcast.support.service import listen
from sealcast.support.times import DAY
from tests.league.test_alerts import alerts_of
from tests.support.cli import sealcast
from tests.support.keys import set_password
from tests.support.league import address
from tests.support.operated import operated_world, place_preset_contracts
from tests.support.polygon_node import PolygonNode
from tests.support.polymarket import RECORDED_AT, iso
from tests.support.relayer import Api, signed_registration
from tests.support.waiting import eventually

DEADLINE = RECORDED_AT + DAY
IDENTITY = f"0x{4:040x}"  # the precompile that returns its input


def check_an_empty_relayer_is_told_of(league, chain, monkeypatch):
    def alerts():
        league.host.wake()
        return {name: words for name, words in alerts_of(league).items() if name.startswith("relayer-")}

    view = league.relayer.view
    assert alerts() == {}
    chain.fund(view.payer, 0)
    assert view.payer in eventually(alerts)["relayer-low-balance"]
    with monkeypatch.context() as patch, Api(league.ready.url) as api:
        patch.setattr(watched, "FAILING_SECONDS", 0)
        signing = SimpleNamespace(publisher=view.publisher(league.ready.league_id))
        reply = api.post("/v1/registrations", json=signed_registration(signing, "ann"))
        assert reply.status_code == 202, reply.text
        assert "cannot pay" in eventually(lambda: alerts().get("relayer-stopped"))
    chain.fund(view.payer)
    eventually(lambda: not alerts() and league.relayer.is_idle())


def test_a_league_on_polygon_from_its_funding_to_a_standby(tmp_path, monkeypatch):
    (folder := tmp_path / "league").mkdir()
    monkeypatch.chdir(folder)
    for name in ("SEALCAST_RPC", "SEALCAST_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    set_password(monkeypatch)
    with operated_world(137) as world, PolygonNode(world.chain.url, base_fee=150 * GWEI) as node:
        place_preset_contracts(world.chain)
        written = sealcast("init", ".", "--chain", "polygon", "--json").json
        path, gamma = Path("league.toml"), world.polymarket.url
        text = re.sub("first_deadline = .*", f"first_deadline = {iso(DEADLINE)}", path.read_text())
        text = text.replace("[chain]", f'[chain]\nrpc = "{node.url}/my-api-key"\nconfirmations = 1')
        text = text.replace("min_markets = 5", "min_markets = 1")
        path.write_text(f'{text}[polymarket]\ngamma_url = "{gamma}"\nclob_url = "{gamma}"\n')

        with listen() as port, pytest.raises(SealcastError, match="has 0 POL, but this takes"):
            hosted_league(load_config(path), port).__enter__()
        for each in written["fund"]:
            world.chain.fund(each["address"], each["amount"] * COIN)
        world.chain.fund(written["addresses"]["owner"], COIN // 10)

        with listen() as port, hosted_league(load_config(path), port) as league:
            url, steps = league.ready.url, league.operator.steps
            assert "round-not-opened" in dict(league.operator.alerts.firing())
            world.load_deployment(folder)
            world.list_market(DEADLINE + 2 * DAY)
            assert sealcast("operator", "standby", address("spare")).code == 0
            spare, plan = world.chain.account(address("spare")), steps.plan_opening(world.history(), DEADLINE)
            steps.open(spare, plan)
            with pytest.raises(Reverted, match="DeadlineAlreadyOpened"):
                steps.open(spare, plan)
            world.chain.travel_to(DEADLINE)
            assert httpx.get(f"{url}/v1/info", trust_env=False).status_code == 200
            eventually(lambda: world.history().rounds[1].baseline)

            with Rpc(f"{url}/rpc") as public:
                posts, echoes = node.posts, [[{"to": IDENTITY, "data": f"0x{n:02x}"}] for n in range(100)]
                assert public.batch("eth_call", echoes) == {n: f"0x{n:02x}" for n in range(100)}
                assert node.posts - posts < 100, "they are passed on together"

            report = sealcast("verify", url, "--json")
            assert (report.code, report.json["status"], report.json["labels"]) == (1, "unchecked", [])
            assert report.json["node"]["chosen_by"] == "league" and node.url not in report.out
            for words in (["leaderboard"], ["export"], ["study"], ["verify", "--rpc", f"{url}/rpc"]):
                doubted = sealcast(*words, url)
                assert doubted.code == 1 and "the league's own choice" in doubted.out + doubted.err
            assert "--rpc &#34;${SEALCAST_RPC" in httpx.get(f"{url}/verification", trust_env=False).text
            with monkeypatch.context() as patch:
                patch.setenv("SEALCAST_RPC", world.chain.url)
                report = sealcast("verify", url, "--json").json
            assert report["verified"] and report["node"]["chosen_by"] == "verifier"

            check_an_empty_relayer_is_told_of(league, world.chain, monkeypatch)

            with monkeypatch.context() as patch:  # as if this visitor had made the day's 200,000 calls
                patch.setattr(budgets, "current_visitor", SimpleNamespace(get=lambda: "127.0.0.1"))
                league.host.visitors.node_calls.record(200_000)
            asked = {"id": 1, "method": "eth_getCode", "params": [IDENTITY, "latest"]}
            for refused in httpx.post(f"{url}/rpc", json=[asked] * 2, trust_env=False).json():
                assert "used up today's calls" in refused["error"]["message"]
            assert league.rpc.call("eth_getCode", IDENTITY, "latest") == "0x", "its own calls go on"

            copy = shutil.copytree(folder, tmp_path / "copy")
            for words in (
                ["round", "resolve", "--config"],
                ["operator", "run"],
                ["operator", "rotate", "--config"],
                ["up"],
            ):
                assert "is a copy" in sealcast(*words, copy).err
            assert sealcast("round", "list", "--config", copy).code == 0
            (copy / "keys/operator.json").unlink()
            sealcast("operator", "key", copy / "keys/operator.json")
            assert "is operated by" in sealcast("operator", "run", copy, "--once").err, "a standby is no copy"

            # As 0.2.0 left a key that was made with no terminal.
            Path("keys/operator.json.password").write_text(os.environ["SEALCAST_KEYSTORE_PASSWORD"])
            assert "stop `sealcast up`" in sealcast("operator", "rotate").err

        monkeypatch.chdir(folder.rename(tmp_path / "moved"))
        waiting = sealcast("operator", "rotate")
        [new] = re.findall("0x[0-9a-fA-F]{40}", waiting.err)
        assert waiting.code == 1 and "fund it" in waiting.err
        world.chain.fund(new)
        assert sealcast("operator", "rotate", "--stolen", "--json").json == {"key": new, "standbys": []}
        assert not Path("keys/operator.json.password").exists()
        with pytest.raises(Reverted, match="NotAKey"):
            spare.transact(plan.call)
