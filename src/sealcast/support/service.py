"""Runs HTTP apps and background loops, and stops them cleanly."""

import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sealcast.errors import BadInput, SealcastError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

LOOPBACK = "127.0.0.1"
_LONGEST_WAIT = 120

_log = logging.getLogger(__name__)


def listen(host: str = LOOPBACK, port: int = 0) -> socket.socket:
    """Takes the port now, so that a clash shows before any other work. Port 0 is any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0].lower()
        raise BadInput(f"cannot listen on {host}, port {port}: {reason}") from None
    # Connections inherit this. Without it each reply waits 40 ms for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def serving(
    app: "ASGIApp", listener: socket.socket | None = None, trusted_proxies: Sequence[str] | None = None
) -> Iterator[str]:
    """Serves an app from a thread, always behind a guard, and yields its URL.

    Only `trusted_proxies` may name the client.
    """
    import uvicorn

    from sealcast.support.connections import Connections, room_for_connections
    from sealcast.support.guard import Guard, Route

    with listener or listen() as bound:
        url, guard = url_of(bound), app if isinstance(app, Guard) else Guard([Route("/", app)])
        config = uvicorn.Config(
            guard,
            http=Connections(room_for_connections()).protocol(),
            ws="none",
            proxy_headers=bool(trusted_proxies),
            forwarded_allow_ips=list(trusted_proxies or ()),
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=10,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[bound]], name=url, daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise SealcastError(f"the server at {url} did not start")
                time.sleep(0.01)
            yield url
        finally:
            server.should_exit = True
            guard.stop()
            thread.join()


@contextmanager
def repeating(step: Callable[[], object], interval: float, name: str) -> Iterator[None]:
    """Calls `step` from a thread until the block ends. A failed step is logged and tried again."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.is_set():
            try:
                step()
            except SealcastError as error:
                _log.warning("%s: %s", name, error)
            except Exception:
                _log.exception("%s failed unexpectedly", name)
            stop.wait(interval)

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def wait_until(is_done: Callable[[], object], what: str) -> None:
    give_up, pause = time.monotonic() + _LONGEST_WAIT, 0.02
    while not is_done():
        if time.monotonic() > give_up:
            raise SealcastError(f"gave up after {_LONGEST_WAIT} seconds waiting for {what}")
        time.sleep(pause)
        pause = min(0.2, pause * 1.5)
