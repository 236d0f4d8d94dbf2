"""The venue of a local league, whose rounds are known in advance: simulated ones, or past ones replayed."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sealcast.contracts.resolver import condition_id
from sealcast.protocol.primitives import Address, keccak, word
from sealcast.protocol.questions import labelled, questions_of
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.times import HOUR
from sealcast.venues.evidence import Reading
from sealcast.venues.http import SourceError
from sealcast.venues.own import OwnMarkets
from sealcast.venues.venue import Candidate, LeagueContext

# The least time from the commit deadline to a market's end. Short, so that at one round's end the next is
# still open.
MARKET_LIFE = HOUR // 2


class ScriptedVenue(OwnMarkets):
    """Each new round takes the next of `rounds`, which gives markets, each with whether it happened.

    A market's price becomes its baseline, and the operator becomes its oracle. Nothing is written to disk.
    """

    reports_outcomes = True

    def __init__(self, rounds: Iterable[Iterable[tuple[Market, bool]]]) -> None:
        super().__init__(archive=None)
        self._rounds, self._appearances = iter(rounds), itertools.count()
        # By deadline, and the count of earlier markets.
        self._offered: dict[tuple[int, int], list[Market]] = {}
        self._markets: dict[bytes, Market] = {}
        self._outcomes: dict[bytes, MarketStatus] = {}

    def candidates(
        self, context: LeagueContext, deadline: int, used: Sequence[Market], *, everything: bool = False
    ) -> list[Candidate]:
        key = (deadline, len(used))
        if is_fresh := key not in self._offered:
            self._offered[key] = self._adopt(list(next(self._rounds, ())), context.league.operator, deadline)
        return [Candidate(each.question, each, is_fresh=is_fresh) for each in self._offered[key]]

    def save(self, markets: Sequence[Market]) -> None:
        return

    def readings(
        self, context: LeagueContext, markets: Sequence[Market], now: int
    ) -> dict[bytes, Reading | SourceError]:
        return {market.id: Reading.of_prior(market.price) for market in self.shown(markets)}

    def outcomes(self, context: LeagueContext) -> dict[bytes, MarketStatus]:
        return self._outcomes

    def rules_texts(self) -> dict[bytes, str]:
        return {market.rules_hash: market.rules for market in list(self._markets.values())}

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        return [self._markets.get(market.id, market) for market in markets]

    def _adopt(self, scripted: Sequence[tuple[Market, bool]], oracle: Address, deadline: int) -> list[Market]:
        """Each appearance of a market gets a condition of its own, since a real market can recur."""
        local, adopted = [], list[Market]()
        for market, happened in scripted:
            question_id = keccak(market.id + word(next(self._appearances)))
            local_id, end = condition_id(oracle, question_id), max(market.end, deadline + MARKET_LIFE)
            local.append(replace(market, id=local_id, end=end, oracle=oracle, question_id=question_id))
            self._outcomes[local_id] = MarketStatus.YES if happened else MarketStatus.NO
        # A question's label depends on its legs' ids.
        for question in questions_of([market for market, _ in scripted]):
            adopted += labelled([local[leg] for leg in question.legs], question.kind, question.title)
        self._markets |= {market.id: market for market in adopted}
        return adopted
