"""What goes wrong beside the operator's own duties reaches its alerts too, and the manual names each one."""

import re
import shutil
import time

import pytest

from sealcast.errors import SealcastError
from sealcast.league.folder import read_folder
from sealcast.league.hosted import hosted_league
from sealcast.support import watched
from sealcast.support.service import listen
from sealcast.support.times import DAY
from tests.conftest import ROOT
from tests.support.cli import sealcast
from tests.support.relayer import Api
from tests.support.waiting import eventually


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in ("SEALCAST_RPC", "SEALCAST_KEYSTORE_PASSWORD", "SEALCAST_DATABASE", "SEALCAST_WEBHOOK"):
        monkeypatch.delenv(name, raising=False)
    assert sealcast("init", tmp_path / "league").code == 0
    return read_folder(tmp_path / "league")


def alerts_of(league):
    league.host.alerts.look()
    return dict(league.host.alerts.firing())


def test_lost_files_a_proxy_a_wrong_clock_and_a_failing_dashboard_are_told(config, tmp_path, monkeypatch):
    data, forwarded = config.service.data, {"X-Forwarded-For": "203.0.113.9"}
    with hosted_league(config, listen()) as league, Api(league.ready.url) as api:
        api.get("/healthz")
        assert alerts_of(league) == {}
        api.get("/healthz", headers=forwarded)
        assert "proxy at 127.0.0.1" in alerts_of(league)["proxy-untrusted"]

        def refuse():
            raise SealcastError("the node is away")

        monkeypatch.setattr(watched, "FAILING_SECONDS", 0)
        with monkeypatch.context() as patch:
            patch.setattr(league.dashboard, "_verify", refuse)
            assert "the node is away" in eventually(lambda: alerts_of(league).get("dashboard-stopped"))
        league.dashboard.following()
        assert "dashboard-stopped" not in alerts_of(league)

        with monkeypatch.context() as patch:
            patch.setattr(league.host.chain, "_machine_time", lambda: time.time() - 365 * DAY)
            assert "365d ahead of this machine" in alerts_of(league)["clock-wrong"]
        assert "clock-wrong" not in alerts_of(league)

    backup = shutil.copytree(data, tmp_path / "backup")
    for path in data.glob("relayer.sqlite*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path in (data / "cache" / "operator").iterdir():
        path.write_bytes(b"junk" * 999)
    trusting = config.changed("service", trusted_proxies=("127.0.0.1",))
    with hosted_league(trusting, listen()) as league, Api(league.ready.url) as api:
        api.get("/healthz", headers=forwarded)
        alerts = alerts_of(league)
        assert set(alerts) == {"database-lost", "log-cache"}
        assert "agents must send again" in alerts["database-lost"] and "set aside" in alerts["log-cache"]
        assert api.get("/healthz").json()["alerts"] == sorted(alerts)

    for path in data.glob("relayer.sqlite*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    for path in backup.glob("relayer.sqlite*"):
        path.rename(data / path.name)
    with hosted_league(config, listen()) as league:
        assert "database-lost" not in alerts_of(league)
        (data / "relayer.sqlite").rename(tmp_path / "deleted")
        assert "has been deleted" in alerts_of(league)["database-lost"]


def test_a_league_s_url_given_as_a_node_gets_the_advice_to_add_rpc(config, tmp_path):
    with hosted_league(config, listen()) as league:
        url, bundle = league.ready.url, tmp_path / "league.json"
        assert sealcast("export", url, "--out", bundle).code == 0
        assert "add /rpc to it" in sealcast("verify", bundle, "--rpc", url).out
        assert sealcast("verify", bundle, "--rpc", f"{url}/rpc").code == 0


def test_the_manual_names_the_alerts_that_are_raised_and_no_others():
    pages = ROOT / "docs" / "operating"
    table = (pages / "hosting.md").read_text().partition("\n## Alerts")[2]
    firsts = " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))
    listed = set(re.findall(r"`([a-z]+(?:-[a-z]+)+)`", firsts))
    source = "\n".join(path.read_text() for path in (ROOT / "src" / "sealcast").rglob("*.py"))
    assert len(listed) > 25
    assert {name for name in listed if f'"{name}"' not in source and not name.endswith("-failing")} == set()
    raised = set(re.findall(r'alerts\.(?:set|set_by_round|watch)\(\s*"([a-z-]+)"', source))
    assert raised - listed - set(re.findall(r"`([a-z-]+)`", (pages / "witnessed.md").read_text())) == set()
