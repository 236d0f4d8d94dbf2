"""Answers to choices and numbers, and partial answers: from Python, from words and from a model."""

import json
import math
import random
from datetime import UTC, date, datetime
from statistics import NormalDist
from types import SimpleNamespace

import pytest

from sealcast import BadInput, Forecast, per_question, questions_in
from sealcast.agents.answers import leg_probabilities
from sealcast.agents.forecast import check_forecast, incoherences, reasons_text
from sealcast.agents.forecast_text import parse_answers, read_probabilities
from sealcast.agents.forecasters.loading import load_forecasters
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.worker import call_forecaster
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.questions import QuestionKind
from sealcast.venues.questions import OwnQuestion
from tests.support.agent_kit import CUTOFF, mixed_markets
from tests.support.chat_server import ChatServer, tool_call

SEEN = Observation.of(mixed_markets(), CUTOFF, live=True)
MARKETS = SEEN.markets
BINARY, CHOICE, NUMBER = questions_in(MARKETS)
OPTIONS, QUANTILES = {"Home": 0.6, "Draw": 0.3, "Away": 0.1}, {0.1: 10, 0.9: 30}
WHOLE = (7000, 6000, 3000, 1000, 1000, 5000, 9000)


def marks(forecast):
    return "".join(".x"[each] for each in forecast.answered)


@pytest.mark.parametrize(
    "answer",
    [
        [0.7, 0.6, 0.3, 0.1, 0.1, 0.5, 0.9],
        [0.7, OPTIONS, QUANTILES],
        [{"No": 0.3}, {" away": 0.1, "HOME": 0.6, "Draw": 0.3}, NormalDist(20, 10 / 1.2815515655)],
        [0.7, [0.6, 0.3, 0.1], {"at most 10": 0.1, "at most 30": 0.9, "At most 20": 0.5}],
        {"How many?": QUANTILES, CHOICE: OPTIONS, MARKETS[0].id: 0.7},
    ],
)
def test_every_form_gives_the_same_legs(answer):
    forecast = check_forecast(answer, MARKETS)
    assert (forecast.basis_points, forecast.fallbacks) == (WHOLE, ())


def test_a_lone_questions_answer_needs_no_list():
    assert check_forecast(OPTIONS, MARKETS[1:4]).basis_points == WHOLE[1:4]
    assert check_forecast(QUANTILES, MARKETS[4:]).basis_points == WHOLE[4:]


@pytest.mark.parametrize(
    ("answer", "points", "answered"),
    [
        ([0.7, None, None], (7000, 5000, 3000, 2400, 2500, 5000, 7500), "x......"),
        ({"Who wins?": {"Home": 0.5, "Away": 0.5}}, (6000, 5000, 0, 5000, 2500, 5000, 7500), ".xxx..."),
        ({"Who wins?": {"Home": 0.4, "Away": None}}, (6000, 4000, 3000, 2400, 2500, 5000, 7500), ".x....."),
        ([None] * 6 + [1], (6000, 5000, 3000, 2400, 2500, 5000, 10_000), "......x"),
    ],
)
def test_gaps_take_the_price_or_even_odds_and_are_marked(answer, points, answered):
    forecast = check_forecast(answer, MARKETS)
    assert (forecast.basis_points, marks(forecast)) == (points, answered)


def test_where_no_option_need_win_those_left_out_are_gaps():
    markets = Observation.of(mixed_markets(QuestionKind.AT_MOST_ONE_OF)[1:4], CUTOFF).markets
    forecast = check_forecast({"Draw": 0.2}, markets)
    assert (forecast.basis_points, marks(forecast)) == ((5000, 2000, 2400), ".x.")


