"""RFC 3161: the real authorities' recorded replies, and `openssl ts` on loopback."""

import hashlib
import random
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from rfc3161_client import HashAlgorithm, TimestampRequestBuilder, decode_timestamp_response

from sealcast.chain import timestamps
from sealcast.chain.timestamps import StampError, Token, request_token, time_of
from sealcast.chain.witnesses import pinned_witnesses, released_authorities
from sealcast.errors import BadInput
from sealcast.support.times import DAY, time_text
from tests.support.authorities import LoopbackAuthority, certificate

RELEASED = {each.name.lower(): each for each in released_authorities()}
MESSAGE = b"a statement"


def recorded(data, name):
    folder = data / "timestamps" / name
    chain = x509.load_pem_x509_certificates((folder / "chain.pem").read_bytes())
    token = Token((folder / "response.tsr").read_bytes(), tuple(c.public_bytes(Encoding.DER) for c in chain))
    return (folder / "data.bin").read_bytes(), token


@pytest.mark.parametrize(
    ("name", "when"),
    [
        ("sigstore", "2025-12-03T18:36:42Z"),
        ("freetsa", "2022-01-18T19:00:12Z"),
        ("digicert", "2025-03-24T11:17:47Z"),
    ],
)
def test_a_real_reply_holds_under_its_own_pin_alone(data, name, when):
    message, token = recorded(data, name)
    assert time_text(time_of(RELEASED[name], message, token)) == when
    with pytest.raises(StampError, match="Mismatch"):
        time_of(RELEASED[name], message + b".", token)
    for other in RELEASED.keys() - {name}:
        theirs = recorded(data, other)[1].certificates
        with pytest.raises(StampError, match="does not hold"):
            time_of(RELEASED[other], message, Token(token.reply, (*token.certificates, *theirs)))


@pytest.mark.parametrize("name", RELEASED)
def test_a_damaged_reply_is_refused_or_keeps_its_time(data, name):
    message, token = recorded(data, name)
    true, rng, refused = time_of(RELEASED[name], message, token), random.Random(1), 0
    for _ in range(150):
        reply, place = bytearray(token.reply), rng.randrange(len(token.reply))
        reply[place] ^= 1 << rng.randrange(8)
        try:
            cut = reply[:place] if rng.random() < 0.2 else reply
            assert time_of(RELEASED[name], message, Token(bytes(cut), token.certificates)) == true
        except StampError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("sends_chain", [False, True])
def test_an_authority_sees_only_a_hash_and_stamps_by_its_own_clock(tmp_path, sends_chain):
    later = time.time() + 30 * DAY
    with LoopbackAuthority("North", tmp_path, lambda: later, sends_chain=sends_chain) as north:
        token = request_token(north.pinned, MESSAGE)
        request_token(north.pinned, MESSAGE, token.certificates)
    assert 0 <= time_of(north.pinned, MESSAGE, token) - int(later) < 60
    assert hashlib.sha256(MESSAGE).digest() in north.queries[0] and len(north.queries[0]) < 80
    assert north.downloads == (not sends_chain)
    if sends_chain:
        with pytest.raises(ValueError, match="InvalidSetOrdering"):
            decode_timestamp_response(token.reply)


def test_a_bad_answer_is_no_stamp(tmp_path):
    with LoopbackAuthority("North", tmp_path) as north:
        earlier = request_token(north.pinned, MESSAGE).reply
        refusal = north.reply_to(TimestampRequestBuilder().data(MESSAGE).build().as_bytes())  # of SHA-512
        for answer, words in (
            ((503, b""), "North answered HTTP 503"),
            ((200, b"<html>Sign in to this network</html>"), "North"),
            ((200, b""), "North"),
            ((200, b"0" * 40_000), "TooLarge"),
            ((200, earlier), "Nonce mismatch"),
            ((200, refusal), "North refused"),
        ):
            north.scripted.append(answer)
            with pytest.raises(StampError, match=words):
                request_token(north.pinned, MESSAGE)


@pytest.mark.parametrize("embeds", [False, True])
def test_a_signer_that_the_pinned_root_never_signed_is_refused(tmp_path, embeds):
    with LoopbackAuthority("North", tmp_path, signer=certificate("North signer", signs_stamps=True)) as north:
        request = TimestampRequestBuilder(MESSAGE, HashAlgorithm.SHA256, cert_req=embeds).build()
        certificates = tuple(each.public_bytes(Encoding.DER) for each in (north.signer, north.root))
        with pytest.raises(StampError, match="does not hold"):
            time_of(north.pinned, MESSAGE, Token(north.reply_to(request.as_bytes()), certificates))


def test_a_file_of_witnesses_needs_two_distinct_authorities(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_WITNESSES", str(path := tmp_path / "witnesses.toml"))
    one = f'[[authority]]\nname = "North"\nurl = "http://127.0.0.1:1"\nroot = "0x{"11" * 32}"\n'
    for text, words in (
        (one, "at least 2"),
        (one + one.replace("North", "South"), "the same root"),
        (one + one.replace("http:", "ftp:"), "url"),
        ("version = 2\n" + one, "version"),
    ):
        path.write_text(text)
        with pytest.raises(BadInput, match=words):
            pinned_witnesses()


def test_the_extra_is_installed_when_scripts_run_offers_to(tmp_path, monkeypatch):
    (setup := tmp_path / "setup").write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/installed\n')
    setup.chmod(0o755)
    monkeypatch.setattr(timestamps, "find_spec", lambda name: (tmp_path / "installed").exists())
    monkeypatch.delenv("SEALCAST_SETUP", raising=False)
    with pytest.raises(BadInput, match=r"pip install '\.\[witness\]'"):
        timestamps.require_library.__wrapped__()
    monkeypatch.setenv("SEALCAST_SETUP", str(setup))
    timestamps.require_library.__wrapped__()
    assert (tmp_path / "installed").read_text() == "witness\n"
