"""Columns in Arrow, which splits regular text and finds each column's distinct cells. It holds no rule.

Nothing here gives Arrow a Python value or calls `to_numpy`, since either would import pandas.
"""

import contextlib
import csv
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute
from pyarrow import csv as arrow_csv

from sealcast.tables.dates import UNIX_TIMES_FROM, parse_time, shows_day_first
from sealcast.tables.headers import Holds
from sealcast.tables.json_rows import cell_text
from sealcast.tables.table import Cells

Arrow = Any  # a pyarrow.ChunkedArray, for which there are no type hints
_FRACTION = r"^0?[.,][0-9]{1,40}(e-[0-9]{1,3})?$"
_DAY_AND_CLOCK = r"^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4} [0-9]{1,2}(:[0-9]{2}){1,2}( [AP]M)?$"
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_JSON_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    type(None): pa.null(),
}
_FURTHEST = 4e9  # seconds from 1970; past this, a float no longer holds a time to the microsecond


def split(block: str, separator: str, width: int, positions: Sequence[int]) -> list[Arrow] | None:
    """The cells that Python's `csv` would give. None if the block has rows that need a closer look."""
    data, is_quoted = block.encode(errors="replace"), '"' in block
    if not separator.isascii() or (is_quoted and not _has_sound_quotes(data, separator)):
        return None
    names = [*map(str, range(width))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=is_quoted, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[at] for at in dict.fromkeys(positions)],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:  # a row of another width
        return None
    columns = [table[names[at]] for at in positions]
    limit = csv.field_size_limit()
    suspects = columns if is_quoted or _has_long_line(block, limit // 2) else ()
    if any(compute.max(compute.binary_length(each)).as_py() > limit for each in suspects):
        return None
    if " " in block and any(compute.any(compute.starts_with(each, " ")).as_py() for each in columns):
        return None if is_quoted else [compute.ascii_ltrim(each, " ") for each in columns]
    return columns


def _has_long_line(block: str, length: int) -> bool:
    """It may miss one that is less than twice as long."""
    return any(block.find("\n", end - length, end) < 0 for end in range(length, len(block) + 1, length))


def _has_sound_quotes(data: bytes, separator: str) -> bool:
    """Whether each quote opens a cell, closes it, or is doubled inside it. Arrow would take any other."""
    text = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    may_adjoin = np.zeros(256, np.bool_)
    may_adjoin[[*f'{separator}"\r\n'.encode()]] = True
    outside = text[quotes[::2] - 1], text[quotes[1::2] + 1]
    return len(quotes) % 2 == 0 and all(may_adjoin[each].all() for each in outside)


def split_json(block: str, kinds: Mapping[str, type]) -> dict[str, Arrow] | None:
    """By key. None unless each line is an object with no other keys, nor other types of values."""
    from pyarrow import json as arrow_json

    data = block.encode(errors="replace")
    schema = pa.schema({key: _JSON_TYPES[kind] for key, kind in kinds.items()})
    try:
        table = arrow_json.read_json(
            pa.py_buffer(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)  # An escape can spell half of a character.
    except pa.ArrowException:
        return None
    is_by_line = block.endswith("\n") and len(table) == block.count("\n")
    has_no_empty_object = not all(each.null_count for each in table.columns)
    return {key: table[key] for key in kinds} if is_by_line and has_no_empty_object else None


def rows_holding(column: Arrow, words: Iterable[str], padding: str) -> list[int]:
    """Where a cell is one of the words, in any letter case and with any of `padding` around it."""

    def escaped(text: str) -> str:
        return "".join(f"\\x{{{ord(each):x}}}" for each in text)

    around = f"[{escaped(padding)}]*"
    pattern = f"^{around}({'|'.join(map(escaped, words))}){around}$"
    found = compute.match_substring_regex(distinct := column.unique(), pattern, ignore_case=True)
    if not found.true_count:
        return []
    rows: list[int] = np.flatnonzero(_flags(compute.is_in(column, distinct.filter(found)))).tolist()
    return rows


def rows_at(columns: Sequence[Arrow], rows: Sequence[int]) -> list[list[str]]:
    chosen = np.zeros(len(columns[0]), np.bool_)
    chosen[rows] = True
    return [*map(list, zip(*(only(each, chosen).to_pylist() for each in columns), strict=True))]


def only(column: Arrow, is_kept: NDArray[np.bool_]) -> Arrow:
    bits = pa.py_buffer(np.packbits(is_kept, bitorder="little"))
    return column.filter(pa.Array.from_buffers(pa.bool_(), len(is_kept), [None, bits]))


def joined(pieces: Iterable[Arrow]) -> Arrow:
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks])


