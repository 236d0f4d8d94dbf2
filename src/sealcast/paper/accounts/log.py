"""The server's log on disk. An entry is there before anybody is told of it."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.paper.accounts.documents import LOG_PAGE
from sealcast.paper.accounts.orders import Entry, Terms, next_head
from sealcast.protocol.primitives import Address
from sealcast.support.database import Database
from sealcast.support.files import check_version

_MIGRATIONS = (
    (
        "CREATE TABLE paper_terms (terms TEXT NOT NULL)",
        "CREATE TABLE paper_log (sequence BIGINT PRIMARY KEY, account TEXT NOT NULL, id TEXT NOT NULL, "
        "line BLOB NOT NULL, head BLOB NOT NULL, UNIQUE (account, id))",
    ),
)


class Stored(NamedTuple):
    sequence: int
    line: bytes
    head: bytes


def settle_terms(database: Database, wanted: Terms) -> Terms:
    """The terms that the log began with, which keep their phases. Any other difference is refused."""
    database.migrate("paper", _MIGRATIONS)
    with database.transaction():
        if not (rows := database.run("SELECT terms FROM paper_terms")):
            database.run("INSERT INTO paper_terms VALUES (?)", wanted.model_dump_json())
            return wanted
    kept = Terms.model_validate_json(rows[0][0])
    check_version(kept.version, wanted.version, database.name)
    old, new = (
        dict(terms) | {"feeds": {coin: feed.address for coin, feed in terms.feeds.items()}}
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
        self._writing = threading.Lock()

    def append(self, entry: Entry) -> Stored:
        """Returns the earlier entry instead, if the account has used that id or the market has settled."""
        stored = Future[Stored]()
        self._queue.append((entry, stored))
        # Whoever gets the lock writes for all who wait, so that one flush of the disk serves many.
        with self._writing:
            if not stored.done():
                self._write([self._queue.popleft() for _ in range(len(self._queue))])
        return stored.result()

    def find(self, account: Address, id_: str) -> Stored | None:
        return self._one("WHERE account = ? AND id = ?", account, id_)

    def at(self, sequence: int) -> Stored | None:
        return self._one("WHERE sequence = ?", sequence)

    def last(self) -> Stored:
        return self._one("ORDER BY sequence DESC LIMIT 1") or Stored(0, b"", self._terms.hash)

    def page(self, after: int) -> list[bytes]:
        query = "SELECT line FROM paper_log WHERE sequence > ? ORDER BY sequence LIMIT ?"
        return [bytes(line) for (line,) in self._database.run(query, after, LOG_PAGE)]

    def lines(self, after: int) -> Iterator[bytes]:
        while page := self.page(after):
            yield from page
            after += len(page)

    def lines_of(self, account: Address, after: int) -> list[bytes]:
        # The || keeps the database from walking the account's whole past instead of the log's short end.
        query = (
            "SELECT line FROM paper_log WHERE sequence > ? AND account || '' = ? ORDER BY sequence LIMIT ?"
        )
        return [bytes(line) for (line,) in self._database.run(query, after, account, LOG_PAGE)]

    def _write(self, batch: list[tuple[Entry, Future[Stored]]]) -> None:
        results = []
        try:
            with self._database.transaction():
                last = self.last()
                for entry, _ in batch:
                    if not (stored := self.find(*entry.key)):
                        line = entry.line()
                        stored = last = Stored(last.sequence + 1, line, next_head(last.head, line))
                        row = (last.sequence, *entry.key, line, last.head)
                        self._database.run("INSERT INTO paper_log VALUES (?, ?, ?, ?, ?)", *row)
                    results.append(stored)
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), stored in zip(batch, results, strict=True):
                future.set_result(stored)

    def _one(self, clause: str, *values: object) -> Stored | None:
        rows = self._database.run(f"SELECT sequence, line, head FROM paper_log {clause}", *values)
        return Stored(rows[0][0], bytes(rows[0][1]), bytes(rows[0][2])) if rows else None
