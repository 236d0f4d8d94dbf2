"""The three mechanical baselines. They pick the same market of each round, and differ in their forecast."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from sealcast.history.model import RoundHistory
from sealcast.protocol.types import CERTAIN

_FNV_OFFSET, _FNV_PRIME, _FNV_MASK = 0x811C9DC5, 0x01000193, 0xFFFFFFFF


def fnv1a(text: str) -> int:
    digest = _FNV_OFFSET
    for byte in text.encode():
        digest = (digest ^ byte) * _FNV_PRIME & _FNV_MASK
    return digest


def _market_implied(_key: str, price: int, _time: int) -> int:
    return 100 * min(99, max(1, (price + 50) // 100))


def _base_rate(_key: str, _price: int, _time: int) -> int:
    return CERTAIN // 2


def _random(key: str, _price: int, time: int) -> int:
    """20% to 80% in tenths of a percent, fixed by the market and the UTC date."""
    digest = fnv1a(f"{key}|{datetime.fromtimestamp(time, UTC).date()}")
    return 10 * (200 + (1200 * digest + _FNV_MASK) // (2 * _FNV_MASK))


# From a market's key, its baseline price and the baseline's time, to a forecast in basis points.
FORECASTS: dict[str, Callable[[str, int, int], int]] = {
    "baseline:market-implied": _market_implied,
    "baseline:base-rate": _base_rate,
    "baseline:random": _random,
}


def picks(rounds: Iterable[RoundHistory]) -> dict[int, int]:
    """For each round, taken in order of their baselines, the position of the market picked.

    That is the priced market of the highest volume that no earlier pick still holds; ties go to the lower id.
    """
    held: dict[bytes, RoundHistory] = {}
    picked = {}
    for past in rounds:
        assert past.baseline
        candidates = []
        for position, (market, price) in enumerate(zip(past.round.markets, past.prices, strict=True)):
            earlier = held.get(market.id)
            is_free = earlier is None or (earlier.resolved and earlier.resolved.time <= past.baseline.time)
            if is_free and 0 < price < CERTAIN:
                candidates.append((-market.volume, market.id, position))
        if candidates:
            _, market_id, picked[past.round.id] = min(candidates)
            held[market_id] = past
    return picked
