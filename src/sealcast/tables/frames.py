"""Reads tables that are held by column: pandas and polars frames, and Parquet files."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE
from sealcast.tables import headers, limits
from sealcast.tables.gathering import Batch, collect
from sealcast.tables.headers import Column, Holds
from sealcast.tables.json_rows import cell_text
from sealcast.tables.table import Cells, Table
from sealcast.tables.text import Content

# With fewer rows than this, importing Arrow would take longer than it saves.
LARGE_ROWS = 10_000


def library_of(data: object) -> str | None:
    """Which library a frame is of, told without importing either. None for anything else."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((name for name in libraries if name in ("pandas", "polars")), None)


def read_frame(source: str, frame: Any, columns: Sequence[Column]) -> Table:
    if hasattr(type(frame), "collect"):  # a lazy polars frame
        frame = frame.collect()
    if not hasattr(frame, "columns"):
        raise BadInput(f"{source} is a {type(frame).__name__}, not a DataFrame")
    is_polars = library_of(frame) == "polars"
    if not is_polars and any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def cells_at(position: int, holds: Holds | None) -> Cells | list[str]:
        series = frame.to_series(position) if is_polars else frame.iloc[:, position]
        cells = _in_arrow(series, holds) if len(series) >= LARGE_ROWS else None
        return cells or [*map(cell_text, series.to_list())]

    return _read(source, [*map(str, frame.columns)], len(frame), cells_at, columns)


def _in_arrow(series: Any, holds: Holds | None) -> Cells | None:
    """None for Python objects other than text, whose types Arrow would change, and for lists."""
    import pyarrow

    from sealcast.tables import arrays

    with contextlib.suppress(pyarrow.ArrowException, ValueError, TypeError, OverflowError):
        column = series.to_arrow() if hasattr(series, "to_arrow") else pyarrow.array(series)
        if str(series.dtype).lower() != "object" or pyarrow.types.is_string(column.type):
            return arrays.Coder(holds).cells_of(
                column if hasattr(column, "chunks") else pyarrow.chunked_array([column])
            )
    return None


def read_parquet(source: str, content: Content, columns: Sequence[Column]) -> Table:
    import pyarrow
    from pyarrow import parquet

    from sealcast.tables import arrays

    def cells_at(position: int, holds: Holds | None) -> Cells | list[str]:
        # Read as a dictionary, a long text that fills a column is held only once.
        name = names[position]
        coded = parquet.ParquetFile(file, metadata=about, read_dictionary=[name] if name in texts else None)
        column = coded.read([name], use_threads=False)[0]
        try:
            return arrays.Coder(holds).cells_of(column)
        except pyarrow.ArrowNotImplementedError:
            return [*map(cell_text, column.to_pylist())]

    try:
        with content.open() as file:
            whole = parquet.ParquetFile(file)
            about, names = whole.metadata, whole.schema_arrow.names
            texts = {
                each.name for each in whole.schema_arrow if str(each.type).endswith(("string", "binary"))
            }
            unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
            if unpacked > limits.MAX_FILE_BYTES:
                limit = limits.MAX_FILE_BYTES // MEGABYTE
                raise BadInput(f"{source} unpacks to more than the limit of {limit:,} MB")
            return _read(source, names, about.num_rows, cells_at, columns)
    except BadInput:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise BadInput(f"{source} is a damaged Parquet file: {error}") from None


def _read(
    source: str,
    names: Sequence[str],
    rows: int,
    cells_at: Callable[[int, Holds | None], Cells | list[str]],
    columns: Sequence[Column],
) -> Table:
    limits.check_row_limit(source, rows)
    if len(names) > limits.MAX_COLUMNS:
        raise limits.too_many_columns(source)
    positions = headers.choose(source, names, columns)
    if headers.missing(list(positions), columns):
        raise headers.no_header(source, names, columns)
    unread = [name for at, name in enumerate(names) if at not in positions.values()]
    table = Table(source, range(1, rows + 1), {}, headers.alias_notes(source, names, columns), unread=unread)
    holds = headers.holdings(names, positions, columns)
    for (name, at), held in zip(positions.items(), holds, strict=True):
        table.columns[name] = collect(source, [names[at]], [Batch((), [cells_at(at, held)])]).columns[
            names[at]
        ]
    return table
