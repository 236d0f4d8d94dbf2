"""A price league: creating it, and on a chain of its own simulating its feeds."""

from collections.abc import Callable
from dataclasses import replace

from sealcast.chain.calls import Call, Transactor
from sealcast.chain.networks import PRESETS
from sealcast.chain.rpc import Rpc
from sealcast.contracts.arena import Arena
from sealcast.contracts.factory import Creation
from sealcast.contracts.feeds import Feed, check_feed
from sealcast.contracts.price_league import (
    CHAINLINK_RESOLVER,
    PRICE_LEAGUE,
    ChainlinkResolver,
    PriceLeague,
    PriceQuestions,
)
from sealcast.errors import BadInput
from sealcast.history.model import History
from sealcast.league.config import LeagueConfig
from sealcast.league.terms import check_basic_terms
from sealcast.local.feeds import LocalFeed, SimulatedPrices, simulated_prices
from sealcast.protocol.price_legs import PERIODS
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.types import League, LeagueTerms


def create_price_league(config: LeagueConfig, arena: Arena, payer: Transactor, terms: LeagueTerms) -> int:
    """Returns its id. Nothing more is ever asked of `payer`, and the same terms give the same league.

    The resolver and the rules in `terms` are ignored.
    """
    rpc, settings, period = arena.rpc, config.prices, config.schedule.cadence.every
    feeds = [
        _simulated_feed(rpc, payer, name, period) if config.chain.local else real_feed(rpc, name)
        for name in settings.feeds
    ]
    resolver = Creation.of(CHAINLINK_RESOLVER, settings.max_age)
    terms = replace(terms, resolver=resolver.address)
    arguments = PriceQuestions(feeds, settings.offsets, period).constructor_arguments(arena.address, terms)
    league = Creation.of(PRICE_LEAGUE, *arguments)
    if not (config.chain.local or league.is_deployed(rpc)):
        for name, feed in zip(settings.feeds, feeds, strict=True):
            check_feed(rpc, feed, f"[prices] feeds: {name}", settings.max_age)
    resolver.deploy(rpc, payer)
    return PriceLeague(rpc, league.deploy(rpc, payer)).league_id()


def check_price_terms(config: LeagueConfig, rpc: Rpc, history: History) -> None:
    league, settings = history.league, config.prices
    if not history.is_autonomous:
        raise BadInput(f"the config has [prices], but league {league.id} is no price league")
    asked = PriceLeague(rpc, league.operator).questions
    max_age = ChainlinkResolver(rpc, league.terms.resolver).max_age
    if config.chain.local:  # A simulated feed is known only by the name that it was given.
        feeds = [Feed(rpc, feed).description().lower() for feed in asked.feeds]
        named = [_simulated_name(name).lower() for name in settings.feeds]
    else:
        feeds = [feed.lower() for feed in asked.feeds]
        named = [real_feed(rpc, name).lower() for name in settings.feeds]
    wanted = (named, list(settings.offsets), config.schedule.cadence.every, settings.max_age)
    if wanted != (feeds, list(asked.offsets), asked.period, max_age):
        raise BadInput(
            f"league {league.id} was created with other feeds, offsets, max_age or every; a league's terms "
            "never change, so put that back or create another league"
        )
    check_basic_terms(config, league)


def simulated_writes(rpc: Rpc, league: League, max_age: int) -> Callable[[], list[Call]]:
    """Gives the next step of each feed whose price is a third of the way to being stale."""
    prices = SimulatedPrices(rpc, PriceLeague(rpc, league.operator).questions.feeds)
    return lambda: prices.writes(now := rpc.block().time, unless_since=now - max_age // 3)


def real_feed(rpc: Rpc, name: str) -> Address:
    chain_id = rpc.chain_id()
    known = PRESETS[chain_id].feeds if chain_id in PRESETS else {}
    if name.upper() not in known and not name.lower().startswith("0x"):
        advice = f"choose from {', '.join(known)}, or give" if known else "give"
        raise BadInput(
            f"[prices] feeds: {name} is not known on chain {chain_id}: {advice} its proxy's address"
        )
    address = known.get(name.upper()) or parse_address(name, "[prices] feeds: the address")
    if not rpc.code(address):
        raise BadInput(f"[prices] feeds: there is no contract at {address} on chain {chain_id}")
    return address


def _simulated_feed(rpc: Rpc, writer: Transactor, name: str, period: int) -> Address:
    """With enough of a past for the first baseline."""
    last = rpc.block().time // period * period
    times = range(last - PERIODS * period, last + 1, period)
    past = list(zip(times, simulated_prices(None, step=period), strict=False))
    return LocalFeed.deploy(rpc, writer, _simulated_name(name), past).proxy


def _simulated_name(name: str) -> str:
    return f"Simulated {name}"
