"""Finds the table in a grid of cells: skips a title, comments, rules, units and totals."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from sealcast.errors import BadInput
from sealcast.support.text import count_of
from sealcast.tables import headers
from sealcast.tables.gathering import Batch, batched, collect
from sealcast.tables.headers import Column, Holds
from sealcast.tables.limits import MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER, check_row_limit, too_many_columns
from sealcast.tables.sheets import FENCES, Sheet
from sealcast.tables.table import Table
from sealcast.tables.text import BrokenRow, Text

_ARROW_BATCH_CHARACTERS = 12_000_000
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
    body = _Body(header, list(positions.values()), headers.holdings(header.cells, positions, columns))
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
                raise too_many_columns(sheet.place)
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
    holds: list[Holds | None]
    summary_rows: list[int] = field(default_factory=list)
    short_rows: list[int] = field(default_factory=list)
    last: int = 0  # the number of the last row that was read

    def __post_init__(self) -> None:
        # A row is data, with no closer look, if it is as wide as the header and has no such word in the lead.
        self._lead = next(position for position, cell in enumerate(self.header.cells) if _word(cell))
        self._non_data_words = {"", _word(self.header.cells[self._lead]), *_TOTALS}

    def batches(self) -> Iterator[Batch]:
        sheet = self.header.sheet
        return (
            self._in_arrow(sheet.text)
            if sheet.text and sheet.text.content.is_large
            else self._of(sheet.rows())
        )

    def _of(self, unbatched: Iterator[list[str]]) -> Iterator[Batch]:
        self.last += sum(1 for _ in itertools.islice(unbatched, max(self.header.number - self.last, 0)))
        for rows in batched(unbatched):
            is_first, numbers = self.last == self.header.number, self._numbered(len(rows))
            if not is_first and set(map(len, rows)) == {len(self.header.cells)}:
                columns = list(zip(*rows, strict=True))
                if self._non_data_words.isdisjoint(map(_word, set(columns[self._lead]))):
                    yield Batch(numbers, [columns[position] for position in self.wanted])
                    continue
            numbered = itertools.compress(zip(numbers, rows, strict=True), rows)
            if kept := [
                (number, self._cells(number, row)) for number, row in numbered if self._is_data(number, row)
            ]:
                yield Batch.of(kept)

    def _in_arrow(self, text: Text) -> Iterator[Batch]:
        """Arrow splits each block that is regular. The others are read as a small file is."""
        import numpy as np

        from sealcast.tables import arrays

        waiting: list[list[Any]] = []  # of each block: its rows' numbers, and then its columns
        coders, size = [*map(arrays.Coder, self.holds)], 0

        def flushed() -> Iterator[Batch]:
            if waiting:
                numbers, *columns = zip(*waiting, strict=True)
                waiting.clear()
                cells = [coder.cells_of(arrays.joined(columns.pop(0))) for coder in coders]
                yield Batch(cast("Sequence[int]", np.concatenate(numbers)), cells)

        blocks = text.blocks()
        for block in blocks:
            split = self._split(block) if self.last > self.header.number else None
            if split:
                waiting.append(split)
                size += len(block)
            if not split or size > _ARROW_BATCH_CHARACTERS + 2 * sum(each.known_bytes for each in coders):
                yield from flushed()
                size = 0
            if not split:
                yield from self._of(text.rows_from(block, blocks, self.header.sheet.separator, self.last))
        yield from flushed()

    def _split(self, block: str) -> list[Any] | None:
        """The numbers of its rows of data, and then their wanted columns."""
        import numpy as np

        from sealcast.tables import arrays

        separator, width = self.header.sheet.separator, len(self.header.cells)
        if not (columns := arrays.split(block, separator, width, [self._lead, *self.wanted])):
            return None
        is_kept = np.ones(len(columns[0]), np.bool_)
        if doubtful := arrays.rows_holding(columns[0], self._non_data_words, _RULE_OR_SPACE):
            if not (every := arrays.split(block, separator, width, range(width))):
                return None
            rows = zip(doubtful, arrays.rows_at(every, doubtful), strict=True)
            is_kept[doubtful] = [self._is_data(self.last + 1 + at, row) for at, row in rows]
            columns = [arrays.only(each, is_kept) for each in columns]
        return [self._numbered(len(is_kept)).start + np.flatnonzero(is_kept), *columns[1:]]

    def _numbered(self, count: int) -> range:
        self.last += count
        check_row_limit(self.header.sheet.place, self.last)
        return range(self.last - count + 1, self.last + 1)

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
        pairs = itertools.zip_longest(row, header, fillvalue="")
        if not first or is_remark or all(_word(cell) == _word(name) for cell, name in pairs):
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
