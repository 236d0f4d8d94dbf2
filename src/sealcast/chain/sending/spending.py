"""What a key has spent on gas in the last 24 hours."""

from sealcast.chain.sending.fees import GWEI
from sealcast.support.database import Database, Migrations
from sealcast.support.times import DAY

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
