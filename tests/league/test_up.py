"""`init` and `up` as an operator uses them. The clock is moved only while a test hosts the league itself."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from sealcast.chain.keys import load_account
from sealcast.errors import SealcastError
from sealcast.league import hosted as hosting
from sealcast.league import supervisor
from sealcast.league.config import load_config
from sealcast.league.folder import read_folder
from sealcast.league.running import Running
from sealcast.operator import service
from sealcast.protocol.types import RoundState
from sealcast.relayer import archiving
from sealcast.support.service import listen
from sealcast.support.times import HOUR, time_text
from sealcast.venues.questions import read_questions
from tests.support.cli import sealcast
from tests.support.keys import set_password
from tests.support.league import address, key_of
from tests.support.waiting import GIVE_UP_SECONDS, eventually

FORECAST = ("70%", 0.6, 0.3, 0.1, 0.2, 0.5, 0.9)


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


@pytest.fixture(autouse=True)
def as_agent(tmp_path, monkeypatch):
    def become(name):
        monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / name))
        monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(name).hex())

    for name in ("SEALCAST_RPC", "SEALCAST_RELAYER", "SEALCAST_KEYSTORE_PASSWORD", "SEALCAST_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(service, "SLOWER", 1)
    monkeypatch.setattr(archiving, "INTERVAL", 0.2)
    monkeypatch.setattr("sealcast.league.site.DASHBOARD_INTERVAL", 0.5)
    monkeypatch.chdir(tmp_path)
    become("ada")
    return become


@contextmanager
def up(folder, port):
    command = [sys.executable, "-m", "sealcast", "up", folder, "--port", str(port), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


class Hosted:
    def __init__(self, folder, port=0):
        self.folder, self.port, self.ahead = Path(folder).resolve(), port, 0

    @contextmanager
    def running(self):
        config, listener = read_folder(self.folder), listen(port=self.port)
        self.port = listener.getsockname()[1]
        with listener, hosting.hosted_league(config, listener, clock=self.now) as self.league:
            self.url = self.league.ready.url
            yield self.league

    def now(self):
        return time.time() + self.ahead

    def travel_to(self, when):
        self.ahead = max(self.ahead, when - time.time() + 1)

    def round(self, number):
        self.league.rpc.wake(1)
        return self.league.operator.refresh().rounds.get(number)

    def get(self, path):
        return httpx.get(self.url + path, trust_env=False, timeout=60)


def children_of(pid):
    found = subprocess.run(
        ["pgrep", "-P", str(pid), "-f", "spawn_main|anvil"], capture_output=True, text=True
    )
    return [int(each) for each in found.stdout.split()]


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def test_an_entry_outlives_a_kill_and_ends_in_a_verified_score(monkeypatch):
    assert ok("init", "office")["fund"] == []
    with up("office", 0) as (process, ready):
        url, port = ready["url"], httpx.URL(ready["url"]).port
        assert (ready["rpc"], ready["chain_id"]) == (f"{url}/rpc", 31337)
        assert ok("agent", "init", url)["arena"] == ready["arena"]
        ok("agent", "commit", *FORECAST, "--reasoning", "It often rains.")
        process.send_signal(signal.SIGKILL)
    with up("office", port) as (process, again):
        assert again == ready
        second = sealcast("up", "office", "--port", 0)
        assert second.code == 2 and "another process" in second.err
        [worker] = children_of(process.pid)
        [anvil] = children_of(children_of(worker)[0])
        os.kill(anvil, signal.SIGKILL)
        eventually(lambda: children_of(process.pid) not in ([], [worker]))
        # The port stays open meanwhile, so this is answered once the league is back.
        httpx.get(f"{url}/healthz", trust_env=False, timeout=GIVE_UP_SECONDS)
        assert ok("verify", url)["entries"] == 1
        process.terminate()
        assert process.wait() == 0
    assert "start `sealcast up`" in sealcast("round", "list", "--config", "office/league.toml").err

    hosted = Hosted("office", port)
    deadline = load_config(Path("office/league.toml")).schedule.first_deadline
    # Its port is taken. With round 1 open, `up` keeps trying.
    command = [sys.executable, "-m", "sealcast", "up", "office", "--port", str(port)]
    with listen(port=port), subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        warning = next((line for line in process.stderr if "starting the league again" in line), "")
        process.terminate()
    assert str(port) in warning
    hosted.travel_to(deadline)
    with monkeypatch.context() as patch, pytest.raises(SealcastError, match="PostgreSQL URL"):
        patch.setenv("SEALCAST_DATABASE", "postgresql://[")
        with hosted.running():  # The relayer cannot start, and the baseline is posted all the same.
            pass
    hosted.travel_to(deadline + 2 * HOUR)
    with hosted.running():
        assert hosted.round(1).baseline and hosted.round(2)
        ok("agent", "register", "Ada")
        schedule = hosted.round(1).round.schedule
        for row, outcome in (("55%,", "yes"), ("20%,", "Canteen"), ("85%,", "7")):
            edit("office/questions.csv", row + "\n", row + outcome + "\n")
        hosted.league.catch_up()
        proposed = [each["proposed"] for each in hosted.get("/api/v1/rounds/1").json()["questions"]]
        assert [(each["answer"], each["final_at"]) for each in proposed] == [
            (answer, time_text(schedule.end)) for answer in ("Yes", "Canteen", "above 5, at most 10")
        ]
        assert hosted.get("/rounds/1").text.count(">Proposed<") == 3
        assert "Canteen</bdi>, final at" in hosted.get("/questions/r1m2").text
        assert len(ok("round", "show", 1, "--config", "office/league.toml")["proposed"]) == 3
        hosted.travel_to(schedule.end)
        eventually(lambda: hosted.round(1) and hosted.league.operator.latest.publications)
        verified = ok("verify", url, "--audit-prices")
        assert ok("reputation", address("ada"), url)["status"] == "current"
        assert [each["name"] for each in ok("league", "list", url)["leagues"]] == ["office"]
        assert "holds its chain" in hosted.get("/").text and f"agent init {url}" in hosted.get("/join").text
        assert hosted.get("/metrics").status_code == 404
        hosted.league.operator.steps.archive.save_later_prices(bytes(32), b"{}")
        assert hosted.get(f"/later/0x{'00' * 32}.json").text == "{}"
        assert ok("report", url, "--out", "site")["verified"]
        assert f"verify {url}" in "".join(page.read_text() for page in Path("site").glob("*.html"))
        # One file for each journal, though the chain has had another address at each start.
        assert len(list(Path("office/league-data/cache/operator").iterdir())) == 2
        eventually(lambda: list(Path("office/league-data/archive/reasoning").glob("*.json")))
        with monkeypatch.context() as patch:
            patch.chdir("office")
            assert ok("reputation", address("ada"))["status"] == "current"
            assert ok("league", "list")["count"] == 1
    for lost in Path("office/league-data").glob("relayer.sqlite*"):
        shutil.rmtree(lost) if lost.is_dir() else lost.unlink()
    with hosted.running():
        assert ok("export", url, "--out", "out/league.json")["reasoning"]["missing"] == 0
        assert [path.read_text() for path in Path("out/reasoning").iterdir()] == ["It often rains."]
        eventually(
            lambda: "It often rains." in hosted.get(f"/v1/rounds/1/entries/{address('ada')}/reasoning").text
        )
    monkeypatch.chdir("office")
    [ada] = verified["agents"]
    assert ada["brier"] == pytest.approx((0.09 + 0.16 + 0.09 + 0.01 + 0.04 + 0.25 + 0.01) / 7)
    assert verified["labels"] == ["operator-resolved", "local-chain", "local-beacon"]
    assert verified["node"] == {"host": f"127.0.0.1:{port}", "chosen_by": "league"}
    assert verified["desk"]["owner"] == load_account(Path("keys/owner.json")).address


def test_members_new_keys_a_void_round_and_a_successor(as_agent, monkeypatch):
    keys = ok("init", "club", "--members-only")["addresses"]
    ok("init", "next")
    edit("club/league.toml", "# public = true", "public = true")
    config, hosted, successor = ("--config", "club/league.toml"), Hosted("club"), Hosted("next")
    with hosted.running() as league:
        assert "invitation link" in sealcast("agent", "init", hosted.url).err
        refused = httpx.post(f"{hosted.url}/v1/members", json={"agent": 1}, trust_env=False)
        assert refused.json()["detail"].startswith("the request: agent must be")
        ok("agent", "init", "--relayer", hosted.url)
        assert sealcast("agent", "commit", *FORECAST).code == 1
        link = ok("league", "invite", "Ada at work", *config)["link"]
        with monkeypatch.context() as patch:
            patch.setenv("SEALCAST_DATABASE", "postgresql://[")
            assert "so unset it" in sealcast("league", "invite", *config).err
        for _ in range(2):
            ok("agent", "init", link)
        ok("agent", "commit", *FORECAST)
        as_agent("bob")
        assert "used up" in sealcast("agent", "init", link).err
        ok("league", "members", "--add", address("bob"), *config)
        ok("agent", "init", hosted.url)
        ok("agent", "commit", *FORECAST)
        [ada] = ok("league", "members", "--remove", address("bob"), *config)["members"]
        assert (ada["address"], ada["note"]) == (address("ada"), "Ada at work")
        eventually(
            lambda: (
                [row["address"] for row in hosted.get("/api/v1/board").json()["agents"]] == [ada["address"]]
            )
        )
        assert "Members only" in hosted.get("/").text and ok("verify", hosted.url)["entries"] == 2
        for words in (("ann", "bob", hosted.url), (hosted.url, "ann", "bob")):
            assert "no agent 'ann' has entered" in sealcast("compare", *words).err

        shutil.copytree("club", "copy")
        for words in (("round", "resolve"), ("round", "list"), ("league", "invite"), ("operator", "rotate")):
            refused = sealcast(*words, "--config", "copy")
            assert (
                refused.code == 2 and f"copy of one whose league is running, at {hosted.url}" in refused.err
            )
        with monkeypatch.context() as patch:
            patch.setattr(supervisor, "supervise", lambda *_: None)
            refused = sealcast("up", "copy", "--port", 0)
        assert refused.code == 2 and f"copy of one whose league is running, at {hosted.url}" in refused.err
        assert ok("leaderboard", "club")["verified"]

        assert "owned by" in sealcast("operator", "rotate", *config, "--owner", "club/keys/relayer.json").err
        ok("operator", "standby", address("spare"), *config)
        rotated = ok("operator", "rotate", *config)
        assert rotated["standbys"] == [address("spare")] and rotated["key"] != keys["operator"]
        with pytest.raises(SealcastError, match="key was replaced"):
            league.look_after()
        retired = f"club/keys/operator.{keys['operator']}.json"
        refused = sealcast("round", "open", "--open-for", "1h", "--keystore", retired, *config)
        assert refused.code == 2 and "is operated by" in refused.err
        first = hosted.round(1).round

    assert len(ok("league", "members", "--config", "copy")["members"]) == 1  # now it is a restored backup
    with monkeypatch.context() as patch:
        patch.setattr(supervisor, "supervise", lambda *_: None)
        assert sealcast("up", "copy", "--port", 0).code == 0
    edit("next/league.toml", "[service]", f'[service]\npredecessor = "{hosted.url}"')
    hosted.travel_to(first.schedule.baseline_deadline)
    with hosted.running() as league, successor.running():
        assert hosted.round(1).state(int(hosted.now())) is RoundState.VOID
        assert set(hosted.round(2).round.market_ids).isdisjoint(first.market_ids)
        deadline = hosted.round(2).round.schedule.commit_deadline
        edit("club/questions.csv", "outcome\n", "outcome\nmore,Will there be more?,1d,,,,\n")
        twice = sealcast(
            "round", "open", "--deadline", time.strftime("%FT%TZ", time.gmtime(deadline)), *config
        )
        assert "DeadlineAlreadyOpened" in twice.err and hosted.round(3) is None

        assert "that is this league" in sealcast("league", "successor", hosted.url, *config).err
        ok("league", "successor", successor.url, *config)
        eventually(lambda: hosted.round(1) and f'href="{successor.url}"' in hosted.get("/").text)
        eventually(lambda: f'href="{hosted.url}"' in successor.get("/").text)
        desk = ok("verify", hosted.url)["desk"]
        assert (
            desk["keys"] == [rotated["key"], address("spare")] and desk["successor"]["url"] == successor.url
        )
        assert successor.league.ready.arena != league.ready.arena
        assert Running.load(Path("club/league-data")).rpc not in hosted.get("/.well-known/sealcast.json").text


@pytest.mark.parametrize("chain", ["local", "amoy", "polygon"])
def test_init_writes_a_folder_that_reads_and_never_overwrites_it(chain, monkeypatch):
    if chain != "local":
        refused = sealcast("init", "a", "--chain", chain)
        assert refused.code == 2 and "SEALCAST_KEYSTORE_PASSWORD" in refused.err and not Path("a").exists()
        set_password(monkeypatch)
    name = 'The "best" \\ league'
    written = ok("init", "a", "--chain", chain, "--name", name, "--every", "5m")
    config = load_config(Path("a/league.toml"))
    assert (config.league.name, config.schedule.every) == (name, 300)
    assert list(config.schedule.cadence.due(int(time.time())))
    assert load_account(config.chain.keystore).address == written["addresses"]["operator"]
    assert {path.stat().st_mode & 0o077 for path in Path("a/keys").iterdir()} == {0}
    assert any(Path("a/keys").glob("*.password")) == (chain == "local")
    assert bool(written["fund"]) == (chain != "local")
    if chain == "polygon":
        assert config.selection.group_events and config.relayer.linger == "auto"
    else:
        questions = read_questions(config.league.questions)[0]
        assert any(each.options for each in questions) and any(each.thresholds for each in questions)
    assert "never overwritten" in sealcast("init", "a").err


def test_slips_are_refused_before_anything_starts(monkeypatch):
    set_password(monkeypatch)
    assert "sealcast init" in sealcast("up").err
    ok("init", "public", "--chain", "amoy")
    assert "SEALCAST_RPC" in sealcast("up", "public").err
    ok("init", "local")
    assert "url must be a URL" in sealcast("up", "local", "--url", "example.org").err
    edit("local/questions.csv", "55%,", "550%,")
    assert "questions.csv" in sealcast("up", "local").err
    assert not Path("local/league-data").exists()
