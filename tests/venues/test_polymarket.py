import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.errors import BadInput
from sealcast.protocol.primitives import ZERO_ADDRESS
from sealcast.protocol.rounds import round_hash
from sealcast.protocol.types import Schedule
from sealcast.venues.http import SourceError
from sealcast.venues.polymarket.api import Polymarket, polymarket_for
from sealcast.venues.polymarket.listing import read_listing
from sealcast.venues.polymarket.order_books import BookReply
from tests.support.polymarket import RECORDED_AT, LoopbackPolymarket, id_of, position_id, token_of

END = RECORDED_AT + 5 * 86_400


@pytest.fixture
def venue():
    with LoopbackPolymarket() as polymarket:
        yield polymarket


def recording(data, name):
    return (data / "polymarket" / f"{name}.json").read_text()


def test_a_capped_page_does_not_end_the_walk(venue):
    listed = [venue.add(END) for _ in range(250)]
    short = {"markets": listed[:3], "next_cursor": "at-1"}
    venue.scripted["/markets/keyset"] = [(200, {"markets": [], "next_cursor": "at-0"}), (200, short)]
    assert [each.market.id for each in venue.client.listings()] == [id_of(market) for market in listed]


def test_a_repeated_cursor_is_an_error(venue):
    for _ in range(101):
        venue.add(END)
    venue.repeats_page = True
    with pytest.raises(SourceError, match="repeats a page's cursor"):
        venue.client.listings()
    assert len(venue.requests) == 2


@pytest.mark.parametrize("ignores_filters", [False, True])
def test_both_settlement_systems_are_listed_once(venue, ignores_filters):
    old, new = venue.add(END), venue.add(END, position=position_id(1, "a"))
    venue.ignores_filters = ignores_filters
    markets = [listing.market for listing in venue.client.listings()]
    assert [market.id for market in markets] == [id_of(old), position_id(1, "a").to_bytes(32)]
    # A V2 market has CTF token ids too, which are not the ones that it trades under.
    assert markets[1].token_id == int(new["positionIds"][0]) != int(json.loads(new["clobTokenIds"])[0])


def test_a_rate_limit_is_waited_out(venue):
    venue.add(END)
    venue.scripted["/markets/keyset"] = [(429, {}, {"Retry-After": "0"})]
    assert len(venue.client.listings()) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, b"<html>"), "JSON object"),
        ((200, b"[" * 100_000), "JSON object"),
        ((200, {"data": []}), "no list of markets"),
        ((422, {"error": "bad cursor"}), "HTTP 422.*bad cursor"),
    ],
    ids=range(4),
)
def test_a_bad_page_is_never_an_empty_one(venue, reply, words):
    venue.scripted["/markets/keyset"] = [reply]
    with pytest.raises(SourceError, match=words):
        venue.client.listings()


def test_errors_show_the_host_alone(venue):
    venue.down.add("/key-123/markets/keyset")
    with (
        Polymarket(venue.url + "/key-123", venue.url, attempts=1) as client,
        pytest.raises(SourceError) as caught,
    ):
        client.listings()
    assert "HTTP 503" in str(caught.value) and "key-123" not in str(caught.value)


def test_public_addresses_are_no_default_off_polygon(venue):
    assert polymarket_for(31_337, None, None) is None
    with pytest.raises(BadInput, match="both"):
        polymarket_for(31_337, venue.url, None)


def test_recorded_books_give_the_recorded_midpoint_in_either_order(data):
    book = json.loads(recording(data, "polyarb/clob_book_binary"))
    turned = book | {"bids": book["bids"][::-1], "asks": book["asks"][::-1]}
    recorded = Decimal(json.loads(recording(data, "polyarb/clob_midpoint"))["mid"]) * 10_000
    for each in (book, turned):
        assert BookReply(200, json.dumps(each)).price(int(book["asset_id"]), 0.1) == recorded == 655


