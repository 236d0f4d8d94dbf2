"""Signs into the archive whatever the file of questions and the list of members say anew."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence

from sealcast.operator.round_steps import RoundSteps
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import address_of_key
from sealcast.protocol.types import MarketStatus
from sealcast.venues.archive import NOTICES_SHELF
from sealcast.venues.notices import (
    Annulment,
    Clarification,
    Known,
    ListedMember,
    Members,
    Notice,
    Notices,
    read_notices,
    save_notices,
)
from sealcast.venues.own_questions import Placed

_log = logging.getLogger(__name__)


class Notary:
    """A file that is damaged is never written over: every method raises `BadInput` until it is restored."""

    def __init__(self, steps: RoundSteps, key: bytes) -> None:
        self._archive, self._league = steps.archive, (steps.arena.domain, steps.league.id)
        self._key, self._signer = key, address_of_key(key)
        self._signing = threading.RLock()
        self._read: tuple[int | None, Notices] | None = None

    def notices(self) -> Notices:
        with self._signing:
            version = self._archive.version_of(NOTICES_SHELF)
            if self._read is None or self._read[0] != version:
                self._read = version, read_notices(self._archive, *self._league)
            return self._read[1]

    def sign(self, news: Callable[[Notices], Sequence[Notice]]) -> None:
        """Adds what `news` makes of those so far. After a change of key, it also signs the old ones again."""
        with self._signing:
            before = self.notices()
            added = news(before)
            if added or before.signer not in (None, self._signer):
                self._read = None
                save_notices(self._archive, *self._league, [*before.listed, *added], self._key)
            for notice in added:
                _log.info("notice signed", extra={"kind": notice.kind})


def member_news(notices: Notices, members: Sequence[ListedMember], now: int) -> list[Notice]:
    changed = tuple(each for each in members if notices.members.get(each.id) != each)
    return [Members(time=now, members=changed)] if changed else []


def question_news(
    notices: Notices, placed: Sequence[Placed], status: Callable[[bytes], MarketStatus], now: int
) -> Iterator[Notice]:
    """An empty cell undoes nothing that is final, so neither does saving an old copy of the file."""
    for row, asked in ((each.row, each.asked) for each in placed if each.asked):
        question = to_hex(asked.ids[0])
        known_at = row.known_at if row.outcomes else None
        if known_at != notices.known_at(question) and (
            known_at is not None or status(asked.ids[0]) is MarketStatus.OPEN
        ):
            yield Known(time=now, question=question, known_at=known_at)
        said = (each.text for each in notices.clarifications.get(question, ()))
        if row.clarification and row.clarification not in said:
            yield Clarification(time=now, question=question, text=row.clarification)
        if row.annulled and question not in notices.annulments:
            yield Annulment(time=now, question=question, reason=row.annulled)
