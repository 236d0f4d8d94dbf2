"""Finds past rounds in ForecastBench's sets, tables of forecasts, leagues and bundles."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.history.bundle_text import is_bundle
from sealcast.league import CONFIG
from sealcast.league.place import BUNDLE, Flags
from sealcast.league.source import Source
from sealcast.protocol.questions import questions_of
from sealcast.protocol.rounds import fit_one_round
from sealcast.protocol.types import MAX_MARKETS
from sealcast.sandbox.held_out import Fit, HeldOut
from sealcast.sandbox.league_rounds import league_rounds
from sealcast.sandbox.table_rounds import table_rounds
from sealcast.scoring.forecasts import ForecastTable, read_forecasts
from sealcast.support.fetching import host_of
from sealcast.support.text import shorten
from sealcast.support.times import DAY, time_text
from sealcast.tables.reader import describe_stand_in
from sealcast.venues import forecastbench
from sealcast.venues.past import LeftOut, PastMarket, PastRound
from sealcast.venues.scripted import MARKET_LIFE

MAX_FILES = 20_000
PACKED_ROUNDS = 10
_USABLE_TIMES = range(2 * DAY, 2**33)  # from 1970 to 2242


def find_past_rounds(
    places: Sequence[Path | str],
    encoding: str | None = None,
    sources: str = "polymarket",
    renames: Mapping[str, str] | None = None,
    *,
    since: float | None = None,
    flags: Flags | None = None,
    fit: Fit | None = None,
) -> tuple[list[PastRound], LeftOut]:
    """In order of their deadlines, and those with no dates last. `flags` say how to reach a league.

    A file that is named must be usable. In a folder, files that are not ForecastBench sets are skipped.
    """
    left_out, sets, rounds, seen = LeftOut(), [], list[PastRound](), set()
    leagues = {place: league for place in places if (league := league_at(place, flags))}
    for source in leagues.values():
        with source:
            rounds += league_rounds(source, left_out)
    loose: list[PastRound] = []  # of tables with no round column
    for path, is_named in _files([Path(place) for place in places if place not in leagues]):
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        if not is_named and not path.is_file():
            left_out.files.append((str(path), "not a regular file"))
        elif forecastbench.looks_like_set(path):
            sets.append(forecastbench.read_set(path, sources))
        elif is_named:
            table = read_forecasts(path, encoding=encoding, columns=renames)
            (rounds if _has_own_rounds(table) else loose).extend(table_rounds(table, left_out))
        else:
            left_out.files.append((str(path), _why_it_is_no_set(path)))
    rounds = forecastbench.rounds_of(sets, left_out, sources) + rounds
    prices = _price_points(rounds + loose)
    held_out = HeldOut(fit, [(deadline_of(each), each) for each in rounds + loose])
    rounds, loose = (held_out.of(_since(since, some, left_out), left_out) for some in (rounds, loose))
    rounds += _packed(loose, left_out)
    if not rounds:
        # What was left out last is what emptied the list.
        reasons = [f"{count:,} {what}" for what, count in reversed(left_out.counts.items()) if count]
        reasons += [f"{path}: {why}" for path, why in left_out.files[:3]]
        raise BadInput(
            f"nothing to replay in {', '.join(map(_shown, places[:3]))}: {'; '.join(reasons) or 'no files'}"
        )
    parts = [part for whole in rounds for part in _within_limit(whole, left_out)]
    return [_with_prices(part, prices) for part in sorted(parts, key=_order)], left_out


def league_at(place: Path | str, flags: Flags | None = None) -> Source | None:
    """None for a table, a set or a folder of sets, even one into which a replay has written its bundle."""
    path = Path(place)
    if "://" in str(place) or path.suffix == ".toml" or os.path.isfile(path / CONFIG):  # noqa: PTH113
        return Source.at(place, flags)
    if os.path.isfile(path / BUNDLE):  # noqa: PTH113 (it never raises)
        others = (each for each, _ in _files([path]) if each.suffix == ".json" and each.name != BUNDLE)
        has_sets = any(each.is_file() and forecastbench.looks_like_set(each) for each in others)
        return None if has_sets else Source.at(place, flags)
    return Source.at(place, flags) if is_bundle(path) else None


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


def _shown(place: Path | str) -> str:
    return host_of(str(place)) if "://" in str(place) else str(place)


def _has_own_rounds(table: ForecastTable) -> bool:
    return any(row.round not in (row.event, row.condition_id) for row in table)


def _since(since: float | None, rounds: list[PastRound], left_out: LeftOut) -> list[PastRound]:
    """By when a round was asked, and not by when it resolved, which would favour slow questions."""
    if since is None:
        return rounds
    kept = []
    for each in rounds:
        if (deadline := deadline_of(each)) is not None and deadline >= since:
            kept.append(each)
            continue
        why = f"from before {time_text(since)[:10]}" if deadline else "that have no date for --since"
        left_out.counts[f"questions {why}"] += len(questions_of([past.market for past in each.markets]))
    return kept


def _packed(rounds: list[PastRound], left_out: LeftOut) -> list[PastRound]:
    """With no round column each event is a round, and hundreds of rounds take a chain minutes."""
    if len(rounds) <= 2 * PACKED_ROUNDS:
        return rounds
    # Only rounds with the same forecasters are joined, so that nobody gets a gap that it did not leave.
    alike = defaultdict[tuple[bool, frozenset[str]], list[PastRound]](list)
    for each in sorted(rounds, key=_order):
        alike[each.is_priced, frozenset(each.forecasters)].append(each)
    size = min(math.ceil(sum(len(each.markets) for each in rounds) / PACKED_ROUNDS), MAX_MARKETS)
    packed: list[PastRound] = []
    for some in alike.values():
        packs: list[list[PastRound]] = [[]]
        for each in some:
            markets = [past.market for other in (*packs[-1], each) for past in other.markets]
            if packs[-1] and not (len(markets) <= size and fit_one_round(markets)):
                packs.append([])
            packs[-1].append(each)
        packed += map(_joined, packs)
    if len(packed) < len(rounds):
        left_out.regrouped.append(
            f"The table has no round column, so {len(rounds):,} events share {len(packed):,} rounds on chain"
        )
    return packed


def _joined(rounds: Sequence[PastRound]) -> PastRound:
    name = rounds[0].name + (f" and {len(rounds) - 1} more" if len(rounds) > 1 else "")
    markets = [replace(past, own_cutoff=each.cutoff or 0) for each in rounds for past in each.markets]
    return replace(rounds[0], name=name, markets=markets, is_packed=True)


def _price_points(rounds: Sequence[PastRound]) -> dict[bytes, list[tuple[int, float]]]:
    """Every dated price of each market. The as-of layer drops those after a round's cutoff."""
    points: dict[bytes, list[tuple[int, float]]] = {}
    for past in (past for each in rounds for past in each.markets):
        if past.priced_at is not None and past.market.price is not None:
            points.setdefault(past.market.id, []).append((past.priced_at, past.market.price))
    return {market_id: sorted(known) for market_id, known in points.items()}


def _with_prices(whole: PastRound, prices: Mapping[bytes, Sequence[tuple[int, float]]]) -> PastRound:
    return replace(
        whole, markets=[replace(each, prices=prices.get(each.market.id, ())) for each in whole.markets]
    )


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
    left_out.regrouped.append(
        f"{whole.name} became {len(parts)} rounds, since a round holds {MAX_MARKETS} markets at most"
    )
    return [replace(whole, name=f"{whole.name}, part {n}", markets=part) for n, part in enumerate(parts, 1)]
