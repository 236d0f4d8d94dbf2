"""The kinds of value that league.toml holds, each with its parser and its error."""

import difflib
import ipaddress
import unicodedata
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, from_hex, parse_address
from sealcast.protocol.rounds import MAX_HORIZON
from sealcast.protocol.types import MAX_MARKETS, LeagueKind
from sealcast.support.fetching import is_web_address
from sealcast.support.times import parse_iso_time, parse_span
from sealcast.venues.polymarket.listing import CATEGORIES, OTHER

MAX_TEXT = 200


def parse_time(value: object) -> int:
    """Seconds, from a TOML or ISO 8601 time. One with no zone is in UTC. Raises `ValueError`."""
    try:
        seconds = int(parse_iso_time(value if isinstance(value, date) else str(value)))
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 2**36:
        raise ValueError("must be a date and time, such as 2027-01-31T12:00:00Z")
    return seconds


def parse_line(value: str, what: str) -> str:
    try:
        return _text(value)
    except ValueError:
        raise BadInput(f"{what} is one line of 1 to {MAX_TEXT} characters") from None


def _text(value: object) -> str:
    """Normalises spaces and accents, so that a league's name matches however an editor saved it."""
    text = " ".join(unicodedata.normalize("NFC", value).split()) if isinstance(value, str) else ""
    if not 0 < len(text) <= MAX_TEXT or not text.replace("\u200d", "").isprintable():  # emoji use the joiner
        raise ValueError(f"must be text in quotes, of 1 to {MAX_TEXT} printable characters")
    return text


def _path(value: object) -> Path:
    if not isinstance(value, str) or not value or not value.isprintable():
        raise ValueError("must be a path in quotes")
    return Path(value).expanduser() if value.startswith("~/") else Path(value)


def _urls(value: object) -> tuple[str, ...]:
    listed: list[Any] = value if isinstance(value, list) else [value]
    if not listed or not all(isinstance(item, str) and is_web_address(item) for item in listed):
        raise ValueError("must be a URL that starts with http:// or https://")
    return tuple(listed)


def _span(value: object) -> int:
    if (seconds := parse_span(value)) > MAX_HORIZON // 2:
        raise ValueError("must be under five years")
    return seconds


def _kind(value: object) -> LeagueKind:
    if (name := str(value).upper()) not in LeagueKind.__members__:
        raise ValueError("must be live, simulated or retrospective")
    return LeagueKind[name]


def _categories(value: object) -> tuple[str, ...]:
    names = sorted({_text(item).lower() for item in (value if isinstance(value, list) else [value])})
    for name in names:
        if name not in (*CATEGORIES, OTHER):
            raise ValueError(f"has the unknown category {name}; {suggestion(name, [*CATEGORIES, OTHER])}")
    return tuple(names)


def _networks(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    try:
        return tuple(str(ipaddress.ip_network(str(item))) for item in listed)
    except ValueError:
        raise ValueError('must list IP addresses or networks, such as "127.0.0.1"') from None


def _linger(value: Any) -> float | str:
    if value == "auto" or (type(value) in (int, float) and 0 <= value <= 60):
        return "auto" if value == "auto" else float(value)
    raise ValueError('must be "auto", or a number of seconds from 0 to 60')


def between(lowest: float, highest: float) -> PlainValidator:
    """Whole numbers only, if `lowest` is an int. Unlike pydantic's own bounds, the error names both ends."""
    is_whole = isinstance(lowest, int)

    def read(value: Any) -> float:
        if type(value) in ((int,) if is_whole else (int, float)) and lowest <= value <= highest:
            return int(value) if is_whole else float(value)
        if is_whole:
            raise ValueError(f"must be a whole number from {lowest:,} to {highest:,}")
        raise ValueError(f"must be a number from {lowest:g} to {highest:g}")

    return PlainValidator(read)


def _without_subject(parse: Callable[[object], object]) -> PlainValidator:
    """For a parser that was given an empty name for its value, so that its errors begin with a space."""

    def read(value: object) -> object:
        try:
            return parse(value)
        except BadInput as error:
            raise ValueError(str(error).strip()) from None

    return PlainValidator(read)


def suggestion(word: str, choices: list[str]) -> str:
    close = difflib.get_close_matches(word.lower(), choices, 1)
    return f"did you mean {close[0]}?" if close else f"the choices are {', '.join(choices)}"


Text = Annotated[str, PlainValidator(_text)]
FilePath = Annotated[Path, PlainValidator(_path)]
Urls = Annotated[tuple[str, ...], PlainValidator(_urls)]
Url = Annotated[str, PlainValidator(lambda value: _urls([value])[0])]
Span = Annotated[int, BeforeValidator(_span)]
Time = Annotated[int, BeforeValidator(parse_time)]
Flag = Annotated[bool, Field(strict=True)]
Port = Annotated[int, between(0, 65_535)]
MarketCount = Annotated[int, between(1, MAX_MARKETS)]
Fraction = Annotated[float, between(0.0, 1.0)]
Categories = Annotated[tuple[str, ...], PlainValidator(_categories)]
ChainHash = Annotated[
    bytes, _without_subject(lambda value: from_hex(f"0x{str(value).removeprefix('0x')}", "", 32))
]
CheckedAddress = Annotated[Address, _without_subject(lambda value: parse_address(value, ""))]
Kind = Annotated[LeagueKind, PlainValidator(_kind)]
Networks = Annotated[tuple[str, ...], PlainValidator(_networks)]
Linger = Annotated[float | str, PlainValidator(_linger)]
Coins = Annotated[float, between(0.0, 1e9)]
