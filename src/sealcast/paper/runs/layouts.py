"""Two downloads of bars that are not a table under one header: yfinance's and Binance's."""

import itertools
import re
from collections.abc import Iterator, Sequence

from sealcast.errors import BadInput
from sealcast.support.text import shorten
from sealcast.tables import Column, Table, headers
from sealcast.tables.gathering import Batch, batched, collect
from sealcast.tables.grid import read_grid
from sealcast.tables.limits import MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER, check_row_limit
from sealcast.tables.sheets import Sheet
from sealcast.tables.text import BrokenRow

PRICES = ("open", "high", "low", "close")
_BINANCE_COLUMNS = ("date", *PRICES, "volume")
_BINANCE_WIDTH = 12
_BINANCE_TIME = re.compile(r"\d{13}(\d{3})?")
# What may stand in the first cell of the row that names the symbols.
_SYMBOL_ROW_LABELS = {"", "ticker", "tickers", "symbol", "symbols"}

_Rows = Iterator[tuple[int, Sequence[str]]]


def read_download(source: str, sheets: Sequence[Sheet], columns: Sequence[Column]) -> Table:
    """Reads either of these layouts, or else an ordinary table."""
    for sheet in sheets:
        if (table := _read_sheet(sheet, columns)) is not None:
            return table
    return read_grid(source, sheets, columns)


def _read_sheet(sheet: Sheet, columns: Sequence[Column]) -> Table | None:
    """None if the sheet has neither layout."""
    try:
        top = list(itertools.islice(sheet.rows(), MAX_ROWS_ABOVE_HEADER + 2))
    except BrokenRow:  # This may be the wrong separator.
        return None
    first = next(filter(any, top), [])
    if len(first) == _BINANCE_WIDTH and all(_BINANCE_TIME.fullmatch(first[each]) for each in (0, 6)):
        rows = ((number, row[: len(_BINANCE_COLUMNS)]) for number, row in _rows(sheet, 0, _BINANCE_WIDTH))
        return _table(sheet, _BINANCE_COLUMNS, rows)
    for header_end, pair in enumerate(itertools.pairwise(top), 2):
        for names, symbols in (pair, pair[::-1]):
            if positions := _positions_by_symbol(sheet.place, names, symbols, columns):
                return _side_by_side(sheet, header_end, max(map(len, pair)), positions)
    return None


def _side_by_side(sheet: Sheet, header_end: int, width: int, positions: dict[str, dict[str, int]]) -> Table:
    """Turns each row into one row for each symbol. The date is in the first column."""
    if not sheet.separator and width >= MAX_COLUMNS:
        raise BadInput(f"{sheet.place} reaches the limit of {MAX_COLUMNS:,} columns; save it as CSV")
    fields = sorted({field for its in positions.values() for field in its})
    rows = (
        (number, [row[0], symbol, *(row[its[field]] if field in its else "" for field in fields)])
        for number, row in _rows(sheet, header_end, width)
        for symbol, its in positions.items()
    )
    return _table(sheet, ["date", "symbol", *fields], rows)


def _positions_by_symbol(
    place: str, names: list[str], symbols: list[str], columns: Sequence[Column]
) -> dict[str, dict[str, int]]:
    """Reads a header of two rows: one names the fields, and one the symbols. Empty for any other rows."""
    if min(len(names), len(symbols)) < 2 or headers.fold(symbols[0]) not in _SYMBOL_ROW_LABELS:
        return {}
    fields = [column for column in columns if column.name not in ("date", "symbol")]
    named = headers.locate(names, columns)
    if headers.missing(list(named), fields) or "symbol" in named or named.get("date", [0]) != [0]:
        return {}
    # An ordinary header may have a title above it, in the second cell.
    if not symbols[0].strip() and sum(map(bool, symbols)) < 2:
        return {}
    groups: dict[str, dict[int, str]] = {}
    name = symbol = ""
    for position, cells in enumerate(itertools.zip_longest(names[1:], symbols[1:], fillvalue=""), 1):
        if any(cells):
            # A workbook merges a repeated header into one cell, which leaves the next cells empty.
            name, symbol = cells[0].strip() or name, cells[1].strip() or symbol
            groups.setdefault(symbol, {})[position] = name
    found = {}
    for symbol, group in groups.items():
        positions, its_names = list(group), list(group.values())
        located = headers.locate(its_names, fields)
        if not symbol or headers.missing(list(located), fields):
            if not symbols[0].strip():  # It is an ordinary table, whose first row starts with an empty cell.
                return {}
            if located:
                raise headers.no_header(f"{place}, symbol {shorten(symbol)!r},", its_names, fields)
            continue
        chosen = headers.choose(f"{place}, {shorten(symbol)}", its_names, fields)
        found[symbol] = {field: positions[index] for field, index in chosen.items()}
    return found


def _rows(sheet: Sheet, skipped: int, width: int) -> _Rows:
    for number, row in itertools.islice(enumerate(sheet.rows(), 1), skipped, None):
        if any(row[width:]):
            raise BadInput(
                f"{sheet.place}, row {number}: {len(row)} cells, where the rows above have {width}"
            )
        yield number, row + [""] * (width - len(row))


def _table(sheet: Sheet, names: Sequence[str], rows: _Rows) -> Table:
    def limited() -> _Rows:
        for count, row in enumerate(rows, 1):
            check_row_limit(sheet.place, count)
            yield row

    table = collect(sheet.place, names, map(Batch.of, batched(limited())))
    table.has_semicolons = sheet.separator == ";"
    return table
