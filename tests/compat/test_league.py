"""Leagues that 0.1.0 left in mid-flight, carried on. README.md tells their story."""

import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.compat.world import (
    ADDRESSES,
    HOUR,
    RELEASED,
    attempt,
    deadline,
    get,
    read_json,
    sealcast,
)
from tests.support.waiting import eventually

FACTS = read_json(RELEASED / "facts.json")


def test_the_deployment_verifies_and_exports_the_released_bundle(world):
    league = (*world.node, "--league", 1, "--no-cache")
    assert sealcast("verify", *league)["status"] == "verified"
    assert sealcast("reputation", "Ann", *league)["verified"] is True
    sealcast("export", *league, "--out", "again.json")
    assert Path("again.json").read_bytes() == Path("bundle.json").read_bytes()
    assert sealcast("verify", "signed.json", *world.node, "--no-cache")["on_chain"] is True


@pytest.mark.parametrize(("league", "archive"), [(1, "own-data/archive"), (2, "listed-data/archive")])
def test_evidence_is_audited(world, league, archive):
    words = ("verify", *world.node, "--league", league, "--no-cache", "--audit-prices", "--archive", archive)
    assert sealcast(*words, *world.polymarket)["status"] == "verified"
    for path in Path(archive, "evidence").iterdir():
        path.write_bytes(path.read_bytes().replace(b'"price":', b'"price": '))
    assert sealcast(*words, *world.polymarket, exits=1)["status"] == "failed"


def test_an_agents_folder_and_a_models_config_go_on_entering(world):
    with world.relayer("--database", "relayer.sqlite") as ready:
        world.point("ann/agent.json", relayer=ready["relayer"])
        [round_] = sealcast("agent", "rounds", "--home", "ann")["rounds"]
        sealcast("agent", "reveal", "--home", "ann")
        entry = sealcast("agent", "commit", 0.3, 0.6, "--home", "ann")
        reasoning = get(f"{ready['relayer']}/v1/rounds/3/entries/{FACTS['ann']}/reasoning").json()
        record = sealcast("agent", "status", SEALCAST_HOME="ann")["record"]
        words = ("agent", "run", "models.toml", "--once", "--league", 1)
        [model] = sealcast(*words, key="bob", SEALCAST_RELAYER=ready["relayer"])["entries"]
    # Rules and priors come from the archive's market texts.
    assert [(m["rules"], m["price"]) for m in round_["markets"]] == [
        ("Yes at 30 knots.", 0.25),
        ("Before tax.", 0.7),
    ]
    assert (entry["agent"], entry["status"]) == (FACTS["ann"], "committed")
    assert reasoning["reasoning"] == "Unopened."
    assert (record["name"], record["settled"], record["brier"]) == ("Ann", 2, pytest.approx(0.025))

    # The model has the same derived key.
    assert (model["agent"], model["probabilities"]) == (FACTS["model"], [0.7, 0.7])
    request = world.outside.posted[0][1]
    assert (request["model"], request["temperature"]) == ("stand-in", 0)
    assert "Be careful." in request["messages"][0]["content"]


@pytest.fixture
def sqlite():
    return "relayer.sqlite"


@pytest.fixture
def postgres():
    """The released queue's tables and rows, in a server of its own."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server is not installed")
    programs = Path(found).resolve().parent
    # A socket's path must be short, and the server refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="sealcast-pg-", dir="/tmp") as folder:
        how = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            how["user"] = "nobody"
        options = ["--auth", "trust", "--username", "sealcast", "--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run([programs / "initdb", "-D", "data", *options], check=True, **how)
        command = [programs / "postgres", "-D", "data", "-k", folder, "-c", "listen_addresses="]
        url = f"postgresql:///postgres?host={folder}&user=sealcast"
        with subprocess.Popen(command, **how) as server:
            try:
                eventually(lambda: psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK)
                copy_queue(url)
                yield url
            finally:
                server.send_signal(signal.SIGQUIT)


def copy_queue(url):
    """The release used the same SQL in both databases, with BYTEA for BLOB."""
    with closing(sqlite3.connect("relayer.sqlite")) as source, psycopg.connect(url) as target:
        schema = "SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY type DESC"
        for kind, name, sql in source.execute(schema).fetchall():
            target.execute(sql.replace("BLOB", "BYTEA"))
            for row in source.execute(f"SELECT * FROM {name}") if kind == "table" else ():
                target.execute(f"INSERT INTO {name} VALUES ({', '.join(['%s'] * len(row))})", row)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_relayer_finishes_its_queue(world, database, request):
    bob, cy = ADDRESSES["bob"], ADDRESSES["cy"]
    with world.relayer(SEALCAST_DATABASE=request.getfixturevalue(database)) as ready:

        def read(route):
            return get(f"{ready['relayer']}/v1/{route}").json()

        assert read(f"rounds/1/entries/{FACTS['ann']}/reasoning")["reasoning"] == "Clouds, and a café."
        eventually(lambda: read(f"rounds/4/entries/{bob}")["status"] == "committed")
        eventually(lambda: read(f"rounds/4/entries/{cy}")["status"] == "committed")
        eventually(lambda: read(f"registrations/{cy}")["status"] == "registered")
        assert all(map(world.chain.succeeded, FACTS["pending"]["relayer"]))

        world.chain.travel_to(deadline(3))
        world.round("baseline", 4)
        world.chain.travel_to(deadline(3) + HOUR)
        world.round("resolve", 4)
        world.round("settle", 4)
        eventually(lambda: read(f"rounds/4/entries/{cy}")["status"] == "scored")
        assert read(f"rounds/4/entries/{cy}/reasoning")["reasoning"] == "Kept in the queue."
        assert read(f"agents/{cy}")["brier"] == pytest.approx(0.725)


def test_the_operator_finishes_its_pending_round_and_opens_it_once(world):
    [pending] = FACTS["pending"]["operator"]
    assert not world.chain.succeeded(pending)
    # With no books it cannot choose the markets again, and so cannot sign the same transaction anew.
    world.outside.has_books = False
    attempt("operator", "run", "listed.toml", "--once", key="operator")
    eventually(lambda: world.chain.succeeded(pending))
    world.outside.has_books = True
    sealcast("operator", "run", "listed.toml", "--once", key="operator")
    assert [round_["id"] for round_ in world.round("list", config="listed.toml")["rounds"]] == [2, 5]


def test_the_operator_carries_on_under_its_published_rule(world):
    for time in (deadline(3), deadline(3) + HOUR):
        world.chain.travel_to(time)
        with Path("questions.csv").open("a") as questions:
            questions.write(f"at-{time},Will it be {time}?,0.5,1h,,,\n")
        sealcast("operator", "run", "own.toml", "--once", key="operator")
    rounds = world.round("list")["rounds"]
    assert [(r["id"], r["state"]) for r in rounds][-2:] == [(4, "resolved"), (5, "open")]


def test_question_ids_are_derived_as_they_were(world):
    """One from an `id`, and one from the words and the end."""
    plan = world.round("open", "--open-for", "2h", "--questions", "questions.toml", "--dry-run")
    assert [(market["id"], market["outcomes"]) for market in plan["markets"]] == [
        ("0xb5ee2977d0298416b4f6adcfc6d7398196a53de2572a9efabb5acec988a002e3", ["Incumbent", "Challenger"]),
        ("0xe429ea82d114fdd37756ee56282c0dc98a847c9abf833f920b6c1c70ba99764f", ["Yes", "No"]),
    ]
