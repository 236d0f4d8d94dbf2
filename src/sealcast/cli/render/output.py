"""Results go to stdout; progress and warnings go to stderr. Control characters are escaped."""

import json
import os
import sys
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len

from sealcast.support.text import printable


def print_json(document: object) -> None:
    """One line, so that a program can read it from a command that keeps running."""
    print(json.dumps(document, allow_nan=False), flush=True)


def say(line: str = "") -> None:
    print(printable(line))


def note(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[str] = ()) -> None:
    """Columns are right-aligned, except those whose headers are in `left`. Nothing is wrapped or cut."""
    lines = [list(headers), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(headers))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for header, cell, width in zip(headers, line, widths, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(cell + padding if header in left else padding + cell)
        print("  ".join(cells).rstrip())


def program() -> str:
    """How the user started us, for commands that are printed to be copied."""
    return os.environ.get("SEALCAST_PROGRAM", "sealcast")
