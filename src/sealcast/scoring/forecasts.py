"""Tables of forecasts: reading anybody's, and writing a league's so that it reads back to the same board."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sealcast.errors import BadInput
from sealcast.scoring.predictions import Coded, Codes, Flags, category_name, link_events, pair_codes
from sealcast.support.text import count_of, shorten
from sealcast.tables import YES_NO, Column, Table, csv_bytes, read_table
from sealcast.tables.json_rows import read_records

T = TypeVar("T")

FORMAT_VERSION = 1


class Outcome(StrEnum):
    YES = "1"
    NO = "0"
    PENDING = ""
    VOID = "void"
    # Only in a league's export: the round has resolved, and the entry waits to be scored or forfeited.
    UNSETTLED = "unsettled"

    @property
    def is_scored(self) -> bool:
        return self in (Outcome.YES, Outcome.NO)


class Forecast(NamedTuple):
    """A row. An unscored row may lack its price and forecast, and a forfeit may lack its forecast."""

    forecaster: str
    address: str
    round: str
    condition_id: str
    question: str
    event: str
    category: str
    market_price: Decimal | None
    forecast: Decimal | None
    outcome: Outcome
    forfeited: bool
    forecast_time: datetime | None
    resolved_at: datetime | None


@dataclass(frozen=True, eq=False)
class ForecastTable:
    """Checked rows, held as one column per field of Forecast. `notes` are assumptions to show the user."""

    columns: Mapping[str, Coded[Any]]
    notes: list[str]
    row_numbers: Sequence[int]
    # Only in a league's export: its last block's time, its count of rounds (empty ones too), its labels.
    as_of: datetime | None = None
    league_rounds: int = 0
    league_labels: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Forecast]:
        return map(Forecast._make, zip(*(self.columns[name] for name in Forecast._fields), strict=True))

    @cached_property
    def agents(self) -> Codes:
        """A code for each row's agent. Agents are told apart by address or, without one, by name."""
        both = self.columns["address"].beside(self.columns["forecaster"])
        return both.map(lambda pair: (pair[0].lower(),) if pair[0] else pair[1]).codes

    @cached_property
    def scored(self) -> Flags:
        return self.columns["outcome"].array(lambda outcome: outcome.is_scored, np.bool_)

    @property
    def time_column(self) -> str | None:
        """What windows go by: the time of resolution or, in a table without any, of the forecast."""
        return next(
            (name for name in ("resolved_at", "forecast_time") if any(self.columns[name].values)), None
        )


_LEAGUE_COLUMNS = ("as_of", "league_rounds", "league_labels", "sealcast_format")
_MARKET_NAMES = ("market_id", "question_id", "market", "market_slug", "slug", "ticker", "condition")
_COLUMNS = (
    Column(
        "forecaster", ("agent", "model", "forecaster_name", "agent_name", "name", "user", "user_id", "config")
    ),
    Column("condition_id", _MARKET_NAMES, required=False),
    Column("market_price", ("price", "baseline", "market_probability", "market_prob", "mid_price", "mid")),
    Column("forecast", ("probability", "prediction", "prob", "forecast_probability", "p_yes", "p")),
    Column("outcome", ("result", "resolution", "resolved_to", "actual", "resolved_outcome")),
    Column("question", ("title", "market_question"), required=False),
    Column("id", required=False),
    Column("round", ("round_id", "round_number"), required=False),
    Column("category", ("topic", "domain"), required=False),
    Column("event", ("event_id", "event_slug"), required=False),
    Column("forecast_time", ("forecast_date", "forecast_at", "timestamp", "time", "date"), required=False),
    Column("resolved_at", ("resolution_time", "resolution_date", "resolved_time"), required=False),
    Column("address", ("agent_address",), required=False),
    Column("forfeited", ("forfeit",), required=False),
    *(Column(name, required=False) for name in _LEAGUE_COLUMNS),
)
_OUTCOMES = {
    **{word: Outcome.YES if meaning else Outcome.NO for word, meaning in YES_NO.items()},
    **dict.fromkeys(("void", "voided", "invalid", "cancelled", "canceled", "annulled"), Outcome.VOID),
    **dict.fromkeys(("dropped", "split", "ambiguous", "0.5", "50-50", "50/50"), Outcome.VOID),
    **dict.fromkeys(("pending", "", "open", "unresolved", "tbd", "?"), Outcome.PENDING),
}
_EXPORTED_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


