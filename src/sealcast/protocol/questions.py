"""Questions whose answer is an option, a number or a date, as adjacent yes/no markets called legs.

The legs share the event label `<title> [<kind> <check>]`. docs/protocol.md has the format.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Protocol

from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.types import CERTAIN, Market, MarketStatus
from sealcast.support.text import shorten

# How far from 1 the probabilities of a choice's options may add up, so that 0.33 three times is accepted.
SUM_TOLERANCE = Decimal("0.01")
MAX_DIGITS = 30  # of a threshold, on each side of its point

_LABEL = re.compile(r"(.*) \[(one-of|at-most-one-of|thresholds) (0x[0-9a-f]{8})\]", re.DOTALL)
_AT_MOST = re.compile(rf"at most (-?[0-9]{{1,{MAX_DIGITS}}}(?:\.[0-9]{{1,{MAX_DIGITS}}})?)")
_BY = re.compile(r"by ([0-9]{4}-[0-9]{2}-[0-9]{2})")

# A leg asks whether the answer is at most its threshold. A date stands for its whole day, in UTC.
Threshold = Decimal | date


class QuestionKind(StrEnum):
    BINARY = "binary"  # an ordinary market, which is never labelled
    ONE_OF = "one-of"
    AT_MOST_ONE_OF = "at-most-one-of"
    THRESHOLDS = "thresholds"

    @property
    def is_choice(self) -> bool:
        return self in (QuestionKind.ONE_OF, QuestionKind.AT_MOST_ONE_OF)


class Leg(Protocol):
    """As much of a market as it takes to read its question."""

    @property
    def id(self) -> bytes: ...

    @property
    def question(self) -> str: ...

    @property
    def outcomes(self) -> Sequence[str]: ...

    @property
    def event(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Question:
    kind: QuestionKind
    title: str
    legs: range  # the indexes of its markets in their round
    options: tuple[str, ...] = ()  # one for each leg of a choice
    thresholds: tuple[Threshold, ...] = ()  # rising; all numbers, or all dates

    @property
    def is_grouped(self) -> bool:
        return self.kind is not QuestionKind.BINARY

    @property
    def is_dated(self) -> bool:
        return any(isinstance(each, date) for each in self.thresholds[:1])

    @property
    def leg_names(self) -> tuple[str, ...]:
        """What tells its legs apart: "Home", "at most 2.5" or "by 2027-03-31". Empty if it is binary."""
        return self.options or tuple(threshold_outcomes(each)[0] for each in self.thresholds)


# Reading


def questions_of(markets: Sequence[Leg]) -> list[Question]:
    """A round's questions, in order. Every market is in exactly one."""
    return list(_questions(markets))


def _questions(markets: Sequence[Leg]) -> Iterator[Question]:
    start = 0
    for label, adjacent in itertools.groupby(markets, lambda market: market.event):
        legs = list(adjacent)
        if group := _group(label, legs, range(start, start + len(legs))):
            yield group
        else:
            for index, market in enumerate(legs, start):
                yield Question(QuestionKind.BINARY, market.question, range(index, index + 1))
        start += len(legs)


def _group(label: str, legs: Sequence[Leg], indexes: range) -> Question | None:
    if not (parts := _LABEL.fullmatch(label)) or parts[3] != _check(legs):
        return None
    title, kind = parts[1], QuestionKind(parts[2])
    if kind.is_choice:
        options = _options(legs)
        return Question(kind, title, indexes, options) if len(set(options)) == len(legs) > 1 else None
    thresholds = [threshold for leg in legs if (threshold := _threshold(leg)) is not None]
    is_sound = len(thresholds) == len(legs) and are_rising(thresholds)
    return Question(kind, title, indexes, thresholds=tuple(thresholds)) if is_sound else None


def _check(legs: Sequence[Leg]) -> str:
    return to_hex(keccak(b"".join(leg.id for leg in legs))[:4])


def _threshold(leg: Leg) -> Threshold | None:
    lower, upper = leg.outcomes[0], leg.outcomes[1]
    return threshold_named(lower) if upper == upper_label(lower) else None


def threshold_named(label: str) -> Threshold | None:
    """From a leg's first outcome label."""
    if found := _AT_MOST.fullmatch(label):
        return Decimal(found[1])
    if found := _BY.fullmatch(label):
        with contextlib.suppress(ValueError):
            return date.fromisoformat(found[1])
    return None


def threshold_order(threshold: Threshold) -> Decimal:
    """What to compare it by, among thresholds of its own sort."""
    return Decimal(threshold.toordinal()) if isinstance(threshold, date) else threshold


def are_rising(thresholds: Sequence[Threshold]) -> bool:
    return all(
        type(lower) is type(higher) and threshold_order(lower) < threshold_order(higher)
        for lower, higher in itertools.pairwise(thresholds)
    )


