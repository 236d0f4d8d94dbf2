"""A JSON-RPC client that waits out rate limits, limits a reply's size, and moves on from an endpoint that is
down, stuck on an old block or failing in part."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

import httpx

from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import Address, from_hex
from sealcast.support.fetching import (
    Connect,
    TooLarge,
    TryAgain,
    check_urls,
    fetch,
    host_of,
    open_client,
    retried,
)
from sealcast.support.files import parse_json
from sealcast.support.text import shorten

if TYPE_CHECKING:
    from web3 import Web3

    from sealcast.chain.logs.log import LogSource

T = TypeVar("T")

MAX_REPLY_BYTES = 128 << 20
MAX_PAUSE = 10.0
CALLS_PER_REQUEST = 100
STALE_SECONDS = 120  # a public chain's last block is never this old
COMPARE_SECONDS = 15  # between two comparisons of the endpoints, while the current one looks stuck
GLANCE_SECONDS = 3  # how long a comparison waits for each
USUAL_LAG = 5  # blocks by which two healthy nodes may differ
_EXECUTION_REVERTED = 3  # JSON-RPC error code
# A healthy node refuses some of these, so that another's answer is no reason to leave it.
_REFUSED_BY_POLICY = ("eth_getLogs", "eth_sendRawTransaction")
# Null is a proper answer to these: the node does not know the transaction.
_MAY_BE_NULL = ("eth_getTransactionByHash",)
_RATE_LIMIT_WORDS = ("rate limit", "too many requests", "request rate", "compute units", "throttl")
_ACCOUNT_REFUSED = (401, 402, 403)

BlockId = int | str

_log = logging.getLogger(__name__)


class RpcError(SealcastError):
    """The node answered with an error."""

    def __init__(self, method: str, code: object, message: str, data: object = None) -> None:
        super().__init__(f"the node refused {method}: {shorten(message, 300)}")
        self.code, self.message, self.data = code, message, data

    @property
    def is_revert(self) -> bool:
        return self.code == _EXECUTION_REVERTED or "revert" in self.message.lower()


class RpcUnavailable(SealcastError):
    """No endpoint gave a usable answer. The request may still have taken effect."""


class NoSuchBlock(RpcUnavailable):
    """The block is yet to come, or so old that the nodes have forgotten it."""


@dataclass(frozen=True, slots=True)
class Block:
    number: int
    hash: bytes
    time: int
    base_fee: int = 0

    @property
    def age(self) -> int:
        """Seconds, by this machine's clock."""
        return int(time.time()) - self.time


def block_tag(block: BlockId) -> str:
    return hex(block) if isinstance(block, int) else block


