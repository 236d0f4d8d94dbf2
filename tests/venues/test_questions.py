import json
from pathlib import Path

import pytest

from sealcast.errors import BadInput
from sealcast.protocol.questions import questions_of, threshold_text
from sealcast.protocol.types import MarketStatus
from sealcast.support.times import parse_span, span_text
from sealcast.venues.question_cells import read_options, read_thresholds
from sealcast.venues.questions import read_questions
from tests.support.cli import sealcast

EXAMPLES = Path(__file__).parents[2] / "examples" / "league"
CLEAN = "question,prior,end,outcome\nRain?,0.65,2027-01-31T12:00:00Z,yes\nSnow?,0.1,7d,\n"
GROUPED = (
    "question,end,options,thresholds,prior,outcome\n"
    "Who?,7d,Ann|Bo|Cy,,0.5|0.3|0.2,Bo\nHow many?,7d,,-1.5|2|3000,,2\n"
)
YES, NO = MarketStatus.YES, MarketStatus.NO


def read(tmp_path, text, name="questions.csv"):
    (tmp_path / name).write_text(text)
    return read_questions(tmp_path / name)[0]


def legs(question):
    return question.markets("0x" + "1" * 40, "arena", 1, 1000)


def test_a_table(tmp_path):
    rain, snow = read(tmp_path, CLEAN)
    assert (rain.priors, rain.end, rain.outcomes) == ((0.65,), 1_801_396_800, (YES,))
    assert (legs(snow)[0].end, snow.outcomes) == (1000 + 7 * 86_400, ())


def test_options_and_thresholds_become_one_question_each(tmp_path):
    choice, number = read(tmp_path, GROUPED)
    markets = legs(choice) + legs(number)
    assert [(each.kind, each.title, each.leg_names) for each in questions_of(markets)] == [
        ("one-of", "Who?", ("Ann", "Bo", "Cy")),
        ("thresholds", "How many?", ("at most -1.5", "at most 2", "at most 3000")),
    ]
    assert [market.price for market in markets] == [0.5, 0.3, 0.2, 0.25, 0.5, 0.75]
    assert (markets[1].question, markets[1].outcomes) == ("Who? (Bo)", ("Bo", "Not Bo"))
    assert choice.outcomes + number.outcomes == (NO, YES, NO, NO, YES, YES)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            'Question;Ends;Choices;Thresholds;Prior;Result\nWho?;7d;Ann, Bo, Cy;;"50%; 30%; 20%";BO\n'
            "How many?;7d;;-1,50 | 2,0 | 3000;;2,00\n",
        ),
        (
            "a.csv",
            "question,end,options,thresholds,prior,outcome\n"
            "Who?,7d,\"['Ann', 'Bo', 'Cy']\",,50|30|20,Bo\nHow many?,7d,N/A,-1.5 2 3000,,2.0\n",
        ),
        (
            "a.toml",
            '[[question]]\ntext = "Who?"\nend = "7d"\noptions = ["Ann", "Bo", "Cy"]\n'
            'prior = [0.5, 0.3, 0.2]\noutcome = "Bo"\n[[question]]\ntext = "How many?"\nend = "7d"\n'
            "thresholds = [-1.5, 2, 3e3]\noutcome = 2\n",
        ),
    ],
)
def test_other_spellings_of_groups_give_the_same_markets(tmp_path, name, text):
    spelled, clean = read(tmp_path, text, name), read(tmp_path, GROUPED)
    assert (spelled, [*map(legs, spelled)]) == (clean, [*map(legs, clean)])


def test_no_prior_is_even_odds_and_a_column_that_may_have_mattered_gets_a_note(tmp_path):
    (path := tmp_path / "a.csv").write_text("question,end,My chance,optoins,owner\nRain?,7d,0.9,a|b,me\n")
    [rain], notes = read_questions(path)
    assert legs(rain)[0].price == 0.5
    assert [note.partition(": ")[2] for note in notes] == [
        "the column 'My chance' is not read; if it holds the prior, name it so",
        "the column 'optoins' is not read; if it holds the options, name it so",
        "1 question with no prior will be scored against even odds",
    ]
    assert read_questions(path, {"prior": "My chance"})[0][0].priors == (0.9,)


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
        ("a.csv", "question,prior\nRain?,0.5\n", "no column end"),
        ("a.csv", GROUPED.replace("|0.2,", "|0.3,"), "row 2: in its prior, the options add up to 1.1"),
        ("a.csv", GROUPED.replace("0.5|0.3|0.2", "0.5"), "row 2: prior needs 3 numbers"),
        ("a.csv", GROUPED.replace("Cy", "ann"), "row 2: options .* the same one twice"),
        ("a.csv", GROUPED.replace("Ann|Bo|Cy", "Ann"), "needs two or more"),
        pytest.param(
            "a.csv", GROUPED.replace("Ann|Bo|Cy", "[" * 3000 + "]" * 3000), "list of texts", id="nested"
        ),
        ("a.csv", GROUPED.replace(",Bo\n", ",yes\n"), "outcome 'yes' is not void, nor one of: Ann, Bo, Cy"),
        ("a.csv", GROUPED.replace(",2\n", ",lots\n"), "row 3: outcome 'lots' is not a number"),
        (
            "a.csv",
            'question,end,thresholds,outcome\nHow many?,7d,3,"2,500"\n',
            "ambiguous; write 2500 or 2.5",
        ),
        ("a.csv", GROUPED.replace("3000", "1"), "row 3: thresholds .* must rise"),
        ("a.csv", GROUPED.replace("-1.5|2|3000", '"1,500"'), "is ambiguous"),
        ("a.csv", GROUPED.replace("-1.5|2|3000", "1e99"), "more than 30 digits"),
        ("a.csv", GROUPED.replace("-1.5|2|3000", "|".join(map(str, range(51)))), "limit is 50"),
        ("a.csv", GROUPED.replace("Cy,", "Cy,1|2"), "only one of them"),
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


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("['Doe, Jan', 'Roe, Kim']", ("Doe, Jan", "Roe, Kim")),
        ("['Doe, Jan' 'Roe, Kim']", ("Doe, Jan", "Roe, Kim")),
        ("('Doe, Jan', 'Roe, Kim')", ("Doe, Jan", "Roe, Kim")),
        (r"""["O'Neil, A", 'a|b', 'Zo\xeb', 3]""", ("O'Neil, A", "a|b", "Zoë", "3")),
        ("[Ann, Bo]", ("Ann", "Bo")),
    ],
)
def test_lists_as_programs_print_them(cell, options):
    assert read_options(cell) == options


