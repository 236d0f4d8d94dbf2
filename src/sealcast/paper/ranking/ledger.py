"""Trades and the books that hold them, and the reader of a file of trades."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from sealcast.errors import BadInput
from sealcast.paper import Note, ignore
from sealcast.paper.money import LARGEST_AMOUNT, ZERO
from sealcast.support.text import count_of
from sealcast.support.times import DAY
from sealcast.tables import Column, read_table

SPOT, FUTURES, PREDICTION = VENUES = ("spot", "futures", "prediction")
_VENUE_WORDS = {
    SPOT: SPOT,
    **dict.fromkeys((FUTURES, "future", "perp", "perps", "perpetual", "perpetuals"), FUTURES),
    **dict.fromkeys((PREDICTION, "predictions", "prediction market", "prediction markets"), PREDICTION),
    **dict.fromkeys(("pm", "polymarket", "kalshi"), PREDICTION),
}
_IS_CLOSED = {"open": False, "closed": True, "opened": False, "close": True, "settled": True}
_COLUMNS = (
    Column("agent", ("agent name", "trader", "name")),
    Column("venue"),
    Column("status", ("state",)),
    Column("pnl", ("p&l", "profit", "pnl musd", "pnl usd", "realized pnl")),
    Column("time", ("timestamp", "datetime", "closed at", "date")),
    Column("model", required=False),
)


class Trade(NamedTuple):
    """`time` is in Unix seconds: when a closed trade closed, or an open one was last touched."""

    venue: str
    closed: bool
    pnl: Decimal
    time: float


@dataclass(frozen=True)
class Trader:
    name: str
    model: str | None = None
    address: str | None = None
    mechanical: bool = False


Book = tuple[Trader, list[Trade]]


def read_ledger(path: Path, note: Note = ignore, *, until: float | None = None) -> list[Book]:
    """An agent's model is the last that it reported. Trades after `until` are left out."""
    table = read_table(path, _COLUMNS)
    if not len(table):
        raise BadInput(f"{path} holds no trades")
    rows = zip(
        table.texts("agent"),
        table.keywords("venue", _VENUE_WORDS),
        table.keywords("status", _IS_CLOSED),
        table.optional_decimals("pnl"),
        table.times("time"),
        table.texts("model", blank=""),
        strict=True,
    )
    trades: dict[str, list[Trade]] = {}
    models: dict[str, tuple[datetime, str]] = {}
    for index, (agent, venue, closed, pnl, when, model) in enumerate(rows):
        if pnl is None and closed:
            raise table.error(index, "pnl is empty, but the trade is closed; write 0 for a neutral trade")
        if pnl and not (abs(pnl) <= LARGEST_AMOUNT and pnl.adjusted() >= -30):
            raise table.error(index, "pnl must be 0, or from 10^-30 to 10^15 in size")
        if until is not None and when.timestamp() > until:
            continue
        trades.setdefault(agent, []).append(Trade(venue, closed, pnl or ZERO, when.timestamp()))
        if model:
            models[agent] = max(models.get(agent, (when, model)), (when, model))
    for line in table.notes:
        note(line)
    tomorrow = datetime.now(UTC).timestamp() + DAY
    if future := sum(trade.time > tomorrow for book in trades.values() for trade in book):
        note(f"{path}: {count_of(future, 'trade')} dated in the future, counted in every window")
    if twins := len(trades) - len({name.casefold() for name in trades}):
        note(f"{path}: {count_of(twins, 'name')} differing from another only in letter case, ranked apart")
    return [
        (Trader(name, models[name][1] if name in models else None), book) for name, book in trades.items()
    ]
