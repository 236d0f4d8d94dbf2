import csv
from fractions import Fraction

import pytest

from sealcast.history.verify import verify_bundle
from sealcast.protocol.scores import brier
from tests.support.cli import sealcast
from tests.support.forecastbench import question, resolution, write_set


def by_name(board):
    return {agent["name"]: agent for agent in board["agents"]}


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
    for source in board["sources"]:
        past, row = history.rounds[source["round"]], expected[source["name"]]
        assert (past.counted, past.market_error) == (int(row["usable"]), int(row["market_sq_err_sum_bps2"]))
        gain = past.market_error - past.entries[agents["base-rate"]["address"]].error
        assert abs(brier(gain, past.counted) - Fraction(row["const_half_alpha"])) < 1e-12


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
    assert "in training" in board["warnings"][0]
