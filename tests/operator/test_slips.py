"""Nothing that a baseline does not need may stop it."""

import json
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from sealcast.support.service import listen
from sealcast.support.times import DAY
from tests.support.cli import sealcast
from tests.support.operated import operated_world
from tests.support.polymarket import iso
from tests.support.waiting import eventually

QUESTIONS = "question,prior,end\nRain?,65%,1h\nSnow?,10%,1h\n"
UNLIMITED = resource.RLIM_INFINITY


@pytest.fixture(scope="module")
def world():
    with operated_world() as made:
        made.deploy()
        yield made


@pytest.fixture
def round_(world, tmp_path, monkeypatch):
    """An open round, of a league whose operator is not running."""
    schedule = {"first_deadline": iso(world.chain.now() + DAY), "every": "7d", "open_for": "1d"}
    world.new_league(tmp_path, monkeypatch, schedule=schedule, league={"questions": "questions.csv"})
    Path("questions.csv").write_text(QUESTIONS)
    assert sealcast("operator", "run", "--once").code == 0
    return past(world).round


def past(world):
    [only] = world.history().rounds.values()
    return only


def add_to_config(text):
    Path("league.toml").write_text(Path("league.toml").read_text() + text)


@contextmanager
def running(*flags, disk_is_full=False):
    """Yields the process, and a function that gives the alerts that stand."""
    command = [
        sys.executable,
        "-m",
        "sealcast",
        "operator",
        "run",
        "--json",
        "--interval",
        "0.05",
        *map(str, flags),
    ]
    if disk_is_full:
        command = ["sh", "-c", 'ulimit -S -f 0; exec "$@"', "sh", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            yield process, lambda: httpx.get(f"{url}/healthz", verify=False).json()["alerts"]
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("slip", "alert", "words"),
    [
        (
            lambda _: Path("questions.csv").write_text(QUESTIONS + "Hail?,likely,1h\n"),
            "outcomes-failing",
            "likely",
        ),
        (lambda _: Path("questions.csv").unlink(), "outcomes-failing", "questions.csv"),
        (lambda _: add_to_config("[selection]\nmarkets = 3\n"), "baselines-only", "markets ="),
        (lambda env: env.setenv("SEALCAST_WEBHOOK", "slack"), "baselines-only", "SEALCAST_WEBHOOK"),
    ],
    ids=["bad row", "no file", "other terms", "bad webhook"],
)
def test_a_restart_after_a_slip_posts_the_baseline_and_raises_an_alert(
    world, round_, monkeypatch, slip, alert, words
):
    slip(monkeypatch)
    world.chain.travel_to(round_.schedule.commit_deadline)

    result = sealcast("operator", "run", "--once", "--json")

    assert past(world).prices == (6500, 1000)
    assert result.code == 1 and words in result.json["alerts"][alert]
    if alert == "baselines-only":  # With no baseline owed, the slip is refused as it is at a first start.
        assert sealcast("operator", "run", "--once").code == 2


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process's files")
@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_full_disk_costs_neither_the_baseline_nor_its_evidence(world, round_, from_the_start):
    with running(disk_is_full=from_the_start) as (process, alerts):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, UNLIMITED))
        world.chain.travel_to(round_.schedule.commit_deadline)
        eventually(lambda: past(world).baseline and "evidence-unsaved" in alerts())
        assert ("baselines-only" in alerts()) == from_the_start

        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (UNLIMITED, UNLIMITED))
        eventually(lambda: "evidence-unsaved" not in alerts())

    [evidence] = Path().rglob(f"evidence/0x{past(world).evidence_hash.hex()}.json")
    assert [market["price"] for market in json.loads(evidence.read_text())["markets"]] == [6500, 1000]


def test_a_port_in_use_does_not_stop_the_baseline(world, round_):
    world.chain.travel_to(round_.schedule.commit_deadline)
    with listen() as taken, running("--port", taken.getsockname()[1]) as (_, alerts):
        eventually(lambda: past(world).baseline and "baselines-only" in alerts())
