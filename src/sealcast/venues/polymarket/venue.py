"""Polymarket as a venue: markets from its listing, prices from its books, and an audit against both."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sealcast.chain.networks import POLYGON
from sealcast.contracts.resolver import module_of
from sealcast.errors import BadInput
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import NO_PRICE, RESOLVED_EARLY, Market
from sealcast.protocol.witness_terms import copies_polygon
from sealcast.support.times import span_text
from sealcast.venues.archive import Archive, lacks_rules
from sealcast.venues.audit import Baseline, Check, PriceAudit, Verdict, price_text
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.listing import Listing
from sealcast.venues.polymarket.order_books import WIDEST_SPREAD, BookReply
from sealcast.venues.polymarket.selection import select_from_polymarket
from sealcast.venues.rule import POLYMARKET, published_settings
from sealcast.venues.venue import Candidate, LeagueContext, PricePoint, Venue

NO_API = (
    "Polymarket's markets settle on Polygon only: on this chain give a file of your own questions, "
    "or the Gamma and CLOB addresses of a stand-in"
)

# In basis points. Polymarket does not say whether its history holds trades or mid-prices, and a trade can
# lie half the widest spread away from the mid.
HISTORY_TOLERANCE = 500
# An older point of history can confirm a price but not refute it, since the market may have moved.
FRESH_SECONDS = 600
LOOK_BACK_SECONDS = 3600
CLOCK_SKEW = 60

_NOT_ASKED = Check(Verdict.NO_DATA, "Polymarket was not asked")
_log = logging.getLogger(__name__)


def is_polymarkets(market: Market) -> bool:
    """Any one sign is enough, so that an operator cannot avoid the audit by leaving the token out."""
    return bool(market.token_id or module_of(market.id) or market.oracle in POLYGON.polymarket_oracles)


class PolymarketVenue(Venue):
    """With no `api`, as off Polygon, it can still show archived rules and audit the evidence."""

    source = POLYMARKET

    def __init__(self, api: Polymarket | None, archive: Archive | None = None) -> None:
        self._api, self._archive = api, archive

    def holds(self, market: Market) -> bool:
        return is_polymarkets(market)

    def check_usable(self) -> None:
        self._required_api()

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        api = self._required_api()
        return select_from_polymarket(
            api, context.rule, deadline, used, context.status, everything=everything
        )

    def save(self, markets: Sequence[Market]) -> None:
        assert self._archive
        for market in markets:
            self._archive.save_text(market)

    def readings(
        self, context: LeagueContext, markets: Sequence[Market], now: int
    ) -> dict[bytes, Reading | SourceError]:
        books = self._required_api().books([market.token_id for market in markets])
        return {
            market.id: book
            if isinstance(book := books[market.token_id], SourceError)
            else Reading.of_book(book, market.token_id, context.rule.baseline_max_spread, now)
            for market in markets
        }

    def probe(self, markets: Sequence[Market]) -> None:
        if self._api:
            self._api.book(markets[0].token_id)

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        if self._archive:
            markets = self._archive.fill_in(markets)
        if self._api is None:
            return list(markets)
        return _with_prices(self._api, _with_listed_rules(self._api, markets, self._as_listed))

    def history(self, market: Market, start: int, end: int) -> list[PricePoint]:
        return self._required_api().price_history(market.token_id, start, end)

    def details(self, market: Market) -> dict[str, Any]:
        return self._required_api().details(self._as_listed(market))

    def audit(self, baseline: Baseline, markets: Sequence[Market]) -> list[PriceAudit]:
        is_copy = copies_polygon(baseline.league_rules)
        listed_as = {market.id: market.question_id if is_copy else market.id for market in markets}
        listings = self._listings(list(listed_as.values()))
        max_spread = published_max_spread(baseline.league_rules)
        return [
            PriceAudit(
                market,
                baseline.prices[market.id],
                evidence=baseline.against_evidence(market, partial(_from_book, baseline, market, max_spread)),
                history=self._against_history(baseline, market),
                listing=listings
                if isinstance(listings, Check)
                else _against_listing(
                    replace(market, id=listed_as[market.id]), listings.get(listed_as[market.id])
                ),
            )
            for market in markets
        ]

    def close(self) -> None:
        if self._api:
            self._api.close()

    def _as_listed(self, market: Market) -> Market:
        """With the id by which Polymarket knows it."""
        return market

    def _required_api(self) -> Polymarket:
        if self._api is None:
            raise BadInput(NO_API)
        return self._api

    def _listings(self, market_ids: Sequence[bytes]) -> dict[bytes, Listing] | Check:
        if self._api is None:
            return _NOT_ASKED
        try:
            return self._api.look_up(market_ids)
        except SourceError as error:
            return Check(Verdict.NO_DATA, str(error))

    def _against_history(self, baseline: Baseline, market: Market) -> Check:
        price, deadline = baseline.prices[market.id], baseline.round.schedule.commit_deadline
        if self._api is None or not market.token_id:
            return _NOT_ASKED
        if price == RESOLVED_EARLY:
            return Check(Verdict.NO_DATA, "it had resolved by the baseline")
        try:
            points = self._api.price_history(market.token_id, deadline - LOOK_BACK_SECONDS, deadline, 1)
        except SourceError as error:
            return Check(Verdict.NO_DATA, str(error))
        # For a resolved market the service can put the payout, 0 or 1, into any window that is asked for.
        if not (traded := [(time, value) for time, value in points if 0 < value < 1]):
            return Check(Verdict.NO_DATA, "Polymarket has no price for the hour before the deadline")
        time, value = traded[-1]
        seen = f"Polymarket had {value:g}, {span_text(deadline - time)} before the deadline"
        if price == NO_PRICE:
            return Check(Verdict.NO_DATA, f"dropped, though {seen}")
        if abs(to_basis_points(value) - price) <= HISTORY_TOLERANCE:
            return Check(Verdict.AGREES, seen)
        verdict = Verdict.DIFFERS if deadline - time <= FRESH_SECONDS else Verdict.NO_DATA
        return Check(verdict, f"posted {price_text(price)}, but {seen}")


def _with_listed_rules(
    api: Polymarket, markets: Sequence[Market], as_listed: Callable[[Market], Market]
) -> Sequence[Market]:
    """Polymarket can reword a market's rules, so only a text with the hash that is on chain is taken."""
    if not (wanted := [as_listed(market).id for market in markets if lacks_rules(market)]):
        return markets
    try:
        listed = [listing.market for listing in api.look_up(wanted).values()]
    except SourceError as error:
        _log.warning("no rules: %s", error)
        return markets
    texts = {market.rules_hash: market.rules for market in listed if market}
    return [replace(market, rules=market.rules or texts.get(market.rules_hash, "")) for market in markets]


