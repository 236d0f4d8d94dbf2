"""Finds the wanted columns among a file's headers, however they are spelled."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sealcast.errors import BadInput
from sealcast.support.text import shorten

_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$|[\s_-](pct|percent|percentage)\s*$")
_PERCENT = re.compile(r"%|(?<![a-z])(pct|percent|percentage|cents)(?![a-z])|¢", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column to look for. Its own name wins over its aliases, and an earlier alias over a later one."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = True


def fold(text: str) -> str:
    """Letters and digits only, in one case, so that "Market Price" is `market_price`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def says_percent(header: str) -> bool:
    return bool(_PERCENT.search(header))


def locate(headers: Sequence[str], columns: Sequence[Column]) -> dict[str, list[int]]:
    """Each column's positions, under its most preferred name. Several mean that a header is repeated."""
    positions: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        plain = unicodedata.normalize("NFKC", header[:200]).casefold()
        for spelling in {fold(plain), fold(_UNIT.sub("", plain))}:
            positions.setdefault(spelling, []).append(position)

    found: dict[str, list[int]] = {}
    taken: set[int] = set()
    candidates = [
        (preference, column.name, fold(name))
        for column in columns
        for preference, name in enumerate((column.name, *column.aliases))
    ]
    for _, name, spelling in sorted(candidates, key=lambda candidate: candidate[0]):
        free = [position for position in positions.get(spelling, ()) if position not in taken]
        if free and name not in found:
            # "PnL %" beside "PnL" is another column, not a repeat.
            found[name] = [position for position in free if not says_percent(headers[position])] or free
            taken.update(free)
    return found


def missing(found: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.required and column.name not in found]


def choose(place: str, headers: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    found = locate(headers, columns)
    for name, positions in found.items():
        if len(positions) > 1:
            first, second = (position + 1 for position in positions[:2])
            raise BadInput(f"{place}: columns {first} and {second} are both {name}; rename one")
    return {name: positions[0] for name, positions in found.items()}


def alias_notes(place: str, headers: Sequence[str], columns: Sequence[Column]) -> list[str]:
    """A note for each required column that was found by one alias, while a header matches another."""
    chosen = choose(place, headers, columns)
    unused = ["" if position in chosen.values() else header for position, header in enumerate(headers)]
    rivals = locate(unused, [column for column in columns if column.required])
    return [
        f"{place}: read {name} from {shorten(headers[chosen[name]])!r}, not {shorten(headers[rival[0]])!r}"
        for name, rival in rivals.items()
        if name in chosen and fold(headers[chosen[name]]) != fold(name)
    ]


def no_header(place: str, headers: Sequence[str], columns: Sequence[Column]) -> BadInput:
    absent = missing(list(locate(headers, columns)), columns)
    wanted = ", ".join(
        column.name + (f" (or {', '.join(column.aliases[:2])})" if column.aliases else "")
        for column in absent
    )
    seen = shorten(", ".join(header.strip() for header in headers if header.strip()), 160)
    return BadInput(f"{place} has no column {wanted}; its header reads: {seen or 'nothing'}")
