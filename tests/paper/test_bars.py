"""Bars as people have them. All prices are made up."""

import json
import math
import statistics
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pandas
import pytest

from sealcast.errors import BadInput
from sealcast.paper.runs.bars import Bar
from sealcast.paper.runs.bars_file import BarsReading, read_bars
from sealcast.paper.runs.judge import Judge
from sealcast.paper.runs.record import RUN_ADAPTER, StrategyFacts, hashes_of
from sealcast.paper.runs.spec import read_spec
from tests.support.paper import WEEKDAYS, simulated_rows

EVERY_DAY = [WEEKDAYS[0] + timedelta(n) for n in range(40)]
TWO_BARS = [Bar(date(2024, 12, 31), 20, 23, 19, 22, 1500), Bar(date(2025, 1, 2), 22, 26, 21, 25, 2500)]
HEADER = "date,open,high,low,close,volume\n"
CLEAN = HEADER + "2024-12-31,20,23,19,22,1500\n2025-01-02,22,26,21,25,2500\n"


@pytest.fixture
def read(tmp_path):
    def run(text, name="xyz.csv", **reading):
        (tmp_path / name).write_text(text)
        notes = []
        return read_bars(tmp_path, BarsReading(**reading), notes.append), " ".join(notes)

    return run


def rising(symbol, days, step=1):
    return [[day, symbol, *[100 + step * n] * 4, n] for n, day in enumerate(days)]


# Downloads


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Date,Close/Last,Volume,Open,High,Low\n01/02/2025,$25,2500,$22,$26,$21\n12/31/2024,$22,1500,$20,$23,$19",
        "Date,Price,Open,High,Low,Vol.\n12/31/2024,22,20,23,19,1.5K\n01/02/2025,25,22,26,21,2.5K",
        "<TICKER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\n"
        "XYZ,20241231,0,20,23,19,22,1500\nXYZ,20250102,0,22,26,21,25,2500",
        "v,o,c,h,l,t\n1500,20,22,23,19,1735621200000\n2500,22,25,26,21,1735794000000",
        "window_start,open,high,low,close,volume\n"
        "1735621200000000000,20,23,19,22,1500\n1735794000000000000,22,26,21,25,2500",
        HEADER + "2024-12-31 00:00:00+09:00,20,23,19,22,1500\n2025-01-02 00:00:00+09:00,22,26,21,25,2500",
        "Price,Close,High,Low,Open,Volume\nTicker,XYZ,XYZ,XYZ,XYZ,XYZ\nDate,,,,,\n"
        "2024-12-31,22,23,19,20,1500\n2025-01-02,25,26,21,22,2500",
        CLEAN + "2025-01-02,22,26,21,25,2500\n2025-01-03,null,null,null,null,null\n,,,,,\n",
        CLEAN + "Downloaded on a Friday\n",
        ",Daily prices,,,,\n" + CLEAN,
        "Symbol,XYZ\n" + CLEAN,
        "".join(
            f"|{line}|\n" for line in CLEAN.replace("\n", "\n-,-,-,-,-,-\n", 1).replace(",", "|").split()
        ),
    ],
)
def test_the_usual_downloads_read_alike(read, text):
    assert read(text)[0] == {"XYZ": TWO_BARS}


def test_binance_has_no_header_and_changed_its_time_unit(read):
    read("1735603200000,20,23,19,22,1500,1735689599999,0,0,0,0,0", "XYZ-1d-2024-12.csv")
    bars, _ = read("1735776000000000,22,26,21,25,2500,1735862399999999,0,0,0,0,0", "XYZ-1d-2025-01.csv")
    assert bars == {"XYZ": TWO_BARS}


@pytest.mark.parametrize(
    "text",
    [
        "Price,Close,Close,High,High,Low,Low,Open,Open\nTicker,A,7203,A,7203,A,7203,A,7203\nDate,,,,,,,,\n"
        "2025-01-02,3,,4,,1,,2,\n2025-01-03,3,30,4,40,1,10,2,20",
        "Prices\n\nTicker;A;A;A;A;7203;7203;7203;7203\nPrice;Open;High;Low;Close;Open;High;Low;Close\n"
        "2025-01-02;2;4;1;3\n2025-01-03;2;4;1;3;20;40;10;30",
    ],
)
def test_a_column_for_each_field_and_symbol(read, text):
    second, third = date(2025, 1, 2), date(2025, 1, 3)
    assert read(text)[0] == {
        "A": [Bar(second, 2, 4, 1, 3, 0), Bar(third, 2, 4, 1, 3, 0)],
        "7203": [Bar(third, 20, 40, 10, 30, 0)],
    }
    with pytest.raises(BadInput, match=r"row [56]: high 'x'"):
        read(text.replace("40", "x"))
    with pytest.raises(BadInput, match="symbol 'A', has no column low"):
        read(text.replace("Low", "Lo", 1))


