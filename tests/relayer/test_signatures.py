"""Signatures as wallets really give them, and pages of other origins."""

from dataclasses import replace

import pytest
from eth_abi import encode

from sealcast.protocol.primitives import from_hex, to_hex
from tests.support.league import address
from tests.support.relayer import refusal, signed_registration
from tests.support.waiting import eventually

# A wallet that accepts only a signature of three bytes.
WANTS_THREE_BYTES = "0x604435600314631626ba7e0260e01b5f5260205ff3"
FORMS = {
    "v of 0 or 1": lambda s: s[:64] + bytes([s[64] - 27]),
    "v with a chain id": lambda s: s[:64] + (s[64] - 27 + 35 + 2 * 31_337).to_bytes(2),
    "compact": lambda s: s[:32] + (int.from_bytes(s[32:64]) | (s[64] - 27) << 255).to_bytes(32),
}


def wrapped(signature):
    return (
        encode(["address", "bytes", "bytes"], [address("factory"), b"deploy", signature]) + b"\x64\x92" * 16
    )


@pytest.mark.parametrize("form", FORMS)
def test_another_usual_form_lands(league, api, form):
    commit, registration = league.sign(league.open(1), form, [1]), signed_registration(league, form)
    registration["signature"] = to_hex(FORMS[form](from_hex(registration["signature"], "")))

    assert api.commit(replace(commit, signature=FORMS[form](commit.signature))).status_code == 202
    assert api.post("/v1/registrations", json=registration).status_code == 202

    api.wait_for(commit)
    eventually(lambda: api.get(f"/v1/registrations/{commit.agent}").json()["status"] == "registered")


def test_an_undeployed_wallet_is_told_to_deploy_and_then_lands(league, api):
    commit = replace(league.sign(league.open(1), "wallet", [1]), signature=wrapped(b"yes"))
    registration = signed_registration(league, "wallet") | {"signature": to_hex(commit.signature)}

    for reply in (api.commit(commit), api.post("/v1/registrations", json=registration)):
        assert refusal(reply) == (400, "undeployed-wallet")
        assert f"deploy {commit.agent} first" in reply.json()["detail"]

    league.rpc.call("anvil_setCode", commit.agent, WANTS_THREE_BYTES)
    assert refusal(api.commit(replace(commit, signature=wrapped(b"no")))) == (400, "bad-signature")
    assert api.commit(commit).status_code == 202
    api.wait_for(commit)


def test_a_page_of_any_origin_may_call_and_read_refusals(api):
    origin = {"Origin": "https://example.org"}
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}

    replies = [
        api.options("/v1/drafts", headers=origin | asked),
        api.get("/v1/info", headers=origin),
        api.post("/v1/commits", headers=origin, json={}),
    ]

    assert [reply.status_code for reply in replies] == [200, 200, 400]
    assert {reply.headers["access-control-allow-origin"] for reply in replies} == {"*"}
    assert not any("access-control-allow-credentials" in reply.headers for reply in replies)
