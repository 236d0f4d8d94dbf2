"""One durable connection to SQLite or PostgreSQL, for SQL that both understand."""

import fcntl
import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from sealcast.errors import BadInput, SealcastError

Row = tuple[Any, ...]
# The statements that lead to each version of a schema, from version 1 on. Add steps; never edit one.
Migrations = Sequence[Sequence[str]]

_BUSY_SECONDS = 30
# A commit returns only once it is on disk. A client that vanishes loses its locks within half a minute.
_POSTGRES_SETTINGS = {
    "synchronous_commit": "on",
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "idle_in_transaction_session_timeout": "30s",
    "statement_timeout": "60s",
}


class DatabaseUnavailable(SealcastError):
    """The database failed. A transaction that was being committed may or may not have been."""


class UnusableDatabase(BadInput):
    """Its file cannot be opened."""


def open_database(location: Path | str | None) -> "Database":
    """A PostgreSQL URL, the path of an SQLite file, or None for one that lives in memory."""
    if isinstance(location, str) and "://" in location:
        if not location.startswith(("postgresql://", "postgres://")):
            raise BadInput("a database is the path of an SQLite file, or a postgresql:// URL")
        return _Postgres(location)
    return _Sqlite(None if location is None else Path(location))


class Database:
    """Safe to share between threads. Statements use ? for values, and BLOB for bytes."""

    name: str
    _errors: type[Exception]

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._connection: Any = None
        self._in_transaction = False
        self.connections = 0  # rises at each reconnection, which loses every role that was held

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """On disk when the block ends. Transactions run one at a time, across processes too."""
        with self._guarded():
            if self._in_transaction:
                yield
                return
            self._in_transaction = True
            try:
                self._begin()
                yield
                self._connection.execute("COMMIT")
            except BaseException:
                with suppress(self._errors):
                    self._connection.execute("ROLLBACK")
                raise
            finally:
                self._in_transaction = False

    def run(self, statement: str, *values: object) -> list[Row]:
        with self._guarded():
            cursor = self._connection.execute(self._dialect(statement), values)
            return cursor.fetchall() if cursor.description else []

    def run_many(self, statement: str, rows: Iterable[Row]) -> None:
        if listed := list(rows):
            with self.transaction():
                self._connection.cursor().executemany(self._dialect(statement), listed)

    def migrate(self, part: str, migrations: Migrations) -> None:
        with self.transaction():
            self.run("CREATE TABLE IF NOT EXISTS schema_versions (part TEXT PRIMARY KEY, version BIGINT)")
            found = self.run("SELECT version FROM schema_versions WHERE part = ?", part)
            version = found[0][0] if found else 0
            if version > len(migrations):
                raise BadInput(
                    f"{self.name} has version {version} of the {part} tables, and this release knows "
                    f"up to {len(migrations)}: upgrade sealcast"
                )
            for step in migrations[version:]:
                for statement in step:
                    self.run(statement)
            self.run("DELETE FROM schema_versions WHERE part = ?", part)
            self.run("INSERT INTO schema_versions VALUES (?, ?)", part, len(migrations))

    def check_writable(self) -> None:
        """Commits a change that comes to nothing, since a full or read-only disk still answers reads."""
        with self.transaction():
            self.run("UPDATE schema_versions SET version = version + 1")
            self.run("UPDATE schema_versions SET version = version - 1")

    def hold(self, role: str) -> bool:
        """Takes or keeps a named lock between processes, without waiting. Its holder's exit frees it."""
        raise NotImplementedError

    def release(self, role: str) -> None:
        raise NotImplementedError

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                if not self._in_transaction:
                    self._reconnect()
                yield
            except self._errors as error:
                reason = str(error).partition("\n")[0]
                raise DatabaseUnavailable(f"{self.name} failed: {reason}") from None

    def _begin(self) -> None:
        raise NotImplementedError

    def _reconnect(self) -> None:
        pass

    def _dialect(self, statement: str) -> str:
        return statement


class _Sqlite(Database):
    _errors = sqlite3.Error

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self._path, self.name = path, str(path or "the database in memory")
        self._held: dict[str, int] = {}
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._use_wal()
            self._connection.execute("PRAGMA synchronous = FULL")
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            raise UnusableDatabase(f"cannot use {path} as a database: {reason}") from None

    def _use_wal(self) -> None:
        """When two open a new file at once, SQLite refuses one of them without waiting for the other."""
        give_up = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
            time.sleep(0.01)

    def hold(self, role: str) -> bool:
        if self._path and role not in self._held:
            try:
                descriptor = os.open(f"{self._path}.{_role_key(role):x}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            except OSError as error:
                raise DatabaseUnavailable(f"{self.name} cannot be locked: {error.strerror}") from None
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(descriptor)
                return False
            self._held[role] = descriptor
        return True

    def release(self, role: str) -> None:
        if role in self._held:
            os.close(self._held.pop(role))

    def close(self) -> None:
        super().close()
        for role in list(self._held):
            self.release(role)

    def _begin(self) -> None:
        self._connection.execute("BEGIN IMMEDIATE")


class _Postgres(Database):
    name = "PostgreSQL"

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            import psycopg
        except ImportError:
            raise BadInput("PostgreSQL needs an extra: in the clone, run pip install '.[postgres]'") from None
        try:
            psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:  # Its message may quote the password.
            raise BadInput("the PostgreSQL URL is malformed") from None
        self._errors = psycopg.Error
        self._connect = partial(psycopg.connect, url, autocommit=True, connect_timeout=10)
        self._held: set[str] = set()
        self.run("SELECT 1")

    def hold(self, role: str) -> bool:
        with self._guarded():
            if role in self._held:
                self.run("SELECT 1")  # The lock lasts only as long as the connection.
            elif self.run("SELECT pg_try_advisory_lock(?)", _role_key(role))[0][0]:
                self._held.add(role)
            return role in self._held

    def release(self, role: str) -> None:
        with self._guarded():
            if role in self._held:
                self._held.remove(role)
                self.run("SELECT pg_advisory_unlock(?)", _role_key(role))

    def _begin(self) -> None:
        self._connection.execute(f"BEGIN; SELECT pg_advisory_xact_lock({_role_key('transaction')})")

    def _reconnect(self) -> None:
        if self._connection is None or self._connection.broken:
            self._held.clear()
            self._connection = self._connect()
            self.connections += 1
            self._connection.execute("; ".join(f"SET {k} = '{v}'" for k, v in _POSTGRES_SETTINGS.items()))

    def _dialect(self, statement: str) -> str:
        return statement.replace("?", "%s").replace("BLOB", "BYTEA")


def _role_key(role: str) -> int:
    return int.from_bytes(hashlib.sha256(f"sealcast {role}".encode()).digest()[:6])
