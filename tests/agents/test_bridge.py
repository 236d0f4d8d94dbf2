"""`sealcast agent bridge`, with the requests that a bot on the real forecasting-tools made."""

import json
import os
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import httpx
import numpy as np
import pytest

from sealcast.agents.bridge.posts import STEPS, Post
from sealcast.agents.bridge.server import Metaculus
from sealcast.agents.bridge.sheet import Sheet
from sealcast.agents.client import Client
from sealcast.agents.entry.delivery import wait_for
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.question import questions_in
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import QuestionKind, threshold_outcomes
from sealcast.support.service import serving
from tests.agents.metaculus.check import OUTCOMES
from tests.agents.metaculus.replayer import RECORDED
from tests.support.agent_kit import CUTOFF, become_new_agent, legs_of, mixed_markets, relayed_league
from tests.support.cli import sealcast

BOT = ("--", sys.executable, Path(__file__).with_name("metaculus") / "replayer.py")
WORKFLOW = Path(__file__).parents[2] / "examples/agents/github-actions.yml"


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


@pytest.fixture(scope="module")
def shared_round(place):
    return place.open_mixed(open_for=30 * 86_400)


@pytest.fixture
def me(place, monkeypatch, tmp_path):
    return become_new_agent(monkeypatch, tmp_path, place.url)


def bridge(round_, *words):
    return sealcast("agent", "bridge", "--json", "--round", round_.id, *words)


def paid():
    return Path("paid").read_text().split() if Path("paid").exists() else []


def without_particulars(reply):
    """Ids and times differ from league to league."""
    if isinstance(reply, dict):
        return {k: without_particulars(v) for k, v in reply.items() if k != "id" and not k.endswith("_time")}
    return [*map(without_particulars, reply)] if isinstance(reply, list) else reply


def test_a_bot_is_scored_on_every_kind_of_question(place, me):
    round_ = place.open_mixed()
    result = bridge(round_, *BOT)
    assert result.code == 0, result.err
    [entry] = result.json["entries"]
    assert (entry["status"], entry["agent"], entry["reasoning"]) == ("committed", me, "")
    # The real client parsed these replies, so another shape needs check.py to be run again.
    listings = [each["reply"] for each in RECORDED["exchanges"] if each["method"] == "GET"]
    assert without_particulars(json.loads(Path("listed.json").read_text())) == without_particulars(listings)
    assert [name for name in json.loads(Path("environment.json").read_text()) if "SEALCAST" in name] == []

    assert bridge(round_, *BOT).json["entries"][0]["status"] == "already entered"
    assert len(paid()) == 3
    place.finish(round_, OUTCOMES)
    [scored] = sealcast("agent", "status", "--json").json["entries"]
    assert (scored["status"], scored["probabilities"]) == ("scored", RECORDED["probabilities"])
    assert scored["brier"] == pytest.approx(np.mean((np.array(scored["probabilities"]) - OUTCOMES) ** 2))


def test_a_private_comment_is_sealed_only_when_asked(shared_round, me):
    [entry] = bridge(shared_round, "--publish-comments", *BOT).json["entries"]
    assert [each["market"] for each in json.loads(entry["reasoning"])["markets"]] == [1, 2, 5]
    assert "Private notes." in entry["reasoning"]


def test_a_dry_run_needs_no_key_and_leaves_nothing(place, shared_round, me, monkeypatch):
    monkeypatch.delenv("SEALCAST_PRIVATE_KEY")
    [entry] = bridge(shared_round, "--dry-run", *BOT).json["entries"]
    assert (entry["status"], entry["probabilities"]) == ("dry run", RECORDED["probabilities"])
    assert place.relayer.entry(shared_round.id, me) is None
    assert not Path("home/bridge").exists()


def test_a_crashed_bots_answers_are_a_draft_which_the_next_run_completes(place, shared_round, me):
    crashed = bridge(shared_round, *BOT, "--stop-after", 1)
    [entry] = crashed.json["entries"]
    assert (crashed.code, entry["status"]) == (1, "held")
    assert "left 2 of 3 questions unanswered: it ended with exit code 3" in crashed.err
    assert True in entry["answered"] and False in entry["answered"]

    [entry] = bridge(shared_round, *BOT).json["entries"]
    assert (entry["status"], entry["probabilities"]) == ("committed", RECORDED["probabilities"])
    assert len(paid()) == len(set(paid())) == 3


def test_another_home_is_told_of_a_draft_and_replaces_it_only_with_every_answer(place, shared_round, me):
    assert "with the same agent folder" in bridge(shared_round, *BOT, "--stop-after", 2).err
    draft, elsewhere = place.relayer.entry(shared_round.id, me), ("--home", "empty")
    for scheduled in (("--lead", 40 * 86_400), ("--lead", 40 * 86_400, "--hold")):
        left = bridge(shared_round, *elsewhere, *scheduled, *BOT)
        assert (left.code, len(paid()), "gaps cannot be filled from here" in left.err) == (0, 2, True)

    short = bridge(shared_round, *elsewhere, "--hold", *BOT, "--stop-after", 1)
    assert (short.code, "any earlier one stands" in short.err) == (1, True)
    assert place.relayer.entry(shared_round.id, me) == draft

    [entry] = bridge(shared_round, *elsewhere, "--hold", *BOT).json["entries"]
    assert (entry["status"], entry["probabilities"]) == ("held", RECORDED["probabilities"])
    assert to_hex(place.relayer.entry(shared_round.id, me).commitment) == entry["commitment"]