def test_a_workbook_merges_repeated_headers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Price", "Close", None, "High", None, "Low", None, "Open"])
    book.active.append(["Ticker", *"AB" * 4])
    book.active.append([date(2025, 1, 2), 3, 30, 4, 40, 1, 10, 2, 20])
    book.save(tmp_path / "bars.xlsx")
    assert read_bars(tmp_path / "bars.xlsx", BarsReading())["B"] == [Bar(date(2025, 1, 2), 20, 40, 10, 30, 0)]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN + "2025-01-03,25,26,24,,90", "left out a last row"),
        (CLEAN + "2025-01-03,0,0,0,25,0", "left out a last row"),
        (CLEAN + "2025-01-02,22,24,21,23,900", "kept the later"),
        (CLEAN.replace("2025-01-02", "2025-01-02,22,24,21,23,2500\n2025-01-02 21:00"), "kept the later"),
    ],
)
def test_an_unfinished_last_row_is_left_out_with_a_note(read, text, note):
    bars, notes = read(text)
    assert bars == {"XYZ": TWO_BARS} and note in notes


def test_hourly_bars_are_refused(read):
    rows = (f"2025-01-0{day} 0{hour}:00,1,9,1,{hour},1\n" for day in (2, 3) for hour in (1, 2))
    with pytest.raises(BadInput, match="bars must be daily"):
        read(HEADER + "".join(rows))


def test_a_folder_with_other_headers_runs_and_verifies(desk):
    (desk.folder / "bars").mkdir()
    for name, last in (("abc", 55), ("IDX", 51)):
        text = f"Tag,Erster,Hoch,Tief,Schluss\n2025-01-06,50,60,40,50\n2025-01-07,50,60,40,{last}"
        (desk.folder / "bars" / f"{name}.csv").write_text(text)
    (desk.folder / "bars" / "._abc.csv").write_bytes(b"\0\5")
    flags = ("--json", "--columns", "low=Tief,close=Schluss")
    tables = '[columns]\ndate = "Tag"\nopen = "Erster"\nhigh = "Hoch"'
    board = desk.run("buy-and-hold", bars="bars", tables=tables, flags=flags).json
    assert (board["runs"][0]["final_value"], board["benchmark"]["final_value"]) == (110_000, 102_000)
    assert desk.verify().code == 0


def test_a_folder_may_hold_parquet_files(tmp_path):
    bar = {"date": "2025-01-06", "open": 50, "high": 60, "low": 40, "close": 55}
    pandas.DataFrame([bar]).to_parquet(tmp_path / "abc.parquet")
    assert read_bars(tmp_path, BarsReading())["ABC"][0].close == 55


# Splits


def test_prices_are_scaled_to_an_adjusted_close(read):
    text = "date,open,high,low,close,Adj Close,volume\n"
    text += "2024-12-31,80,92,76,88,{},1500\n2025-01-02,22,26,21,25,{},2500"
    bars, notes = read(text.format(22, 25))
    assert bars == {"XYZ": TWO_BARS} and "adjusted close" in notes
    assert read(text.format(88, 25))[1] == ""
    with pytest.raises(BadInput, match="row 3: the adjusted close is empty"):
        read(text.format(22, ""))


# Time zones


def stamped(days, zone, hour=0):
    moments = (datetime(day.year, day.month, day.day, hour, tzinfo=ZoneInfo(zone)) for day in days)
    return HEADER + "".join(f"{moment.astimezone(UTC)},1,1,1,1,1\n" for moment in moments)


@pytest.mark.parametrize(
    ("zone", "hour"),
    [
        *(
            (zone, 0)
            for zone in ("Europe/Berlin", "Asia/Kolkata", "Pacific/Auckland", "America/New_York", "UTC")
        ),
        ("America/New_York", 16),
        ("Europe/London", 0),
        ("Europe/London", 8),
    ],
)
def test_a_bar_is_of_its_local_day_across_a_change_of_clocks(read, zone, hour):
    days = [day + timedelta(weeks=8) for day in WEEKDAYS]
    for reading in ({}, {"timezone": zone}):
        assert [bar.date for bar in read(stamped(days, zone, hour), **reading)[0]["XYZ"]] == days


