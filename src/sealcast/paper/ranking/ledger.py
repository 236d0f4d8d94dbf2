"""Trades and the books that hold them, and the reader of a file of trades."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress, repeat
from pathlib import Path
from typing import Any, NamedTuple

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
    Column("time", ("timestamp", "datetime", "closed at", "date", *_CLOSING_TIMES), holds="time"),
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


Amount = Decimal | int
# A `Trade`, or a plain tuple like one, which is much quicker to make and to store.
Row = tuple[str, bool, Amount, float, int | None]


class Ledger(NamedTuple):
    books: list[tuple[Trader, list[Row]]]
    until: float


def read_ledger(
    path: Path,
    note: Note = ignore,
    *,
    until: float | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Ledger:
    """Trades after `until` are left out. By default it is the time of the latest."""
    table = read_table(path, _COLUMNS, encoding=encoding, renames=columns)
    if not len(table):
        raise BadInput(f"{path} holds no trades")
    if not table.has("venue"):
        note(f"{path} has no column venue, so every trade counts as spot")
    names = table.texts("agent")
    venues = table.keywords("venue", _VENUE_WORDS) if table.has("venue") else repeat(SPOT)
    pnls, times = _pnls(table, are_closed := _are_closed(table)), _times(table, are_closed)
    until = max(times) if until is None else until
    trades: defaultdict[str, list[Row]] = defaultdict(list)
    for name, row in zip(names, zip(venues, are_closed, pnls, times, repeat(None)), strict=True):
        if row[3] <= until:
            trades[name].append(row)
    models = _latest_models(table, names, times, until)
    for line in table.notes:
        note(line)
    if until > (tomorrow := time.time() + DAY) and (
        future := sum(tomorrow < each <= until for each in times)
    ):
        note(f"{path}: {count_of(future, 'trade')} dated in the future, counted in every window")
    if twins := len(trades) - len({name.casefold() for name in trades}):
        note(f"{path}: {count_of(twins, 'name')} differing from another only in letter case, ranked apart")
    return Ledger([(Trader(name, models.get(name)), book) for name, book in trades.items()], until)


def _pnls(table: Table, are_closed: list[bool]) -> list[Decimal]:
    distinct, codes = table.distinct("pnl", Table.optional_decimals)
    for code, pnl in enumerate(distinct):
        if pnl and not (abs(pnl) <= LARGEST_AMOUNT and pnl.adjusted() >= -30):
            raise table.error(codes.index(code), "pnl must be 0, or from 10^-30 to 10^15 in size")
    if any(pnl is None for pnl in distinct):
        for index in compress(range(len(table)), are_closed):
            if distinct[codes[index]] is None:
                raise table.error(index, "pnl is empty, but the trade is closed; write 0 for a neutral trade")
    return list(map([pnl or ZERO for pnl in distinct].__getitem__, codes))


def _latest_models(table: Table, names: list[str], times: list[float], until: float) -> dict[str, str]:
    latest: dict[str, tuple[float, str]] = {}
    if table.has("model"):
        for name, when, model in zip(names, times, table.texts("model", blank=""), strict=True):
            if model and when <= until and (when, model) >= latest.get(name, (when, model)):
                latest[name] = when, model
    return {name: model for name, (_, model) in latest.items()}


def _are_closed(table: Table) -> list[bool]:
    if table.has("status"):
        return table.keywords("status", _IS_CLOSED)
    if table.has("is_open"):
        return [not is_open for is_open in table.booleans("is_open")]
    if table.has("opened"):
        return [not math.isnan(closed_at) for closed_at in _seconds(table, Table.optional_times)]
    raise BadInput(f"{table.source} has no column status (or is_open); name yours with --columns status=...")


def _times(table: Table, are_closed: list[bool]) -> list[float]:
    """An open trade has no closing time, so it is dated by when it opened."""
    if not table.has("opened"):
        return _seconds(table, Table.times)
    times = _seconds(table, Table.optional_times)
    undated = list(compress(range(len(table)), map(math.isnan, times)))
    for index, opened in zip(undated, table.select(undated).optional_times("opened"), strict=True):
        if are_closed[index]:
            raise table.error(index, "time is empty, but the trade is closed")
        if opened is None:
            raise table.error(index, "time and opened are both empty")
        times[index] = opened.timestamp()
    return times


def _seconds(table: Table, read: Callable[[Table, str], list[Any]]) -> list[float]:
    """The column of times, with NaN for an empty cell."""
    distinct, codes = table.distinct("time", read)
    spelled = [when.timestamp() if when else math.nan for when in distinct]
    if (plain := table.columns["time"].plain) is None:
        return list(map(spelled.__getitem__, codes))
    return [spelled[code] if math.isnan(when) else when for when, code in zip(plain, codes, strict=True)]
