"""Hashing a JSON document in a canonical form, and signing that hash with an Ethereum key."""

import hashlib
import json
from typing import TYPE_CHECKING

from sealcast.errors import BadInput
from sealcast.protocol.primitives import from_hex, keccak, parse_address, to_hex
from sealcast.protocol.signing import address_of_key, key_signature, sign_digest

if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount


def canonical_json(document: object) -> bytes:
    """Sorted keys, no spaces, ASCII only. Keys must be text.

    Floats are written as Python writes them, so another language may not produce the same bytes.
    """
    return json.dumps(document, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def bytes_hash(data: bytes) -> str:
    """SHA-256, so that `sha256sum` confirms it."""
    return "0x" + hashlib.sha256(data).hexdigest()


def document_hash(document: object) -> str:
    return bytes_hash(canonical_json(document))


def sign_hash(account: "LocalAccount", purpose: str, digest: str) -> dict[str, str]:
    return attest(account.key, purpose, digest)


def attest(key: bytes, purpose: str, digest: str) -> dict[str, str]:
    """The purpose, such as "paper run", is signed too, so the signature fits no other kind of document."""
    signature = sign_digest(key, _message_digest(purpose, digest))
    return {"signer": address_of_key(bytes(key)), "signature": to_hex(signature)}


def checked_signer(attestation: object, purpose: str, digest: str) -> str:
    """The signer of what `sign_hash` returned. Raises `BadInput` unless it signed this hash and purpose."""
    if not isinstance(attestation, dict):
        raise BadInput("the signature must be an object with signer and signature")
    signer = parse_address(str(attestation.get("signer")).lower(), "the signer")
    signature = from_hex(attestation.get("signature"), "the signature")
    if key_signature(signer, _message_digest(purpose, digest), signature) is None:
        raise BadInput("the signature is not its signer's on this content")
    return signer


def _message_digest(purpose: str, digest: str) -> bytes:
    """Of EIP-191 text, which any wallet's personal_sign can sign and show."""
    text = f"Sealcast {purpose}\n{digest}".encode()
    return keccak(b"\x19Ethereum Signed Message:\n%d%s" % (len(text), text))
