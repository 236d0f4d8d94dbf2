"""One conversation with a model about one question."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sealcast.agents.forecasters.evidence import Search
from sealcast.agents.forecasters.llm_config import ModelConfig
from sealcast.agents.forecasters.llm_prompts import prompt_for
from sealcast.agents.forecasters.llm_tools import market_tools
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.question import Question, questions_in
from sealcast.llm.calls import StoredModel
from sealcast.llm.client import Call
from sealcast.llm.conversation import Json, UnusableAnswer, ask
from sealcast.llm.settings import ModelError


@dataclass(frozen=True)
class Account:
    """How the model came to an answer."""

    reasoning: str = ""
    repairs: int = 0
    tool_calls: Sequence[dict[str, str]] = ()
    tools: Sequence[str] = ()  # that it was offered


@dataclass(frozen=True)
class Sample:
    """Basis points for each leg, or else a failure. A question that was asked whole has one account."""

    points: Sequence[int] = ()
    accounts: Sequence[Account] = ()
    failure: ModelError | None = None
    calls: dict[str, Call] = field(default_factory=dict)  # by their keys in the store
    searches: Sequence[Search] = ()  # that went to the web
    attempts: int = 1  # conversations, of which all but this last gave no usable answer


def ask_question(
    config: ModelConfig, model: StoredModel, observation: Observation, question: Question
) -> Sample:
    """A model that cannot answer a whole question is asked about each leg, until one of those fails too."""
    searches: list[Search] = []
    sample = _converse(config, model, observation, question, searches)
    if isinstance(sample.failure, UnusableAnswer) and len(question.markets) > 1:
        legs: list[Sample] = []
        for market in question.markets:
            legs.append(sample := _converse(config, model, observation, questions_in([market])[0], searches))
            if sample.failure:
                break
        else:
            sample = Sample([leg.points[0] for leg in legs], [leg.accounts[0] for leg in legs])
    return replace(sample, calls=model.calls, searches=searches)


def _converse(
    config: ModelConfig,
    model: StoredModel,
    observation: Observation,
    question: Question,
    searches: list[Search],
) -> Sample:
    settings, prompt = config.settings, prompt_for(question, config.settings)
    tools = market_tools(observation, question, config, searches) if settings.max_tool_calls else []
    names = [tool.name for tool in tools]
    try:
        answer = ask(
            model,
            prompt.system,
            prompt.text,
            schema=prompt.schema,
            parse=prompt.parse,
            tools=tools,
            max_tool_calls=settings.max_tool_calls,
            max_repairs=settings.max_repairs,
        )
    except ModelError as error:
        return Sample(
            accounts=[Account(tool_calls=_tool_calls_in(model.messages), tools=names)], failure=error
        )
    points, reasoning = answer.value
    return Sample(points, [Account(reasoning, answer.repairs, answer.tool_calls, names)])


def _tool_calls_in(messages: Sequence[Json]) -> list[dict[str, str]]:
    calls = [call["function"] for message in messages for call in message.get("tool_calls", ())]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    return [call | {"result": result} for call, result in zip(calls, results, strict=False)]
