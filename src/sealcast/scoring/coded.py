"""A long column with few distinct values, so that work is done once for each value and not for each row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sealcast.scoring.predictions import Codes, encode, pair_codes

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, eq=False)
class Coded(Generic[T]):
    """Row i holds `values[codes[i]]`."""

    values: list[T]
    codes: Codes

    def __iter__(self) -> Iterator[T]:
        return map(self.values.__getitem__, self.codes.tolist())

    def __getitem__(self, row: int) -> T:
        return self.values[int(self.codes[row])]

    def map(self, change: Callable[[T], U]) -> "Coded[U]":
        """Values that become equal get one code."""
        values, codes = encode([change(value) for value in self.values])
        return Coded(values, codes[self.codes])

    def array(self, change: Callable[[T], object], dtype: DTypeLike) -> NDArray[Any]:
        return np.fromiter(map(change, self.values), dtype, len(self.values))[self.codes]

    def beside(self, other: "Coded[U]") -> "Coded[tuple[T, U]]":
        pairs, codes = np.unique(pair_codes(self.codes, other.codes), return_inverse=True)
        places = zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True)
        return Coded([(self.values[first], other.values[second]) for first, second in places], codes)
