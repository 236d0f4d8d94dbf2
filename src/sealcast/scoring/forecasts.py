"""Tables of forecasts: reading anybody's, and writing a league's so that it reads back to the same board."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sealcast.errors import BadInput
from sealcast.scoring.predictions import category_name, encode, link_events, pair_codes
from sealcast.tables import YES_NO, Column, Table, csv_bytes, read_table
from sealcast.text import count_of, shorten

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
        return self in _SCORED


_SCORED = frozenset({Outcome.YES, Outcome.NO})


class Forecast(NamedTuple):
    """A row. Only a pending or void row can lack its price, and only those or a forfeit their forecast."""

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


@dataclass(frozen=True)
class ForecastTable:
    """Checked rows, held as one list per field of Forecast. `notes` are assumptions to show the user."""

    columns: Mapping[str, list[Any]]
    notes: list[str] = field(default_factory=list)
    row_numbers: Sequence[int] = ()
    # What only a league's export knows: the time of its last block, and its rounds that nobody entered.
    as_of: datetime | None = None
    league_rounds: int = 0

    def __iter__(self) -> Iterator[Forecast]:
        return map(Forecast._make, zip(*(self.columns[name] for name in Forecast._fields), strict=True))


_MARKET_NAMES = ("market_id", "question_id", "market", "market_slug", "slug", "ticker", "condition")
_COLUMNS = (
    Column(
        "forecaster", ("agent", "model", "forecaster_name", "agent_name", "name", "user", "user_id", "config")
    ),
    Column("condition_id", _MARKET_NAMES, required=False),
    Column("market_price", ("price", "baseline", "market_probability", "market_prob", "mid_price", "mid")),
    Column("forecast", ("probability", "prediction", "prob", "forecast_probability", "p_yes", "p")),
    Column("outcome", ("result", "resolution", "resolved_to", "actual", "resolved")),
    Column("question", ("title", "market_question"), required=False),
    Column("id", required=False),
    Column("round", ("round_id", "round_number"), required=False),
    Column("category", ("topic", "domain"), required=False),
    Column("event", ("event_id", "event_slug"), required=False),
    Column("forecast_time", ("forecast_date", "forecast_at", "timestamp", "time", "date"), required=False),
    Column("resolved_at", ("resolution_time", "resolution_date", "resolved_time"), required=False),
    Column("address", ("agent_address",), required=False),
    Column("forfeited", ("forfeit",), required=False),
    *(Column(name, required=False) for name in ("as_of", "league_rounds", "sealcast_format")),
)
_OUTCOMES = {
    **{word: Outcome.YES if meaning else Outcome.NO for word, meaning in YES_NO.items()},
    **dict.fromkeys(("void", "voided", "invalid", "cancelled", "canceled", "annulled"), Outcome.VOID),
    **dict.fromkeys(("dropped", "split", "ambiguous", "0.5", "50-50", "50/50"), Outcome.VOID),
    **dict.fromkeys(("pending", "", "open", "unresolved", "tbd", "?"), Outcome.PENDING),
}
_EXPORTED_OUTCOMES = {outcome.value: outcome for outcome in Outcome}
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")


def forecasts_csv(rows: Iterable[Forecast], as_of: datetime, league_rounds: int) -> bytes:
    """A league's tidy CSV. The last three columns are the same on every row."""
    fields = [name for name in Forecast._fields if name != "forecast_time"]
    league = (_utc_text(as_of), league_rounds, FORMAT_VERSION)
    cells = ((*row[:-2], _utc_text(row.resolved_at), *league) for row in rows)
    return csv_bytes([*fields, "as_of", "league_rounds", "sealcast_format"], cells)


