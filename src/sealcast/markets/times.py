"""Times and spans as an operator writes and reads them."""

import re
from datetime import UTC, datetime

_UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_WORDS = {"weeks": "w", "days": "d", "hours": "h", "hrs": "h", "minutes": "m", "mins": "m"}
_WORDS |= {"seconds": "s", "secs": "s"}
_WORDS |= {word[:-1]: unit for word, unit in _WORDS.items()} | {unit: unit for unit in _UNITS}
_PART = r"\s*([0-9]{1,9})\s*([a-z]+)\s*"
_LAST_DAY = 253_402_300_799


def parse_span(text: object) -> int:
    """Seconds, from such as "90m", "1d 12h" or "2 weeks". Raises `ValueError`."""
    if isinstance(text, str) and len(text) < 80 and re.fullmatch(f"(?:{_PART})+", text.lower()):
        parts = re.findall(_PART, text.lower())
        if all(word in _WORDS for _, word in parts):
            return sum(int(count) * _UNITS[_WORDS[word]] for count, word in parts)
    raise ValueError('must be a span with its unit, such as "10m", "12h" or "7d"')


def span_text(seconds: int) -> str:
    """Its two largest units."""
    parts: list[str] = []
    left = max(seconds, 0)
    for unit in "dhms":
        count, left = divmod(left, _UNITS[unit])
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0s"


def time_text(seconds: int) -> str:
    """ISO 8601, in UTC."""
    return datetime.fromtimestamp(min(seconds, _LAST_DAY), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
