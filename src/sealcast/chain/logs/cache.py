"""One journal's logs on disk. Nothing here is trusted: whatever is read is hashed against the chain again.

Once the nodes have forgotten a log this may be its only copy, so a proven log is only ever replaced by
another proven one, and no file is ever removed.
"""

import contextlib
import hashlib
import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from sealcast.chain.logs.log import Log, LogSource
from sealcast.chain.logs.sources import HeldLogs
from sealcast.chain.rpc import Block, NoSuchBlock, Rpc, RpcError
from sealcast.protocol.primitives import Address

VERSION = 1
RETRY_SECONDS = 30  # between attempts to write a whole cache again
_FILES = f"{'[0-9a-f]' * 32}*.sqlite"

_SCHEMA = """
pragma synchronous = normal;
create table if not exists logs (
    block integer, position integer, signature blob, subject blob, data blob, tx_hash blob,
    primary key (block, position)
);
create table if not exists head (id integer primary key, block integer, hash blob);
create table if not exists contract (address text primary key);
"""

_log = logging.getLogger(__name__)


class LogCache:
    def __init__(self, folder: Path, rpc: Rpc, address: Address, subject: bytes | None) -> None:
        # A file for each node: the digest does not cover transaction hashes, so one node's could be false.
        key = hashlib.sha256(repr((VERSION, rpc.identity, address, subject)).encode()).hexdigest()
        self.path, self._spare_path = (folder / f"{name}.sqlite" for name in (key[:32], key[32:]))
        self._rpc, self._address = rpc, address
        self._failure: str | None = None  # why it may lack logs that it was given
        self._was_opened, self._retry_at = False, 0.0

    @property
    def problem(self) -> str | None:
        """What the operator of a service should hear of, since this may be the only copy of its logs."""
        if self._failure:
            return f"{self.path} cannot be written ({self._failure}), so new logs are only in memory"
        if damaged := sorted(self.path.parent.glob(f"{self.path.stem}.damaged-*.sqlite")):
            return (
                f"a damaged cache was set aside as {damaged[-1]}: check the disk, and then delete that file"
            )
        return None

    def mend(self, logs: Sequence[Log], head: Block) -> None:
        """Writes all of a journal's proven `logs` again, if a write has failed or the file has gone."""
        is_wanting = self._failure or (self._was_opened and not self.path.exists())
        if is_wanting and time.monotonic() >= self._retry_at:
            self._failure = None
            self.add(logs, head, replacing=range(head.number + 1))
            if self._failure and not self._retry_at:
                _log.warning("%s", self.problem)
            self._retry_at = time.monotonic() + RETRY_SECONDS if self._failure else 0.0

    def load(self, after: int) -> list[Log]:
        """Whole blocks, in order."""
        with self._database() as database:
            return _select(database, self._address, "block > ?", after)
        return []

    def is_of_this_chain(self, head: Block) -> bool:
        """False if the block at which it was last written has been replaced, or is ahead of `head`."""
        saved = None
        with self._database() as database:
            saved = database.execute("select block, hash from head").fetchone()
        if not saved or not isinstance(saved[0], int) or saved[0] > head.number:
            return False
        try:
            return bool(self._rpc.block(saved[0]).hash == saved[1])
        except (NoSuchBlock, RpcError):
            return True  # It is forgotten, and so too old to be replaced.

    def add(self, logs: Sequence[Log], head: Block, replacing: range | None = None) -> None:
        """`logs` are whole blocks, in order, read while `head` was on the chain."""
        blocks = replacing or range(logs[0].block, logs[-1].block + 1)
        rows = [(log.block, log.index, log.signature, log.subject, log.data, log.tx_hash) for log in logs]
        with self._database() as database:
            database.execute("delete from logs where block >= ? and block < ?", (blocks.start, blocks.stop))
            database.executemany("insert into logs values (?, ?, ?, ?, ?, ?)", rows)
            database.execute("insert or replace into head values (0, ?, ?)", (head.number, head.hash))
            database.execute("insert or ignore into contract values (?)", (self._address,))

    def drop(self, blocks: Sequence[int]) -> None:
        with self._database() as database:
            database.executemany("delete from logs where block = ?", [(block,) for block in blocks])

    def is_short_of(self, logs: Sequence[Log]) -> bool:
        """Whether it holds another number of logs up to their last block. False if it cannot be read."""
        with self._database() as database:
            query = "select count(*) from logs where block <= ?"
            return bool(database.execute(query, (logs[-1].block,)).fetchone()[0] != len(logs))
        return False

    def set_aside(self) -> None:
        """Renames the file, so that it is read only by `CacheFolder`, for logs that no node has."""
        self._was_opened = False
        with contextlib.suppress(OSError):
            self.path.replace(self._spare_path)

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """A failure ends the block, and is left to `mend` and `problem`: it never stops a reader."""
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            database = sqlite3.connect(self.path)
        except sqlite3.Error as error:
            self._failure = str(error)
            database = sqlite3.connect(":memory:")  # It has no tables, so that every statement fails.
        else:
            self._was_opened = True
            try:
                database.executescript(_SCHEMA)
            except sqlite3.Error as error:  # What it holds may still be read.
                self._failure = str(error)
        try:
            with contextlib.closing(database), database:
                yield database
        except (sqlite3.OperationalError, sqlite3.IntegrityError, OSError) as error:
            self._failure = self._failure or str(error)  # It is locked, or the disk is full.
        except sqlite3.DatabaseError as error:
            self._failure = str(error)
            self._set_damaged_aside()

    def _set_damaged_aside(self) -> None:
        """Its sound pages may hold logs that nobody else has, and `CacheFolder` still reads those."""
        aside = self.path.with_suffix(f".damaged-{time.time_ns()}.sqlite")
        with contextlib.suppress(OSError):
            self.path.rename(aside)
            _log.warning("a damaged cache of logs was set aside as %s", aside)


class CacheFolder(LogSource):
    """Any cache file in a folder, such as one that was filled through a node that is no longer used."""

    is_spare = True

    def __init__(self, folder: Path, other_than: Path | None = None) -> None:
        self.name, self._folder, self._other_than = f"the cache in {folder}", folder, other_than

    def ending_at(self, address: Address, subject: bytes | None, last: int, earliest: int) -> list[Log]:
        has_last = "select 1 from logs where block = ? and subject = coalesce(?, subject)"
        for path in set(self._folder.glob(_FILES)) - {self._other_than}:
            with (
                contextlib.suppress(sqlite3.Error),
                contextlib.closing(
                    sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
                ) as database,
            ):
                if database.execute(has_last, (last, subject)).fetchone() and _may_be_of(database, address):
                    logs = _select(database, address, "block between ? and ?", earliest, last)
                    return HeldLogs(self.name, logs).ending_at(address, subject, last, earliest)
        return []


def _may_be_of(database: sqlite3.Connection, address: Address) -> bool:
    """A file that only version 0.1.0 has written to does not name its contract."""
    try:
        return database.execute("select address from contract").fetchone() in (None, (address,))
    except sqlite3.OperationalError:
        return True


def _select(database: sqlite3.Connection, address: Address, condition: str, *values: int) -> list[Log]:
    columns = "signature, subject, data, block, position, tx_hash"
    rows = database.execute(f"select {columns} from logs where {condition} order by block, position", values)
    return [Log(address, *row) for row in rows if [*map(type, row)] == [bytes, bytes, bytes, int, int, bytes]]
