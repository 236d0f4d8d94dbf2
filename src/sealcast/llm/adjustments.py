"""What the client changes in a request that an endpoint refuses, and how it tells from the refusal.

Endpoints have no common way to say what they support, and some say it with a 404 or a 500.
"""

import re
from collections.abc import Set
from enum import StrEnum

from sealcast.llm.apis import Request
from sealcast.llm.conversation import Json
from sealcast.llm.transport import Refusal

BAD_REQUEST = (400, 422)
_PLAIN_FIELDS = ("role", "content", "tool_calls", "tool_call_id")
# Qwen's refusal always names enable_thinking, but it may be in Chinese.
_ASKS_FOR_A_STREAM = re.compile(r"(?<!up)(?<!down)stream|enable_thinking")


class Adjustment(StrEnum):
    """The texts go into public reasoning, so they never quote the endpoint."""

    STREAMED = "had the reply streamed, as the endpoint asked"
    NO_STREAM_OPTIONS = "did not ask for a streamed reply's usage, which the endpoint refused"
    RESPONSES_API = "used the Responses API, as the endpoint asked"
    LENGTH_KEY = "sent max_completion_tokens in place of max_tokens"
    NO_TEMPERATURE = "left out temperature, which the endpoint refused"
    NO_EFFORT = "left out reasoning_effort, which the endpoint refused"
    NO_ENCRYPTED_THINKING = "did not ask for encrypted thinking, which the endpoint refused"
    PLAIN_MESSAGES = "sent the model's messages back without their extra fields, which the endpoint refused"
    NO_TOOLS = "offered NO TOOLS, as the endpoint refused them"
    NO_TOOL_CHOICE = "withdrew the tools to get an answer, as the endpoint refused tool_choice"
    NO_SCHEMA = "asked for JSON without a schema, which the endpoint refused"
    NO_JSON_MODE = "asked for JSON in the prompt alone, as the endpoint refused its JSON mode"
    MORE_ROOM = "raised max_reply_tokens, as thinking had used it up"


# These change nothing about the model's answer that its user would want to be warned of.
ROUTINE = {
    Adjustment.STREAMED,
    Adjustment.NO_STREAM_OPTIONS,
    Adjustment.LENGTH_KEY,
    Adjustment.NO_ENCRYPTED_THINKING,
    Adjustment.PLAIN_MESSAGES,
    Adjustment.NO_TOOL_CHOICE,
    Adjustment.NO_SCHEMA,
    Adjustment.NO_JSON_MODE,
}


def adjustment_for(request: Request, refusal: Refusal, made: Set[Adjustment]) -> Adjustment | None:
    """The next one to try, beyond those that were `made` for this request."""
    if refusal.status not in (*BAD_REQUEST, 404, 500, 501):
        return None
    detail, form = refusal.detail.lower(), request.response_format
    extra_fields = {name for message in request.messages for name in message if name not in _PLAIN_FIELDS}
    # Once the endpoint has taken the tools, a refusal that mentions them is about something else.
    has_taken_tools = any(message["role"] == "assistant" for message in request.messages)
    blames_form = refusal.status in BAD_REQUEST or "response_format" in detail
    fits = {
        Adjustment.STREAMED: refusal.status in BAD_REQUEST and _ASKS_FOR_A_STREAM.search(detail),
        Adjustment.NO_STREAM_OPTIONS: Adjustment.STREAMED in made
        and ("stream_options" in detail or "include_usage" in detail),
        Adjustment.RESPONSES_API: "v1/responses" in detail or "responses api" in detail,
        Adjustment.LENGTH_KEY: "max_completion_tokens" in detail,
        Adjustment.NO_TEMPERATURE: request.temperature is not None and "temperature" in detail,
        Adjustment.NO_EFFORT: request.reasoning_effort
        and ("effort" in detail or "support thinking" in detail),
        Adjustment.NO_ENCRYPTED_THINKING: "encrypted" in detail or "'include'" in detail,
        Adjustment.PLAIN_MESSAGES: any(name.lower() in detail for name in extra_fields),
        Adjustment.NO_TOOLS: request.tools and "tool" in detail and not has_taken_tools,
        Adjustment.NO_TOOL_CHOICE: request.tool_choice
        and ("tool_choice" in detail or ("tool" in detail and not form)),
        Adjustment.NO_SCHEMA: form and blames_form,
        Adjustment.NO_JSON_MODE: form and blames_form,
    }
    return next((adjustment for adjustment, does in fits.items() if does and adjustment not in made), None)


def plain(message: Json) -> Json:
    return {name: value for name, value in message.items() if name in _PLAIN_FIELDS}
