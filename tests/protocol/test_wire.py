import json
from dataclasses import replace

import pytest

from sealcast.errors import BadInput
from sealcast.protocol.rounds import round_hash, schedule_of
from sealcast.protocol.signing import Domain, text_hash
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import LeagueKind, Market, Round, RoundState, Timing
from sealcast.protocol.wire import ServedRound, round_from_json, round_to_json
from tests.support.league import START, address

PLAIN = Market(bytes(32), "Will it rain in Zürich?", START + 9000)
FULL = replace(PLAIN, id=b"1" * 32, volume=2**64 - 1, token_id=2**256 - 1, rules_hash=text_hash("Rules."))
MARKETS = (PLAIN, replace(FULL, rules="Rules.", price=0.5))
SCHEDULE = schedule_of(Timing(), QUICKNET, START + 60, MARKETS)
ROUND = Round(3, 1, SCHEDULE, MARKETS, round_hash(1, SCHEDULE, MARKETS))
SERVED = ServedRound(
    ROUND, Domain(137, address("arena")), "Main", LeagueKind.LIVE, QUICKNET, RoundState.OPEN, START
)


def test_a_round_survives_a_json_reader_that_has_only_doubles():
    read = round_from_json(
        json.loads(json.dumps(round_to_json(SERVED)), parse_int=lambda text: int(float(text)))
    )
    assert read == SERVED
    assert (read.round.markets[1].rules, read.round.markets[1].price) == ("Rules.", 0.5)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda document: document["markets"].reverse(),
        lambda document: document["markets"][0]["outcomes"].reverse(),
        lambda document: document["markets"][0].update(question="Will it stay dry in Zürich?"),
        lambda document: document.update(beaconRound=1),
        lambda document: document.update(leagueId=2),
    ],
)
def test_a_round_that_was_tampered_with_is_refused(tamper):
    document = round_to_json(SERVED)
    tamper(document)
    with pytest.raises(BadInput, match="behind its hash"):
        round_from_json(document)


def test_rules_that_miss_their_hash_are_left_out():
    document = round_to_json(SERVED)
    document["markets"][1]["rules"] = "Other rules."
    assert round_from_json(document).round.markets[1].rules == ""
