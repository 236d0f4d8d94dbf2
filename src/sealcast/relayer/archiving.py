"""Copies opened reasoning from the queue to the league's archive, and back if the queue has lost it.

So either can be lost, and the other makes it whole again.
"""

import time
from itertools import islice

from sealcast.history.model import History, RoundHistory
from sealcast.history.preview import unlocked_rounds
from sealcast.history.reasoning import TEXTS_PER_PAGE, add_page, pages_of
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import text_hash
from sealcast.relayer.queue import Queue
from sealcast.relayer.reports import Reports
from sealcast.relayer.view import ChainView
from sealcast.support.problems import Problem
from sealcast.venues.archive import REASONING_SHELF, Archive

INTERVAL = 10
# Opening a text holds Python's lock, so a large round is spread over many steps.
SECONDS_PER_STEP = 1.0


class ReasoningArchiver:
    def __init__(self, view: ChainView, queue: Queue, reports: Reports, archive: Archive) -> None:
        self._view, self._queue, self._reports, self._archive = view, queue, reports, archive
        self._version = archive.version_of(REASONING_SHELF)
        self._pages: dict[int, int] = {}  # by round, how many the archive has
        self._archived: dict[int, set[Address]] = {}
        self._done: dict[int, tuple[int, int]] = {}  # the queue's counts when nothing was left to do

    def step(self) -> None:
        if self._archive.version_of(REASONING_SHELF) != self._version:  # Somebody else has changed it.
            self._pages.clear()
            self._done.clear()
        counts, stop_at = self._queue.reasoning_counts(), time.monotonic() + SECONDS_PER_STEP
        try:
            for history in self._view.histories.values():
                for past in reversed(unlocked_rounds(history)):
                    count = counts.get(past.round.id, (0, 0))
                    if self._done.get(past.round.id) != count and self._archive_round(history, past, stop_at):
                        self._done[past.round.id] = count
                    if time.monotonic() > stop_at:
                        return
        finally:
            self._version = self._archive.version_of(REASONING_SHELF)

    def _archive_round(self, history: History, past: RoundHistory, stop_at: float) -> bool:
        """Returns whether it got to the end."""
        round_id, held = past.round.id, self._queue.agents_with_reasoning(past.round.id)
        if round_id not in self._pages:
            self._read_round(past, held)
        texts, is_finished = {}, True
        for agent in sorted((held & past.entries.keys()) - self._archived[round_id]):
            try:
                texts[agent] = self._reports.open_reasoning(history, past, agent)
            except Problem as problem:
                is_finished = problem.code == "no-reasoning"  # Or else the beacon is out of reach.
            if not is_finished or time.monotonic() > stop_at:
                is_finished = False
                break
        waiting = iter(texts.items())
        while page := dict(islice(waiting, TEXTS_PER_PAGE)):
            add_page(self._archive, past, self._pages[round_id], page)
            self._pages[round_id] += 1
            self._archived[round_id] |= page.keys()
        return is_finished

    def _read_round(self, past: RoundHistory, held: set[Address]) -> None:
        """Gives the queue each text that it lacks. One that the chain contradicts counts as lost."""
        pages, archived = 0, set()
        for texts in pages_of(self._archive, past):
            pages += 1
            for agent, text in texts.items():
                entry = past.entries.get(agent)
                if entry and (not entry.opening or entry.opening.reasoning_hash == text_hash(text)):
                    archived.add(agent)
                    if agent not in held:
                        self._queue.keep_reasoning(past.round.id, agent, text)
        self._pages[past.round.id], self._archived[past.round.id] = pages, archived
