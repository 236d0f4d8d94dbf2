"""Finds the wanted columns among a file's headers, however they are spelled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BeforeValidator

from sealcast.errors import BadInput
from sealcast.support.text import folded, shorten

_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$|[\s_-](pct|percent|percentage)\s*$")
_PERCENT = re.compile(r"%|(?<![a-z])(pct|percent|percentage|cents)(?![a-z])|¢", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column to look for. Its own name wins over its aliases, and an earlier alias over a later one."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = True
    # The header that the user named for it. No other is looked for.
    header: str | None = None

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases) if self.header is None else (self.header,)


def fold(text: str) -> str:
    """Letters and digits only, in one case, so that "Market Price" is `market_price`."""
    return "".join(filter(str.isalnum, folded(text)))


def says_percent(header: str) -> bool:
    return bool(_PERCENT.search(header))


def parse_renames(text: str) -> dict[str, str]:
    """From `ours=theirs,...`. A header may hold a comma, as long as no = follows it. Raises `ValueError`."""
    renames: dict[str, str] = {}
    for pair in re.split(r",(?=[^,=]*=)", text.strip(", ")):
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not ours or not theirs:
            raise ValueError("must be pairs of our name and your header, such as time=closed_on,pnl=gain")
        if renames.setdefault(ours, theirs) != theirs:
            raise ValueError(f"names two headers for {shorten(ours)}")
    return renames


# The setting `columns` of a TOML file: a table of ours = "theirs", or the text that --columns takes.
Renames = Annotated[
    dict[str, str], BeforeValidator(lambda given: parse_renames(given) if isinstance(given, str) else given)
]


def renamed(source: str, columns: Sequence[Column], renames: Mapping[str, str]) -> list[Column]:
    """The columns, with those in `renames` required under the user's header for them."""
    by_name = {fold(column.name): column for column in columns}
    for ours, theirs in renames.items():
        if fold(ours) not in by_name:
            names = ", ".join(column.name for column in columns)
            raise BadInput(
                f"{source}: {shorten(ours)!r} is not one of our columns, which are {names}; "
                "write ours first, as ours=theirs"
            )
        by_name[fold(ours)] = replace(by_name[fold(ours)], required=True, header=theirs)
    return list(by_name.values())


def locate(headers: Sequence[str], columns: Sequence[Column]) -> dict[str, list[int]]:
    """Each column's positions, under its most preferred name. Several mean that a header is repeated."""
    positions: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        plain = folded(header[:200])
        for spelling in {fold(plain), fold(_UNIT.sub("", plain))}:
            positions.setdefault(spelling, []).append(position)

    found: dict[str, list[int]] = {}
    taken: set[int] = set()
    sought = [
        (preference, column, fold(name))
        for column in columns
        for preference, name in enumerate(column.spellings)
    ]
    for _, column, spelling in sorted(sought, key=lambda each: (each[1].header is None, each[0])):
        candidates = positions.get(spelling)
        if not candidates or column.name in found:
            continue
        if column.header is not None:
            # One header may serve two of our columns, and "PnL %" may be asked for beside "PnL".
            exact = [
                each for each in candidates if headers[each].strip().casefold() == column.header.casefold()
            ]
            found[column.name] = exact or candidates
            taken.update(found[column.name])
        elif free := [position for position in candidates if position not in taken]:
            # "PnL %" beside "PnL" is another column, not a repeat.
            found[column.name] = [each for each in free if not says_percent(headers[each])] or free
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
    rivals = locate(unused, [column for column in columns if column.required and column.header is None])
    return [
        f"{place}: read {name} from {shorten(headers[chosen[name]])!r}, not {shorten(headers[rival[0]])!r}"
        for name, rival in rivals.items()
        if name in chosen and fold(headers[chosen[name]]) != fold(name)
    ]


def no_header(place: str, headers: Sequence[str], columns: Sequence[Column]) -> BadInput:
    absent = missing(list(locate(headers, columns)), columns)
    wanted = ", ".join(map(_wanted, absent))
    seen = shorten(", ".join(header.strip() for header in headers if header.strip()), 160)
    return BadInput(f"{place} has no column {wanted}; its header reads: {seen or 'nothing'}")


def _wanted(column: Column) -> str:
    if column.header is not None:
        return f"{shorten(column.header)!r} (named for {column.name})"
    return column.name + (f" (or {', '.join(column.aliases[:2])})" if column.aliases else "")
