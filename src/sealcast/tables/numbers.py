"""Numbers as people write them, read exactly. Failures are ValueErrors that finish "the cell ..."."""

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


class Written(NamedTuple):
    negative: bool
    digits: str
    exponent: str = ""
    unit: str = ""

    @property
    def in_hundredths(self) -> bool:
        return self.unit in _HUNDREDTHS

    @property
    def has_two_readings(self) -> bool:
        """1,234 and 1.234 are each a thousand and more in one country and a fraction in another."""
        return not self.exponent and _TWO_READINGS.fullmatch(self.digits) is not None

    @property
    def last_mark(self) -> str:
        return "," if self.digits.rfind(",") > self.digits.rfind(".") else "."

    @property
    def decimal_mark(self) -> str | None:
        """The mark that this number shows its writer to use, if it shows one."""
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
    """A number that a workbook or JSON holds as a number, spelled so that it has only one reading."""
    return text + "0" if text[-4:-3] == "." and _TWO_READINGS.fullmatch(text.lstrip("-")) else text


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def split(cell: str) -> Written:
    if _PLAIN.fullmatch(cell):
        return Written(cell[0] == "-", cell.lstrip("-"))
    text = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY).lower().removeprefix("'")
    in_brackets = text.startswith("(") and text.endswith(")")
    match = len(text) <= _LONGEST and _WRITTEN.fullmatch(text[1:-1].strip() if in_brackets else text)
    if not match:
        raise ValueError("is not a number")
    signs = match["sign"] + match["late_sign"] + match["last_sign"] + "-" * in_brackets
    if len(signs) > 1:
        raise ValueError("has more than one sign")
    unit = match["after"] or match["before"] or ""
    return Written(signs == "-", match["digits"], match["exponent"] or "", _SAME_CURRENCY.get(unit, unit))


def fraction(cell: str) -> tuple[Decimal, bool]:
    """A number too small to have thousands, and whether it was marked as hundredths."""
    if _PLAIN.fullmatch(cell):
        return Decimal(cell), False
    written = split(cell)
    return written.value(written.last_mark), written.in_hundredths
