"""Turns the bytes of a text file or a workbook into rows of text cells."""

import codecs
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
from sealcast.tables import limits
from sealcast.tables.numbers import typed_number

# What Excel's plain CSV, its MS-DOS CSV and its Macintosh CSV are in, in Western locales.
GUESSED_ENCODINGS = {"cp1252": "Windows-1252", "cp850": "MS-DOS 850", "mac_roman": "Mac Roman"}
_ACCENTED = "àáâãäåæçèéêëìíîïñòóôõöøùúûü"
_LIKELIHOOD = {
    **dict.fromkeys(_ACCENTED.upper(), 1),
    **dict.fromkeys(_ACCENTED + "ß€£°“”…\u2018\u2019\u2013\u2014\xa0", 2),
}
FENCES = ("```", "~~~")
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_PLAIN_LINE = re.compile(rb"[ -~\t]{20,}[\r\n]")  # a header, under which a name may hold any bytes
_SEPARATORS = ",\t;|"
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"\x89PNG": "an image",
    b"SQLite format": "a database",
}


class BrokenRow(BadInput):
    """The text does not split into cells at this separator."""


@dataclass(frozen=True)
class Sheet:
    """One way to see the file as a grid: a worksheet, or the text split at one separator."""

    place: str
    rows: Callable[[], Iterator[list[str]]]
    separator: str = ""


def find_encoding(source: str, data: bytes, stated: str | None) -> str:
    for start, kind in _OTHER_KINDS.items():
        if data.startswith(start):
            raise BadInput(f"{source} is {kind}; save it as CSV, TSV, JSON Lines or xlsx")
    marked = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    head = data[:200]
    if marked or stated:
        candidates = [marked or stated or ""]
    elif head.count(0) > len(head) / 3:
        candidates = ["utf-16-be" if head[0] == 0 else "utf-16-le"]
    elif len(_CONTROL_BYTE.findall(head)) > len(head) / 16 and not _PLAIN_LINE.match(head):
        raise BadInput(f"{source} is not a text file or an xlsx workbook")
    else:
        candidates = ["utf-8"]

    may_guess = candidates == ["utf-8"] and not stated
    for encoding in itertools.chain(candidates, _guesses(data) if may_guess else ()):
        try:
            _check_lines(source, open_text(data, encoding))
        except UnicodeError:
            continue
        except LookupError:
            raise BadInput(f"{encoding!r} is not a text encoding; try cp1251, shift_jis or gbk") from None
        return encoding
    raise BadInput(f"{source} is not {candidates[0]} text; save it as CSV UTF-8 or as xlsx")


def _guesses(data: bytes) -> Iterator[str]:
    """The likeliest first: Windows, unless the bytes make more everyday letters in another."""
    sample = data.translate(None, bytes(range(128)))[:10_000]
    weights = {
        name: [_LIKELIHOOD.get(character, 0) for character in sample.decode(name, "replace")]
        for name in GUESSED_ENCODINGS
    }
    is_from_a_mac = b"\n" not in data[:10_000] and b"\r" in data[:10_000]
    usual = "mac_roman" if is_from_a_mac else "cp1252"
    is_plausible = 4 * weights[usual].count(0) <= len(sample)
    yield from sorted(weights, key=lambda name: (name != usual or not is_plausible, -sum(weights[name])))


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def _check_lines(source: str, text: io.TextIOWrapper) -> None:
    """Decodes all of the text, and refuses lines that would take far more memory once split into cells."""
    is_json_array = text.read(100).lstrip().startswith("[{")
    while block := text.read(limits.LINE_BYTES):
        if is_json_array:
            continue
        lines = block.count("\n") or block.count("\r")
        if not lines and len(block) == limits.LINE_BYTES:
            raise BadInput(f"{source} has a line longer than the limit of {limits.LINE_BYTES // MEGABYTE} MB")
        most = (lines + 1) * limits.SEPARATORS_A_LINE
        if most < len(block) and max(map(block.count, _SEPARATORS)) > most:
            raise BadInput(f"{source} has more than the limit of {limits.COLUMNS:,} columns")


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
        limit = min(limits.UNPACKED_WORKBOOK_BYTES, 8 * MEGABYTE + limits.WORKBOOK_COMPRESSION * len(data))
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
            yield [_cell_text(cell) for cell in row[: limits.COLUMNS]]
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
