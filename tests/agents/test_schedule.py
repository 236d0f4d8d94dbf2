"""An agent that a scheduler starts on a machine with no disk, and the commands that errors suggest."""

import re
import shlex
from pathlib import Path

import pytest

from sealcast.agents.client import Client
from sealcast.support.times import DAY, HOUR
from tests.agents.test_bridge import BOT, paid
from tests.support.agent_kit import become_new_agent, proxy, relayed_league
from tests.support.chat_server import ChatServer
from tests.support.cli import sealcast
from tests.support.league import key_of

MODELS = '[defaults]\nbase_url = "{}"\nmodel = "m"\n[models.one]\n[models."-it\'s two"]\ntemperature = 1'


@pytest.fixture(scope="module")
def place():
    with relayed_league() as running:
        yield running


@pytest.fixture
def me(place, monkeypatch, tmp_path):
    return become_new_agent(monkeypatch, tmp_path, place.url)


@pytest.fixture
def chat(me):
    with ChatServer({"reasoning": "because", "probability": 0.7}) as server:
        Path("models.toml").write_text(MODELS.format(server.url))
        yield server


def test_a_week_of_ticks_with_empty_homes_enters_each_round_once(monkeypatch, tmp_path):
    with relayed_league() as place, ChatServer({"reasoning": "", "probability": 0.7}) as chat:
        bot = become_new_agent(monkeypatch, tmp_path, place.url)
        Path("models.toml").write_text(MODELS.format(chat.url))
        start, rounds, entered = place.league.chain.now(), [], []
        for tick in range(7 * 4):
            place.league.chain.travel_to(start + tick * 6 * HOUR)
            if tick % 4 == 0:
                rounds.append(place.open_mixed(open_for=DAY - HOUR))
            place.catch_up()
            # Two ticks of each day fall within the lead.
            due = ("--due", "--lead", 12 * HOUR, "--json", "--home", tmp_path / f"home{tick}")
            for result in (
                sealcast("agent", "run", "models.toml:one", *due),
                sealcast("agent", "bridge", *due, *BOT),
            ):
                assert result.code == 0, result.err
                entered += [
                    (tick, e["round_id"]) for e in result.json["entries"] if e["status"] == "committed"
                ]
            if tick % 4 == 2:
                asked = len(chat.requests)
            elif tick > 2:
                assert len(chat.requests) == asked
        assert entered == [(4 * day + 2, each.id) for day, each in enumerate(rounds) for _ in range(2)]
        assert len(paid()) == 3 * 7

        status = sealcast("agent", "status", "--models", "models.toml", "--limit", 3, "--json").json
        listed = [(entry["round_id"], entry["label"]) for entry in status["entries"]]
        assert listed == [(each.id, label) for each in rounds[-3:] for label in (None, "one")]
        assert status["entries"][0]["agent"] == bot
        assert "committed" in sealcast("agent", "status").out


def test_once_honours_a_lead_and_says_what_holding_costs(place, chat):
    place.round()
    early = sealcast("agent", "run", "models.toml", "--once", "--lead", 600)
    assert (early.code, "No round closes within 600 seconds" in early.err, chat.requests) == (0, True, [])
    assert "pays again" in sealcast("agent", "run", "models.toml", "--once", "--hold").err
    assert sealcast("agent", "run", "models.toml", "--due", "--hold").code == 2


def suggested(text):
    return [shlex.split(each) for each in re.findall(r"sealcast (agent commit --re[^`\n]+)", text)]


def test_a_refused_model_is_named_and_the_suggested_command_works(place, chat):
    round_ = place.round()

    def refuse(path, body, forward):
        return (403, {"code": "not-allowed"}) if path.endswith("/commits") else forward()

    with proxy(place.url, refuse) as url:
        refused = sealcast("agent", "run", "models.toml", "--once", "--relayer", url)
    with Client.connect() as client:
        models = [client.for_model(name).address for name in ("one", "-it's two")]
    assert refused.code == 1 and all(address in refused.err for address in models)
    commands = suggested(refused.err)
    assert [sealcast(*command).code for command in commands] == [0, 0]
    assert all(place.entry(round_, address) for address in models)


def test_a_release_means_the_models_only_where_the_agent_has_no_entry(place, chat, me, monkeypatch):
    round_ = place.round()
    held = sealcast("agent", "run", "models.toml", "--once", "--hold")
    assert sealcast("agent", "commit", "--hold", 0.1, 0.2, 0.3).code == 0
    # `--model` is the claim that `register` takes, so a table's name goes by its key in the JSON.
    assert suggested(held.out)[0][-1] == "--label=one"
    assert sealcast(*suggested(held.out)[0], "--json").json["label"] == "one"
    assert place.entry(round_, me) is None
    assert sealcast("agent", "commit", "--release", "--json").json["agent"] == me

    monkeypatch.setenv("SEALCAST_PRIVATE_KEY", key_of("only models").hex())
    sealcast("agent", "run", "models.toml", "--once", "--hold")
    released = sealcast("agent", "commit", "--release", "--json").json["entries"]
    assert [entry["status"] for entry in released] == ["committed"] * 2