@pytest.mark.parametrize(
    ("cell", "thresholds"),
    [
        *(
            (cell, "1000 2500")
            for cell in ("1,000|2,500", "$1,000, $2,500", "[1000 2500]", "['1,000', '2500']")
        ),
        ("1,000,000", "1000000"),
        ("100,200,300", "100 200 300"),
        *((cell, "10 20 50") for cell in ("10, 20 and 50", "10, 20, and 50", "10 and 20 and 50")),
        ("10 and 20", "10 20"),
        ("March 31, 2027 and April 1, 2027", "2027-03-31 2027-04-01"),
        ("March 31, 2027", "2027-03-31"),
        *((cell, "2027-03-31 2027-04-01") for cell in ("31.3.2027; 1.4.2027", "by 3/31/27|by 4/1/27")),
    ],
)
def test_thresholds_as_people_write_them(cell, thresholds):
    assert " ".join(map(threshold_text, read_thresholds(cell))) == thresholds


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("1,250|1,750", "is ambiguous"),
        ("1/2/2027|3/4/2027", "day or its month first"),
        ("5|2027-03-31", "both numbers and dates"),
        ("2027-03-31T12:00", "a threshold is a whole day"),
        ("2027-02-30", "not a number or a date"),
        ("['1', '2]", "never closes"),
        ("10|20|5o", "^has '5o', which is not a number or a date$"),
        ("5o", "^is not a number or a date$"),
    ],
)
def test_unclear_thresholds_are_refused(cell, words):
    with pytest.raises(ValueError, match=words):
        read_thresholds(cell)


@pytest.mark.parametrize("word", ["annulled", "CANCEL", "MKT", "Ambiguous"])
def test_the_words_for_void_are_those_of_score(tmp_path, word):
    (path := tmp_path / "q.csv").write_text(
        f"question,end,thresholds,outcome\nA?,9d,1|2,{word}\nB?,9d,,{word}\n"
    )
    void = MarketStatus.SPLIT
    assert [each.outcomes for each in read_questions(path)[0]] == [(void, void), (void,)]


def test_no_column_is_suggested_that_would_ask_another_question(tmp_path):
    (path := tmp_path / "q.csv").write_text(
        "question,end,prior,Type,Label,Lower Bound\nA?,9d,0.5,numeric,x,3\n"
    )
    (note,) = read_questions(path)[1]
    assert "'Type' is not read; a question with no options or thresholds is asked as yes or no" in note


def test_questions_are_listed_with_no_league(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "q.csv").write_text(
        "question,end,thresholds\nWhen?,9d,2027-03-31|2027-06-30\nOld?,2020-01-01,\n"
    )
    listed = json.loads(sealcast("markets", "--no-chain", "--questions", path, "--json").out)["markets"]
    assert [(each["question"], each["reason"]) for each in listed] == [
        ("When? (by 2027-03-31)", None),
        ("When? (by 2027-06-30)", None),
        ("Old?", "ends before the commit deadline"),
    ]


def test_the_advice_for_unknown_headers_works_on_an_export_with_choices(tmp_path):
    (path := tmp_path / "q.csv").write_text(
        "Heading,MC Options (Current),MC Options (All),Due\nWho?,\"['Doe, Jan', 'Roe']\",,9d\n"
    )
    with pytest.raises(BadInput, match="--columns question=HEADER,end=HEADER"):
        read_questions(path)
    (question,), _ = read_questions(path, {"question": "Heading", "end": "Due"})
    assert question.options == ("Doe, Jan", "Roe")


def test_the_examples_read():
    assert len(read_questions(EXAMPLES / "questions.csv")[0]) == 6
    firsts = [legs(each)[0].outcomes[0] for each in read_questions(EXAMPLES / "questions.toml")[0]]
    assert firsts == ["Yes", "Incumbent", "Americas", "at most 10"]


def test_spans():
    assert [parse_span(text) for text in ("90m", "1d 12h", "2 Weeks")] == [5400, 129_600, 1_209_600]
    assert [span_text(seconds) for seconds in (0, 5400, 86_401, 90_061)] == ["0s", "1h 30m", "1d", "1d 1h"]
    for text in (600, "600", "1 month", "-1d", "1.5h", "1d  " * 19 + "!"):
        with pytest.raises(ValueError, match="span"):
            parse_span(text)
