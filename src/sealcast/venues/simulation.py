"""Simulated questions. The same seed gives the same ones.

A yes/no market's price is uniform on 3% to 97%. Its true probability differs from that by a hidden error.
A choice has a price and a hidden error for each option, and a number for each range between its thresholds.
"""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from sealcast.protocol.primitives import keccak
from sealcast.protocol.questions import (
    QuestionKind,
    labelled,
    leg_question,
    option_outcomes,
    threshold_outcomes,
)
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Market

MARKET_ERROR = 0.8  # the hidden error's standard deviation, in log-odds
RULES = "Simulated markets, prices and outcomes, drawn from a seed. Nothing here is a real event."
GROUPED_KINDS = (QuestionKind.ONE_OF, QuestionKind.THRESHOLDS)
LEGS = 3  # of a choice or a number

_QUESTIONS = {
    "crypto": ("Will token {n} close the week higher?", "Will network {n} ship its upgrade on time?"),
    "geopolitics": ("Will summit {n} end in an agreement?", "Will the incumbent win election {n}?"),
    "sports": ("Will the home side win match {n}?", "Will the top seed reach final {n}?"),
    "economics": ("Will inflation report {n} beat its forecast?", "Will the bank cut rates at meeting {n}?"),
}
# Each with its category, and its legs' outcome labels.
_GROUPS = {
    QuestionKind.ONE_OF: (
        "Who wins match {n}?",
        "sports",
        [option_outcomes(each) for each in ("Home", "Draw", "Away")],
    ),
    QuestionKind.THRESHOLDS: (
        "What percentage will inflation report {n} show?",
        "economics",
        [threshold_outcomes(Decimal(each)) for each in (2, 3, 4)],
    ),
}


@dataclass(frozen=True)
class SimulatedQuestion:
    kind: QuestionKind
    markets: list[Market]
    odds: list[float]  # the prices of its possible answers, which add up to 1
    hidden_errors: list[float]  # one for each answer, except that a yes/no question has only one
    outcomes: list[bool]  # of its markets

    def shifted(self, log_odds: Sequence[float]) -> list[float]:
        """Its markets' probabilities, once each answer's odds have been moved by so much."""
        return _of_legs(self.kind, _shifted(self.odds, log_odds))


def simulate_round(
    seed: int, index: int, size: int, kinds: Sequence[QuestionKind]
) -> list[SimulatedQuestion]:
    """`size` markets: a question of each of `kinds` that there is room for, after at least one of yes/no."""
    kinds = kinds[: (size - 1) // LEGS]
    plain = [QuestionKind.BINARY] * (size - LEGS * len(kinds))
    numbered = enumerate([*plain, *kinds], index * size + 1)
    return [_group(seed, n, kind) if kind in _GROUPS else _binary(seed, n) for n, kind in numbered]


def simulated_rounds(seed: int, size: int) -> Iterator[list[tuple[Market, bool]]]:
    """Rounds without end, for a `ScriptedVenue`."""
    for index in itertools.count():
        drawn = simulate_round(seed, index, size, GROUPED_KINDS)
        yield [leg for each in drawn for leg in zip(each.markets, each.outcomes, strict=True)]


def _binary(seed: int, number: int) -> SimulatedQuestion:
    draws = random.Random(f"market {seed} {number}")
    price, errors = round(draws.uniform(0.03, 0.97), 3), [draws.gauss(0, MARKET_ERROR)]
    happened = draws.random() < _shifted([price, 1 - price], errors)[0]
    category = draws.choice(sorted(_QUESTIONS))
    market = _market(f"{seed} {number}", draws.choice(_QUESTIONS[category]).format(n=number), category, draws)
    market = replace(market, event=f"simulated-{number}", price=price)
    return SimulatedQuestion(QuestionKind.BINARY, [market], [price, 1 - price], errors, [happened])


def _group(seed: int, number: int, kind: QuestionKind) -> SimulatedQuestion:
    draws, (text, category, labels) = random.Random(f"question {seed} {number}"), _GROUPS[kind]
    answers = range(LEGS if kind is QuestionKind.ONE_OF else LEGS + 1)
    odds = _shifted([1.0] * len(answers), [draws.uniform(-1.2, 1.2) for _ in answers])
    errors = [draws.gauss(0, MARKET_ERROR) for _ in answers]
    [answer] = draws.choices(answers, _shifted(odds, errors))
    markets = []
    for outcomes, price in zip(labels, _of_legs(kind, odds), strict=True):
        market = _market(f"{seed} {number} {outcomes[0]}", text.format(n=number), category, draws)
        title = market.question
        markets.append(
            replace(market, question=leg_question(title, outcomes), outcomes=outcomes, price=round(price, 3))
        )
    happened = [bool(each) for each in _of_legs(kind, [float(each == answer) for each in answers])]
    return SimulatedQuestion(kind, labelled(markets, kind, title), odds, errors, happened)


def _market(key: str, text: str, category: str, draws: random.Random) -> Market:
    return Market(
        id=keccak(f"simulated {key}".encode()),
        question=f"Simulated: {text}",
        end=0,
        category=category,
        volume=int(draws.lognormvariate(11, 1)),
        rules_hash=text_hash(RULES),
        rules=RULES,
    )


def _shifted(odds: Sequence[float], log_odds: Sequence[float]) -> list[float]:
    weights = [each * math.exp(shift) for each, shift in itertools.zip_longest(odds, log_odds, fillvalue=0.0)]
    return [weight / sum(weights) for weight in weights]


def _of_legs(kind: QuestionKind, answers: Sequence[float]) -> list[float]:
    """A yes/no question is a number with one threshold, as far as this goes."""
    return list(answers if kind is QuestionKind.ONE_OF else itertools.accumulate(answers[:-1]))
