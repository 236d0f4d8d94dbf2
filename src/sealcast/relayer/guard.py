"""What every request passes first: the rate limit, the size limit, and the metrics."""

import asyncio
import math
import time
from collections.abc import Callable

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sealcast.relayer.limits import MAX_BODY_BYTES, RateLimiter
from sealcast.relayer.problems import Problem
from sealcast.support.files import parse_json

BODY_SECONDS = 30
# Health checks are exempt, or heavy traffic could get a healthy relayer restarted.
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
