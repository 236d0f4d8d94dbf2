"""A strategy is a function of the view. Here are the built-in ones, and the reader of any one's answer."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from sealcast.paper.money import LARGEST_AMOUNT, ZERO, decimal_of, round_down
from sealcast.paper.runs.record import Order
from sealcast.paper.runs.view import View
from sealcast.support.text import shorten

_MOMENTUM_BARS = 63
_MOST_WEIGHT = Decimal("1.000001")  # Weights computed in floats rarely add up to exactly 1.
_PLACES = 15
_ORDER_FORM = 'an order is {"symbol", "side": "buy" or "sell", "shares" or "value"}, or {"symbol", "weight"}'


def buy_and_hold(view: View) -> dict[str, float] | None:
    return _equal_weights(view.universe) if view.step == 0 else None


def momentum(view: View) -> dict[str, float] | None:
    """The quarter of the universe that rose most over the last 63 bars, or as many as there are."""
    closes = {symbol: view.closes(symbol, _MOMENTUM_BARS + 1) for symbol in view.universe}
    rises = {symbol: past[-1] / past[0] for symbol, past in closes.items() if len(past) > 1}
    return _top_quarter(rises) if rises else None


def random(view: View) -> dict[str, float]:
    """A quarter of the universe, drawn afresh at each decision."""
    # Of Random's methods only random() is promised to be the same in every Python.
    return _top_quarter({symbol: view.random.random() for symbol in view.universe})


def _top_quarter(scores: dict[str, float]) -> dict[str, float]:
    best_first = sorted(scores, key=lambda symbol: (-scores[symbol], symbol))
    return _equal_weights(best_first[: math.ceil(len(scores) / 4)])


def _equal_weights(symbols: Sequence[str]) -> dict[str, float]:
    return dict.fromkeys(symbols, 1 / len(symbols))


BUILT_IN: dict[str, Callable[[View], object]] = {
    "buy-and-hold": buy_and_hold,
    "momentum": momentum,
    "random": random,
}


def normalize(answer: Any, universe: Collection[str], held: Iterable[str]) -> tuple[Order, ...]:
    """None holds. A mapping is the whole target portfolio. A list of orders touches only what it names."""
    if answer is None:
        return ()
    if isinstance(answer, list | tuple):
        orders = [_order(item) for item in answer]
    elif hasattr(answer, "items"):
        weights = {**dict.fromkeys(held, 0), **dict(answer.items())}
        orders = [Order(symbol, "weight", _amount(weight, symbol)) for symbol, weight in weights.items()]
    else:
        raise ValueError(f"return target weights, a list of orders or None, not {_quoted(answer)}")

    by_symbol: dict[str, Order] = {}
    for order in orders:
        if not isinstance(order.symbol, str) or order.symbol not in universe:
            raise ValueError(f"{_quoted(order.symbol)} is not in the universe")
        if order.symbol in by_symbol:
            raise ValueError(f"{order.symbol} has more than one order")
        by_symbol[order.symbol] = Order(str(order.symbol), order.kind, order.amount)
    total = sum((order.amount for order in orders if order.kind == "weight"), ZERO)
    if total > _MOST_WEIGHT:
        raise ValueError(f"the weights add up to {float(total):g}; they are fractions, at most 1 in all")
    return tuple(by_symbol[symbol] for symbol in sorted(by_symbol))


def _order(item: object) -> Order:
    if isinstance(item, Mapping):
        if item.keys() == {"symbol", "weight"}:
            return Order(item["symbol"], "weight", _amount(item["weight"], item["symbol"]))
        side = str(item.get("side")).lower()
        for kind in ("shares", "value"):
            if item.keys() == {"symbol", "side", kind} and side in ("buy", "sell"):
                amount = _amount(item[kind], item["symbol"])
                return Order(item["symbol"], kind, amount if side == "buy" else -amount)
    raise ValueError(f"{_ORDER_FORM}, not {_quoted(item)}")


def _amount(value: Any, symbol: object) -> Decimal:
    try:
        number = math.nan if isinstance(value, bool | str) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number <= float(LARGEST_AMOUNT):
        reason = "there is no short selling" if number < 0 else "it must be a number from 0 to 10^15"
        raise ValueError(f"the amount for {_quoted(symbol)} is {_quoted(value)}: {reason}")
    return round_down(decimal_of(number), _PLACES)


def _quoted(value: object) -> str:
    # A default repr holds a memory address, which would differ from run to run.
    is_plain = isinstance(value, str | int | float | dict | list | tuple | Decimal | None)
    return shorten(repr(value), 80) if is_plain else f"a {type(value).__name__}"
