import csv
from decimal import Decimal, localcontext
from pathlib import Path

import pytest

from sealcast.paper.money import EXACT
from sealcast.paper.runs.record import read_records
from sealcast.paper.runs.results import run_curve, run_days, run_trades
from tests.support.cli import sealcast
from tests.support.paper import WEEKDAYS, simulated_rows

EXAMPLES = Path(__file__).parents[2] / "examples" / "paper"


def test_buy_and_hold_and_spy_match_the_reference_on_real_bars(desk, data):
    bars = str(data / "equities" / "bars.csv")
    board = desk.run("buy-and-hold", bars=bars, benchmark="SPY", fill="close", cadence="monthly").json
    with (data / "equities" / "expected.csv").open() as file:
        equal_weight, spy = csv.DictReader(file)
    (run,) = board["runs"]
    for ours, expected in ((run, equal_weight), (board["benchmark"], spy)):
        assert ours["final_value"] == pytest.approx(float(expected["final_value"]), abs=1e-6)
        for metric in ("total_return", "sharpe", "max_drawdown"):
            assert ours[metric] == pytest.approx(float(expected[metric]), abs=1e-9)
    anomalies = {(a.symbol, str(a.date)) for a in read_records([desk.out])[0][0].run.checks.anomalies}
    assert {("BBY", "2016-03-14"), ("MRK", "2017-09-14")} <= anomalies
    assert (run["valid"], run["grade"]) == (True, "A")


def test_the_examples_run_as_the_manual_says(tmp_path):
    result = sealcast("paper", "run", EXAMPLES / "spec.toml", "--out", tmp_path)
    assert result.code == 0 and "6 simulated symbols" in result.out
    assert result.out.count("Off the board") == result.out.count("my_strategies:peek") == 1
    assert sealcast("paper", "verify", tmp_path, "--run-code").code == 0
    ranked = sealcast("paper", "rank", EXAMPLES / "simulated-trades.csv", "--window", "all", "--json")
    assert [agent["qualified"] for agent in ranked.json["agents"]] == [True, True, False]


@pytest.mark.parametrize(("fill", "price"), [("open", 10), ("close", 20)])
def test_fills_at_the_first_bar_after_the_decision_and_pays_the_cost(desk, fill, price):
    prices = {"2025-01-06": (1, 2), "2025-01-07": (10, 20), "2025-01-08": (25, 16)}
    desk.write_bars([day, s, o, 30, 1, c, 1] for day, (o, c) in prices.items() for s in ("IDX", "A"))
    board = desk.run("buy-and-hold", start="2025-01-07", fill=fill, capital=1010, cost_bps=100).json
    for row in (board["runs"][0], board["benchmark"]):
        assert row["final_value"] == 1000 / price * 16
    assert board["runs"][0]["costs"] == 10
    assert board["benchmark"]["max_drawdown"] == pytest.approx(-0.2 if fill == "open" else 800 / 1010 - 1)


@pytest.mark.parametrize(
    ("cadence", "days"),
    [("weekly", ["01-23", "01-27", "02-03", "02-10"]), ("monthly", ["01-23", "02-03"])],
)
def test_cadence(desk, cadence, days):
    _, record = desk.one("random", cadence=cadence, start="23 Jan 2025")
    assert [day["date"][5:] for day in record["run"]["days"] if day["decision"]] == days


def test_momentum_buys_what_rose_most(desk):
    slopes = {"IDX": 3, "A": -1, "B": 1, "C": 0.5}
    desk.write_bars(
        [day, s, *[50 + n * slope] * 4, 1] for s, slope in slopes.items() for n, day in enumerate(WEEKDAYS)
    )
    held = [list(day["positions"]) for day in desk.one("momentum")[1]["run"]["days"]]
    assert held == [[], []] + [["B"]] * (len(WEEKDAYS) - 2)


