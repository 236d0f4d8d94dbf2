"""The codes in the links that admit a member, replace a member's key, or make an organiser."""

import hashlib
import secrets
from collections.abc import Callable
from typing import NamedTuple

from sealcast.documents.members import Purpose
from sealcast.errors import BadInput
from sealcast.support.database import Database, Row
from sealcast.support.times import DAY

# The last two give away somebody's place, so they last less long.
LIFETIMES: dict[Purpose, int] = {"member": 14 * DAY, "replacement": 3 * DAY, "organiser": DAY}
_COLUMNS = "purpose, expires, uses_left, note, name, is_bot, member, hash, made, is_shared"


class NotInvited(BadInput):
    """The key cannot join, or the code cannot be used."""


class Invitation(NamedTuple):
    purpose: Purpose
    expires: int
    uses_left: int = 1
    note: str = ""
    name: str = ""  # of whoever uses it, unless they give another
    is_bot: bool = False
    member: int | None = None  # whose key it replaces, or whom it brings back
    id: str = ""  # its code's hash
    made: int = 0
    is_shared: bool = False  # whether it was made for several


class Invitations:
    """Only a code's hash is kept, so that a backup invites nobody."""

    def __init__(self, database: Database, now: Callable[[], int]) -> None:
        self._database, self._now = database, now

    def issue(self, invitation: Invitation) -> str:
        """Returns the code. A member's earlier replacement links stop working."""
        code = secrets.token_urlsafe(16)
        issued = invitation._replace(id=_hashed(code), made=self._now(), is_shared=invitation.uses_left > 1)
        row = [int(value) if isinstance(value, bool) else value for value in issued]
        with self._database.transaction():
            if invitation.member is not None:
                self.cancel_for(invitation.member)
            self._database.run(
                f"INSERT INTO invitations ({_COLUMNS}) VALUES ({', '.join('?' * len(row))})", *row
            )
        return code

    def find(self, code: str) -> Invitation | None:
        rows = self._database.run(f"SELECT {_COLUMNS} FROM invitations WHERE hash = ?", _hashed(code))
        return _invitation(rows[0]) if rows else None

    def usable(self, code: str) -> Invitation:
        if not code:
            raise NotInvited("this league is for members only: ask its organiser for an invitation link")
        if (found := self.find(code)) is None:
            raise NotInvited(
                "this invitation is unknown: it was cancelled, or only part of the link was copied. "
                "Ask the organiser for another"
            )
        if found.uses_left < 1:
            raise NotInvited("this invitation has been used up. Ask the organiser for another")
        if found.expires <= self._now():
            raise NotInvited("this invitation has expired. Ask the organiser for another")
        return found

    def use(self, invitation: Invitation) -> None:
        self._database.run("UPDATE invitations SET uses_left = uses_left - 1 WHERE hash = ?", invitation.id)

    def waiting(self) -> list[Invitation]:
        query = f"SELECT {_COLUMNS} FROM invitations WHERE uses_left > 0 AND expires > ? ORDER BY expires"
        return [*map(_invitation, self._database.run(query, self._now()))]

    def cancel(self, invitation_id: str) -> None:
        self._database.run("DELETE FROM invitations WHERE hash = ?", invitation_id)

    def cancel_for(self, member: int) -> None:
        self._database.run("DELETE FROM invitations WHERE member = ? AND uses_left > 0", member)

    def cancel_shared(self) -> int:
        """Returns how many still worked."""
        count = sum(each.is_shared for each in self.waiting())
        self._database.run("DELETE FROM invitations WHERE is_shared = 1 AND uses_left > 0")
        return count

    def cancel_all_but_members(self) -> None:
        self._database.run("DELETE FROM invitations WHERE purpose <> 'member' AND uses_left > 0")

    def cancel_all(self) -> None:
        self._database.run("DELETE FROM invitations")


def _invitation(row: Row) -> Invitation:
    found = Invitation(*row)
    return found._replace(is_bot=bool(found.is_bot), is_shared=bool(found.is_shared))


def _hashed(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
