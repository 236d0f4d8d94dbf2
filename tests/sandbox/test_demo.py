import pytest

from sealcast.sandbox.demo_script import alpha_if_revealed, demo_script
from tests.support.cli import sealcast


def test_the_demo_ends_verified_and_hiding_does_not_pay(tmp_path):
    result = sealcast("demo", "--out", tmp_path, "--json")

    board = result.json
    agents = {agent["name"]: agent for agent in board["agents"]}
    assert (result.code, board["verified"], board["entries"]) == (0, True, 450)
    assert "simulated" in board["labels"]
    assert len(board["categories"]) == 4
    assert {agent["predictions"] for agent in agents.values()} == {350}
    assert (agents["skilled-1"]["questions"], agents["skilled-1"]["answered"]) == (250, 350)
    assert agents["random"]["alpha"] == pytest.approx(-0.15, abs=0.03)
    assert agents["hider"]["forfeits"] > 0
    assert agents["hider"]["alpha"] < board["hider_alpha_if_revealed"] - 0.1
    assert agents["noisy-1"]["alpha"] == alpha_if_revealed(demo_script(50, 7, 9, 1), "noisy-1")
    assert sealcast("verify", board["bundle"], "--json").json["agents"] == board["agents"]


def test_the_same_seed_gives_the_same_board(tmp_path):
    def board(seed):
        flags = ("--rounds", 2, "--markets", 3, "--agents", 5, "--seed", seed)
        return sealcast("demo", *flags, "--out", tmp_path, "--json").json["agents"]

    first = board(5)
    assert len(first) == 5
    assert first == board(5) != board(6)


@pytest.mark.parametrize(
    "flags", [("--rounds", 0), ("--markets", 129), ("--seed", "x"), ("--rounds", 2000, "--agents", 5000)]
)
def test_refuses_sizes_out_of_range(flags):
    result = sealcast("demo", *flags)
    assert (result.code, result.err.count("\n")) == (2, 1)
