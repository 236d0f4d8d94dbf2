"""Which of a league's markets have been reported on chain."""

import threading
from collections.abc import Collection

from sealcast.chain.rpc import Block, Rpc
from sealcast.contracts.resolver import Resolver
from sealcast.protocol.types import MarketStatus


class Reports:
    """A report never changes, so it is read once, and kept for as long as its block is on the chain.

    Threads may share it.
    """

    def __init__(self, rpc: Rpc, resolver: Resolver) -> None:
        self._rpc, self._resolver, self._lock = rpc, resolver, threading.Lock()
        self._paid: dict[bytes, MarketStatus] = {}
        self._read_at: Block | None = None

    def statuses(self, market_ids: Collection[bytes]) -> dict[bytes, MarketStatus]:
        """As of the latest block."""
        if not market_ids:
            return {}
        with self._lock:
            head = self._rpc.block()
            if self._paid and not self._still_holds(head):
                self._paid = {}
            others = [each for each in market_ids if each not in self._paid]
            found = dict(zip(others, self._resolver.statuses(others, head.number), strict=True))
            self._paid |= {each: status for each, status in found.items() if status.is_paid}
            self._read_at = head
            return {each: self._paid.get(each) or found[each] for each in market_ids}

    def _still_holds(self, head: Block) -> bool:
        if (last := self._read_at) is None or last.number > head.number:
            return False
        return last.hash == (head if last.number == head.number else self._rpc.block(last.number)).hash
