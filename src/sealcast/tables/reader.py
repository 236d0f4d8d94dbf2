"""Tells a file's format and encoding, and hands it to the reader for that format."""

import codecs
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE
from sealcast.tables import sheets
from sealcast.tables.frames import read_parquet
from sealcast.tables.gathering import join_parts
from sealcast.tables.grid import read_grid
from sealcast.tables.headers import Column, renamed
from sealcast.tables.json_rows import read_json_rows
from sealcast.tables.limits import MAX_JSON_ARRAY_BYTES
from sealcast.tables.table import Table
from sealcast.tables.text import Content, Text

_UTF8 = "utf-8-sig"
_UNICODE_ENCODINGS = {
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
    "utf_32": "UTF-32",
}
# What Excel's plain CSV, its MS-DOS CSV and its Macintosh CSV are in, in Western locales.
_WESTERN_ENCODINGS = {"cp1252": "Windows-1252", "cp850": "MS-DOS 850", "mac_roman": "Mac Roman"}
_ENCODINGS = _UNICODE_ENCODINGS | _WESTERN_ENCODINGS
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"SQLite format": "a database",
}
# What a checkout or a download can leave in place of the file that was wanted.
_STAND_INS = {
    rb"version https://(git-lfs|hawser)\.github\.com/": "a Git LFS pointer; `git lfs pull` gets the file",
    rb"(\S*/)?annex/objects/\S+\s*\Z": "a git-annex pointer; `git annex get` gets the file",
    rb"https?://\S+\s*\Z|\[InternetShortcut]": "only a link; download the file that it points to",
    rb"[^\s,;|{\[]{1,999}\.(jsonl?|csv|tsv|xlsx|parquet)\s*\Z": "only the text of a link to another file; "
    "use the file that it names",
    rb"(?i)\s*<(!doctype html|html)": "a web page; download the raw file",
}
_JSON_START = re.compile(r'\s*(?:(?:```|#|//)[^\r\n]*\s+)*(?:(\[)\s*[{\]]|\{\s*["}])')
_SheetsReader = Callable[[str, Sequence[sheets.Sheet], Sequence[Column]], Table]


def read_table(
    path: Path,
    columns: Sequence[Column],
    *,
    encoding: str | None = None,
    renames: Mapping[str, str] | None = None,
    read_sheets: _SheetsReader = read_grid,
) -> Table:
    """Reads the given columns. The file's content decides its format, not its name.

    `encoding` names the encoding of a file that has no byte-order mark. `renames` gives the header
    that the user named for any of our columns. `read_sheets` is for a caller that knows other layouts.
    """
    columns = renamed(str(path), columns, renames or {})
    return join_parts(read_content(Content(path), columns, encoding, read_sheets), columns)


def read_content(
    content: Content, columns: Sequence[Column], encoding: str | None, read_sheets: _SheetsReader = read_grid
) -> Table:
    source, start = str(content.path), content.start
    if not start.strip() and not content.is_large and not content.whole().strip():
        raise BadInput(f"{source} is empty")
    if sheets.is_workbook(start):
        return read_sheets(source, sheets.workbook_sheets(source, content.whole()), columns)
    if start.startswith(b"PAR1"):
        return read_parquet(source, content, columns)
    for mark, kind in _OTHER_KINDS.items():
        if start.startswith(mark):
            raise BadInput(f"{source} is {kind}; save it as CSV, TSV, JSON Lines or xlsx")
    if stand_in := describe_stand_in(start):
        raise BadInput(f"{source} is {stand_in}")

    if start.startswith((codecs.BOM_UTF8, *_WIDE_MARKS)):
        encoding = None if start.startswith(_WIDE_MARKS) else _UTF8
    # UTF-16 can pass for UTF-8, but has a zero byte in each Latin letter.
    if not encoding and 0 not in start[:4]:
        with suppress(UnicodeError):
            return _read_text(Text(source, content, _UTF8), columns, read_sheets)
    chosen = encoding or _guess_encoding(source, content)
    try:
        table = _read_text(Text(source, content, chosen), columns, read_sheets)
    except UnicodeError:
        raise BadInput(f"{source} is not {chosen} text; save it as CSV UTF-8 or as xlsx") from None
    if not encoding:
        table.is_encoding_guessed = chosen in _WESTERN_ENCODINGS
        advice = "; if letters look wrong, save it as CSV UTF-8" if table.is_encoding_guessed else ""
        table.notes.append(f"{source} is not UTF-8, so it was read as {_ENCODINGS[chosen]}{advice}")
    return table


def describe_stand_in(data: bytes) -> str | None:
    """What the file is, if it only stands for another. `data` may be just its first 2,000 bytes."""
    start = data[:2000].removeprefix(codecs.BOM_UTF8)
    return next((kind for pattern, kind in _STAND_INS.items() if re.match(pattern, start)), None)


def _guess_encoding(source: str, content: Content) -> str:
    from charset_normalizer import from_bytes

    with content.open() as file:
        pieces = iter(partial(file.read, MEGABYTE), b"")
        sample = next(pieces, b"") + b"".join(islice((each for each in pieces if not each.isascii()), 8))
    # No threshold: text in another script is refused later, and only in a column that is needed.
    best = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=math.inf, enable_fallback=False).best()
    if best is None or "\0" in str(best)[:200].partition("\n")[0]:
        raise BadInput(f"{source} is not a text file or an xlsx workbook, or is damaged")
    return best.encoding


def _read_text(text: Text, columns: Sequence[Column], read_sheets: _SheetsReader) -> Table:
    try:
        with text.open() as file:
            start = _JSON_START.match(file.read(1000))
    except LookupError:
        raise BadInput(f"{text.encoding!r} is not a text encoding; try cp1251, shift_jis or gbk") from None
    if start is None:
        return read_sheets(text.source, sheets.text_sheets(text), columns)
    is_array = bool(start[1])
    if is_array and text.content.size > MAX_JSON_ARRAY_BYTES:
        limit = MAX_JSON_ARRAY_BYTES // MEGABYTE
        raise BadInput(f"{text.source} is a JSON array above the limit of {limit} MB; save it as JSON Lines")
    return read_json_rows(text.source, text, columns, is_array)
