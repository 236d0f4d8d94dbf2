"""Gathers batches of a file's rows into a table's columns, each as its distinct cells and a code per row."""

import itertools
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from sealcast.tables.headers import Column
from sealcast.tables.table import PADDING, Cells, Table, same_label

T = TypeVar("T")

# Small batches are freed before they set off a full garbage collection, which is slow on a large table.
_BATCH_ROWS = 200


class Batch(NamedTuple):
    row_numbers: Sequence[int]
    # With Cells, every sequence of numbers is numpy's. None is for a column that has not appeared so far.
    columns: Sequence[Sequence[str] | Cells | None]

    @classmethod
    def of(cls, numbered_rows: Sequence[tuple[int, Sequence[str]]]) -> "Batch":
        numbers, rows = zip(*numbered_rows, strict=True)
        return cls(numbers, list(zip(*rows, strict=True)))


def batched(rows: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, _BATCH_ROWS)):
        yield batch


def collect(source: str, names: Sequence[str], batches: Iterable[Batch]) -> Table:
    """Builds a table from batches of its rows."""
    numbers, columns = array("I"), [_Gathered() for _ in names]
    for batch in batches:
        for column, cells in zip(columns, batch.columns, strict=True):
            if cells is not None:
                column.add(cells, len(numbers))
        _extend(numbers, batch.row_numbers)
    return Table(source, numbers, {name: each.cells(name) for name, each in zip(names, columns, strict=True)})


class _Gathered:
    def __init__(self) -> None:
        self._known = defaultdict[str, int](itertools.count().__next__)
        self._codes, self._plain = array("I"), array("d")
        # The distinct cells of Arrow's latest coder, which only grow, and our code for each.
        self._theirs: list[str] = []
        self._of_arrow = array("I")

    def add(self, cells: Sequence[str] | Cells, rows_before: int) -> None:
        if absent := rows_before - len(self._codes):
            self._codes.extend(array("I", [self._known[""]]) * absent)
        if not isinstance(cells, Cells):
            self._codes.fromlist(list(map(self._known.__getitem__, cells)))
            return
        import numpy as np

        if cells.plain is not None:
            self._pad()
            _extend(self._plain, cells.plain)
        if cells.distinct is not self._theirs:
            self._theirs, self._of_arrow = cells.distinct, array("I")
        self._of_arrow.fromlist([*map(self._known.__getitem__, cells.distinct[len(self._of_arrow) :])])
        ours = np.asarray(self._of_arrow)
        _extend(self._codes, cells.codes if (ours == np.arange(len(ours))).all() else ours.take(cells.codes))

    def cells(self, header: str) -> Cells:
        if self._plain:
            self._pad()
        return Cells(header, list(self._known), self._codes, self._plain or None)

    def _pad(self) -> None:
        self._plain.extend(array("d", [math.nan]) * (len(self._codes) - len(self._plain)))


def _extend(numbers: "array[Any]", more: Any) -> None:
    if hasattr(more, "astype"):
        numbers.frombytes(more.astype(numbers.typecode, copy=False).view("B"))
    else:
        numbers.extend(more)


def join_parts(table: Table, columns: Sequence[Column]) -> Table:
    """Makes one column of the several that the user named for it, as in `question=place+week`."""
    for column in columns:
        if not column.parts or not all(table.has(part.name) for part in column.parts):
            continue
        parts = [table.columns.pop(part.name) for part in column.parts]
        known = defaultdict[tuple[int, ...], int](itertools.count().__next__)
        codes = array("I", map(known.__getitem__, zip(*(part.codes for part in parts), strict=True)))
        words = [[same_label(cell.strip(PADDING)) for cell in part.distinct] for part in parts]
        rows = [tuple(map(list.__getitem__, words, key)) for key in known]
        texts = [" ".join(filter(None, row)) for row in rows]
        if len(set(texts)) < len(set(rows)):  # "a b" and "c" must not be taken for "a" and "b c".
            texts = [" | ".join(cell.replace("|", "||") for cell in row) * any(row) for row in rows]
        table.columns[column.name] = Cells(" ".join(part.header for part in parts), texts, codes)
    return table
