"""Hand-worked runs with 1,000 of capital, one for each kind of order and each way that one can wait."""

import json
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from sealcast.paper.runs.answers import read_answer
from sealcast.paper.runs.bars import Bar
from sealcast.paper.runs.engine import StrategyFailed
from sealcast.paper.runs.judge import Judge
from sealcast.paper.runs.record import VERSION, StrategyFacts, Terms, hashes_of
from sealcast.paper.runs.results import run_trades
from sealcast.paper.runs.validity import validity
from sealcast.web import charts
from sealcast.web.paper import Runs
from tests.support.cli import sealcast

MONDAY = date(2025, 3, 3)
FLAT = (100, 100, 100, 100)


def played(answers, *, allow=(), cost_bps=0, fill="open", version=VERSION, **prices):
    """`answers` has one for each day. A day's prices are open, high, low and close, one for all, or None."""

    def bar(step, given):
        four = given if isinstance(given, tuple) else [given] * 4
        return Bar(MONDAY + timedelta(step), *map(float, four), step)

    def decide(view):
        try:
            return read_answer(dict(enumerate(answers)).get(view.step), view, version)
        except ValueError as error:
            raise StrategyFailed(str(error)) from None

    days = max(map(len, prices.values()))
    bars = {
        symbol: [bar(step, given) for step, given in enumerate(series) if given]
        for symbol, series in {"IDX": [1] * days, **prices}.items()
    }
    end, capital = MONDAY + timedelta(days - 1), Decimal(1000)
    terms = Terms(
        "", "IDX", tuple(prices), MONDAY, end, capital, "daily", Decimal(cost_bps), fill, allow=allow
    )
    facts = StrategyFacts("code", "by hand", 0, True, Decimal(1))
    return Judge(terms, bars, version).judge(facts, lambda _: decide)


def fills(run):
    return [(step, f.symbol, f.shares, f.price) for step, day in enumerate(run.days) for f in day.fills]


def unfilled(run):
    return [((each.placed - MONDAY).days, each.order.symbol, each.reason) for each in run.unfilled]


def order(side, shares, symbol="A", **price):
    return {"symbol": symbol, "side": side, "shares": shares, **price}


# Waiting for a bar


@pytest.mark.parametrize(
    ("switch", "bought"), [({"B": 1}, 12), ([order("sell", 10), order("buy", 9, "B")], 9)]
)
def test_a_purchase_waits_for_the_sale_that_pays_for_it(switch, bought):
    run = played([{"A": 1}, switch], A=[100, None, 120, 120], B=[100, 100, 100, 110])
    assert fills(run) == [(0, "A", 10, 100), (2, "A", -10, 120), (2, "B", bought, 100)]
    assert (run.days[-1].value, run.unfilled) == (1200 + 10 * bought, ())


def test_the_cash_at_hand_is_spent_at_once_and_only_the_rest_waits():
    answers = [{"A": 0.6}, [order("sell", 6), order("buy", 8, "B")]]
    run = played(answers, A=[100, None, 100], B=[100] * 3)
    assert fills(run)[1:] == [(1, "B", 4, 100), (2, "A", -6, 100), (2, "B", 4, 100)]


def test_version_1_dropped_that_purchase():
    run = played([{"A": 1}, {"B": 1}], version=1, A=[100, None, 100, 100], B=[100, 100, 100, 110])
    assert (run.days[-1].value, run.unfilled) == (1000, ())


def test_orders_that_never_fill_are_shown_once_however_often_they_are_repeated():
    run = played([{"A": 1}, {"B": 1}, {"B": 1}], A=[100], B=[100] * 4)
    assert unfilled(run) == [(1, "A", "no bar"), (1, "B", "no cash")]
    assert "1 order never filled (no bar); the first was for A on 2025-03-04" in validity(run).warnings


def test_a_sale_of_nothing_and_a_purchase_with_nothing_are_shown():
    run = played([{"A": 1}, [order("buy", 1, "B")], [order("sell", 1, "B")]], A=[100] * 3, B=[100] * 3)
    assert unfilled(run) == [(1, "B", "no cash"), (2, "B", "nothing held")]


def test_an_empty_portfolio_cancels_a_waiting_purchase():
    run = played([{"A": 1}, {}], A=[None, None, 100])
    assert (fills(run), unfilled(run)) == ([], [(0, "A", "no bar")])


# Shorts


def test_a_short_gains_the_fall_less_both_costs():
    # Sold 5 at 100 for 500 less 5; bought back at 80 for 400 plus 4.
    run = played([[order("sell", 5)], None, {}], allow=("short",), cost_bps=100, A=[100, 110, 80])
    assert [(day.cash, day.value) for day in run.days] == [(1495, 995), (1495, 945), (1091, 1091)]
    assert [(trade.closed, trade.pnl) for trade in run_trades(run)] == [(True, 91)]


