"""Turns the answer to one question into a probability for each of its legs.

Every function here raises `ValueError`, in words that follow the question's name.
"""

import bisect
import contextlib
import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import date
from decimal import Decimal
from typing import Any

from sealcast.agents.forecasters.question import Question, end_of, leg_names
from sealcast.protocol.questions import QuestionKind, incoherence, threshold_outcomes
from sealcast.protocol.types import MAX_MARKETS
from sealcast.support.text import count_of, shorten
from sealcast.support.times import time_text
from sealcast.tables.answers import Quantities
from sealcast.tables.dates import parse_time

Probability = float | Decimal
MAX_QUANTILES = 10_000


def leg_probabilities(question: Question, answer: Any) -> Sequence[Probability | None]:
    """None stands for a leg that was not forecast."""
    if answer is None:
        return [None] * len(question.markets)
    if hasattr(answer, "cdf"):
        return _from_distribution(question, answer)
    if is_keyed(answer):
        named = dict(itertools.islice(answer.items(), MAX_QUANTILES + 1))
        if question.kind is QuestionKind.THRESHOLDS and not any(map(names_a_threshold, named)):
            return _from_quantiles(question, named)
        return _from_names(question, named)
    values = list(itertools.islice(answer, MAX_MARKETS + 1)) if is_list(answer) else [answer]
    if len(values) == len(question.markets):
        return [optional_probability(value) for value in values]
    if question.kind is QuestionKind.BINARY:
        raise ValueError(_not_a_number(answer))
    wanted = "a dict of its options" if question.kind.is_choice else "quantiles, a distribution with a cdf"
    legs = count_of(len(question.markets), "probability", "probabilities")
    raise ValueError(f"give {wanted}, or a list of {legs}")


def is_keyed(answer: Any) -> bool:
    """A pandas Series counts if its index is not a count of rows."""
    if isinstance(answer, Mapping):
        return True
    return hasattr(answer, "items") and not all(isinstance(key, int) for key, _ in answer.items())


def is_list(answer: Any) -> bool:
    is_scalar = getattr(answer, "ndim", 1) == 0
    return isinstance(answer, Iterable) and not (is_scalar or isinstance(answer, str | bytes | Set))


def optional_probability(value: Any) -> Probability | None:
    return None if value is None else check_probability(value)


def check_probability(value: Any) -> Probability:
    if hasattr(value, "item") and math.prod(getattr(value, "shape", (2,))) == 1:
        value = value.item()  # a numpy or torch scalar
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        raise ValueError(_not_a_number(value))
    if value.is_nan() if isinstance(value, Decimal) else value != value:
        raise ValueError("NaN is not a probability; to leave a market unanswered, give None")
    number: Any = value
    if 0 <= number <= 1:
        return value if isinstance(value, Decimal) else float(value)
    shown = f"{float(number):.12g}" if -1e15 < number < 1e15 else "so large a number"
    hint = f"; for {shown}%, write {float(number) / 100:.12g}" if 2 <= number <= 100 else ""
    raise ValueError(f"{shown} is not between 0 and 1{hint}")


def check_coherent(kind: QuestionKind, probabilities: Sequence[Probability]) -> None:
    if why := incoherence(kind, probabilities):
        raise ValueError(why)


def _not_a_number(value: object) -> str:
    return f"{shorten(repr(value), 30)} is not a number; give a probability such as 0.65"


# Options


def _from_names(question: Question, named: Mapping[Any, Any]) -> list[Probability | None]:
    """Options that are left out get 0 if the others add up to 1. An option given None is not forecast."""
    names = question.options or leg_names(question)
    given: dict[int, Probability | None] = {}
    for key, value in named.items():
        if (index := _index_of(_leg_name(question, key), names)) in given:
            raise ValueError(f"{shorten(names[index])!r} is given twice")
        try:
            given[index] = optional_probability(value)
        except ValueError as error:
            raise ValueError(f"{shorten(names[index])!r}: {error}") from None
    known = [value for _, value in sorted(given.items()) if value is not None]
    if question.kind is QuestionKind.BINARY:
        return [_first_outcome(given.get(0), given.get(1))]
    must_add_up = question.kind is QuestionKind.ONE_OF and len(known) == len(given) > 0
    check_coherent(
        question.kind if must_add_up or not question.kind.is_choice else QuestionKind.AT_MOST_ONE_OF, known
    )
    is_whole = question.kind.is_choice and not incoherence(QuestionKind.ONE_OF, known)
    return [given.get(index, 0.0 if is_whole else None) for index in range(len(names))]


def _first_outcome(first: Probability | None, second: Probability | None) -> Probability | None:
    if second is None:
        return first
    if first is None:
        return 1 - Decimal(str(second))
    check_coherent(QuestionKind.ONE_OF, (first, second))
    return first


