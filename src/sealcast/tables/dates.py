"""Dates and times as people write them. A ValueError's words follow the cell: "is not a date"."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_CLOCK = re.compile(
    r"(?:t|[ ,]+(?:at )?)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d?)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
# As an item of a list, or a bound, may begin.
_LED_YEAR_LAST = re.compile(
    r"""(?i)[\[('" <>=≤≥]*(?:(?:on or )?(?:by|before|after) )?""" + _YEAR_LAST.pattern
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r",?[- /](?P<year>\d{4}|\d\d)"
_NAMED_MONTH = (
    re.compile(f"{_WEEKDAY}{_DAY}[- /]{_MONTH}{_YEAR}"),
    re.compile(f"{_WEEKDAY}{_MONTH}[- /]{_DAY}{_YEAR}"),
)
_COUNT = re.compile(r"\d+([.,]\d+)?", re.ASCII)
UNIX_TIMES_FROM = 10**8  # in seconds
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NOT_A_TIME = "is not a date or time; write it like 2026-01-31 or 2026-01-31T14:00:00Z"


class UnknownOrder(ValueError):
    """Nothing shows whether the day or the month comes first."""


def shows_day_first(cell: str) -> bool | None:
    """True for 31/01/2026, False for 01/31/2026, None where the cell doesn't tell."""
    if match := _LED_YEAR_LAST.match(cell):
        if int(match[3]) > 12:
            return False
        if int(match[1]) > 12 or match[2] == ".":
            return True
    return None


def parse_time(cell: str, day_first: bool | None = None) -> datetime:
    """Keeps the offset that was written. A time without one is in UTC.

    `day_first` is what other cells show. Without it, this one must show its own order.
    """
    try:
        moment = _parse(cell, day_first)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        moment.astimezone(UTC)  # raises OverflowError just outside the years 1 to 9999
    except UnknownOrder:
        raise
    except (ValueError, OverflowError):
        raise ValueError(_NOT_A_TIME) from None
    return moment


def _parse(cell: str, day_first: bool | None) -> datetime:
    if _COUNT.fullmatch(cell) and len(cell.partition(".")[0]) != len("20260131"):
        return _from_count(float(cell.replace(",", ".")))
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        if len(cell) > 80:
            raise
    text = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    clock = _CLOCK.search(text)
    day = datetime(*_calendar_day(text[: clock.start()] if clock else text, day_first))
    return _at(day, clock) if clock else day


def _from_count(count: float) -> datetime:
    if 10_000 <= count < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if UNIX_TIMES_FROM <= count / per_second < 1000 * UNIX_TIMES_FROM:
            return _UNIX_EPOCH + timedelta(seconds=count / per_second)
    raise ValueError


def _calendar_day(text: str, day_first: bool | None) -> tuple[int, int, int]:
    if match := _YEAR_FIRST.fullmatch(text):
        return int(match[1]), int(match[2]), int(match[3])
    if match := _YEAR_LAST.fullmatch(text):
        first, second = int(match[1]), int(match[3])
        day_first = shows_day_first(text) if day_first is None else day_first
        if day_first is None and first != second:
            raise UnknownOrder("could have its day or its month first; write dates like 2026-01-31")
        return (_year(match[4]), second, first) if day_first else (_year(match[4]), first, second)
    for pattern in _NAMED_MONTH:
        if match := pattern.fullmatch(text):
            for month, name in enumerate(_MONTHS, 1):
                if name.startswith(match["month"]):
                    return _year(match["year"]), month, int(match["day"])
    raise ValueError


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.strptime(digits, "%y").year


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return day.replace(
        hour=hour,
        minute=int(clock["minute"]),
        second=int(clock["second"] or 0),
        microsecond=int((clock["part"] or "").ljust(6, "0")[:6]),
        tzinfo=timezone(-offset if clock["sign"] == "-" else offset),
    )
