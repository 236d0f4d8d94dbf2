"""A price league's reserve, which also covers the searches for its baselines' prices."""

from collections.abc import Callable, Sequence

from sealcast.chain.calls import Call, Receipt, Transactor
from sealcast.chain.sending.capped import DailyCapReached
from sealcast.chain.sending.fees import COIN
from sealcast.chain.sending.sender import Sender
from sealcast.contracts.price_league import PriceLeague
from sealcast.history.model import History
from sealcast.keeper.reserve import BASELINE_GAS, FEE_HEADROOM, affordable
from sealcast.protocol.price_legs import PERIODS
from sealcast.protocol.types import RoundState

# Upper bounds on Polygon: a baseline's gas for each feed, and the search for one price.
GAS_PER_FEED, SEARCH_GAS = 200_000, 500_000


class KeepingReserve:
    """A `Transactor` for all but the baselines. It opens no round whose baseline it could not pay for."""

    def __init__(self, transactor: Transactor, sender: Sender, read_league: Callable[[], History]) -> None:
        self._transactor, self._sender, self._read_league = transactor, sender, read_league
        self.address = sender.address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        prices = self._sender.prices
        prices.forget()
        quote = prices.quote()
        reserve = quote.price * self._gas_needed(opens=any(call.label == "open" for call in calls))
        allowed = affordable(self._sender, calls, quote.balance - reserve, quote.price)
        receipts = self._transactor.transact_all(allowed) if allowed else []
        if len(allowed) < len(calls):
            raise DailyCapReached(
                f"{calls[len(allowed)].label} has to wait: {reserve / COIN:.3g} {prices.currency} is kept "
                f"for baselines, so fund {self.address}",
                allowed,
            )
        return receipts

    def _gas_needed(self, opens: bool) -> int:
        history = self._read_league()
        asked = PriceLeague(self._sender.rpc, history.league.operator).questions
        recent = [*history.rounds.values()][-2:]
        owed = sum(past.state(history.time) in (RoundState.OPEN, RoundState.CLOSED) for past in recent)
        gas = FEE_HEADROOM * (owed + opens) * (BASELINE_GAS + len(asked.feeds) * (GAS_PER_FEED + SEARCH_GAS))
        if opens:
            # The prices since the last baseline are searched for as soon as the round is open.
            priced = [past.round.schedule.commit_deadline for past in recent if past.baseline]
            unknown = min(PERIODS, (history.time - max(priced, default=0)) // asked.period)
            gas += unknown * len(asked.feeds) * SEARCH_GAS
        return gas
