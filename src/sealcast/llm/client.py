"""POST /chat/completions, with retries, limits, and fallbacks for what an endpoint doesn't support."""

import json
import time
from collections.abc import Sequence
from typing import Any, Self

import httpx

from sealcast.errors import BadInput
from sealcast.llm.conversation import Json, Reply, Tool, ToolCall
from sealcast.llm.settings import Budget, ModelError, ModelSettings, ModelUnavailable, read_api_key
from sealcast.support.fetching import TooLarge, fetch, open_client
from sealcast.support.files import MEGABYTE, parse_json
from sealcast.support.text import encodable, shorten

MAX_REPLY_BYTES = MEGABYTE
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0
# A low guess, used before a request and when the endpoint counts nothing.
_CHARACTERS_PER_TOKEN = 3
_TRY_AGAIN = {408, 409, 425, 429, 500, 502, 503, 504, 529}
_BAD_REQUEST = {400, 422}


class _Refusal(Exception):
    """`status` is None when no HTTP answer came."""

    def __init__(self, status: int | None, detail: str, pause: float | None = None) -> None:
        self.status, self.detail, self.pause = status, detail, pause


class ChatClient:
    """Set `budget` to a new Budget to start the limits afresh, say for each round."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.budget = Budget(settings)
        self._key = read_api_key(settings.api_key_env, settings.model)
        try:
            base = httpx.URL(settings.base_url)
        except httpx.InvalidURL:
            raise BadInput(f"the base_url of {settings.model} is not a web address") from None
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self._url = base.copy_with(path=f"{path}/chat/completions")
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        self._http = open_client(settings.base_url, settings.timeout_seconds, headers)
        self._unsupported: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def complete(
        self, messages: Sequence[Json], *, tools: Sequence[Tool] = (), schema: Json | None = None
    ) -> Reply:
        failures = 0
        dropped = set(self._unsupported)
        while True:
            request = self._request(messages, tools, schema, dropped)
            body = json.dumps(request).encode()
            self.budget.check(len(body) // _CHARACTERS_PER_TOKEN)
            try:
                reply = self._read(self._post(body), len(body))
            except _Refusal as refusal:
                transient = refusal.status is None or refusal.status in _TRY_AGAIN
                if feature := _feature_to_drop(request, refusal):
                    dropped.add(feature)
                elif transient and failures < self.settings.retries:
                    backoff = _FIRST_PAUSE_SECONDS * 2 ** min(failures, 10)
                    pause = backoff if refusal.pause is None else refusal.pause
                    time.sleep(max(0, min(pause, _LONGEST_PAUSE_SECONDS, self.budget.seconds_left())))
                    failures += 1
                else:
                    raise self._failure(refusal) from None
            else:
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

    def _post(self, body: bytes) -> bytes:
        seconds = max(0.01, min(self.settings.timeout_seconds, self.budget.seconds_left()))
        try:
            reply = fetch(
                self._http,
                "POST",
                self._url,
                limit=MAX_REPLY_BYTES,
                seconds=seconds,
                content=body,
                timeout=seconds,
            )
        except TooLarge as limit:
            raise ModelError(f"the reply of {self.settings.model} is over {limit}") from None
        except httpx.TimeoutException:
            self.budget.check()
            raise _Refusal(None, f"no answer within {seconds:.3g} seconds") from None
        except httpx.HTTPError as error:
            raise _Refusal(None, str(error) or type(error).__name__) from None
        if reply.status != 200:
            raise _Refusal(reply.status, reply.body.decode(errors="replace"), reply.retry_after)
        return reply.body

    def _read(self, content: bytes, request_size: int) -> Reply:
        text = content.decode(errors="replace")
        try:
            document = parse_json(text)
            message = document["choices"][0]["message"]
            calls = enumerate(message.get("tool_calls") or ())
            reply = Reply(_text_of(message.get("content")), tuple(_tool_call(*call) for call in calls))
        except (ValueError, LookupError, TypeError, AttributeError):
            # Gateways report a provider's passing failure inside a 200.
            raise _Refusal(None, f"not a chat completion: {text}") from None
        usage = document.get("usage")
        self.budget.spend(
            int(_reported(usage, "prompt_tokens") or request_size // _CHARACTERS_PER_TOKEN),
            int(_reported(usage, "completion_tokens") or len(content) // _CHARACTERS_PER_TOKEN),
            _reported(usage, "cost"),
        )
        return reply

    def _failure(self, refusal: _Refusal) -> ModelError:
        detail = refusal.detail
        for secret in (self._key, self._url.password, *self._url.params.values()):
            if len(secret) > 3:
                detail = detail.replace(secret, "[hidden]")
        status = f"HTTP {refusal.status}: " if refusal.status else ""
        hint = " (check api_key_env)" if refusal.status in (401, 403) else ""
        kind = ModelError if refusal.status in (*_BAD_REQUEST, 413) else ModelUnavailable
        place = f"{self.settings.model} at {self._url.netloc.decode()}"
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
    value = usage.get(key) if isinstance(usage, dict) else None
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else None
