"""What every request passes first: the rate limit, the size limit, and the metrics."""

import asyncio
import ipaddress
import math
import time
from collections.abc import Callable
from functools import lru_cache

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sealcast.support.files import parse_json
from sealcast.support.problems import Problem

# Room for the longest reasoning, with every character escaped.
MAX_BODY_BYTES = 400 * 1024
BURST_SECONDS = 10
MAX_CLIENTS = 50_000
BODY_SECONDS = 30
# Health checks are exempt, or heavy traffic could get a healthy service restarted.
_UNLIMITED_PATHS = ("/healthz", "/readyz")


class Guard:
    def __init__(
        self, app: ASGIApp, per_second: float | None, observe: Callable[[str, int, float], None]
    ) -> None:
        self._app, self._observe = app, observe
        self._limiter = None if per_second is None else RateLimiter(per_second)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, app = time.perf_counter(), self._app

        async def counting_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "none")
                self._observe(route, message["status"], time.perf_counter() - started)
            await send(message)

        is_limited = self._limiter and scope["path"] not in _UNLIMITED_PATHS
        if self._limiter and is_limited and (wait := self._limiter.wait_for((scope["client"] or ("",))[0])):
            app = Problem("rate-limited", "too many requests", retry_after=math.ceil(wait)).response()
        await app(scope, receive, counting_send)


async def read_document(request: Request) -> object:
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
    try:
        return parse_json(bytes(body))
    except ValueError as error:
        raise Problem("bad-request", f"the body is not JSON: {error}") from None


def _too_large() -> Problem:
    return Problem("too-large", f"the body is over {MAX_BODY_BYTES:,} bytes")


class RateLimiter:
    """A token bucket for each client. Past `MAX_CLIENTS`, the one seen longest ago is forgotten."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock = per_second, max(1.0, per_second * BURST_SECONDS), clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait_for(self, host: str) -> float:
        """Takes a token and returns 0, or returns the seconds until there is one."""
        client, now = _client_of(host), self._clock()
        tokens, then = self._buckets.pop(client, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._rate)
        self._buckets[client] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > MAX_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
        return max(0.0, (1 - tokens) / self._rate)


@lru_cache(maxsize=1024)
def _client_of(host: str) -> str:
    """An IPv6 customer has a whole /64, so that counts as one client."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or address.packed[:8].hex())
