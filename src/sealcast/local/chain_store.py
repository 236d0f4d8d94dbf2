"""A local chain on disk: the journal of its blocks and transactions, and a checkpoint of its state.

The journal alone can rebuild the chain. It answers for old blocks, receipts and logs, and the checkpoint for
one account or slot at a time. So Anvil holds only what it has lately used, however old the league is.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sealcast.protocol.primitives import Address, to_hex
from sealcast.support.database import Database

Json = dict[str, Any]

_SCHEMA = [
    [
        "CREATE TABLE blocks (number INTEGER PRIMARY KEY, time INTEGER, hash BLOB, base_fee INTEGER)",
        # A block holds one transaction or none. `mined` is the whole block and the receipt, compressed.
        "CREATE TABLE transactions (block INTEGER PRIMARY KEY, hash TEXT UNIQUE, raw BLOB, mined BLOB)",
        "CREATE TABLE fundings (block INTEGER, address TEXT)",
        "CREATE TABLE logs (address TEXT, block INTEGER, log TEXT)",
        "CREATE INDEX logs_by_block ON logs (block)",
        "CREATE TABLE checkpoint (block INTEGER, state BLOB)",
    ],
    [
        # The state moves out of the checkpoint's row, which then only says what block it is of.
        "CREATE TABLE accounts (address TEXT PRIMARY KEY, nonce INTEGER, balance TEXT, code TEXT)",
        "CREATE TABLE slots (address BLOB, slot BLOB, value BLOB, PRIMARY KEY (address, slot)) WITHOUT ROWID",
    ],
]


@dataclass(frozen=True, slots=True)
class Step:
    """What it takes to mine one block again."""

    number: int
    time: int
    transaction: bytes | None = None  # signed
    funded: Sequence[Address] = ()
    base_fee: int = 0  # as Anvil first set it


@dataclass(frozen=True, slots=True)
class Checkpoint:
    block: int
    accounts: Json  # as Anvil dumps them: at least all that has changed since the stored checkpoint


class ChainStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.migrate("chain", _SCHEMA)
        for block, whole in database.run("SELECT block, state FROM checkpoint WHERE state IS NOT NULL"):
            self.save_checkpoint(Checkpoint(block, _unpacked(whole)["accounts"]))

    def last_step(self) -> Step | None:
        """Only its number and time."""
        rows = self._database.run("SELECT number, time FROM blocks ORDER BY number DESC LIMIT 1")
        return Step(*rows[0]) if rows else None

    def add(self, step: Step, block: Json, receipt: Json | None) -> None:
        """Returns once it is on disk."""
        run, number = self._database.run, step.number
        block_hash, base_fee = bytes.fromhex(block["hash"][2:]), int(block["baseFeePerGas"], 16)
        with self._database.transaction():
            run("INSERT INTO blocks VALUES (?, ?, ?, ?)", number, step.time, block_hash, base_fee)
            self._database.run_many("INSERT INTO fundings VALUES (?, ?)", ((number, a) for a in step.funded))
            if receipt:
                row = (number, receipt["transactionHash"], step.transaction, _packed([block, receipt]))
                run("INSERT INTO transactions VALUES (?, ?, ?, ?)", *row)
                logs = ((log["address"].lower(), number, json.dumps(log)) for log in receipt["logs"])
                self._database.run_many("INSERT INTO logs VALUES (?, ?, ?)", logs)

    def steps(self, after: int, last: int) -> Iterator[Step]:
        funded: dict[int, list[Address]] = {}
        for block, address in self._database.run("SELECT block, address FROM fundings"):
            funded.setdefault(block, []).append(address)
        query = (
            "SELECT number, time, raw, base_fee FROM blocks LEFT JOIN transactions ON block = number "
            "WHERE number > ? AND number <= ? ORDER BY number LIMIT 1000"
        )
        while rows := self._database.run(query, after, last):
            for after, time, raw, base_fee in rows:
                yield Step(after, time, raw, funded.get(after, ()), base_fee)

    def checkpoint_block(self) -> int | None:
        rows = self._database.run("SELECT block FROM checkpoint")
        return rows[0][0] if rows else None

    def save_checkpoint(self, checkpoint: Checkpoint, *, is_whole: bool = False) -> None:
        database = self._database
        with database.transaction():
            for table in ("checkpoint", "accounts", "slots") if is_whole else ("checkpoint",):
                database.run(f"DELETE FROM {table}")
            database.run("INSERT INTO checkpoint VALUES (?, NULL)", checkpoint.block)
            for address, account in checkpoint.accounts.items():
                row = (address.lower(), account["nonce"], account["balance"], account["code"])
                database.run("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?)", *row)
                owner = _short(address)
                slots = ((owner, _short(slot), _short(value)) for slot, value in account["storage"].items())
                database.run_many("INSERT OR REPLACE INTO slots VALUES (?, ?, ?)", slots)

    def account(self, address: str) -> Json:
        """At the checkpoint, as is `slot`."""
        query = "SELECT nonce, balance, code FROM accounts WHERE address = ?"
        [(nonce, balance, code)] = self._database.run(query, address.lower()) or [(0, "0x0", "0x")]
        return {"nonce": hex(nonce), "balance": balance, "code": code}

    def slot(self, address: str, slot: str) -> str:
        query = "SELECT value FROM slots WHERE address = ? AND slot = ?"
        [(value,)] = self._database.run(query, _short(address), _short(slot)) or [(b"",)]
        return to_hex(value.rjust(32, b"\0"))

    def block(self, number: int, *, with_transactions: bool = False) -> Json | None:
        """As a node gives it, except that an empty block keeps only its place, its time and its fee."""
        if mined := self._mined("block", number):
            block = mined[0]
            hashes = [each["hash"] for each in block["transactions"]]
            return block if with_transactions else block | {"transactions": hashes}
        query = "SELECT number, time, hash, base_fee FROM blocks WHERE number IN (?, ?) ORDER BY number"
        rows = self._database.run(query, number - 1, number)
        if not rows or rows[-1][0] != number:
            return None
        _, time, block_hash, base_fee = rows[-1]
        return {
            "number": hex(number),
            "hash": to_hex(block_hash),
            "parentHash": to_hex(rows[0][2] if number else bytes(32)),
            "timestamp": hex(time),
            "baseFeePerGas": hex(base_fee),
            "gasUsed": "0x0",
            "transactions": [],
        }

    def transaction(self, tx_hash: str) -> Json | None:
        mined = self._mined("hash", tx_hash.lower())
        return mined[0]["transactions"][0] if mined else None

    def receipt(self, tx_hash: str) -> Json | None:
        mined = self._mined("hash", tx_hash.lower())
        return mined[1] if mined else None

    def logs(
        self, first: int, last: int, addresses: Sequence[str], max_count: int, max_bytes: int
    ) -> list[Json] | None:
        """With no `addresses`, those of every contract. None if they pass either limit."""
        among = f"AND address IN ({', '.join('?' * len(addresses))})" if addresses else ""
        query = f"SELECT log FROM logs WHERE block BETWEEN ? AND ? {among} ORDER BY block, rowid LIMIT ?"
        values = (first, last, *map(str.lower, addresses), max_count + 1)
        [(count, size)] = self._database.run(f"SELECT COUNT(*), TOTAL(LENGTH(log)) FROM ({query})", *values)
        if count > max_count or size > max_bytes:
            return None
        return [json.loads(log) for (log,) in self._database.run(query, *values)]

    def _mined(self, column: str, value: object) -> list[Json] | None:
        rows = self._database.run(f"SELECT mined FROM transactions WHERE {column} = ?", value)
        return list(_unpacked(rows[0][0])) if rows else None


def _short(hex_number: str) -> bytes:
    number = int(hex_number, 16)
    return number.to_bytes((number.bit_length() + 7) // 8)


def _packed(document: object) -> bytes:
    return zlib.compress(json.dumps(document, separators=(",", ":")).encode())


def _unpacked(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))
