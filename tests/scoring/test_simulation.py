"""Seeded simulations of agents with a known edge. docs/statistics.md quotes what `pytest -s` prints."""

from statistics import NormalDist

import numpy as np
import pytest

from sealcast.scoring import inference
from sealcast.scoring.board import build_board
from sealcast.scoring.power import Assumptions, sample_size
from sealcast.scoring.report import Timeline
from sealcast.scoring.totals import score, totals
from tests.support.forecasts import happen, predictions, simulate, tilt

AGENTS, ROUNDS, MARKETS = 1000, 200, 7
SHAPE = (AGENTS, ROUNDS * MARKETS)


def independent(random):
    forecast, price, truth = simulate(random, SHAPE)
    return forecast, price, happen(random, truth)


def correlated(random):
    def within_rounds():
        shared = random.standard_normal((AGENTS, ROUNDS)).repeat(MARKETS, axis=1)
        return (shared + random.standard_normal(SHAPE)) / np.sqrt(2)

    forecast, price, truth = simulate(random, SHAPE, noise=within_rounds())
    levels = np.linspace(-5, 5, 2001)
    return forecast, price, np.interp(within_rounds(), levels, [NormalDist().cdf(z) for z in levels]) < truth


def longshot(random):
    """Copies the market, but says 0 on a market priced 0.02 whose true chance is 0.01."""
    price = random.uniform(0.03, 0.97, SHAPE)
    forecast, truth = price.copy(), price.copy()
    price[:, ::MARKETS], forecast[:, ::MARKETS], truth[:, ::MARKETS] = 0.02, 0, 0.01
    return forecast, price, happen(random, truth)


def after_each_round(table):
    """Summed alpha and floored variance, by agent and round."""
    tables = (table.of_agent(agent) for agent in range(len(table.roster)))
    paths = [Timeline(rows, score(rows)).running() for rows in tables]
    return np.array([path.total_alpha for path in paths]), np.array([path.floored_variance for path in paths])


@pytest.mark.parametrize("strategy", [independent, correlated, longshot])
def test_a_swarm_with_no_edge_is_seldom_flagged_however_often_one_looks(strategy):
    total, variance = after_each_round(predictions(*strategy(np.random.default_rng(5))))
    log_e_values = inference.log_e_value(total, variance)
    flagged = {
        "interval leaves zero": np.abs(total) > inference.boundary(variance),
        "beats the market, alone": log_e_values >= np.log(20),
        "beats the market, in the swarm": np.array([inference.discoveries(e) for e in log_e_values.T]).T,
    }
    rates = {name: float(flags.any(axis=1).mean()) for name, flags in flagged.items()}
    print(strategy.__name__, rates)
    assert max(rates.values()) < 0.05
    assert rates["beats the market, in the swarm"] == 0


def test_a_plain_t_test_falls_for_the_longshot():
    """The strategy in the test above is not a harmless one."""
    forecast, price, outcome = (column[:, : 30 * MARKETS] for column in longshot(np.random.default_rng(5)))
    table = predictions(forecast, price, outcome)
    sums = totals(table, table.agent, AGENTS)
    fooled = np.mean(sums.alpha > 2 * sums.clustered_standard_error)
    print("t-test at round 30", fooled)
    assert fooled > 0.5


def test_a_board_of_ten_finds_a_true_edge_nine_times_in_ten():
    random, found = np.random.default_rng(6), []
    for _ in range(300):
        skilled, price, truth = simulate(random, ROUNDS * MARKETS, edge=0.02)
        # Nine rivals miss the truth, on either side, by as much as the market does.
        rivals = np.where(random.random((9, len(price))) < 0.5, price, np.clip(2 * truth - price, 0, 1))
        board = build_board(predictions(np.vstack([skilled, rivals]), price, happen(random, truth)))
        found.append(board.standing(0).beats_market)
    print("edge found", np.mean(found))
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
        passed = [each.alpha_low > 0 if goal == "board_interval" else each.e_value >= 200 for each in agents]
        assert np.mean(passed) == pytest.approx(0.8, abs=0.06)
