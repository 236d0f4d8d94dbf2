"""Picks a round's markets. The same listings, books and league give the same round, in any order."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from sealcast.chain.calls import Reverted
from sealcast.contracts.resolver import module_of
from sealcast.protocol.questions import QuestionKind, labelled, questions_of
from sealcast.protocol.rounds import fit_one_round
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.times import span_text
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.listing import Listing
from sealcast.venues.polymarket.order_books import Quote
from sealcast.venues.rule import MAX_OPTIONS, Rule
from sealcast.venues.venue import (
    ALREADY_USED,
    ROUND_IS_FULL,
    Candidate,
    status_flaw,
)

# A market whose book cannot be read is passed over. More such markets than this mean an outage, and no round.
MAX_UNREADABLE_BOOKS = 3

_log = logging.getLogger(__name__)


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

    failures: list[SourceError] = []
    outage: str | None = None

    def proposal_flaw(market: Market) -> str | None:
        """A market that cannot be checked may have a known outcome, so it is passed over."""
        nonlocal outage
        if not module_of(market.id):
            return None
        if outage is None:
            try:
                return (stage := polymarket.proposal(market.id)) and f"its resolution is {stage}"
            except SourceError as error:
                _log.warning("V2 markets are passed over: %s", error)
                outage = "it cannot be checked for a proposed resolution"
        return outage

    def confirm(market: Market, limits: Rule) -> Market | str:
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
        return _quote_flaw(limits, quote) or proposal_flaw(market) or replace(market, price=float(quote.mid))

    return select(listings, rule, deadline, used, confirm)


def select(
    listings: Sequence[Listing],
    rule: Rule,
    deadline: int,
    used: Sequence[Market] = (),
    confirm: Callable[[Market, Rule], Market | str] = lambda market, limits: market,
) -> list[Candidate]:
    """Judges every listing, highest volume first.

    `confirm` is a costly last check, made only of a market that would be taken. It gives the market, or a
    reason to leave it out under the limits that it is passed.
    """
    listings = sorted(_with_shared_events(listings), key=_rank)
    used_ids, used_events = {market.id for market in used}, {market.event for market in used if market.event}
    if rule.group_events:  # A question's label is not its event's, so that is found by its legs.
        used_events |= {each.market.event for each in listings if each.market and each.market.id in used_ids}
    events: Counter[str] = Counter()
    categories: Counter[str] = Counter()
    taken: list[Market] = []

    def judge(listing: Listing, market: Market) -> Market | str:
        if market.id in used_ids:
            return ALREADY_USED
        if flaw := listing.reason or _flaw(rule, deadline, listing, market):
            return flaw
        if market.event in used_events and not rule.repeat_events:
            return "its event was in an earlier round"
        if market.event and events[market.event] >= rule.per_event:
            return f"its event already has {rule.per_event} in the round"
        if categories[market.category] >= rule.per_category:
            return f"its category already has {rule.per_category} in the round"
        if categories.total() >= rule.markets or (rule.group_events and not fit_one_round([*taken, market])):
            return ROUND_IS_FULL
        return confirm(market, rule)

    def with_siblings(first: Listing, market: Market) -> list[Market]:
        """Most of a choice's options are long shots, so only the first must keep to the limits on price."""
        title = first.event_title or market.event
        any_price, legs = rule.model_copy(update={"min_price": 0, "max_price": 1}), [market]
        for sibling in _sound_siblings(listings, first, any_price, deadline):
            longer = labelled([*legs, sibling], QuestionKind.AT_MOST_ONE_OF, title)
            if len(legs) == MAX_OPTIONS or not fit_one_round([*taken, *longer]):
                break
            if sibling.id not in used_ids and isinstance(confirmed := confirm(sibling, any_price), Market):
                legs.append(confirmed)
        legs.sort(key=lambda leg: (-(leg.price or 0), leg.id))
        grouped = labelled(legs, QuestionKind.AT_MOST_ONE_OF, title)
        return grouped if questions_of(grouped)[0].is_grouped else [market]

    candidates: list[Candidate] = []
    for listing in listings:
        if (market := listing.market) is None:
            candidates.append(listing)
            continue
        if listing.quote.flaw(rule.baseline_max_spread) is None:
            market = replace(market, price=float(listing.quote.mid))
        verdict = judge(listing, market)
        if isinstance(verdict, str):
            candidates.append(Candidate(market.question, market, verdict))
            continue
        legs = with_siblings(listing, verdict) if rule.group_events and listing.siblings else [verdict]
        candidates += [Candidate(leg.question, leg) for leg in legs]
        taken += legs
        used_ids.update(leg.id for leg in legs)
        events[market.event] += 1
        categories[market.category] += 1
    # A sibling that was taken as a leg was also judged by itself.
    grouped_ids = {leg.id for leg in taken} if rule.group_events else set()
    return [
        each for each in candidates if not (each.reason and each.market and each.market.id in grouped_ids)
    ]


def _sound_siblings(listings: Sequence[Listing], first: Listing, rule: Rule, deadline: int) -> list[Market]:
    """The other neg-risk markets of its group that the rule allows, the likeliest first."""
    sound = [
        (-each.quote.mid, each.market.id, each.market)
        for each in listings
        if each.market and each.siblings == first.siblings and each is not first
        if not (each.reason or _flaw(rule, deadline, each, each.market))
    ]
    return [market for *_, market in sorted(sound, key=lambda each: each[:2])]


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
