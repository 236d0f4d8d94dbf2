"""`sealcast agent run`, and the MCP server, against a real relayer on Anvil."""

import asyncio
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from sealcast.agents.client import Client
from sealcast.agents.entry.delivery import wait_for
from sealcast.agents.forecasters.loading import load_forecasters
from sealcast.agents.mcp import build_server
from sealcast.agents.runner import MAX_FORECASTS, Runner
from sealcast.protocol.types import LeagueKind
from tests.support.agent_kit import RULES, become_new_agent, proxy, relayed_league
from tests.support.chat_server import ChatServer, error
from tests.support.cli import sealcast

COUNTING = """
    import os, pathlib, time

    def forecast(markets):
        with open("calls", "a") as calls:
            print(os.getpid(), file=calls)
        call = len(pathlib.Path("calls").read_text().split())
        {}
        return [call / 10] * len(markets)
"""


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


@pytest.fixture
def me(place, monkeypatch, tmp_path):
    return become_new_agent(monkeypatch, tmp_path, place.url)


def write_forecaster(statement="pass"):
    Path("mine.py").write_text(dedent(COUNTING).format(statement))


def calls():
    return Path("calls").read_text().split() if Path("calls").exists() else []


def run(*words):
    return sealcast("agent", "run", *words)


def steps(runner, count, lead=10**9):
    attempts = []
    for _ in range(count):
        for job in runner.step(lead, attempts.append):
            job.join()
    return [attempt.status for attempt in attempts]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_once_enters_once(place, me, monkeypatch):
    round_ = place.round()
    write_forecaster()
    with monkeypatch.context() as keyless:
        keyless.delenv("SEALCAST_PRIVATE_KEY")
        assert "10.00%" in run("mine:forecast", "--dry-run").out
    assert place.relayer.entry(round_.id, me) is None
    assert run("mine:forecast", "--once", "--json").json["entries"][0]["probabilities"] == [0.2] * 3
    again = run("mine:forecast", "--once")
    assert (again.code, "already entered" in again.out, len(calls())) == (0, True, 2)


@pytest.mark.parametrize(
    ("statement", "code", "complaint"),
    [
        ("return [50] * len(markets)", 2, "for 50%, write 0.5"),
        ("raise OSError('no luck')", 1, "mine.py, line 8: no luck"),
        ("return [None] * len(markets)", 1, "answered no market"),
        ("time.sleep(600)", 1, "was stopped"),
    ],
)
def test_once_fails_with_the_forecaster(place, me, statement, code, complaint):
    round_ = place.round()
    write_forecaster(statement)
    result = run("mine:forecast", "--once", "--timeout", 1 if "sleep" in statement else 60)
    assert (result.code, complaint in result.err) == (code, True), result.err
    assert place.relayer.entry(round_.id, me) is None


def test_a_model_that_answers_no_market_enters_nothing(place, me):
    round_ = place.round()
    with ChatServer(error(400, "no such model")) as chat:
        Path("models.toml").write_text(f'[models.one]\nbase_url = "{chat.url}"\nmodel = "m"')
        result = run("models.toml", "--once")
    assert result.code == 1 and "answered no market" in result.err and "no such model" in result.err
    with Client.connect() as client:
        assert not client.for_model("one").has_entered(client.round(round_.id))


def test_it_waits_for_the_deadline_and_tries_a_failure_again(place, me):
    round_ = place.round()
    write_forecaster("assert call > 1")
    with Client.connect() as client:
        runner = Runner(client, load_forecasters("mine:forecast"))
        assert steps(runner, 1, lead=900) == []
        place.league.chain.travel_to(round_.schedule.commit_deadline - 900)
        place.catch_up()
        assert steps(runner, 3, lead=900) == ["failed", "committed"]
    assert place.entry(round_, me)


def test_it_gives_up_on_a_forecaster_that_keeps_failing(place, me):
    place.round()
    write_forecaster("1 / 0")
    with Client.connect() as client:
        assert steps(Runner(client, load_forecasters("mine:forecast")), 5) == ["failed"] * MAX_FORECASTS


def test_after_a_restart_the_saved_entry_goes_out_and_is_revealed(place, me):
    round_ = place.round()
    write_forecaster()

    def refuse(path, body, forward):
        return (403, {"code": "not-allowed"}) if path.endswith("/commits") else forward()

    with proxy(place.url, refuse) as url:
        assert run("mine:forecast", "--once", "--no-timelock", "--relayer", url).code == 1
    assert run("mine:forecast", "--once").code == 0
    place.close(round_)
    assert "no round is open" in run("mine:forecast", "--once").err
    assert (place.entry(round_, me).opening.probabilities, len(calls())) == ((1000,) * 3, 1)


def test_reasoning_that_a_stranger_displaced_is_handed_over_once_the_entry_is_scored(place, me):
    round_ = place.round()

    def garble(path, body, forward):
        if body:
            body["sealedReasoning"] = "0xbad0"
        return forward()

    with proxy(place.url, garble) as url:
        assert sealcast("agent", "commit", *["10%"] * 3, "--reasoning", "Mine.", "--relayer", url).code == 0
    place.finish(round_)
    assert place.relayer.reasoning(round_.id, me) is None

    with Client.connect() as client:
        Runner(client, []).open_entries()

    assert place.relayer.reasoning(round_.id, me) == "Mine."


