"""Numbers as people write them, read exactly. A ValueError's words follow the cell: "is not a number"."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

_PLAIN = re.compile(r"-?\d{1,40}(\.\d{1,40})?", re.ASCII)
_CURRENCY = r"us\$|[$€£¥]|m?usd[ct]?|eur|gbp|chf|jpy"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<late_sign>[-+]?)"
    r"(?P<digits>[.,]?\d[\d.,' ]*?)(?P<exponent>e[-+]?\d{1,3})?"
    rf" ?(?P<after>{_CURRENCY}|%|¢|pct|percent)?(?P<last_sign>-?)"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])(?:\d{2,3}\1)*\d{3}")
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019", "--'")
_SAME_CURRENCY = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "¥": "jpy"}
_HUNDREDTHS = {"%", "¢", "pct", "percent"}
_LONGEST = 100


class WrittenNumber(NamedTuple):
    negative: bool
    digits: str
    exponent: str = ""
    unit: str = ""

    @property
    def in_hundredths(self) -> bool:
        return self.unit in _HUNDREDTHS

    @property
    def has_two_readings(self) -> bool:
        """1,234 and 1.234 each mean 1234 in some countries, and a little over 1 in others."""
        return not self.exponent and _TWO_READINGS.fullmatch(self.digits) is not None

    @property
    def last_mark(self) -> str:
        return "," if self.digits.rfind(",") > self.digits.rfind(".") else "."

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark of whoever wrote this number, or None if the number doesn't reveal it."""
        mark = self.last_mark
        if mark not in self.digits or self.has_two_readings:
            return None
        return mark if self.digits.count(mark) == 1 else other_mark(mark)

    def value(self, decimal_mark: str) -> Decimal:
        whole, _, fraction = self.digits.partition(decimal_mark)
        if not whole.isdigit() and _GROUPED.fullmatch(whole):
            whole = re.sub(r"\D", "", whole)
        if not (whole + fraction).isdigit():
            raise ValueError("is not a number")
        return Decimal(f"{'-' if self.negative else ''}{whole}.{fraction}{self.exponent}")


def typed_number(text: str) -> str:
    """Spells a workbook's or JSON's number unambiguously: 1.234 becomes 1.2340."""
    return text + "0" if text[-4:-3] == "." and _TWO_READINGS.fullmatch(text.lstrip("-")) else text


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def split(cell: str) -> WrittenNumber:
    if _PLAIN.fullmatch(cell):
        return WrittenNumber(cell[0] == "-", cell.lstrip("-"))
    text = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY).lower().removeprefix("'")
    in_brackets = text.startswith("(") and text.endswith(")")
    match = len(text) <= _LONGEST and _WRITTEN.fullmatch(text[1:-1].strip() if in_brackets else text)
    if not match:
        raise ValueError("is not a number")
    signs = match["sign"] + match["late_sign"] + match["last_sign"] + "-" * in_brackets
    if len(signs) > 1:
        raise ValueError("has more than one sign")
    unit = match["after"] or match["before"] or ""
    return WrittenNumber(
        signs == "-", match["digits"], match["exponent"] or "", _SAME_CURRENCY.get(unit, unit)
    )


def fraction(cell: str) -> tuple[Decimal, bool]:
    """Reads a small number, whose last mark must be the decimal one. Also says whether it had % or ¢."""
    if _PLAIN.fullmatch(cell):
        return Decimal(cell), False
    written = split(cell)
    return written.value(written.last_mark), written.in_hundredths
