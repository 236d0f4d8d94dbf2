"""How the queue becomes transactions."""

from dataclasses import replace

import pytest

from sealcast.chain.networks import TRANSACTION_GAS_CAP
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import GWEI
from sealcast.chain.sending.sender import MAX_CALL_BYTES
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import MAX_BATCH
from sealcast.relayer import view
from tests.support.league import address, played_league
from tests.support.relayer import refusal, relayer_for, transactions_of
from tests.support.rpc_proxy import RpcProxy
from tests.support.waiting import eventually

# Contract wallets, as runtime code. The first returns ERC-1271's magic value.
SAYS_YES = "0x631626ba7e60e01b5f5260205ff3"
SAYS_YES_WITH_ITS_LAST_GAS = "0x5b5a611388105f57" + SAYS_YES[2:]
BURNS_ITS_GAS = "0xfe"


@pytest.fixture(autouse=True)
def no_real_deadlines(monkeypatch):
    """The relayer soon sees what a test did, and a stop does not wait for blocks that nobody mines."""
    monkeypatch.setattr(view, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(view, "WALLET_POLL_SECONDS", 0)
    monkeypatch.setattr("sealcast.relayer.batcher.SHUTDOWN_SECONDS", 0)


def wallet_commit(league, round_, name, code, signature=b"any"):
    league.rpc.call("anvil_setCode", address(name), code)
    return replace(league.sign(round_, name, [1]), signature=signature)


def queued_with_no_gas_money(league, tmp_path, commits):
    """Stores them, and returns a relayer that finds them all waiting."""
    league.chain.fund(address("relayer"), 0)
    with relayer_for(league, funded=False, database=tmp_path / "queue") as api:
        assert {api.commit(commit).status_code for commit in commits} == {202}
        assert api.entry(commits[0].round_id, commits[0].agent)["status"] == "queued"
    return relayer_for(league, database=tmp_path / "queue")


def mined_batches(league, round_):
    batches = league.history().rounds[round_.id].batches.values()
    return [league.rpc.call("eth_getTransactionByHash", to_hex(b[0].committed.tx_hash)) for b in batches]


def test_batches_are_full_and_the_nearest_deadline_goes_first(league, tmp_path):
    later, sooner = league.open(1, open_for=7200), league.open(1, open_for=3600)
    commits = [league.sign(later, number, [1]) for number in range(MAX_BATCH + 5)]
    commits.append(league.sign(sooner, "urgent", [1]))

    with queued_with_no_gas_money(league, tmp_path, commits) as api:
        eventually(lambda: api.metric("queue") == 0)

    assert [len(batch) for batch in league.history().rounds[later.id].batches.values()] == [MAX_BATCH, 5]
    nonces = [int(tx["nonce"], 16) for round_ in (sooner, later) for tx in mined_batches(league, round_)]
    assert nonces == sorted(nonces)


def test_wallets_that_use_all_their_gas_or_long_signatures_fit_the_caps(league, tmp_path):
    round_ = league.open(1)
    long_signature = b"\xff" * 2048
    commits = [
        wallet_commit(league, round_, f"wallet {n}", SAYS_YES_WITH_ITS_LAST_GAS, long_signature)
        for n in range(62)
    ]

    with queued_with_no_gas_money(league, tmp_path, commits) as api:
        eventually(lambda: api.metric("queue") == 0)
        assert api.metric('transactions_total{event="sent"}') == 2

    assert len(league.history().rounds[round_.id].entries) == len(commits)
    for transaction in mined_batches(league, round_):
        assert int(transaction["gas"], 16) <= TRANSACTION_GAS_CAP
        assert len(transaction["input"]) // 2 <= MAX_CALL_BYTES


def test_a_wallet_that_turns_hostile_once_sent_costs_only_its_own_entry(league):
    round_ = league.open(1)
    fickle, plain = wallet_commit(league, round_, "fickle", SAYS_YES), league.sign(round_, "plain", [1])
    league.rpc.call("evm_setAutomine", False)
    with relayer_for(league) as api:
        assert refusal(api.commit(wallet_commit(league, round_, "no", BURNS_ITS_GAS))) == (
            400,
            "bad-signature",
        )
        before = transactions_of(league)
        for commit in (fickle, plain):
            api.commit(commit)
        eventually(lambda: api.metric('queue{state="sent"}') == 2 and transactions_of(league) > before)
        league.rpc.call("anvil_setCode", fickle.agent, BURNS_ITS_GAS)
        league.rpc.call("evm_setAutomine", True)
        league.rpc.call("evm_mine")

        assert "no longer accepts" in api.wait_for(fickle, "failed")["reason"]
        api.wait_for(plain)

        league.rpc.call("anvil_setCode", fickle.agent, SAYS_YES)
        assert api.commit(fickle).status_code == 202
        api.wait_for(fickle)


def test_a_queued_commit_that_its_agent_overtakes_costs_no_gas(league, tmp_path):
    round_, before = league.open(1), transactions_of(league)
    same, beaten = league.sign(round_, "ann", [1]), league.sign(round_, "bob", [1])
    restarted = queued_with_no_gas_money(league, tmp_path, [same, beaten])
    league.commit(round_, {"ann": [1], "bob": [2]})

    with restarted as api:
        eventually(lambda: api.metric("queue") == 0)
        assert api.wait_for(same)["reason"] is None
        report = api.wait_for(beaten)

    assert "first to land" in report["reason"] and report["commitment"] != to_hex(beaten.commitment)
    assert transactions_of(league) == before


def test_an_empty_wallet_is_told_before_the_deadline_and_blamed_after_it(league):
    round_ = league.open(1)
    league.chain.fund(address("relayer"), 0)
    with relayer_for(league, funded=False) as api:
        early = league.sign(round_, "ann", [1])
        assert api.commit(early).status_code == 202
        assert "wallet" in api.get("/readyz").json()["warnings"][0]
        league.chain.travel_to(round_.schedule.commit_deadline - 200)
        reply = api.commit(league.sign(round_, "bob", [1]))
        assert refusal(reply) == (503, "unavailable") and reply.json()["sendItYourself"]

        eventually(lambda: api.metric("held_up") == 1)
        league.chain.travel_to(round_.schedule.commit_deadline)

        eventually(lambda: "cannot pay" in api.wait_for(early, "failed")["reason"])


def test_with_no_node_it_is_not_ready_but_keeps_commits_that_have_time(league, monkeypatch):
    distant, near = league.open(1), league.open(1, open_for=240)
    with RpcProxy(league.chain.url) as proxy, relayer_for(league, rpc=Rpc(proxy.url, attempts=1)) as api:
        proxy.is_down = True
        monkeypatch.setattr(view, "MAX_VIEW_AGE", 0)
        eventually(lambda: api.get("/readyz").status_code == 503)

        assert api.get("/healthz").status_code == api.get("/v1/rounds").status_code == 200
        assert refusal(api.commit(league.sign(near, "ann", [1]))) == (503, "unavailable")
        commit = league.sign(distant, "ann", [1])
        assert api.commit(commit).status_code == 202
        monkeypatch.undo()
        proxy.is_down = False
        api.wait_for(commit)
        eventually(lambda: api.get("/readyz").status_code == 200)


def test_a_reorg_past_the_confirmations_puts_messages_back_in_the_queue(league, api):
    commit, snapshot = league.sign(league.open(1), "ann", [1]), league.rpc.call("evm_snapshot")
    api.commit(commit)
    eventually(lambda: api.metric('messages_total{kind="commit",state="landed"}') == 1)

    league.rpc.call("evm_revert", snapshot)

    api.wait_for(commit)
    assert api.metric("reorgs_total") >= 1 and league.arena.has_entered(commit.round_id, commit.agent)


def test_on_polygon_it_tips_enough_waits_five_blocks_and_distrusts_a_stalled_node(monkeypatch):
    with played_league(flags=["--chain-id", "137"]) as league:
        distant, near = league.open(1), league.open(1, open_for=500)
        with relayer_for(league) as api:
            api.commit(commit := league.sign(distant, "ann", [1]))
            api.wait_for(commit)
            assert int(mined_batches(league, distant)[0]["maxPriorityFeePerGas"], 16) == 25 * GWEI
            league.rpc.call("anvil_mine", 3)
            eventually(lambda: api.wait_for(commit)["confirmations"] == 4)
            assert api.metric("queue") == 1
            league.rpc.call("anvil_mine", 1)
            eventually(lambda: api.metric("queue") == 0)

            monkeypatch.setattr(view, "STALLED_SECONDS", 0)
            eventually(lambda: api.get("/readyz").json()["warnings"])
            assert "old block" in api.commit(league.sign(near, "ann", [1])).json()["detail"]


def test_a_node_that_is_stuck_on_an_old_block_gives_way_to_the_next(monkeypatch):
    with (
        played_league(flags=["--chain-id", "137"]) as league,
        RpcProxy(league.chain.url) as proxy,
        Rpc([proxy.url, league.chain.url]) as rpc,
        relayer_for(league, rpc=rpc) as api,
    ):
        proxy.stuck_at = league.rpc.block().number
        round_ = league.open(1)
        league.chain.travel_to(league.chain.now() + 60)
        monkeypatch.setattr("sealcast.chain.rpc.COMPARE_SECONDS", 0)

        eventually(lambda: api.get(f"/v1/rounds/{round_.id}").status_code == 200)


def test_an_entry_is_reported_once_mined_without_waiting_for_the_next_poll(monkeypatch):
    monkeypatch.setattr(view, "POLL_SECONDS", 3600)
    monkeypatch.setattr(view.ChainView, "wait_until_fresh", lambda *_, **__: None)
    monkeypatch.setattr(view, "MAX_VIEW_AGE", 3600)
    with played_league(flags=["--chain-id", "137"]) as league:
        round_ = league.open(1)
        with relayer_for(league) as api:
            api.commit(commit := league.sign(round_, "ann", [1]))
            assert api.wait_for(commit)["confirmations"] == 1
