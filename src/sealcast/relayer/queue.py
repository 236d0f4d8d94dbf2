"""The durable queue. Finished messages stay in it, as the record of what was accepted and spent."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import Domain
from sealcast.relayer.kinds import KINDS
from sealcast.relayer.messages import Key, Kind, Message, QueueState
from sealcast.support.database import Database, Migrations

_MIGRATIONS: Migrations = [
    [
        "CREATE TABLE arena (chain_id BIGINT NOT NULL, address TEXT NOT NULL)",
        # The agent comes first in the key. Otherwise a new PostgreSQL table scans a round for each look-up.
        """CREATE TABLE messages (
            kind TEXT NOT NULL, scope BIGINT NOT NULL, agent TEXT NOT NULL, deadline BIGINT NOT NULL,
            gas BIGINT NOT NULL, by_wallet BIGINT NOT NULL, budget TEXT NOT NULL, is_newcomer BIGINT NOT NULL,
            accepted_at BIGINT NOT NULL, state TEXT NOT NULL, tries BIGINT NOT NULL, spent BIGINT NOT NULL,
            reason TEXT NOT NULL, queued_at_ms BIGINT NOT NULL, transaction_id TEXT, block BIGINT,
            body TEXT NOT NULL,
            PRIMARY KEY (agent, kind, scope))""",
        """CREATE INDEX messages_waiting ON messages (kind, scope, queued_at_ms, deadline)
            WHERE state = 'queued'""",
        "CREATE INDEX messages_sent ON messages (transaction_id) WHERE state = 'sent'",
        "CREATE INDEX messages_landed ON messages (block) WHERE state = 'landed'",
        """CREATE TABLE budgets (
            budget TEXT PRIMARY KEY, gas BIGINT NOT NULL, newcomer_gas BIGINT NOT NULL,
            newcomers BIGINT NOT NULL)""",
        """CREATE TABLE reasoning (
            round_id BIGINT NOT NULL, agent TEXT NOT NULL, sealed BLOB, plain BLOB,
            PRIMARY KEY (round_id, agent))""",
    ],
    [
        "ALTER TABLE messages ADD COLUMN is_patient BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE messages ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE messages ADD COLUMN send_at BIGINT NOT NULL DEFAULT 0",
        "CREATE INDEX messages_held ON messages (send_at, deadline, gas) WHERE state = 'held'",
        "DROP INDEX messages_waiting",
        """CREATE INDEX messages_waiting ON messages (kind, scope, queued_at_ms, deadline, is_patient)
            WHERE state = 'queued'""",
    ],
    [
        "DROP INDEX messages_waiting",
        "ALTER TABLE messages DROP COLUMN is_patient",
        """CREATE INDEX messages_waiting ON messages (kind, scope, queued_at_ms, deadline)
            WHERE state = 'queued'""",
    ],
]
_COLUMNS = (
    "kind, scope, agent, body, deadline, gas, by_wallet, budget, is_newcomer, accepted_at, state, tries, "
    "spent, reason, sequence, send_at"
)
# Under the oldest SQLite's limit of 999 values in a statement.
_ROWS_PER_INSERT = 55
_AGENTS_PER_QUERY = 500
DEEPEST_REORG = 1024
_ON_ITS_WAY = (QueueState.HELD, QueueState.QUEUED, QueueState.SENT)


@dataclass(frozen=True, slots=True)
class Lane:
    """The messages of one kind that wait for one round, or one league."""

    kind: Kind[Any, Any]
    scope: int
    length: int
    deadline: int
    longest_wait: float  # seconds


@dataclass(slots=True)
class Spending:
    """Gas that is spent, or set aside for messages on their way."""

    gas: int = 0
    newcomer_gas: int = 0
    newcomers: int = 0

    def add(self, message: Message[Any], gas: int) -> None:
        self.gas += gas
        self.newcomer_gas += gas if message.is_newcomer else 0


class Queue:
    def __init__(self, database: Database, domain: Domain) -> None:
        self.database = database
        database.migrate("relayer", _MIGRATIONS)
        with database.transaction():
            if not (found := database.run("SELECT chain_id, address FROM arena")):
                database.run("INSERT INTO arena VALUES (?, ?)", domain.chain_id, domain.contract)
            elif Domain(*found[0]) != domain:
                raise BadInput(
                    f"{database.name} holds the queue of arena {found[0][1]} on chain {found[0][0]}: "
                    "give this arena a database of its own"
                )

    def find(self, keys: Iterable[Key]) -> dict[Key, Message[Any]]:
        found: list[Message[Any]] = []
        for kind, scope, agents in _grouped(keys):
            condition = f"kind = ? AND scope = ? AND agent IN ({_marks(len(agents))})"
            found += self._select(condition, kind.name, scope, *agents)
        return {message.key: message for message in found}

    def put(self, messages: Sequence[Message[Any]]) -> None:
        """Stores them, queued or held. An older row with the same key must first be forgotten."""
        now = time.time_ns() // 1_000_000
        for start in range(0, len(messages), _ROWS_PER_INSERT):
            rows = [(*_row_of(message), now) for message in messages[start : start + _ROWS_PER_INSERT]]
            marks = ", ".join([f"({_marks(len(rows[0]))})"] * len(rows))
            values = [value for row in rows for value in row]
            self.database.run(f"INSERT INTO messages ({_COLUMNS}, queued_at_ms) VALUES {marks}", *values)

    def forget(self, message: Message[Any]) -> None:
        self.database.run(
            "DELETE FROM messages WHERE kind = ? AND scope = ? AND agent = ?",
            *(message.kind.name, message.scope, message.agent),
        )

    def lanes(self) -> list[Lane]:
        """Nearest deadline first."""
        rows = self.database.run(
            "SELECT kind, scope, COUNT(*), MIN(deadline), MIN(queued_at_ms) FROM messages "
            "WHERE state = 'queued' GROUP BY kind, scope ORDER BY 4, 5"
        )
        now = time.time()
        return [
            Lane(KINDS[kind], scope, length, deadline, now - oldest / 1000)
            for kind, scope, length, deadline, oldest in rows
        ]

    def held_for(self, deadline: int) -> int:
        query = "SELECT COUNT(*) FROM messages WHERE state = 'held' AND deadline = ?"
        return int(self.database.run(query, deadline)[0][0])

    def next_draft_time(self) -> int | None:
        found: int | None = self.database.run("SELECT MIN(send_at) FROM messages WHERE state = 'held'")[0][0]
        return found

    def queue_drafts(self, now: int) -> None:
        """Those that are due go to the front of the queue, as if they had waited for ever."""
        with self.database.transaction():
            self.database.run(
                "UPDATE messages SET state = 'queued', queued_at_ms = 1 "
                "WHERE state = 'held' AND send_at <= ?",
                now,
            )

    def agents_with(self, kind: Kind[Any, Any], scope: int) -> set[Address]:
        """Those whose message is on its way, or has landed."""
        query = "SELECT agent FROM messages WHERE kind = ? AND scope = ? AND state != 'failed'"
        return {agent for (agent,) in self.database.run(query, kind.name, scope)}

    def cancel_drafts(self, agents: Set[Address], reason: str) -> None:
        with self.database.transaction():
            held = self.database.run("SELECT kind, scope, agent FROM messages WHERE state = 'held'")
            drafts = self.find((KINDS[kind], scope, agent) for kind, scope, agent in held if agent in agents)
            self.move([*drafts.values()], QueueState.FAILED, reason=reason)

    def front_of(self, lane: Lane, count: int) -> list[Message[Any]]:
        condition = "state = 'queued' AND kind = ? AND scope = ? ORDER BY queued_at_ms LIMIT ?"
        return self._select(condition, lane.kind.name, lane.scope, count)

    def count(self, state: QueueState) -> int:
        # The state is a literal, since the partial indexes are not used for a bound value.
        return int(self.database.run(f"SELECT COUNT(*) FROM messages WHERE state = '{state.value}'")[0][0])

    def gas_on_its_way(self) -> int:
        """What is set aside for the messages that have not ended."""
        query = "SELECT SUM(gas) FROM messages WHERE state = '{}'"
        return sum(int(self.database.run(query.format(state.value))[0][0] or 0) for state in _ON_ITS_WAY)

    def transaction_ids(self) -> set[str]:
        rows = self.database.run("SELECT DISTINCT transaction_id FROM messages WHERE state = 'sent'")
        return {transaction_id for (transaction_id,) in rows}

    def carried_by(self, transaction_id: str) -> list[Message[Any]]:
        return self._select("state = 'sent' AND transaction_id = ?", transaction_id)

    def recently_landed(self) -> list[Message[Any]]:
        newest = self.database.run("SELECT MAX(block) FROM messages WHERE state = 'landed'")[0][0]
        return self._select("state = 'landed' AND block > ?", (newest or 0) - DEEPEST_REORG)

    def move(
        self,
        messages: Sequence[Message[Any]],
        state: QueueState,
        *,
        transaction_id: str | None = None,
        block: int | None = None,
        reason: str = "",
        gas_each: int = 0,
    ) -> None:
        """`gas_each` is each one's share of a mined transaction. Queueing again after one counts as a try."""
        if not messages:
            return
        changes: dict[str, Spending] = defaultdict(Spending)
        for message in messages:
            set_aside = message.gas * ((state in _ON_ITS_WAY) - (message.state in _ON_ITS_WAY))
            changes[message.budget].add(message, gas_each + set_aside)
        was_a_try = gas_each > 0 and state is QueueState.QUEUED
        with self.database.transaction():
            for kind, scope, agents in _grouped(message.key for message in messages):
                self.database.run(
                    "UPDATE messages SET state = ?, transaction_id = ?, block = ?, reason = ?, "
                    "spent = spent + ?, tries = tries + ? "
                    f"WHERE kind = ? AND scope = ? AND agent IN ({_marks(len(agents))})",
                    *(state.value, transaction_id, block, reason, gas_each, int(was_a_try)),
                    *(kind.name, scope, *agents),
                )
            for budget, change in changes.items():
                if change.gas:
                    self.database.run(
                        "UPDATE budgets SET gas = gas + ?, newcomer_gas = newcomer_gas + ? WHERE budget = ?",
                        *(change.gas, change.newcomer_gas, budget),
                    )

    def spending(self, budget: str) -> Spending:
        rows = self.database.run("SELECT gas, newcomer_gas, newcomers FROM budgets WHERE budget = ?", budget)
        return Spending(*rows[0]) if rows else Spending()

    def set_spending(self, budget: str, spending: Spending) -> None:
        self.database.run(
            "INSERT INTO budgets VALUES (?, ?, ?, ?) ON CONFLICT (budget) DO UPDATE SET "
            "gas = excluded.gas, newcomer_gas = excluded.newcomer_gas, newcomers = excluded.newcomers",
            *(budget, spending.gas, spending.newcomer_gas, spending.newcomers),
        )

    def keep_sealed_reasoning(self, items: Iterable[tuple[int, Address, bytes]]) -> None:
        """Never replaces what is there, since the field is not signed."""
        self.database.run_many("INSERT INTO reasoning VALUES (?, ?, ?, NULL) ON CONFLICT DO NOTHING", items)

    def forget_reasoning(self, round_id: int, agent: Address) -> None:
        self.database.run("DELETE FROM reasoning WHERE round_id = ? AND agent = ?", round_id, agent)

    def keep_reasoning(self, round_id: int, agent: Address, text: str) -> None:
        """The caller has checked the text against its hash."""
        self.database.run(
            "INSERT INTO reasoning VALUES (?, ?, NULL, ?) "
            "ON CONFLICT (round_id, agent) DO UPDATE SET sealed = NULL, plain = excluded.plain",
            *(round_id, agent, text.encode()),
        )

    def reasoning_counts(self) -> dict[int, tuple[int, int]]:
        """By round, how many entries have reasoning here, and for how many of those it is plain."""
        # SQLite finds a blob's length without reading it.
        query = "SELECT round_id, COUNT(*), COUNT(length(plain)) FROM reasoning GROUP BY round_id"
        return {round_id: (held, plain) for round_id, held, plain in self.database.run(query)}

    def agents_with_reasoning(self, round_id: int) -> set[Address]:
        return {
            agent
            for (agent,) in self.database.run("SELECT agent FROM reasoning WHERE round_id = ?", round_id)
        }

    def reasoning(self, round_id: int, agent: Address) -> tuple[bytes | None, str | None]:
        """The sealed text and the plain text, where the relayer has them."""
        rows = self.database.run(
            "SELECT sealed, plain FROM reasoning WHERE round_id = ? AND agent = ?", round_id, agent
        )
        sealed, plain = rows[0] if rows else (None, None)
        return sealed, None if plain is None else plain.decode()

    def _select(self, condition: str, *values: object) -> list[Message[Any]]:
        rows = self.database.run(f"SELECT {_COLUMNS} FROM messages WHERE {condition}", *values)
        return [_message_of(row) for row in rows]


