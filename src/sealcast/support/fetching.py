"""Every HTTP request that we make: allowed addresses, proxies, TLS, limits on a reply, and retries."""

import ipaddress
import os
import ssl
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx

from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE

T = TypeVar("T")
# Makes the client for a URL, given its timeout in seconds. `open_client` is the plain one.
Connect = Callable[[str, float], httpx.Client]
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


class TooLarge(Exception):
    def __init__(self, limit: int) -> None:
        size = f"{limit / MEGABYTE:g} MB" if limit >= MEGABYTE // 4 else f"{limit:,} bytes"
        super().__init__(f"the limit of {size}")


class TooSlow(httpx.ReadTimeout):
    """The whole reply took too long, although no single read timed out."""


class TryAgain(Exception):
    """Tells `retried` of a failure that may pass. `pause` is the seconds that the server asked for."""

    def __init__(self, failure: Exception, pause: float | None = None) -> None:
        self.failure, self.pause = failure, pause


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes
    retry_after: float | None = None  # seconds, if the server asks for a pause


def host_of(url: str) -> str:
    """The part of a URL that is safe to show: providers put API keys in the rest."""
    return urlsplit(url).netloc.rpartition("@")[2]


def is_loopback(url: str) -> bool:
    return is_loopback_host(httpx.URL(url).host)


def is_loopback_host(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_web_address(url: str) -> bool:
    try:
        parsed = httpx.URL(url)
        return parsed.scheme in ("http", "https") and bool(parsed.host) and urlsplit(url).port != 0
    except (httpx.InvalidURL, ValueError):
        return False


def check_urls(urls: str | Sequence[str], what: str) -> list[str]:
    listed = [urls] if isinstance(urls, str) else list(urls)
    if not listed or not all(map(is_web_address, listed)):
        raise BadInput(f"{what} must be a URL that starts with http:// or https://")
    return listed


def open_client(url: str, timeout: float, headers: Mapping[str, str] | None = None) -> httpx.Client:
    """For requests to this URL's host. Those to this machine never go through the environment's proxy."""
    is_local = is_loopback(url)
    try:
        return httpx.Client(
            timeout=timeout,
            headers={"Accept-Encoding": "identity" if is_local else "gzip", **(headers or {})},
            verify=httpx.URL(url).scheme == "https" and _tls(*map(os.getenv, _CERTIFICATE_VARIABLES)),
            trust_env=not is_local,
        )
    except (ImportError, ValueError, OSError, httpx.InvalidURL):  # The message may quote a proxy's password.
        raise BadInput(
            f"cannot connect to {host_of(url)} with this environment's proxy and certificate settings: check "
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE (SOCKS needs the socksio package)"
        ) from None


@lru_cache(maxsize=1)
def _tls(*_settings: str | None) -> ssl.SSLContext:
    """Loading the certificates is slow, and a model's requests are spread over dozens of clients."""
    return httpx.create_ssl_context()


def fetch(
    client: httpx.Client, method: str, url: httpx.URL | str, *, limit: int, seconds: float, **options: Any
) -> Reply:
    """Raises `TooLarge` past `limit` bytes once unpacked, `TooSlow` after `seconds`, or `httpx.HTTPError`."""
    give_up = time.monotonic() + seconds
    with client.stream(method, url, **options) as response:
        body = b"".join(pieces_of(response, limit, give_up))
    return Reply(response.status_code, body, pause_asked(response))


def pieces_of(response: httpx.Response, limit: int, give_up: float) -> Iterator[bytes]:
    """The body as it comes, under the limits of `fetch`. `give_up` is by `time.monotonic`."""
    size = 0
    for piece in _unpacked(response, limit):
        if (size := size + len(piece)) > limit:
            raise TooLarge(limit)
        if time.monotonic() > give_up:
            raise TooSlow("")
        yield piece


def pause_asked(response: httpx.Response) -> float | None:
    wait = response.headers.get("Retry-After", "")
    return float(wait) if wait.isdecimal() else None


def retried(
    attempt: Callable[[], T],
    attempts: int,
    *,
    first_pause: float = 0.1,
    growth: float = 2,
    longest_pause: float = 5,
    sleep: Callable[[float], None] = time.sleep,
) -> T:
    """Repeats `attempt` while it raises `TryAgain`, with growing pauses. Raises the last one's `failure`."""
    import tenacity

    backoff = tenacity.wait_exponential(first_pause, longest_pause, growth)

    def pause(state: tenacity.RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "pause", None)
        return backoff(state) if asked is None else min(float(asked), longest_pause)

    stop, retry = tenacity.stop_after_attempt(attempts), tenacity.retry_if_exception_type(TryAgain)
    try:
        return tenacity.Retrying(sleep=sleep, stop=stop, wait=pause, retry=retry, reraise=True)(attempt)
    except TryAgain as last:
        raise last.failure from None


def _unpacked(response: httpx.Response, limit: int) -> Iterator[bytes]:
    """Unpacks gzip up to the limit. httpx has no limit, and gzip can grow a thousandfold."""
    if response.headers.get("Content-Encoding", "").lower() != "gzip":
        yield from response.iter_raw()
        return
    stream, room = zlib.decompressobj(16 + zlib.MAX_WBITS), limit + 1
    for packed in response.iter_raw():
        try:
            piece = stream.decompress(packed, room)
        except zlib.error:
            raise httpx.DecodingError("the reply's gzip is damaged") from None
        yield piece
        if stream.unused_data:
            raise httpx.DecodingError("something follows the reply's gzip")
        room -= len(piece)
    if not stream.eof and response.num_bytes_downloaded:
        raise httpx.DecodingError("the reply's gzip is cut short")
