"""Turns the bytes of a text file or a workbook into rows of text cells, within the limits on a table."""

import csv
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from operator import itemgetter
from typing import Any

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE
from sealcast.tables.numbers import typed_number

MAX_FILE_BYTES = 512 * MEGABYTE
MAX_JSON_ARRAY_BYTES = 64 * MEGABYTE
MAX_UNPACKED_WORKBOOK_BYTES = 512 * MEGABYTE
MAX_WORKBOOK_COMPRESSION = 100
MAX_LINE_BYTES = 2 * MEGABYTE
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
# Far above MAX_COLUMNS, because quoted prose holds commas too.
MAX_SEPARATORS_A_LINE = 20_000
MAX_ROWS_ABOVE_HEADER = 50

FENCES = ("```", "~~~")
_SEPARATORS = ",\t;|"


class BrokenRow(BadInput):
    """The text does not split into cells at this separator."""


@dataclass(frozen=True)
class Sheet:
    """One way to see the file as a grid: a worksheet, or the text split at one separator."""

    place: str
    rows: Callable[[], Iterator[list[str]]]
    separator: str = ""


def check_row_limit(source: str, row_number: int) -> None:
    if row_number > MAX_ROWS:
        raise BadInput(f"{source} has more than the limit of {MAX_ROWS:,} rows")


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def check_lines(source: str, text: io.TextIOWrapper) -> None:
    """Decodes all of the text, and refuses lines that would take far more memory once split into cells."""
    is_json_array = text.read(100).lstrip().startswith("[{")
    while block := text.read(MAX_LINE_BYTES):
        if is_json_array:
            continue
        lines = block.count("\n") or block.count("\r")
        if not lines and len(block) == MAX_LINE_BYTES:
            raise BadInput(f"{source} has a line longer than the limit of {MAX_LINE_BYTES // MEGABYTE} MB")
        most = (lines + 1) * MAX_SEPARATORS_A_LINE
        if most < len(block) and max(map(block.count, _SEPARATORS)) > most:
            raise BadInput(f"{source} has more than the limit of {MAX_COLUMNS:,} columns")


def text_sheets(source: str, data: bytes, encoding: str) -> list[Sheet]:
    declared = re.match(r'"?sep=(.)"?\s*$', open_text(data, encoding).readline(20), re.IGNORECASE)
    separators = declared[1] if declared and declared[1] not in '"\r' else _SEPARATORS
    return [Sheet(source, partial(_split, source, data, encoding, each), each) for each in separators]


def _split(source: str, data: bytes, encoding: str, separator: str) -> Iterator[list[str]]:
    # Strict, because a quote that never closes would otherwise swallow the rows below it.
    reader = csv.reader(open_text(data, encoding), delimiter=separator, skipinitialspace=True, strict=True)
    numbers = itertools.count(1)
    try:
        yield from map(itemgetter(0), zip(reader, numbers, strict=False))
    except csv.Error as error:
        problem = (
            f"a cell is over the limit of {csv.field_size_limit():,} characters, or its quote never closes"
            if "limit" in str(error)
            else 'a quote (") is misplaced or never closes; inside a quoted cell, write it twice'
        )
        raise BrokenRow(f"{source}, row {next(numbers)}: {problem}") from None


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def workbook_sheets(source: str, data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile stops at each part's declared size, so the declared sizes can be trusted.
            unpacked = sum(part.file_size for part in archive.infolist())
        limit = min(MAX_UNPACKED_WORKBOOK_BYTES, 8 * MEGABYTE + MAX_WORKBOOK_COMPRESSION * len(data))
        if unpacked > limit:
            raise BadInput(
                f"{source} unpacks to more than its limit of {limit // MEGABYTE} MB; save it as CSV"
            )
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except BadInput:
        raise
    except Exception:  # openpyxl reports damage with whatever exception it runs into
        raise _damaged(source) from None
    places = [f"{source}, sheet {sheet.title!r}" if len(visible) > 1 else source for sheet in visible]
    return [
        Sheet(place, partial(_worksheet_rows, place, sheet))
        for place, sheet in zip(places, visible, strict=True)
    ]


def _damaged(source: str) -> BadInput:
    return BadInput(f"{source} is damaged, cut short, or not an xlsx workbook")


def _worksheet_rows(place: str, sheet: Any) -> Iterator[list[str]]:
    # Some programs write a wrong size, and openpyxl would stop at it.
    sheet.reset_dimensions()
    try:
        for row in sheet.iter_rows():
            yield [_cell_text(cell) for cell in row[:MAX_COLUMNS]]
    except Exception:
        raise _damaged(place) from None


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or ""):
        return f"{Decimal(repr(value)).scaleb(2):f}%"
    return typed_number(repr(value).removesuffix(".0"))