def test_a_shorts_proceeds_buy_nothing_else():
    run = played(
        [{"A": -0.6}, [order("buy", 50, "B")], [order("sell", 1)]], allow=("short",), A=[100] * 3, B=[100] * 3
    )
    assert fills(run) == [(0, "A", -6, 100), (1, "B", 4, 100)]
    assert unfilled(run) == [(2, "A", "no cash")]


def test_turning_from_long_to_short_closes_one_trade_and_opens_another():
    run = played([{"A": 1}, {"A": -0.5}], allow=("short",), A=[100, 125, 100])
    assert fills(run) == [(0, "A", 10, 100), (1, "A", -10, 125), (1, "A", -5, 125)]
    assert [(trade.closed, trade.pnl) for trade in run_trades(run)] == [(True, 250), (False, 125)]


def test_a_short_that_loses_everything_fails_the_run():
    run = played([{"A": -1}], allow=("short",), A=[100, 199, 200, 50])
    assert [day.value for day in run.days] == [1000, 10]
    assert validity(run).reason == "failed: its shorts lost the whole portfolio on 2025-03-05"


def test_ruin_in_an_altered_future_is_no_look_ahead():
    assert validity(played([{"A": -1}], allow=("short",), A=[100, 40, 40])).reason is None


# Limit and stop orders


@pytest.mark.parametrize(
    ("side", "price", "bar", "paid"),
    [
        ("buy", {"limit": 95}, (100, 101, 95, 99), 95),
        ("buy", {"limit": 95}, (90, 101, 89, 99), 90),
        ("buy", {"limit": 95}, (100, 120, 95.01, 99), None),
        ("sell", {"limit": 105}, (100, 106, 99, 101), 105),
        ("sell", {"limit": 105}, (108, 109, 99, 101), 108),
        ("sell", {"limit": 105}, (100, 104, 80, 101), None),
        ("buy", {"stop": 105}, (100, 106, 99, 101), 105),
        ("buy", {"stop": 105}, (108, 109, 99, 101), 108),
        ("buy", {"stop": 105}, (100, 104, 80, 101), None),
        ("sell", {"stop": 95}, (100, 101, 94, 99), 95),
        ("sell", {"stop": 95}, (90, 101, 89, 99), 90),
        ("sell", {"stop": 95}, (100, 120, 96, 99), None),
    ],
)
def test_an_order_fills_at_its_price_or_at_an_open_beyond_it(side, price, bar, paid):
    run = played([{"A": 0.5}, [order(side, 2, **price)]], allow=tuple(price), A=[FLAT, FLAT, bar])
    assert fills(run)[1:] == ([(2, "A", 2 if side == "buy" else -2, paid)] if paid else [])
    assert unfilled(run) == ([] if paid else [(1, "A", "price not reached")])


@pytest.mark.parametrize(
    ("bar", "price"), [((100, 111, 99, 100), 110), ((100, 111, 89, 100), 90), ((112, 112, 89, 100), 112)]
)
def test_of_a_stop_and_a_limit_only_one_fills_and_in_doubt_the_stop(bar, price):
    bracket = [order("buy", 5), order("sell", 5, stop=90), order("sell", 5, limit=110)]
    run = played([bracket], allow=("limit", "short", "stop"), A=[FLAT, bar, (100, 200, 50, 100)])
    assert fills(run) == [(0, "A", 5, 100), (1, "A", -5, price)]
    assert (run.unfilled, validity(run).warnings) == ((), [])


@pytest.mark.parametrize(("fill", "day"), [("open", 0), ("close", 1)])
def test_a_stop_acts_only_after_its_entry(fill, day):
    dip = (100, 100, 85, 100)
    run = played([[order("buy", 5), order("sell", 5, stop=90)]], allow=("stop",), fill=fill, A=[dip, dip])
    assert fills(run) == [(0, "A", 5, 100), (day, "A", -5, 90)]


def test_a_purchase_within_a_bar_cannot_spend_a_sale_within_it():
    swap = [order("sell", 10, limit=110), order("buy", 5, "B", limit=90)]
    wide = (100, 120, 80, 100)
    run = played([{"A": 1}, swap], allow=("limit",), A=[FLAT, wide], B=[FLAT, wide])
    assert (fills(run)[1:], unfilled(run)) == ([(1, "A", -10, 110)], [(1, "B", "no cash")])


