"""A study's figures against statsmodels and scikit-learn, and what it writes."""

import csv
import gzip
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import brier_score_loss, log_loss
from statsmodels.formula.api import ols
from statsmodels.stats.multitest import multipletests

import sealcast
from sealcast.scoring.one_look import holm
from sealcast.studies.writeup import Sheet
from tests.support import cli
from tests.support.forecasts import football, happen, tilt

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def frame():
    """Four forecasters of rising noise, each of which skips a third of 400 questions, in uneven rounds."""
    random = np.random.default_rng(2)
    truth = random.uniform(0.05, 0.95, 400)
    questions = pd.DataFrame(
        {
            "question": [f"q{number}" for number in range(400)],
            "round": random.integers(0, 30, 400),
            "category": random.choice(["sport", "science"], 400),
            "resolved_at": pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(400) // 2, "D"),
            "price": tilt(truth, 0.8 * random.standard_normal(400)),
            "outcome": happen(random, truth).astype(int),
        }
    )
    answers = (
        questions.assign(forecaster=name, forecast=tilt(truth, noise * random.standard_normal(400)))
        for name, noise in zip("abcd", (0.1, 0.5, 1, 2), strict=True)
    )
    return pd.concat([each[random.random(400) < 2 / 3] for each in answers], ignore_index=True)


def scored(frame):
    loss = (frame.forecast - frame.outcome) ** 2
    return frame.assign(loss=loss, alpha=(frame.price - frame.outcome) ** 2 - loss)


def mean_test(rows, column):
    """The mean, its interval and its p-value."""
    fit = ols(f"{column} ~ 1", rows).fit(cov_type="cluster", cov_kwds={"groups": rows["round"]}, use_t=True)
    return pytest.approx((fit.params.iloc[0], *fit.conf_int().iloc[0], fit.pvalues.iloc[0]), rel=1e-8)


def test_agents_agree_with_independent_libraries(frame):
    agents = sealcast.study(frame).agents
    assert sorted(agents.name) == list("abcd") and agents.alpha.is_monotonic_decreasing
    for row in agents.itertuples():
        own = scored(frame[frame.forecaster == row.name])
        assert (row.answered, row.brier) == (
            len(own),
            pytest.approx(brier_score_loss(own.outcome, own.forecast)),
        )
        assert row.log_score == pytest.approx(log_loss(own.outcome, own.forecast))
        assert row.brier_index == pytest.approx(100 * (1 - own.loss.mean() ** 0.5))
        assert (row.alpha, row.low, row.high, row.p_value) == mean_test(own, "alpha")
        assert [row.brier, row.brier_low, row.brier_high] == pytest.approx(
            mean_test(own, "loss").expected[:3]
        )


def test_pairs_use_the_questions_that_both_answered(frame):
    pairs = sealcast.study(frame).pairs
    wide = scored(frame).pivot(index=["round", "question"], columns="forecaster", values="loss").reset_index()
    assert len(pairs) == 6
    for row in pairs.itertuples():
        shared = wide.assign(lead=wide[row.b] - wide[row.a]).dropna(subset="lead")
        assert row.predictions == len(shared)
        assert (row.difference, row.low, row.high, row.p_value) == mean_test(shared, "lead")
    assert list(pairs.p_holm) == pytest.approx(multipletests(pairs.p_value, method="holm")[1])


def test_holm_counts_only_the_tests_that_could_be_made():
    assert holm(np.array([0.04, np.nan, 0.03])) == pytest.approx([0.06, np.nan, 0.06], nan_ok=True)


def test_by_category_by_date_and_since(frame):
    study, first = sealcast.study(frame, since="2025-03-01"), scored(frame[frame.forecaster == "a"])
    first = first[first.resolved_at >= "2025-03-01"]
    parts = (
        (study.agents, first),
        (study.categories.query("category == 'sport'"), first[first.category == "sport"]),
        (study.dates.query("period == '2025-04'"), first[first.resolved_at.dt.month == 4]),
    )
    for rows, expected in parts:
        (row,) = rows[rows.name == "a"].itertuples()
        assert (row.alpha, row.low, row.high, row.p_value) == mean_test(expected, "alpha")
    with pytest.raises(sealcast.BadInput, match="no scored prediction since 2030"):
        sealcast.study(frame, since="2030-01-01")
    with pytest.raises(sealcast.BadInput, match="since goes by date"):
        sealcast.study(frame.drop(columns="resolved_at"), since="2025-03-01")


