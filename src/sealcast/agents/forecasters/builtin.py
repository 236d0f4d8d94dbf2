"""The forecasters that every board is measured against."""

import random
from collections.abc import Callable, Sequence

from sealcast.protocol.types import Market


def market_echo(markets: Sequence[Market]) -> list[float]:
    """The price that it sees, or 50% where it sees none."""
    return [0.5 if market.price is None else market.price for market in markets]


def base_rate(markets: Sequence[Market]) -> list[float]:
    return [0.5] * len(markets)


def builtin_forecasters(seed: int = 0) -> dict[str, Callable[[Sequence[Market]], list[float]]]:
    draws = random.Random(f"random agent {seed}")
    return {
        "market-echo": market_echo,
        "base-rate": base_rate,
        "random": lambda markets: [draws.random() for _ in markets],
    }
