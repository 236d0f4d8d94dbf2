"""What every request to every server passes first. `connections.py` has the limits that come before that."""

import asyncio
import hmac
import ipaddress
import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from fastapi import Request
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sealcast.support.budgets import RateLimiter, current_visitor, visitor_at
from sealcast.support.fetching import is_loopback_host
from sealcast.support.files import parse_json
from sealcast.support.problems import Problem, refuse
from sealcast.support.turns import Turn, Turns, Weight

# Room for the longest reasoning, with every character escaped.
MAX_BODY_BYTES = 400 * 1024
BODY_SECONDS = 30
# A refusal for rate is held back, or a client that asks again at once would keep the server busy refusing.
REFUSAL_PAUSE = 0.5
# An entry needs no turn if it is small, and its visitor keeps within this part of the route's rate.
SMALL_ENTRY_BYTES, FREE_ENTRY_SHARE, FREE_ENTRY_SAVED_SECONDS = 16 * 1024, 1 / 100, 25
PRESSED_AFTER_ENTRY = 1.0  # seconds
METRICS_TOKEN_VARIABLE = "SEALCAST_METRICS_TOKEN"
_NOT_FOR_STRANGERS = f"metrics need ${METRICS_TOKEN_VARIABLE} as a bearer token or, if it is unset, loopback"
_PROXY_HEADERS = ("x-forwarded-for", "x-real-ip", "forwarded", "via")

# Is given the route's pattern, the status, the seconds until the answer, and the code of any refusal.
Observer = Callable[[str, int, float, str | None], None]


@dataclass(frozen=True)
class Route:
    """The requests whose path begins with `start`."""

    start: str
    app: ASGIApp
    weight: Weight = Weight.LIGHT
    per_second: float | None = None  # of one visitor's reads, and as many of its posts
    takes_entries: bool = False  # its posts are what the server is there for, so they go first
    any_origin: bool = False  # a page of any site may call it, since no cookie gives it authority
    is_metrics: bool = False  # for the holder of the token, or if there is none, for this machine
    observe: Observer | None = None


