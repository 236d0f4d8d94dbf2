"""Which `sealcast dev` a command finds. A real relayer is announced as `dev` would announce it."""

import pytest

from sealcast.agents.entry.running_dev import FOLDER_PREFIX, RunningDev, announce_dev, find_dev
from tests.support.agent_kit import become_new_agent, json_server, relayed_league
from tests.support.cli import sealcast

COMMIT = ("agent", "commit", "0.8", "0.1", "0.9")


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        running.round()
        yield running


@pytest.fixture
def dev(place, monkeypatch, tmp_path):
    """Started with no SEALCAST_HOME, as in the README."""
    become_new_agent(monkeypatch, tmp_path)
    monkeypatch.delenv("SEALCAST_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    running = RunningDev(place.rpc_url, place.url, "", "", place.league.arena.address, 31337, place.league.id)
    announce_dev(tmp_path / f"{FOLDER_PREFIX}1", running, "")
    return running


def finds_no_league(*words):
    result = sealcast(*words)
    return result.code == 2 and "no relayer is known: run `sealcast agent init URL`" in result.err


def test_its_own_home_finds_it_however_that_is_spelled(dev, monkeypatch):
    assert sealcast(*COMMIT, "--dry-run").code == 0
    monkeypatch.setenv("SEALCAST_HOME", ".sealcast")
    assert find_dev()[0] == dev
    assert sealcast("agent", "init", "--json").json["arena"] == dev.arena


def test_another_home_finds_it_only_by_its_address(dev, monkeypatch):
    monkeypatch.setenv("SEALCAST_HOME", "elsewhere")
    assert finds_no_league("agent", "init") and finds_no_league(*COMMIT)
    assert "no development league is running" in sealcast("dev", "next").err
    assert find_dev(dev.rpc)[0] == dev


def test_a_second_agent_must_join_before_it_can_commit(dev):
    assert finds_no_league(*COMMIT, "--home", "other")
    assert sealcast("agent", "init", "--home", "other").code == 0
    assert sealcast(*COMMIT, "--home", "other").code == 0


def test_it_is_no_fallback_for_a_league_that_could_not_be_joined(dev):
    with json_server(lambda *_: (404, "no relayer here")) as url:
        assert sealcast("agent", "init", "--relayer", url).code == 1
        assert finds_no_league(*COMMIT)
        assert sealcast("agent", "init").code == 0
        assert "stays in league 1 on chain 31337" in sealcast("agent", "init", "--relayer", url).err
