"""CSV that no spreadsheet runs as a formula, and that `Table.verbatim` reads back to the same text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import TextIO

from sealcast.support.text import spreadsheet_text


def write_csv(file: TextIO, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Pass numbers as numbers: a string that starts with a minus sign is guarded like any formula."""
    file.write(",".join(headers) + "\n")
    # Quoting all text keeps its leading spaces, and its semicolons in a spreadsheet that splits at them.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([_cell(value) for value in row] for row in rows)


def csv_bytes(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    data = io.BytesIO()
    text = io.TextIOWrapper(data, "utf-8", errors="backslashreplace", newline="")
    write_csv(text, headers, rows)
    text.flush()
    return data.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return value
