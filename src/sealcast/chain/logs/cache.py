"""One journal's logs on disk. Nothing here is trusted: whatever is read is hashed against the chain again.

A cache that is damaged or cannot be written costs time and nothing else.
"""

import contextlib
import hashlib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from sealcast.chain.logs.log import Log
from sealcast.chain.rpc import Block, Rpc, RpcError, RpcUnavailable
from sealcast.protocol.primitives import Address

VERSION = 1
UNUSED_SECONDS = 90 * 86_400

_SCHEMA = """
pragma synchronous = off;
create table if not exists logs (
    block integer, position integer, signature blob, subject blob, data blob, tx_hash blob,
    primary key (block, position)
);
create table if not exists head (id integer primary key, block integer, hash blob);
"""


class LogCache:
    def __init__(self, folder: Path, rpc: Rpc, address: Address, subject: bytes | None) -> None:
        # A file for each node: the digest does not cover transaction hashes, so one node's could be false.
        key = hashlib.sha256(repr((VERSION, sorted(rpc.urls), address, subject)).encode()).hexdigest()
        self._path = folder / f"{key[:32]}.sqlite"
        self._rpc, self._address = rpc, address
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            for path in folder.glob(f"{'[0-9a-f]' * 32}.sqlite"):
                if path.stat().st_mtime < time.time() - UNUSED_SECONDS:
                    path.unlink()

    def load(self) -> list[Log]:
        """Whole blocks, in order. Nothing, if they were saved from a chain that is no longer the node's."""
        logs: list[Log] = []
        with self._database() as database:
            head = database.execute("select block, hash from head").fetchone()
            if head and self._is_on_chain(*head):
                self._path.touch()
                columns = "signature, subject, data, block, position, tx_hash"
                rows = database.execute(f"select {columns} from logs order by block, position")
                logs = [Log(self._address, *row) for row in rows]
        if logs and all(map(_is_whole, logs)):
            return logs
        self.clear()
        return []

    def add(self, logs: Sequence[Log], head: Block) -> None:
        """`logs` are whole blocks, in order, read while `head` was on the chain."""
        rows = [(log.block, log.index, log.signature, log.subject, log.data, log.tx_hash) for log in logs]
        with self._database() as database:
            database.execute("delete from logs where block between ? and ?", (logs[0].block, logs[-1].block))
            database.executemany("insert into logs values (?, ?, ?, ?, ?, ?)", rows)
            database.execute("insert or replace into head values (0, ?, ?)", (head.number, head.hash))

    def drop_after(self, block: int) -> None:
        with self._database() as database:
            database.execute("delete from logs where block > ?", (block,))

    def clear(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _is_on_chain(self, number: int, block_hash: bytes) -> bool:
        try:
            return self._rpc.block(number).hash == block_hash
        except (RpcError, RpcUnavailable):
            # Either the chain is now shorter, or the node is down. If down, this raises and the cache stays.
            self._rpc.block()
            return False

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            database = sqlite3.connect(self._path)
        except sqlite3.Error:
            database = sqlite3.connect(":memory:")
        with contextlib.closing(database), contextlib.suppress(sqlite3.Error, OSError), database:
            with contextlib.suppress(sqlite3.Error):
                database.executescript(_SCHEMA)
            yield database


def _is_whole(log: Log) -> bool:
    values = (log.signature, log.subject, log.data, log.tx_hash, log.block, log.index)
    return [*map(type, values)] == [bytes, bytes, bytes, bytes, int, int] and log.block >= 0
