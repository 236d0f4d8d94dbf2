"""Finds past rounds in files and folders: ForecastBench sets, and tables of forecasts."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.questions import questions_of
from sealcast.protocol.rounds import fit_one_round
from sealcast.protocol.types import MAX_MARKETS
from sealcast.sandbox.table_rounds import table_rounds
from sealcast.scoring.forecasts import ForecastTable, read_forecasts
from sealcast.support.text import shorten
from sealcast.support.times import DAY
from sealcast.tables.reader import describe_stand_in
from sealcast.venues import forecastbench
from sealcast.venues.past import LeftOut, PastMarket, PastRound
from sealcast.venues.scripted import MARKET_LIFE

MAX_FILES = 20_000
MANY_ROUNDS, JOINED_ROUNDS = 200, 40
_USABLE_TIMES = range(2 * DAY, 2**33)  # from 1970 to 2242


def find_past_rounds(
    paths: Sequence[Path],
    encoding: str | None = None,
    sources: str = "polymarket",
    renames: Mapping[str, str] | None = None,
) -> tuple[list[PastRound], LeftOut]:
    """In order of their deadlines, and those with no dates last.

    A file that is named must be usable. In a folder, files that are not ForecastBench sets are skipped.
    """
    left_out, sets, rounds, seen = LeftOut(), [], list[PastRound](), set()
    for path, is_named in _files(paths):
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        if not is_named and not path.is_file():
            left_out.files.append((str(path), "not a regular file"))
        elif forecastbench.looks_like_set(path):
            sets.append(forecastbench.read_set(path, sources))
        elif is_named:
            rounds += _of_table(read_forecasts(path, encoding=encoding, columns=renames), left_out)
        else:
            left_out.files.append((str(path), _why_it_is_no_set(path)))
    rounds = forecastbench.rounds_of(sets, left_out, sources) + rounds
    if not rounds:
        reasons = [f"{path}: {why}" for path, why in left_out.files[:3]]
        reasons += [f"{count:,} {what}" for what, count in left_out.counts.items() if count]
        raise BadInput(
            f"nothing to replay in {', '.join(map(str, paths[:3]))}: {'; '.join(reasons) or 'no files'}"
        )
    parts = [part for whole in rounds for part in _within_limit(whole, left_out)]
    return sorted(parts, key=_order), left_out


def deadline_of(past: PastRound) -> int | None:
    """Its cutoff, or else just before its first outcome. None if it has no date that a chain can take."""
    ends = [each.resolved_at - MARKET_LIFE for each in past.markets if each.resolved_at]
    deadline = past.cutoff or min(ends, default=0)
    return deadline if deadline in _USABLE_TIMES else None


def _why_it_is_no_set(path: Path) -> str:
    with path.open("rb") as file:
        return (
            describe_stand_in(file.read(2000)) or "not a ForecastBench set (a table is read only when named)"
        )


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was named rather than found in a folder. Named ones come first."""
    yield from ((path, True) for path in paths if not os.path.isdir(path))  # noqa: PTH112 (it never raises)
    for folder in filter(os.path.isdir, paths):
        found: list[Path] = []
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
            found += [Path(parent, name) for name in names]
            if len(found) > MAX_FILES:
                raise BadInput(f"{folder} holds more than {MAX_FILES:,} files: name the folder of the sets")
        yield from ((path, False) for path in sorted(found))


def _of_table(table: ForecastTable, left_out: LeftOut) -> list[PastRound]:
    """With no round column each question is a round, and hundreds of rounds take a chain many minutes.

    So they are joined, except in a table of yes/no questions alone, whose released results would change.
    """
    rounds = list(table_rounds(table, left_out))
    has_own_rounds = any(row.round not in (row.event, row.condition_id) for row in table)
    if len(rounds) <= MANY_ROUNDS or has_own_rounds or not table.is_grouped:
        return rounds
    # Only rounds with the same forecasters are joined, so that nobody gets a gap that it did not leave.
    alike = defaultdict[frozenset[str], list[PastRound]](list)
    for each in sorted(rounds, key=_order):
        alike[frozenset(each.forecasters)].append(each)
    size = math.ceil(len(rounds) / JOINED_ROUNDS)
    joined = [
        _joined(some[start : start + size]) for some in alike.values() for start in range(0, len(some), size)
    ]
    left_out.notes.append(
        f"The table has no round column, so {len(rounds):,} events were played as {len(joined):,} rounds. "
        "Its scores stay the same, and its intervals may differ from those of `sealcast score`"
    )
    return joined


def _joined(rounds: Sequence[PastRound]) -> PastRound:
    name = rounds[0].name + (f" and {len(rounds) - 1} more" if len(rounds) > 1 else "")
    return replace(rounds[0], name=name, markets=[past for each in rounds for past in each.markets])


def _order(past: PastRound) -> float:
    return deadline_of(past) or math.inf


def _within_limit(whole: PastRound, left_out: LeftOut) -> list[PastRound]:
    """A question's legs stay together, and whoever entered the whole enters each part."""
    parts: list[list[PastMarket]] = [[]]
    for question in questions_of([past.market for past in whole.markets]):
        legs = [whole.markets[leg] for leg in question.legs]
        if not fit_one_round([past.market for past in legs]):
            raise BadInput(f"{shorten(question.title)!r} has more options or thresholds than a round holds")
        if not fit_one_round([past.market for past in parts[-1] + legs]):
            parts.append([])
        parts[-1] += legs
    if len(parts) == 1:
        return [whole]
    left_out.notes.append(
        f"{whole.name} became {len(parts)} rounds, since a round holds {MAX_MARKETS} markets at most"
    )
    return [replace(whole, name=f"{whole.name}, part {n}", markets=part) for n, part in enumerate(parts, 1)]
