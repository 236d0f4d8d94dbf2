"""The arena's packed arguments and log fields. Numbers are big-endian."""

import struct
from collections.abc import Iterable

from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_bytes, address_of
from sealcast.protocol.types import Opening, SignedCommit

ENTRY_SIZE = 52


def pack_commits(commits: Iterable[SignedCommit]) -> bytes:
    return b"".join(
        address_bytes(c.agent) + c.commitment + _with_length(c.envelope) + _with_length(c.signature)
        for c in commits
    )


def pack_entries(entries: Iterable[tuple[Address, bytes]]) -> bytes:
    return b"".join(address_bytes(agent) + commitment for agent, commitment in entries)


def unpack_entries(data: bytes) -> list[tuple[Address, bytes]]:
    if len(data) % ENTRY_SIZE:
        raise BadInput(f"{len(data)} bytes are not a whole number of entries")
    return [(address_of(agent), commitment) for agent, commitment in struct.iter_unpack("20s32s", data)]


def unpack_envelopes(data: bytes) -> list[bytes]:
    envelopes, start = [], 0
    while start < len(data):
        end = start + 2 + int.from_bytes(data[start : start + 2])
        if end > len(data):
            raise BadInput("the last envelope is cut short")
        envelopes.append(data[start + 2 : end])
        start = end
    return envelopes


def pack_opening(opening: Opening) -> bytes:
    count = len(opening.probabilities)
    return opening.reasoning_hash + opening.salt + struct.pack(f">{count}H", *opening.probabilities)


def unpack_opening(data: bytes) -> Opening:
    if len(data) < 66 or len(data) % 2:
        raise BadInput(f"{len(data)} bytes are not an opening")
    return Opening(struct.unpack(f">{len(data) // 2 - 32}H", data[64:]), data[:32], data[32:64])


def pack_openings(openings: Iterable[tuple[int, Opening]]) -> bytes:
    """Each opening follows its entry's index in the batch."""
    return b"".join(bytes([index]) + pack_opening(opening) for index, opening in openings)


def unpack_openings(data: bytes, market_count: int) -> list[tuple[int, Opening]]:
    size = 65 + 2 * market_count
    if len(data) % size:
        raise BadInput(f"{len(data)} bytes are not a whole number of openings")
    rows = struct.iter_unpack(f">B32s32s{market_count}H", data)
    return [(row[0], Opening(row[3:], row[1], row[2])) for row in rows]


def _with_length(data: bytes) -> bytes:
    return len(data).to_bytes(2) + data
