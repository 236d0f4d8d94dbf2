"""Money and shares are decimals. Sums and products are exact; quotients round down to stated places."""

from decimal import ROUND_DOWN, Context, Decimal
from functools import lru_cache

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
    """The one spelling of an amount: no exponent, no trailing zeros, no negative zero."""
    return f"{amount.normalize(EXACT):f}" if amount else "0"
