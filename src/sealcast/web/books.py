"""Ranks a league's paper books off the request's thread, since a large league takes many seconds."""

import threading
from typing import Any

from sealcast.paper.books import league_board
from sealcast.scoring.ranking import window_start
from sealcast.web.league import LeagueView
from sealcast.web.problems import Loading

_PATIENCE_FOR_NEWER = 0.3


class BookRankings:
    """While a ranking is redone, the one before it is served. Each says what time it stands at."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, tuple[object, dict[str, Any]]] = {}
        self._worker: threading.Thread | None = None

    def ranking(self, league: LeagueView, window: str, patience: float | None) -> dict[str, Any]:
        """With no limit on `patience`, in seconds, the ranking is always that of this `league`."""
        window_start(window, 0)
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
        self._latest[window] = stamp, league_board(league.history, window, is_proven=league.is_proven)
