import pytest

from sealcast.errors import BadInput
from sealcast.llm.client import ChatClient
from sealcast.llm.conversation import Tool, UnusableAnswer, ask, json_object_in
from sealcast.llm.settings import LimitReached, ModelError, ModelSettings, ModelUnavailable
from tests.support.chat_server import ChatServer, Raw, completion, error, tool_call

SCHEMA = {"type": "object", "properties": {"p": {"type": "number"}}, "required": ["p"]}
DOUBLE = Tool("double", "Doubles n.", {"type": "object"}, lambda arguments: 2 * arguments["n"])


def probability(answer):
    if not 0 <= answer["p"] <= 1:
        raise ValueError("p must be from 0 to 1")
    return answer["p"]


def client_of(server, **settings):
    return ChatClient(ModelSettings(**{"base_url": server.url, "model": "stand-in"} | settings))


def question(client, **options):
    return ask(client, "Forecast.", "Rain?", schema=SCHEMA, parse=probability, **options)


def test_asks_with_the_schema_and_the_key(monkeypatch):
    monkeypatch.setenv("STAND_IN_KEY", "secret-key")
    with ChatServer({"p": 0.3}) as server, client_of(server, api_key_env="STAND_IN_KEY") as client:
        assert question(client).value == 0.3
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert server.headers[0]["Authorization"] == "Bearer secret-key"
    assert client.budget.tokens == 120


def test_an_echoed_key_stays_out_of_the_error(monkeypatch):
    monkeypatch.setenv("STAND_IN_KEY", "secret-key")
    with ChatServer(error(401, "bad key secret-key")) as server, pytest.raises(ModelUnavailable) as failure:
        question(client_of(server, api_key_env="STAND_IN_KEY"))
    assert "bad key [hidden]" in str(failure.value)
    assert len(server.requests) == 1


def test_openais_own_variables_are_never_used(monkeypatch):
    with ChatServer({"p": 1}) as server, ChatServer({"p": 0}) as other:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "private")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private")
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("HTTP_PROXY", other.url)
        assert question(client_of(server)).value == 1
    assert "private" not in str(server.headers) and "Authorization" not in server.headers[0]
    assert other.requests == []


def test_a_redirect_is_not_followed():
    with ChatServer({"p": 0}) as other:
        moved = Raw(307, headers={"Location": f"{other.url}/chat/completions"})
        with ChatServer(moved) as server, pytest.raises(ModelUnavailable, match="HTTP 307"):
            question(client_of(server))
    assert other.requests == []


@pytest.mark.parametrize("ending", ["/", "/chat/completions", "?api-version=1"])
def test_spellings_of_the_address(ending):
    with ChatServer({"p": 1}) as server:
        assert question(client_of(server, base_url=server.url + ending)).value == 1


@pytest.mark.parametrize(
    "reply",
    [Raw(status, "[" * 500_000) for status in (200, 503)]
    + [Raw(200, body) for body in ("[]", "7", "null", {"error": "busy"}, {"choices": [{"message": 1}]})],
)
def test_what_is_no_completion_is_a_failure(reply):
    with ChatServer(reply) as server, pytest.raises(ModelUnavailable):
        question(client_of(server, retries=0))


def test_replies_that_bend_the_format_are_read():
    call = {"function": {"name": "double", "arguments": {"n": 4}}}
    parts = [{"type": "text", "text": '\ud83d {"p": '}, {"type": "text", "text": "1}"}]
    with ChatServer(completion({"tool_calls": [call]}), completion({"content": parts})) as server:
        answer = ask(client_of(server), "\ud83d", "Rain?", schema=SCHEMA, parse=probability, tools=[DOUBLE])
    assert (answer.value, answer.tool_calls[0]["result"]) == (1, "8")


def test_repairs_then_gives_up():
    with ChatServer("Likely!", {"p": 30}, {"p": 0.3}, {"q": 1}) as server, client_of(server) as client:
        answer = question(client)
        assert (answer.value, answer.repairs) == (0.3, 2)
        assert "p must be from 0 to 1" in server.requests[2]["messages"][-1]["content"]
        with pytest.raises(UnusableAnswer, match="3 tries: 'p' is missing"):
            question(client)


