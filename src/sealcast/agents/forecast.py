"""Checks a forecaster's answer to a round. Nothing is sealed that has not passed through here."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sealcast.agents.answers import Probability, is_keyed, is_list, leg_probabilities, optional_probability
from sealcast.agents.forecasters.observation import Market
from sealcast.agents.forecasters.question import Question, fill_ins, question_place, questions_in
from sealcast.errors import BadInput
from sealcast.protocol.envelope import MAX_REASONING
from sealcast.protocol.questions import incoherence
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.types import CERTAIN, MAX_MARKETS
from sealcast.support.text import count_of, encodable, shorten

REASONS_FORMAT, REASONS_VERSION = "sealcast-reasons", 1
NOT_ANSWERED = "no answer was given"
USUAL_TRIES = 3


class NothingAnswered(BadInput):
    """Every market would take its price, and an entry is final."""


@dataclass(frozen=True)
class Forecast:
    """What a forecaster returns in place of a bare answer when it has reasoning to seal."""

    probabilities: Any
    reasoning: str = ""


@dataclass(frozen=True)
class CheckedForecast:
    basis_points: tuple[int, ...]
    reasoning: str = ""
    # For each market that was not forecast and took its price instead: its index from 0, and the reason.
    fallbacks: tuple[tuple[int, str], ...] = ()
    usage: Mapping[str, float] | None = None  # a model's requests, tokens and cost in dollars
    # Markets that have a forecast, but from fewer samples than were asked for. As in `fallbacks`.
    shortfalls: tuple[tuple[int, str], ...] = ()
    # How many attempts its failures deserve: any number for a rate limit, and one for what would only recur.
    worth_trying: float = USUAL_TRIES
    # Markets whose forecast rests on a model's later attempt, after an unusable answer. By their indexes.
    asked_again: tuple[int, ...] = ()

    @property
    def failures(self) -> list[tuple[int, str]]:
        """The markets that went wrong, unlike those that the forecaster chose to skip."""
        return sorted(each for each in (*self.fallbacks, *self.shortfalls) if each[1] != NOT_ANSWERED)

    @property
    def probabilities(self) -> list[float]:
        return [points / CERTAIN for points in self.basis_points]

    @property
    def answered(self) -> list[bool]:
        gaps = dict(self.fallbacks)
        return [index not in gaps for index in range(len(self.basis_points))]


def check_forecast(answer: object, markets: Sequence[Market]) -> CheckedForecast:
    """Takes any of the answers that docs/questions.md lists. A market that it leaves out takes its price."""
    answer, reasoning = without_reasoning(answer)
    questions = questions_in(markets)
    values = _by_key(answer, questions, markets) if isinstance(answer, Mapping) else None
    values = values or _in_order(answer, questions, markets)
    gaps = tuple((index, NOT_ANSWERED) for index, value in enumerate(values) if value is None)
    if len(gaps) == len(markets) > 0:
        raise NothingAnswered("the forecast answers no market, so there is nothing to enter")
    prices = [points for question in questions for points in fill_ins(question)]
    pairs = zip(values, prices, strict=True)
    points = tuple(price if value is None else to_basis_points(value) for value, price in pairs)
    return CheckedForecast(points, reasoning, gaps)


def without_reasoning(answer: object) -> tuple[Any, str]:
    if not isinstance(answer, Forecast):
        return answer, ""
    if not isinstance(answer.reasoning, str):
        raise BadInput(f"the reasoning must be text, not a {type(answer.reasoning).__name__}")
    return answer.probabilities, encodable(answer.reasoning)


def reasons_text(reasons: Mapping[int, str]) -> str:
    """One reasoning from a text for each market, by its index. Texts are cut until the whole fits."""
    longest = MAX_REASONING
    while any(reasons.values()):
        markets = [
            {"market": i + 1, "reasoning": shorten(text, longest)} for i, text in reasons.items() if text
        ]
        document = {"format": REASONS_FORMAT, "version": REASONS_VERSION, "markets": markets}
        if len((text := json.dumps(document, ensure_ascii=False)).encode()) <= MAX_REASONING:
            return text
        longest = longest * 2 // 3
    return ""


def incoherences(forecast: CheckedForecast, markets: Sequence[Market]) -> Iterator[str]:
    """Warnings about a plain list of legs, which is signed as it is given. Filled-in legs are passed over."""
    given = dict(zip((market.id for market in markets), forecast.probabilities, strict=True))
    gaps = {markets[index].id for index, _ in forecast.fallbacks}
    for question in questions_in(markets):
        ids = [market.id for market in question.markets]
        if gaps.isdisjoint(ids) and (why := incoherence(question.kind, [given[each] for each in ids])):
            yield f"{question_place(question, markets)}: {why}"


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


def market_place(number: int, market: Market) -> str:
    return f"market {number} ({shorten(market.question, 40)!r})"


@contextmanager
def faults_at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadInput(f"{place}: {error}") from None


def _in_order(
    answer: Any, questions: Sequence[Question], markets: Sequence[Market]
) -> list[Probability | None]:
    """A list has an item for each market, or for each question. A lone question's answer needs no list."""
    if len(questions) == 1 and (isinstance(answer, Mapping) or hasattr(answer, "cdf")):
        answer = [answer]
    if not is_list(answer):
        kind = "None (is a `return` missing?)" if answer is None else f"a {type(answer).__name__}"
        raise BadInput(f"a forecast is a list with one probability for each market, not {kind}")
    items, values = list(itertools.islice(answer, MAX_MARKETS + 1)), list[Probability | None]()
    # Bare numbers that fall short of the legs are a miscount, unless they pass over every group.
    skips_groups = all(
        len(each.markets) == 1 or item is None for each, item in zip(questions, items, strict=False)
    )
    if len(items) == len(questions) and (skips_groups or any(map(_is_whole_answer, items))):
        for question, item in zip(questions, items, strict=True):
            with faults_at(question_place(question, markets)):
                values += leg_probabilities(question, item)
        return values
    check_count(len(items), len(markets))
    for number, (market, item) in enumerate(zip(markets, items, strict=True), 1):
        with faults_at(market_place(number, market)):
            values.append(optional_probability(item))
    return values


def _is_whole_answer(item: object) -> bool:
    return hasattr(item, "cdf") or is_keyed(item) or is_list(item)


def _by_key(
    answer: Mapping[Any, Any], questions: Sequence[Question], markets: Sequence[Market]
) -> list[Probability | None] | None:
    """None if no key names a market or a question, and the dict may be the only question's own answer."""
    places = {market.id: index for index, market in enumerate(markets)}
    values: dict[int, Probability | None] = {}
    for key, item in answer.items():
        name = key.id if isinstance(key, Market) else key
        if name in places:
            with faults_at(market_place(places[name] + 1, markets[places[name]])):
                found = {places[name]: optional_probability(item)}
        elif len(named := [each for each in questions if key in (each.title, each)]) == 1:
            with faults_at(question_place(named[0], markets)):
                legs = (places[market.id] for market in named[0].markets)
                found = dict(zip(legs, leg_probabilities(named[0], item), strict=True))
        elif len(questions) == 1 and not values:
            return None
        else:
            raise BadInput(
                "a forecast given as a dict needs each market's id, or a title that only one question has, "
                f"as its keys, and {shorten(repr(key), 40)} is neither"
            )
        if twice := found.keys() & values.keys():
            raise BadInput(f"{market_place(min(twice) + 1, markets[min(twice)])} is given twice")
        values |= found
    return [values.get(index) for index in range(len(markets))]
