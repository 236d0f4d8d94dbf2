"""A node that refuses a transaction whose gas times its fee passes 1 POL, at Polygon's usual fees."""

import itertools
from dataclasses import replace

import pytest

from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.capped import CappedSender, DailyCapReached
from sealcast.chain.sending.fees import COIN, GWEI
from sealcast.chain.sending.refusals import OverFeeLimit
from sealcast.chain.sending.sender import OUTGROWN, Sender, SendPolicy
from sealcast.protocol.primitives import word
from sealcast.protocol.types import MAX_BATCH, EntryState
from sealcast.relayer.limits import Limits
from sealcast.support.database import open_database
from sealcast.support.service import serving
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.league import PlayedLeague, address, key_of, played_league
from tests.support.polygon_node import PolygonNode
from tests.support.relayer import refusal, relayer_for, signed_registration
from tests.support.waiting import eventually

_numbers = itertools.count(10**7)


@pytest.fixture(scope="module")
def host():
    with played_league() as league:
        yield league


@pytest.fixture
def league(host):
    return PlayedLeague(host.chain, host.contracts)


@pytest.fixture
def node(host):
    with PolygonNode(host.chain.url) as node, Rpc(node.url, attempts=1) as node.rpc:
        yield node


@pytest.fixture
def payer(host, tmp_path, monkeypatch):
    """The name of a new account with funds, whose key is in the environment."""
    host.chain.fund(address(name := next(_numbers)))
    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(name).hex())
    monkeypatch.chdir(tmp_path)
    return name


@pytest.fixture
def sender(node, payer):
    with Sender(node.rpc, key_of(payer), policy=SendPolicy(resend_after=0, patience=30)) as sender:
        yield sender


def call_with(league, gas):
    return replace(league.ctf.prepare(address("oracle"), word(next(_numbers))), gas=gas)


def test_deploy_says_what_cannot_fit_and_goes_through_in_a_cheaper_spell(host, node, payer):
    def nonce():
        return host.rpc.number("eth_getTransactionCount", address(payer), "pending")

    plan = sealcast("deploy", "--rpc", node.url, "--dry-run", "--json")
    (objection,) = plan.json["too_large"]
    assert plan.code == 1 and objection.startswith("deploying Arena takes 4,0")
    assert "Wait until gas costs under 24" in objection and "txfeecap" in objection
    refused = sealcast("deploy", "--rpc", node.url)
    assert (refused.code, nonce()) == (1, 0) and objection in refused.err

    node.fee_limit = 2 * COIN
    assert sealcast("deploy", "--rpc", node.url, "--dry-run").code == 0
    node.fee_limit = COIN
    node.set_fee(199 * GWEI)
    assert sealcast("deploy", "--rpc", node.url).code == 0 and nonce() == 8


def test_an_offer_stays_within_the_limit_and_a_call_beyond_it_stops_no_other(league, node, sender):
    large, small = call_with(league, 3_000_000), call_with(league, 100_000)
    with pytest.raises(OverFeeLimit, match="takes 4,000,000 gas"):
        sender.transact_all([call_with(league, 4_000_000), large, small])
    assert sender.counts["confirmed"] == 2 and len(node.refusals) == 1  # the question about the limit


def test_a_node_with_no_limit_takes_any_size(league, node, sender):
    node.fee_limit = 0
    assert sender.transact(call_with(league, 10_000_000)).succeeded


def test_after_a_refusal_it_is_signed_again_lower_or_else_cancelled(league, node, sender):
    node.fee_limit = COIN // 2
    assert sender.transact(call_with(league, 1_500_000)).succeeded
    assert "exceeds the configured cap (0.50 ether)" in node.refusals[0] and sender.counts["lowered"] == 1

    node.fee_limit = COIN // 4
    with pytest.raises(OverFeeLimit, match=r"could cost over 0\.25"):
        sender.transact(call_with(league, 1_500_000))
    assert sender.transact(call_with(league, 100_000)).succeeded and not sender.unfinished