def _options(legs: Sequence[Leg]) -> tuple[str, ...]:
    """A venue's own markets keep their Yes and No, so theirs are named by the words in which they differ."""
    if all(tuple(leg.outcomes) == option_outcomes(leg.outcomes[0]) for leg in legs):
        return tuple(leg.outcomes[0] for leg in legs)
    worded = [leg.question.split(" ") for leg in legs]
    first = _shared_start(worded)
    last = _shared_start([words[first:][::-1] for words in worded])
    names = tuple(" ".join(words[first : len(words) - last]).removesuffix("?") for words in worded)
    return names if all(names) else tuple(leg.question for leg in legs)


def _shared_start(worded: Sequence[Sequence[str]]) -> int:
    """How many words they all begin with."""
    columns = zip(*worded, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda column: len(set(column)) == 1, columns))


# Writing


def option_outcomes(option: str) -> tuple[str, str]:
    return option, f"Not {option}"


def threshold_text(threshold: Threshold) -> str:
    return threshold.isoformat() if isinstance(threshold, date) else f"{threshold:f}"


def threshold_outcomes(threshold: Threshold) -> tuple[str, str]:
    lower = f"{'by' if isinstance(threshold, date) else 'at most'} {threshold_text(threshold)}"
    return lower, upper_label(lower)


def upper_label(lower: str) -> str:
    """A threshold's second outcome label, from its first."""
    return f"after {lower[3:]}" if lower.startswith("by ") else f"above {lower.removeprefix('at most ')}"


def leg_question(title: str, outcomes: tuple[str, str]) -> str:
    return f"{title} ({outcomes[0]})"


def labelled(legs: Sequence[Market], kind: QuestionKind, title: str) -> list[Market]:
    """The markets as one question. The label depends on their ids, so those must be final."""
    if kind is QuestionKind.BINARY:
        return list(legs)
    label = f"{title} [{kind} {_check(legs)}]"
    return [replace(leg, event=label) for leg in legs]


# Probabilities and outcomes. Each takes the values of one question's legs, in order.


def even_odds(kind: QuestionKind, leg_count: int) -> list[int]:
    """Basis points that make each of the question's possible answers equally likely, halves rounded up."""
    answers = leg_count if kind is QuestionKind.ONE_OF else leg_count + 1
    shares = range(1, answers) if kind is QuestionKind.THRESHOLDS else [1] * leg_count
    return [(2 * CERTAIN * share + answers) // (2 * answers) for share in shares]


def even_odds_of(markets: Sequence[Leg]) -> list[int]:
    """For every market of a round."""
    return [points for each in _questions(markets) for points in even_odds(each.kind, len(each.legs))]


def incoherence(kind: QuestionKind, probabilities: Sequence[float | Decimal]) -> str | None:
    """Why these probabilities, from 0 to 1, cannot all be meant. None if they can."""
    exact = [Decimal(str(each)) for each in probabilities]
    if kind is QuestionKind.THRESHOLDS:
        for lower, higher in itertools.pairwise(exact):
            if higher < lower:
                fall = f"falls from {float(lower):g} to {float(higher):g}"
                return f"the probability of being at most a threshold {fall} as the threshold rises"
    elif kind.is_choice:
        # Rounded, so that a float's last digit cannot tip a sum that is on the limit.
        total, must_win = round(sum(exact, Decimal(0)), 12), kind is QuestionKind.ONE_OF
        if total > 1 + SUM_TOLERANCE or (must_win and total < 1 - SUM_TOLERANCE):
            wanted = "1" if must_win else "at most 1"
            return (
                f"the options add up to {float(total):g}, and must add up to {wanted}, within {SUM_TOLERANCE}"
            )
    return None


def contradiction(question: Question, outcomes: Sequence[MarketStatus]) -> str | None:
    """Why no answer gives these outcomes. A leg that is neither YES nor NO contradicts nothing."""
    names = [repr(shorten(name)) for name in question.leg_names]
    yes = [leg for leg, outcome in enumerate(outcomes) if outcome == MarketStatus.YES]
    no = [leg for leg, outcome in enumerate(outcomes) if outcome == MarketStatus.NO]
    if question.kind.is_choice and len(yes) > 1:
        return f"both {names[yes[0]]} and {names[yes[1]]} won"
    if question.kind is QuestionKind.ONE_OF and len(no) == len(outcomes):
        return "no option won, though one must"
    if question.kind is QuestionKind.THRESHOLDS and yes and no and yes[0] < no[-1]:
        return f"the {'date' if question.is_dated else 'number'} is {names[yes[0]]}, but not {names[no[-1]]}"
    return None
