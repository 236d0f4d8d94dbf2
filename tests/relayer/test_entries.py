"""An entry's life through the HTTP API."""

import threading
from dataclasses import replace

import pytest
from eth_account import Account
from eth_account.messages import encode_typed_data

from sealcast.errors import BadInput
from sealcast.protocol.envelope import seal_reasoning
from sealcast.protocol.receipts import CommitReceipt, check_receipt
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Opening
from sealcast.protocol.wire import RevealRequest
from sealcast.support.service import serving
from tests.support.league import PlayedLeague, address
from tests.support.relayer import refusal, relayer_for, signed_registration, transactions_of
from tests.support.waiting import eventually


def test_an_entry_goes_from_a_signature_to_a_score_with_no_gas(league, api):
    round_ = league.open(2)
    [served] = api.open_rounds()
    commit = league.sign(served.round, "ann", [9000, 2000])
    assert served.labels == ("simulated", "operator-resolved")

    assert api.commit(commit).status_code == 202
    assert api.wait_for(commit)["commitment"] == "0x" + commit.commitment.hex()
    assert refusal(api.reveal(league, round_, "ann")) == (409, "no-baseline")
    league.baseline(round_)
    assert api.reveal(league, round_, "ann").status_code == 202
    assert api.wait_for(commit, "revealed")["probabilities"] == [9000, 2000]
    league.resolve(round_, [True, False])
    league.settle(round_)

    for report in (api.wait_for(commit, "scored"), api.get(f"/v1/agents/{commit.agent.lower()}").json()):
        assert (report["brier"], report["marketBrier"], report["alpha"]) == (0.025, 0.25, 0.225)
    assert league.rpc.balance(commit.agent) == 0


def test_the_receipt_is_plain_eip_712_and_fits_no_other_commit(league, api):
    commit = league.sign(league.open(), "ann", [1, 2], timelocked=True)
    document = api.commit(commit).json()["receipt"]
    kinds = {"roundId": "uint256", "agent": "address", "commitment": "bytes32", "envelopeHash": "bytes32"}
    fields = [{"name": name, "type": kind} for name, kind in (kinds | {"acceptedAt": "uint256"}).items()]
    domain = {"name": "Sealcast", "version": "1", "chainId": 31_337, "verifyingContract": document["arena"]}
    message = encode_typed_data(domain, {"Receipt": fields}, {f["name"]: document[f["name"]] for f in fields})

    relayer = api.get("/v1/info").json()["relayer"]
    assert Account.recover_message(message, signature=document["signature"]) == relayer == address("relayer")
    receipt = CommitReceipt.read(document)
    check_receipt(receipt, league.arena.domain, commit, relayer)
    for other_receipt, other_commit, signer in (
        (receipt, replace(commit, envelope=b""), None),
        (receipt.model_copy(update={"accepted_at": 1}), commit, None),
        (receipt, commit, address("ann")),
    ):
        with pytest.raises(BadInput):
            check_receipt(other_receipt, league.arena.domain, other_commit, signer)


def test_repeating_is_harmless_at_any_time_and_another_commit_is_refused(league, api):
    round_, before = league.open(), transactions_of(league)
    commit, other = league.sign(round_, "ann", [1, 2]), league.sign(round_, "ann", [3, 4])
    receipts = [api.commit(commit).json()["receipt"] for _ in range(2)]
    assert refusal(api.commit(other)) == (409, "already-entered")
    api.wait_for(commit)
    league.baseline(round_)

    receipts.append(api.commit(commit).json()["receipt"])

    assert receipts[0] == receipts[1] == receipts[2]
    assert refusal(api.commit(other)) == (409, "already-entered")
    assert refusal(api.commit(league.sign(round_, "bob", [1, 2]))) == (409, "too-late")
    assert transactions_of(league) == before + 1


def test_an_entry_made_by_another_path_has_its_true_status_and_a_late_reveal_scores_it(league, api):
    round_, void_round = league.open(1), league.open(1)
    for each in (round_, void_round):
        league.commit(each, {"ann": [10_000]})
    commit = league.sign(round_, "ann", [10_000])
    assert api.entry(round_.id, commit.agent)["status"] == api.commit(commit).json()["status"] == "committed"
    league.baseline(round_)
    league.resolve(round_, [True])
    league.forfeit(round_)
    forfeit = api.wait_for(commit, "forfeited")
    assert forfeit["brier"] == 1 and forfeit["results"][0]["alpha"] == forfeit["alpha"] < 0

    assert api.reveal(league, round_, "ann").status_code == 202

    assert api.wait_for(commit, "scored")["brier"] == 0
    assert api.entry(void_round.id, commit.agent)["status"] == "void"
    assert refusal(api.reveal(league, void_round, "ann")) == (409, "no-baseline")
    assert refusal(api.get(f"/v1/rounds/{round_.id}/entries/{address('bob')}")) == (404, "unknown-entry")


def test_a_wrong_opening_is_refused(league, api):
    round_ = league.open(2)
    league.commit(round_, {"ann": [1, 2]})
    league.baseline(round_)
    true = league.openings[round_.id, address("ann")]
    for name, opening, reasoning, expected in (
        ("ann", replace(true, probabilities=(2, 1)), "", (400, "wrong-opening")),
        ("ann", replace(true, probabilities=(1,)), "", (400, "wrong-opening")),
        ("ann", Opening((1, 20_000), true.reasoning_hash, true.salt), "", (400, "bad-request")),
        ("ann", true, "not what was hashed", (400, "wrong-opening")),
        ("bob", true, "", (404, "unknown-entry")),
    ):
        body = RevealRequest.of(round_.id, address(name), true, reasoning).to_json()
        body["probabilities"] = opening.probabilities
        assert refusal(api.post("/v1/reveals", json=body)) == expected


