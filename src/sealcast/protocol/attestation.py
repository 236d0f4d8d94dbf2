"""Hashing a JSON document in a canonical form, and signing that hash with an Ethereum key."""

import hashlib
import json
from typing import TYPE_CHECKING

from sealcast.errors import BadInput

if TYPE_CHECKING:
    from eth_account.messages import SignableMessage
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
    """The purpose, such as "paper run", is signed too, so the signature fits no other kind of document."""
    signature = account.sign_message(_message(purpose, digest)).signature
    return {"signer": account.address, "signature": "0x" + bytes(signature).hex()}


def checked_signer(attestation: object, purpose: str, digest: str) -> str:
    """The signer of what `sign_hash` returned. Raises `BadInput` unless it signed this hash and purpose."""
    from eth_account import Account

    if not isinstance(attestation, dict):
        raise BadInput("the signature must be an object with signer and signature")
    try:
        signer: str = Account.recover_message(_message(purpose, digest), signature=attestation["signature"])
    except Exception:  # The library raises many kinds, from several of its dependencies.
        raise BadInput("the signature is malformed") from None
    if signer.lower() != str(attestation.get("signer")).lower():
        raise BadInput("the signature is not its signer's on this content")
    return signer


def _message(purpose: str, digest: str) -> "SignableMessage":
    """EIP-191 text, which any wallet's personal_sign can sign and show."""
    # Imported late: it takes a second, and most documents are unsigned.
    from eth_account.messages import encode_defunct

    return encode_defunct(text=f"Sealcast {purpose}\n{digest}")
