"""A text file, split into rows a block at a time, so that a large one is never held whole."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE, read_bytes
from sealcast.tables import limits

SEPARATORS = ",\t;|"
# Below this size, importing Arrow would take longer than it saves.
LARGE_BYTES = 2 * MEGABYTE
# In characters. The first block is small, since the header is sought in it under each separator.
FIRST_BLOCK, BLOCK = MEGABYTE // 16, 2 * MEGABYTE


class BrokenRow(BadInput):
    """The text does not split into cells at this separator."""


class Content:
    """A file's bytes, which can be read again from the start. Those of a large file stay on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.size = path.stat().st_size  # 0 for a pipe
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        if self.size > limits.MAX_FILE_BYTES:
            raise BadInput(f"{path} is larger than the limit of {limits.MAX_FILE_BYTES // MEGABYTE:,} MB")
        self._held: bytes | None = None
        if not self.is_large:
            self._held = self.whole()
            self.size = len(self._held)
        with self.open() as file:
            self.start = file.read(2000)

    @property
    def is_large(self) -> bool:
        return self.size > LARGE_BYTES

    def open(self) -> BinaryIO:
        try:
            return self.path.open("rb") if self._held is None else io.BytesIO(self._held)
        except OSError as error:
            raise BadInput(f"cannot read {self.path}: {error.strerror}") from None

    def whole(self) -> bytes:
        return read_bytes(self.path, limits.MAX_HELD_BYTES) if self._held is None else self._held


@dataclass(frozen=True)
class Text:
    """Reading raises UnicodeError where the bytes are not in the encoding."""

    source: str
    content: Content
    encoding: str

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.content.open(), self.encoding, newline="")

    def blocks(self) -> Iterator[str]:
        """Whole lines. A block ends outside quotes, unless one of them is stray."""
        with self.open() as text:
            size = FIRST_BLOCK
            while block := text.read(size):
                parts, size = [block, self._line(text)], BLOCK
                quotes = sum(part.count('"') for part in parts if '"' in part)
                room = csv.field_size_limit()
                while quotes % 2 and room > 0 and (line := self._line(text)):
                    parts.append(line)
                    quotes, room = quotes + line.count('"'), room - len(line)
                yield "".join(parts)

    def lines(self, block: str) -> list[str]:
        """Refuses those that would take far more memory once split into cells."""
        lines = io.StringIO(block, newline="").readlines()
        most = (len(lines) + 1) * limits.MAX_SEPARATORS_A_LINE
        if most < len(block) and max(map(block.count, SEPARATORS)) > most:
            raise limits.too_many_columns(self.source)
        return lines

    def rows(self, separator: str) -> Iterator[list[str]]:
        blocks, count = self.blocks(), 0
        for block in blocks:
            for row in self.rows_from(block, blocks, separator, count):
                count += 1
                yield row

    def rows_from(self, block: str, later: Iterator[str], separator: str, before: int) -> Iterator[list[str]]:
        """The rows of a block, and of each later block that one of its cells runs into."""
        lines = self.lines(block)
        offered = len(lines)

        def each_line() -> Iterator[str]:
            nonlocal offered
            yield from lines
            for more in map(self.lines, later):
                offered += len(more)
                yield from more

        # Strict, because a quote that never closes would otherwise swallow the rows below it.
        reader = csv.reader(each_line(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                before += 1
                yield row
                if reader.line_num == offered:
                    return
        except csv.Error as error:
            problem = (
                f"a cell is over the limit of {csv.field_size_limit():,} characters, "
                "or its quote never closes"
                if "limit" in str(error)
                else 'a quote (") is misplaced or never closes; inside a quoted cell, write it twice'
            )
            raise BrokenRow(f"{self.source}, row {before + 1}: {problem}") from None

    def _line(self, text: io.TextIOWrapper) -> str:
        line = text.readline(limits.MAX_LINE_BYTES)
        if len(line) == limits.MAX_LINE_BYTES:
            limit = limits.MAX_LINE_BYTES // MEGABYTE
            raise BadInput(f"{self.source} has a line longer than the limit of {limit} MB")
        return line
