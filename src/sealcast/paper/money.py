"""Exact amounts, and the risk of a series of values.

Money and shares are decimals. Sums and products are exact; quotients round down to stated places.
"""

import math
from collections.abc import Sequence
from decimal import ROUND_DOWN, Context, Decimal
from functools import lru_cache
from itertools import accumulate, pairwise

ZERO = Decimal(0)
ONE = Decimal(1)
LARGEST_AMOUNT = Decimal(10) ** 15

# Wide enough for every product of a price, a share count and a rate.
EXACT = Context(prec=120, rounding=ROUND_DOWN)


def round_down(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(ONE.scaleb(-places), context=EXACT)


@lru_cache(maxsize=1 << 16)
def decimal_of(number: float) -> Decimal:
    """The decimal that the number was written as, for up to 15 significant digits."""
    return Decimal(repr(number))


def decimal_text(amount: Decimal) -> str:
    """The canonical form, which is hashed: no exponent, no trailing zeros, no negative zero."""
    return f"{amount.normalize(EXACT):f}" if amount else "0"


def drawdowns(values: Sequence[float], capital: float) -> list[float]:
    """Each value against the highest so far, which starts at the capital: 0 or below."""
    peaks = accumulate(values, max)
    return [value / max(peak, capital) - 1 for value, peak in zip(values, peaks, strict=True)]


def sharpe(values: Sequence[float], days_a_year: int) -> float | None:
    """Of daily returns, with no risk-free rate and the sample standard deviation."""
    returns = [after / before - 1 for before, after in pairwise(values)]
    if len(returns) < 2:
        return None
    mean = math.fsum(returns) / len(returns)
    deviation = math.sqrt(math.fsum((r - mean) ** 2 for r in returns) / (len(returns) - 1))
    return mean / deviation * math.sqrt(days_a_year) if deviation > 1e-15 else None
