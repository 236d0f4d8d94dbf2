"""Bounded GET requests that are tried again after a rate limit or a temporary failure."""

from collections.abc import Mapping
from typing import Any

import httpx

from sealcast.errors import SealcastError
from sealcast.support.fetching import (
    Connect,
    Reply,
    TooLarge,
    TooSlow,
    TryAgain,
    check_urls,
    fetch,
    host_of,
    open_client,
    retried,
)
from sealcast.support.files import MEGABYTE

MAX_REPLY_BYTES = 32 * MEGABYTE


class SourceError(SealcastError):
    """A source of markets, prices or evidence gave no usable answer."""


class Endpoint:
    """Safe to share between threads."""

    def __init__(
        self, name: str, url: str, *, timeout: float = 10, attempts: int = 3, connect: Connect = open_client
    ) -> None:
        self.url = check_urls(url, f"the address of {name}")[0].rstrip("/")
        self.name = f"{name} ({host_of(url)})"
        self._timeout, self._attempts = timeout, attempts
        self._http = connect(url, timeout)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Mapping[str, Any] | None = None, limit: int = MAX_REPLY_BYTES) -> Reply:
        """Returns a reply of any status but 429 and 5xx. Those are tried again, and then raised."""
        return retried(lambda: self._get_once(self.url + path, query, limit), self._attempts, growth=4)

    def _get_once(self, url: str, query: Mapping[str, Any] | None, limit: int) -> Reply:
        try:
            reply = fetch(self._http, "GET", url, limit=limit, seconds=3 * self._timeout, params=query)
        except TooLarge as error:
            raise SourceError(f"{self.name} sent more than {error}") from None
        except TooSlow:
            raise SourceError(f"{self.name} is too slow to finish its reply") from None
        except httpx.HTTPError as error:
            raise TryAgain(SourceError(f"{self.name} cannot be reached ({type(error).__name__})")) from None
        if reply.status == 429 or reply.status >= 500:
            raise TryAgain(SourceError(f"{self.name} answered HTTP {reply.status}"), reply.retry_after)
        return reply
