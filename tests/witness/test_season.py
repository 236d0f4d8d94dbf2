"""A witnessed league from `init` to a stranger's `verify`, through outages and a SIGKILL."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from sealcast.protocol.primitives import to_hex
from sealcast.support.times import DAY, HOUR
from tests.support.chat_server import ChatServer, tool_call
from tests.support.cli import sealcast
from tests.support.polymarket import id_of, position_id
from tests.support.witnessed import Owner, become, ok, outside_world

ROUNDS = 20
MOVED_CLOCK = Path(__file__).parents[1] / "compat" / "clock"


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    become("ada", tmp_path, monkeypatch)
    with outside_world(tmp_path, monkeypatch) as world:
        yield world


def get(owner, path):
    return httpx.get(owner.url + path, trust_env=False, timeout=60).raise_for_status()


def model(request):
    """Looks the market up, and then answers."""
    if request["messages"][-1]["role"] != "tool":
        return tool_call("market_details")
    assert "best_bid" in request["messages"][-1]["content"], request["messages"][-1]
    return {"reasoning": "because", "probability": 0.7}


def enter_and_kill(world, owner, enter):
    """Under `sealcast up` itself."""
    command = [sys.executable, "-m", "sealcast", "up", owner.folder, "--port", str(owner.port), "--json"]
    clock = {"PYTHONPATH": str(MOVED_CLOCK), "COMPAT_CLOCK": str(world.clock_file)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | clock) as process:
        try:
            assert json.loads(process.stdout.readline())["url"] == owner.url
            enter()
        finally:
            process.kill()
        process.stdout.read()  # ends when its child has gone too


def test_twenty_rounds_end_verified_by_a_stranger(world, tmp_path, monkeypatch):
    owner = Owner.init(world, "record", "--markets", "polymarket", min_markets=2, max_horizon="36h")
    assert not Path("record/questions.csv").exists() and not Path("record/keys/beacon.key").exists()
    deadlines = [owner.first_deadline + DAY * number for number in range(ROUNDS)]
    markets = [
        [
            world.list_market(deadline + DAY + HOUR, 0.4),
            world.list_market(deadline + DAY + HOUR, 0.6, position=position_id(1, deadline)),
        ]
        for deadline in deadlines
    ]
    world.finalise()

    def enter():
        ok("agent", "run", "models.toml", "--once")

    def close(number):
        world.authorities[0].is_down = 5 <= number < 9
        for index, market in enumerate(markets[number - 2] if number >= 2 else ()):
            world.pay_out(market, is_yes=index == 0)
        owner.play_to(deadlines[number] + 1)
        assert ("authority-down" in owner.alerts) == (5 <= number < 9)

    with ChatServer(model) as chat:
        Path("models.toml").write_text(f'[models.one]\nbase_url = "{chat.url}"\nmodel = "m-1"\nretries = 0\n')
        with owner.running():
            ok("agent", "init", owner.url)
            for number in range(10):
                enter()
                close(number)
        enter_and_kill(world, owner, enter)
        with owner.running():
            close(10)
            for number in range(11, ROUNDS):
                enter()
                close(number)
            for index, market in [*enumerate(markets[-2]), *enumerate(markets[-1])]:
                world.pay_out(market, is_yes=index == 0)
            owner.play_to(deadlines[-1] + DAY + 11 * 60)  # There are no markets for another round.
            owner.play_to(deadlines[-1] + DAY + HOUR + 1)

            live = ok("verify", owner.url, "--audit-prices")
            assert live["audit"]["agree"] == 2 * ROUNDS
            assert {row["listing"]["verdict"] for row in live["audit"]["markets"]} == {"agrees"}
            assert any("digests that your agent kept" in note["message"] for note in live["notes"])
            assert len(list(Path("record/league-data/archive/later").iterdir())) == ROUNDS
            count, caveat = "witnessed 21 of 21 scheduled rounds", "not that it was the only one"
            for page in ("/", f"/agents/{live['agents'][0]['address']}/badge.svg"):
                assert count in get(owner, page).text and caveat in get(owner, page).text
            assert "<strong>Witnessed.</strong>" in get(owner, "/rounds/7").text
            Path("league.json").write_bytes(get(owner, "/api/v1/bundle").content)
            assert ok("export", "record", "--out", "exported.json")["labels"] == live["labels"]
            assert Path("exported.json").read_bytes() == Path("league.json").read_bytes()

    # The stranger has the bundle, and Polygon.
    become("stranger", tmp_path, monkeypatch)
    monkeypatch.delenv("SEALCAST_POLYGON_RPC")
    Path("record").rename("gone")
    asked = [len(each.queries) for each in world.authorities], len(world.polymarket.requests)
    checked = ok("verify", "league.json", "--polygon-rpc", world.node.url)
    assert checked["labels"] == ["local-chain", "copied-outcomes", "witnessed"]
    assert [checked["witness"][key] for key in ("scheduled", "witnessed", "void")] == [21, 21, 1]
    assert checked["witness"]["authorities"] == ["North", "South", "West"]
    assert "the outcomes are those on Polygon" in checked["proves"]
    assert (checked["baseline"], checked["validity"]["grade"]) == ("market", "A")
    assert checked["league"]["oracles"]["polymarket"] == 2 * ROUNDS
    [row] = checked["agents"]
    assert row["predictions"] == 2 * ROUNDS
    assert (row["brier"], row["alpha"]) == pytest.approx(((0.3**2 + 0.7**2) / 2, 0.6**2 - 0.29))
    assert to_hex(id_of(markets[0][0]))[2:] in Path("league.json").read_text()

    posts = world.node.posts
    offline = sealcast("verify", "league.json")
    assert offline.code == 0 and count in offline.out and "were not compared with Polygon" in offline.out
    for words in (["leaderboard"], ["verify"]):
        said = " ".join(sealcast(*words, "league.json").out.split())
        assert count in said and caveat in said, said
    assert ok("report", "league.json", "--out", "site")["verified"]
    assert count in Path("site/index.html").read_text() and caveat in Path("site/index.html").read_text()
    assert world.node.posts == posts
    assert asked == ([len(each.queries) for each in world.authorities], len(world.polymarket.requests))

    # To one who pins the real authorities and drand, the same scores rest on the owner's word.
    monkeypatch.delenv("SEALCAST_WITNESSES")
    doubted = ok("verify", "league.json")
    assert doubted["labels"] == ["local-chain", "local-beacon", "copied-outcomes", "not-witnessed"]
    assert doubted["agents"] == checked["agents"]


def test_a_private_team_can_be_witnessed_and_its_authorities_see_only_a_hash(world):
    owner = Owner.init(world, "club", "--team", "--witness")
    with Path("club/questions.csv").open("w") as file:
        file.write("question,end\nWill the secret project ship?,30d\n")
    with owner.running():
        owner.play_to(owner.first_deadline + 1)
        checked = ok("verify", "club")
        assert httpx.get(f"{owner.url}/stamps/0x{1:064x}.json", trust_env=False).status_code == 401
        ok("export", "club", "--out", "club.json")
    assert ok("verify", "club.json")["labels"] == checked["labels"]
    assert checked["labels"] == ["operator-resolved", "local-chain", "witnessed"]
    assert {len(query) < 80 for each in world.authorities for query in each.queries} == {True}
    assert world.node.posts == 0 and world.polymarket.requests == []


def test_what_cannot_be_witnessed_is_refused(world):
    for flags in (
        ("--markets", "polymarket", "--team"),
        ("--markets", "polymarket", "--chain", "amoy"),
        ("--witness", "--chain", "polygon"),
        ("--witness", "--price-league"),
    ):
        assert sealcast("init", "refused", *flags).code == 2 and not Path("refused").exists()
    ok("init", "plain")
    with Path("plain/league.toml").open("a") as file:
        file.write("\n[witness]\nenabled = true\n")
    assert "delete [drand] beacon_key" in sealcast("up", "plain").err
