"""Puts a log's entries and the feeds' rounds in the order that the chain gives them, and runs the engine."""

import bisect
from collections.abc import Iterator, Sequence
from heapq import merge
from itertools import takewhile
from typing import NamedTuple

from pydantic import ValidationError

from sealcast.chain.rpc import Rpc
from sealcast.contracts.feeds import Feed, FeedRound
from sealcast.contracts.order_anchor import Anchor, OrderAnchor
from sealcast.errors import SealcastError
from sealcast.paper.accounts.engine import Engine
from sealcast.paper.accounts.orders import Entry, Terms, next_head
from sealcast.support.models import describe

_ROUNDS_AT_ONCE = 500


class BrokenLog(SealcastError):
    """The log is not the one that was anchored, or holds what no log may."""


class Tick(NamedTuple):
    time: int
    coin: str
    number: int
    price: int


class News(NamedTuple):
    """What the chain did from where a replay stands until just before `until`."""

    anchors: Sequence[Anchor]
    ticks: Sequence[Tick]
    until: int


def read_entry(sequence: int, line: bytes) -> Entry:
    try:
        return Entry.model_validate_json(line)
    except ValidationError as error:
        raise BrokenLog(f"entry {sequence:,} of the log is malformed: {describe(error)}") from None


class Replay:
    """The accounts as they stood just before the second `as_of`.

    Blocks can share a second, so only the seconds before a block's own are known to be complete.
    """

    def __init__(self, terms: Terms) -> None:
        self.terms, self.engine = terms, Engine(terms.feeds)
        self.head, self.entries, self.anchors, self.as_of = terms.hash, 0, 0, 0
        self.started: int | None = None  # the time of the first anchor
        self.rounds: dict[str, int] = {}  # by coin, the number of the last that was played

    def play(self, news: News, lines: Iterator[bytes]) -> None:
        """`lines` go on from the last entry that was played. After a failure the replay is of no more use."""
        # A round in the anchor's own second may have been known before it, so it goes first.
        streams: tuple[Sequence[Tick | Anchor], ...] = (news.ticks, news.anchors)
        for event in merge(*streams, key=lambda each: (each.time, isinstance(each, Anchor))):
            if isinstance(event, Anchor):
                self._take(event, lines)
            else:
                self.engine.tick(event.coin, event.price, event.time)
                self.rounds[event.coin] = event.number
        self.as_of = max(self.as_of, news.until)

    def _take(self, anchor: Anchor, lines: Iterator[bytes]) -> None:
        first = self.entries + 1
        for sequence, line in zip(range(first, anchor.entries + 1), lines, strict=False):
            self.entries, self.head = sequence, next_head(self.head, line)
            self.engine.take(sequence, read_entry(sequence, line), anchor.time)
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


def read_news(rpc: Rpc, replay: Replay, block: int, until: int) -> News:
    """`until` must be no later than the block's time. Rounds are read from the first anchor on."""
    terms = replay.terms
    anchors = OrderAnchor(rpc, terms.anchor, terms.server).since(replay.anchors, block)
    anchors = [anchor for anchor in anchors if anchor.time < until]
    if not (started := replay.started or (anchors[0].time if anchors else None)):
        return News([], [], until)
    feeds = {coin: (Feed(rpc, pinned.address), pinned.phase) for coin, pinned in terms.feeds.items()}
    ends = {coin: feed.last_number(phase, block) for coin, (feed, phase) in feeds.items()}
    firsts = {
        coin: replay.rounds[coin] + 1
        if coin in replay.rounds
        else _last_round_by(feed, phase, started, ends[coin], block)
        for coin, (feed, phase) in feeds.items()
    }
    ticks = list[Tick]()
    for coin, (feed, phase) in feeds.items():
        rounds = _rounds(rpc, feed, phase, range(firsts[coin], ends[coin] + 1), block)
        complete = takewhile(lambda each: each.time < until, rounds)
        ticks += [Tick(each.time, coin, each.number, each.answer) for each in complete]
    return News(anchors, sorted(ticks), until)


def _rounds(rpc: Rpc, feed: Feed, phase: int, numbers: range, block: int) -> Iterator[FeedRound]:
    """Those that the feed has. A missing one is passed over."""
    for start in range(0, len(numbers), _ROUNDS_AT_ONCE):
        # A long read outlasts a node's memory of the block, and a round is the same in every later one.
        block = max(block, rpc.block().number)
        yield from filter(None, feed.rounds(phase, numbers[start : start + _ROUNDS_AT_ONCE], block))


def _last_round_by(feed: Feed, phase: int, time: int, end: int, block: int) -> int:
    """Its number, or an earlier one's if some are missing. 1 if the phase began later."""

    def is_later(number: int) -> bool:
        [found] = feed.rounds(phase, [number], block)
        return found is None or found.time > time

    return max(bisect.bisect_left(range(1, end + 1), True, key=is_later), 1)
