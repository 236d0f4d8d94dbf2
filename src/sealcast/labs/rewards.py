"""Scores a model's reply to one example."""

from collections.abc import Mapping, Sequence
from typing import Any

from sealcast.agents.forecasters.llm_prompts import read_answer
from sealcast.errors import BadInput
from sealcast.llm.conversation import json_object_in
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.types import CERTAIN


def reward(
    prompts: object = None,
    completions: Sequence[str | Sequence[Mapping[str, Any]]] = (),
    *,
    kind: Sequence[str] = (),
    prices: Sequence[Sequence[float]] = (),
    outcomes: Sequence[Sequence[int]] = (),
    **_: object,
) -> list[float]:
    """Each completion's alpha. The keywords are columns of `export --training`, as TRL passes them.

    A completion with no usable answer scores as a forfeit. Given the price, as in a backtest, a model that
    does worse than the market would learn to say nothing.
    """
    if not len(completions) == len(kind) == len(prices) == len(outcomes):
        raise BadInput(
            "the reward needs the columns kind, prices and outcomes, with an item for each completion"
        )
    rewards = []
    for completion, its_kind, its_prices, happened in zip(completions, kind, prices, outcomes, strict=True):
        try:
            points, _reasoning = answer_in(_text_of(completion), its_kind, len(its_prices))
        except ValueError:
            points = [CERTAIN * (1 - each) for each in happened]
        rewards.append(alpha_of(points, its_prices, happened))
    return rewards


def answer_in(reply: str, kind: str, legs: int) -> tuple[list[int], str]:
    """Basis points and reasoning, read as the LLM agent reads them. Raises ValueError if there are none."""
    try:
        return read_answer(QuestionKind(kind), legs, json_object_in(reply))
    except KeyError as error:
        raise ValueError(f"{error} is missing") from None
    except TypeError as error:
        raise ValueError(str(error)) from None


def alpha_of(points: Sequence[int], prices: Sequence[float], outcomes: Sequence[int]) -> float:
    """The mean over a question's legs."""
    legs = zip(points, prices, outcomes, strict=True)
    return sum((price - won) ** 2 - (given / CERTAIN - won) ** 2 for given, price, won in legs) / len(points)


def _text_of(completion: str | Sequence[Mapping[str, Any]]) -> str:
    """Of a conversation, only the model's own last message: a tool's result is not its answer."""
    if isinstance(completion, str):
        return completion
    said = [each.get("content") or "" for each in completion if each.get("role", "assistant") == "assistant"]
    content = said[-1] if said else ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