def _row_of(m: Message[Any]) -> tuple[object, ...]:
    head = (m.kind.name, m.scope, m.agent, m.kind.to_request(m).model_dump_json(), m.deadline, m.gas)
    flags = (int(m.by_wallet), m.budget, int(m.is_newcomer))
    progress = (m.accepted_at, m.state.value, m.tries, m.spent, m.reason)
    return *head, *flags, *progress, m.sequence, m.send_at


def _message_of(row: Sequence[Any]) -> Message[Any]:
    name, scope, agent, body, deadline, gas, by_wallet, budget, is_newcomer, accepted_at, state, *rest = row
    kind = KINDS[name]
    head = (kind, scope, agent, _content_of(kind, body), deadline, gas)
    tries, spent, reason, sequence, send_at = rest
    progress = (accepted_at, QueueState(state), tries, spent, reason)
    return Message(*head, bool(by_wallet), budget, bool(is_newcomer), *progress, sequence, send_at)


@lru_cache(maxsize=4096)
def _content_of(kind: Kind[Any, Any], body: str) -> object:
    """Cached, since the batcher reads each message twice: to send it, and when its transaction ends."""
    return kind.content_of(kind.request.model_validate_json(body))


def _grouped(keys: Iterable[Key]) -> Iterable[tuple[Kind[Any, Any], int, list[Address]]]:
    groups: dict[tuple[Kind[Any, Any], int], list[Address]] = defaultdict(list)
    for kind, scope, agent in keys:
        groups[kind, scope].append(agent)
    for (kind, scope), agents in groups.items():
        for start in range(0, len(agents), _AGENTS_PER_QUERY):
            yield kind, scope, agents[start : start + _AGENTS_PER_QUERY]


def _marks(count: int) -> str:
    return ", ".join("?" * count)
