import hashlib

import pytest
from eth_account import Account
from eth_account.messages import encode_defunct

from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json, checked_signer, document_hash, sign_hash

ACCOUNT = Account.from_key(b"\x07" * 32)
DIGEST = document_hash({"a": 1})


def test_canonical_form_ignores_key_order():
    expected = b'{"a":[1,null,"\\u00e9"],"b":true}'
    assert canonical_json({"b": True, "a": [1, None, "é"]}) == expected
    assert document_hash({"a": (1, None, "é"), "b": True}) == "0x" + hashlib.sha256(expected).hexdigest()


def test_a_signature_is_plain_personal_sign():
    signed = sign_hash(ACCOUNT, "paper run", DIGEST)
    message = encode_defunct(text=f"Sealcast paper run\n{DIGEST}")
    assert Account.recover_message(message, signature=signed["signature"]) == ACCOUNT.address
    assert checked_signer(signed, "paper run", DIGEST) == ACCOUNT.address


@pytest.mark.parametrize(("purpose", "digest"), [("bundle", DIGEST), ("paper run", document_hash({"a": 2}))])
def test_a_signature_fits_no_other_purpose_or_content(purpose, digest):
    with pytest.raises(BadInput, match="not its signer's"):
        checked_signer(sign_hash(ACCOUNT, "paper run", DIGEST), purpose, digest)


@pytest.mark.parametrize("junk", [None, "0x", {}, {"signature": "0x12"}, {"signature": "0x" + "00" * 65}])
def test_junk_is_refused(junk):
    with pytest.raises(BadInput):
        checked_signer(junk, "paper run", DIGEST)
