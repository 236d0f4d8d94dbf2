"""What an account has paid for gas in the last day, and a service's cap on that."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sealcast.chain.calls import Call, Receipt
from sealcast.chain.sending.fees import COIN, GWEI, CannotPay
from sealcast.support.database import Database, Migrations
from sealcast.support.times import DAY

if TYPE_CHECKING:
    from sealcast.chain.sending.sender import Sender

KEEPER_DAILY_CAP = 5.0  # in the chain's coin
# Optional calls stop once this share of a cap is spent, which keeps the rest for work that must be done.
OPTIONAL_SHARE = 0.5

_MIGRATIONS: Migrations = [
    [
        "CREATE TABLE payments (account TEXT NOT NULL, paid_at BIGINT NOT NULL, gwei BIGINT NOT NULL)",
        "CREATE INDEX payments_by_time ON payments (account, paid_at)",
    ]
]


class Ledger:
    """Times are the chain's."""

    def __init__(self, database: Database, account: str) -> None:
        self._database, self._account = database, account
        database.migrate("payments", _MIGRATIONS)

    def add(self, wei: int, now: int) -> None:
        self._database.run(
            "DELETE FROM payments WHERE account = ? AND paid_at <= ?", self._account, now - DAY
        )
        self._database.run("INSERT INTO payments VALUES (?, ?, ?)", self._account, now, -(-wei // GWEI))

    def last_day(self, now: int) -> int:
        """Wei, in the 24 hours up to `now`."""
        query = "SELECT SUM(gwei) FROM payments WHERE account = ? AND paid_at > ?"
        return int(self._database.run(query, self._account, now - DAY)[0][0] or 0) * GWEI


class DailyCapReached(CannotPay):
    def __init__(self, message: str, sent: Sequence[Call]) -> None:
        super().__init__(message)
        self.sent = sent  # the calls that there was still room for


class CappedSender:
    """A `Transactor` for work that can wait. Everything that the key sends counts towards the cap."""

    def __init__(self, sender: "Sender", daily_cap: float) -> None:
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
