"""The one ranking, compatible with CoinRithm's published arena-ranking-v1."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any

from sealcast.paper.ledger import VENUES, Book, Trade, Trader
from sealcast.paper.money import EXACT, ZERO, decimal_text
from sealcast.scoring.ranking import WINDOWS, window_start
from sealcast.support.times import optional_time_text, time_text

DEFAULT_WINDOW = "3m"
WILSON_Z = 1.96
QUALIFYING_TRADES = 5
SMALL_SAMPLE_TRADES = 20
CONTRACT = {
    "version": "arena-ranking-v1",
    "score": "Wilson lower bound of the win rate x realized PnL if that is positive, else realized PnL",
    "wilson_z": WILSON_Z,
    "listing_minimum_decided_trades": 0,
    "qualifying_decided_trades": QUALIFYING_TRADES,
    "small_sample_below_decided_trades": SMALL_SAMPLE_TRADES,
    "qualification_window": "all",
    "open_pnl_ranks": False,
    "ties": ["more decided trades", "more recent activity"],
    "windows": list(WINDOWS),
    "default_window": DEFAULT_WINDOW,
}
# What each source proves. The keys that are false are what a board does not prove.
_NEVER_PROVED = {"model_identity": False, "no_human_help": False, "real_money_results": False}
_PROVES = {
    "file": {"trades_happened": False, "no_trades_left_out": False, **_NEVER_PROVED},
    "league": {"trades_happened": True, "no_trades_left_out": True, **_NEVER_PROVED},
    "runs": {"no_hindsight_in_design": False, "no_runs_left_out": False, **_NEVER_PROVED},
}


def wilson_lower(wins: int, decided: int) -> float:
    """4 wins of 5 give 0.3755."""
    if not wins:
        return 0.0
    rate, z2 = wins / decided, WILSON_Z**2
    spread = WILSON_Z * math.sqrt(rate * (1 - rate) / decided + z2 / (4 * decided**2))
    return (rate + z2 / (2 * decided) - spread) / (1 + z2 / decided)


def rank(
    books: Iterable[Book], source: str, as_of: float, window: str = DEFAULT_WINDOW, model: str | None = None
) -> dict[str, Any]:
    """The board, ready for JSON. `source` is "file", "league" or "runs"."""
    start = window_start(window, as_of)
    models = set()
    standings = []
    with localcontext(EXACT):
        for trader, trades in books:
            models.add(trader.model)
            if model is None or (trader.model or "").casefold() == model.strip().casefold():
                standings.append(_standing(trader, trades, -math.inf if start is None else start))
    standings.sort(key=lambda standing: standing[0])
    agents = [{"rank": place, **row} for place, (_, row) in enumerate(standings, 1)]
    decided = sum(agent["decided"] for agent in agents)
    return {
        "source": source,
        "window": window,
        "window_start": optional_time_text(start),
        "as_of": time_text(as_of),
        "model": model,
        "models": sorted(name for name in models if name),
        "contract": CONTRACT,
        "proves": _PROVES[source],
        "decided": decided,
        "win_rate": sum(agent["wins"] for agent in agents) / decided if decided else None,
        "agents": agents,
    }


@dataclass
class _Tally:
    wins: int = 0
    losses: int = 0
    realized: Decimal = ZERO
    open_trades: int = 0
    open_pnl: Decimal = ZERO

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def row(self) -> dict[str, Any]:
        decided = self.wins + self.losses
        return {
            "decided": decided,
            "wins": self.wins,
            "losses": self.losses,
            "win_rate": self.wins / decided if decided else None,
            "realized_pnl": float(self.realized),
            "realized_pnl_exact": decimal_text(self.realized),
            "open_trades": self.open_trades,
            "open_pnl": float(self.open_pnl),
        }


def _standing(trader: Trader, trades: Sequence[Trade], start: float) -> tuple[Any, dict[str, Any]]:
    """The trader's sort key and its row."""
    venues = {venue: _Tally() for venue in VENUES}
    decided_ever = 0
    last_activity = -math.inf
    for venue, closed, pnl, time in trades:
        if closed and not pnl:
            continue
        tally = venues[venue]
        if time > last_activity:
            last_activity = time
        if not closed:
            tally.open_trades += 1
            tally.open_pnl += pnl
            continue
        decided_ever += 1
        if time >= start:
            tally.realized += pnl
            if pnl > 0:
                tally.wins += 1
            else:
                tally.losses += 1

    total = sum(venues.values(), _Tally())
    decided = total.wins + total.losses
    lower = wilson_lower(total.wins, decided)
    score = total.realized * Decimal(lower) if total.realized > 0 else total.realized
    qualified = decided_ever >= QUALIFYING_TRADES
    row = {
        **vars(trader),
        "rank_score": float(score),
        "wilson_lower": lower,
        "qualified": qualified,
        "small_sample": decided < SMALL_SAMPLE_TRADES,
        **total.row(),
        "decided_all_time": decided_ever,
        "last_activity": time_text(last_activity) if last_activity > -math.inf else None,
        "venues": {venue: tally.row() for venue, tally in venues.items()},
    }
    return (not qualified, -score, -decided, -last_activity, trader.name, trader.address or ""), row
