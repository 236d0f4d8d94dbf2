"""The published constants, and the arithmetic of fills. Changing any of it takes a new version.

Money, prices and quantities are whole numbers of 10^-8. Rounding never favours the trader.
"""

from collections.abc import Sequence
from decimal import Decimal

from sealcast.paper.money import EXACT, decimal_text

# A log begins under its terms' version, and an entry can move it on. The docs list the changes.
VERSION = 2
PLACES = 8
UNIT: int = 10**PLACES
CAPITAL = 50_000 * UNIT
SMALLEST = 10 * UNIT  # of a margin, a stake, or the value of a spot order
FEE_BPS = 5  # of the value of each spot or futures fill
SLIPPAGE_BPS = 4  # on spot: 2 of spread, and 2 of slippage
MAINTENANCE_BPS = 50  # of a futures position's value when it was opened
MAX_LEVERAGE = 20
MAX_WAITING = 100  # orders of one account that have yet to fill
HEADROOM_PERCENT = 5  # the rise allowed for, in the cash that a stake must leave for a waiting purchase
ACTIVE_SECONDS = 300
GOOD_FOR = 300  # seconds until an order expires, as our clients sign it
_BPS = 10_000

# A price, and the shares offered at it.
Level = tuple[int, int]


def as_decimal(units: int) -> Decimal:
    return Decimal(units).scaleb(-PLACES, EXACT)


def as_text(units: int) -> str:
    return decimal_text(as_decimal(units))


def cost_of(quantity: int, price: int) -> int:
    return _divided_up(quantity * price, UNIT)


def value_of(quantity: int, price: int) -> int:
    return quantity * price // UNIT


def fee_on(value: int) -> int:
    return _divided_up(value * FEE_BPS, _BPS)


def spot_price(price: int, is_buy: bool, limit: int = 0) -> int:
    """The feed's price with slippage, but never worse than the order's limit."""
    if is_buy:
        slipped = _divided_up(price * (_BPS + SLIPPAGE_BPS), _BPS)
        return min(slipped, limit or slipped)
    return max(price * (_BPS - SLIPPAGE_BPS) // _BPS, limit)


def liquidation_price(is_long: bool, quantity: int, cost: int, margin: int) -> int:
    """Where the margin and the open profit together fall to the maintenance margin."""
    cushion = margin - _divided_up(cost * MAINTENANCE_BPS, _BPS)
    if is_long:
        return max(cost - cushion, 0) * UNIT // quantity
    return _divided_up((cost + cushion) * UNIT, quantity)


def shares_for(stake: int, offers: Sequence[Level], limit: int = 0, taken: int = 0) -> int:
    """What a stake buys from the cheapest offer up, once the first `taken` shares are gone.

    0 if the offers within the limit cannot take it all.
    """
    shares = 0
    for price, offered in sorted(offers):
        if limit and price > limit:
            break
        size, taken = max(offered - taken, 0), max(taken - offered, 0)
        if (whole_level := cost_of(size, price)) >= stake:
            return shares + min(size, stake * UNIT // price)
        shares, stake = shares + size, stake - whole_level
    return 0


def _divided_up(number: int, divisor: int) -> int:
    return -(-number // divisor)
