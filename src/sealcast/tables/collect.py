"""Gathers batches of rows into a table's coded columns."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from sealcast.errors import BadInput
from sealcast.tables import limits
from sealcast.tables.table import Cells, Table

T = TypeVar("T")

# Small enough that a batch is freed before the garbage collector would walk the large dictionaries.
_BATCH_ROWS = 200


class Batch(NamedTuple):
    row_numbers: Sequence[int]
    columns: Sequence[Sequence[str]]

    @classmethod
    def of(cls, numbered_rows: Sequence[tuple[int, Sequence[str]]]) -> "Batch":
        numbers, rows = zip(*numbered_rows, strict=True)
        return cls(numbers, list(zip(*rows, strict=True)))


def batched(rows: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, _BATCH_ROWS)):
        yield batch


def check_row_limit(source: str, row_number: int) -> None:
    if row_number > limits.ROWS:
        raise BadInput(f"{source} has more than the limit of {limits.ROWS:,} rows")


def collect(source: str, names: Sequence[str], batches: Iterable[Batch]) -> Table:
    numbers = array("I")
    known = [defaultdict[str, int](itertools.count().__next__) for _ in names]
    codes = [array("I") for _ in names]
    for batch in batches:
        numbers.extend(batch.row_numbers)
        for seen, coded, cells in zip(known, codes, batch.columns, strict=True):
            coded.fromlist(list(map(seen.__getitem__, cells)))
    columns = {
        name: Cells(name, list(seen), coded) for name, seen, coded in zip(names, known, codes, strict=True)
    }
    return Table(source, numbers, columns)
