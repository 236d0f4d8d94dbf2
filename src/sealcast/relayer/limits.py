"""What the relayer will do, and spend, for strangers. None switches a limit off."""

import ipaddress
import re
import time
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.files import MEGABYTE, read_text

# Room for the longest reasoning, with every character escaped.
MAX_BODY_BYTES = 400 * 1024
BURST_SECONDS = 10
MAX_CLIENTS = 50_000
# Also matches a mistyped address, so that it is refused rather than skipped.
_ADDRESS_LIKE = re.compile(r"\b0[xX]\w*|\b[0-9a-fA-F]{38,}\b")


@dataclass(frozen=True, slots=True)
class Limits:
    requests_per_second: float | None = 20  # from one client, which may save up ten seconds' worth
    round_gas: int | None = 100_000_000
    registration_gas: int | None = 200_000_000  # a day
    returning_share: float = 0.5  # of both budgets, kept for agents that have entered before
    new_addresses: int | None = 500  # a round, and as many registrations a day
    allowlist: Container[Address] | None = None
    margin: int = 10  # seconds before a deadline from which commits are refused
    daily_cap: float | None = 10  # in the chain's coin, over any 24 hours


NO_LIMITS = Limits(None, None, None, 0, None, None, 0, None)


def read_allowlist(path: Path) -> frozenset[Address]:
    """Every address in a text file, however it is laid out. What follows a # is a comment."""
    found = set()
    for number, line in enumerate(read_text(path, 16 * MEGABYTE).splitlines(), 1):
        for word in _ADDRESS_LIKE.findall(line.partition("#")[0]):
            found.add(parse_address(word, f"{path}, line {number}: the address"))
    if not found:
        raise BadInput(f"{path} holds no address; an allowlist has one a line, such as 0x and 40 hex digits")
    return frozenset(found)


class RateLimiter:
    """A token bucket for each client. Past `MAX_CLIENTS`, the one seen longest ago is forgotten."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock = per_second, max(1.0, per_second * BURST_SECONDS), clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait_for(self, host: str) -> float:
        """Takes a token and returns 0, or returns the seconds until there is one."""
        client, now = _client_of(host), self._clock()
        tokens, then = self._buckets.pop(client, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._rate)
        self._buckets[client] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > MAX_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
        return max(0.0, (1 - tokens) / self._rate)


@lru_cache(maxsize=1024)
def _client_of(host: str) -> str:
    """An IPv6 customer has a whole /64, so that counts as one client."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or address.packed[:8].hex())
