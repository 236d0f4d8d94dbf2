"""Tables in the shapes that other systems export, with made-up values. Each Brier is worked out here."""

import csv
import io
import re
import shlex

import pandas
import pytest

from sealcast import score
from sealcast.errors import BadInput
from sealcast.scoring.board import build_board
from sealcast.scoring.forecasts import read_forecasts
from sealcast.scoring.tabulate import tabulate
from sealcast.tables.headers import parse_renames

OPTIONS = "forecaster,question,option,forecast,outcome\n"
TIMED = "forecaster,question,option,forecast,outcome,forecast_time\n"
LIMITS = "forecaster,question,threshold,forecast,outcome\n"


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None):
        (path := tmp_path / "t.csv").write_text(text)
        return read_forecasts(path, columns=columns and parse_renames(columns))

    return read


def briers(forecasts):
    """By name: the Brier score, and the counts of predictions and of questions."""
    rows = build_board(tabulate(forecasts)).agents
    return {row.name: (round(row.brier, 6), row.predictions, row.questions) for row in rows}


def advised(text):
    """What follows each --columns, as a shell would pass it."""
    return [shlex.split(each)[0].rstrip(";,") for each in re.findall(r"--columns ('[^']*'|\S+)", text)]


def refusal(read, *given):
    with pytest.raises(BadInput) as error:
        read(*given)
    return str(error.value)


def rows_of(start, legs, end):
    return "".join(f"{start},{leg},{end}\n" for leg in legs.split())


@pytest.mark.parametrize(
    ("table", "columns", "scored"),
    [
        (
            LIMITS + rows_of("a,Snow?", "0,0.7 5,0.9", 0) + rows_of("a,Hail?", "0,0.8 5,1", 0),
            "outcome_number=outcome",
            {"a": (0.035, 4, 2)},
        ),
        (
            OPTIONS
            + rows_of("a,q", "x,0.2 y,0.7 z,0.1", "z")
            + rows_of("b,q", "x,0.4 y,0.6", "z")
            + rows_of("c,q", "x,0.4 y,0.6 z,0", "z"),
            None,
            {
                name: (round(total / 3, 6), 3, 1)
                for name, total in zip("abc", (1.34, 1.52, 1.52), strict=True)
            },
        ),
        (
            OPTIONS + "a,q,,0.8,YES\na,r,x,0.7,YES\na,r,y,0.3,NO\n" + rows_of("a,s", "x,0.9 y,0.6", "YES"),
            None,
            {"a": (0.078, 5, 4)},
        ),
        (
            LIMITS
            + rows_of("a,q", "10,0.2 20,0.6", "above_upper_bound")
            + rows_of("a,r", "10,0.2 20,0.6", 15),
            None,
            {"a": (0.15, 4, 2)},
        ),
        (LIMITS + rows_of("a,q", "2026-03-31,0.2 2026-06-30,0.6", "2026-05-10"), None, {"a": (0.1, 2, 1)}),
        (
            "model,place,week,option,predicted,observed\n"
            + rows_of("a,25,0", "x,0.8 y,0.2", "x")
            + rows_of("a,25,1", "x,0.6 y,0.4", "y")
            + rows_of("a,48,0", "x,9.999997e-01 y,3e-07", "y"),
            "question=place+week",
            {"a": (0.466666, 6, 3)},
        ),
        (
            "Name,Hail?,Fog?,Snow?\na,80,30,\nb,60,50,10\nOutcome,yes,no,no",
            None,
            {"a": (0.065, 2, 2), "b": (0.14, 3, 3)},
        ),
        (OPTIONS + "a,Who wins it?,x,0.4,y\na,who wins  it?,y,0.6,y", None, {"a": (0.16, 2, 1)}),
        (OPTIONS + "a,q,x,0.8,1\na,q,y,0.2,0\na,r,x,0.8,1\na,r,y,0.8,0", None, {"a": (0.19, 4, 3)}),
        (OPTIONS + "a,aB,,0.4,1\na,Ab,,0.4,0", None, {"a": (0.26, 2, 2)}),
    ],
)
def test_a_table_of_each_shape(read, table, columns, scored):
    assert briers(read(table, columns)) == scored


def test_the_advice_for_a_winner_that_nobody_listed_works(read):
    table = OPTIONS + rows_of("a,q", "x,0.4 y,0.6", "z")
    assert "add a row for it with a forecast of 0" in refusal(read, table)
    assert briers(read(table + "a,q,z,0,z")) == {"a": (round(1.52 / 3, 6), 3, 1)}


