"""Several relayers on one real PostgreSQL server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

from sealcast.protocol.primitives import address_bytes, to_hex
from sealcast.protocol.signing import text_hash
from sealcast.relayer.limits import NO_LIMITS
from tests.support.league import address
from tests.support.relayer import Api, RelayerProcess, refusal, relayer_for, transactions_of
from tests.support.waiting import eventually


def test_replicas_share_one_queue_one_ration_and_one_sender(league, postgres):
    round_, database = league.open(1), postgres.new_database()
    commits = [league.sign(round_, n, [1], reasoning_hash=text_hash("Why\0")) for n in range(40)]
    options = {"database": database, "limits": replace(NO_LIMITS, new_addresses=30)}
    with ExitStack() as stack, ThreadPoolExecutor(9) as pool:
        replicas = [stack.enter_context(relayer_for(league, **options)) for _ in range(3)]

        replies = pool.map(lambda pair: pair[0].commit(pair[1]), [(r, c) for c in commits for r in replicas])

        taken = [reply.json()["receipt"]["agent"] for reply in replies if reply.status_code == 202]
        eventually(lambda: replicas[0].metric("queue") == 0)
        entries = league.history().rounds[round_.id].entries
        assert len(entries) == 30 and sorted(taken) == sorted([*entries] * 3)
        assert sorted(replica.metric("transactions_total") > 0 for replica in replicas) == [
            False,
            False,
            True,
        ]

        league.baseline(round_)
        first = next(n for n in range(40) if address(n) in entries)
        replicas[1].reveal(league, round_, first, "Why\0")
        replicas[2].wait_for(commits[first], "revealed")
        reasoning = replicas[0].get(f"/v1/rounds/{round_.id}/entries/{address(first)}/reasoning")
        assert reasoning.json()["reasoning"] == "Why\0"


def test_a_replica_takes_over_the_transactions_of_one_that_is_killed(league, postgres, tmp_path):
    round_, database, before = league.open(1), postgres.new_database(), transactions_of(league)
    first, second = (league.sign(round_, name, [1]) for name in ("ann", "bob"))
    league.chain.fund(address("relayer"))
    league.rpc.call("evm_setAutomine", False)
    with RelayerProcess(league, tmp_path / "log", "--database", database) as leader, Api(leader.url) as api:
        api.commit(first)
        eventually(lambda: transactions_of(league) > before)
        with relayer_for(league, database=database) as follower:
            assert follower.entry(round_.id, first.agent)["status"] == "sent"
            assert follower.metric("leader") == 0
            leader.kill()
            league.rpc.call("anvil_dropAllTransactions")
            league.rpc.call("evm_setAutomine", True)

            follower.commit(second)
            landed = [follower.wait_for(commit) for commit in (first, second)]

    assert transactions_of(league) == before + 2
    transaction = league.rpc.call("eth_getTransactionByHash", landed[0]["txHash"])
    assert int(transaction["nonce"], 16) == before
    assert to_hex(address_bytes(first.agent))[2:] in transaction["input"]


def test_a_database_crash_loses_nothing_that_got_a_202(league, postgres):
    round_ = league.open(1)
    first, second = (league.sign(round_, name, [1]) for name in ("ann", "bob"))
    league.chain.fund(address("relayer"), 0)
    with relayer_for(league, funded=False, database=postgres.new_database()) as api:
        assert api.commit(first).status_code == 202
        postgres.stop()
        try:
            assert refusal(api.commit(second)) == refusal(api.get("/readyz")) == (503, "unavailable")
            league.chain.fund(address("relayer"))
        finally:
            postgres.start()

        eventually(lambda: api.commit(second).status_code == 202)
        for commit in (first, second):
            api.wait_for(commit)
