"""An agent that changes its mind: from the command line, Python, `agent run` and MCP."""

import asyncio
from pathlib import Path

import pytest
from mcp import Client as McpClient

import sealcast as kit
from sealcast.agents.client import Client
from sealcast.agents.entry.delivery import wait_for
from sealcast.agents.forecasters.loading import load_forecasters
from sealcast.agents.mcp import build_server
from sealcast.agents.runner import Runner
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.support.times import time_text
from tests.support.agent_kit import become_new_agent, proxy, relayed_league
from tests.support.cli import sealcast


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


@pytest.fixture
def me(place, monkeypatch, tmp_path):
    return become_new_agent(monkeypatch, tmp_path, place.url)


def commit(*words):
    return sealcast("agent", "commit", *words)


def my_entry():
    return sealcast("agent", "status", "--json").json["entries"][-1]


def play_out(place, round_, agent):
    place.league.chain.travel_to(round_.schedule.commit_deadline - DRAFT_MARGIN)
    assert wait_for(lambda: place.entry(round_, agent), 60)
    place.finish(round_)
    return place.entry(round_, agent).opening.probabilities


def test_a_revised_draft_is_scored_and_the_status_shows_each_markets_gain(place, me):
    round_ = place.round()
    send_at = time_text(round_.schedule.commit_deadline - DRAFT_MARGIN)

    assert "holds the draft" in commit("--hold", 0.1, 0.1, 0.1).out
    revised = commit("--hold", 0.9, 0.5, 0.9, "--json").json

    assert (revised["status"], revised["send_at"]) == ("held", send_at) and not place.entry(round_, me)
    assert [my_entry()[key] for key in ("status", "probabilities")] == ["held", [0.9, 0.5, 0.9]]
    assert f"will be sent by {send_at}" in sealcast("agent", "status").out
    assert play_out(place, round_, me) == (9000, 5000, 9000)
    gains = [result["alpha"] for result in my_entry()["results"]]
    assert gains == pytest.approx([0.4**2 - 0.1**2, 0.25**2 - 0.5**2, 0])
    assert "+0.1500" in (text := sealcast("agent", "status").out) and "-0.1875" in text


@pytest.mark.parametrize("words", [("--release",), (0.2, 0.2, 0.2)], ids=["released", "replaced for good"])
def test_a_draft_is_made_final_early(place, me, words):
    round_ = place.round()
    commit("--hold", 0.1, 0.1, 0.1)
    assert commit("--resend", "--json").json["status"] == "held"

    final = commit(*words, "--json").json

    assert final["status"] == "committed" and final["probabilities"][0] == (0.1 if len(words) == 1 else 0.2)
    assert "0x" + place.entry(round_, me).commitment.hex() == final["commitment"]
    assert "already entered" in commit("--hold", 0.3, 0.3, 0.3).err


def test_an_older_draft_that_somebody_lands_can_still_be_opened(place, me):
    round_ = place.round()
    commit("--hold", "--no-timelock", 0.1, 0.1, 0.1)
    with Client.connect() as client:
        older = client.saved(client.round()).commit
    commit("--hold", "--no-timelock", 0.9, 0.9, 0.9)

    place.league.send(place.league.arena.commit(round_.id, [older]))
    place.close(round_)

    assert my_entry()["probabilities"] == [0.1] * 3 and "earlier draft" in my_entry()["reason"]
    assert sealcast("agent", "reveal").code == 0
    assert place.entry(round_, me).opening.probabilities == (1000,) * 3


def test_a_revision_that_never_arrived_is_said_and_can_be_resent(place, me):
    place.round()
    commit("--hold", 0.1, 0.1, 0.1)
    with proxy(place.url, lambda path, _, forward: None if "drafts" in path else forward()) as url:
        assert commit("--hold", 0.9, 0.9, 0.9, "--relayer", url).code == 1

    assert my_entry()["probabilities"] == [0.1] * 3 and "earlier draft" in my_entry()["reason"]
    assert commit("--resend").code == 0
    assert my_entry()["probabilities"] == [0.9] * 3 and my_entry()["reason"] is None


def test_a_revision_goes_to_the_first_relayer_even_after_that_failed_a_request(place, me):
    round_, asked_of_second = place.round(), []

    def cannot_list_rounds(path, _, forward):
        return (200, {}) if "state=open" in path else forward()

    def takes_notes(path, _, forward):
        asked_of_second.append(path)
        return forward()

    with (
        proxy(place.url, cannot_list_rounds) as first,
        proxy(place.url, takes_notes) as second,
        kit.Agent([first, second]) as agent,
    ):
        agent.commit([0.1] * 3, round_.id, hold=True)
        revised = agent.commit([0.9] * 3, hold=True)

    assert first.endswith(revised.route)
    assert asked_of_second and "/v1/drafts" not in asked_of_second


def test_a_draft_from_another_machine_is_replaced_only_on_purpose(place, me, tmp_path):
    round_ = place.round()
    with kit.Agent(home=tmp_path / "laptop") as laptop, kit.Agent() as desktop:
        for points in (0.1, 0.2):
            laptop.commit([points] * 3, hold=True)
        assert desktop.enter(lambda markets: [0.5] * 3) == []
        with pytest.raises(kit.BadInput, match="made elsewhere"):
            desktop.commit([0.3] * 3)

        assert desktop.commit([0.3] * 3, hold=True).status == "held"
        assert laptop.status(round_.id).status == "superseded"
        assert desktop.release().status == "committed"


def test_a_runner_enters_early_and_revises_late_once_even_across_restarts(place, me):
    round_, lead = place.round(), 900
    Path("mine.py").write_text(
        "import pathlib\n"
        "def forecast(markets):\n"
        "    with open('calls', 'a') as calls: calls.write('x')\n"
        "    return [len(pathlib.Path('calls').read_text()) / 10] * len(markets)\n"
    )

    def restart_and_step():
        attempts = []
        with Client.connect() as client:
            for job in Runner(client, load_forecasters("mine:forecast"), hold=True).step(
                lead, attempts.append
            ):
                job.join()
        return [(attempt.status, attempt.forecast.probabilities[0]) for attempt in attempts]

    assert restart_and_step() == restart_and_step() == [("held", 0.1)]
    place.league.chain.travel_to(round_.schedule.commit_deadline - lead)
    assert restart_and_step() == restart_and_step() == [("held", 0.2)]
    assert play_out(place, round_, me) == (2000,) * 3
    assert "--lead must be" in sealcast("agent", "run", "mine:forecast", "--hold", "--lead", 300).err


def test_an_assistant_revises_over_mcp(place, me):
    round_ = place.round()

    async def seal(*calls):
        async with McpClient(build_server(Client.connect)) as mcp:
            arguments = ({"round_id": round_.id, "probabilities": [p] * 3, "hold": hold} for p, hold in calls)
            return [(await mcp.call_tool("seal_forecast", each)).structured_content for each in arguments]

    replies = asyncio.run(seal((0.1, True), (0.2, True), (0.3, False)))

    assert [reply["status"] for reply in replies] == ["held", "held", "committed"]
    assert "0x" + place.entry(round_, me).commitment.hex() == replies[-1]["commitment"]
