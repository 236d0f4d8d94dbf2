"""A question as a forecaster sees it: one market, or the several that make a choice or a number."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import wraps
from typing import Any

from sealcast.agents.forecasters.observation import Market
from sealcast.protocol import types
from sealcast.protocol.questions import QuestionKind, even_odds, questions_of
from sealcast.protocol.scores import to_basis_points
from sealcast.support.text import shorten
from sealcast.support.times import DAY, parse_iso_time

_MARK = "_sealcast_per_question"


@dataclass(frozen=True)
class Question:
    """`kind` is "binary", "one-of", "at-most-one-of" or "thresholds". Each of its markets is called a leg."""

    title: str
    kind: QuestionKind
    options: tuple[str, ...]  # of a choice, or a binary question's two outcomes
    thresholds: tuple[float, ...]  # rising; a leg asks whether the number is at most its threshold
    markets: tuple[Market, ...] = field(repr=False)
    _leg_names: tuple[str, ...] = field(repr=False)
    # If the answer is a date: each leg's day. `thresholds` then has the Unix time of that day's last second.
    dates: tuple[date, ...] = ()

    @property
    def prices(self) -> list[float | None]:
        return [market.price for market in self.markets]

    @property
    def rules(self) -> str:
        return self.markets[0].rules


def per_question(function: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a forecaster that takes one `Question` and returns its answer, or None to pass."""

    @wraps(function)
    def marked(*arguments: Any) -> Any:
        return function(*arguments)

    # An attribute, which survives other decorators and shows through a bound method.
    setattr(marked, _MARK, True)
    return marked


def is_per_question(function: object) -> bool:
    return getattr(function, _MARK, None) is True


def questions_in(markets: Sequence[Market]) -> list[Question]:
    """The questions that a round's markets make, in order."""
    on_chain = [
        types.Market(bytes.fromhex(each.id[2:]), each.question, each.end, each.outcomes, event=each.event)
        for each in markets
    ]
    return [
        Question(
            title=each.title,
            kind=each.kind,
            options=each.options if each.is_grouped else markets[each.legs[0]].outcomes,
            thresholds=tuple(end_of(at) if isinstance(at, date) else float(at) for at in each.thresholds),
            markets=tuple(markets[leg] for leg in each.legs),
            _leg_names=each.leg_names or markets[each.legs[0]].outcomes[:1],
            dates=tuple(at for at in each.thresholds if isinstance(at, date)),
        )
        for each in questions_of(on_chain)
    ]


def end_of(day: date) -> float:
    return parse_iso_time(day) + DAY - 1


def leg_names(question: Question) -> tuple[str, ...]:
    """What each leg gives the probability of: "Yes", "Home", or "at most 2.5"."""
    return question._leg_names


def fill_ins(question: Question) -> list[int]:
    """The basis points that a leg takes if it is not forecast: its price, or even odds if it has none."""
    evens = even_odds(question.kind, len(question.markets))
    pairs = zip(question.prices, evens, strict=True)
    return [even if price is None else to_basis_points(price) for price, even in pairs]


def is_at_even_odds(question: Question) -> bool:
    """Whether nobody has priced it: it is traded nowhere, and its operator gave no prior."""
    is_traded = any(market.token_id for market in question.markets)
    return not is_traded and fill_ins(question) == even_odds(question.kind, len(question.markets))


def question_place(question: Question, markets: Sequence[Market]) -> str:
    """How an error names it."""
    first = next(number for number, market in enumerate(markets, 1) if market is question.markets[0])
    last = first + len(question.markets) - 1
    numbers = f"market {first}" if first == last else f"markets {first} to {last}"
    return f"{numbers} ({shorten(question.title, 40)!r})"
