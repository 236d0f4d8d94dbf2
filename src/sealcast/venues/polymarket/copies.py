"""Polymarket's markets on a league's own chain, where the operator copies their outcomes from Polygon.

A copy's `question_id` is the market's id on Polygon, so the round's hash covers the tie. Its `oracle` is
the one that decides the market on Polygon.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

from sealcast.contracts.resolver import condition_id
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import Address
from sealcast.protocol.questions import labelled, questions_of
from sealcast.protocol.types import Market, MarketStatus
from sealcast.protocol.wire_fields import Hash, HexAddress
from sealcast.support.models import Model
from sealcast.venues.archive import ORIGINS_SHELF, Archive
from sealcast.venues.polymarket.api import Polymarket
from sealcast.venues.polymarket.settlement import Settlement
from sealcast.venues.polymarket.venue import PolymarketVenue
from sealcast.venues.venue import Candidate, LeagueContext, chosen


class Origin(Model):
    """What a V1 market's id on Polygon derives from. So it proves itself, whoever serves it."""

    format: Literal["sealcast-origin"] = "sealcast-origin"
    version: Literal[1] = 1
    oracle: HexAddress
    question_id: Hash


class CopiedPolymarket(PolymarketVenue):
    def __init__(self, api: Polymarket | None, archive: Archive | None, polygon: Settlement) -> None:
        super().__init__(api, archive)
        self.polygon = self._polygon = polygon
        self._origins: dict[bytes, Origin] = {}  # of chosen markets, until they are saved

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        head = cache(self._polygon.head)

        def status(market_id: bytes) -> MarketStatus:
            return self._polygon.statuses([market_id], head().number)[market_id]

        head()  # so that a node which is down costs Polymarket no listing
        originals = [self._as_listed(market) for market in used]
        found = super().candidates(
            replace(context, status=status), deadline, originals, everything=everything
        )
        markets = chosen(found)
        self._origins |= {
            each.id: Origin(oracle=each.oracle, question_id=each.question_id)
            for each in markets
            if any(each.question_id)
        }
        copies = {each.question_id: each for each in copies_of(markets, context.league.operator)}
        return [
            replace(each, market=copies[each.market.id]) if each.market and not each.reason else each
            for each in found
        ]

    def save(self, markets: Sequence[Market]) -> None:
        assert self._archive
        super().save(markets)
        for market in markets:
            if origin := self._origins.get(market.question_id):
                self._archive.save_origin(market.question_id, canonical_json(origin.model_dump(mode="json")))

    def close(self) -> None:
        super().close()
        self._polygon.rpc.close()

    def _as_listed(self, market: Market) -> Market:
        return replace(market, id=market.question_id)


def copies_of(markets: Sequence[Market], operator: Address) -> list[Market]:
    """A question's label depends on its legs' ids, so it is made again."""
    copies = [replace(each, id=condition_id(operator, each.id), question_id=each.id) for each in markets]
    return [
        leg
        for question in questions_of(markets)
        for leg in labelled([copies[index] for index in question.legs], question.kind, question.title)
    ]


def origin_holds(market: Market, archive: Archive) -> bool | None:
    """Whether the oracle that a copy names decides its market on Polygon. None if the archive lacks that."""
    try:
        origin = Origin.model_validate_json(archive.read(ORIGINS_SHELF, market.question_id) or b"")
    except ValueError:
        return None
    if condition_id(origin.oracle, origin.question_id) != market.question_id:
        return None
    return origin.oracle == market.oracle
