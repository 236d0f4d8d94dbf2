import random
from decimal import Decimal

import pytest
from eth_abi import encode

from sealcast.chain.sending.sender import MAX_CALL_BYTES
from sealcast.protocol.answered import answered_of, declaring_salt
from sealcast.protocol.questions import (
    QuestionKind,
    contradiction,
    even_odds,
    incoherence,
    labelled,
    leg_question,
    questions_of,
    threshold_outcomes,
)
from sealcast.protocol.rounds import MARKETS_ABI, MAX_MARKETS_BYTES, fit_one_round, market_to_abi
from sealcast.protocol.types import MAX_MARKETS, Market, Opening
from sealcast.protocol.wire import WireQuestion
from tests.support.vectors import VECTORS, raw

GROUPING = VECTORS["grouping"]
MARKETS = [
    Market(raw(each["id"]), each["question"], 0, tuple(each["outcomes"]), event=each["event"])
    for each in GROUPING["markets"]
]


def test_a_rounds_questions_and_their_even_odds():
    found = [
        WireQuestion.of(each).to_json() | {"evenOdds": even_odds(each.kind, len(each.legs))}
        for each in questions_of(MARKETS)
    ]
    assert found == GROUPING["questions"]


@pytest.mark.parametrize("case", GROUPING["dates"])
def test_which_labels_make_a_date_question(case):
    legs = [Market(bytes([n]) * 32, "When?", 0, tuple(each)) for n, each in enumerate(case["outcomes"])]
    found = WireQuestion.of(questions_of(labelled(legs, QuestionKind.THRESHOLDS, "When?"))[0])
    assert (found.thresholds if found.kind == "thresholds" else None) == case["thresholds"]


@pytest.mark.parametrize(("count", "length"), [(128, 300), (128, 330), (90, 750), (90, 800), (129, 1)])
def test_what_fits_one_round_is_judged_by_its_real_encoding(count, length):
    markets = [Market(bytes(32), "x" * length, 0)] * count
    size = len(encode([MARKETS_ABI], [[*map(market_to_abi, markets)]])) - 64
    assert fit_one_round(markets) == (count <= MAX_MARKETS and size <= MAX_MARKETS_BYTES)
    assert MAX_MARKETS_BYTES + 256 < MAX_CALL_BYTES


def test_labels_are_written_as_they_are_read():
    outcomes = [threshold_outcomes(Decimal(each)) for each in ("-0.50", "2")]
    legs = [
        Market(market.id, leg_question("Change in °C", labels), 0, labels)
        for market, labels in zip(MARKETS[4:6], outcomes, strict=True)
    ]
    assert labelled(legs, QuestionKind.THRESHOLDS, "Change in °C") == MARKETS[4:6]


@pytest.mark.parametrize("order", [(1, 2), (2, 1, 3), (1, 2, 0, 3)], ids=["short", "reordered", "parted"])
def test_legs_that_are_not_all_there_in_order_are_ordinary_markets(order):
    assert not any(each.is_grouped for each in questions_of([MARKETS[index] for index in order]))


@pytest.mark.parametrize("case", GROUPING["forecasts"], ids=str)
def test_which_forecasts_are_coherent(case):
    assert (incoherence(QuestionKind(case["kind"]), case["probabilities"]) is None) == case["coherent"]


@pytest.mark.parametrize("case", GROUPING["outcomes"], ids=str)
def test_which_outcomes_contradict_each_other(case):
    question = questions_of(MARKETS)[case["question"] - 1]
    assert bool(contradiction(question, case["outcomes"])) == case["contradictory"]


@pytest.mark.parametrize("case", VECTORS["answered"], ids=lambda case: case["salt"][:14])
def test_what_a_salt_declares(case):
    marks = answered_of(Opening((0,) * case["markets"], bytes(32), raw(case["salt"])))
    assert marks == (case["answered"] and tuple(case["answered"]))
    if marks:
        assert declaring_salt(marks, b"\xee" * 32) == raw(case["salt"])


def test_a_round_of_any_size_can_be_declared_and_keeps_96_random_bits():
    draws = random.Random(1)
    for count in range(1, MAX_MARKETS + 1):
        marks, noise = tuple(draws.random() < 0.5 for _ in range(count)), draws.randbytes(32)
        salt = declaring_salt(marks, noise)
        assert (len(salt), salt[-12:]) == (32, noise[-12:])
        assert answered_of(Opening((0,) * count, bytes(32), salt)) == marks
