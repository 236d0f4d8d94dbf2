"""The only pin of v1's intervals, order and verdicts, which must stay available beside any later ranking."""

from pathlib import Path

import pytest

from tests.compat.world import sealcast

pytestmark = pytest.mark.usefixtures("files")

# In order: name, Brier, alpha, its interval, and the rank score.
DEMO = [
    ("skilled-1", 0.134734694, 0.006991722, -0.116710211, 0.130693655, -0.116641774),
    ("market-echo", 0.141726417, 0.0, -0.106425828, 0.106425828, -0.123633496),
    ("noisy-1", 0.171737021, -0.030010604, -0.144882947, 0.084861740, -0.153644100),
    ("base-rate", 0.25, -0.108273583, -0.281825832, 0.065278666, -0.231907079),
    ("random", 0.382001750, -0.240275334, -0.513025003, 0.032474336, -0.363908829),
    ("hider", 0.711761294, -0.570034878, -0.897688090, -0.242381666, -0.693668374),
]


def test_the_demos_board():
    board = sealcast("leaderboard", "demo.json.gz", "--ranking", "v1")
    keys = ("name", "brier", "alpha", "alpha_low", "alpha_high", "rank_score")
    assert [tuple(row[key] for key in keys) for row in board["agents"]] == [
        pytest.approx(row, abs=1e-8) for row in DEMO
    ]
    contract = board["ranking"]
    assert (contract["version"], contract["rho"], contract["rank_variance"]) == (
        "sealcast-ranking-v1",
        2.45,
        0.02,
    )


def test_who_beats_the_market():
    rows = ["forecaster,market,price,forecast,outcome"]
    for market in range(100):
        for name, edge in (("sharp", 0.3), ("slight", 0.01)):
            rows.append(f"{name},{market},0.5,{0.5 + edge if market % 2 else 0.5 - edge},{market % 2}")
    Path("table.csv").write_text("\n".join(rows))
    board = sealcast("score", "table.csv", "--ranking", "v1")
    assert [(row["name"], row["beats_market"]) for row in board["agents"]] == [
        ("sharp", True),
        ("slight", False),
    ]
