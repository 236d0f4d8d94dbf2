"""Reads JSON Lines, or a JSON array, as a table whose keys are its headers."""

import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sealcast.errors import BadInput
from sealcast.support.files import MAX_JSON_DEPTH, parse_json
from sealcast.tables import headers
from sealcast.tables.headers import Column
from sealcast.tables.limits import MAX_COLUMNS, check_row_limit
from sealcast.tables.numbers import typed_number
from sealcast.tables.sheets import FENCES
from sealcast.tables.table import Batch, Table, batched, collect
from sealcast.tables.text import Text


def _json_records(source: str, text: Text, is_array: bool) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were written, so that no digit is lost.
    options: dict[str, Any] = {"parse_float": typed_number, "parse_int": str, "parse_constant": str}
    # A line with few brackets cannot nest deeply. Reusing one decoder for those halves the time.
    decode_flat = json.JSONDecoder(**options).decode
    number = 0
    try:
        if is_array:
            with text.open() as file:
                whole = "".join("\n" if line.startswith(FENCES) else line for line in file)
            yield from enumerate(parse_json(whole, **options), 1)
            return
        for number, line in enumerate(itertools.chain.from_iterable(map(text.lines, text.blocks())), 1):
            check_row_limit(source, number)
            record = line.strip().removesuffix(",")
            if record and not record.startswith(("#", "//", *FENCES)):
                is_flat = record.count("{") + record.count("[") <= MAX_JSON_DEPTH
                yield number, decode_flat(record) if is_flat else parse_json(record, **options)
    except json.JSONDecodeError as error:
        expected = "JSON" if is_array else "one JSON object on one line"
        cause = f"{error.msg.removesuffix(' at')} at character {error.colno}"
        raise BadInput(
            f"{source}, line {number or error.lineno}: not {expected}, or cut short ({cause})"
        ) from None
    except (BadInput, UnicodeError):
        raise
    except ValueError as error:
        raise BadInput(f"{source}, line {number or 1}: the JSON is {error}") from None


def read_json_rows(source: str, text: Text, columns: Sequence[Column], is_array: bool) -> Table:
    return read_records(source, _json_records(source, text, is_array), columns)


def read_records(source: str, records: Iterable[tuple[int, Any]], columns: Sequence[Column]) -> Table:
    """`records` are dictionaries, each with its row number."""
    names = [each.name for column in columns for each in (column, *column.parts)]
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    spelled: dict[str, str] = {}

    def layout(place: str, keys: tuple[str, ...]) -> list[str | None]:
        if len(keys) > MAX_COLUMNS or len(layouts) > MAX_COLUMNS:
            raise BadInput(f"{place}: more than the limit of {MAX_COLUMNS:,} keys, or sets of keys")
        chosen = {name: keys[position] for name, position in headers.choose(place, keys, columns).items()}
        spelled.update(chosen)
        return [chosen.get(name) for name in names]

    def rows() -> Iterator[tuple[int, list[str]]]:
        for number, record in records:
            if not isinstance(record, dict):
                raise BadInput(f"{source}, row {number}: not a JSON object")
            if (keys := tuple(record)) not in layouts:
                layouts[keys] = layout(f"{source}, row {number}", keys)
            values = map(record.get, layouts[keys])
            if record:
                yield number, [value if type(value) is str else cell_text(value) for value in values]

    table = collect(source, names, map(Batch.of, batched(rows())))
    if headers.missing(list(spelled), columns):
        raise headers.no_header(source, max(layouts, key=len, default=()), columns)
    if layouts:
        table.notes += headers.alias_notes(source, next(iter(layouts)), columns)
    read = {key for keys in layouts.values() for key in keys}
    table.unread = [*dict.fromkeys(key for keys in layouts for key in keys if key not in read)]
    table.columns = {name: cells for name, cells in table.columns.items() if name in spelled}
    for name, cells in table.columns.items():
        cells.header = spelled[name]
    return table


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
