"""drand's identity-based encryption on BLS12-381: signatures in G1, keys in G2."""

import hashlib
import itertools
import secrets
from functools import lru_cache
from typing import Any

from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from sealcast.errors import SealcastError
from sealcast.protocol.types import Beacon

QUICKNET = Beacon(
    chain_hash=bytes.fromhex("52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"),
    public_key=bytes.fromhex(
        "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d106451"
        "0d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
    ),
    genesis=1_692_803_367,
    period=3,
)
SCHEME = "bls-unchained-g1-rfc9380"
POINT_SIZE = 96

_DST = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
_ORDER = 0x73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000001


class CannotOpen(SealcastError):
    """The ciphertext is malformed, or was sealed to another round or network."""


def verify_beacon(public_key: bytes, beacon_round: int, signature: bytes) -> bool:
    try:
        point, key = _signature_point(signature), _key_point(public_key)
    except ValueError:
        return False
    return bool(GT.pairing(point, G2Point()) == GT.pairing(_identity(beacon_round), key))


def encrypt(public_key: bytes, beacon_round: int, message: bytes, sigma: bytes | None = None) -> bytes:
    """Encrypts at most 32 bytes, giving U, V and W joined. `sigma` is random except in test vectors."""
    sigma = secrets.token_bytes(len(message)) if sigma is None else sigma
    r = _h3(sigma, message)
    try:
        key = _key_point(public_key)
    except ValueError:
        raise SealcastError("the beacon's public key is not a valid BLS12-381 point") from None
    shared = GT.pairing(_identity(beacon_round) * r, key)
    u = bytes((G2Point() * r).to_compressed_bytes())
    return u + xor(sigma, _h2(shared)) + xor(message, _sha256(b"IBE-H4" + sigma))


def decrypt(signature: bytes, ciphertext: bytes) -> bytes:
    size, odd = divmod(len(ciphertext) - POINT_SIZE, 2)
    if odd or not 0 < size <= 32:
        raise CannotOpen(f"{len(ciphertext)} bytes are not a ciphertext")
    try:
        u, point = G2Point.from_compressed_bytes(ciphertext[:POINT_SIZE]), _signature_point(signature)
    except ValueError:
        raise CannotOpen("the ciphertext or the signature is not on the curve") from None
    sigma = xor(ciphertext[POINT_SIZE:-size], _h2(GT.pairing(point, u)))
    message = xor(ciphertext[-size:], _sha256(b"IBE-H4" + sigma))
    if G2Point() * _h3(sigma, message) != u:
        raise CannotOpen("the ciphertext is damaged, or was sealed to another beacon round")
    return message


def public_key_of(secret: int) -> bytes:
    return bytes((G2Point() * Scalar(secret % _ORDER)).to_compressed_bytes())


def sign_round(secret: int, beacon_round: int) -> bytes:
    """What a beacon with this secret publishes for the round."""
    return bytes((_identity(beacon_round) * Scalar(secret % _ORDER)).to_compressed_bytes())


def xor(data: bytes, mask: bytes) -> bytes:
    return (int.from_bytes(data) ^ int.from_bytes(mask[: len(data)])).to_bytes(len(data))


@lru_cache(maxsize=64)
def _identity(beacon_round: int) -> Any:
    return G1Point.hash_to_curve(_sha256(beacon_round.to_bytes(8)), _DST)


@lru_cache(maxsize=64)
def _signature_point(signature: bytes) -> Any:
    return G1Point.from_compressed_bytes(signature)


@lru_cache(maxsize=8)
def _key_point(public_key: bytes) -> Any:
    point = G2Point.from_compressed_bytes(public_key)
    if point == G2Point.identity():
        raise ValueError("the point at infinity hides nothing")
    return point


def _h2(shared: Any) -> bytes:
    # The library prints the element little-endian; drand hashes the same 576 bytes reversed.
    return _sha256(b"IBE-H2" + bytes.fromhex(str(shared))[::-1])


def _h3(sigma: bytes, message: bytes) -> Any:
    seed = _sha256(b"IBE-H3" + sigma + message)
    digests = (_sha256(counter.to_bytes(2, "little") + seed) for counter in itertools.count(1))
    candidates = (int.from_bytes(bytes([digest[0] >> 1]) + digest[1:]) for digest in digests)
    return Scalar(next(candidate for candidate in candidates if candidate < _ORDER))


def _sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
