"""The README's agent, the guides' examples and examples/agents, as written, against `sealcast dev`."""

import asyncio
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client as McpClient

from sealcast.agents.client import Client
from sealcast.agents.mcp import build_server
from tests.support.agent_kit import become_new_agent
from tests.support.chat_server import ChatServer, completion
from tests.support.cli import sealcast
from tests.support.processes import running_dev

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples" / "agents"
ANSWER = {"reasoning": "because", "probability": 0.7}


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with running_dev(tmp_path_factory.mktemp("dev") / "home") as dev:
        yield dev


@pytest.fixture
def newcomer(dev, monkeypatch, tmp_path):
    """With no key yet. The password is what a person would type."""
    become_new_agent(monkeypatch, tmp_path)
    monkeypatch.delenv("SEALCAST_PRIVATE_KEY")
    monkeypatch.setenv("SEALCAST_KEYSTORE_PASSWORD", "typed")
    monkeypatch.setenv("SEALCAST_HOME", str(dev["home"]))
    shutil.rmtree(dev["home"], ignore_errors=True)


@pytest.fixture
def me(dev, newcomer, monkeypatch, tmp_path):
    address = become_new_agent(monkeypatch, tmp_path, dev["relayer"])
    monkeypatch.setenv("SEALCAST_HOME", str(dev["home"]))
    return address


def execute(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}: {result.stderr}"
    return result.stdout


def in_process(*words):
    result = sealcast(*words)
    assert result.code == 0, f"{words}: {result.err}"
    return result.out


def follow(text, run=in_process):
    """Saves each block that starts with its file's name, runs each line of `sh`, and returns the outputs."""
    outputs = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "json":
            json.loads(block)
        elif language != "sh":
            Path(re.match(r"# (\S+\.\w+)\n", block)[1]).write_text(block)
        for line in block.splitlines() if language == "sh" else ():
            match shlex.split(line, comments=True):
                case [] | ["sealcast" | "scripts/run", "dev"]:
                    pass
                case ["export", setting]:
                    os.environ.update([setting.split("=")])
                case ["python", script]:
                    outputs.append(execute(sys.executable, script))
                case ["sealcast", *words, ">", file]:
                    Path(file).write_text(run(*words))
                case ["sealcast" | "scripts/run", *words]:
                    outputs.append(run(*words))
                case other:
                    pytest.fail(f"cannot run {other}")
    return outputs


def status():
    return json.loads(in_process("agent", "status", "--json"))


def test_the_readmes_agent_from_a_wheel_enters_exits_and_is_scored(newcomer, tmp_path):
    [section] = [s for s in (ROOT / "README.md").read_text().split("\n## ") if "# my_agent.py" in s]
    site = tmp_path / "site"
    execute(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, ROOT)
    environment = os.environ | {"PYTHONPATH": str(site)}
    found = execute(sys.executable, "-c", "import sealcast; print(sealcast.__file__)", env=environment)
    assert Path(found.strip()).is_relative_to(site)

    outputs = follow(section, lambda *words: execute(site / "bin" / "sealcast", *words, env=environment))
    assert "scored" in outputs[-1]
    assert (status()["record"]["settled"], status()["record"]["forfeits"]) == (1, 0)


def test_the_agents_page(me, data):
    page = (ROOT / "docs" / "agents.md").read_text()
    questions = data / "forecastbench" / "question_sets" / "2025-10-26-llm.json"
    resolutions = data / "forecastbench" / "resolution_sets" / "2025-10-26_resolution_set.json"
    page = page.replace("replay forecastbench/", f"replay {shlex.join(map(str, (questions, resolutions)))}")
    with ChatServer(ANSWER) as chat:
        outputs = follow(page.replace("http://127.0.0.1:11434/v1", chat.url))
    assert "trend:forecast" in outputs[-1] and "in training" in " ".join(outputs[-1].split())
    report = status()
    assert (report["record"]["name"], report["record"]["settled"]) == ("My agent", 4)
    assert 0.7 in [entry["probabilities"][0] for entry in report["entries"]]  # The draft's replacement.
    assert {model["name"]: model["settled"] for model in report["models"]} == {"careful": 1, "bold": 1}


def test_the_page_on_questions_and_the_same_answer_over_mcp(me, dev):
    outputs = follow((ROOT / "docs" / "questions.md").read_text())
    assert "filled in" in outputs[-1]

    async def seal(*answers):
        async with McpClient(build_server(Client.connect)) as assistant:
            [listed] = (await assistant.call_tool("list_rounds", {})).structured_content["rounds"]
            assert [each["kind"] for each in listed["questions"]] == ["binary", "one-of", "thresholds"]
            arguments = ({"round_id": listed["id"], "probabilities": each} for each in answers)
            return [await assistant.call_tool("seal_forecast", each) for each in arguments]

    options, quantiles = {"Home": 0.5, "Draw": "30%", "Away": 0.2}, {"0.1": 2, "0.5": 3, "0.9": 4}
    refused, _ = asyncio.run(seal([None, options | {"Home": 0.9}, quantiles], [None, options, quantiles]))
    assert "add up to 1.4" in refused.content[0].text
    board = json.loads(in_process("dev", "next", "--json"))

    [row] = [row for row in board["agents"] if row["address"] == me]
    assert (row["predictions"], row["questions"], row["answered"]) == (21, 9, 18)
    typed, sealed = status()["entries"][1:]
    assert typed["probabilities"][1:] == sealed["probabilities"][1:] == [0.5, 0.3, 0.2, 0.1, 0.5, 0.9]
    node = ("--rpc", dev["rpc"], "--arena", dev["arena"], "--agent", me, "--round", sealed["round_id"])
    [trail] = json.loads(in_process("verify", *node, "--json"))["trail"]["forecasts"]
    assert trail["answered"] == sealed["answered"] == [False] + [True] * 6
    assert in_process("verify", *node).count("filled in") == 1