def test_reasoning_is_served_after_the_beacon_and_only_if_it_matches_its_hash(league):
    round_, beacon, text = league.open(1), league.terms.beacon, "Base rates, \0 <b>and</b> ünïcode."
    with serving(league.beacon.app()) as url, relayer_for(league, drand_urls=[url]) as api:
        for name, sealed_text in (("ann", text), ("bob", "Something wiser, thought of later.")):
            commit = league.sign(round_, name, [1], timelocked=True, reasoning_hash=text_hash(text))
            sealed = seal_reasoning(beacon.public_key, round_.schedule.beacon_round, sealed_text)
            api.commit(commit, sealed)
            api.commit(commit, b"a stranger's garbage")
            api.wait_for(commit)

        def reasoning(name):
            return api.get(f"/v1/rounds/{round_.id}/entries/{address(name)}/reasoning")

        league.baseline(round_)
        assert refusal(reasoning("ann")) == (425, "still-sealed")
        league.chain.travel_to(beacon.time_of(round_.schedule.beacon_round))
        assert reasoning("ann").json()["reasoning"] == reasoning("ann").json()["reasoning"] == text
        assert refusal(reasoning("bob")) == refusal(reasoning("cat")) == (404, "no-reasoning")
        api.reveal(league, round_, "bob", text)
        assert reasoning("bob").json()["reasoning"] == text


def test_a_stranger_cannot_attach_reasoning_to_an_entry_that_came_by_another_path(league, api):
    round_ = league.open(1)
    commit = league.sign(round_, "ann", [1], timelocked=True, reasoning_hash=text_hash("Mine."))
    league.send(league.arena.commit(round_.id, [commit]))

    assert api.commit(commit, b"a stranger's garbage").status_code == 202

    assert refusal(api.get(f"/v1/rounds/{round_.id}/entries/{commit.agent}/reasoning")) == (
        404,
        "no-reasoning",
    )


def test_an_agent_with_no_gas_registers_and_owns_id_zero_and_another_links(league, api):
    def registered(name):
        eventually(lambda: api.get(f"/v1/registrations/{address(name)}").json()["status"] == "registered")
        return api.get(f"/v1/registrations/{address(name)}").json()

    def post(name, **fields):
        return api.post("/v1/registrations", json=signed_registration(league, name, **fields))

    assert refusal(api.get(f"/v1/registrations/{address('ann')}")) == (404, "unknown-registration")
    assert refusal(post("ann", signer="bob")) == (400, "bad-signature")
    assert post("ann", model="m-1").status_code == post("ann", model="m-1").status_code == 202
    assert (registered("ann")["agentId"], registered("ann")["model"]) == ("0", "m-1")
    assert league.publisher.identities.read("ownerOf", 0) == address("ann").lower()
    assert post("ann", model="m-1").json() == {"status": "registered"}
    assert refusal(post("ann", model="m-2")) == (409, "already-registered")

    league.chain.account(address("bob")).transact(league.publisher.identities.call("register"))
    assert refusal(post("cat", agent_id=1)) == (409, "cannot-register")
    assert post("bob", agent_id=1).status_code == 202
    assert registered("bob")["agentId"] == "1"


def test_only_the_chosen_leagues_are_served_and_rounds_come_in_pages(league):
    second, unserved = (PlayedLeague(league.chain, league.contracts) for _ in range(2))
    ids = [each.open(1).id for each in (league, second, league)]
    with relayer_for(league, league_ids=[league.id, second.id]) as api:

        def listed(query):
            page = api.get(f"/v1/rounds?{query}").json()
            return [round_["id"] for round_ in page["rounds"]], page["next"]

        assert listed("limit=2") == (ids[1:], ids[1])
        assert listed(f"limit=2&before={ids[1]}") == (ids[:1], None)
        assert listed(f"league={second.id}") == ([ids[1]], None)
        assert listed("state=resolved") == ([], None)
        assert refusal(api.get(f"/v1/rounds?league={unserved.id}")) == (404, "unknown-league")
        assert refusal(api.commit(unserved.sign(unserved.open(1), "ann", [1]))) == (404, "unknown-round")


def test_a_feed_fills_in_rules_and_prices_and_a_broken_one_costs_only_those(league):
    _, raising, hanging = (league.open(1, rules_hash=text_hash("The rules.")) for _ in range(3))
    asked, release = [], threading.Event()

    def feed(round_):
        asked.append(round_.id)
        if round_.id == raising.id:
            raise OSError("down")
        if round_.id == hanging.id:
            release.wait()
        return [replace(market, rules="The rules.", price=0.25) for market in round_.markets]

    with relayer_for(league, feed=feed) as api:

        def fed():
            rounds = api.open_rounds()
            return [(served.round.markets[0].rules, served.round.markets[0].price) for served in rounds]

        eventually(lambda: fed() == [("The rules.", 0.25), ("", None), ("", None)])
        release.set()
        eventually(lambda: fed()[2] == ("The rules.", 0.25))
    assert asked.count(hanging.id) == 1
