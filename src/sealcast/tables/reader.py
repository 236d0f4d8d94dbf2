"""Finds the table in a file and collects the wanted columns."""

import contextlib
import io
import itertools
import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput
from sealcast.files import MAX_JSON_DEPTH, MEGABYTE, parse_json, read_bytes
from sealcast.tables import headers, limits, sheets
from sealcast.tables.headers import Column
from sealcast.tables.table import Cells, Table
from sealcast.text import count_of, shorten

_NumberedRows = Iterable[tuple[int, Sequence[str]]]

_BATCH = 500
_FENCES = ("```", "~~~")
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum"}
_UNIT = re.compile(r"[(\[].{0,20}[)\]]|[%$€£¢]|usd|eur|utc|percent", re.IGNORECASE)
_RULE_OR_SPACE = " \t\0\x1a\xa0-:=|"
_JSON_START = re.compile(r'\s*(?:(?:```|#|//)[^\r\n]*\s+)*(?:(\[)\s*[{\]]|\{\s*["}])')
# Text in another script, read as Western European, comes out as runs of accented letters and signs.
_GARBLED = re.compile(r"[^\x00-\x7f]{3}|(?:[^\x00-\x7f].?){4}")


def read_table(path: Path, columns: Sequence[Column], *, encoding: str | None = None) -> Table:
    """Reads the given columns. The file's content decides its format, not its name."""
    source = str(path)
    data = read_bytes(path, limits.FILE_BYTES)
    if not data or data.isspace():
        raise BadInput(f"{source} is empty")
    if sheets.is_workbook(data):
        return _read_grid(source, sheets.workbook_sheets(source, data), columns)

    found = sheets.find_encoding(source, data, encoding)
    start = _JSON_START.match(sheets.open_text(data, found).read(1000))
    if start is None:
        table = _read_grid(source, sheets.text_sheets(source, data, found), columns)
    elif start[1] and len(data) > limits.JSON_ARRAY_BYTES:
        limit = limits.JSON_ARRAY_BYTES // MEGABYTE
        raise BadInput(f"{source} is a JSON array above the limit of {limit} MB; save it as JSON Lines")
    else:
        table = _read_json(source, sheets.open_text(data, found), columns, is_array=bool(start[1]))
    if found == sheets.GUESSED_ENCODING and encoding is None:
        _check_guessed_encoding(table)
    return table


def _collect(source: str, names: Sequence[str], rows: _NumberedRows) -> Table:
    numbers = array("I")
    known = [defaultdict[str, int](itertools.count().__next__) for _ in names]
    codes = [array("I") for _ in names]
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, _BATCH)):
        batch_numbers, batch_rows = zip(*batch, strict=True)
        numbers.extend(batch_numbers)
        for seen, coded, cells in zip(known, codes, zip(*batch_rows, strict=True), strict=False):
            coded.extend(map(seen.__getitem__, cells))
    columns = {
        name: Cells(name, list(seen), coded) for name, seen, coded in zip(names, known, codes, strict=True)
    }
    return Table(source, numbers, columns)


def _too_many_rows(source: str) -> BadInput:
    return BadInput(f"{source} has more than the limit of {limits.ROWS:,} rows")


def _find_header(sheet: sheets.Sheet, columns: Sequence[Column]) -> tuple[int, int, list[str]]:
    """The row that names the most required columns: how many it lacks, its number and its cells."""
    best: tuple[int, int, list[str]] = (len(columns) + 1, 0, [])
    # Quotes look misplaced under the wrong separator, so that alone condemns no file.
    with contextlib.suppress(sheets.BrokenRow):
        for number, row in enumerate(itertools.islice(sheet.rows(), limits.ROWS_ABOVE_HEADER + 1), 1):
            if len(row) > limits.COLUMNS:
                raise BadInput(f"{sheet.place} has more than the limit of {limits.COLUMNS:,} columns")
            lacking = len(headers.missing(list(headers.locate(row, columns)), columns))
            if lacking < best[0] and any(row):
                best = (lacking, number, row)
                if not lacking:
                    break
    return best


def _read_grid(source: str, candidates: list[sheets.Sheet], columns: Sequence[Column]) -> Table:
    found = []
    for candidate in candidates:
        found.append((_find_header(candidate, columns), candidate))
        if candidate.separator and not found[-1][0][0]:
            break
    if not found:
        raise BadInput(f"{source} has no visible sheet")
    (lacking, number, header), sheet = min(found, key=lambda each: each[0][0])
    if lacking:
        raise headers.no_header(sheet.place, header, columns)

    positions = headers.choose(sheet.place, header, columns)
    notes: list[str] = []
    rows = _data_rows(sheet, number, header, list(positions.values()), notes)
    table = _collect(sheet.place, list(positions), rows)
    for name, position in positions.items():
        table.columns[name].header = header[position]
    table.has_semicolons = sheet.separator == ";"
    table.notes += notes
    table.notes += [
        f"left out {other.place}: only the first sheet with these columns is read"
        for (other_lacks, _, _), other in found
        if not other_lacks and other.place != sheet.place
    ]
    return table


