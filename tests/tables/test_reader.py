import io
import json
import random
import zipfile
from datetime import datetime
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.errors import BadInput
from sealcast.tables import Column, csv_bytes, limits, read_table

COLUMNS = [Column("name", ("agent",)), Column("market_price", ("price",)), Column("note", required=False)]
CLEAN = "name,market_price\nZoë,0.25\nbob,0.5\n"
RECORDS = [{"name": "Zoë", "market_price": 0.25}, {"Price": "50%", "agent": "bob", "other": [1]}]


def workbook(*pages, percent=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in pages:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell in percent:
        sheet[cell].number_format = "0%"
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, columns, **options)

    return read


SAME_TABLE = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=~\n" + CLEAN.replace(",", "~"),
    "aliases": 'Price (USD), AGENT \n0.25, "Zoë"\n0.5 , bob',
    "own name first": "price,Market Price,name\n9,0.25,Zoë\n9,0.5,bob",
    "title and empty rows": "Prices; a list\nname,Zoë\n\nname,price,\nZoë,0.25,\n,,\n  \nbob,0.5,\n,,\n",
    "comment and total": "name,price\n# a remark\nZoë,0.25\nbob,0.5\nTotal,\n",
    "units": "name,price\n,(USD)\nZoë,0.25\nbob,0.5\n",
    "joined files": "name,price\nZoë,0.25\nname,price\nbob,0.5\n",
    "markdown": "```\n| name | price |\n|---|--:|\n| Zoë | 0.25 |\n| bob | 0.5 |\n```\n",
    "percent header": "name,price (%)\nZoë,25\nbob,50\n",
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=1),
    "workbook": workbook([["Notes"]], [["Title"], [], ["name", "price"], ["Zoë", 0.25], ["bob", "0,5"]]),
    "workbook percent": workbook([["name", "price %"], ["Zoë", 0.25], ["bob", 50]], percent=["B2"]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_reads_alike(read, form):
    table = read(SAME_TABLE[form])
    assert table.texts("name") == ["Zoë", "bob"]
    assert table.probabilities("market_price") == [Decimal("0.25"), Decimal("0.5")]
    assert table.texts("note", blank="none") == ["none", "none"]


def bomb():
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(30_000_000))
    return data.getvalue()


REFUSALS = {
    "is empty": " \n",
    r"no column market_price \(or price\); its header reads: name, cost": "Title\nname,cost\na,1",
    "columns 2 and 3 are both market_price": "name,price,Price\na,1,1",
    "row 3: 3 cells under a header of 2": "name,price\na,0.5\nb,0,5",
    "row 2: a quote": 'name,price\n"a,0.5\nb,0.5\n',
    "line 2: not one JSON object": '{"name": "a", "price": 1}\n{"name": "b", "pr',
    "row 2: not a JSON object": '{"name": "a", "price": 1}\n[1]',
    "nested more than": '{"a":' * 100_000,
    "row 2: name .* unknown encoding": "name,price\nЖил,1".encode("cp1251"),
    "or is damaged": CLEAN.encode("utf-16")[:-1],
    r"old \(.xls\)": b"\xd0\xcf\x11\xe0 and so on",
    "not utf-8-sig text": CLEAN.encode("utf-8-sig") + b"\xff",
    "not a text file": bytes(range(256)),
    "damaged, cut short": workbook([["name", "price"]])[:-40],
    "unpacks to more than": bomb(),
    "line longer than": "name,price\n" + "," * 5_000_000,
    "limit of 1,000 columns": "name,price" + ",x" * 2000,
    "more than the limit of 1,000 columns": "name,price\n" + ("," * 100_000 + "\n") * 30,
    "row 2: a cell is over the limit": "name,price\n" + "a" * 200_000 + ",1",
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals_name_the_file_and_the_cause(read, message):
    with pytest.raises(BadInput, match=rf"t\.csv.*{message}"):
        read(REFUSALS[message]).texts("name")


@pytest.mark.parametrize("form", ["tabs", "json lines", "workbook"])
def test_the_row_limit(read, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(BadInput, match="limit of 2 rows"):
        read(SAME_TABLE[form])


def test_a_named_encoding(read):
    assert read("name,price\nЖил,1".encode("cp1251"), encoding="cp1251").texts("name") == ["Жил"]
    with pytest.raises(BadInput, match="not a text encoding"):
        read(CLEAN, encoding="zip")


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "Windows-1252"),
        ("cp850", "MS-DOS 850"),
        ("mac_roman", "Mac Roman"),
        ("utf-16-le", "UTF-16"),
    ],
)
def test_a_guessed_encoding_is_said(read, encoding, title):
    names = ["José Muñoz", "Jürgen Müller", "François Lefèvre", "Søren Ångström", "Zoë à São Paulo"]
    table = read("\n".join(["name,price", *(f"{name},1" for name in names)]).encode(encoding))
    assert table.texts("name") == names
    assert f"not UTF-8, so it was read as {title}" in table.notes[0]


