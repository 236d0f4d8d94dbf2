from pathlib import Path

import pytest

from sealcast.errors import BadInput
from sealcast.protocol.types import MarketStatus
from sealcast.support.times import parse_span, span_text
from sealcast.venues.questions import read_questions

EXAMPLES = Path(__file__).parents[2] / "examples" / "league"
CLEAN = "question,prior,end,outcome\nRain?,0.65,2027-01-31T12:00:00Z,yes\nSnow?,0.1,7d,\n"


def read(tmp_path, text, name="questions.csv"):
    (tmp_path / name).write_text(text)
    return read_questions(tmp_path / name)[0]


def test_a_table(tmp_path):
    rain, snow = read(tmp_path, CLEAN)
    assert (rain.prior, rain.end, rain.outcome) == (0.65, 1_801_396_800, MarketStatus.YES)
    assert (snow.market("0x" + "1" * 40, "arena", 1, 1000).end, snow.outcome) == (
        1000 + 7 * 86_400,
        MarketStatus.OPEN,
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            "Quiz\n\nQuestion;Prior;Ends;Result\r\nRain?;65%;31.01.2027 12:00;Y\r\nSnow?;0,1;1 week;\r\n",
        ),
        (
            "a.toml",
            '[[question]]\ntext = "Rain?"\nprior = 0.65\nend = 2027-01-31T13:00:00+01:00\noutcome = true\n'
            '[[question]]\nquestion = "Snow?"\nprior = "10%"\nend = "7d"\n',
        ),
    ],
)
def test_other_spellings_read_the_same(tmp_path, name, text):
    assert read(tmp_path, text, name) == read(tmp_path, CLEAN)


def test_a_question_keeps_its_id_as_its_prior_and_outcome_change_but_not_across_leagues(tmp_path):
    before, after = (
        read(tmp_path, CLEAN)[0],
        read(tmp_path, CLEAN.replace("0.65", "0.2").replace("yes", "no"))[0],
    )
    assert before.question_id("arena", 1) == after.question_id("arena", 1) != after.question_id("arena", 2)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "question,end\nRain?,7d\n", "prior"),
        ("a.csv", "question,prior,end\n", "1 to 20,000 questions"),
        ("a.csv", CLEAN.replace("0.1", "1.5"), "row 3: prior '1.5' is not between 0 and 1"),
        ("a.csv", CLEAN.replace("7d", "soon"), "row 3: end 'soon'"),
        ("a.csv", CLEAN.replace("yes", "maybe"), "row 2: outcome 'maybe'"),
        ("a.csv", CLEAN + "Snow?,0.2,7d,\n", "row 4: 'Snow.' is there twice"),
        ("a.csv", CLEAN.replace("Rain", "x" * 501), "row 2: question is longer"),
        ("a.toml", '[[question]]\nquestion = "Rain?"\nprio = 0.5\n', "question 1: cannot use 'prio'"),
        ("a.toml", 'question = "Rain?"\n', r"one \[\[question\]\] table"),
        ("a.csv", "question,prior,end,no_label\nWho?,0.5,7d,Bob\n", "two different labels"),
        ("a.toml", "version = 2\n", "not of version 1"),
    ],
)
def test_bad_files_name_the_place(tmp_path, name, text, words):
    with pytest.raises(BadInput, match=words):
        read(tmp_path, text, name)


def test_the_examples_read():
    assert len(read_questions(EXAMPLES / "questions.csv")[0]) == 6
    assert read_questions(EXAMPLES / "questions.toml")[0][1].labels == ("Incumbent", "Challenger")


def test_spans():
    assert [parse_span(text) for text in ("90m", "1d 12h", "2 Weeks")] == [5400, 129_600, 1_209_600]
    assert [span_text(seconds) for seconds in (0, 5400, 86_401, 90_061)] == ["0s", "1h 30m", "1d", "1d 1h"]
    for text in (600, "600", "1 month", "-1d", "1.5h"):
        with pytest.raises(ValueError, match="span"):
            parse_span(text)
