"""Options, thresholds, their priors and their answers, as an operator writes them.

A `ValueError`'s words follow the cell: "is not a number".
"""

import re
import unicodedata
from collections.abc import Iterator

from sealcast.protocol.questions import Question, QuestionKind, Threshold, are_rising
from sealcast.protocol.types import MarketStatus
from sealcast.support.text import shorten
from sealcast.tables import numbers
from sealcast.tables.answers import (
    Answer,
    Quantities,
    option_finder,
    option_key,
    status_named,
    threshold_statuses,
)
from sealcast.tables.lists import items
from sealcast.venues.polymarket.listing import MAX_LABEL

# With a group such as 000, it cannot be several numbers with commas between them.
_ONE_GROUPED_NUMBER = re.compile(r"(?=.*,0\d\d)\D?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def read_options(cell: str) -> tuple[str, ...]:
    options = tuple(" ".join(unicodedata.normalize("NFC", item).split()) for item in items(cell))
    if len(options) == 1:
        raise ValueError("needs two or more, as in Home|Draw|Away")
    if len(set(map(option_key, options))) < len(options) or not all(options):
        raise ValueError("has an empty option, or the same one twice")
    if any(len(option) > MAX_LABEL for option in options):
        raise ValueError(f"has an option longer than the limit of {MAX_LABEL} characters")
    return options


def read_thresholds(cell: str, quantities: Quantities | None = None) -> tuple[Threshold, ...]:
    """`quantities` is of the cell's column, if it has one."""
    written = [item for part in re.split(",? and ", cell) for item in _written_thresholds(part.strip())]
    thresholds = tuple(_each_threshold(written, quantities or Quantities.of_cell(cell)))
    if len(set(map(type, thresholds))) > 1:
        raise ValueError("has both numbers and dates")
    if not are_rising(thresholds):
        raise ValueError("must rise, as in 10|20|30")
    return thresholds


def _written_thresholds(cell: str) -> list[str]:
    if _ONE_GROUPED_NUMBER.fullmatch(cell) or Quantities.is_date(cell):
        return [cell]
    if re.fullmatch(r"-?\d+,\d+", cell):
        raise ValueError(f"is ambiguous; write {cell.replace(',', '|')} for two, or one number with no comma")
    if re.fullmatch(r"-?\d+(?: \d{3})+", cell):
        raise ValueError(f"is ambiguous; write {cell.replace(' ', '|')}, or one number with no spaces")
    is_spaced = re.fullmatch(r"\[?[-\d. ]+]?", cell)
    return items("|".join(cell.strip("[]").split()) if is_spaced else cell)


def _each_threshold(written: list[str], quantities: Quantities) -> Iterator[Threshold]:
    for item in written:
        try:
            yield quantities.threshold(item)
        except ValueError as error:
            if len(written) == 1:
                raise
            raise ValueError(f"has {shorten(item)!r}, which {error}") from None


def read_priors(cell: str, in_percent: bool) -> tuple[float, ...]:
    written = [numbers.fraction(item) for item in items(cell)]
    in_percent = in_percent or any(number >= 2 for number, is_marked in written if not is_marked)
    priors = tuple(
        float(number / 100 if in_percent or is_marked else number) for number, is_marked in written
    )
    if not all(0 <= prior <= 1 for prior in priors):
        raise ValueError("holds a number that is not between 0 and 1")
    return priors


def outcomes_named(question: Question, answer: str) -> list[MarketStatus]:
    """Each leg's outcome, from the winning option, the number, the date, or a word such as "void"."""
    return read_outcome(question, answer.strip(), Quantities.of_cell(answer))[0]


def read_outcome(
    question: Question, cell: str, quantities: Quantities
) -> tuple[list[MarketStatus], Answer | None]:
    """Each leg's outcome and, for thresholds, the answer that gave them."""
    if winner := option_finder(question.options)(cell):
        return [MarketStatus.YES if each == winner else MarketStatus.NO for each in question.options], None
    try:
        if question.kind is not QuestionKind.THRESHOLDS:
            raise ValueError(f"is not void, nor one of: {shorten(', '.join(question.options), 200)}")
        answer = quantities.answer(cell, question.is_dated)
    except ValueError:
        if (status := _status(cell)) not in (MarketStatus.OPEN, MarketStatus.SPLIT):
            raise
        return [status] * len(question.legs), None
    return threshold_statuses(question.thresholds, answer), answer


def leg_outcomes(question: Question, leg: int, answer: str) -> dict[int, MarketStatus]:
    """By index in the round. The answer is the whole question's, or else yes or no for the one `leg`."""
    word = option_key(answer)
    is_for_leg = word in ("yes", "no") and word not in map(option_key, question.options)
    if question.is_grouped and not is_for_leg:
        outcomes = dict(zip(question.legs, outcomes_named(question, answer), strict=True))
    else:
        outcomes = {leg: _status(answer)}
    if {MarketStatus.OPEN, MarketStatus.UNKNOWN} & set(outcomes.values()):
        raise ValueError("must be like 1=yes, 1=no or 1=void, or name the winning option, number or date")
    if question.kind.is_choice and outcomes == {leg: MarketStatus.YES}:
        return dict.fromkeys(question.legs, MarketStatus.NO) | outcomes
    return outcomes


def _status(cell: str) -> MarketStatus:
    try:
        return status_named(cell)
    except ValueError:
        return MarketStatus.UNKNOWN
