"""Asks a chat endpoint, with retries, limits, and adjustments to what the endpoint doesn't support."""

import json
import logging
import time
from collections.abc import Sequence
from typing import Self

import httpx

from sealcast.llm import apis
from sealcast.llm.adjustments import BAD_REQUEST, ROUTINE, Adjustment, adjustment_for, plain
from sealcast.llm.apis import Request, Usage
from sealcast.llm.conversation import ChatReply, Json, Tool
from sealcast.llm.settings import Budget, ModelError, ModelSettings, ModelUnavailable, ReplyCut, read_api_key
from sealcast.llm.transport import CHAT, RESPONSES, Refusal, Transport
from sealcast.support.fetching import TryAgain, retried
from sealcast.support.files import parse_json
from sealcast.support.text import encodable, shorten

# Where `max_reply_tokens` is not set, a reply that thinking used up gets four times the room, up to this.
MOST_ROOM = 32_768
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0
# Estimates tokens, on the high side, before a request and when the endpoint reports no count.
_CHARACTERS_PER_TOKEN = 3
_TRY_AGAIN = {408, 409, 425, 429, 500, 502, 503, 504, 529}
# Ollama's default context, in tokens. It drops the start of a longer conversation, and does not say so.
_SMALL_CONTEXT = 4096
_CONTEXT_ADVICE = "give the model a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"

_log = logging.getLogger(__name__)


