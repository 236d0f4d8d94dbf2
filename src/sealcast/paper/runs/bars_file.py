"""Reads daily bars from one table, or from a folder with a table for each symbol."""

import re
import unicodedata
from calendar import FRIDAY, SATURDAY, SUNDAY
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field

from sealcast.errors import BadInput
from sealcast.paper import Note, ignore
from sealcast.paper.runs.bars import Bar, Bars
from sealcast.paper.runs.layouts import PRICES, read_download
from sealcast.support.models import Settings
from sealcast.support.text import shorten
from sealcast.tables import Column, Renames, Table, read_table
from sealcast.tables.limits import MAX_ROWS

MAX_FILES = 10_000
_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".xlsx", ".parquet"}
_DAYS = ("day", "time", "timestamp", "datetime")
_COLUMNS_OF_VERSION_1 = (
    Column("date", _DAYS),
    Column("symbol", ("ticker", "name")),
    *(Column(name, (f"{name} price",)) for name in PRICES),
    Column("volume", ("vol",), required=False),
)
_COLUMNS = (
    Column("date", (*_DAYS, "open time", "time open", "trade date", "window start", "ts event", "t")),
    Column("symbol", ("ticker", "name", "code", "pair"), required=False),
    *(Column(name, (f"{name} price", name[0])) for name in PRICES[:3]),
    Column("close", ("close price", "close/last", "last", "price", "c")),
    Column("adj_close", ("adjusted close", "close adj"), required=False),
    Column("volume", ("vol", "v"), required=False),
)
_LOWEST_PRICE, _HIGHEST_PRICE = 1e-12, 1e12
# What Binance and Investing.com add to the symbol in a file's name.
_NAME_ENDING = re.compile(r"-1d-\d{4}-\d\d(-\d\d)?$| (stock price history|historical data)$", re.IGNORECASE)
_SHORT_VOLUME = re.compile(r"(?<=\d) ?([KMB])\s*$")
_EXPONENTS = {"K": "e3", "M": "e6", "B": "e9"}
# Midnight in the zone furthest east, UTC+14, is 10:00 in UTC on the day before.
_EARLIEST_EASTERN_MIDNIGHT = time(10)


def _zones(given: Any) -> dict[str, str]:
    zones = given if isinstance(given, dict) else {"*": given}
    for zone in zones.values():
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, TypeError, OSError):
            raise ValueError(
                'must be a time zone such as "Europe/Berlin", or a table of them by symbol'
            ) from None
    return {symbol_of(symbol): zone for symbol, zone in zones.items()}


class BarsReading(Settings):
    """What a spec says about how its bars are written. `timezone` is by symbol, and "*" is any other."""

    columns: Renames = Field(default_factory=dict)
    encoding: str | None = None
    timezone: Annotated[dict[str, str], BeforeValidator(_zones)] = Field(default_factory=dict)

    def with_flags(self, columns: Mapping[str, str], encoding: str | None) -> "BarsReading":
        return BarsReading(
            columns={**self.columns, **columns}, encoding=encoding or self.encoding, timezone=self.timezone
        )


class _Row(NamedTuple):
    table: Table
    index_in_table: int
    stamp: datetime
    prices: Sequence[Decimal | None]
    adjusted_close: Decimal | None
    volume: Decimal | None

    def error(self, problem: str) -> BadInput:
        return self.table.error(self.index_in_table, problem)


