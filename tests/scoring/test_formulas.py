"""Worked values, and agreement with independent libraries."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.scoring import diagnosis, inference
from sealcast.scoring.power import Assumptions, sample_size
from sealcast.scoring.ranking import Ranking
from sealcast.scoring.totals import cells, overall
from tests.support.forecasts import happen, predictions, simulate

FORECAST = np.array([0.82, 0.88, 0.35, 0.31, 0.6, 0.1])
PRICE = np.array([0.7, 0.8, 0.5, 0.4, 0.5, 0.2])
OUTCOME = np.array([1, 0, 0, 1, 1, 0], bool)


def six_places(value):
    return pytest.approx(value, abs=5e-7)


def test_worked_decompositions():
    assert diagnosis.murphy(FORECAST, OUTCOME) == six_places(
        {
            "brier": 0.262567,
            "uncertainty": 0.25,
            "reliability": 0.0788,
            "resolution": 0.083333,
            "within_bin_variance": 0.000433,
            "within_bin_covariance": -0.008333,
        }
    )
    corp = diagnosis.corp(FORECAST, OUTCOME)
    assert (corp["miscalibration"], corp["discrimination"]) == six_places((0.068122, 0.055556))


def test_worked_interval_and_e_value():
    sums = overall(predictions(FORECAST, PRICE, OUTCOME, markets=2))
    assert (sums.alpha[0], sums.clustered_standard_error[0]) == six_places((0.0091, 0.028456))
    assert sums.floored_variance[0] == six_places(0.0714)
    assert inference.boundary(sums.floored_variance, rho=0.2)[0] / 6 == six_places(0.217877)
    log_e_value = inference.log_e_value(sums.total_alpha, sums.floored_variance, rho=0.2)
    assert math.exp(log_e_value[0]) == six_places(0.935217)
    assert sums.closed_form_variance[0] == pytest.approx(
        np.mean(4 * PRICE * (1 - PRICE) * (FORECAST - PRICE) ** 2)
    )


def test_linked_markets_widen_the_floor():
    sums = overall(predictions(FORECAST, PRICE, OUTCOME, markets=2, event=[0, 1, 0, 2, 3, 4]))
    assert sums.floored_variance[0] == pytest.approx(0.0714 + 2 * 0.12 * 0.15)


def test_rounds_that_move_together_raise_the_variance_above_the_floor():
    sums = overall(predictions([0.9] * 4, 0.5, [0, 0, 0, 0], markets=4))
    assert sums.floored_variance[0] == pytest.approx((4 * (0.25 - 0.81)) ** 2)


def test_a_forfeit_scores_one_and_counts_in_the_floor_alone():
    sums = overall(predictions([0.3] * 4, 0.3, [0, 0, 0, 0], markets=4, forfeited=True))
    assert (sums.brier[0], sums.alpha[0], sums.forfeits[0]) == pytest.approx((1, 0.09 - 1, 1))
    assert sums.floored_variance[0] == pytest.approx(4 * 0.7**2)


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40))
def test_decompositions_add_up(pairs):
    forecast, outcome = (np.array(column) for column in zip(*pairs, strict=True))
    brier, uncertainty, reliability, resolution, variance, covariance = diagnosis.murphy(
        forecast, outcome
    ).values()
    assert uncertainty + reliability - resolution + variance - 2 * covariance == pytest.approx(
        brier, abs=1e-12
    )
    corp = diagnosis.corp(forecast, outcome)
    assert min(corp["miscalibration"], corp["discrimination"]) >= -1e-12


def test_bins_are_closed_on_the_left():
    assert diagnosis.bin_of(np.arange(11) / 10).tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9]


def test_corp_and_standard_errors_agree_with_independent_libraries():
    from sklearn.isotonic import IsotonicRegression
    from statsmodels.regression.linear_model import OLS

    random = np.random.default_rng(1)
    for size in (12, 50, 350, 2000):
        forecast, price, truth = simulate(random, size, edge=0.01)
        forecast, outcome = forecast.round(2), happen(random, truth)
        fitted = IsotonicRegression().fit_transform(forecast, outcome * 1.0)
        corp = diagnosis.corp(forecast, outcome)
        assert corp["brier"] - corp["miscalibration"] == pytest.approx(np.mean((fitted - outcome) ** 2))

        uneven_rounds = random.integers(0, size // 4, size)
        sums = overall(predictions(forecast, price, outcome, round=uneven_rounds))
        mean = OLS((price - outcome) ** 2 - (forecast - outcome) ** 2, np.ones(size))
        clustered = mean.fit(cov_type="cluster", cov_kwds={"groups": uneven_rounds})
        assert sums.standard_error[0] == pytest.approx(mean.fit().bse[0])
        assert sums.clustered_standard_error[0] == pytest.approx(clustered.bse[0])


def test_e_values_stay_finite_and_ordered_in_both_tails():
    logs = inference.log_e_value(np.linspace(-5000, 5000, 2001), np.full(2001, 100.0))
    assert np.isfinite(logs).all()
    assert (np.diff(logs) > 0).all()


@pytest.mark.parametrize(
    ("e_values", "accepted"),
    [
        ([79, 1, 1, 1], []),
        ([1, 81, 1, 1], [1]),
        ([41, 1, 41, 1], [0, 2]),
        ([28, 27, 30, 19], [0, 1, 2]),
        ([], []),
    ],
)
def test_e_bh(e_values, accepted):
    shares = inference.error_shares(len(e_values), None, Ranking.V2)
    assert np.flatnonzero(inference.verdicts(np.log(e_values), shares, Ranking.V2)).tolist() == accepted


@pytest.mark.parametrize(
    ("alpha", "one_sided", "two_sided"),
    [(0.005, 5565, 7064), (0.01, 1392, 1766), (0.02, 348, 442), (0.05, 56, 71)],
)
def test_sample_sizes(alpha, one_sided, two_sided):
    assert sample_size(alpha)["predictions"] == one_sided
    assert sample_size(alpha, Assumptions(two_sided=True))["predictions"] == two_sided


@pytest.mark.parametrize("spacing", [1, 1000, 2**29], ids=["marked", "sorted", "vast"])
def test_cells_are_numbered_alike_however_sparse_they_are(spacing):
    group, within = np.array([2, 0, 2, 0, 2], np.int32), np.array([1, 2, 0, 2, 1], np.int32)
    cell, cell_group = cells(group * spacing, within * spacing)
    assert (cell.tolist(), (cell_group // spacing).tolist()) == ([2, 0, 1, 0, 2], [0, 2, 2])