@pytest.mark.parametrize(
    ("choice", "number", "complaint"),
    [
        ({"Home": 0.6, "Draw": 0.3}, None, r"markets 2 to 4 \('Who wins\?'\): the options add up to 0.9"),
        (OPTIONS | {"Away": 0.2}, None, "add up to 1.1"),
        ({"Home": 0.9, "Draw": 0.3, "Away": None}, None, "add up to 1.2"),
        ({"Hmoe": 1}, None, "'Hmoe' is not one of: Home, Draw, Away"),
        ({"Home": 0.5, "home": 0.5}, None, "given twice"),
        ({"Home": 60, "Away": 40}, None, "for 60%, write 0.6"),
        (NormalDist(), None, "only a question with thresholds"),
        (0.5, QUANTILES, "give a dict of its options"),
        (None, {0.1: 30, 0.9: 10}, "out of order"),
        (None, {10: 0.1, 20: 0.5, 30: 0.9}, "from 0 to 1; give quantiles"),
        (None, {0.5: 20}, "2 to 10,000 quantiles"),
        (None, {0.1: 1, 0.9: math.inf}, "inf in its quantiles"),
        (None, {"at most 10": 0.5, "at most 30": 0.4}, "falls from 0.5 to 0.4"),
        (None, SimpleNamespace(cdf=lambda at: 1 / at), "falls from 0.1 to 0.05"),
        (None, SimpleNamespace(cdf=lambda at: at), "its cdf at 10: 10 is not between"),
        (0.5, 0.5, "has 7 markets, but the forecast has 3"),
    ],
)
def test_what_cannot_be_meant_is_refused(choice, number, complaint):
    with pytest.raises(BadInput, match=complaint):
        check_forecast([0.5, choice, number], MARKETS)


def test_a_plain_list_is_signed_as_given_with_a_warning():
    forecast = check_forecast([0.5, 0.9, 0.9, 0.9, 0.1, 0.2, 0.3], MARKETS)
    assert forecast.basis_points[1:4] == (9000,) * 3
    [warning] = incoherences(forecast, MARKETS)
    assert "add up to 2.7" in warning


@pytest.mark.parametrize(
    ("quantiles", "expected"),
    [
        ({0.25: 15, 0.75: 25}, [0.25 / math.e, 0.5, 1 - 0.25 / math.e]),
        ({0: 15, 1: 25}, [0, 0.5, 1]),
        ({0.1: 20, 0.9: 20}, [0, 1, 1]),
        ({0.1: 0, 0.3: 20, 0.7: 20, 0.9: 40}, [0.2, 0.7, 0.8]),
    ],
)
def test_quantiles_are_joined_by_lines_with_exponential_tails(quantiles, expected):
    assert leg_probabilities(NUMBER, quantiles) == pytest.approx(expected)


def test_any_ordered_quantiles_give_rising_probabilities():
    draws = random.Random(1)
    for _ in range(500):
        levels = sorted(draws.sample(range(11), draws.randint(2, 6)))
        values = sorted(draws.randrange(0, 45, 5) for _ in levels)
        legs = leg_probabilities(NUMBER, {a / 10: b for a, b in zip(levels, values, strict=True)})
        assert 0 <= legs[0] <= legs[1] <= legs[2] <= 1


@pytest.mark.parametrize(
    "items",
    [
        ["70%", "Home=0.6, Draw = 30%;Away=.1", "10%=10,0.9=3e1"],
        [
            "0.7",
            {"Home": "60%", "Draw": "0.3", "Away": "0.1"},
            "at most 10=0.1,at most 20=50%,at most 30=0.9",
        ],
    ],
)
def test_typed_answers(items):
    assert check_forecast(parse_answers(items, MARKETS), MARKETS).basis_points == WHOLE


@pytest.mark.parametrize(
    ("items", "complaint"),
    [
        (["0.7", "Home=1"], "has 3 questions, but the forecast has 2"),
        (["0.7", "Home=likely", "skip"], "is not like Home=0.6"),
        (["0.7", "skip", "10%=1,0.1=2,0.9=3"], "given twice"),
        (["1", "Home=100%", "skip"], "ambiguous"),
    ],
)
def test_typed_mistakes(items, complaint):
    with pytest.raises(BadInput, match=complaint):
        parse_answers(items, MARKETS)


