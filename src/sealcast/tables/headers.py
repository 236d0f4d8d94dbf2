"""Finds the wanted columns among a file's headers, however they are spelled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from sealcast.errors import BadInput
from sealcast.support.text import folded, shorten

_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$|[\s_-](pct|percent|percentage)\s*$")
_PERCENT = re.compile(r"%|(?<![a-z])(pct|percent|percentage|cents)(?![a-z])|¢", re.IGNORECASE)
_LONGEST = 200  # of a header, in characters; the rest is not compared

Holds = Literal["probability", "time"]


class MissingColumns(BadInput):
    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


@dataclass(frozen=True)
class Column:
    """A column to look for. Its own name wins over its aliases, and an earlier alias over a later one."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = True
    # The header that the user named for it. No other is looked for.
    header: str | None = None
    # Other columns, any of which can stand in for a required one.
    unless: tuple[str, ...] = ()
    # For a caller that wants floats, and so reads `Cells.plain`.
    holds: Holds | None = None

    @property
    def parts(self) -> list["Column"]:
        """Of a header such as `place+week`. They are sought if no header is written just so."""
        headers = [each.strip() for each in (self.header or "").split("+")]
        if len(headers) < 2 or not all(headers):
            return []
        return [Column(f"{self.name}+{at}", header=each) for at, each in enumerate(headers, 1)]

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


class _RenamesFromText:
    """A validator that leaves pydantic unloaded until a model needs it."""

    @staticmethod
    def __get_pydantic_core_schema__(source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(
            lambda given: parse_renames(given) if isinstance(given, str) else given, handler(source)
        )


# The setting `columns` of a TOML file: a table of ours = "theirs", or the text that --columns takes.
Renames = Annotated[dict[str, str], _RenamesFromText]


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
        plain = folded(header[:_LONGEST])
        for spelling in {fold(plain), fold(_UNIT.sub("", plain))}:
            positions.setdefault(spelling, []).append(position)

    written = {header.strip().casefold() for header in headers}
    columns = [
        each
        for column in columns
        for each in ([] if (column.header or "").casefold() in written else column.parts) or [column]
    ]
    found: dict[str, list[int]] = {}
    taken: set[int] = set()
    sought = [
        (preference, column, fold(name[:_LONGEST]))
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
    joined = (each.name for each in columns if each.parts and all(part.name in found for part in each.parts))
    there = {*found, *joined}
    # If a stand-in that the user named is absent, it is the one to report.
    stand_ins = there | {each.name for each in columns if each.header}
    return [
        column
        for column in columns
        if column.required
        and column.name not in there
        and (column.header or stand_ins.isdisjoint(column.unless))
    ]


def choose(place: str, headers: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    found = locate(headers, columns)
    for name, positions in found.items():
        if len(positions) > 1:
            first, second = (position + 1 for position in positions[:2])
            raise BadInput(f"{place}: columns {first} and {second} are both {name}; rename one")
    return {name: positions[0] for name, positions in found.items()}


def holdings(
    headers: Sequence[str], positions: Mapping[str, int], columns: Sequence[Column]
) -> list[Holds | None]:
    """What each chosen column holds. Under a header in percent, 0.5 is no plain probability."""
    holds = {column.name: column.holds for column in columns}
    return [None if says_percent(headers[at]) else holds.get(name) for name, at in positions.items()]


def alias_notes(place: str, headers: Sequence[str], columns: Sequence[Column]) -> list[str]:
    """A note for each required column that was found by one alias, while a header matches another."""
    chosen = choose(place, headers, columns)
    unused = ["" if position in chosen.values() else header for position, header in enumerate(headers)]
    rivals = locate(
        unused, [column for column in columns if column.required and not (column.header or column.unless)]
    )
    return [
        f"{place}: read {name} from {shorten(headers[chosen[name]])!r}, not {shorten(headers[rival[0]])!r}"
        for name, rival in rivals.items()
        if name in chosen and fold(headers[chosen[name]]) != fold(name)
    ]


def no_header(place: str, headers: Sequence[str], columns: Sequence[Column]) -> MissingColumns:
    found = list(locate(headers, columns))
    absent = missing(found, columns)
    wanted = ", ".join(_wanted(column, found) for column in absent)
    seen = shorten(", ".join(header.strip() for header in headers if header.strip()), 160)
    message = f"{place} has no column {wanted}; its header reads: {seen or 'nothing'}"
    return MissingColumns(message, [column.name for column in absent])


def _wanted(column: Column, found: Sequence[str]) -> str:
    if column.header is not None:
        lacking = [each.header or "" for each in column.parts if each.name not in found] or [column.header]
        return f"{' or '.join(repr(shorten(each)) for each in lacking)} (named for {column.name})"
    others = [*(name for name in column.unless[:1] if column.name not in name), *column.aliases][:2]
    return column.name + (f" (or {', '.join(others)})" if others else "")
