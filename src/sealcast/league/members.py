"""The store of a members-only league's people: its members and their keys, its organisers, and their log."""

import logging
import os
import re
import threading
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.league.invitations import Invitation, Invitations, NotInvited
from sealcast.league.roster import Key, Member, Roster
from sealcast.protocol.primitives import Address
from sealcast.support.database import Database, open_database
from sealcast.support.text import count_of, folded, printable, shorten

DATABASE_VARIABLE = "SEALCAST_DATABASE"
# A running league looks this often for changes by another process.
FRESH_SECONDS = 0.5
MAX_NAME, MAX_MODELS = 60, 64
_RESERVED_NAME = re.compile(r"(the )?crowd|0x[0-9a-f]{4}.*")
_SCHEMA = [
    [
        "CREATE TABLE members (address TEXT PRIMARY KEY, note TEXT, joined BIGINT)",
        "CREATE TABLE invitations (hash TEXT PRIMARY KEY, note TEXT, uses_left BIGINT, expires BIGINT)",
    ],
    [
        "ALTER TABLE members RENAME TO member_addresses",
        """CREATE TABLE members (
            id BIGINT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', is_bot BIGINT NOT NULL DEFAULT 0,
            note TEXT NOT NULL, joined BIGINT NOT NULL, parent BIGINT, model TEXT NOT NULL DEFAULT '',
            removed BIGINT, email TEXT NOT NULL DEFAULT '')""",
        """CREATE TABLE member_keys (
            address TEXT PRIMARY KEY, member BIGINT NOT NULL, place BIGINT NOT NULL, replaced BIGINT)""",
        # A note was promised to stay private, so it does not become a name.
        """INSERT INTO members (id, note, joined)
            SELECT ROW_NUMBER() OVER (ORDER BY joined, address), note, joined FROM member_addresses""",
        """INSERT INTO member_keys (address, member, place)
            SELECT address, ROW_NUMBER() OVER (ORDER BY joined, address), 0 FROM member_addresses""",
        "DROP TABLE member_addresses",
        "ALTER TABLE invitations ADD COLUMN purpose TEXT NOT NULL DEFAULT 'member'",
        "ALTER TABLE invitations ADD COLUMN name TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE invitations ADD COLUMN is_bot BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE invitations ADD COLUMN member BIGINT",
        "CREATE TABLE organisers (address TEXT PRIMARY KEY, name TEXT NOT NULL)",
        "CREATE TABLE members_log (id BIGINT PRIMARY KEY, at BIGINT NOT NULL, who TEXT, what TEXT)",
        "CREATE TABLE members_revision (revision BIGINT NOT NULL)",
        "INSERT INTO members_revision VALUES (0)",
    ],
    [
        "ALTER TABLE invitations ADD COLUMN made BIGINT NOT NULL DEFAULT 0",
        # An older link may have been for several, however few uses it has left.
        "ALTER TABLE invitations ADD COLUMN is_shared BIGINT NOT NULL DEFAULT 1",
    ],
]

_log = logging.getLogger(__name__)


class Logged(NamedTuple):
    time: int
    who: str
    what: str


def database_for(data: Path, part: str) -> Path | str:
    """The PostgreSQL database that hosts share, if there is one, and else a file of the part's own."""
    return os.environ.get(DATABASE_VARIABLE) or data / f"{part}.sqlite"


@contextmanager
def open_members(data: Path, clock: Callable[[], float] = time.time) -> Iterator["Members"]:
    with open_database(database_for(data, "members")) as database:
        yield Members(database, clock)


def clean_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if len(name) > MAX_NAME or printable(name) != name:
        raise BadInput(f"a name is one line of at most {MAX_NAME} visible characters")
    return name


