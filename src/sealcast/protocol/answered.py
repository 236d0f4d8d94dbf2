"""How an entry declares which of its probabilities were forecast, and which were only filled in.

    salt = "ans" | version (1) | a bit for each market, in whole bytes | random bytes

The salt is sealed with the forecast and logged with its opening. So every reader of the logs sees the
declaration, and its author can neither change it nor hold it back once the outcomes are known.
"""

from collections.abc import Sequence
from functools import lru_cache

from sealcast.protocol.types import Opening

_TAG = b"ans\x01"


def declaring_salt(answered: Sequence[bool], random: bytes) -> bytes:
    """Takes what it has room for from the end of 32 `random` bytes: 27 for 8 markets, and 12 for 128."""
    bits = sum(is_answered << index for index, is_answered in enumerate(answered))
    head = _TAG + bits.to_bytes(_size(len(answered)))
    return head + random[len(head) :]


def answered_of(opening: Opening) -> tuple[bool, ...] | None:
    """For each market, whether it was forecast. None if the entry does not say."""
    if not opening.salt.startswith(_TAG):
        return None
    count = len(opening.probabilities)
    return _marks(int.from_bytes(opening.salt[len(_TAG) : len(_TAG) + _size(count)]), count)


@lru_cache(maxsize=1024)  # Most entries answer everything, and so share one tuple.
def _marks(bits: int, count: int) -> tuple[bool, ...] | None:
    return None if bits >> count else tuple(bool(bits >> index & 1) for index in range(count))


def _size(market_count: int) -> int:
    return (market_count + 7) // 8
