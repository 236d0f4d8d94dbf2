import sqlite3
import sys
import time
from types import SimpleNamespace
from unittest.mock import Mock

import httpx
import pytest
from eth_account import Account
from fastapi.testclient import TestClient

from sealcast.chain.rpc import RpcError
from sealcast.errors import BadInput, SealcastError
from sealcast.local import chain_clock, private_anvil
from sealcast.local import lasting_chain as module
from sealcast.local import node_gate as gate_module
from sealcast.local.chain_store import ChainStore
from sealcast.local.executor import Executor
from sealcast.local.lasting_chain import ChainBroken, lasting_chain
from sealcast.local.node_gate import READING, inner_gate, node_gate, remote_gate
from sealcast.local.private_anvil import PrivateAnvil
from sealcast.protocol.primitives import to_hex
from sealcast.support.guard import Guard, Route
from sealcast.support.problems import refusing_app
from sealcast.support.times import DAY

YEAR = 365 * DAY
PAYER = Account.from_key("22" * 32)
# Logs the block's time, its parent's hash and its randomness, and stores the time: TIMESTAMP, BLOCKHASH of
# NUMBER - 1 and PREVRANDAO into LOG3, then TIMESTAMP into slot 0.
RECORDER = "0x426001430340445f5fa3425f5500"


class Clock:
    now = 1_800_000_000

    def __call__(self):
        return self.now


class Killed(Exception):
    pass


def send(chain, nonce):
    fields = {"chainId": 31337, "nonce": nonce, "gas": 200_000, "gasPrice": 10**10, "data": RECORDER}
    return chain.answer("eth_sendRawTransaction", [to_hex(PAYER.sign_transaction(fields).raw_transaction)])


def all_that_it_shows(chain):
    head = int(chain.answer("eth_blockNumber", []), 16)
    blocks = [chain.answer("eth_getBlockByNumber", [hex(n), False]) for n in range(head + 1)]
    receipts = [chain.answer("eth_getTransactionReceipt", [h]) for b in blocks for h in b["transactions"]]
    return (
        [[block[key] for key in ("hash", "parentHash", "timestamp", "transactions")] for block in blocks],
        receipts,
        chain.answer("eth_getLogs", [{"fromBlock": "0x0"}]),
        [chain.answer("eth_getStorageAt", [r["contractAddress"], "0x0", "latest"]) for r in receipts],
        chain.answer("eth_getBalance", [PAYER.address, "latest"]),
    )


def test_a_killed_chain_comes_back_the_same_with_or_without_its_checkpoint(tmp_path, monkeypatch):
    path, clock = tmp_path / "chain.sqlite", Clock()
    monkeypatch.setattr(module, "BLOCKS_BETWEEN_CHECKPOINTS", 4)
    with pytest.raises(Killed), lasting_chain(path, clock) as chain:
        chain.fund([PAYER.address])
        for nonce in range(5):
            clock.now += 100
            chain.answer("eth_getBlockByNumber", ["latest", False])
            send(chain, nonce)
            chain.look_after()
        before = all_that_it_shows(chain)
        raise Killed
    assert [int(stored, 16) for stored in before[3]] == [Clock.now + 100 * n for n in range(1, 6)]

    mined_again, mine = [], Executor.mine
    monkeypatch.setattr(Executor, "mine", lambda *a: mined_again.append(mine(*a)))
    for blocks in (6, 11):
        mined_again.clear()
        clock.now += 10**6
        with lasting_chain(path, clock) as chain:
            assert (all_that_it_shows(chain), len(mined_again)) == (before, blocks)
        with sqlite3.connect(path) as database:
            database.execute("DELETE FROM checkpoint")

    with sqlite3.connect(path) as database:
        database.execute("UPDATE blocks SET time = time + 1 WHERE number = 11")
    with pytest.raises(SealcastError, match=r"block 11 .* does not come out"), lasting_chain(path, clock):
        pass