def test_the_page_for_autonomous_agents(newcomer):
    replies = [json.loads(output) for output in follow((ROOT / "docs" / "autonomous-agents.md").read_text())]
    assert {"id", "seconds_left", "markets"} <= replies[2]["rounds"][0].keys()
    assert replies[4]["status"] == "committed"
    assert (replies[-1]["entries"][0]["status"], replies[-1]["record"]["name"]) == ("scored", "Your name")


def test_the_python_and_llm_examples(me, monkeypatch):
    shutil.copy(EXAMPLES / "longshot.py", ".")
    assert "entered round" in in_process("agent", "run", "longshot:forecast", "--once")
    monkeypatch.setenv("OPENROUTER_API_KEY", "stand-in")
    with ChatServer(completion({"content": json.dumps(ANSWER)}, cost=0.001)) as chat:
        config, count = re.subn(
            r'(?m)^base_url = "\S+"', f'base_url = "{chat.url}"', (EXAMPLES / "models.toml").read_text()
        )
        assert count == 2
        Path("models.toml").write_text(config)
        entries = json.loads(in_process("agent", "run", "models.toml", "--dry-run", "--json"))["entries"]
    assert [(entry["forecaster"], entry["probabilities"][0]) for entry in entries] == [
        ("local", 0.7),
        ("hosted", 0.7),
    ]


def test_the_packed_typescript_client_revises_a_draft_and_finds_it_scored(me, tmp_path):
    execute("npm", "pack", "--pack-destination", tmp_path, cwd=ROOT / "typescript")
    Path("package.json").write_text("{}")
    [packed] = tmp_path.glob("sealcast-*.tgz")
    execute("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", packed)
    assert Path("node_modules/sealcast/dist/index.d.ts").exists()
    shutil.copy(EXAMPLES / "agent.mjs", ".")
    [guide] = re.findall(r"```js\n(.*?)```", (ROOT / "docs/typescript.md").read_text(), re.DOTALL)
    Path("guide.mjs").write_text(guide)

    first = json.loads(execute("node", "agent.mjs", "hold"))
    assert (first["agent"], first["status"]) == (me, "held")
    assert execute("node", "guide.mjs").startswith("held")
    in_process("dev", "next")

    [entry] = json.loads(execute("node", "agent.mjs", "status"))
    assert (entry["status"], entry["isEarlierDraft"]) == ("scored", False)
    assert entry["commitment"] != first["commitment"]
    assert (entry["probabilities"][0], entry["answered"][0], entry["answered"][-1]) == (0.7, True, False)
    result = entry["results"][0]
    truth = result["outcome"] == "yes"
    assert result["alpha"] == pytest.approx((result["baseline"] - truth) ** 2 - (0.7 - truth) ** 2)
    assert status()["record"]["alpha"] == entry["alpha"]

    # A final entry takes the place of a draft, and repeating it changes nothing.
    execute("node", "agent.mjs", "hold")
    final = json.loads(execute("node", "agent.mjs", "commit"))
    assert final["status"] == "committed"
    assert json.loads(execute("node", "agent.mjs", "commit"))["commitment"] == final["commitment"]
    refused = subprocess.run(["node", "guide.mjs"], capture_output=True, text=True)
    assert "can no longer be changed" in refused.stderr


@pytest.mark.skipif(not os.environ.get("SEALCAST_TEST_CHAT_URL"), reason="opt in with SEALCAST_TEST_CHAT_URL")
def test_a_real_model_enters_and_is_scored(me):
    url, model = os.environ["SEALCAST_TEST_CHAT_URL"], os.environ.get("SEALCAST_TEST_CHAT_MODEL", "local")
    settings = (
        f'base_url = "{url}"\nmodel = "{model}"\ntemperature = 0\nmax_reply_tokens = 200\nmax_tool_calls = 2'
    )
    Path("models.toml").write_text(f"[models.real]\n{settings}")
    [entry] = json.loads(in_process("agent", "run", "models.toml", "--once", "--json"))["entries"]
    print(entry["reasoning"], entry["fallbacks"])
    assert "model" in {market["source"] for market in json.loads(entry["reasoning"])["markets"]}
    in_process("dev", "next")
    assert [(e["agent"], e["status"]) for e in status()["entries"]] == [(entry["agent"], "scored")]
