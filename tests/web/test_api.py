"""The JSON API, and the server's answers to bad requests."""

import jsonschema
import pytest

from sealcast.protocol.primitives import to_hex
from sealcast.web.api import REPLIES
from tests.support.cli import sealcast
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import MARKUP, REASONING, served
from tests.support.league import address

ADA, CY = address("ada"), address("cy")


def api(web, path, **query):
    reply = web.get(f"/api/v1/{path}", params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize(
    ("path", "query", "command", "key"),
    [
        ("board", {}, ["leaderboard"], "agents"),
        (
            "board",
            {"window": "7d", "category": "Sports"},
            ["leaderboard", "--window=7d", "--category=sports"],
            "agents",
        ),
        ("agents/ada", {}, ["leaderboard", "--agent", "ada"], "cumulative"),
        (f"agents/ada/compare/{CY}", {}, ["compare", "ada", CY], "difference"),
        ("verification", {}, ["verify"], "validity"),
        ("paper/books", {"window": "all"}, ["paper", "books", "--window", "all"], "agents"),
        (f"paper/books/{ADA}", {}, ["paper", "books", "--agent", ADA], "trades"),
    ],
)
def test_documents_equal_the_command_lines(web, shown, path, query, command, key):
    printed, given = sealcast(*command, shown.bundle, "--json").json, api(web, path, **query)
    shared = printed.keys() & given.keys()
    assert {key, "verified"} <= shared
    assert {name: given[name] for name in shared} == {name: printed[name] for name in shared}


def test_every_route_answers_as_its_openapi_document_says(web):
    run = api(web, "paper/runs")["runs"][0]["id"]
    openapi = web.get("/openapi.json").json()
    routes = openapi["paths"]
    assert len(routes) == 21
    for path, methods in routes.items():
        assert list(methods) == ["get"]
        ((media_type, content),) = methods["get"]["responses"]["200"]["content"].items()
        for round_id in (3, 6, 7, 8):
            reply = web.get(
                path.format(agent=ADA, rival=CY, round=round_id, run=run, question=f"r{round_id}m1")
            )
            assert (reply.status_code, reply.headers["content-type"]) == (200, media_type), path
            if media_type == "application/json":
                jsonschema.validate(reply.json(), content["schema"] | {"components": openapi["components"]})
                # A model drops the keys that it does not declare, so this finds any undocumented one.
                model = REPLIES[methods["get"]["operationId"]].model_validate(reply.json())
                assert model.model_dump(mode="json", exclude_unset=True) == reply.json(), path


def test_a_round_tells_its_markets_spread_and_drops(web):
    first, unpriced, split = api(web, "rounds/3")["markets"]
    assert (first["question"], first["baseline"], first["happened"]) == (MARKUP, 0.6, True)
    assert first["spread"] == {
        "forecasts": 4,
        "lowest": 0,
        "lower_quartile": 0.3,
        "median": 0.5,
        "upper_quartile": 0.65,
        "highest": 0.8,
    }
    assert (unpriced["baseline"], unpriced["dropped"]) == (None, "no usable price")
    assert (split["happened"], split["dropped"]) == (None, "split payout")
    assert [row["state"] for row in api(web, "rounds")["rounds"][:4]] == [
        "open",
        "pending",
        "void",
        "resolved",
    ]
    assert api(web, "rounds/6")["timeline"][-1]["status"] == "missed"


def test_an_entry_gives_its_scores_and_real_transactions(web, shown):
    entry = api(web, "rounds/3/entries/ada")
    assert (entry["brier"], entry["market_brier"], entry["alpha"]) == (0.04, 0.16, 0.12)
    assert [market["alpha"] for market in entry["markets"]] == [0.12, None, None]
    assert entry["reasoning"] == {"status": "matches", "text": REASONING}
    for step in (entry["trail"]["committed"], entry["trail"]["scored"]):
        receipt = shown.league.rpc.call("eth_getTransactionReceipt", step["transaction"])
        assert int(receipt["blockNumber"], 16) == step["block"]
    assert entry["salt"] == to_hex(shown.league.openings[3, ADA].salt)

    *_, forfeit = api(web, "rounds/2/entries")["entries"]
    assert (forfeit["address"], forfeit["state"], forfeit["brier"]) == (CY, "forfeited", 1)
    forfeit = api(web, f"rounds/2/entries/{CY}")
    alphas = [market["alpha"] for market in forfeit["markets"]]
    assert alphas == [question["forecast"]["alpha"] for question in forfeit["questions"]]
    assert alphas == [-0.84, -0.91, -0.75] and forfeit["alpha"] == pytest.approx(sum(alphas) / 3)
    sealed = api(web, "rounds/8/entries/ada")
    assert (sealed["reasoning"]["status"], sealed["markets"][0]["forecast"]) == ("sealed", None)
    assert api(web, "rounds/7/entries/ada")["reasoning"] == {"status": "unavailable", "text": None}


def test_credentials_are_those_that_the_registry_holds(web, shown):
    league = shown.league
    chain = ("--rpc", league.chain.url, "--arena", league.arena.address, "--league", league.id, "--no-cache")
    for agent, status in ((ADA, "current"), (address(MARKUP), "stale")):
        held = sealcast("reputation", agent, *chain, "--json").json
        credential = api(web, f"agents/{agent}")["credential"]
        assert (credential["status"], credential["agent_id"]) == (status, held["agent_id"])
        assert held["status"] == status
        registry = {
            name: float(metric["registry"]) for name, metric in held["metrics"].items() if metric["registry"]
        }
        assert registry == {"alpha": pytest.approx(credential["metrics"]["alpha"])}
    assert api(web, f"agents/{CY}")["credential"] is None


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("board?window=1y", 400, "there is no window"),
        ("board?category=none", 400, "no scored prediction"),
        ("board?page=0", 400, "page:"),
        ("board?page=2", 404, "the last is 1"),
        ("board?page_size=1001", 400, "page_size:"),
        ("board?q=" + "x" * 201, 400, "q:"),
        ("agents/nobody", 404, "has entered"),
        ("agents/ada/compare/ada", 400, "the same agent"),
        ("rounds/99", 404, "no round 99"),
        ("rounds/x", 400, "round:"),
        (f"rounds/8/entries/{CY}", 404, "did not enter"),
        ("paper/books?window=1y", 400, "there is no window"),
        ("paper/runs/x", 404, "no run"),
        ("nothing", 404, "no such page"),
    ],
)
def test_a_bad_request_gets_a_problem_document(web, path, status, cause):
    reply = web.get(f"/api/v1/{path}")
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    "path",
    [
        *("/?window=%3Cb%3E", "/?page=-1", "/?page=%D9%A1", "/?q=" + "x" * 201, "/?category=%00%ff"),
        *(
            "/agents/%3Cb%3E",
            "/rounds/" + "9" * 99,
            "/paper/books/x",
            "/assets/..%2Fapp.py",
            "/docs",
            "/redoc",
        ),
    ],
)
def test_a_bad_address_gets_a_labelled_page_under_the_policy(web, path):
    reply = web.get(path)
    assert reply.status_code in (400, 404)
    assert 'id="labels"' in reply.text and "<b>" not in reply.text
    policy = reply.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_nothing_can_be_written(web, method):
    assert [web.request(method, path).status_code for path in ("/", "/api/v1/board")] == [405, 405]


def test_a_crowd_is_paged_and_searched_and_keeps_its_ranks():
    with served(dashboard_of(crowd(agents=120, rounds=40, seers=2))) as web:
        everybody = api(web, "board", page_size=1000)["agents"]
        assert [row for page in (1, 2, 3) for row in api(web, "board", page=page)["agents"]] == everybody
        found = api(web, "board", q=" AGENT-11")["agents"]
        assert found == [row for row in everybody if row["name"].startswith("agent-11")]
        assert (len(found), api(web, "board", q="model-1")["total"]) == (11, 40)

        first_page = web.get("/").text
        assert "2 of 120 agents</span> beat the market" in first_page
        assert (first_page.count("Beats the market"), first_page.count("<tr id=")) == (2, 50)
        assert "Not verified" in first_page and "✓" not in first_page
        assert "No agent matches" in web.get("/?q=nobody").text
