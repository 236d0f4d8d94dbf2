"""The docs' Python blocks: the release's, kept in released/docs, and today's.

Today's blocks that start with a file's name are run by tests/agents/test_docs.py, and the block that
needs a server of paper accounts by tests/paper/accounts.
"""

import re
from pathlib import Path

import pytest

from tests.compat.world import RELEASED, python_blocks, read_json, sealcast, with_key

ROOT = Path(__file__).resolve().parents[2]
TODAY = {
    f"{page.name} {number}": block
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for number, block in enumerate(python_blocks(page), 1)
    if not re.match(r"# \S+\.py\n", block) and "PaperAccount" not in block
}


def released(name):
    return (RELEASED / "docs" / f"{name}.py").read_text("utf-8")


def run(block, world=None):
    """The verifiers' page takes `url` and `arena` as given."""
    names = {"url": world.chain.url, "arena": read_json("sealcast-deployment.json")["arena"]} if world else {}
    exec(block, names)
    return names


def final_value(strategy, more=""):
    Path("paper/spec.toml").write_text(
        f'bars = "bars.csv"\nbenchmark = "INDEX"\ncadence = "weekly"\nstrategies = ["{strategy}"]\n{more}'
    )
    [result] = sealcast("paper", "run", "paper/spec.toml")["runs"]
    return result["final_value"]


@pytest.mark.parametrize("name", TODAY)
def test_todays_block_runs(world, name, capsys):
    if strategy := re.match(r"def (\w+)\(view\)", TODAY[name]):
        Path("paper/todays_strategy.py").write_text(TODAY[name])
        assert final_value(f"todays_strategy:{strategy[1]}", 'allow = ["limit", "stop"]') > 0
    else:
        run(TODAY[name], world)
        assert capsys.readouterr().out or "print(" not in TODAY[name]


def test_the_released_verifier(world, capsys):
    names = run(released("verifiers_1"), world)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Verified") and lines[0].endswith("('simulated', 'operator-resolved') B")
    assert lines[-1].startswith("Verified")
    assert Path("league.json").read_bytes() == Path("bundle.json").read_bytes()

    # The functions that the statistics page names in its text.
    from sealcast.history.predictions import league_predictions
    from sealcast.scoring.compare import compare
    from sealcast.scoring.forecasts import read_forecasts
    from sealcast.scoring.power import sample_size
    from sealcast.scoring.tabulate import tabulate

    printed = sealcast("compare", "Ann", "Bob", "league.csv")
    for table in (league_predictions(names["result"].history), tabulate(read_forecasts(Path("league.csv")))):
        assert compare(table, "Ann", "Bob")["difference"] == pytest.approx(printed["difference"])
    assert sample_size(0.02) == sealcast("power", "--alpha", 0.02)


def test_the_released_board(capsys):
    run(released("statistics_1"))
    assert float(capsys.readouterr().out.split()[0]) == pytest.approx(0.6**2 - 0.35**2)


def test_the_released_forecasters_and_program(world, capsys):
    def dry_run(name):
        Path(f"{name}.py").write_text(released(name))
        [entry] = sealcast("agent", "run", f"{name}:forecast", "--dry-run")["entries"]
        return entry["probabilities"]

    with world.relayer("--database", "relayer.sqlite") as ready, with_key("di"):
        sealcast("agent", "init", "--relayer", ready["relayer"], "--league", 1)
        assert dry_run("readme_1") == [0.2111, 0.7343]
        assert dry_run("agents_1") == [0.25, 0.7]
        run(released("agents_2"))
    assert capsys.readouterr().out == "committed None\n"


def test_the_released_strategy(files):
    Path("paper/paper_trading_1.py").write_text(released("paper_trading_1"))
    assert final_value("paper_trading_1:strongest") == pytest.approx(99_148.9942, abs=1e-4)


def test_a_strategy_has_the_documented_view(files):
    Path("paper/whole_view.py").write_text(
        "def look(view):\n"
        "    view.date, view.step, view.universe, view.benchmark, view.cost_bps\n"
        "    view.cash, view.value, view.positions, view.random.random(), view.memory.get('x')\n"
        "    view.closes('A', count=2), view.price('A')\n"
        "    for bar in view.bars('A', count=1, until=None):\n"
        "        assert view.bar('A', day=bar.date).close == bar.close\n"
        "        bar.open, bar.high, bar.low, bar.volume\n"
    )
    assert final_value("whole_view:look") == 100_000
