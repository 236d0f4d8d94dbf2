"""Trades and the books that hold them, and the reader of a file of trades."""

from collections.abc import Mapping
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
from sealcast.tables import Column, Table, read_table

SPOT, FUTURES, PREDICTION = VENUES = ("spot", "futures", "prediction")
_VENUE_WORDS = {
    **dict.fromkeys((SPOT, "margin"), SPOT),
    **dict.fromkeys((FUTURES, "future", "perp", "perps", "perpetual", "perpetuals"), FUTURES),
    **dict.fromkeys((PREDICTION, "predictions", "prediction market", "prediction markets"), PREDICTION),
    **dict.fromkeys(("pm", "polymarket", "kalshi"), PREDICTION),
}
_IS_CLOSED = {"open": False, "closed": True, "opened": False, "close": True, "settled": True}
_CLOSING_TIMES = ("close date", "close time", "closing time", "exit time", "exit date")
_COLUMNS = (
    Column("agent", ("agent name", "trader", "name", "strategy", "bot")),
    Column("venue", ("trading mode",), required=False),
    Column("status", ("state",), required=False),
    Column("is_open", required=False),
    # A bot's "profit" may be a ratio, so its name for the amount comes first.
    Column("pnl", ("p&l", "profit abs", "close profit abs", "profit", "pnl musd", "pnl usd", "realized pnl")),
    Column("time", ("timestamp", "datetime", "closed at", "date", *_CLOSING_TIMES)),
    Column("opened", ("open date", "open time", "opened at", "entry time", "entry date"), required=False),
    Column("model", required=False),
)


class Trade(NamedTuple):
    """`time` is in Unix seconds: when a closed trade closed, or an open one was last touched."""

    venue: str
    closed: bool
    pnl: Decimal
    time: float
    # Rows with the same number are parts of one trade, each with its own profit and date.
    part_of: int | None = None


@dataclass(frozen=True)
class Trader:
    name: str
    model: str | None = None
    address: str | None = None
    mechanical: bool = False


Book = tuple[Trader, list[Trade]]


def read_ledger(
    path: Path,
    note: Note = ignore,
    *,
    until: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> list[Book]:
    """An agent's model is the last that it reported. Trades after `until` are left out."""
    table = read_table(path, _COLUMNS, encoding=encoding, renames=columns)
    if not len(table):
        raise BadInput(f"{path} holds no trades")
    if not table.has("venue"):
        note(f"{path} has no column venue, so every trade counts as spot")
    are_closed = _are_closed(table)
    rows = zip(
        table.texts("agent"),
        table.keywords("venue", _VENUE_WORDS) if table.has("venue") else [SPOT] * len(table),
        are_closed,
        table.optional_decimals("pnl"),
        _times(table, are_closed),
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


def _are_closed(table: Table) -> list[bool]:
    if table.has("status"):
        return table.keywords("status", _IS_CLOSED)
    if table.has("is_open"):
        return [not is_open for is_open in table.booleans("is_open")]
    if table.has("opened"):
        return [closed_at is not None for closed_at in table.optional_times("time")]
    raise BadInput(f"{table.source} has no column status (or is_open); name yours with --columns status=...")


def _times(table: Table, are_closed: list[bool]) -> list[datetime]:
    """An open trade has no closing time, so it is dated by when it opened."""
    if not table.has("opened"):
        return table.times("time")
    times = table.optional_times("time")
    undated = [index for index, when in enumerate(times) if when is None]
    for index, opened in zip(undated, table.select(undated).optional_times("opened"), strict=True):
        if are_closed[index]:
            raise table.error(index, "time is empty, but the trade is closed")
        if opened is None:
            raise table.error(index, "time and opened are both empty")
        times[index] = opened
    return [when for when in times if when]