class Members:
    """`roster` is in memory, and is up to date after each change here and each `refresh`."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self.database, self._clock = database, clock
        database.migrate("members", _SCHEMA)
        self.invitations = Invitations(database, self.now)
        self.roster, self._lock = Roster(), threading.RLock()
        self.refresh()

    def __contains__(self, address: object) -> bool:
        return address in self.roster.admitted

    def now(self) -> int:
        return int(self._clock())

    def refresh(self) -> Roster:
        with self._lock:
            if self._revision() != self.roster.revision:
                with self.database.transaction():
                    self.roster = self._read()
            return self.roster

    # What a key's holder can do

    def accept(self, code: str, address: Address, name: str = "", is_bot: bool = False) -> None:
        """Whoever asks again uses nothing up."""
        with self._changing() as roster:
            found = self.invitations.find(code)
            if address in (roster.organisers if found and found.purpose == "organiser" else roster.admitted):
                return
            invitation = self.invitations.usable(code)
            self.invitations.use(invitation)
            name = clean_name(name) or invitation.name
            if invitation.purpose == "organiser":
                self.database.run("INSERT INTO organisers VALUES (?, ?)", address, name or "Organiser")
                self.record(name or address, "became an organiser, with a link")
            elif invitation.member is not None:
                self._hand_over(roster, roster.members[invitation.member], address)
            else:
                known = roster.holders.get(address)
                if known and known.removed and invitation.made < known.removed:
                    raise NotInvited("this link is older than your removal: ask the organiser for a new one")
                if not _is_free(roster, name, known.id if known else None):
                    raise BadInput(f"{_taken(name)}. If it is yours, ask the organiser for a link to it")
                self._admit(roster, address, name, is_bot or invitation.is_bot, invitation.note)
                self.record(name or address, "joined, with an invitation")

    def add_model(self, parent_key: Address, address: Address, model: str) -> None:
        """The caller checks the parent's signature. A model keeps its record under its parent's new key."""
        with self._changing() as roster:
            if address in roster.admitted:
                return
            parent = roster.admitted.get(parent_key)
            if parent is None or parent.parent is not None:
                raise NotInvited("this league is for members only, and the model's agent is not one")
            models = {each.model: each for each in roster.members.values() if each.parent == parent.id}
            known = models.get(model)
            if address in roster.holders or (known and (known.removed or known.can_enter)):
                raise NotInvited(
                    f"the model {shorten(model)} was removed, or has another key: ask the organiser"
                )
            if known:
                self._add_key(known.id, address, len(known.keys))
                return
            if len(models) >= MAX_MODELS:
                raise NotInvited(f"a member may bring at most {MAX_MODELS} models")
            plain = clean_name(shorten(printable(model), MAX_NAME // 2))
            names = (plain, shorten(f"{plain} ({parent.title})", MAX_NAME))
            name = next((each for each in names if _is_free(roster, each)), "")
            member = self._admit(roster, address, name, True, "")
            self.database.run(
                "UPDATE members SET parent = ?, model = ? WHERE id = ?", parent.id, model, member
            )
            self.record(parent.title, f"added the model {name or address}")

    def set_email(self, member: int, email: str) -> None:
        with self._changing():
            self.database.run("UPDATE members SET email = ? WHERE id = ?", email, member)

    # What an organiser can do. `by` goes in the log.

    def invite(self, invitation: Invitation, by: str) -> str:
        """Returns its code. One in the name of a removed member brings them back, with any key."""
        if invitation.uses_left > 1 and (invitation.name or invitation.purpose != "member"):
            raise BadInput("a link with a name, a replacement link and an organiser's are each for one use")
        with self._changing() as roster:
            if invitation.purpose == "member" and invitation.name:
                named = (each for each in roster.removed if folded(each.name) == folded(invitation.name))
                if returning := next(named, None):
                    invitation = invitation._replace(purpose="replacement", member=returning.id)
            if invitation.member is not None:
                member = roster.members[invitation.member]
                if member.parent:
                    raise BadInput(f"{member.title} is a model, which has no link: it follows its agent")
                invitation = invitation._replace(name=member.name, is_bot=member.is_bot)
                kind = "a link that brings back" if member.removed else "a replacement link for"
                what = f"{kind} {member.title}"
            elif invitation.purpose == "organiser":
                what = "a link for an organiser"
            else:
                _check_free(roster, invitation.name)
                what = f"an invitation for {invitation.name or count_of(invitation.uses_left, 'member')}"
            self.record(by, f"made {what}")
            return self.invitations.issue(invitation)

    def add(self, address: Address, by: str, name: str = "", is_bot: bool = False) -> None:
        with self._changing() as roster:
            if address not in roster.admitted:
                self._admit(roster, address, clean_name(name), is_bot, "")
                self.record(by, f"added {name or address}")

    def bring_back(self, member: Member, by: str) -> None:
        """With the key that they had. They do not organise again."""
        with self._changing() as roster:
            if member.id in (each.id for each in roster.removed):
                self._restore(member)
                self.record(by, f"brought back {member.title}")

    def remove(self, address: Address, by: str) -> int:
        """Their models go too, and their key no longer organises.

        They could come back under another name with a link for several, so it cancels and counts those.
        """
        with self._changing() as roster:
            if (member := roster.holders.get(address)) is None or member.removed:
                raise BadInput(f"{address} is not a member")
            self.database.run(
                "UPDATE members SET removed = ?, email = '' WHERE id = ?", self.now(), member.id
            )
            self._dismiss(roster, member.address)
            self.invitations.cancel_for(member.id)
            self.record(by, f"removed {member.title}")
            if cancelled := 0 if member.parent else self.invitations.cancel_shared():
                self.record(by, f"cancelled {count_of(cancelled, 'link')} for several, with that removal")
            return cancelled

    def describe(self, member: Member, name: str, is_bot: bool, by: str) -> None:
        with self._changing() as roster:
            _check_free(roster, name := clean_name(name), member.id)
            is_bot = is_bot or member.parent is not None
            self.database.run(
                "UPDATE members SET name = ?, is_bot = ? WHERE id = ?", name, int(is_bot), member.id
            )
            if name != member.name:
                self.record(by, f"renamed {member.title} to {name or member.address}")
            if is_bot != member.is_bot:
                self.record(by, f"marked {name or member.address} as a {'bot' if is_bot else 'person'}")

    def remove_organiser(self, address: Address, by: str) -> None:
        with self._changing() as roster:
            if address not in roster.organisers:
                raise BadInput(f"{shorten(address)} is not an organiser")
            self._dismiss(roster, address)
            self.record(by, f"removed the organiser {roster.organisers[address]}")

    def record(self, who: str, what: str) -> None:
        with self.database.transaction():
            self.database.run(
                "INSERT INTO members_log SELECT COALESCE(MAX(id), 0) + 1, ?, ?, ? FROM members_log",
                *(self.now(), who, what),
            )
        _log.info("changed", extra={"who": who, "what": what})

    def log(self, count: int, skip: int = 0) -> list[Logged]:
        """Newest first."""
        query = "SELECT at, who, what FROM members_log ORDER BY id DESC LIMIT ? OFFSET ?"
        return [Logged(*row) for row in self.database.run(query, count, skip)]

    def _admit(self, roster: Roster, address: Address, name: str, is_bot: bool, note: str) -> int:
        """A member who was removed comes back with their record."""
        if known := roster.holders.get(address):
            if known.address != address or known.keys[-1].until:
                raise NotInvited("this key was replaced, so it cannot join again: use a new one")
            if known.parent and roster.members[known.parent].removed:
                raise NotInvited("this key is a model's, whose agent was removed")
            _check_free(roster, name := name or known.name, known.id)
            self.database.run("UPDATE members SET name = ? WHERE id = ?", name, known.id)
            self._restore(known)
            return known.id
        _check_free(roster, name)
        member = max(roster.members, default=0) + 1
        self.database.run(
            "INSERT INTO members (id, name, is_bot, note, joined) VALUES (?, ?, ?, ?, ?)",
            *(member, name, int(is_bot), note, self.now()),
        )
        self._add_key(member, address, 0)
        return member

    def _restore(self, member: Member) -> None:
        """A link that was to bring them back could otherwise take their place later."""
        self.database.run("UPDATE members SET removed = NULL WHERE id = ?", member.id)
        self.invitations.cancel_for(member.id)

    def _hand_over(self, roster: Roster, member: Member, address: Address) -> None:
        """To whoever used a link for this member. One who was removed may still have their key."""
        if address != member.address:
            self._replace_key(roster, member, address)
        if member.removed:
            self._restore(member)
            self.record(member.title, "came back, with a link")

    def _replace_key(self, roster: Roster, member: Member, address: Address) -> None:
        """Its models' keys are derived from the old one, so they end with it."""
        if address in roster.holders:
            raise NotInvited("this link needs a key that the league has never seen")
        self.database.run(
            "UPDATE member_keys SET replaced = ? WHERE replaced IS NULL "
            "AND member IN (SELECT id FROM members WHERE id = ? OR parent = ?)",
            *(member.removed or self.now(), member.id, member.id),
        )
        self._dismiss(roster, member.address)
        self._add_key(member.id, address, len(member.keys))
        self.record(member.title, "moved to a new key, with a replacement link")

    def _dismiss(self, roster: Roster, address: Address) -> None:
        """An organiser could have kept a link with which to come back, or to take a member's place."""
        if address in roster.organisers:
            self.database.run("DELETE FROM organisers WHERE address = ?", address)
            self.invitations.cancel_all_but_members()

    def _add_key(self, member: int, address: Address, place: int) -> None:
        self.database.run("INSERT INTO member_keys VALUES (?, ?, ?, NULL)", address, member, place)

    @contextmanager
    def _changing(self) -> Iterator[Roster]:
        with self._lock:
            with self.database.transaction():
                yield self.refresh()
                self.database.run("UPDATE members_revision SET revision = revision + 1")
            self.refresh()

    def _revision(self) -> int:
        return int(self.database.run("SELECT revision FROM members_revision")[0][0])

    def _read(self) -> Roster:
        run, keys, members = self.database.run, defaultdict(list), dict[int, Member]()
        for member, *key in run("SELECT member, address, replaced FROM member_keys ORDER BY place"):
            keys[member].append(Key(*key))
        for number, name, is_bot, note, joined, parent, model, removed, email in run(
            "SELECT id, name, is_bot, note, joined, parent, model, removed, email FROM members ORDER BY id"
        ):
            removed = removed or (members[parent].removed if parent else None)
            facts = (note, joined, parent, model, removed, email)
            members[number] = Member(number, name, bool(is_bot), *facts, tuple(keys[number]))
        return Roster(
            self._revision(), members, dict(run("SELECT address, name FROM organisers ORDER BY 2, 1"))
        )


def _is_free(roster: Roster, name: str, own: int | None = None) -> bool:
    """A removed member keeps theirs, since they stay in the standings."""
    taken = {folded(member.name) for member in roster.members.values() if member.id != own}
    return not name or not (folded(name) in taken or _RESERVED_NAME.fullmatch(folded(name)))


def _check_free(roster: Roster, name: str, own: int | None = None) -> None:
    if not _is_free(roster, name, own):
        raise BadInput(_taken(name))


def _taken(name: str) -> str:
    return f"the name {name} is taken: choose another, such as with an initial"
