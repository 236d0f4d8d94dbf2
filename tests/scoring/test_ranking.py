"""The ranking contracts, against worked values."""

import math
from dataclasses import replace

import numpy as np
import pytest

from sealcast.errors import BadInput
from sealcast.protocol.questions import QuestionKind
from sealcast.sandbox.past_rounds import find_past_rounds
from sealcast.scoring import inference
from sealcast.scoring.board import build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.power import Assumptions, sample_size
from sealcast.scoring.predictions import Entrant, Questions
from sealcast.scoring.ranking import Ranking
from sealcast.scoring.report import agent_report
from sealcast.scoring.totals import overall
from tests.support.forecasts import happen, predictions, simulate


@pytest.fixture(scope="module")
def forecastbench(data):
    """A perfect forecaster, a copy of the market, and three that give every market one number."""
    folder = data / "forecastbench"
    rounds, _ = find_past_rounds([folder / "question_sets", folder / "resolution_sets"])
    rows = [(number, past) for number, each in enumerate(rounds) for past in each.markets]
    price, outcome = np.array([(past.market.price, past.happened) for _, past in rows]).T
    return predictions(
        [outcome, price, *(np.full(len(rows), constant) for constant in (0.3, 0.5, 0.7))],
        price,
        outcome,
        round=[number for number, _ in rows],
        event=np.unique([past.market.id.hex() for _, past in rows], return_inverse=True)[1],
    )


@pytest.mark.parametrize(
    ("ranking", "variance", "log_e_value", "half_width", "beats_market"),
    [
        (Ranking.V1, 368.8903, math.log(24.49), 0.080136, False),
        (Ranking.V2, 172.4225, 9.2118, 0.053079, True),
        (Ranking.V3, 172.4225, 9.2118, 0.053079, True),
    ],
)
def test_a_perfect_forecaster_on_forecastbench(
    forecastbench, ranking, variance, log_e_value, half_width, beats_market
):
    sums = overall(forecastbench.of_agent(0), ranking=ranking)
    assert (sums.total_alpha[0], sums.floored_variance[0]) == pytest.approx((61.0385, variance), abs=5e-5)
    for deadlines in (None, [0] * 5):
        perfect = build_board(replace(forecastbench, first_deadlines=deadlines), ranking=ranking).agents[0]
        assert (perfect.predictions, perfect.rounds_scored, perfect.beats_market) == (798, 18, beats_market)
    assert math.log(perfect.e_value) == pytest.approx(log_e_value, abs=3e-4)
    assert (perfect.alpha_high - perfect.alpha_low) / 2 == pytest.approx(half_width, abs=5e-7)


def test_compare_follows_the_contract(forecastbench):
    old, new = (compare(forecastbench, "a0", "a1", ranking) for ranking in ("v1", "v3"))
    assert (old["better"], old["undecided"]) == (None, "too little evidence")
    assert (new["better"], new["undecided"]) == ("first", None)
    assert new["cumulative"][-1]["difference_low"] == pytest.approx(new["difference_low"])


def test_weights_by_place():
    weights = inference.entry_weights([*range(100, 10, -1), *[0] * 10])
    assert 1 / weights[[-1, -11, 0]] == pytest.approx((21.4833, 55.1733, 1052.94), rel=5e-6)
    assert 1 / inference.entry_weights([0] * 5000 + [1])[-1] == pytest.approx(354_000, rel=2e-3)
    assert inference.entry_weights(range(10**5)).sum() < 1


def test_a_later_swarm_changes_no_verdict_and_an_earlier_one_does():
    table = predictions([0.56] * 126, 0.5, True)
    crowded = replace(table, roster=[*table.roster, *(Entrant(f"s{n}") for n in range(5000))])

    def passes(swarm_deadline, ranking):
        league = replace(crowded, first_deadlines=[1] + [swarm_deadline] * 5000)
        return build_board(league, ranking=ranking).standing(0).beats_market

    assert [passes(2, "v2"), passes(1, "v2"), passes(0, "v2"), passes(2, "v1")] == [True, False, False, False]


def test_clones_no_longer_lower_their_own_bar():
    table = replace(predictions([[0.55] * 105] * 20, 0.5, True), first_deadlines=[0] * 20)
    old, new = (build_board(table, ranking=ranking).agents for ranking in ("v2", "v3"))
    assert 34 < old[0].e_value == new[0].e_value < 20 * 33.8
    assert all(row.beats_market for row in old) and not any(row.beats_market for row in new)
    assert build_board(table).to_dict()["ranking"]["version"] == "sealcast-ranking-v3"


