"""One byte string and one hash for a JSON document, and an Ethereum key's signature on that hash."""

import hashlib
import json
from typing import TYPE_CHECKING

from sealcast.errors import BadInput

if TYPE_CHECKING:
    from eth_account.messages import SignableMessage
    from eth_account.signers.local import LocalAccount


def canonical_json(document: object) -> bytes:
    """Sorted keys, no spaces, ASCII only. Keys must be text. Languages print floats differently."""
    return json.dumps(document, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def bytes_hash(data: bytes) -> str:
    """SHA-256, so that `sha256sum` confirms it."""
    return "0x" + hashlib.sha256(data).hexdigest()


def document_hash(document: object) -> str:
    return bytes_hash(canonical_json(document))


def sign_hash(account: "LocalAccount", purpose: str, digest: str) -> dict[str, str]:
    """The purpose, such as "paper run", keeps a signature on one kind of document off every other."""
    signature = account.sign_message(_message(purpose, digest)).signature
    return {"signer": account.address, "signature": "0x" + bytes(signature).hex()}


def checked_signer(attestation: object, purpose: str, digest: str) -> str:
    """The address that `sign_hash` named, if it did sign this hash for this purpose."""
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
