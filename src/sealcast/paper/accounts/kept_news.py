"""The server's copy of the anchors and the feeds' rounds, so that a restart reads only what is new."""

from collections.abc import Iterator
from heapq import merge
from itertools import islice

from sealcast.chain.rpc import Rpc
from sealcast.contracts.feeds import Feed
from sealcast.contracts.order_anchor import Anchor, OrderAnchor
from sealcast.paper.accounts.news import News, Place, Tick, read_anchors, read_ticks, tick_of
from sealcast.paper.accounts.orders import Terms
from sealcast.support.database import Database

_MIGRATIONS = (
    (
        "CREATE TABLE paper_anchors (number BIGINT PRIMARY KEY, head BLOB NOT NULL, entries BIGINT NOT NULL, "
        "block BIGINT NOT NULL, time BIGINT NOT NULL)",
        # A feed's price and its time of observation can be any 256-bit numbers.
        "CREATE TABLE paper_rounds (coin TEXT, number BIGINT, time BIGINT NOT NULL, price TEXT NOT NULL, "
        "observed TEXT NOT NULL, PRIMARY KEY (coin, number))",
    ),
)
_AT_ONCE = 1000


class KeptNews:
    """For one thread. Everything in it can be read from the chain again."""

    def __init__(self, database: Database, rpc: Rpc, terms: Terms) -> None:
        self._database, self._rpc, self._terms = database, rpc, terms
        database.migrate("paper news", _MIGRATIONS)

    def drop_if_replaced(self, block: int) -> None:
        """Compares its last anchor and rounds with the chain's, which a reorganisation may have changed."""
        terms, (count, _, rounds) = self._terms, self._place()
        anchors = OrderAnchor(self._rpc, terms.anchor, terms.server)
        is_same = not count or anchors.page(count - 1, block)[:1] == [*self._anchors(count - 1)]
        for coin, number in rounds.items():
            pinned = terms.feeds[coin]
            [found] = Feed(self._rpc, pinned.address).rounds(pinned.phase, [number], block)
            is_same &= bool(found and [tick_of(coin, found)] == [*self._ticks(coin, number - 1)])
        if not is_same:
            with self._database.transaction():
                self._database.run("DELETE FROM paper_anchors")
                self._database.run("DELETE FROM paper_rounds")

    def fetch(self, block: int, until: int) -> Iterator[None]:
        """Yields after each part is on disk, so that a long read can be given up and taken up again."""
        rpc, terms, write = self._rpc, self._terms, self._database.run_many
        count = self._place().anchors
        anchors = enumerate(read_anchors(rpc, terms, count, block, until), count + 1)
        while rows := [(number, *anchor) for number, anchor in islice(anchors, _AT_ONCE)]:
            yield write("INSERT INTO paper_anchors VALUES (?, ?, ?, ?, ?)", rows)
        ticks = read_ticks(rpc, terms, self._place(), block, until)
        while some := list(islice(ticks, _AT_ONCE)):
            rounds = [(t.coin, t.number, t.time, str(t.price), str(t.observed)) for t in some]
            yield write("INSERT INTO paper_rounds VALUES (?, ?, ?, ?, ?)", rounds)

    def after(self, place: Place, until: int) -> News:
        anchors = (anchor for anchor in self._anchors(place.anchors) if anchor.time < until)
        ticks = merge(*(self._ticks(coin, place.rounds.get(coin, 0)) for coin in self._terms.feeds))
        return News(anchors, (tick for tick in ticks if tick.time < until), until)

    def _place(self) -> Place:
        run, query = self._database.run, "SELECT MAX(number) FROM paper_rounds WHERE coin = ?"
        [(count,)] = run("SELECT MAX(number) FROM paper_anchors")
        [(started,)] = run("SELECT time FROM paper_anchors WHERE number = 1") or [(None,)]
        rounds = {coin: last for coin in self._terms.feeds if (last := run(query, coin)[0][0])}
        return Place(count or 0, started, rounds)

    def _anchors(self, after: int) -> Iterator[Anchor]:
        query = (
            "SELECT head, entries, block, time FROM paper_anchors WHERE number > ? ORDER BY number LIMIT ?"
        )
        while rows := self._database.run(query, after, _AT_ONCE):
            yield from map(Anchor._make, rows)
            after += len(rows)

    def _ticks(self, coin: str, after: int) -> Iterator[Tick]:
        query = (
            "SELECT number, time, price, observed FROM paper_rounds WHERE coin = ? AND number > ? "
            "ORDER BY number LIMIT ?"
        )
        while rows := self._database.run(query, coin, after, _AT_ONCE):
            for after, time, price, observed in rows:
                yield Tick(time, coin, after, int(price), int(observed))
