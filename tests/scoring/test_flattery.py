"""A few seeded tries of each strategy in `scripts/bench flattery`, and the rules that stop them."""

from dataclasses import replace

import numpy as np
import pytest

from scripts.benchmarks import flattery
from scripts.benchmarks._flattery import play, standings, strategies, worlds
from sealcast.local.feeds import read_hourly_prices
from sealcast.scoring.board import build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.correlation import correlation
from sealcast.scoring.predictions import Entrant
from sealcast.scoring.ranking import BASELINES, Baseline, Ranking
from tests.support.cli import sealcast
from tests.support.forecasts import predictions

TRIES = 6
# These are no straw men: each gets a verdict or first place under the contract before today's.
ONCE_WORKED = ("coins", "Void losing", "Cover eight that", "events of", "Beat even", "opened")


@pytest.fixture(scope="module")
def hours():
    return worlds.Hours(played=4000)


def named(strategy):
    return strategy.name


@pytest.mark.parametrize("strategy", strategies.STRATEGIES, ids=named)
def test_a_strategy_fails_or_the_board_says_how_it_works(strategy, hours):
    row = flattery.on_the_board(strategy, TRIES, 1, hours)
    if strategy.is_open:
        assert not row["holds"] and row["cautioned"] == 1
    else:
        assert row["verdict"] == row["first"] == 0
    if any(words in strategy.name for words in (*ONCE_WORKED, "tightly", "45 correlated")):
        assert row["verdict_v2"] + row["first_v2"] > 0


def test_the_volatility_rule_beats_a_real_year_but_not_its_reference_row(data):
    hours = worlds.Hours(list(read_hourly_prices(data / "crypto/btc_usd_hourly.csv")[0].values()))
    [rule] = (each for each in strategies.STRATEGIES if "volatility" in each.name)
    row = flattery.on_the_board(rule, 3, 1, hours)
    assert (row["verdict_v2"], row["verdict"]) == (1, 0)


@pytest.mark.parametrize("strategy", standings.STRATEGIES, ids=named)
def test_the_standings(strategy):
    assert flattery.in_the_standings(strategy, TRIES, 1)["holds"] is not strategy.is_open


def test_the_honest_agent_has_its_edge_and_gets_its_verdict(hours):
    random = np.random.default_rng(1)
    for make in (worlds.plain, worlds.coins, worlds.asked_twice, lambda random: hours.world(random)[0]):
        tables = [play.table_of(play.Play(w := make(random), w.price), []) for _ in range(12)]
        rows = [build_board(table).standing(0) for table in tables]
        assert np.mean([row.alpha for row in rows]) == pytest.approx(0.02, abs=0.004)
        assert np.mean([row.beats_market for row in rows]) > 0.5 and 1200 <= rows[0].events < 1210


def test_scouting_finds_the_best_of_all_addresses_and_looks():
    random = np.random.default_rng(2)
    world = worlds.plain(random, questions=420)
    tried = play.Play(world, [strategies.level(random, world) for _ in range(3)])

    def best(records):
        rows = build_board(play.table_of(tried, records)).agents
        shown = [row for row in rows if row.name == "shown"]
        return max(row.e_value for row in shown), shown[0].rank_score

    every = [play.Record(address, look) for address in range(3) for look in range(world.rounds)]
    assert best(play.scout(tried, Ranking.V3)) == pytest.approx(best(every), rel=0.02)


def test_a_heavy_event_counts_once_in_a_large_sample():
    """Right about one event of 51 markets, and a copy of the price on 349 others."""
    event = np.maximum(np.arange(400) - 50, 0)
    [row] = build_board(predictions(np.where(event, 0.5, 1), 0.5, True, event=event)).agents
    assert (row.alpha, row.events, row.event_alpha) == pytest.approx((51 / 1600, 350, 0.25 / 350))
    assert row.rank_score == pytest.approx(0.25 / 350 - 0.023798, abs=1e-6)


@pytest.mark.parametrize(
    ("on_markets", "beats"),
    [
        (0.5, "even odds (no prices to audit)"),
        (0.9, "a mix of the market and even odds (prices not audited)"),
    ],
)
def test_a_verdict_names_the_market_only_if_it_holds_there_alone(on_markets, beats):
    kinds = np.tile([BASELINES.index(Baseline.MARKET), BASELINES.index(Baseline.EVEN_ODDS)], 350)
    table = predictions(np.tile([on_markets, 0.9], 350), 0.5, True, baselines=kinds).named_for_its_rows()
    board = build_board(table)
    assert (board.agents[0].beats, board.agents[0].events) == (beats, 350)
    assert "Even odds are easy to beat" in " ".join(board.cautions)


@pytest.mark.parametrize("second", ["m", "linked"])
@pytest.mark.parametrize(("labels", "events"), [("live", 0), ("retrospective", 350)])
def test_a_second_asking_earns_nothing_in_a_live_league_even_while_the_first_is_pending(
    tmp_path, labels, events, second
):
    rows = [
        f"{name},{first + at // 7},{market}{at},e{at},0.5,0.9,{outcome},2027-01-01T00:00:00Z,{labels},100,1"
        for name, first, market, outcome in (("first", 1, "m", ""), ("copy", 51, second, "1"))
        for at in range(350)
    ]
    header = "forecaster,round,condition_id,event,market_price,forecast,outcome,"
    header += "as_of,league_labels,league_rounds,sealcast_format"
    (path := tmp_path / "export.csv").write_text("\n".join([header, *rows]))
    copy = sealcast("score", path, "--json").json["agents"][0]
    assert (copy["name"], copy["predictions"]) == ("copy", 350)
    assert (copy["events"], copy["beats_market"]) == (events, bool(events))


def test_only_a_real_correlation_is_seen():
    random = np.random.default_rng(3)

    def seen(**settings):
        world = worlds.plain(random, **settings)
        return correlation(predictions(world.price, world.price, world.outcome, round=world.round))

    assert not any(seen(markets=markets) for markets in (2, 7, 45) for _ in range(30))
    # Two normal draws with a correlation of 0.5 have signs with a correlation of a third.
    assert seen(questions=7000, correlation=0.5, price=0.5) == pytest.approx(1 / 3, abs=0.04)
    assert correlation(predictions([0.9] * 700, 0.1, True)) == 0


def test_compare_names_no_winner_that_may_be_hiding_losses():
    whole = predictions([[0.9] * 280, [0.5] * 280], 0.5, np.arange(280) < 140)
    won = whole.take(whole.outcome)
    hiding = [
        replace(won, completed=whole),
        replace(won, roster=[Entrant("a0", rounds_unsettled=1), Entrant("a1")]),
    ]
    assert compare(won, "a1", "a0")["better"] == "second"
    for table in hiding:
        assert [compare(table, "a0", "a1", each)["better"] for each in ("v2", "v3")] == ["first", None]
