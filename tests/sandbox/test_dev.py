"""`sealcast dev` as an outside program sees it: the fixed routes, and eth-account's own signatures."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from eth_account import Account
from eth_account.messages import encode_typed_data
from eth_utils import keccak

from sealcast.chain.rpc import Rpc
from sealcast.sandbox.dev import bare_chain
from sealcast.support.files import read_toml
from sealcast.support.service import listen, wait_until
from tests.support.cli import sealcast
from tests.support.league import address

FORECAST = "uint256 roundId,address agent,uint16[] probabilities,bytes32 reasoningHash,bytes32 salt"
COMMIT = "uint256 roundId,bytes32 roundHash,address agent,bytes32 commitment,bytes envelope"


@contextmanager
def running_dev(folder):
    command = [sys.executable, "-m", "sealcast", "dev", "--json"]
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()


def typed(dev, name, fields, message):
    domain = {
        "name": "Sealcast",
        "version": "1",
        "chainId": dev["chain_id"],
        "verifyingContract": dev["arena"],
    }
    members = [dict(zip(("type", "name"), field.split(), strict=True)) for field in fields.split(",")]
    return encode_typed_data(domain, {name: members}, message)


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) == 0


def test_an_outside_agent_enters_reveals_late_and_is_scored(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    account = Account.create()
    with (
        running_dev(tmp_path) as (process, dev),
        httpx.Client(base_url=dev["relayer"], timeout=60) as relayer,
    ):
        (round_,) = relayer.get("/v1/rounds?state=open").json()["rounds"]
        assert round_["commitDeadline"] > time.time() + 3600
        assert all(market["rules"] and 0 < market["price"] < 1 for market in round_["markets"])
        entry = {"roundId": round_["id"], "agent": account.address}
        opening = entry | {
            "probabilities": [5000] * 7,
            "reasoningHash": "0x" + "00" * 32,
            "salt": "0x" + "11" * 32,
        }
        forecast = typed(dev, "Forecast", FORECAST, opening)
        commit = entry | {
            "commitment": "0x" + keccak(b"\x19\x01" + forecast.header + forecast.body).hex(),
            "envelope": "0x",
        }
        signed = account.sign_message(
            typed(dev, "Commit", COMMIT, commit | {"roundHash": round_["roundHash"]})
        )

        assert (
            relayer.post("/v1/commits", json=commit | {"signature": signed.signature.to_0x_hex()}).status_code
            == 202
        )
        assert relayer.post("/v1/reveals", json=opening).status_code == 409
        played = sealcast("dev", "next", "--json").json
        assert (played["played_round"], played["open_round"], played["sealed"]) == (1, 2, [account.address])
        assert played["agents"][0]["share_of_rounds"] == 1
        assert relayer.post("/v1/reveals", json=opening).status_code == 202
        wait_until(
            lambda: relayer.get(f"/v1/rounds/1/entries/{account.address}").json()["status"] == "scored",
            "a score",
        )

        board = sealcast("verify", "--rpc", dev["rpc"], "--arena", dev["arena"], "--no-cache", "--json").json
        assert (board["verified"], board["entries"], board["agents"][0]["brier"]) == (True, 1, 0.25)
        assert board["notes"]
        assert "watch the outcome" not in str(board["notes"])
        assert httpx.get(dev["dashboard"], timeout=60).status_code == 200
        by_url = sealcast("verify", dev["dashboard"], "--audit-prices", "--no-cache", "--json").json
        assert (by_url["verified"], by_url["entries"], by_url["audit"]["agree"]) == (True, 1, 7)

        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert not is_listening(dev["rpc"])
    assert not list(tmp_path.iterdir())


def test_not_even_a_kill_leaves_a_chain_or_its_cache_behind(tmp_path):
    with running_dev(tmp_path) as (process, dev):
        assert is_listening(dev["rpc"])
        assert list(tmp_path.iterdir())
        process.kill()
    wait_until(lambda: not is_listening(dev["rpc"]) and not list(tmp_path.iterdir()), "the clean-up")


@pytest.mark.parametrize("flag", ["--port", "--relayer-port"])
def test_a_port_in_use_gets_one_line_and_exit_2(flag):
    with listen() as taken:
        result = sealcast("dev", flag, taken.getsockname()[1])
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "already in use" in result.err


def test_next_says_when_nothing_is_running(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = sealcast("dev", "next")
    assert result.code == 2
    assert "no development league is running" in result.err


def test_a_bare_chain_funds_addresses_and_serves_the_example_configs_beacon():
    config = read_toml(Path(__file__).parents[2] / "examples" / "league" / "private.toml")
    with bare_chain(0, listen(), [address("operator")]) as where, Rpc(where["rpc"]) as rpc:
        assert rpc.balance(address("operator")) > 0
        assert httpx.get(f"{where['beacon']}/{config['drand']['chain_hash']}/public/latest").is_success
