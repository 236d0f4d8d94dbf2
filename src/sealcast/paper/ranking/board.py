"""Ranks books of trades, by CoinRithm's published arena-ranking-v1 or by ours, where open losses count."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sealcast.errors import BadInput
from sealcast.paper import Note, ignore
from sealcast.paper.money import EXACT, decimal_text
from sealcast.paper.ranking import ARENA_V1, CONTRACTS, DEFAULT_WINDOW, PAPER_V1
from sealcast.paper.ranking.ledger import VENUES, Amount, Row, Trader, read_ledger
from sealcast.scoring.ranking import WINDOWS, window_start
from sealcast.support.collector import collector_paused
from sealcast.support.models import Model
from sealcast.support.text import shorten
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
        "no_faster_prices": False,
        "real_order_books": False,
        **_NEVER_PROVED,
    },
    "runs": {"no_hindsight_in_design": False, "no_runs_left_out": False, **_NEVER_PROVED},
}


class RankingContract(Model):
    """The constants that sort the board, printed with it."""

    version: str = ARENA_V1
    score: str = "Wilson lower bound of the win rate x realized PnL if that is positive, else realized PnL"
    counted_pnl: str = "realized PnL"
    wilson_z: float = WILSON_Z
    listing_minimum_decided_trades: int = 0
    qualifying_decided_trades: int = QUALIFYING_TRADES
    small_sample_below_decided_trades: int = SMALL_SAMPLE_TRADES
    qualification_window: str = "all"
    open_pnl_ranks: bool = False
    ties: tuple[str, ...] = ("more decided trades", "more recent activity")
    windows: tuple[str, ...] = tuple(WINDOWS)
    default_window: str = DEFAULT_WINDOW


_CONTRACTS = {
    ARENA_V1: {},
    PAPER_V1: {
        "version": PAPER_V1,
        "score": "Wilson lower bound of the win rate x counted PnL if that is positive, else counted PnL",
        "counted_pnl": "realized PnL less any net open loss, and at most the change in equity if it is known",
        "open_pnl_ranks": True,
    },
}


def contract_named(name: str) -> RankingContract:
    if name not in CONTRACTS:
        raise BadInput(f"there is no contract {shorten(name)!r}; choose from {', '.join(CONTRACTS)}")
    return RankingContract.model_validate(_CONTRACTS[name])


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
    counted_pnl: float | None = None  # what the score is made from
    equity_change: float | None = None  # over the window; null for a file or a forecaster's book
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
    books: Iterable[tuple[Trader, Sequence[Row]]],
    source: Source,
    as_of: float,
    window: str = DEFAULT_WINDOW,
    model: str | None = None,
    unranked: Collection[str | None] = (),
    *,
    contract: str = ARENA_V1,
    equity_changes: Mapping[str, Amount] | None = None,
    places: int = 0,
) -> Ranking:
    """The window ends at `as_of`. With a `model`, only the traders that report it are listed.

    Those whose addresses are in `unranked` are listed last, with no rank. `equity_changes` are over the
    window, by the trader's name. All amounts are in units of 10^-`places`.
    """
    start, terms = window_start(window, as_of), contract_named(contract)
    models = set()
    rows = []
    with localcontext(EXACT):
        for trader, trades in books:
            models.add(trader.model)
            if model is None or (trader.model or "").casefold() == model.strip().casefold():
                tallied = _tally(trades, -math.inf if start is None else start, places)
                change = _scaled(equity_changes[trader.name], places) if equity_changes else None
                rows.append(_sortable_row(trader, tallied, change, terms))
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
        contract=terms,
        proves=_PROVES[source],
        decided=decided,
        win_rate=sum(agent.wins for agent in agents) / decided if decided else None,
        agents=agents,
    )


@collector_paused()
def rank_file(
    path: Path,
    window: str = DEFAULT_WINDOW,
    model: str | None = None,
    *,
    as_of: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    note: Note = ignore,
    contract: str = ARENA_V1,
) -> Ranking:
    """By default the window ends at the file's latest trade, so a file always gives the same board."""
    books, as_of = read_ledger(path, note, until=as_of, columns=columns, encoding=encoding)
    return rank(books, "file", as_of, window, model, contract=contract)


