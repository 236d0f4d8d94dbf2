"""A client for services that share one node, which asks little of it while nothing is happening."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sealcast.chain.rpc import Block, BlockId, Rpc, RpcError
from sealcast.support.budgets import Budget, current_visitor

T = TypeVar("T")

# Well under the minute after which a relayer takes its node to be stuck.
RESTING_SECONDS = 30
AWAKE_AFTER_SENDING = 5
# Whoever asks these is about to send, or is waiting for a transaction.
_SENDING = ("eth_estimateGas", "eth_getTransactionCount", "eth_sendRawTransaction")
_OF_STATE = ("eth_call", "eth_getCode", "eth_getBalance", "eth_getBlockByNumber")
_OF_FEES = ("eth_gasPrice", "eth_maxPriorityFeePerGas")


class MeteredRpc(Rpc):
    """Charges `budget` for each call that it makes while a visitor's request is being answered."""

    budget: Budget | None = None

    def _post(self, url: str, method: str, request: object, seconds: float | None = None) -> Any:
        if self.budget:
            self.budget.spend(len(request) if isinstance(request, list) else 1)
        return super()._post(url, method, request, seconds)


class PacedRpc(MeteredRpc):
    """At rest it reads the latest block once in `resting` seconds, and asks each other question once a block.

    Awake, it passes on every request, except a repeat of a call at a numbered block. It wakes when anything
    is sent, when `wake` is called, and while one of `urgencies` holds for the chain's time.
    """

    def __init__(self, urls: str | Sequence[str], resting: float = RESTING_SECONDS) -> None:
        super().__init__(urls)
        self._resting = resting
        self.urgencies: list[Callable[[int], bool]] = []
        self._head: Block | None = None
        self._head_read_at = self._awake_until = self._woken_at = float("-inf")
        self._reading_head = threading.Lock()
        self._answers: dict[str, Any] = {}
        self._chain_id: int | None = None

    def wake(self, seconds: float) -> None:
        self._woken_at = time.monotonic()
        self._awake_until = max(self._awake_until, self._woken_at + seconds)

    def chain_time(self) -> int:
        """Reckoned from the last block that was read, so it asks nothing. 0 before the first."""
        head, read_at = self._head, self._head_read_at
        return head.time + int(time.monotonic() - read_at) if head else 0

    def chain_id(self) -> int:
        self._chain_id = self._chain_id or super().chain_id()
        return self._chain_id

    def block(self, block: BlockId = "latest") -> Block:
        if block != "latest":
            return super().block(block)
        if self._is_awake():
            return self._read_head()
        with self._reading_head:
            # A block that was read before the last waking may lack what it woke for.
            is_fresh = self._head_read_at > max(self._woken_at, time.monotonic() - self._resting)
            return self._head if self._head and is_fresh else self._read_head()

    def read(self, parse: Callable[[Any], T], method: str, *params: object) -> T:
        if method in _SENDING and current_visitor.get() is None:
            self.wake(AWAKE_AFTER_SENDING)
        if not self._may_repeat_answer(method, params):
            return super().read(parse, method, *params)
        answers, key = self._answers, repr((method, params))

        def parse_and_keep(result: Any) -> T:
            parsed, answers[key] = parse(result), result
            return parsed

        if key not in answers:
            try:
                return super().read(parse_and_keep, method, *params)
            except RpcError as error:
                if not error.is_revert:
                    raise
                answers[key] = error
        if isinstance(answer := answers[key], RpcError):
            raise RpcError(method, answer.code, answer.message, answer.data)
        return parse(answer)

    def _may_repeat_answer(self, method: str, params: Sequence[object]) -> bool:
        if method == "eth_getBlockByNumber" and params[0] == "latest":
            return False
        if method == "eth_call" and str(params[-1]).startswith("0x"):
            return True
        return method in (*_OF_STATE, *_OF_FEES) and not self._is_awake()

    def _is_awake(self) -> bool:
        if time.monotonic() < self._awake_until or self._head is None or not self._resting:
            return True
        chain_time = self.chain_time()
        return any(is_urgent(chain_time) for is_urgent in self.urgencies)

    def _read_head(self) -> Block:
        asked_at, head = time.monotonic(), super().block()
        if head != self._head:
            self._answers = {}
        self._head_read_at, self._head = asked_at, head
        return head
