"""Each past question as one record: the prompt that `replay` would send, and all that its score needs."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from sealcast.agents.forecasters.llm_config import AgentSettings
from sealcast.agents.forecasters.llm_prompts import prompt_for
from sealcast.agents.forecasters.observation import Observation
from sealcast.agents.forecasters.question import leg_names, questions_in
from sealcast.llm.conversation import opening_messages
from sealcast.protocol.primitives import to_hex
from sealcast.sandbox.backtests import parts_of
from sealcast.support.times import time_text
from sealcast.venues.past import LeftOut, PastRound


class Example(TypedDict):
    """Each list but the prompt has an item for each leg."""

    prompt: list[dict[str, str]]
    question: str
    kind: str
    legs: list[str]
    market_ids: list[str]
    prices: list[float]
    outcomes: list[int]
    round: str
    event: str
    category: str
    asked_at: str | None
    resolved_at: str | None


def with_one_baseline(rounds: Sequence[PastRound], left_out: LeftOut) -> list[PastRound]:
    """Alpha over a market is never mixed with alpha over even odds."""
    priced = [each for each in rounds if each.is_priced] or list(rounds)
    left_out.counts["rounds that have no prices"] += len(rounds) - len(priced)
    return priced


def examples_of(rounds: Sequence[PastRound], *, blind: bool) -> Iterator[Example]:
    settings = AgentSettings.model_construct(base_url="", model="", show_price=not blind)
    for past in rounds:
        known = {to_hex(each.market.id): each for each in past.markets}
        for part in parts_of(past):
            seen = Observation.of(part.markets, part.cutoff)
            for question in questions_in((seen.blind() if blind else seen).markets):
                prompt, legs = prompt_for(question, settings), [known[each.id] for each in question.markets]
                first, ends = legs[0].market, [each.resolved_at for each in legs]
                yield Example(
                    prompt=[
                        dict(each) for each in opening_messages(prompt.system, prompt.text, prompt.schema)
                    ],
                    question=question.title,
                    kind=question.kind.value,
                    legs=list(leg_names(question)),
                    market_ids=[each.real_id for each in legs],
                    prices=[each.market.price or 0.0 for each in legs],
                    outcomes=[int(each.happened) for each in legs],
                    round=f"{past.name}, {first.event}" if past.is_packed else past.name,
                    event=first.event,
                    category=first.category,
                    asked_at=time_text(part.cutoff) if part.cutoff else None,
                    resolved_at=time_text(max(filter(None, ends))) if all(ends) else None,
                )
