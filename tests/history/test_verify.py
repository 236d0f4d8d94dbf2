"""Leagues that are honest, hostile or rigged, on a real chain."""

from dataclasses import replace
from pkgutil import resolve_name
from unittest.mock import Mock

import pytest

from sealcast.chain.calls import Call
from sealcast.chain.networks import POLYGON
from sealcast.contracts.arena import Arena, opened_round
from sealcast.contracts.binding import artifact
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.releases import was_released_constructor
from sealcast.contracts.resolver import condition_id
from sealcast.documents.verification import verification_json
from sealcast.errors import SealcastError
from sealcast.history.export import export_bundle
from sealcast.history.reader import LeagueReader
from sealcast.history.verify import verify_bundle, verify_league
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import ZERO_ADDRESS, address_of, keccak, to_hex, word
from sealcast.protocol.rounds import market_to_abi
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import NO_PRICE, LeagueKind, Market
from tests.support.cli import sealcast
from tests.support.full_league import reader_of, source_flags, verified
from tests.support.league import PlayedLeague, address, played_league
from tests.support.lying_node import LyingNode, Refusal


@pytest.fixture(scope="module")
def host():
    with played_league() as league:
        yield league


def another(host, **terms):
    return PlayedLeague(host.chain, host.contracts, **terms)


def deploy(host, name, *arguments):
    return host.send(artifact(name).creation(name, *arguments)).contract_address


def said(findings):
    return "\n".join(map(str, findings))


def test_a_league_with_no_round_verifies(host):
    result = verified(another(host))
    assert (result.verified, result.entries, result.validity.grade) == (True, 0, None)


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        (LeagueKind.LIVE, ()),
        (LeagueKind.SIMULATED, ("simulated",)),
        (LeagueKind.RETROSPECTIVE, ("retrospective",)),
    ],
)
def test_labels_reach_the_bundle(host, tmp_path, kind, labels):
    league = another(host, kind=kind)
    assert verified(league).labels == labels
    league.open()
    export_bundle(reader_of(league), tmp_path / "league.json")
    assert verify_bundle(tmp_path / "league.json").labels == (*labels, "operator-resolved")


def test_a_dropped_market_that_has_resolved_since_is_a_note(host):
    league = another(host)
    round_, reader = (
        league.play({"ada": [1, 2, 3]}, [5000, 5000, NO_PRICE], [True, None, None]),
        reader_of(league),
    )
    assert not verify_league(reader).notes
    league.report(round_, [None, False, True])
    result = verify_league(reader)
    assert result.verified
    assert said(result.notes).splitlines() == [
        f"round {round_.id}: market 2 was dropped at the expiry, and has since resolved NO",
        f"round {round_.id}: market 3 was dropped for having no price, and has since resolved YES",
    ]


def test_recurrences_stale_credentials_and_overdue_rounds_are_notes(host):
    league = another(host)
    league.register("stale")
    league.play({"stale": [1]}, [5000], [True])
    first = league.open(event="election")
    second = opened_round(league.send(league.opening(first.schedule.commit_deadline + 1, first.markets)))
    league.commit(first, {"stale": [1, 2]})
    league.publish("stale")
    league.commit(second, {"stale": [1, 2]})
    league.report(first, [True, None])
    league.baseline(first)
    league.baseline(second)
    league.chain.travel_to(first.schedule.expiry + 1)
    result = verified(league)
    assert result.verified
    for words in ("2 markets recur", "1 event recurs", "past its expiry", "1 ERC-8004 entry is older"):
        assert words in said(result.notes)


def test_a_repeat_says_what_a_first_check_would_when_only_the_clock_has_moved(host):
    league = another(host)
    league.baseline(overdue := league.open(event="election"))
    void, reader, seen = league.open(event="election"), reader_of(league), []
    for when in (league.chain.now() + 1, void.schedule.baseline_deadline, overdue.schedule.expiry + 1):
        league.chain.travel_to(when)
        document = verification_json(result := verify_league(reader))
        assert document == verification_json(verified(league))
        notes = said(result.notes)
        seen.append((result.validity.counts.void_rounds, "recurs" in notes, "past its expiry" in notes))
    assert seen == [(0, True, False), (1, False, False), (1, False, True)]


def test_a_new_log_has_only_its_own_round_graded_and_read_again(host, monkeypatch):
    league = another(host)
    league.play({"ada": [1]}, [5000], [True])
    round_, reader = league.open(1), reader_of(league)
    verification_json(verify_league(reader))
    steps = ("validity.oracle_kind", "validity._count", "model.questions_of", "verify.remarks.contradiction")
    spies = [Mock(wraps=resolve_name(f"sealcast.history.{step}")) for step in steps]
    for step, spy in zip(steps, spies, strict=True):
        monkeypatch.setattr(f"sealcast.history.{step}", spy)
    league.commit(round_, {"ada": [1]})
    assert verification_json(verify_league(reader))["entries"] == 2
    assert [spy.call_count for spy in spies] == [1, 1, 0, 0]