def test_a_large_transaction_that_fees_have_left_behind_does_not_block_a_baseline(league, node, payer):
    round_ = league.open()
    league.chain.travel_to(round_.schedule.commit_deadline)
    with Sender(node.rpc, key_of("operator"), policy=SendPolicy(resend_after=0, patience=30)) as sender:
        node.is_congested = True
        stuck = [sender.submit(call_with(league, 3_000_000)) for _ in range(3)]
        node.set_fee(400 * GWEI)
        league.rpc.call("evm_mine")
        sender.transact(league.posting(round_, [5000, 5000], bytes(32)))
    assert league.history().rounds[round_.id].baseline
    assert [transaction.failure for transaction in stuck] == [OUTGROWN] * 3


def test_a_keeper_settles_a_full_batch_in_parts_and_keeps_to_its_daily_cap(league, node, payer, monkeypatch):
    monkeypatch.setenv("SEALCAST_CACHE", "cache")
    round_ = league.open(1)
    league.commit(round_, {f"{payer} {n}": [n] for n in range(MAX_BATCH)}, timelocked=True)
    league.baseline(round_)
    league.resolve(round_, [True])
    where = ("--rpc", node.url, "--arena", league.arena.address, "--league", league.id)
    node.set_fee(450 * GWEI)
    with serving(league.beacon.app()) as drand:
        capped = sealcast("keeper", "--once", "--drand", drand, *where, "--daily-cap", 1, "--json")
        assert "the daily cap is 1 ETH" in capped.json["held_up"][0]
        assert 0.5 < node.paid_by(address(payer)) <= 1
        assert sealcast("keeper", "--once", "--drand", drand, *where).code == 0
    entries = league.history().rounds[round_.id].entries.values()
    assert {entry.state for entry in entries} == {EntryState.SCORED}
    assert league.rpc.number("eth_getTransactionCount", address(payer), "latest") > 2


def test_the_daily_cap_outlasts_a_restart_stops_optional_calls_first_and_ends_after_a_day(
    league, node, payer, tmp_path
):
    def send(**changes):
        with open_database(tmp_path / "state") as store:
            capped = CappedSender(Sender(node.rpc, key_of(payer), store), 0.05)
            return capped.transact(replace(call_with(league, 60_000), **changes))

    send(optional=True)
    with pytest.raises(DailyCapReached, match="half is kept"):
        send(optional=True)
    with pytest.raises(DailyCapReached):
        for _ in range(4):
            send()
    assert 0.04 < node.paid_by(address(payer)) <= 0.05
    league.chain.travel_to(league.chain.now() + DAY)
    assert send().succeeded


def test_the_relayer_sizes_its_batches_again_when_fees_rise(league, node, payer):
    round_ = league.open(1)
    commits = [league.sign(round_, f"{payer} {n}", [n]) for n in range(MAX_BATCH)]
    node.is_congested = True
    with relayer_for(league, payer, rpc=node.rpc, linger=60, policy=SendPolicy(resend_after=0.05)) as api:
        assert {api.commit(commit).status_code for commit in commits} == {202}
        eventually(lambda: api.metric('queue{state="sent"}'))
        node.set_fee(450 * GWEI)
        league.chain.travel_to(round_.schedule.commit_deadline - 60)
        eventually(lambda: len(league.history().rounds[round_.id].entries) == MAX_BATCH)
        assert api.metric('transactions_total{event="cancelled"}') >= 1
        eventually(lambda: api.metric("paid_last_day_wei") > 1.5 * COIN)
    assert max(map(len, league.history().rounds[round_.id].batches.values())) < 45


def test_the_relayer_s_daily_cap_refuses_names_first_then_newcomers_then_everybody(league, node, payer):
    regulars = [f"{payer} regular {n}" for n in range(12)]
    league.commit(league.open(1), {name: [1] for name in regulars})
    round_ = league.open(1)

    def accepted(names):
        replies = [api.commit(league.sign(round_, name, [1])) for name in names]
        assert refusal(replies[-1])[1] == "budget-spent" and "daily cap" in replies[-1].json()["detail"]
        return sum(reply.status_code == 202 for reply in replies)

    with relayer_for(league, payer, rpc=node.rpc, linger=60, limits=Limits(daily_cap=0.2)) as api:
        named = api.post("/v1/registrations", json=signed_registration(league, f"{payer} named"))
        assert refusal(named)[1] == "budget-spent"
        # Each sets aside 38,840 gas at 280 gwei, so the cap holds 18.
        assert (accepted(f"{payer} new {n}" for n in range(20)), accepted(regulars)) == (13, 5)
