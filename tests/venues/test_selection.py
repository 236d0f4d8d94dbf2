import random
import time
from collections import Counter

import pytest

from sealcast.protocol.types import MarketStatus
from sealcast.support.times import DAY
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.listing import read_listing
from sealcast.venues.polymarket.selection import select, select_from_polymarket
from sealcast.venues.rule import Rule
from sealcast.venues.venue import chosen
from tests.support.cli import sealcast
from tests.support.polymarket import RECORDED_AT, LoopbackPolymarket, id_of, iso, position_id, token_of

DEADLINE = RECORDED_AT + DAY
END = DEADLINE + 5 * DAY


@pytest.fixture
def venue():
    with LoopbackPolymarket() as polymarket:
        yield polymarket


def reasons(markets, rule=None, used=()):
    candidates = select([read_listing(each) for each in markets], rule or Rule(), DEADLINE, used)
    return [candidate.reason for candidate in candidates]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, None),
        ({"outcomes": '["Lakers", "Celtics"]'}, None),
        ({"bestBid": 0.04, "bestAsk": 0.06, "volumeNum": 10_000, "endDate": iso(DEADLINE + DAY)}, None),
        (
            {"bestBid": None, "bestAsk": 0.001, "gameStartTime": "2026-06-28 15:15:40+00"},
            "no bid; its match or period starts before the deadline",
        ),
        ({"bestBid": 0, "bestAsk": 1}, "no bid or ask"),
        ({"spread": 0.08}, "spread 0.08 is above 0.05"),
        ({"price": 0.97}, "price 0.97 is outside 0.05 to 0.95"),
        ({"volumeNum": 9999.9}, "volume is below $10,000"),
        ({"endDate": iso(DEADLINE + DAY - 1)}, "ends sooner than 1d after the deadline"),
        ({"endDate": iso(DEADLINE + 15 * DAY)}, "ends later than 14d after the deadline"),
        ({"endDate": None}, "no end date"),
        ({"closed": True}, "closed"),
        ({"active": False}, "not active"),
        ({"acceptingOrders": False}, "not accepting orders"),
        ({"umaResolutionStatus": "proposed"}, "its resolution is proposed"),
        ({"negRiskOther": True}, "stands for Other, whose meaning changes as outcomes are added"),
        ({"outcomes": '["A", "B", "C"]'}, "not a market with two outcomes"),
        ({"outcomes": '["No", "Yes"]'}, "lists No first, so its payout order is in doubt"),
        (
            {"position": position_id(3, "a")},
            "its position ids are not the YES and NO of a binary or neg-risk market",
        ),
    ],
)
def test_each_reason(fields, reason):
    assert reasons([LoopbackPolymarket().add(END, **fields)]) == [reason]


def test_the_mix_of_a_round():
    add = LoopbackPolymarket().add
    earlier = add(END, event="old")
    markets = [earlier, add(END, event="old"), add(END, event="a"), add(END, event="a"), add(END)]
    markets += [add(END), add(END, category="sports"), add(END, category="tech"), add(END, category="crypto")]
    rule = Rule(markets=3, per_category=2, excluded_categories=("sports",))
    assert reasons(markets, rule, [read_listing(earlier).market]) == [
        "already in this league",
        "its event was in an earlier round",
        None,
        "its event already has 1 in the round",
        None,
        "its category already has 2 in the round",
        "its category is not in this league",
        None,
        "the round is full",
    ]
    assert (
        reasons(markets, rule.model_copy(update={"repeat_events": True}), [read_listing(earlier).market])[1]
        is None
    )


def test_neg_risk_siblings_are_one_event_however_they_are_filed():
    add, group = LoopbackPolymarket().add, "0x" + "5a" * 32
    siblings = [add(END, negRiskMarketID=group, events=None), add(END, negRiskMarketID=group, event="cup")]
    candidates = select([read_listing(each) for each in siblings], Rule(), DEADLINE)
    assert [(each.market.event, each.reason is None) for each in candidates] == [
        ("cup", True),
        ("cup", False),
    ]


