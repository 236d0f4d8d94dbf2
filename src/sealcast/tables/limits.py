"""The sizes past which a table is refused."""

from sealcast.support.files import MEGABYTE

FILE_BYTES = 512 * MEGABYTE
JSON_ARRAY_BYTES = 64 * MEGABYTE
UNPACKED_WORKBOOK_BYTES = 512 * MEGABYTE
WORKBOOK_COMPRESSION = 100
LINE_BYTES = 2 * MEGABYTE
ROWS = 5_000_000
COLUMNS = 1_000
# Far above COLUMNS, because quoted prose holds commas too.
SEPARATORS_A_LINE = 20_000
ROWS_ABOVE_HEADER = 50
