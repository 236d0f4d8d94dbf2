"""Files that 0.2.0 wrote, used with no league running."""

import shutil
from pathlib import Path

import pytest

from tests.compat.world import ADDRESSES, RELEASED_0_2, inside, read_json, sealcast

# The club's first round, worked out by hand: each agent's squared errors over its seven markets.
ERRORS = {"Ada": 0.65, "Cy": 0.7075, "Bob": 0.7275, ADDRESSES["di"]: 0.87}


@pytest.fixture
def files(tmp_path):
    shutil.copytree(RELEASED_0_2, tmp_path, dirs_exist_ok=True)
    with inside(tmp_path):
        yield


@pytest.mark.parametrize("command", ["verify club.json.gz", "score club.csv"])
def test_a_bundle_and_its_table_give_the_same_scores(files, command):
    rows = sealcast(*command.split())["agents"]
    assert {row["name"]: 7 * row["brier"] for row in rows} == pytest.approx(ERRORS)
    assert {row["name"]: row["filled_in"] for row in rows if row["filled_in"]} == {"Cy": 6, "Bob": 3}
    assert {row["questions"] for row in rows} == {3}


def test_paper_records_are_reproduced_and_ranked(files):
    assert {read_json(path)["version"] for path in Path("paper/runs").iterdir()} == {2}
    report = sealcast("paper", "verify", "paper/runs", "--run-code")
    assert [record["verified"] for record in report["records"]] == [True] * 3
    board = sealcast("paper", "board", "paper/runs")
    assert {run["name"]: run["final_value"] for run in board["runs"] if run["rank"]} == pytest.approx(
        {"hedged:bracket": 10_115.1112, "llm": 9820.0586, "momentum": 9492.6659}, abs=1e-4
    )
    assert {row["name"]: row["realized_pnl"] for row in board["ranking"]["agents"]} == pytest.approx(
        {"hedged:bracket": -3.0591, "llm": 0, "momentum": -18.955}, abs=1e-4
    )


def test_later_prices_give_the_same_later_alpha(files):
    [row] = sealcast("leaderboard", "later-prices/bundle.json.gz", "--archive", "later-prices")["agents"]
    # Forecasts of 0.7 and 0.2, on prices that stayed at 0.4.
    assert row["later_alpha"] == pytest.approx(-(0.3**2 + 0.2**2) / 2)


def test_pages_of_logs_are_taken_from_an_old_server(world):
    """0.2.0 served them for the first league of 0.1.0's chain."""
    words = ("verify", "--rpc", f"{world.outside.url}/forgetful-node", "--league", 1, "--no-cache")
    assert sealcast(*words, exits=1)["status"] == "unchecked"
    arena, publisher = (read_json(RELEASED_0_2 / f"logs/{name}.json") for name in ("arena", "publisher"))
    world.outside.routes["/v1/logs"] = lambda query: arena if "subject" in query else publisher
    assert sealcast(*words, "--logs", world.outside.url)["status"] == "verified"
