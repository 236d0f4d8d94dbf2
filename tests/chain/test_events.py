"""The log decoder, against eth-abi."""

import pytest
from eth_abi.abi import decode, encode
from eth_abi.exceptions import DecodingError
from hypothesis import given, settings
from hypothesis import strategies as st

from sealcast.chain.logs.decoding import data_decoder
from sealcast.chain.logs.log import Log, MalformedLog
from sealcast.contracts.binding import artifact, wire_types
from sealcast.contracts.events import decode_event, signatures
from sealcast.protocol.primitives import ZERO_ADDRESS, word

INPUTS = {
    item["name"]: item["inputs"][1:]
    for name in ("Arena", "Publisher")
    for item in artifact(name).abi
    if item["type"] == "event"
}
WORDS = st.sampled_from([0, 1, 31, 32, 33, 64, 96, 2**32, 2**160, 2**256 - 1]) | st.integers(0, 2000)


def values_of(parameter, kind=None):
    kind = kind or parameter["type"]
    if kind.endswith("]"):
        item, _, length = kind[:-1].rpartition("[")
        return st.lists(values_of(parameter, item), min_size=int(length or 0), max_size=int(length or 2)).map(
            tuple
        )
    if kind == "tuple":
        return st.tuples(*map(values_of, parameter["components"]))
    if kind.startswith("uint"):
        return st.integers(0, 2 ** int(kind[4:]) - 1)
    fixed = {
        "address": st.binary(min_size=20, max_size=20).map(lambda raw: "0x" + raw.hex()),
        "bytes32": st.binary(min_size=32, max_size=32),
    }
    return fixed.get(kind, st.binary(max_size=70))


def strictly_decoded(types, data):
    """What eth-abi reads, if that is the only way to write it."""
    try:
        values = decode(types, data)
    except (DecodingError, OverflowError):
        return None
    return values if encode(types, values) == data else None


@pytest.mark.parametrize("name", INPUTS)
@settings(max_examples=30)
@given(st.data())
def test_it_reads_exactly_the_encodings_that_eth_abi_writes(name, data):
    types, read = wire_types(INPUTS[name]), data_decoder(INPUTS[name])
    values = data.draw(st.tuples(*map(values_of, INPUTS[name])))
    encoded = encode(types, values)
    assert read(encoded) == values

    changed = [encoded[:-1], encoded + word(0)]
    for place, value in data.draw(
        st.lists(st.tuples(st.integers(0, len(encoded) // 32 - 1), WORDS), min_size=5)
    ):
        changed.append(encoded[: 32 * place] + word(value) + encoded[32 * place + 32 :])
    for each in changed:
        if (expected := strictly_decoded(types, each)) is None:
            with pytest.raises(ValueError):
                read(each)
        else:
            assert read(each) == expected


@settings(max_examples=300)
@given(st.sampled_from(list(INPUTS)), st.lists(WORDS.map(word), max_size=14).map(b"".join) | st.binary())
def test_noise_is_a_malformed_log_or_an_event_of_that_kind(name, data):
    try:
        event = decode_event(Log(ZERO_ADDRESS, signatures()[name], word(1), data, 1, 0, word(0)))
    except MalformedLog as error:
        assert name in str(error)
    else:
        assert type(event).__name__ == name


def test_many_offsets_to_one_long_text_are_refused():
    texts = word(32) + word(1000) + word(32 * 1000) * 1000 + word(3200) + bytes(3200)
    assert len(decode(["bytes[]"], texts)[0]) == 1000
    with pytest.raises(ValueError, match="offset"):
        data_decoder([{"type": "bytes[]"}])(texts)