def _with_prices(api: Polymarket, markets: Sequence[Market]) -> list[Market]:
    """A market whose book cannot be read loses its price, so that an old one is never shown as current."""
    books = api.books([market.token_id for market in markets])
    if failure := next((each for each in books.values() if isinstance(each, SourceError)), None):
        _log.warning("no price: %s", failure)
    return [replace(market, price=_mid(market, books[market.token_id])) for market in markets]


def _mid(market: Market, book: BookReply | SourceError) -> float | None:
    if isinstance(book, SourceError):
        return None
    quote = book.quote(market.token_id)
    return None if quote.flaw(WIDEST_SPREAD) else float(quote.mid)


def published_max_spread(league_rules: str) -> float:
    """Read alone, so that a rule of a later version, or with a fault elsewhere, does not stop an audit."""
    spread = published_settings(league_rules).get("baseline_max_spread")
    return spread if isinstance(spread, int | float) and 0 <= spread <= 1 else WIDEST_SPREAD


def _from_book(baseline: Baseline, market: Market, max_spread: float, claimed: Reading) -> Reading | Check:
    """The price in the evidence is only the operator's claim: the raw book beside it decides."""
    price = baseline.prices[market.id]
    if claimed.reply is None:
        if price == NO_PRICE:
            return Check(Verdict.NO_DATA, f"dropped with no book to show for it: {claimed.reason}")
        return Check(Verdict.DIFFERS, f"posted {price_text(price)} with no book to show for it")
    try:
        book_time = claimed.reply.quote(market.token_id).time
    except ValueError as error:
        return Check(Verdict.DIFFERS, f"the evidence holds {error}")
    if book_time is not None and book_time > baseline.round.schedule.baseline_deadline + CLOCK_SKEW:
        return Check(Verdict.DIFFERS, "the book is dated after the baseline window")
    return Reading.of_book(claimed.reply, market.token_id, max_spread, claimed.time)


def _against_listing(market: Market, listing: Listing | None) -> Check:
    if listing is None or (listed := listing.market) is None:
        # How Gamma finds a V2 market by id is not documented, so not finding one proves nothing.
        verdict = Verdict.NO_DATA if module_of(market.id) else Verdict.DIFFERS
        return Check(verdict, "Polymarket does not list it")
    if listed.token_id != market.token_id:
        return Check(Verdict.DIFFERS, "its token is not that of this market's first outcome")
    if (listed.question, listed.outcomes) != (market.question, market.outcomes):
        return Check(Verdict.DIFFERS, f"Polymarket asks: {listed.question} ({' / '.join(listed.outcomes)})")
    return Check(Verdict.AGREES)