def test_a_late_resolution_and_a_baseline_with_no_price_are_notes(host):
    league = another(host)
    league.baseline(league.open(), [NO_PRICE, NO_PRICE])
    league.baseline(late := league.open())
    league.chain.travel_to(late.schedule.expiry + 7200)
    league.resolve(late, [True, None])
    result = verified(league)
    assert result.verified and result.validity.counts.void_rounds == 1
    assert "drops every market" in said(result.notes) and "2 hours after its expiry" in said(result.notes)


def test_an_outcome_that_is_not_the_resolver_s(host):
    league = another(host)
    round_ = league.play({"ada": [1]}, [5000], [True])
    payouts = int.from_bytes(keccak(keccak(round_.markets[0].id + word(3))))
    for slot, value in ((payouts, 0), (payouts + 1, 1)):
        league.rpc.call("anvil_setStorageAt", league.ctf.address, hex(slot), to_hex(word(value)))
    reader = reader_of(league)
    for _ in range(2):
        (failure,) = verify_league(reader).failures
        assert (failure.round_id, failure.expected, failure.found) == (round_.id, "NO", "YES")
        league.chain.travel_to(league.chain.now() + 1)


def test_an_erc_8004_entry_that_is_not_the_record(host):
    league = another(host)
    league.register("padded")
    league.play({"padded": [9000]}, [5000], [True])
    league.publish("padded")
    agent_id, registry = league.publisher.identity_of(address("padded")), league.publisher.reputation
    index = registry.read("getLastIndex", agent_id, league.publisher.address)
    # As an upgrade of the registry could.
    league.chain.account(league.publisher.address).transact(registry.call("revokeFeedback", agent_id, index))
    (failure,) = verified(league).failures
    assert (failure.agent, failure.expected, failure.found) == (
        address("padded"),
        (1, 240_000_000_000_000_000, 18),
        None,
    )


def test_a_record_that_is_not_what_the_logs_give(full, truth, node):
    true = word(truth.records[address("cy")].agent_error).hex()
    node.hooks["eth_call"] = lambda params, honest: honest(*params).replace(true, word(5).hex())
    result = verified(full, node.rpc)
    (failure,) = result.failures
    assert (failure.agent, failure.expected, failure.found) == (address("cy"), int(true, 16), 5)
    assert (result.validity.grade, result.proves, verification_json(result)["verified"]) == ("F", (), False)


@pytest.mark.parametrize("view", ["status", "getRound", "getRecords", "getSummary", "ctf", "deploymentBlock"])
@pytest.mark.parametrize("answer", [None, "0x", "0x" + "ff" * 32, to_hex(word(9))])
def test_a_view_that_fails_or_gives_nonsense_is_not_taken_for_agreement(full, node, view, answer):
    starts = {
        "status": "status(bytes32)",
        "getRound": "getRound(uint256)",
        "getRecords": "getRecords(uint256,address[])",
        "getSummary": "getSummary(uint256,address[],string,string)",
    }
    selector = to_hex(keccak(starts.get(view, f"{view}()").encode())[:4])

    def broken(params, honest):
        if not params[0]["data"].startswith(selector):
            return honest(*params)
        if answer is None:
            raise Refusal("missing trie node", -32000)
        return answer

    node.hooks["eth_call"] = broken
    # A summary that the node will not compute is read entry by entry instead.
    assert verified(full, node.rpc).verified == ((view, answer) == ("getSummary", None))


@pytest.mark.parametrize("answer", ["-0x1", hex(2**256)])
def test_a_chain_id_that_is_no_word_is_unchecked(full, node, answer):
    node.hooks["eth_chainId"] = lambda *_: answer
    result = sealcast("verify", *source_flags(full, node.url), "--no-cache", "--json")
    assert (result.code, result.json["status"]) == (1, "unchecked")


def test_a_long_league_asks_for_fewer_records_at_once(full, node, monkeypatch):
    """The arena counts entries one by one, and a node caps the gas of a call."""
    selector, sizes = to_hex(keccak(b"getRecords(uint256,address[])")[:4]), []

    def counting(params, honest):
        if params[0]["data"].startswith(selector):
            sizes.append(int.from_bytes(bytes.fromhex(params[0]["data"][10:])[64:96]))
        return honest(*params)

    node.hooks["eth_call"] = counting
    monkeypatch.setattr("sealcast.history.verify.state.ENTRIES_PER_CALL", 8)
    assert verified(full, node.rpc).verified
    assert sizes == [2, 2]  # four agents, four rounds


