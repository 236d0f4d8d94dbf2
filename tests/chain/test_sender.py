import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.chain.calls import Call, Reverted
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.fees import GWEI, CannotPay, Fees, raised_fees
from sealcast.chain.sending.outbox import Outbox
from sealcast.chain.sending.sender import MAX_UNMINED, Sender, SendPolicy
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import word
from sealcast.support.database import DatabaseUnavailable, open_database
from tests.support.league import address, key_of, played_league
from tests.support.rpc_proxy import RpcProxy
from tests.support.waiting import eventually

EAGER = SendPolicy(max_fee_gwei=100, resend_after=0)
_numbers = itertools.count(10**6)


@pytest.fixture(scope="module")
def league():
    with played_league() as league:
        yield league


class Bench:
    """A fresh account behind a proxy. Its calls succeed once, so a second copy would revert."""

    def __init__(self, league, proxy, rpc):
        self.league, self.node, self.proxy, self.rpc = league, league.rpc, proxy, rpc
        self.name = next(_numbers)
        self.address = address(self.name)
        league.chain.fund(self.address)

    def sender(self, store=None, **policy):
        return Sender(self.rpc, key_of(self.name), store, replace(EAGER, **policy))

    def call(self):
        return replace(self.league.ctf.prepare(self.address, word(next(_numbers))), gas=100_000)

    def nonce(self):
        return self.node.number("eth_getTransactionCount", self.address, "latest")

    def mine(self, base_fee=GWEI):
        self.node.call("anvil_setNextBlockBaseFeePerGas", hex(base_fee))
        self.node.call("evm_mine")

    def finish(self, sender, transaction, base_fee=GWEI):
        def step():
            self.mine(base_fee)
            sender.advance()
            return transaction.finished

        eventually(step)


@pytest.fixture
def bench(league):
    """Blocks come only when the test mines them."""
    league.rpc.call("evm_setAutomine", False)
    with RpcProxy(league.chain.url) as proxy, Rpc(proxy.url, attempts=1) as rpc:
        bench = Bench(league, proxy, rpc)
        bench.mine()
        yield bench
    league.rpc.call("anvil_dropAllTransactions")


def test_more_calls_than_a_pool_keeps_are_all_mined_in_order(bench):
    bench.node.call("evm_setAutomine", True)
    calls = [bench.call() for _ in range(MAX_UNMINED + 4)]

    receipts = bench.sender(resend_after=60).transact_all(calls)

    questions = [receipt.logs[0]["topics"][3] for receipt in receipts]
    assert questions == [call.data[36:68] for call in calls]
    assert bench.nonce() == len(calls)


def test_a_revert_is_named_and_costs_nothing_unless_the_call_fixes_its_gas(bench):
    bench.node.call("evm_setAutomine", True)
    sender, call = bench.sender(resend_after=60), bench.league.arena.forfeit(999, b"")
    for gas, nonce in ((None, 0), (100_000, 1)):
        with pytest.raises(Reverted, match="UnknownRound"):
            sender.transact(replace(call, gas=gas))
        assert bench.nonce() == nonce


def test_nothing_is_sent_from_an_empty_wallet_or_above_the_cap_or_over_the_size_limit(bench):
    sender = bench.sender()
    with pytest.raises(SealcastError, match="131,072 bytes"):
        sender.submit(Call(bench.address, bytes(1 << 17), "a huge call"))
    bench.mine(base_fee=101 * GWEI)
    with pytest.raises(CannotPay, match="above the cap of 100"):
        sender.submit(bench.call())
    bench.mine()
    bench.league.chain.fund(bench.address, 0)
    with pytest.raises(CannotPay, match=f"{bench.address} cannot pay"):
        sender.submit(bench.call())
    assert not sender.unfinished and not bench.proxy.broadcasts


def test_a_transaction_is_on_disk_before_it_is_broadcast(bench, tmp_path):
    on_disk = []

    def look(method):
        if method == "eth_sendRawTransaction":
            with open_database(tmp_path / "state") as other:
                on_disk.extend(t.attempts[0].signed for t in Outbox(other, 31_337, bench.address).load())

    def full_disk(_):
        raise DatabaseUnavailable("the disk is full")

    bench.proxy.after = look
    with open_database(tmp_path / "state") as store:
        sender = bench.sender(store)
        with pytest.raises(DatabaseUnavailable):
            sender.submit(bench.call(), also=full_disk)
        sender.submit(bench.call())

    assert len(on_disk) == 1 and on_disk == bench.proxy.broadcasts


@pytest.mark.parametrize("fault", ["underpriced", "lose reply"])
def test_a_transaction_that_the_node_forwarded_and_denied_is_found_by_its_hash(bench, fault):
    sender = bench.sender()
    bench.proxy.plan(fault)
    transaction = sender.submit(bench.call())

    bench.finish(sender, transaction)

    assert bench.proxy.fired[fault] == 1
    assert transaction.receipt.succeeded and len(bench.proxy.broadcasts) == bench.nonce() == 1


def test_a_dropped_transaction_is_sent_again(bench):
    sender = bench.sender()
    bench.proxy.plan("swallow", 3)
    transaction = sender.submit(bench.call())

    bench.finish(sender, transaction)

    assert transaction.receipt.succeeded and bench.nonce() == 1


