"""Bounded GET requests that wait out rate limits and passing failures."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx

from sealcast.chain.rpc import check_urls, host_of
from sealcast.errors import SealcastError
from sealcast.files import MEGABYTE

MAX_REPLY_BYTES = 32 * MEGABYTE
MAX_PAUSE = 5.0


class SourceError(SealcastError):
    """A source of markets, prices or evidence gave no usable answer."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes


class Endpoint:
    """Safe to share between threads."""

    def __init__(self, name: str, url: str, *, timeout: float = 10, attempts: int = 3) -> None:
        self.url = check_urls(url, f"the address of {name}")[0].rstrip("/")
        self.name = f"{name} ({host_of(url)})"
        self._timeout, self._attempts = timeout, attempts
        # Loading the certificate store is slow, and plain HTTP has no use for it.
        self._http = httpx.Client(timeout=timeout, verify=url.lower().startswith("https"))

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Mapping[str, Any] | None = None, limit: int = MAX_REPLY_BYTES) -> Reply:
        """Any answer but a rate limit or a server error, which are tried again and then raised."""
        for attempt in range(self._attempts):
            pause = 0.1 * 4**attempt
            try:
                with self._http.stream("GET", self.url + path, params=query) as response:
                    if response.status_code != 429 and response.status_code < 500:
                        return Reply(response.status_code, self._body(response, limit))
                problem = f"answered HTTP {response.status_code}"
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = float(asked)
            except httpx.HTTPError as error:
                problem = f"cannot be reached ({type(error).__name__})"
            if attempt + 1 < self._attempts:
                time.sleep(min(MAX_PAUSE, pause))
        raise SourceError(f"{self.name} {problem}")

    def _body(self, response: httpx.Response, limit: int) -> bytes:
        body, give_up = bytearray(), time.monotonic() + 3 * self._timeout
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > limit:
                raise SourceError(f"{self.name} sent more than the limit of {limit / MEGABYTE:g} MB")
            if time.monotonic() > give_up:
                raise SourceError(f"{self.name} is too slow to finish its reply")
        return bytes(body)
