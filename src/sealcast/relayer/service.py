"""Puts the relayer together, and stops the server before the batcher, so that nothing is lost."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp

from sealcast.chain.drand import Drand
from sealcast.chain.rpc import Rpc
from sealcast.chain.sending.sender import Sender, SendPolicy
from sealcast.history.sharing import logs_route
from sealcast.protocol.primitives import Address
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.relayer.admission import Admission
from sealcast.relayer.app import relayer_app
from sealcast.relayer.batcher import Batcher
from sealcast.relayer.feed import Feed, FeedCache, with_price_leagues
from sealcast.relayer.intake import Intake
from sealcast.relayer.limits import Limits
from sealcast.relayer.linger import Linger
from sealcast.relayer.metrics import Metrics
from sealcast.relayer.queue import Queue
from sealcast.relayer.readiness import Readiness
from sealcast.relayer.reports import Reports
from sealcast.relayer.view import ChainView
from sealcast.support.database import open_database
from sealcast.support.files import log_cache_dir
from sealcast.support.service import behind, serving


@contextmanager
def running_relayer(
    rpc: Rpc,
    arena: Address,
    key: bytes,
    *,
    listener: socket.socket | None = None,
    trusted_proxies: Sequence[str] = (),
    **settings: Any,
) -> Iterator[str]:
    """Serves a relayer from threads of this process, and yields its URL. `settings` are `relaying`'s."""
    with (
        relaying(rpc, arena, key, **settings) as app,
        serving(app, listener, ws="none", lifespan="off", **behind(trusted_proxies)) as url,
    ):
        yield url


@contextmanager
def relaying(
    rpc: Rpc,
    arena: Address,
    key: bytes,
    *,
    database: Path | str | None,
    league_ids: Sequence[int] = (),
    limits: Limits | None = None,
    drand: Drand | None = None,
    drand_urls: Sequence[str] = (),
    feed: Feed | None = None,
    linger: float | Linger = 0.02,
    policy: SendPolicy | None = None,
) -> Iterator[ASGIApp]:
    """Runs a relayer's threads, and yields its routes for the caller to serve.

    `database` is as for `open_database`. With no `league_ids` the arena must have one league. `linger` is
    how many seconds a commit waits for others to share its transaction. Reasoning is opened with each
    league's own beacon, from the endpoints of `drand` or `drand_urls`, or for quicknet the public ones.
    """
    limits, linger = limits or Limits(), linger if isinstance(linger, Linger) else Linger.fixed(linger)
    with open_database(database) as store:
        sender = Sender(rpc, key, store, policy)
        view = ChainView(rpc, arena, league_ids, sender.address, sender.fee_cap, _log_cache(database))
        feed = with_price_leagues(rpc, view.histories.values(), feed)
        queue = Queue(store, view.domain)
        batcher = Batcher(view, queue, sender, linger)
        admission = Admission(view, queue, limits, sender.ledger, linger)
        app = relayer_app(
            Intake(view, admission, ReceiptSigner(key, view.domain), batcher.wake),
            Reports(view, queue, FeedCache(feed), drand.urls if drand else drand_urls),
            Metrics(view, queue, sender, batcher),
            Readiness(store, view, admission, batcher),
            limits,
            logs_route(lambda: view.histories.values()),
        )
        with view.following(), batcher.running():
            yield app


def _log_cache(database: Path | str | None) -> Path | None:
    """Beside the queue if that is a file, so that whoever keeps the one keeps the other."""
    if database is None:
        return None
    return log_cache_dir() if "://" in str(database) else Path(f"{database}-logs")
