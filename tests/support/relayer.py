"""A relayer for a `PlayedLeague`, in this process or in one of its own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import httpx

from sealcast.protocol.identity import Registration, registration_uri
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import draft_digest, sign_digest
from sealcast.protocol.wire import CommitRequest, RegistrationRequest, RevealRequest, WireRound
from sealcast.relayer.limits import NO_LIMITS
from sealcast.relayer.service import relaying
from sealcast.support.service import serving
from tests.support.league import address, key_of
from tests.support.waiting import eventually


class Api(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=60, verify=False, trust_env=False)
        self.url = url

    def commit(self, commit, sealed_reasoning=b""):
        return self.post("/v1/commits", json=CommitRequest.of(commit, sealed_reasoning).to_json())

    def reveal(self, league, round_, name, reasoning=""):
        opening = league.openings[round_.id, address(name)]
        return self.post(
            "/v1/reveals", json=RevealRequest.of(round_.id, address(name), opening, reasoning).to_json()
        )

    def open_rounds(self):
        return [
            WireRound.read(each).to_served() for each in self.get("/v1/rounds?state=open").json()["rounds"]
        ]

    def entry(self, round_id, agent):
        return self.get(f"/v1/rounds/{round_id}/entries/{agent}").json()

    def wait_for(self, commit, status="committed"):
        eventually(lambda: self.entry(commit.round_id, commit.agent)["status"] == status)
        return self.entry(commit.round_id, commit.agent)

    def metric(self, name):
        lines = self.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"sealcast_relayer_{name}"))


@contextmanager
def running_relayer(rpc, arena, key, *, trusted_proxies=(), **settings):
    """Yields its URL."""
    with (
        relaying(rpc, arena, key, **settings) as relayer,
        serving(relayer.app, trusted_proxies=trusted_proxies) as url,
    ):
        yield url


@contextmanager
def relayer_for(league, name="relayer", *, rpc=None, funded=True, **options):
    """Yields an `Api`. The relayer's key is `key_of(name)`, and by default it has no limits."""
    if funded:
        league.chain.fund(address(name))
    options = {"database": None, "league_ids": [league.id], "limits": NO_LIMITS} | options
    with (
        running_relayer(rpc or league.rpc, league.arena.address, key_of(name), **options) as url,
        Api(url) as api,
    ):
        yield api


class RelayerProcess:
    """`sealcast relayer`, which can be killed and started again. Its logs go to the file `log`."""

    def __init__(self, league, log, *flags, rpc_urls=(), name="relayer", where=None):
        nodes = [word for url in rpc_urls or [league.chain.url] for word in ("--rpc", url)]
        self._command = [sys.executable, "-m", "sealcast", "relayer", "--json", "--port", "0", *nodes]
        where = ("--arena", league.arena.address, "--league", league.id) if where is None else where
        self._command += map(str, [*where, *flags])
        self._environment = os.environ | {"SEALCAST_PRIVATE_KEY": key_of(name).hex()}
        self.log, self.process, self.url = log, None, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=subprocess.PIPE, stderr=log
            )
        with self.process.stdout as output:
            line = output.readline()
        assert line, f"the relayer did not start: {self.log.read_text()[-1000:]}"
        self.url = json.loads(line)["relayer"]

    def kill(self):
        self.process.kill()
        self.process.wait()


def refusal(reply):
    """The status and code of a problem document."""
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    problem = reply.json()
    assert problem["status"] == reply.status_code and problem["title"] and problem["detail"]
    return reply.status_code, problem["code"]


def transactions_of(league, name="relayer"):
    return league.rpc.number("eth_getTransactionCount", address(name), "pending")


def signed_draft(league, commit, sequence, signer):
    signature = sign_digest(key_of(signer), draft_digest(league.arena.domain, commit, sequence))
    return CommitRequest.of(commit).to_json() | {"sequence": sequence, "draftSignature": to_hex(signature)}


def signed_registration(league, name, *, signer=None, **fields):
    fields = (
        {"name": str(name)} | ({} if "agent_id" in fields else {"agent_uri": registration_uri("a")}) | fields
    )
    registration = Registration(address(name), **fields)
    signature = sign_digest(key_of(signer or name), registration.digest(league.publisher.domain))
    return RegistrationRequest.of(registration, signature).to_json()
