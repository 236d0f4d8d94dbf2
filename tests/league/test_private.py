"""A private league, as a stranger, a member's programs and a removed member meet it."""

import re
from pathlib import Path
from unittest.mock import patch

import pytest
from fastapi import FastAPI

from sealcast import Agent
from sealcast.agents.client import Client
from sealcast.agents.entry.sign_in import NotAMember
from sealcast.agents.forecast import check_forecast
from sealcast.agents.runner import Runner
from sealcast.league.access.sessions import SESSION_SECONDS
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.sign_in import sign_in_digest
from sealcast.protocol.signing import sign_digest
from sealcast.venues.archive import SHELVES
from sealcast.web.links import PATHS
from tests.compat.world import node
from tests.support.cli import sealcast
from tests.support.league import address, key_of
from tests.support.team import Team

NAME, FORECAST = "Skunkworks", (0.7, 0.6, 0.3, 0.1, 0.2, 0.5, 0.9)
OPEN = {
    *(
        ("GET", path)
        for path in ("/healthz", "/readyz", "/.well-known/sealcast.json", "/v1/sessions", "/join")
    ),
    *(("POST", path) for path in ("/v1/sessions", "/v1/members", "/v1/members/invitation")),
}
IN_JAVASCRIPT = """
import { Agent } from "sealcast";
import { FolderStore } from "sealcast/node";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

const signer = privateKeyToAccount(generatePrivateKey());
const agent = new Agent({ relayer: process.env.URL, signer, store: new FolderStore("entries") });
console.log(await agent.rounds().catch((error) => error.code));
await agent.join(process.env.LINK, { name: "Node", bot: true });
const probabilities = [0.5, 0.6, 0.3, 0.1, 0.2, 0.5, 0.9];
console.log((await agent.hold(await agent.round(), { probabilities })).status);
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """`apps` has every app that the league made, so that a route which is added later is walked too."""
    team = Team(tmp_path_factory.mktemp("private") / NAME, "--members-only")
    with patch.object(FastAPI, "setup", autospec=True, side_effect=FastAPI.setup) as setup, team.running():
        team.apps = [call.args[0] for call in setup.call_args_list]
        yield team


@pytest.fixture
def become(tmp_path, monkeypatch):
    def become(name):
        monkeypatch.setenv("SEALCAST_HOME", str(tmp_path / name))
        monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of(name).hex())

    monkeypatch.chdir(tmp_path)
    return become


def ok(*words):
    result = sealcast(*words, "--json")
    assert result.code == 0, result.err
    return result.json


def every_path(apps, values):
    patterns = {getattr(route, "path", "/") for app in apps for route in app.routes}
    patterns |= {*PATHS.values(), *(path for app in apps for path in app.openapi()["paths"])}
    patterns |= {"/v1/logs", "/v1/openapi.json", "/drand/info", "/assets/x/y", "/healthz/", "/join/x"}
    patterns |= {f"/{shelf}/{values['market']}.json" for shelf in SHELVES}
    return sorted(
        {re.sub(r"\{(\w+)[^}]*\}", lambda slot: values.get(slot[1], "1"), each) for each in patterns}
    )


def test_a_stranger_gets_nothing_from_any_route(team, become, monkeypatch):
    become("ada")
    ok("agent", "init", team.link(), "--name", "Lovelace")
    ok("agent", "commit", *FORECAST)
    team.league.catch_up()
    market = team.league.operator.latest.rounds[1].round.markets[0]
    paths = every_path(team.apps, {"agent": address("ada"), "question": "r1m1", "market": to_hex(market.id)})
    assert {"/organise/people/1", "/v1/members/invitation", "/rpc"} < set(paths)
    secrets = (NAME, "Lovelace", address("ada"), market.question)
    monkeypatch.setattr("sealcast.support.budgets.RateLimiter.wait_for", lambda *_: 0)

    member, stranger = team.client("ada"), team.client()
    seen = [reply for path in paths if (reply := member.get(path)).status_code == 200]
    assert len(seen) > 35 and all(any(secret in reply.text for reply in seen) for secret in secrets)
    assert all(re.match("private|no-store", reply.headers["cache-control"]) for reply in seen)
    for path in paths:
        for method, accept in (("GET", "text/html"), ("GET", "*/*"), ("POST", "*/*"), ("PUT", "text/html")):
            reply = stranger.request(method, path, headers={"accept": accept})
            assert (reply.status_code == 401) != ((method, path) in OPEN), (method, path)
            assert not [secret for secret in secrets if secret in reply.text], (method, path)
    assert "upgrade" in stranger.get("/v1/info").json()["detail"]
    # A release that cannot sign in refuses this version, and says to upgrade.
    assert stranger.get("/.well-known/sealcast.json").json()["version"] == 2
    guesses = [
        stranger.post("/v1/members", json={"agent": address(each), "invitation": "x"})
        for each in ("ada", "no")
    ]
    assert guesses[0].status_code == 403 and guesses[0].text == guesses[1].text


def test_members_verify_and_export_and_so_does_the_folder(team, become, monkeypatch):
    become("bob")
    assert "not a member" in sealcast("verify", team.url).out
    assert "invitation link" in sealcast("agent", "init", team.url).err
    ok("agent", "init", team.link())
    ok("agent", "init", team.url, "--rpc", f"{team.url}/rpc")
    ok("agent", "commit", *FORECAST)
    assert ok("verify", team.url)["status"] == "verified"
    ok("export", team.url, "--out", "league.json.gz")
    assert ok("report", team.url, "--out", "site")["verified"]
    become("nobody")
    monkeypatch.delenv("SEALCAST_PRIVATE_KEY")
    assert "agent init LINK" in sealcast("verify", team.url).err
    assert "unknown" in sealcast("agent", "init", f"{team.url}/join#invitation=x").err
    assert not Path("nobody/keystore.json").exists()
    assert ok("verify", team.folder)["status"] == "verified"
    ok("export", team.folder, "--out", "again.json.gz")


def test_paper_verify_signs_in_with_the_key_of_the_home_that_is_named(team, become, monkeypatch):
    become("nobody")
    monkeypatch.delenv("SEALCAST_PRIVATE_KEY")
    monkeypatch.setenv("SEALCAST_KEYSTORE_PASSWORD", "a long password")
    ok("agent", "init", team.link(), "--home", "other")
    assert "no key to sign in with" in sealcast("paper", "verify", team.url).err
    # Only a member learns this.
    assert "serves no paper accounts" in sealcast("paper", "verify", team.url, "--home", "other").err


def test_the_typescript_client_joins_and_signs_in(team, become):
    Path("bot.mjs").write_text(IN_JAVASCRIPT)
    assert node("bot.mjs", URL=team.url, LINK=team.link()).split() == ["not-allowed", "held"]
    assert team.members.roster.present[-1][1:3] == ("Node", True)


def test_a_sign_in_is_for_one_key_one_host_and_a_short_time(team, monkeypatch):
    team.joined("cy")
    stranger = team.client()
    challenge = stranger.get("/v1/sessions").json()["challenge"]

    def sign_in(host="localhost", signer="cy", given=challenge):
        signature = sign_digest(
            key_of(signer), sign_in_digest(team.league.membership.gate.domain, address("cy"), host, given)
        )
        asked = {"agent": address("cy"), "host": host, "challenge": given, "signature": to_hex(signature)}
        return team.client().post("/v1/sessions", json=asked, headers={"host": host})

    assert "[service] url" in sign_in(host="another-league.example").json()["detail"]
    assert sign_in(signer="bob").json()["code"] == "bad-signature"
    assert "challenge" in sign_in(given=challenge[:-1]).json()["detail"]
    session = sign_in()
    assert "HttpOnly" in session.headers["set-cookie"] and "SameSite=lax" in session.headers["set-cookie"]

    def status(token):
        return stranger.get("/v1/info", headers={"authorization": f"Bearer {token}"}).status_code

    token = session.json()["token"]
    assert [*map(status, (token, challenge, token.replace(address("cy"), address("ada"))))] == [200, 401, 401]
    client = team.client("cy")
    client.get("/v1/info").raise_for_status()
    monkeypatch.setattr(team.members, "_clock", lambda: team.now() + SESSION_SECONDS)
    assert status(token) == 401 and "too old" in sign_in().json()["detail"]
    assert client.get("/v1/info").status_code == 200


def test_a_removed_member_is_out_at_once_and_a_replaced_keys_draft_is_cancelled(team, become):
    def state_of(name):
        return reader.get(f"/v1/rounds/1/entries/{address(name)}").json()["status"]

    reader = team.joined("reader")
    for name in ("di", "ed"):
        become(name)
        ok("agent", "init", team.link(), "--name", name)
        ok("agent", "commit", *FORECAST, "--hold")
    with Agent() as ed:
        assert ed.status(1).status == "held"
        ok("league", "members", "--remove", address("ed"), "--config", team.folder)
        with pytest.raises(NotAMember, match="no longer a member"):
            ed.rounds()
    link = ok("league", "invite", "--replace", address("di"), "--config", team.folder)["link"]
    assert state_of("di") == "held"
    become("di again")
    ok("agent", "init", link)
    assert (state_of("di"), state_of("ed")) == ("failed", "failed")
    assert team.members.roster.admitted[address("di again")].name == "di"
    become("di")
    assert "was replaced" in sealcast("agent", "commit", *FORECAST, "--hold").err


def test_a_members_models_join_as_bots_and_one_that_cannot_enter_is_never_called(team, become):
    class Model:
        name, model, calls = "gpt", "a model", 0

        def forecast(self, observation, seconds):
            self.calls += 1
            return check_forecast(FORECAST, list(observation.markets))

    become("flo")
    ok("agent", "init", team.link())
    kept, removed = Model(), Model()
    removed.name = "unwanted"
    with Client.connect() as client:
        client.for_model("unwanted").check_admitted()
        team.members.remove(client.for_model("unwanted").address, "A test")
        entered, refused = Runner(client, [kept, removed]).enter(client.rounds())
    assert (entered.status, kept.calls, removed.calls) == ("committed", 1, 0)
    assert "was removed" in str(refused.error)
    model = team.members.roster.admitted[entered.entry.agent]
    assert (model.name, model.is_bot, team.members.roster.members[model.parent].address) == (
        "gpt",
        True,
        address("flo"),
    )
    forged = {"agent": address("x"), "parent": address("flo"), "name": "x", "signature": "0x" + "11" * 65}
    assert team.client().post("/v1/members", json=forged).json()["code"] == "bad-signature"
