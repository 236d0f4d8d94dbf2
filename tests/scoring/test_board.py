import json
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from sealcast.errors import BadInput
from sealcast.scoring.board import build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.forecasts import forecasts_from
from sealcast.scoring.predictions import Entrant, link_events
from sealcast.scoring.ranking import window_start
from sealcast.scoring.report import agent_report
from sealcast.scoring.tabulate import tabulate
from tests.support.forecasts import DAY, happen, predictions, simulate, tilt


def names(board):
    return [standing.name for standing in board.agents]


def uneven_league():
    """a0 is good and then poor, a1 the reverse, a2 is perfect in its 4 rounds, and a3 has no scored round."""
    forecasts = [[0.9] * 8 + [0.4] * 2, [0.4] * 8 + [0.9] * 2, [1.0] * 10, [0.5] * 10]
    table = predictions(forecasts, 0.5, True, markets=1, category=[0] * 8 + [1] * 2)
    return table.take((table.agent < 2) | ((table.agent == 2) & (table.round < 4)))


def skilled_league(size=2100):
    random = np.random.default_rng(3)
    forecast, price, truth = simulate(random, size, edge=0.025)
    return predictions([forecast, price], price, happen(random, truth), event=np.arange(size) % (size - 50))


def test_everybody_is_listed_and_the_qualified_sort_first():
    board = build_board(uneven_league())
    assert names(board) == ["a0", "a1", "a2", "a3"]
    assert [standing.qualified for standing in board.agents] == [True, True, False, False]
    assert board.agents[3].alpha is board.agents[3].rank_score is None
    json.dumps(board.to_dict(), allow_nan=False)


def test_an_unqualified_agent_sorts_below_a_qualified_one_with_a_lower_score():
    table = predictions([[0.0] * 5, [1.0] * 5], 0.5, True, markets=1)
    first, second = build_board(table.take(np.arange(9))).agents
    assert (first.name, first.qualified, second.qualified) == ("a0", True, False)
    assert second.rank_score > first.rank_score


@pytest.mark.parametrize("scope", [{"window": "24h"}, {"category": "Sports"}])
def test_a_scope_changes_the_order_but_not_who_is_listed_or_qualified(scope):
    board = build_board(uneven_league(), **scope)
    assert names(board) == ["a1", "a0", "a2", "a3"]
    assert [(each.predictions, each.qualified) for each in board.agents] == [(2, True)] * 2 + [(0, False)] * 2


def test_windows():
    noon = 1000 * DAY + DAY // 2
    days_back = {
        window: (noon - window_start(window, noon)) / DAY for window in ("today", "24h", "7d", "30d", "3m")
    }
    assert days_back == {"today": 0.5, "24h": 1, "7d": 7, "30d": 30, "3m": 90}
    with pytest.raises(BadInput, match="no window '1y'"):
        build_board(uneven_league(), "1y")


def test_the_rank_score_and_the_small_sample_flag():
    for size, is_small in ((349, True), (350, False)):
        (standing,) = build_board(predictions([0.6] * size, 0.5, True)).agents
        spread = 0.02 * size + 2.45
        assert standing.rank_score == pytest.approx(
            0.09 - np.sqrt(spread * np.log(spread / 2.45 * 400)) / size
        )
        assert standing.small_sample is is_small


def test_the_verdict_comes_from_the_whole_record():
    assert build_board(skilled_league(), "today").standing(0).beats_market


def test_the_verdict_waits_for_an_unsettled_entry():
    table = skilled_league()
    waiting = replace(table, roster=[replace(table.roster[0], rounds_unsettled=1), table.roster[1]])
    assert not build_board(waiting).standing(0).beats_market


def test_abandoned_addresses_raise_the_bar():
    table = predictions([0.6] * 70, 0.5, True)
    crowded = replace(table, roster=[*table.roster, *(Entrant(f"s{n}") for n in range(1000))])
    assert build_board(table).standing(0).beats_market
    assert not build_board(crowded).standing(0).beats_market


def test_a_name_that_two_agents_share_needs_an_address():
    table = replace(skilled_league(70), roster=[Entrant("same", "0xAa"), Entrant("same", "0xBb")])
    assert table.find_agent("0xbb") == 1
    with pytest.raises(BadInput, match=r"2 agents are named 'same'.*0xAa, 0xBb"):
        table.find_agent("same")
    impostor = replace(table, roster=[Entrant("0xBb", "0xAa"), Entrant("real", "0xBb")])
    assert impostor.find_agent("0xBb") == 1


def test_the_start_of_an_address_finds_its_owner():
    table = replace(
        skilled_league(70), roster=[Entrant("0xabcdef", "0x11223344"), Entrant("real", "0xABCDEF99")]
    )
    assert table.find_agent("0xabcdef") == 1


def test_a_board_from_dictionaries():
    rows = [
        {"agent": "ann", "market": 1, "price": Decimal("0.5"), "forecast": np.float64(0.75), "outcome": True},
        {"agent": "ann", "market": 2, "price": 0.5, "forecast": 0.25, "outcome": None},
    ]
    (ann,) = build_board(tabulate(forecasts_from(rows))).agents
    assert (ann.alpha, ann.rounds_pending) == (0.1875, 1)


def test_a_market_with_two_labels_does_not_merge_their_events():
    labelled = [(0, "x"), (1, "y"), (2, "y"), (2, "x"), (3, ""), (4, "")]
    assert link_events(5, labelled).tolist() == [0, 1, 0, 3, 4]


