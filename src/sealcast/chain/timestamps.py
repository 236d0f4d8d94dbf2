"""Asks an authority for an RFC 3161 timestamp, and checks one against the authority's pinned root."""

import hashlib
import importlib
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import httpx

from sealcast.chain.witnesses import Authority
from sealcast.errors import BadInput, SealcastError
from sealcast.support.fetching import TooLarge, fetch, open_client
from sealcast.support.text import shorten

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

MAX_REPLY_BYTES = 32_768  # real replies take up to 7 KB
TIMEOUT = 8
SETUP_VARIABLE = "SEALCAST_SETUP"  # scripts/run names the script that installs an extra

_QUERY = {"Content-Type": "application/timestamp-query"}
_CONTEXT_0 = 0xA0
# The way from a reply to its certificates: at each level, which child to enter. See RFC 3161 and RFC 5652.
_TO_CERTIFICATES = (0, 1, 1, 0, 3)


class StampError(SealcastError):
    """An authority gave no stamp, or one that does not hold."""


@dataclass(frozen=True)
class Token:
    """An authority's reply, with the certificates that it leaves out and that checking it takes."""

    reply: bytes
    certificates: tuple[bytes, ...]  # DER


@cache
def require_library() -> None:
    if not find_spec("rfc3161_client") and (setup := os.environ.get(SETUP_VARIABLE)):
        subprocess.run([setup, "witness"], stdin=subprocess.DEVNULL, stdout=sys.__stderr__, check=False)
        importlib.invalidate_caches()
    if not find_spec("rfc3161_client"):
        raise BadInput("timestamps need the extra `witness`: run `pip install '.[witness]'` in the clone")


def request_token(authority: Authority, message: bytes, certificates: Sequence[bytes] = ()) -> Token:
    """The authority sees only the message's SHA-256. `certificates`, from an earlier token, spare a request.

    The token has been checked. Raises `StampError`.
    """
    require_library()
    from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

    request = TimestampRequestBuilder().data(message).hash_algorithm(HashAlgorithm.SHA256).build()
    reply = _download(authority, "POST", authority.url, content=request.as_bytes(), headers=_QUERY)
    with suppress(StampError):
        time_of(authority, message, token := Token(reply, tuple(certificates)), request.nonce)
        return token
    if authority.certificates_url:
        certificates = _certificates_in(authority, _download(authority, "GET", authority.certificates_url))
    time_of(authority, message, token := Token(reply, tuple(certificates)), request.nonce)
    return token


def time_of(authority: Authority, message: bytes, token: Token, nonce: int | None = None) -> int:
    """When the authority saw the message, in Unix seconds. Raises `StampError`."""
    require_library()
    from cryptography.x509 import load_der_x509_certificate
    from rfc3161_client import PKIStatus, VerificationError, VerifierBuilder, decode_timestamp_response

    try:
        response = decode_timestamp_response(_with_sorted_certificates(token.reply))
        if response.status != PKIStatus.GRANTED:
            raise StampError(f"{authority.name} refused to stamp (status {response.status})")
        embedded = response.signed_data.certificates
        pinned = (der for der in (*token.certificates, *embedded) if _sha256(der) == authority.root)
        if (found := next(pinned, None)) is None:
            raise StampError(f"{authority.name} did not show the root certificate that is pinned for it")
        root = load_der_x509_certificate(found)
        # The library trusts every certificate that it is given, so it gets only one that the root signed.
        others = (load_der_x509_certificate(der) for der in token.certificates if der != found)
        signer = None if embedded else next((each for each in others if _is_issued_by(each, root)), None)
        verifier = VerifierBuilder(tsa_certificate=signer, roots=[root], nonce=nonce).build()
        verifier.verify_message(response, message)
        return int(response.tst_info.gen_time.timestamp())
    except (ValueError, IndexError, VerificationError) as error:
        raise StampError(f"the stamp of {authority.name} does not hold: {shorten(str(error), 120)}") from None


def _sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _is_issued_by(certificate: "Certificate", issuer: "Certificate") -> bool:
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm

    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def _download(authority: Authority, method: str, url: str, **options: Any) -> bytes:
    try:
        with open_client(url, TIMEOUT) as client:
            reply = fetch(client, method, url, limit=MAX_REPLY_BYTES, seconds=TIMEOUT, **options)
    except (httpx.HTTPError, TooLarge) as error:
        raise StampError(f"{authority.name} cannot be reached ({type(error).__name__})") from None
    if reply.status not in (200, 201):
        raise StampError(f"{authority.name} answered HTTP {reply.status}")
    return reply.body


def _certificates_in(authority: Authority, pem: bytes) -> list[bytes]:
    from cryptography.hazmat.primitives.serialization import Encoding
    from cryptography.x509 import load_pem_x509_certificates

    try:
        return [each.public_bytes(Encoding.DER) for each in load_pem_x509_certificates(pem)]
    except ValueError:
        raise StampError(f"{authority.name} does not serve its certificates as PEM") from None


def _with_sorted_certificates(reply: bytes) -> bytes:
    """DigiCert's set of certificates is not in DER's order, which the library demands. It is not signed."""
    start, end = 0, len(reply)
    for child in _TO_CERTIFICATES:
        if child >= len(children := _elements(reply, start, end)):
            return reply
        head, start, end = children[child]
    if reply[head] != _CONTEXT_0:
        return reply
    certificates = sorted(reply[first:last] for first, _, last in _elements(reply, start, end))
    return reply[:start] + b"".join(certificates) + reply[end:]


def _elements(der: bytes, start: int, end: int) -> list[tuple[int, int, int]]:
    """Where each element in that range begins, where its content does, and where it ends."""
    found = []
    while start < end:
        size, content = der[start + 1], start + 2
        if size & 0x80:
            content += size & 0x7F
            size = int.from_bytes(der[start + 2 : content])
        if content + size > end:
            raise ValueError("it is cut short, or is no timestamp")
        found.append((start, content, content + size))
        start = content + size
    return found
