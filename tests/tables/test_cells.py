import contextlib
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.errors import BadInput
from sealcast.tables.table import Cells, Table


def table(cells, header="x", other=None, **options):
    columns = {"x": Cells(header, cells, range(len(cells)))}
    if other:
        columns["y"] = Cells("y", other, range(len(other)))
    return Table("t.csv", range(2, len(cells) + 2), columns, **options)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[
            (cell, "1234.5")
            for cell in ("1,234.5", "1.234,5", "1 234,5", "1'234.50", "$1,234.50", "1.2345E+3")
        ],
        *[
            (cell, "-12")
            for cell in ("(12)", "12-", "\u221212", "-$12", "$-12", "'-12", "-12 USD", "($12.00)")
        ],
        ("1,234,567", "1234567"),
        ("1.234.567", "1234567"),
        ("12,34,567.5", "1234567.5"),
        ("0,125", "0.125"),
        ("1.234", "1.234"),
        (".5", "0.5"),
        ("\uff11\uff12", "12"),
    ],
)
def test_decimals(cell, number):
    assert table([cell]).decimals("x") == [Decimal(number)]


@pytest.mark.parametrize(
    "cell",
    ["NaN", "inf", "1_000", "about 3", "1,2,3", "12,34.5", "1 2", "--1", "(-1)", "#DIV/0!", "5%", "1e9999"],
)
def test_what_is_no_decimal(cell):
    with pytest.raises(BadInput, match="row 3: x "):
        table(["1", cell]).decimals("x")


def test_other_numbers_settle_an_ambiguous_one():
    assert table(["1,234", "0.5"]).decimals("x")[0] == 1234
    assert table(["1,234", "0,5"]).decimals("x")[0] == Decimal("1.234")
    assert table(["1.234"], other=["2,5"]).decimals("x") == [1234]
    for unsettled in (
        table(["1,234"]),
        table(["1.234"], has_semicolons=True),
        table(["1,234", "0,5", "0.5"]),
    ):
        with pytest.raises(BadInput, match=r"row 2: x '1.234' is ambiguous; write 1234 or 1\.2340"):
            unsettled.decimals("x")
    for cell, readings in (("$4,200", "4200 or 4.2"), ("4,250", "4250 or 4.25"), ("4,001", "4001 or 4.0010")):
        with pytest.raises(BadInput, match=f"write {readings}$"):
            table([cell]).decimals("x")


def test_currencies_are_not_mixed():
    with pytest.raises(BadInput, match=r"row 4.*another currency"):
        table(["$1", "2 USD", "€3"]).decimals("x")


@pytest.mark.parametrize(
    "cell", ["0.125", "0,125", "12.5%", "12,5 %", "12,500%", "1.25e-1", "12.5¢", "$0.125"]
)
def test_probabilities(cell):
    assert table([cell]).probabilities("x") == [Decimal("0.125")]


def test_a_column_that_can_only_be_percentages():
    percentages = table(["65", "1", "0", "100", "12.5"])
    assert percentages.probabilities("x") == [Decimal(each) for each in ("0.65", "0.01", "0", "1", "0.125")]
    assert "as percentages" in percentages.notes[0]


@pytest.mark.parametrize(
    "cells", [["1.2"], ["1.2", "1", "0"], ["65", "70", "0.5"], ["-0.1"], ["101%"], ["6500", "20"]]
)
def test_probabilities_out_of_range(cells):
    with pytest.raises(BadInput, match=r"row 2: x .* is not between 0 and 1"):
        table(cells).probabilities("x")


def test_fractions_under_a_percent_header_are_ambiguous():
    with pytest.raises(BadInput, match="says percent, but no value is above 1"):
        table(["0.5", "0.7"], header="x (%)").probabilities("x")


def test_keywords_and_empty_cells():
    assert (
        table(["Yes.", "TRUE", "1.0", "100%", "n", "0,00", "FALSCH"]).booleans("x")
        == [True] * 4 + [False] * 3
    )
    assert table(["n/a", " ", "2"]).optional_decimals("x") == [None, None, 2]
    with pytest.raises(BadInput, match="row 2: x 'maybe' is not one of: yes, no"):
        table(["maybe"]).booleans("x")
    with pytest.raises(BadInput, match="row 3: x is empty"):
        table(["a", " "]).texts("x")


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-01-31T18:00:00Z", "2026-01-31 23:30+0530", "2026/1/31 18:00", "2026-01-31 18:00:00 UTC"),
        *("31/01/2026 18:00", "1/31/26 6:00 PM", "31.01.2026 19:00 +01:00", "31-Jan-2026 18:00"),
        *("January 31st, 2026 at 6:00 pm", "Sat, 31 Jan 2026 18:00:00 GMT"),
        *("1769882400", "1769882400000", "46053.75"),
    ],
)
def test_times(cell):
    assert table([cell]).times("x")[0].isoformat() == "2026-01-31T18:00:00+00:00"


def test_a_date_stays_as_written():
    assert [str(day.date()) for day in table(["2026-01-31T23:00-05:00", "20260131"]).local_times("x")] == [
        "2026-01-31"
    ] * 2


def test_other_dates_settle_the_order_of_day_and_month():
    assert table(["01/02/2026", "13/02/2026"]).local_times("x")[0].month == 2
    assert table(["01/02/2026"], other=["02/13/2026"]).local_times("x")[0].month == 1
    with pytest.raises(BadInput, match="row 2: x '01/02/2026' could have its day or its month first"):
        table(["01/02/2026"]).local_times("x")
    with pytest.raises(BadInput, match="both days and months first"):
        table(["13/02/2026", "02/13/2026"]).local_times("x")


@pytest.mark.parametrize(
    "cell", ["2026-02-30", "soon", "2026", "2026-01-31 18:00 EST", "0001-01-01T00:00+05:00"]
)
def test_what_is_no_time(cell):
    with pytest.raises(BadInput, match="is not a date or time"):
        table([cell]).times("x")


@given(st.lists(st.text("0123456789.,-+e%()$ :/T\u0663"), min_size=1, max_size=3))
def test_any_cell_is_read_or_refused(cells):
    for method in (Table.decimals, Table.probabilities, Table.booleans, Table.times):
        with contextlib.suppress(BadInput):
            assert len(method(table(cells), "x")) == len(cells)
