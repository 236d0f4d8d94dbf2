"""The folder of `init --chain polygon`, behind a node as awkward as Polygon's."""

import re
from pathlib import Path

import httpx
import pytest

from sealcast.chain.calls import Reverted
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import COIN, GWEI
from sealcast.errors import SealcastError
from sealcast.league.config import load_config
from sealcast.league.hosted import hosted_league
from sealcast.support.service import listen
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.league import address
from tests.support.operated import operated_world, place_preset_contracts
from tests.support.polygon_node import PolygonNode
from tests.support.polymarket import RECORDED_AT, iso
from tests.support.relayer import eventually

DEADLINE = RECORDED_AT + DAY
IDENTITY = f"0x{4:040x}"  # the precompile that returns its input


def test_a_league_on_polygon_from_its_funding_to_a_standby(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("SEALCAST_RPC", "SEALCAST_KEYSTORE_PASSWORD", "SEALCAST_DATABASE"):
        monkeypatch.delenv(name, raising=False)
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
            url, desk = league.ready.url, league.operator.steps
            assert "round-not-opened" in dict(league.operator.alerts.firing())
            world.load_deployment(tmp_path)
            world.list_market(DEADLINE + 2 * DAY)
            assert sealcast("operator", "standby", address("spare")).code == 0
            spare, plan = world.chain.account(address("spare")), desk.plan_opening(world.history(), DEADLINE)
            desk.open(spare, plan)
            with pytest.raises(Reverted, match="DeadlineAlreadyOpened"):
                desk.open(spare, plan)
            world.chain.travel_to(DEADLINE)
            assert httpx.get(f"{url}/v1/info", trust_env=False).status_code == 200
            eventually(lambda: world.history().rounds[1].baseline)

            with Rpc(f"{url}/rpc") as public:
                posts, echoes = node.posts, [[{"to": IDENTITY, "data": f"0x{n:02x}"}] for n in range(100)]
                assert public.batch("eth_call", echoes) == {n: f"0x{n:02x}" for n in range(100)}
                assert node.posts - posts < 100, "they are passed on together"

            report = sealcast("verify", url, "--json")
            assert report.json["verified"] and report.json["labels"] == []
            assert "a node of your own" in report.out and node.url not in report.out
            assert (
                sealcast("verify", url, "--rpc", node.url, "--json").json["node"]["chosen_by"] == "verifier"
            )

        waiting = sealcast("operator", "rotate")
        [new] = re.findall("0x[0-9a-fA-F]{40}", waiting.err)
        assert waiting.code == 1 and "fund it" in waiting.err
        world.chain.fund(new)
        assert sealcast("operator", "rotate", "--stolen", "--json").json == {"key": new, "standbys": []}
        with pytest.raises(Reverted, match="NotAKey"):
            spare.transact(plan.call)