def test_the_order_of_the_listing_does_not_matter():
    add, dice = LoopbackPolymarket().add, random.Random(1)
    markets = [add(END, volumeNum=dice.choice([2e4, 3e4]), event=f"e{dice.randrange(20)}") for _ in range(60)]
    listings = [read_listing(each) for each in markets]
    rounds = {tuple(chosen(select(dice.sample(listings, 60), Rule(), DEADLINE))) for _ in range(5)}
    assert [len(each) for each in rounds] == [4]


def test_the_chain_and_the_live_book_overrule_gamma(venue):
    paid, unknown, emptied, fine = (venue.add(END) for _ in range(4))
    venue.set_book(emptied, None, 0.001)
    venue.set_book(fine, 0.3, 0.32)
    statuses = {id_of(paid): MarketStatus.NO, id_of(unknown): MarketStatus.UNKNOWN}
    candidates = select_from_polymarket(
        venue.client, Rule(), DEADLINE, status=lambda key: statuses.get(key, MarketStatus.OPEN)
    )
    expected = ["already paid out on chain (NO)", "unknown to the league's resolver", "no bid", None]
    assert [each.reason for each in candidates] == expected
    assert chosen(candidates)[0].price == 0.31


def test_one_broken_book_is_left_out_but_an_outage_is_an_error(venue):
    broken, *_ = (venue.add(END) for _ in range(5))
    venue.down.add(token_of(broken))
    candidates = select_from_polymarket(venue.client, Rule(), DEADLINE)
    assert "HTTP 503" in candidates[0].reason and len(chosen(candidates)) == 4
    venue.down.add("/book")
    with pytest.raises(SourceError):
        select_from_polymarket(venue.client, Rule(), DEADLINE)


def test_the_recordings(venue, data):
    venue.load_recordings(data)
    venue.ignores_filters = True
    candidates = select_from_polymarket(venue.client, Rule(max_horizon=200 * DAY), DEADLINE)
    picked = [(market.question, market.price) for market in chosen(candidates)]
    assert picked == [("Will Spain win the 2026 FIFA World Cup?", 0.1065), ("Iran Nuke before 2027?", 0.0655)]
    why = Counter(each.reason for each in candidates)
    assert (why.total(), why["closed"], why["not active"]) == (63, 18, 10)


def test_the_command_needs_no_chain(venue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    end = int(time.time()) + 5 * DAY
    venue.add(end, question="Fine\x1b[2J?")
    venue.add(end, volumeNum=5)
    table = sealcast("markets", *venue.flags)
    assert table.code == 0 and "Fine\\x1b[2J?" in table.out and "1 of 1 market" in table.out
    listed = sealcast("markets", "--all", "--json", *venue.flags).json["markets"]
    assert [(each["selected"], each["reason"]) for each in listed] == [
        (True, None),
        (False, "volume is below $10,000"),
    ]
    venue.down.add("/markets/keyset")
    failed = sealcast("markets", *venue.flags)
    assert failed.code == 1 and "HTTP 503" in failed.err


def test_a_v2_market_with_a_proposed_resolution_is_left_out(venue, caplog):
    stages = [None, "active", "proposed", "disputed"]
    markets = [venue.add(END, position=position_id(1, stage)) for stage in stages]
    venue.resolutions = dict(zip(map(id_of, markets), stages, strict=True))

    def reasons_now():
        found = {
            each.market.id: each.reason for each in select_from_polymarket(venue.client, Rule(), DEADLINE)
        }
        return [found[id_of(market)] for market in markets]

    assert reasons_now() == [None, None, "its resolution is proposed", "its resolution is disputed"]
    venue.down.add("/v2/resolutions")
    assert reasons_now() == ["it cannot be checked for a proposed resolution"] * 4
    assert caplog.text.count("V2 markets are passed over") == 1
