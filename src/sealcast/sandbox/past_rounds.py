"""Finds past rounds in files and folders: ForecastBench sets, and tables of forecasts."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.primitives import keccak
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, MAX_MARKETS, Market
from sealcast.scoring.forecasts import Forecast, Outcome, read_forecasts
from sealcast.support.text import shorten
from sealcast.venues import forecastbench
from sealcast.venues.past import LeftOut, PastMarket, PastRound

MAX_FILES = 20_000
MAX_LABEL = 100


def find_past_rounds(paths: Sequence[Path], encoding: str | None = None) -> tuple[list[PastRound], LeftOut]:
    """A file that is named must be usable. In a folder, files that are not ForecastBench sets are skipped."""
    left_out, sets, rounds, seen = LeftOut(), [], [], set()
    for path, is_named in _files(paths):
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        if not is_named and not path.is_file():
            left_out.files.append((str(path), "not a regular file"))
        elif forecastbench.looks_like_set(path):
            sets.append(forecastbench.read_set(path))
        elif is_named:
            rounds += _table_rounds(path, encoding, left_out)
        else:
            left_out.files.append((str(path), "not a ForecastBench set (a table is read only when named)"))
    rounds = forecastbench.rounds_of(sets, left_out) + rounds
    if not rounds:
        reasons = [f"{path}: {why}" for path, why in left_out.files[:3]]
        reasons += [f"{count:,} {what}" for what, count in left_out.counts.items() if count]
        raise BadInput(
            f"nothing to replay in {', '.join(map(str, paths[:3]))}: {'; '.join(reasons) or 'no files'}"
        )
    return [part for whole in rounds for part in _within_limit(whole, left_out)], left_out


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


def _table_rounds(path: Path, encoding: str | None, left_out: LeftOut) -> list[PastRound]:
    table = read_forecasts(path, encoding=encoding)
    left_out.notes += table.notes
    rounds: dict[str, dict[str, PastMarket]] = {}
    namesakes: dict[str, dict[str, int]] = {}
    for row in table:
        if not row.outcome.is_scored or row.market_price is None:
            left_out.counts["rows whose outcome is pending or void"] += 1
            continue
        markets = rounds.setdefault(row.round, {})
        past = markets.get(row.condition_id) or markets.setdefault(row.condition_id, _table_market(row))
        if to_basis_points(row.market_price) / CERTAIN != past.market.price:
            left_out.counts[
                "prices that differ from the first for their market, as a round has one baseline"
            ] += 1
        if row.forecast is None:
            left_out.counts["forfeited forecasts"] += 1
        else:
            addresses = namesakes.setdefault(row.forecaster, {})
            is_namesake = addresses.setdefault(row.address, len(addresses)) > 0
            past.answers[row.address if is_namesake and row.address else row.forecaster] = float(row.forecast)
    return [
        PastRound(
            name,
            min((m.priced_at for m in markets.values() if m.priced_at), default=None),
            [*markets.values()],
        )
        for name, markets in rounds.items()
    ]


def _table_market(row: Forecast) -> PastMarket:
    assert row.market_price is not None
    event = row.event or row.condition_id
    market = Market(
        id=keccak(row.condition_id.encode()),
        question=shorten(row.question or row.condition_id, forecastbench.MAX_QUESTION),
        end=0,
        category=shorten(row.category, MAX_LABEL),
        event=event if len(event) <= MAX_LABEL else keccak(event.encode()).hex(),
        price=to_basis_points(row.market_price) / CERTAIN,
    )
    priced_at = int(row.forecast_time.timestamp()) if row.forecast_time else None
    return PastMarket(market, row.outcome is Outcome.YES, priced_at)


def _within_limit(whole: PastRound, left_out: LeftOut) -> list[PastRound]:
    parts = [
        whole.markets[start : start + MAX_MARKETS] for start in range(0, len(whole.markets), MAX_MARKETS)
    ]
    if len(parts) == 1:
        return [whole]
    left_out.notes.append(
        f"{whole.name} became {len(parts)} rounds, since a round holds {MAX_MARKETS} markets"
    )
    return [replace(whole, name=f"{whole.name}, part {n}", markets=part) for n, part in enumerate(parts, 1)]