@pytest.mark.parametrize("encoding", ["cp850", "mac_roman"])
def test_a_file_too_short_to_guess_is_noted_and_its_encoding_can_be_named(read, encoding):
    assert "not UTF-8" in read(CLEAN.encode(encoding)).notes[0]
    named = read(CLEAN.encode(encoding), encoding=encoding)
    assert (named.texts("name"), named.notes) == (["Zoë", "bob"], [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_wins_over_a_named_encoding(read, encoding):
    assert read(CLEAN.encode(encoding), encoding="cp1251").texts("name") == ["Zoë", "bob"]


def test_assumptions_are_noted(read):
    sheet = [["name", "price"], ["a", 1]]
    assert "left out" in read(workbook(sheet, sheet)).notes[0]
    both = [Column("name", ("agent", "model")), Column("price")]
    assert "read name from 'agent', not 'model'" in read("model,agent,price\na,b,1", both).notes[0]
    assert "Windows-1252" in read(SAME_TABLE["cp1252"]).notes[0]
    assert "of totals or units (first: row 5)" in read(SAME_TABLE["comment and total"]).notes[0]
    assert "1 row shorter than the header (first: row 3)" in read("name,price\na,1\nb").notes[0]


def test_data_that_looks_like_decoration_is_kept(read):
    table = read("name,market,price,note\nTotal,m1,1,\n#1 bot,m1,1\nname,m1,1,\n-,m1,1,")
    assert table.texts("name") == ["Total", "#1 bot", "name", "-"]


@pytest.mark.parametrize("decoration", ["", ",", "Total,7", "name,price", "# remark", "--,--"])
def test_decoration_deep_in_a_long_file(read, decoration):
    table = read("name,price\n" + "a,1\n" * 700 + f"{decoration}\n" + "b,1\n" * 700)
    assert (len(table), table.row_numbers[699], table.row_numbers[700]) == (1400, 701, 703)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    table = read('Title\n\nname,price\n"two\nlines",0.5\n\nb,x\n')
    with pytest.raises(BadInput, match="row 6: market_price 'x' is not a number"):
        table.probabilities("market_price")
    assert table.select([0]).probabilities("market_price") == [Decimal("0.5")]


def test_workbook_dates_and_booleans(read):
    table = read(workbook([["name", "price"], [datetime(2026, 1, 2, 3, 4), True]]))
    assert table.times("name")[0].isoformat() == "2026-01-02T03:04:00+00:00"
    assert table.booleans("market_price") == [True]


def test_a_typed_number_has_one_reading(read):
    rows = [["name", "price"], ["a", 1.234], ["b", "2,5"]]
    lines = "\n".join(json.dumps(dict(zip(rows[0], row, strict=True))) for row in rows[1:])
    for content in (workbook(rows), lines):
        assert read(content).decimals("market_price") == [Decimal("1.234"), Decimal("2.5")]


def test_json_numbers_keep_every_digit(read):
    digits = "0.12345678901234567890123"
    assert read(f'{{"name": "a", "price": {digits}}}').decimals("market_price") == [Decimal(digits)]


@given(
    st.lists(
        st.text() | st.sampled_from(["=1+1", "-2", "'@x", " a ", "name", "Total", "#", "\r"]), max_size=5
    )
)
def test_written_text_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(csv_bytes(["name", "price", "note"], [[text, -1, "x"] for text in texts]))
    table = read_table(path, COLUMNS)
    assert table.verbatim("name") == texts
    assert table.decimals("market_price") == [-1] * len(texts)
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in table.columns["name"].distinct)


@pytest.mark.parametrize("form", ["utf-16", "markdown", "json lines", "json array", "workbook"])
def test_damage_is_never_a_crash(read, form):
    chance, refused = random.Random(1), 0
    whole = SAME_TABLE[form] if isinstance(SAME_TABLE[form], bytes) else SAME_TABLE[form].encode()
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice(b'",|\n\0{[\xff19')
        try:
            read(bytes(data)).probabilities("market_price")
        except BadInput:
            refused += 1
    assert refused
