"""Options, thresholds, their priors and their answers, as an operator writes them.

A `ValueError`'s words follow the cell: "is not a number".
"""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from sealcast.protocol.questions import MAX_DIGITS, Question, QuestionKind
from sealcast.protocol.types import MarketStatus
from sealcast.support.files import parse_json
from sealcast.support.text import encodable, folded, from_spreadsheet_text, shorten
from sealcast.tables import YES_NO, numbers
from sealcast.tables.table import NO_VALUE
from sealcast.venues.polymarket.listing import MAX_LABEL

_NO_ANSWER = {
    **dict.fromkeys(("void", "split", "cancelled", "canceled"), MarketStatus.SPLIT),
    **dict.fromkeys(("", "-", "?", "open", "pending", "n/a", "na", "nan", "null", "none"), MarketStatus.OPEN),
}
OUTCOME_WORDS = {
    **{word: MarketStatus.YES if is_yes else MarketStatus.NO for word, is_yes in YES_NO.items()},
    **_NO_ANSWER,
}
# The first that a cell holds is its separator, so that an item may hold the later ones.
_SEPARATORS = ("|", "\n", ";", ", ", ",", " / ")
_NOT_FLAT = "must be a list of texts or numbers"


def read_options(cell: str) -> tuple[str, ...]:
    options = tuple(" ".join(unicodedata.normalize("NFC", item).split()) for item in _items(cell))
    if len(options) == 1:
        raise ValueError("needs two or more, as in Home|Draw|Away")
    if len(set(map(_folded, options))) < len(options) or not all(options):
        raise ValueError("has an empty option, or the same one twice")
    if any(len(option) > MAX_LABEL for option in options):
        raise ValueError(f"has an option longer than the limit of {MAX_LABEL} characters")
    return options


def read_thresholds(cell: str, has_decimal_commas: bool = False) -> tuple[Decimal, ...]:
    if re.fullmatch(r"-?\d+,\d+", cell):
        raise ValueError(f"is ambiguous; write {cell.replace(',', '|')} for two, or one number with no comma")
    if re.fullmatch(r"-?\d+(?: \d{3})+", cell):
        raise ValueError(f"is ambiguous; write {cell.replace(' ', '|')}, or one number with no spaces")
    if re.fullmatch(r"[-\d. ]+", cell):
        cell = "|".join(cell.split())
    thresholds = tuple(read_number(item, has_decimal_commas) for item in _items(cell))
    if any(lower >= higher for lower, higher in itertools.pairwise(thresholds)):
        raise ValueError("must rise, as in 10|20|30")
    return thresholds


def read_priors(cell: str, in_percent: bool) -> tuple[float, ...]:
    written = [numbers.fraction(item) for item in _items(cell)]
    in_percent = in_percent or any(number >= 2 for number, is_marked in written if not is_marked)
    priors = tuple(
        float(number / 100 if in_percent or is_marked else number) for number, is_marked in written
    )
    if not all(0 <= prior <= 1 for prior in priors):
        raise ValueError("holds a number that is not between 0 and 1")
    return priors


def outcomes_named(question: Question, answer: str, has_decimal_commas: bool = False) -> list[MarketStatus]:
    """Each leg's outcome, from the winning option, the number, or a word such as "void"."""
    options, word = [*map(_folded, question.options)], _folded(answer)
    if word in options:
        happened = [option == word for option in options]
    elif word in _NO_ANSWER:
        return [_NO_ANSWER[word]] * len(question.legs)
    elif question.kind is QuestionKind.THRESHOLDS:
        return threshold_statuses(question.thresholds, read_number(answer, has_decimal_commas))
    else:
        raise ValueError(f"is not void, nor one of: {shorten(', '.join(question.options), 200)}")
    return [MarketStatus.YES if each else MarketStatus.NO for each in happened]


def threshold_statuses(thresholds: Sequence[Decimal], number: Decimal) -> list[MarketStatus]:
    return [MarketStatus.YES if number <= each else MarketStatus.NO for each in thresholds]


def leg_outcomes(question: Question, leg: int, answer: str) -> dict[int, MarketStatus]:
    """By index in the round. The answer is the whole question's, or else yes or no for the one `leg`."""
    word = _folded(answer)
    is_for_leg = word in ("yes", "no") and word not in map(_folded, question.options)
    if question.is_grouped and not is_for_leg:
        outcomes = dict(zip(question.legs, outcomes_named(question, answer), strict=True))
    else:
        outcomes = {leg: OUTCOME_WORDS.get(word, MarketStatus.OPEN)}
    if MarketStatus.OPEN in outcomes.values():
        raise ValueError("must be like 1=yes, 1=no or 1=void, or name the winning option or the number")
    if question.kind.is_choice and outcomes == {leg: MarketStatus.YES}:
        return dict.fromkeys(question.legs, MarketStatus.NO) | outcomes
    return outcomes


def _items(cell: str) -> list[str]:
    if (cell := from_spreadsheet_text(cell)).lower() in NO_VALUE:
        return []
    if cell.startswith("[") and cell.endswith("]"):
        try:
            listed = parse_json(cell)
        except ValueError:  # as Python prints a list
            if cell[1:].lstrip().startswith("["):
                raise ValueError(_NOT_FLAT) from None
            return [item.strip("'\"") for item in _separated(cell[1:-1])]
        if any(isinstance(item, list | dict | None) for item in listed):
            raise ValueError(_NOT_FLAT)
        return [
            encodable(item) if isinstance(item, str) else numbers.typed_number(str(item)) for item in listed
        ]
    return _separated(cell)


def _separated(cell: str) -> list[str]:
    separator = next((each for each in _SEPARATORS if each in cell), "|")
    return [item.strip() for item in cell.removesuffix(separator).split(separator)]


def read_number(text: str, has_decimal_commas: bool) -> Decimal:
    """In its shortest spelling, so that saving 2.50 as 2.5 changes no market's id. A unit is passed over."""
    written = numbers.split(text.strip())
    if written.has_two_readings and (has_decimal_commas or written.last_mark == ","):
        whole, part = written.digits.split(written.last_mark)
        raise ValueError(f"is ambiguous; write {whole}{part} or {whole}.{part}0")
    number = (written.value(written.decimal_mark or ".") + 0).normalize()
    if any(len(digits) > MAX_DIGITS for digits in f"{abs(number):f}".split(".")):
        raise ValueError(f"has a number of more than {MAX_DIGITS} digits")
    return Decimal(f"{number:f}")


def _folded(text: str) -> str:
    return " ".join(folded(text).split())
