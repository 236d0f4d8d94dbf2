"""Who belongs to a members-only league, and the invitations with which people join it."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address
from sealcast.support.database import Database, open_database

DATABASE_VARIABLE = "SEALCAST_DATABASE"
# How long a change by another process may go unnoticed.
_FRESH_SECONDS = 1.0
_SCHEMA = [
    [
        "CREATE TABLE members (address TEXT PRIMARY KEY, note TEXT, joined BIGINT)",
        # Only a code's hash is kept, so that a backup invites nobody.
        "CREATE TABLE invitations (hash TEXT PRIMARY KEY, note TEXT, uses_left BIGINT, expires BIGINT)",
    ]
]


class Member(NamedTuple):
    address: Address
    note: str  # the operator's own, and never served
    joined: int


class NotInvited(BadInput):
    """The code is unknown, used up or too old."""


def database_for(data: Path, part: str) -> Path | str:
    """The PostgreSQL database that hosts share, if there is one, and else a file of the part's own."""
    return os.environ.get(DATABASE_VARIABLE) or data / f"{part}.sqlite"


@contextmanager
def open_members(data: Path) -> Iterator["Members"]:
    with open_database(database_for(data, "members")) as database:
        yield Members(database)


class Members:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.migrate("members", _SCHEMA)
        self._addresses, self._read_at = frozenset[Address](), float("-inf")

    def __contains__(self, address: object) -> bool:
        return address in self.addresses()

    def addresses(self) -> frozenset[Address]:
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            self._addresses = frozenset(member.address for member in self.listed())
            self._read_at = time.monotonic()
        return self._addresses

    def listed(self) -> list[Member]:
        rows = self._database.run("SELECT address, note, joined FROM members ORDER BY joined, address")
        return [Member(*row) for row in rows]

    def invite(self, note: str, uses: int, expires: int) -> str:
        """Returns a code with which that many addresses can join."""
        code = secrets.token_urlsafe(16)
        self._database.run("INSERT INTO invitations VALUES (?, ?, ?, ?)", _hashed(code), note, uses, expires)
        return code

    def cancel_invitations(self) -> None:
        self._database.run("DELETE FROM invitations")

    def accept(self, code: str, address: Address) -> None:
        """A member who asks again uses nothing up."""
        with self._database.transaction():
            if self._database.run("SELECT 1 FROM members WHERE address = ?", address):
                return
            if not code:
                raise NotInvited("this league is for members only: ask its operator for an invitation link")
            query = "SELECT note FROM invitations WHERE hash = ? AND uses_left > 0 AND expires > ?"
            if not (found := self._database.run(query, _hashed(code), int(time.time()))):
                raise NotInvited("this invitation is unknown, used up or too old: ask for another")
            self._database.run(
                "UPDATE invitations SET uses_left = uses_left - 1 WHERE hash = ?", _hashed(code)
            )
            self.add(address, found[0][0])
        self._read_at = float("-inf")

    def add(self, address: Address, note: str = "") -> None:
        statement = "INSERT INTO members VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        self._database.run(statement, address, note, int(time.time()))

    def remove(self, address: Address) -> None:
        if not self._database.run("DELETE FROM members WHERE address = ? RETURNING address", address):
            raise BadInput(f"{address} is not a member")


def _hashed(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
