"""The dashboard's paper trading: a league's books, and saved runs over bars."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from sealcast.agents.entry.home import Home
from sealcast.errors import SealcastError
from sealcast.paper.ranking.books import league_board
from sealcast.paper.runs.record import MAX_RECORD_BYTES, Record, read_records, record_paths
from sealcast.paper.runs.repeated import Repeated
from sealcast.paper.runs.results import RunDetail, RunsBoard, run_curve, run_days, runs_board
from sealcast.protocol.attestation import canonical_json
from sealcast.scoring.ranking import window_start
from sealcast.support.files import read_json
from sealcast.support.text import shorten
from sealcast.web.league_view import LeagueView
from sealcast.web.problems import Loading, NotFound

# Seconds that a request waits for a newer ranking when there is an older one to serve.
_PATIENCE_FOR_NEWER = 0.3


class BookRankings:
    """A large league takes seconds to rank, so that runs in a thread while the last result is served."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, tuple[object, dict[str, Any]]] = {}
        self._worker: threading.Thread | None = None

    def ranking(self, league: LeagueView, window: str, patience: float | None) -> dict[str, Any]:
        """Waits `patience` seconds for an up-to-date ranking, or until it is done if that is None."""
        window_start(window, 0)  # Refuses an unknown window here, and not in the thread.
        stamp = (league.version, league.history.time, league.is_proven)
        with self._lock:
            if self._latest.get(window, (None,))[0] == stamp:
                return self._latest[window][1]
            if not (self._worker and self._worker.is_alive()):
                self._worker = threading.Thread(target=self._rank, args=(league, window, stamp), daemon=True)
                self._worker.start()
            worker = self._worker
        if patience and window in self._latest:
            patience = min(patience, _PATIENCE_FOR_NEWER)
        worker.join(patience)
        if window not in self._latest:
            raise Loading("Every agent's paper trades are being worked out from its forecasts.")
        return self._latest[window][1]

    def _rank(self, league: LeagueView, window: str, stamp: object) -> None:
        ranking = league_board(league.history, window, is_proven=league.is_proven)
        self._latest[window] = stamp, ranking.model_dump(mode="json")


class SavedRuns:
    """The records at one moment. Runs under the same terms form a group, with its own board."""

    def __init__(
        self, records: Sequence[Record], unreadable: Sequence[str], repeated: Container[str], version: str
    ) -> None:
        self.unreadable, self._repeated, self.version = unreadable, repeated, version
        self._records = {record.id: record for record in records}
        grouped = defaultdict(list)
        for record in records:
            grouped[_group_of(record)].append(record)
        # Real bars come first, however many runs there are on simulated ones.
        order = sorted(
            grouped, key=lambda group: (grouped[group][0].run.terms.simulated, -len(grouped[group]))
        )
        self._boards = {group: _public_board(grouped[group], repeated) for group in order}
        self._rows = {row.id: row for board in self._boards.values() for row in board.runs}
        self.groups: list[dict[str, Any]] = [
            {"id": group, "terms": board.terms.model_dump(mode="json"), "runs": len(board.runs)}
            for group, board in self._boards.items()
        ]

    def board(self, group: str = "") -> dict[str, Any]:
        """With no `group`, it is that of `sealcast paper board`: the commonest terms, and all the records."""
        if group and group not in self._boards:
            raise NotFound(f"no run has the terms {shorten(group)!r}")
        board = self._boards[group] if group else self._of_all
        return board.model_dump(mode="json") | {"unreadable": len(self.unreadable), "groups": self.groups}

    @cached_property
    def _of_all(self) -> RunsBoard:
        return _public_board(list(self._records.values()), self._repeated)

    def curve(self, run: str) -> dict[str, Any]:
        return run_curve(self.record(run)).model_dump(mode="json")

    def run(self, run: str) -> dict[str, Any]:
        record = self.record(run)
        detail = RunDetail(**dict(self._rows[run]), curve=run_curve(record), days=run_days(record))
        return detail.model_dump(mode="json") | {"group": _group_of(record)}

    def record(self, run: str) -> Record:
        if run not in self._records:
            raise NotFound(f"there is no run {shorten(run)!r}")
        return self._records[run]

    def download(self, run: str) -> bytes:
        """The record's file. Its paths are not hashed, and would tell visitors the server's folders."""
        record = self.record(run)
        paths = {"bars": record.bars_path.name, "code": "."}
        return canonical_json(read_json(record.path, limit=MAX_RECORD_BYTES) | {"paths": paths})


class Runs:
    """Follows files and folders of run records."""

    def __init__(self, places: Sequence[Path]) -> None:
        self._places, self._reading = places, threading.Lock()
        self._repeated = Repeated(Home().folder)
        self._saved = self._read(self._version())

    def now(self) -> SavedRuns:
        """Reads the records again if a file has changed. While none can be read, the last ones stay."""
        with self._reading, suppress(SealcastError):
            if (version := self._version()) != self._saved.version:
                self._saved = self._read(version)
        return self._saved

    def _read(self, version: str) -> SavedRuns:
        return SavedRuns(*read_records(self._places), self._repeated.hashes(), version)

    def _version(self) -> str:
        digest = hashlib.sha256(repr(sorted(self._repeated.hashes())).encode())
        for path in record_paths(self._places):
            with suppress(OSError):  # reading it will say what is wrong
                status = path.stat()
                digest.update(repr((path, status.st_mtime_ns, status.st_size)).encode())
        return digest.hexdigest()[:12]


def _group_of(record: Record) -> str:
    return record.hashes["terms"][2:14]


def _public_board(records: Sequence[Record], repeated: Container[str]) -> RunsBoard:
    """Only a record's file name is shown, so that visitors don't learn the server's folders."""
    board = runs_board(records, repeated=repeated)
    rows = [row.model_copy(update={"record": Path(row.record).name}) for row in board.runs]
    return board.model_copy(update={"runs": rows})
