"""The built-in strategies. They are written as anybody's would be: a function of the view."""

import math
from collections.abc import Callable, Sequence

from sealcast.paper.view import View

_MOMENTUM_BARS = 63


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
