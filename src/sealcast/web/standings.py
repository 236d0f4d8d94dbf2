"""The standings that the dashboard shows, and what it reads for them beside a league's logs."""

import threading
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from sealcast.chain.rpc import Rpc
from sealcast.documents.common import Json
from sealcast.documents.season import Asked
from sealcast.errors import BadInput, SealcastError
from sealcast.history.annex import reports_of
from sealcast.history.findings import Findings, Verification
from sealcast.history.model import History
from sealcast.history.preview import find_proposals
from sealcast.history.season import Reports
from sealcast.history.standings import LeagueStandings, SeasonStandings
from sealcast.history.verify.annex_checks import check_signer, needs_archive
from sealcast.scoring.standings import Standings
from sealcast.support.shapes import as_json
from sealcast.support.text import shorten
from sealcast.venues.archive import NOTICES_SHELF, PROPOSALS_SHELF, Archive
from sealcast.venues.notices import Notices, read_notices
from sealcast.venues.proposals import Proposal
from sealcast.venues.rule import QUESTIONS, published_settings
from sealcast.web.board import paged
from sealcast.web.problems import NotFound
from sealcast.web.search import matcher, searchable

T = TypeVar("T")

# Seconds between looks at an archive that is not a folder, while nothing happens on chain.
_REMOTE_INTERVAL = 60


@dataclass(frozen=True, eq=False)
class StandingsView:
    """Of one snapshot of a league. It never changes, so requests share it."""

    league: LeagueStandings
    proposals: Mapping[bytes, Proposal]
    archive: Archive | None
    _rules: dict[str, str] = field(default_factory=dict)

    @cached_property
    def version(self) -> str:
        """Changes with what the league's logs do not hold."""
        proposed = [(each.answer, each.final_at) for each in self.proposals.values()]
        parts = len(self.league.notices.listed), len(self.league.reports), proposed
        return f"{zlib.crc32(repr(parts).encode()):x}"

    def prepare(self) -> None:
        """Does the slow part of the front page's work, before anybody waits for it."""
        self.season()
        self.questions(self.league.history.time)

    def season(self, number: int | None = None) -> SeasonStandings:
        try:
            return self.league.season(number)
        except BadInput as error:
            raise NotFound(str(error)) from None

    def questions(self, now: int) -> list[Asked]:
        return [Asked.of(each, self.league, self.proposals, now) for each in self.league.questions.values()]

    def question(self, question: str, now: int) -> Asked:
        if question not in self.league.questions:
            raise NotFound(f"there is no question {shorten(question)!r}")
        return Asked.of(self.league.questions[question], self.league, self.proposals, now)

    def rules(self, question: str) -> str:
        if self.archive and not self._rules.get(question):
            self._rules[question] = self.archive.fill_in(self.league.questions[question].markets[:1])[0].rules
        return self._rules.get(question, "")


class StandingsSource:
    """Does again only the work that a change has undone. Threads may share it."""

    def __init__(self, rpc: Rpc | None, archive: Archive | None) -> None:
        self._rpc, self._archive = rpc, archive
        self._lock = threading.Lock()
        self._view: StandingsView | None = None
        self._kept: dict[str, tuple[object, Any]] = {}

    def view(self, verification: Verification) -> StandingsView:
        """Raises `SealcastError` rather than give standings that lack something."""
        if not verification.has_history:
            raise SealcastError("the league's logs cannot be replayed")
        history, annex = verification.history, verification.annex
        archive = self._archive if annex is None else annex.archive()
        if needs_archive(history, archive):
            raise BadInput("they need the league's signed notices: name it by its URL, or give --archive")
        with self._lock:
            version = history.version
            stamp = _stamp(archive, PROPOSALS_SHELF, version)
            proposals = self._once(
                "proposals", (stamp, version), lambda: find_proposals(history, archive) if archive else {}
            )
            # A proposal leaves its file once it is reported, so the reports are read after it.
            reports = self._once("reports", (history.block, stamp), lambda: self._reports(verification))
            stamp = _stamp(archive, NOTICES_SHELF, (version, len(reports)))
            notices = self._once("notices", stamp, lambda: self._notices(history, archive))
            before = self._view.league if self._view else None
            league = self._once(
                "league",
                (version, reports, notices),
                lambda: LeagueStandings(history, reports, notices, before),
            )
            self._view = self._once(
                "view", (league, proposals), lambda: StandingsView(league, proposals, archive)
            )
            return self._view

    def _once(self, name: str, key: object, make: Callable[[], T]) -> T:
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, make()
        return cast(T, self._kept[name][1])

    def _reports(self, verification: Verification) -> Reports:
        if verification.annex is not None:
            return verification.annex.reports
        return reports_of(verification.history, self._rpc) if self._rpc else {}

    def _notices(self, history: History, archive: Archive | None) -> Notices:
        if not archive or published_settings(history.league.terms.rules).get("source") != QUESTIONS:
            return Notices()
        notices, findings = read_notices(archive, history.domain, history.league.id), Findings()
        if self._rpc and notices.signer:
            check_signer(history, notices.signer, self._rpc, findings)
        if findings.failures:
            raise SealcastError(str(findings.failures[0]))
        return notices


def page_of(table: Standings, query: str, page: int, size: int) -> Json:
    """With one page of the rows that match `query`. They keep their ranks."""
    rows = table.standings
    if query.strip():
        matches = matcher(query)
        rows = [row for row in rows if matches(searchable(f"{row.name} {row.address or ''}"))]
    return as_json(replace(table, standings=[])) | paged("standings", rows, page, size, as_json)


def _stamp(archive: Archive | None, shelf: str, chain_state: object) -> object:
    """Changes when that shelf should be read again."""
    if archive and archive.is_remote:
        return chain_state, time.monotonic() // _REMOTE_INTERVAL
    return archive and archive.version_of(shelf)