def test_falls_back_from_unsupported_features_and_remembers():
    def plain(request):
        if "max_tokens" in request:
            return error(400, "use max_completion_tokens instead")
        if "tools" in request:
            return error(400, "this model does not support tools")
        return error(400, "unknown field") if "response_format" in request else {"p": 1}

    with ChatServer(plain) as server, client_of(server) as client:
        assert question(client, tools=[DOUBLE]).value == question(client).value == 1
        learnt = len(server.requests)
        question(client)
    assert len(server.requests) == learnt + 1


def test_runs_tools_up_to_the_limit():
    calls = [tool_call("double", n=4), tool_call("double"), tool_call("triple", n=1)]
    with ChatServer(*calls, {"p": 0.8}) as server, client_of(server) as client:
        answer = question(client, tools=[DOUBLE], max_tool_calls=3)
    results = [call["result"] for call in answer.tool_calls]
    assert results == ["8", "error: 'n' is missing", "error: there is no such tool; use double"]
    assert server.requests[1]["messages"][-1] == {"role": "tool", "tool_call_id": "call_1", "content": "8"}
    assert [request.get("tool_choice") for request in server.requests] == [None, None, None, "none"]


def test_retries_passing_failures_but_not_for_ever(monkeypatch):
    monkeypatch.setattr("sealcast.llm.client._FIRST_PAUSE_SECONDS", 0)
    steps = [error(429, "slow down"), Raw(200, "<html>"), {"p": 0.5}, error(503, "down")]
    with ChatServer(*steps) as server, client_of(server, retries=2) as client:
        assert question(client).value == 0.5
        with pytest.raises(ModelUnavailable, match="HTTP 503"):
            question(client)
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("settings", "usage", "answered"),
    [
        ({"max_tokens": 400, "max_reply_tokens": 20}, {}, 2),
        ({"max_cost": 0.5, "max_reply_tokens": 20, "output_price": 10_000}, {}, 2),
        ({"max_cost": 1}, {"cost": 0.3}, 3),
        ({"max_cost": 1}, {}, 1),
    ],
)
def test_stops_before_passing_a_limit(settings, usage, answered):
    with ChatServer(completion({"content": '{"p": 1}'}, **usage)) as server:
        client = client_of(server, **settings)
        for _ in range(answered):
            question(client)
        with pytest.raises(LimitReached):
            question(client)
    assert len(server.requests) == answered


def test_a_dripping_reply_meets_the_time_limit():
    with ChatServer(Raw(200, " " * 10_000, drip=0.02)) as server, pytest.raises(LimitReached):
        question(client_of(server, max_seconds=0.3))


def test_a_huge_reply_is_refused():
    with ChatServer("x" * 2_000_000) as server, pytest.raises(ModelError, match="1 MB"):
        question(client_of(server))


@pytest.mark.parametrize(
    "text",
    ['```json\n{"p": 1}\n```', '<think>{"p": 0}</think>{"p": 1}', 'Not {this}, {"p": 0} but {"p": 1}.'],
)
def test_finds_the_answer_in_prose(text):
    assert json_object_in(text) == {"p": 1}


@pytest.mark.parametrize(
    "text", ["", '{"a": {"p": 1}, "b": ', '{"p": 0} no: {"p": 0.', '{"a":' * 100_000], ids=range(4)
)
def test_a_cut_reply_is_no_answer(text):
    with pytest.raises(ValueError, match="JSON"):
        json_object_in(text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"api_key": "sk-secret"}, "api_key_env"),
        ({"api_key_env": "sk-secret"}, "name of an environment variable"),
        ({"base_url": "localhost"}, "base_url must be"),
        ({"max_cost": float("nan")}, "max_cost must be"),
        ({"retries": 1.5}, "whole number"),
        ({"modle": "x"}, "no key modle; did you mean model"),
        ({"max_tokens": True}, "whole number"),
    ],
)
def test_bad_settings_are_named(change, message):
    with pytest.raises(BadInput, match=message) as failure:
        ModelSettings.from_table({"base_url": "http://127.0.0.1/v1", "model": "m", **change}, "models.toml")
    assert "sk-secret" not in str(failure.value)
