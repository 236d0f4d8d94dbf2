"""The two request formats: chat completions, and the Responses API.

A conversation is always kept as chat messages. A reply is not validated, so any field may be absent or of
another type, and reading one may raise any of `MALFORMED`.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sealcast.llm.conversation import ChatReply, Json, Tool, ToolCall
from sealcast.support.text import encodable

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
# Where an assistant message keeps the items that the Responses API gave for it.
_ITEMS = "response_items"


@dataclass(frozen=True)
class Request:
    """One request, in neither format. What is None or empty is left out."""

    model: str
    messages: Sequence[Json]
    reply_tokens: int
    temperature: float | None
    reasoning_effort: str | None
    tools: Sequence[Tool]
    tool_choice: str | None
    response_format: Json | None


@dataclass(frozen=True)
class Usage:
    """As the endpoint reports it. A count is 0 if it reports none."""

    prompt_tokens: int
    reply_tokens: int  # thinking included
    has_thought: bool
    cost: float | None


def chat_request(request: Request, length_key: str) -> dict[str, Any]:
    return _without_empty(
        model=request.model,
        messages=[{k: v for k, v in message.items() if k != _ITEMS} for message in request.messages],
        **{length_key: request.reply_tokens},
        temperature=request.temperature,
        reasoning_effort=request.reasoning_effort,
        tools=[{"type": "function", "function": _described(tool)} for tool in request.tools],
        tool_choice=request.tool_choice,
        response_format=request.response_format,
    )


def chat_reply(document: Any) -> ChatReply:
    """Its message keeps every field, since providers want their own back: signatures, thinking and more."""
    choice = document["choices"][0]
    given, calls, listed = choice["message"], [], []
    for index, each in enumerate(given.get("tool_calls") or ()):
        calls.append(call := _tool_call(each.get("id") or f"call_{index}", each["function"]))
        listed.append(each | _as_chat_call(call))
    text = _text_of(given.get("content"))
    message = _without_empty(**given | {"role": "assistant", "tool_calls": listed})
    message.setdefault("content", "")
    return ChatReply(text, tuple(calls), message, is_cut=choice.get("finish_reason") == "length")


def responses_request(request: Request, *, encrypted_thinking: bool) -> dict[str, Any]:
    """Nothing is stored with the provider, so each request carries the thinking so far, encrypted."""
    form = request.response_format
    return _without_empty(
        model=request.model,
        input=[item for message in request.messages for item in _as_items(message)],
        max_output_tokens=request.reply_tokens,
        temperature=request.temperature,
        reasoning=request.reasoning_effort and {"effort": request.reasoning_effort},
        # Here tools are strict by default, which would make every optional argument required.
        tools=[{"type": "function", "strict": False, **_described(tool)} for tool in request.tools],
        tool_choice=request.tool_choice,
        text=form and {"format": {"type": form["type"], **form.get("json_schema", {})}},
        store=False,
        include=["reasoning.encrypted_content"] if encrypted_thinking else None,
    )


def responses_reply(document: Any) -> ChatReply:
    if document.get("error"):
        raise ValueError("the response failed")
    items = list(document["output"])
    text = "".join(_text_of(item["content"]) for item in items if item["type"] == "message")
    calls = tuple(_tool_call(item["call_id"], item) for item in items if item["type"] == "function_call")
    message = {
        "role": "assistant",
        "content": text,
        "tool_calls": [*map(_as_chat_call, calls)],
        _ITEMS: items,
    }
    is_cut = (document.get("incomplete_details") or {}).get("reason") == "max_output_tokens"
    return ChatReply(text, calls, _without_empty(**message), is_cut=is_cut)


def usage_of(document: Any) -> Usage:
    """For a reply in either format."""

    def reported(*path: str) -> float | None:
        value = document.get("usage")
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, int | float) and 0 <= value < 1e12 else None

    prompt = int(reported("prompt_tokens") or reported("input_tokens") or 0)
    reply = int(reported("completion_tokens") or reported("output_tokens") or 0)
    # Gemini counts its thinking only in the total.
    whole_reply = max(reply, int(reported("total_tokens") or 0) - prompt) if prompt else reply
    details = ("completion_tokens_details", "output_tokens_details")
    has_thought = whole_reply > reply or any(reported(key, "reasoning_tokens") for key in details)

    # With the user's own provider key, OpenRouter's `cost` is only its fee. Otherwise it includes the rest.
    cost, upstream = reported("cost"), reported("cost_details", "upstream_inference_cost")
    if upstream and (reported("is_byok") or upstream > (cost or 0)):
        cost = (cost or 0) + upstream
    return Usage(prompt, whole_reply, has_thought, cost)


def _as_items(message: Json) -> Iterator[Json]:
    # A call goes back only with its result, and thinking only with what came of it.
    items = [
        item for item in message.get(_ITEMS, ()) if "tool_calls" in message or item["type"] != "function_call"
    ]
    if any(item["type"] != "reasoning" for item in items):
        yield from items
    elif message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": message["content"],
        }
    else:
        if text := _text_of(message.get("content")):
            yield {"role": message["role"], "content": text}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _described(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def _tool_call(call_id: object, function: Any) -> ToolCall:
    arguments = function.get("arguments") or {}
    written = _text_of(arguments) if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(_text_of(str(call_id)), _text_of(function["name"]), written)


def _as_chat_call(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    return encodable(content or "")


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, [])}
