from dataclasses import replace

import pytest
from eth_utils import to_checksum_address
from hypothesis import given
from hypothesis import strategies as st

from sealcast.errors import BadInput
from sealcast.protocol import packing, signing
from sealcast.protocol.primitives import ZERO_HASH, address_of, from_hex, parse_address
from sealcast.protocol.types import CERTAIN, Opening
from tests.support.vectors import DOMAIN, VECTORS, opening_of, raw, round_of

CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
CASE, AGENT = VECTORS["rounds"][1], VECTORS["agent"]
DIGEST, SIGNATURE = raw(CASE["commitDigest"]), raw(CASE["signature"])
hashes = st.binary(min_size=32, max_size=32)
raw_addresses = st.binary(min_size=20, max_size=20)


@given(raw_addresses)
def test_addresses_have_the_usual_checksum_and_are_read_in_any_one_case(data):
    address = address_of(data)
    assert address == to_checksum_address(data)
    assert {parse_address(text) for text in (address, address.lower(), address.upper())} == {address}


@pytest.mark.parametrize(
    "text", [None, 7, "", AGENT[2:], AGENT[:-2], AGENT + "\n", "0x" + "g" * 40, "0x" + AGENT[2:].swapcase()]
)
def test_anything_else_is_not_an_address(text):
    with pytest.raises(BadInput, match="the agent"):
        parse_address(text, "the agent")


@pytest.mark.parametrize("text", ["0x1", "12", "0x 1 2 ", "0x\u0661\u0662", b"0x12"])
def test_hex_is_read_strictly(text):
    with pytest.raises(BadInput, match="the salt"):
        from_hex(text, "the salt")


@given(st.lists(st.tuples(raw_addresses.map(address_of), hashes), max_size=5))
def test_entries_survive_packing(entries):
    assert packing.unpack_entries(packing.pack_entries(entries)) == entries


@given(st.lists(st.integers(0, 65_535), min_size=1, max_size=128), hashes, hashes, st.integers(0, 255))
def test_openings_survive_packing(probabilities, reasoning_hash, salt, index):
    openings = [(index, Opening(tuple(probabilities), reasoning_hash, salt))] * 2
    assert packing.unpack_openings(packing.pack_openings(openings), len(probabilities)) == openings


def test_envelopes_are_split_by_their_lengths():
    assert packing.unpack_envelopes(b"\0\0\0\2ab\0\0") == [b"", b"ab", b""]


@pytest.mark.parametrize(
    ("unpack", "arguments"),
    [
        (packing.unpack_entries, [bytes(53)]),
        (packing.unpack_envelopes, [b"\0"]),
        (packing.unpack_envelopes, [b"\0\2a"]),
        (packing.unpack_opening, [bytes(64)]),
        (packing.unpack_opening, [bytes(67)]),
        (packing.unpack_openings, [bytes(67), 2]),
    ],
)
def test_packed_data_of_the_wrong_length_is_refused(unpack, arguments):
    with pytest.raises(BadInput):
        unpack(*arguments)


def test_an_opening_fits_its_own_agent_round_contract_and_chain_only():
    round_, opening, commitment = round_of(CASE), opening_of(CASE), raw(CASE["commitment"])
    assert signing.opens(DOMAIN, round_, AGENT, commitment, opening)
    assert not signing.opens(DOMAIN, round_, VECTORS["arena"], commitment, opening)
    assert not signing.opens(DOMAIN, replace(round_, id=9), AGENT, commitment, opening)
    assert not signing.opens(replace(DOMAIN, contract=AGENT), round_, AGENT, commitment, opening)
    assert not signing.opens(replace(DOMAIN, chain_id=1), round_, AGENT, commitment, opening)
    assert not signing.opens(DOMAIN, round_, AGENT, commitment, replace(opening, salt=ZERO_HASH))


@pytest.mark.parametrize("probabilities", [(), (1,), (1, 2, 3), (0, CERTAIN + 1)])
def test_a_forecast_that_the_arena_would_skip_does_not_open_even_its_own_commitment(probabilities):
    round_, opening = round_of(CASE), replace(opening_of(CASE), probabilities=probabilities)
    commitment = signing.commitment_of(DOMAIN, round_.id, AGENT, opening)
    assert not signing.opens(DOMAIN, round_, AGENT, commitment, opening)


def test_recovery_accepts_a_mirrored_signature_as_ecrecover_does():
    s = CURVE_ORDER - int.from_bytes(SIGNATURE[32:64])
    assert (
        signing.recover_signer(DIGEST, SIGNATURE[:32] + s.to_bytes(32) + bytes([55 - SIGNATURE[64]])) == AGENT
    )


@pytest.mark.parametrize(
    "signature",
    [
        b"",
        SIGNATURE[:64],
        SIGNATURE + b"\0",
        SIGNATURE[:64] + b"\0",
        bytes(64) + b"\x1b",
        b"\xff" * 64 + b"\x1b",
    ],
)
def test_recovery_finds_nobody_where_ecrecover_does(signature):
    assert signing.recover_signer(DIGEST, signature) is None
