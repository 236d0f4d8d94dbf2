"""Simulated prices and order books, for paper accounts on a local chain."""

from collections.abc import Callable

from sealcast.chain.calls import Transactor
from sealcast.chain.rpc import Rpc
from sealcast.local.feeds import LocalFeed
from sealcast.paper.accounts.markets import Books
from sealcast.paper.accounts.orders import MAX_QUESTION, Book
from sealcast.paper.accounts.rules import UNIT
from sealcast.protocol.types import Market
from sealcast.support.problems import Problem
from sealcast.support.text import shorten
from sealcast.venues.venue import Venue

FIRST_PRICES = {"BTC": 60_000, "ETH": 3_000}
_CENT, _SHARES_A_LEVEL, _LEVELS = UNIT // 100, 2_000 * UNIT, 5
_LABEL = " (simulated order book)"


def deploy_feeds(rpc: Rpc, writer: Transactor) -> dict[str, LocalFeed]:
    now = rpc.block().time
    return {
        coin: LocalFeed.deploy(rpc, writer, f"Simulated {coin} / USD", [(now, price * UNIT)])
        for coin, price in FIRST_PRICES.items()
    }


def simulated_books(venue: Venue, now: Callable[[], int]) -> Books:
    """Levels a cent apart, on both sides of the venue's price."""

    def book(market_id: bytes) -> Book:
        [market] = venue.shown([Market(market_id, "", 0)])
        if market.price is None:
            raise Problem("unknown-market", "the league has no market with that id")
        middle, steps = round(market.price * UNIT), range(_CENT, (_LEVELS + 1) * _CENT, _CENT)
        return Book(
            question=f"{shorten(market.question, MAX_QUESTION - len(_LABEL))}{_LABEL}",
            time=now(),
            bids=tuple((middle - step, _SHARES_A_LEVEL) for step in steps if middle - step > 0),
            asks=tuple((middle + step, _SHARES_A_LEVEL) for step in steps if middle + step < UNIT),
        )

    return book
