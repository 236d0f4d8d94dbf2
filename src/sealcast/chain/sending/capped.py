"""Keeps work that can wait within a daily cap on spending."""

from collections import deque
from collections.abc import Sequence

from sealcast.chain.calls import Call, Receipt
from sealcast.chain.sending.fees import COIN, CannotPay
from sealcast.chain.sending.sender import Sender

# Optional calls stop once this share of a cap is spent, which keeps the rest for work that must be done.
OPTIONAL_SHARE = 0.5


class DailyCapReached(CannotPay):
    def __init__(self, message: str, sent: Sequence[Call]) -> None:
        super().__init__(message)
        self.sent = sent  # the calls that there was still room for


class CappedSender:
    """A `Transactor` for work that can wait. Everything that the key sends counts towards the cap."""

    def __init__(self, sender: Sender, daily_cap: float) -> None:
        self._sender, self._cap = sender, int(daily_cap * COIN)
        self.address = sender.address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        """Sends those that the cap leaves room for. If any is left over, raises `DailyCapReached`."""
        sender = self._sender
        quote = sender.prices.quote()
        spent = sender.ledger.last_day(quote.head.time)
        spent += sum(each.call.gas or 0 for each in sender.unfinished) * quote.price
        allowed, waiting = list[Call](), list[Call]()
        unplanned = deque(calls)
        while unplanned:
            call = sender.sized(unplanned.popleft())
            cost = (call.gas or 0) * quote.price
            if call.split and cost > self._cap > 0:  # Whole, it would wait for ever.
                unplanned.extendleft(reversed(call.split()))
                continue
            fits = spent + cost <= self._cap * (OPTIONAL_SHARE if call.optional else 1)
            (allowed if fits else waiting).append(call)
            spent += cost * fits
        receipts = sender.transact_all(allowed)
        if waiting:
            cap = f"{self._cap / COIN:g} {sender.prices.currency}"
            kept = ", of which half is kept for other work" if waiting[0].optional else ""
            raise DailyCapReached(
                f"{waiting[0].label} has to wait: the daily cap is {cap}{kept}, "
                f"and the last 24 hours took about {spent / COIN:.3g}",
                allowed,
            )
        return receipts
