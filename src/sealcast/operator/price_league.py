"""Creates a price league. Nothing more is ever asked of the key that pays for this."""

from collections.abc import Sequence
from dataclasses import replace

from sealcast.chain.calls import Transactor
from sealcast.contracts.arena import Arena
from sealcast.contracts.factory import Creation
from sealcast.contracts.price_league import CHAINLINK_RESOLVER, PRICE_LEAGUE, PriceLeague, PriceQuestions
from sealcast.protocol.types import LeagueTerms

# In basis points. They suit a coin's hourly changes.
HOURLY_OFFSETS: Sequence[int] = (-50, -20, 0, 20, 50)
# Chainlink's busy feeds on Polygon write about twice a minute.
MAX_AGE = 600


def price_league_creations(
    arena: Arena, terms: LeagueTerms, questions: PriceQuestions, max_age: int = MAX_AGE
) -> tuple[Creation, Creation]:
    """The resolver's and the operator's. The resolver and the rules in `terms` are ignored."""
    resolver = Creation.of(CHAINLINK_RESOLVER, max_age)
    arguments = questions.constructor_arguments(arena.address, replace(terms, resolver=resolver.address))
    return resolver, Creation.of(PRICE_LEAGUE, *arguments)


def create_price_league(
    arena: Arena, payer: Transactor, terms: LeagueTerms, questions: PriceQuestions, max_age: int = MAX_AGE
) -> int:
    """Returns the league's id. The same terms give the same league, so it can be repeated."""
    resolver, operator = price_league_creations(arena, terms, questions, max_age)
    resolver.deploy(arena.rpc, payer)
    return PriceLeague(arena.rpc, operator.deploy(arena.rpc, payer)).league_id()
