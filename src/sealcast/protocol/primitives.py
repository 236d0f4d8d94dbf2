"""Keccak, 32-byte words, hex and addresses."""

import re
from functools import lru_cache

from tiny_keccak import keccak256

from sealcast.errors import BadInput
from sealcast.support.text import shorten

# Always in EIP-55 case, so that equal addresses are equal strings.
Address = str

ZERO_ADDRESS: Address = "0x" + "0" * 40
ZERO_HASH = bytes(32)
_HEX = re.compile(r"0[xX][0-9a-fA-F]*")

keccak = keccak256


def word(number: int) -> bytes:
    return number.to_bytes(32)


def to_hex(data: bytes) -> str:
    return "0x" + data.hex()


def from_hex(text: object, what: str, size: int | None = None) -> bytes:
    if not isinstance(text, str) or len(text) % 2 or not _HEX.fullmatch(text):
        raise BadInput(f"{what} must be 0x and an even number of hex digits")
    if size is not None and len(text) != 2 + 2 * size:
        raise BadInput(f"{what} must be 0x and {2 * size} hex digits, not {len(text) - 2}")
    return bytes.fromhex(text[2:])


@lru_cache(maxsize=1 << 16)
def address_of(raw: bytes) -> Address:
    digits = raw.hex()
    marks = keccak(digits.encode()).hex()
    return "0x" + "".join([d.upper() if mark > "7" else d for d, mark in zip(digits, marks, strict=False)])


def address_bytes(address: Address) -> bytes:
    return bytes.fromhex(address[2:])


@lru_cache(maxsize=1 << 12)
def address_word(address: Address) -> bytes:
    return bytes(12) + address_bytes(address)


def parse_address(text: object, what: str = "the address") -> Address:
    """Accepts all lower case, all upper case, or mixed case with a valid EIP-55 checksum."""
    address = address_of(from_hex(text, what, 20))
    digits = str(text)[2:]
    if digits not in (address[2:], digits.lower(), digits.upper()):
        raise BadInput(f"{what} {shorten(str(text))} fails its checksum: a character is mistyped")
    return address
