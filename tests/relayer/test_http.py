"""Bad requests, the OpenAPI document, health and metrics."""

import json
from dataclasses import replace

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sealcast.protocol.signing import text_hash
from sealcast.protocol.wire import CommitRequest, RevealRequest
from sealcast.relayer.limits import NO_LIMITS
from sealcast.support.budgets import RateLimiter, visitor_at
from sealcast.support.guard import MAX_BODY_BYTES
from tests.support.league import address
from tests.support.relayer import (
    refusal,
    relayer_for,
    signed_draft,
    signed_registration,
    transactions_of,
)
from tests.support.waiting import eventually

ODD_VALUES = [None, True, -1, 1.5, 2**300, "", "0x1", "0xzz", "\ud800", "9" * 5000, [], {}, [[1]]]


def test_no_odd_field_gets_past_the_checks_or_crashes_them(league, api):
    round_, before = league.open(1), transactions_of(league)
    commit = league.sign(round_, "ann", [1], timelocked=True)
    bodies = {
        "/v1/commits": CommitRequest.of(commit).to_json(),
        "/v1/reveals": RevealRequest.of(
            round_.id, commit.agent, league.openings[round_.id, commit.agent]
        ).to_json(),
        "/v1/registrations": signed_registration(league, "ann", model="a model"),
    }
    for route, body in bodies.items():
        for document in [*ODD_VALUES, *(body | {key: value} for key in body for value in ODD_VALUES)]:
            assert refusal(api.post(route, content=json.dumps(document)))[0] == 400, document
    for changed in ({"envelope": b"other"}, {"commitment": bytes(32)}, {"agent": address("bob")}):
        assert refusal(api.commit(replace(commit, **changed))) == (400, "bad-signature")
    assert "limit is 512" in api.commit(replace(commit, envelope=bytes(513))).json()["detail"]
    assert refusal(api.commit(replace(commit, round_id=2**255))) == (404, "unknown-round")
    assert transactions_of(league) == before


def test_bad_requests_get_problem_documents(api):
    oversized = b" " * (MAX_BODY_BYTES + 1)
    for reply, expected in (
        (api.post("/v1/commits", content=b'{"roundId": 1'), (400, "bad-request")),
        (api.post("/v1/commits", content=b"\xff\xfe"), (400, "bad-request")),
        (api.post("/v1/reveals", content=b'{"a":' * 50_000), (400, "bad-request")),
        (api.post("/v1/commits", content=oversized), (413, "too-large")),
        (api.post("/v1/registrations", content=iter([oversized])), (413, "too-large")),
        (api.get("/v1/rounds?state=ajar"), (400, "bad-request")),
        (api.get("/v1/rounds/first"), (400, "bad-request")),
        (api.get(f"/v1/rounds/{10**40}"), (404, "unknown-round")),
        (api.get("/v1/agents/ann"), (400, "bad-request")),
        (api.get("/v1/commits"), (405, "wrong-method")),
        (api.get("/v2/rounds"), (404, "unknown-route")),
    ):
        assert refusal(reply) == expected


def test_every_route_answers_as_the_openapi_document_says(league, api):
    document = api.get("/openapi.json").json()
    paths, components, checked = document["paths"], document["components"], {"/metrics"}
    for schema in components["schemas"].values():
        schema["additionalProperties"] = False
    round_ = league.open(1)
    commit = league.sign(round_, "dan", [1], reasoning_hash=text_hash("Why."))

    def check(path, body=None, **query):
        operation, url = paths[path]["post" if body else "get"], path.format(id=round_.id, agent=commit.agent)
        if body:
            jsonschema.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        reply = api.post(url, json=body) if body else api.get(url, params=query)
        schema = operation["responses"][str(reply.status_code)]["content"]["application/json"]["schema"]
        jsonschema.validate(reply.json(), schema | {"components": components})
        checked.add(path)

    check("/v1/logs", address=league.arena.address, last=league.history().logs[0].block)
    check("/v1/drafts", signed_draft(league, commit, 1, "dan"))
    check("/v1/commits", CommitRequest.of(commit).to_json())
    check("/v1/registrations", signed_registration(league, "dan"))
    api.wait_for(commit)
    league.baseline(round_)
    opening = league.openings[round_.id, commit.agent]
    check("/v1/reveals", RevealRequest.of(round_.id, commit.agent, opening, "Why.").to_json())
    for path in paths.keys() - checked:
        check(path)
    problem = paths["/v1/commits"]["post"]["responses"]["default"]["content"]["application/problem+json"]
    jsonschema.validate(api.post("/v1/commits").json(), problem["schema"])


def test_metrics_count_what_happened(league, api):
    commit = league.sign(league.open(1), "ann", [1])
    api.commit(commit)
    api.commit(replace(commit, signature=bytes(65)))
    eventually(lambda: api.metric('messages_total{kind="commit",state="landed"}') == 1)

    assert api.metric('requests_total{route="/v1/commits",status="202"}') == 1
    assert api.metric('refusals_total{code="bad-signature"}') == 1
    assert api.metric("gas_used_total") > 21_000 and api.metric("leader") == 1
    assert "sealcast_relayer_queue" in {
        f.name for f in text_string_to_metric_families(api.get("/metrics").text)
    }


@pytest.mark.parametrize(("proxies", "other_client"), [((), 429), (["127.0.0.1"], 200)])
def test_a_client_is_slowed_and_only_a_trusted_proxy_may_name_another(league, proxies, other_client):
    limits = replace(NO_LIMITS, requests_per_second=0.001)
    with relayer_for(league, limits=limits, trusted_proxies=proxies) as api:
        assert api.get("/v1/info").status_code == 200
        assert api.post("/v1/commits").status_code == 400, "reading must not use up an agent's posts"
        slowed = api.post("/v1/commits")

        assert refusal(slowed) == (429, "rate-limited") and int(slowed.headers["Retry-After"]) > 0
        assert api.get("/v1/info", headers={"X-Forwarded-For": "192.0.2.7"}).status_code == other_client
        assert api.get("/healthz").status_code == api.get("/readyz").status_code == 200


def test_the_rate_limit_refills_and_takes_an_ipv6_network_as_one_client():
    now = [0.0]
    limiter = RateLimiter(2, lambda: now[0])
    assert [limiter.wait_for(visitor_at(f"2001:db8::{host:x}")) for host in range(21)] == [0] * 20 + [0.5]
    assert limiter.wait_for(visitor_at("2001:db8:1::1")) == 0
    now[0] = 0.5
    assert [limiter.wait_for(visitor_at("2001:db8::1")) for _ in range(2)] == [0, 0.5]
