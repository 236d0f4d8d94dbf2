import csv
import io
import sys

import pytest

from sealcast.cli.main import main
from tests.support.cli import sealcast
from tests.support.forecasts import HEADER


@pytest.fixture
def file(tmp_path):
    def write(*lines):
        path = tmp_path / "forecasts.csv"
        path.write_text("\n".join(lines) + "\n")
        return path

    return write


def test_the_published_leaderboard_is_reproduced(data):
    agents = sealcast("score", data / "forecasts/llm_forecasts.csv", "--json").json["agents"]
    with (data / "forecasts/published_leaderboard.csv").open() as published:
        expected = list(csv.DictReader(published))
    for agent, row in zip(agents, expected, strict=True):
        assert (agent["name"], agent["predictions"]) == (row["config"], int(row["n"]))
        ours = [round(agent[name], 6) for name in ("brier", "alpha", "standard_error")]
        assert ours == [float(row[name]) for name in ("brier", "alpha", "alpha_sem")]


def test_the_three_formats_show_one_board(data):
    words = ("score", data / "forecasts/llm_forecasts.csv", "--window", "3m", "--category", "Crypto")
    board, text, sheet = sealcast(*words, "--json").json, sealcast(*words).out, sealcast(*words, "--csv")
    rows = list(csv.DictReader(io.StringIO(sheet.out)))
    assert [float(row["alpha"]) for row in rows] == [agent["alpha"] for agent in board["agents"]]
    assert 0 < board["predictions"] < 85
    assert f"{board['agents'][0]['rank_score']:+.4f}" in text
    for rule in board["ranking"]["rules"]:
        assert rule in " ".join(text.split())
        assert rule in sheet.err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_is_left_showing_the_board_and_not_its_rules(data, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    main(["score", str(data / "forecasts/llm_forecasts.csv")])
    text = capsys.readouterr().out
    assert (text.index("does not prove") < text.index("consensus_alignment")) == is_terminal
    assert text.count("Ranking contract") == 1


def test_one_agent(data):
    words = ("score", data / "forecasts/llm_forecasts.csv", "--agent", "consensus_alignment")
    assert "Tracks the market and adds noise." in sealcast(*words).out
    assert len(sealcast(*words, "--csv").out.splitlines()) == 101
    mistyped = sealcast(*words[:-1], "consensus_alignmnt")
    assert (mistyped.code, "did you mean 'consensus_alignment'" in mistyped.err) == (2, True)


def test_other_names_and_spellings_at_full_precision(file):
    path = file("Agent;Market;Price;Probability;Outcome", "a;m1;0,123456789;75%;YES", "a;m2;50%;0,25;false")
    (agent,) = sealcast("score", path, "--json").json["agents"]
    assert agent["brier"] == 0.0625
    assert agent["market_brier"] == pytest.approx((0.876543211**2 + 0.25) / 2, abs=1e-15)


def test_pending_and_void_rows_are_left_out_and_counted(file):
    path = file(HEADER, "a,m1,0.5,0.6,1", "a,m2,0.5,0.6,", "a,m3,,,void", "b,m2,0.5,0.6,")
    board = sealcast("score", path, "--json").json
    assert board["left_out"] == {"pending": 2, "void": 1}
    assert [(each["predictions"], each["rounds_pending"]) for each in board["agents"]] == [(1, 1), (0, 1)]
    assert "1 round pending (m2). Predictions left out: 2 pending, 1 void." in sealcast("score", path).out
    assert "No scored prediction yet" in sealcast("score", path, "--agent", "b").out


def test_a_blank_beside_a_known_outcome_is_pointed_out(file):
    result = sealcast("score", file(HEADER, "a,m1,0.5,0.6,1", "b,m1,0.5,0.1,"))
    assert "whose market has an outcome in other rows (first: row 3)" in result.err


def test_each_event_or_else_each_market_is_a_round(file):
    rows = ("a,m1,0.5,0.6,1,e", "a,m2,0.5,0.6,1,e", "a,m3,0.5,0.6,1,", "b,m1,0.5,0.6,1,")
    assert sealcast("score", file(f"{HEADER},event", *rows), "--json").json["rounds"] == 2
    assert sealcast("score", file(f"{HEADER},remark", *rows), "--json").json["rounds"] == 3


def test_a_market_that_spans_rounds_is_one_event(file):
    def width(second_market):
        others = (f"a,other{number},0.5,0.5,1,3" for number in range(5))  # or both intervals are clipped
        path = file(f"{HEADER},round", "a,m1,0.5,0.6,1,1", f"a,{second_market},0.5,0.6,1,2", *others)
        (agent,) = sealcast("score", path, "--json").json["agents"]
        return agent["alpha_high"] - agent["alpha_low"]

    assert width("m1") > width("m2")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,0xab,0.5,1.2,1", "row 3: forecast '1.2' is not between 0 and 1"),
        ("a,0xAB,0.5,0.7,1", "row 3: duplicate of row 2"),
        ("b,0xab,0.5,0.7,no", "row 3: two outcomes for the market '0xab': NO here, and YES in row 2"),
        ("b,0xab,0.5,NaN,1", "row 3: forecast is empty or not a number"),
        ("b,0xab,0.5,0.7,0.8", "row 3: outcome '0.8' is not one of: yes, no, void, pending"),
        (",0xab,0.5,0.7,1", "row 3: forecaster is empty"),
    ],
)
def test_bad_rows_are_refused_by_number(file, row, message):
    result = sealcast("score", file(HEADER, "a,0xab,0.5,0.6,1", row), "--json")
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_windows_go_back_from_the_latest_row(file):
    rows = ("a,m1,0.5,0.6,1,2020-01-01", "a,m2,0.5,0.6,1,2020-01-05", "a,m3,0.5,0.6,1,2020-01-09")
    for column in ("resolved_at", "forecast_time"):
        result = sealcast("score", file(f"{HEADER},{column}", *rows), "--window", "7d", "--json")
        assert (result.json["predictions"], result.json["as_of"]) == (2, "2020-01-09T00:00:00Z")
    assert "goes by forecast_time" in result.err
    assert "resolution time" in sealcast("score", file(f"{HEADER},remark", *rows), "--window", "7d").err


