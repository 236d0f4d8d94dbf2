"""Polymarket's public APIs: Gamma for listings, the CLOB for books and prices, and the Data API."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from sealcast.chain.networks import POLYGON
from sealcast.contracts.resolver import module_of
from sealcast.errors import BadInput
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import Market
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.text import shorten
from sealcast.support.times import time_text
from sealcast.venues.http import Endpoint, SourceError
from sealcast.venues.polymarket.listing import Listing, read_listing
from sealcast.venues.polymarket.order_books import BookReply, number_of

GAMMA_URL = "https://gamma-api.polymarket.com"
CLOB_URL = "https://clob.polymarket.com"
DATA_URL = "https://data-api.polymarket.com"
PAGE_SIZE = 100
MAX_PAGES = 2000
IDS_PER_REQUEST = 25
BOOKS_AT_ONCE = 16
MAX_BOOK_BYTES = MEGABYTE // 4
_VERSIONS: tuple[dict[str, str], ...] = ({}, {"version": "v2"})  # Without one Gamma lists V1 alone.
_NOTHING_PROPOSED = (None, "initialized", "posed", "active")


class Polymarket:
    """Safe to share between threads."""

    def __init__(self, gamma_url: str, clob_url: str, *, timeout: float = 10, attempts: int = 3) -> None:
        self._gamma = Endpoint("Gamma", gamma_url, timeout=timeout, attempts=attempts)
        self._clob = Endpoint("the CLOB", clob_url, timeout=timeout, attempts=attempts)
        # Whatever stands in for Gamma stands in for the Data API too.
        data_url = DATA_URL if gamma_url.rstrip("/") == GAMMA_URL else gamma_url
        self._data = Endpoint("the Data API", data_url, timeout=timeout, attempts=attempts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._gamma.close()
        self._clob.close()
        self._data.close()

    def listings(self, ends: tuple[int, int] | None = None, min_volume: int = 0) -> list[Listing]:
        """Every open market of both settlement systems, without repeats. Gamma may ignore the filters."""
        query = {"closed": "false", "include_tag": "true", **_filters(ends, min_volume)}
        found: dict[bytes | str, Listing] = {}
        for version in _VERSIONS:
            for listing in self._walk(query | version):
                found.setdefault(listing.market.id if listing.market else listing.key, listing)
        return list(found.values())

    def some_closed(self, ends: tuple[int, int], min_volume: int) -> list[Listing]:
        """A page of each settlement system's."""
        query = {"closed": "true", **_filters(ends, min_volume)}
        return [listing for version in _VERSIONS for listing in self._page(query | version)[0]]

    def look_up(self, market_ids: Sequence[bytes]) -> dict[bytes, Listing]:
        """By market id, whether open or closed. One that Gamma does not list is left out."""
        found: dict[bytes, Listing] = {}
        # Gamma's spelling of a V2 condition id is not documented, so both are tried.
        for is_v2, size in ((False, 32), (True, 31), (True, 32)):
            for closed in ("false", "true"):
                wanted = [each for each in market_ids if each not in found and bool(module_of(each)) == is_v2]
                query = {"closed": closed, "include_tag": "true"} | ({"version": "v2"} if is_v2 else {})
                for start in range(0, len(wanted), IDS_PER_REQUEST):
                    found |= self._look_up(wanted[start : start + IDS_PER_REQUEST], size, query)
        return found

    def details(self, market: Market) -> dict[str, Any]:
        listing = self.look_up([market.id]).get(market.id) or self._with_token(market.token_id)
        if listing is None or (listed := listing.market) is None:
            raise SourceError(f"{self._gamma.name} does not list market {to_hex(market.id)}")
        numbers = {
            "liquidity": listing.liquidity,
            "best_bid": listing.quote.bid,
            "best_ask": listing.quote.ask,
        }
        return {
            "question": listed.question,
            "outcomes": list(listed.outcomes),
            "rules": listed.rules,
            "category": listed.category,
            "end": time_text(listed.end),
            "volume": listed.volume,
            "status": listing.reason or "trading",
            **{name: None if number is None else float(number) for name, number in numbers.items()},
        }

    def proposal(self, market_id: bytes) -> str | None:
        """How far a V2 market's resolution has got, once one is proposed. Gamma says so only for V1."""
        rows = _document(self._data, "/v2/resolutions", {"condition_id": to_hex(market_id)}).get("data")
        if not isinstance(rows, list):
            raise SourceError(f"{self._data.name} answered with no list of resolutions")
        # A V2 condition id has 31 bytes, and may come padded.
        condition = to_hex(market_id[:31])
        ours = [
            r
            for r in rows
            if isinstance(r, dict) and str(r.get("condition_id")).lower().startswith(condition)
        ]
        return next(
            (shorten(str(r["status"]), 20) for r in ours if r.get("status") not in _NOTHING_PROPOSED), None
        )

    def book(self, token_id: int) -> BookReply:
        raw = self._clob.get("/book", {"token_id": str(token_id)}, MAX_BOOK_BYTES)
        reply = BookReply(raw.status, raw.body.decode(errors="replace"))
        try:
            reply.quote(token_id)
        except ValueError as error:
            raise SourceError(f"{self._clob.name} answered {error}") from None
        return reply

    def books(self, token_ids: Sequence[int]) -> dict[int, BookReply | SourceError]:
        """Fetched in parallel, so that the prices are as near in time as they can be."""

        def ask(token_id: int) -> BookReply | SourceError:
            try:
                return self.book(token_id)
            except SourceError as error:
                return error

        with ThreadPoolExecutor(BOOKS_AT_ONCE) as pool:
            return dict(zip(token_ids, pool.map(ask, token_ids), strict=True))

    def price_history(
        self, token_id: int, start: int, end: int, step_minutes: int = 60
    ) -> list[tuple[int, float]]:
        """Times and prices, oldest first. The service adds the current price, which is cut if after `end`."""
        query = {"market": str(token_id), "startTs": start, "endTs": end, "fidelity": step_minutes}
        history = _document(self._clob, "/prices-history", query).get("history") or []
        try:
            points = [(number_of(point["t"]), number_of(point["p"])) for point in history]
        except (KeyError, TypeError):
            raise SourceError(f"{self._clob.name} gave a malformed price history") from None
        return sorted(
            (int(time), float(price))
            for time, price in points
            if time is not None and price is not None and start <= time <= end and 0 <= price <= 1
        )

    def _with_token(self, token_id: int) -> Listing | None:
        """A market that is copied to a league's own chain has another id there, but keeps its token."""
        if module_of(position := token_id.to_bytes(32)):
            return self.look_up([position]).get(position)
        page, _ = self._page({"clob_token_ids": str(token_id), "include_tag": "true"})
        return next((each for each in page if each.market and each.market.token_id == token_id), None)

    def _look_up(self, ids: Sequence[bytes], size: int, query: Mapping[str, Any]) -> dict[bytes, Listing]:
        page, _ = self._page({**query, "condition_ids": [to_hex(each[:size]) for each in ids]})
        found = {listing.market.id: listing for listing in page if listing.market}
        if found.keys() - set(ids) and set(ids) - found.keys():
            raise SourceError(f"{self._gamma.name} answered about other markets than those asked for")
        return {each: found[each] for each in ids if each in found}

    def _walk(self, query: Mapping[str, Any]) -> Iterator[Listing]:
        """Follows the pages until one has no cursor. A short or empty page need not be the last."""
        position: dict[str, str] = {}
        cursors = set()
        for _ in range(MAX_PAGES):
            page, cursor = self._page({**query, **position})
            yield from page
            if not cursor:
                return
            if cursor in cursors:
                raise SourceError(f"{self._gamma.name} repeats a page's cursor, so its list would never end")
            cursors.add(cursor)
            position = {"after_cursor": cursor}
        raise SourceError(f"{self._gamma.name} lists more than the limit of {MAX_PAGES:,} pages")

    def _page(self, query: Mapping[str, Any]) -> tuple[list[Listing], str]:
        page = _document(self._gamma, "/markets/keyset", {**query, "limit": PAGE_SIZE})
        if not isinstance(markets := page.get("markets"), list):
            raise SourceError(f"{self._gamma.name} answered with no list of markets")
        cursor = str(page.get("next_cursor") or "")
        if len(cursor) > 4096 or not cursor.isprintable():
            raise SourceError(f"{self._gamma.name} gave a malformed cursor")
        return [read_listing(fields) for fields in markets], cursor


