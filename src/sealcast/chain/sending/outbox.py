"""One account's unfinished transactions, with every signed attempt at each."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sealcast.chain.calls import Call, Receipt
from sealcast.chain.sending.fees import Fees
from sealcast.protocol.primitives import Address, keccak
from sealcast.support.database import Database, Migrations

_MIGRATIONS: Migrations = [
    [
        """CREATE TABLE transactions (
            id TEXT PRIMARY KEY, account TEXT NOT NULL, nonce BIGINT NOT NULL, recipient TEXT,
            data BLOB NOT NULL, label TEXT NOT NULL, gas BIGINT NOT NULL, deadline BIGINT,
            UNIQUE (account, nonce))""",
        """CREATE TABLE attempts (
            transaction_id TEXT NOT NULL, number BIGINT NOT NULL, signed BLOB NOT NULL,
            max_fee BIGINT NOT NULL, tip BIGINT NOT NULL, cancels TEXT NOT NULL,
            PRIMARY KEY (transaction_id, number))""",
    ],
    [
        # Older rows do not say whether they are repeatable, so they get the safe answer.
        "ALTER TABLE transactions ADD COLUMN repeatable BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE transactions ADD COLUMN errors TEXT NOT NULL DEFAULT ''",
    ],
]


@dataclass(frozen=True, slots=True)
class Attempt:
    signed: bytes
    fees: Fees
    cancels: str = ""  # if set, this attempt is an empty transfer that cancels the call, for this reason

    @property
    def hash(self) -> bytes:
        return keccak(self.signed)


@dataclass(slots=True, eq=False)
class Transaction:
    """A call on its way. Any one of its attempts may be the one that is mined."""

    id: str
    call: Call
    nonce: int
    deadline: int | None  # by the chain's clock; from then on the call is of no use
    attempts: list[Attempt] = field(default_factory=list)
    # The fields below are not stored: after a restart they are read from the chain again.
    receipt: Receipt | None = None  # while it is in a block
    finished: bool = False
    failure: str = ""
    sent_at: float | None = None
    sent_in_block: int = -1
    displaced_at: float | None = None  # when its nonce was first seen spent with no receipt of ours


class Outbox:
    def __init__(self, database: Database, chain_id: int, address: Address) -> None:
        self._database, self.account = database, f"eip155:{chain_id}:{address}"
        database.migrate("sender", _MIGRATIONS)

    def load(self) -> list[Transaction]:
        with self._database.transaction():
            rows = self._database.run(
                "SELECT id, nonce, deadline, recipient, data, label, gas, repeatable, errors "
                "FROM transactions WHERE account = ?",
                self.account,
            )
            transactions = []
            for id_, nonce, deadline, to, data, label, gas, repeatable, errors in rows:
                call = Call(to, data, label, gas, bool(repeatable), tuple(errors.split()))
                transactions.append(Transaction(id_, call, nonce, deadline, self._attempts(id_)))
            return transactions

    def start(
        self, transaction: Transaction, nonce: int, attempt: Attempt, also: Callable[[str], None] | None
    ) -> None:
        """Stores it at this nonce and drops its earlier attempts. `also` writes in the same commit."""
        call = transaction.call
        with self._database.transaction():
            self.remove([transaction])
            self._database.run(
                "INSERT INTO transactions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(transaction.id, self.account, nonce, call.to, call.data, call.label, call.gas),
                *(transaction.deadline, int(call.repeatable), " ".join(call.errors)),
            )
            self._insert(transaction, 0, attempt)
            if also:
                also(transaction.id)
        transaction.nonce, transaction.attempts = nonce, [attempt]

    def add_attempt(self, transaction: Transaction, attempt: Attempt) -> None:
        self._insert(transaction, len(transaction.attempts), attempt)
        transaction.attempts.append(attempt)

    def remove(self, transactions: list[Transaction]) -> None:
        ids = [(transaction.id,) for transaction in transactions]
        with self._database.transaction():
            self._database.run_many("DELETE FROM attempts WHERE transaction_id = ?", ids)
            self._database.run_many("DELETE FROM transactions WHERE id = ?", ids)

    def _insert(self, transaction: Transaction, number: int, attempt: Attempt) -> None:
        self._database.run(
            "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?)",
            *(transaction.id, number, attempt.signed, attempt.fees.max_fee, attempt.fees.tip),
            attempt.cancels,
        )

    def _attempts(self, transaction_id: str) -> list[Attempt]:
        rows = self._database.run(
            "SELECT signed, max_fee, tip, cancels FROM attempts WHERE transaction_id = ? ORDER BY number",
            transaction_id,
        )
        return [Attempt(signed, Fees(max_fee, tip), cancels) for signed, max_fee, tip, cancels in rows]
