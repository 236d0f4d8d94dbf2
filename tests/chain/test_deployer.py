import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.chain.networks import AMOY, POLYGON
from sealcast.chain.sending.fees import CannotPay
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.deployment import Deployment
from sealcast.contracts.factory import FACTORY, Creation
from sealcast.contracts.releases import created_by
from sealcast.contracts.resolver import Resolver, condition_id, module_of, oracle_kind
from sealcast.errors import BadInput
from sealcast.league.config import LeagueConfig
from sealcast.league.founding import arena_of
from sealcast.protocol.primitives import keccak, word
from sealcast.protocol.types import Market, MarketStatus
from tests.support.cli import sealcast
from tests.support.league import address
from tests.support.operated import operated_world, place_preset_contracts
from tests.support.polymarket import UMA_ADAPTER, position_id

FILE = Path("sealcast-deployment.json")


@pytest.fixture(scope="module")
def local():
    with operated_world() as world:
        yield world


@pytest.fixture(scope="module")
def deployed():
    with operated_world() as world:
        world.deploy()
        yield world


def deploy(world, *flags):
    return sealcast("deploy", "--rpc", world.chain.url, "--confirmations", 1, *flags)


def test_a_dry_run_tells_the_gas_that_the_real_one_uses(local, tmp_path, monkeypatch):
    key = local.new_league(tmp_path, monkeypatch)
    plan = deploy(local, "--dry-run", "--json").json
    assert local.sent(key) == 0 and not FILE.exists()
    first = local.rpc.block().number + 1
    assert deploy(local).code == 0
    blocks = [local.rpc.call("eth_getBlockByNumber", hex(first + n), False) for n in range(local.sent(key))]
    assert plan["gas"] == pytest.approx(sum(int(block["gasUsed"], 16) for block in blocks), rel=0.01)
    assert plan["cost"] == pytest.approx(plan["gas"] * plan["gas_price_gwei"] / 1e9)


def test_a_rerun_carries_on_and_deploys_nothing_twice(local, tmp_path, monkeypatch):
    key, transact = local.new_league(tmp_path, monkeypatch), Sender.transact

    def dies_after_the_arena(sender, call):
        receipt = transact(sender, call)
        if "Arena" in call.label:
            raise CannotPay("gone before the receipt was noted")
        return receipt

    with monkeypatch.context() as patch:
        patch.setattr(Sender, "transact", dies_after_the_arena)
        assert deploy(local).code == 1 and not FILE.exists()
    assert list(deploy(local, "--dry-run", "--json").json["to_deploy"]) == ["resolver", "publisher"]
    arena = deploy(local, "--json").json["arena"]
    assert deploy(local, "--json").json["arena"] == arena == Deployment.load(FILE).arena
    assert local.sent(key) == 8

    assert "never overwritten" in deploy(local, "--fresh").err
    FILE.write_text(json.dumps(json.loads(FILE.read_text()) | {"publisher": arena}))
    assert deploy(local).code == 2 and local.sent(key) == 8


def test_bad_input_costs_no_gas(deployed, tmp_path, monkeypatch):
    key, real = deployed.new_league(tmp_path, monkeypatch), deployed.deployment
    FILE.unlink()

    def outside(ctf=real.ctf, identity=real.identity_registry, reputation=real.reputation_registry):
        return "--ctf", ctf, "--identity-registry", identity, "--reputation-registry", reputation

    swapped = ("--binary-module", real.neg_risk_module, "--neg-risk-module", real.binary_module)
    for flags, words in [
        (("--preset", "polygon"), "on chain 31337, not chain 137"),
        (("--ctf", real.ctf), "needs --identity-registry, --reputation-registry"),
        (outside(ctf="0x123"), "--ctf must be"),
        (outside(ctf=address("nobody")), "is not a contract"),
        (outside(ctf=real.arena), "does not answer as one"),
        (outside(identity=real.ctf), "does not answer as one"),
        (outside(reputation=real.identity_registry), "does not answer as one"),
        ((*outside(), *swapped), "the binary module"),
        (("--out", "league.toml/x.json"), "cannot write"),
    ]:
        result = deploy(deployed, *flags)
        assert (result.code, words in result.err) == (2, True), result.err
    deployed.chain.fund(key, 10**9)
    assert "but this takes" in deploy(deployed).err
    assert deployed.sent(key) == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"chain_id": "137"}, "chain_id must be a whole number"),
        ({"arena": "0x12"}, "arena must be 0x and 40 hex digits"),
        ({"binary_module": 7}, "binary_module must be 0x"),
        ({"ctf": POLYGON.ctf.replace("D", "d", 1)}, r"ctf 0x\w+ fails its checksum"),
        ({"version": 2}, "upgrade Sealcast"),
    ],
)
def test_a_damaged_deployment_file_is_refused_by_field(deployed, tmp_path, change, words):
    deployed.deployment.save(path := tmp_path / "deployment.json")
    assert Deployment.load(path) == deployed.deployment
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(BadInput, match=words):
        Deployment.load(path)


