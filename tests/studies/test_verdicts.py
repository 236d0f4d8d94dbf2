"""A study's worst misses, its recalibration and its gates."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from statsmodels.api import Logit, add_constant

import sealcast
from sealcast.protocol.questions import QuestionKind
from sealcast.scoring.combining import recalibrated
from tests.support import cli

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def frame():
    """One question a day, ten a round. `bold` triples the true log-odds, and `twin` is `good` with noise."""
    random, days = np.random.default_rng(5), np.arange(600)
    truth = random.uniform(0.05, 0.95, 600)
    asked = pd.DataFrame(
        {
            "question": [f"q{day}" for day in days],
            "round": days // 10,
            "resolved_at": pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D"),
            "price": expit(logit(truth) + 0.3 * random.standard_normal(600)),
            "outcome": (random.random(600) < truth).astype(int),
        }
    )
    noise = 0.05 * random.standard_normal(600)
    given = {"good": truth, "bold": expit(3 * logit(truth) + 0.5), "twin": expit(logit(truth) + noise)}
    return pd.concat(
        [
            asked.assign(forecaster=name, forecast=forecast, reasoning=f"{name} on " + asked.question)
            for name, forecast in given.items()
        ],
        ignore_index=True,
    )


def run(frame, tmp_path, *words):
    frame.to_csv(tmp_path / "table.csv", index=False)
    return cli.sealcast("study", tmp_path / "table.csv", *words)


def test_misses_are_an_agents_own_worst_questions_with_its_reasoning(frame, tmp_path):
    bold = frame[frame.forecaster == "bold"]
    alphas = ((bold.price - bold.outcome) ** 2 - (bold.forecast - bold.outcome) ** 2).sort_values()
    marked = frame.assign(answered=frame.index != alphas.index[0])
    misses = sealcast.study(marked, agents=["bold", "twin"]).misses.query("name == 'bold'")
    worst = bold.loc[alphas.index[1:6]]
    assert list(misses.question) == list(worst.question) and list(misses.reasoning) == list(worst.reasoning)
    assert list(misses.alpha) == pytest.approx(list(alphas[1:6]))
    assert worst.reasoning.iloc[0] in run(marked, tmp_path).out


def test_a_choice_is_one_miss_shown_by_the_option_that_lost_most():
    legs = (("Home", 0.5, 0.1, 1), ("Draw", 0.3, 0.3, 0), ("Away", 0.2, 0.6, 0))
    rows = [
        {"forecaster": "a", "question": "Who?", "option": name, "price": price, "forecast": p, "outcome": won}
        for name, price, p, won in legs
    ]
    [miss] = sealcast.study(rows).misses.to_dict("records")
    assert (miss["question"], miss["leg"], miss["alpha"]) == ("Who?", "Home", pytest.approx(-0.56 - 0.32))
    assert (miss["forecast"], miss["baseline"]) == (0.1, 0.5) and miss["happened"] is True


def test_the_recalibration_is_fitted_on_the_earlier_half_and_judged_on_the_later(frame):
    row = sealcast.study(frame).recalibration.set_index("name").loc["bold"]
    bold = frame[frame.forecaster == "bold"]
    x, outcome = logit(bold.forecast.clip(0.001, 0.999)).to_numpy(), bold.outcome.to_numpy()
    intercept, slope = Logit(outcome[:300], add_constant(x[:300])).fit(disp=0).params
    pasted = tomllib.loads(row.config)["calibration"]
    assert pasted.pop("fitted_until") == bold.resolved_at.iloc[299].date()
    assert pasted == {"slope": round(slope, 3), "intercept": round(intercept, 3)}
    after = expit(pasted["intercept"] + pasted["slope"] * x)
    gains = (bold.forecast.to_numpy() - outcome) ** 2 - (after - outcome) ** 2
    assert (row.fitted_on, row.tested_on, row.gain) == (300, 300, pytest.approx(gains[300:].mean()))
    assert row.gain > 0


def test_the_gain_on_choices_is_what_an_agent_with_that_line_would_get():
    random = np.random.default_rng(3)
    given = random.dirichlet([1, 1, 1], 40)
    won = np.eye(3)[random.integers(0, 3, 40)]
    rows = [
        {"forecaster": "a", "question": f"q{day}", "option": "xyz"[leg], "resolved_at": f"{1980 + day}-01-01"}
        | {"forecast": given[day, leg], "outcome": int(won[day, leg])}
        for day in range(40)
        for leg in range(3)
    ]
    [row] = sealcast.study(rows).recalibration.to_dict("records")
    after = np.array(
        [recalibrated(QuestionKind.ONE_OF, each, row["slope"], row["intercept"]) for each in given]
    )
    assert row["gain"] == pytest.approx(((given - won) ** 2 - (after - won) ** 2)[20:].mean())


def test_no_gain_is_claimed_on_what_the_fit_has_seen(frame):
    bold = frame[frame.forecaster == "bold"]
    again = bold.assign(round=bold["round"] + 100, resolved_at=bold.resolved_at + pd.Timedelta(days=600))
    for rows in (pd.concat([bold, again]), bold.drop(columns="resolved_at")):
        [row] = sealcast.study(rows).recalibration.to_dict("records")
        assert (row["fitted_on"], row["tested_on"], row["gain"]) == (600, 0, None)
    assert row["config"].endswith('fitted_until = "unknown"}')


def test_forecasts_that_settle_no_slope_get_no_recalibration(frame):
    assert sealcast.study(frame.assign(forecast=0.5)).recalibration.empty
    assert sealcast.study(frame.assign(forecast=0.2 + 0.6 * frame.outcome)).recalibration.empty


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("--require-better good bold", 0),
        ("--require-better bold good", 1),
        ("--require-better good twin", 1),
        ("--require-better twin good", 1),
        ("--require-no-worse good twin --require-no-worse twin good --require-no-worse good bold", 0),
        ("--require-better good bold --require-no-worse bold good", 1),
        ("--require-better good good", 2),
        ("--require-no-worse god bold", 2),
    ],
)
def test_gates(frame, tmp_path, words, code):
    result = run(frame, tmp_path, *words.split(), "--json")
    assert result.code == code
    assert code == 2 or all(gate["passed"] for gate in result.json["gates"]) == (code == 0)


def test_a_gate_that_could_not_fail_does_not_pass(frame, tmp_path):
    one_round = run(frame.assign(round=1), tmp_path, "--require-no-worse", "bold", "good")
    assert one_round.code == 2 and "--cluster event" in one_round.err
    silent = frame.assign(answered=frame.forecaster != "bold")
    assert run(silent, tmp_path, "--require-no-worse", "bold", "good").code == 2
    assert run(silent, tmp_path, "--require-better", "bold", "good").code == 1
    always = frame.assign(outcome=1, forecast=np.where(frame.forecaster == "good", 0.9, 0.6))
    assert run(always, tmp_path, "--require-no-worse", "bold", "good").code == 1
    assert run(always, tmp_path, "--require-better", "good", "bold").code == 0


def test_one_shared_event_cannot_be_tested_however_often_it_is_asked(tmp_path):
    again = pd.DataFrame(
        {"round": n, "question": "q", "event": "e", "forecaster": name, "forecast": level - n / 1000}
        for n in range(8)
        for name, level in (("good", 0.9), ("bad", 0.6))
    ).assign(price=0.5, outcome=1)
    result = run(again, tmp_path, "--require-better", "good", "bad", "--json")
    [gate] = result.json["gates"]
    assert (result.code, gate["p_value"]) == (1, None) and "share only one event" in gate["verdict"]
    assert run(again, tmp_path, "--require-no-worse", "good", "bad").code == 2


@pytest.mark.parametrize("is_set", [False, True])
def test_answered_only_is_suggested_only_when_it_is_not_set(is_set):
    legs = pd.DataFrame(
        {"question": f"q{n}", "option": option, "outcome": int(option == "x"), "answered": option == "x"}
        for n in range(3)
        for option in "xy"
    ).assign(forecaster="a", forecast=0.5, price=0.5)
    [warning] = [each for each in sealcast.study(legs, answered_only=is_set).warnings if "filled in" in each]
    assert ("--answered-only" in warning) != is_set


def test_asking_the_same_events_again_does_not_pass_a_gate(frame, tmp_path):
    """A lead on ten events is within luck, however many rounds repeat it."""
    once = frame[frame["round"] == 1].assign(event=lambda rows: rows.question)
    again = pd.concat([once.assign(round=n, forecast=once.forecast * (1 - n / 1000)) for n in range(8)])
    [pair] = sealcast.study(again, agents=["good", "twin"]).pairs.to_dict("records")
    words = ("--require-better", pair["a"], pair["b"], "--json")
    [gate] = run(again, tmp_path, *words).json["gates"]
    [by_event] = run(again, tmp_path, *words, "--cluster", "event").json["gates"]
    assert pair["p_value"] < 0.001 and not gate["passed"] and "by event" in gate["verdict"]
    assert (gate["low"], gate["p_value"]) == (by_event["low"], by_event["p_value"])
    assert gate["cluster"] == "event"


@pytest.mark.parametrize(("cluster", "shown"), [("round", "round"), ("event", "question")])
def test_each_interval_says_how_it_was_clustered(frame, tmp_path, monkeypatch, cluster, shown):
    monkeypatch.setattr("sealcast.studies.files.can_draw", lambda: False)
    words = ("--cluster", cluster, "--require-better", "good", "bold", "--out", tmp_path / "out")
    assert f" by {shown}, over" in run(frame, tmp_path, *words).out
    for name in ("agents", "pairs", "dates", "recalibration"):
        assert f"95\\% CI by {shown}" in (tmp_path / f"out/{name}.tex").read_text()
        assert set(pd.read_csv(tmp_path / f"out/{name}.csv").cluster) == {cluster}


def test_an_unknown_agent_gets_some_of_the_names(frame, tmp_path):
    many = pd.concat(frame[:2].assign(forecaster=f"m{n:02}") for n in range(12))
    error = run(many, tmp_path, "--require-better", "qwen2.5", "m00").err
    assert "the agents are 'm00', 'm01'," in error and "'m09' and 2 more" in error
