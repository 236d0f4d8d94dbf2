"""The venue that a league's config describes."""

from sealcast.chain.networks import POLYGON
from sealcast.chain.rpc import Rpc
from sealcast.league.config import LeagueConfig
from sealcast.operator.round_steps import price_timeout
from sealcast.venues.archive import Archive
from sealcast.venues.mixed import MixedVenue, open_venue
from sealcast.venues.own import OwnMarkets
from sealcast.venues.polymarket.api import polymarket_for
from sealcast.venues.polymarket.copies import CopiedPolymarket
from sealcast.venues.polymarket.settlement import PUBLIC_NODES, Settlement
from sealcast.venues.venue import Venue


def venue_of(config: LeagueConfig, chain_id: int, baseline_window: int, archive: Archive | None) -> Venue:
    settles_on = POLYGON.chain_id if config.copies_polygon else chain_id
    api = polymarket_for(settles_on, *config.polymarket.urls, price_timeout(baseline_window))
    if not config.copies_polygon:
        return open_venue(api, archive, config.league.questions, config.league.columns)
    node = Rpc(config.witness.named_nodes or PUBLIC_NODES, timeout=10, attempts=2)
    copies = CopiedPolymarket(api, archive, Settlement(node))
    return MixedVenue([copies, OwnMarkets(archive)], main=copies)