class Coder:
    """Turns a column into `Cells`, a piece at a time. Each distinct value becomes Python's text only once."""

    def __init__(self, holds: Holds | None) -> None:
        self._holds = holds
        self._known: list[Arrow] = []  # the distinct values so far, if there are any
        self._texts: list[str] = []
        self._last = 0  # the code of the last row so far

    @property
    def known_bytes(self) -> int:
        """What it must go through again for each piece."""
        return sum(each.nbytes for each in self._known)

    def cells_of(self, column: Arrow) -> Cells:
        """Raises `pyarrow.ArrowNotImplementedError` for a type, such as a list, that Arrow cannot compare."""
        plain: Any = _plain(column, self._holds) if self._holds and len(column) else None
        if plain is None or (is_spelled := np.isnan(plain)).all():
            return Cells("", self._texts, self._codes(column))
        example = int(is_spelled.argmin())
        is_spelled[example] = True
        their_codes = self._codes(only(column, is_spelled))
        codes: Any = np.full(len(column), their_codes[example], np.uint32)
        codes[is_spelled] = their_codes
        return Cells("", self._texts, codes, plain)

    def _codes(self, column: Arrow) -> Any:
        """Each row's place among the texts, which are in order of appearance."""
        found = [*takewhile(len, map(self._in_known_order, column.chunks))]
        if len(rest := column[sum(map(len, found)) :]):
            found.append(self._hashed(rest))
            self._last = int(found[-1][-1])
        return np.concatenate(found or [np.empty(0, np.int32)])

    def _in_known_order(self, chunk: Any) -> Any:
        """Forecasters often follow one list of questions, and comparing is ten times faster than hashing."""
        if self._known and _is_text(chunk) and len(chunk):
            codes = (self._last + 1 + np.arange(len(chunk), dtype=np.int32)) % len(self._texts)
            places = pa.Array.from_buffers(pa.int32(), len(codes), [None, pa.py_buffer(codes)])
            if self._known[0].take(places).equals(chunk):
                self._last = int(codes[-1])
                return codes
        return ()

    def _hashed(self, column: Arrow) -> Any:
        chunks, before = column.chunks, len(self._texts)
        if is_coded := pa.types.is_dictionary(column.type):
            whole = column.unify_dictionaries().combine_chunks()
            chunks = [whole.indices]  # Its dictionary may hold values that no row has.
        encoded = pa.chunked_array([*self._known, *chunks]).dictionary_encode(null_encoding="encode")
        self._known = [encoded.chunks[-1].dictionary]
        new = whole.dictionary.take(self._known[0]) if is_coded else self._known[0][before:]
        self._texts += (
            new.to_pylist() if _is_text(new) and not new.null_count else map(cell_text, new.to_pylist())
        )
        return _numbers(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))[before:]


def _plain(column: Arrow, holds: Holds) -> NDArray[np.float64]:
    """The cells that can be read in only one way, as `Cells.plain` has them."""
    is_given = _flags(compute.binary_length(column) if _is_text(column) else column.is_valid())
    given = column if is_given.all() else only(column, is_given)
    values = _fractions(given) if holds == "probability" else _seconds(given)
    if given is column:
        return values
    spread = np.full(len(column), np.nan)
    spread[is_given] = values
    return spread