def test_with_no_prices_scores_are_adjusted_for_difficulty(frame):
    half = frame.drop_duplicates("question").assign(forecaster="half", forecast=0.5)
    apart = half.head(3).assign(forecaster="apart", question=list("xyz"))
    study = sealcast.study(pd.concat([frame, apart]).drop(columns="price"))
    effects = ols("loss ~ 0 + C(forecaster) + C(question)", scored(frame)).fit().params
    difficulty = effects.filter(like="question").sum() / frame.question.nunique()
    adjusted = study.agents.set_index("name").adjusted_brier
    assert list(adjusted[list("abcd")]) == pytest.approx(list(effects.filter(like="forecaster") + difficulty))
    assert np.isnan(adjusted["apart"]) and any("score for apart" in each for each in study.warnings)
    assert "market" not in (study.method + repr(study)).lower()
    assert list(sealcast.study(half.drop(columns="price")).agents.adjusted_brier_index) == pytest.approx([50])


@pytest.mark.parametrize("leg", ["option", "threshold"])
def test_the_log_score_of_a_grouped_question(data, leg):
    (row,) = sealcast.study(football(data, leg)).agents.itertuples()
    assert (row.questions, row.log_score) == (1312, pytest.approx(0.9767250084, abs=5e-11))


def rows_of(name, forecasts, price, outcomes, **columns):
    pairs = enumerate(zip(forecasts, outcomes, strict=True))
    return [{"agent": name, "id": n, "price": price, "p": p, "outcome": x, **columns} for n, (p, x) in pairs]


def test_warnings():
    outcomes = [0] * 40
    study = sealcast.study(
        rows_of("longshot", [0, 0.001] * 20, 0.02, outcomes)
        + rows_of("copy", [0.02] * 40, 0.02, outcomes)
        + rows_of("crashed", [None] * 40, 0.02, outcomes, answered=False)
    )
    agents = study.agents.set_index("name")
    assert (agents.p_value["longshot"] < 1e-9, agents.p_value["copy"]) == (True, 1)
    assert np.isnan(agents.brier["crashed"]) and len(study.pairs) == 1
    assert [each.split(":")[0] for each in study.warnings] == [
        "Answered nothing, and so has no scores",
        "Do not rely on the p-value of longshot",
    ]


def test_a_certain_miss_is_floored_and_one_round_gives_no_test():
    rows = rows_of("a", [0, 1, 1], 0.5, [1, 1, 1], round=1)
    (row,) = (study := sealcast.study(rows)).agents.itertuples()
    assert (row.log_score, row.p_value) == (pytest.approx(-np.log(0.0001) / 3), None)
    assert "--cluster event" in study.warnings[0]
    (row,) = sealcast.study(rows, cluster="event").agents.itertuples()
    assert (row.p_value > 0.05, row.low, row.high) == (True, -1, 1)


def test_the_method_names_what_was_taken_to_be_independent(frame):
    assert "clustered by round" in sealcast.study(frame).method
    assert "clustered by question" in sealcast.study(frame.drop(columns="round")).method
    again = pd.concat([frame, frame[frame.question == "q1"].assign(round=99)])
    assert sealcast.study(again).warnings[0].startswith("1 event is in more than one round")
    assert sealcast.study(again, cluster="event").warnings == sealcast.study(frame).warnings == []


def test_filled_in_forecasts_stay_out_of_pairs_and_can_be_left_out(frame):
    marked = frame.assign(answered=(frame.forecaster != "a") | (frame.index % 2 == 0))
    expected = sealcast.study(marked[marked.answered], agents=["a", "b"])
    answered = sealcast.study(marked, agents=["a", "b"], answered_only=True)
    pd.testing.assert_frame_equal(answered.agents, expected.agents)
    pd.testing.assert_frame_equal(sealcast.study(marked, agents=["a", "b"]).pairs, expected.pairs)


def test_every_kind_of_input_gives_the_same_board(frame, tmp_path):
    frame = frame.assign(
        event=np.where(frame["round"] < 3, "linked", None), outcome=frame.outcome.astype("Int8")
    )
    frame.loc[frame.question == "q7", "outcome"] = pd.NA
    frame.to_csv(tmp_path / "table.csv", index=False)
    frame.astype({"forecaster": "category"}).to_parquet(tmp_path / "table.parquet")
    expected = sealcast.score(str(tmp_path / "table.csv"), window="3m")
    for data in (frame, frame.set_index("forecaster"), frame.to_dict("records"), tmp_path / "table.parquet"):
        pd.testing.assert_frame_equal(sealcast.score(data, window="3m"), expected)
    polars = pl.from_pandas(frame).rename({"forecast": "belief"})
    for data in (polars, polars.lazy()):
        assert sealcast.score(data, window="3m", columns={"forecast": "belief"})["alpha"].equals(
            pl.Series(expected.alpha)
        )
    assert isinstance(sealcast.study(pl.from_pandas(frame)).pairs, pl.DataFrame)