def test_five_lucky_rounds_sort_after_a_long_record():
    table = predictions([[0.52] * 350, [1.0] * 350, [1.0] * 350], 0.5, True)
    table = table.take(table.market < np.array([350, 35, 349])[table.agent])
    orders = {ranking: build_board(table, ranking=ranking).order for ranking in ("v2", "v3")}
    assert orders == {"v2": [2, 1, 0], "v3": [0, 2, 1]}


def test_a_question_that_is_asked_again_does_not_make_a_sample_large():
    again = np.arange(350) % 7
    board = build_board(predictions([[0.52] * 350, [1.0] * 350], 0.5, True, event=[range(350), again]))
    assert [(row.name, row.questions, row.events, row.small_sample) for row in board.agents] == [
        ("a0", 350, 350, False),
        ("a1", 350, 7, True),
    ]


def test_the_rank_score_counts_questions_and_not_legs():
    table = predictions([0.7] * 500, 0.5, True, markets=5)
    questions = Questions([QuestionKind.THRESHOLDS] * 100, np.full(100, 5))
    table = replace(table, question=table.round, event=table.round, leg=table.market, questions=questions)
    old, new = (build_board(table, ranking=ranking).agents[0] for ranking in ("v2", "v3"))
    assert (old.rank_score, old.small_sample) == (pytest.approx(0.16 - 0.01948, abs=1e-5), False)
    assert (new.rank_score, new.small_sample) == (pytest.approx(0.16 - 0.05415, abs=1e-5), True)


def test_rounds_are_centred_from_the_fifteenth():
    def variance(rounds):
        return overall(predictions([1.0] * rounds * 40, 0.5, True, markets=40)).floored_variance[0]

    assert (variance(14), variance(15)) == (14 * 10**2, 15 * 40 * 0.25)


def test_the_first_contract_does_not_clip_intervals():
    table = predictions([0.9], 0.5, True)
    (old,), (new,) = (build_board(table, ranking=ranking).agents for ranking in ("v1", "v3"))
    assert (old.alpha_high > 1, new.alpha_low, new.alpha_high) == (True, -1, 1)
    with pytest.raises(BadInput, match="no ranking 'v9'"):
        build_board(table, ranking="v9")


def test_forfeiting_a_round_never_raises_an_e_value_above_one():
    random = np.random.default_rng(9)
    for _ in range(150):
        rounds, markets = random.integers(12, 40), random.integers(1, 46)
        forecast, price, truth = simulate(random, rounds * markets, edge=random.uniform(0, 0.06))
        outcome = happen(random, truth)
        forecast[:markets] = np.where(random.random() < 0.5, ~outcome[:markets], forecast[:markets])
        table = predictions([forecast] * 2, price, outcome, markets)
        board = build_board(replace(table, forfeited=(table.agent == 1) & (table.round == 0)))
        assert board.standing(1).e_value <= max(1, board.standing(0).e_value)


def test_too_close_needs_a_narrow_interval():
    def reading(size):
        return compare(predictions([[0.51] * size, [0.5] * size], 0.5, np.arange(size) % 2), "a0", "a1")

    assert (reading(20)["undecided"], reading(2000)["undecided"]) == ("too little evidence", "too close")


def test_a_short_record_is_described_and_not_judged():
    table = predictions([0.05, 0.1, 0.02, 0.9, 0.1, 0.17], [0.2, 0.3, 0.1, 0.7, 0.3, 0.3], [0, 0, 0, 1, 0, 1])
    assert agent_report(build_board(table), "a0")["diagnosis"] == (
        "Departs from the price by 0.16 on average, mostly towards more certainty, and came closer than the "
        "market on 5 of 6. That is too little evidence to tell skill from luck: 6 answers in 1 round, "
        "where a diagnosis needs 30 in 5."
    )


def test_power_follows_the_contract():
    def needed(**assumed):
        return sample_size(0.02, Assumptions(**assumed))["beats_market"]["predictions"]

    assert needed(ranking="v1") == 1206
    assert needed(markets=45) < needed(markets=45, ranking="v1")
    assert needed() < needed(earlier=5000, ranking="v1") < needed(earlier=5000)
