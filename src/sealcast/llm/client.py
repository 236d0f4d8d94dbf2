"""Asks a chat endpoint, with retries, limits, and adjustments to what the endpoint doesn't support."""

import json
import logging
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import httpx

from sealcast.llm import apis
from sealcast.llm.adjustments import BAD_REQUEST, ROUTINE, Adjustment, adjustment_for, plain
from sealcast.llm.apis import Request, Usage
from sealcast.llm.budget import Budget, Charge
from sealcast.llm.conversation import ChatReply, Json, Tool
from sealcast.llm.pace import Pace
from sealcast.llm.settings import (
    ModelBusy,
    ModelError,
    ModelSettings,
    ModelUnavailable,
    RateLimited,
    ReplyCut,
    read_api_key,
)
from sealcast.llm.transport import CHAT, RESPONSES, NoAnswerInTime, Refusal, Transport
from sealcast.support.files import parse_json
from sealcast.support.text import encodable, shorten
from sealcast.support.times import time_text

# Where `max_reply_tokens` is not set, a reply that thinking used up gets four times the room, up to this.
MOST_ROOM = 32_768
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0
# An endpoint that asks for a longer wait has a daily quota, and a later run is the remedy.
LONGEST_ASKED_SECONDS = 900
# Estimates tokens, on the high side, before a request and when the endpoint reports no count.
_CHARACTERS_PER_TOKEN = 3
_TRY_AGAIN = {408, 409, 425, 429, 500, 502, 503, 504, 529}
# The statuses that push back, with how often a request may meet one for free when we crowded the endpoint.
_FORGIVEN = {429: 50, 503: 5, 529: 5}
_NOT_FOUND = 404
_TOO_MANY, _OVERLOADED = 429, (503, 529)
# Ollama's default context, in tokens. It drops the start of a longer conversation, and does not say so.
_SMALL_CONTEXT = 4096
_CONTEXT_ADVICE = "give the model a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Conversation:
    """All that one request asks. The tools stay listed even when the model may no longer call them."""

    messages: Sequence[Json]
    tools: Sequence[Tool] = ()
    schema: Json | None = None
    may_call: bool = True


@dataclass(frozen=True)
class Call:
    """A reply that has been paid for. The store keeps these, so a new field needs a default."""

    reply: ChatReply
    charge: Charge
    room: int  # the most tokens that it could have had
    prompt_tokens: int
    reply_tokens: int
    was_cut_thinking: bool
    adjustments: tuple[Adjustment, ...]


class _Crowded(Refusal):
    """A push back that our own other requests may have caused."""


