"""A price league: creating it, and on a chain of its own simulating its feeds."""

import itertools
import secrets
from dataclasses import replace

from sealcast.chain.calls import Call, Transactor
from sealcast.chain.networks import PRESETS
from sealcast.chain.rpc import Rpc
from sealcast.contracts.arena import Arena
from sealcast.contracts.factory import Creation
from sealcast.contracts.feeds import Feed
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
from sealcast.local.feeds import UNIT, LocalFeed, simulated_prices
from sealcast.protocol.price_legs import PERIODS
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.types import League, LeagueTerms


def create_price_league(config: LeagueConfig, arena: Arena, payer: Transactor, terms: LeagueTerms) -> int:
    """Returns its id. Nothing more is ever asked of `payer`, and the same terms give the same league.

    The resolver and the rules in `terms` are ignored.
    """
    rpc, settings, period = arena.rpc, config.prices, config.schedule.cadence.every
    feeds = [
        _simulated_feed(rpc, payer, name, period) if config.chain.local else _real_feed(rpc, name)
        for name in settings.feeds
    ]
    terms = replace(terms, resolver=Creation.of(CHAINLINK_RESOLVER, settings.max_age).deploy(rpc, payer))
    arguments = PriceQuestions(feeds, settings.offsets, period).constructor_arguments(arena.address, terms)
    return PriceLeague(rpc, Creation.of(PRICE_LEAGUE, *arguments).deploy(rpc, payer)).league_id()


def check_price_terms(config: LeagueConfig, rpc: Rpc, history: History) -> None:
    league, settings = history.league, config.prices
    if not history.is_autonomous:
        raise BadInput(f"the config has [prices], but league {league.id} is no price league")
    asked = PriceLeague(rpc, league.operator).questions
    max_age = ChainlinkResolver(rpc, league.terms.resolver).max_age
    wanted = (len(settings.feeds), list(settings.offsets), config.schedule.cadence.every, settings.max_age)
    if wanted != (len(asked.feeds), list(asked.offsets), asked.period, max_age):
        raise BadInput(
            f"league {league.id} was created with other feeds, offsets, max_age or every; a league's terms "
            "never change, so put that back or create another league"
        )


def simulated_prices_due(rpc: Rpc, league: League, max_age: int) -> list[Call]:
    """The next step of each feed whose price is a third of the way to being stale."""
    writes = []
    for proxy in PriceLeague(rpc, league.operator).questions.feeds:
        latest = Feed(rpc, proxy).latest()
        if (age := rpc.block().time - latest.time) >= max_age // 3:
            walk = simulated_prices(secrets.token_hex(), latest.answer / UNIT, age)
            writes.append(LocalFeed.at(rpc, proxy).write(next(itertools.islice(walk, 1, None))))
    return writes


def _real_feed(rpc: Rpc, name: str) -> Address:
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
    # The addresses that we know come from third parties, and a league's feeds are for good.
    found = Feed(rpc, address).description()
    if name.upper() in known and not found.startswith(f"{name.upper()} /"):
        raise BadInput(
            f"[prices] feeds: {address} calls itself {found!r}: give the address of {name}'s proxy"
        )
    return address


def _simulated_feed(rpc: Rpc, writer: Transactor, name: str, period: int) -> Address:
    """With enough of a past for the first baseline."""
    last = rpc.block().time // period * period
    times = range(last - PERIODS * period, last + 1, period)
    past = list(zip(times, simulated_prices(secrets.token_hex(), step=period), strict=False))
    return LocalFeed.deploy(rpc, writer, f"Simulated {name}", past).proxy