class Rpc:
    """Safe to share between threads.

    `log_sources` are other holders of logs. Every reader on this client tries them for what nodes forget.
    """

    def __init__(
        self,
        urls: str | Sequence[str],
        *,
        timeout: float = 30,
        attempts: int = 5,
        connect: Connect = open_client,
    ) -> None:
        self.urls = check_urls(urls, "an RPC address")
        self._attempts = attempts
        # Tells one provider's cached logs from another's. A node whose address changes needs a fixed one.
        self.identity = sorted(self.urls)
        self.log_sources: list[LogSource] = []
        self.doubt: str | None = None  # why nothing that is read through it may be called verified
        self.batch_size = CALLS_PER_REQUEST  # the most that a batch should hold
        self._current = 0
        # The endpoint that the last comparison kept, and when.
        self._compared: tuple[int, float] | None = None
        self._head_seen = (b"", 0.0)  # the latest block's hash, and since when
        self._clients = {url: connect(url, timeout) for url in dict.fromkeys(self.urls)}
        self._parsed = {url: httpx.URL(url) for url in self.urls}  # or httpx parses it for each request
        self._reply_seconds = 10 * timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
        for source in self.log_sources:
            source.close()

    @cached_property
    def web3(self) -> "Web3":
        """Its requests go through `call`, and fail with the same exceptions."""
        from sealcast.chain.provider import connect

        return connect(self.call)

    def call(self, method: str, *params: object) -> Any:
        return self.read(lambda result: result, method, *params)

    def read(self, parse: Callable[[Any], T], method: str, *params: object) -> T:
        """`parse` may refuse an answer with a `SealcastError`, and the other endpoints are then asked."""
        if self._compared is None:
            self._move_to_newest()
        return retried(lambda: self._ask_each(parse, method, params), self._attempts, longest_pause=MAX_PAUSE)

    def batch(self, method: str, each_params: Sequence[Sequence[object]]) -> dict[int, Any]:
        """Many calls in one request. Returns the results that came, by position.

        Nodes limit batches in too many ways to recognise, so a mostly unanswered one halves `batch_size`.
        """
        request = [_request(method, params, number) for number, params in enumerate(each_params)]

        def attempt() -> Any:
            try:
                return self._post(self.urls[self._current], method, request)
            except _EndpointFailed as failure:
                raise (TryAgain(failure, failure.pause) if failure.limits_rate else failure) from None

        try:
            replies = retried(attempt, self._attempts, longest_pause=MAX_PAUSE)
            found = {each["id"]: each["result"] for each in replies if _is_answer(method, each)}
        except (_EndpointFailed, RpcError, TypeError, KeyError, AttributeError):
            found = {}
        results = {number: found[number] for number in range(len(request)) if number in found}
        if 2 * len(results) <= len(request):
            self.batch_size = len(request) // 2
        return results

    def move_on(self) -> None:
        """Switches to the next endpoint, for a caller that has reason to doubt this one."""
        self._current = (self._current + 1) % len(self.urls)

    def number(self, method: str, *params: object) -> int:
        def parse(result: Any) -> int:
            try:
                return int(result, 16)
            except (TypeError, ValueError):
                raise RpcUnavailable(f"the node's answer to {method} is not a number") from None

        return self.read(parse, method, *params)

    def data(self, method: str, *params: object) -> bytes:
        def parse(result: Any) -> bytes:
            try:
                return from_hex(result, "the answer")
            except BadInput:
                raise RpcUnavailable(f"the node's answer to {method} is not hex") from None

        return self.read(parse, method, *params)

    def chain_id(self) -> int:
        return self.number("eth_chainId")

    def block(self, block: BlockId = "latest") -> Block:
        """Raises `NoSuchBlock` if no endpoint has it. For the latest, it moves on from one that is stuck."""
        found = self.read(partial(_block, block), "eth_getBlockByNumber", block_tag(block), False)
        if block == "latest" and self._may_be_stuck(found) and self._move_to_newest():
            return self.read(partial(_block, block), "eth_getBlockByNumber", block, False)
        return found

    def code(self, address: Address, block: BlockId = "latest") -> bytes:
        return self.data("eth_getCode", address, block_tag(block))

    def balance(self, address: Address) -> int:
        return self.number("eth_getBalance", address, "latest")

    def _may_be_stuck(self, head: Block) -> bool:
        now = time.monotonic()
        if head.hash != self._head_seen[0]:
            self._head_seen = (head.hash, now)
        endpoint, compared_at = self._compared or (None, now)
        looks_old = head.age > STALE_SECONDS or now - self._head_seen[1] > COMPARE_SECONDS
        return endpoint != self._current or (looks_old and now - compared_at > COMPARE_SECONDS)

    def _move_to_newest(self) -> bool:
        """Asks every endpoint for its last block, and moves to one that is well ahead of the current one."""
        current = self._current
        self._compared = (current, time.monotonic())
        if len(self.urls) == 1:
            return False
        heads, chains = dict[int, Block](), dict[int, object]()
        for index, url in enumerate(self.urls):
            with suppress(_EndpointFailed, SealcastError):
                chains[index] = self._ask(url, "eth_chainId", (), GLANCE_SECONDS)
                header = self._ask(url, "eth_getBlockByNumber", ("latest", False), GLANCE_SECONDS)
                heads[index] = _block("latest", header)
        if (ours := heads.get(current)) is None:
            return False
        rivals = [index for index in heads if chains[index] == chains[current]]
        theirs = heads[best := max(rivals, key=lambda index: heads[index].number)]
        is_ahead = theirs.number > ours.number + USUAL_LAG or theirs.time > ours.time + COMPARE_SECONDS
        if is_ahead:
            behind = f"{host_of(self.urls[current])} is {theirs.number - ours.number:,} blocks behind"
            _log.warning("%s, so %s is asked instead", behind, host_of(self.urls[best]))
            self._current, self._compared = best, (best, time.monotonic())
        return is_ahead

    def _ask_each(self, parse: Callable[[Any], T], method: str, params: Sequence[object]) -> T:
        """Tries each endpoint once, starting with the one that last answered."""
        first, refusal, failures = self._current, None, list[_EndpointFailed]()
        for step in range(len(self.urls)):
            index = (first + step) % len(self.urls)
            try:
                result = parse(self._ask(self.urls[index], method, params))
            except _EndpointFailed as failure:
                failures.append(failure)
                problem = f"{host_of(self.urls[index])} {failure}"
                if self._current == index:
                    self.move_on()
            except SealcastError as error:
                if isinstance(error, RpcError) and error.is_revert:
                    raise
                refusal = refusal or error
            else:
                if refusal and method not in _REFUSED_BY_POLICY:
                    self._current = index
                return result
        if refusal and not any(failure.limits_rate for failure in failures):
            raise refusal
        pause = max(failure.pause for failure in failures) or None
        raise TryAgain(refusal or RpcUnavailable(f"no answer to {method}: {problem}"), pause)

    def _ask(self, url: str, method: str, params: Sequence[object], seconds: float | None = None) -> Any:
        reply = self._post(url, method, _request(method, params), seconds)
        try:
            if not (error_reply := reply.get("error")):
                return reply["result"]
            code, message = error_reply.get("code"), str(error_reply["message"])
        except (KeyError, AttributeError):
            raise _EndpointFailed("answered with no JSON-RPC reply") from None
        if code == 429 or any(words in message.lower() for words in _RATE_LIMIT_WORDS):
            raise _EndpointFailed("limits our rate", 1.0, limits_rate=True)
        raise RpcError(method, code, message, error_reply.get("data"))

    def _post(self, url: str, method: str, request: object, seconds: float | None = None) -> Any:
        client = self._clients[url]
        try:
            response = fetch(
                client,
                "POST",
                self._parsed[url],
                limit=MAX_REPLY_BYTES,
                seconds=seconds or self._reply_seconds,
                timeout=seconds or client.timeout,
                json=request,
            )
        except TooLarge as limit:
            raise RpcError(method, None, f"response size exceeds {limit}") from None
        except httpx.HTTPError as error:
            raise _EndpointFailed(f"cannot be reached ({type(error).__name__})") from None
        if response.status == 429:
            pause = 1.0 if response.retry_after is None else response.retry_after
            raise _EndpointFailed("limits our rate", pause, limits_rate=True)
        # Some providers refuse a wide log search with these statuses too, and the search must see the error.
        if response.status in _ACCOUNT_REFUSED and method != "eth_getLogs":
            raise _EndpointFailed(f"refuses our API key or plan (HTTP {response.status})")
        try:
            return parse_json(response.body)
        except ValueError:
            # A league's pages take no POST. The URL is not shown, since a node's may hold a key.
            hint = "; if that is a league's URL, add /rpc to it" if response.status == 405 else ""
            raise _EndpointFailed(f"answered HTTP {response.status} with no JSON-RPC reply{hint}") from None


class _EndpointFailed(Exception):
    def __init__(self, reason: str, pause: float = 0.0, *, limits_rate: bool = False) -> None:
        super().__init__(reason)
        self.pause = pause  # seconds that the endpoint asked us to wait
        self.limits_rate = limits_rate


def _request(method: str, params: Sequence[object], number: int = 1) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def _is_answer(method: str, reply: dict[str, Any]) -> bool:
    if reply.get("result") is not None:
        return True
    return method in _MAY_BE_NULL and "result" in reply and not reply.get("error")


def _block(asked: BlockId, header: Any) -> Block:
    try:
        return Block(
            number=int(header["number"], 16),
            hash=from_hex(header["hash"], "a block hash", 32),
            time=int(header["timestamp"], 16),
            base_fee=int(header.get("baseFeePerGas") or "0x0", 16),
        )
    except (TypeError, KeyError, ValueError):
        raise NoSuchBlock(f"the node does not have block {asked}") from None
