"""What strangers can take of a league that has the defaults of `init`."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest

from sealcast.league import site
from sealcast.league.folder import read_folder
from sealcast.league.hosted import hosted_league
from sealcast.league.parts import relayer
from sealcast.support import budgets
from sealcast.support.connections import room_for_connections
from sealcast.support.service import listen
from tests.league.test_up import children_of
from tests.support.cli import sealcast
from tests.support.relayer import Api, refusal, signed_registration


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("SEALCAST_RPC", "SEALCAST_KEYSTORE_PASSWORD", "SEALCAST_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    assert sealcast("init", tmp_path / "open").code == 0
    return tmp_path / "open"


def test_1100_silent_connections_neither_lock_others_out_nor_restart_the_league(folder):
    if room_for_connections() < 1100:
        pytest.skip("this process may not open enough connections")
    # With no more file descriptors than many systems give a service.
    limited = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh"]
    command = [*limited, sys.executable, "-m", "sealcast", "up", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Api(json.loads(process.stdout.readline())["url"]) as api, ExitStack() as stack:
                workers = children_of(process.pid)
                for _ in range(1100):
                    stack.enter_context(socket.create_connection((api.base_url.host, api.base_url.port), 60))

                assert [api.get(path).status_code for path in ("/healthz", "/v1/rounds", "/")] == [200] * 3
                assert children_of(process.pid) == workers != []
        finally:
            process.terminate()
        assert "open files" not in process.communicate()[1]


def test_an_open_league_limits_addresses_disk_and_pages_and_hides_its_metrics(folder, monkeypatch):
    monkeypatch.setattr(relayer, "_ON_OWN_CHAIN", replace(relayer._ON_OWN_CHAIN, new_addresses=2))
    monkeypatch.setattr(site, "PAGES_PER_SECOND", 0.001)
    with hosted_league(read_folder(folder), listen()) as league, Api(league.ready.url) as api:
        signing = SimpleNamespace(publisher=league.relayer.view.publisher(league.ready.league_id))

        def register(name):
            return api.post("/v1/registrations", json=signed_registration(signing, name))

        assert [register(name).status_code for name in ("ann", "bob")] == [202, 202]
        rationed = register("cy")
        assert refusal(rationed) == (429, "ration-spent")
        assert not rationed.json()["sendItYourself"], "nobody else can send to this chain"

        with monkeypatch.context() as patch:  # as if this visitor had stored half of the day's 256 MB
            patch.setattr(budgets, "current_visitor", SimpleNamespace(get=lambda: "127.0.0.1"))
            league.host.visitors.entries.record(128 * 2**20)
        full = register("di")
        assert refusal(full) == (429, "budget-spent") and "room for entries" in full.json()["detail"]
        league.host.alerts.look()
        assert "visitors-refused" in dict(league.operator.alerts.firing())

        assert api.get("/metrics").status_code == 404
        assert refusal(api.get("/")) == (429, "rate-limited")
        assert api.get("/healthz").status_code == 200
