from dataclasses import replace
from unittest import mock

import pytest

from sealcast.protocol import envelope, packing, rounds, scores, signing
from sealcast.protocol.identity import Registration, credential_values
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import keccak
from sealcast.protocol.receipts import ReceiptSigner
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import CERTAIN, MarketStatus, Record, Timing
from tests.support.vectors import DOMAIN, VECTORS, opening_of, raw, round_of

each_round = pytest.mark.parametrize("case", VECTORS["rounds"], ids=lambda case: f"round {case['id']}")


@each_round
def test_the_schedule_and_the_hash(case):
    round_, timing = round_of(case), Timing(*VECTORS["league"]["timing"].values())
    deadline = round_.schedule.commit_deadline
    assert rounds.schedule_of(timing, QUICKNET, deadline, round_.markets) == round_.schedule
    assert rounds.round_hash(round_.league_id, round_.schedule, round_.markets) == round_.hash


@each_round
def test_the_commit_and_its_packed_forms(case):
    round_, opening = round_of(case), opening_of(case)
    commit = signing.sign_commit(raw(VECTORS["privateKey"]), DOMAIN, round_, opening, raw(case["envelope"]))
    entries = packing.pack_entries([(commit.agent, commit.commitment)])

    assert signing.text_hash(case["reasoning"]) == opening.reasoning_hash
    assert (commit.commitment, commit.signature) == (raw(case["commitment"]), raw(case["signature"]))
    assert signing.recover_signer(raw(case["commitDigest"]), commit.signature) == VECTORS["agent"]
    assert packing.pack_commits([commit]) == raw(case["commits"])
    assert (entries, keccak(entries)) == (raw(case["entries"]), raw(case["batchId"]))
    assert packing.pack_openings([(0, opening)]) == raw(case["openings"])


@each_round
def test_the_scores(case):
    outcomes = [
        scores.status_of(*market["payouts"]) if price <= CERTAIN else MarketStatus.UNKNOWN
        for market, price in zip(case["markets"], case["prices"], strict=True)
    ]
    truths = scores.truths_of(outcomes)
    assert outcomes == case["outcomes"]
    assert scores.total_error(case["probabilities"], truths) == case["agentError"]
    assert scores.total_error(case["prices"], truths) == case["marketError"]


def test_the_envelope_opens_with_the_real_beacon():
    case = VECTORS["rounds"][-1]
    with mock.patch("secrets.token_bytes", side_effect=[raw(case["envelopeKey"]), raw(case["sigma"])]):
        sealed = envelope.seal_opening(QUICKNET.public_key, case["schedule"]["beaconRound"], opening_of(case))
    assert sealed == raw(case["envelope"])
    assert envelope.unseal_opening(raw(VECTORS["beaconSignature"]), sealed) == opening_of(case)


def test_the_draft_and_both_receipts():
    """eth-account made these vectors."""
    case, draft, held = VECTORS["rounds"][-1], VECTORS["draft"], VECTORS["draftReceipt"]
    key = raw(VECTORS["privateKey"])
    commit = signing.sign_commit(key, DOMAIN, round_of(case), opening_of(case), raw(case["envelope"]))
    digest = signing.draft_digest(DOMAIN, commit, draft["sequence"])
    relayer = ReceiptSigner(raw(VECTORS["link"]["privateKey"]), DOMAIN)

    assert signing.sign_digest(key, digest) == raw(draft["draftSignature"])
    assert relayer.sign(commit, VECTORS["time"]).to_json() == VECTORS["receipt"]
    assert relayer.sign_draft(commit, VECTORS["time"], held["sequence"], held["sendAt"]).to_json() == held


@each_round
def test_a_signature_in_any_usual_form_becomes_the_arenas(case):
    digest, signature = raw(case["commitDigest"]), raw(case["signature"])
    rs, parity = signature[:64], signature[64] - 27
    compact = rs[:32] + (int.from_bytes(rs[32:]) | parity << 255).to_bytes(32)

    for form in (signature, rs + bytes([parity]), rs + (35 + 2 * 137 + parity).to_bytes(2), compact):
        assert signing.key_signature(VECTORS["agent"], digest, form) == signature
        assert signing.key_signature(VECTORS["arena"], digest, form) is None


def test_the_journal():
    log = VECTORS["firstLog"]
    journal = Journal().after(log["block"], *map(raw, log["topics"]), raw(log["data"]))
    assert journal == Journal(raw(log["journalDigest"]), 1, log["block"])


def test_the_registration_the_link_and_the_credential():
    domain, new, old = replace(DOMAIN, contract=VECTORS["publisher"]), VECTORS["register"], VECTORS["link"]
    registration = Registration(new["agent"], new["name"], new["model"], new["agentURI"])
    link = Registration(old["agent"], old["name"], old["model"], agent_id=old["agentId"])
    assert (registration.digest(domain), link.digest(domain)) == (raw(new["digest"]), raw(old["digest"]))

    values = credential_values(Record(*VECTORS["record"].values()))
    assert {metric: str(value) for metric, value in values.items()} == VECTORS["credential"]