def _data_rows(
    sheet: sheets.Sheet,
    header_number: int,
    header: list[str],
    wanted: list[int],
    notes: list[str],
) -> _NumberedRows:
    width = len(header)
    # The extra position keeps the result a tuple when one column is wanted.
    pick = itemgetter(*wanted, 0)
    lead = next(position for position, cell in enumerate(header) if cell.strip())
    short = []
    for number, row in itertools.islice(enumerate(sheet.rows(), 1), header_number, None):
        if number > limits.ROWS:
            raise _too_many_rows(sheet.place)
        is_plain = len(row) == width and row[lead].strip(_RULE_OR_SPACE) and row[lead] != header[lead]
        if is_plain and "" not in row:
            yield number, pick(row)
            continue
        if not is_plain and _is_decoration(row, header):
            continue
        if sheet.separator and "".join(row[width:]).strip():
            raise BadInput(
                f"{sheet.place}, row {number}: {len(row)} cells under a header of {width}; "
                f"put quotes around any cell that holds {sheet.separator!r}"
            )
        cells = row + [""] * (width - len(row))
        if _is_total(row) or (number == header_number + 1 and _is_units(row)):
            notes.append(f"{sheet.place}: left out row {number}, which holds totals or units")
            continue
        if sheet.separator and len(row) <= max(wanted, default=0):
            short.append(number)
        yield number, pick(cells)
    if short:
        notes.append(
            f"{sheet.place}: {count_of(len(short), 'row')} shorter than the header (first: row {short[0]}); "
            "the missing cells count as empty"
        )


def _is_decoration(row: list[str], header: list[str]) -> bool:
    """An empty row, a rule, a comment, a code fence, or the header again where two files were joined."""
    text = "".join(row).strip(_RULE_OR_SPACE)
    is_remark = text.startswith(("#", *_FENCES)) and len(row) <= len(header) // 2
    return not text or is_remark or [cell.lstrip("\ufeff") for cell in row] == header


def _is_total(row: list[str]) -> bool:
    """The word and then only numbers, so that an agent can still be named Total."""
    filled = filter(None, row)
    is_labelled = next(filled).strip(" :").replace(" ", "").lower() in _TOTALS
    return is_labelled and not any(map(str.isalpha, "".join(filled)))


def _is_units(row: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell.strip()) for cell in row if cell)


def _json_records(source: str, text: io.TextIOWrapper, is_array: bool) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were written, so that no digit is lost.
    options: dict[str, Any] = dict.fromkeys(("parse_float", "parse_int", "parse_constant"), str)
    # One decoder for the lines too short of brackets to nest deeply halves the time for a large file.
    decode_flat = json.JSONDecoder(**options).decode
    number = 0
    try:
        if is_array:
            lines = ("\n" if line.startswith(_FENCES) else line for line in text)
            yield from enumerate(parse_json("".join(lines), **options), 1)
            return
        for number, line in enumerate(text, 1):
            if number > limits.ROWS:
                raise _too_many_rows(source)
            record = line.strip().removesuffix(",")
            if record and not record.startswith(("#", "//", *_FENCES)):
                is_flat = record.count("{") + record.count("[") <= MAX_JSON_DEPTH
                yield number, decode_flat(record) if is_flat else parse_json(record, **options)
    except json.JSONDecodeError as error:
        expected = "JSON" if is_array else "one JSON object on one line"
        cause = f"{error.msg.removesuffix(' at')} at character {error.colno}"
        raise BadInput(
            f"{source}, line {number or error.lineno}: not {expected}, or cut short ({cause})"
        ) from None
    except BadInput:
        raise
    except ValueError as error:
        raise BadInput(f"{source}, line {number or 1}: the JSON is {error}") from None


def _read_json(source: str, text: io.TextIOWrapper, columns: Sequence[Column], is_array: bool) -> Table:
    names = [column.name for column in columns]
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    spelled: dict[str, str] = {}

    def layout(place: str, keys: tuple[str, ...]) -> list[str | None]:
        if len(keys) > limits.COLUMNS or len(layouts) > limits.COLUMNS:
            raise BadInput(f"{place}: more than the limit of {limits.COLUMNS:,} keys, or sets of keys")
        chosen = {name: keys[position] for name, position in headers.choose(place, keys, columns).items()}
        spelled.update(chosen)
        return [chosen.get(name) for name in names]

    def rows() -> _NumberedRows:
        for number, record in _json_records(source, text, is_array):
            if not isinstance(record, dict):
                raise BadInput(f"{source}, row {number}: not a JSON object")
            if (keys := tuple(record)) not in layouts:
                layouts[keys] = layout(f"{source}, row {number}", keys)
            values = map(record.get, layouts[keys])
            if record:
                yield number, [value if type(value) is str else _json_text(value) for value in values]

    table = _collect(source, names, rows())
    if headers.missing(list(spelled), columns):
        raise headers.no_header(source, max(layouts, key=len, default=()), columns)
    table.columns = {name: cells for name, cells in table.columns.items() if name in spelled}
    for name, cells in table.columns.items():
        cells.header = spelled[name]
    return table


def _json_text(value: object) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _check_guessed_encoding(table: Table) -> None:
    accented = False
    for name, cells in table.columns.items():
        for code, cell in enumerate(cells.distinct):
            accented |= not cell.isascii()
            if not cell.isascii() and _GARBLED.search(cell):
                raise table.error(
                    cells.codes.index(code),
                    f"{name} {shorten(cell)!r} is in an unknown encoding; save the file as CSV UTF-8",
                )
    if accented:
        table.notes.append(f"{table.source} is not UTF-8, so it was read as Western European (Windows-1252)")
