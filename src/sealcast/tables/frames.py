"""Reads tables that are held by column: pandas and polars frames, and Parquet files."""

import io
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE
from sealcast.tables import headers
from sealcast.tables.headers import Column
from sealcast.tables.json_rows import cell_text
from sealcast.tables.sheets import MAX_COLUMNS, MAX_FILE_BYTES, check_row_limit
from sealcast.tables.table import Cells, Table


def library_of(data: object) -> str | None:
    """Which library a frame is of, told without importing either. None for anything else."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((name for name in libraries if name in ("pandas", "polars")), None)


def read_frame(source: str, frame: Any, columns: Sequence[Column]) -> Table:
    if hasattr(type(frame), "collect"):  # a lazy polars frame
        frame = frame.collect()
    if not hasattr(frame, "columns"):
        raise BadInput(f"{source} is a {type(frame).__name__}, not a DataFrame")
    if library_of(frame) == "polars":
        return _read(source, frame.columns, len(frame), lambda at: frame.to_series(at).to_list(), columns)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return _read(
        source, [*map(str, frame.columns)], len(frame), lambda at: frame.iloc[:, at].to_list(), columns
    )


def read_parquet(source: str, data: bytes, columns: Sequence[Column]) -> Table:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise BadInput(
            f"{source} is a Parquet file, which needs an extra: in the clone, run pip install '.[frames]'"
        ) from None

    def cells_at(position: int) -> Iterable[object]:
        # Read as a dictionary, a long text that fills a column is held only once.
        name = names[position]
        file = parquet.ParquetFile(io.BytesIO(data), read_dictionary=[name] if name in texts else None)
        for batch in file.iter_batches(batch_size=2**20, columns=[name]):
            if name in texts:
                values = [*batch[0].dictionary.to_pylist(), None]
                yield from map(values.__getitem__, batch[0].indices.fill_null(-1).to_pylist())
            else:
                yield from batch[0].to_pylist()

    try:
        whole = parquet.ParquetFile(io.BytesIO(data))
        about, names = whole.metadata, whole.schema_arrow.names
        texts = {field.name for field in whole.schema_arrow if str(field.type).endswith(("string", "binary"))}
        if sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)) > MAX_FILE_BYTES:
            raise BadInput(f"{source} unpacks to more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB")
        return _read(source, names, about.num_rows, cells_at, columns)
    except BadInput:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise BadInput(f"{source} is a damaged Parquet file: {error}") from None


def _read(
    source: str,
    names: Sequence[str],
    rows: int,
    cells_at: Callable[[int], Iterable[object]],
    columns: Sequence[Column],
) -> Table:
    check_row_limit(source, rows)
    if len(names) > MAX_COLUMNS:
        raise BadInput(f"{source} has more than the limit of {MAX_COLUMNS:,} columns")
    positions = headers.choose(source, names, columns)
    if headers.missing(list(positions), columns):
        raise headers.no_header(source, names, columns)
    return Table(
        source,
        range(1, rows + 1),
        {name: _cells(names[at], list(cells_at(at))) for name, at in positions.items()},
        headers.alias_notes(source, names, columns),
        unread=[name for at, name in enumerate(names) if at not in positions.values()],
    )


def _cells(header: str, values: list[object]) -> Cells:
    """Each distinct value is spelled once."""
    try:
        distinct = dict.fromkeys(values)
    except TypeError:  # a cell holds a list
        return _cells(header, [cell_text(value) for value in values])
    texts: dict[str, int] = {}
    codes = {value: texts.setdefault(cell_text(value), len(texts)) for value in distinct}
    return Cells(header, list(texts), array("I", map(codes.__getitem__, values)))
