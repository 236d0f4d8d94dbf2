"""Drafts: held, replaced, released, and sent in time."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from sealcast.protocol.envelope import seal_reasoning
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.receipts import DRAFT_MARGIN, DraftReceipt, check_receipt
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import MAX_BATCH
from sealcast.relayer.kinds.commit import commit_gas
from sealcast.relayer.limits import NO_LIMITS
from sealcast.relayer.linger import SECONDS_PER_BATCH
from sealcast.support.service import serving
from tests.support.league import address
from tests.support.relayer import (
    Api,
    RelayerProcess,
    refusal,
    relayer_for,
    signed_draft,
    transactions_of,
)
from tests.support.waiting import eventually

SAYS_YES = "0x631626ba7e60e01b5f5260205ff3"


def hold(api, league, commit, sequence, name="ann", /, **more):
    return api.post("/v1/drafts", json=signed_draft(league, commit, sequence, name) | more)


def landed(league, round_):
    return {agent: e.commitment for agent, e in league.history().rounds[round_.id].entries.items()}


def test_the_last_draft_lands_at_the_time_on_its_receipt_and_no_sooner(league, api):
    round_ = league.open(1)
    first, second = (league.sign(round_, "ann", [points]) for points in (1000, 2000))
    send_at = round_.schedule.commit_deadline - DRAFT_MARGIN

    assert hold(api, league, first, 1).json()["status"] == "held"
    league.chain.travel_to(send_at - 1)
    receipt = DraftReceipt.read(hold(api, league, second, 5).json()["receipt"])

    check_receipt(receipt, league.arena.domain, second, address("relayer"))
    assert (receipt.sequence, receipt.send_at) == (5, send_at)
    entry = api.entry(round_.id, first.agent)
    assert (entry["status"], entry["sequence"], entry["sendAt"]) == ("held", 5, send_at)
    assert api.metric('queue{state="held"}') == 1 and not landed(league, round_)

    league.chain.travel_to(send_at)
    assert api.wait_for(second)["commitment"] == to_hex(second.commitment)
    third = league.sign(round_, "ann", [3000])
    assert refusal(hold(api, league, third, 6)) == (409, "already-entered")


def test_a_superseded_version_is_refused_on_every_route(league, api):
    round_ = league.open(1)
    first, second, unseen = (league.sign(round_, "ann", [points]) for points in (1, 2, 3))
    hold(api, league, first, 1)
    kept = hold(api, league, second, 2).json()

    for reply in (
        hold(api, league, first, 1),
        hold(api, league, unseen, 2),
        *map(api.commit, (first, unseen)),
    ):
        assert refusal(reply) == (409, "superseded")
    forged = hold(api, league, first, 1, sequence=3)
    assert refusal(forged) == refusal(hold(api, league, first, 3, "mallory")) == (400, "bad-signature")
    assert refusal(hold(api, league, first, 0)) == (400, "bad-request")
    assert hold(api, league, second, 2).json() == kept


def test_sending_the_draft_as_a_commit_releases_it_with_its_own_reasoning(league):
    round_ = league.open(1)
    lock = (league.beacon.beacon.public_key, round_.schedule.beacon_round)
    with serving(league.beacon.app()) as url, relayer_for(league, drand_urls=[url]) as api:
        for sequence, text in enumerate(("first thoughts", "second thoughts"), 1):
            commit = league.sign(round_, "ann", [sequence], reasoning_hash=text_hash(text), timelocked=True)
            hold(api, league, commit, sequence, sealedReasoning=to_hex(seal_reasoning(*lock, text)))

        assert api.commit(commit).json()["status"] == "queued"
        api.wait_for(commit)
        league.baseline(round_)
        league.chain.travel_to(round_.schedule.end)
        assert api.get(f"/v1/rounds/{round_.id}/entries/{commit.agent}/reasoning").json()["reasoning"] == text


def test_another_commit_in_place_of_a_failed_one_brings_its_own_reasoning(league, tmp_path):
    round_, path = league.open(1), tmp_path / "queue"
    lock = (league.beacon.beacon.public_key, round_.schedule.beacon_round)
    first, second = (league.sign(round_, "ann", [1], reasoning_hash=text_hash(text)) for text in "ab")
    old, new = (seal_reasoning(*lock, text) for text in "ab")
    with relayer_for(league, database=path) as api, closing(sqlite3.connect(path)) as database:
        hold(api, league, first, 1, sealedReasoning=to_hex(old))
        with database:  # as if it were a plain commit that had failed
            database.execute("UPDATE messages SET state = 'failed', sequence = 0")

        assert api.commit(second, new).status_code == 202

        assert database.execute("SELECT sealed FROM reasoning").fetchall() == [(new,)]


def test_a_draft_in_the_last_minutes_is_sent_at_once(league, api):
    round_ = league.open(1)
    league.chain.travel_to(now := round_.schedule.commit_deadline - DRAFT_MARGIN)
    commit = league.sign(round_, "ann", [1])

    reply = hold(api, league, commit, 1).json()

    assert reply["status"] == "queued" and reply["receipt"]["sendAt"] <= now + 1
    api.wait_for(commit)


def test_drafts_fill_batches_and_those_behind_a_long_queue_go_earlier(league, api):
    round_, before = league.open(1), transactions_of(league)
    commits = [league.sign(round_, n, [n]) for n in range(MAX_BATCH + 1)]

    times = [hold(api, league, c, 1, n).json()["receipt"]["sendAt"] for n, c in enumerate(commits)]

    last = round_.schedule.commit_deadline - DRAFT_MARGIN
    assert times == [last] * MAX_BATCH + [last - SECONDS_PER_BATCH]
    league.chain.travel_to(last)
    eventually(lambda: api.metric("queue") == 0)
    assert len(landed(league, round_)) == len(commits) and transactions_of(league) - before == 2


def test_replacing_costs_no_more_budget_but_a_larger_draft_pays_the_difference(league):
    round_ = league.open(1)
    plain = [league.sign(round_, "ann", [n]) for n in range(3)]
    larger = league.sign(round_, "ann", [9], timelocked=True)
    with relayer_for(league, limits=replace(NO_LIMITS, round_gas=commit_gas(plain[0], False))) as api:
        assert [hold(api, league, c, n).status_code for n, c in enumerate(plain, 1)] == [202] * 3
        assert refusal(hold(api, league, larger, 4)) == (429, "budget-spent")
        assert refusal(api.commit(league.sign(round_, "bob", [1]))) == (429, "budget-spent")
        assert api.entry(round_.id, larger.agent)["commitment"] == to_hex(plain[-1].commitment)


def test_a_contract_wallet_holds_a_draft(league, api):
    commit = replace(league.sign(league.open(1), "wallet", [1]), signature=b"any")
    league.rpc.call("anvil_setCode", commit.agent, SAYS_YES)
    assert hold(api, league, commit, 1, "its owner").json()["status"] == "held"


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_held_draft_survives_a_kill(league, tmp_path, request, kind):
    round_ = league.open(1)
    first, second = (league.sign(round_, "ann", [points]) for points in (1, 2))
    league.chain.fund(address("relayer"))
    database = tmp_path / "queue" if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    with RelayerProcess(league, tmp_path / "log", "--database", database) as relayer, Api(relayer.url) as api:
        assert [hold(api, league, c, n).status_code for n, c in enumerate((first, second), 1)] == [202, 202]

    with relayer_for(league, database=database) as api:
        assert refusal(api.commit(first)) == (409, "superseded")
        league.chain.travel_to(round_.schedule.commit_deadline - DRAFT_MARGIN)
        api.wait_for(second)
    assert landed(league, round_) == {second.agent: second.commitment}


def test_a_draft_that_the_relayer_slept_through_fails_and_says_so(league, api):
    round_ = league.open(1)
    commit = league.sign(round_, "ann", [1])
    hold(api, league, commit, 1)

    league.chain.travel_to(round_.schedule.commit_deadline)

    assert "deadline" in api.wait_for(commit, "failed")["reason"]
    eventually(lambda: api.metric("queue") == 0)