GOALS = LIMITS + "a,Home goals?,0,0.6,0\na,Home goals?,3,0.9,0\na,Away goals?,0,0.3,1\na,Away goals?,3,1,1\n"
AS_NUMBERS, AS_WORDS = (0.16 + 0.01 + 0.09) / 4, (0.36 + 0.81 + 0.49) / 4


def test_zeros_and_ones_that_could_be_either_are_refused_with_both_ways_to_say(read):
    ways = advised(refusal(read, GOALS))
    assert [briers(read(GOALS, way))["a"][0] for way in ways] == pytest.approx([AS_NUMBERS, AS_WORDS])
    assert briers(read(GOALS.replace("outcome", "Outcome number")))["a"][0] == pytest.approx(AS_NUMBERS)


@pytest.mark.parametrize(
    ("rows", "brier"),
    [
        ("b,Cards?,2,0.5,4", AS_NUMBERS),
        ("b,Cards?,2,0.5,above_upper_bound", AS_NUMBERS),
        ("b,Cards?,2,0.5,0\nb,Cards?,5,0.5,1", AS_WORDS),
        ("b,Cards?,2,0.5,no", AS_WORDS),
    ],
)
def test_another_question_settles_zeros_and_ones(read, rows, brier):
    assert briers(read(GOALS + rows))["a"][0] == pytest.approx(brier)


@pytest.mark.parametrize("rows", ["a,q,9,.3,0", "a,q,9,.3,0.5", "a,q,9,.3,0\na,r,9,.3,no\na,s,9,.3,12"])
def test_a_lone_threshold_or_a_table_of_both_ways_settles_nothing(read, rows):
    assert "could be the number itself" in refusal(read, LIMITS + rows)


def test_a_one_that_means_the_same_either_way_is_scored(read):
    assert briers(read(LIMITS + "a,q,2,0.6,1\na,q,5,0.8,1")) == {"a": (0.1, 2, 1)}


def test_an_option_that_is_left_out_of_a_whole_forecast_is_zero(read):
    rows = "a,q,x,0.3,z\na,q,y,0.5,z\na,q,z,0.2,z\nb,q,x,0.5,z\nb,q,y,0.5,z\nc,q,x,0.5,z\n"
    forecasts = read(OPTIONS + rows)
    thirds = (0.25 + 1 / 9 + 4 / 9) / 3  # The one whose rows fall short is filled in.
    assert briers(forecasts) == {"a": (0.326667, 3, 1), "b": (0.5, 3, 1), "c": (round(thirds, 6), 3, 1)}
    assert [(row.forecaster, row.answered) for row in forecasts][6:] == [("b", True), *[("c", False)] * 2]


@pytest.mark.parametrize(
    ("update", "brier"),
    [
        ("a,q,x,0.5,z,2026-01-02\na,q,y,0.5,z,2026-01-02", 0.5),
        ("a,q,y,1,z,2026-01-02", 2 / 3),
        ("a,q,y,1,z,2026-01-02\na,q,y,0.7,z,2026-01-03\na,q,x,0.3,z,2026-01-04", 1.58 / 3),
        ("a,q,x,0.1,z,2026-01-02", 0.05 / 3),
    ],
)
def test_a_whole_update_replaces_every_option_and_a_part_only_its_own(read, update, brier):
    first = "a,q,x,0.2,z,2026-01-01\na,q,z,0.8,z,2026-01-01\nb,q,y,1,z,2026-01-01\n"
    if "a,q,y" not in update:
        first += "a,q,y,0,z,2026-01-01\n"
    assert briers(read(TIMED + first + update))["a"] == (round(brier, 6), 3, 1)


@pytest.mark.parametrize(
    ("rows", "scored"),
    [
        ("a,Who joins?,Di,0.8,YES\na,Who joins?,Ed,0.7,YES", (0.065, 2, 2)),
        ("a,Who joins?,Di,0.8,YES\na,Who joins?,Ed,0.7,NO", (0.265, 2, 2)),
        ("a,Who joins?,Di,0.8,YES\na,Who joins?,Ed,0.7,", (0.04, 1, 1)),
        (
            "a,Who joins?,Di,0.8,Di|Ed\na,Who joins?,Ed,0.7,Di|Ed\na,Who joins?,Flo,0.1,Di|Ed",
            (0.046667, 3, 3),
        ),
        ("a,Who joins?,Di,0.2,YES\na,Who joins?,Ed,0.3,YES", (0.565, 2, 2)),
    ],
)
def test_options_that_do_not_exclude_each_other_are_yes_or_no_in_one_event(read, rows, scored):
    forecasts = read(OPTIONS + rows)
    assert briers(forecasts) == {"a": scored}
    assert {(row.event, float(row.market_price)) for row in forecasts} == {("Who joins?", 0.5)}


