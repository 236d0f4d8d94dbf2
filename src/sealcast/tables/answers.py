"""Options, thresholds and outcomes as people write them, in a table of forecasts or in a league's questions.

A ValueError's words follow the cell: "is not a number".
"""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property, lru_cache

from sealcast.protocol.questions import MAX_DIGITS, Threshold, threshold_order, threshold_text
from sealcast.protocol.types import MarketStatus
from sealcast.support.text import folded
from sealcast.tables import dates, numbers
from sealcast.tables.table import YES_NO, Table, keyword, optional

_VOID = (
    *("void", "voided", "invalid", "cancelled", "canceled", "cancel", "annulled", "nullified", "withdrawn"),
    *("abandoned", "no contest", "no action", "push", "refund", "refunded", "dropped", "ambiguous"),
    # A market that was settled between its two outcomes.
    *("unresolvable", "split", "mkt", "0.5", "50-50", "50/50"),
)
OUTCOME_WORDS = {
    **{word: MarketStatus.YES if is_yes else MarketStatus.NO for word, is_yes in YES_NO.items()},
    **dict.fromkeys(_VOID, MarketStatus.SPLIT),
    **dict.fromkeys(("pending", "", "open", "unresolved", "tbd", "?"), MarketStatus.OPEN),
}
_PAST_EVERY_THRESHOLD = re.compile(
    r"(?:(?P<above>above|after|over)|below|before|under)(?: the)?(?: upper| lower)?"
    r" (?:bounds?|range|limit|max(?:imum)?|min(?:imum)?)|(?P<never>never)"
)
# Whether the answer is above the limit, and whether it may be the limit itself.
_RELATIONS = {
    **dict.fromkeys((">=", "≥", "at least ", "on or after "), (True, True)),
    **dict.fromkeys(("<=", "≤", "at most ", "by ", "on or before "), (False, True)),
    **dict.fromkeys((">", "above ", "over ", "more than ", "after "), (True, False)),
    **dict.fromkeys(("<", "below ", "under ", "less than ", "before "), (False, False)),
}
# A spreadsheet gives a day as its first moment, and a deadline is often written as its last.
_EDGES_OF_A_DAY = (time(0, 0), time(23, 59))


@dataclass(frozen=True)
class Beyond:
    """An answer of which only a bound is known. With no `limit`, it lies past every threshold."""

    is_above: bool
    limit: Threshold | None = None
    may_equal: bool = False

    def __str__(self) -> str:
        limit = "the range" if self.limit is None else threshold_text(self.limit)
        return f"{'above' if self.is_above else 'below'} {limit}"


Answer = Threshold | Beyond


def status_named(cell: str) -> MarketStatus:
    return keyword(cell, OUTCOME_WORDS)


@lru_cache(maxsize=4096)
def option_key(option: str) -> str:
    """Options that differ only in letter case or in spaces are one option."""
    return " ".join(folded(option).split())


def option_finder(options: Iterable[str]) -> Callable[[str], str | None]:
    """Finds the option that a cell names. A spreadsheet may have turned 12 into 12.0."""
    by_key = {option_key(option): option for option in options}

    def find(cell: str) -> str | None:
        key = option_key(cell)
        return by_key.get(key) or by_key.get(key.removesuffix(".0").rstrip("."))

    return find


def is_at_most(answer: Answer, threshold: Threshold) -> bool:
    if not isinstance(answer, Beyond):
        return threshold_order(answer) <= threshold_order(threshold)
    if answer.limit is not None:
        limit, at = threshold_order(answer.limit), threshold_order(threshold)
        if (at > limit or (at == limit and answer.may_equal)) if answer.is_above else at < limit:
            raise ValueError(f"does not say on which side of {threshold_text(threshold)} the answer is")
    return not answer.is_above


def threshold_statuses(thresholds: Sequence[Threshold], answer: Answer) -> list[MarketStatus]:
    return [MarketStatus.YES if is_at_most(answer, each) else MarketStatus.NO for each in thresholds]


class Quantities:
    """Reads numbers and dates in the way that one column of a table writes them."""

    def __init__(self, table: Table, name: str) -> None:
        self._table, self._name = table, name
        self._number = table.quantity_parser(name)

    @classmethod
    def of_cell(cls, cell: str) -> "Quantities":
        return cls(Table.of_cell("cell", cell), "cell")

    def number(self, cell: str) -> Decimal:
        """In its shortest spelling, so that saving 2.50 as 2.5 changes no market's id."""
        number = (self._number(cell.strip()) + 0).normalize()
        if any(len(digits) > MAX_DIGITS for digits in f"{abs(number):f}".split(".")):
            raise ValueError(f"has a number of more than {MAX_DIGITS} digits")
        return Decimal(f"{number:f}")

    def threshold(self, cell: str) -> Threshold:
        """It may be written as its leg is shown: "at most 20", "by 2027-03-31"."""
        if (bound := _relation(cell)) and bound[1:] == (False, True):
            cell = bound[0]
        if not self.is_date(cell):
            try:
                return self.number(cell)
            except ValueError as error:
                raise ValueError(f"{error} or a date" if "is not a" in str(error) else error) from None
        moment = self._time(cell)
        if time(moment.hour, moment.minute) not in _EDGES_OF_A_DAY:
            raise ValueError("has a time of day, but a threshold is a whole day; write it like 2027-03-31")
        return moment.date()

    def answer(self, cell: str, is_dated: bool) -> Answer:
        if past := _PAST_EVERY_THRESHOLD.fullmatch(option_key(re.sub("[_-]", " ", cell))):
            return Beyond(bool(past["above"] or past["never"]))
        read = self._day if is_dated else self.number
        if bound := _relation(cell):
            return Beyond(bound[1], read(bound[0]), bound[2])
        return read(cell)

    @staticmethod
    def is_date(cell: str) -> bool:
        """A bare count, such as a spreadsheet's serial, is a number."""
        with contextlib.suppress(ValueError):
            written = numbers.split(cell)
            written.value(written.decimal_mark or written.last_mark)
            return False
        try:
            dates.parse_time(cell)
        except ValueError as error:
            return isinstance(error, dates.UnknownOrder)
        return True

    def _day(self, cell: str) -> date:
        return self._time(cell).astimezone(UTC).date()

    @cached_property
    def _time(self) -> Callable[[str], datetime]:
        return self._table.time_parser(self._name)


def optional_thresholds(table: Table, name: str) -> list[Threshold | None]:
    return table.parse(name, optional(Quantities(table, name).threshold))


def _relation(cell: str) -> tuple[str, bool, bool] | None:
    """Of such as "above 20": the limit as it is written, and then what `_RELATIONS` says."""
    start = cell[:20].lower()
    words = next((each for each in _RELATIONS if start.startswith(each)), None)
    return (cell[len(words) :].strip(), *_RELATIONS[words]) if words else None
