"""A column of probabilities or times, which may all differ, held as floats."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from sealcast.scoring.predictions import Coded, Codes, Flags, Floats
from sealcast.tables import Table

T = TypeVar("T")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Numeric(Coded[T | None]):
    """`floats` has NaN for None. The distinct values are found only if somebody asks for them."""

    def __init__(self, floats: Floats, typed: Callable[[float], T]) -> None:
        self.floats, self._typed = floats, typed

    def __iter__(self) -> Iterator[T | None]:
        return map(self._value, self.floats.tolist())

    def __getitem__(self, row: int) -> T | None:
        return self._value(float(self.floats[row]))

    def take(self, rows: Flags | Codes) -> "Numeric[T]":
        return Numeric(self.floats[rows], self._typed)

    @cached_property
    def values(self) -> list[T | None]:
        return [*map(self._value, np.unique(self.floats).tolist())]

    @cached_property
    def codes(self) -> Codes:
        return np.unique(self.floats, return_inverse=True)[1]

    def _value(self, number: float) -> T | None:
        return self._typed(number) if number == number else None


def probabilities(floats: Floats) -> Coded[Decimal | None]:
    return Numeric(floats, lambda number: Decimal(repr(number)))


def times(seconds: Floats) -> Coded[datetime | None]:
    return Numeric(seconds, lambda number: _EPOCH + timedelta(seconds=number))


def read_probabilities(table: Table, name: str) -> Coded[Decimal | None]:
    if not table.has(name):
        return Coded.constant(None, len(table))
    return probabilities(_floats(table, name, Table.optional_probabilities, float))


def read_times(table: Table, name: str) -> Coded[datetime | None]:
    if not table.has(name):
        return Coded.constant(None, len(table))
    return times(_floats(table, name, Table.optional_times, datetime.timestamp))


def floats_of(column: Coded[Any]) -> Floats:
    """Numbers, or Unix times, with NaN for None. Do not write to the result."""
    if isinstance(column, Numeric):
        return column.floats
    assert column.values == [None], "a column with numbers in it is Numeric"
    return np.broadcast_to(np.nan, len(column.codes))


def _floats(
    table: Table, name: str, read: Callable[[Table, str], list[T | None]], number: Callable[[T], float]
) -> Floats:
    values, codes = table.distinct(name, read)
    parsed = np.array([np.nan if value is None else number(value) for value in values], np.float64)
    if (plain := table.columns[name].plain) is None:
        return parsed.take(codes)
    floats = np.asarray(plain, np.float64)  # Filled in where it is, since a copy could take 160 MB.
    spelled = np.flatnonzero(np.isnan(floats))
    floats[spelled] = parsed[np.asarray(codes)[spelled]]
    return floats
