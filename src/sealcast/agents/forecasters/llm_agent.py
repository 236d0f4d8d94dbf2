"""A forecaster that asks a chat model about each question, and seals how it got its answers."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sealcast.agents.forecast import CheckedForecast
from sealcast.agents.forecasters.llm_config import ModelConfig, read_models
from sealcast.agents.forecasters.llm_prompts import MARKET_PROMPT, PROMPT_VERSION, QUESTION_PROMPT, prompt_for
from sealcast.agents.forecasters.llm_tools import market_tools
from sealcast.agents.forecasters.observation import Market, Observation
from sealcast.agents.forecasters.question import Question, fill_ins, questions_in
from sealcast.llm.adjustments import Adjustment
from sealcast.llm.client import ChatClient
from sealcast.llm.conversation import ChatReply, Json, Tool, UnusableAnswer, ask
from sealcast.llm.settings import LimitReached, ModelError, ModelUnavailable, ReplyCut
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import CERTAIN
from sealcast.support.text import shorten

REASONING_FORMAT, REASONING_VERSION = "sealcast-llm-reasoning", 1
# The reasoning becomes public, and an endpoint's errors can name private hosts, so it gives only these.
_PUBLIC_REASONS = {
    LimitReached: "a limit on cost, tokens or time was reached",
    ModelUnavailable: "the model was unavailable",
    ReplyCut: "the reply was cut while the model was thinking",
    UnusableAnswer: "the model gave no usable answer",
}


@dataclass(frozen=True)
class _MarketResult:
    basis_points: int
    reasoning: str = ""
    repairs: int = 0
    tool_calls: list[dict[str, str]] = field(default_factory=list)
    failure: ModelError | None = None


def load_models(path: Path, only: str | None = None) -> list["LlmForecaster"]:
    return [LlmForecaster(config) for config in read_models(path, only)]


class LlmForecaster:
    def __init__(self, config: ModelConfig) -> None:
        self.name, self.model, self._config = config.name, config.settings.model, config
        self.hosts: set[str] = set()
        ChatClient(config.settings).close()  # Reports a missing API key now, not in mid-round.

    def forecast(self, observation: Observation, seconds: float) -> CheckedForecast:
        """The limits start afresh for each round. A market that the model fails on takes its price."""
        settings = self._config.settings
        limit = min(seconds, settings.max_seconds or seconds)
        with ChatClient(settings.model_copy(update={"max_seconds": limit})) as client:
            results = self._ask_all(client, observation)
        budget = client.budget
        return CheckedForecast(
            basis_points=tuple(result.basis_points for result in results),
            reasoning=self._sealed_text(observation, results, client),
            fallbacks=tuple((i, str(result.failure)) for i, result in enumerate(results) if result.failure),
            usage={"requests": budget.requests, "tokens": budget.tokens, "cost": round(budget.cost, 6)},
        )

    def _ask_all(self, client: ChatClient, observation: Observation) -> list[_MarketResult]:
        """One result for each market."""
        results: dict[int, list[_MarketResult]] = {}
        waiting = iter(list(enumerate(questions_in(observation.markets))))
        # After two failures in a row the endpoint counts as down, and the other questions are not asked.
        outages: list[ModelError] = []

        def work() -> None:
            for index, question in waiting:
                if len(outages) >= 2:
                    results[index] = _failed(question, outages[-1])
                    continue
                results[index] = self._ask(client, observation, question)
                if isinstance(failure := results[index][0].failure, ModelUnavailable):
                    outages.append(failure)
                elif len(outages) < 2:
                    outages.clear()

        # Daemons, so that Ctrl-C does not wait for a reply.
        helpers = [
            threading.Thread(target=work, daemon=True) for _ in range(self._config.settings.parallel - 1)
        ]
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            helper.join()
        return [result for index in sorted(results) for result in results[index]]

    def _ask(self, client: ChatClient, observation: Observation, question: Question) -> list[_MarketResult]:
        """The first leg's result holds the reasoning and the tool calls of the whole question."""
        config, model, prompt = self._config, _Transcript(client), prompt_for(question)
        try:
            answer = ask(
                model,
                self._with_instructions(prompt.system),
                prompt.text,
                schema=prompt.schema,
                parse=prompt.parse,
                tools=market_tools(observation, question, config.tools, config.search),
                max_tool_calls=config.settings.max_tool_calls,
                max_repairs=config.settings.max_repairs,
            )
        except ModelError as error:
            if isinstance(error, UnusableAnswer) and len(question.markets) > 1:
                return self._ask_by_leg(client, observation, question)
            first, *rest = _failed(question, error)
            return [replace(first, tool_calls=model.tool_calls()), *rest]
        points, reasoning = answer.value
        return [
            _MarketResult(points[0], reasoning, answer.repairs, answer.tool_calls),
            *map(_MarketResult, points[1:]),
        ]

    def _ask_by_leg(
        self, client: ChatClient, observation: Observation, question: Question
    ) -> list[_MarketResult]:
        """For a model that cannot answer a whole question. It gives up if a leg fails too."""
        results: list[_MarketResult] = []
        for market in question.markets:
            results += self._ask(client, observation, questions_in([market])[0])
            if failure := results[-1].failure:
                return _failed(question, failure)
        return results

    def _with_instructions(self, system: str) -> str:
        return f"{system}\n\n{self._config.settings.instructions}".strip()

    def _sealed_text(
        self, observation: Observation, results: Sequence[_MarketResult], client: ChatClient
    ) -> str:
        """Texts are cut shorter and shorter until the whole fits an envelope."""
        settings, budget, made = client.settings, client.budget, client.adjustments
        head = {
            "format": REASONING_FORMAT,
            "version": REASONING_VERSION,
            "model": shorten(self.model, 200),
            "prompt_version": PROMPT_VERSION,
            "prompt_hash": to_hex(text_hash(self._with_instructions(MARKET_PROMPT))),
            "question_prompt_hash": to_hex(text_hash(self._with_instructions(QUESTION_PROMPT))),
            "temperature": None if Adjustment.NO_TEMPERATURE in made else settings.temperature,
            "reasoning_effort": None if Adjustment.NO_EFFORT in made else settings.reasoning_effort,
            "tools": () if Adjustment.NO_TOOLS in made else self._config.tools,
            "adjustments": sorted(made),
            "as_of": observation.cutoff,
            "requests": budget.requests,
            "tokens": budget.tokens,
        }
        for width in (8000, 2000, 1000, 500, 250, 120, 60, 0):
            pairs = zip(observation.markets, results, strict=True)
            markets = [_market_entry(number, *pair, width) for number, pair in enumerate(pairs, 1)]
            text = json.dumps(
                head | {"markets": markets}, ensure_ascii=False, indent=1 if width > 500 else None
            )
            if len(content := text.encode(errors="replace")) <= MAX_REASONING:
                break
        return content.decode()


