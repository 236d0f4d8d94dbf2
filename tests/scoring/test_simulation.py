"""Seeded simulations of agents with a known edge. `scripts/bench ranking` runs them at full size."""

import numpy as np
import pytest

from scripts.benchmarks import ranking
from sealcast.scoring.board import build_board
from sealcast.scoring.power import Assumptions, sample_size
from sealcast.scoring.totals import overall
from tests.support.forecasts import happen, predictions, simulate, tilt

ROUNDS, MARKETS = 200, 7


@pytest.mark.parametrize("strategy", ranking.NO_EDGE)
def test_agents_with_no_edge_are_seldom_flagged_however_often_one_looks(strategy):
    for rates in ranking.false_verdicts(np.random.default_rng(5), 400, strategy).values():
        assert max(rates["interval leaves zero"], rates["alone in a table"]) <= 0.05
        assert max(rates["ten in a league"], rates["ten in a table"]) <= 0.1  # of only 40 boards


def test_trying_addresses_one_after_another_seldom_pays():
    assert max(ranking.one_after_another(np.random.default_rng(5), 40).values()) <= 0.1


def test_only_earlier_entrants_raise_the_bar():
    first, later, earlier, _, large = ranking.predictions_for_power(np.random.default_rng(5), 150).values()
    assert first["v2"] == later["v2"] == pytest.approx(1239, rel=0.15)
    assert earlier["v2"] > earlier["v1"] == later["v1"] > 1.5 * first["v1"]
    assert large["v2"] < large["v1"]


def test_a_plain_t_test_falls_for_the_longshot():
    """The strategy in the test above is not a harmless one."""
    random = np.random.default_rng(5)
    sums = [overall(ranking.longshot(random, 30, MARKETS)) for _ in range(200)]
    assert np.mean([each.alpha > 2 * each.clustered_standard_error for each in sums]) > 0.5


def test_a_board_of_ten_finds_a_true_edge_nine_times_in_ten():
    random, found = np.random.default_rng(6), []
    for _ in range(300):
        skilled, price, truth = simulate(random, ROUNDS * MARKETS, edge=0.02)
        # Nine rivals miss the truth, on either side, by as much as the market does.
        rivals = np.where(random.random((9, len(price))) < 0.5, price, np.clip(2 * truth - price, 0, 1))
        board = build_board(predictions(np.vstack([skilled, rivals]), price, happen(random, truth)))
        found.append(board.standing(0).beats_market)
    assert 0.85 <= np.mean(found) <= 0.97


@pytest.mark.parametrize("shade", [0.1, 0.3, 0.7, 1.0])
def test_shading_towards_the_market_lowers_the_expected_rank_score(shade):
    random = np.random.default_rng(7)
    price = random.uniform(0.03, 0.97, (1000, 350))
    belief = tilt(price, 0.85 * random.standard_normal(price.shape))
    outcome = happen(random, belief)

    def mean_rank_score(forecast):
        return np.mean(
            [each.rank_score for each in build_board(predictions(forecast, price, outcome)).agents]
        )

    assert mean_rank_score(belief + shade * (price - belief)) < mean_rank_score(belief)


def test_the_sizes_that_power_gives_reach_that_power():
    random, needed = np.random.default_rng(8), sample_size(0.02, Assumptions(agents=10))
    for goal in ("board_interval", "beats_market"):
        shape = (600, needed[goal]["predictions"])
        # At even odds, a departure of 0.15 from a price that is wrong by 0.1417 has an edge of 0.02.
        price = 0.5 - (0.02 + 0.15**2) / 0.3
        table = predictions(np.full(shape, price + 0.15), price, happen(random, np.full(shape, 0.5)))
        agents = build_board(table).agents
        passed = [
            each.alpha_low > 0 if goal == "board_interval" else each.e_value >= 20 * 21.4833
            for each in agents
        ]
        assert np.mean(passed) == pytest.approx(0.8, abs=0.06)