def test_typed_and_tabled_gaps(tmp_path):
    for words in ("0.7 skip SKIP", "0.7" + " skip" * 6):
        assert marks(check_forecast(parse_answers(words.split(), MARKETS), MARKETS)) == "x......"
    (path := tmp_path / "forecast.csv").write_text("market,probability\n1,\n3,0.5\n")
    assert marks(check_forecast(read_probabilities(path, 1, MARKETS, partial=True)[0], MARKETS)) == "..x...."


def test_a_table_names_options_and_thresholds_as_one_for_score_does(tmp_path):
    rows = [f"{BINARY.title};;;70%", f"{CHOICE.title};HOME;;0,6", f"{CHOICE.title};away;;0,4"]
    rows += [f"{NUMBER.title};;{leg}" for leg in ("30,0;0,9", "at most 20;0,5", "10;0,1")]
    (path := tmp_path / "forecast.csv").write_text("\n".join(["question;option;threshold;forecast", *rows]))
    forecast = check_forecast(read_probabilities(path, 1, MARKETS)[0], MARKETS)
    assert (forecast.basis_points, marks(forecast)) == ((7000, 6000, 0, 4000, 1000, 5000, 9000), "x" * 7)
    path.write_text("question,threshold,forecast\nWhen?,30/06/2027,0.8\nWhen?,31 Mar 2027,0.2\n")
    assert [*map(float, read_probabilities(path, 1, LAUNCH)[0])] == [0.2, 0.8]
    path.write_text("question,threshold,forecast\nWhen?,2027-04-01,0.8\n")
    with pytest.raises(BadInput, match=r"row 2: 'When\? 2027-04-01' is not a market of this round"):
        read_probabilities(path, 1, LAUNCH)


def test_a_row_never_goes_to_another_option_or_threshold_than_it_names(tmp_path):
    def read(text, markets):
        (path := tmp_path / "forecast.csv").write_text(text)
        return [*map(float, read_probabilities(path, 1, markets)[0])]

    assert read("option,p\nAway,0.1\nHome,0.6\nDraw,0.3", CHOICE.markets) == [0.6, 0.3, 0.1]
    assert read("threshold,p\n2027-06-30,0.8\n2027-03-31,0.2", LAUNCH) == [0.2, 0.8]
    assert read(f"question,option,p\n{BINARY.title},yes,0.7", BINARY.markets) == [0.7]
    for text, markets in (
        (f"question,option,p\n{BINARY.title},No,0.3", BINARY.markets),
        ("market,option,p\n1,Away,0.1\n2,Draw,0.3\n3,Home,0.6", CHOICE.markets),
        ("option,p\n,0.7\nAway,0.1\nDraw,0.3\nHome,0.6", MARKETS[:4]),
    ):
        with pytest.raises(BadInput, match="is not a market of this round"):
            read(text, markets)


def test_a_function_of_one_question_in_its_own_process(tmp_path, monkeypatch):
    (tmp_path / "each.py").write_text(
        "import sealcast\n\n@sealcast.per_question\nasync def forecast(question):\n"
        "    if question.kind == 'one-of':\n"
        "        return sealcast.Forecast({question.options[1]: 1}, 'A dull match.')\n"
        "    return None if question.kind == 'binary' else 1 / 0\n"
    )
    monkeypatch.chdir(tmp_path)
    forecast = load_forecasters("each:forecast")[0].forecast(SEEN, 120)
    assert (forecast.basis_points[:4], marks(forecast)) == ((6000, 0, 10_000, 0), ".xxx...")
    assert "ZeroDivisionError at each.py, line 7" in dict(forecast.fallbacks)[4]
    assert json.loads(forecast.reasoning)["markets"] == [{"market": 2, "reasoning": "A dull match."}]


