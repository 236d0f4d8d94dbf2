"""Markets' rules and prices, which are not on chain. A feed that is slow or broken costs only those."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from sealcast.protocol.types import Market, Round

Feed = Callable[[Round], Sequence[Market]]

FRESH_SECONDS = 15.0
OLDEST_PRICE_SECONDS = 300.0
FIRST_WAIT_SECONDS = 1.5
MAX_FETCHES = 16
MAX_ROUNDS = 256

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Slot:
    asked_at: float = float("-inf")
    answered_at: float = float("-inf")
    markets: dict[bytes, Market] = field(default_factory=dict)
    fetch: threading.Thread | None = None


class FeedCache:
    def __init__(self, feed: Feed | None) -> None:
        self._feed = feed
        self._slots: dict[bytes, _Slot] = {}
        self._lock = threading.Lock()
        self._fetches = threading.Semaphore(MAX_FETCHES)

    def fetch(self, rounds: Sequence[Round]) -> None:
        """Renews what is old in the background. It waits, briefly, only where it has no price to show."""
        if not self._feed:
            return
        with self._lock:
            slots = [self._renewed(self._feed, round_) for round_ in rounds]
        for slot in slots:
            if slot.fetch and time.monotonic() - slot.answered_at > OLDEST_PRICE_SECONDS:
                slot.fetch.join(max(0, slot.asked_at + FIRST_WAIT_SECONDS - time.monotonic()))

    def filled(self, round_: Round) -> Round:
        if not (slot := self._slots.get(round_.hash)):
            return round_
        is_current, markets = time.monotonic() - slot.answered_at <= OLDEST_PRICE_SECONDS, []
        for market in round_.markets:
            fed = slot.markets.get(market.id, market)
            has_price = is_current and fed.price is not None and 0 <= fed.price <= 1
            markets.append(replace(market, rules=fed.rules, price=fed.price if has_price else None))
        return replace(round_, markets=tuple(markets))

    def _renewed(self, feed: Feed, round_: Round) -> _Slot:
        slot = self._slots[round_.hash] = self._slots.pop(round_.hash, _Slot())
        if len(self._slots) > MAX_ROUNDS:
            del self._slots[next(iter(self._slots))]
        is_due = time.monotonic() - slot.asked_at > FRESH_SECONDS and not (
            slot.fetch and slot.fetch.is_alive()
        )
        if is_due and self._fetches.acquire(blocking=False):
            slot.asked_at = time.monotonic()
            slot.fetch = threading.Thread(
                target=self._ask, args=[feed, round_, slot], name="feed", daemon=True
            )
            slot.fetch.start()
        return slot

    def _ask(self, feed: Feed, round_: Round, slot: _Slot) -> None:
        try:
            slot.markets = {market.id: market for market in feed(round_)}
            slot.answered_at = time.monotonic()
        except Exception as error:
            _log.warning("the market feed failed", extra={"round": round_.id, "reason": error})
        finally:
            self._fetches.release()
