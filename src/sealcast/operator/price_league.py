"""Creates a price league. Nothing more is ever asked of the key that pays for this."""

from dataclasses import replace

from sealcast.chain.calls import Transactor
from sealcast.contracts.arena import Arena
from sealcast.contracts.factory import Creation
from sealcast.contracts.price_league import CHAINLINK_RESOLVER, PRICE_LEAGUE, PriceLeague, PriceQuestions
from sealcast.protocol.types import LeagueTerms

# In basis points. They suit a coin's hourly changes.
HOURLY_OFFSETS = (-50, -20, 0, 20, 50)
# Chainlink's busy feeds on Polygon write about twice a minute.
MAX_AGE = 600


def create_price_league(
    arena: Arena, payer: Transactor, terms: LeagueTerms, questions: PriceQuestions, max_age: int = MAX_AGE
) -> int:
    """Returns the league's id. The same terms give the same league, so it can be repeated.

    The resolver and the rules in `terms` are ignored.
    """
    resolver = Creation.of(CHAINLINK_RESOLVER, max_age).deploy(arena.rpc, payer)
    arguments = questions.constructor_arguments(arena.address, replace(terms, resolver=resolver))
    return PriceLeague(arena.rpc, Creation.of(PRICE_LEAGUE, *arguments).deploy(arena.rpc, payer)).league_id()
