"""Finds each asked question's row in the file, whatever a spreadsheet or a sort has done to it.

A market's id is derived from its row's id, or else from its words and its end. A spreadsheet rewrites all
three: 007 becomes 7, a time loses its seconds, and letters change with the encoding. So a row is recognised
first by its id and words together, then by its words, and last by its id alone. It needs only the chain.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from sealcast.protocol.primitives import Address
from sealcast.support.text import folded
from sealcast.support.times import DAY
from sealcast.venues.asked import Asked
from sealcast.venues.questions import OwnQuestion

_LONGEST_NUMBER = 20
# An id that begins with a letter was typed, unless it is what a spreadsheet makes of a date or a truth value.
_TYPED_ID = re.compile(r"(?!(?:true|false|[^\W\d]{3}[-. ]\d\d)$)[^\W\d].*", re.IGNORECASE | re.DOTALL)
_STRAIGHTENED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")

_Keys = Iterable[Hashable]


def plain(text: str) -> str:
    return " ".join(folded(text).translate(_STRAIGHTENED).split())


def spellings(text: str) -> set[str]:
    """In `plain` form: the text, and what saving it in a Western encoding, or opening it as one, leaves."""
    unaccented = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    saved, opened = text.encode("cp1252", "replace"), text.encode()
    return set(map(plain, (text, unaccented, saved.decode("cp1252"), opened.decode("cp1252", "ignore"))))


class Recognition:
    """Rows are named by their places in `rows`."""

    def __init__(
        self, rows: Sequence[OwnQuestion], asked: Sequence[Asked], arena: Address, league_id: int
    ) -> None:
        self._rows, self._league = rows, (arena, league_id)
        self._by_id = {market.question_id: each for each in asked for market in each.markets}
        self._words = [plain(row.text) for row in rows]
        self._named = [self._named_by(row) for row in rows]
        self.found: dict[int, Asked] = {}
        self.doubtful: dict[int, Asked] = {}  # rows that may be this question, as may others
        self.unfound = dict.fromkeys(asked)

        self._pair_named(lambda at, each: self._words[at] == plain(each.title))
        self._pair_by_words(self._earlier_names, lambda each: [each])
        self._pair_by_words(self._row_ends, _asked_ends, doubts=True)
        self._pair_by_words(lambda _: [None], lambda each: [] if each.is_finished else [None])
        self._pair_named(lambda at, each: True)

    def has_its_own_id(self, at: int) -> bool:
        """Whether a row that was found still gives the ids that its markets have."""
        row = self._rows[at] if self._named[at] in (None, self.found[at]) else _unnamed(self._rows[at])
        return self._named_by(row) is self.found[at]

    def to_ask(self, at: int) -> OwnQuestion | None:
        """A row that was not found. If another question has taken its id, its words and end identify it."""
        row = self._rows[at] if self._named[at] is None else _unnamed(self._rows[at])
        return row if self._named[at] is None or self._named_by(row) is None else None

    def _named_by(self, row: OwnQuestion) -> Asked | None:
        ids = row.question_ids(*self._league) if self._by_id else ()
        return next((self._by_id[each] for each in ids if each in self._by_id), None)

    def _free_rows(self) -> list[int]:
        return [at for at in range(len(self._rows)) if at not in self.found and at not in self.doubtful]

    def _pair(self, at: int, asked: Asked) -> None:
        self.found[at] = asked
        del self.unfound[asked]

    def _pair_named(self, fits: Callable[[int, Asked], bool]) -> None:
        for at in self._free_rows():
            if (named := self._named[at]) and named in self.unfound and fits(at, named):
                self._pair(at, named)

    def _pair_by_words(
        self, row_keys: Callable[[int], _Keys], asked_keys: Callable[[Asked], _Keys], *, doubts: bool = False
    ) -> None:
        """Pairs a row and a question that share their words and a key, if neither has another such match."""
        index = defaultdict[str, dict[Hashable, dict[Asked, None]]](lambda: defaultdict(dict))
        for asked in self.unfound:
            for words in spellings(asked.title):
                for key in asked_keys(asked):
                    index[words][key][asked] = None
        matches, suitors = dict[int, list[Asked]](), defaultdict[Asked, int](int)
        for at in (at for at in self._free_rows() if self._words[at] in index):
            keyed = (index[self._words[at]].get(key, ()) for key in row_keys(at))
            # Two are enough to show a doubt, and a series may have thousands.
            if some := list(
                dict.fromkeys(each for group in keyed for each, _ in zip(group, range(2), strict=False))
            ):
                matches[at] = some
                for asked in some:
                    suitors[asked] += 1
        for at, some in matches.items():
            if len(some) == suitors[some[0]] == 1:
                self._pair(at, some[0])
            elif doubts:
                self.doubtful[at] = some[0]

    def _earlier_names(self, at: int) -> _Keys:
        """The questions that the row would name with zeros before its number, or with no id."""
        row = self._rows[at]
        ids = [row.id.zfill(width) for width in range(len(row.id), _LONGEST_NUMBER)] * row.id.isdecimal()
        ids += [""] if self._named[at] else []
        return [self._named_by(row.model_copy(update={"id": each})) for each in ids]

    def _row_ends(self, at: int) -> _Keys:
        """A new id that somebody typed asks a finished question's words again on purpose."""
        row = self._rows[at]
        is_new = _TYPED_ID.fullmatch(row.id) and self._named[at] is None
        end = (row.ends_after_deadline, row.end // 60)
        return [(is_finished, *end) for is_finished in ([False] if is_new else [False, True])]


def _asked_ends(asked: Asked) -> _Keys:
    """As a span; and as a time that has lost its seconds, been rounded, or lost its hours too."""
    times = (asked.end, asked.end + 30, asked.end // DAY * DAY)
    ends = [(True, asked.end - asked.deadline), *((False, each) for each in times)]
    return [(asked.is_finished, is_span, seconds // 60) for is_span, seconds in ends]


def _unnamed(row: OwnQuestion) -> OwnQuestion:
    return row.model_copy(update={"id": ""})
