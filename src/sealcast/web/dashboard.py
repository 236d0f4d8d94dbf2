"""Keeps the latest verified state of a league for the pages and the API to read."""

import gzip
import math
import threading
import time
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from sealcast.chain.paced import PacedRpc
from sealcast.chain.rpc import Rpc
from sealcast.contracts.desk import Desk, Successor
from sealcast.documents.common import Json
from sealcast.documents.dashboard import Status
from sealcast.documents.rounds import Reasoning, entry_detail
from sealcast.documents.verification import LeagueFacts, verification_json
from sealcast.errors import BadInput, SealcastError
from sealcast.history.bundle_file import bundle_bytes
from sealcast.history.bundle_text import MAX_BYTES
from sealcast.history.export import make_bundle
from sealcast.history.findings import Finding, Findings, Verification
from sealcast.history.verify.annex_checks import with_annex
from sealcast.history.verify.live import stuck_node_note
from sealcast.paper.accounts.exchange import Exchange
from sealcast.protocol.primitives import Address
from sealcast.scoring.ranking import DEFAULT_RANKING
from sealcast.scoring.standings import Standings
from sealcast.support.fetching import Connect, check_urls, host_of, open_client
from sealcast.support.files import read_bytes
from sealcast.support.watched import Watched
from sealcast.venues.archive import Archive
from sealcast.web.board import BoardView
from sealcast.web.league_view import LeagueView
from sealcast.web.paper import BookRankings, Runs, SavedRuns
from sealcast.web.previews import Previews
from sealcast.web.problems import Loading, NoStandings, NotFound, Unavailable
from sealcast.web.reasoning import OwnRelayer, ReasoningSource
from sealcast.web.standings import StandingsSource, StandingsView
from sealcast.web.table import TableView

REASONING_FOLDER = "reasoning"
# How many seconds a request waits for work in progress, before it gets the loading page.
PATIENCE = 2.0
# How many seconds it waits for provisional figures, before it goes without the newest.
GLANCE = 0.5
# A reading that has taken this many seconds counts as an outage until it ends.
OVERDUE = 60
# While a league is idle, its boards are redone only after this many seconds of the chain's time.
_IDLE_REBUILD = 60
_EXPLORERS = {137: "https://polygonscan.com", 80002: "https://amoy.polygonscan.com"}


@dataclass(frozen=True)
class DashboardSettings:
    """These addresses are printed on pages. That of the dashboard's own node is not: it may hold a key."""

    bundle: Path | None = None
    relayer: str | None = None
    public_rpc: str | None = None
    explorer: str | None = None
    reasoning: Path | None = None
    drand: tuple[str, ...] = ()  # never printed
    ranking: str = DEFAULT_RANKING
    archive: str | Path | None = None  # the operator's, for later alpha; never printed
    connect: Connect = open_client  # which signs in, if the league is private
    # Of a league that `sealcast up` runs.
    url: str | None = None
    own_relayer: OwnRelayer | None = None  # `relayer`, which is in this process
    predecessor: str | None = None
    members: Callable[[], Mapping[Address, str]] | None = None  # their names; nobody else is shown
    is_private: bool = False
    known_early: Callable[[], Container[bytes]] = frozenset  # the markets that a baseline would drop now
    accounts: Exchange | None = None  # live paper accounts, which `sealcast dev` has too

    def __post_init__(self) -> None:
        for name in ("url", "relayer", "public_rpc", "explorer", "predecessor"):
            if url := getattr(self, name):
                what = f"the {name.replace('_rpc', ' RPC')} address"
                check_urls(url, what)
                if f"@{host_of(url)}" in url:
                    raise BadInput(f"{what} is shown to visitors, so it may not hold a user or a password")
                object.__setattr__(self, name, url.rstrip("/"))
        if self.drand:
            check_urls(self.drand, "a drand address")
        if self.reasoning and not self.reasoning.is_dir():
            raise BadInput(f"{self.reasoning} is not a folder of reasoning")

    @property
    def reasoning_folder(self) -> Path | None:
        return self.reasoning or (self.bundle and self.bundle.parent / REASONING_FOLDER)

    @property
    def bundle_name(self) -> str:
        """What a visitor's download is called."""
        return "bundle.json.gz" if self.bundle and self.bundle.suffix == ".gz" else "bundle.json"


