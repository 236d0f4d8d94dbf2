"""Tables of options and thresholds, with no price, with updates, and with forecasts filled in."""

import csv
import itertools
from dataclasses import replace

import numpy as np
import pytest

from sealcast.errors import BadInput
from sealcast.protocol.questions import QuestionKind
from sealcast.scoring.board import build_board
from sealcast.scoring.compare import compare
from sealcast.scoring.forecasts import forecasts_from
from sealcast.scoring.predictions import Questions
from sealcast.scoring.ranking import Ranking
from sealcast.scoring.report import agent_report
from sealcast.scoring.tabulate import tabulate
from sealcast.scoring.totals import score
from tests.support.cli import sealcast
from tests.support.forecasts import football, predictions


def read(text):
    return forecasts_from(csv.DictReader(text.split()))


def only_row(forecasts):
    (row,) = build_board(tabulate(forecasts)).agents
    return row


def ten_places(value):
    return pytest.approx(value, abs=5e-11)


@pytest.mark.parametrize("names_the_answer", [True, False])
def test_football_as_options(data, names_the_answer):
    forecasts = forecasts_from(football(data, "option", names_the_answer))
    row = only_row(forecasts)
    assert (row.questions, row.predictions, row.answered, forecasts.notes) == (1312, 3936, 3936, [])
    assert (row.question_brier, row.question_alpha) == ten_places((0.5824587385, -0.0054290075))
    assert row.brier == pytest.approx(row.question_brier / 3)
    assert 3 * row.clustered_standard_error == ten_places(0.0023372562)
    assert (row.later_alpha, row.later_standard_error) == ten_places((-0.0051418348, 0.0002619297))


@pytest.mark.parametrize("names_the_answer", [True, False])
def test_football_as_thresholds(data, names_the_answer):
    row = only_row(forecasts_from(football(data, "threshold", names_the_answer)))
    assert row.question_brier == ten_places(0.3954259079)
    assert row.question_brier + row.question_alpha == ten_places(0.3901876326)


@pytest.mark.parametrize("kind", [kind for kind in QuestionKind if kind is not QuestionKind.BINARY])
@pytest.mark.parametrize("dropped", [0, 1])
def test_a_questions_stake_is_half_the_range_of_its_alpha(kind, dropped):
    random = np.random.default_rng(1)
    possible = np.triu(np.ones((5, 4))) if kind is QuestionKind.THRESHOLDS else np.eye(5, 4)
    possible = possible[:4] if kind is QuestionKind.ONE_OF and not dropped else possible
    for _ in range(40):
        forecast, price, shuffled = random.random(4), random.random(4), random.permutation(4)
        table = replace(
            predictions([forecast, price], price, False, question=0, leg=np.arange(4)),
            questions=Questions([kind], np.array([4 + dropped])),
        ).take(np.append(shuffled + 4, shuffled))
        alphas = ((price - possible) ** 2 - (forecast - possible) ** 2).sum(axis=1)
        assert score(table).stake[4:].sum() == pytest.approx(np.ptp(alphas) / 2)
        assert score(table, Ranking.V1).stake.sum() == pytest.approx(np.abs(forecast - price).sum())


OPTIONS = "forecaster,question,option,forecast,outcome "
THRESHOLDS = "forecaster,question,threshold,forecast,outcome "