class TestStrangers:
    @pytest.mark.parametrize("role", ["publisher", "resolver"])
    @pytest.mark.parametrize("target", ["arena", "ctf"])
    def test_any_contract_in_any_role(self, host, role, target):
        result = verified(another(host, **{role: getattr(host, target).address}))
        assert result.has_history
        assert f"the code of the {role}" in said(result.failures)
        assert verified(host).verified

    def test_a_publisher_with_no_code(self, host):
        assert "found no code" in said(verified(another(host, publisher=address("nobody"))).failures)

    def test_no_publisher_at_all(self, host):
        result = verified(another(host, publisher=ZERO_ADDRESS))
        assert result.verified and "no publisher" in said(result.notes)

    def test_the_publisher_of_another_arena_gives_no_names(self, host):
        registries = host.contracts.identity_registry, host.contracts.reputation_registry
        league = another(host, publisher=deploy(host, "Publisher", deploy(host, "Arena"), *registries))
        league.publisher = Publisher(host.rpc, league.terms.publisher)
        league.register("elsewhere")
        result = verified(league)
        assert "belongs to another arena" in said(result.failures)
        assert not result.history.identities

    def test_a_publisher_with_a_registry_of_its_own(self, host):
        publisher = deploy(
            host, "Publisher", host.arena.address, host.contracts.identity_registry, host.ctf.address
        )
        assert "Reputation Registry" in said(verified(another(host, publisher=publisher)).unchecked)

    def test_our_resolver_over_another_ledger(self, host):
        league = another(host, resolver=deploy(host, "CtfResolver", host.arena.address))
        assert "not that of Gnosis's ConditionalTokens" in said(verified(league).failures)

    def test_text_that_is_not_utf_8(self, host, tmp_path):
        league = another(host, plain_key=True)
        deadline = league.chain.now() + 60
        market_id, _, *rest = market_to_abi(league.markets(1, deadline + 60)[0])
        league.send(
            league.arena.contract.call("openRound", league.id, deadline, [(market_id, b"\xff\x00?", *rest)])
        )
        export_bundle(reader_of(league), tmp_path / "league.json")
        result = verify_bundle(tmp_path / "league.json", league.rpc)
        assert result.verified
        assert [past.round.markets[0].question for past in result.history.rounds.values()] == ["\ufffd\0?"]


def rigged(name, storage, logs=()):
    """Creation code that notes its block in slot 0, fills storage, logs, and leaves the release's code."""
    setup = b"\x43\x5f\x55" + b"".join(
        b"\x7f" + value + b"\x7f" + slot + b"\x55" for slot, value in storage.items()
    )
    for log in logs:
        for start in range(0, len(log.data), 32):  # PUSH32 a word, PUSH2 its place, MSTORE
            setup += b"\x7f" + log.data[start : start + 32] + b"\x61" + start.to_bytes(2) + b"\x52"
        topics = b"\x7f" + log.subject + b"\x7f" + log.signature
        setup += topics + b"\x61" + len(log.data).to_bytes(2) + b"\x5f\xa2"  # LOG2
    runtime = artifact(name).runtime
    size, start = len(runtime).to_bytes(2), (len(setup) + 11).to_bytes(2)
    return Call(None, setup + b"\x61" + size + b"\x80\x61" + start + b"\x5f\x39\x5f\xf3" + runtime, "rigging")


