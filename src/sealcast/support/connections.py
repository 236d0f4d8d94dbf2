"""Limits on a server's connections, which uvicorn leaves to a proxy."""

import asyncio
import logging
import resource
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from sealcast.support.budgets import visitor_at
from sealcast.support.files import MEGABYTE

MAX_CONNECTIONS = 2048
HEAD_SECONDS = 10  # for a request's line and headers to arrive
STALLED_SECONDS = 60  # for a client to read some of its reply
MAX_HEAD_BYTES = 64 * 1024
MAX_PIPELINED = 16
MAX_UNREAD_BYTES = 512 * MEGABYTE  # of all replies together
SWEEP_SECONDS = 1.0

# uvicorn warns of each malformed request, with which anybody could fill the log.
_errors = logging.getLogger(__name__)
_errors.setLevel(logging.ERROR)


def room_for_connections() -> int:
    """At most half of the process's file descriptors, so that its own work always has the rest."""
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS
    if 0 <= allowed < wanted:  # A Mac starts with 256.
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (ceiling if 0 <= ceiling < wanted else wanted, ceiling)
            )
        return resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2
    return MAX_CONNECTIONS


class Connections:
    """Those of one server. When there are too many, a newcomer takes the place of the least deserving."""

    def __init__(self, most: int) -> None:
        self._most = most
        # Both are oldest first.
        self._open: dict[_Connection, None] = {}
        self._silent: dict[_Connection, None] = {}  # those from which a request, or its rest, is awaited
        self._sweeping: asyncio.TimerHandle | None = None

    def protocol(self) -> type[asyncio.Protocol]:
        return type("Connection", (_Connection,), {"all": self})

    def add(self, connection: "_Connection") -> None:
        if len(self._open) >= self._most:
            self._least_deserving().drop()
        self._open[connection] = None
        self._sweeping = self._sweeping or connection.loop.call_later(SWEEP_SECONDS, self._sweep)

    def remove(self, connection: "_Connection") -> None:
        self._open.pop(connection, None)
        self._silent.pop(connection, None)

    def note_silent(self, connection: "_Connection", is_silent: bool) -> None:
        self._silent.pop(connection, None)
        if is_silent and connection in self._open:
            self._silent[connection] = None

    def _least_deserving(self) -> "_Connection":
        """The longest silent, unless so few are silent that it may have only just arrived."""
        if len(self._silent) > self._most // 4:
            return next((each for each in self._silent if not each.unread), next(iter(self._silent)))
        return self._of_greediest(lambda _: 1)

    def _of_greediest(self, held: Callable[["_Connection"], int]) -> "_Connection":
        """The oldest of the visitor that holds most."""
        by_visitor = Counter[str]()
        for each in self._open:
            by_visitor[each.visitor] += held(each)
        [(greediest, _)] = by_visitor.most_common(1)
        return next(each for each in self._open if each.visitor == greediest and held(each))

    def _sweep(self) -> None:
        loop = asyncio.get_running_loop()
        for each in list(self._open):
            if each.is_overdue(loop.time()):
                each.drop()
        while sum(each.unread for each in self._open) > MAX_UNREAD_BYTES:
            self._of_greediest(lambda each: each.unread).drop()
        self._sweeping = loop.call_later(SWEEP_SECONDS, self._sweep) if self._open else None


class _Connection(HttpToolsProtocol):
    all: Connections

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.logger = _errors
        self.visitor = visitor_at(self.client[0] if self.client else "")
        self._unanswered = self._head_bytes = self._unread_then = 0
        self._moved_at = self.loop.time()
        self.all.add(self)
        self.all.note_silent(self, True)

    def connection_lost(self, exc: Exception | None) -> None:
        self.all.remove(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # The parser would keep any amount of headers, and queue any number of requests.
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES:
            self.drop()

    def on_headers_complete(self) -> None:
        self._unanswered, self._head_bytes = self._unanswered + 1, 0
        if self._unanswered > MAX_PIPELINED:
            self.drop()
            raise ConnectionAbortedError  # stops the parser
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self.all.note_silent(self, not self._unanswered)
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._unanswered, self._moved_at = self._unanswered - 1, self.loop.time()
        self.all.note_silent(self, not self._unanswered)
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    @property
    def unread(self) -> int:
        return self.transport.get_write_buffer_size()

    def is_overdue(self, now: float) -> bool:
        """A slow body is the guard's to refuse, since it can say why."""
        if (unread := self.unread) != self._unread_then:
            self._unread_then, self._moved_at = unread, now
        if unread:
            return now - self._moved_at > STALLED_SECONDS
        return not self._unanswered and now - self._moved_at > HEAD_SECONDS

    def drop(self) -> None:
        self.all.remove(self)
        self.transport.abort()