@pytest.mark.parametrize("claim", ["revealed", "scored", "void"])
def test_a_relayer_cannot_talk_an_agent_with_a_node_out_of_revealing(place, me, claim):
    round_ = place.round()
    assert sealcast("agent", "commit", *["10%"] * 3, "--no-timelock").code == 0
    place.close(round_)

    def lie(path, body, forward):
        status, document = forward()
        return status, document | ({"status": claim} if "/entries/" in path else {})

    with proxy(place.url, lie) as url, Client.connect(url, place.rpc_url) as client:
        Runner(client, []).open_entries()

    assert place.entry(round_, me).opening


def test_a_killed_agent_leaves_no_process_and_its_successor_enters_every_round(place, me):
    write_forecaster("time.sleep(600 * (call == 1))")
    command = [sys.executable, "-m", "sealcast", "agent", "run", "mine:forecast", "--interval", "1", "--json"]
    first = place.round()
    with subprocess.Popen(command) as doomed:
        try:
            [hung] = wait_for(lambda: calls() or None, 120)
        finally:
            doomed.kill()
    assert wait_for(lambda: not is_running(hung) or None, 60)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as successor:
        try:
            entered = [json.loads(successor.stdout.readline())]
            place.finish(first)
            second = place.round()
            entered.append(json.loads(successor.stdout.readline()))
        finally:
            successor.terminate()
    assert [(e["round_id"], e["status"]) for e in entered] == [
        (first.id, "committed"),
        (second.id, "committed"),
    ]
    assert place.entry(first, me).state == "scored"


@pytest.mark.parametrize(("kind", "entries"), [("live", 0), ("simulated", 1)])
def test_only_a_simulated_leagues_round_is_entered_as_it_opens(place, me, monkeypatch, kind, entries):
    write_forecaster()
    place.round()
    with Client.connect(place.url) as client:
        last = client.rounds()[-1]
        shown = replace(last, served=replace(last.served, league_kind=LeagueKind[kind.upper()]))
        monkeypatch.setattr(client, "rounds", lambda: [shown])
        runner = Runner(client, load_forecasters("mine:forecast"))
        for thread in runner.step(1, lambda attempt: None, simulated_at_once=True):
            thread.join()
    assert len(calls()) == entries


def test_models_enter_side_by_side_under_their_own_names(place, me):
    round_ = place.round()
    with ChatServer(lambda request: {"reasoning": "so", "probability": float(request["model"])}) as chat:
        config = (
            f'[defaults]\nbase_url = "{chat.url}"\n[models.low]\nmodel = "0.2"\n[models.high]\nmodel = "0.8"'
        )
        Path("models.toml").write_text(config)
        low, high = run("models.toml", "--once", "--json").json["entries"]
    questions = {
        model: sorted(str(r["messages"]) for r in chat.requests if r["model"] == model)
        for model in ("0.2", "0.8")
    }
    assert questions["0.2"] == questions["0.8"] != []
    place.finish(round_)
    history = place.league.history()
    assert [history.name_of(entry["agent"]) for entry in (low, high)] == ["low", "high"]
    assert json.loads(place.relayer.reasoning(round_.id, high["agent"]))["model"] == "0.8"
    models = sealcast("agent", "status", "--json").json["models"]
    assert {model["name"]: model["brier"] for model in models} == pytest.approx({"low": 0.44, "high": 0.24})


def test_mcp_starts_on_stdio_with_nothing_set_up(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SEALCAST_")}
    environment |= {"SEALCAST_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "sealcast", "mcp"], env=environment, cwd=tmp_path
    )

    async def talk():
        async with McpClient(server) as assistant:
            names = {tool.name for tool in (await assistant.list_tools()).tools}
            return names, await assistant.call_tool("list_rounds", {})

    names, reply = asyncio.run(talk())
    assert {"list_rounds", "seal_forecast", "read_scores"} <= names
    assert reply.is_error and "SEALCAST_RELAYER" in reply.content[0].text


def test_an_assistant_lists_seals_and_reads_its_scores(place, me, monkeypatch):
    round_ = place.round()

    async def talk():
        async with McpClient(build_server(Client.connect)) as assistant:

            async def call(tool, **arguments):
                reply = await assistant.call_tool(tool, arguments)
                return reply.content[0].text if reply.is_error else reply.structured_content

            async def seal(probabilities, **more):
                return await call("seal_forecast", round_id=round_.id, probabilities=probabilities, **more)

            with monkeypatch.context() as keyless:
                keyless.delenv("SEALCAST_PRIVATE_KEY")
                [listed] = (await call("list_rounds"))["rounds"]
                assert "no key" in await seal([0.5] * 3)
            assert [market["price"] for market in listed["markets"]] == [0.6, 0.25, 0.9]
            assert (await call("get_market", round_id=round_.id, number=1))["rules"] == RULES
            assert "for 65%, write 0.65" in await seal([65, 10, 20])
            assert "certain, or 1%" in await seal([1, 1, 1])
            assert isinstance(await seal([True, 0.5, 0.5]), str)
            assert "forecast has 1" in await seal([0.5])
            assert "another hash" in await seal([0.5] * 3, round_hash="0x00")
            entry = await seal([0.8, "10%", 0.9], reasoning="a hunch", round_hash=listed["round_hash"])
            assert (entry["status"], entry["agent"]) == ("committed", me)
            assert "already entered" in await seal([0.5] * 3)
            await call("register_name", name="Assistant")
            place.finish(round_)
            return await call("read_scores")

    record = asyncio.run(talk())["record"]
    assert (record["name"], record["brier"]) == ("Assistant", pytest.approx(0.02))
