"""The document that an LLM agent seals with its entry: how the model was asked, and what it said."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sealcast.agents.forecasters.llm_config import ModelConfig
from sealcast.agents.forecasters.llm_prompts import (
    MARKET_PROMPT,
    PROMPT_VERSION,
    QUESTION_PROMPT,
    system_text,
)
from sealcast.agents.forecasters.llm_question import Account
from sealcast.agents.forecasters.llm_verdict import Verdict
from sealcast.llm.adjustments import Adjustment
from sealcast.llm.conversation import UnusableAnswer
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
_SHORTEST_PROMPT = 2000


def sealed_text(
    config: ModelConfig, as_of: int, verdicts: Sequence[Verdict], tools: Sequence[str], evidence: str | None
) -> str:
    """Texts are cut shorter and shorter until the whole fits an envelope.

    It counts only the calls that the answers rest on, so neither the order of replies nor a restart shows.
    `evidence` is the hash of the file of its search results.
    """
    settings = config.settings
    calls = [call for verdict in verdicts for sample in verdict.samples for call in sample.calls.values()]
    made = {adjustment for call in calls for adjustment in call.adjustments}
    head = {
        "format": REASONING_FORMAT,
        "version": REASONING_VERSION,
        "model": shorten(settings.model, 200),
        "prompt_version": PROMPT_VERSION,
        "prompt_hash": to_hex(text_hash(system_text(MARKET_PROMPT, settings))),
        "question_prompt_hash": to_hex(text_hash(system_text(QUESTION_PROMPT, settings))),
        "system_prompt": None,
        "show_price": settings.show_price,
        "labels": [] if settings.show_price else ["blind"],
        "samples": settings.samples,
        "calibration": settings.calibration and settings.calibration.model_dump(),
        "temperature": None if Adjustment.NO_TEMPERATURE in made else settings.temperature,
        "reasoning_effort": None if Adjustment.NO_EFFORT in made else settings.reasoning_effort,
        "tools": () if Adjustment.NO_TOOLS in made else tools,
        "evidence": evidence,
        "adjustments": sorted(made),
        "as_of": as_of,
        "requests": len(calls),
        "tokens": sum(call.charge.tokens for call in calls),
    }
    for width in (8000, 2000, 1000, 500, 250, 120, 60, 0):
        if settings.system_prompt:
            head["system_prompt"] = shorten(settings.system_prompt, max(2 * width, _SHORTEST_PROMPT))
        entries = (entry for verdict in verdicts for entry in _entries(config, verdict, width))
        markets = [{"market": number} | entry for number, entry in enumerate(entries, 1)]
        text = json.dumps(head | {"markets": markets}, ensure_ascii=False, indent=1 if width > 500 else None)
        if len(content := text.encode(errors="replace")) <= MAX_REASONING:
            break
    return content.decode()


def _entries(config: ModelConfig, verdict: Verdict, width: int) -> Iterator[dict[str, Any]]:
    """One for each leg. The first has the reasoning and tool calls of a question that was asked whole."""
    settings = config.settings
    for leg, market in enumerate(verdict.question.markets):
        entry: dict[str, Any] = {
            "price": market.price,
            "probability": verdict.points[leg] / CERTAIN,
            "source": "model",
        }
        if verdict.attempts > 1:
            entry["attempts"] = verdict.attempts
        if verdict.is_answered and settings.calibration:
            entry["uncalibrated"] = verdict.uncalibrated[leg] / CERTAIN
        if verdict.is_answered and settings.samples > 1 and width:
            entry["samples"] = [None if s.failure else s.points[leg] / CERTAIN for s in verdict.samples]
        if verdict.failure and not verdict.is_answered:
            entry["source"] = "even odds" if market.price is None and settings.show_price else "price"
            entry["failure"] = _public_reason(verdict.failure)
        account = verdict.accounts[leg] if leg < len(verdict.accounts) else Account()
        if not width:
            yield entry | {"tool_call_count": len(account.tool_calls)}
            continue
        yield entry | {
            "question": shorten(market.question, width),
            "reasoning": shorten(account.reasoning, 2 * width),
            "repairs": account.repairs,
            "tool_calls": [
                {name: shorten(text, width) for name, text in call.items()} for call in account.tool_calls
            ],
        }


def _public_reason(failure: ModelError) -> str:
    reasons = (reason for kind, reason in _PUBLIC_REASONS.items() if isinstance(failure, kind))
    return next(reasons, "the endpoint refused the request")
