"""A text file or a workbook as grids of text cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE
from sealcast.tables.limits import MAX_COLUMNS, MAX_HELD_BYTES, MAX_WORKBOOK_COMPRESSION
from sealcast.tables.numbers import typed_number
from sealcast.tables.text import SEPARATORS, Text

FENCES = ("```", "~~~")


@dataclass(frozen=True)
class Sheet:
    """One way to see the file as a grid: a worksheet, or the text split at one separator."""

    place: str
    rows: Callable[[], Iterator[list[str]]]
    separator: str = ""
    text: Text | None = None


def text_sheets(text: Text) -> list[Sheet]:
    with text.open() as file:
        declared = re.match(r'"?sep=(.)"?\s*$', file.readline(20), re.IGNORECASE)
    separators = declared[1] if declared and declared[1] not in '"\r' else SEPARATORS
    return [Sheet(text.source, partial(text.rows, each), each, text) for each in separators]


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def workbook_sheets(source: str, data: bytes) -> list[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # zipfile stops at each part's declared size, so the declared sizes can be trusted.
            unpacked = sum(part.file_size for part in archive.infolist())
        limit = min(MAX_HELD_BYTES, 8 * MEGABYTE + MAX_WORKBOOK_COMPRESSION * len(data))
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