@lru_cache(maxsize=1 << 14)
def symbol_of(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()


def bars_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Hidden files, and the lock files that Excel leaves, are not tables.
    files = [file for file in path.glob("[!.~]*") if file.suffix.lower() in _SUFFIXES and file.is_file()]
    if len(files) > MAX_FILES:
        raise BadInput(f"{path} holds more than the limit of {MAX_FILES:,} tables")
    return sorted(files)


def read_bars(path: Path, reading: BarsReading, note: Note = ignore, *, version: int = 2) -> Bars:
    """Rows may come in any order. For a record of `version` 1, days and prices are taken as written."""
    rows: dict[str, list[_Row]] = {}
    for file in bars_files(path):
        columns = _COLUMNS_OF_VERSION_1 if version == 1 else _COLUMNS
        table = read_table(
            file, columns, encoding=reading.encoding, renames=reading.columns, read_sheets=read_download
        )
        _add_rows(rows, table, _NAME_ENDING.sub("", file.stem))
        if sum(map(len, rows.values())) > MAX_ROWS:
            raise BadInput(f"{path} holds more than the limit of {MAX_ROWS:,} rows")
        for line in table.notes:
            note(line)

    if unknown := reading.timezone.keys() - {"*", *rows}:
        note(f"{path} has no {shorten(', '.join(sorted(unknown)), 200)}, for which a time zone is given")

    # Each assumption made, and the symbols that it was made for.
    assumed: dict[str, list[str]] = {}
    bars = {}
    for symbol, its_rows in rows.items():
        assumptions: list[str] = []
        if version == 1:
            dated = [(row.stamp.date(), row) for row in its_rows]
        else:
            zone = reading.timezone.get(symbol) or reading.timezone.get("*")
            dated = list(zip(_days(symbol, its_rows, zone, assumptions), its_rows, strict=True))
            dated = _with_one_finished_last_row(dated, assumptions)
        if series := _series(symbol, dated, assumptions):
            bars[symbol] = series
        for assumption in assumptions:
            assumed.setdefault(assumption, []).append(symbol)
    if not bars:
        raise BadInput(f"{path} holds no bars")
    for assumption, symbols in assumed.items():
        note(f"{path}: {assumption} ({shorten(', '.join(symbols), 200)})")
    return bars


def _add_rows(rows: dict[str, list[_Row]], table: Table, file_symbol: str) -> None:
    """A row with no prices is a day with no bar, or a footer, so nothing else in it is read."""
    prices = list(zip(*(table.optional_decimals(name) for name in PRICES), strict=True))
    priced = [index for index, cells in enumerate(prices) if any(cell is not None for cell in cells)]
    if len(priced) < len(prices):
        table, prices = table.select(priced), [prices[index] for index in priced]
    if cells := table.columns.get("volume"):
        spelled_out = [_SHORT_VOLUME.sub(lambda found: _EXPONENTS[found[1]], cell) for cell in cells.distinct]
        table.columns["volume"] = replace(cells, distinct=spelled_out)
    symbols = table.texts("symbol") if table.has("symbol") else [file_symbol] * len(table)
    stamps = table.local_times("date")
    adjusted, volumes = table.optional_decimals("adj_close"), table.optional_decimals("volume")
    for index, symbol in enumerate(symbols):
        row = _Row(table, index, stamps[index], prices[index], adjusted[index], volumes[index])
        rows.setdefault(symbol_of(symbol), []).append(row)


def _days(symbol: str, rows: list[_Row], zone: str | None, assumptions: list[str]) -> list[date]:
    """The trading day of each row.

    Many sources stamp a day with its local midnight, converted to UTC. East of Greenwich that falls on the
    day before, and taking it as written would show a strategy each close a day early.
    """
    stamps = [row.stamp for row in rows]
    if zone:
        local = ZoneInfo(zone)
        # A plain date, or a midnight, already names its day.
        return [(stamp if stamp.time() == time.min else stamp.astimezone(local)).date() for stamp in stamps]
    days = [stamp.date() for stamp in stamps]
    doubtful = {stamp for stamp in stamps if _may_be_eastern_midnight(stamp)}
    weekdays = {stamp.weekday() for stamp in doubtful}
    # Where only the last bar has such a time, that is when it was fetched.
    if not doubtful or (len(stamps) > 1 and doubtful == {max(stamps)} and SUNDAY not in weekdays):
        return days
    if FRIDAY in weekdays and weekdays.isdisjoint({SATURDAY, SUNDAY}):
        return days
    if SUNDAY in weekdays and weekdays.isdisjoint({FRIDAY, SATURDAY}):
        assumptions.append("read times from Sunday to Thursday in UTC as the next day's local midnight")
        return [(stamp + timedelta(days=stamp in doubtful)).date() for stamp in stamps]
    row = next(row for row in rows if row.stamp in doubtful)
    raise row.error(
        f"{shorten(symbol)} at {row.stamp:%Y-%m-%d %H:%M} UTC could be that day's bar, or the next day's at "
        'local midnight; give the market\'s time zone in the spec, such as timezone = "Asia/Tokyo" or "UTC"'
    )


def _may_be_eastern_midnight(stamp: datetime) -> bool:
    clock = stamp.time()
    return clock >= _EARLIEST_EASTERN_MIDNIGHT and not (
        clock.minute % 15 or clock.second or stamp.utcoffset()
    )


def _with_one_finished_last_row(
    dated: list[tuple[date, _Row]], assumptions: list[str]
) -> list[tuple[date, _Row]]:
    """A download made during trading hours may give its last day twice, or without all of its prices."""
    last_day = max(day for day, _ in dated)
    earlier = [(day, row) for day, row in dated if day != last_day]
    last_rows = [row for day, row in dated if day == last_day]
    if not earlier or len(last_rows) > 2:
        return dated
    finished = [row for row in last_rows if all(row.prices)]
    if len(finished) < len(last_rows):
        assumptions.append("left out a last row that lacks a price")
    if len(finished) == 2:
        if finished[0].prices != finished[1].prices or finished[0].volume != finished[1].volume:
            assumptions.append("kept the later of two rows for the last day")
        # Volume only grows during a day, so it tells which is later where the times are the same.
        finished = [max(finished, key=lambda row: (row.stamp, row.volume or 0, row.index_in_table))]
    return [*earlier, *((last_day, row) for row in finished)]


def _series(symbol: str, dated: list[tuple[date, _Row]], assumptions: list[str]) -> list[Bar]:
    is_adjusted = any(row.adjusted_close not in (None, row.prices[-1]) for _, row in dated)
    if is_adjusted:
        assumptions.append("scaled open, high, low and close to the adjusted close, for splits and dividends")
    bars: dict[date, Bar] = {}
    for day, row in dated:
        bar = _bar(day, row, is_adjusted)
        if bars.setdefault(day, bar) != bar:
            advice = "" if row.table.has("symbol") else ", and several symbols need a column symbol"
            raise row.error(f"{symbol} has another, different bar on {day}; bars must be daily{advice}")
    return sorted(bars.values())


def _bar(day: date, row: _Row, is_adjusted: bool) -> Bar:
    cells = [cell for cell in row.prices if cell is not None]
    if len(cells) < len(PRICES):
        raise row.error(f"{PRICES[row.prices.index(None)]} is empty; fill it in, or remove the row")
    if is_adjusted and (close := cells[-1]) > 0:
        if row.adjusted_close is None:
            raise row.error("the adjusted close is empty; fill it in, or remove the row")
        cells = [cell * row.adjusted_close / close for cell in cells]
    opening, high, low, closing = prices = list(map(float, cells))
    if not _LOWEST_PRICE <= min(prices) <= max(prices) <= _HIGHEST_PRICE:
        raise row.error("prices must be above 0, from 10^-12 to 10^12")
    if row.volume is not None and not 0 <= row.volume < 10**30:
        raise row.error("volume must be from 0 to 10^30")
    return Bar(day, opening, high, low, closing, float(row.volume or 0))
