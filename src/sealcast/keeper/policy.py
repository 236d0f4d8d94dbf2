"""How much a keeper does, and how much it may spend."""

from dataclasses import dataclass

from sealcast.chain.rpc import Rpc
from sealcast.contracts.price_league import PriceLeague
from sealcast.history.model import History
from sealcast.keeper.price_duties import PriceDuties
from sealcast.support.times import DAY

DAILY_CAP = 5.0  # in the chain's coin
# A price league's keeper pays for whole rounds. This is twice what one feed's round costs at 250 gwei.
CAP_PER_FEED_AND_ROUND = 0.8


@dataclass(frozen=True)
class KeeperPolicy:
    # Puts openings on chain as soon as envelopes open, which costs more gas than waiting to settle them.
    reveal_early: bool = False
    publish_every: int | None = 7 * DAY  # the least time between two publications of one agent; None is never
    publications_per_day: int = 100  # anybody can register addresses, so this bounds what they can cost
    daily_cap: float | None = None  # None is whatever suits the league

    def daily_cap_in(self, rpc: Rpc, history: History) -> float:
        if self.daily_cap is not None:
            return self.daily_cap
        if not PriceDuties.of(rpc, history):
            return DAILY_CAP
        asked = PriceLeague(rpc, history.league.operator).questions
        return DAILY_CAP + CAP_PER_FEED_AND_ROUND * len(asked.feeds) * max(1, DAY / asked.period)