def test_the_hash_follows_the_seed_and_not_the_files_layout(desk):
    first, _ = desk.one("random")
    desk.write_bars(reversed(list(simulated_rows())))
    again, _ = desk.one("random")
    other, _ = desk.one("random", seed=1)
    assert first["id"] == again["id"]
    assert other["output_hash"] != first["output_hash"] and other["fingerprint"] != first["fingerprint"]


def test_an_order_waits_for_a_missing_bar_and_gaps_lower_the_grade(desk):
    desk.write_bars(row for row in simulated_rows() if row[1] != "A" or row[0] > "2025-01-07")
    row, record = desk.one("buy-and-hold")
    fills = [[fill["symbol"] for fill in day["fills"]] for day in record["run"]["days"][:4]]
    assert (fills, row["grade"]) == ([["B", "C"], [], ["A"], []], "B")
    desk.write_bars(row for row in simulated_rows() if row[1] == "IDX" or row[0] > "2025-02-01")
    result = desk.run("buy-and-hold")
    assert "coverage: only 50.0%" in result.json["runs"][0]["reason"]
    assert "most days have no bar for A, B, C" in result.err


def test_dates_beyond_the_bars_are_said(desk):
    row, _ = desk.one("buy-and-hold", end="2025-03-16")
    assert (row["valid"], row["grade"]) == (True, "C")
    assert "30 days short" in row["validity"]["warnings"][0]


def test_trades_add_up_to_the_result_and_the_curve_leads_to_each_day(desk):
    row, _ = desk.one("random", cost_bps=7.5)
    (record,), _ = read_records([desk.out])
    trades = list(run_trades(record.run))
    with localcontext(EXACT):
        assert sum(trade.pnl for trade in trades) == record.run.days[-1].value - Decimal(100_000)
    assert sum(not trade.closed for trade in trades) == 1 < len(trades)
    curve = run_curve(record)
    assert (curve.values[-1], min(curve.drawdowns)) == (row["final_value"], row["max_drawdown"])
    assert [day.date for day in run_days(record)] == curve.active_dates
    assert [fill.side for fill in run_days(record)[0].fills] == ["buy"]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"cost_bp": 1}, "did you mean cost_bps"),
        ({"cadence": "hourly"}, "cadence must be 'daily', 'weekly' or"),
        ({"allow": ["margin"]}, "allow[0] must be 'short', 'limit' or 'stop'"),
        ({"timezone": "Berlin"}, "timezone must be a time zone"),
        ({"columns": "close=Last"}, "no column 'Last'"),
        ({"capital": 0}, "capital must be a number"),
        ({"cost_bps": -1}, "cost_bps must be a number"),
        ({"start": "01/02/2025"}, "start must be a date"),
        ({"start": "2025-02-01", "end": "2025-01-01"}, "is after end"),
        ({"start": "2025"}, "start must be a date"),
        ({"start": "2030-01-01"}, "it runs from 2025-01-06 to 2025-02-14"),
        ({"benchmark": "IDXX"}, "did you mean IDX"),
        ({"universe": ["A", "Z"]}, "universe: the bars have no 'Z'"),
        ({"bars": "absent.csv"}, "cannot read"),
        ({"strategies": []}, "one or more"),
        ({"strategies": ["magic"]}, "unknown strategy"),
        ({"strategies": ["llm"]}, "needs a table [llm]"),
        ({"strategies": ["absent_module:f"]}, "cannot import absent_module"),
    ],
)
def test_a_bad_spec_is_named(desk, terms, message):
    result = desk.run("random", **terms)
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    ("prices", "message"),
    [([1, 1, 1, 0], "above 0"), ([1, "", 1, 1], "high is empty"), ([1, 1, 1, 1], "another, different bar")],
)
def test_a_bad_bar_is_named(desk, prices, message):
    desk.write_bars([*simulated_rows(), ["2025-01-06", "A", *prices, 1]])
    result = desk.run("random")
    assert result.code == 2 and "row 122" in result.err and message in result.err
