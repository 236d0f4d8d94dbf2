"""What each release's manual told researchers and traders to do with files, and what it said would happen."""

import json
import runpy
from pathlib import Path
from unittest import mock

import pytest

from tests.compat.examples import BLOCKS, Reader, copy_examples, run_python
from tests.compat.world import board_of, read_json, sealcast, stand_ins

pytestmark = pytest.mark.usefixtures("files")
# Two rounds of a market each: Ann's Brier score is 0.1, Bob's 0.25 and the market's 0.26.
FORECASTS = """\
forecaster,market,price,probability,outcome,resolved_at
ann,rain,0.4,0.8,yes,2025-11-01
bob,rain,0.4,0.5,yes,2025-11-01
ann,snow,0.4,0.4,no,2025-12-01
bob,snow,0.4,0.5,no,2025-12-01
"""


def briers(board):
    return {row["name"]: round(row["brier"], 6) for row in board["agents"]}


def write_forecastbench():
    """One of Polymarket's questions and one of Manifold's. Both stood at 0.25, and happened."""
    head = {"forecast_due_date": "2026-03-01", "question_set": "2026-03-01-llm.json"}
    markets = [{"id": "0x" + "01" * 32, "source": "polymarket"}, {"id": "abc", "source": "manifold"}]
    asked = {
        "question": "Q?",
        "freeze_datetime": "2026-02-19T00:00:00+00:00",
        "freeze_datetime_value": "0.25",
    }
    resolved = {"resolution_date": "2026-04-01", "resolved": True, "resolved_to": 1.0}
    Path("forecastbench").mkdir()
    for kind, fields in (("questions", asked), ("resolutions", resolved)):
        rows = [market | fields for market in markets]
        Path(f"forecastbench/{kind}.json").write_text(json.dumps(head | {kind: rows}))


def test_scoring_a_table():
    Path("forecasts.csv").write_text(FORECASTS)
    board, bundled, ann, compared, power = Reader().follow("0.1.0 docs/statistics.md 1")
    assert briers(board) == {"ann": 0.1, "bob": 0.25} and briers(bundled)["Ann"] == 0.025
    assert (ann["alpha"], compared["difference"]) == pytest.approx((0.16, 0.15))
    assert power["predictions"] == 348
    [printed] = run_python(BLOCKS["0.1.0 docs/statistics.md 3"].text)
    assert float(printed.split()[0]) == pytest.approx(0.6**2 - 0.35**2)


@pytest.mark.parametrize(
    ("name", "errors"),
    [("0.1.0 docs/statistics.md 2", [0.35]), ("0.2.0 docs/tables.md 2", [0.5, 0.7, 0.2, 0.25, 0.2])],
)
def test_the_tables_that_were_shown(name, errors):
    Reader().save(name, "shown.csv")
    assert briers(sealcast("score", "shown.csv")) == {
        "ann": round(sum(e**2 for e in errors) / len(errors), 6)
    }


def test_a_study_writes_its_tables_and_figures():
    Path("forecasts.csv").write_text(FORECASTS + "ann,hail,0.4,0,yes,2025-09-01\n")
    [study] = Reader().follow("0.2.0 docs/studies.md 1")
    assert briers(study) == {"ann": 0.1, "bob": 0.25}
    promised = {"agents.md", "agents.tex", "pairs.csv", "method.md", "intervals.svg", "calibration.pdf"}
    assert promised <= {path.name for path in Path("results").iterdir()}


def test_a_study_from_python():
    names = {}
    exec(BLOCKS["0.2.0 docs/studies.md 2"].text, names)
    ann, bob = (2 * 0.35**2 + 0.65**2) / 3, (2 * 0.7**2 + 0.3**2) / 3
    assert list(names["study"].agents["brier"]) == pytest.approx([ann, bob])
    assert list(names["study"].pairs["difference"]) == pytest.approx([bob - ann])


def test_the_example_study(capsys):
    copy_examples("0.2.0")
    header, *rows = FORECASTS.splitlines()
    marked = (f"{row},{row.startswith('bob,snow')}" for row in rows)
    Path("table.csv").write_text("\n".join([f"{header},fallback", *marked]))
    with mock.patch("sys.argv", ["study.py", "table.csv", "results"]):
        agents = runpy.run_path("examples/study.py")["study"].agents
    assert dict(zip(agents["name"], agents["answered"], strict=True)) == {"ann": 2, "bob": 1}
    assert "p_holm" in capsys.readouterr().out and Path("results/agents.tex").exists()


