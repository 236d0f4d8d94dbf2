"""The LLM agent and `agent check` against stand-ins for the providers that people use."""

import json
import re
from functools import partial
from pathlib import Path

import pytest

from sealcast.agents.forecasters.loading import load_forecasters
from sealcast.agents.forecasters.observation import Observation
from sealcast.errors import BadInput
from sealcast.llm.adjustments import Adjustment
from tests.support import providers
from tests.support.agent_kit import CUTOFF, down, past_markets
from tests.support.chat_server import ChatServer, completion, error, tool_call
from tests.support.cli import sealcast
from tests.support.providers import ANSWER, HOSTED, cut

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "agents" / "models.toml"


def table(name, url, settings=""):
    return f'[models.{name}]\nbase_url = "{url}"\nmodel = "m"\nretries = 0\n{settings}\n'


@pytest.fixture
def run(tmp_path):
    """Forecasts two markets. Gives the forecast, its sealed reasoning, and the requests that were made."""

    def forecast(*steps, settings=""):
        with ChatServer(*steps) as chat:
            (tmp_path / "models.toml").write_text(table("one", chat.url, f"parallel = 1\n{settings}"))
            [model] = load_forecasters(str(tmp_path / "models.toml"))
            answer = model.forecast(Observation.of(past_markets((0.2, 0.3)), CUTOFF, live=True), 60)
        return answer, json.loads(answer.reasoning), chat.requests

    return forecast


@pytest.mark.parametrize("provider", HOSTED)
def test_each_provider_answers_every_market_with_its_tools(run, provider):
    forecast, sealed, _ = run(HOSTED[provider], settings='temperature = 0.2\nreasoning_effort = "low"')

    assert (forecast.basis_points, forecast.fallbacks) == ((7000, 7000), ())
    assert [len(market["tool_calls"]) for market in sealed["markets"]] == [1, 1]
    assert (sealed["tools"], sealed["reasoning_effort"]) == (["market_details", "price_history"], "low")
    assert sealed["temperature"] == (None if provider in ("claude_opus", "gpt_5", "gpt_5_6") else 0.2)


@pytest.mark.parametrize("provider", HOSTED)
def test_an_endpoint_that_only_streams_has_the_same_conversation_at_the_same_cost(run, provider):
    whole, _, asked = run(HOSTED[provider])
    forecast, sealed, requests = run(providers.only_streaming(HOSTED[provider]))

    assert (forecast.basis_points, forecast.usage) == ((7000, 7000), whole.usage)
    assert Adjustment.STREAMED in sealed["adjustments"]
    assert [{k: v for k, v in each.items() if "stream" not in k} for each in requests[1:]] == asked


def test_a_refused_parameter_is_learnt_once_and_recorded(run, caplog):
    _, sealed, requests = run(providers.claude_opus, settings="temperature = 0")

    assert ["temperature" in request for request in requests] == [True, False, False, False, False]
    assert sealed["adjustments"] == [Adjustment.NO_TEMPERATURE]
    assert caplog.messages == ["m: left out temperature, which the endpoint refused"]


@pytest.mark.parametrize(
    ("settings", "tools"), [("max_tool_calls = 0", []), ("show_price = false", ["market_details"])]
)
def test_only_the_tools_that_were_offered_are_sealed(run, settings, tools):
    _, sealed, requests = run(lambda request: ANSWER, settings=settings)

    assert sealed["tools"] == [tool["function"]["name"] for tool in requests[0].get("tools", [])] == tools


def test_lost_tools_are_said_aloud_and_in_the_reasoning(run, caplog):
    forecast, sealed, _ = run(providers.ollama, settings='reasoning_effort = "high"')

    assert (forecast.fallbacks, sealed["tools"], sealed["reasoning_effort"]) == ((), [], None)
    assert "m: offered NO TOOLS, as the endpoint refused them" in caplog.messages


