"""Strangers add leagues to the arena, and every command still finds ours."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

from sealcast.chain.keys import address_in, create_keystore_for
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.desk import Desk
from sealcast.contracts.factory import Creation
from sealcast.contracts.publisher import COMPACT_PUBLISHER
from sealcast.contracts.releases import is_released
from sealcast.league import founding
from sealcast.league.deployer import deploy_local
from sealcast.protocol.types import LeagueKind, LeagueTerms, Timing
from sealcast.venues.rule import Rule
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.operated import operated_world
from tests.support.relayer import Api, RelayerProcess

_salts = itertools.count(2**64)


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        yield made


@pytest.fixture
def arena(world, tmp_path, monkeypatch):
    """A new arena, and a folder with its deployment file and a config."""
    world.deployment = deploy_local(world.rpc, world.chain.account(address("deployer")), next(_salts))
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


def test_with_only_the_arena_nobodys_league_is_guessed(world, arena):
    assert sealcast("league", "create").code == 0
    strangers_create(world)
    Path("sealcast-deployment.json").unlink()

    result = sealcast("verify", "--arena", arena.address)
    assert (result.code, "choose one with --league" in result.err) == (2, True)


def run_once():
    return sealcast("operator", "run", "--once", "--json").json["league_id"]


def test_a_league_made_by_hand_gets_what_init_chooses_and_a_restart_finds_it(world, arena, tmp_path):
    # The deployment file of an earlier release names the first publisher.
    payer = world.chain.account(address("deployer"))
    world.deployment = deploy_local(world.rpc, payer, next(_salts), "Publisher")
    world.deployment.save(Path("sealcast-deployment.json"))
    strangers_create(world, 2)
    assert run_once() == 3

    league = world.history().league
    assert Desk.at(world.rpc, league.operator).owner() == address(tmp_path)
    assert is_released(COMPACT_PUBLISHER, world.rpc.code(league.terms.publisher))
    assert Creation.of("Settler").is_deployed(world.rpc)
    assert Rule.of_league(league.terms.rules).group_events

    strangers_create(world, 2)
    world.deployment.save(Path("sealcast-deployment.json"))  # which forgets the league
    assert run_once() == 3 and world.arena.league_count() == 5


def test_a_plain_keys_league_is_found_among_others_and_keeps_its_rule(world, arena, tmp_path, monkeypatch):
    monkeypatch.setattr(founding, "_AT_ONCE", 2)
    strangers_create(world, 4)
    parts = (world.deployment.resolver, world.deployment.publisher, Timing(), world.beacon)
    terms = LeagueTerms(tmp_path.name, Rule().published("polymarket"), LeagueKind.LIVE, *parts)
    with Sender(world.rpc, key_of(tmp_path)) as sender:
        sender.transact(arena.create_league(terms))
    strangers_create(world, 2)

    assert run_once() == 5
    monkeypatch.setattr(founding, "MAX_SEARCHED", 2)
    assert run_once() == 5 and arena.league_count() == 7


def test_a_key_that_owns_its_desk_hands_it_to_the_next(world, arena, monkeypatch):
    old = create_keystore_for(31337, Path("operator.json")).address
    world.chain.fund(old)
    config = Path("league.toml")
    config.write_text(config.read_text().replace("[chain]", '[chain]\nkeystore = "operator.json"'))
    league_id = run_once()

    refused = sealcast("operator", "rotate", "--stolen")
    assert (refused.code, "fund it" in refused.err) == (1, True)
    world.chain.fund(new := address_in(Path("operator.next.json")))
    assert sealcast("operator", "rotate", "--stolen").code == 0

    desk = Desk.at(world.rpc, world.history().league.operator)
    assert (desk.owner(), desk.allowed_keys(), run_once()) == (new, [new], league_id)


def test_the_shared_arenas_first_league_is_nobodys_default(world, arena):
    world.deployment = deploy_local(world.rpc, world.chain.account(address("deployer")), salt=0)
    world.deployment.save(Path("sealcast-deployment.json"))
    assert world.arena.address == Creation.of("Arena").address and sealcast("league", "create").code == 0
    strangers_create(world)

    assert league_of("verify") == 1
    Path("sealcast-deployment.json").unlink()
    assert sealcast("verify", "--arena", world.arena.address).code == 2