def test_the_workflow_completes_a_draft_before_its_folder_is_lost(place, me):
    round_ = place.open_mixed()
    script = WORKFLOW.read_text().partition('--arena "$ARENA"\n')[2]
    # This bot crashes after each answer, so it takes three runs.
    Path("main.py").write_text(f"import runpy\nrunpy.run_path({str(BOT[-1])!r})['main'](1, False)")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-ec", f"sleep() {{ :; }}\n{script}"]
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
    assert place.entry(round_, me) and len(paid()) == len(set(paid())) == 3


def test_answers_outlive_a_killed_bridge(place, shared_round, me):
    words = ["agent", "bridge", "--round", shared_round.id, *BOT, "--stop-after", 2, "--hang"]
    with subprocess.Popen([sys.executable, "-m", "sealcast", *map(str, words)]) as process:
        try:
            held = wait_for(
                lambda: (len(paid()) == 2 and place.relayer.entry(shared_round.id, me)) or None, 120
            )
        finally:
            process.send_signal(signal.SIGKILL)
    assert held.status == "held"
    assert bridge(shared_round, *BOT).json["entries"][0]["probabilities"] == RECORDED["probabilities"]
    assert len(paid()) == 3


def test_it_does_not_replace_a_draft_that_was_made_by_hand(shared_round, me):
    assert sealcast("agent", "commit", "--round", shared_round.id, "--hold", *[0.3] * 7).code == 0
    assert bridge(shared_round, *BOT).json["entries"][0]["status"] == "already entered"
    assert paid() == []


def test_nothing_is_started_until_a_round_is_due(shared_round, me):
    early = bridge(shared_round, "--due", *BOT)
    assert (early.code, early.json, Path("environment.json").exists()) == (0, {"entries": []}, False)


@pytest.mark.parametrize(
    ("command", "code", "complaint"),
    [
        ((), 2, "name the bot's command"),
        (("--", "no-such-program"), 2, "cannot run no-such-program"),
        (("--", "true"), 1, "it must read $METACULUS_API_BASE_URL"),
    ],
)
def test_a_command_that_is_no_bot_is_named(place, shared_round, me, command, code, complaint):
    result = bridge(shared_round, *command)
    assert (result.code, complaint in result.err) == (code, True), result.err
    assert place.relayer.entry(shared_round.id, me) is None


def test_the_server_refuses_strangers_and_unsound_forecasts(shared_round, me):
    with Client.connect() as client:
        sheet = Sheet(client.round(shared_round.id), None, publish_private=False)
    site, (binary, choice, number) = Metaculus([sheet]), (post.id for post in sheet.posts)
    with serving(site.app()) as url, httpx.Client(base_url=f"{url}/api", trust_env=False) as http:
        assert http.get("/posts/", headers={"Authorization": "Token guess"}).status_code == 403
        http.headers["Authorization"] = f"Token {site.token}"
        for forecast, complaint in [
            ({"question": binary, "probability_yes": 73}, "73"),
            ({"question": binary}, "needs probability_yes"),
            ({"question": choice, "probability_yes_per_category": {"Home": 1}}, "each of its options"),
            ({"question": number, "continuous_cdf": [0.5] * STEPS + [0.4]}, "never fall"),
            ({"question": [1], "probability_yes": 0.5}, "in no open round"),
        ]:
            reply = http.post("/questions/forecast/", json=[forecast])
            assert reply.is_client_error and complaint in reply.text, reply.text
    assert sheet.forecast() is None


def post_of(markets):
    return Post(1, questions_in(Observation.of(markets, CUTOFF).markets)[0], CUTOFF)


@pytest.mark.parametrize("thresholds", [(5,), (0,), (-3, 0, 2), (1, 2, 1000), ("0.001", "0.002")])
def test_a_number_is_read_at_its_thresholds(thresholds):
    outcomes = [threshold_outcomes(Decimal(each)) for each in thresholds]
    legs = legs_of("How many?", QuestionKind.THRESHOLDS, outcomes, [None] * len(outcomes), 1)
    post = post_of(legs)
    scaling = post.to_json([])["question"]["scaling"]
    low, high, values = scaling["range_min"], scaling["range_max"], np.array(thresholds, float)
    assert low < values[0] and values[-1] < high
    # Metaculus's steps are even, or with a zero point of 0, even in the logarithm.
    scale = np.log if scaling["zero_point"] == 0 else np.array
    wanted = (scale(values) - scale(low)) / (scale(high) - scale(low))
    given = post.legs_of(post.values_in({"continuous_cdf": np.linspace(0, 1, STEPS + 1).tolist()}))
    assert [*map(float, given)] == pytest.approx(wanted, abs=1e-4)


def test_a_choice_that_may_have_no_winner_gets_an_option_for_that():
    post = post_of(mixed_markets(QuestionKind.AT_MOST_ONE_OF)[1:4])
    options = post.to_json([])["question"]["options"]
    shares = dict(zip(options, (0.1, 0.2, 0.3, 0.4), strict=True))
    given = post.legs_of(post.values_in({"probability_yes_per_category": shares}))
    assert (options[-1], [*map(float, given)]) == ("None of these", [0.1, 0.2, 0.3])