@pytest.mark.parametrize(
    ("answer", "allow", "message"),
    [
        ({"A": -0.5}, (), 'add "short" to allow'),
        ([order("buy", 1, limit=5)], ("stop",), 'add "limit" to allow'),
        ([order("buy", 1, limit=5, stop=6)], ("limit", "stop"), "not both"),
        ([order("buy", 1, stop=0)], ("stop",), "must be a price above 0"),
        ([order("buy", 1, stop=5), order("sell", 1, stop=6)], ("stop",), "more than one order"),
        ([order("buy", -1)], ("short",), 'use "side": "sell"'),
        ({"A": -0.7, "B": 0.7}, ("short",), "add up to 1.4"),
        ({"A": 1, "reason": "cheap"}, (), "with a reason, return"),
        ({"orders": [], "reason": 5}, (), "with a reason, return"),
    ],
)
def test_bad_answers_are_named(answer, allow, message):
    assert message in played([answer], allow=allow, A=[100], B=[100]).checks.failure


def test_a_spec_allows_them_and_its_record_verifies(desk):
    desk.write_code("""
    def f(view):
        never = {"symbol": "B", "side": "buy", "shares": 1, "limit": 1}
        return {"orders": [{"symbol": "A", "weight": -0.5}, never], "reason": "A is dear"}
    """)
    row, record = desk.one("mine:f", allow=["Short", "limit"], cadence="monthly")
    assert (row["valid"], row["unfilled"]) == (True, 1)
    assert record["run"]["terms"]["allow"] == ["limit", "short"]
    assert float(record["run"]["days"][0]["positions"]["A"]) < 0
    first_day = json.dumps(charts.run_frames(Runs([desk.out]).now().run(row["id"]))[0])
    assert all(
        words in first_day for words in ("A is dear", "50.0% short", "limit 1.00", "price not reached")
    )
    assert desk.verify("--run-code").code == 0
    assert "the accounts follow from the decisions" in desk.verify().out
    assert "never filled (price not reached)" in desk.run("mine:f", allow=["short", "limit"], flags=()).out


# A limit and a stop on opposite sides


@pytest.mark.parametrize("allow", [("limit", "stop"), ("limit", "short", "stop")])
@pytest.mark.parametrize(
    ("bars", "done"),
    [
        ([(100, 101, 90, 92), 88], [(0, 5, 98), (0, -5, 95)]),
        ([(100, 101, 97, 99), (99, 99, 94, 96)], [(0, 5, 98), (1, -5, 95)]),
        ([(97, 99, 90, 92)], [(0, 5, 97), (0, -5, 95)]),
        ([(90, 99, 80, 85)], [(0, 5, 90), (0, -5, 90)]),
        ([(100, 101, 97, 99), 120], [(0, 5, 98)]),
    ],
)
def test_a_limit_entry_keeps_its_stop_loss(allow, bars, done):
    run = played([[order("buy", 5, limit=98), order("sell", 5, stop=95)]], allow=allow, A=bars)
    assert fills(run) == [(day, "A", shares, price) for day, shares, price in done]
    assert validity(run).warnings == []


@pytest.mark.parametrize(
    ("first", "second", "done"),
    [
        (order("sell", 5, limit=102), order("buy", 5, stop=105), [(-5, 102), (5, 105)]),
        (order("buy", 5, stop=102), order("sell", 5, limit=105), [(5, 102), (-5, 105)]),
        (order("sell", 5, stop=98), order("buy", 5, limit=95), [(-5, 98), (5, 95)]),
    ],
)
def test_opposite_orders_fill_as_the_price_passes_them(first, second, done):
    run = played([[second, first]], allow=("limit", "short", "stop"), A=[(100, 110, 90, 100)])
    assert fills(run) == [(0, "A", *each) for each in done]


def test_a_limit_entry_with_a_stop_loses_300_and_an_old_record_of_it_is_off_the_board(desk):
    days = [f"2025-03-0{day}" for day in (3, 4, 5)]
    prices = [FLAT, (100, 101, 90, 92), (88, 89, 87, 88)]
    desk.write_bars(
        [day, name, *bar, 1] for day, bar in zip(days, prices, strict=True) for name in ("IDX", "A")
    )
    desk.write_code(f"""
    def f(view):
        return None if view.step else {[order("buy", 100, limit=98), order("sell", 100, stop=95)]}
    """)
    row, record = desk.one("mine:f", allow=["limit", "stop"], start=days[1])
    assert (row["final_value"], row["unfilled"], row["validity"]["warnings"]) == (99_700, 0, [])
    record |= {"version": 2, "hashes": hashes_of(record["run"], 2)}
    Path(row["record"]).write_text(json.dumps(record))
    assert "comes out differently" in desk.verify("--run-code").out
    assert "run its spec again" in sealcast("paper", "board", desk.out).out
