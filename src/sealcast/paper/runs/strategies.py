"""The built-in strategies. Each is written as a user's would be: a function of the view."""

import math
from collections.abc import Callable, Sequence

from sealcast.paper.runs.view import View

_MOMENTUM_BARS = 63


def buy_and_hold(view: View) -> dict[str, float] | None:
    """The share of a symbol that is not listed yet stays in cash until its first bar."""
    if view.step:
        return None
    return _equal_weights([each for each in view.universe if each in view.trading or not view.bars(each, 1)])


def momentum(view: View) -> dict[str, float] | None:
    """The quarter of the trading symbols that rose most over the last 63 bars, or as many as there are."""
    closes = {symbol: view.closes(symbol, _MOMENTUM_BARS + 1) for symbol in view.trading}
    rises = {symbol: past[-1] / past[0] for symbol, past in closes.items() if len(past) > 1}
    return _top_quarter(rises) if rises else None


def random(view: View) -> dict[str, float]:
    """A quarter of the trading symbols, drawn afresh at each decision."""
    # Of Random's methods only random() is promised to be the same in every Python.
    draws = {symbol: view.random.random() for symbol in view.universe}
    return _top_quarter({symbol: draws[symbol] for symbol in view.trading})


def _top_quarter(scores: dict[str, float]) -> dict[str, float]:
    best_first = sorted(scores, key=lambda symbol: (-scores[symbol], symbol))
    return _equal_weights(best_first[: math.ceil(len(scores) / 4)])


def _equal_weights(symbols: Sequence[str]) -> dict[str, float]:
    return {symbol: 1 / len(symbols) for symbol in symbols}


BUILT_IN: dict[str, Callable[[View], object]] = {
    "buy-and-hold": buy_and_hold,
    "momentum": momentum,
    "random": random,
}
