"""A JSON-RPC client that waits out rate limits, fails over between endpoints and limits a reply's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import httpx

from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import Address, from_hex
from sealcast.support.fetching import TooLarge, TryAgain, check_urls, fetch, host_of, open_client, retried
from sealcast.support.files import parse_json
from sealcast.support.text import shorten

if TYPE_CHECKING:
    from web3 import Web3

MAX_REPLY_BYTES = 128 << 20
MAX_PAUSE = 10.0
_RATE_LIMIT_WORDS = ("rate limit", "too many requests", "request rate", "compute units", "throttl")
_ACCOUNT_REFUSED = (401, 402, 403)

BlockId = int | str


class RpcError(SealcastError):
    """The node answered with an error."""

    def __init__(self, method: str, code: object, message: str, data: object = None) -> None:
        super().__init__(f"the node refused {method}: {shorten(message, 300)}")
        self.code, self.message, self.data = code, message, data


class RpcUnavailable(SealcastError):
    """No endpoint gave a usable answer. The request may still have taken effect."""


@dataclass(frozen=True, slots=True)
class Block:
    number: int
    hash: bytes
    time: int
    base_fee: int = 0


def block_tag(block: BlockId) -> str:
    return hex(block) if isinstance(block, int) else block


class Rpc:
    """Safe to share between threads."""

    def __init__(self, urls: str | Sequence[str], *, timeout: float = 30, attempts: int = 5) -> None:
        self.urls = check_urls(urls, "an RPC address")
        self._attempts = attempts
        self._current = 0
        self._clients = {url: open_client(url, timeout) for url in dict.fromkeys(self.urls)}
        self._parsed = {url: httpx.URL(url) for url in self.urls}  # or httpx parses it for each request
        self._reply_seconds = 10 * timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    @cached_property
    def web3(self) -> "Web3":
        """Its requests go through `call`, and fail with the same exceptions."""
        from sealcast.chain.provider import connect

        return connect(self.call)

    def call(self, method: str, *params: object) -> Any:
        return retried(lambda: self._ask_each(method, params), self._attempts, longest_pause=MAX_PAUSE)

    def move_on(self) -> None:
        """Switches to the next endpoint, for a caller that finds this one stuck on an old block."""
        self._current = (self._current + 1) % len(self.urls)

    def number(self, method: str, *params: object) -> int:
        try:
            return int(self.call(method, *params), 16)
        except (TypeError, ValueError):
            raise RpcUnavailable(f"the node's answer to {method} is not a number") from None

    def data(self, method: str, *params: object) -> bytes:
        try:
            return from_hex(self.call(method, *params), "the answer")
        except BadInput:
            raise RpcUnavailable(f"the node's answer to {method} is not hex") from None

    def chain_id(self) -> int:
        return self.number("eth_chainId")

    def block(self, block: BlockId = "latest") -> Block:
        header = self.call("eth_getBlockByNumber", block_tag(block), False)
        try:
            return Block(
                number=int(header["number"], 16),
                hash=from_hex(header["hash"], "a block hash", 32),
                time=int(header["timestamp"], 16),
                base_fee=int(header.get("baseFeePerGas") or "0x0", 16),
            )
        except (TypeError, KeyError, ValueError):
            raise RpcUnavailable(f"the node does not have block {block}") from None

    def code(self, address: Address, block: BlockId = "latest") -> bytes:
        return self.data("eth_getCode", address, block_tag(block))

    def balance(self, address: Address) -> int:
        return self.number("eth_getBalance", address, "latest")

    def _ask_each(self, method: str, params: Sequence[object]) -> Any:
        """Tries each endpoint once, starting with the one that last answered."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        longest_pause = 0.0
        for _ in self.urls:
            index = self._current
            try:
                return self._ask(self.urls[index], method, request)
            except _EndpointFailed as failure:
                problem = f"{host_of(self.urls[index])} {failure}"
                longest_pause = max(longest_pause, failure.pause)
                self._current = (index + 1) % len(self.urls)
        raise TryAgain(RpcUnavailable(f"no answer to {method}: {problem}"), longest_pause or None)

    def _ask(self, url: str, method: str, request: object) -> Any:
        try:
            response = fetch(
                self._clients[url],
                "POST",
                self._parsed[url],
                limit=MAX_REPLY_BYTES,
                seconds=self._reply_seconds,
                json=request,
            )
        except TooLarge as limit:
            raise RpcError(method, None, f"response size exceeds {limit}") from None
        except httpx.HTTPError as error:
            raise _EndpointFailed(f"cannot be reached ({type(error).__name__})") from None
        if response.status == 429:
            raise _EndpointFailed(
                "limits our rate", 1.0 if response.retry_after is None else response.retry_after
            )
        # Some providers refuse a wide log search with these statuses too, and the search must see the error.
        if response.status in _ACCOUNT_REFUSED and method != "eth_getLogs":
            raise _EndpointFailed(f"refuses our API key or plan (HTTP {response.status})")
        try:
            reply = parse_json(response.body)
            if not (error_reply := reply.get("error")):
                return reply["result"]
            code, message = error_reply.get("code"), str(error_reply["message"])
        except (ValueError, KeyError, AttributeError):
            raise _EndpointFailed(f"answered HTTP {response.status} with no JSON-RPC reply") from None
        if code == 429 or any(words in message.lower() for words in _RATE_LIMIT_WORDS):
            raise _EndpointFailed("limits our rate", 1.0)
        raise RpcError(method, code, message, error_reply.get("data"))


class _EndpointFailed(Exception):
    def __init__(self, reason: str, pause: float = 0.0) -> None:
        super().__init__(reason)
        self.pause = pause  # seconds that the endpoint asked us to wait
