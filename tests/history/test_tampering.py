"""Each kind of log is altered field by field, removed, repeated and reordered, in a bundle and by a node."""

import copy
from dataclasses import replace

import pytest

from sealcast.contracts.events import decode_event, logged_round_hash
from sealcast.history import reader
from sealcast.history.bundle_file import write_bundle
from sealcast.history.findings import Findings
from sealcast.history.replay import replay
from sealcast.history.verify import verify_bundle
from sealcast.history.verify.bundle_checks import compare_with_chain, replay_bundle
from sealcast.protocol.packing import pack_entries, pack_opening
from sealcast.protocol.primitives import keccak, word
from sealcast.protocol.signing import Domain, commitment_of
from tests.support.full_league import KINDS, edited, flip, forgeries, place_of, rehashed, restamped, verified
from tests.support.league import address


def journal_with(holder, kind):
    name = "logs" if place_of(holder.logs, kind) is not None else "publisher_logs"
    return name, getattr(holder, name), place_of(getattr(holder, name), kind)


@pytest.mark.parametrize("kind", KINDS)
def test_every_forged_bundle_is_caught_offline_or_against_the_chain(full, truth, bundle, kind):
    name, logs, place = journal_with(bundle, kind)
    moved = edited(logs, place, tx_hash=bytes(32))
    for what, forged in [*forgeries(logs, place), ("transaction", moved)]:
        forgery, offline, on_chain = rehashed(bundle, **{name: forged}), Findings(), Findings()
        replay_bundle(forgery, offline)
        compare_with_chain(forgery, truth, full.rpc, on_chain)
        assert on_chain.failures, what
        assert not any("their hash" in failure.message for failure in offline.failures), what
        if what in ("shortened", "kind", "repeated", "repeated and restamped"):
            assert offline.failures, what


@pytest.mark.parametrize("kind", KINDS)
def test_every_lie_of_a_node_is_caught(full, truth, node, kind, monkeypatch):
    monkeypatch.setattr(reader, "PAUSES", ())
    name, logs, place = journal_with(truth, kind)
    others = truth.publisher_logs if name == "logs" else truth.logs
    node.serve_logs(logs + others)
    assert verified(full, node.rpc).verified
    for what, forged in forgeries(logs, place):
        node.serve_logs(forged + others)
        result = verified(full, node.rpc)
        # A node that lacks only the oldest log may just have forgotten it.
        status = "unchecked" if forged == logs[1:] else "failed"
        assert (result.status, result.has_history) == (status, False), what


def changing(kind, change):
    def forge(bundle):
        name, logs, place = journal_with(bundle, kind)
        return {name: edited(logs, place, data=change(logs[place].data, decode_event(logs[place])))}

    return forge


def swapping(kind, old, new):
    def change(data, _):
        assert old in data
        return data.replace(old, new)

    return changing(kind, change)


def flipping(kind, field):
    return changing(kind, lambda data, event: flip(data, data.index(field(event)) + 5))


def delaying(kind, seconds):
    return changing(kind, lambda data, _: word(int.from_bytes(data[:32]) + seconds) + data[32:])


def without_publications(bundle):
    return {"publisher_logs": bundle.publisher_logs[:2]}


def with_rewritten_question(bundle):
    logs = swapping("RoundOpened", b"Question", b"Quibbles")(bundle)["logs"]
    data = logs[1].data
    return {"logs": edited(logs, 1, data=data[:96] + logged_round_hash(logs[1]) + data[128:])}


def with_replaced_forecast(bundle):
    """cy's forecast in round 1 becomes perfect, with a new commitment and so a new batch id."""
    cy = address("cy")
    entry = replay(bundle.domain, bundle.logs).rounds[1].entries[cy]
    better = replace(entry.opening, probabilities=(10_000, 0))
    commitment = commitment_of(bundle.domain, 1, cy, better)
    swaps = {
        entry.commitment: commitment,
        entry.batch_id: keccak(pack_entries([(cy, commitment)])),
        pack_opening(entry.opening): pack_opening(better),
    }
    logs = bundle.logs
    for old, new in swaps.items():
        logs = [replace(log, data=log.data.replace(old, new)) for log in logs]
    return {"logs": logs}


def with_better_record(bundle):
    results = copy.deepcopy(bundle.results)
    results["records"][address("ada")]["agent_error"] = 0
    return {"results": results}


def without_round(bundle, round_id):
    # After its creation, each of a league's logs names a round in the word that follows the stamp.
    creation, *rest = bundle.logs
    return {"logs": restamped([creation, *(log for log in rest if log.data[64:96] != word(round_id))])}