class Guard:
    """An ASGI app. The first route that fits answers, and the last also gets the server's lifespan.

    `admit` sees each request that is within its rate, before its body is read. It may raise a `Problem`,
    or return a response to give instead. With `takes_turns`, requests leave the process time for its own
    work, and the more so while `is_pressed` holds.
    """

    def __init__(
        self,
        routes: Sequence[Route],
        *,
        takes_turns: bool = False,
        is_pressed: Callable[[], bool] = lambda: False,
        admit: Callable[[Request], ASGIApp | None] = lambda _: None,
    ) -> None:
        self.routes, self.takes_turns, self._admit = routes, takes_turns, admit
        self._pressed_until = 0.0
        self._turns = Turns(lambda: time.monotonic() < self._pressed_until or is_pressed())
        self._doors = [(route.start, self._door_to(route)) for route in routes]

    def stop(self) -> None:
        self._turns.stop()

    def routes_under(self, *starts: str) -> list[Route]:
        return [route for route in self.routes if route.start.startswith(starts)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.routes[-1].app(scope, receive, send)
            return
        door = next((door for start, door in self._doors if scope["path"].startswith(start)), None)
        await (door or Problem("unknown-route", "there is no such route").response())(scope, receive, send)

    def _door_to(self, route: Route) -> ASGIApp:
        door: ASGIApp = partial(self._serve, route, _Rates(route.per_second))
        if not route.any_origin:
            return door
        return CORSMiddleware(
            door, ["*"], ["GET", "POST"], ["Authorization"], expose_headers=["Retry-After"], max_age=7200
        )

    async def _serve(self, route: Route, rates: "_Rates", scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope, receive), time.perf_counter(), 0
        visitor = visitor_at((scope.get("client") or ("",))[0])
        visit = _Visit(self._turns if self.takes_turns else None, (visitor, route.start, request.method))
        scope["visit"] = visit

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                visit.end_turn()  # The work is done, and a client that reads slowly must not hold the turn.
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-content-type-options", b"nosniff")]
                if status == 202 and route.takes_entries:
                    self._pressed_until = time.monotonic() + PRESSED_AFTER_ENTRY
                if route.observe:
                    pattern = getattr(scope.get("route"), "path", "none")
                    route.observe(pattern, status, time.perf_counter() - started, scope.get("refusal"))
            await send(message)

        token = current_visitor.set(visitor)
        try:
            app = await self._let_in(route, rates, request, visitor)
            await app(scope, _replaying(scope.get("body"), receive), answer)
        except Exception as error:
            if not status:
                await (await refuse(request, error))(scope, receive, answer)
            elif "refusal" not in scope:
                raise
        finally:
            visit.end_turn()
            current_visitor.reset(token)

    async def _let_in(self, route: Route, rates: "_Rates", request: Request, visitor: str) -> ASGIApp:
        """Returns what is to answer, once its turn has come."""
        if route.is_metrics and not _may_read_metrics(request):
            raise Problem("not-allowed", _NOT_FOR_STRANGERS)
        is_post = request.method == "POST"
        if (limiter := rates.posts if is_post else rates.reads) and (wait := limiter.wait_for(visitor)):
            await asyncio.sleep(REFUSAL_PAUSE)
            raise Problem("rate-limited", "too many requests", retry_after=math.ceil(wait))
        if (instead := self._admit(request)) is not None:
            return instead
        if request.method not in ("GET", "HEAD"):
            request.scope["body"] = await _body_of(request)
        is_small_entry = is_post and route.takes_entries and len(request.scope["body"]) <= SMALL_ENTRY_BYTES
        if not is_small_entry or (rates.free_entries and rates.free_entries.wait_for(visitor)):
            await next_turn(request, route.weight)
        return route.app


class _Rates:
    def __init__(self, per_second: float | None) -> None:
        self.reads = self.posts = self.free_entries = None
        if per_second:
            self.reads, self.posts = RateLimiter(per_second), RateLimiter(per_second)
            free = per_second * FREE_ENTRY_SHARE
            self.free_entries = RateLimiter(free, saved_seconds=FREE_ENTRY_SAVED_SECONDS)


@dataclass(slots=True)
class _Visit:
    turns: Turns | None
    who: object
    turn: Turn | None = field(default=None, init=False)

    def end_turn(self) -> None:
        if self.turn:
            self.turn.end()
            self.turn = None


async def next_turn(request: Request, weight: Weight, step: str = "", *, holds_chain: bool = False) -> None:
    """For a request of many steps: ends its turn, and waits for another. Steps are weighed by kind."""
    visit: _Visit = request.scope["visit"]
    visit.end_turn()
    if visit.turns:
        visit.turn = await visit.turns.take((visit.who, step), weight, holds_chain)
        if visit.turn.has_waited and await request.is_disconnected():
            raise Problem("too-slow", "the client has left")


def read_document(request: Request) -> object:
    """The body of a POST, which the guard has read."""
    try:
        return parse_json(request.scope["body"])
    except ValueError as error:
        raise Problem("bad-request", f"the body is not JSON: {error}") from None


def untrusted_proxy(request: Request) -> str | None:
    """The address of a proxy on our own network, if it names a visitor and was not believed."""
    if request.client and (forwarded := ",".join(request.headers.getlist("x-forwarded-for"))):
        with suppress(ValueError):
            if (peer := request.client.host) not in forwarded and ipaddress.ip_address(peer).is_private:
                return peer
    return None


async def _body_of(request: Request) -> bytes:
    body, declared = bytearray(), request.headers.get("content-length", "0")
    if int(declared) > MAX_BODY_BYTES:
        raise _too_large()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise _too_large()
    except (TimeoutError, ClientDisconnect):
        raise Problem("too-slow", f"the body did not arrive within {BODY_SECONDS} s") from None
    return bytes(body)


def _replaying(body: bytes | None, receive: Receive) -> Receive:
    """So that a route which reads the body in the usual way does not wait for it for ever."""
    if body is None:
        return receive
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _too_large() -> Problem:
    return Problem("too-large", f"the body is over {MAX_BODY_BYTES:,} bytes")


def _may_read_metrics(request: Request) -> bool:
    if token := os.environ.get(METRICS_TOKEN_VARIABLE):
        return hmac.compare_digest(
            request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()
        )
    return _is_from_own_machine(request)


def _is_from_own_machine(request: Request) -> bool:
    """A proxy on this machine connects from loopback too.

    It says that it forwards, or passes on a public name, or speaks HTTP/1.0 as a bare nginx does.
    """
    if request.scope["http_version"] == "1.0" or any(name in request.headers for name in _PROXY_HEADERS):
        return False
    client, asked_for = request.client, request.url.hostname or ""
    return client is not None and is_loopback_host(client.host) and is_loopback_host(asked_for)