def test_an_ambiguous_date_matters_only_to_a_window(file):
    path = file(f"{HEADER},resolved_at", "a,m1,0.5,0.6,1,01/02/2026")
    assert (sealcast("score", path).code, sealcast("score", path, "--window", "7d").code) == (0, 2)


def test_a_question_in_an_unknown_encoding_does_not_stop_the_scores(tmp_path):
    path = tmp_path / "forecasts.csv"
    path.write_bytes(f"{HEADER},question\na,m1,0.5,0.6,1,明日は雨ですか".encode("shift_jis"))
    guessed, named = sealcast("score", path), sealcast("score", path, "--encoding", "shift_jis")
    assert (guessed.code, guessed.out, named.err) == (0, named.out, "")


def test_a_newer_export_is_refused(file):
    assert "newer version" in sealcast("score", file(f"{HEADER},sealcast_format", "a,m,0.5,0.6,1,2")).err


def test_names_stay_text(file):
    path = file(HEADER, "=cmd()\x1b[2J,m1,0.5,0.6,1")
    assert "\x1b" not in sealcast("score", path).out
    assert "\"'=cmd()" in sealcast("score", path, "--csv").out


def test_power():
    result = sealcast("power", "--alpha", "0.02", "--json").json
    assert (result["predictions"], result["rounds"]) == (348, 50)
    assert 348 < result["board_interval"]["predictions"] < result["beats_market"]["predictions"]
    assert (
        "1,392 predictions, 140 rounds of 10" in sealcast("power", "--alpha", "0.01", "--markets", "10").out
    )


@pytest.mark.parametrize(
    "words", ["0", "-0.1", "nan", "2", "0.02 --power 80", "0.02 --level 0", "0.02 --distance 0"]
)
def test_power_refuses_nonsense(words):
    assert sealcast("power", "--alpha", *words.split()).code == 2


def test_updates_whose_times_cannot_be_read_are_refused_for_that_reason(tmp_path):
    rows = "forecaster,question,forecast,outcome,date\nann,q,0.6,1,01/02/2026\nann,q,0.7,1,01/03/2026\n"
    (path := tmp_path / "updates.csv").write_text(rows)
    result = sealcast("score", path)
    assert result.code == 2 and "could have its day or its month first" in result.err
