"""Caches markets' rules texts and prices, which are not on chain.

They are fetched in the background, so rounds are still served, without them, if a venue is slow or down.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field, replace

from sealcast.chain.rpc import Rpc
from sealcast.history.model import History
from sealcast.protocol.types import Market, Round
from sealcast.venues.chainlink import RecentPrices

# Gives a round's markets their rules and current prices. The round comes with the feed's last answer in it,
# so that what cannot change is fetched only once.
Feed = Callable[[Round], Sequence[Market]]

FRESH_SECONDS = 15.0  # a round is fetched at most this often
OLDEST_PRICE_SECONDS = 300.0  # an older price is not shown
FIRST_WAIT_SECONDS = 1.5  # the longest that a request waits for a round with no price to show
MAX_FETCHES = 16
MAX_ROUNDS = 256

_log = logging.getLogger(__name__)


def with_price_leagues(rpc: Rpc, histories: Iterable[History], feed: Feed | None) -> Feed | None:
    """A price league's rounds are filled from the chain, whatever feed the other leagues have."""
    recent = {h.league.id: RecentPrices(rpc, h.league.terms.resolver) for h in histories if h.is_autonomous}

    def fill(round_: Round) -> Sequence[Market]:
        if round_.league_id in recent:
            return recent[round_.league_id].shown(round_.markets)
        return feed(round_) if feed else round_.markets

    return fill if recent else feed


@dataclass(slots=True)
class _CachedRound:
    asked_at: float = float("-inf")
    answered_at: float = float("-inf")
    markets: dict[bytes, Market] = field(default_factory=dict)
    fetch: threading.Thread | None = None


class FeedCache:
    def __init__(self, feed: Feed | None) -> None:
        self._feed = feed
        self._rounds: dict[bytes, _CachedRound] = {}
        self._lock = threading.Lock()
        self._fetches = threading.Semaphore(MAX_FETCHES)

    def fetch(self, rounds: Sequence[Round]) -> None:
        """Starts to fetch the rounds that are not fresh, and waits briefly for those with no price yet."""
        if not self._feed:
            return
        with self._lock:
            pending = [self._renewed(self._feed, round_) for round_ in rounds]
        for cached in pending:
            if cached.fetch and time.monotonic() - cached.answered_at > OLDEST_PRICE_SECONDS:
                cached.fetch.join(max(0, cached.asked_at + FIRST_WAIT_SECONDS - time.monotonic()))

    def filled(self, round_: Round) -> Round:
        """The round with whatever is cached for it. It fetches nothing."""
        if not (cached := self._rounds.get(round_.hash)):
            return round_
        is_current, markets = time.monotonic() - cached.answered_at <= OLDEST_PRICE_SECONDS, []
        for market in round_.markets:
            fed = cached.markets.get(market.id, market)
            has_price = is_current and fed.price is not None and 0 <= fed.price <= 1
            price = fed.price if has_price else None
            markets.append(replace(market, rules=fed.rules, price=price, history=fed.history))
        return replace(round_, markets=tuple(markets))

    def _renewed(self, feed: Feed, round_: Round) -> _CachedRound:
        cached = self._rounds[round_.hash] = self._rounds.pop(round_.hash, _CachedRound())
        if len(self._rounds) > MAX_ROUNDS:
            del self._rounds[next(iter(self._rounds))]
        is_due = time.monotonic() - cached.asked_at > FRESH_SECONDS and not (
            cached.fetch and cached.fetch.is_alive()
        )
        if is_due and self._fetches.acquire(blocking=False):
            cached.asked_at = time.monotonic()
            # In the request's context, so that its calls to the node count as the visitor's.
            cached.fetch = threading.Thread(
                target=copy_context().run, args=[self._ask, feed, round_, cached], name="feed", daemon=True
            )
            cached.fetch.start()
        return cached

    def _ask(self, feed: Feed, round_: Round, cached: _CachedRound) -> None:
        known = tuple(cached.markets.get(market.id, market) for market in round_.markets)
        try:
            cached.markets = {market.id: market for market in feed(replace(round_, markets=known))}
            cached.answered_at = time.monotonic()
        except Exception as error:
            _log.warning("the market feed failed", extra={"round": round_.id, "reason": error})
        finally:
            self._fetches.release()
