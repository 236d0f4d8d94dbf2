"""Keeps a preview of the league's unfinished rounds up to date, for as long as somebody is looking."""

import logging
import math
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sealcast.chain.drand import BeaconUnavailable, Drand, drand_for
from sealcast.chain.rpc import Rpc
from sealcast.errors import SealcastError
from sealcast.history.later_prices import LaterPriceReader
from sealcast.history.model import History
from sealcast.history.preview import (
    Openings,
    Preview,
    find_openings,
    find_outcomes,
    find_proposals,
    unlocked_rounds,
)
from sealcast.protocol.timelock import QUICKNET
from sealcast.support.fetching import Connect, open_client
from sealcast.venues.archive import PROPOSALS_SHELF, Archive
from sealcast.venues.proposals import Proposal

# Seconds between looks at the markets of unresolved rounds.
INTERVAL = 60

_log = logging.getLogger(__name__)


class Previews:
    """Works in a thread of its own, since a beacon can be slow and a large round takes seconds to open."""

    def __init__(
        self,
        rpc: Rpc | None,
        drand_urls: Sequence[str],
        archive: Archive | None = None,
        connect: Connect = open_client,
    ) -> None:
        self._found = Preview()
        self._rpc, self._drand_urls, self._connect = rpc, drand_urls, connect
        self._archive, self._later = archive, archive and LaterPriceReader(archive)
        self._proposals: Mapping[bytes, Proposal] = {}
        self._proposals_stamp: object = None
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._looked_at, self._unlocked = 0.0, -1

    @property
    def latest(self) -> Preview:
        return replace(self._found, proposals=self._proposals) if self._proposals else self._found

    def update(self, history: History, patience: float | None) -> None:
        """Starts a look if one is due, and waits `patience` seconds for it, or to its end if that is None."""
        unlocked = len(unlocked_rounds(history))
        with self._lock:
            self._read_own_proposals(history)
            is_due = unlocked != self._unlocked or time.monotonic() >= self._looked_at + INTERVAL
            if is_due and not (self._worker and self._worker.is_alive()):
                self._looked_at, self._unlocked = time.monotonic(), unlocked
                self._worker = threading.Thread(target=self._look, args=[history], daemon=True)
                self._worker.start()
            elif patience is not None:
                return
            worker = self._worker
        assert worker
        worker.join(patience)

    def _read_own_proposals(self, history: History) -> None:
        """A wait may be shorter than `INTERVAL`, so those in a folder are read as soon as they change."""
        if self._archive and not self._archive.is_remote:
            stamp = (self._archive.version_of(PROPOSALS_SHELF), history.journal)
            if stamp != self._proposals_stamp:
                before, self._proposals = self._proposals, find_proposals(history, self._archive)
                self._proposals_stamp = stamp
                if before.keys() - self._proposals.keys():  # They may have been reported.
                    self._looked_at = -math.inf

    def _look(self, history: History) -> None:
        if self._archive and self._archive.is_remote:
            self._proposals = find_proposals(history, self._archive)
        try:
            if self._rpc:
                self._found = replace(self._found, outcomes=find_outcomes(history, self._rpc))
        except SealcastError as error:
            _log.warning("no provisional outcomes: %s", error)
        try:
            if self._later:
                self._found = replace(self._found, later_prices=self._later.prices(history))
        except SealcastError as error:
            _log.warning("no later prices: %s", error)
        # A bundle is shown offline, unless a beacon is named.
        beacon = history.league.terms.beacon
        if self._drand_urls or (self._rpc and beacon == QUICKNET):
            self._open_envelopes(history, drand_for(beacon, self._drand_urls, self._connect))

    def _open_envelopes(self, history: History, drand: Drand) -> None:
        known = self._found.openings
        found: Openings = {}
        try:
            for past in reversed(unlocked_rounds(history)):
                found = {**found, **find_openings(history, past, drand, known)}
        except BeaconUnavailable as error:
            _log.warning("some envelopes stay shut: %s", error)
            found = {**known, **found}
        self._found = replace(self._found, openings=found)