class TestCode:
    def league_on(self, host, arena):
        return PlayedLeague(
            host.chain, replace(host.contracts, arena=Arena(host.rpc, arena)), publisher=ZERO_ADDRESS
        )

    def test_an_arena_with_other_code_is_not_verified_or_exported(self, host, tmp_path):
        league = self.league_on(host, deploy(host, "Arena"))
        host.rpc.call("anvil_setCode", league.arena.address, to_hex(artifact("Arena").runtime + b"\0"))
        assert "the code of the arena" in said(verified(league).failures)
        with pytest.raises(SealcastError, match="nothing was exported"):
            export_bundle(reader_of(league), tmp_path / "league.json")
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize("claimed_block", [None, 1, 2**200])
    def test_an_arena_from_a_rigged_constructor(self, host, claimed_block):
        storage = {keccak(b"a head start"): word(1)} | (
            {word(0): word(claimed_block)} if claimed_block else {}
        )
        arena = host.send(rigged("Arena", storage)).contract_address
        assert host.rpc.code(arena) == artifact("Arena").runtime
        result = verified(self.league_on(host, arena))
        assert not result.verified and "another constructor" in said(result.unchecked)

    def test_a_league_that_a_constructor_made_up_with_its_logs(self, host, tmp_path):
        """Logs, digest and storage all agree, so only the constructor gives it away."""
        model = self.league_on(host, deploy(host, "Arena"))
        history, first = model.history(), int.from_bytes(keccak(word(model.id) + word(3)))
        storage = {
            word(n): host.rpc.data("eth_getStorageAt", model.arena.address, hex(n), "latest")
            for n in (1, *range(first, first + 8))
        }
        (log,), old = history.logs, history.journal
        new = Journal().after(host.rpc.block().number + 1, log.signature, log.subject, log.data)
        stamps = {
            old.digest: new.digest,
            word(old.last_block << 48 | 1): word(new.last_block << 48 | 1),
        }
        storage = {slot: stamps.get(value, value) for slot, value in storage.items()}
        reader = LeagueReader(host.rpc, host.send(rigged("Arena", storage, [log])).contract_address)

        result = verify_league(reader)
        assert result.history.league == history.league and not result.failures
        assert not result.verified and "another constructor" in said(result.unchecked)
        with pytest.raises(SealcastError, match="nothing was exported"):
            export_bundle(reader, tmp_path / "league.json")

    def test_a_publisher_from_a_rigged_constructor(self, host):
        def slot(number):
            return host.rpc.data("eth_getStorageAt", host.publisher.address, hex(number), "latest")

        registries = {
            host.arena.address,
            host.contracts.identity_registry,
            host.contracts.reputation_registry,
        }
        settings = {word(n): slot(n) for n in range(6) if address_of(slot(n)[12:]) in registries}
        result = verified(another(host, publisher=host.send(rigged("Publisher", settings)).contract_address))
        assert not result.failures and "another constructor" in said(result.unchecked)

    @pytest.mark.parametrize("nonce", [0, 1, 127, 128, 70_000])
    def test_any_nonce_of_the_deployer(self, host, nonce):
        deployer = host.chain.account(address(f"deployer {nonce}"))
        host.rpc.call("anvil_setNonce", deployer.address, hex(nonce))
        receipt = deployer.transact(artifact("Arena").creation("Arena"))
        assert was_released_constructor(host.rpc, "Arena", receipt.contract_address, receipt.block)
        assert not was_released_constructor(host.rpc, "Arena", host.arena.address, receipt.block)

    @pytest.mark.parametrize(("salt", "is_published"), [(0, True), (65_535, True), (65_536, False)])
    def test_a_published_salt_proves_the_constructor_with_no_old_block(self, host, salt, is_published):
        factory, code = "0x4e59b44847b379578588920cA78FbF26c0B4956C", artifact("Arena").bytecode
        host.send(Call(factory, word(salt) + code, "deploying"))
        arena = address_of(keccak(b"\xff" + bytes.fromhex(factory[2:]) + word(salt) + keccak(code))[12:])
        league = self.league_on(host, arena)
        assert verified(league).verified
        with LyingNode(host.rpc) as node:
            node.hooks["eth_getBlockByNumber"] = lambda params, honest: None if params[1] else honest(*params)
            result = verified(league, node.rpc)
        assert result.verified == is_published and not result.failures
        assert is_published or "no node has the transactions of block" in said(result.unchecked)


def test_on_polygon_only_the_canonical_contracts_and_quicknet_will_do():
    with played_league(flags=["--chain-id", "137"]) as local:
        failures = said(verified(another(local, kind=LeagueKind.LIVE)).failures)
        for words in ("ConditionalTokens", "Identity Registry", "Reputation Registry", "quicknet"):
            assert words in failures

        local.rpc.call("anvil_setCode", POLYGON.ctf, to_hex(local.rpc.code(local.ctf.address)))
        terms = {
            "kind": LeagueKind.LIVE,
            "beacon": QUICKNET,
            "publisher": deploy(
                local,
                "Publisher",
                local.arena.address,
                POLYGON.identity_registry,
                POLYGON.reputation_registry,
            ),
        }
        swapped = deploy(
            local, "PolymarketResolver", POLYGON.ctf, POLYGON.neg_risk_module, POLYGON.binary_module
        )
        assert "Polymarket's module" in said(verified(another(local, resolver=swapped, **terms)).failures)

        resolver = deploy(
            local, "PolymarketResolver", POLYGON.ctf, POLYGON.binary_module, POLYGON.neg_risk_module
        )
        league, deadline, markets = another(local, resolver=resolver, **terms), local.chain.now() + 60, []
        theirs = POLYGON.polymarket_oracles[0]
        for oracle in (theirs, address("accomplice"), league.oracle):
            local.send(replace(local.ctf.prepare(oracle, word(1)), to=POLYGON.ctf))
            markets.append(
                Market(condition_id(oracle, word(1)), "?", deadline + 60, oracle=theirs, question_id=word(1))
            )
        league.send(league.opening(deadline, markets))
        result = verified(league)
        assert result.verified and result.labels == ("operator-resolved",)
        assert verification_json(result)["validity"]["rounds"][0]["oracles"] == [
            "polymarket",
            "unknown",
            "operator",
        ]
