"""Turns whatever a strategy returns, target weights or orders with an optional reason, into a `Decision`.

Keep the wording of the errors. A failed run's record holds it, and a model is shown it when asked to repair
an answer, so old records verify only while it stays the same.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sealcast.paper.money import LARGEST_AMOUNT, ZERO, decimal_of, round_down
from sealcast.paper.runs.record import Decision, Order
from sealcast.paper.runs.view import View
from sealcast.support.text import encodable, shorten

MAX_REASON = 1000
_MOST_WEIGHT = Decimal("1.000001")  # Weights computed in floats rarely add up to exactly 1.
_PLACES = 15
_ORDER_FORM = 'an order is {"symbol", "side": "buy" or "sell", "shares" or "value"}, or {"symbol", "weight"}'
_PRICE_KEYS = ("limit", "stop")
_REASONED_FORMS = ({"reason"}, {"weights"}, {"orders"}, {"weights", "reason"}, {"orders", "reason"})


class _NotAllowed(ValueError):
    def __init__(self, message: str, allowance: str) -> None:
        super().__init__(message)
        self.allowance = allowance


def read_answer(answer: Any, view: View, version: int) -> Decision:
    """Raises `ValueError`. `version` is that of the run's record."""
    held = (*view.positions, *view.waiting)
    if version == 1:
        return Decision(normalize(answer, view.universe, held))
    reason = ""
    # Symbols are in capitals, so these keys can't be mistaken for any.
    if isinstance(answer, Mapping) and answer.keys() & {"weights", "orders", "reason"}:
        if answer.keys() not in _REASONED_FORMS or not isinstance(answer.get("reason") or "", str):
            raise ValueError('with a reason, return {"weights" or "orders": ..., "reason": "some text"}')
        reason, answer = answer.get("reason") or "", answer.get("weights", answer.get("orders"))
    try:
        return Decision(normalize(answer, view.universe, held, view.allow), reason_text(reason))
    except _NotAllowed as error:
        raise ValueError(f'{error}; add "{error.allowance}" to allow = [...] in the spec') from None


def reason_text(reason: str) -> str:
    return shorten(encodable(reason), MAX_REASON)


def normalize(
    answer: Any, universe: Collection[str], held: Iterable[str], allow: Collection[str] = ()
) -> tuple[Order, ...]:
    """None holds. A mapping is the whole target portfolio. A list of orders touches only what it names."""
    if answer is None:
        return ()
    if isinstance(answer, list | tuple):
        orders = [_order(item, allow) for item in answer]
    elif hasattr(answer, "items"):
        weights = {**dict.fromkeys(held, 0), **dict(answer.items())}
        orders = [_weight_order(symbol, weight, allow) for symbol, weight in weights.items()]
    else:
        raise ValueError(f"return target weights, a list of orders or None, not {_quoted(answer)}")

    # A symbol may have one market order, one limit order and one stop order.
    slots: dict[tuple[str, bool, bool], Order] = {}
    for order in orders:
        if not isinstance(order.symbol, str) or order.symbol not in universe:
            raise ValueError(f"{_quoted(order.symbol)} is not in the universe")
        slot = (str(order.symbol), order.stop is not None, order.limit is not None)
        if slot in slots:
            raise ValueError(f"{order.symbol} has more than one order")
        slots[slot] = order if type(order.symbol) is str else replace(order, symbol=slot[0])
    total = sum((abs(order.amount) for order in orders if order.kind == "weight"), ZERO)
    if total > _MOST_WEIGHT:
        shorts = ", with a short counted by its size" if "short" in allow else ""
        raise ValueError(
            f"the weights add up to {float(total):g}; they are fractions, at most 1 in all{shorts}"
        )
    return tuple(slots[slot] for slot in sorted(slots))


def _order(item: object, allow: Collection[str]) -> Order:
    if not isinstance(item, Mapping):
        raise ValueError(_bad_order(item))
    if item.keys() == {"symbol", "weight"}:
        return _weight_order(item["symbol"], item["weight"], allow)
    price_keys = [key for key in _PRICE_KEYS if key in item]
    for key in price_keys:
        if key not in allow:
            raise _NotAllowed(_bad_order(item), key)
    if len(price_keys) > 1:
        raise ValueError(f"an order has a limit or a stop, not both: {_quoted(item)}")
    side = str(item.get("side")).lower()
    for kind in ("shares", "value"):
        if item.keys() == {"symbol", "side", kind, *price_keys} and side in ("buy", "sell"):
            symbol = item["symbol"]
            if "short" in allow and _number(item[kind]) < 0:
                raise ValueError(
                    f'{kind} must not be negative; to go short, use "side": "sell": {_quoted(item)}'
                )
            amount = _amount(item[kind], symbol)
            prices = {key: _price(item[key], key, symbol) for key in price_keys}
            return Order(symbol, kind, amount if side == "buy" else -amount, **prices)
    raise ValueError(_bad_order(item))


def _bad_order(item: object) -> str:
    return f"{_ORDER_FORM}, not {_quoted(item)}"


def _weight_order(symbol: Any, weight: Any, allow: Collection[str]) -> Order:
    if not -1e15 <= (number := _number(weight)) < 0:
        return Order(symbol, "weight", _amount(weight, symbol))
    if "short" not in allow:
        raise _NotAllowed(_bad_amount(weight, symbol), "short")
    return Order(symbol, "weight", round_down(decimal_of(number), _PLACES))


def _amount(value: Any, symbol: object) -> Decimal:
    if not 0 <= (number := _number(value)) <= float(LARGEST_AMOUNT):
        raise ValueError(_bad_amount(value, symbol))
    return round_down(decimal_of(number), _PLACES)


def _bad_amount(value: Any, symbol: object) -> str:
    reason = "there is no short selling" if _number(value) < 0 else "it must be a number from 0 to 10^15"
    return f"the amount for {_quoted(symbol)} is {_quoted(value)}: {reason}"


def _price(value: Any, key: str, symbol: object) -> Decimal:
    if not 1e-12 <= (number := _number(value)) <= 1e12:
        raise ValueError(f"the {key} for {_quoted(symbol)} is {_quoted(value)}: it must be a price above 0")
    return decimal_of(number)


def _number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool | str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _quoted(value: object) -> str:
    # A default repr holds a memory address, which would differ from run to run.
    is_plain = isinstance(value, str | int | float | dict | list | tuple | Decimal | None)
    return shorten(repr(value), 80) if is_plain else f"a {type(value).__name__}"
