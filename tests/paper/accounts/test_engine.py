"""Hand-worked cases. Spot slips by 4 basis points, and every coin's fill costs 5."""

import json
import random
from pathlib import Path

import pytest
from eth_account.messages import encode_typed_data

from sealcast.contracts.order_anchor import Anchor
from sealcast.errors import BadInput
from sealcast.paper.accounts import rules
from sealcast.paper.accounts.documents import board_of
from sealcast.paper.accounts.engine import Tick
from sealcast.paper.accounts.news import News
from sealcast.paper.accounts.orders import (
    ORDER_TYPE,
    RECEIPT_TYPE,
    Book,
    Entry,
    Instruction,
    NewPhase,
    Receipt,
    Settlement,
    Terms,
    next_head,
)
from sealcast.paper.accounts.replay import Replay, read_lines
from sealcast.paper.accounts.triggers import Triggers
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.signing import KnownSigners, sign_digest
from sealcast.support.models import validated
from sealcast.support.times import DAY
from tests.support.league import address, key_of
from tests.support.paper_accounts import Pit, order_for, units

VECTORS = json.loads((Path(__file__).parents[3] / "docs/paper-vectors.json").read_bytes())
TERMS = Terms.model_validate(VECTORS["terms"])
MARKET = "0x" + "ab" * 32
BOOK = Book(
    question="Rain?",
    time=0,
    bids=((units(0.35), units(1000)),),
    asks=((units(0.5), units(1000)), (units(0.4), units(100))),
)


class Game(Pit):
    """Each step takes a second."""

    def send(self, action, symbol="BTC", name="ada", **fields):
        return self.order(name, action, symbol, book=BOOK if symbol == MARKET else None, **fields)

    def move(self, *prices, lag=0):
        for price in prices:
            self.price(price, lag=lag)
        return self.last()

    def settle(self, outcome):
        self.log(Entry(settlement=Settlement(market=MARKET, outcome=outcome)))

    @property
    def ada(self):
        return self.statement("ada")

    def last(self):
        return next(((e.outcome, e.price, e.fee, e.pnl) for e in self.ada.events), None)


@pytest.fixture
def game():
    return Game()


def test_market_orders_fill_at_the_next_round_with_slippage_and_a_fee(game):
    game.move(90)
    game.send("buy", size=10)
    assert game.last() is None
    assert game.move(100) == ("filled", "100.04", "0.5002", None)
    assert game.ada.cash == "48999.0998"
    game.send("sell", size=4)
    # 4 x 109.956 = 439.824, less the fee, less four tenths of the 1000.9002 that was paid.
    assert game.move(110) == ("filled", "109.956", "0.219912", "39.244008")
    [held] = game.ada.positions
    assert (held.quantity, held.paid, held.open_pnl) == ("6", "600.54012", "59.45988")


def test_selling_a_holding_in_slices_is_one_trade(game):
    def totals():
        [ada] = board_of(game.replay).agents
        return ada.wins, ada.losses, ada.realized_pnl_exact

    game.send("buy", size=10)
    game.move(100)
    for _ in range(4):
        game.send("sell", size=1)
    game.move(110)
    assert totals() == (1, 0, "39.244008")
    # 5 x 79.968, less a fee of 0.19992 and a cost of 500.4501. Keeping the last coin hides no loss.
    game.send("sell", size=5)
    assert game.move(80)[-1] == "-100.81002"
    assert totals() == (0, 1, "-61.566012")
    for action in ("sell", "buy", "sell"):
        game.send(action, size=1)
    game.move(80)
    assert totals()[:2] == (0, 2)


def test_a_limit_order_rests_and_never_fills_worse_than_its_limit(game):
    game.send("buy", size=10, limit=95)
    assert game.move(100, 95.00000001) is None
    assert game.move(95) == ("filled", "95", "0.475", None)
    game.send("sell", size=10, limit=120)
    assert game.move(119.99, 125) == ("filled", "124.95", "0.62475", "298.40025")


