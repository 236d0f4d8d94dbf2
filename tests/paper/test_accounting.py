from decimal import Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.paper.money import EXACT
from sealcast.paper.runs.answers import normalize
from sealcast.paper.runs.portfolio import Portfolio

PRICES = {"A": Decimal(10), "B": Decimal("33.33"), "C": Decimal("0.07")}


def execute(portfolio, answer, prices=PRICES, allow=()):
    with localcontext(EXACT):
        return portfolio.execute(normalize(answer, PRICES, portfolio.positions, allow), prices).fills


def test_weights_and_orders_share_one_accounting():
    answers = [
        {"A": 1},
        [{"symbol": "A", "weight": 1}],
        [{"symbol": "A", "side": "buy", "shares": 100}],
        [{"symbol": "A", "side": "BUY", "value": 1000}],
    ]
    for answer in answers:
        portfolio = Portfolio(Decimal(1010), Decimal(100))
        (fill,) = execute(portfolio, answer)
        assert (fill.shares, fill.cost, fill.trimmed, portfolio.cash) == (100, 10, False, 0)


def test_orders_are_trimmed_to_the_cash_and_the_holding():
    portfolio = Portfolio(Decimal(100), Decimal(0))
    (bought,) = execute(portfolio, [{"symbol": "A", "side": "buy", "shares": 50}])
    (sold,) = execute(portfolio, [{"symbol": s, "side": "sell", "shares": 50} for s in "AB"])
    assert [(fill.shares, fill.trimmed) for fill in (bought, sold)] == [(10, True), (-10, True)]
    assert (portfolio.cash, portfolio.positions) == (100, {})


def test_none_holds_and_an_empty_mapping_sells_everything():
    portfolio = Portfolio(Decimal(100), Decimal(0))
    execute(portfolio, {"B": 1})
    assert execute(portfolio, None) == execute(portfolio, []) == execute(portfolio, {"B": 1}) == []
    execute(portfolio, {})
    assert (portfolio.cash, portfolio.positions) == (100, {})


parts = st.tuples(*[st.integers(0, 20)] * 4).filter(any)
signed_parts = st.tuples(*[st.integers(-20, 20)] * 4).filter(any)
prices = st.fixed_dictionaries({symbol: st.decimals("0.01", 500, places=2) for symbol in PRICES})


@given(st.lists(st.tuples(parts, prices), max_size=5), st.integers(0, 1000))
def test_weights_are_met_after_costs_and_no_money_is_made_or_lost(steps, cost_bps):
    portfolio = Portfolio(Decimal(100_000), Decimal(cost_bps))
    for shares, prices in steps:
        weights = {symbol: part / sum(shares) for symbol, part in zip(PRICES, shares, strict=False)}
        with localcontext(EXACT):
            before = portfolio.value(prices)
            fills = execute(portfolio, weights, prices)
            after = portfolio.value(prices)
            assert after == before - sum(fill.cost for fill in fills)
        assert portfolio.cash >= 0
        for symbol, weight in weights.items():
            held = portfolio.positions.get(symbol, 0) * prices[symbol]
            assert float(held) == pytest.approx(weight * float(after), abs=1e-5, rel=1e-9)


@given(st.lists(signed_parts, max_size=5), st.integers(0, 1000))
def test_short_weights_are_met_after_costs_too(steps, cost_bps):
    portfolio = Portfolio(Decimal(100_000), Decimal(cost_bps), may_short=True)
    for shares in steps:
        weights = {symbol: part / sum(map(abs, shares)) for symbol, part in zip(PRICES, shares, strict=False)}
        with localcontext(EXACT):
            before = portfolio.value(PRICES)
            fills = execute(portfolio, weights, allow=["short"])
            after = portfolio.value(PRICES)
            assert after == before - sum(fill.cost for fill in fills)
        for symbol, weight in weights.items():
            held = portfolio.positions.get(symbol, 0) * PRICES[symbol]
            assert float(held) == pytest.approx(weight * float(after), abs=1e-5, rel=1e-9)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"A": 60, "B": 40}, "add up to 100"),
        ({"A": -0.1}, "no short selling"),
        ({"A": float("nan")}, "must be a number"),
        ({"A": True}, "must be a number"),
        ({"Z": 1}, "'Z' is not in the universe"),
        ([{"symbol": "A", "shares": 1}], "an order is"),
        ([{"symbol": "A", "weight": 0.1}] * 2, "more than one order"),
        ("A", "return target weights"),
    ],
)
def test_bad_answers_are_named(answer, message):
    with pytest.raises(ValueError, match=message):
        normalize(answer, PRICES, ())
