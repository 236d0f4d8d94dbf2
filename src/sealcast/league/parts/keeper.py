"""Starts a keeper with a key of its own. The operator has one built in, which shares the operator's key."""

from functools import partial

from sealcast.chain.drand import drand_for
from sealcast.chain.sending.capped import CappedSender
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.resolver import Resolver
from sealcast.history.model import RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.keeper.keeper import BaselineSender, Keeper
from sealcast.keeper.price_duties import PriceDuties
from sealcast.keeper.price_reserve import KeepingReserve
from sealcast.league.parts.host import Host
from sealcast.protocol.types import NO_PRICE, MarketStatus
from sealcast.protocol.witness_terms import copies_polygon
from sealcast.support.files import cache_dir
from sealcast.support.times import DAY
from sealcast.venues.rule import QUESTIONS, published_settings


def keeper_part(host: Host, reader: LeagueReader, sender: Sender) -> Keeper:
    history, policy = reader.refresh(), host.config.keeper.policy
    capped = CappedSender(sender, policy.daily_cap_in(host.rpc, history))
    runs_rounds = PriceDuties.of(host.rpc, history)
    terms = history.league.terms
    is_reported = copies_polygon(terms.rules) or published_settings(terms.rules).get("source") == QUESTIONS
    keeper = Keeper(
        reader,
        KeepingReserve(capped, sender, reader.refresh) if runs_rounds else capped,
        drand_for(terms.beacon, host.config.drand.urls),
        policy,
        cache=cache_dir(),
        baseline_sender=BaselineSender(sender),
        may_resolve=partial(_operator_had_turn, Resolver(host.rpc, terms.resolver)) if is_reported else None,
    )
    if history.is_autonomous:
        host.stay_awake_near_deadlines(lambda: [keeper.latest])
    return keeper


def _operator_had_turn(resolver: Resolver, past: RoundHistory, now: int) -> bool:
    """Resolving an expired round drops the markets that the operator has not reported. This keeper cannot
    see whether it is about to, so it waits, but not for ever: the operator may be gone."""
    if not 0 <= now - past.round.schedule.expiry < DAY:
        return True
    markets = zip(past.prices or (), resolver.statuses(past.round.market_ids, "latest"), strict=True)
    return all(price == NO_PRICE or status is not MarketStatus.OPEN for price, status in markets)