def test_a_stop_order_fills_at_the_price_that_passed_it(game):
    game.send("buy", size=10, stop=105)
    assert game.move(104.99) is None
    assert game.move(110) == ("filled", "110.044", "0.55022", None)
    game.send("sell", size=10, stop=100)
    assert game.move(100.01, 80) == ("filled", "79.968", "0.39984", "-301.71006")


@pytest.mark.parametrize(
    ("side", "pnl", "cash"), [("long", "98.95", "50098.95"), ("short", "-101.05", "49898.95")]
)
def test_a_future_gains_its_leverage_times_the_move_less_both_fees(game, side, pnl, cash):
    game.send(side, size=200, leverage=5)
    assert game.move(100) == ("filled", "100", "0.5", None)
    game.send("close")
    assert game.move(110) == ("filled", "110", "0.55", pnl)
    assert (game.ada.cash, game.ada.positions) == (cash, [])


@pytest.mark.parametrize(
    ("side", "level", "short_of_it"), [("long", 95.5, 95.50000001), ("short", 104.5, 104.49999999)]
)
def test_a_liquidation_forfeits_the_margin(game, side, level, short_of_it):
    # 20 coins worth 2,000: the margin of 100 may fall to 10, which takes a move of 4.5.
    game.send(side, size=100, leverage=20)
    game.move(100, short_of_it)
    assert game.ada.positions[0].liquidation_price == str(level)
    assert game.move(level) == ("liquidated", str(level), None, "-101")
    assert game.ada.cash == "49899"


def test_liquidation_comes_before_a_stop_loss_and_a_close_and_costs_no_more_in_a_gap(game):
    game.send("long", size=100, leverage=20, stop_loss=98)
    game.move(100)
    game.send("close")
    game.move(50)
    assert [(e.outcome, e.pnl) for e in game.ada.events[:2]] == [("rejected", None), ("liquidated", "-101")]


@pytest.mark.parametrize(
    ("side", "levels", "prices", "last"),
    [
        ("long", (95, 120), (95.01, 119, 94), ("stop-loss", "94", "0.47", "-60.97")),
        ("long", (95, 120), (120,), ("take-profit", "120", "0.6", "198.9")),
        ("short", (105, 80), (104, 81, 105), ("stop-loss", "105", "0.525", "-51.025")),
        ("short", (105, 80), (70,), ("take-profit", "70", "0.35", "299.15")),
    ],
)
def test_stop_loss_and_take_profit(game, side, levels, prices, last):
    game.send(side, size=500, leverage=2, stop_loss=levels[0], take_profit=levels[1])
    assert game.move(100, *prices) == last
    assert game.move(1, 1000) == last


def test_adding_to_a_future_or_protecting_it_replaces_its_levels(game):
    game.send("long", size=100, leverage=20, stop_loss=99)
    game.move(100)
    game.send("long", size=1000, leverage=1)
    game.send("protect", take_profit=150)
    game.send("short", size=10, leverage=1)
    game.move(100, 90)
    [position] = game.ada.positions
    # 30 coins cost 3,000, and the margin of 1,100 may fall to 15.
    assert (position.liquidation_price, position.stop_loss, position.take_profit) == (
        "63.83333333",
        None,
        "150",
    )
    assert "opposite position" in game.ada.events[0].note


@pytest.mark.parametrize(
    ("side", "stake", "shares", "outcome", "pnl"),
    [
        ("yes", 90, "200", "yes", "110"),  # 100 shares at 0.40, and 100 at 0.50
        ("yes", 90, "200", "no", "-90"),
        ("yes", 90, "200", "split", "10"),
        ("no", 13, "20", "no", "7"),  # at 1 less the bid of 0.35
    ],
)
def test_a_stake_walks_the_book_and_settles(game, side, stake, shares, outcome, pnl):
    game.send(side, MARKET, size=stake)
    assert game.ada.positions[0].quantity == shares
    game.settle(outcome)
    assert game.ada.events[0].question == "Rain?"
    assert (game.ada.events[0].pnl, game.ada.cash) == (pnl, str(50_000 + int(pnl)))
    game.send(side, MARKET, size=stake)
    assert game.ada.events[0].note == "the market has settled"