@dataclass(frozen=True)
class State:
    """What the dashboard shows at one moment. A request reads it once, so its figures are of one block."""

    league: LeagueView | None = None
    verification: Verification | None = None  # the last one that could be run
    check: Json | None = None  # its document, with any trouble since then added
    time: int | None = None  # of the latest block seen
    problem: str | None = None  # why the league could not be read this time
    last_passed: int | None = None  # the block of the last verification that passed
    # Of a team's league, whose front page they are: its standings, or why there are none.
    season: StandingsView | str | None = None


@dataclass(frozen=True)
class BundleFile:
    name: str
    content: bytes
    hash: str
    version: str

    @cached_property
    def compressed(self) -> bytes:
        """Kept, since compressing takes longer than all else that a download needs."""
        return gzip.compress(self.content, 1, mtime=0)


class Dashboard:
    """`verify` gives the league's latest state, and `rpc` is its node if it is live.

    A dashboard that shows a plain `table`, or only paper runs, has neither.
    """

    def __init__(
        self,
        settings: DashboardSettings,
        verify: Callable[[], Verification] | None,
        rpc: Rpc | None = None,
        runs: Runs | None = None,
        table: TableView | None = None,
    ) -> None:
        self.settings, self.runs, self.table = settings, runs, table
        self.has_league, self.is_live = verify is not None, rpc is not None
        self._verify, self._rpc = verify, rpc
        # Verification waits minutes for a silent node, so an impatient client checks first. A paced one is
        # shared with other services, and a second client would undo its savings.
        self._probe = (
            rpc
            if isinstance(rpc, PacedRpc)
            else rpc and Rpc(rpc.urls, timeout=5, attempts=2, connect=settings.connect)
        )
        self._desk_at = lru_cache(1)(Desk.at)
        self.successor: Successor | None = None
        self._reasoning = ReasoningSource(
            settings.reasoning_folder, settings.relayer, settings.own_relayer, settings.connect
        )
        self._books = BookRankings()
        self._archive = Archive(settings.archive, settings.connect) if settings.archive else None
        self._previews = Previews(self._probe, settings.drand, self._archive, settings.connect)
        self._standings = StandingsSource(self._probe, self._archive)
        self._state = State()
        self._has_read = threading.Event()
        self._reading_since = math.inf
        self._refreshing = threading.Lock()
        self._exporting = threading.Lock()  # so that many downloads at once build one bundle
        self._bundle: BundleFile | None = None
        self.following = Watched("reading the league", self.refresh, lambda: self._state.problem)

    def close(self) -> None:
        self._reasoning.close()
        if self._archive:
            self._archive.close()
        if self._probe and self._probe is not self._rpc:
            self._probe.close()

    def state(self, patience: float = PATIENCE) -> State:
        """Waits a moment for the first reading, which is all that a small league needs."""
        if self.has_league:
            self._has_read.wait(patience)
        if self._state.league and time.monotonic() > self._reading_since + OVERDUE:
            self._reading_since = math.inf
            self._state = self._state_in_trouble(SealcastError("the node is taking too long to answer"))
        return self._state

    def look_ahead(self, patience: float | None) -> None:
        """Opens envelopes and asks for early outcomes. Only visits call it, so an idle league is free."""
        if league := self._state.league:
            self._previews.update(league.history, patience)
            # A live league's board takes up later prices at its next refresh. Nothing else refreshes these.
            if (patience is None or not self.is_live) and self._lacks_later_prices():
                self.refresh()

    def refresh(self) -> None:
        if self._verify:
            with self._refreshing:
                self._refresh(self._verify)

    def _refresh(self, verify: Callable[[], Verification]) -> None:
        self._reading_since = time.monotonic()
        try:
            head = self._probe.block().number if self._probe else None
            verification = verify()
        except SealcastError as error:
            if not self.is_live:
                raise
            self._state = self._state_in_trouble(error)
        else:
            is_new = verification is not self._state.verification or self._state.problem
            has_new_members = self._state.league and self._state.league.members != self._members()
            state = self._state
            if is_new or has_new_members or self._lacks_later_prices():
                self._look_for_successor(verification)
                state = self._state_after(verification, _problem_with(verification, head))
            self._state = self._with_season(state, verification)
        finally:
            self._reading_since = math.inf
        self._has_read.set()
        if self.settings.bundle and self._state.league:
            # The file is kept now, in case another demo overwrites it.
            self.bundle()

    def view(self, state: State) -> BoardView:
        return self.table or self.league(state)

    def facts(self, state: State) -> Json:
        """What goes with any of the figures, wherever they are shown. Nothing verifies a table."""
        is_verified = bool(state.check and state.check["verified"])
        return vars(LeagueFacts(verified=is_verified, labels=list(self.view(state).labels)))

    def league(self, state: State) -> LeagueView:
        if not self.has_league:
            raise NotFound(f"this dashboard shows {'a table' if self.table else 'paper runs'} and no league")
        if state.league:
            return state.league
        if state.problem:
            raise Unavailable(state.problem)
        raise Loading("The dashboard is reading the league's logs and verifying them.")

    def standings(self, state: State, season: int | None = None) -> Standings:
        """By default, of the latest season."""
        if self.table:
            if season is not None:
                raise NotFound("a table has no seasons")
            return self.table.standings
        return self.seasons(state).season(season)

    def seasons(self, state: State) -> StandingsView:
        """Any league has them. Only a team's are kept ready, so the others' cost nothing until a visit."""
        self.league(state)
        assert state.verification
        found = state.season or self._standings_of(state.verification)
        if isinstance(found, str):
            raise NoStandings(found)
        return found

    def check(self, state: State) -> Json:
        """The last verification, which exists even if it found no league to show."""
        if state.check is None:
            self.league(state)
        assert state.check
        unopened = state.league.unopened_notes() if state.league else []
        return state.check | {"notes": [*state.check["notes"], *unopened]}

    def required_runs(self) -> SavedRuns:
        if self.runs is None:
            raise NotFound("this dashboard was given no paper runs")
        return self.runs.now()

    def status(self, state: State) -> Json:
        name: Literal["loading", "ready", "stale", "down"]
        if state.league or not self.has_league:
            name = "stale" if state.problem else "ready"
        else:
            name = "down" if state.problem else "loading"
        verdict = state.check["status"] if state.check else None
        # A team's standings have its early outcomes and proposals before a preview does.
        beyond = state.season if isinstance(state.season, StandingsView) else self._previews.latest
        version = f"{state.league.version if state.league else name}-{verdict}-{beyond.version}"
        if self.runs:
            version += f"-{self.runs.now().version}"
        return Status(state=name, verdict=verdict, version=version, time=state.time).to_json()

    def explorer(self, state: State) -> str | None:
        chain_id = state.league.history.domain.chain_id if state.league else 0
        return self.settings.explorer or _EXPLORERS.get(chain_id)

    def entry(self, league: LeagueView, round_id: int, agent: str) -> Json:
        past, entry = league.find_entry(round_id, agent)
        reasoning = self.reasoning(league, round_id, agent)
        return entry_detail(league.history, past, entry, reasoning, league.preview()).to_json()

    def reasoning(self, league: LeagueView, round_id: int, agent: str) -> Reasoning:
        _, entry = league.find_entry(round_id, agent)
        return self._reasoning.find(round_id, league.preview().opened(entry))

    def book_ranking(self, league: LeagueView, window: str, *, wait: bool = False) -> dict[str, Any]:
        return self._books.ranking(league, window, None if wait else PATIENCE)

    def has_bundle(self, state: State) -> bool:
        """A league that does not verify is never exported."""
        return state.league is not None and bool(self.settings.bundle or state.league.is_verified)

    def bundle(self) -> BundleFile:
        """The file that the league was read from, or else a new export of it."""
        state = self.state()
        version = self.league(state).version
        if isinstance(state.season, StandingsView):
            version += f"-{state.season.version}"
        if not (state.verification and self.has_bundle(state)):
            raise Unavailable("there is no bundle while the league does not verify")
        if not self._exporting.acquire(timeout=5 * PATIENCE):
            raise Loading("The dashboard is exporting the league.")
        try:
            if self._bundle is None or self._bundle.version != version:
                self._bundle = self._make_bundle(state.verification, version)
            return self._bundle
        finally:
            self._exporting.release()

    def _make_bundle(self, verification: Verification, version: str) -> BundleFile:
        if self.settings.bundle and verification.bundle:
            content = read_bytes(self.settings.bundle, MAX_BYTES)
            return BundleFile(self.settings.bundle_name, content, verification.bundle["bundle_hash"], version)
        if self._rpc:
            verification = with_annex(verification, self._rpc, self._archive)
        bundle = make_bundle(verification, self._rpc)
        return BundleFile(self.settings.bundle_name, bundle_bytes(bundle), bundle.hash, version)

    def _with_season(self, state: State, verification: Verification) -> State:
        if not (verification.has_history and verification.history.is_season):
            return state
        season = self._standings_of(verification)
        if isinstance(season, StandingsView) and season is not state.season:
            season.prepare()
        return replace(state, season=season)

    def _standings_of(self, verification: Verification) -> StandingsView | str:
        try:
            return self._standings.view(verification)
        except SealcastError as error:
            return str(error)

    def _members(self) -> Mapping[Address, str] | None:
        return self.settings.members() if self.settings.members else None

    def _look_for_successor(self, verification: Verification) -> None:
        """A failure leaves the last answer standing."""
        if self._rpc and verification.has_history:
            with suppress(SealcastError):
                desk = self._desk_at(self._rpc, verification.history.league.operator)
                self.successor = desk.successor(verification.history.block) if desk else None

    def _lacks_later_prices(self) -> bool:
        league = self._state.league
        return league is not None and league.later_version != self._previews.latest.later_version

    def _state_after(self, verification: Verification, problem: str | None) -> State:
        before, shown = self._state.league, verification
        if not verification.has_history:
            if before is None:
                return State(None, verification, verification_json(verification), None, problem)
            # The last figures stay on show, but no longer as verified.
            findings = Findings(verification.failures, verification.unchecked)
            shown = Verification(before.history, findings, on_chain=True)
        history, members = shown.history, self._members()
        is_still_good = (
            before is not None
            and before.is_verified == shown.verified
            and (before.history.version, before.members) == (history.version, members)
            and not self._lacks_later_prices()
            and abs(history.time - before.history.time) < _IDLE_REBUILD
        )
        league = (
            before
            if is_still_good
            else LeagueView(shown, before, lambda: self._previews.latest, self.settings.ranking, members)
        )
        last_passed = history.block if shown.verified else self._state.last_passed
        check, season = verification_json(shown), self._state.season
        return State(league, verification, check, history.time, problem, last_passed, season)

    def _state_in_trouble(self, error: SealcastError) -> State:
        last = self._state.verification or Verification(None, Findings(), on_chain=True)
        doubted = last.adding(Findings(unchecked=[Finding(str(error))]))
        return replace(self._state_after(doubted, str(error)), verification=self._state.verification)


def _problem_with(verification: Verification, head: int | None) -> str | None:
    """Why the league could not be read up to `head`, the newest block that the node has named."""
    if not verification.has_history:
        return str((verification.failures or verification.unchecked)[0])
    if head is None:
        return None
    if verification.status == "unchecked" and verification.history.block < head:
        return str(verification.unchecked[0])
    return stuck_node_note(verification.history)
