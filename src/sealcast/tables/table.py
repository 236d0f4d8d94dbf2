"""A table that has been read, and its columns as typed lists.

A column is kept as its distinct cells and one small code per row, and each distinct cell is parsed once.
"""

import contextlib
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import TypeVar

from sealcast.errors import BadInput
from sealcast.support.text import folded, from_spreadsheet_text, shorten
from sealcast.tables import dates, numbers
from sealcast.tables.headers import says_percent

T = TypeVar("T")

# The last three of each are what Excel writes in German, French and Spanish.
YES_NO: Mapping[str, bool] = {
    **dict.fromkeys(("yes", "1", "true", "y", "t", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("no", "0", "false", "n", "f", "falsch", "faux", "falso"), False),
}
NO_VALUE = frozenset({"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "nat", "none", "null"})
_NO_TEXT = NO_VALUE - {"none", "na"}
# Text in another script, read as Western European, comes out as runs of accented letters and signs.
_GARBLED = re.compile(r"[^\x00-\x7f]{3}|(?:[^\x00-\x7f].?){5}")
_PLAIN_PROBABILITY = re.compile(r"0(\.\d{1,40})?|1(\.0{1,40})?|\d(\.\d{1,40})?e-0[1-9]|", re.ASCII)
# With three decimals it could be thousands.
_PLAIN_AMOUNT = re.compile(r"-?\d{1,40}(\.(\d\d?|\d{4,40}))?", re.ASCII)
_BETWEEN_ITEMS = re.compile(r"[|;\n]|, ")
_ZERO, _ONE = Decimal(0), Decimal(1)
PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"


@dataclass
class Cells:
    header: str
    distinct: list[str]
    codes: Sequence[int]
    # Only of a column that `holds` something: the number of each row that Arrow read, or else NaN. Such
    # rows have the code of one of their kind, so that the rules still see how the column is written.
    plain: Sequence[float] | None = None


@dataclass
class Table:
    """Each column method gives one item per row, or raises BadInput with the file, row and value.

    An empty cell is refused, except by the `optional_` methods and where `blank` is given. For those, a
    column that the file lacks counts as empty. `notes` are assumptions that the user should be shown.
    """

    source: str
    row_numbers: Sequence[int]
    columns: dict[str, Cells]
    notes: list[str] = field(default_factory=list)
    # Files with semicolons come from countries with a decimal comma, where 1.234 may mean 1234.
    has_semicolons: bool = False
    is_encoding_guessed: bool = False
    unread: Sequence[str] = ()  # the headers of the file's other columns
    short_rows: Sequence[int] = ()  # the numbers of those that end before a column that is read

    @classmethod
    def of_cell(cls, name: str, cell: str) -> "Table":
        """For an argument or a form's field, which is read as it would be in a file."""
        return cls(name, [1], {name: Cells(name, [cell], [0])})

    def __len__(self) -> int:
        return len(self.row_numbers)

    def has(self, name: str) -> bool:
        return name in self.columns

    def error(self, index: int, message: str) -> BadInput:
        return BadInput(f"{self.source}, row {self.row_numbers[index]}: {message}")

    def select(self, indexes: Sequence[int]) -> "Table":
        """Only these rows. The other rows' cells are never parsed, so they cause no errors."""
        columns = {}
        for name, cells in self.columns.items():
            renumbered: dict[int, int] = {}
            codes = [renumbered.setdefault(cells.codes[index], len(renumbered)) for index in indexes]
            plain = None if cells.plain is None else [cells.plain[index] for index in indexes]
            columns[name] = Cells(cells.header, [cells.distinct[code] for code in renumbered], codes, plain)
        rows = [self.row_numbers[index] for index in indexes]
        return replace(self, row_numbers=rows, columns=columns)

    def parse(self, name: str, parser: Callable[[str], T]) -> list[T]:
        """`parser` gets each trimmed cell, and raises a ValueError such as "is not an address"."""
        return self._spread(name, self._parse_distinct(name, parser))

    def distinct(self, name: str, read: Callable[["Table", str], list[T]]) -> tuple[list[T], Sequence[int]]:
        """For very long tables: what a column method gives for each distinct cell, and each row's code."""
        cells = self._cells(name)
        once = range(len(cells.distinct))
        view = replace(self, row_numbers=once, columns=self.columns | {name: replace(cells, codes=once)})
        try:
            return read(view, name), cells.codes
        except BadInput:
            read(self, name)  # fails again, this time with the row's number in the file
            raise

    def verbatim(self, name: str) -> list[str]:
        """Exactly the text that `write_csv` was given."""
        return self._spread(name, [from_spreadsheet_text(cell) for cell in self._cells(name).distinct])

    def texts(self, name: str, blank: str | None = None) -> list[str]:
        cells = list(self._trimmed(name))
        # A million ids take a fifth of the time this way.
        if all(cells) and (joined := "".join(cells)).isascii() and "'" not in joined:
            return self._spread(name, cells)
        return self.parse(name, lambda cell: self._text(cell) if cell or blank is None else blank)

    def optional_texts(self, name: str) -> list[str | None]:
        """A dash and NaN count as empty. "None" does not, since an option may be called that."""
        return self.parse(name, lambda cell: None if cell.lower() in _NO_TEXT else self._text(cell))

    def keywords(self, name: str, meanings: Mapping[str, T]) -> list[T]:
        """`meanings` has lower-case keys. Give it the key "" to allow empty cells."""
        return self.parse(name, lambda cell: keyword(cell, meanings))

    def booleans(self, name: str, blank: bool | None = None) -> list[bool]:
        return self.keywords(name, YES_NO if blank is None else {**YES_NO, "": blank})

    def decimals(self, name: str) -> list[Decimal]:
        return self.parse(name, self._decimal_parser(name))

    def optional_decimals(self, name: str) -> list[Decimal | None]:
        return self.parse(name, optional(self._decimal_parser(name)))

    def quantity_parser(self, name: str) -> Callable[[str], Decimal]:
        """For measurements, where a percent sign is a unit like any other: 2.5% reads as 2.5."""
        return self._decimal_parser(name, is_amount=False)

    def probabilities(self, name: str) -> list[Decimal]:
        return self.parse(name, self._probability_parser(name))

    def optional_probabilities(self, name: str) -> list[Decimal | None]:
        cells = self._cells(name)
        # A program's output can hold a million distinct numbers, and this way takes a fifth of the time.
        if not says_percent(cells.header) and all(map(_PLAIN_PROBABILITY.fullmatch, cells.distinct)):
            return self._spread(name, [Decimal(cell) if cell else None for cell in cells.distinct])
        return self.parse(name, optional(self._probability_parser(name)))

    def times(self, name: str) -> list[datetime]:
        """In UTC, which is also the zone of a time written without one."""
        parser = self.time_parser(name)
        return self.parse(name, lambda cell: parser(cell).astimezone(UTC))

    def optional_times(self, name: str) -> list[datetime | None]:
        parser = self.time_parser(name)
        return self.parse(name, optional(lambda cell: parser(cell).astimezone(UTC)))

    def local_times(self, name: str) -> list[datetime]:
        """With the offset that each was written with, or else in UTC."""
        return self.parse(name, self.time_parser(name))

    def _text(self, cell: str) -> str:
        if not cell:
            raise ValueError
        if self.is_encoding_guessed and _GARBLED.search(cell):
            raise ValueError("is in an unknown encoding; save the file as CSV UTF-8")
        return unicodedata.normalize("NFC", from_spreadsheet_text(cell)).replace("\xa0", " ")

    def _cells(self, name: str) -> Cells:
        return self.columns.get(name) or Cells(name, [""] if len(self) else [], bytearray(len(self)))

    def _trimmed(self, name: str) -> Iterable[str]:
        return map(str.strip, self._cells(name).distinct, itertools.repeat(PADDING))

    def _pieces(self, names: Iterable[str]) -> Iterator[str]:
        """Whatever may show how these columns write numbers and dates: each cell, or each item of a list."""
        for name in names:
            for cell in self._trimmed(name):
                yield from map(str.strip, _BETWEEN_ITEMS.split(cell))

    def _spread(self, name: str, values: list[T]) -> list[T]:
        codes = self._cells(name).codes
        return values if codes == range(len(values)) else list(map(values.__getitem__, codes))

    def _parse_distinct(self, name: str, parser: Callable[[str], T]) -> list[T]:
        values = []
        for code, cell in enumerate(self._trimmed(name)):
            try:
                values.append(parser(cell))
            except ValueError as error:
                problem = f"{name} {shorten(cell)!r} {error}" if cell else f"{name} is empty"
                raise self.error(self._cells(name).codes.index(code), problem) from None
        return values

    def _decimal_marks(self, names: Iterable[str]) -> set[str]:
        marks = set()
        for cell in self._pieces(names):
            with contextlib.suppress(ValueError):
                written = numbers.split(cell)
                if mark := written.decimal_mark:
                    written.value(mark)  # a date such as 31.01.2026 is no evidence
                    marks.add(mark)
        return marks

    def _marks_of_round_thousands(self) -> set[str]:
        """Those who write a decimal comma save semicolons, and seldom write two as 2,000."""
        has_any = any(re.search(r"\d,000(?!\d)", cell) for cell in self._pieces(self.columns))
        return {"."} if has_any and not self.has_semicolons else set()

    def _decimal_parser(self, name: str, *, is_amount: bool = True) -> Callable[[str], Decimal]:
        if says_percent(header := self._cells(name).header) and is_amount:
            raise BadInput(f"{self.source}: {shorten(header)!r} is in percent or cents; give the amounts")
        evidence: list[set[str]] = []
        units: set[str] = set()

        def infer_mark(written: numbers.WrittenNumber) -> str:
            if not evidence:
                marks = self._decimal_marks([name]) or self._decimal_marks(self.columns)
                evidence.append(marks or self._marks_of_round_thousands())
            if len(evidence[0]) == 1:
                return next(iter(evidence[0]))
            if not evidence[0] and written.last_mark == "." and not self.has_semicolons:
                return "."
            whole, part = written.digits.split(written.last_mark)
            # Three decimals would be as unclear again.
            decimals = part.rstrip("0") if part.endswith("0") else f"{part}0"
            raise ValueError(f"is ambiguous; write {whole}{part} or {whole}{decimals and '.'}{decimals}")

        def parser(cell: str) -> Decimal:
            if _PLAIN_AMOUNT.fullmatch(cell):
                return Decimal(cell)
            written = numbers.split(cell)
            if written.in_hundredths and is_amount:
                raise ValueError("is a share, not an amount")
            if written.unit and is_amount:
                units.add(written.unit)
                if len(units) > 1:
                    raise ValueError("is in another currency than the rows above it")
            return written.value(
                infer_mark(written) if written.has_two_readings else written.decimal_mark or "."
            )

        return parser

    def _probability_parser(self, name: str) -> Callable[[str], Decimal]:
        in_percent = self._is_in_percent(name)

        def parser(cell: str) -> Decimal:
            number, marked = numbers.fraction(cell)
            value = number.scaleb(-2) if marked or in_percent else number
            if not _ZERO <= value <= _ONE:
                hint = "; for percentages, write % in the cells, or end the column's header with (%)"
                raise ValueError("is not between 0 and 1" + (hint if 2 <= value <= 100 else ""))
            return value

        return parser

    def _is_in_percent(self, name: str) -> bool:
        """Whether unmarked numbers are hundredths: the header says so, or none could be a fraction."""
        declared = says_percent(self._cells(name).header)
        if not declared and "odds" in self._cells(name).header.lower():  # 2.5 is then a payout
            return False
        unmarked = []
        for cell in self._trimmed(name):
            with contextlib.suppress(ValueError):
                number, marked = numbers.fraction(cell)
                if marked:
                    continue
                if not declared and (0 < number < 1 or number > 100):
                    return False
                unmarked.append(number)
        if declared:
            if unmarked and max(unmarked) <= 1 and any(0 < number < 1 for number in unmarked):
                raise BadInput(
                    f"{self.source}: the header of {name} says percent, but no value is above 1; "
                    "take the percent out of the header, or write % in the cells"
                )
            return True
        large = sum(number >= 2 for number in unmarked)
        if large >= 2 and 2 * large > len(unmarked):
            self.notes.append(f"{self.source}: read {name} as percentages, since it runs from 0 to 100")
            return True
        return False

    def time_parser(self, name: str) -> Callable[[str], datetime]:
        def orders(names: Iterable[str]) -> set[bool | None]:
            return {dates.shows_day_first(cell) for cell in self._pieces(names)} - {None}

        shown = orders([name])
        if len(shown) > 1:
            return _refuse_mixed_order
        looked_further = bool(shown)

        def parser(cell: str) -> datetime:
            nonlocal shown, looked_further
            try:
                return dates.parse_time(cell, next(iter(shown)) if len(shown) == 1 else None)
            except dates.UnknownOrder:
                if looked_further:
                    raise
                shown, looked_further = orders(self.columns), True
                return parser(cell)

        return parser


def same_label(label: str) -> str:
    """Hexadecimal has no letter case, and a spreadsheet may have turned 12 into 12.0."""
    if label.startswith(("0x", "0X")):
        return label.lower()
    return label[:-2] if label.endswith(".0") and label[:-2].isdigit() else label


def same_labels(labels: list[str]) -> list[str]:
    """`same_label` of each. Most columns need no change, which one look at all of them shows."""
    joined = "\n".join([*labels, ""])
    may_change = ".0\n" in joined or (joined.lower() != joined and ("0x" in joined or "0X" in joined))
    return [*map(same_label, labels)] if may_change else labels


def _refuse_mixed_order(cell: str) -> datetime:
    if dates.shows_day_first(cell) is not None:
        raise ValueError("is in a column that has both days and months first; write dates like 2026-01-31")
    return dates.parse_time(cell)


def optional(parser: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda cell: None if cell.lower() in NO_VALUE else parser(cell)


def keyword(cell: str, meanings: Mapping[str, T]) -> T:
    word = " ".join(folded(cell).rstrip(".").replace("_", " ").split())
    spellings = [
        cell.casefold(),
        word,
        word.replace(" ", "_"),
        word.replace(" ", "-"),
        word.replace("-", " "),
    ]
    if word in NO_VALUE:
        spellings.append("")
    with contextlib.suppress(ValueError):
        number, in_hundredths = numbers.fraction(word)
        spellings.append(f"{(number.scaleb(-2) if in_hundredths else number).normalize():f}")
    for spelling in spellings:
        if spelling in meanings:
            return meanings[spelling]
    first_words = {repr(meaning): key for key, meaning in reversed(list(meanings.items())) if key}
    raise ValueError(f"is not one of: {', '.join(key for key in meanings if key in first_words.values())}")