def _fractions(column: Arrow) -> NDArray[np.float64]:
    """0 and 1 are left to the rules, since in a column of percentages they mean less."""
    values = np.full(len(column), np.nan)
    if len(column) and (_is_text(column) or pa.types.is_floating(column.type)):
        try:
            values = _numbers(column.cast(pa.float64()))
        except pa.ArrowInvalid:
            is_fraction = _flags(compute.match_substring_regex(column, _FRACTION))
            pointed = compute.replace_substring(only(column, is_fraction), ",", ".")
            values[is_fraction] = _numbers(pointed.cast(pa.float64()))
        values[(values <= 0) | (values >= 1)] = np.nan
    return values


def _seconds(column: Arrow) -> NDArray[np.float64]:
    for zone in ("UTC", None):  # Arrow reads ISO 8601 if every cell has an offset, or none has.
        if _is_text(column):
            with contextlib.suppress(pa.ArrowInvalid):
                column[:1].cast(pa.timestamp("us", zone))  # To fail on every cell would be slow.
                column = column.cast(pa.timestamp("us", zone))
    if pa.types.is_integer(column.type) or (
        _is_text(column) and compute.all(compute.ascii_is_decimal(column)).as_py()
    ):
        return _unix_seconds(column)
    if not pa.types.is_timestamp(column.type):
        return _spreadsheet_seconds(column) if _is_text(column) else np.full(len(column), np.nan)
    seconds = _numbers(column.cast(pa.int64())) / _PER_SECOND[column.type.unit]
    return np.where(np.abs(seconds) < _FURTHEST, seconds, np.nan)


def _unix_seconds(column: Arrow) -> NDArray[np.float64]:
    """Of whole seconds and milliseconds, from 1973 on."""
    seconds, counts = np.full(len(column), np.nan), _numbers(column.cast(pa.float64(), safe=False))
    for scaled in (counts, counts / 1000):
        np.copyto(seconds, scaled, where=(scaled >= UNIX_TIMES_FROM) & (scaled < _FURTHEST))
    return seconds


def _spreadsheet_seconds(column: Arrow) -> NDArray[np.float64]:
    """Of such as 1/31/2026 14:05:09. Every cell may differ, but its day and its time of day recur."""
    seconds = np.full(len(column), np.nan)
    if not (has_both := _flags(compute.match_substring_regex(column, _DAY_AND_CLOCK))).any():
        return seconds
    halves = compute.list_flatten(compute.split_pattern(only(column, has_both), " ", max_splits=1))
    cells = Coder(None).cells_of(halves)
    codes = np.reshape(cells.codes, (-1, 2))
    shown = {at: shows_day_first(half) for at, half in enumerate(cells.distinct) if ":" not in half}
    showing = [at for at, order in shown.items() if order is not None]
    if len({shown[at] for at in showing}) > 1:
        return seconds
    day_first = shown[showing[0]] if showing else None
    sums = np.array([_seconds_of_half(half, day_first) for half in cells.distinct])[codes].sum(axis=1)
    if showing:  # The rules must see this cell, since another piece of the column may show the other order.
        sums[(codes[:, 0] == showing[0]).argmax()] = np.nan
    seconds[has_both] = sums
    return seconds


@lru_cache(maxsize=100_000)  # a day's seconds, and many days
def _seconds_of_half(half: str, day_first: bool | None) -> float:
    try:
        return parse_time(f"1970-01-01 {half}" if ":" in half else half, day_first).timestamp()
    except ValueError:
        return np.nan


def _is_text(column: Arrow) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _numbers(column: Arrow) -> NDArray[Any]:
    """A copy, of a column that has no nulls."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks] or [np.empty(0)])


def _flags(column: Arrow) -> NDArray[np.bool_]:
    """False for 0 and for null."""
    if not column.null_count:
        return _numbers(column.cast(pa.int32())).astype(np.bool_)
    flags = _flags(column.is_valid())
    flags[flags.copy()] = _flags(column.drop_null())
    return flags