def test_the_recorded_book_with_no_bid_has_no_price(data):
    """Polymarket's own midpoint for it was 0.0005."""
    text = recording(data, "polymarket-cli/book")
    assert BookReply(200, text).price(int(json.loads(text)["asset_id"]), 0.1) == "no bid"


@pytest.mark.parametrize(
    ("bids", "asks", "expected"),
    [
        ([("0.45", "1")], [("0.55", "1")], 5000),
        ([("0.45", "1")], [("0.551", "1")], "spread 0.101 is above 0.1"),
        ([("0.6", "1")], [("0.5", "1")], "crossed book (bid 0.6, ask 0.5)"),
        ([("0.4", "1"), ("0.44", "0")], [("0.46", "1")], 4300),
        ([("0.0001", "1")], [("0.0004", "1")], 2),
        ([("0.4", "1")], [], "no ask"),
    ],
)
def test_the_price_of_a_book(bids, asks, expected):
    sides = [[{"price": price, "size": size} for price, size in side] for side in (bids, asks)]
    book = {"asset_id": "7", "bids": sides[0], "asks": sides[1]}
    assert BookReply(200, json.dumps(book)).price(7, 0.1) == expected


@pytest.mark.parametrize(
    "reply",
    [
        (404, b"<html>Not found</html>"),
        (403, {"error": "blocked"}),
        (200, {"asset_id": "8", "bids": [], "asks": []}),
        (200, {"asset_id": "7", "bids": [{"price": "NaN", "size": "1"}], "asks": []}),
    ],
)
def test_only_the_clob_itself_can_say_that_there_is_no_book(venue, reply):
    assert venue.client.book(7).price(7, 0.1) == "no bid or ask"
    venue.scripted["/book"] = [reply]
    with pytest.raises(SourceError):
        venue.client.book(7)


def test_history_has_no_point_after_its_end(venue):
    venue.histories[7] = [(100, 0.2), (200, 0.3), (300, 0.9)]
    assert venue.client.price_history(7, 0, 200) == [(100, 0.2), (200, 0.3)]
    assert venue.client.price_history(8, 0, 200) == []


def test_details_are_of_the_market_that_was_asked_for(venue):
    markets = [
        venue.add(END, 0.3),
        venue.add(END, 0.6, closed=True),
        venue.add(END, position=position_id(2, "a")),
    ]
    for market, status in zip(markets, ("trading", "closed", "trading"), strict=True):
        details = venue.client.details(read_listing(market).market)
        assert (details["question"], details["status"]) == (market["question"], status)
    venue.ignores_filters = True
    with pytest.raises(SourceError, match="other markets"):
        venue.client.details(read_listing(venue.markets.pop()).market)


def test_every_recorded_market_has_an_oracle_that_gives_its_id(venue, data):
    venue.load_recordings(data)
    markets = [read_listing(each).market for each in venue.markets]
    assert len(markets) == 63 and ZERO_ADDRESS not in {market.oracle for market in markets}
    assert markets[2].outcomes == ("Up", "Down") and markets[2].token_id == token_of(venue.markets[2])
    assert {(market.event, market.category) for market in markets[3:]} == {("world-cup-winner", "sports")}


def test_an_oracle_that_does_not_give_the_id_is_not_claimed(venue):
    assert read_listing(venue.add(END, conditionId="0x" + "ab" * 32)).market.oracle == ZERO_ADDRESS


_FIELDS = LoopbackPolymarket().add(
    END, gameStartTime=None, negRiskMarketID=None, version=None, positionIds=None
)
_JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["v2", "\ud800", "1e999"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("slug"), inner),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(sorted(_FIELDS)), _JUNK, max_size=4))
def test_any_listing_is_a_market_that_can_go_on_chain_or_has_a_reason(junk):
    listing = read_listing(_FIELDS | junk)
    assert (
        len(round_hash(1, Schedule(1, 1, 1, 1, 1), [listing.market])) == 32
        if listing.market
        else listing.reason
    )
