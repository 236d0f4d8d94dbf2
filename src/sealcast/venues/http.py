"""Bounded GET requests that are tried again after a rate limit or a temporary failure."""

from collections.abc import Mapping
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from sealcast.errors import SealcastError
from sealcast.support.fetching import Reply, TooLarge, TooSlow, check_urls, fetch, host_of, open_client
from sealcast.support.files import MEGABYTE

MAX_REPLY_BYTES = 32 * MEGABYTE
MAX_PAUSE = 5.0


class SourceError(SealcastError):
    """A source of markets, prices or evidence gave no usable answer."""


class _Temporary(SourceError):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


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
        """Returns a reply of any status but 429 and 5xx. Those are tried again, and then raised."""
        retrying = Retrying(
            retry=retry_if_exception_type(_Temporary),
            stop=stop_after_attempt(self._attempts),
            wait=_pause,
            reraise=True,
        )
        return retrying(self._get_once, self.url + path, query, limit)

    def _get_once(self, url: str, query: Mapping[str, Any] | None, limit: int) -> Reply:
        try:
            reply = fetch(self._http, "GET", url, limit=limit, seconds=3 * self._timeout, params=query)
        except TooLarge as error:
            raise SourceError(f"{self.name} sent more than {error}") from None
        except TooSlow:
            raise SourceError(f"{self.name} is too slow to finish its reply") from None
        except httpx.HTTPError as error:
            raise _Temporary(f"{self.name} cannot be reached ({type(error).__name__})") from None
        if reply.status == 429 or reply.status >= 500:
            raise _Temporary(f"{self.name} answered HTTP {reply.status}", reply.retry_after)
        return reply


def _pause(state: RetryCallState) -> float:
    """As long as the server asked, or else 0.1 s and four times longer after each further failure."""
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, _Temporary) else None
    return min(MAX_PAUSE, 0.1 * 4.0 ** (state.attempt_number - 1) if asked is None else asked)