def polymarket_for(
    chain_id: int, gamma_url: str | None, clob_url: str | None, timeout: float = 10
) -> Polymarket | None:
    """The public APIs are the default only on Polygon, where their markets settle."""
    if bool(gamma_url) != bool(clob_url):
        raise BadInput("name both of Polymarket's addresses, Gamma's and the CLOB's, or neither")
    if gamma_url and clob_url:
        return Polymarket(gamma_url, clob_url, timeout=timeout)
    return Polymarket(GAMMA_URL, CLOB_URL, timeout=timeout) if chain_id == POLYGON.chain_id else None


def _filters(ends: tuple[int, int] | None, min_volume: int) -> dict[str, Any]:
    by_end = {"end_date_min": time_text(ends[0]), "end_date_max": time_text(ends[1])} if ends else {}
    return by_end | ({"volume_num_min": min_volume} if min_volume else {})


def _document(endpoint: Endpoint, path: str, query: Mapping[str, Any]) -> dict[str, Any]:
    reply = endpoint.get(path, query)
    if reply.status != 200:
        said = shorten(reply.body[:400].decode(errors="replace"), 120)
        raise SourceError(f"{endpoint.name} refused {path} with HTTP {reply.status}: {said}")
    try:
        document = parse_json(reply.body)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise SourceError(f"{endpoint.name} did not answer {path} with a JSON object")
    return document
