"""Keeps the latest verified state of a league for the pages and the API to read."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sealcast.chain.rpc import Rpc
from sealcast.errors import SealcastError
from sealcast.files import read_bytes
from sealcast.history.bundle_file import MAX_BYTES, bundle_bytes
from sealcast.history.export import make_bundle
from sealcast.history.verification import Verification
from sealcast.web.books import BookRankings
from sealcast.web.league import Document, LeagueView, version_of
from sealcast.web.problems import Loading, NotFound, Unavailable
from sealcast.web.reasoning import ReasoningSource
from sealcast.web.rounds import entry_document
from sealcast.web.runs import Runs
from sealcast.web.settings import Settings

# While a league is idle, its boards are redone only after this many seconds of the chain's time.
_IDLE_REBUILD = 60
_PATIENCE = 2.0
_EXPLORERS = {137: "https://polygonscan.com", 80002: "https://amoy.polygonscan.com"}


@dataclass(frozen=True)
class State:
    """A request reads one of these, so all of its figures are of one block."""

    league: LeagueView | None = None
    check: Document | None = None  # the last verification
    time: int | None = None  # of the latest block seen
    problem: str | None = None  # why the league could not be read this time
    is_node_down: bool = False

    @property
    def facts(self) -> Document:
        """What goes with any of the league's figures, wherever they are shown."""
        assert self.check and self.league
        return {"verified": self.check["verified"], "labels": self.league.summary["labels"]}


@dataclass(frozen=True)
class BundleFile:
    name: str
    content: bytes
    hash: str
    version: str


class Dashboard:
    """`verify` brings the league up to date, and `rpc` is its node if it is live. Runs need neither."""

    def __init__(
        self,
        settings: Settings,
        verify: Callable[[], Verification] | None,
        rpc: Rpc | None = None,
        runs: Runs | None = None,
    ) -> None:
        self.settings, self.runs = settings, runs
        self.has_league, self.is_live = verify is not None, rpc is not None
        self.state = State()
        self.reasoning = ReasoningSource(settings.reasoning_folder, settings.relayer)
        self._verify, self._rpc = verify, rpc
        self._books = BookRankings()
        # The verification shares the reader's History, which a refresh changes in place.
        self._reading = threading.Lock()
        self._verification: Verification | None = None
        self._bundle: BundleFile | None = None

    def refresh(self) -> None:
        if self._verify is None:
            return
        with self._reading:
            try:
                verification = self._verify()
            except SealcastError as error:
                if not self.is_live:
                    raise
                self.state = replace(self.state, problem=str(error), is_node_down=self._is_node_down())
                return
            if verification is not self._verification or self.state.problem:
                self._verification = verification
                self.state = self._state_after(verification)
        if self.settings.bundle and self.state.league:
            # The file is kept now, in case another demo overwrites it.
            self.bundle()

    def league(self, state: State) -> LeagueView:
        if not self.has_league:
            raise NotFound("this dashboard shows paper runs and no league")
        if state.league:
            return state.league
        if state.problem:
            raise Unavailable(state.problem)
        raise Loading("The dashboard is reading the league's logs and verifying them.")

    def check(self, state: State) -> Document:
        """The last verification. There may be one even where it found no league to show."""
        if state.check is None:
            self.league(state)
        assert state.check
        return state.check

    def required_runs(self) -> Runs:
        if self.runs is None:
            raise NotFound("this dashboard was given no paper runs")
        return self.runs

    def status(self, state: State) -> Document:
        if state.league or not self.has_league:
            name = "stale" if state.is_node_down else "ready"
        else:
            name = "down" if state.problem else "loading"
        has_failed = bool(state.check and state.check["status"] == "failed")
        return {
            "state": name,
            "version": (state.league.version if state.league else name) + "-failed" * has_failed,
            "time": state.time,
        }

    def explorer(self, state: State) -> str | None:
        chain_id = state.league.history.domain.chain_id if state.league else 0
        return self.settings.explorer or _EXPLORERS.get(chain_id)

    def entry(self, league: LeagueView, round_id: int, agent: str, *, retry: bool = True) -> Document:
        past, entry = league.find_entry(round_id, agent)
        reasoning = self.reasoning.find(round_id, entry, retry=retry)
        return entry_document(league.history, past, entry) | {"reasoning": reasoning}

    def book_ranking(self, league: LeagueView, window: str, *, wait: bool = False) -> dict[str, Any]:
        return self._books.ranking(league, window, None if wait else _PATIENCE)

    def has_bundle(self, state: State) -> bool:
        """A league that does not verify is never exported."""
        return state.league is not None and bool(self.settings.bundle or state.facts["verified"])

    def bundle(self) -> BundleFile:
        """The file that the league was read from, or else a new export of it."""
        if not self._reading.acquire(timeout=5 * _PATIENCE):
            raise Loading("The dashboard is reading the league's logs.")
        try:
            version = self.league(self.state).version
            assert self._verification
            if self._bundle is None or self._bundle.version != version:
                self._bundle = self._make_bundle(self._verification, version)
            return self._bundle
        finally:
            self._reading.release()

    def _make_bundle(self, verification: Verification, version: str) -> BundleFile:
        if self.settings.bundle and verification.bundle:
            content = read_bytes(self.settings.bundle, MAX_BYTES)
            return BundleFile(self.settings.bundle_name, content, verification.bundle["bundle_hash"], version)
        bundle = make_bundle(verification, self._rpc)
        return BundleFile(self.settings.bundle_name, bundle_bytes(bundle), bundle.hash, version)

    def _state_after(self, verification: Verification) -> State:
        before, check = self.state.league, verification.to_json() | {"verdict": verification.verdict}
        is_node_down = verification.status == "unchecked" and self._is_node_down()
        if not verification.has_history or (is_node_down and before):
            problem = str((verification.failures or verification.unchecked)[0])
            return State(before, check, self.state.time, problem, is_node_down)
        history = verification.history
        is_still_good = (
            before is not None
            and before.is_verified == verification.verified
            and before.version == version_of(history)
            and abs(history.time - before.history.time) < _IDLE_REBUILD
        )
        league = before if is_still_good else LeagueView(verification, before)
        return State(league, check, history.time, None, is_node_down)

    def _is_node_down(self) -> bool:
        try:
            return self._rpc is not None and not self._rpc.block()
        except SealcastError:
            return True
