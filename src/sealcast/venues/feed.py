"""Gives a round's markets what the chain does not hold: their rules and their current prices."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import replace

from sealcast.protocol.types import Market, Round
from sealcast.venues.archive import Archive
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.order_books import WIDEST_SPREAD, BookReply

REMEMBERED_ROUNDS = 256

_log = logging.getLogger(__name__)


class MarketFeed:
    """Never raises. What a source can't give stays empty: an old price is never shown as current."""

    def __init__(
        self, polymarket: Polymarket | None = None, archive: Archive | None = None, *, max_age: float = 15
    ) -> None:
        self._polymarket, self._archive, self._max_age = polymarket, archive, max_age
        self._known: dict[bytes, tuple[float, list[Market]]] = {}
        self._lock = threading.Lock()
        self._has_warned = False

    def __call__(self, round_: Round) -> Sequence[Market]:
        with self._lock:
            fetched_at, markets = self._known.pop(round_.hash, (None, list(round_.markets)))
            if fetched_at is None or time.monotonic() - fetched_at >= self._max_age:
                markets = self._with_prices(self._with_listed_rules(self._with_archive(markets)))
                fetched_at = time.monotonic()
            self._known[round_.hash] = fetched_at, markets
            if len(self._known) > REMEMBERED_ROUNDS:
                del self._known[next(iter(self._known))]
            return tuple(markets)

    def _with_archive(self, markets: list[Market]) -> list[Market]:
        if self._archive is None:
            if not self._has_warned and any(not market.token_id for market in markets):
                self._has_warned = True
                _log.warning("agents see no priors or rules for the operator's own questions: give --archive")
            return markets
        filled = list(markets)
        try:
            for index, market in enumerate(markets):
                if _lacks_rules(market) or (market.price is None and not market.token_id):
                    filled[index] = self._archive.filled(market)
        except SourceError as error:
            _log.warning("no rules or priors: %s", error)
        return filled

    def _with_listed_rules(self, markets: list[Market]) -> list[Market]:
        wanted = [market.id for market in markets if market.token_id and _lacks_rules(market)]
        if self._polymarket is None or not wanted:
            return markets
        try:
            listed = [listing.market for listing in self._polymarket.look_up(wanted).values()]
        except SourceError as error:
            _log.warning("no rules: %s", error)
            return markets
        texts = {market.rules_hash: market.rules for market in listed if market}
        return [replace(market, rules=market.rules or texts.get(market.rules_hash, "")) for market in markets]

    def _with_prices(self, markets: list[Market]) -> list[Market]:
        if self._polymarket is None:
            return markets
        replies = self._polymarket.books([market.token_id for market in markets if market.token_id])
        if failure := next((each for each in replies.values() if isinstance(each, SourceError)), None):
            _log.warning("no price: %s", failure)
        return [
            replace(market, price=_mid(market, replies[market.token_id])) if market.token_id else market
            for market in markets
        ]


def _lacks_rules(market: Market) -> bool:
    return any(market.rules_hash) and not market.rules


def _mid(market: Market, reply: BookReply | SourceError) -> float | None:
    if isinstance(reply, SourceError):
        return None
    quote = reply.quote(market.token_id)
    return None if quote.flaw(WIDEST_SPREAD) else float(quote.mid)