def test_a_report_adds_up():
    table = skilled_league(4200)
    table = replace(table, forfeited=table.round == 17, category=table.market % 2)
    report = agent_report(build_board(table), "a0")
    for terms in report["alpha_split"].values():
        assert sum(terms.values()) == pytest.approx(report["alpha"])
    for rows in (report["per_round"], report["categories"]):
        assert sum(row["alpha"] * row["predictions"] for row in rows) / 4200 == pytest.approx(report["alpha"])
    assert sum(bar["predictions"] for bar in report["alpha_histogram"]) == 4200
    assert sum(point["predictions"] for point in report["reliability_diagram"]["market"]) == 4193
    assert [row["round"] for row in report["per_round"] if row["forfeited"]] == ["18"]
    assert len(report["cumulative"]) == 500


def test_the_band_is_what_the_board_showed_at_the_time():
    table = skilled_league(140)
    table = replace(table, forfeited=table.round == 3, resolved_at=-table.resolved_at)
    for point in agent_report(build_board(table), "a0")["cumulative"]:
        then = build_board(table.take(table.round >= int(point["round"]) - 1)).standing(0)
        assert (point["alpha_low"], point["alpha_high"]) == pytest.approx((then.alpha_low, then.alpha_high))


def test_reports_of_agents_with_nothing_to_decompose():
    table = uneven_league()
    board = build_board(replace(table, forfeited=table.agent == 2))
    silent, absent = agent_report(board, "a2"), agent_report(board, "a3")
    assert silent["alpha_split"]["corp"] == {"resolution_gain": 0, "reliability_gap": 0, "forfeits": -0.75}
    assert silent["diagnosis"].startswith("Loses mostly by forfeit: 4 rounds")
    assert (absent["cumulative"], absent["diagnosis"], absent["decomposition"]) == ([], None, None)
    json.dumps([silent, absent], allow_nan=False)


@pytest.mark.parametrize(
    ("forecaster", "sentence"),
    [
        (
            lambda price, truth, noise: truth,
            "Beats the market (prices not audited), mostly by telling YES from NO",
        ),
        (lambda price, truth, noise: price, "Copies the market"),
        (lambda price, truth, noise: price * 0 + 0.5, "Gives every market the same forecast"),
        (lambda price, truth, noise: tilt(price, 0.6 * noise), "Tracks the market and adds noise"),
        (lambda price, truth, noise: tilt(0.5, 2 * noise), "Its forecasts have little to do"),
        (lambda price, truth, noise: 1 - price, "Forecasts against the market"),
        (lambda price, truth, noise: 0.25 + price / 2, "Tracks the market but hedges"),
        (lambda price, truth, noise: 1 / (1 + (1 / price - 1) ** 2), "Tracks the market but overstates"),
        (lambda price, truth, noise: tilt(truth, 0.8 * noise), "Its departures from the price carry"),
        (
            lambda price, truth, noise: tilt(truth, 1.3 * noise),
            "Departs from the price in the right direction",
        ),
    ],
)
def test_diagnoses(forecaster, sentence):
    random = np.random.default_rng(4)
    price = random.uniform(0.2, 0.8, 2800)
    truth = price + random.choice([-0.15, 0.15], 2800)
    forecast = forecaster(price, truth, random.standard_normal(2800))
    table = predictions(forecast, price, happen(random, truth))
    assert agent_report(build_board(table), "a0")["diagnosis"].startswith(sentence)
    assert agent_report(build_board(table.take(np.arange(21))), "a0")["diagnosis"].startswith(
        sentence if sentence.startswith(("Copies", "Gives")) else "Departs from the price by"
    )


def test_against_a_copy_of_the_market_a_comparison_is_alpha():
    table = skilled_league()
    result, standing = compare(table, "a0", "a1"), build_board(table).standing(0)
    assert (result["difference_low"], result["difference_high"]) == (standing.alpha_low, standing.alpha_high)
    assert result["better"] == "first"


def test_a_comparison_is_symmetric_and_uses_shared_rounds_only():
    table = skilled_league(70)
    table = replace(table, forfeited=(table.round == 2) | (table.round == 3 + table.agent))
    table = table.take(table.round != np.where(table.agent == 0, 0, 9))
    there, back = compare(table, "a0", "a1"), compare(table, "a1", "a0")
    assert (there["rounds"], there["predictions"], there["rounds_tied"]) == (8, 56, 1)
    assert there["difference"] == pytest.approx(there["second"]["brier"] - there["first"]["brier"])
    assert (there["difference_low"], there["rounds_won"]) == (-back["difference_high"], back["rounds_lost"])


def test_agents_that_never_met():
    result = compare(uneven_league(), "a0", "a3")
    assert (result["rounds"], result["difference"], result["better"]) == (0, None, None)
    json.dumps(result, allow_nan=False)


def test_hiding_a_confident_miss_wins_no_verdict_that_revealing_would_lose():
    forecast = [0.65] * 238 + [0.95] * 7
    table = predictions([forecast, forecast], 0.5, ([True] * 6 + [False]) * 34 + [False] * 7)
    table = replace(table, forfeited=(table.agent == 1) & (table.round == 34))

    honest, hider = build_board(table).agents

    assert (honest.name, hider.forfeits) == ("a0", 1)
    assert hider.e_value < honest.e_value
    assert not hider.beats_market


def test_an_agent_that_holds_back_an_entry_sorts_after_its_peers():
    table = predictions([[0.9] * 5, [0.6] * 5], 0.5, True, markets=1)
    assert names(build_board(table)) == ["a0", "a1"]
    holding_back = replace(table.roster[0], rounds_unsettled=1)
    assert names(build_board(replace(table, roster=[holding_back, table.roster[1]]))) == ["a1", "a0"]
