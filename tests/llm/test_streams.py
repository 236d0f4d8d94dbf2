import json

import pytest

from sealcast.llm.client import ChatClient
from sealcast.llm.settings import LimitReached, ModelError, ModelSettings, ModelUnavailable
from sealcast.llm.streams import ChatStream
from tests.support.chat_server import ChatServer, chunk, completion, error, events
from tests.support.providers import only_streaming

HELLO = [{"role": "user", "content": "Hello"}]


def reply_to(*steps, **settings):
    with ChatServer(*steps) as server:
        settings = {"base_url": server.url, "model": "m", "retries": 0} | settings
        with ChatClient(ModelSettings(**settings)) as client:
            return client.complete(HELLO), server.requests


def message_of(*deltas):
    stream = ChatStream()
    stream.feed(events(*(chunk(**delta) for delta in deltas), "[DONE]").body.encode())
    return stream.finish()["choices"][0]["message"]


def call(arguments, name=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


@pytest.mark.parametrize("words", ["Stream must be set to true", "parameter.enable_thinking必须设置为false"])
def test_streams_when_the_endpoint_asks(words):
    reply, requests = reply_to(only_streaming(lambda _: "It will rain.", words))
    assert (reply.text, [each.get("stream") for each in requests]) == ("It will rain.", [None, True])


def test_an_upstream_error_is_no_request_for_a_stream():
    with pytest.raises(ModelError, match="upstream refused"):
        reply_to(error(400, "upstream refused"), "It will rain.")


def test_streams_without_usage_where_that_is_refused():
    def strict(request):
        return error(400, "unknown field stream_options") if "stream_options" in request else "Rain."

    assert reply_to(only_streaming(strict))[0].text == "Rain."


def test_a_whole_reply_to_a_request_for_a_stream_is_read():
    whole = completion({"content": "Rain."})
    whole.body = json.dumps(whole.body)
    assert reply_to(only_streaming(lambda _: whole))[0].text == "Rain."


@pytest.mark.parametrize("ending", ["\n\n", "\r\n\r\n", "\nid: 7\n\n\n"])
def test_events_may_be_cut_at_any_byte(ending):
    on_two_lines = '{"choices":\ndata:[{"delta": {"content": "é\u2028"}}]}'
    halves = chunk(content="\ud83c"), chunk(content="\udf27"), chunk("stop")
    stream = ChatStream()
    for byte in events(on_two_lines, *halves, ending=ending).body.rstrip().encode():
        stream.feed(bytes([byte]))
    assert stream.finish()["choices"] == [{"message": {"content": "é\u2028🌧"}, "finish_reason": "stop"}]


@pytest.mark.parametrize(
    "deltas",
    [
        [call("[", "f", index=0), call("{", "g", index=1), call("]", index=0), call("}", index=1)],
        [call("[]", "f", index=0, id="a"), call("{", "g", index=0, id="b"), call("}", "g", index=0, id="b")],
        [call("[", "f", id="a"), call("]"), call("{}", "g", id="b")],
        [call("[]", "f", id=""), call("{}", "g", id="")],
    ],
    ids=["interleaved", "one index for all", "no index", "neither index nor id"],
)
def test_tool_calls_in_pieces_are_told_apart(deltas):
    functions = [each["function"] for each in message_of(*deltas)["tool_calls"]]
    assert functions == [{"name": "f", "arguments": "[]"}, {"name": "g", "arguments": "{}"}]


def test_thinking_in_pieces_keeps_its_signatures():
    text = {"type": "reasoning.text", "index": 0, "format": "v1"}
    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in ("AA", "BB")]
    pieces = [text | {"text": "Hm", "signature": ""}, text | {"text": "m."}, text | {"signature": "c2ln"}]
    late_signature = {"tool_calls": [{"extra_content": {"google": {"thought_signature": "c2ln"}}}]}

    thoughts = [{"reasoning_details": [piece]} for piece in pieces + sealed]
    message = message_of(*thoughts, call("{}", "f", index=0), late_signature)

    assert message["reasoning_details"] == [text | {"text": "Hmm.", "signature": "c2ln"}, *sealed]
    assert message["tool_calls"] == [call("{}", "f")["tool_calls"][0] | late_signature["tool_calls"][0]]


def test_a_response_that_does_not_repeat_its_items_is_read():
    item = {"type": "message", "content": [{"type": "output_text", "text": "Rain."}]}
    done = {"type": "response.output_item.done", "item": item}
    stream = events(done, {"type": "response.completed", "response": {"output": []}})
    assert reply_to(stream, api="responses")[0].text == "Rain."


@pytest.mark.parametrize(
    ("api", "data", "words"),
    [
        ("chat", [chunk(content='{"p": 1}')], "stopped before its end"),
        ("chat", ["[DONE]"], "stopped before its end"),
        ("chat", [chunk(content="So"), {"error": {"message": "overloaded"}}, "[DONE]"], "overloaded"),
        ("chat", ["[" * 500_000], "malformed"),
        ("chat", [chunk(content="So"), chunk("stop", content=[{"text": "no"}])], "malformed"),
        ("chat", [{"choices": [7]}], "malformed"),
        ("responses", [{"type": "response.created", "response": {}}], "stopped before its end"),
        ("responses", [{"type": "error", "message": "overloaded"}], "overloaded"),
        ("responses", [{"type": "response.failed", "response": {"error": {"code": "busy"}}}], "busy"),
    ],
    ids=range(9),
)
def test_a_broken_stream_is_a_failure(api, data, words):
    with pytest.raises(ModelUnavailable, match=words):
        reply_to(events(*data), api=api)


def test_the_limit_is_on_the_reply_and_not_on_its_wrapping():
    wrapped = chunk(content="x") | {"obfuscation": "z" * 10_000}
    assert reply_to(events(*[wrapped] * 200, "[DONE]"))[0].text == "x" * 200
    with pytest.raises(ModelError, match="1 MB"):
        reply_to(events(*[chunk(content="x" * 10_000)] * 200, "[DONE]"))


def test_an_endless_stream_meets_the_time_limit():
    endless = events(*[chunk(content="x")] * 100)
    endless.drip = 0.02
    with pytest.raises(LimitReached):
        reply_to(endless, max_seconds=0.2)
