"""Finds a journal's logs through any provider's limits, walking back from its last one.

Each log names the block of the one before it, so every request ends on a block that is known to hold a log.
Empty stretches are never scanned, and an empty answer is never believed.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from sealcast.chain.logs.log import MAX_BLOCK, Log, MalformedLog
from sealcast.chain.rpc import Rpc, RpcError, RpcUnavailable
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address, to_hex

FIRST_WINDOW = 2_000
MAX_WINDOW = 4_000_000
COMFORTABLE_BYTES = 2 << 20


class WrongLogs(SealcastError):
    """The node's logs are not those that the contract wrote."""


class LogsGone(SealcastError):
    """Logs that the journal needs cannot be had. That contradicts nothing: nodes forget."""


class LogSearch:
    """Learns how many blocks the node lets one request cover."""

    def __init__(self, rpc: Rpc, address: Address, subject: bytes | None) -> None:
        self._rpc, self._address, self._subject = rpc, address, subject
        self._window, self._oldest_served = FIRST_WINDOW, MAX_BLOCK + 1
        self._false_links: set[int] = set()  # blocks that a log pointed to, past another log
        self._successes, self._successes_to_widen = 0, 1

    def ending_at(self, last: int, earliest: int) -> list[Log]:
        """The logs, in order, of block `last` and of as many before it as one request can hold."""
        window = self._window
        while True:
            first = min(last, max(earliest, last - self._window + 1))
            try:
                logs = self._ask(first, last)
            except (RpcError, RpcUnavailable, WrongLogs, LogsGone) as error:
                # Providers word their limits in too many ways to match, and some just cut the answer short.
                if first == last:
                    self._window = window  # It was not the width that was refused.
                    if isinstance(error, RpcError):
                        raise LogsGone(f"no node has the logs of block {last:,} ({error})") from None
                    raise
                # A request that got no answer has used up all its retries, so narrow faster.
                self._narrow((last - first + 1) // (16 if isinstance(error, RpcUnavailable) else 4))
            else:
                self._adapt(last - first + 1, logs)
                return logs

    def _ask(self, first: int, last: int) -> list[Log]:
        query: dict[str, object] = {"address": self._address, "fromBlock": hex(first), "toBlock": hex(last)}
        if self._subject is not None:
            query["topics"] = [None, to_hex(self._subject)]

        def parse(reply: object) -> list[Log]:
            if not isinstance(reply, list):
                raise RpcUnavailable("the node's answer to eth_getLogs is not a list")
            logs = _parsed(reply)
            self._oldest_served = min([self._oldest_served, *(log.block for log in logs[:1])])
            self._false_links |= {b.previous_block for a, b in pairwise(logs) if b.previous_block < a.block}
            # Some nodes answer with nothing for blocks that they have forgotten. Those are the oldest.
            if not logs and last < self._oldest_served and last not in self._false_links:
                raise LogsGone(f"no node has the logs of block {last:,}")
            _check(logs, self._address, self._subject, first, last)
            return logs

        return self._rpc.read(parse, "eth_getLogs", query)

    def _narrow(self, window: int) -> None:
        self._window = max(1, window)
        self._successes, self._successes_to_widen = 0, min(64, self._successes_to_widen * 2)

    def _adapt(self, span: int, logs: Sequence[Log]) -> None:
        size = sum(len(log.data) for log in logs)
        if size > 2 * COMFORTABLE_BYTES:
            self._window = max(1, span // 2)
        elif span == self._window and size < COMFORTABLE_BYTES:
            self._successes += 1
            if self._successes >= self._successes_to_widen:
                self._window = min(MAX_WINDOW, span * (4 if size < COMFORTABLE_BYTES // 4 else 2))
                self._successes = 0


def checked_logs(
    reply: Iterable[object], address: Address, subject: bytes | None, first: int, last: int
) -> list[Log]:
    """Raises `WrongLogs` unless they link up as all of a journal's logs in these blocks, ending in `last`."""
    logs = _parsed(reply)
    _check(logs, address, subject, first, last)
    return logs


def _parsed(reply: Iterable[object]) -> list[Log]:
    try:
        return sorted(map(Log.from_rpc, reply), key=lambda log: (log.block, log.index))
    except MalformedLog as error:
        raise WrongLogs(str(error)) from None


def _check(logs: Sequence[Log], address: Address, subject: bytes | None, first: int, last: int) -> None:
    for log in logs:
        is_ours = log.address == address and subject in (None, log.subject)
        if not is_ours or not first <= log.block <= last:
            raise WrongLogs(f"the node served a log of block {log.block} that was not asked for")
    for block in _broken_links(logs, first, last):
        raise WrongLogs(f"the node omits, repeats or alters a log in block {block}")


def _broken_links(logs: Sequence[Log], first: int, last: int) -> Iterator[int]:
    """The blocks where a log is not the one that the next log's stamp points to."""
    expected, later = last, None
    for log in reversed(logs):
        if log.block != expected or (later and (later.block, later.index) == (log.block, log.index)):
            yield min(last, max(log.block, expected))
        expected, later = log.previous_block, log
    if expected >= first:
        yield min(last, expected)