def forecasts_csv(
    rows: Iterable[Forecast], as_of: datetime, league_rounds: int, labels: Sequence[str]
) -> bytes:
    """A league's tidy CSV. The last four columns are the same on every row."""
    fields = [name for name in Forecast._fields if name != "forecast_time"]
    league = (_utc_text(as_of), league_rounds, " ".join(labels), FORMAT_VERSION)
    cells = ((*row[:-2], _utc_text(row.resolved_at), *league) for row in rows)
    return csv_bytes([*fields, *_LEAGUE_COLUMNS], cells)


@lru_cache(maxsize=1)  # consecutive rows belong to one round, and share its time
def _utc_text(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


def read_forecasts(path: Path, *, need_times: bool = False, encoding: str | None = None) -> ForecastTable:
    """Unless `need_times`, a column of times that can't be read is left out with a note."""
    return _checked(read_table(path, _COLUMNS, encoding=encoding), need_times)


def forecasts_from(rows: Iterable[Mapping[str, object]]) -> ForecastTable:
    """From dictionaries whose keys are a file's columns, with the same checks."""
    return _checked(read_records("the forecasts", enumerate(map(dict, rows), 1), _COLUMNS), need_times=True)


def _checked(table: Table, need_times: bool) -> ForecastTable:
    market_column = next((name for name in ("condition_id", "question", "id") if table.has(name)), None)
    if market_column is None:
        raise BadInput(f"{table.source} has no column condition_id (or market_id, market, question)")
    if not len(table):
        raise BadInput(f"{table.source} has a header but no forecasts")

    is_export = _is_export(table)
    outcomes = _EXPORTED_OUTCOMES if is_export else _OUTCOMES
    columns: dict[str, Coded[Any]] = {
        **(_exported_labels(table) if is_export else _typed_labels(table, market_column)),
        "market_price": _column(table, "market_price", Table.optional_probabilities),
        "forecast": _column(table, "forecast", Table.optional_probabilities),
        "outcome": _column(table, "outcome", partial(Table.keywords, meanings=outcomes)),
        "forfeited": _column(table, "forfeited", partial(Table.booleans, blank=False)),
        "forecast_time": _times(table, "forecast_time", need_times and not table.has("resolved_at")),
        "resolved_at": _times(table, "resolved_at", need_times),
    }
    forecasts = ForecastTable(columns, table.notes, table.row_numbers)
    if is_export:
        as_of, league_rounds = max(table.times("as_of")), max(table.parse("league_rounds", _whole_number))
        labels = tuple(max(table.texts("league_labels", blank="")).split())
        forecasts = replace(forecasts, as_of=as_of, league_rounds=league_rounds, league_labels=labels)
        if labels:
            table.notes.append(f"{table.source} is of a league labelled {shorten(', '.join(labels))}")
    asked = pair_codes(columns["round"].codes, columns["condition_id"].codes)
    _check_numbers(table, forecasts)
    _check_repeats(table, forecasts, asked)
    # A league reads a market's outcome anew in each round. In other tables a market has only one.
    _check_outcomes(table, forecasts, asked if is_export else columns["condition_id"].codes)
    return forecasts


def _column(table: Table, name: str, read: Callable[[Table, str], list[T]]) -> Coded[T]:
    values, codes = table.distinct(name, read)
    return Coded(values, np.array(codes, np.int32))


def _whole_number(cell: str) -> int:
    if not re.fullmatch(r"\d{1,12}", cell, re.ASCII):
        raise ValueError("is not a whole number")
    return int(cell)


def _is_export(table: Table) -> bool:
    if not table.has("sealcast_format"):
        return False
    version = max(table.parse("sealcast_format", _whole_number))
    if version > FORMAT_VERSION:
        raise BadInput(f"{table.source} is in format {version}, which needs a newer version of Sealcast")
    return True


def _exported_labels(table: Table) -> dict[str, Coded[str]]:
    """Not trimmed or normalized: on chain, labels that differ by a space are different labels."""
    names = ("forecaster", "address", "round", "condition_id", "question", "event", "category")
    return {name: _column(table, name, Table.verbatim).map(str) for name in names}


def _typed_labels(table: Table, market_column: str) -> dict[str, Coded[str]]:
    optional = partial(Table.texts, blank="")
    markets = _column(table, market_column, Table.texts).map(_identifier)
    events = _column(table, "event", optional).map(_identifier)
    forecasters = _column(table, "forecaster", Table.texts)
    _note_names_differing_in_case(table, forecasters.values)
    has_rounds = table.has("round") and any(_column(table, "round", optional).values)
    return {
        "forecaster": forecasters,
        "address": _column(table, "address", optional),
        "round": _column(table, "round", Table.texts).map(_identifier)
        if has_rounds
        else _rounds(markets, events),
        "condition_id": markets,
        "question": _column_if_readable(table, "question", optional, ""),
        "event": events,
        "category": _column(table, "category", optional).map(category_name),
    }


def _identifier(label: str) -> str:
    """Hexadecimal has no letter case, and a spreadsheet may have turned 12 into 12.0."""
    if label.startswith(("0x", "0X")):
        return label if label.islower() else label.lower()
    return label.removesuffix(".0") if label.removesuffix(".0").isdigit() else label


def _note_names_differing_in_case(table: Table, names: list[str]) -> None:
    first_spelling: dict[str, str] = {}
    for name in names:
        if (earlier := first_spelling.setdefault(name.casefold(), name)) != name:
            table.notes.append(
                f"{table.source}: {shorten(earlier)!r} and {shorten(name)!r} differ only in letter case, "
                "and count as two forecasters"
            )
            return


def market_events(markets: Coded[str], events: Coded[str]) -> Codes:
    """Each distinct market's event, as the code of the event's first market."""
    if not any(events.values):
        return np.arange(len(markets.values), dtype=np.int32)
    numbered = Coded(list(range(len(markets.values))), markets.codes)
    return link_events(len(markets.values), numbered.beside(events).values)


def _rounds(markets: Coded[str], events: Coded[str]) -> Coded[str]:
    """Each event, or else each market, is a round."""
    if not any(events.values):
        return markets
    linked = Coded(market_events(markets, events).tolist(), markets.codes).map(int)
    labels = {event: label for event, label in linked.beside(events).values if label}
    return Coded([labels.get(event, markets.values[event]) for event in linked.values], linked.codes)


def _times(table: Table, name: str, needed: bool) -> Coded[datetime | None]:
    if needed:
        return _column(table, name, Table.optional_times)
    return _column_if_readable(table, name, Table.optional_times, None)


def _column_if_readable(table: Table, name: str, read: Callable[[Table, str], list[T]], blank: T) -> Coded[T]:
    try:
        return _column(table, name, read)
    except BadInput as error:
        table.notes.append(f"{error}; left out the column, which the scores don't depend on")
        return Coded([blank], np.zeros(len(table), np.int32))


def _first_rows(keys: Codes) -> Codes:
    """For each row, the first row with the same key."""
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    return first[same]


def _check_numbers(table: Table, forecasts: ForecastTable) -> None:
    revealed = ~forecasts.columns["forfeited"].array(bool, np.bool_)
    for name, needed in (("market_price", forecasts.scored), ("forecast", forecasts.scored & revealed)):
        absent = needed & forecasts.columns[name].array(partial(operator.is_, None), np.bool_)
        if absent.any():
            raise table.error(
                int(absent.argmax()), f"{name} is empty or not a number, though the market has resolved"
            )


def _check_repeats(table: Table, forecasts: ForecastTable, asked: Codes) -> None:
    first = _first_rows(pair_codes(forecasts.agents, _first_rows(asked)))
    if (repeats := first != np.arange(len(table))).any():
        index = int(repeats.argmax())
        name, market = (forecasts.columns[each][index] for each in ("forecaster", "condition_id"))
        advice = "" if table.has("round") else "; to score a market more than once, add a round column"
        raise table.error(
            index,
            f"duplicate of row {table.row_numbers[first[index]]}: "
            f"{shorten(name)!r} forecasts {shorten(market, 70)!r} twice{advice}",
        )


def _check_outcomes(table: Table, forecasts: ForecastTable, markets: Codes) -> None:
    outcomes, scored = forecasts.columns["outcome"], forecasts.scored
    rows = np.flatnonzero(scored)
    first = rows[_first_rows(markets[rows])]
    happened = outcomes.array(lambda outcome: outcome is Outcome.YES, np.bool_)
    if (conflicts := happened[rows] != happened[first]).any():
        index, earlier = int(rows[conflicts.argmax()]), int(first[conflicts.argmax()])
        raise table.error(
            index,
            f"two outcomes for the market {shorten(forecasts.columns['condition_id'][index], 70)!r}: "
            f"{outcomes[index].name} here, and {outcomes[earlier].name} in row {table.row_numbers[earlier]}",
        )
    unscored = np.flatnonzero(
        outcomes.array(lambda outcome: outcome in (Outcome.PENDING, Outcome.VOID), np.bool_)
    )
    if len(left_out := unscored[np.isin(markets[unscored], markets[rows])]):
        table.notes.append(
            f"{table.source}: left out {count_of(len(left_out), 'pending or void row')} whose market has an "
            f"outcome in other rows (first: row {table.row_numbers[left_out[0]]})"
        )