def _utc_text(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


def read_forecasts(path: Path, *, need_times: bool = False, encoding: str | None = None) -> ForecastTable:
    """Unless `need_times`, a column of times that can't be read is left out with a note."""
    table = read_table(path, _COLUMNS, encoding=encoding)
    market_column = next((name for name in ("condition_id", "question", "id") if table.has(name)), None)
    if market_column is None:
        raise BadInput(f"{table.source} has no column condition_id (or market_id, market, question)")
    if not len(table):
        raise BadInput(f"{table.source} has a header but no forecasts")

    is_export = _is_export(table)
    columns: dict[str, list[Any]] = {
        **(_exported_labels(table) if is_export else _typed_labels(table, market_column)),
        "market_price": table.optional_probabilities("market_price"),
        "forecast": table.optional_probabilities("forecast"),
        "outcome": table.keywords("outcome", _EXPORTED_OUTCOMES if is_export else _OUTCOMES),
        "forfeited": table.booleans("forfeited", blank=False),
        "forecast_time": _times(table, "forecast_time", need_times and not table.has("resolved_at")),
        "resolved_at": _times(table, "resolved_at", need_times),
    }
    _check_numbers(table, columns)
    _check_repeats(table, columns)
    _check_outcomes(table, columns, per_round=is_export)
    if not is_export:
        return ForecastTable(columns, table.notes, table.row_numbers)
    as_of, league_rounds = max(table.times("as_of")), int(max(table.decimals("league_rounds")))
    return ForecastTable(columns, table.notes, table.row_numbers, as_of, league_rounds)


def _is_export(table: Table) -> bool:
    if not table.has("sealcast_format"):
        return False
    version = max(table.decimals("sealcast_format"))
    if version > FORMAT_VERSION:
        raise BadInput(f"{table.source} is in format {version}, which needs a newer version of Sealcast")
    return True


def _exported_labels(table: Table) -> dict[str, list[str]]:
    """On a chain, labels that differ by a space are different labels."""
    names = ("forecaster", "address", "round", "condition_id", "question", "event", "category")
    return {name: table.verbatim(name) for name in names}


def _typed_labels(table: Table, market_column: str) -> dict[str, list[str]]:
    markets = _respelled(table.texts(market_column), _identifier)
    events = _respelled(table.texts("event", blank=""), _identifier)
    return {
        "forecaster": _forecasters(table),
        "address": table.texts("address", blank=""),
        "round": _respelled(table.texts("round"), _identifier)
        if table.has("round")
        else _rounds(markets, events),
        "condition_id": markets,
        "question": table.texts("question", blank=""),
        "event": events,
        "category": _respelled(table.texts("category", blank=""), category_name),
    }


def _respelled(labels: list[str], spell: Callable[[str], str]) -> list[str]:
    spellings = {label: spell(label) for label in set(labels)}
    return list(map(spellings.__getitem__, labels))


def _identifier(label: str) -> str:
    """Hexadecimal has no letter case, and a spreadsheet may have turned 12 into 12.0."""
    if label.startswith(("0x", "0X")) and not label.islower():
        return label.lower()
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label


def _forecasters(table: Table) -> list[str]:
    names = table.texts("forecaster")
    first_spelling: dict[str, str] = {}
    for name in dict.fromkeys(names):
        if (earlier := first_spelling.setdefault(name.casefold(), name)) != name:
            table.notes.append(
                f"{table.source}: {shorten(earlier)!r} and {shorten(name)!r} differ only in letter case, "
                "and count as two forecasters"
            )
            break
    return names


def _rounds(markets: list[str], events: list[str]) -> list[str]:
    """Each event, or else each market, is a round."""
    if not any(events):
        return markets
    names, market = encode(markets)
    labelled = dict.fromkeys(zip(market.tolist(), events, strict=True))
    linked = link_events(len(names), labelled).tolist()
    labels = {linked[code]: label for code, label in labelled if label}
    return [labels.get(linked[code], names[code]) for code in market.tolist()]


def _times(table: Table, name: str, needed: bool) -> list[datetime | None]:
    try:
        return table.optional_times(name)
    except BadInput as error:
        if needed:
            raise
        table.notes.append(f"{error}; left out the column, which the scores don't depend on")
        return [None] * len(table)


def agent_keys(columns: Mapping[str, list[Any]]) -> list[Any]:
    """An address is an agent, whatever name it takes. Without one, the name is."""
    if not any(columns["address"]):
        return columns["forecaster"]
    keys = {address: (address.lower(),) for address in set(columns["address"]) if address}
    return list(map(keys.get, columns["address"], columns["forecaster"]))


def _check_numbers(table: Table, columns: dict[str, list[Any]]) -> None:
    rows = zip(*(columns[name] for name in ("outcome", "market_price", "forecast", "forfeited")), strict=True)
    for index, (outcome, price, forecast, forfeited) in enumerate(rows):
        if (price is None or (forecast is None and not forfeited)) and outcome.is_scored:
            absent = "market_price" if price is None else "forecast"
            raise table.error(index, f"{absent} is empty or not a number, though the market has resolved")


def _check_repeats(table: Table, columns: dict[str, list[Any]]) -> None:
    _, agent = encode(agent_keys(columns))
    asked = pair_codes(encode(columns["round"])[1], encode(columns["condition_id"])[1])
    keys = pair_codes(agent, np.unique(asked, return_inverse=True)[1])
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[same] != np.arange(len(keys)))
    if len(repeats):
        index = int(repeats[0])
        advice = "" if table.has("round") else "; to score a market more than once, add a round column"
        raise table.error(
            index,
            f"duplicate of row {table.row_numbers[first[same[index]]]}: "
            f"{shorten(columns['forecaster'][index])!r} forecasts "
            f"{shorten(columns['condition_id'][index], 70)!r} twice{advice}",
        )


def _check_outcomes(table: Table, columns: dict[str, list[Any]], per_round: bool) -> None:
    """A league's outcomes are what its resolver said in each round. Any other market has one for good."""
    markets, outcomes = columns["condition_id"], columns["outcome"]
    keys = zip(columns["round"], markets, strict=True) if per_round else markets
    first_row: dict[Any, int] = {}
    unscored = []
    for index, (key, outcome) in enumerate(zip(keys, outcomes, strict=True)):
        if outcome not in _SCORED:
            unscored.append(index)
        elif outcomes[earlier := first_row.setdefault(key, index)] is not outcome:
            raise table.error(
                index,
                f"two outcomes for the market {shorten(markets[index], 70)!r}: {outcome.name} here, "
                f"and {outcomes[earlier].name} in row {table.row_numbers[earlier]}",
            )
    if not per_round and (spared := [index for index in unscored if markets[index] in first_row]):
        table.notes.append(
            f"{table.source}: left out {count_of(len(spared), 'pending or void row')} whose market has an "
            f"outcome in other rows (first: row {table.row_numbers[spared[0]]})"
        )