def test_bad_input_from_python(frame, tmp_path):
    (tmp_path / "cut.parquet").write_bytes(frame.to_parquet()[:500])
    for data, message in (
        (tmp_path / "cut.parquet", "damaged Parquet file"),
        (frame.drop(columns="forecast"), "has no column forecast"),
        (frame.assign(forecast=[[1]] * len(frame)), "row 1: forecast '.1.' is not a number"),
        (frame.forecast, "a Series, not a DataFrame"),
        ({"forecast": [0.5]}, "not a dict"),
    ):
        with pytest.raises(sealcast.BadInput, match=message):
            sealcast.score(data)


def test_a_wide_latex_table_shrinks_and_its_long_names_wrap():
    latex = Sheet("Scores.", ["Forecaster"], [['"a"'], ["lab/" + "x" * 30]], 1).as_latex()
    assert r"\resizebox" in latex and r"\texttt{\char34}a" in latex
    pieces = r"\allowbreak{}".join(["lab/", "x" * 14, "x" * 14, "xx"])
    assert r"\parbox[t]{15em}{\raggedright " + pieces in latex


def test_a_shared_name_gains_an_address_only_where_there_is_one():
    row = {"forecaster": "ann", "question": "q", "price": 0.5, "forecast": 0.6, "outcome": 1}
    study = sealcast.study([row | {"address": address} for address in ("", "0xa1")])
    assert list(study.agents.name) == ["ann", "ann (0xa1)"]


def test_an_agent_whose_forecasts_are_pending_is_not_said_to_have_answered_nothing():
    row = {"forecaster": "ann", "question": "q", "price": 0.5, "forecast": 0.6, "outcome": 1}
    study = sealcast.study([row, row | {"forecaster": "bob", "question": "r", "outcome": ""}])
    assert study.warnings[0] == "No scored prediction to study, and so no scores: bob."


def test_a_placeholder_date_is_drawn_by_round():
    row = {"forecaster": "ann", "price": 0.5, "forecast": 0.6, "outcome": 1}
    study = sealcast.study(
        [row | {"question": day, "resolved_at": day} for day in ("2025-01-31", "9999-12-31")]
    )
    assert study.figures()["cumulative"].axes[0].get_xlabel() == "Round"


def test_names_stay_text_in_every_file(frame, tmp_path):
    names = dict(zip("abcd", (r"\input{x} 5% $a_$", "<b>x</b>|[y](z)", "=1+1", "[1] 模型\x07"), strict=True))
    frame.replace({"forecaster": names}).to_csv(path := tmp_path / "table.csv", index=False)
    result = cli.sealcast("study", path, "--out", out := tmp_path / "out", "--json").json
    assert len(result["files"]) == 27
    assert hashlib.sha256(path.read_bytes()).hexdigest() in (out / "method.md").read_text("utf-8")

    latex, markdown = ((out / f"agents.{kind}").read_text("utf-8") for kind in ("tex", "md"))
    assert "\n" + r"\textbackslash{}input\{x\} 5\% \$a\_\$ & " in latex and "\n{[}1] " in latex
    assert r"| &lt;b&gt;x&lt;/b&gt;\|\[y\](z) |" in markdown
    assert "| Forecaster | Rival |" in (out / "pairs.md").read_text("utf-8")
    with (out / "pairs.csv").open(encoding="utf-8") as file:
        assert "'=1+1" in [row["b"] for row in csv.DictReader(file)]
    for figure in ("intervals", "calibration", "cumulative", "pairs"):
        assert {names["a"], names["b"]} <= set(ElementTree.parse(out / f"{figure}.svg").getroot().itertext())
        assert (out / f"{figure}.pdf").read_bytes().startswith(b"%PDF")
    assert "<b>" not in sealcast.study(path)._repr_html_()


def test_a_second_study_leaves_nothing_of_the_first(frame, tmp_path, monkeypatch):
    first = sealcast.study(frame).write(tmp_path)
    assert {"pairs.csv", "pairs.svg", "categories.md"} <= {path.name for path in first}
    monkeypatch.setattr("sealcast.studies.files.can_draw", lambda: False)
    alone = sealcast.study([{"agent": "a", "question": "q", "price": 0.5, "forecast": 0.7, "outcome": 1}])
    with pytest.warns(UserWarning, match="matplotlib"):
        assert alone.write(tmp_path) == sorted(tmp_path.iterdir())
        (own := tmp_path / "dates.csv").write_text("the user's own")
        assert own not in alone.write(tmp_path) and own.exists()