def test_a_refusal_after_a_tool_call_does_not_take_the_tools_away(run):
    steps = [tool_call("market_details"), error(400, "bad tool result"), providers.deepseek]
    forecast, sealed, requests = run(*steps)

    assert [index for index, _ in forecast.fallbacks] == [0]
    assert all("tools" in request for request in requests) and sealed["adjustments"] == []


@pytest.mark.parametrize("first", [tool_call("market_details"), "I'd say 70%"])
def test_the_tool_list_stays_the_same_once_no_more_calls_are_allowed(run, first):
    def bound(request):
        if len(request["messages"]) == 2:
            return first
        if len(request.get("tools", ())) != 2:
            return error(400, "A `thinking` block is bound to a different conversation.")
        return ANSWER if request["tool_choice"] == "none" else first

    forecast, sealed, _ = run(bound, settings="max_tool_calls = 1")
    assert (forecast.fallbacks, sealed["adjustments"]) == ((), [])


def test_an_endpoint_with_no_tool_choice_has_the_tools_withdrawn_for_the_answer_alone(run):
    def old(request):
        return (
            error(400, "unknown field: tool_choice")
            if "tool_choice" in request
            else providers.gemini(request)
        )

    forecast, sealed, _ = run(old, settings="max_tool_calls = 1")
    assert (forecast.fallbacks, sealed["adjustments"]) == ((), [Adjustment.NO_TOOL_CHOICE])
    assert [len(market["tool_calls"]) for market in sealed["markets"]] == [1, 1]


def test_calls_past_the_limit_go_back_whole_each_with_a_result(run):
    calls = [{"id": name, "function": {"name": "market_details"}, "mark": name} for name in "ab"]
    _, _, requests = run(completion({"tool_calls": calls}), ANSWER, settings="max_tool_calls = 1")

    asked, first, second = requests[1]["messages"][2:]
    assert [call["mark"] for call in asked["tool_calls"]] == ["a", "b"]
    assert (first["tool_call_id"], second["content"][:14]) == ("a", "error: no more")


def test_a_reply_to_be_repaired_goes_back_whole_unless_its_own_fields_are_refused(run):
    def fussy(request):
        if any("reasoning" in message for message in request["messages"]):
            return error(400, "'messages.2': property 'reasoning' is unsupported")
        return completion({"content": ANSWER if len(request["messages"]) > 2 else "70%", "reasoning": "Hmm."})

    forecast, _, requests = run(fussy, settings="tools = []")

    assert requests[1]["messages"][2] == {"role": "assistant", "content": "70%", "reasoning": "Hmm."}
    assert forecast.fallbacks == ()


def test_the_responses_api_takes_the_schema_the_effort_and_extra_fields(run):
    settings = (
        'api = "responses"\ntools = []\nreasoning_effort = "high"\nextra_body = { service_tier = "flex" }'
    )
    forecast, _, requests = run(providers.gpt_5_6, settings=settings)

    last = requests[-1]
    assert (last["reasoning"], last["service_tier"], last["store"]) == ({"effort": "high"}, "flex", False)
    assert last["text"]["format"]["schema"]["required"] == ["reasoning", "probability"]
    assert forecast.usage["tokens"] == 3 * 100 + 2048 + 2 * 3020


def test_a_config_that_insists_on_chat_fails_rather_than_lose_its_tools(run):
    forecast, _, _ = run(providers.gpt_5_6, settings='api = "chat"')
    assert 'set api = "responses"' in forecast.fallbacks[0][1]
    forecast, sealed, _ = run(providers.gpt_5_6, settings='api = "chat"\nreasoning_effort = "none"')
    assert (forecast.fallbacks, len(sealed["markets"][0]["tool_calls"])) == ((), 1)


