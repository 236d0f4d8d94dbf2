"""Bounded GET requests that wait out rate limits and passing failures."""

import time
from collections.abc import Mapping
from typing import Any

import httpx

from sealcast.errors import SealcastError
from sealcast.support.fetching import Reply, TooLarge, TooSlow, check_urls, fetch, host_of, open_client
from sealcast.support.files import MEGABYTE

MAX_REPLY_BYTES = 32 * MEGABYTE
MAX_PAUSE = 5.0


class SourceError(SealcastError):
    """A source of markets, prices or evidence gave no usable answer."""


class Endpoint:
    """Safe to share between threads."""

    def __init__(self, name: str, url: str, *, timeout: float = 10, attempts: int = 3) -> None:
        self.url = check_urls(url, f"the address of {name}")[0].rstrip("/")
        self.name = f"{name} ({host_of(url)})"
        self._timeout, self._attempts = timeout, attempts
        self._http = open_client(url, timeout)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Mapping[str, Any] | None = None, limit: int = MAX_REPLY_BYTES) -> Reply:
        """Any answer but a rate limit or a server error, which are tried again and then raised."""
        for attempt in range(self._attempts):
            pause = 0.1 * 4**attempt
            try:
                reply = fetch(
                    self._http, "GET", self.url + path, limit=limit, seconds=3 * self._timeout, params=query
                )
            except TooLarge as error:
                raise SourceError(f"{self.name} sent more than {error}") from None
            except TooSlow:
                raise SourceError(f"{self.name} is too slow to finish its reply") from None
            except httpx.HTTPError as error:
                problem = f"cannot be reached ({type(error).__name__})"
            else:
                if reply.status != 429 and reply.status < 500:
                    return reply
                problem = f"answered HTTP {reply.status}"
                pause = pause if reply.retry_after is None else reply.retry_after
            if attempt + 1 < self._attempts:
                time.sleep(min(MAX_PAUSE, pause))
        raise SourceError(f"{self.name} {problem}")