def test_a_function_of_one_question_that_answers_none_or_badly_enters_nothing():
    with pytest.raises(ZeroDivisionError):
        call_forecaster(per_question(lambda question: 1 / 0), SEEN)
    with pytest.raises(BadInput, match=r"add up to 0\.5"):
        call_forecaster(per_question(lambda question: Forecast({question.options[0]: 0.5})), SEEN)
    with pytest.raises(AttributeError, match="per_question"):
        call_forecaster(lambda question: question.prices, SEEN)


def test_long_reasons_are_cut_to_fit():
    text = reasons_text(dict.fromkeys(range(128), "é" * 5000))
    assert len(text.encode()) <= MAX_REASONING
    assert len(json.loads(text)["markets"]) == 128


def ask_model(tmp_path, *steps):
    with ChatServer(*steps) as chat:
        (path := tmp_path / "models.toml").write_text(
            f'[models.one]\nbase_url = "{chat.url}"\nmodel = "m"\nparallel = 1'
        )
        return load_forecasters(str(path))[0].forecast(SEEN, 120), chat.requests


def test_a_model_is_asked_each_question_whole_and_repairs_a_bad_sum(tmp_path):
    lists = [{"probabilities": each} for each in ([0.6, 0.6, 0.1], [0.6, 0.3, 0.1], [0.1, 0.5, 0.9])]
    forecast, requests = ask_model(
        tmp_path, {"probability": 0.7}, tool_call("market_details", option="Draw"), *lists
    )
    assert (forecast.basis_points, forecast.fallbacks) == (WHOLE, ())
    assert "2. Draw (price 0.3)" in requests[1]["messages"][1]["content"]
    assert "Who wins? (Draw)" in requests[2]["messages"][-1]["content"]
    assert "add up to 1.3" in requests[3]["messages"][-1]["content"]
    unpriced = requests[4]["messages"]
    assert "price" not in unpriced[1]["content"]
    assert "market" not in json.dumps(unpriced)


def test_a_model_that_knows_only_yes_and_no_is_asked_leg_by_leg(tmp_path):
    forecast, _ = ask_model(tmp_path, {"probability": 0.3})
    assert (forecast.basis_points, forecast.fallbacks) == ((3000,) * 7, ())


DAYS = (date(2027, 3, 31), date(2027, 6, 30))
LAUNCH = Observation.of(
    OwnQuestion(question="When?", end=CUTOFF + 9, thresholds=DAYS).markets(
        "0x" + "1" * 40, "arena", 1, CUTOFF
    ),
    CUTOFF,
    live=True,
).markets
MIDWAY = datetime(2027, 5, 16, 11, 59, 59, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "answer",
    [
        {"by 2027-03-31": 0.2, "By 30 June 2027": 0.8},
        {DAYS[0]: 0.2, "2027-06-30": 0.8},
        {0.2: DAYS[0], 0.8: "June 30, 2027"},
        {0.1: datetime(2027, 3, 16, 20), 0.5: MIDWAY, 0.8: "2027-06-30T23:59:59Z"},
        NormalDist(MIDWAY, 45.5 * 86_400 / NormalDist().inv_cdf(0.8)),
        parse_answers(["20%=2027-03-31,80%=2027-06-30"], LAUNCH)[0],
        parse_answers(["20%=31/03/2027,80%=30 June 2027"], LAUNCH)[0],
        parse_answers(["20%=March 31, 2027, 80%=30-Jun-2027"], LAUNCH)[0],
        parse_answers(["2027-03-31=20%,2027-06-30=0.8"], LAUNCH)[0],
    ],
)
def test_a_date_question_is_answered_in_dates(answer):
    assert check_forecast([answer], LAUNCH).basis_points == (2000, 8000)


def test_a_date_question_shows_its_days_and_refuses_numbers():
    (question,) = questions_in(LAUNCH)
    assert question.dates == DAYS
    assert [market.question for market in LAUNCH] == ["When? (by 2027-03-31)", "When? (by 2027-06-30)"]
    with pytest.raises(BadInput, match="'12' in its quantiles is not a date"):
        check_forecast([{0.1: 12, 0.9: 31}], LAUNCH)
