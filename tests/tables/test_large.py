"""Arrow splits large files and frames. They must read as the same rows would in a small one."""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pandas
import polars
import pytest

from sealcast.errors import BadInput
from sealcast.scoring.forecasts import checked, read_forecasts, table_of
from sealcast.tables import Column, arrays, frames, grid, read_table, text

HEADER = ["forecaster", "question", "forecast", "outcome", "forecast_time", "market_price"]


def as_large(patch):
    for module, name, size in (
        (text, "LARGE_BYTES", 0),
        (text, "FIRST_BLOCK", 60),
        (text, "BLOCK", 150),
        (grid, "_ARROW_BATCH_CHARACTERS", 300),
        (frames, "LARGE_ROWS", 0),
    ):
        patch.setattr(module, name, size)


def both_ways(read):
    def attempt():
        try:
            return read()
        except BadInput as error:
            return str(error)

    small = attempt()
    with pytest.MonkeyPatch.context() as patch:
        as_large(patch)
        return small, attempt()


def test_any_text_splits_alike(tmp_path, monkeypatch):
    usual = ["a", "b7", "0.5", "Zoë", '"x,y"', '"two\nlines"', '"a ""b"""', '""']
    odd = ["", " a", ' "q"', '5" nail', '"a"b', '"open', "Total", "NAME", "--", "# x", "\0", "\t"]
    columns, chance, path = [Column("name"), Column("note")], random.Random(1), tmp_path / "t.csv"
    splits, real_split = [], arrays.split
    monkeypatch.setattr(arrays, "split", lambda *given: splits.append(real_split(*given)) or splits[-1])

    def read():
        table = read_table(path, columns)
        return list(table.row_numbers), table.verbatim("name"), table.verbatim("note"), table.notes

    refused = 0
    for _ in range(250):
        rows = [
            [chance.choice(odd if chance.random() < 0.01 else usual) for _ in range(3)] for _ in range(40)
        ]
        for _ in range(chance.randint(0, 3)):
            rows.insert(
                chance.randrange(40),
                chance.choice(
                    [[], ["", "", ""], ["name", "x", "note"], ["Total", "7", ""], ["a"], [*"abc", ""]]
                ),
            )
        ending = chance.choice(["\n", "\r\n", "\r"])
        path.write_bytes(ending.join(["Title", "name,x,note", *map(",".join, rows)]).encode())
        small, large = both_ways(read)
        assert small == large
        refused += isinstance(small, str)
    assert 0 < refused < 150 and splits.count(None) < len(splits) / 2


@pytest.mark.parametrize("cell", ["x" * 131_073, '"' + "x\n" * 65_537 + '"'], ids=["bare", "quoted"])
def test_a_cell_over_the_limit_is_refused_in_a_large_file(tmp_path, cell):
    (path := tmp_path / "t.csv").write_text("name,x\n" + "a,1\n" * 600_000 + f"{cell},1\nb,1\n")
    with pytest.raises(BadInput, match="row 600002: a cell is over the limit"):
        read_table(path, [Column("name")])


def test_any_json_lines_read_alike(tmp_path, monkeypatch):
    usual = {"name": ['"a"', '"2026-01-31"'], "x": ["1.5", "2.0", "null"], "n": ["7", "-1"], "b": ["true"]}
    usual |= {"alias": ['"other"'], "nothing": ["null"]}
    odd = [
        "2",
        "1.10",
        "1e3",
        "9" * 30,
        "0.1234567890123456789",
        "NaN",
        '"7"',
        '"\\ud800"',
        "[1]",
        "{}",
        "false",
    ]
    odd_lines = [
        "",
        "{}",
        "# x",
        "[1]",
        '{"name": "cut',
        '{"late": 1, "name": "z"}',
        '{"alias": "z", "n": 1}',
    ]
    columns = [
        Column("name", ("alias",)),
        *(Column(each, required=False) for each in ("x", "n", "b", "late", "nothing")),
    ]
    chance, path, splits, real_split = random.Random(4), tmp_path / "t.jsonl", [], arrays.split_json
    monkeypatch.setattr(arrays, "split_json", lambda *given: splits.append(real_split(*given)) or splits[-1])

    def line():
        if chance.random() < 0.02:
            return chance.choice(odd_lines)
        cells = {key: chance.choice(odd if chance.random() < 0.01 else each) for key, each in usual.items()}
        return "{" + ", ".join(f"{json.dumps(key)}: {cell}" for key, cell in cells.items()) + "}"

    def read():
        table = read_table(path, columns)
        return list(table.row_numbers), {name: table.verbatim(name) for name in table.columns}, table.unread

    for _ in range(100):
        path.write_text("\n".join(line() for _ in range(30)))
        small, large = both_ways(read)
        assert small == large
    assert 0 < splits.count(None) < len(splits) / 2


def contents(forecasts):
    return list(forecasts), forecasts.notes, list(forecasts.row_numbers)