def test_long_names_can_be_told_apart_in_a_figure(frame):
    def labels(endings):
        names = {
            agent: f"Some-Model-2026-01-01 ({each})" for agent, each in zip("abcd", endings, strict=True)
        }
        study = sealcast.study(frame.replace({"forecaster": names}))
        return [label.get_text() for label in study.figures()["intervals"].axes[0].get_yticklabels()]

    assert "Some-Model-202…01 (scratchpad)" in labels(("scratchpad", "zero shot", "with news", "ensemble"))
    alike = labels(f"{prompt} with freeze values" for prompt in ("scratchpad", "zero shot", "news", "debate"))
    assert alike == [f"{rank}. Some-Model-202… freeze values)" for rank in range(1, 5)]


def test_a_study_never_overwrites_its_input(tmp_path):
    (path := tmp_path / "agents.csv").write_text("agent,question,forecast,outcome\na,q,0.7,1\n")
    assert "its own input" in cli.sealcast("study", path, "--out", tmp_path).err
    assert list(tmp_path.iterdir()) == [path] and path.read_text().startswith("agent,")


def test_a_bundle_is_verified_and_labelled(tmp_path):
    bundle = ROOT / "tests/compat/released/0.1.0/demo.json.gz"
    result, board = (
        cli.sealcast("study", bundle, "--json").json,
        cli.sealcast("leaderboard", bundle, "--json").json,
    )
    assert [row["alpha"] for row in result["agents"]] == pytest.approx(
        [row["alpha"] for row in board["agents"]]
    )
    assert "labelled simulated" in result["method"] and "SIMULATED." in cli.sealcast("study", bundle).out

    document = json.loads(gzip.decompress(bundle.read_bytes()))
    document["logs"].pop()
    (tmp_path / "cut.json").write_text(json.dumps(document))
    with pytest.raises(sealcast.SealcastError, match="does not verify"):
        sealcast.study(tmp_path / "cut.json")


def test_in_a_league_a_cutoff_and_periods_go_by_the_deadlines(tmp_path):
    bundle, table = ROOT / "tests/compat/released/0.1.0/demo.json.gz", tmp_path / "league.csv"
    cli.sealcast("export", bundle, "--csv", table)
    rows = pd.read_csv(table, parse_dates=["deadline", "resolved_at"])
    since = rows.deadline[len(rows) // 2] + pd.Timedelta(seconds=1)
    expected = ((rows.deadline >= since) & rows.outcome.astype(str).isin(["0", "1"])).sum()
    assert (rows.resolved_at >= since).sum() > (rows.deadline >= since).sum() >= expected > 0
    assert [sealcast.study(each, since=since).agents.predictions.sum() for each in (bundle, table)] == [
        expected
    ] * 2
    days = sealcast.study(bundle, period="day").dates.period
    assert set(days) == set(rows.deadline[rows.resolved_at.notna()].dt.strftime("%Y-%m-%d"))
    assert set(days) != set(rows.resolved_at.dropna().dt.strftime("%Y-%m-%d"))


def test_the_example_runs_on_real_data(data, tmp_path):
    command = [sys.executable, ROOT / "examples/study.py", data / "forecasts/llm_forecasts.csv", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(r"sequential_pipeline +\d+ +0\.\d+", printed)
    assert (tmp_path / "intervals.pdf").is_file()


def test_the_extras_are_optional(frame, tmp_path):
    frame.to_csv(tmp_path / "table.csv", index=False)
    script = """
import sys
sys.modules.update(pandas=None, matplotlib=None, pyarrow=None)
import sealcast
assert "numpy" not in sys.modules
print(len(sealcast.score("table.csv")), len(sealcast.study("table.csv").write("out")))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path, check=False
    )
    assert (done.stdout, ".[figures]" in done.stderr) == ("4 19\n", True), done.stderr


def test_the_table_by_date_leaves_out_undated_rows_and_says_so():
    dated = (("2026-03-02", 0.9), ("", 0.1), ("2026-03-01 23:00", 0.8), ("2026-03-01 01:00", 0.6))
    rows = [
        {"forecaster": "a", "question": at, "price": 0.5, "forecast": p, "outcome": 1, "resolved_at": day}
        for at, (day, p) in enumerate(dated)
    ]
    study = sealcast.study(rows)
    assert list(study.dates.period) == ["2026-03-01", "2026-03-02"]
    assert list(study.dates.brier) == pytest.approx([0.1, 0.01])
    assert "The table by date leaves out 1 prediction with no date." in study.warnings
