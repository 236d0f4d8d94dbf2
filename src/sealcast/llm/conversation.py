"""Gets one checked JSON answer out of a model: runs its tool calls and has it repair bad replies."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from sealcast.errors import SealcastError
from sealcast.llm.settings import ModelError
from sealcast.support.text import shorten

MAX_TOOL_RESULT = 8_000
_MAX_OBJECT_STARTS = 200
_MAX_BRACKETS = 10_000

Json = Mapping[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Tool:
    """`function` takes the model's arguments as one dict. It raises ValueError to refuse them."""

    name: str
    description: str
    parameters: Json
    function: Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class ChatReply:
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    message: Json | None = None  # the whole of it, to send back
    is_cut: bool = False  # by the limit on its length


class ChatModel(Protocol):
    def complete(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Tool] = (),
        schema: Json | None = None,
        may_call: bool = True,
    ) -> ChatReply: ...


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    text: str
    repairs: int
    # Each has the call's `name`, `arguments` and `result`, as text.
    tool_calls: list[dict[str, str]]


class UnusableAnswer(ModelError):
    def __init__(self, message: str, tool_calls: list[dict[str, str]]) -> None:
        super().__init__(message)
        self.tool_calls = tool_calls


def ask(
    model: ChatModel,
    system: str,
    question: str,
    *,
    schema: Json,
    parse: Callable[[dict[str, Any]], T],
    tools: Sequence[Tool] = (),
    max_tool_calls: int = 8,
    max_repairs: int = 2,
) -> Answer[T]:
    """`parse` checks the reply's JSON object. The model is shown its ValueError, and tries again."""
    messages, form = opening_messages(system, question, schema), _form(schema)
    # The list never changes within a conversation, since some models bind their thinking to it.
    tools = tools if max_tool_calls else ()
    calls: list[dict[str, str]] = []
    repairs = 0
    while True:
        may_call = bool(tools) and len(calls) < max_tool_calls and not repairs
        # Many endpoints can't call a tool while their output is held to a schema.
        reply = model.complete(messages, tools=tools, schema=None if may_call else schema, may_call=may_call)
        if may_call and reply.tool_calls:
            messages.append(reply.message or {})
            for call in reply.tool_calls:
                # Every call needs a result, even one past the limit.
                result = "error: no more tool calls are allowed; answer now"
                if len(calls) < max_tool_calls:
                    result = _run_tool(call, tools)
                    calls.append({"name": call.name, "arguments": call.arguments, "result": result})
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            continue
        try:
            return Answer(parse(json_object_in(reply.text)), reply.text, repairs, calls)
        except (ValueError, KeyError, TypeError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else shorten(str(error), 300)
        if reply.tool_calls:
            problem = "no more tool calls are allowed"
        if reply.is_cut:
            problem = "the reply was cut at its limit (max_reply_tokens), so it must be shorter"
        if repairs == max_repairs:
            raise UnusableAnswer(f"no usable answer in {repairs + 1} tries: {problem}", calls)
        repairs += 1
        messages.append(_without_calls(reply))
        messages.append({"role": "user", "content": f"That can't be used: {problem}. {form}"})


def opening_messages(system: str, question: str, schema: Json) -> list[Json]:
    return [
        {"role": "system", "content": f"{system}\n\n{_form(schema)}"},
        {"role": "user", "content": question},
    ]


def _form(schema: Json) -> str:
    """The prompt repeats the schema because some endpoints accept response_format and ignore it."""
    return f"Give your final answer as one JSON object that fits this schema: {json.dumps(schema)}"


def json_object_in(text: str) -> dict[str, Any]:
    """The last JSON object, whatever thinking, prose or code fences surround it."""
    text = text.rpartition("</think>")[2]
    _refuse_deep_nesting(text)
    decoder = json.JSONDecoder(strict=False)
    opening = re.compile(r'\{\s*["}]')
    found: dict[str, Any] | None = None
    position = 0
    for _ in range(_MAX_OBJECT_STARTS):
        if not (match := opening.search(text, position)):
            break
        try:
            found, position = decoder.raw_decode(text, match.start())
        except json.JSONDecodeError as error:
            # The last object is broken. Neither an earlier one nor one nested in it is the answer.
            found, position = None, max(error.pos, match.start() + 1)
        except (ValueError, RecursionError):
            raise ValueError("the JSON is nested too deeply or holds a number that is too long") from None
    if found is None:
        raise ValueError("the reply holds no complete JSON object")
    return found


def _refuse_deep_nesting(text: str) -> None:
    """Only Python's parser can find JSON inside prose, and deep nesting crashes it (see `parse_json`)."""
    if text.count("[") + text.count("{") > _MAX_BRACKETS:
        raise ValueError(f"the JSON holds more than {_MAX_BRACKETS:,} lists and objects")


def _without_calls(reply: ChatReply) -> Json:
    """A reply that is to be repaired. Endpoints refuse an empty message, and a call with no result."""
    kept = {name: value for name, value in (reply.message or {}).items() if name != "tool_calls"}
    content = (reply.text and kept.get("content")) or reply.text or "(nothing)"
    return kept | {"role": "assistant", "content": content}


def _run_tool(call: ToolCall, tools: Sequence[Tool]) -> str:
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool is None:
        return f"error: there is no such tool; use {', '.join(tool.name for tool in tools)}"
    try:
        result = tool.function(json_object_in(call.arguments.strip() or "{}"))
    except KeyError as error:
        result = f"error: {error} is missing"
    except (ValueError, TypeError, SealcastError) as error:
        result = f"error: {error}"
    return shorten(result if isinstance(result, str) else json.dumps(result, default=str), MAX_TOOL_RESULT)
