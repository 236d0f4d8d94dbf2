"""Asks a chat endpoint, with retries, limits, and fallbacks for what the endpoint doesn't support."""

import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import httpx

from sealcast.llm.conversation import ChatReply, Json, Tool, ToolCall
from sealcast.llm.settings import Budget, ModelError, ModelSettings, ModelUnavailable, read_api_key
from sealcast.support.fetching import TooLarge, TryAgain, fetch, open_client, retried
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.text import encodable, shorten

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

MAX_REPLY_BYTES = MEGABYTE
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0
# Estimates tokens, on the high side, before a request and when the endpoint reports no count.
_CHARACTERS_PER_TOKEN = 3
_TRY_AGAIN = {408, 409, 425, 429, 500, 502, 503, 504, 529}
_BAD_REQUEST = {400, 422}


class _Refusal(Exception):
    """`status` is None when no HTTP answer came."""

    def __init__(self, status: int | None, detail: str, pause: float | None = None) -> None:
        self.status, self.detail, self.pause = status, detail, pause


class _Transport(httpx.BaseTransport):
    """Sends the SDK's requests to the configured endpoint, under our rules for proxies and replies.

    Only a request's path and body are used. The SDK adds headers from OPENAI_* variables, which are meant
    for OpenAI and must not reach another host.
    """

    def __init__(self, settings: ModelSettings, key: str) -> None:
        self._model, self._base = settings.model, httpx.URL(settings.base_url)
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        self._http = open_client(settings.base_url, settings.timeout_seconds, headers)

    def close(self) -> None:
        self._http.close()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        prefix = self._base.path.rstrip("/").removesuffix("/chat/completions")
        url = self._base.copy_with(path=prefix + request.url.path)
        seconds, body = request.extensions["timeout"]["read"], request.read()
        try:
            reply = fetch(
                self._http, "POST", url, limit=MAX_REPLY_BYTES, seconds=seconds, content=body, timeout=seconds
            )
        except TooLarge as limit:
            raise ModelError(f"the reply of {self._model} is over {limit}") from None
        except httpx.TimeoutException:
            raise _Refusal(None, f"no answer within {seconds:.3g} seconds") from None
        except httpx.HTTPError as error:
            raise _Refusal(None, str(error) or type(error).__name__) from None
        text = reply.body.decode(errors="replace")
        if reply.status != 200:
            raise _Refusal(reply.status, text, reply.retry_after)
        try:
            parse_json(text)  # The SDK's own parser has no limit on nesting.
        except ValueError:
            raise _Refusal(None, f"not a chat completion: {text}") from None
        return httpx.Response(200, headers={"Content-Type": "application/json"}, content=text.encode())


