"""The limits on a table."""

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE

MAX_FILE_BYTES = 4096 * MEGABYTE
MAX_HELD_BYTES = 512 * MEGABYTE  # of what must be in memory whole: a pipe's content, or a workbook
MAX_JSON_ARRAY_BYTES = 64 * MEGABYTE
MAX_WORKBOOK_COMPRESSION = 100
MAX_LINE_BYTES = 2 * MEGABYTE
MAX_ROWS = 20_000_000
MAX_COLUMNS = 1_000
# Far above MAX_COLUMNS, because quoted prose holds commas too.
MAX_SEPARATORS_A_LINE = 20_000
MAX_ROWS_ABOVE_HEADER = 50


def check_row_limit(source: str, row_number: int) -> None:
    if row_number > MAX_ROWS:
        raise BadInput(f"{source} has more than the limit of {MAX_ROWS:,} rows")


def too_many_columns(source: str) -> BadInput:
    return BadInput(f"{source} has more than the limit of {MAX_COLUMNS:,} columns")