@pytest.mark.parametrize(
    ("step", "settings", "words", "asked"),
    [
        (providers.gpt_5, "max_reply_tokens = 500", "thinking, at 500 tokens: raise max_reply_tokens", 4),
        (lambda request: cut(completion_tokens=request["max_tokens"]), "", "at 32,768 tokens", 6),
        (providers.gpt_5, "max_tokens = 9000", "With more room, m would pass its limit", 4),
        (cut("<think>Hmm", prompt_tokens=3000, completion_tokens=1096), "", "OLLAMA_CONTEXT_LENGTH", 2),
        (cut("It will rain and rain and"), "max_repairs = 1", "the reply was cut at its limit", 4),
    ],
)
def test_a_cut_reply_is_named_with_its_remedy(run, step, settings, words, asked):
    forecast, _, requests = run(step, settings=settings)
    assert words in forecast.fallbacks[0][1]
    assert len(requests) == asked


def test_a_conversation_that_the_endpoint_shortened_is_a_warning(run, caplog):
    run(providers.ollama, settings=f'tools = []\ninstructions = "{"Think. " * 2000}"')
    assert not caplog.messages
    run(providers.ollama, settings=f'tools = []\ninstructions = "{"Think. " * 5000}"')
    assert "OLLAMA_CONTEXT_LENGTH" in caplog.text


@pytest.mark.parametrize(("own_key", "cost"), [(True, 0.084), (False, 0.08)])
def test_openrouters_whole_cost_is_counted_once(run, own_key, cost):
    assert run(partial(providers.openrouter, own_key=own_key))[0].usage["cost"] == cost


def test_geminis_thinking_counts_as_tokens(run):
    assert run(providers.gemini)[0].usage["tokens"] == 4 * 620


@pytest.mark.parametrize("body", ["{ max_tokens = 5 }", "{ when = 2026-01-01 }", "{ top_p = nan }", "5"])
def test_extra_fields_that_cannot_be_sent_are_refused(run, body):
    with pytest.raises(BadInput, match="extra_body"):
        run(ANSWER, settings=f"extra_body = {body}")


def test_check_passes_the_example_config_on_each_provider(tmp_path, monkeypatch):
    for variable in re.findall(r'api_key_env = "(\w+)"', EXAMPLE.read_text()):
        monkeypatch.setenv(variable, "a-key")
    uncommented = re.sub(
        r"^# (\[models\.|\w+ = )", r"\1", EXAMPLE.read_text().partition("# [search]")[0], flags=re.M
    )

    def route(request):
        return next((step for name, step in steps.items() if name in request["model"]), providers.deepseek)(
            request
        )

    steps = {"/": providers.openrouter, "gpt": providers.gpt_5_6, "gemini": providers.gemini}
    with ChatServer(route) as chat:
        (tmp_path / "models.toml").write_text(
            re.sub(r'base_url = ".*?"', f'base_url = "{chat.url}"', uncommented)
        )
        result = sealcast("agent", "check", tmp_path / "models.toml", "--json")

    assert result.code == 0, result.out
    assert [model["tools_called"] for model in result.json["models"]] == [["market_details"]] * 5


def test_check_names_each_models_fault_and_exits_1(tmp_path):
    with ChatServer(providers.ollama) as small, ChatServer(ANSWER) as lazy, down() as nowhere:
        config = [
            table("small", small.url),
            table("keyless", lazy.url, 'api_key_env = "UNSET_MODEL_KEY"'),
            table("unpriced", lazy.url, "max_cost = 1"),
            table("down", nowhere),
            table("searching", lazy.url, 'tools = ["web_search"]'),
            table("lazy", lazy.url),
            f'[defaults]\ntools = ["market_details"]\n[search]\nprovider = "searxng"\nurl = "{nowhere}"',
        ]
        (path := tmp_path / "models.toml").write_text("".join(config))
        result, one = sealcast("agent", "check", path, "--json"), sealcast("agent", "check", f"{path}:lazy")

    assert result.code == 1
    expected = ["refuses tools", "set UNSET_MODEL_KEY", "set input_price", "failed", "the search failed"]
    for model, words in zip(result.json["models"], expected, strict=False):
        assert not model["passed"] and words in model["problems"][0]
    assert one.code == 0 and "lazy (m): passed" in one.out and "Warning: it called no tool" in one.out
