"""Keeps other people's text harmless in terminals and spreadsheets."""

import re
import unicodedata

_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Emoji, Persian and Indic text need joiners. After a Latin, Greek or Cyrillic letter, one could only hide.
_NEEDED_JOINER = re.compile(r"(?<=[^\x00-\u05ff\u1e00-\u206f])([\u200c\u200d])")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def printable(text: str) -> str:
    """One line, with control and direction characters spelled out."""
    if text.isprintable():
        return text
    parts = _NEEDED_JOINER.split(text)  # the joiners are at the odd places
    parts[::2] = map(_spelled_out, parts[::2])
    return "".join(parts)


def _spelled_out(text: str) -> str:
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _INVISIBLE else c for c in text)


def shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def folded(text: str) -> str:
    """For comparing texts whatever their case. Changing the case can undo the normal form, hence twice."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def encodable(text: str, size: int | None = None) -> str:
    """Replaces lone surrogates, which JSON allows and UTF-8 doesn't. `size` cuts to that many bytes."""
    return text.encode(errors="replace")[:size].decode(errors="ignore")


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def from_spreadsheet_text(cell: str) -> str:
    """The inverse of `spreadsheet_text`."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def count_of(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
