"""Envelopes: bytes that anyone can read once drand has published a given round, and nobody before.

    version(1) | a 16-byte key, encrypted to the round (128) | the content XOR SHAKE-256(label | key)

There is no authentication tag: an opening is checked against its commitment, and reasoning against its hash.
"""

import hashlib
import secrets

from sealcast.errors import BadInput
from sealcast.protocol import timelock
from sealcast.protocol.packing import pack_opening, unpack_opening
from sealcast.protocol.signing import text_hash
from sealcast.protocol.timelock import CannotOpen
from sealcast.protocol.types import Opening

VERSION = 1
KEY_SIZE = 16
HEADER_SIZE = 1 + timelock.POINT_SIZE + 2 * KEY_SIZE
MAX_REASONING = 65_536


def seal(public_key: bytes, beacon_round: int, content: bytes) -> bytes:
    key = secrets.token_bytes(KEY_SIZE)
    return bytes([VERSION]) + timelock.encrypt(public_key, beacon_round, key) + _mask(key, content)


def unseal(signature: bytes, envelope: bytes) -> bytes:
    if len(envelope) < HEADER_SIZE or envelope[0] != VERSION:
        raise CannotOpen(f"not a version {VERSION} envelope")
    return _mask(timelock.decrypt(signature, envelope[1:HEADER_SIZE]), envelope[HEADER_SIZE:])


def seal_opening(public_key: bytes, beacon_round: int, opening: Opening) -> bytes:
    return seal(public_key, beacon_round, pack_opening(opening))


def unseal_opening(signature: bytes, envelope: bytes) -> Opening:
    """The caller must still check it against the commitment."""
    try:
        return unpack_opening(unseal(signature, envelope))
    except BadInput as error:
        raise CannotOpen(str(error)) from None


def seal_reasoning(public_key: bytes, beacon_round: int, reasoning: str) -> bytes:
    content = reasoning.encode(errors="replace")
    if len(content) > MAX_REASONING:
        raise BadInput(f"the reasoning takes {len(content):,} bytes, and the limit is {MAX_REASONING:,}")
    return seal(public_key, beacon_round, content)


def unseal_reasoning(signature: bytes, envelope: bytes, reasoning_hash: bytes) -> str:
    reasoning = unseal(signature, envelope).decode(errors="replace")
    if text_hash(reasoning) != reasoning_hash:
        raise CannotOpen("the reasoning does not match its hash")
    return reasoning


def _mask(key: bytes, data: bytes) -> bytes:
    return timelock.xor(data, hashlib.shake_256(b"sealcast-envelope-1" + key).digest(len(data)))
