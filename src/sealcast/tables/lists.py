"""A cell that holds a list. A ValueError's words follow the cell."""

import ast
import re
import warnings

from sealcast.support.files import parse_json
from sealcast.support.text import encodable, from_spreadsheet_text
from sealcast.tables.numbers import typed_number
from sealcast.tables.table import NO_VALUE

# The first that a cell holds is its separator, so that an item may hold the later ones.
_SEPARATORS = ("|", "\n", ";", ", ", ",", " / ")
_NOT_FLAT = "must be a list of texts or numbers"
_LITERAL = re.compile(r"""(?:('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")|([-+.\de]+))(?:\s*,\s*|\s+|\Z)""")


def items(cell: str) -> list[str]:
    """From `a|b`, `a; b` or `a, b`, or from a list as JSON, Python or numpy prints it."""
    if (cell := from_spreadsheet_text(cell)).lower() in NO_VALUE:
        return []
    if cell[0] + cell[-1] != "[]" and not (cell[-1] == ")" and cell[:2] in ("('", '("')):
        return _separated(cell)
    try:
        listed = parse_json(cell)
    except ValueError:
        inside = cell[1:-1].strip()
        if inside.startswith("["):
            raise ValueError(_NOT_FLAT) from None
        return _quoted(inside) if inside.startswith(("'", '"')) else _separated(inside)
    if any(isinstance(item, list | dict | None) for item in listed):
        raise ValueError(_NOT_FLAT)
    return [encodable(item) if isinstance(item, str) else typed_number(str(item)) for item in listed]


def _quoted(inside: str) -> list[str]:
    """Python's strings and numbers, with commas between them or, as numpy prints them, only spaces."""
    found, at = [], 0
    while at < len(inside):
        if not (item := _LITERAL.match(inside, at)):
            raise ValueError("has a quote that is misplaced or never closes; write it as Home|Draw|Away")
        try:
            with warnings.catch_warnings(action="ignore"):  # of a backslash that escapes nothing
                found.append(encodable(ast.literal_eval(item[1])) if item[1] else typed_number(item[2]))
        except SyntaxError:
            raise ValueError("has a misplaced backslash; write it as Home|Draw|Away") from None
        at = item.end()
    return found


def _separated(cell: str) -> list[str]:
    separator = next((each for each in _SEPARATORS if each in cell), "|")
    return [item.strip() for item in cell.removesuffix(separator).split(separator)]
