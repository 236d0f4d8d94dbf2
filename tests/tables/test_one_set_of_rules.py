"""A league's questions, `score` and `agent commit --file` read the same cell in the same way."""

import csv
from decimal import Decimal

import pytest

from sealcast.agents.forecast_text import read_probabilities
from sealcast.agents.forecasters.observation import Observation
from sealcast.errors import BadInput
from sealcast.protocol.primitives import ZERO_ADDRESS
from sealcast.scoring.forecast_table import OUTCOMES
from sealcast.scoring.forecasts import read_forecasts
from sealcast.venues.questions import read_questions


def write(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def league_file(folder, kind, legs, outcome):
    rows = ("question", "end", f"{kind}s", "outcome"), ("Which?", "9d", "|".join(legs), outcome)
    return write(folder / "questions.csv", *rows)


def forecast_file(folder, kind, legs, outcome):
    """Its rows are in the opposite order to the question's legs."""
    chances = zip(legs, ("25%", "75¢"), strict=True)
    rows = [("ann", "Which?", leg, chance, outcome) for leg, chance in chances]
    return write(
        folder / "forecasts.csv", ("forecaster", "question", kind, "forecast", "outcome"), *rows[::-1]
    )


@pytest.mark.parametrize(
    ("kind", "legs", "outcome", "names", "settled"),
    [
        ("threshold", ("1,000", "2,000"), "1,500", "at most 1000|at most 2000", "NO YES"),
        ("threshold", ("$2.50", "$1,000.5"), "$3", "at most 2.5|at most 1000.5", "NO YES"),
        ("threshold", ("\u22122,5%", "at most 0,5%"), "(3)", "at most -2.5|at most 0.5", "YES YES"),
        ("threshold", ("10", "20"), "annulled", "at most 10|at most 20", "VOID VOID"),
        ("threshold", ("10", "20"), "above_upper_bound", "at most 10|at most 20", "NO NO"),
        ("threshold", ("10", "20"), "TBD", "at most 10|at most 20", "PENDING PENDING"),
        ("threshold", ("31/03/2027", "01/06/2027"), "02/04/2027", "by 2027-03-31|by 2027-06-01", "NO YES"),
        ("threshold", ("Mar 31, 2027", "by 2027-06-01"), "never", "by 2027-03-31|by 2027-06-01", "NO NO"),
        ("option", ("Doe, Jan", "Zoë"), "DOE,  JAN", "Doe, Jan|Zoë", "YES NO"),
        ("option", ("None", "12"), "12.0", "None|12", "NO YES"),
        ("option", ("Di", "Ed"), "CANCEL", "Di|Ed", "VOID VOID"),
    ],
)
def test_all_three_agree(tmp_path, kind, legs, outcome, names, settled):
    (question,), _ = read_questions(league_file(tmp_path, kind, legs, outcome))
    assert "|".join(question.shape.leg_names) == names
    assert ([OUTCOMES[each].name for each in question.outcomes] or ["PENDING"] * 2) == settled.split()

    rows = list(read_forecasts(path := forecast_file(tmp_path, kind, legs, outcome)))[::-1]
    assert [row.condition_id for row in rows] == [f"Which? ({name})" for name in names.split("|")]
    assert [row.outcome.name for row in rows] == settled.split()

    markets = Observation.of(question.markets(ZERO_ADDRESS, ZERO_ADDRESS, 1, 0), 0, live=True).markets
    chances = [Decimal("0.25"), Decimal("0.75")]
    assert read_probabilities(path, 1, markets)[0] == [row.forecast for row in rows] == chances


@pytest.mark.parametrize(
    ("legs", "words"),
    [(("1,250", "1,750"), "is ambiguous"), (("1/2/2027", "3/4/2027"), "day or its month first")],
)
def test_all_three_refuse_alike(tmp_path, legs, words):
    path = forecast_file(tmp_path, "threshold", legs, "")
    for read in (
        lambda: read_questions(league_file(tmp_path, "threshold", legs, "")),
        lambda: read_forecasts(path),
        lambda: read_probabilities(path, 1, []),
    ):
        with pytest.raises(BadInput, match=words):
            read()