def test_a_nonce_spent_elsewhere_while_stopped_gives_way_to_a_fresh_one(bench, tmp_path):
    with open_database(tmp_path / "state") as store:
        sender = bench.sender(store)
        for _ in range(2):
            bench.finish(sender, sender.submit(bench.call()))
        bench.proxy.plan("swallow")
        assert sender.submit(bench.call()).nonce == 2
    elsewhere = bench.sender()
    bench.finish(elsewhere, elsewhere.submit(bench.call()))

    with open_database(tmp_path / "state") as store:
        restarted = bench.sender(store)
        [transaction] = restarted.unfinished
        bench.finish(restarted, transaction)
        assert not bench.sender(store).unfinished

    assert (transaction.nonce, transaction.failure, bench.nonce()) == (3, "", 4)


def test_a_call_that_is_not_repeatable_gets_no_fresh_nonce_even_after_a_restart(bench, tmp_path):
    arena = bench.league.arena
    call = replace(arena.create_league(bench.league.history().league.terms), gas=2_000_000)
    assert not call.repeatable and not arena.open_round(1, 0, []).repeatable
    with open_database(tmp_path / "state") as store:
        bench.proxy.plan("swallow")
        bench.sender(store).submit(call)
    elsewhere = bench.sender()
    bench.finish(elsewhere, elsewhere.submit(bench.call()))

    with open_database(tmp_path / "state") as store:
        restarted = bench.sender(store)
        [transaction] = restarted.unfinished
        assert transaction.call == call
        bench.finish(restarted, transaction)

    assert "spent elsewhere" in transaction.failure and bench.nonce() == 1


def test_a_store_of_version_1_is_carried_on(bench, tmp_path):
    with open_database(tmp_path / "state") as store:
        bench.proxy.plan("swallow")
        bench.sender(store).submit(bench.call())
        for column in ("repeatable", "errors"):
            store.run(f"ALTER TABLE transactions DROP COLUMN {column}")
        store.run("UPDATE schema_versions SET version = 1")

        upgraded = bench.sender(store)
        [transaction] = upgraded.unfinished
        assert not transaction.call.repeatable
        bench.finish(upgraded, transaction)

    assert transaction.receipt.succeeded and bench.nonce() == 1


def test_fees_follow_a_spike_but_never_pass_the_cap(bench):
    sender = bench.sender()
    transaction = sender.submit(bench.call())
    for _ in range(4):
        bench.mine(base_fee=500 * GWEI)
        sender.advance()
    assert not transaction.finished and "above the cap" in sender.problem

    bench.finish(sender, transaction, base_fee=90 * GWEI)

    assert transaction.receipt.succeeded
    assert [attempt.fees.max_fee for attempt in transaction.attempts] == [3 * GWEI, 100 * GWEI]


def test_any_attempt_may_be_the_one_that_is_mined(bench):
    sender = bench.sender()
    bench.proxy.plan("swallow", 10)
    transaction = sender.submit(bench.call())
    bench.mine()
    sender.advance()
    bench.node.call("eth_sendRawTransaction", "0x" + bench.proxy.broadcasts[0].hex())

    bench.finish(sender, transaction)

    assert len(transaction.attempts) > 1 and transaction.receipt.tx_hash == transaction.attempts[0].hash


def test_fees_stay_put_while_the_chain_stands_still(bench):
    sender = bench.sender()
    transaction = sender.submit(bench.call())
    for _ in range(3):
        sender.advance()
    assert len(bench.proxy.broadcasts) == 4 and len(transaction.attempts) == 1


def test_a_reorg_before_the_last_confirmation_is_survived(bench):
    sender, snapshot = bench.sender(confirmations=3), bench.node.call("evm_snapshot")
    transaction = sender.submit(bench.call())
    for _ in range(2):
        bench.mine()
        sender.advance()
    assert transaction.receipt and not transaction.finished
    bench.node.call("evm_revert", snapshot)

    bench.finish(sender, transaction)

    assert sender.counts["reorg"] == 1 and bench.nonce() == 1
    assert bench.node.block().number - transaction.receipt.block >= 2


def test_the_gap_that_a_deep_reorg_leaves_is_filled(bench):
    sender, snapshot = bench.sender(), bench.node.call("evm_snapshot")
    bench.finish(sender, sender.submit(bench.call()))
    second = sender.submit(bench.call())
    bench.node.call("evm_revert", snapshot)

    bench.finish(sender, second)

    assert second.receipt.succeeded and bench.nonce() == 2


@pytest.mark.parametrize(
    ("fault", "seconds_left", "reason"),
    [("swallow", 0, "deadline"), ("refuse: oversized data", 99, "oversized data")],
)
def test_a_hopeless_transaction_is_cancelled_and_blocks_no_other(bench, fault, seconds_left, reason):
    sender = bench.sender()
    bench.proxy.plan(fault, 1 if fault == "swallow" else 2)
    hopeless = sender.submit(bench.call(), bench.league.chain.now() + seconds_left)
    sender.advance()

    bench.finish(sender, sender.submit(bench.call()))

    assert reason in hopeless.failure and hopeless.receipt.gas_used == 21_000


def test_a_call_repeated_after_a_time_out_is_not_sent_twice(bench):
    sender, call = bench.sender(patience=0, resend_after=60), bench.call()
    with pytest.raises(SealcastError, match="may still land"):
        sender.transact(call)
    bench.mine()

    assert sender.transact(call).succeeded
    assert len(bench.proxy.broadcasts) == 1


@given(*[st.integers(1, 10**12)] * 5)
def test_a_raised_offer_is_one_that_nodes_take_and_is_within_the_cap(a, b, c, d, cap):
    last = Fees(max(a, b), min(a, b))
    if raised := raised_fees(last, Fees(max(c, d), min(c, d)), cap):
        assert raised.tip <= raised.max_fee <= cap
        assert 10 * raised.max_fee >= 11 * last.max_fee and 10 * raised.tip >= 11 * last.tip
    else:
        assert 10 * cap < 11 * last.max_fee