def test_it_shows_nothing_that_is_not_on_disk(tmp_path, monkeypatch):
    path, clock = tmp_path / "chain.sqlite", Clock()
    with pytest.raises(ChainBroken, match="disk is full"), lasting_chain(path, clock) as chain:
        chain.fund([PAYER.address])
        with pytest.raises(BadInput, match="another process"), lasting_chain(path):
            pass
        with pytest.raises(RpcError, match="nonce too high"):
            send(chain, 1)
        clock.now -= 50
        send(chain, 0)
        assert chain.now() == Clock.now
        with monkeypatch.context() as patch, pytest.raises(RpcError, match="100 bytes"):
            patch.setattr(module, "MAX_REPLY_BYTES", 100)
            chain.answer("eth_getLogs", [{"fromBlock": "0x0"}])
        assert chain.answer("eth_getTransactionCount", [PAYER.address, "pending"]) == "0x1"

        def fail(*_):
            raise OSError("the disk is full")

        with monkeypatch.context() as patch, pytest.raises(ChainBroken):
            patch.setattr(ChainStore, "add", fail)
            send(chain, 1)
        with pytest.raises(ChainBroken):
            chain.answer("eth_getTransactionCount", [PAYER.address, "latest"])
    with lasting_chain(path, clock) as chain:
        assert chain.answer("eth_getTransactionCount", [PAYER.address, "latest"]) == "0x1"


def block_time(chain):
    return int(chain.answer("eth_getBlockByNumber", ["latest", False])["timestamp"], 16)


def stored_by(chain, tx_hash, block="latest"):
    contract = chain.answer("eth_getTransactionReceipt", [tx_hash])["contractAddress"]
    return int(chain.answer("eth_getStorageAt", [contract, "0x0", block]), 16)


def test_anvil_holds_only_what_is_recent_and_a_new_one_has_the_recent_states(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BLOCKS_BETWEEN_CHECKPOINTS", 3)
    with lasting_chain(tmp_path / "chain.sqlite", Clock()) as chain:
        chain.fund([PAYER.address])
        sent = []
        for nonce in range(30):
            sent.append(send(chain, nonce))
            chain.look_after()
            earlier = max(nonce - 2, 0)
            assert chain.answer("eth_getTransactionCount", [PAYER.address, hex(earlier + 1)]) == hex(earlier)
        held = len(chain._executor.checkpoint().accounts)
        assert held < 10
        with pytest.raises(RpcError, match="recent blocks"):
            stored_by(chain, sent[0], "0x5")

        monkeypatch.setattr(module, "MOST_READS", 20)
        assert {stored_by(chain, each) for each in sent} == {Clock.now}
        swollen = chain._executor
        chain.look_after()
        assert chain._executor.reads < swollen.reads and stored_by(chain, sent[-1]) == Clock.now


def test_a_call_that_reads_much_lets_others_in_and_still_gets_its_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "READS_A_TURN", 30)
    # Adds up the balances of the addresses from 200 down to 1.
    adding = {"data": "0x5f60c85b8031820191506001900380600357505f5260205ff3"}
    with lasting_chain(path := tmp_path / "chain.sqlite", Clock()) as chain:
        chain.fund([f"0x{number:040x}" for number in (50, 150)])
    with lasting_chain(path, Clock()) as chain:
        pauses = []
        monkeypatch.setattr(module.time, "sleep", lambda _: pauses.append(chain._lock._is_owned()))
        assert int(chain.answer("eth_call", [adding, "latest"]), 16) == 2 * 10**24
        assert len(pauses) > 5 and not any(pauses)
        monkeypatch.undo()


def test_odd_requests_leave_it_running(tmp_path):
    nested = []
    for _ in range(190):
        nested = [nested]
    with lasting_chain(tmp_path / "chain.sqlite", Clock()) as chain:
        chain.fund([PAYER.address])
        chain.save_checkpoint()
    with lasting_chain(tmp_path / "chain.sqlite", Clock()) as chain:
        by_hash = {"blockHash": "0x" + "11" * 32}
        for odd in (nested, '"}\\', "é\n", 10**400, float("nan"), "\ud800", "earliest", "0xfffff", by_hash):
            for method, first in (("eth_call", {"data": "0x00"}), ("eth_getBalance", PAYER.address)):
                with pytest.raises((RpcError, ValueError)):
                    chain.answer(method, [first, odd])
        assert chain.answer("eth_call", [{"to": PAYER.address, "data": "0x" + "00" * 300_000}]) == "0x"
        chain.look_after()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such an address")
