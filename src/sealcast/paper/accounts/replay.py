"""Puts a log's entries and the feeds' rounds in the order that the chain gives them, and runs the engine."""

from collections.abc import Iterable, Iterator
from heapq import merge

from pydantic import ValidationError

from sealcast.contracts.order_anchor import Anchor
from sealcast.errors import SealcastError
from sealcast.paper.accounts.engine import Engine, Tick
from sealcast.paper.accounts.news import News, Place
from sealcast.paper.accounts.orders import Entry, Terms, next_head
from sealcast.support.models import describe

# A line of the log, and what it says.
Line = tuple[bytes, Entry]


class BrokenLog(SealcastError):
    """The log is not the one that was anchored, or holds what no log may."""


def read_entry(sequence: int, line: bytes) -> Entry:
    try:
        return Entry.model_validate_json(line)
    except ValidationError as error:
        raise BrokenLog(f"entry {sequence:,} of the log is malformed: {describe(error)}") from None


def read_lines(lines: Iterable[bytes], after: int = 0) -> Iterator[Line]:
    return ((line, read_entry(sequence, line)) for sequence, line in enumerate(lines, after + 1))


class Replay:
    """The accounts as they stood just before the second `as_of`.

    Blocks can share a second, so only the seconds before a block's own are known to be complete.
    """

    def __init__(self, terms: Terms) -> None:
        self.terms, self.engine = terms, Engine(terms)
        self.head, self.entries, self.anchors, self.as_of = terms.hash, 0, 0, 0
        self.started: int | None = None  # the time of the first anchor
        # By coin and phase, the number of the last round that was played.
        self.rounds: dict[tuple[str, int], int] = {}
        self.steps = 0  # entries and rounds, which are what a replay costs
        self.anchored_at = 0  # the time of the last anchor

    @property
    def place(self) -> Place:
        return Place(self.anchors, self.started, dict(self.rounds))

    def play(self, news: News, lines: Iterator[Line]) -> None:
        """`lines` go on from the last entry that was played. After a failure the replay is of no more use."""
        # A round in the anchor's own second may have been known before it, so it goes first.
        streams: tuple[Iterable[Tick | Anchor], ...] = (news.ticks, news.anchors)
        for event in merge(*streams, key=lambda each: (each.time, isinstance(each, Anchor))):
            if isinstance(event, Anchor):
                self._take(event, lines)
            else:
                self.engine.tick(event)
                self.rounds[event.coin, event.phase] = event.number
                self.steps += 1
        self.as_of = max(self.as_of, news.until)

    def _take(self, anchor: Anchor, lines: Iterator[Line]) -> None:
        first = self.entries + 1
        for sequence, (line, entry) in zip(range(first, anchor.entries + 1), lines, strict=False):
            self.entries, self.head = sequence, next_head(self.head, line)
            self.engine.take(sequence, entry, anchor.time)
        if self.entries < anchor.entries:
            raise BrokenLog(
                f"block {anchor.block:,} anchors {anchor.entries:,} entries, but the log ends at "
                f"{self.entries:,}: an entry was dropped"
            )
        if self.head != anchor.head:
            raise BrokenLog(
                f"entries {first:,} to {self.entries:,} are not those that block {anchor.block:,} anchors: "
                "one was changed, dropped or moved"
            )
        self.anchors, self.started = self.anchors + 1, self.started or anchor.time
        self.anchored_at, self.steps = anchor.time, self.steps + self.entries + 1 - first