class ChatClient:
    """Set `budget` to a new Budget to start the limits afresh, say for each round."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self._key = read_api_key(settings.api_key_env, settings.model)
        # Imported late, since it is slow to import.
        from openai import OpenAI

        # The transport alone knows the real address and key. The SDK takes httpx, though typed for its fork.
        http = cast(Any, httpx.Client(transport=_Transport(settings, self._key), trust_env=False))
        self._sdk = OpenAI(
            base_url="http://endpoint.invalid", api_key="unused", max_retries=0, http_client=http
        )
        self._completions = self._sdk.chat.completions.with_raw_response
        self._unsupported: set[str] = set()
        self.budget = Budget(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._sdk.close()

    def complete(
        self, messages: Sequence[Json], *, tools: Sequence[Tool] = (), schema: Json | None = None
    ) -> ChatReply:
        dropped = set(self._unsupported)

        def attempt() -> ChatReply:
            while True:
                request = self._request(messages, tools, schema, dropped)
                try:
                    return self._send(request)
                except _Refusal as refusal:
                    if feature := _feature_to_drop(request, refusal):
                        dropped.add(feature)
                    elif refusal.status is None or refusal.status in _TRY_AGAIN:
                        raise TryAgain(self._failure(refusal), refusal.pause) from None
                    else:
                        raise self._failure(refusal) from None

        reply = retried(
            attempt,
            self.settings.retries + 1,
            first_pause=_FIRST_PAUSE_SECONDS,
            longest_pause=_LONGEST_PAUSE_SECONDS,
            sleep=lambda seconds: time.sleep(max(0, min(seconds, self.budget.seconds_left()))),
        )
        # Only a success shows that the dropped features were the trouble.
        self._unsupported |= dropped
        return reply

    def _request(
        self, messages: Sequence[Json], tools: Sequence[Tool], schema: Json | None, dropped: set[str]
    ) -> dict[str, Any]:
        length_key = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
        request: dict[str, Any] = {
            "model": self.settings.model,
            "messages": list(messages),
            length_key: self.settings.max_reply_tokens,
        }
        if self.settings.temperature is not None:
            request["temperature"] = self.settings.temperature
        if tools and "tools" not in dropped:
            request["tools"] = [
                {
                    "type": "function",
                    "function": {"name": t.name, "description": t.description, "parameters": t.parameters},
                }
                for t in tools
            ]
        if schema is not None and "json_schema" not in dropped:
            named = {"name": "answer", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        elif schema is not None and "json_object" not in dropped:
            request["response_format"] = {"type": "json_object"}
        return request

    def _send(self, request: Json) -> ChatReply:
        prompt_tokens = len(json.dumps(request)) // _CHARACTERS_PER_TOKEN
        self.budget.check(prompt_tokens)
        seconds = max(0.01, min(self.settings.timeout_seconds, self.budget.seconds_left()))
        # The SDK writes UTF-8, which cannot hold half a surrogate pair from a market's text.
        fields = json.loads(encodable(json.dumps(request, ensure_ascii=False)))
        try:
            response = self._completions.create(**fields, timeout=seconds)
        except _Refusal:
            if self.budget.seconds_left() <= 0:
                self.budget.check()  # Our own time limit cut the request short, so name that.
            raise
        try:
            completion = response.parse()
            reply = _reply_in(completion)
        except (ValueError, LookupError, TypeError, AttributeError):
            # Gateways report a provider's temporary failure with the status 200.
            raise _Refusal(None, f"not a chat completion: {response.text}") from None
        usage = completion.usage
        self.budget.spend(
            int(_reported(usage, "prompt_tokens") or prompt_tokens),
            int(_reported(usage, "completion_tokens") or len(response.content) // _CHARACTERS_PER_TOKEN),
            _reported(usage, "cost"),
        )
        return reply

    def _failure(self, refusal: _Refusal) -> ModelError:
        detail, url = refusal.detail, httpx.URL(self.settings.base_url)
        for secret in (self._key, url.password, *url.params.values()):
            if len(secret) > 3:
                detail = detail.replace(secret, "[hidden]")
        status = f"HTTP {refusal.status}: " if refusal.status else ""
        hint = " (check api_key_env)" if refusal.status in (401, 403) else ""
        kind = ModelError if refusal.status in (*_BAD_REQUEST, 413) else ModelUnavailable
        place = f"{self.settings.model} at {url.netloc.decode()}"
        return kind(f"{place} failed: {status}{shorten(' '.join(detail.split()), 200)}{hint}")


def _feature_to_drop(request: Json, refusal: _Refusal) -> str | None:
    """Endpoints have no common way to say what they support, and some say it with a 404 or a 500."""
    if refusal.status not in (*_BAD_REQUEST, 404, 500, 501):
        return None
    detail = refusal.detail.lower()
    if "max_tokens" in request and "max_completion_tokens" in detail:
        return "max_tokens"
    if "tools" in request and "tool" in detail:
        return "tools"
    if "response_format" in request and (refusal.status in _BAD_REQUEST or "response_format" in detail):
        return str(request["response_format"]["type"])
    return None


def _reply_in(completion: "ChatCompletion") -> ChatReply:
    """The SDK does not validate a reply, so any field may be absent or of another type."""
    message = completion.choices[0].message.to_dict(warnings=False)
    calls = enumerate(cast(Any, message.get("tool_calls")) or ())
    return ChatReply(_text_of(message.get("content")), tuple(_tool_call(*call) for call in calls))


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    return encodable(content or "")


def _tool_call(index: int, call: Any) -> ToolCall:
    arguments = call["function"].get("arguments") or {}
    return ToolCall(
        _text_of(str(call.get("id") or f"call_{index}")),
        _text_of(call["function"]["name"]),
        _text_of(arguments) if isinstance(arguments, str) else json.dumps(arguments),
    )


def _reported(usage: object, key: str) -> float | None:
    value = getattr(usage, key, None)
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else None