@pytest.mark.parametrize(("days", "zone"), [(EVERY_DAY, "Asia/Seoul"), (WEEKDAYS[1:4], "Europe/Berlin")])
def test_where_the_weekdays_do_not_tell_the_zone_is_asked_for(read, days, zone):
    with pytest.raises(BadInput, match=r"row 2: XYZ at .* give the market's time zone"):
        read(stamped(days, zone))
    assert [bar.date for bar in read(stamped(days, zone), timezone={"xyz": zone})[0]["XYZ"]] == days


def test_a_zone_never_moves_a_plain_date(read):
    assert read(CLEAN, timezone="America/New_York")[0] == {"XYZ": TWO_BARS}


# Calendars


@pytest.mark.parametrize(("days", "days_a_year"), [(WEEKDAYS, 252), (EVERY_DAY, 365)])
def test_sharpe_counts_the_days_on_which_the_market_trades(desk, days, days_a_year):
    desk.write_bars(rising("A", days) + rising("IDX", days))
    board = desk.run("buy-and-hold").json
    returns = [0, *(1 / (100 + n) for n in range(len(days) - 1))]
    expected = statistics.mean(returns) / statistics.stdev(returns) * math.sqrt(days_a_year)
    assert [board["runs"][0]["sharpe"], board["benchmark"]["sharpe"]] == pytest.approx([expected] * 2)


def test_stocks_beside_a_coin_are_not_missing_their_weekends_or_holidays(desk):
    open_days = [day for day in WEEKDAYS if day != date(2025, 1, 20)]
    coin = rising("COIN", EVERY_DAY)
    desk.write_bars(coin + [row for symbol in ("IDX", "A", "B") for row in rising(symbol, open_days)])
    row, _ = desk.one("buy-and-hold")
    assert (row["grade"], row["validity"]["bar_coverage"]) == ("A", 1)

    # Two weeks are missing. The first Monday and Tuesday could have been holidays.
    desk.write_bars(coin + rising("IDX", WEEKDAYS[:10] + WEEKDAYS[20:]))
    assert desk.one("buy-and-hold")[0]["validity"]["bar_coverage"] == (40 + 20) / (40 + 28)


@pytest.mark.parametrize("strategy", ["buy-and-hold", "momentum", "random"])
def test_no_built_in_picks_a_symbol_that_has_stopped_trading(desk, strategy):
    others = [row for symbol in ("IDX", *"ABCDEFG") for row in rising(symbol, WEEKDAYS)]
    desk.write_bars(others + rising("GONE", WEEKDAYS[:5], step=5))
    result = desk.run(strategy, start=str(WEEKDAYS[5]))
    record = json.loads(Path(result.json["runs"][0]["record"]).read_text())
    ordered = {order["symbol"] for day in record["run"]["days"] for order in day["decision"]["orders"]}
    assert ordered and "GONE" not in ordered
    assert "GONE on 2025-01-10" in result.err


def test_a_symbol_on_holiday_is_still_picked(desk):
    best = [row for row in rising("A", WEEKDAYS, step=5) if row[0] != WEEKDAYS[5]]
    desk.write_bars(best + rising("B", WEEKDAYS) + rising("IDX", WEEKDAYS))
    _, record = desk.one("momentum", start=str(WEEKDAYS[5]), cadence="monthly")
    assert [list(day["positions"]) for day in record["run"]["days"][:2]] == [[], ["A"]]


def test_a_record_of_version_1_verifies_under_its_own_rules(desk):
    rows = [*simulated_rows(), *rising("COIN", EVERY_DAY), *rising("GONE", WEEKDAYS[:5], step=5)]
    desk.write_bars(rows)
    row, record = desk.one("momentum")
    spec, facts = (
        read_spec(desk.spec),
        StrategyFacts(**record["run"]["strategy"] | {"decision_seconds": Decimal(60)}),
    )
    old = RUN_ADAPTER.dump_python(Judge(spec.terms, spec.bars, 1).built_in(facts), mode="json")
    del old["unfilled"], old["days_a_year"], record["reading"]
    assert old["days"] != record["run"]["days"] and old["checks"]["bars_expected"] == 6 * 40

    # Version 1 ignored an adjusted close.
    lines = [
        "date,symbol,open,high,low,close,volume,adj close",
        *(",".join(map(str, [*each, 7])) for each in rows),
    ]
    (desk.folder / "bars.csv").write_text("\n".join(lines))
    for version, code in ((1, 0), (2, 1)):
        Path(row["record"]).write_text(
            json.dumps(record | {"version": version, "run": old, "hashes": hashes_of(old, version)})
        )
        assert desk.verify().code == code
