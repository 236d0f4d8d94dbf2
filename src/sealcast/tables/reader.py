"""Tells a file's format and encoding, and hands it to the reader for that format."""

import re
from collections.abc import Sequence
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE, read_bytes
from sealcast.tables import limits, sheets
from sealcast.tables.grid import read_grid
from sealcast.tables.headers import Column
from sealcast.tables.records import read_json
from sealcast.tables.table import Table

_JSON_START = re.compile(r'\s*(?:(?:```|#|//)[^\r\n]*\s+)*(?:(\[)\s*[{\]]|\{\s*["}])')


def read_table(path: Path, columns: Sequence[Column], *, encoding: str | None = None) -> Table:
    """Reads the given columns. The file's content decides its format, not its name."""
    source = str(path)
    data = read_bytes(path, limits.FILE_BYTES)
    if not data or data.isspace():
        raise BadInput(f"{source} is empty")
    if sheets.is_workbook(data):
        return read_grid(source, sheets.workbook_sheets(source, data), columns)

    found = sheets.find_encoding(source, data, encoding)
    start = _JSON_START.match(sheets.open_text(data, found).read(1000))
    if start is None:
        table = read_grid(source, sheets.text_sheets(source, data, found), columns)
    elif start[1] and len(data) > limits.JSON_ARRAY_BYTES:
        limit = limits.JSON_ARRAY_BYTES // MEGABYTE
        raise BadInput(f"{source} is a JSON array above the limit of {limit} MB; save it as JSON Lines")
    else:
        table = read_json(source, sheets.open_text(data, found), columns, is_array=bool(start[1]))
    if found in sheets.GUESSED_ENCODINGS and encoding is None:
        _note_guess(table, found)
    return table


def _note_guess(table: Table, encoding: str) -> None:
    table.is_encoding_guessed = True
    if not all(all(map(str.isascii, cells.distinct)) for cells in table.columns.values()):
        table.notes.append(
            f"{table.source} is not UTF-8, so it was read as {sheets.GUESSED_ENCODINGS[encoding]}"
        )