def test_two_winners_of_forecasts_that_add_up_are_refused_with_a_way_to_score_them(read):
    table = OPTIONS + "a,q,x,0.6,1\na,q,y,0.4,1"
    (way,) = advised(refusal(read, table))
    assert briers(read(table, way)) == {"a": (0.26, 2, 2)}


@pytest.mark.parametrize(
    ("outcome", "brier"),
    [
        *((each, (0.01 + 0.49) / 2) for each in ("above_upper_bound", "Above upper bound", ">50", "over 70")),
        *((each, (0.81 + 0.09) / 2) for each in ("below_lower_bound", "<5", "at most 5")),
    ],
)
def test_an_outcome_beyond_the_thresholds(read, outcome, brier):
    assert briers(read(LIMITS + f"a,q,5,0.1,{outcome}\na,q,50,0.7,{outcome}"))["a"][0] == pytest.approx(brier)


def test_a_bound_between_the_thresholds_is_refused(read):
    assert "on which side of 50" in refusal(read, LIMITS + "a,q,5,0.3,>20\na,q,50,0.7,>20")


@pytest.mark.parametrize("word", ["CANCEL", "MKT", "annulled", "Ambiguous", "no_contest"])
def test_other_words_for_void(read, word):
    rows = f"a,1,0.6,0.8,YES\na,2,0.5,0.4,NO\na,3,0.3,0.2,{word}\na,4,0.4,0.5,MKT"
    table = tabulate(read("agent,id,market_prob,p_yes,resolution\n" + rows))
    assert (table.void_predictions, build_board(table).agents[0].alpha) == (2, pytest.approx(0.105))


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-02-28", "2026-08-31", "2026-03-01"),
        ("28/02/2026", "31/08/2026", "01/03/2026"),
        ("Feb 28 2026", "by 31 August 2026", "2026-08-31T23:59:59Z"),
    ],
)
def test_dates_as_thresholds(read, cells):
    forecasts = read(LIMITS + "a,When?,{1},0.7,{2}\na,When?,{0},0.1,{2}".format(*cells))
    assert briers(forecasts) == {"a": (0.05, 2, 1)}
    assert [(row.condition_id, round(float(row.market_price), 2)) for row in forecasts] == [
        ("When? (by 2026-08-31)", 0.67),
        ("When? (by 2026-02-28)", 0.33),
    ]


HUB = (
    "model,place,week,predicted_label,predicted,observed\n"
    "m,1 1,2,up,0.9,up\nm,1 1,2,down,0.1,up\nm,1,1 2,up,0.7,down\nm,1,1 2,down,0.3,down\n"
    "m,1,3,up,1e-01,down\nm,1.0,3,down,9e-01,down\n"
)


def test_several_columns_name_one_question(read):
    assert briers(read(HUB, "question=place+week")) == {"m": (0.17, 6, 3)}
    plus_in_a_header = "name,a+b,a,b,p,result\nm,1,1,1,0.8,1\nm,2,1,1,0.8,1"
    assert briers(read(plus_in_a_header, "question=a+b")) == {"m": (0.04, 2, 2)}
    assert "has no column 'day' (named for question)" in refusal(read, HUB, "question=place+day")


@pytest.mark.filterwarnings("ignore:.*even odds")
@pytest.mark.parametrize("kind", [list, pandas.DataFrame])
def test_both_new_layouts_from_python(kind):
    hub, form = (kind([*csv.DictReader(io.StringIO(text))]) for text in (HUB, FORM))
    assert score(hub, columns={"question": "place+week"}).brier.tolist() == [pytest.approx(0.17)]
    with pytest.warns(UserWarning, match="as questions|as percentages"):
        assert sorted(score(form).brier.round(6)) == [0.05, 0.12]


FORM = (
    "Timestamp,Name,Age,1. Rates above 3%?,2. Will it hail?,3. A new mayor?,4. A draw?,Comments\n"
    "2/3/2026 9:00:00,Di,44,90,30,,5,none\n"
    "2/3/2026 9:30:00,Ed,31,60,40,20,50,\n"
    ",Outcome,,yes,no,no,,\n"
)


