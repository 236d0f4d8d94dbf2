"""web3 is slow to import, so a command that talks to no chain must not load it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agent_kit import become_new_agent, relayed_league
from tests.support.cli import sealcast
from tests.support.full_league import source_flags

PAPER = Path(__file__).parents[2] / "examples" / "paper"
RUN_AND_TELL = """
import atexit, runpy, sys
atexit.register(lambda: print("web3" in sys.modules))
runpy.run_module("sealcast", run_name="__main__")
"""


def loads_web3(*words):
    command = [sys.executable, "-c", RUN_AND_TELL, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return {"True": True, "False": False}[done.stdout.splitlines()[-1]]


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


def test_help_score_and_paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text("forecaster,market,price,probability,outcome\nann,rain,0.5,0.7,1\n")
    assert not loads_web3("--help")
    assert not loads_web3("score", "table.csv")
    assert not loads_web3("paper", "rank", PAPER / "simulated-trades.csv", "--window", "all")


def test_an_agent_with_only_a_relayer_and_the_readers_of_its_bundle(place, tmp_path, monkeypatch):
    become_new_agent(monkeypatch, tmp_path, place.url)
    round_ = place.round()
    assert not loads_web3("agent", "commit", "0.8", "0.1", "0.9")
    place.finish(round_)
    assert not loads_web3("agent", "status")

    assert sealcast("export", *source_flags(place.league), "--out", "bundle.json").code == 0
    assert not loads_web3("verify", "bundle.json")
    assert not loads_web3("paper", "books", "bundle.json")
    assert loads_web3("verify", *source_flags(place.league))
