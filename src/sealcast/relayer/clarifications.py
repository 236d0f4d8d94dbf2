"""Puts the operator's clarifications beside a round's rules, so that forms and bots get them."""

import logging
from dataclasses import replace

from sealcast.errors import SealcastError
from sealcast.history.model import History
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import questions_of
from sealcast.protocol.types import Round
from sealcast.support.times import time_text
from sealcast.venues.archive import NOTICES_SHELF, Archive
from sealcast.venues.notices import read_notices

_MOST = 10  # of one question, the newest

_log = logging.getLogger(__name__)


class Clarifications:
    """Only from an archive that is a folder, since a request never waits for another server."""

    def __init__(self, archive: Archive | None) -> None:
        self._archive = None if archive is None or archive.is_remote else archive
        self._read: dict[int, tuple[int, dict[str, str]]] = {}  # by league: a version, and the texts

    def added_to(self, history: History, round_: Round) -> Round:
        if not (texts := self._texts(history)):
            return round_
        markets = list(round_.markets)
        for question in questions_of(markets):
            first = markets[question.legs[0]]
            markets[question.legs[0]] = replace(first, clarifications=texts.get(to_hex(first.id), ""))
        return replace(round_, markets=tuple(markets))

    def _texts(self, history: History) -> dict[str, str]:
        if not self._archive or (version := self._archive.version_of(NOTICES_SHELF)) is None:
            return {}
        read_at, texts = self._read.get(history.league.id, (None, {}))
        if read_at != version:
            try:
                listed = read_notices(self._archive, history.domain, history.league.id).clarifications
                texts = {
                    question: "\n".join(
                        f"Clarified on {time_text(each.time)[:10]}: {each.text}" for each in some[-_MOST:]
                    )
                    for question, some in listed.items()
                }
            except SealcastError as error:
                _log.warning("no new clarifications: %s", error)
            self._read[history.league.id] = version, texts
        return texts