@pytest.mark.parametrize(
    ("header", "probabilities", "times"),
    [
        ("p", ["0.25", "0.123456789012345", "1", "0", "3e-07", ".5"], ["2026-01-31T14:00:00.123456Z"]),
        ("p", ["0,25", "0.5", "65%", "1", "0,999"], ["2026-01-31 14:00", "2026-02-01", ""]),
        ("p", ["25", "1", "0", "99.5", "50"], ["2026-01-31T14:00+02:00", "2026-01-31 14:00"]),
        ("p (%)", ["25", "0.5", "99.5"], ["31/01/2026", "01/02/2026"]),
        ("p", ["0.5"], ["1/31/2026 14:05:09", "2/3/2026 9:05 PM", "2/3/26 12:00:01 AM", "2/3/2026", ""]),
        ("p", ["0.5"], ["31/1/2026 14:05", *["2/3/2026 9:05", "2026/03/02 9:05"] * 20]),
        ("p", ["0.5"], ["2.3.2026 9:05", "4.3.2026 23:59:59"]),
        ("p", ["0.5"], ["2/3/2026 9:05", "3/3/2026 9:05"]),
        ("p", ["0.5"], ["1/31/2026 9:05"] * 30 + ["1/31/2026 25:05", "2/30/2026 9:05"]),
        ("p", ["0.5"], ["1769868000", "1769868000123", "20260131", "46053", "99999999999", ""]),
        ("p", ["0.5"] * 20 + ["65"], ["1769868000", "1900-01-01"]),
        ("p", ["0.5"] * 20 + ["nan", "inf", "-0.5"], ["2026-01-31"] * 20 + ["soon"]),
    ],
)
def test_probabilities_and_times_read_alike(tmp_path, header, probabilities, times):
    chance, path = random.Random(2), tmp_path / "t.csv"
    rows = [f"a;q{n};{chance.choice(probabilities)};{n % 2};{chance.choice(times)}" for n in range(100)]
    path.write_text("\n".join([f"forecaster;question;{header};outcome;forecast_time", *rows]))
    small, large = both_ways(lambda: contents(read_forecasts(path)))
    assert small == large
    pandas.read_csv(path, sep=";").to_json(path, orient="records", lines=True, double_precision=15)
    small, large = both_ways(lambda: contents(read_forecasts(path)))
    assert small == large


def test_days_first_and_months_first_are_refused_however_far_apart(tmp_path):
    days = ["31/1"] + ["2/3"] * 80 + ["1/31"] + ["2/3"] * 40
    rows = [f"a,q{n},0.5,1,{day}/2026 9:05" for n, day in enumerate(days)]
    (path := tmp_path / "t.csv").write_text("\n".join(["name,question,p,outcome,forecast_time", *rows]))
    small, large = both_ways(lambda: contents(read_forecasts(path, need_times=True)))
    assert small == large and "row 2: forecast_time '31/1/2026 9:05' is in a column that has both" in large


@pytest.mark.parametrize("gaps", [0, 0.02])
def test_forecasters_who_follow_one_list_of_questions_read_alike(tmp_path, gaps):
    chance, path = random.Random(3), tmp_path / "t.csv"
    rows = [f"a{a},q{n},0.{a}1,{n % 2}" for a in range(9) for n in range(23) if chance.random() >= gaps]
    path.write_text("\n".join(["forecaster,question,forecast,outcome", *rows]))
    small, large = both_ways(lambda: contents(read_forecasts(path)))
    assert small == large and len(large[0]) == len(rows)


def frame_of_every_type():
    return pandas.DataFrame(
        {
            "forecaster": pandas.Categorical(["b", "a", "a", "b"], ["unused", "a", "b"]),
            "question": [7, 7, 8, 8],
            "forecast": [0.25, 1.0, None, 1 / 3],
            "market_price": np.float32([0.5, 0.5, 0.25, 0.25]),
            "outcome": pandas.array([True, True, None, None], "boolean"),
            "forecast_time": pandas.to_datetime([datetime(2026, 1, 31, 1, 2, 3, 4, UTC)] * 3 + [None]),
            "category": ["x", None, "", "y"],
            "event": [[1], [1], None, [2]],
        }
    )


@pytest.mark.parametrize("kind", ["pandas", "objects", "polars", "parquet"])
def test_a_frame_reads_alike(tmp_path, kind):
    frame = frame_of_every_type()

    def read(given):
        table = table_of(lambda columns: frames.read_frame("it", given, columns), "it", None)
        return list(checked(table, need_times=True))

    expected = read(frame)
    assert [(row.forecaster, row.condition_id, row.outcome) for row in expected][1:3] == [
        ("a", "7", "1"),
        ("a", "8", ""),
    ]
    if kind == "parquet":
        frame.to_parquet(path := tmp_path / "t.parquet", row_group_size=3)
        assert list(read_forecasts(path)) == expected
    else:
        given = {"pandas": frame, "objects": frame.astype(object), "polars": polars.from_pandas(frame)}[kind]
        assert both_ways(lambda: read(given)) == (expected, expected)


def test_a_late_accent_in_a_large_file_shows_its_encoding(tmp_path, monkeypatch):
    as_large(monkeypatch)
    names = ["bob"] * 5000 + ["José Muñoz", "Jürgen Müller", "François Lefèvre"]
    (path := tmp_path / "t.csv").write_bytes(
        "\n".join(["name,x", *(f"{n},1" for n in names)]).encode("cp1252")
    )
    assert read_table(path, [Column("name")]).texts("name") == names


@pytest.mark.parametrize(("rows", "loaded"), [(10, []), (60_000, ["pyarrow"])])
def test_only_a_large_file_loads_arrow_and_none_loads_pandas(tmp_path, rows, loaded):
    lines = (f"agent {n % 10},question {n // 10},0.{n},1,2026-01-31,0.5" for n in range(rows))
    (path := tmp_path / "t.csv").write_text("\n".join([",".join(HEADER), *lines, "Total,,,,,"]))
    program = (
        "import sys; from sealcast.cli.main import main; assert main(['score', sys.argv[1]]) == 0;"
        "print([name for name in ('pyarrow', 'pandas') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == str(loaded)