def test_nobody_can_connect_to_its_anvil(tmp_path):
    with lasting_chain(tmp_path / "chain.sqlite") as chain, pytest.raises(httpx.ConnectError):
        httpx.post(chain._executor.anvil.url, json=call("eth_chainId"), trust_env=False)


@pytest.mark.parametrize("moment", ["eth_sendRawTransaction", "evm_mine", "anvil_dumpState"])
def test_where_anvils_port_is_open_a_change_through_it_is_undone(tmp_path, monkeypatch, moment):
    monkeypatch.setattr(private_anvil, "DEAF_ADDRESS", "127.0.0.1")
    path, own_call, waiting = tmp_path / "chain.sqlite", PrivateAnvil.call, [moment]

    def call_after_a_stranger(anvil, method, *params):
        if method in waiting:
            waiting.clear()
            change = [call("anvil_setLoggingEnabled", False), call("anvil_setNonce", PAYER.address, "0x63")]
            assert httpx.post(anvil.url, json=change, trust_env=False).is_success
        return own_call(anvil, method, *params)

    with lasting_chain(path, Clock()) as chain:
        chain.fund([PAYER.address])
        assert chain.intrusion() is None
        monkeypatch.setattr(PrivateAnvil, "call", call_after_a_stranger)
        assert stored_by(chain, send(chain, 0)) == Clock.now
    assert "was undone" in chain.intrusion()
    with lasting_chain(path, Clock()) as chain:
        assert chain.answer("eth_getTransactionCount", [PAYER.address, "latest"]) == "0x1"


def test_an_anvil_that_would_not_report_a_stranger_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(private_anvil, "DEAF_ADDRESS", "127.0.0.1")
    monkeypatch.setattr(private_anvil, "_LOG_FILTER", "node")
    with pytest.raises(SealcastError, match="does not report"), lasting_chain(tmp_path / "chain.sqlite"):
        pass


def test_its_time_outlasts_a_wrong_clock(tmp_path, monkeypatch):
    machine = SimpleNamespace(clock=Clock.now, since_boot=0)
    monkeypatch.setattr(time, "time", lambda: machine.clock)
    monkeypatch.setattr(chain_clock, "seconds_since_boot", lambda: machine.since_boot)

    def after(seconds, set_by=0):
        before = chain.now()
        machine.since_boot += seconds
        machine.clock += seconds + set_by
        return block_time(chain) - before

    with lasting_chain(path := tmp_path / "chain.sqlite") as chain:
        assert after(10, set_by=YEAR) == 10 and "jumped 365d ahead" in chain.clock_problem()
        assert after(10, set_by=-YEAR) == 10 and not chain.clock_problem()
        assert after(30 * DAY) == 30 * DAY, "a laptop's sleep"
        assert after(0, set_by=DAY) == DAY and not chain.clock_problem(), "a paused virtual machine"
        assert after(100, set_by=-1000) == 90 and "ahead of this machine" in chain.clock_problem()
        assert after(20_000) == 19_010 and not chain.clock_problem()
    machine.clock += YEAR
    with lasting_chain(path) as chain:
        assert after(0) == YEAR and not chain.clock_problem(), "a long stop"
    machine.clock -= YEAR
    with lasting_chain(path) as chain:
        assert after(100) == 90 and "ahead of this machine" in chain.clock_problem()


def client_of(route):
    app = refusing_app()
    app.add_route("/", route, ["POST"])
    return TestClient(Guard([Route("/", app)]))


def gate(answer):
    return client_of(node_gate(answer, READING))


