"""Strangers add leagues to the arena, and every command still finds ours."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from sealcast.contracts.factory import Creation
from sealcast.operator import leagues
from sealcast.operator.deploy import deploy_local
from sealcast.protocol.types import LeagueKind, LeagueTerms, Timing
from tests.support.cli import sealcast
from tests.support.league import address
from tests.support.operated import operated_world
from tests.support.relayer import Api, RelayerProcess


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        yield made


@pytest.fixture
def arena(world, tmp_path, monkeypatch):
    """A new arena, and a folder with its deployment file and a config."""
    world.deployment = deploy_local(world.rpc, world.chain.account(address("deployer")))
    world.new_league(tmp_path, monkeypatch)
    monkeypatch.setenv("SEALCAST_RPC", world.chain.url)
    return world.arena


def strangers_create(world, count=1):
    parts = (world.deployment.resolver, world.deployment.publisher, Timing(), world.beacon)
    call = replace(
        world.arena.create_league(LeagueTerms("Theirs", "", LeagueKind.SIMULATED, *parts)), gas=2_000_000
    )
    world.chain.account(address("stranger")).transact_all([call] * count)


def league_of(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json.get("league_id") or result.json["league"]["id"]


def test_the_deployment_file_remembers_our_league_among_earlier_and_later_ones(world, arena, tmp_path):
    strangers_create(world, 2)
    assert sealcast("league", "create", "--name", "Ours").code == 0
    strangers_create(world)

    assert json.loads(Path("sealcast-deployment.json").read_text())["leagues"] == [3]
    assert league_of("verify") == league_of("verify", "--arena", arena.address) == 3
    assert league_of("keeper", "--once", "--drand", world.beacon_url) == 3
    assert league_of("verify", "--league", 2) == 2
    assert sealcast("report", "--rpc", world.chain.url, "--out", "site").code == 0
    assert "Ours" in Path("site/index.html").read_text()
    relayer = RelayerProcess(world, tmp_path / "log", where=())
    with relayer, Api(relayer.url) as api:
        assert [league["id"] for league in api.get("/v1/info").json()["leagues"]] == [3]


def test_with_only_the_arena_its_first_league_stays_the_meaning_until_its_operator_makes_another(
    world, arena
):
    assert sealcast("league", "create").code == 0
    strangers_create(world)
    Path("sealcast-deployment.json").rename("elsewhere.json")

    result = sealcast("verify", "--arena", arena.address, "--json")
    assert (result.json["league"]["id"], "Others have added leagues" in result.err) == (1, True)

    assert sealcast("league", "create", "--name", "Second", "--deployment", "elsewhere.json").code == 0
    for where in (("--arena", arena.address), ("--deployment", "elsewhere.json")):
        result = sealcast("verify", *where)
        assert (result.code, "choose one with --league" in result.err) == (2, True)


def test_the_operator_finds_its_league_however_many_others_there_are(world, arena, monkeypatch):
    monkeypatch.setattr(leagues, "_AT_ONCE", 2)
    strangers_create(world, 4)

    def run():
        return sealcast("operator", "run", "--once", "--json").json["league_id"]

    assert run() == 5
    strangers_create(world, 2)
    monkeypatch.setattr(leagues, "MAX_SEARCHED", 2)
    assert run() == 5
    world.deployment.save(Path("sealcast-deployment.json"))  # which forgets the league
    monkeypatch.setattr(leagues, "MAX_SEARCHED", 6)
    assert run() == 5 and arena.league_count() == 7


def test_the_shared_arenas_first_league_is_nobodys_default(world, arena):
    world.deployment = deploy_local(world.rpc, world.chain.account(address("deployer")), salt=0)
    world.deployment.save(Path("sealcast-deployment.json"))
    assert world.arena.address == Creation.of("Arena").address and sealcast("league", "create").code == 0
    strangers_create(world)

    assert league_of("verify") == 1
    Path("sealcast-deployment.json").unlink()
    assert sealcast("verify", "--arena", world.arena.address).code == 2
