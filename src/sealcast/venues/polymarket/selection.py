"""Picks a round's markets. The same listings, books and league give the same round, in any order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from sealcast.chain.calls import Reverted
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.times import span_text
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.listing import Listing
from sealcast.venues.polymarket.order_books import Quote
from sealcast.venues.rule import Rule
from sealcast.venues.venue import (
    ALREADY_USED,
    ROUND_IS_FULL,
    Candidate,
    status_flaw,
)

# A market whose book cannot be read is passed over. More such markets than this mean an outage, and no round.
MAX_UNREADABLE_BOOKS = 3


def select_from_polymarket(
    polymarket: Polymarket,
    rule: Rule,
    deadline: int,
    used: Sequence[Market] = (),
    status: Callable[[bytes], MarketStatus] | None = None,
    *,
    everything: bool = False,
) -> list[Candidate]:
    """`status` asks the resolver. With `everything`, Gamma is not asked to filter by end and volume."""
    ends = (deadline + rule.min_horizon, deadline + rule.max_horizon)
    listings = polymarket.listings() if everything else polymarket.listings(ends, rule.min_volume)

    failures = []

    def confirm(market: Market) -> Market | str:
        # Gamma's prices and flags lag, so each choice is checked against the chain and the live book.
        try:
            if status and (flaw := status_flaw(status(market.id))):
                return flaw
            quote = polymarket.book(market.token_id).quote(market.token_id)
        except Reverted:
            return "the league's resolver cannot read it"
        except SourceError as error:
            failures.append(error)
            if len(failures) > MAX_UNREADABLE_BOOKS:
                raise
            return str(error)
        return _quote_flaw(rule, quote) or replace(market, price=float(quote.mid))

    return select(listings, rule, deadline, used, confirm)


def select(
    listings: Sequence[Listing],
    rule: Rule,
    deadline: int,
    used: Sequence[Market] = (),
    confirm: Callable[[Market], Market | str] = lambda market: market,
) -> list[Candidate]:
    """Judges every listing, highest volume first.

    `confirm` is a costly last check, made only of a market that would be taken. It gives the market, or a
    reason to leave it out.
    """
    used_ids = {market.id for market in used}
    used_events = set() if rule.repeat_events else {market.event for market in used if market.event}
    events: Counter[str] = Counter()
    categories: Counter[str] = Counter()

    def judge(listing: Listing, market: Market) -> Market | str:
        if market.id in used_ids:
            return ALREADY_USED
        if flaw := listing.reason or _flaw(rule, deadline, listing, market):
            return flaw
        if market.event in used_events:
            return "its event was in an earlier round"
        if market.event and events[market.event] >= rule.per_event:
            return f"its event already has {rule.per_event} in the round"
        if categories[market.category] >= rule.per_category:
            return f"its category already has {rule.per_category} in the round"
        return ROUND_IS_FULL if categories.total() >= rule.markets else confirm(market)

    candidates: list[Candidate] = []
    for listing in sorted(_with_shared_events(listings), key=_rank):
        if (market := listing.market) is None:
            candidates.append(listing)
            continue
        if listing.quote.flaw(rule.baseline_max_spread) is None:
            market = replace(market, price=float(listing.quote.mid))
        verdict = judge(listing, market)
        if isinstance(verdict, str):
            candidates.append(Candidate(market.question, market, verdict))
            continue
        candidates.append(Candidate(market.question, verdict))
        used_ids.add(market.id)
        events[market.event] += 1
        categories[market.category] += 1
    return candidates


def _flaw(rule: Rule, deadline: int, listing: Listing, market: Market) -> str | None:
    flaws = [_quote_flaw(rule, listing.quote)]
    if listing.starts is not None and listing.starts <= deadline:
        flaws.append("its match or period starts before the deadline")
    if market.end < deadline + rule.min_horizon:
        flaws.append(f"ends sooner than {span_text(rule.min_horizon)} after the deadline")
    if market.end > deadline + rule.max_horizon:
        flaws.append(f"ends later than {span_text(rule.max_horizon)} after the deadline")
    if market.volume < rule.min_volume:
        flaws.append(f"volume is below ${rule.min_volume:,}")
    if market.category in rule.excluded_categories or market.category not in (
        rule.categories or [market.category]
    ):
        flaws.append("its category is not in this league")
    return "; ".join(filter(None, flaws)) or None


def _quote_flaw(rule: Rule, quote: Quote) -> str | None:
    if flaw := quote.flaw(rule.max_spread):
        return flaw
    if not Decimal(str(rule.min_price)) <= quote.mid <= Decimal(str(rule.max_price)):
        return f"price {quote.mid} is outside {rule.min_price:g} to {rule.max_price:g}"
    return None


def _with_shared_events(listings: Sequence[Listing]) -> list[Listing]:
    """Neg-risk siblings get one event label, whichever events Gamma files them under."""
    labels: dict[str, set[str]] = {}
    for listing in listings:
        if listing.market and listing.siblings:
            labels.setdefault(listing.siblings, set()).add(listing.market.event)
    shared = {
        key: min(names, key=lambda name: (name.startswith("0x"), name)) for key, names in labels.items()
    }
    return [
        replace(each, market=replace(each.market, event=shared[each.siblings]))
        if each.market and each.siblings
        else each
        for each in listings
    ]


def _rank(listing: Listing) -> tuple[int, bytes, str]:
    return (
        (-listing.market.volume, listing.market.id, listing.key) if listing.market else (1, b"", listing.key)
    )
