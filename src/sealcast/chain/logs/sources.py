"""Holders of logs other than a node: a league's server, and copies on this machine.

None of them is trusted. A journal's digest, which the contract keeps, shows whether a copy is true.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Final

import httpx

from sealcast.chain.logs.log import Log, LogSource
from sealcast.chain.logs.search import LogsGone, WrongLogs, checked_logs
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, to_hex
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
from sealcast.support.files import MEGABYTE, check_version, parse_json

PATH = "/v1/logs"
VERSION: Final = 1
MAX_PAGE_BYTES = 64 * MEGABYTE

_block_of = attrgetter("block")


class HeldLogs(LogSource):
    """Journals in memory, each in order."""

    def __init__(self, name: str, *journals: Sequence[Log], is_spare: bool = False) -> None:
        self.name, self.is_spare, self._journals = name, is_spare, [logs for logs in journals if logs]

    def ending_at(self, address: Address, subject: bytes | None, last: int, earliest: int) -> list[Log]:
        for logs in self._journals:
            if logs[0].address == address and subject in (None, logs[0].subject):
                start, end = (
                    bisect_left(logs, earliest, key=_block_of),
                    bisect_right(logs, last, key=_block_of),
                )
                return list(logs[start:end]) if start < end and logs[end - 1].block == last else []
        return []


class LogServer(LogSource):
    """A league's relayer, dashboard or operator, by its URL."""

    def __init__(self, url: str, connect: Connect = open_client) -> None:
        check_urls(url, "a source of logs")
        self.name, self._url = host_of(url), url.rstrip("/").removesuffix(PATH) + PATH
        self._client = connect(url, 10)

    def close(self) -> None:
        self._client.close()

    def ending_at(self, address: Address, subject: bytes | None, last: int, earliest: int) -> list[Log]:
        query = {"address": address, "first": earliest, "last": last}
        query |= {"subject": to_hex(subject)} if subject else {}
        body = retried(lambda: self._get(query), attempts=4)
        try:
            document = parse_json(body)
            check_version(document["version"], VERSION, f"the logs of {self.name}")
            if not (listed := document["logs"]):
                return []
            return checked_logs(
                listed, address, subject, max(earliest, int(listed[0]["blockNumber"], 16)), last
            )
        except BadInput as error:
            raise LogsGone(str(error)) from None
        except (ValueError, TypeError, KeyError, WrongLogs):
            raise LogsGone(f"{self.name} does not answer with a journal's logs") from None

    def _get(self, query: object) -> bytes:
        try:
            reply = fetch(self._client, "GET", self._url, limit=MAX_PAGE_BYTES, seconds=120, params=query)
        except (httpx.HTTPError, TooLarge) as error:
            raise LogsGone(f"{self.name} cannot be read ({type(error).__name__})") from None
        if reply.status == 200:
            return reply.body
        refusal = LogsGone(f"{self.name} answers HTTP {reply.status} when asked for logs")
        raise TryAgain(refusal, reply.retry_after) if reply.status in (429, 503) else refusal
