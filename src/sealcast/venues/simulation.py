"""Simulated markets. The same seed gives the same ones.

A market's price is uniform on 3% to 97%. Its true probability differs from that by a hidden error.
"""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

from sealcast.protocol.primitives import keccak
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Market

MARKET_ERROR = 0.8  # the hidden error's standard deviation, in log-odds
RULES = "Simulated markets, prices and outcomes, drawn from a seed. Nothing here is a real event."

_QUESTIONS = {
    "crypto": ("Will token {n} close the week higher?", "Will network {n} ship its upgrade on time?"),
    "geopolitics": ("Will summit {n} end in an agreement?", "Will the incumbent win election {n}?"),
    "sports": ("Will the home side win match {n}?", "Will the top seed reach final {n}?"),
    "economics": ("Will inflation report {n} beat its forecast?", "Will the bank cut rates at meeting {n}?"),
}


@dataclass(frozen=True)
class SimulatedMarket:
    market: Market
    price: float
    hidden_error: float
    happened: bool


def simulate_market(seed: int, number: int) -> SimulatedMarket:
    draws = random.Random(f"market {seed} {number}")
    price, hidden_error = round(draws.uniform(0.03, 0.97), 3), draws.gauss(0, MARKET_ERROR)
    happened = draws.random() < shifted(price, hidden_error)
    category = draws.choice(sorted(_QUESTIONS))
    market = Market(
        id=keccak(f"simulated {seed} {number}".encode()),
        question="Simulated: " + draws.choice(_QUESTIONS[category]).format(n=number),
        end=0,
        category=category,
        event=f"simulated-{number}",
        volume=int(draws.lognormvariate(11, 1)),
        rules_hash=text_hash(RULES),
        rules=RULES,
        price=price,
    )
    return SimulatedMarket(market, price, hidden_error, happened)


def simulated_rounds(seed: int, size: int) -> Iterator[list[tuple[Market, bool]]]:
    """Rounds without end, for a `ScriptedVenue`."""
    for first in itertools.count(1, size):
        drawn = [simulate_market(seed, number) for number in range(first, first + size)]
        yield [(each.market, each.happened) for each in drawn]


def shifted(probability: float, log_odds: float) -> float:
    return 1 / (1 + (1 / probability - 1) * math.exp(-log_odds))
