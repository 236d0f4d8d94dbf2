"""The dashboard's paper trading: a league's books, and saved runs over bars."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sealcast.paper.ranking.league import league_board
from sealcast.paper.runs.record import read_records
from sealcast.paper.runs.results import RunDetail, run_curve, run_days, runs_board
from sealcast.scoring.ranking import window_start
from sealcast.support.text import shorten
from sealcast.web.league import LeagueView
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


class Runs:
    def __init__(self, places: Sequence[Path]) -> None:
        records, self.unreadable = read_records(places)
        self._records = {record.id: record for record in records}
        board = runs_board(records)
        # Only a record's file name is shown, so that visitors don't learn the server's folders.
        rows = [row.model_copy(update={"record": Path(row.record).name}) for row in board.runs]
        self._rows = {row.id: row for row in rows}
        self.board = board.model_copy(update={"runs": rows}).model_dump(mode="json")
        self.board["unreadable"] = len(self.unreadable)

    def curve(self, run: str) -> dict[str, Any]:
        return run_curve(self._records[run]).model_dump(mode="json")

    def run(self, run: str) -> dict[str, Any]:
        if run not in self._records:
            raise NotFound(f"there is no run {shorten(run)!r}")
        record = self._records[run]
        detail = RunDetail(**dict(self._rows[run]), curve=run_curve(record), days=run_days(record))
        return detail.model_dump(mode="json")
