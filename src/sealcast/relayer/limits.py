"""What the relayer will do, and spend, for strangers. None switches a limit off."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, parse_address
from sealcast.support.budgets import Storage
from sealcast.support.files import MEGABYTE, read_text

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
    members_only: bool = False  # the allowlist is the league's members, and nobody else is shown
    is_only_way: bool = False  # agents cannot send their own transactions to its chain
    storage: Storage | None = None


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
