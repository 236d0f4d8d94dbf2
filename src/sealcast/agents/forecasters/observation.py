"""The as-of layer: all that a forecaster is shown, live or in a backtest, as it stood at one cutoff.

Later prices are dropped before an observation is built, and outcomes never enter one.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from sealcast.errors import SealcastError
from sealcast.protocol import types
from sealcast.protocol.primitives import to_hex
from sealcast.support.text import shorten
from sealcast.support.times import parse_iso_time

if TYPE_CHECKING:
    from sealcast.venues.venue import Venue

# A Unix time, and a price from 0 to 1.
PricePoint = tuple[int, float]

HISTORY_SECONDS = 14 * 86_400
MAX_RECORDED = 200
_TRADING_DETAILS = ("liquidity", "best_bid", "best_ask")
_HINDSIGHT = ("outcome", "resol", "result", "winn", "won", "payout", "final", "future", "truth", "settle")


class Blocked(SealcastError):
    """The forecaster asked for something that was not known at the cutoff."""


class _BlockedField(Blocked, AttributeError, KeyError):
    """Lets `getattr(market, name, default)` and `market.get(name)` behave as usual."""

    __str__ = Exception.__str__


class Memory(NamedTuple):
    """Where the calls that a model is paid for are kept, and which forecast they are for."""

    calls: str  # the path of the store
    occasion: str = ""  # names a live forecast, which goes on from where it stopped until it is finished
    attempt: int = 0  # how many times it has left failed questions
    dollars: float | None = None  # what is left of the whole run's limit
    evidence: str = ""  # the folder for a live round's search results
    asks_again: bool = False  # whether each run starts afresh, once, where the stored answers are unusable
    insists: bool = False  # whether an unusable answer gets at once all the attempts that a live round gives


class Market(Mapping[str, Any]):
    """A market as a forecaster sees it. Read fields as `market.price` or as `market["price"]`."""

    id: str
    question: str
    outcomes: tuple[str, str]  # a forecast is the probability of the first
    rules: str
    price: float | None
    category: str
    event: str
    volume: int
    end: int
    as_of: int
    token_id: int

    __slots__ = ("_fields", "_observation")

    def __init__(self, fields: Mapping[str, Any], observation: "Observation") -> None:
        self._fields = {**fields, "outcomes": tuple(fields["outcomes"])}
        self._observation = observation

    def history(self, until: float | date | str | None = None) -> list[PricePoint]:
        """Earlier prices as (time, price), oldest first. `until` may not be after `as_of`.

        In a price league they are the feed's prices, and not probabilities.
        """
        return self._observation.history(self, until)

    def __getitem__(self, name: str) -> Any:
        return self._fields[name] if name in self._fields else self._lacks(name, KeyError)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._fields[name] if name in self._fields else self._lacks(name, AttributeError)

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Market({shorten(self.question)!r}, price={self.price})"

    def _lacks(self, name: object, error: type[Exception]) -> NoReturn:
        if any(word in str(name).lower() for word in _HINDSIGHT):
            self._observation.block(f"{name} of {shorten(self.question)!r}", _BlockedField)
        raise error(f"a market has no {name!r}; it has {', '.join(self._fields)} and history()")


class Observation:
    """A round's markets at a cutoff. Forecasters that share a live one also share its look-ups."""

    def __init__(
        self,
        cutoff: int,
        markets: Sequence[Mapping[str, Any]],
        prices: Mapping[str, Sequence[PricePoint]],
        *,
        live: bool,
        polymarket: Sequence[str] | None = None,
        feed_prices: Mapping[str, Sequence[PricePoint]] | None = None,
        memory: Sequence[Any] | None = None,
        evidence: str | None = None,
    ) -> None:
        self.cutoff, self.live = cutoff, live
        self.evidence = evidence  # in a backtest, the path of the index that a web search reads
        self._clock = cutoff - time.monotonic()
        self.memory = Memory(*memory) if memory else None
        # Why a model that a forecaster wraps failed, by market id. Its None would look like a pass.
        self.failures: dict[str, str] = {}
        self.asked_again: set[str] = set()  # the markets that such a model answered only at a later attempt
        self.keep: Callable[[str, Callable[[], Any]], Any] = lambda _, fetch: fetch()  # may store a look-up
        # Hears of each request that a wrapped model was paid for: its tokens, and its cost if that is known.
        self.on_paid: Callable[[int, float | None], None] = lambda *_: None
        self.polymarket = polymarket  # the URLs of Gamma and the CLOB
        self.markets = [Market(fields, self) for fields in markets]
        self.blocked: list[str] = []
        self.on_block: Callable[[str], None] = self.blocked.append
        self._block_count = 0
        self._prices = {market_id: _up_to(cutoff, points) for market_id, points in prices.items()}
        self._feed_prices = {key: _up_to(cutoff, points) for key, points in (feed_prices or {}).items()}
        self._answers: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # Forecasters send markets to process pools, which pickle them, and locks can't be pickled.
        return Observation.from_json, (self.to_json(),)

    @classmethod
    def of(
        cls,
        markets: Sequence[types.Market],
        cutoff: int,
        prices: Mapping[bytes, Sequence[PricePoint]] | None = None,
        *,
        live: bool = False,
        polymarket: Sequence[str] | None = None,
        memory: Memory | None = None,
        evidence: str | None = None,
    ) -> "Observation":
        known = prices or {}
        points = {to_hex(market.id): known[market.id] for market in markets if market.id in known}
        fields = [_fields_of(market, cutoff) for market in markets]
        feed_prices = {to_hex(market.id): market.history for market in markets if market.history}
        return cls(
            cutoff,
            fields,
            points,
            live=live,
            polymarket=polymarket,
            feed_prices=feed_prices,
            memory=memory,
            evidence=evidence,
        )

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Observation":
        return cls(**document)

    def to_json(self) -> dict[str, Any]:
        return {
            "cutoff": self.cutoff,
            "markets": [dict(market) for market in self.markets],
            "prices": self._prices,
            "live": self.live,
            "polymarket": self.polymarket,
            "feed_prices": self._feed_prices,
            "memory": self.memory,
            "evidence": self.evidence,
        }

    @staticmethod
    def behind(market: Market) -> "Observation":
        return market._observation

    def changed(self, **fields: Any) -> "Observation":
        """A copy with other values for keys of `to_json`. It shares this one's look-ups and its blocks."""
        copy = Observation.from_json(self.to_json() | fields)
        copy.blocked, copy.on_block, copy.keep = self.blocked, self.on_block, self.keep
        copy._answers, copy._locks, copy._clock = self._answers, self._locks, self._clock
        return copy

    def blind(self) -> "Observation":
        """With no market's price, now or earlier, and no way to its order book."""
        markets = [{**market, "price": None, "token_id": 0} for market in self.markets]
        return self.changed(markets=markets, prices={}, polymarket=None)

    def history(self, market: Market, until: float | date | str | None = None) -> list[PricePoint]:
        last = self.cutoff if until is None else _seconds(until)
        if not last <= self.cutoff:
            self.block(f"prices of {shorten(market.question)!r} until {shorten(str(until), 30)}")
        if market.id in self._feed_prices:
            return _up_to(last, self._feed_prices[market.id])
        points: Sequence[PricePoint] = self._prices.get(market.id, [])
        if not points and self.live and self.polymarket:
            points = self.look_up(f"prices of {market.id}", lambda: self._fetch_prices(market))
        # In a backtest the market's price may be the last point, days old. Don't repeat it at the cutoff.
        is_dated = not self.live and bool(points) and points[-1][1] == market.price
        if market.price is not None and not is_dated:
            points = [*(point for point in points if point[0] < self.cutoff), (self.cutoff, market.price)]
        return _up_to(last, points)

    def details(self, market: Market) -> dict[str, Any]:
        """The market's own fields and, in a live round, the state of its order book."""
        shown = {**market, "end": utc_text(market.end), "as_of": utc_text(self.cutoff)}
        if self.live and self.polymarket:
            with suppress(SealcastError):
                listed = self.look_up(f"details of {market.id}", lambda: self._fetch_details(market))
                shown |= {name: listed[name] for name in _TRADING_DETAILS if name in listed}
        return {name: value for name, value in shown.items() if name not in ("id", "token_id")}

    def look_up(self, what: str, fetch: Callable[[], Any]) -> Any:
        """Fetches from outside, once for each `what`. Refused in a backtest: it could reveal outcomes."""
        if not self.live:
            self.block(what)
        with self._locks.setdefault(key := (self.cutoff, what), threading.Lock()):
            if key not in self._answers:
                self._answers[key] = self.keep(what, fetch)
            return self._answers[key]

    def now(self) -> int:
        """In a live round, the chain's time."""
        return int(self._clock + time.monotonic())

    def block(self, what: str, error: type[Blocked] = Blocked) -> NoReturn:
        self._block_count += 1
        if self._block_count <= MAX_RECORDED:
            self.on_block(shorten(what, 200))
        raise error(f"{what}: not available as of {utc_text(self.cutoff)}")

    def _fetch_prices(self, market: Market) -> list[PricePoint]:
        with closing(self._venue()) as venue:
            return venue.history(_on_chain(market), self.cutoff - HISTORY_SECONDS, self.cutoff)

    def _fetch_details(self, market: Market) -> dict[str, Any]:
        with closing(self._venue()) as venue:
            return venue.details(_on_chain(market))

    def _venue(self) -> "Venue":
        from sealcast.venues.mixed import open_venue
        from sealcast.venues.polymarket.api import Polymarket

        return open_venue(Polymarket(*self.polymarket or ()), archive=None)


def utc_text(seconds: int) -> str:
    if not seconds:
        return "an unknown time"  # A table of past forecasts need not have times.
    try:
        return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")
    except (ValueError, OverflowError):
        return f"Unix time {seconds}"


def _fields_of(market: types.Market, cutoff: int) -> dict[str, Any]:
    return {
        "id": to_hex(market.id),
        "question": market.question,
        "outcomes": market.outcomes,
        # They come first, since a prompt may cut long rules short.
        "rules": "\n\n".join(filter(None, (market.clarifications, market.rules))),
        "price": None if market.price is None else float(market.price),
        "category": market.category,
        "event": market.event,
        "volume": market.volume,
        "end": market.end,
        "as_of": cutoff,
        "token_id": market.token_id,
    }


def _on_chain(market: Market) -> types.Market:
    """As much of it as a venue needs to find it."""
    return types.Market(bytes.fromhex(market.id[2:]), market.question, market.end, token_id=market.token_id)


def _up_to(last: float, points: Sequence[PricePoint]) -> list[PricePoint]:
    return sorted((int(at), float(price)) for at, price in points if at <= last)


def _seconds(moment: float | date | str) -> float:
    return parse_iso_time(moment) if isinstance(moment, str | date) else float(moment)