def remote(call, batch=None, secrets=()):
    return client_of(remote_gate(SimpleNamespace(call=call, batch=batch), secrets, lambda: False))


def call(method, *params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def test_the_gate_passes_on_only_reading_in_batches_too():
    asked = []
    client = gate(lambda method, params: asked.append(method) or "0x1")
    refused = [
        call("anvil_setBalance", PAYER.address, "0x1"),
        call("evm_mine"),
        call("eth_sendRawTransaction", "0x00"),
        call("eth_sendTransaction", {}),
        call("ETH_CHAINID"),
        call("eth_call", {}, "latest", {PAYER.address: {"balance": "0x1"}}),
        call(["eth_chainId"]),
        [call("evm_mine")],
        None,
    ]
    replies = client.post("/", json=[call("eth_chainId"), *refused]).json()
    assert replies[0] == {"jsonrpc": "2.0", "id": 7, "result": "0x1"}
    assert ["error" in reply for reply in replies[1:]] == [True] * len(refused)
    assert client.post("/", json=refused[0]).json()["error"]["code"] == -32601
    assert client.post("/", json=[call("eth_chainId")] * 101).status_code == 413
    assert client.post("/", content=b"{").status_code == 400
    assert client.post("/", content=rb'{"id": "\ud800", "method": "x"}').json()["id"] == "\ud800"
    assert asked == ["eth_chainId"]


def test_the_league_s_own_batch_goes_to_a_thread_once_and_a_failed_call_says_why(monkeypatch):
    def answer(method, params):
        if (data := params[0]["data"]) == "0xff":
            raise RpcError(method, 3, "execution reverted", "0x01")
        return data

    trips = Mock(wraps=gate_module.run_in_threadpool)
    monkeypatch.setattr(gate_module, "run_in_threadpool", trips)
    batch = [call("eth_call", {"data": data}) for data in ("0x01", "0xff", *["0x02"] * 50)]
    replies = client_of(inner_gate(answer)).post("/", json=[*batch, call("evm_mine")]).json()
    assert [each.get("result") for each in replies] == ["0x01", None, *["0x02"] * 50, None]
    assert (replies[1]["error"]["data"], trips.call_count) == ("0x01", 2)


def test_the_gate_bounds_a_call_s_gas_and_a_reply_s_size(monkeypatch):
    monkeypatch.setattr(gate_module, "MAX_REPLY_BYTES", 2500)
    asked = []
    client = gate(lambda method, params: asked.append(params) or "0" * 1000)
    greedy = call("eth_call", {"data": "0x00", "gas": "0xffffffff", "gasLimit": "0xffffffff"})
    replies = client.post("/", json=[greedy] * 100).json()
    assert ["result" in reply for reply in replies] == [True] * 2 + [False] * 98
    assert asked == [[{"data": "0x00", "gas": hex(2**24)}]] * 3
    assert "error" in client.post("/", json=call("eth_call", [])).json()


def test_the_gate_passes_a_batch_s_calls_on_together_and_asks_again_for_those_left_out():
    batches = []

    def answer_batch(method, each_params):
        batches.append((method, each_params))
        return {0: "0xa", 2: "0xc"}

    client = remote(lambda method, *params: f"{method} alone", answer_batch)
    reads = [call("eth_call", {"data": data}) for data in "abc"]
    overriding = call("eth_call", {}, "latest", {})
    replies = client.post("/", json=[call("eth_getLogs", {}), overriding, *reads]).json()
    results = [reply.get("result") for reply in replies]
    assert results == ["eth_getLogs alone", None, "0xa", "eth_call alone", "0xc"]
    assert batches == [("eth_call", [[{"data": data, "gas": hex(2**24)}] for data in "abc"])]


def test_the_gate_keeps_a_nodes_key_to_itself():
    def refuse(method, *params):
        raise RpcError(method, -32000, "the key abcdef123456 is over its quota")

    reply = remote(refuse, secrets=["abcdef123456"]).post("/", json=call("eth_chainId"))
    assert "error" in reply.json() and "abcdef" not in reply.text
