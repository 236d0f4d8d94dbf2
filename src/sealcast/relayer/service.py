"""Puts the relayer together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sealcast.chain.logs.route import logs_route
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.sender import Sender, SendPolicy
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.protocol.primitives import Address
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.relayer.admission import Admission
from sealcast.relayer.app import relayer_app
from sealcast.relayer.batcher import Batcher
from sealcast.relayer.feed import Feed, FeedCache, with_price_leagues
from sealcast.relayer.intake import Intake
from sealcast.relayer.limits import Limits
from sealcast.relayer.messages import QueueState
from sealcast.relayer.metrics import Metrics
from sealcast.relayer.queue import Queue
from sealcast.relayer.readiness import Readiness
from sealcast.relayer.reports import Reports
from sealcast.relayer.view import ChainView
from sealcast.support.database import open_database
from sealcast.support.files import log_cache_dir
from sealcast.support.guard import Guard
from sealcast.venues.archive import Archive


@dataclass(frozen=True)
class Relayer:
    app: Guard
    reports: Reports
    view: ChainView
    queue: Queue
    batcher: Batcher
    admission: Admission

    def histories(self) -> list[History]:
        return list(self.view.histories.values())

    def is_idle(self) -> bool:
        """Whether all that is due has landed. A draft may still be held."""
        self.view.wait_until_fresh(exact=True)
        next_draft = self.queue.next_draft_time()
        if next_draft is not None and next_draft <= self.view.now():
            return False
        return not any(self.queue.count(state) for state in (QueueState.QUEUED, QueueState.SENT))


@contextmanager
def relaying(
    rpc: Rpc,
    arena: Address,
    key: bytes,
    *,
    database: Path | str | None,
    league_ids: Sequence[int | LeagueReader] = (),
    limits: Limits | None = None,
    drand_urls: Sequence[str] = (),
    feed: Feed | None = None,
    archive: Archive | None = None,
    linger: float = 0.02,
    policy: SendPolicy | None = None,
) -> Iterator[Relayer]:
    """Runs a relayer's threads, whose routes are for the caller to serve. Stop that server first.

    `database` is as for `open_database`. With no `league_ids` the arena must have one league. `linger` is
    how many seconds a commit waits for others to share its transaction. Reasoning is opened with each
    league's own beacon, from `drand_urls`, or for quicknet the public ones.
    """
    limits = limits or Limits()
    with open_database(database) as store:
        sender = Sender(rpc, key, store, policy)
        view = ChainView(rpc, arena, league_ids, sender.address, sender.fee_cap, _log_cache(database))
        feed = with_price_leagues(rpc, view.histories.values(), feed)
        queue = Queue(store, view.domain)
        batcher = Batcher(view, queue, sender, linger)
        admission = Admission(view, queue, limits, sender.ledger, linger)
        reports = Reports(view, queue, FeedCache(feed), drand_urls, archive)
        app = relayer_app(
            Intake(view, admission, ReceiptSigner(key, view.domain), batcher.wake, limits.storage),
            reports,
            Metrics(view, queue, sender, batcher),
            Readiness(store, view, admission, batcher),
            limits,
            logs_route(lambda: [logs for history in view.histories.values() for logs in history.journals]),
        )
        with view.following(), batcher.running():
            yield Relayer(app, reports, view, queue, batcher, admission)


def _log_cache(database: Path | str | None) -> Path | None:
    """Beside the queue if that is a file, so that whoever keeps the one keeps the other."""
    if database is None:
        return None
    return log_cache_dir() if "://" in str(database) else Path(f"{database}-logs")