def test_the_amoy_preset(tmp_path, monkeypatch):
    with operated_world(AMOY.chain_id) as world:
        world.new_league(tmp_path, monkeypatch)
        assert f"the ctf at {AMOY.ctf} is not a contract" in deploy(world).err
        assert deploy(world, "--stand-ins").code == 2
        place_preset_contracts(world.chain, AMOY)
        made = deploy(world, "--preset", "amoy", "--json").json
        assert world.rpc.code(made["resolver"]) == artifact("CtfResolver").runtime
        assert (made["ctf"], made["binary_module"]) == (AMOY.ctf, None)

        refused = sealcast("league", "create")
        assert refused.code == 2 and "must use drand's quicknet" in refused.err


def test_one_resolver_reads_both_systems(deployed):
    resolver = Resolver(deployed.rpc, deployed.deployment.resolver)
    winner, loser, other_event, tie = (
        Market(word(position_id(*parts)), "", 0)
        for parts in [(2, "a", 0), (2, "a", 1), (2, "b", 1), (1, "a")]
    )
    deployed.pay_out(winner, (1, 0))
    deployed.pay_out(tie, (1, 1))
    statuses = [resolver.status(market.id).name for market in (winner, loser, other_event, tie)]
    assert statuses == ["YES", "NO", "OPEN", "SPLIT"]
    assert resolver.status(keccak(b"never prepared")) == MarketStatus.UNKNOWN
    module = Contract(deployed.rpc, resolver.modules()[1], artifact("DevPolymarketModule").abi)
    assert module.read("getResult", loser.id[:31]) == (0, 1_000_000)


def test_python_and_solidity_route_every_bit_alike(deployed):
    resolver = Resolver(deployed.rpc, deployed.deployment.resolver)
    ids = [word(position_id(1, "bits") ^ 1 << bit) for bit in range(256)]
    in_ctf = [each for each in ids if resolver.status(each) == MarketStatus.UNKNOWN]
    assert in_ctf == [each for each in ids if module_of(each) is None] and len(in_ctf) == 96


@given(st.binary(min_size=32, max_size=32))
def test_an_oracle_counts_only_if_it_gives_the_id(question):
    operator, stranger = address("operator"), address("stranger")

    def kind(true_oracle, claimed, chain_id=POLYGON.chain_id):
        market = Market(condition_id(true_oracle, question), "", 0, oracle=claimed, question_id=question)
        return oracle_kind(market, operator, chain_id)

    assert kind(UMA_ADAPTER, UMA_ADAPTER) == "polymarket"
    assert kind(operator, operator) == kind(operator, UMA_ADAPTER) == "operator"
    assert (
        kind(stranger, UMA_ADAPTER)
        == kind(stranger, stranger)
        == kind(UMA_ADAPTER, UMA_ADAPTER, 1)
        == "unknown"
    )


def test_on_a_public_chain_everybody_shares_one_arena_unless_they_ask_for_their_own(tmp_path, monkeypatch):
    def arena_of(name, *flags):
        (tmp_path / name).mkdir(exist_ok=True)
        key = world.new_league(tmp_path / name, monkeypatch)
        FILE.unlink(missing_ok=True)
        before = world.sent(key)
        return deploy(world, "--json", *flags).json["arena"], world.sent(key) - before

    with operated_world(AMOY.chain_id) as world:
        place_preset_contracts(world.chain, AMOY)
        shared = Creation.of("Arena").address
        assert (arena_of("ada"), arena_of("bo")) == ((shared, 3), (shared, 0))
        first, second = arena_of("bo", "--fresh"), arena_of("bo", "--fresh")
        assert len({shared, first[0], second[0]}) == 3 and second[1] == 2  # The resolver is shared.
        assert (arena_of("bo"), arena_of("ada")) == ((second[0], 0), (shared, 0))
        assert Creation.of("Arena").gives_with_a_published_salt(second[0])


def test_local_leagues_never_share_an_arena(local, tmp_path, monkeypatch):
    arenas = set()
    for name in ("one", "another"):
        config = LeagueConfig().changed("chain", deployment=tmp_path / f"{name}.json")
        arenas.add(arena_of(config, local.rpc, local.chain.account(address(name))).address)
    for name in ("ada", "bo"):
        (tmp_path / name).mkdir()
        local.new_league(tmp_path / name, monkeypatch)
        arenas.add(deploy(local, "--json").json["arena"])
    assert len(arenas - {Creation.of("Arena").address}) == 4


def test_a_chain_with_no_factory_and_a_deployment_made_without_it(tmp_path, monkeypatch):
    with operated_world() as world:
        key, factory = world.new_league(tmp_path, monkeypatch), world.rpc.code(FACTORY)
        world.rpc.call("anvil_setCode", FACTORY, "0x")
        made = deploy(world, "--json")
        assert "no CREATE2 factory" in made.err and made.json["arena"] == created_by(key, 5)
        world.rpc.call("anvil_setCode", FACTORY, "0x" + factory.hex())
        FILE.unlink()
        assert deploy(world, "--json").json == made.json and world.sent(key) == 8


def test_a_creation_that_somebody_else_made_first_is_used(local):
    payer, creation = local.chain.account(address("slow")), Creation.of("CtfResolver", address("a ledger"))

    class Overtaken:
        address = payer.address

        def transact(self, call):
            local.chain.account(address("quick")).transact(call)
            return payer.transact(call)

    assert creation.deploy(local.rpc, Overtaken()) == creation.address
    assert local.rpc.code(creation.address) == artifact("CtfResolver").runtime