class ChatClient:
    """Threads may share one. Set `budget` to a new Budget to start the limits of `complete` afresh."""

    def __init__(self, settings: ModelSettings, pace: Pace | None = None) -> None:
        self.settings = settings
        self._key = read_api_key(settings.api_key_env, settings.model)
        self._transport = Transport(settings, self._key)
        self._pace = pace or Pace(1, settings.timeout_seconds)
        self.budget = Budget(settings)
        self.adjustments = frozenset[Adjustment]()  # those that led to an answer
        self._configured = {Adjustment.RESPONSES_API} if settings.api == "responses" else set()
        self.warnings: list[str] = []  # each is also logged, once
        self.reply_tokens = settings.max_reply_tokens
        self._closed = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def stop(self) -> None:
        """Sends no further request, but lets those in flight finish."""
        self._closed.set()

    def close(self) -> None:
        self.stop()
        self._transport.close()

    def complete(
        self,
        messages: Sequence[Json],
        *,
        tools: Sequence[Tool] = (),
        schema: Json | None = None,
        may_call: bool = True,
    ) -> ChatReply:
        return self.call(Conversation(messages, tools, schema, may_call), self.budget).reply

    def call(
        self,
        conversation: Conversation,
        budget: Budget,
        earlier: Call | None = None,
        keep: Callable[[Call], None] = lambda _: None,
    ) -> Call:
        """Goes on from an `earlier` call, if that needs it, and hands each new one to `keep` at once.

        Raises `ReplyCut` if thinking leaves no room for an answer.
        """
        made = set(self.adjustments)
        if (call := earlier) is None:
            keep(call := self._insist(conversation, budget, self.reply_tokens, made))
        while self.needs_more_room(call):
            made.add(Adjustment.MORE_ROOM)
            try:
                keep(call := self._insist(conversation, budget, call.room * 4, made))
            except ModelError as error:
                raise type(error)(f"{self._cut_at(call)}. With more room, {error}") from None
        # Only a success shows that the adjustments were the remedy.
        with self._lock:
            self.adjustments |= made
            self.reply_tokens = max(self.reply_tokens, call.room)
        for adjustment in sorted(made - ROUTINE):
            self._warn(adjustment.value)
        return call

    def needs_more_room(self, call: Call) -> bool:
        """Raises `ReplyCut` if it was cut, and more room cannot be had or would not help."""
        if not call.was_cut_thinking:
            return False
        if 0 < call.reply_tokens < call.room * 0.9 and call.prompt_tokens + call.room > _SMALL_CONTEXT:
            raise ReplyCut(f"{self._cut}, after {call.reply_tokens:,} tokens: {_CONTEXT_ADVICE}")
        if "max_reply_tokens" in self.settings.model_fields_set or call.room >= MOST_ROOM:
            raise ReplyCut(self._cut_at(call))
        return True

    @property
    def _cut(self) -> str:
        return f"the reply of {self.settings.model} was cut while it was thinking"

    def _cut_at(self, call: Call) -> str:
        return f"{self._cut}, at {call.room:,} tokens: raise max_reply_tokens, or lower reasoning_effort"

    def _insist(self, conversation: Conversation, budget: Budget, room: int, made: set[Adjustment]) -> Call:
        """Retries passing failures, and adds to `made` until the endpoint takes the request."""
        failures = forgiven = 0
        while True:
            request = self._request(conversation, room, made)
            try:
                reply, usage, charge = self._send(request, made, budget)
                break
            except Refusal as refusal:
                adjustment = adjustment_for(request, refusal, made | self._configured)
                if adjustment is Adjustment.RESPONSES_API and self.settings.api == "chat":
                    raise ModelError(f'{self._failure(refusal)} (set api = "responses")') from None
                if adjustment:
                    made.add(adjustment)
                    continue
                if isinstance(refusal, _Crowded) and forgiven < _FORGIVEN.get(refusal.status or 0, 1):
                    forgiven += 1
                else:
                    failures += 1
                if not isinstance(failure := self._failure(refusal), ModelBusy):
                    raise failure from None
                if failures > self.settings.retries:
                    raise failure from None
                self._back_off(refusal, max(failures, min(forgiven, 3)), budget)
        shaping = self._that_shaped(conversation, usage, made)
        is_cut = _was_cut_thinking(reply, usage)
        return Call(reply, charge, room, usage.prompt_tokens, usage.reply_tokens, is_cut, shaping)

    def _back_off(self, refusal: Refusal, failures: int, budget: Budget) -> None:
        """A pause that the endpoint asked for is kept by the pace. Our own vary, to spread the retries."""
        if refusal.pause is None:
            longest = min(_FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS)
            self._closed.wait(min(longest * random.uniform(0.75, 1.25), budget.seconds_left()))

    def _that_shaped(
        self, conversation: Conversation, usage: Usage, made: set[Adjustment]
    ) -> tuple[Adjustment, ...]:
        """Leaves out what only other requests needed, since that depends on which reply came first."""
        matters = {
            Adjustment.NO_SCHEMA: conversation.schema,
            Adjustment.NO_JSON_MODE: conversation.schema,
            Adjustment.NO_TOOL_CHOICE: conversation.tools and not conversation.may_call,
            Adjustment.PLAIN_MESSAGES: any(each["role"] == "assistant" for each in conversation.messages),
            Adjustment.MORE_ROOM: not 0 < usage.reply_tokens <= self.settings.max_reply_tokens,
        }
        return tuple(sorted(each for each in made if matters.get(each, True)))

    def _request(self, conversation: Conversation, room: int, made: set[Adjustment]) -> Request:
        settings, messages, schema = self.settings, conversation.messages, conversation.schema
        form: Json | None = None
        if schema is not None and Adjustment.NO_SCHEMA not in made:
            form = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            }
        elif schema is not None and Adjustment.NO_JSON_MODE not in made:
            form = {"type": "json_object"}
        is_withdrawn = Adjustment.NO_TOOL_CHOICE in made and not conversation.may_call
        tools = () if Adjustment.NO_TOOLS in made or is_withdrawn else conversation.tools
        return Request(
            model=settings.model,
            messages=[*map(plain, messages)] if Adjustment.PLAIN_MESSAGES in made else messages,
            reply_tokens=room,
            temperature=None if Adjustment.NO_TEMPERATURE in made else settings.temperature,
            reasoning_effort=None if Adjustment.NO_EFFORT in made else settings.reasoning_effort,
            tools=tools,
            tool_choice="none" if tools and not conversation.may_call else None,
            response_format=form,
        )

    def _send(
        self, request: Request, made: set[Adjustment], budget: Budget
    ) -> tuple[ChatReply, Usage, Charge]:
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
        with (
            budget.paying(estimate, request.reply_tokens),
            self._pace.turn(partial(self._check, budget)) as turn,
        ):
            seconds = max(0.01, min(self.settings.timeout_seconds, budget.seconds_left()))
            try:
                text = self._transport.post(route, written.encode(), seconds)
            except Refusal as refusal:
                if budget.seconds_left() <= 0:
                    budget.check()  # Our own time limit cut the request short, so name that.
                pushes_back = refusal.status in _FORGIVEN or isinstance(refusal, NoAnswerInTime)
                is_pause = refusal.pause and refusal.status in _TRY_AGAIN
                may_be_chance = refusal.status in _OVERLOADED and not is_pause
                if (pushes_back or is_pause) and self._pace.pushed_back(
                    turn, refusal.pause, may_be_chance=may_be_chance
                ):
                    raise _Crowded(refusal.status, refusal.detail, refusal.pause) from None
                raise
            try:
                document = parse_json(text)
                reply, usage = read(document), apis.usage_of(document)
            except apis.MALFORMED:
                # Gateways report a provider's temporary failure with the status 200.
                raise Refusal(None, f"not a chat completion: {text}") from None
            prompt_tokens = usage.prompt_tokens or estimate
            reply_tokens = usage.reply_tokens or len(text.encode()) // _CHARACTERS_PER_TOKEN
            cost = self.settings.cost_of(prompt_tokens, reply_tokens) if usage.cost is None else usage.cost
            budget.spend(charge := Charge(prompt_tokens + reply_tokens, cost))
            self._pace.answered(turn, reply_tokens)
        if _SMALL_CONTEXT // 2 <= usage.prompt_tokens <= min(_SMALL_CONTEXT, len(written) // 6):
            self._warn(f"the endpoint seems to have cut a long conversation: {_CONTEXT_ADVICE}")
        return reply, usage, charge

    def _check(self, budget: Budget) -> None:
        """Raises if it is no use waiting for a turn."""
        if self._closed.is_set():
            raise ModelUnavailable("the run was stopped")
        budget.check()
        if (pause := self._pace.pause_left) > min(budget.seconds_left(), LONGEST_ASKED_SECONDS):
            until = time_text(time.time() + pause)
            raise ModelUnavailable(
                f"{self.settings.model} is rate-limited, and asks us to wait until {until[:16]} UTC"
            )

    def _warn(self, warning: str) -> None:
        with self._lock:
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
        if refusal.status == _NOT_FOUND and "/v1" not in url.path:
            hint = " (check base_url: most end in /v1)"
        place = f"{self.settings.model} at {url.netloc.decode()}"
        return _kind_of(refusal)(f"{place} failed: {status}{shorten(' '.join(detail.split()), 200)}{hint}")


def _kind_of(refusal: Refusal) -> type[ModelError]:
    if refusal.status == _TOO_MANY:
        # OpenAI gives the same status for an account with no credit left.
        return ModelUnavailable if "insufficient_quota" in refusal.detail else RateLimited
    if refusal.status is None or refusal.status in _TRY_AGAIN:
        return ModelBusy
    return ModelError if refusal.status in (*BAD_REQUEST, 413) else ModelUnavailable


def _was_cut_thinking(reply: ChatReply, usage: Usage) -> bool:
    """A model that only rambles is cut too, and more room would not help that one."""
    is_thinking = "<think>" in reply.text or any(name.startswith("reasoning") for name in reply.message or ())
    return reply.is_cut and (usage.has_thought or is_thinking or not (reply.text.strip() or reply.tool_calls))
