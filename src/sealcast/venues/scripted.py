"""The venue of a local league, whose rounds are known in advance: simulated ones, or past ones replayed."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sealcast.contracts.resolver import condition_id
from sealcast.protocol.primitives import Address, keccak, word
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.times import HOUR
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.own import OwnMarkets
from sealcast.venues.venue import Candidate, LeagueContext

# From the commit deadline to a market's end. Short, so that at one round's end the next is still open.
MARKET_LIFE = HOUR // 2


class ScriptedVenue(OwnMarkets):
    """Each new deadline takes the next of `rounds`, which gives markets, each with whether it happened.

    A market's price becomes its baseline, and the operator becomes its oracle. Nothing is written to disk.
    """

    reports_outcomes = True

    def __init__(self, rounds: Iterable[Iterable[tuple[Market, bool]]]) -> None:
        super().__init__(archive=None)
        self._rounds, self._appearances = iter(rounds), itertools.count()
        self._offered: dict[int, list[Market]] = {}  # by deadline
        self._markets: dict[bytes, Market] = {}
        self._outcomes: dict[bytes, MarketStatus] = {}

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        if is_fresh := deadline not in self._offered:
            self._offered[deadline] = [
                self._adopt(market, happened, context.league.operator, deadline)
                for market, happened in next(self._rounds, ())
            ]
        return [Candidate(each.question, each, is_fresh=is_fresh) for each in self._offered[deadline]]

    def save(self, markets: Sequence[Market]) -> None:
        return

    def readings(
        self, context: LeagueContext, markets: Sequence[Market], now: int
    ) -> dict[bytes, Reading | SourceError]:
        return {market.id: Reading.of_prior(market.price) for market in self.shown(markets)}

    def outcomes(self, context: LeagueContext) -> dict[bytes, MarketStatus]:
        return self._outcomes

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        return [self._markets.get(market.id, market) for market in markets]

    def _adopt(self, market: Market, happened: bool, oracle: Address, deadline: int) -> Market:
        """Each appearance of a market gets a condition of its own, since a real market can recur."""
        question_id = keccak(market.id + word(next(self._appearances)))
        local_id, end = condition_id(oracle, question_id), deadline + MARKET_LIFE
        self._markets[local_id] = replace(
            market, id=local_id, end=end, oracle=oracle, question_id=question_id
        )
        self._outcomes[local_id] = MarketStatus.YES if happened else MarketStatus.NO
        return self._markets[local_id]
