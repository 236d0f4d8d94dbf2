"""Checks a forecaster's answer. Nothing is sealed that has not passed through here."""

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol

from sealcast.errors import BadInput
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, MAX_MARKETS
from sealcast.support.text import count_of, encodable, shorten


@dataclass(frozen=True)
class Forecast:
    """What a forecaster returns in place of a bare list when it has reasoning to seal."""

    probabilities: Iterable[float | Decimal]
    reasoning: str = ""


@dataclass(frozen=True)
class CheckedForecast:
    basis_points: tuple[int, ...]
    reasoning: str = ""
    # For each market that was not forecast and took its price instead: its index from 0, and the reason.
    fallbacks: tuple[tuple[int, str], ...] = ()
    usage: Mapping[str, float] | None = None  # a model's requests, tokens and cost in dollars

    @property
    def probabilities(self) -> list[float]:
        return [points / CERTAIN for points in self.basis_points]


class Question(Protocol):
    @property
    def id(self) -> bytes | str: ...

    @property
    def question(self) -> str: ...


def check_forecast(answer: object, markets: Sequence[Question]) -> CheckedForecast:
    """Takes a list, tuple, array or generator, a dict keyed by market id, or a `Forecast` of one of those."""
    reasoning = ""
    if isinstance(answer, Forecast):
        reasoning, answer = answer.reasoning, answer.probabilities
        if not isinstance(reasoning, str):
            raise BadInput(f"the reasoning must be text, not a {type(reasoning).__name__}")
    values = _listed(answer, markets)
    check_count(len(values), len(markets))
    points = []
    for number, (value, market) in enumerate(zip(values, markets, strict=True), 1):
        try:
            points.append(to_basis_points(check_probability(value)))
        except ValueError as error:
            raise BadInput(f"{market_place(number, market)}: {error}") from None
    return CheckedForecast(tuple(points), encodable(reasoning))


def check_reasoning(forecast: CheckedForecast) -> None:
    if (size := len(forecast.reasoning.encode())) > MAX_REASONING:
        raise BadInput(f"the reasoning takes {size:,} bytes; shorten it to {MAX_REASONING:,}")


def check_count(given: int, wanted: int) -> None:
    if given != wanted:
        got = f"more than {MAX_MARKETS}" if given > MAX_MARKETS else f"{given}"
        raise BadInput(
            f"the round has {count_of(wanted, 'market')}, but the forecast has {got}: "
            "give one probability for each market, in the round's order"
        )


def check_probability(value: Any) -> float | Decimal:
    if hasattr(value, "item") and math.prod(getattr(value, "shape", (2,))) == 1:
        value = value.item()  # a numpy or torch scalar
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        raise ValueError(f"{shorten(repr(value), 30)} is not a number; give a probability such as 0.65")
    if value.is_nan() if isinstance(value, Decimal) else value != value:
        raise ValueError("NaN is not a probability; to say nothing new, give the market's price")
    number: Any = value
    if 0 <= number <= 1:
        return value if isinstance(value, Decimal) else float(value)
    shown = f"{float(number):.12g}" if -1e15 < number < 1e15 else "so large a number"
    hint = f"; for {shown}%, write {float(number) / 100:.12g}" if 2 <= number <= 100 else ""
    raise ValueError(f"{shown} is not between 0 and 1{hint}")


def at_price(price: float | None) -> int:
    """The price in basis points, or even odds where none is known."""
    return CERTAIN // 2 if price is None else to_basis_points(price)


def market_place(number: int, market: Question) -> str:
    return f"market {number} ({shorten(market.question, 40)!r})"


def _listed(answer: object, markets: Sequence[Question]) -> list[object]:
    if isinstance(answer, Mapping):
        ids = [m.id if isinstance(m.id, str) else to_hex(m.id) for m in markets]
        if set(answer) != set(ids):
            raise BadInput("a forecast given as a dict needs each market's id as a key, and no other key")
        return [answer[market_id] for market_id in ids]
    is_scalar = getattr(answer, "ndim", 1) == 0
    if is_scalar or isinstance(answer, str | bytes | Set) or not isinstance(answer, Iterable):
        kind = "None (is a `return` missing?)" if answer is None else f"a {type(answer).__name__}"
        raise BadInput(f"a forecast is a list with one probability for each market, not {kind}")
    return list(itertools.islice(answer, MAX_MARKETS + 1))
