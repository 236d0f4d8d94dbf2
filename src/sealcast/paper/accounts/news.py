"""Reads from the chain what a replay needs: the anchors, and the feeds' rounds since the first of them."""

import bisect
from collections.abc import Iterable, Iterator, Mapping
from heapq import merge
from itertools import takewhile
from typing import NamedTuple

from sealcast.chain.rpc import Rpc
from sealcast.contracts.feeds import LONGEST_RUN, Feed, FeedRound
from sealcast.contracts.order_anchor import PAGE, Anchor, OrderAnchor
from sealcast.paper.accounts.engine import Tick
from sealcast.paper.accounts.orders import Terms


class Place(NamedTuple):
    """How far a reader has come."""

    anchors: int
    started: int | None  # the time of the first anchor
    rounds: Mapping[tuple[str, int], int]  # by coin and phase, the number of the last


class News(NamedTuple):
    """What the chain did from some place until just before `until`. Each can be gone through once."""

    anchors: Iterable[Anchor]
    ticks: Iterable[Tick]
    until: int


def read_anchors(rpc: Rpc, terms: Terms, first: int, block: int, until: int) -> Iterator[Anchor]:
    """`until` must be no later than the block's time, here and in `read_ticks`."""
    contract = OrderAnchor(rpc, terms.anchor, terms.server)
    while True:
        page = [anchor for anchor in contract.page(first, block) if anchor.time < until]
        yield from page
        if len(page) < PAGE:
            return
        first, block = first + PAGE, _newer(rpc, block)


def read_ticks(rpc: Rpc, terms: Terms, place: Place, block: int, until: int) -> Iterator[Tick]:
    """In order of time, and read only as they are asked for. The log says which phase counts when."""

    def ticks_of(coin: str, feed: Feed, phase: int, started: int) -> Iterator[Tick]:
        end = feed.last_number(phase, recent := _newer(rpc, block))
        last = place.rounds.get((coin, phase))
        first = last + 1 if last else _last_round_by(feed, phase, started, end, recent)
        rounds = _rounds(rpc, feed, phase, range(first, end + 1), recent)
        return (tick_of(coin, each) for each in takewhile(lambda each: each.time < until, rounds))

    if not place.started:
        return iter(())
    streams = []
    for coin, pinned in terms.feeds.items():
        feed = Feed(rpc, pinned.address)
        for phase in range(pinned.phase, feed.latest(_newer(rpc, block)).phase + 1):
            streams.append(ticks_of(coin, feed, phase, place.started))
    return merge(*streams)


def tick_of(coin: str, round_: FeedRound) -> Tick:
    return Tick(round_.time, coin, round_.phase, round_.number, round_.answer, round_.observed)


def _newer(rpc: Rpc, block: int) -> int:
    """A long read outlasts a node's memory of its block, and any later one says the same of the past."""
    return max(block, rpc.block().number)


def _rounds(rpc: Rpc, feed: Feed, phase: int, numbers: range, block: int) -> Iterator[FeedRound]:
    """Those that the feed has. A missing one is passed over."""
    for start in range(0, len(numbers), LONGEST_RUN):
        some = numbers[start : start + LONGEST_RUN]
        yield from filter(None, feed.run_of_rounds(phase, some, _newer(rpc, block)))


def _last_round_by(feed: Feed, phase: int, time: int, end: int, block: int) -> int:
    """Its number, or an earlier one's if some are missing. 1 if the phase began later."""

    def is_later(number: int) -> bool:
        [found] = feed.rounds(phase, [number], block)
        return found is None or found.time > time

    return max(bisect.bisect_left(range(1, end + 1), True, key=is_later), 1)
