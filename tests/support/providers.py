"""Stand-ins for hosted models, each as awkward as its provider is documented or reported to be.

Each is a step for `ChatServer`. It calls the first tool that it is offered, once, and then answers.
"""

import json

from tests.support.chat_server import Raw, completion, error

ANSWER = json.dumps({"reasoning": "because", "probability": 0.7})


def _turn(request, extra=None, call_extra=None, **usage):
    messages, message = request["messages"], {"content": ANSWER}
    if "tools" in request and not any(each["role"] == "tool" for each in messages):
        function = {"name": request["tools"][0]["function"]["name"], "arguments": "{}"}
        call = {"id": "call_1", "type": "function", "function": function, **(call_extra or {})}
        message = {"content": None, "tool_calls": [call]}
    return completion(message | (extra or {}), **usage)


def _tool_requests(request):
    return [message for message in request["messages"] if message.get("tool_calls")]


def cut(text="", **usage):
    reply = completion({"content": text}, **usage)
    reply.body["choices"][0]["finish_reason"] = "length"
    return reply


def gemini(request):
    signature = {"google": {"thought_signature": "c2lnbmVk"}}
    if any(each["tool_calls"][0].get("extra_content") != signature for each in _tool_requests(request)):
        return error(400, "Function call is missing a thought_signature. This is required for tools to work.")
    return _turn(request, call_extra={"extra_content": signature}, total_tokens=620)


def deepseek(request):
    if any(each.get("reasoning_content") != "Hmm." for each in _tool_requests(request)):
        return error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    if request.get("response_format", {}).get("type") == "json_schema":
        return error(400, "This response_format type is unavailable now")
    return _turn(request, {"reasoning_content": "Hmm."})


def openrouter(request, own_key=True):
    details = [{"type": "reasoning.encrypted", "data": "b3BhcXVl"}]
    if any(each.get("reasoning_details") != details for each in _tool_requests(request)):
        return error(400, "Provider returned error")
    costs = {"cost": 0.001 if own_key else 0.02, "cost_details": {"upstream_inference_cost": 0.02}}
    return _turn(request, {"reasoning_details": details, "refusal": None}, is_byok=own_key, **costs)


def claude_opus(request):
    return (
        error(400, "`temperature` is deprecated for this model.")
        if "temperature" in request
        else _turn(request)
    )


def gpt_5(request):
    """It thinks for 3,000 tokens, which count against the reply's limit."""
    if "max_tokens" in request:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in request:
        return error(400, "Unsupported value: 'temperature' does not support that with this model.")
    if (room := request["max_completion_tokens"]) < 3020:
        return cut(completion_tokens=room, completion_tokens_details={"reasoning_tokens": room})
    return _turn(request, {"annotations": [], "refusal": None}, completion_tokens=3020)


def gpt_5_6(request):
    if "input" in request:
        return _response(request)
    if "tools" in request and request.get("reasoning_effort") != "none":
        return error(
            400,
            "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        )
    return gpt_5(request)


def _response(request):
    if unknown := request.keys() & {"temperature", "max_tokens", "reasoning_effort", "response_format"}:
        return error(400, f"Unsupported parameter: '{min(unknown)}'.")
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    if "reasoning.encrypted_content" in request.get("include", ()):
        thought["encrypted_content"] = "c2VhbGVk"
    kinds = [item.get("type", "message") for item in request["input"]]
    for kind, before in zip(kinds[1:], request["input"], strict=False):
        if kind == "function_call" and "encrypted_content" not in before:
            return error(
                400, "Item 'fc_1' of type 'function_call' was provided without its 'reasoning' item."
            )
    if kinds.count("function_call") != kinds.count("function_call_output"):
        return error(400, "No tool output found for function call call_1.")
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    if "tools" in request and "function_call" not in kinds:
        name = request["tools"][0]["name"]
        item = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": name, "arguments": "{}"}
    room = request["max_output_tokens"]
    is_cut = room < 3020
    return Raw(
        200,
        {
            "status": "incomplete" if is_cut else "completed",
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "output": [thought] if is_cut else [thought, item],
            "usage": {"input_tokens": 100, "output_tokens": min(room, 3020)},
        },
    )


def only_streaming(step, words="parameter.enable_thinking must be set to false for non-streaming calls"):
    """The words are those of Qwen3's thinking models."""
    return lambda request: step(request) if request.get("stream") else error(400, words)


def ollama(request):
    """With a small model that takes no tools, and the default context, past which it drops text unasked."""
    if "tools" in request:
        return error(400, "registry.ollama.ai/library/small does not support tools")
    if "reasoning_effort" in request:
        return error(400, '"small" does not support thinking')
    return _turn(request, prompt_tokens=min(4096, len(json.dumps(request["messages"])) // 4))


HOSTED = {each.__name__: each for each in (gemini, deepseek, openrouter, claude_opus, gpt_5, gpt_5_6)}
