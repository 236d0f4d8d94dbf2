"""The price league's rules: what a leg asks, how it resolves, and its random-walk baseline.

Prices are a feed's own integers, and 0 stands for none. Offsets are basis points of change.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from sealcast.protocol.primitives import Address, address_of, keccak
from sealcast.protocol.types import CERTAIN, NO_PRICE, MarketStatus

# The contract writes this as its league's rules. `verify` fails any other operator that claims it.
AUTONOMOUS_RULES = (
    "A contract with no owner runs this league. Each round asks how far Chainlink feeds will move in the "
    "period after its deadline. The baseline is a random walk, not a market."
)
# In basis points. They suit a coin's hourly changes.
HOURLY_OFFSETS = (-50, -20, 0, 20, 50)
PERIODS = 12  # that the baseline looks back over
RULE_PERIODS = 24  # and the board's reference row
FEWEST_CHANGES = 6
_MILLIONTHS = 1_000_000


class Moment(NamedTuple):
    """What a price is looked up by."""

    feed: Address
    phase: int
    time: int


class Leg(NamedTuple):
    """Is the feed's change from `start` to `end` at most `offset`?"""

    feed: Address
    phase: int
    start: int
    end: int
    offset: int

    @classmethod
    def of(cls, market_id: bytes) -> "Leg":
        phase, start, end = (int.from_bytes(market_id[a:b]) for a, b in ((20, 22), (22, 26), (26, 30)))
        return cls(address_of(market_id[:20]), phase, start, end, int.from_bytes(market_id[30:], signed=True))

    @property
    def at_end(self) -> Moment:
        return Moment(self.feed, self.phase, self.end)

    def looking_back(self, periods: int = PERIODS) -> list[Moment]:
        """Its start, and then each earlier multiple of its length."""
        times = (self.start - ago * (self.end - self.start) for ago in range(periods + 1))
        return [Moment(self.feed, self.phase, time) for time in times]


def outcome(offset: int, first: int, last: int) -> MarketStatus:
    if not (first and last):
        return MarketStatus.SPLIT
    return MarketStatus.YES if (last - first) * CERTAIN <= first * offset else MarketStatus.NO


def random_walk(offset: int, prices: Sequence[int]) -> int:
    """The chance of a change of at most `offset`, in basis points. `prices` are a period apart, newest first.

    With s the root mean square of their changes, it is 1/2 + x / (2 sqrt(s² + x²)) for a change of x.
    """
    changes = _changes(prices)
    return _chance(offset, sum(change**2 for change in changes) // len(changes)) if changes else NO_PRICE


def volatility_rule(offset: int, prices: Sequence[int]) -> int:
    """The random walk with s as the mean absolute change. Over RULE_PERIODS it is a little better."""
    changes = _changes(prices)
    return _chance(offset, (sum(changes) // len(changes)) ** 2) if changes else NO_PRICE


def _changes(prices: Sequence[int]) -> list[int]:
    """Their sizes, in millionths. Empty if they are too few, or the newest price is missing."""
    changes = [
        min(abs(later - earlier) * _MILLIONTHS // earlier, _MILLIONTHS)
        for later, earlier in itertools.pairwise(prices)
        if later and earlier
    ]
    return changes if prices[0] and len(changes) >= FEWEST_CHANGES else []


def _chance(offset: int, variance: int) -> int:
    x, even = abs(offset) * _MILLIONTHS // CERTAIN, CERTAIN // 2
    lean = even * x // (math.isqrt(variance + x**2) + 1)
    return even + lean if offset > 0 else even - lean


def evidence_hash(prices_by_feed: Sequence[Sequence[int]]) -> bytes:
    from eth_abi.abi import encode  # It is slow to import, and verifying a bundle does without it.

    return keccak(encode(["uint256[][]"], [prices_by_feed]))
