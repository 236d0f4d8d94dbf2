"""Checks that Polymarket answers in the shapes that we parse, and that Polygon agrees with it."""

import time
from collections import Counter
from collections.abc import Callable
from decimal import Decimal

from sealcast.chain.networks import POLYGON
from sealcast.contracts.resolver import module_of
from sealcast.league.config import LeagueConfig
from sealcast.league.doctor.checks import OUR_MISTAKE, Checks, Fault, Weight
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.text import count_of, shorten
from sealcast.support.times import DAY
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.listing import Listing
from sealcast.venues.polymarket.order_books import WIDEST_SPREAD
from sealcast.venues.polymarket.selection import select
from sealcast.venues.polymarket.settlement import Settlement
from sealcast.venues.venue import chosen, commonest_reasons

MARKETS_TRIED = 3  # of each settlement system, until one passes
OUTCOMES_COMPARED = 10  # of each
RESOLVED_WITHIN = 14 * DAY
PRICE_GAP = Decimal("0.15")  # Gamma's prices lag the book's.
_REMEDY = f"Check that this machine can reach Polymarket, or the URLs under [polymarket]. {OUR_MISTAKE}"


class PolymarketChecks:
    def __init__(self, config: LeagueConfig, api: Polymarket, *, is_new: bool) -> None:
        self._api, self._rule, self._is_new, self.checks = api, config.selection.rule, is_new, Checks()
        self._now = int(time.time())
        self._deadline = config.schedule.cadence.next_deadline(self._now) or self._now
        self._listings: list[Listing] = []
        self._answers = False

    def examine(self) -> None:
        self._answers = self._run("listing", self._listing, _REMEDY)
        if not self._listings or not self._answers:
            return
        self._run("book", lambda: self._in_each_system(self._book), _REMEDY)
        self._run("history", lambda: self._in_each_system(self._history), _REMEDY, Weight.WARNS)
        if v2 := self._busiest(is_v2=True):
            self._run("proposals", lambda: self._proposals(v2[0]), _REMEDY, Weight.WARNS)
        newer = "Upgrade Sealcast, or send this report with a bug report."
        self._run("oracles", self._oracles, f"Such markets show an unknown oracle. {newer}", Weight.WARNS)
        self._run("modules", self._modules, f"The league can ask only the others. {newer}", Weight.WARNS)
        if self._is_new:
            loosen = "Loosen [selection] now, since it can never change: see `sealcast markets --no-chain`."
            self._run("first round", self._first_round, loosen)

    def compare_outcomes(self, polygon: Settlement) -> None:
        if self._answers:
            self._run("outcomes", lambda: self._outcomes(polygon), f"Try another node. {OUR_MISTAKE}")

    def _run(self, name: str, look: Callable[[], str], remedy: str, weight: Weight | None = None) -> bool:
        return self.checks.run(f"Polymarket: {name}", look, remedy, weight)

    def _listing(self) -> str:
        rule = self._rule
        ends = (self._deadline + rule.min_horizon, self._deadline + rule.max_horizon)
        self._listings = self._api.listings(ends, rule.min_volume)
        if not self._listings:
            remedy = f"If the league is not created yet, loosen [selection]. {OUR_MISTAKE}"
            raise Fault("it lists no market with the rule's ends and volume", remedy, Weight.WARNS)
        unread = Counter(each.reason for each in self._listings if not (each.market or each.is_elsewhere))
        said = f"{count_of(len(self._listings), 'market')} listed, of which {unread.total():,} cannot be read"
        said += "".join(f" ({count:,}: {reason})" for reason, count in unread.most_common(1))
        if 2 * unread.total() > len(self._listings):
            raise Fault(said)
        if not (self._busiest(is_v2=False) or self._busiest(is_v2=True)):
            raise Fault(f"{said}, and none is trading with a bid, an ask and a volume")
        return said

    def _busiest(self, *, is_v2: bool) -> list[Listing]:
        trading = (each for each in self._listings if not (each.reason or each.quote.flaw(WIDEST_SPREAD)))
        ours = (each for each in trading if each.volume and _is_v2(each) == is_v2)
        return sorted(ours, key=lambda each: -each.volume)[:MARKETS_TRIED]

    def _in_each_system(self, look: Callable[[Listing, Market], str]) -> str:
        """One market can be odd, so a system fails only if each that is tried does."""
        found = []
        for is_v2 in (False, True):
            tried = self._busiest(is_v2=is_v2)
            for listing in tried:
                assert listing.market
                about = f"{'V2' if is_v2 else 'V1'} market {shorten(listing.key, 20)}"
                try:
                    found.append(f"{about} {look(listing, listing.market)}")
                    break
                except Fault as fault:
                    if listing is tried[-1]:
                        raise Fault(f"{about} {fault}") from None
        return "; ".join(found)

    def _book(self, listing: Listing, market: Market) -> str:
        quote = self._api.book(market.token_id).quote(market.token_id)
        if flaw := quote.flaw(WIDEST_SPREAD):
            raise Fault(f"is listed with a bid and an ask, but its book has no price: {flaw}")
        if abs(quote.mid - listing.quote.mid) > PRICE_GAP:
            raise Fault(f"is listed at {listing.quote.mid}, but its book is at {quote.mid}")
        return f"is at {quote.mid}"

    def _history(self, _: Listing, market: Market) -> str:
        if not (points := self._api.price_history(market.token_id, self._now - DAY, self._now)):
            raise Fault("has no price that can be read in the last day")
        return f"has {count_of(len(points), 'price')} in the last day"

    def _proposals(self, listing: Listing) -> str:
        assert listing.market
        stage = self._api.proposal(listing.market.id) or "not proposed"
        return f"the resolution of V2 market {shorten(listing.key, 20)} is {stage}"

    def _oracles(self) -> str:
        markets = [each.market for each in self._listings if each.market and not _is_v2(each)]
        others = Counter(each.oracle for each in markets if each.oracle not in POLYGON.polymarket_oracles)
        said = (
            f"{others.total():,} of {count_of(len(markets), 'V1 market')} have an oracle that we do not know"
        )
        said += "".join(f", such as {oracle}" for oracle, _ in others.most_common(1))
        if 2 * others.total() > len(markets):
            raise Fault(said)
        return said

    def _modules(self) -> str:
        total = sum(each.volume for each in self._listings)
        elsewhere = sum(each.volume for each in self._listings if each.is_elsewhere)
        said = f"{elsewhere / total:.0%} of the listed ${total:,} is in modules that we cannot resolve"
        if 2 * elsewhere > total:
            raise Fault(said)
        return said

    def _first_round(self) -> str:
        candidates = select(self._listings, self._rule, self._deadline)
        said = (
            f"{count_of(len(chosen(candidates)), 'market')} would qualify, of {self._rule.min_markets} needed"
        )
        if len(chosen(candidates)) < self._rule.min_markets:
            raise Fault(f"{said} ({commonest_reasons(candidates)})")
        return said

    def _outcomes(self, polygon: Settlement) -> str:
        closed = self._api.some_closed((self._now - RESOLVED_WITHIN, self._now), self._rule.min_volume)
        listed: dict[bytes, MarketStatus] = {}
        for is_v2 in (False, True):
            paid = [(e.market, e.payout) for e in closed if e.market and e.payout and _is_v2(e) == is_v2]
            # Which of two teams is the first outcome is less certain than which of Yes and No.
            paid.sort(key=lambda each: each[0].outcomes[0] == "Yes")
            half = OUTCOMES_COMPARED // 2
            listed |= {market.id: payout for market, payout in paid[:half] + paid[-half:]}
        statuses = polygon.statuses(list(listed), polygon.head().number)
        # A market can close before it pays out.
        compared = [each for each in listed if statuses[each] is not MarketStatus.OPEN]
        for market_id in compared:
            if statuses[market_id] is not listed[market_id]:
                said = f"market {to_hex(market_id)} is listed as {listed[market_id].name}"
                raise Fault(f"{said}, but is {statuses[market_id].name} on chain")
        for is_v2 in (False, True):
            ids = [each for each in listed if bool(module_of(each)) == is_v2]
            if len(ids) >= MARKETS_TRIED and not set(ids) & set(compared):
                raise Fault(f"{len(ids)} {'V2' if is_v2 else 'V1'} markets have paid out, but none on chain")
        if not compared:
            raise Fault("it lists no market that paid out lately, to compare", OUR_MISTAKE, Weight.WARNS)
        return f"the chain agrees on {count_of(len(compared), 'resolved market')}"


def _is_v2(listing: Listing) -> bool:
    return bool(listing.market and module_of(listing.market.id))
