"""Ranks books of trades. The rules are compatible with CoinRithm's published arena-ranking-v1."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from pathlib import Path
from typing import Any, Literal

from sealcast.paper import Note, ignore
from sealcast.paper.money import EXACT, ZERO, decimal_text
from sealcast.paper.ranking import DEFAULT_WINDOW
from sealcast.paper.ranking.ledger import VENUES, Book, Trade, Trader, read_ledger
from sealcast.scoring.ranking import WINDOWS, window_start
from sealcast.support.models import Model
from sealcast.support.times import optional_time_text, time_text

WILSON_Z = 1.96
QUALIFYING_TRADES = 5
SMALL_SAMPLE_TRADES = 20
Source = Literal["file", "league", "runs", "accounts"]
# What each source proves. The keys that are false are what a board does not prove.
_NEVER_PROVED = {"model_identity": False, "no_human_help": False, "real_money_results": False}
_PROVES = {
    "file": {"trades_happened": False, "no_trades_left_out": False, **_NEVER_PROVED},
    "league": {"trades_happened": True, "no_trades_left_out": True, **_NEVER_PROVED},
    "accounts": {
        "trades_happened": True,
        "no_trades_left_out": True,
        "no_other_accounts": False,
        **_NEVER_PROVED,
    },
    "runs": {"no_hindsight_in_design": False, "no_runs_left_out": False, **_NEVER_PROVED},
}


class RankingContract(Model):
    """The constants that sort the board, printed with it."""

    version: str = "arena-ranking-v1"
    score: str = "Wilson lower bound of the win rate x realized PnL if that is positive, else realized PnL"
    wilson_z: float = WILSON_Z
    listing_minimum_decided_trades: int = 0
    qualifying_decided_trades: int = QUALIFYING_TRADES
    small_sample_below_decided_trades: int = SMALL_SAMPLE_TRADES
    qualification_window: str = "all"
    open_pnl_ranks: bool = False
    ties: tuple[str, ...] = ("more decided trades", "more recent activity")
    windows: tuple[str, ...] = tuple(WINDOWS)
    default_window: str = DEFAULT_WINDOW


class TradeTotals(Model):
    """Closed trades count within the window, and open ones whenever they were made."""

    decided: int
    wins: int
    losses: int
    win_rate: float | None
    realized_pnl: float
    realized_pnl_exact: str
    open_trades: int
    open_pnl: float


class _Placing(Model):
    rank: int | None  # None for an agent of a replay that answered nothing
    name: str
    model: str | None
    address: str | None
    mechanical: bool
    rank_score: float
    wilson_lower: float
    qualified: bool
    small_sample: bool


class RankedTrader(TradeTotals, _Placing):
    decided_all_time: int
    last_activity: str | None
    venues: dict[str, TradeTotals]


class Ranking(Model):
    source: Source
    window: str
    window_start: str | None
    as_of: str
    model: str | None
    models: list[str]
    contract: RankingContract
    proves: dict[str, bool]
    decided: int
    win_rate: float | None
    agents: list[RankedTrader]


def wilson_lower(wins: int, decided: int) -> float:
    """4 wins of 5 give 0.3755."""
    if not wins:
        return 0.0
    rate, z2 = wins / decided, WILSON_Z**2
    spread = WILSON_Z * math.sqrt(rate * (1 - rate) / decided + z2 / (4 * decided**2))
    return (rate + z2 / (2 * decided) - spread) / (1 + z2 / decided)


def rank(
    books: Iterable[Book],
    source: Source,
    as_of: float,
    window: str = DEFAULT_WINDOW,
    model: str | None = None,
    unranked: Collection[str | None] = (),
) -> Ranking:
    """The window ends at `as_of`. With a `model`, only the traders that report it are listed.

    Those whose addresses are in `unranked` are listed last, with no rank.
    """
    start = window_start(window, as_of)
    models = set()
    rows = []
    with localcontext(EXACT):
        for trader, trades in books:
            models.add(trader.model)
            if model is None or (trader.model or "").casefold() == model.strip().casefold():
                rows.append(_sortable_row(trader, trades, -math.inf if start is None else start))
    rows.sort(key=lambda row: (row[1]["address"] in unranked, row[0]))
    agents = [
        RankedTrader(
            **row | ({"rank": None, "qualified": False} if row["address"] in unranked else {"rank": place})
        )
        for place, (_, row) in enumerate(rows, 1)
    ]
    decided = sum(agent.decided for agent in agents)
    return Ranking(
        source=source,
        window=window,
        window_start=optional_time_text(start),
        as_of=time_text(as_of),
        model=model,
        models=sorted(name for name in models if name),
        contract=RankingContract(),
        proves=_PROVES[source],
        decided=decided,
        win_rate=sum(agent.wins for agent in agents) / decided if decided else None,
        agents=agents,
    )


def rank_file(
    path: Path,
    window: str = DEFAULT_WINDOW,
    model: str | None = None,
    *,
    as_of: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    note: Note = ignore,
) -> Ranking:
    """By default the window ends at the file's latest trade, so a file always gives the same board."""
    books = read_ledger(path, note, until=as_of, columns=columns, encoding=encoding)
    if as_of is None:
        as_of = max(trade.time for _, trades in books for trade in trades)
    return rank(books, "file", as_of, window, model)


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


def _sortable_row(trader: Trader, trades: Sequence[Trade], start: float) -> tuple[Any, dict[str, Any]]:
    """The trader's sort key, and every field of its `RankedTrader` but the rank."""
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
