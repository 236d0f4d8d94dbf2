"""Where a server gets the order books of prediction markets, and how it learns their outcomes."""

import time
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from sealcast.chain.rpc import BlockId
from sealcast.contracts.resolver import Resolver
from sealcast.paper.accounts.orders import MAX_LEVELS, MAX_QUESTION, Book, Settlement
from sealcast.paper.accounts.rules import UNIT, Level
from sealcast.protocol.types import MarketStatus
from sealcast.support.files import parse_json
from sealcast.support.problems import Problem
from sealcast.support.text import shorten
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.listing import Listing

# By a market's id. Raises a `Problem` if the market cannot be traded.
Books = Callable[[bytes], Book]
_LISTING_SECONDS = 30
_OUTCOMES = {MarketStatus.YES: "yes", MarketStatus.NO: "no", MarketStatus.SPLIT: "split"}


def settlements(resolver: Resolver, markets: Sequence[str], block: BlockId) -> list[Settlement]:
    """Of those markets that have resolved."""
    statuses = resolver.statuses([bytes.fromhex(market[2:]) for market in markets], block)
    return [
        Settlement.model_validate({"market": market, "outcome": _OUTCOMES[status]})
        for market, status in zip(markets, statuses, strict=True)
        if status in _OUTCOMES
    ]


def polymarket_books(api: Polymarket) -> Books:
    """A book is read anew for each order, so that nobody trades against one that is known to be old."""

    @lru_cache(maxsize=1024)
    def listing_of(market_id: bytes, period: int) -> Listing | None:
        return api.look_up([market_id]).get(market_id)

    def book(market_id: bytes) -> Book:
        listing = listing_of(market_id, int(time.monotonic() // _LISTING_SECONDS))
        if listing is None or listing.market is None:
            raise Problem("unknown-market", "Polymarket lists no market with that id")
        if listing.reason:
            raise Problem("not-trading", f"the market is not trading: {listing.reason}")
        token = listing.market.token_id
        quote = (reply := api.book(token)).quote(token)
        if quote.bid is None and quote.ask is None:
            raise Problem("not-trading", "the market has no order book")
        if quote.bid is not None and quote.ask is not None and quote.bid > quote.ask:
            raise Problem("not-trading", "the market's order book is crossed")
        sides = parse_json(reply.body)
        return Book(
            question=shorten(listing.market.question, MAX_QUESTION),
            time=quote.time or int(time.time()),
            bids=tuple(sorted(_levels(sides["bids"] or ()), reverse=True)[:MAX_LEVELS]),
            asks=tuple(sorted(_levels(sides["asks"] or ()))[:MAX_LEVELS]),
        )

    return book


def _levels(side: Iterable[dict[str, object]]) -> list[Level]:
    levels = [[int(Decimal(str(level[key])) * UNIT) for key in ("price", "size")] for level in side]
    return [(price, min(size, 2**53 - 1)) for price, size in levels if 0 < price < UNIT and size > 0]
