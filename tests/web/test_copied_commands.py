"""Every command that a page offers for copying, run as a visitor would run it."""

import html
import json
import re
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest

from sealcast.sandbox.dev import dev_league
from sealcast.support.service import listen
from tests.conftest import ROOT
from tests.league.test_up import Hosted
from tests.support.cli import sealcast
from tests.support.dashboard import dashboard_for, served
from tests.support.keys import set_password
from tests.support.league import address
from tests.support.paper import Desk
from tests.support.waiting import eventually


def visit(web, path):
    """Downloads what the page offers into an empty folder, and gives its commands."""
    for file in Path().glob("*.json"):
        file.unlink()
    text = eventually(lambda: (reply := web.get(path)).is_success and reply.text)
    for href, name in re.findall(r'href="([^"]+)" download="([^"]+)"', text):
        Path(name).write_bytes(web.get(urljoin(path, href)).content)
    return [html.unescape(found) for found in re.findall(r"<pre><code>(.*?)</code>", text, re.DOTALL)]


def shell(command):
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, check=False)


def words_of(command):
    """The arguments that the shell gives the program."""
    expanded = shell(f"printf '%s\\0' {command}")
    assert expanded.returncode == 0, expanded.stderr
    return expanded.stdout.split("\0")[1:-1]


def run(command):
    if not command.startswith("sealcast "):
        result = shell(command)
        assert result.returncode == 0, (command, result.stderr)
        return result.stdout
    result = sealcast(*words_of(command))
    assert result.code == 0, (command, result.out, result.err)
    return result.out


def first_line_of(command, given=""):
    """For a command that stays up."""
    words = [sys.executable, "-m", "sealcast", *words_of(command)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            print(given, file=process.stdin, flush=True)
            return process.stdout.readline()
        finally:
            process.send_signal(signal.SIGTERM)


@pytest.fixture
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    set_password(monkeypatch)


def test_a_live_leagues_commands_enter_it_and_check_it(home, web, monkeypatch, tmp_path):
    start, *steps_of_a_closed_league = visit(web, "/join")
    assert start == "sealcast dev"
    with (
        dev_league(2, 1, listen(), listen()) as dev,
        httpx.Client(base_url=dev.dashboard, timeout=60) as live,
    ):
        # A visitor's home is not the one that the league was started with.
        monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "visitor"))
        init, register, write, enter, play, status, rounds, install, mcp, over_http = visit(live, "/join")
        run(init)
        assert "AGENT_NAME: set it" in shell(register).stderr
        monkeypatch.setenv("AGENT_NAME", "a name of my own")
        run(register)
        run(write)
        assert shell(write).returncode != 0, "it replaced a file"
        run(enter)
        (round_,) = json.loads(run(over_http))["rounds"]
        for command in (rounds, play, status):
            run(command)

        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        assert words_of(install) == ["install", *extras["mcp"]]
        assert json.loads(first_line_of(mcp, '{"jsonrpc": "2.0", "id": 7, "method": "ping"}'))["id"] == 7

        entry = f"/rounds/{round_['id']}/entries/a name of my own"
        eventually(lambda: "no reason to doubt" in live.get(entry).text)
        eventually(lambda: visit(live, "/agents/a name of my own"))
        pages = {entry: 1, "/agents/a name of my own": 1, "/verification": 3, "/paper/accounts": 2}
        for path, count in pages.items():
            assert len([run(command) for command in visit(live, path)]) == count
        assert ">Live paper account</a>" in live.get("/agents/a name of my own").text

        monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("AGENT_NAME", "another")
        Path("my_agent.py").unlink()
        for command in steps_of_a_closed_league:
            if command not in (install, mcp):
                run(command)


def test_a_hosted_leagues_commands_need_only_its_address(home, monkeypatch):
    monkeypatch.setattr("sealcast.league.site.DASHBOARD_INTERVAL", 0.5)
    monkeypatch.setenv("AGENT_NAME", "visitor")
    assert sealcast("init", "office").code == 0
    with Hosted("office").running() as league, httpx.Client(base_url=league.ready.url, timeout=60) as web:
        eventually(lambda: web.get("/rounds/1").is_success)
        *steps, _install, _mcp, over_http = visit(web, "/join")
        for command in (*steps, over_http):
            run(command)
        for path, count in (("/rounds/1/entries/visitor", 1), ("/verification", 3)):
            assert len([run(command) for command in visit(web, path)]) == count


def test_a_bundles_commands_need_only_what_their_page_offers(web):
    for path, printed in (("/verification", "Verified offline"), ("/rounds/1/entries/ada", address("ada"))):
        (command,) = visit(web, path)
        assert printed in run(command)
    assert visit(web, "/agents/ada") == []


def test_a_bundle_whose_chain_is_up_is_tied_to_it(home, shown):
    with served(dashboard_for(shown.bundle, "--public-rpc", shown.league.chain.url)) as web:
        _, tied = visit(web, "/verification")
        assert Path("bundle.json").read_bytes() == shown.bundle.read_bytes()
        assert "against the chain" in run(tied)
        (reputation,) = visit(web, "/agents/ada")
        assert "the registry holds the record" in run(reputation)
        assert not [command for command in visit(web, "/join") if "dev next" in command]


def test_a_runs_record_is_downloaded_and_reproduced(monkeypatch, tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("elsewhere"))
    desk.write_code("def hold(view):\n    return {'A': 1}")
    assert desk.run("momentum", "mine:hold").code == 0
    with served(dashboard_for("--runs", desk.out)) as web:
        for row in web.get("/api/v1/paper/runs").json()["runs"]:
            (command,) = visit(web, f"/paper/runs/{row['id']}")
            assert "BARS: set it" in shell(command).stderr
            with monkeypatch.context() as chosen:
                chosen.setenv("BARS", str(desk.folder / "bars.csv"))
                assert ("CODE: set it" in shell(f"echo {command}").stderr) == (row["name"] == "mine:hold")
                chosen.setenv("CODE", str(desk.folder))
                run(command)
            assert json.loads(next(Path().glob("*.json")).read_text())["paths"]["bars"] == "bars.csv"


def test_the_example_of_paper_runs_is_run_and_served(shown):
    shutil.copytree(ROOT / "examples/paper", "examples/paper")
    with served(dashboard_for(shown.bundle)) as web:
        (commands,) = visit(web, "/paper/runs")
    paper_run, serve = commands.splitlines()
    run(paper_run)
    assert "The dashboard is at" in first_line_of(f"{serve} --port 0")