@pytest.mark.parametrize(
    ("action", "fields", "why"),
    [
        ("buy", {"size": 500}, "it needs 50045.01 mUSD, and the account has 50000"),
        ("buy", {"size": 0.01}, "the least is 10"),
        ("sell", {"size": 1}, "holds 0 BTC"),
        ("buy", {"size": 1, "expires": 0}, "expired"),
        ("buy", {"size": 1, "symbol": "DOGE"}, "no feed"),
        ("long", {"size": 10, "leverage": 1, "stop_loss": 100}, "already reached"),
        ("close", {}, "no futures position"),
        ("cancel", {"symbol": "7"}, "no order with the id 7"),
        ("yes", {"symbol": MARKET, "size": 541}, "cannot take the whole stake"),
        ("yes", {"symbol": MARKET, "size": 41, "limit": 0.45}, "cannot take the whole stake"),
    ],
)
def test_a_rejected_order_says_why_and_changes_nothing(game, action, fields, why):
    game.send(action, **fields)
    assert game.move(100)[0] == "rejected" and why in game.ada.events[0].note
    assert (game.ada.cash, game.ada.positions, game.ada.waiting) == ("50000", [], [])


def test_an_order_is_cancelled_only_by_its_own_account_and_only_so_many_wait(game):
    first = game.send("buy", size=1, limit=50)
    for _ in range(rules.MAX_WAITING):
        game.send("buy", size=1, limit=20)
    assert "already has 100" in game.ada.events[0].note
    game.send("cancel", first, name="bob")
    assert len(game.ada.waiting) == 100
    game.send("cancel", first)
    game.move(40)
    assert (game.ada.cash, len(game.ada.waiting)) == ("50000", 99)


@pytest.mark.parametrize(("version", "price"), [(1, "90.036"), (2, "110.044")])
def test_an_order_fills_only_at_a_price_that_was_observed_after_its_anchor(version, price):
    game = Game(version)
    game.send("buy", size=1)
    game.move(90, lag=1)  # observed in the anchor's own second
    game.move(110, lag=1)
    assert [event.price for event in game.ada.events] == [price]


def test_a_cancellation_cannot_undo_a_fill_that_is_on_its_way(game):
    first, second = game.send("buy", size=1), game.send("buy", size=1, limit=50)
    game.wait(10)
    cancellation = game.send("cancel", first)
    game.send("cancel", second)
    game.send("cancel", cancellation)
    game.move(100, lag=8)
    game.move(40)
    assert [(event.order.id, event.outcome) for event in reversed(game.ada.events)] == [
        ("5", "rejected"),
        (first, "filled"),
        (cancellation, "rejected"),
        (second, "cancelled"),
        ("4", "filled"),
    ]
    assert game.ada.waiting == []


def test_an_accounts_stakes_use_up_the_book_from_the_point_where_the_log_moves_on():
    game = Game(1)
    for _ in range(2):
        game.send("yes", MARKET, size=40)
    assert "one offer could be bought many times" in board_of(game.replay).cautions[0]
    game.log(Entry(rules=2))
    # Of 100 shares at 0.40 and 1,000 at 0.50, the account holds 200.
    for stake in (451, 450, 10):
        game.send("yes", MARKET, size=stake)
    game.send("yes", MARKET, size=40, name="bob")
    assert [event.price for event in reversed(game.ada.events)] == ["0.4", "0.4", None, "0.5", None]
    assert "after the 1100 shares held" in game.ada.events[0].note
    assert game.statement("bob").events[0].price == "0.4"
    assert board_of(game.replay).cautions[0].startswith("The 2 accounts have lost ")
    assert board_of(game.replay).cautions[1].startswith("Before 1970-01-01T00:00:03Z")


