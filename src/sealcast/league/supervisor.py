"""Keeps a league running. Its parts live in a child process, which is replaced if any of them dies.

Each part can be killed at any moment, so starting all of them again from disk mends any fault. The port
stays open meanwhile, and requests wait.
"""

import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

from sealcast.errors import BadInput, BaselineOwed, SealcastError
from sealcast.league.config import LeagueConfig
from sealcast.support.service import listen

LOOK_EVERY = 1.0
LONGEST_PAUSE = 20  # well within the shortest baseline window
# A league that has run for this long is started again without a pause.
STEADY_SECONDS = 60
STOP_SECONDS = 40

OnReady = Callable[[dict[str, Any]], None]
Failure = tuple[type[SealcastError], str]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """All that the child needs. It goes through a pipe, so the password is in no argument or variable."""

    config: LeagueConfig
    start_logging: Callable[[], None]
    password: str | None = field(repr=False)


def supervise(job: Job, on_ready: OnReady) -> NoReturn:
    """Runs until interrupted. A league that has not run yet raises its failure, since that needs a person.

    But while it owes a baseline it is started again all the same, since each start posts those first.
    """
    has_run, pause = False, 0.0

    def announce_once(ready: dict[str, Any]) -> None:
        nonlocal has_run
        if not has_run:
            on_ready(ready)
        has_run = True

    listener = _listen(job)
    try:
        while True:
            started = time.monotonic()
            kind, reason = _run_child(job, listener, announce_once)
            if not has_run and kind is not BaselineOwed:
                raise kind(reason)
            pause = 0 if time.monotonic() - started > STEADY_SECONDS else min(2 * pause + 0.5, LONGEST_PAUSE)
            _log.warning("starting the league again", extra={"reason": reason})
            time.sleep(pause)
            if isinstance(listener, BadInput):
                listener = _listen(job)
    finally:
        if isinstance(listener, socket.socket):
            listener.close()


def _listen(job: Job) -> socket.socket | BadInput:
    """The error is returned if the league exists, since a baseline needs no port."""
    try:
        return listen(job.config.service.host, job.config.service.port)
    except BadInput as error:
        if not job.config.deployment.exists():
            raise
        return error


def _run_child(job: Job, listener: socket.socket | BadInput, on_ready: OnReady) -> Failure:
    """Returns why it ended."""
    processes = multiprocessing.get_context("spawn")
    reader, writer = processes.Pipe(duplex=False)
    child, failure = processes.Process(target=_work, args=[job, listener, writer], name="league"), None
    try:
        child.start()
        writer.close()
        with suppress(EOFError):
            while isinstance(news := reader.recv(), dict):
                on_ready(news)
            failure = news
        child.join(STOP_SECONDS)
    finally:
        reader.close()
        _stop(child)
    return failure or (SealcastError, f"its process ended with code {child.exitcode}")


def _stop(child: multiprocessing.process.BaseProcess) -> None:
    if child.is_alive():
        child.terminate()
        try:
            child.join(STOP_SECONDS)
        finally:
            child.kill()
            child.join()


def _work(job: Job, listener: socket.socket | BadInput, parent: Connection) -> None:
    # Ctrl-C reaches the parent too, which then asks once, so that the stop is not cut short.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, _stop_once)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    job.start_logging()
    if job.config.chain.local and not _log.isEnabledFor(logging.DEBUG):
        # Its transactions are free and instant, so they are no news.
        logging.getLogger("sealcast.chain.sending").setLevel(logging.WARNING)
    try:
        _host(job, listener, parent)
    except KeyboardInterrupt:
        pass
    except SealcastError as error:
        kind = next(each for each in (BaselineOwed, BadInput, SealcastError) if isinstance(error, each))
        parent.send((kind, str(error)))


def _host(job: Job, listener: socket.socket | BadInput, parent: Connection) -> None:
    from sealcast.league.hosted import hosted_league

    def die_with_thread(death: threading.ExceptHookArgs) -> None:
        _log.error("a part has died", exc_info=death.exc_value)
        os._exit(1)

    threading.excepthook = die_with_thread
    with hosted_league(job.config, listener, job.password) as league:
        parent.send(asdict(league.ready))
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(LOOK_EVERY)
                league.look_after()


def _stop_once(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def _end_with_parent() -> None:
    """At once, so that after a SIGKILL the port and the folder are free for the next start."""
    parent = multiprocessing.parent_process()
    assert parent
    wait([parent.sentinel])
    os._exit(1)