@pytest.mark.parametrize(
    ("rows", "outcomes"),
    [
        (OPTIONS + "a,q,Red,.7,red a,q,Blue,.3,RED", "10"),
        (OPTIONS + "a,q,Red,.7, a,q,Blue,.3,Blue", "01"),
        (OPTIONS + "a,q,Red,.7,1 a,q,Blue,.3,", "10"),
        (OPTIONS + "a,q,Yes,.7,no a,q,No,.3,yes", "01"),
        (OPTIONS + "a,q,Yes,.7,No a,q,No,.3,No", "01"),
        (OPTIONS + "a,q,0,.2,1 a,q,1,.3,1 a,q,2,.5,1", "010"),
        (OPTIONS + "a,q,1,.2,0 a,q,X,.3,1 a,q,2,.5,0", "010"),
        (OPTIONS + "a,q,Red,.2,0 a,q,Blue,.3,0 a,plain,,.5,1", "001"),
        (OPTIONS + "a,q,None,.7,None a,q,Some,.3,None", "10"),
        (THRESHOLDS + "a,q,2.5%,.2,3% a,q,3%,.6,3% a,q,3.5%,.9,3%", "011"),
        (THRESHOLDS + "a,q,0,.2,1 a,q,1,.6,1 a,r,0,.2,0 a,r,1,.6,0 a,s,0,.2,4 a,s,1,.6,4", "011100"),
        (THRESHOLDS + "a,q,10,.6,1 a,q,-5,.2,0 a,r,10,.6,0 a,r,-5,.2,0", "1000"),
    ],
)
def test_ways_to_write_an_outcome(rows, outcomes):
    assert "".join(row.outcome.value for row in read(rows)) == outcomes


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (OPTIONS + "a,q,Red,.7,1 a,q,Blue,.3,1", "row 2: two winners for the question 'q'"),
        (OPTIONS + "a,q,Red,.7,Red b,q,Blue,.3,Blue", "row 2: two winners .* Blue here, and Red in row 1"),
        (OPTIONS + "a,q,Red,.7,Rde a,q,Blue,.3,Rde", "row 1: outcome 'Rde' is not .* Blue, Red"),
        (OPTIONS + "a,q,Red,.7,1 a,q,red,.3,1", "row 2: duplicate of row 1"),
        (OPTIONS + "a,q,Red,.7,1 b,q,Red,.3,0", "row 2: two outcomes for 'Red'"),
        (THRESHOLDS + "a,q,1,.2,1 a,q,2,.6,0", "the number is 'at most 1', but not 'at most 2'"),
        (THRESHOLDS + "a,q,1,.2,7 a,q,2,.6,8", "row 2: two numbers"),
        (THRESHOLDS + "a,q,few,.2,7", "row 1: threshold 'few' is not a number"),
        ("forecaster,question,option,threshold,forecast,outcome a,q,x,1,.5,1", "not both"),
        ("forecaster,question,option,threshold,forecast,outcome a,q,x,,.5,1 a,q,,1,.5,1", "has both"),
        ("forecaster,question,price,forecast,outcome a,q,.5,.5,1 a,r,,.5,1", "row 2: market_price is empty"),
    ],
)
def test_refusals(rows, message):
    with pytest.raises(BadInput, match=message):
        read(rows)


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        (OPTIONS + "a,q,x,.7,x a,q,y,.4,x b,q,x,.5,x b,q,y,.49,x", "1 answer has options that do not add up"),
        (THRESHOLDS + "a,q,2,.3,5 a,q,1,.6,5", "1 answer has thresholds out of order"),
        ("forecaster,question,forecast,outcome,CommunityPrediction a,q,.5,1,.4", "--columns market_price="),
        ("forecaster,question,forecast,outcome,Options a,q,.5,1,x", "'Options' is not read"),
    ],
)
def test_notes(rows, note):
    assert any(note in each for each in read(rows).notes)


def test_ids_may_name_the_questions_or_their_legs():
    by_leg = read("forecaster,market,question,option,forecast,outcome a,m1,q,x,.7,1 a,m2,q,y,.3,0")
    assert (only_row(by_leg).questions, [row.condition_id for row in by_leg]) == (1, ["m1", "m2"])
    rows = [f"a,{id_},Who?,{option},.5,x" for id_, option in itertools.product("12", "xy")]
    assert (
        only_row(read(" ".join(["agent,question_id,question,option,forecast,outcome", *rows]))).questions == 2
    )


@pytest.mark.parametrize("titles", [["Who?"] * 4, ["x?", "y?"] * 2, ["1", "2", "3", "4"], [""] * 4])
def test_legs_with_ids_of_their_own_are_grouped_within_their_events(titles):
    legs = zip(titles, "EEFF", "xyxy", "1001", strict=True)
    rows = [f"a,m{n},{title},{event},{option},.5,{won}" for n, (title, event, option, won) in enumerate(legs)]
    assert (
        only_row(read(" ".join(["agent,market,title,event,option,forecast,outcome", *rows]))).questions == 2
    )


def test_one_that_answered_nothing_is_not_the_better_forecaster():
    table = predictions([[0.5] * 200, [0.1] * 200], 0.5, True, answered=[[0], [1]])
    assert compare(table, "a0", "a1")["better"] is None
    assert compare(replace(table, answered=None), "a0", "a1")["better"] == "first"


def test_even_odds_of_each_kind_of_question():
    rows = "a,q,x,,.5,x a,q,y,,.3,x a,q,z,,.1,x a,q,w,,.1,x a,n,,9,.9,5 a,n,,1,.1,5 a,n,,4,.5,5 a,b,,,.5,1"
    forecasts = read(f"forecaster,question,option,threshold,forecast,outcome {rows}")
    assert [float(row.market_price) for row in forecasts] == [0.25] * 4 + [0.75, 0.25, 0.5, 0.5]


def test_leaving_out_the_winner_gains_nothing():
    forecasts = read(OPTIONS + "a,q,x,.5,x a,q,y,.5,x b,q,y,0,x")
    b = build_board(tabulate(forecasts)).standing(1)
    assert (b.predictions, b.answered, b.filled_in, b.question_brier) == (2, 1, 1, 0.25)
    assert "filled in 1 option or threshold" in forecasts.notes[-1]


