"""A league that names the compact publisher, through every part that meets a publisher."""

import base64
import json

import pytest

import sealcast as kit
from sealcast.chain.drand import Drand
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import Keeper
from sealcast.keeper.policy import KeeperPolicy
from tests.support.agent_kit import become_new_agent
from tests.support.cli import sealcast
from tests.support.league import address, key_of, played_league
from tests.support.relayer import running_relayer


@pytest.fixture(scope="module")
def league():
    """The keeper has published ann's record twice."""
    with played_league() as league:
        league.where = ("--rpc", league.chain.url, "--arena", league.arena.address, "--no-cache")
        league.register("ann")
        reader = LeagueReader(league.rpc, league.arena.address)
        keeper = Keeper(
            reader,
            league.operator,
            Drand(league.terms.beacon, [league.chain.url]),
            KeeperPolicy(publish_every=0),
        )
        for forecast in (9000, 7000):
            league.play({"ann": [forecast]}, [5000], [True])
            assert keeper.step() == {"publish": 1}
        yield league


def test_a_reader_that_averages_all_feedback_gets_the_alpha(league):
    agent_id, client = league.publisher.identity_of(address("ann")), league.publisher.address
    assert league.publisher.reputation.read("getSummary", agent_id, [client], b"", b"") == (1, 2 * 10**17, 18)


def test_reputation_confirms_it(league):
    result = sealcast("reputation", "ann", *league.where, "--json")

    assert (result.code, result.json["status"], result.json["verified"]) == (0, "current", True)
    metrics = result.json["metrics"]
    assert (metrics["alpha"]["registry"], metrics["settled"]["registry"]) == ("0.200000000000000000", None)
    assert metrics["settled"]["published"] == "2"
    assert "keeps only alpha" in sealcast("reputation", "ann", *league.where).out


def test_it_verifies_live_and_as_a_bundle_and_shows_on_the_site(league, tmp_path):
    bundle = tmp_path / "bundle.json"
    assert sealcast("export", *league.where, "--out", bundle).code == 0
    assert sealcast("verify", bundle).code == sealcast("verify", bundle, "--rpc", league.chain.url).code == 0

    assert sealcast("report", bundle, "--out", tmp_path / "site").code == 0
    assert any("2 made, 2 settled, 0 forfeited" in page.read_text() for page in tmp_path.rglob("*.html"))


def test_a_registry_that_lost_the_feedback_fails_verification(league):
    snapshot, publisher = league.rpc.call("evm_snapshot"), league.publisher
    revoke = publisher.reputation.call("revokeFeedback", publisher.identity_of(address("ann")), 2)
    league.chain.account(publisher.address).transact(revoke)
    result = sealcast("verify", *league.where, "--json")
    league.rpc.call("evm_revert", snapshot)

    assert [failure["agent"] for failure in result.json["failures"]] == [address("ann")]


def test_an_agent_registers_through_a_relayer_with_a_complete_file(league, monkeypatch, tmp_path):
    def register():
        with kit.Agent() as agent:
            agent_id = agent.register("bo", website="https://example.org/bo").agent_id
        uri = league.publisher.identities.read("tokenURI", agent_id)
        return agent_id, json.loads(base64.b64decode(uri.partition(b",")[2]))

    league.chain.fund(address("relayer"))
    with running_relayer(league.rpc, league.arena.address, key_of("relayer"), database=None) as url:
        bo = become_new_agent(monkeypatch, tmp_path, url)
        monkeypatch.setenv("SEALCAST_RPC", league.rpc.urls[0])
        _, gasless = register()
        league.chain.fund(bo)
        agent_id, file = register()
        assert register() == (agent_id, file)

    registry = f"eip155:31337:{league.contracts.identity_registry}"
    assert gasless == file | {"registrations": []}
    assert file["registrations"] == [{"agentId": agent_id, "agentRegistry": registry}]
    assert int(league.rpc.call("eth_getTransactionCount", bo, "latest"), 16) == 1
    assert file["services"] == [
        {"name": "web", "endpoint": "https://example.org/bo"},
        {"name": "sealcast", "endpoint": f"eip155:31337:{league.arena.address}", "version": "1"},
    ]
