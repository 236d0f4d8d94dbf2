import csv
import json
from collections import Counter
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import pytest

from sealcast.agents.reasons import reasons_by_market
from sealcast.history.baselines import baseline_of
from sealcast.history.verify import verify_bundle
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.scores import brier
from sealcast.sandbox import past_rounds
from tests.support.cli import sealcast
from tests.support.forecastbench import question, resolution, write_set
from tests.support.forecasts import football


def by_name(board):
    return {agent["name"]: agent for agent in board["agents"]}


def day_of(time):
    return datetime.fromtimestamp(time, UTC).date().isoformat()


def check_the_superforecasters(data, board, history, folder):
    """Their marks, dates and reasons are in the bundle, and survive being exported elsewhere."""
    [path] = (data / "forecastbench" / "forecast_sets").iterdir()
    published, first = json.loads(path.read_bytes())["forecasts"], history.rounds[1]
    people = {agent: each.name for agent, each in history.identities.items() if each.model == "human"}
    assert sorted(people.values()) == sorted(board["humans"]) == sorted({row["user_id"] for row in published})
    answered = {
        (name, market.event)
        for agent, name in people.items()
        for market, is_answered in zip(first.round.markets, first.entries[agent].answered, strict=True)
        if is_answered
    }
    assert answered == {(row["user_id"], row["id"]) for row in published}
    assert sum(by_name(board)[name]["answered"] for name in people.values()) == 342
    deadlines = [day_of(past.round.schedule.commit_deadline) for past in history.rounds.values()]
    assert deadlines == [source["name"][:10] for source in board["sources"]]

    assert sealcast("export", folder / "bundle.json", "--out", folder / "copy" / "again.json").code == 0
    row = next(row for row in published if row["reasoning"])
    entry = next(first.entries[agent] for agent, name in people.items() if name == row["user_id"])
    text = (folder / "copy" / "reasoning" / to_hex(entry.opening.reasoning_hash)).read_text()
    number = [market.event for market in first.round.markets].index(row["id"]) + 1
    assert reasons_by_market(text)[number] == row["reasoning"].strip()


def test_real_polymarket_rounds_come_out_verified_with_the_expected_scores(data, tmp_path):
    result = sealcast("replay", data / "forecastbench", "--out", tmp_path, "--json")

    board, agents = result.json, by_name(result.json)
    assert (result.code, board["verified"]) == (0, True)
    assert "retrospective" in board["labels"]
    assert len(agents) == 3 + 39
    assert sum(board["unanswered"].values()) == 39 * 22 - 342
    assert (agents["market-echo"]["predictions"], agents["market-echo"]["alpha"]) == (798, 0)
    assert agents["market-echo"]["market_brier"] == pytest.approx(0.076489366855, abs=1e-12)
    assert agents["base-rate"]["alpha"] == pytest.approx(-0.173510633145, abs=1e-12)

    with (data / "forecastbench" / "expected.csv").open() as file:
        expected = {row["question_set"]: row for row in csv.DictReader(file) if row["usable"] != "0"}
    assert [source["name"] for source in board["sources"]] == [name for name in expected if name != "ALL"]
    history = verify_bundle(tmp_path / "bundle.json").history
    check_the_superforecasters(data, board, history, tmp_path)
    for source in board["sources"]:
        past, row = history.rounds[source["round"]], expected[source["name"]]
        assert (past.counted, past.market_error) == (int(row["usable"]), int(row["market_sq_err_sum_bps2"]))
        gain = past.market_error - past.entries[agents["base-rate"]["address"]].error
        assert abs(brier(gain, past.counted) - Fraction(row["const_half_alpha"])) < 1e-12


def test_all_of_a_set_with_the_datasets_kept_apart_from_the_markets(data, tmp_path):
    sets = data / "forecastbench" / "unfiltered"
    board = sealcast("replay", sets, "--sources", "all", "--out", tmp_path, "--json").json

    echo, apart = by_name(board)["market-echo"], board["even_odds"]
    assert (board["verified"], echo["predictions"]) == (True, 132)
    assert echo["market_brier"] == pytest.approx(0.117196756364, abs=1e-12)
    assert (apart["verified"], by_name(apart).keys()) == (True, {"base-rate", "random"})
    assert (by_name(apart)["random"]["predictions"], by_name(apart)["random"]["market_brier"]) == (721, 0.25)

    markets, datasets = (verify_bundle(Path(each["bundle"])).history for each in (board, apart))
    assert (baseline_of(markets), baseline_of(datasets)) == ("market", "even odds")
    sources = Counter(market.category for past in markets.rounds.values() for market in past.round.markets)
    assert sources == {"polymarket": 53, "manifold": 34, "metaculus": 31, "infer": 14}
    horizons = {day_of(past.resolved.time) for past in datasets.rounds.values()}
    assert horizons == {"2026-03-08", "2026-03-31", "2026-05-30"}
    assert not any(
        "{resolution_date}" in m.question for past in datasets.rounds.values() for m in past.round.markets
    )


