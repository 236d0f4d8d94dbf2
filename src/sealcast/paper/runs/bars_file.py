"""Reads a table of daily bars."""

import unicodedata
from datetime import date
from functools import lru_cache
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.paper import Note, ignore
from sealcast.paper.runs.bars import Bar, Bars
from sealcast.tables import Column, read_table

_PRICES = ("open", "high", "low", "close")
_COLUMNS = (
    Column("date", ("day", "time", "timestamp", "datetime")),
    Column("symbol", ("ticker", "name")),
    *(Column(name, (f"{name} price",)) for name in _PRICES),
    Column("volume", ("vol",), required=False),
)
_LOWEST_PRICE, _HIGHEST_PRICE = 1e-12, 1e12


@lru_cache(maxsize=1 << 14)
def symbol_of(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()


def read_bars(path: Path, note: Note = ignore) -> Bars:
    """Rows may come in any order. A row with no prices is a day with no bar."""
    table = read_table(path, _COLUMNS)
    days, symbols = table.dates("date"), table.texts("symbol")
    columns = [table.optional_decimals(name) for name in _PRICES]
    volumes = table.optional_decimals("volume")
    found: dict[str, dict[date, Bar]] = {}
    rows = zip(days, symbols, volumes, *columns, strict=True)
    for index, (day, symbol, volume, *cells) in enumerate(rows):
        prices = [float(cell) for cell in cells if cell is not None]
        if not prices:
            continue
        if len(prices) < len(_PRICES):
            raise table.error(index, f"{_PRICES[cells.index(None)]} is empty; fill it in, or remove the row")
        if not _LOWEST_PRICE <= min(prices) <= max(prices) <= _HIGHEST_PRICE:
            raise table.error(index, "prices must be above 0, from 10^-12 to 10^12")
        if volume is not None and not 0 <= volume < 10**30:
            raise table.error(index, "volume must be from 0 to 10^30")
        bar = Bar(day, prices[0], prices[1], prices[2], prices[3], float(volume or 0))
        if found.setdefault(symbol_of(symbol), {}).setdefault(day, bar) != bar:
            raise table.error(index, f"{symbol} has another, different bar on {day}; bars must be daily")
    if not found:
        raise BadInput(f"{path} holds no bars")
    for line in table.notes:
        note(line)
    return {symbol: sorted(bars.values()) for symbol, bars in found.items()}