def _index_of(key: str, names: Sequence[str]) -> int:
    """Letter case and spaces count only where two names differ in nothing else."""
    if key in names:
        return names.index(key)
    wanted = key.casefold().split()
    alike = [index for index, name in enumerate(names) if name.casefold().split() == wanted]
    if len(alike) != 1:
        raise ValueError(f"{shorten(key, 40)!r} is not one of: {shorten(', '.join(names), 200)}")
    return alike[0]


# Numbers


def names_a_threshold(key: object) -> bool:
    """Or else it is the level of a quantile."""
    if isinstance(key, str):
        return key.lstrip().lower().startswith(("at most", "by ")) or Quantities.is_date(key.strip())
    return isinstance(key, date)


def _leg_name(question: Question, key: object) -> str:
    """A threshold may be spelled as in a table: "at most 1,000", "31 March 2027"."""
    name = str(key)
    if question.kind is QuestionKind.THRESHOLDS and name not in leg_names(question):
        with contextlib.suppress(ValueError):
            return threshold_outcomes(Quantities.of_cell(name).threshold(name.strip()))[0]
    return name


def _from_distribution(question: Question, distribution: Any) -> list[Probability]:
    if question.kind is not QuestionKind.THRESHOLDS:
        raise ValueError("a distribution answers only a question with thresholds")
    probabilities = []
    for threshold in question.thresholds:
        try:
            probabilities.append(check_probability(distribution.cdf(threshold)))
        except ValueError as error:
            raise ValueError(f"its cdf at {threshold:g}: {error}") from None
    check_coherent(question.kind, probabilities)
    return probabilities


def _from_quantiles(question: Question, quantiles: Mapping[Any, Any]) -> list[float]:
    how = 'give quantiles, as {0.1: 12, 0.5: 20, 0.9: 31}, or thresholds, as {"at most 20": 0.5}'
    read, show = (_moment, _day_text) if question.dates else (_finite, "{:g}".format)
    if question.dates:
        how = 'give quantiles, as {0.1: "2027-02-01", 0.9: "2027-09-01"}, or days, as {"by 2027-03-31": 0.5}'
    if not 2 <= len(quantiles) <= MAX_QUANTILES:
        raise ValueError(f"it takes 2 to {MAX_QUANTILES:,} quantiles; {how}")
    points = sorted((_finite(level), read(value)) for level, value in quantiles.items())
    levels, values = (list(column) for column in zip(*points, strict=True))
    if levels[0] < 0 or levels[-1] > 1 or len(set(levels)) < len(levels):
        raise ValueError(f"the levels of quantiles must differ, and be from 0 to 1; {how}")
    if tuple(levels) == question.thresholds and all(0 <= value <= 1 for value in values):
        raise ValueError(
            'its keys could be thresholds or quantiles; write {"at most 0.5": ...}, or add a level'
        )
    for (low_level, low), (high_level, high) in itertools.pairwise(points):
        if high < low:
            raise ValueError(
                f"its quantiles are out of order: {show(high)} at {high_level:g}, "
                f"but {show(low)} at {low_level:g}"
            )
    return [_quantile_cdf(levels, values, threshold) for threshold in question.thresholds]


def _quantile_cdf(levels: Sequence[float], values: Sequence[float], at: float) -> float:
    """Straight lines between the quantiles. Each tail decays exponentially from the nearest line's slope."""
    if values[0] == values[-1]:
        return float(at >= values[0])
    above = bisect.bisect_right(values, at)  # the first quantile above `at`

    def slope(low: int, high: int) -> float:
        return (levels[high] - levels[low]) / (values[high] - values[low])

    def tail(mass: float, distance: float, density: float) -> float:
        return mass * math.exp(-distance * density / mass) if mass else 0.0

    if above == 0:
        return tail(levels[0], values[0] - at, slope(0, bisect.bisect_right(values, values[0])))
    if above == len(values):
        return 1 - tail(
            1 - levels[-1], at - values[-1], slope(bisect.bisect_left(values, values[-1]) - 1, -1)
        )
    return levels[above - 1] + (at - values[above - 1]) * slope(above - 1, above)


def _moment(value: Any) -> float:
    """Unix seconds. A date with no time stands for the end of its day, as a threshold does."""
    try:
        moment = parse_time(str(value).strip())
    except ValueError as error:
        raise ValueError(f"{shorten(str(value), 40)!r} in its quantiles {error}") from None
    is_whole_day = ":" not in str(value) and Quantities.is_date(str(value).strip())
    return end_of(moment.date()) if is_whole_day else moment.timestamp()


def _day_text(seconds: float) -> str:
    return time_text(seconds)[:10]


def _finite(value: Any) -> float:
    try:
        if not isinstance(value, bool) and abs(number := float(value)) < 1e100:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{shorten(repr(value), 30)} in its quantiles is not an ordinary number")