@pytest.mark.parametrize(
    "text",
    [
        FORM,
        "My contest\n\n" + FORM.replace(",", ";"),
        FORM.replace(",Outcome,", "Resolution,,"),
        FORM.replace("Name", "Your name").replace(",90,", ",90%,"),
        FORM.replace("2/3/2026 9:00:00,Di", "2/3/2026 8:00:00,Di,44,10,,,,\n2/3/2026 9:00:00,Di"),
        FORM.replace("2/3/", "13/3/") + "13/3/2026 8:00:00,Di,44,10,,,,\n",
    ],
)
def test_a_forms_responses(read, text):
    forecasts = read(text)
    assert briers(forecasts) == {"Di": (0.05, 2, 2), "Ed": (0.12, 3, 3)}
    assert tabulate(forecasts).pending_predictions == 2
    assert any("read 4 columns as questions, and left out Age, Comments" in note for note in forecasts.notes)


def test_a_header_marks_only_its_own_column_as_percentages(read):
    form = "Name,Hail?,Fog?\nDi,0.8,0.5\nEd,0.8,90\nOutcome,1,0"
    assert "end the column's header with (%)" in refusal(read, form)
    scored = briers(read(form.replace("Fog?", "Fog? (%)")))
    assert scored == {"Di": (pytest.approx((0.04 + 0.005**2) / 2, abs=1e-6), 2, 2), "Ed": (0.425, 2, 2)}


def test_a_forms_grid_is_a_choice_and_a_row_may_give_prices(read):
    form = "Name,Who? [Di] (%),Who? [Ed] (%)\nFlo,99.5,0.5\nPrice,60,40\nOutcome,Di,\n"
    (row,) = build_board(tabulate(read(form))).agents
    assert (row.questions, row.brier, row.market_brier) == (1, pytest.approx(0.005**2), pytest.approx(0.16))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FORM.rpartition(",Outcome")[0], "add a row whose name is Outcome"),
        (
            FORM.replace(",yes,", ",perhaps,"),
            "row 4: under '1. Rates above 3%?', outcome 'perhaps' is not one of",
        ),
        ("Name,Email,Hail?\nDi,a@x,0.2\nDi,b@x,0.3\nOutcome,,no", "row 3: 'Di' gave another email in row 2"),
        (FORM.replace("Name", "Who?"), "name only the forecaster"),
        (FORM.replace(",40,", ",soon,"), "row 3: forecast 'soon' is not a number"),
    ],
)
def test_a_forms_faults_are_named(read, text, words):
    assert words in refusal(read, text)


def test_every_missing_column_is_named_at_once_with_the_flag_for_them(read):
    table = "name,item,belief,truth\na,q,0.8,1"
    (way,) = advised(message := refusal(read, table))
    assert re.search("no column condition_id .*, forecast .*, outcome ", message)
    for header in ("item", "belief", "truth"):
        way = way.replace("HEADER", header, 1)
    assert briers(read(table, way)) == {"a": (0.04, 1, 1)}


PLAIN = "forecaster,question,forecast,outcome,{}\na,q,0.8,1,{}\na,r,0.8,1,{}"


@pytest.mark.parametrize(
    "header", ["quantile", "strike", "Decimal odds", "no_price", "settlement_price", "event_date"]
)
def test_no_flag_is_suggested_that_would_give_a_wrong_score(read, header):
    assert advised(" ".join(read(PLAIN.format(header, 0.25, 0.5)).notes)) == []


def test_a_suggested_flag_can_be_pasted_and_odds_are_never_percentages(read):
    table = PLAIN.format("The crowd prediction on the day that this forecaster last looked at it", 0.5, 0.5)
    (way,) = advised(" ".join(read(table).notes))
    assert read(table, way).baseline.value == "market"
    assert "'2.5' is not between 0 and 1" in refusal(read, PLAIN.format("odds", 2.5, 3), "market_price=odds")


@pytest.mark.parametrize(("first", "second"), [("0xab", "0xAB"), ("0xab", "0Xab"), ("12", "12.0")])
def test_two_spellings_of_an_id_are_one_question(read, first, second):
    assert "two outcomes" in refusal(read, f"name,id,p,outcome\na,{first},0.8,1\nb,{second},0.8,0")


@pytest.mark.parametrize("other", ["ANN", "ann.", "\uff41\uff4e\uff4e"])
def test_names_that_look_alike_are_pointed_out(read, other):
    assert "count as two forecasters" in read(f"name,id,p,outcome\nann,q,0.8,1\n{other},q,0.7,1").notes[0]