def test_the_last_update_counts_wherever_its_row_stands():
    header = "forecaster,question,forecast,outcome,time "
    forecasts = read(header + "a,q,.9,1,2026-01-03 a,q,.2,1,2026-01-01 a,q,.3,1,2026-01-01")
    assert only_row(forecasts).brier == pytest.approx(0.01)
    assert "left out 2 earlier ones" in forecasts.notes[0]
    for time in ("2026-01-03", ""):
        with pytest.raises(BadInput, match="row 2: duplicate of row 1"):
            read(header + f"a,q,.9,1,2026-01-03 a,q,.2,1,{time}")


def crashing_table():
    rows = [
        f"crashed,q{n},.6,,{n % 2},no poor,q{n},.6,{'.9' if n < 4 else '.5'},{n % 2},{n < 4}"
        for n in range(6)
    ]
    return tabulate(read(" ".join(["forecaster,question,price,forecast,outcome,answered", *rows])))


def test_one_that_answered_nothing_has_no_rank_unless_that_is_only_its_own_word():
    poor, crashed = build_board(crashing_table()).agents
    assert (poor.rank, poor.answered, poor.filled_in) == (1, 4, 2)
    assert (crashed.rank, crashed.rank_score, crashed.qualified, crashed.alpha) == (None, None, False, 0)
    assert build_board(replace(crashing_table(), is_self_reported=True)).agents[0].name == "crashed"


def test_calibration_and_diagnosis_use_the_answered():
    board = build_board(crashing_table())
    poor, crashed = agent_report(board, "poor"), agent_report(board, "crashed")
    assert [(each["forecast"], each["predictions"]) for each in poor["reliability_diagram"]["agent"]] == [
        (0.9, 4)
    ]
    assert sum(poor["alpha_split"]["corp"].values()) == pytest.approx(poor["alpha"])
    assert "4 answers in 4 rounds" in poor["diagnosis"]
    assert crashed["diagnosis"].startswith("Answered nothing")


def test_later_alpha_needs_no_outcome_and_does_not_rank():
    rows = "a,q,.5,.8,,.7 b,q,.5,.4,,.7 a,r,.5,.1,1, b,r,.5,.9,1, a,v,.5,.9,void,.1"
    b, a = build_board(tabulate(read(f"agent,question,price,forecast,outcome,later_price {rows}"))).agents
    assert (a.name, a.later_questions, a.later_alpha, b.later_alpha) == pytest.approx(("a", 1, 0.03, -0.05))


def write(tmp_path, *lines):
    (path := tmp_path / "forecasts.csv").write_text("\n".join(lines))
    return path


def test_a_journal_with_no_prices_never_says_market(tmp_path):
    path = write(
        tmp_path,
        "Question title,Multiple choice option,Forecast created by,Forecast (scale = 0-1),"
        "Forecast created at,Resolution,Resolved at",
        "Is the roof done?,,Bo,0.6,2024-03-01 03:50:4,YES,2024-06-20 10:12:2",
        "Is the roof done?,,Bo,0.8,2024-04-01 09:00:10,YES,2024-06-20 10:12:2",
        "Is it hailing?,,Bo,0.4,2024-03-02 11:00:30,NO,2024-06-02 08:00:15",
        "Is it hailing?,,Cy,0.1,2024-03-02 11:00:30,NO,2024-06-02 08:00:15",
        "Is the road open?,,Bo,0.5,2024-03-03 12:00:30,AMBIGUOUS,2024-06-02 08:00:25",
    )
    board = sealcast("score", path, "--json").json
    assert (board["agents"][0]["brier"], board["left_out"]["void"]) == (pytest.approx(0.1), 1)
    assert board["baseline"] == "even odds"
    for words in (("score", path), ("score", path, "--agent", "Bo"), ("compare", "Bo", "Cy", path)):
        result = sealcast(*words)
        assert "market" not in (result.out + result.err).replace(str(path), "").lower()


def test_other_systems_names_and_columns_by_hand(tmp_path):
    rows = ("E,E-1,1,m,0.9,81,80", "E,E-2,0,m,0.2,41,40", "F,F-1,0,m,0.1,31,30", "F,F-2,push,m,0.3,11,10")
    path = write(
        tmp_path, "event_ticker,market_ticker,outcome,predictor_name,model_prob_yes,yes_ask,last_price", *rows
    )
    board = sealcast("score", path, "--json").json
    assert (board["rounds"], board["left_out"]["void"]) == (2, 1)
    assert board["agents"][0]["market_brier"] == pytest.approx((0.04 + 0.16 + 0.09) / 3)
    asked = sealcast("score", path, "--json", "--columns", "market_price=yes_ask").json
    assert asked["agents"][0]["market_brier"] == pytest.approx((0.19**2 + 0.41**2 + 0.31**2) / 3)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "a Git LFS pointer"),
        ("../sets/2025-03-02-llm.json", "the text of a link"),
        ("https://example.org/forecasts.csv\n", "only a link"),
        ("<!DOCTYPE html>\n<html>", "a web page"),
    ],
)
def test_a_stand_in_for_a_file_is_named(tmp_path, text, kind):
    assert kind in sealcast("score", write(tmp_path, text)).err
