"""Reads the file of questions while somebody may be saving it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.support.files import read_bytes
from sealcast.tables import limits, sheets
from sealcast.venues.questions import OwnQuestion, read_questions

# The seconds for which it must stay the same before it is believed. It is longer if its last line has no line
# break, as a save that has stalled would leave it.
REST, REST_MID_LINE = 2.0, 10.0
PATIENCE = 30  # seconds to wait for it to stop changing
_GLANCE = 0.1


@dataclass(frozen=True, eq=False)
class Rows:
    questions: list[OwnQuestion]
    is_last_cut: bool  # the last one has neither all its cells nor a line break


@dataclass(frozen=True)
class _Seen:
    content: bytes
    since: float  # by the monotonic clock
    rows: Rows | None = None


class QuestionFile:
    """Threads may share it. Each version of the file is parsed once."""

    def __init__(self, path: Path, renames: Mapping[str, str] | None = None) -> None:
        self.path, self._renames = path, renames
        self._seen: _Seen | None = None
        self._whole: bytes | None = None

    def at_rest(self) -> Rows:
        """Waits until it has stopped changing."""
        give_up = time.monotonic() + PATIENCE
        while time.monotonic() < give_up:
            seen = self._look()
            rest = REST_MID_LINE if _ends_mid_line(seen.content) else REST
            if seen.content != self._whole and time.monotonic() < seen.since + rest:
                time.sleep(_GLANCE)
            elif rows := self._parsed(seen):
                return rows
        raise BadInput(f"{self.path} keeps changing, so it may be half-written")

    def as_it_stands(self) -> Rows:
        """For what cannot wait, and comes to no harm from a part of the file."""
        if rows := self._parsed(self._look()):
            return rows
        raise BadInput(f"{self.path} is being written")

    def believe(self, content: bytes) -> None:
        """What this process wrote in one piece needs no wait."""
        self._whole = content

    def _look(self) -> _Seen:
        try:
            content = read_bytes(self.path, limits.MAX_HELD_BYTES)
            age = time.time() - self.path.stat().st_ctime
        except (BadInput, OSError):  # Some programs save by removing it first.
            content, age = b"", 0 if self._seen else REST_MID_LINE
        seen = self._seen
        if seen is None or seen.content != content:
            # The file's own time may come from another machine's clock, so it serves only at the first look.
            self._seen = seen = _Seen(content, time.monotonic() - (0 if seen else max(0, age)))
        return seen

    def _parsed(self, seen: _Seen) -> Rows | None:
        """None if it changed meanwhile."""
        if seen.rows:
            return seen.rows
        questions = read_questions(self.path, self._renames, may_be_empty=True, is_lenient=True)[0]
        if self._look().content != seen.content:
            return None
        rows = Rows(questions, bool(questions) and questions[-1].is_short and _ends_mid_line(seen.content))
        self._seen = replace(seen, rows=rows)
        return rows


def _ends_mid_line(content: bytes) -> bool:
    """In UTF-16 a zero byte follows the line break."""
    return bool(content) and not sheets.is_workbook(content) and content.rstrip(b"\0")[-1:] not in b"\r\n"