def test_the_football_matches_as_options_score_the_same_through_the_chain(data, tmp_path, monkeypatch):
    """A few of them, packed into shared rounds as all 1,312 would be. Those take over a minute."""
    monkeypatch.setattr(past_rounds, "PACKED_ROUNDS", 6)
    rows = list(football(data))[: 3 * 60]
    (table := tmp_path / "options.jsonl").write_text("\n".join(map(json.dumps, rows)))

    board = sealcast("replay", table, "--out", tmp_path / "out", "--json").json

    spi, exact = by_name(board)["spi"], by_name(sealcast("score", table, "--json").json)["spi"]
    assert (board["verified"], spi["questions"], spi["predictions"]) == (True, 60, 180)
    assert len(board["sources"]) == 6
    # Rounding moves a leg by at most half a basis point, and the errors mostly cancel.
    for figure in ("question_brier", "question_alpha"):
        assert spi[figure] == pytest.approx(exact[figure], abs=1e-5)


def test_a_table_of_thresholds_with_no_price_and_old_dates_is_played_at_even_odds(tmp_path):
    (table := tmp_path / "goals.csv").write_text(
        "who,round,question,threshold,forecast,outcome,resolved_at\n"
        "ann,b,Goals?,2,0.9,2,2001-05-01\nann,b,Goals?,0.5,0.2,2,2001-05-01\nbob,b,Goals?,2,0.5,2,2001-05-01\n"
        "ann,a,Cards?,3,0.5,7,1999-01-01\nann,c,Corners?,3,0.5,7,\n"
    )
    board = sealcast("replay", table, "--columns", "forecaster=who", "--out", tmp_path, "--json").json

    history = verify_bundle(tmp_path / "bundle.json").history
    assert [source["name"] for source in board["sources"]] == ["a", "b", "c"]
    days = [day_of(past.resolved.time) for past in history.rounds.values()]
    assert (days, baseline_of(history)) == (["1999-01-01", "2001-05-01", "2001-05-02"], "even odds")
    goals = history.rounds[2]
    assert (goals.questions[0].leg_names, goals.prices) == (("at most 0.5", "at most 2"), (3333, 6667))
    assert goals.entries[by_name(board)["bob"]["address"]].answered == (False, True)


def test_a_table_scores_the_same_on_chain_as_off_it(tmp_path):
    table = tmp_path / "forecasts.csv"
    table.write_text(
        "agent;round;market;price;probability;outcome\n"
        "ann;1;a;0,6;0,9;yes\nann;1;b;0,3;0,1;no\nann;2;c;0,5;0,4;yes\nann;2;d;0,5;0,4;\n"
        "bob;2;c;0,5;0,75;yes\n"
    )
    on_chain = by_name(sealcast("replay", table, "--out", tmp_path / "out", "--json").json)
    off_chain = by_name(sealcast("score", table, "--json").json)

    assert off_chain.keys() == {"ann", "bob"}
    for name, row in off_chain.items():
        for key in ("predictions", "brier", "alpha", "alpha_low"):
            assert on_chain[name][key] == pytest.approx(row[key])


def test_a_table_with_no_rounds_is_packed_and_keeps_the_intervals_of_score(tmp_path, monkeypatch):
    monkeypatch.setattr(past_rounds, "PACKED_ROUNDS", 2)
    rows = [f"ann,q{n},0.5,0.{n % 9 + 1},{int(n % 9 > 3)}" for n in range(40)]
    (table := tmp_path / "t.csv").write_text("\n".join(["agent,question,price,forecast,outcome", *rows]))
    on_chain = by_name(sealcast("replay", table, "--out", tmp_path, "--json").json)["ann"]
    off_chain = by_name(sealcast("score", table, "--json").json)["ann"]

    assert len(verify_bundle(tmp_path / "bundle.json").history.rounds) == 2
    for key in ("brier", "alpha_low", "alpha_high", "e_value", "rounds_scored"):
        assert on_chain[key] == pytest.approx(off_chain[key])


def test_a_backtest_is_scored_warned_about_and_kept_from_the_outcomes(tmp_path, monkeypatch):
    write_set(tmp_path / "sets" / "q.json", questions=[question(1), question(2)])
    write_set(tmp_path / "sets" / "r.json", resolutions=[resolution(1), resolution(2)])
    (tmp_path / "mine.py").write_text(
        "def bold(markets):\n    return [m.price * 2 for m in markets]\n\n"
        "def peek(markets):\n    open('sets/r.json').read()\n    return [1.0, 1.0]\n"
    )
    monkeypatch.chdir(tmp_path)

    board = sealcast("replay", "sets", "--agent", "mine:bold", "--agent", "mine:peek", "--json").json

    agents = by_name(board)
    assert (agents["mine:bold"]["brier"], agents["mine:peek"]["alpha"]) == (0.25, 0)
    assert [bool(backtest["blocked"]) for backtest in board["backtests"]] == [False, True]
    assert (agents["mine:bold"]["answered"], agents["mine:peek"]["answered"]) == (2, 0)
    assert [name for name, row in agents.items() if row["rank"] is None] == ["mine:peek"]
    assert "in training" in board["warnings"][0]
