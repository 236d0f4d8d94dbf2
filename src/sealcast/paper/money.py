"""Money and shares are decimals. Sums and products are exact; quotients round down to stated places."""

from decimal import ROUND_DOWN, Context, Decimal

ZERO = Decimal(0)
ONE = Decimal(1)
LARGEST_AMOUNT = Decimal(10) ** 15

# Our own context, wide enough for every product, since a strategy may change the thread's.
EXACT = Context(prec=120, rounding=ROUND_DOWN)


def round_down(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(ONE.scaleb(-places), context=EXACT)


def decimal_of(number: float) -> Decimal:
    """The decimal that the number was written as, for up to 15 significant digits."""
    return Decimal(repr(number))


def decimal_text(amount: Decimal) -> str:
    """The one spelling of an amount: no exponent, no trailing zeros, no negative zero."""
    return f"{amount.normalize(EXACT):f}" if amount else "0"
