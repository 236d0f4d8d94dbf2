"""The questions of a league or a table, to list and to search."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from sealcast.scoring.predictions import Codes, first_rows
from sealcast.web.search import matcher, searchable


class Catalogue:
    """`ids` has the latest first. A question asked again has a new id, but keeps its code in `same`."""

    def __init__(self, ids: Sequence[str], same: Codes, read_texts: Callable[[], Iterable[str]]) -> None:
        self.ids, self._same, self._read_texts = ids, same, read_texts
        self._counts = np.bincount(same)
        self._latest: list[int] = np.sort(first_rows(same)[self._counts > 0]).tolist()

    def find(self, query: str, *, each_once: bool = False) -> Sequence[int]:
        """Places in `ids`. With `each_once`, only the last time that each question was asked."""
        places = self._latest if each_once else range(len(self.ids))
        if not query.strip():
            return places
        matches, texts = matcher(query), self.texts
        return [place for place in places if matches(texts[place])]

    def times_asked(self, place: int) -> int:
        return int(self._counts[self._same[place]])

    def askings(self, question: str) -> list[str]:
        """The ids that it has had, the latest first."""
        alike = np.flatnonzero(self._same == self._same[self.places[question]])
        return [self.ids[place] for place in alike.tolist()]

    @cached_property
    def places(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self.ids)), strict=True))

    @cached_property
    def texts(self) -> list[str]:
        return list(map(searchable, self._read_texts()))
