"""Tries a configured model on one practice question, so that a mistake shows before a round depends on it."""

import time
from collections.abc import Sequence

from sealcast.agents.forecasters.llm_config import ModelConfig
from sealcast.agents.forecasters.llm_prompts import prompt_for
from sealcast.agents.forecasters.llm_tools import market_tools
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.question import questions_in
from sealcast.errors import SealcastError
from sealcast.llm.adjustments import Adjustment
from sealcast.llm.client import ChatClient
from sealcast.llm.conversation import ask
from sealcast.protocol.types import CERTAIN, Market
from sealcast.support.models import Model
from sealcast.support.times import DAY

_USE_TOOLS = "This is a test of your tools. Call each of them once before you answer."


class ModelCheck(Model):
    name: str
    model: str
    passed: bool = False
    problems: list[str]  # why it did not pass
    warnings: Sequence[str] = ()
    probability: float | None = None
    tools_called: Sequence[str] = ()
    adjustments: Sequence[str] = ()
    requests: int = 0
    tokens: int = 0
    cost: float = 0
    seconds: float = 0


def check_model(config: ModelConfig) -> ModelCheck:
    """It passes if it answers, takes the tools that it is offered, and can be held to its limits."""
    settings, started = config.settings, time.monotonic()
    try:
        config.check_search()
        client = ChatClient(settings)
    except SealcastError as error:
        return ModelCheck(name=config.name, model=settings.model, problems=[str(error)])
    observation = _practice_round() if settings.show_price else _practice_round().blind()
    [question] = questions_in(observation.markets)
    prompt, problems, probability, called = prompt_for(question, settings), [], None, []
    tools = market_tools(observation, question, config, []) if settings.max_tool_calls else []
    system = f"{prompt.system}\n\n{_USE_TOOLS}" if tools else prompt.system
    with client:
        try:
            answer = ask(
                client,
                system,
                prompt.text,
                schema=prompt.schema,
                parse=prompt.parse,
                tools=tools,
                max_tool_calls=settings.max_tool_calls,
                max_repairs=settings.max_repairs,
            )
            probability = answer.value[0][0] / CERTAIN
            called = list(dict.fromkeys(call["name"] for call in answer.tool_calls))
            client.budget.check()  # A round's next question would meet this.
        except SealcastError as error:
            problems.append(str(error))
    if Adjustment.NO_TOOLS in client.adjustments:
        problems.append("the endpoint refuses tools: choose another model, or set tools = []")
    if config.search and "web_search" in config.tools(has_evidence=False):
        try:
            config.search("weather in London")
        except SealcastError as error:
            problems.append(str(error))
    warnings = [each for each in client.warnings if each not in client.adjustments]
    if tools and not called and not problems:
        warnings.append("it called no tool, though it was asked to")
    return ModelCheck(
        name=config.name,
        model=settings.model,
        passed=not problems,
        problems=problems,
        warnings=warnings,
        probability=probability,
        tools_called=called,
        adjustments=sorted(client.adjustments),
        requests=client.budget.requests,
        tokens=client.budget.tokens,
        cost=round(client.budget.cost, 6),
        seconds=round(time.monotonic() - started, 1),
    )


def _practice_round() -> Observation:
    now = int(time.time())
    rules = "Resolves to Yes if the Met Office records any rain at Heathrow in the next seven days."
    market = Market(bytes(32), "Will it rain in London this week?", now + 7 * DAY, rules=rules, price=0.8)
    return Observation.of([market], now, {market.id: [(now - DAY, 0.75)]}, live=True)
