"""Keeps a running league in step with its members, whichever process changes them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sealcast.errors import SealcastError
from sealcast.league.access.gate import Gate
from sealcast.league.members import FRESH_SECONDS
from sealcast.league.roster import Member, Roster
from sealcast.operator.season import Season
from sealcast.relayer.service import Relayer
from sealcast.support.service import repeating
from sealcast.venues.notices import ListedKey, ListedMember


class Membership:
    def __init__(self, gate: Gate, relayer: Relayer, season: Season | None) -> None:
        self.gate, self.members, self._relayer, self._season = gate, gate.members, relayer, season
        if season:
            season.follow_members(lambda: [*map(_listed, self.members.roster.members.values())])
        self._followed: Roster | None = None
        self._lock = threading.Lock()

    def follow(self) -> None:
        """Cancels the drafts of keys that can no longer enter, and has the list of members signed."""
        with self._lock:
            if (roster := self.members.refresh()) is not self._followed:
                gone = roster.holders.keys() - roster.admitted.keys()
                self._relayer.queue.cancel_drafts(gone, "its key was replaced, or its member was removed")
                self._followed = roster
                if self._season:
                    # The operator tries again by itself, and raises the alert.
                    with suppress(SealcastError):
                        self._season.sync()

    @contextmanager
    def following(self) -> Iterator[None]:
        # The second loop only reads, so that slow signing cannot keep a removed member in.
        with (
            repeating(self.follow, 2 * FRESH_SECONDS, "following members"),
            repeating(self.members.refresh, FRESH_SECONDS, "members"),
        ):
            yield


def _listed(member: Member) -> ListedMember:
    keys = (ListedKey(address=key.address, until=key.until or member.removed) for key in member.keys)
    return ListedMember(id=str(member.id), name=member.name, is_bot=member.is_bot, keys=tuple(keys))
