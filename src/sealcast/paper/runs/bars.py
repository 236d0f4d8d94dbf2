"""Daily bars, and what is measured on them before any strategy runs."""

from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from operator import attrgetter
from typing import NamedTuple

from sealcast.protocol.attestation import document_hash

_JUMP = 0.25
_SPIKE = 0.12


class Bar(NamedTuple):
    """Floats, for strategies to compute with. The accounts use the decimals that they were written as."""

    date: date
    open: float
    high: float
    low: float
    close: float
    volume: float


# Each symbol's bars, oldest first.
Bars = Mapping[str, Sequence[Bar]]


@dataclass(frozen=True)
class Anomaly:
    date: date
    symbol: str
    kind: str


def count_before(series: Sequence[Bar], day: date) -> int:
    return bisect_left(series, day, key=attrgetter("date"))


def select(bars: Bars, symbols: Collection[str], end: date) -> Bars:
    """All that a run can see: earlier history, but nothing after its end."""
    return {symbol: [bar for bar in bars[symbol] if bar.date <= end] for symbol in sorted(symbols)}


def data_hash(bars: Bars) -> str:
    """Hashes the values and not the file, so the same table saved another way has the same hash."""
    return document_hash(
        {
            symbol: [" ".join([bar.date.isoformat(), *map(repr, bar[1:])]) for bar in series]
            for symbol, series in bars.items()
        }
    )


def anomalies(bars: Bars, start: date) -> list[Anomaly]:
    return [
        Anomaly(series[index].date, symbol, kind)
        for symbol, series in bars.items()
        for index in range(count_before(series, start), len(series))
        if (kind := _anomaly(series, index))
    ]


def _anomaly(series: Sequence[Bar], index: int) -> str | None:
    bar = series[index]
    if not bar.low <= min(bar.open, bar.close) <= max(bar.open, bar.close) <= bar.high:
        return "outside its range"
    if index == 0:
        return None
    move = bar.close / series[index - 1].close - 1
    if abs(move) > _JUMP:
        return "jump"
    if abs(move) > _SPIKE and index + 1 < len(series):
        next_move = series[index + 1].close / bar.close - 1
        if abs(next_move) > _SPIKE and move * next_move < 0:
            return "spike"
    return "repeated" if bar[1:] == series[index - 1][1:] else None


def with_altered_future(bars: Bars, cut: date) -> Bars:
    """From `cut` on, every rise becomes a fall and every fall a rise.

    The moves of every second symbol are also doubled, so that the symbols' order by size of move changes too.
    """
    altered = {}
    for index, (symbol, series) in enumerate(bars.items()):
        known = count_before(series, cut)
        future = series[known:]
        pivot = series[known - 1].close if known else 100.0
        altered[symbol] = [*series[:known], *(_mirrored(bar, pivot, 1 + index % 2) for bar in future)]
    return altered


def _mirrored(bar: Bar, pivot: float, power: int) -> Bar:
    opening, high, low, close = (pivot * (pivot / price) ** power for price in bar[1:5])
    return Bar(bar.date, opening, low, high, close, bar.volume * 4**power / 8)
