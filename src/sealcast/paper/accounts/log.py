"""The server's log on disk. An entry is there before anybody is told of it."""

from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.paper.accounts.documents import LOG_PAGE
from sealcast.paper.accounts.orders import Entry, Order, Terms, next_head
from sealcast.protocol.primitives import Address
from sealcast.support.database import Database
from sealcast.support.files import MEGABYTE
from sealcast.support.problems import Problem

# The board lists every account, and must stay small enough for a verifier to fetch.
MAX_ACCOUNTS = 10_000

_MIGRATIONS = (
    (
        "CREATE TABLE paper_terms (terms TEXT NOT NULL)",
        "CREATE TABLE paper_log (sequence BIGINT PRIMARY KEY, account TEXT NOT NULL, id TEXT NOT NULL, "
        "line BLOB NOT NULL, head BLOB NOT NULL, UNIQUE (account, id))",
    ),
)
_STORED = "sequence, line, head"
_WRITTEN_AT_ONCE, _READ_AT_ONCE = 200, 500
_PAGE_BYTES = 4 * MEGABYTE


class Stored(NamedTuple):
    sequence: int
    line: bytes
    head: bytes


def has_terms(database: Database) -> bool:
    database.migrate("paper", _MIGRATIONS)
    return bool(database.run("SELECT 1 FROM paper_terms"))


def settle_terms(database: Database, wanted: Terms) -> Terms:
    """The terms that the log began with, which keep their version and phases. Nothing else may differ."""
    database.migrate("paper", _MIGRATIONS)
    with database.transaction():
        if not (rows := database.run("SELECT terms FROM paper_terms")):
            database.run("INSERT INTO paper_terms VALUES (?)", wanted.model_dump_json())
            return wanted
    kept = Terms.model_validate_json(rows[0][0])
    kept.check_known(database.name)
    old, new = (
        dict(terms) | {"version": 0, "feeds": {coin: feed.address for coin, feed in terms.feeds.items()}}
        for terms in (kept, wanted)
    )
    for name, value in old.items():
        if new[name] != value:
            raise BadInput(
                f"the accounts in {database.name} began with {name} {value}, which can never change: keep "
                "that, or start new accounts with another key and another database"
            )
    return kept


class Log:
    """Safe to share between threads."""

    def __init__(self, database: Database, terms: Terms) -> None:
        self._database, self._terms = database, terms
        self._queue: deque[tuple[Entry, Future[Stored]]] = deque()
        self._writer = ThreadPoolExecutor(1, "paper log")
        # The replay's accounts would not do: it knows none at a restart, and none that await an anchor.
        owners = database.run("SELECT DISTINCT account FROM paper_log")
        self._accounts = {owner for (owner,) in owners if owner.startswith("0x")}

    def close(self) -> None:
        self._writer.shutdown()

    def append(self, entry: Entry) -> Future[Stored]:
        """Gives the earlier entry instead, if one has the same key. Refuses an account past the limit."""
        stored = Future[Stored]()
        stored.set_running_or_notify_cancel()  # so that a caller who gives up cannot cancel it
        self._queue.append((entry, stored))
        self._writer.submit(self._flush)
        return stored

    def find(self, account: Address, id_: str) -> Stored | None:
        return self._one("WHERE account = ? AND id = ?", account, id_)

    def at(self, sequence: int) -> Stored | None:
        return self._one("WHERE sequence = ?", sequence)

    def last(self) -> Stored:
        return self._one("ORDER BY sequence DESC LIMIT 1") or Stored(0, b"", self._terms.hash)

    def page(self, after: int) -> list[bytes]:
        """Long reasons make it shorter, so that no request takes much memory."""
        page, size = [], 0
        for line in islice(self.lines(after), LOG_PAGE):
            page.append(line)
            if (size := size + len(line)) > _PAGE_BYTES:
                break
        return page

    def lines(self, after: int) -> Iterator[bytes]:
        query = "SELECT sequence, line FROM paper_log WHERE sequence > ? ORDER BY sequence LIMIT ?"
        while rows := self._database.run(query, after, _READ_AT_ONCE):
            yield from (line for _, line in rows)
            after = rows[-1][0]

    def lines_of(self, account: Address, after: int) -> list[bytes]:
        # The || keeps the database from walking the account's whole past instead of the log's short end.
        query = (
            "SELECT line FROM paper_log WHERE sequence > ? AND account || '' = ? ORDER BY sequence LIMIT ?"
        )
        return [line for (line,) in self._database.run(query, after, account, LOG_PAGE)]

    def orders_at(self, sequences: Collection[int]) -> dict[int, Order]:
        query = f"SELECT sequence, line FROM paper_log WHERE sequence IN ({', '.join('?' * len(sequences))})"
        rows = self._database.run(query, *sequences) if sequences else []
        return {place: order for place, line in rows if (order := Entry.model_validate_json(line).order)}

    def _flush(self) -> None:
        """Writes what has gathered since the last time, so that one flush of the disk serves many orders."""
        batch = [self._queue.popleft() for _ in range(min(len(self._queue), _WRITTEN_AT_ONCE))]
        try:
            known = self._write([entry for entry, _ in batch]) if batch else {}
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for entry, future in batch:
                if stored := known.get(entry.key):
                    future.set_result(stored)
                else:
                    full = f"the server has reached its limit of {MAX_ACCOUNTS:,} accounts"
                    future.set_exception(Problem("not-allowed", full))

    def _write(self, entries: list[Entry]) -> dict[tuple[str, str], Stored]:
        """The result lacks the orders of accounts that there is no room for."""
        opened: set[Address] = set()
        keys = [part for entry in entries for part in entry.key]
        matches = " OR ".join(["(account = ? AND id = ?)"] * len(entries))
        with self._database.transaction():
            found = self._database.run(f"SELECT account, id, {_STORED} FROM paper_log WHERE {matches}", *keys)
            known = {(account, id_): Stored(*rest) for account, id_, *rest in found}
            last, rows = self.last(), []
            for entry in entries:
                if entry.order and entry.order.account not in self._accounts:
                    if len(self._accounts) + len(opened) < MAX_ACCOUNTS:
                        opened.add(entry.order.account)
                    elif entry.order.account not in opened:
                        continue
                if entry.key not in known:
                    line = entry.line()
                    known[entry.key] = last = Stored(last.sequence + 1, line, next_head(last.head, line))
                    rows.append((*entry.key, *last))
            if rows:
                places = ", ".join(["(?, ?, ?, ?, ?)"] * len(rows))
                statement = f"INSERT INTO paper_log (account, id, {_STORED}) VALUES {places}"
                self._database.run(statement, *chain.from_iterable(rows))
        self._accounts |= opened
        return known

    def _one(self, clause: str, *values: object) -> Stored | None:
        rows = self._database.run(f"SELECT {_STORED} FROM paper_log {clause}", *values)
        return Stored(*rows[0]) if rows else None
