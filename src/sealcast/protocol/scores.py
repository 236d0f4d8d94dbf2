"""Scores as exact integers: sums of squared basis-point errors, and a count."""

from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Decimal
from fractions import Fraction

from sealcast.protocol.types import CERTAIN, MarketStatus, Record

WORST_ERROR = CERTAIN**2

# For each market: CERTAIN if it happened, 0 if not, None if it does not count.
Truths = tuple[int | None, ...]


def to_basis_points(probability: float | Decimal) -> int:
    """Rounds half to even, from the number's decimal spelling rather than its binary value."""
    return int((Decimal(str(probability)) * CERTAIN).to_integral_value(ROUND_HALF_EVEN))


def status_of(yes_payout: int, no_payout: int) -> MarketStatus:
    if yes_payout == 0:
        return MarketStatus.NO if no_payout else MarketStatus.OPEN
    return MarketStatus.SPLIT if no_payout else MarketStatus.YES


def truths_of(outcomes: Sequence[MarketStatus]) -> Truths:
    values = {MarketStatus.YES: CERTAIN, MarketStatus.NO: 0}
    return tuple(values.get(outcome) for outcome in outcomes)


def total_error(probabilities: Sequence[int], truths: Truths) -> int:
    total = 0
    for probability, truth in zip(probabilities, truths, strict=True):
        if truth is not None:
            miss = probability - truth
            total += miss * miss
    return total


def brier(error: int, predictions: int) -> Fraction:
    return Fraction(error, predictions * WORST_ERROR)


def alpha(record: Record) -> Fraction:
    return brier(record.market_error - record.agent_error, record.predictions)


def means(agent_error: int | None, market_error: int, predictions: int) -> dict[str, float | None]:
    """`brier`, `market_brier` and `alpha` as floats for display. They are None until something is scored."""
    names = ("brier", "market_brier", "alpha")
    if agent_error is None or not predictions:
        return dict.fromkeys(names)
    errors = (agent_error, market_error, market_error - agent_error)
    return {name: float(brier(error, predictions)) for name, error in zip(names, errors, strict=True)}
