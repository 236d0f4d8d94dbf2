"""Saved paper runs as JSON-ready documents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sealcast.paper.results import read_records, record_id, run_curve, run_days, runs_board
from sealcast.support.text import shorten
from sealcast.web.problems import NotFound


class Runs:
    def __init__(self, places: Sequence[Path]) -> None:
        records, self.unreadable = read_records(places)
        self._records = {record_id(record): record for record in records}
        self.board: dict[str, Any] = runs_board(records) | {"unreadable": len(self.unreadable)}
        for row in self.board["runs"]:
            # Visitors have no business with this machine's folders.
            row["record"] = Path(row["record"]).name
        self._rows = {row["id"]: row for row in self.board["runs"]}

    def curve(self, run: str) -> dict[str, Any]:
        return run_curve(self._records[run])

    def run(self, run: str) -> dict[str, Any]:
        if run not in self._records:
            raise NotFound(f"there is no run {shorten(run)!r}")
        record = self._records[run]
        return {**self._rows[run], "curve": self.curve(run), "days": run_days(record)}