class ChatClient:
    """Set `budget` to a new Budget to start the limits afresh, say for each round."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self._key = read_api_key(settings.api_key_env, settings.model)
        self._transport = Transport(settings, self._key)
        self.budget = Budget(settings)
        self.adjustments = frozenset[Adjustment]()  # those that led to an answer
        self._configured = {Adjustment.RESPONSES_API} if settings.api == "responses" else set()
        self.warnings: list[str] = []  # each is also logged, once
        self.reply_tokens = settings.max_reply_tokens

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def complete(
        self, messages: Sequence[Json], *, tools: Sequence[Tool] = (), schema: Json | None = None
    ) -> ChatReply:
        """Raises `ReplyCut` if thinking leaves no room for an answer."""
        made, room = set(self.adjustments), self.reply_tokens
        reply, usage = self._insist(messages, tools, schema, room, made)
        while _was_cut_thinking(reply, usage):
            cut = f"the reply of {self.settings.model} was cut while it was thinking"
            if 0 < usage.reply_tokens < room * 0.9 and usage.prompt_tokens + room > _SMALL_CONTEXT:
                raise ReplyCut(f"{cut}, after {usage.reply_tokens:,} tokens: {_CONTEXT_ADVICE}")
            cut += f", at {room:,} tokens: raise max_reply_tokens, or lower reasoning_effort"
            if "max_reply_tokens" in self.settings.model_fields_set or room >= MOST_ROOM:
                raise ReplyCut(cut)
            room *= 4
            made.add(Adjustment.MORE_ROOM)
            try:
                reply, usage = self._insist(messages, tools, schema, room, made)
            except ModelError as error:
                raise type(error)(f"{cut}. With more room, {error}") from None
        # Only a success shows that the adjustments were the remedy.
        self.adjustments |= made
        self.reply_tokens = max(self.reply_tokens, room)
        for adjustment in sorted(made - ROUTINE):
            self._warn(adjustment.value)
        return reply

    def _insist(
        self,
        messages: Sequence[Json],
        tools: Sequence[Tool],
        schema: Json | None,
        room: int,
        made: set[Adjustment],
    ) -> tuple[ChatReply, Usage]:
        """Retries passing failures, and adds to `made` until the endpoint takes the request."""

        def attempt() -> tuple[ChatReply, Usage]:
            while True:
                request = self._request(messages, tools, schema, room, made)
                try:
                    return self._send(request, made)
                except Refusal as refusal:
                    adjustment = adjustment_for(request, refusal, made | self._configured)
                    if adjustment is Adjustment.RESPONSES_API and self.settings.api == "chat":
                        raise ModelError(f'{self._failure(refusal)} (set api = "responses")') from None
                    if adjustment:
                        made.add(adjustment)
                    elif refusal.status is None or refusal.status in _TRY_AGAIN:
                        raise TryAgain(self._failure(refusal), refusal.pause) from None
                    else:
                        raise self._failure(refusal) from None

        return retried(
            attempt,
            self.settings.retries + 1,
            first_pause=_FIRST_PAUSE_SECONDS,
            longest_pause=_LONGEST_PAUSE_SECONDS,
            sleep=lambda seconds: time.sleep(max(0, min(seconds, self.budget.seconds_left()))),
        )

    def _request(
        self,
        messages: Sequence[Json],
        tools: Sequence[Tool],
        schema: Json | None,
        room: int,
        made: set[Adjustment],
    ) -> Request:
        settings = self.settings
        form: Json | None = None
        if schema is not None and Adjustment.NO_SCHEMA not in made:
            form = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            }
        elif schema is not None and Adjustment.NO_JSON_MODE not in made:
            form = {"type": "json_object"}
        return Request(
            model=settings.model,
            messages=[*map(plain, messages)] if Adjustment.PLAIN_MESSAGES in made else messages,
            reply_tokens=room,
            temperature=None if Adjustment.NO_TEMPERATURE in made else settings.temperature,
            reasoning_effort=None if Adjustment.NO_EFFORT in made else settings.reasoning_effort,
            tools=() if Adjustment.NO_TOOLS in made else tools,
            response_format=form,
        )

    def _send(self, request: Request, made: set[Adjustment]) -> tuple[ChatReply, Usage]:
        if Adjustment.RESPONSES_API in made | self._configured:
            body = apis.responses_request(
                request, encrypted_thinking=Adjustment.NO_ENCRYPTED_THINKING not in made
            )
            route, read = RESPONSES, apis.responses_reply
        else:
            length_key = "max_completion_tokens" if Adjustment.LENGTH_KEY in made else "max_tokens"
            body = apis.chat_request(request, length_key)
            route, read = CHAT, apis.chat_reply
        if Adjustment.STREAMED in made:
            body["stream"] = True
            if route == CHAT and Adjustment.NO_STREAM_OPTIONS not in made:
                body["stream_options"] = {"include_usage": True}
        # UTF-8 cannot hold half a surrogate pair from a market's text.
        written = encodable(json.dumps(body | self.settings.extra_body, ensure_ascii=False))
        estimate = len(json.dumps(body)) // _CHARACTERS_PER_TOKEN
        self.budget.check(estimate, request.reply_tokens)
        seconds = max(0.01, min(self.settings.timeout_seconds, self.budget.seconds_left()))
        try:
            text = self._transport.post(route, written.encode(), seconds)
        except Refusal:
            if self.budget.seconds_left() <= 0:
                self.budget.check()  # Our own time limit cut the request short, so name that.
            raise
        try:
            document = parse_json(text)
            reply, usage = read(document), apis.usage_of(document)
        except apis.MALFORMED:
            # Gateways report a provider's temporary failure with the status 200.
            raise Refusal(None, f"not a chat completion: {text}") from None
        reply_tokens = usage.reply_tokens or len(text.encode()) // _CHARACTERS_PER_TOKEN
        self.budget.spend(usage.prompt_tokens or estimate, reply_tokens, usage.cost)
        if _SMALL_CONTEXT // 2 <= usage.prompt_tokens <= min(_SMALL_CONTEXT, len(written) // 6):
            self._warn(f"the endpoint seems to have cut a long conversation: {_CONTEXT_ADVICE}")
        return reply, usage

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            _log.warning("%s: %s", self.settings.model, warning)

    def _failure(self, refusal: Refusal) -> ModelError:
        detail, url = refusal.detail, httpx.URL(self.settings.base_url)
        for secret in (self._key, url.password, *url.params.values()):
            if len(secret) > 3:
                detail = detail.replace(secret, "[hidden]")
        status = f"HTTP {refusal.status}: " if refusal.status else ""
        hint = " (check api_key_env)" if refusal.status in (401, 403) else ""
        kind = ModelError if refusal.status in (*BAD_REQUEST, 413) else ModelUnavailable
        place = f"{self.settings.model} at {url.netloc.decode()}"
        return kind(f"{place} failed: {status}{shorten(' '.join(detail.split()), 200)}{hint}")


def _was_cut_thinking(reply: ChatReply, usage: Usage) -> bool:
    """A model that only rambles is cut too, and more room would not help that one."""
    is_thinking = "<think>" in reply.text or any(name.startswith("reasoning") for name in reply.message or ())
    return reply.is_cut and (usage.has_thought or is_thinking or not (reply.text.strip() or reply.tool_calls))