def test_replays():
    write_forecastbench()
    Path("forecasts.csv").write_text(FORECASTS)
    reader = Reader()
    reader.save("0.1.0 docs/agents.md 2")
    [backtest] = reader.follow("0.1.0 docs/agents.md 9")
    assert briers(backtest)["trend:forecast"] == briers(backtest)["market-echo"] == 0.75**2
    assert "retrospective" in backtest["labels"]
    every_source, table = reader.follow("0.2.0 docs/local-leagues.md 2", slice(1, None))
    assert [board["agents"][0]["predictions"] for board in (backtest, every_source)] == [1, 2]
    assert briers(table).items() >= {"ann": 0.1, "bob": 0.25, "market-echo": 0.26}.items()


def test_the_demo_and_its_pages():
    with Reader({"--rounds 50": "--rounds 2"}) as reader:
        [board] = reader.follow("0.1.0 docs/local-leagues.md 1")
        assert len(board["agents"]) == 9 and {"market-echo", "base-rate", "random", "hider"} <= {
            *briers(board)
        }
        assert sealcast("verify", "sealcast-out/demo/bundle.json")["labels"][0] == "simulated"
        Path("forecasts.csv").write_text(FORECASTS)
        [served] = reader.follow("0.2.0 docs/dashboard.md 1", slice(3, 4))
        assert briers(board_of(served))["ann"] == 0.1
        reader.follow("0.2.0 docs/dashboard.md 1", slice(5, None))
    assert briers(read_json("sealcast-out/site/data/board.json")) == briers(board)


def test_the_price_leagues_demo():
    hours = (f"{1_767_225_600 + 3600 * hour},{60_000 + 100 * (hour % 3)}" for hour in range(16))
    Path("hours.csv").write_text("\n".join(["time,price", *hours]))
    [board] = Reader({"hours.csv": "hours.csv --rounds 2"}).follow(
        "0.2.0 docs/price-league.md 1", slice(1, None)
    )
    assert board["verified"] and "autonomous" in board["labels"]


def test_the_paper_examples():
    copy_examples("0.1.0")
    ranked, ran, reproduced = Reader().follow("0.1.0 docs/paper-trading.md 1")
    # The one with the highest score has too few trades to qualify.
    assert [round(row["rank_score"], 2) for row in ranked["agents"]] == [118.27, 106.95, 563.16]
    assert {run["name"]: run["valid"] and round(run["final_value"], 2) for run in ran["runs"]} == {
        "my_strategies:trend": 121_790.16,
        "buy-and-hold": 117_770.81,
        "momentum": 113_165.34,
        "random": 110_414.85,
        "my_strategies:peek": False,
    }
    assert [record["verified"] for record in reproduced["records"]] == [True] * 5


def final_values(strategies, more=""):
    Path("paper/spec.toml").write_text(
        f'bars = "bars.csv"\nbenchmark = "INDEX"\ncadence = "weekly"\n{strategies}\n{more}'
    )
    return {
        run["name"]: run["final_value"]
        for run in sealcast("paper", "run", "paper/spec.toml")["runs"]
        if run["valid"]
    }


def test_the_strategies_that_were_shown():
    copy_examples("0.2.0")
    Path("examples/paper/my_strategies.py").rename("paper/example.py")
    reader = Reader()
    reader.save("0.1.0 docs/paper-trading.md 2", "paper/first.py")
    reader.save("0.2.0 docs/paper-trading.md 3", "paper/orders.py")
    Path("paper/whole_view.py").write_text(
        "def look(view):\n"
        "    view.date, view.step, view.universe, view.benchmark, view.cost_bps, view.allow\n"
        "    view.cash, view.value, view.positions, view.random.random(), view.memory.get('x')\n"
        "    view.closes('A', count=2), view.price('A')\n"
        "    for bar in view.bars('A', count=1, until=None):\n"
        "        assert view.bar('A', day=bar.date).close == bar.close\n"
        "        bar.open, bar.high, bar.low, bar.volume\n"
    )
    released = {
        "first:strongest": 99_148.9942,
        "orders:bracket": 99_943.035,
        "example:trend": 90_080.2854,
        "whole_view:look": 100_000,
    }
    found = final_values(f"strategies = {list(released)}", 'allow = ["limit", "stop"]')
    assert found == pytest.approx(released, abs=1e-4)


def test_the_llm_strategy():
    with stand_ins(clock=None) as chat:
        settings = Reader({"http://127.0.0.1:11434": chat.url}).filled_in(
            BLOCKS["0.1.0 docs/paper-trading.md 3"].text
        )
        assert final_values(settings).keys() == {"llm", "llm.large"}
    assert {request["model"] for _, request in chat.posted} == {"my-small-model", "my-large-model"}
