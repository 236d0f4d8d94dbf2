import pytest

from sealcast.chain.rpc import Rpc, RpcError
from sealcast.contracts.publisher import Publisher
from sealcast.protocol.identity import league_tag
from sealcast.protocol.primitives import ZERO_ADDRESS
from tests.support.cli import sealcast
from tests.support.league import PlayedLeague, address, played_league


@pytest.fixture(scope="module")
def first_league():
    with played_league(plain_key=True) as league:
        yield league


@pytest.fixture
def league(first_league):
    """A league of its own, in which `league.agent` has an identity and one published round."""
    league = PlayedLeague(first_league.chain, first_league.contracts)
    league.agent = f"agent {league.id}"
    league.register(league.agent, "a model")
    league.play({league.agent: [9000, 2000, 0]}, [6000, 5000, 1000], [True, False, True])
    league.publish(league.agent)
    league.agent_id = league.publisher.identity_of(address(league.agent))
    return league


def reputation(league, agent, *more):
    where = ["--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id, "--no-cache"]
    return sealcast("reputation", agent, *where, *more)


def column(result, name):
    return {metric: values[name] for metric, values in result.json["metrics"].items()}


def test_a_credential_is_read_back_by_address_or_name(league):
    result = reputation(league, address(league.agent).lower(), "--json")

    assert (result.code, result.json["status"], result.json["verified"]) == (0, "current", True)
    assert result.json["verification_status"] == "verified"
    assert column(result, "registry") == {
        "alpha": "0.056666666666666666",
        "brier": "0.350000000000000000",
        "entries": "1",
        "settled": "1",
        "forfeits": "0",
    }
    assert column(result, "registry") == column(result, "published") == column(result, "current")
    assert (result.json["agent_id"], result.json["owner"]) == (str(league.agent_id), address(league.agent))

    shown = reputation(league, league.agent)
    assert shown.code == 0
    for words in ("SIMULATED", "a model (its own claim)", "0.056666666666666666", "Checked: the registry"):
        assert words in shown.out
    assert "linked after" not in shown.out


def test_a_credential_goes_stale_until_somebody_publishes_again(league):
    league.play({league.agent: [0]}, [5000], [False], hidden=[league.agent])

    stale = reputation(league, league.agent, "--json")
    assert (stale.code, stale.json["status"]) == (0, "stale")
    assert (column(stale, "registry")["forfeits"], column(stale, "current")["forfeits"]) == ("0", "1")

    league.publish(league.agent)
    fresh = reputation(league, league.agent, "--json")
    assert (fresh.json["status"], column(fresh, "registry")["alpha"]) == ("current", "-0.145000000000000000")


def test_a_registry_that_holds_anything_else_fails_the_check(league):
    # As an upgrade of the registry could. The same value again leaves the mean as it was.
    feedback = (league.agent_id, 1, 0, b"entries", league_tag(league.id).encode(), b"", b"", bytes(32))
    forger = league.chain.account(league.publisher.address)
    forger.transact(league.publisher.reputation.call("giveFeedback", *feedback))

    result = reputation(league, league.agent, "--json")

    assert (result.code, result.json["status"]) == (1, "mismatch")
    assert [name for name, agrees in column(result, "agrees").items() if not agrees] == ["entries"]


def test_blocking_the_publisher_hides_nothing(league):
    owner = league.chain.account(address(league.agent))
    owner.transact(league.publisher.identities.call("approve", league.publisher.address, league.agent_id))
    league.publish(league.agent)

    result = reputation(league, league.agent, "--json")

    assert (result.code, result.json["status"]) == (1, "withdrawn")
    assert set(column(result, "registry").values()) == {None}
    assert column(result, "current")["brier"] == "0.350000000000000000"


def test_an_agent_with_no_identity_or_a_late_one(league):
    name = "late\x1b[2J"
    league.commit(league.open(1), {name: [1]})
    unlinked = reputation(league, address(name))
    assert unlinked.code == 1 and "has no ERC-8004 identity" in unlinked.out

    league.register(name)
    unpublished = reputation(league, address(name))
    assert unpublished.code == 1 and "No credential yet" in unpublished.out
    assert "linked after 1 entry had been made" in unpublished.out
    assert "\x1b" not in unpublished.out


def test_bad_input_is_named(league):
    unknown = reputation(league, "nobody")
    assert unknown.code == 2 and "no agent 'nobody'" in unknown.err
    mistyped = reputation(league, "0x" + address(league.agent)[2:].swapcase())
    assert mistyped.code == 2 and "checksum" in mistyped.err

    bare = PlayedLeague(league.chain, league.contracts, publisher=ZERO_ADDRESS)
    result = reputation(bare, address(league.agent))
    assert result.code == 1 and "has no publisher" in result.err


def test_a_credential_can_be_read_once_its_summary_outgrows_a_nodes_gas_cap(league):
    class CappedRpc(Rpc):
        def call(self, method, *params):
            if method == "eth_call":
                params = (params[0] | {"gas": hex(55_000)}, *params[1:])
            return super().call(method, *params)

    for probability in (1, 2, 3):
        league.play({league.agent: [probability]}, [5000], [True])
        league.publish(league.agent)
    expected = league.publisher.credential(league.id, league.agent_id)

    with CappedRpc(league.chain.url) as rpc:
        capped = Publisher(rpc, league.publisher.address)
        with pytest.raises(RpcError):
            capped.reputation.read("getSummary", league.agent_id, [capped.address], b"alpha", b"")
        assert capped.credential(league.id, league.agent_id) == expected
    assert len(expected) == 5


def test_an_address_leads_to_its_league_among_several(league):
    words = ["reputation", address(league.agent), "--rpc", league.chain.url, "--arena", league.arena.address]
    assert sealcast(*words, "--no-cache", "--json").json["league"]["id"] == league.id > 1

    other = PlayedLeague(league.chain, league.contracts)
    other.commit(other.open(), {league.agent: [5000, 5000]})
    assert f"has entered leagues {league.id}, {other.id}" in sealcast(*words).err