@pytest.mark.parametrize("levels", [{}, {"limit": 105}])
def test_a_stake_leaves_the_cash_that_waiting_orders_may_need(game, levels):
    game.move(100)
    game.send("buy", size=475, **levels)
    game.send("yes", MARKET, size=101)
    assert "may need 49899.9375 mUSD" in game.ada.events[0].note
    game.send("yes", MARKET, size=100)
    assert game.move(104)[:2] == ("filled", "104.0416") and len(game.ada.positions) == 2


def test_a_sales_profit_has_the_sales_date(game):
    game.send("buy", size=100)
    game.move(100)
    game.send("sell", size=99)
    game.move(500)
    game.wait(200 * DAY)
    game.send("sell", size=0.1)
    game.move(500)
    [day], [ever] = (board_of(game.replay, window, "arena-ranking-v1").agents for window in ("24h", "all"))
    assert (day.realized_pnl_exact, day.wins) == (game.ada.events[0].pnl, 1) == ("39.946008", 1)
    assert (ever.wins, round(ever.realized_pnl)) == (1, 39_586)


def test_a_window_counts_no_more_than_the_equity_gained_in_it(game):
    game.send("long", size=1000, leverage=1)
    game.move(100)
    for _ in range(600):  # more than a timeline keeps
        game.price(200, after=DAY // 4)
    game.send("close")
    game.move(210)
    [ada] = board_of(game.replay).agents
    assert (ada.realized_pnl, ada.equity_change, ada.counted_pnl) == (1098.45, 98.95, 98.95)


def test_a_new_phase_closes_positions_at_the_old_ones_last_price(game):
    game.send("buy", size=10)
    game.send("short", size=1000, leverage=1, stop_loss=300)
    game.move(100)
    game.send("buy", size=1, limit=50)
    game.move(110)
    game.price(40, phase=2)
    game.log(Entry(phase=NewPhase(coin="BTC", phase=2)))
    assert [(e.outcome, e.price, e.pnl) for e in game.ada.events[:3]] == [
        ("settled", "110", "98.5498"),
        ("settled", "110", "-101.05"),
        ("rejected", None, None),
    ]
    assert (game.ada.positions, game.ada.waiting) == ([], [])
    game.send("buy", size=1)
    game.move(110)
    game.price(500, phase=2)
    assert game.last()[:2] == ("filled", "500.2")


def test_open_profit_is_shown_and_never_ranks(game):
    game.send("buy", size=100)
    game.send("long", name="bob", size=10, leverage=1)
    game.move(100)
    game.send("close", name="bob")
    game.move(200)
    board = board_of(game.replay)
    assert [(a.address, a.open_pnl) for a in board.agents] == [
        (address("bob"), 0),
        (address("ada"), 9990.998),
    ]
    game.replay.as_of = 303
    assert board_of(game.replay).active == [address("bob")]


def test_a_round_in_the_anchors_own_second_fills_nothing():
    replay, line = (
        Replay(TERMS),
        Entry(order=order_for("ada", 1, "buy", size=1), signature="0x" + "00" * 65).line(),
    )
    ticks = [Tick(time, "BTC", TERMS.feeds["BTC"].phase, time, units(time), time) for time in (99, 100, 101)]
    replay.play(News([Anchor(next_head(TERMS.hash, line), 1, 1, 100)], ticks, 102), read_lines([line]))
    assert replay.engine.accounts[address("ada")].coins["BTC"].time == 101


def test_random_trading_loses_no_unit_of_money(game):
    draws, price = random.Random(1), 100
    for _ in range(3000):
        action, price = (
            draws.choice(["buy", "sell", "long", "short", "close"]),
            round(price * draws.uniform(0.97, 1.031), 8),
        )
        sizes = {"size": round(draws.uniform(10, 20), 8)} if action != "close" else {}
        game.send(action, **sizes, leverage=draws.randint(1, 20) if action in ("long", "short") else 0)
        game.price(price)
        account = game.replay.engine.accounts[address("ada")]
        assert account.cash >= 0
    tied_up = sum(h.cost for h in account.coins.values()) + sum(
        p.margin + p.fees for p in account.positions.values()
    )
    assert len(account.trades) > 400
    assert account.cash + tied_up == rules.CAPITAL + sum(pnl for _, _, pnl, _, _ in account.trades)


def test_a_round_never_looks_at_levels_that_it_does_not_reach():
    class Level(int):
        looks = 0

        def __le__(self, other):
            Level.looks += 1
            return int(self) <= other

    triggers = Triggers()
    for number in range(10_000):
        triggers.arm((0, number), Level(200 + number), False, number)
    assert triggers.fire(201) == [((0, 0), 0), ((0, 1), 1)] and Level.looks == 3


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"action": "buy"}, "needs a size"),
        ({"action": "buy", "size": 1, "limit": 1, "stop": 1}, "not both"),
        ({"action": "buy", "size": 1, "leverage": 2}, "takes no leverage"),
        ({"action": "buy", "size": 1.5}, "size must be a whole number"),
        ({"action": "long", "size": units(10), "leverage": 21}, "leverage must"),
        ({"action": "long", "size": units(9.99), "leverage": 1}, "at least 10 mUSD"),
        ({"action": "yes", "size": units(10)}, "market's id"),
        ({"action": "buy", "size": 1, "limt": 1}, "limt is not a known key"),
    ],
)
def test_a_senseless_order_is_named(fields, why):
    with pytest.raises(BadInput, match=why):
        validated(Instruction, {"symbol": "BTC"} | fields)


