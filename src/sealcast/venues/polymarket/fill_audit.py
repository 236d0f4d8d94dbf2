"""Checks posted prices against the trades on chain, which needs neither the operator nor Polymarket's API.

A fill is no mid-price, and the books are read a little after the deadline. So the median before the deadline
can confirm a price, but only trading that stays far from it until after it was posted can refute it.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from sealcast.protocol.types import CERTAIN, Market
from sealcast.support.text import count_of
from sealcast.venues.audit import Baseline, Check, Verdict, price_text
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.exchanges import SHARE, Exchanges, Fill
from sealcast.venues.polymarket.tokens import token_pairs
from sealcast.venues.polymarket.venue import HISTORY_TOLERANCE, is_polymarkets, published_max_spread

WINDOW_SECONDS = 300
LEAST_FILLS, LEAST_SHARES = 5, 100

Sides = dict[int, bool]  # for each token that counts, whether it is YES


class Trade(NamedTuple):
    price: int  # of YES, in basis points
    shares: int  # in millionths


def weighted_median(trades: Sequence[Trade]) -> int:
    """Where the shares split exactly in half, it is midway between the two prices."""
    ordered = sorted(trades)
    totals = list(accumulate(trade.shares for trade in ordered))
    low = next(place for place, total in enumerate(totals) if 2 * total >= totals[-1])
    high = low + 1 if 2 * totals[low] == totals[-1] else low
    return round((ordered[low].price + ordered[high].price) / 2)


class FillAudit:
    """Audits one baseline, which was posted in that block at that time. Each span's logs are read once."""

    def __init__(self, exchanges: Exchanges, baseline: Baseline, block: int, time: int) -> None:
        self._exchanges, self._prices, self._block = exchanges, baseline.prices, block
        deadline = baseline.round.schedule.commit_deadline
        self._before, self._meanwhile = (deadline - WINDOW_SECONDS, deadline), (deadline, time)
        self._after = (time, time + WINDOW_SECONDS)
        # A fill can lie half a spread away from the mid-price.
        half_spread = round(CERTAIN * published_max_spread(baseline.league_rules) / 2)
        self._tolerance = max(HISTORY_TOLERANCE, half_spread)
        markets = [market for market in baseline.round.markets if is_polymarkets(market)]
        self._sides = {market.id: _derived_sides(market) for market in markets}
        self._tokens = {market.token_id for market in markets}.union(*self._sides.values())
        self._read: dict[tuple[int, int], list[Fill] | SourceError] = {}

    def check(self, market: Market) -> Check:
        if market.id not in self._sides:
            return Check(Verdict.NO_DATA, "it is not one of Polymarket's markets")
        if (price := self._prices[market.id]) > CERTAIN:
            return Check(Verdict.NO_DATA, "it was dropped")
        sides = self._sides[market.id]
        try:
            # The operator's word for the token counts only where the market's id leads to no trade.
            if market.token_id not in (0, *sides) and not self._trades(sides, self._before):
                check = self._compare(price, {market.token_id: True})
                caveat = "only the YES token that the operator names is counted, since NO's cannot be derived"
                return Check(check.verdict, f"{check.detail}; {caveat}")
            return self._compare(price, sides)
        except SourceError as error:
            return Check(Verdict.NO_DATA, str(error))

    def _compare(self, price: int, sides: Sides) -> Check:
        if not (before := self._trades(sides, self._before)):
            return Check(Verdict.NO_DATA, "it was not traded then, or the node has forgotten the logs")
        shares = count_of(sum(trade.shares for trade in before) // SHARE, "share")
        seen = f"{count_of(len(before), 'fill')} of {shares} in the {WINDOW_SECONDS} s before the deadline"
        if _is_thin(before):
            return Check(Verdict.NO_DATA, f"trading was too thin: {seen}")
        median = weighted_median(before)
        seen = f"the median is {price_text(median)}, over {seen}"
        if abs(median - price) <= self._tolerance:
            return Check(Verdict.AGREES, seen)
        seen = f"posted {price_text(price)}, but {seen}"
        try:
            doubt = self._reason_to_doubt(price, sides, before)
        except SourceError as error:
            doubt = f"later fills cannot be read: {error}"
        if doubt:
            return Check(Verdict.NO_DATA, f"{seen}; {doubt}")
        return Check(Verdict.DIFFERS, f"{seen}, and no fill before or after came near it")

    def _reason_to_doubt(self, price: int, sides: Sides, before: list[Trade]) -> str | None:
        """Why a price that is far from the median may still be honest."""
        after = self._trades(sides, self._after)
        prices = [trade.price for trade in (*before, *self._trades(sides, self._meanwhile), *after)]
        if min(prices) - self._tolerance <= price <= max(prices) + self._tolerance:
            low, high = price_text(min(prices)), price_text(max(prices))
            return f"it may have moved, since fills ran from {low} to {high}"
        return "it may have moved, and too little was traded afterwards to tell" if _is_thin(after) else None

    def _trades(self, sides: Sides, span: tuple[int, int]) -> list[Trade]:
        """Less than one share is left out, because rounding sets its price."""
        if span not in self._read:
            try:
                self._read[span] = self._exchanges.fills(self._tokens, *span, near=self._block)
            except SourceError as error:
                self._read[span] = error
        if isinstance(fills := self._read[span], SourceError):
            raise fills
        return [
            Trade(round(CERTAIN * (fill.price if sides[fill.token] else 1 - fill.price)), fill.shares)
            for fill in fills
            if fill.token in sides and fill.shares >= SHARE and fill.price <= 1
        ]


def _derived_sides(market: Market) -> Sides:
    return {token: token == yes for yes, no in token_pairs(market.id) for token in (yes, no)}


def _is_thin(trades: Sequence[Trade]) -> bool:
    return len(trades) < LEAST_FILLS or sum(trade.shares for trade in trades) < LEAST_SHARES * SHARE