@dataclass
class _Tally:
    wins: int = 0
    losses: int = 0
    realized: Amount = 0
    open_trades: int = 0
    open_pnl: Amount = 0

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def count(self, pnl: Amount) -> None:
        self.realized += pnl
        if pnl > 0:
            self.wins += 1
        elif pnl:
            self.losses += 1

    def row(self) -> dict[str, Any]:
        decided = self.wins + self.losses
        return {
            "decided": decided,
            "wins": self.wins,
            "losses": self.losses,
            "win_rate": self.wins / decided if decided else None,
            "realized_pnl": float(self.realized),
            "realized_pnl_exact": decimal_text(Decimal(self.realized)),
            "open_trades": self.open_trades,
            "open_pnl": float(self.open_pnl),
        }


class _Tallied(NamedTuple):
    venues: dict[str, _Tally]
    decided_ever: int
    last_activity: float


def _scaled(amount: Amount, places: int) -> Decimal:
    return Decimal(amount).scaleb(-places)


def _tally(trades: Sequence[Row], start: float, places: int) -> _Tallied:
    """A trade in parts wins or loses once, by the sum of the parts that are in the window."""
    venues = {venue: _Tally() for venue in VENUES}
    wholes: defaultdict[tuple[str, int], Amount] = defaultdict(int)
    in_window = wholes.copy()
    decided_ever, last_activity = 0, -math.inf
    for venue, closed, pnl, time, part_of in trades:
        if closed and not pnl:
            continue
        if time > last_activity:
            last_activity = time
        if not closed:
            venues[venue].open_trades += 1
            venues[venue].open_pnl += pnl
        elif part_of is None:
            decided_ever += 1
            if time >= start:
                venues[venue].count(pnl)
        else:
            wholes[venue, part_of] += pnl
            if time >= start:
                in_window[venue, part_of] += pnl
    for (venue, _), pnl in in_window.items():
        venues[venue].count(pnl)
    for tally in venues.values():
        tally.realized, tally.open_pnl = _scaled(tally.realized, places), _scaled(tally.open_pnl, places)
    return _Tallied(venues, decided_ever + sum(map(bool, wholes.values())), last_activity)


def _counted(total: _Tally, equity_change: Decimal | None, terms: RankingContract) -> Amount:
    if not terms.open_pnl_ranks:
        return total.realized
    after_losses = total.realized + min(total.open_pnl, 0)
    return after_losses if equity_change is None else min(after_losses, equity_change)


def _sortable_row(
    trader: Trader, tallied: _Tallied, equity_change: Decimal | None, terms: RankingContract
) -> tuple[Any, dict[str, Any]]:
    """The trader's sort key, and every field of its `RankedTrader` but the rank."""
    venues, decided_ever, last_activity = tallied
    total = sum(venues.values(), _Tally())
    decided = total.wins + total.losses
    lower, counted = wilson_lower(total.wins, decided), _counted(total, equity_change, terms)
    score = counted * Decimal(lower) if counted > 0 else counted
    qualified = decided_ever >= QUALIFYING_TRADES
    row = {
        **vars(trader),
        "rank_score": float(score),
        "wilson_lower": lower,
        "qualified": qualified,
        "small_sample": decided < SMALL_SAMPLE_TRADES,
        **total.row(),
        "counted_pnl": float(counted),
        "equity_change": None if equity_change is None else float(equity_change),
        "decided_all_time": decided_ever,
        "last_activity": time_text(last_activity) if last_activity > -math.inf else None,
        "venues": {venue: tally.row() for venue, tally in venues.items()},
    }
    return (not qualified, -score, -decided, -last_activity, trader.name, trader.address or ""), row
