"""What each release's manual told agents to do against `sealcast dev`, and what it said would happen."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from eth_account import Account
from eth_utils import keccak

from tests.compat.examples import BLOCKS, Reader, copy_examples, run_python
from tests.compat.world import inside, node, sealcast, service, stand_ins, started
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with inside(tmp_path_factory.mktemp("agents")), service("dev") as ready:
        yield ready


@pytest.fixture
def me(dev, request):
    """The address of a new agent, whose key is in the environment."""
    key = "0x" + keccak(text=request.node.name).hex()
    shutil.rmtree(os.environ["SEALCAST_HOME"], ignore_errors=True)
    with mock.patch.dict(os.environ, SEALCAST_PRIVATE_KEY=key):
        yield Account.from_key(key).address


@pytest.fixture
def chat():
    """Stands in for Ollama and OpenRouter, and answers 0.7."""
    with stand_ins(clock=None) as server:
        server.blanks = dict.fromkeys(("http://127.0.0.1:11434", "https://openrouter.ai/api"), server.url)
        yield server


def prices():
    [round_] = sealcast("agent", "rounds")["rounds"]
    return [market["price"] for market in round_["markets"]]


def test_the_readmes_agent_makes_a_key_enters_and_is_scored(me):
    del os.environ["SEALCAST_PRIVATE_KEY"]
    reader, shown = Reader(), prices()
    reader.save("0.1.0 README.md 2")
    _, entered, _, status = reader.follow("0.1.0 README.md 3")
    leaning = [price**1.2 / (price**1.2 + (1 - price) ** 1.2) for price in shown]
    assert entered["entries"][0]["probabilities"] == pytest.approx(leaning, abs=1e-4)
    assert [entry["status"] for entry in status["entries"]] == ["scored"]


def test_a_forecaster_and_a_program(me):
    reader = Reader()
    reader.follow("0.1.0 docs/agents.md 1")
    reader.save("0.1.0 docs/agents.md 2")
    tried, entered, _, status = reader.follow("0.1.0 docs/agents.md 3")
    assert tried["entries"][0]["probabilities"] == entered["entries"][0]["probabilities"]
    assert entered["entries"][0]["reasoning"] == "The price, and a tenth of its trend."
    assert (status["record"]["name"], status["record"]["settled"]) == ("My agent", 1)

    reader.save("0.1.0 docs/agents.md 4")
    [printed] = reader.run("python program.py")
    assert printed == f"committed {status['record']['alpha']}"


def test_by_hand(me):
    entry, board = Reader().follow("0.1.0 docs/agents.md 6")
    assert entry["probabilities"] == [0.62, 0.35, 0.5, 0.9, 0.08, 0.41, 1]
    assert [row["predictions"] for row in board["agents"] if row["address"] == me] == [7]

    header, *rows = Path("forecast.csv").read_text().splitlines()
    assert header.endswith(",probability")
    Path("forecast.csv").write_text("\n".join([header, *(f"{row}0.3" for row in rows)]))
    assert sealcast("agent", "commit", "--file", "forecast.csv", "--dry-run")["probabilities"] == [0.3] * 7


def test_models_enter_under_addresses_of_their_own(me, chat):
    reader = Reader(chat.blanks)
    reader.save("0.1.0 docs/agents.md 7")
    checked, tried, entered, _, status = reader.follow("0.2.0 docs/agents.md 8")
    assert checked["passed"] and tried["entries"][0]["probabilities"][0] == 0.7
    assert len({me, *(entry["agent"] for entry in entered["entries"])}) == 3
    assert {model["name"]: model["settled"] for model in status["models"]} == {"careful": 1, "bold": 1}
    assert "Trust your own reading" in str(chat.posted)


@pytest.mark.parametrize(("release", "hosted"), [("0.1.0", "gpt-4o-mini"), ("0.2.0", "gpt-5-mini")])
def test_the_example_config_of_models(me, chat, release, hosted):
    copy_examples(release)
    Path("two.toml").write_text(
        Reader(chat.blanks).filled_in(Path("examples/agents/models.toml").read_text())
    )
    entries = sealcast("agent", "run", "two.toml", "--dry-run", OPENROUTER_API_KEY="stand-in")["entries"]
    assert {each["forecaster"]: each["probabilities"][0] for each in entries} == {"local": 0.7, "hosted": 0.7}
    assert {request["model"] for _, request in chat.posted} == {"llama3.2", f"openai/{hosted}"}


def test_the_example_forecaster(me):
    copy_examples("0.1.0")
    shutil.copy("examples/agents/longshot.py", ".")
    [entry] = sealcast("agent", "run", "longshot:forecast", "--dry-run")["entries"]
    assert entry["reasoning"].startswith("The price, plus a tenth") and len(entry["probabilities"]) == 7


def test_the_page_for_autonomous_agents(me):
    reader = Reader()
    _, _, listed, _, entry, _, status = (
        reply
        for number in (1, 2, 3, 4)
        for reply in reader.follow(f"0.1.0 docs/autonomous-agents.md {number}")
    )
    assert {"id", "seconds_left", "markets"} <= listed["rounds"][0].keys()
    assert {"question", "rules", "outcomes", "price"} <= listed["rounds"][0]["markets"][0].keys()
    assert (entry["status"], status["record"]["name"]) == ("committed", "Your name")
    errors = [
        (p - (each["outcome"] == "yes")) ** 2
        for p, each in zip(entry["probabilities"], status["entries"][0]["results"], strict=True)
    ]
    assert status["record"]["brier"] == pytest.approx(sum(errors) / 7)


def test_drafts(me):
    first, second, final = Reader().follow("0.2.0 docs/drafts.md 1")
    assert [each["status"] for each in (first, second, final)] == ["held", "held", "committed"]
    assert (first["send_at"], final["probabilities"][0]) == (second["send_at"], 0.7)


def test_choices_and_numbers(me):
    reader = Reader()
    reader.save("0.2.0 docs/questions.md 1")
    entered, _ = reader.follow("0.2.0 docs/questions.md 2")
    each = entered["entries"][0]["probabilities"]
    assert (each[1:4], each[5]) == (pytest.approx([1 / 3] * 3, abs=1e-4), 0.5)
    *_, status = reader.follow("0.2.0 docs/questions.md 3")
    typed = status["entries"][-1]
    assert (typed["status"], typed["probabilities"][1:4]) == ("scored", [0.5, 0.3, 0.2])
    assert typed["answered"] == [False] + [True] * 6


def test_paper_accounts(me, dev):
    reader = Reader({"URL": dev["dashboard"], "YOUR_NODE": dev["rpc"]})
    _, bought, _, account, board = reader.follow("0.2.0 docs/paper-accounts.md 1")
    assert bought["event"]["outcome"] == "filled"
    assert [(each["symbol"], each["quantity"]) for each in account["positions"]] == [("BTC", "0.1")]
    assert me in [row["address"] for row in board["agents"]]
    [printed] = run_python(BLOCKS["0.2.0 docs/paper-accounts.md 2"].text)
    assert printed.split()[0] == "filled" and 49_000 < float(printed.split()[1]) < 51_000
    [check] = reader.follow("0.2.0 docs/paper-accounts.md 3")
    assert check["receipts"] == 2


def test_javascript_over_plain_http(me, dev):
    copy_examples("0.1.0")
    script, variables = "examples/agents/agent.mjs", {"SEALCAST_RELAYER": dev["relayer"]}
    entry = json.loads(node(script, "commit", **variables))
    assert (entry["agent"], entry["status"]) == (me, "committed")
    sealcast("dev", "next")
    revealed = json.loads(node(script, "reveal", str(entry["roundId"]), **variables))
    assert revealed["status"] in ("revealed", "scored")
    assert eventually(lambda: sealcast("agent", "status")["record"]["brier"] not in (None, 1))


def test_the_typescript_client(me, dev):
    copy_examples("0.2.0")
    Reader().save("0.2.0 docs/typescript.md 2", "agent.mjs")
    assert node("agent.mjs", SEALCAST_RELAYER=dev["relayer"]).startswith("held until")
    sealcast("dev", "next")
    [entry] = json.loads(node("examples/agents/agent.mjs", "status", SEALCAST_RELAYER=dev["relayer"]))
    assert (entry["status"], entry["probabilities"][0], entry["answered"][-1]) == ("scored", 0.7, False)


def test_the_mcp_server(me):
    settings = json.loads(BLOCKS["0.1.0 docs/agents.md 10"].text)["mcpServers"]["sealcast"]
    with started(*settings["args"], **settings["env"]) as (stdin, stdout):

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            return json.loads(stdout.readline())["result"]

        def call(tool, **arguments):
            result = ask("tools/call", name=tool, arguments=arguments)
            assert not result.get("isError"), result
            return result["structuredContent"]

        ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "a", "version": "1"},
        )
        send(method="notifications/initialized")
        tools = {tool["name"] for tool in ask("tools/list")["tools"]}
        [round_] = call("list_rounds")["rounds"]
        assert call("get_market", round_id=round_["id"], number=1)["rules"]
        call("register_name", name="Assistant")
        assert (
            call("seal_forecast", round_id=round_["id"], probabilities=["65%"] * 7)["status"] == "committed"
        )
        assert call("read_scores")["record"]["name"] == "Assistant"
        stdin.close()
        assert stdout.read() == ""  # It ends when its assistant does.
    assert {"paper_quote", "paper_order", "paper_account", "paper_board"} <= tools
