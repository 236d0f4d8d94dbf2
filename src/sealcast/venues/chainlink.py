"""What agents are shown of a price league's questions: the feed's recent prices, and the baseline so far.

This is no `Venue`, since nobody chooses a price league's markets or reads its prices: its contract does.
"""

from collections.abc import Sequence
from dataclasses import replace

from sealcast.chain.rpc import Rpc
from sealcast.contracts.feeds import Feed
from sealcast.contracts.price_league import ChainlinkResolver
from sealcast.protocol.price_legs import PERIODS, Leg, Moment, random_walk
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, Market

HISTORY_PERIODS = 48
_KEPT_PRICES = 4096


class RecentPrices:
    def __init__(self, rpc: Rpc, resolver: Address) -> None:
        self._rpc, self._resolver = rpc, ChainlinkResolver(rpc, resolver)
        self._known: dict[Moment, int] = {}

    def shown(self, markets: Sequence[Market]) -> list[Market]:
        """Each price is the random walk's chance from the periods that have ended. The baseline adds one."""
        now, legs = self._rpc.block().time, [Leg.of(market.id) for market in markets]
        seen = {feed: self._seen(leg, now) for feed, leg in {leg.feed: leg for leg in legs}.items()}
        filled = []
        for market, leg in zip(markets, legs, strict=True):
            prices, history = seen[leg.feed]
            chance = random_walk(leg.offset, prices[: PERIODS + 1])
            filled.append(
                replace(market, price=chance / CERTAIN if chance <= CERTAIN else None, history=history)
            )
        return filled

    def _seen(self, leg: Leg, now: int) -> tuple[list[int], tuple[tuple[int, float], ...]]:
        """The feed's integers, newest first, and its prices as people write them, oldest first."""
        moments = [moment for moment in leg.looking_back(HISTORY_PERIODS) if moment.time < now]
        known = self._known if len(self._known) < _KEPT_PRICES else {}
        wanted = [moment for moment in moments if not known.get(moment)]
        self._known = known = known | dict(zip(wanted, self._resolver.prices(wanted), strict=True))
        feed = Feed(self._rpc, leg.feed)
        answers = {moment.time: known[moment] for moment in moments}
        if (latest := feed.latest()).time <= leg.start:
            answers[latest.time] = latest.answer
        scale = 10 ** feed.decimals()
        history = tuple((time, answer / scale) for time, answer in sorted(answers.items()) if answer > 0)
        return [known[moment] for moment in moments], history