# The two lists follow the table in docs/verifiers.md.
CAUGHT_OFFLINE = {
    "forecast": (
        swapping("Scored", (7000).to_bytes(2) + (2000).to_bytes(2), bytes(4)),
        "does not match the commitment",
    ),
    "salt": (flipping("Revealed", lambda event: event.openings[33:65]), "does not match the commitment"),
    "commitment": (flipping("Committed", lambda event: event.entries[20:52]), "never committed"),
    "late commit": (delaying("Committed", 3600), "the commit is late"),
    "late baseline": (delaying("BaselinePosted", 600), "missed its window"),
    "early resolution": (delaying("Resolved", -1), "before its end"),
    "early forfeit": (delaying("Forfeited", -1), "too early"),
    "question": (swapping("RoundOpened", b"Question", b"Quibbles"), "do not give its hash"),
    "published price": (swapping("BaselinePosted", word(6000), word(100)), "not its record"),
    "published record": (swapping("Published", word(13_000_000), word(1)), "not its record"),
    "result": (with_better_record, "agent_error is not what its logs give"),
    "chain id": (lambda b: {"domain": Domain(137, b.domain.contract)}, "does not match the commitment"),
    "arena": (lambda b: {"domain": Domain(b.domain.chain_id, address("x"))}, "does not match the commitment"),
    "league": (lambda b: {"league_id": 2}, "another league"),
    "rules": (lambda b: {"rules": "0x" + "0" * 64}, "other rules"),
    "early anchor": (lambda b: {"anchor": replace(b.anchor, block=5)}, "later than the anchor"),
}
NEEDS_THE_CHAIN = {
    "price": lambda b: swapping("BaselinePosted", word(6000), word(100))(b) | without_publications(b),
    "outcome": lambda b: (
        swapping("Resolved", word(2) + word(3), word(3) + word(3))(b) | without_publications(b)
    ),
    "an entry and its commitment": with_replaced_forecast,
    "a time inside the rules": delaying("Revealed", 1),
    "evidence hash": swapping("BaselinePosted", keccak(b"evidence"), keccak(b"other")),
    "envelope": flipping("Committed", lambda event: event.envelopes),
    "question and its hash": with_rewritten_question,
    "league's name": swapping("LeagueCreated", b"Test", b"Best"),
    "agent's name": swapping("Linked", b"ada", b"eve"),
    "a whole round": lambda b: without_round(b, 3),
    "the last log": lambda b: {"logs": b.logs[:-1]},
    "transaction": lambda b: {"logs": edited(b.logs, 3, tx_hash=bytes(32))},
    "anchor's hash": lambda b: {"anchor": replace(b.anchor, hash=bytes(32))},
    "anchor's time": lambda b: {"anchor": replace(b.anchor, time=b.anchor.time + 1)},
}


@pytest.mark.parametrize("what", CAUGHT_OFFLINE)
def test_caught_offline(bundle, tmp_path, what):
    forge, message = CAUGHT_OFFLINE[what]
    write_bundle(rehashed(bundle, **forge(bundle)), tmp_path / "forged.json")
    result = verify_bundle(tmp_path / "forged.json")
    assert result.status == "failed"
    assert message in result.failures[0].message


@pytest.mark.parametrize("what", NEEDS_THE_CHAIN)
def test_needs_the_chain(full, bundle, tmp_path, what):
    forge = NEEDS_THE_CHAIN[what]
    write_bundle(rehashed(bundle, **forge(bundle)), tmp_path / "forged.json")
    offline = verify_bundle(tmp_path / "forged.json")
    assert offline.verified, offline.failures
    assert "that nothing was left out" in offline.does_not_prove
    assert verify_bundle(tmp_path / "forged.json", full.rpc).status == "failed"


def test_a_forgery_fails_even_if_the_node_has_forgotten_its_anchor(bundle, node, tmp_path):
    def forgetful(params, honest):
        return None if params[0] == hex(bundle.anchor.block - 1) else honest(*params)

    node.hooks["eth_getBlockByNumber"] = forgetful
    anchor = replace(bundle.anchor, block=bundle.anchor.block - 1)
    forged = rehashed(bundle, anchor=anchor, logs=NEEDS_THE_CHAIN["league's name"](bundle)["logs"][:-1])
    write_bundle(forged, tmp_path / "forged.json")
    assert verify_bundle(tmp_path / "forged.json").verified
    result = verify_bundle(tmp_path / "forged.json", node.rpc)
    assert result.status == "failed" and "anchor cannot be compared" in result.unchecked[0].message


def test_a_failure_names_the_round_the_agent_and_both_values(full, truth, node):
    forge, _ = CAUGHT_OFFLINE["forecast"]
    node.serve_logs(forge(truth)["logs"] + truth.publisher_logs)
    digest, opening = verified(full, node.rpc).failures
    assert truth.journal.digest.hex() in digest.expected
    commitment = truth.rounds[1].entries[address("ada")].commitment
    assert (opening.round_id, opening.agent, opening.expected) == (1, address("ada"), commitment)
    assert len(opening.found) == 32 and opening.found != commitment


def test_a_false_price_is_traced_to_its_round_and_the_records_that_it_changes(full, truth, node):
    node.serve_logs(swapping("BaselinePosted", word(6000), word(100))(truth)["logs"] + truth.publisher_logs)
    failures = {(f.round_id, f.agent, f.expected, f.found) for f in verified(full, node.rpc).failures}
    assert (1, None, (100, 3000), (6000, 3000)) in failures
    assert (None, address("ada"), 9900**2 + 3000**2, 4000**2 + 3000**2) in failures
