"""Times and spans as people write and read them. A time is Unix seconds; text with no zone is in UTC."""

import math
import re
from datetime import UTC, date, datetime, timedelta

HOUR = 3600
DAY = 24 * HOUR
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": 60, "s": 1}
_WORDS = {"weeks": "w", "days": "d", "hours": "h", "hrs": "h", "minutes": "m", "mins": "m"}
_WORDS |= {"seconds": "s", "secs": "s"}
_WORDS |= {word[:-1]: unit for word, unit in _WORDS.items()} | {unit: unit for unit in _UNITS}
_PART = r"\s*([0-9]{1,9})\s*([a-z]+)"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_SECOND = 253_402_300_799  # of the year 9999


def parse_span(text: object) -> int:
    """Seconds, from such as "90m", "1d 12h" or "2 weeks". Raises `ValueError`."""
    if isinstance(text, str) and len(text) < 80 and re.fullmatch(rf"(?:{_PART})+\s*", text.lower()):
        parts = re.findall(_PART, text.lower())
        if all(word in _WORDS for _, word in parts):
            return sum(int(count) * _UNITS[_WORDS[word]] for count, word in parts)
    raise ValueError('must be a span with its unit, such as "10m", "12h" or "7d"')


def span_text(seconds: int) -> str:
    """A span in its two largest units, such as "1d 12h"."""
    parts: list[str] = []
    left = max(seconds, 0)
    for unit in "dhms":
        count, left = divmod(left, _UNITS[unit])
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0s"


def parse_iso_time(moment: date | str) -> float:
    """From ISO 8601, or a date, which stands for its start. Raises `ValueError`."""
    parsed = datetime.fromisoformat(moment if isinstance(moment, str) else moment.isoformat())
    return (parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH).total_seconds()


def time_text(seconds: float) -> str:
    """ISO 8601, in UTC, to the second."""
    moment = _EPOCH + timedelta(seconds=math.floor(min(seconds, _LAST_SECOND)))
    return moment.isoformat().replace("+00:00", "Z")


def optional_time_text(seconds: float | None) -> str | None:
    """None for a missing time, which in a numpy array is NaN."""
    return None if seconds is None or math.isnan(seconds) else time_text(seconds)