def test_the_vectors_hold_and_a_general_eip712_encoder_agrees():
    def digest(type_, message):
        name, _, fields = type_[:-1].partition("(")
        types = {name: [dict(zip(("type", "name"), f.split(), strict=True)) for f in fields.split(",")]}
        domain = {
            "name": "Sealcast",
            "version": "1",
            "chainId": TERMS.chain_id,
            "verifyingContract": TERMS.anchor,
        }
        encoded = encode_typed_data(domain, types, {"terms": TERMS.hash} | message)
        return keccak(b"\x19" + encoded.version + encoded.header + encoded.body)

    head = TERMS.hash
    assert to_hex(head) == VECTORS["terms_hash"]
    for case in VECTORS["log"]:
        receipt = Receipt.model_validate(case["receipt"])
        line, entry = receipt.entry.encode(), Entry.model_validate_json(receipt.entry)
        head = next_head(head, line)
        assert to_hex(head) == receipt.head and receipt.is_signed(TERMS) and entry.is_signed(TERMS)
        assert (
            to_hex(digest(ORDER_TYPE, entry.order.model_dump()))
            == case["order_digest"]
            == to_hex(entry.order.digest(TERMS))
        )
        message = {"sequence": receipt.sequence, "entry": keccak(line), "head": head}
        assert digest(RECEIPT_TYPE, message) == Receipt.digest(
            TERMS.domain, TERMS.hash, receipt.sequence, line, head
        )


def test_a_signer_that_is_known_is_held_to_the_same_rule_as_a_new_one():
    digest, order = keccak(b"order"), 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
    good = sign_digest(key_of("ada"), digest)
    high_s = good[:32] + (order - int.from_bytes(good[32:64])).to_bytes(32) + bytes([55 - good[64]])
    passing = [good, high_s, good[:64] + bytes([55 - good[64]])]
    failing = [
        sign_digest(key_of("bob"), digest),
        sign_digest(key_of("ada"), keccak(digest)),
        good[:64] + b"\0",
    ]
    failing += [bytes(64) + b"\x1b", b"\xff" * 64 + b"\x1b"]
    known = KnownSigners()
    for signature in passing + failing:
        for signers in (known, KnownSigners()):
            assert signers.is_signed(address("ada"), digest, signature) == (signature in passing)
