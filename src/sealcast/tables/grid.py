"""Finds the table in a grid of cells: skips a title, comments, rules, units and totals."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.support.text import count_of
from sealcast.tables import headers
from sealcast.tables.headers import Column
from sealcast.tables.sheets import (
    FENCES,
    MAX_COLUMNS,
    MAX_ROWS_ABOVE_HEADER,
    BrokenRow,
    Sheet,
    check_row_limit,
)
from sealcast.tables.table import Batch, Table, batched, collect

_TOTALS = {"total", "totals", "grand total", "subtotal", "sum"}
_UNIT = re.compile(r"[(\[].{0,20}[)\]]|[%$€£¢]|usd|eur|utc|percent", re.IGNORECASE)
_RULE_OR_SPACE = " \t\0\x1a\xa0\ufeff-:=|"


class _Header(NamedTuple):
    sheet: Sheet
    number: int
    cells: list[str]
    lacking: int


def read_grid(source: str, sheets: Sequence[Sheet], columns: Sequence[Column]) -> Table:
    found = []
    for sheet in sheets:
        found.append(_find_header(sheet, columns))
        if sheet.separator and not found[-1].lacking:
            break
    if not found:
        raise BadInput(f"{source} has no visible sheet")
    header = min(found, key=lambda each: each.lacking)
    place = header.sheet.place
    if header.lacking:
        raise headers.no_header(place, header.cells, columns)

    positions = headers.choose(place, header.cells, columns)
    body = _Body(header, list(positions.values()))
    table = collect(place, list(positions), body.batches())
    for name, position in positions.items():
        table.columns[name].header = header.cells[position]
    table.unread = [cell for at, cell in enumerate(header.cells) if at not in body.wanted and _word(cell)]
    table.short_rows = body.short_rows
    table.has_semicolons = header.sheet.separator == ";"
    table.notes += [*headers.alias_notes(place, header.cells, columns), *body.notes()]
    table.notes += [
        f"left out {other.sheet.place}: only the first sheet with these columns is read"
        for other in found
        if not other.lacking and other is not header
    ]
    return table


def _find_header(sheet: Sheet, columns: Sequence[Column]) -> _Header:
    """The first of the rows that name the most required columns."""
    best = _Header(sheet, 0, [], len(columns) + 1)
    # Under the wrong separator quotes look misplaced, so the caller goes on to try the next one.
    with contextlib.suppress(BrokenRow):
        for number, row in enumerate(itertools.islice(sheet.rows(), MAX_ROWS_ABOVE_HEADER + 1), 1):
            if len(row) > MAX_COLUMNS:
                raise BadInput(f"{sheet.place} has more than the limit of {MAX_COLUMNS:,} columns")
            lacking = len(headers.missing(list(headers.locate(row, columns)), columns))
            if lacking < best.lacking and any(map(_word, row)):
                best = _Header(sheet, number, row, lacking)
                if not lacking:
                    break
    return best


@dataclass
class _Body:
    header: _Header
    wanted: list[int]
    summary_rows: list[int] = field(default_factory=list)
    short_rows: list[int] = field(default_factory=list)

    def batches(self) -> Iterator[Batch]:
        sheet, last, header, _ = self.header
        lead = next(position for position, cell in enumerate(header) if _word(cell))
        non_data_words = {"", _word(header[lead]), *_TOTALS}
        for rows in batched(itertools.islice(sheet.rows(), last, None)):
            numbers = range(last + 1, last + 1 + len(rows))
            is_first, last = last == self.header.number, numbers[-1]
            check_row_limit(sheet.place, last)
            # The fast path: if the rows' widths and first cells look like data, no row is checked singly.
            if not is_first and set(map(len, rows)) == {len(header)}:
                columns = list(zip(*rows, strict=True))
                if non_data_words.isdisjoint(map(_word, set(columns[lead]))):
                    yield Batch(numbers, [columns[position] for position in self.wanted])
                    continue
            numbered = itertools.compress(zip(numbers, rows, strict=True), rows)
            if kept := [
                (number, self._cells(number, row)) for number, row in numbered if self._is_data(number, row)
            ]:
                yield Batch.of(kept)

    def notes(self) -> Iterator[str]:
        place = self.header.sheet.place
        if rows := self.summary_rows:
            yield f"{place}: left out {count_of(len(rows), 'row')} of totals or units (first: row {rows[0]})"
        if rows := self.short_rows:
            yield (
                f"{place}: {count_of(len(rows), 'row')} shorter than the header (first: row {rows[0]}); "
                "the missing cells count as empty"
            )

    def _is_data(self, number: int, row: list[str]) -> bool:
        header = self.header.cells
        filled = (cell for cell in row if cell.strip(_RULE_OR_SPACE))
        first = next(filled, "").strip(_RULE_OR_SPACE)
        is_remark = first.startswith(("#", *FENCES)) and len(row) <= len(header) // 2
        # The header comes again where two files were joined.
        if not first or is_remark or (row[1:] == header[1:] and _word(row[0]) == _word(header[0])):
            return False
        # A total is the word and then only numbers, so an agent can still be named Total.
        is_total = first.lower() in _TOTALS and not any(map(str.isalpha, "".join(filled)))
        is_units = number == self.header.number + 1 and all(
            _UNIT.fullmatch(_word(c)) for c in row if _word(c)
        )
        if is_total or is_units:
            self.summary_rows.append(number)
        return not (is_total or is_units)

    def _cells(self, number: int, row: list[str]) -> list[str]:
        sheet, width = self.header.sheet, len(self.header.cells)
        if sheet.separator and len(row) > width and "".join(row[width:]).strip():
            raise BadInput(
                f"{sheet.place}, row {number}: {len(row)} cells under a header of {width}; "
                f"put quotes around any cell that holds {sheet.separator!r}"
            )
        if len(row) < width:
            if sheet.separator and len(row) <= max(self.wanted, default=0):
                self.short_rows.append(number)
            row = row + [""] * (width - len(row))
        return [row[position] for position in self.wanted]


def _word(cell: str) -> str:
    return cell.strip(_RULE_OR_SPACE).lower()