class _Transcript:
    """Keeps a conversation's messages, so that its tool calls are known even when it fails."""

    def __init__(self, client: ChatClient) -> None:
        self._client = client
        self._messages: Sequence[Json] = ()

    def complete(
        self, messages: Sequence[Json], *, tools: Sequence[Tool] = (), schema: Json | None = None
    ) -> ChatReply:
        self._messages = messages
        return self._client.complete(messages, tools=tools, schema=schema)

    def tool_calls(self) -> list[dict[str, str]]:
        calls = [call["function"] for message in self._messages for call in message.get("tool_calls", ())]
        results = [message["content"] for message in self._messages if message["role"] == "tool"]
        return [call | {"result": result} for call, result in zip(calls, results, strict=False)]


def _failed(question: Question, failure: ModelError) -> list[_MarketResult]:
    return [_MarketResult(points, failure=failure) for points in fill_ins(question)]


def _market_entry(number: int, market: Market, result: _MarketResult, width: int) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "market": number,
        "price": market.price,
        "probability": result.basis_points / CERTAIN,
        "source": "model" if not result.failure else "even odds" if market.price is None else "price",
    }
    if result.failure:
        entry["failure"] = _PUBLIC_REASONS.get(type(result.failure), "the endpoint refused the request")
    if not width:
        return entry | {"tool_call_count": len(result.tool_calls)}
    calls = [{name: shorten(text, width) for name, text in call.items()} for call in result.tool_calls]
    texts = {"question": shorten(market.question, width), "reasoning": shorten(result.reasoning, 2 * width)}
    return entry | texts | {"repairs": result.repairs, "tool_calls": calls}
