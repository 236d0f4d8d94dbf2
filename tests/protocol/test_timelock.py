"""Against drand's real quicknet, and a ciphertext that drand's own tlock made."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sealcast.errors import BadInput, SealcastError
from sealcast.protocol import envelope, timelock
from sealcast.protocol.signing import text_hash
from sealcast.protocol.timelock import QUICKNET, CannotOpen
from sealcast.protocol.types import MAX_ENVELOPE, MAX_MARKETS, Opening

BEACONS = {
    123: "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482e26cd02df835d3546d23c4b13e0dfc92",
    12040883: "929906c959032ab363c9f26570d215d66f5c06cb0c44fe508c12bb5839f04ec8"
    "95bb6868e5b9ff13ab289bdb5266b394",
    20791007: "8d2c8bbc37170dbacc5e280a21d4e195cff5f32a19fd6a58633fa4e4670478b5"
    "fb39bc13dd8f8c4372c5a76191198ac5",
    20905307: "8a60486975062d9f06633c284cf1a7b46fb343f56f329f180530ca40a9e86320"
    "244f4fbfc37ae866cf25ef499665a31f",
}
# From TestDecryptText in drand/tlock's tlock_test.go: the layer that hides the file's key.
ROUND = 12040883
CIPHERTEXT = bytes.fromhex(
    "91173e30c1c4d0a33da14b4970a31f1684445b45bb44f9b79b0ea2501ba971654575dd8fa17cd2064fa74b7300ea927b"
    "19df700c77d435a35658c97aa5e6e46daf4431d6c26699c04a6f5a1e8c6347ea616943a584a662762c9da4a23e38a72d"
    "96839f388a0986482ee5216b4fc79403"
    "64fc8bb8b4a413ec2fd4980537413e8a"
)
SIGMA = bytes.fromhex("dc30fc18d558b36eb239035c70f8f024")
MESSAGE = bytes.fromhex("caa8b7fcc90f85a5871c8d075310799d")
KEY, SIGNATURE = QUICKNET.public_key, bytes.fromhex(BEACONS[ROUND])
G1_INFINITY, G2_INFINITY = b"\xc0" + bytes(47), b"\xc0" + bytes(95)


def opening(markets):
    return Opening(tuple(range(markets)), b"r" * 32, b"s" * 32)


@pytest.mark.parametrize("number", BEACONS)
def test_a_real_beacon_verifies_for_its_own_round_only(number):
    signature = bytes.fromhex(BEACONS[number])
    assert timelock.verify_beacon(KEY, number, signature)
    assert not timelock.verify_beacon(KEY, number + 1, signature)
    assert not timelock.verify_beacon(timelock.public_key_of(7), number, signature)


@pytest.mark.parametrize("signature", [b"", bytes(48), G1_INFINITY, SIGNATURE[:-1], SIGNATURE + b"\0"])
def test_a_malformed_beacon_neither_verifies_nor_decrypts(signature):
    assert not timelock.verify_beacon(KEY, ROUND, signature)
    with pytest.raises(CannotOpen):
        timelock.decrypt(signature, CIPHERTEXT)


@pytest.mark.parametrize("key", [b"", bytes(96), G2_INFINITY])
def test_a_key_that_would_hide_nothing_is_refused(key):
    assert not timelock.verify_beacon(key, ROUND, G1_INFINITY)
    with pytest.raises(SealcastError, match="public key"):
        timelock.encrypt(key, ROUND, MESSAGE)


def test_tlocks_ciphertext_is_read_and_made_byte_for_byte():
    assert timelock.decrypt(SIGNATURE, CIPHERTEXT) == MESSAGE
    assert timelock.encrypt(KEY, ROUND, MESSAGE, SIGMA) == CIPHERTEXT


def test_a_ciphertext_with_any_byte_changed_is_refused():
    for position in range(len(CIPHERTEXT)):
        damaged = bytearray(CIPHERTEXT)
        damaged[position] ^= 0x20
        with pytest.raises(CannotOpen):
            timelock.decrypt(SIGNATURE, bytes(damaged))
    with pytest.raises(CannotOpen):
        timelock.decrypt(SIGNATURE, G2_INFINITY + CIPHERTEXT[96:])


def test_a_local_beacon_follows_the_same_scheme():
    key, signature = timelock.public_key_of(7), timelock.sign_round(7, 5)
    assert timelock.verify_beacon(key, 5, signature)
    assert timelock.decrypt(signature, timelock.encrypt(key, 5, bytes(32))) == bytes(32)


def test_rounds_are_due_every_three_seconds_from_the_genesis():
    assert QUICKNET.time_of(1) == 1_692_803_367
    assert [QUICKNET.latest_round(QUICKNET.time_of(9) + late) for late in (-1, 0, 2, 3)] == [8, 9, 9, 10]


def test_an_envelope_opens_with_its_own_round_only():
    sealed = envelope.seal_opening(KEY, ROUND, opening(7))
    assert envelope.unseal_opening(SIGNATURE, sealed) == opening(7)
    with pytest.raises(CannotOpen, match="another beacon round"):
        envelope.unseal_opening(bytes.fromhex(BEACONS[123]), sealed)


def test_an_envelope_is_compact_and_never_the_same_twice():
    first, second = (envelope.seal_opening(KEY, ROUND, opening(7)) for _ in range(2))
    assert (len(first), first[0]) == (207, 1)
    assert first[envelope.HEADER_SIZE :] != second[envelope.HEADER_SIZE :]
    assert b"s" * 8 not in first
    assert len(envelope.seal_opening(KEY, ROUND, opening(MAX_MARKETS))) <= MAX_ENVELOPE


def test_an_envelope_of_another_version_or_with_no_opening_is_refused():
    with pytest.raises(CannotOpen, match="version 1"):
        envelope.unseal_opening(SIGNATURE, b"\x02" + envelope.seal_opening(KEY, ROUND, opening(1))[1:])
    with pytest.raises(CannotOpen, match="not an opening"):
        envelope.unseal_opening(SIGNATURE, envelope.seal(KEY, ROUND, b"short"))


@given(st.binary(max_size=MAX_ENVELOPE), st.integers(0, envelope.HEADER_SIZE - 8))
@settings(max_examples=50)
def test_junk_is_refused_with_one_kind_of_error(junk, kept):
    with pytest.raises(CannotOpen):
        envelope.unseal_opening(SIGNATURE, (b"\x01" + CIPHERTEXT)[:kept] + junk)


def test_sealed_reasoning_is_held_to_its_hash_and_its_limit():
    text = "Snow is due. ❄"
    sealed = envelope.seal_reasoning(KEY, ROUND, text)
    assert envelope.unseal_reasoning(SIGNATURE, sealed, text_hash(text)) == text
    with pytest.raises(CannotOpen, match="hash"):
        envelope.unseal_reasoning(SIGNATURE, sealed[:-1], text_hash(text))
    envelope.seal_reasoning(KEY, ROUND, "x" * envelope.MAX_REASONING)
    with pytest.raises(BadInput, match="65,537 bytes"):
        envelope.seal_reasoning(KEY, ROUND, "x" * (envelope.MAX_REASONING + 1))
