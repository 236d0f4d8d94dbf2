"""Return, Sharpe ratio and drawdown of a series of closing values."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

from sealcast.paper.record import Terms

TRADING_DAYS = 252


def drawdowns(values: Sequence[float], capital: float) -> list[float]:
    """Each value against the highest so far, which starts at the capital: 0 or below."""
    peaks = accumulate(values, max)
    return [value / max(peak, capital) - 1 for value, peak in zip(values, peaks, strict=True)]


def sharpe(values: Sequence[float]) -> float | None:
    """Of daily returns, with no risk-free rate and the sample standard deviation."""
    returns = [after / before - 1 for before, after in pairwise(values)]
    if len(returns) < 2:
        return None
    mean = math.fsum(returns) / len(returns)
    deviation = math.sqrt(math.fsum((r - mean) ** 2 for r in returns) / (len(returns) - 1))
    return mean / deviation * math.sqrt(TRADING_DAYS) if deviation > 1e-15 else None


def performance(closing_values: Sequence[Decimal], terms: Terms) -> dict[str, float | None]:
    capital = float(terms.capital)
    values = [float(value) for value in closing_values]
    # Filled at the close, the first day is not a day in the market. Its costs count in the second's return.
    invested = values[1:] if terms.fill == "close" else values
    return {
        "final_value": values[-1],
        "total_return": values[-1] / capital - 1,
        "sharpe": sharpe([capital, *invested]),
        "max_drawdown": min(drawdowns(values, capital)),
    }
