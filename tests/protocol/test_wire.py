import json
from dataclasses import replace

import pytest

from sealcast.documents.relayer import RevealReply
from sealcast.errors import BadInput
from sealcast.protocol.rounds import round_hash, schedule_of
from sealcast.protocol.signing import Domain, text_hash
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import EntryState, LeagueKind, Market, Round, RoundState, Timing
from sealcast.protocol.wire import CommitRequest, ServedRound, WireRound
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
    read = WireRound.read(
        json.loads(json.dumps(WireRound.of(SERVED).to_json()), parse_int=lambda text: int(float(text)))
    ).to_served()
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
    document = WireRound.of(SERVED).to_json()
    tamper(document)
    with pytest.raises(BadInput, match="behind its hash"):
        WireRound.read(document).to_served()


def test_rules_that_miss_their_hash_are_left_out():
    document = WireRound.of(SERVED).to_json()
    document["markets"][1]["rules"] = "Other rules."
    assert WireRound.read(document).to_served().round.markets[1].rules == ""


COMMIT = {"roundId": 3, "agent": address("ann"), "commitment": "0x" + "11" * 32, "signature": "0x22"}


def test_a_number_may_be_a_string_and_null_counts_as_absent():
    read = CommitRequest.read(COMMIT | {"roundId": "3", "envelope": None, "fromALaterRelease": 1})
    assert read.to_json() == COMMIT | {"envelope": "0x"}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"roundId": None, "round_id": 3}, "roundId is missing"),
        ({"roundId": True}, "roundId must be a whole number from 0 to 2^256 - 1"),
        ({"commitment": "0x11"}, "commitment must be 0x and 64 hex digits, not 2"),
        ({"agent": "ann"}, "agent must be 0x and an even number of hex digits"),
        ({"envelope": "0x" + "00" * 513}, "envelope takes 513 bytes, and the limit is 512"),
    ],
)
def test_a_fault_names_its_field(change, complaint):
    with pytest.raises(BadInput) as caught:
        CommitRequest.read(COMMIT | change)
    assert str(caught.value) == f"the commit: {complaint}"


def test_a_status_from_a_later_release_reads_as_unknown():
    assert RevealReply.read({"status": "postponed", "revealQueued": False}).status is EntryState.UNKNOWN
