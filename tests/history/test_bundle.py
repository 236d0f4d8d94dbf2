import contextlib
import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from eth_account import Account
from hypothesis import given, settings
from hypothesis import strategies as st

import sealcast
from sealcast.documents.verification import verification_json
from sealcast.errors import BadInput
from sealcast.history import bundle_file, bundle_text
from sealcast.history.bundle_file import bundle_bytes, read_bundle, write_bundle
from sealcast.history.export import export_bundle, make_bundle
from sealcast.history.verify import verify_bundle
from tests.support.full_league import edited, reader_of, rehashed, verified
from tests.support.league import address, key_of, played_league

JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["0x", "0x00"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def signed(full):
    return make_bundle(verified(full), full.rpc, Account.from_key(key_of("signer")))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bundles") / "league.json"


def passes(path, data):
    path.write_bytes(data)
    with contextlib.suppress(BadInput):
        result = verify_bundle(path)
        json.dumps(verification_json(result))
        return result.verified
    return False


def test_a_bundle_replays_to_the_league_s_history(full, truth, bundle, path):
    write_bundle(bundle, path)
    offline, tied = verify_bundle(path), verify_bundle(path, full.rpc)
    assert (offline.verified, offline.on_chain, tied.verified, tied.on_chain) == (True, False, True, True)
    for part in (
        "league",
        "rounds",
        "records",
        "identities",
        "publications",
        "journal",
        "time",
        "block_hash",
    ):
        assert getattr(offline.history, part) == getattr(truth, part)


def test_the_rules_fingerprint_never_changes(bundle):
    """Every bundle ever written carries it."""
    assert bundle.rules == "0x7386b76442dbe5813840c1b38be33b6c08238cf88c9387106120275422da0532"


def test_a_release_with_a_new_event_verifies_an_old_bundle(bundle, path, tmp_path):
    package = shutil.copytree(Path(sealcast.__file__).parent, tmp_path / "sealcast")
    [file] = package.rglob("Publisher.json")
    artifact = json.loads(file.read_bytes())
    event = next(item for item in artifact["abi"] if item["type"] == "event")
    artifact["abi"].append(event | {"name": "AddedLater"})
    file.write_text(json.dumps(artifact))

    write_bundle(bundle, path)
    script = (
        "import sys, pathlib, sealcast.history.verify as verify;"
        "print(verify.__file__, verify.verify_bundle(pathlib.Path(sys.argv[1])).status)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script, path], env=environment, text=True)
    assert printed.startswith(str(package)) and printed.endswith(" verified\n")


def test_another_node_gives_the_same_bytes(full, bundle, node, path):
    node.rewrite_logs(lambda logs: [log | {"logIndex": hex(int(log["logIndex"], 16) + 9)} for log in logs])
    export_bundle(reader_of(full, node.rpc), path)
    assert path.read_bytes() == bundle_bytes(bundle)


def test_the_bytes_change_only_when_the_league_does(path):
    def exported():
        for _ in range(3):
            league.chain.travel_to(league.chain.now() + 1)
        export_bundle(reader_of(league), path)
        assert verify_bundle(path, league.rpc).verified
        return path.read_bytes()

    with played_league() as league:
        round_ = league.open()
        states = []
        for moment in (0, round_.schedule.commit_deadline, round_.schedule.baseline_deadline):
            league.chain.travel_to(moment)
            assert exported() == exported()
            states.append(read_bundle(path).results["rounds"]["1"]["state"])
        assert states == ["open", "closed", "void"]

        league.open()
        stale = verify_bundle(path, league.rpc)
        assert stale.verified and "1 log after the bundle's anchor" in str(stale.notes[-1])


def test_a_node_of_another_chain_or_one_that_is_behind(full, bundle, node, path):
    write_bundle(bundle, path)
    node.hooks["eth_chainId"] = lambda *_: "0x89"
    assert "another chain" in str(verify_bundle(path, node.rpc).failures[0])
    node.reset()
    older = hex(bundle.anchor.block - 1)
    node.hooks["eth_getBlockByNumber"] = lambda p, honest: honest(older if p[0] == "latest" else p[0], p[1])
    assert verify_bundle(path, node.rpc).status == "unchecked"


def test_a_signature_names_its_signer_and_covers_the_content(bundle, signed, path):
    write_bundle(signed, path)
    assert verify_bundle(path).bundle == {"bundle_hash": bundle.hash, "signer": address("signer")}
    write_bundle(rehashed(signed, logs=edited(signed.logs, 1, tx_hash=bytes(32))), path)
    result = verify_bundle(path)
    assert (result.status, result.bundle["signer"]) == ("failed", None)


def test_no_changed_byte_passes(signed, path):
    data, chance = bundle_bytes(signed), random.Random(1)
    head = data.index(b'"results":{')
    for position in [*range(0, head, 3), *chance.sample(range(head, len(data)), 150)]:
        byte = data[position : position + 1]
        other = byte.swapcase() if byte.isalpha() and chance.random() < 0.3 else bytes([data[position] ^ 1])
        assert not passes(path, data[:position] + other + data[position + 1 :]), position


def test_no_truncation_passes(bundle, path):
    for data in (bundle_bytes(bundle).rstrip(), gzip.compress(bundle_bytes(bundle))):
        for length in [*range(0, len(data), len(data) // 40), len(data) - 1]:
            path.write_bytes(data[:length])
            with pytest.raises(BadInput, match=r"cut short|not a bundle"):
                read_bundle(path)


@settings(max_examples=120)
@given(st.data())
def test_any_value_in_any_place_is_refused(bundle, path, data):
    holder = document = json.loads(bundle_bytes(bundle))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 3)) == 0:
            break
        holder = holder[key]
    old, holder[key] = holder[key], data.draw(JSON_VALUES)
    assert passes(path, json.dumps(document).encode()) == (json.dumps(old) == json.dumps(holder[key]))


@settings(max_examples=120)
@given(st.data())
def test_any_word_in_any_log_gives_a_result(bundle, path, data):
    place = data.draw(st.integers(0, len(bundle.logs) - 1))
    log = bundle.logs[place]
    start = 32 * data.draw(st.integers(0, len(log.data) // 32 - 1))
    value = data.draw(st.sampled_from([0, 1, 32, 2**16 - 1, 2**40 - 1, 2**255]) | st.integers(0, 2**256 - 1))
    forged = edited(bundle.logs, place, data=log.data[:start] + value.to_bytes(32) + log.data[start + 32 :])
    path.write_bytes(bundle_bytes(rehashed(bundle, logs=forged)))
    result = verify_bundle(path)
    assert json.loads(json.dumps(verification_json(result)))["verified"] == (not result.failures)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: json.dumps(json.loads(data), indent=2, sort_keys=True).encode(),
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().encode("utf-8-sig"),
        lambda data: data.decode().encode("utf-16"),
        gzip.compress,
    ],
)
def test_a_bundle_as_people_save_it(signed, path, save):
    path.write_bytes(save(bundle_bytes(signed)))
    assert bundle_bytes(read_bundle(path)) == bundle_bytes(signed)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":1', b'"version":3', "of version 3, and this release reads versions 1 and 2"),
        (b'"version":1', b'"version":1,"verified":true', "unknown key 'verified'"),
        (b'"league":1', b'"league":2,"league":1', "same key twice"),
        (b'"topics":', b'"\\u0074opics":[],"topics":', "same key twice"),
        (b'"league":1', b'"league":"a:b"', "league must be a whole number"),
        (b'"league":1', b'"league":1' + b"0" * 5000, "limit"),
    ],
    ids=["newer", "extra", "twice", "twice in a log", "a colon in a text", "huge"],
)
def test_refusals_name_their_cause(bundle, path, old, new, message):
    path.write_bytes(bundle_bytes(bundle).replace(old, new))
    with pytest.raises(BadInput, match=message):
        read_bundle(path)


def test_an_anchor_in_the_far_future(bundle, path):
    write_bundle(rehashed(bundle, anchor=replace(bundle.anchor, time=2**60)), path)
    assert not verify_bundle(path).has_history


def oversized(path):
    with path.open("wb") as file:
        file.truncate(bundle_text.MAX_BYTES + 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (oversized, "larger than the limit"),
        (lambda path: path.write_bytes(b'{"a":' * 200_000), "nested"),
        (lambda path: path.write_bytes(b'{"a":' * 1000 + b"1" + b"}" * 1000), "nested"),
        (lambda path: path.write_bytes(b'{"logs":[' + b"[]," * 1_000_000 + b"[]]}"), "too many values"),
        (lambda path: path.write_bytes(gzip.compress(b"{" + b" " * 15_000_000)), "expands past"),
        (
            lambda path: path.write_bytes(gzip.compress(b"{") + gzip.compress(b" " * 10**6) * 2000),
            "after its end",
        ),
    ],
)
def test_bombs_are_refused_in_little_memory(tmp_path, monkeypatch, make, message):
    monkeypatch.setattr(bundle_file, "MAX_BYTES", 16 << 20)
    make(tmp_path / "bomb")
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match=message):
            read_bundle(tmp_path / "bomb")
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()
