"""The server's copy of the anchors and the feeds' rounds, so that a restart reads only what is new."""

from collections.abc import Iterator
from heapq import merge
from itertools import islice

from sealcast.chain.rpc import Rpc
from sealcast.contracts.feeds import Feed
from sealcast.contracts.order_anchor import Anchor, OrderAnchor
from sealcast.paper.accounts.engine import Tick
from sealcast.paper.accounts.news import News, Place, read_anchors, read_ticks, tick_of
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
    (
        # `step` counts phases from the one in the terms.
        "CREATE TABLE paper_ticks (coin TEXT, step BIGINT, number BIGINT, time BIGINT NOT NULL, "
        "price TEXT NOT NULL, observed TEXT NOT NULL, PRIMARY KEY (coin, step, number))",
        "INSERT INTO paper_ticks SELECT coin, 0, number, time, price, observed FROM paper_rounds",
        "DROP TABLE paper_rounds",
    ),
)
_AT_ONCE = 1000


class KeptNews:
    """For one thread. Everything in it can be read from the chain again."""

    def __init__(self, database: Database, rpc: Rpc, terms: Terms) -> None:
        self._database, self._rpc, self._terms = database, rpc, terms
        database.migrate("paper news", _MIGRATIONS)

    def is_replaced(self, block: int) -> bool:
        """Compares its last anchor and rounds with the chain's, which a reorganisation may have changed."""
        terms, (count, _, rounds) = self._terms, self._place()
        anchors = OrderAnchor(self._rpc, terms.anchor, terms.server)
        is_same = not count or anchors.page(count - 1, block)[:1] == [*self._anchors(count - 1)]
        for (coin, phase), number in rounds.items():
            [found] = Feed(self._rpc, terms.feeds[coin].address).rounds(phase, [number], block)
            is_same &= bool(found and [tick_of(coin, found)] == [*self._ticks(coin, phase, number - 1)])
        return not is_same

    def drop(self) -> None:
        with self._database.transaction():
            self._database.run("DELETE FROM paper_anchors")
            self._database.run("DELETE FROM paper_ticks")

    def fetch(self, block: int, until: int) -> Iterator[None]:
        """Yields after each part is on disk, so that a long read can be given up and taken up again."""
        rpc, terms, write = self._rpc, self._terms, self._database.run_many
        count = self._place().anchors
        anchors = enumerate(read_anchors(rpc, terms, count, block, until), count + 1)
        while rows := [(number, *anchor) for number, anchor in islice(anchors, _AT_ONCE)]:
            yield write("INSERT INTO paper_anchors VALUES (?, ?, ?, ?, ?)", rows)
        ticks = read_ticks(rpc, terms, self._place(), block, until)
        while some := list(islice(ticks, _AT_ONCE)):
            rounds = [
                (t.coin, t.phase - terms.feeds[t.coin].phase, t.number, t.time, str(t.price), str(t.observed))
                for t in some
            ]
            yield write("INSERT INTO paper_ticks VALUES (?, ?, ?, ?, ?, ?)", rounds)

    def after(self, place: Place, until: int) -> News:
        anchors = (anchor for anchor in self._anchors(place.anchors) if anchor.time < until)
        ticks = merge(*(self._ticks(*each, place.rounds.get(each, 0)) for each in self._last_rounds()))
        return News(anchors, (tick for tick in ticks if tick.time < until), until)

    def _place(self) -> Place:
        run = self._database.run
        [(count,)] = run("SELECT MAX(number) FROM paper_anchors")
        [(started,)] = run("SELECT time FROM paper_anchors WHERE number = 1") or [(None,)]
        return Place(count or 0, started, self._last_rounds())

    def _last_rounds(self) -> dict[tuple[str, int], int]:
        query = (
            "SELECT step, number FROM paper_ticks WHERE coin = ? AND step < ? "
            "ORDER BY step DESC, number DESC LIMIT 1"
        )
        rounds = {}
        for coin, pinned in self._terms.feeds.items():
            step = 2**16
            while rows := self._database.run(query, coin, step):
                [(step, number)] = rows
                rounds[coin, pinned.phase + step] = number
        return rounds

    def _anchors(self, after: int) -> Iterator[Anchor]:
        query = (
            "SELECT head, entries, block, time FROM paper_anchors WHERE number > ? ORDER BY number LIMIT ?"
        )
        while rows := self._database.run(query, after, _AT_ONCE):
            yield from map(Anchor._make, rows)
            after += len(rows)

    def _ticks(self, coin: str, phase: int, after: int) -> Iterator[Tick]:
        query = (
            "SELECT number, time, price, observed FROM paper_ticks WHERE coin = ? AND step = ? "
            "AND number > ? ORDER BY number LIMIT ?"
        )
        while rows := self._database.run(query, coin, phase - self._terms.feeds[coin].phase, after, _AT_ONCE):
            for after, time, price, observed in rows:
                yield Tick(time, coin, phase, after, int(price), int(observed))
