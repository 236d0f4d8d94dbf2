"""Reads JSON Lines, or a JSON array, as a table whose keys are its headers."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from types import NoneType
from typing import Any

from sealcast.errors import BadInput
from sealcast.support.files import MAX_JSON_DEPTH, parse_json
from sealcast.tables import headers
from sealcast.tables.gathering import Batch, batched, collect
from sealcast.tables.headers import Column
from sealcast.tables.limits import MAX_COLUMNS, check_row_limit
from sealcast.tables.numbers import typed_number
from sealcast.tables.sheets import FENCES
from sealcast.tables.table import Cells, Table
from sealcast.tables.text import Text

# Numbers stay as they were written, so that no digit is lost.
_AS_WRITTEN: dict[str, Any] = {"parse_float": typed_number, "parse_int": str, "parse_constant": str}
_decode_flat = json.JSONDecoder(**_AS_WRITTEN).decode
_SAMPLED_LINES = 50
# After a key: a number that a float would not give back as it was written, such as 2, 1.10 or a long id.
_ODD_FLOAT = r'"\s*:\s*+(?!null|(?=[-\d.]{3,16}\s*[,}])-?\d+\.(0|\d*[1-9])\s*[,}])'


def read_json_rows(source: str, text: Text, columns: Sequence[Column], is_array: bool) -> Table:
    if is_array:
        return read_records(source, _items(source, text), columns)
    records = _Records(source, columns)
    return records.table(records.of_lines(text))


def read_records(source: str, records: Iterable[tuple[int, Any]], columns: Sequence[Column]) -> Table:
    """`records` are dictionaries, each with its row number."""
    reader = _Records(source, columns)
    return reader.table(reader.batches(records))


class _Records:
    def __init__(self, source: str, columns: Sequence[Column]) -> None:
        self._source, self._columns = source, columns
        self._names = [each.name for column in columns for each in (column, *column.parts)]
        # For each set of keys that a record had, the key of each column that it holds.
        self._layouts: dict[tuple[str, ...], dict[str, str]] = {}
        self._spelled: dict[str, str] = {}

    def table(self, batches: Iterable[Batch]) -> Table:
        source, columns, layouts = self._source, self._columns, self._layouts
        table = collect(source, self._names, batches)
        if headers.missing(list(self._spelled), columns):
            raise headers.no_header(source, max(layouts, key=len, default=()), columns)
        if layouts:
            table.notes += headers.alias_notes(source, next(iter(layouts)), columns)
        read = {key for keys in layouts.values() for key in keys.values()}
        table.unread = [*dict.fromkeys(key for keys in layouts for key in keys if key not in read)]
        table.columns = {name: cells for name, cells in table.columns.items() if name in self._spelled}
        for name, cells in table.columns.items():
            cells.header = self._spelled[name]
        return table

    def batches(self, records: Iterable[tuple[int, Any]]) -> Iterator[Batch]:
        for rows in batched(self._rows(records)):
            cells: dict[str, list[str]] = {}
            for name in self._spelled:
                values = [record.get(keys.get(name)) for _, record, keys in rows]
                cells[name] = [value if type(value) is str else cell_text(value) for value in values]
            yield Batch([number for number, _, _ in rows], [*map(cells.get, self._names)])

    def of_lines(self, text: Text) -> Iterator[Batch]:
        """In a large file, Arrow reads each block whose records are like the last that Python read."""
        before, kinds = 0, None
        for block in text.blocks():
            if kinds and (batch := self._in_arrow(block, kinds, before)):
                before += len(batch.row_numbers)
                check_row_limit(self._source, before)
                yield batch
                continue
            lines = text.lines(block)
            yield from self.batches(_decoded(self._source, lines, before))
            before += len(lines)
            kinds = _kinds_in(lines) if text.content.is_large else None

    def _rows(
        self, records: Iterable[tuple[int, Any]]
    ) -> Iterator[tuple[int, dict[Any, Any], dict[str, str]]]:
        for number, record in records:
            if not isinstance(record, dict):
                raise BadInput(f"{self._source}, row {number}: not a JSON object")
            if (keys := tuple(record)) not in self._layouts:
                self._add_layout(f"{self._source}, row {number}", keys)
            if record:
                yield number, record, self._layouts[keys]

    def _add_layout(self, place: str, keys: tuple[str, ...]) -> None:
        if len(keys) > MAX_COLUMNS or len(self._layouts) > MAX_COLUMNS:
            raise BadInput(f"{place}: more than the limit of {MAX_COLUMNS:,} keys, or sets of keys")
        chosen = {name: keys[at] for name, at in headers.choose(place, keys, self._columns).items()}
        self._spelled.update(chosen)
        self._layouts[keys] = chosen

    def _in_arrow(self, block: str, kinds: dict[str, type], before: int) -> Batch | None:
        from sealcast.tables import arrays

        if not (found := arrays.split_json(block, kinds)):
            return None
        keys, count = self._layouts[tuple(kinds)], block.count("\n")
        # A record that lacks a key may have the column under another of its names.
        rivals = headers.locate([key for key in kinds if key not in keys.values()], self._columns)
        holdings = {column.name: column.holds for column in self._columns}
        cells: dict[str, Cells | list[str]] = dict.fromkeys(self._spelled.keys() - keys, [""] * count)
        for name, key in keys.items():
            holds = None if headers.says_percent(key) else holdings.get(name)
            is_respelled = kinds[key] is float and not holds and re.search(re.escape(key) + _ODD_FLOAT, block)
            if is_respelled or (name in rivals and found[key].null_count):
                return None
            cells[name] = arrays.Coder(holds).cells_of(found[key])
        return Batch(range(before + 1, before + count + 1), [*map(cells.get, self._names)])


def _kinds_in(lines: Sequence[str]) -> dict[str, type] | None:
    """The keys of the widest record in a sample, and their types. None if any holds a list or an object."""
    try:
        sample = [parse_json(line) for line in lines[:: len(lines) // _SAMPLED_LINES + 1]]
    except ValueError:
        return None
    kinds: dict[str, type] = {}
    for key in max(sample, key=len):
        found = {type(record.get(key)) for record in sample}
        if found & {list, dict}:
            return None
        kinds[key] = next(kind for kind in (str, float, int, bool, NoneType) if kind in found)
    return kinds


def _items(source: str, text: Text) -> Iterator[tuple[int, Any]]:
    with text.open() as file:
        whole = "".join("\n" if line.startswith(FENCES) else line for line in file)
    try:
        return enumerate(parse_json(whole, **_AS_WRITTEN), 1)
    except ValueError as error:
        raise _not_json(source, getattr(error, "lineno", 1), "JSON", error) from None


def _decoded(source: str, lines: Sequence[str], before: int) -> Iterator[tuple[int, Any]]:
    check_row_limit(source, before + len(lines))
    for number, line in enumerate(lines, before + 1):
        record = line.strip().removesuffix(",")
        if record and not record.startswith(("#", "//", *FENCES)):
            # A line with few brackets cannot nest deeply. Reusing one decoder for those halves the time.
            is_flat = record.count("{") + record.count("[") <= MAX_JSON_DEPTH
            try:
                yield number, _decode_flat(record) if is_flat else parse_json(record, **_AS_WRITTEN)
            except ValueError as error:
                raise _not_json(source, number, "one JSON object on one line", error) from None


def _not_json(source: str, line: int, expected: str, error: ValueError) -> BadInput:
    if not isinstance(error, json.JSONDecodeError):
        return BadInput(f"{source}, line {line}: the JSON is {error}")
    cause = f"{error.msg.removesuffix(' at')} at character {error.colno}"
    return BadInput(f"{source}, line {line}: not {expected}, or cut short ({cause})")


def cell_text(value: object) -> str:
    """A Python value as a file would spell it. None, NaN and pandas's marks for no value are empty."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    text = "" if value is None else str(value)
    return "" if text in ("nan", "NaN", "NaT", "<NA>") else typed_number(text)
