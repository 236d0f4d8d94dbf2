import base64
import json
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest

from sealcast.errors import BadInput
from sealcast.protocol import rounds, scores
from sealcast.protocol.identity import Registration, credential_values, registration_uri
from sealcast.protocol.primitives import word
from sealcast.protocol.types import CERTAIN, Market, Record, Timing
from tests.support.vectors import VECTORS, round_of

ROUND = round_of(VECTORS["rounds"][-1])
NOW, DEADLINE = 1000, 2000


def markets(count, end=DEADLINE + 1):
    return [Market(word(number), "Will it?", end) for number in range(count)]


@pytest.mark.parametrize("name", rounds.TIMING_LIMITS)
def test_each_time_of_a_league_has_its_bounds(name):
    lowest, highest = rounds.TIMING_LIMITS[name]
    for seconds in (lowest, highest):
        rounds.check_timing(Timing(**{name: seconds}))
    for seconds in (lowest - 1, highest + 1):
        with pytest.raises(BadInput, match=name):
            rounds.check_timing(Timing(**{name: seconds}))


@pytest.mark.parametrize(
    ("fine", "wrong", "message"),
    [
        ((NOW + 1, markets(1)), (NOW, markets(1)), "deadline passed"),
        ((DEADLINE, markets(1)), (DEADLINE, []), "not 0"),
        ((DEADLINE, markets(128)), (DEADLINE, markets(129)), "not 129"),
        ((DEADLINE, markets(1)), (DEADLINE, markets(1, DEADLINE)), "market 1 must end"),
        (
            (DEADLINE, markets(1, NOW + rounds.MAX_HORIZON)),
            (DEADLINE, markets(1, NOW + rounds.MAX_HORIZON + 1)),
            "ten years",
        ),
        ((DEADLINE, markets(3)), (DEADLINE, markets(2) + markets(1)), "market 3 repeats market 1"),
    ],
)
def test_a_round_is_refused_just_past_each_limit(fine, wrong, message):
    rounds.check_round(NOW, *fine)
    with pytest.raises(BadInput, match=message):
        rounds.check_round(NOW, *wrong)


def test_the_rounds_hash_covers_all_that_is_on_chain_and_nothing_else():
    first, *rest = ROUND.markets
    changes = {
        "id": word(1),
        "question": "?",
        "end": 1,
        "outcomes": ("No", "Yes"),
        "category": "",
        "event": "e",
    }
    changes |= {"volume": 1, "token_id": 1, "oracle": VECTORS["agent"], "question_id": word(0)}
    changes |= {"rules_hash": word(0)}
    variants = [[replace(first, **{name: value}), *rest] for name, value in changes.items()]
    hashes = [rounds.round_hash(1, ROUND.schedule, each) for each in [*variants, [*rest, first], rest]]
    hashes += [rounds.round_hash(2, ROUND.schedule, ROUND.markets)]
    hashes += [rounds.round_hash(1, replace(ROUND.schedule, beacon_round=1), ROUND.markets)]

    assert len({ROUND.hash, *hashes}) == len(hashes) + 1
    assert rounds.round_hash(1, ROUND.schedule, [replace(first, rules="x", price=0.5), *rest]) == ROUND.hash


@pytest.mark.parametrize(
    ("probability", "points"),
    [(0, 0), (1, CERTAIN), (0.57, 5700), (0.00005, 0), (0.00015, 2), (Decimal("0.12345"), 1234), (1e-9, 0)],
)
def test_probabilities_round_half_to_even_as_written(probability, points):
    assert scores.to_basis_points(probability) == points


def test_scores_are_exact():
    assert scores.total_error([7000, 1, 4000], (CERTAIN, None, 0)) == 3000**2 + 4000**2
    assert scores.brier(10**8, 3) == Fraction(1, 3)
    assert scores.alpha(Record(1, 1, 0, 3, 10**8, 0)) == Fraction(-1, 3)


def test_a_credentials_means_are_cut_towards_zero_and_need_a_prediction():
    values = credential_values(Record(1, 1, 0, 3, 2 * 10**8, 0))
    assert (values["alpha"], values["brier"]) == (-666_666_666_666_666_666, 666_666_666_666_666_666)
    assert credential_values(Record(entries=2)) == {"entries": 2, "settled": 0, "forfeits": 0}


def test_a_registration_carries_its_name_description_image_and_model():
    head, body = registration_uri('"Zoë"', "Reads the news.", "ipfs://image", "model-1").split(",")
    document = json.loads(base64.b64decode(body))
    assert head == "data:application/json;base64"
    assert document["type"] == "https://eips.ethereum.org/EIPS/eip-8004#registration-v1"
    fields = [document[key] for key in ("name", "description", "image", "model")]
    assert fields == ['"Zoë"', "Reads the news.", "ipfs://image", "model-1"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": "é" * 33}, "name takes 66 bytes"),
        ({"model": "m" * 65}, "model label takes 65 bytes"),
        ({"agent_uri": "u" * 4097}, "4,097 bytes"),
        ({"name": "\ud800"}, "not valid Unicode"),
    ],
)
def test_a_registration_is_held_to_the_publishers_limits(fields, message):
    largest = Registration(VECTORS["agent"], "é" * 32, "m" * 64, "u" * 4096)
    with pytest.raises(BadInput, match=message):
        replace(largest, **fields)
