"""Reads anybody's table of forecasts, and a league's export."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sealcast.errors import BadInput
from sealcast.protocol.questions import QuestionKind
from sealcast.scoring import repairs
from sealcast.scoring.forecast_columns import (
    AS_NUMBER,
    AS_YES_NO,
    COLUMNS,
    PROBABILITIES,
    REASONING,
    unread_column_notes,
)
from sealcast.scoring.forecast_table import (
    FORMAT_VERSION,
    OUTCOME_WORDS,
    Forecast,
    ForecastTable,
    Outcome,
    coded,
    market_events,
)
from sealcast.scoring.inspect_logs import log_rows, logs_at
from sealcast.scoring.legs import leg_columns, read_legs
from sealcast.scoring.numeric import read_probabilities, read_times
from sealcast.scoring.predictions import Coded, Codes, category_name, first_rows, joint_codes
from sealcast.scoring.ranking import Baseline
from sealcast.scoring.responses import Reader, read_responses
from sealcast.support.collector import collector_paused
from sealcast.support.text import count_of, folded, shorten
from sealcast.tables import YES_NO, Table
from sealcast.tables.answers import optional_thresholds
from sealcast.tables.gathering import join_parts
from sealcast.tables.headers import MissingColumns, renamed
from sealcast.tables.json_rows import read_records
from sealcast.tables.reader import read_content
from sealcast.tables.table import same_label, same_labels
from sealcast.tables.text import Content

__all__ = ["Forecast", "ForecastTable", "Outcome", "checked", "forecasts_from", "read_forecasts", "table_of"]

T = TypeVar("T")

_optional_text = partial(Table.texts, blank="")


def read_forecasts(
    path: Path,
    *,
    need_times: bool = False,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    with_reasoning: bool = False,
) -> ForecastTable:
    """Unless `need_times`, a column of times that can't be read is left out with a note.

    `columns` gives the file's header for any of our columns.
    """
    if logs := logs_at(path):
        rows, notes = log_rows(logs)
        table = table_of(partial(read_records, str(path), list(enumerate(rows, 1))), str(path), None, True)
        table.notes += notes
        return checked(table, need_times)
    read = partial(read_content, Content(path), encoding=encoding)
    return checked(table_of(read, str(path), columns, with_reasoning), need_times)


def forecasts_from(rows: Iterable[Mapping[str, object]]) -> ForecastTable:
    """From dictionaries whose keys are a file's columns, with the same checks."""
    read = partial(read_records, "the forecasts", list(enumerate(map(dict, rows), 1)))
    return checked(table_of(read, "the forecasts", None), need_times=True)


def table_of(
    read: Reader, source: str, renames: Mapping[str, str] | None, with_reasoning: bool = False
) -> Table:
    """With a row for each forecast, whichever of the two layouts `read` finds."""
    wanted = renamed(source, (*COLUMNS, REASONING) if with_reasoning else COLUMNS, renames or {})
    try:
        table = join_parts(read(wanted), wanted)
    except MissingColumns as error:
        may_be_wide = "forecast" in error.names and "forecast" not in (renames or {})
        if may_be_wide and (responses := read_responses(read, wanted)) is not None:
            return responses
        if not (unnamed := [each.name for each in wanted if each.name in error.names and not each.header]):
            raise
        flag = ",".join(f"{name.replace('condition_id', 'question')}=HEADER" for name in unnamed)
        more = ", where a question may take several, as a+b" if "condition_id" in unnamed else ""
        if {"forecaster", "condition_id", "forecast"} <= {*unnamed}:
            more += ". If each question has a column, name only the forecaster"
        raise BadInput(f"{error}. Name your headers with --columns {flag}{more}") from None
    for name in (AS_NUMBER, AS_YES_NO):
        if (
            table.has(name)
            and table.columns.setdefault("outcome", table.columns[name]) != table.columns[name]
        ):
            del table.columns[name]  # It is some other column.
    return table


@collector_paused()
def checked(table: Table, need_times: bool) -> ForecastTable:
    """From what `table_of` gives."""
    if not len(table):
        raise BadInput(f"{table.source} has a header but no forecasts")

    is_export = _is_export(table)
    columns: dict[str, Coded[Any]] = {
        **{name: Coded.constant(value, len(table)) for name, value in Forecast._field_defaults.items()},
        **{name: read_probabilities(table, name) for name in PROBABILITIES},
        "forfeited": coded(table, "forfeited", partial(Table.booleans, blank=False)),
        "forecast_time": _times(table, "forecast_time", need_times and not table.has("resolved_at")),
        "resolved_at": _times(table, "resolved_at", need_times),
    }
    columns |= _exported_columns(table) if is_export else _typed_columns(table, columns)
    if table.has("reasoning"):
        columns["reasoning"] = _if_readable(table, partial(coded, table, "reasoning", _optional_text), "")
    forecasts = ForecastTable(columns, table.notes, table.row_numbers)
    return _of_a_league(table, forecasts) if is_export else _repaired(table, forecasts)


def _of_a_league(table: Table, forecasts: ForecastTable) -> ForecastTable:
    _check_numbers(table, forecasts)
    # A league reads a market's outcome anew in each round. In other tables a market has only one.
    columns = forecasts.columns
    _check_outcomes(table, forecasts, joint_codes(columns["round"].codes, columns["condition_id"].codes))
    labels = tuple(max(coded(table, "league_labels", _optional_text).values).split())
    if labels:
        table.notes.append(f"{table.source} is of a league labelled {shorten(', '.join(labels))}")
    baselines = {**{baseline.value: baseline for baseline in Baseline}, "": Baseline.MARKET}
    return replace(
        repairs.last_updates(table, forecasts),
        baseline=coded(table, "league_baseline", partial(Table.keywords, meanings=baselines))[0],
        as_of=max(coded(table, "as_of", Table.times).values),
        league_rounds=_largest(table, "league_rounds"),
        league_labels=labels,
    )


def _repaired(table: Table, forecasts: ForecastTable) -> ForecastTable:
    table.notes += unread_column_notes(table)
    _check_outcomes(table, forecasts, forecasts.columns["condition_id"].codes)
    forecasts = repairs.last_forecasts(table, forecasts)
    if not forecasts.has_any("market_price"):
        forecasts = repairs.at_even_odds(table, forecasts)
    if forecasts.is_grouped:
        forecasts = repairs.with_every_leg(table, forecasts)
        repairs.note_incoherence(table, forecasts)
    forecasts = repairs.with_gaps_filled(forecasts)
    _check_numbers(table, forecasts)
    return forecasts


def _largest(table: Table, name: str) -> int:
    return max(coded(table, name, partial(Table.parse, parser=_whole_number)).values)


def _whole_number(cell: str) -> int:
    if not re.fullmatch(r"\d{1,12}", cell, re.ASCII):
        raise ValueError("is not a whole number")
    return int(cell)


def _is_export(table: Table) -> bool:
    if not table.has("sealcast_format"):
        return False
    version = _largest(table, "sealcast_format")
    if version > FORMAT_VERSION:
        raise BadInput(f"{table.source} is in format {version}, which needs a newer version of Sealcast")
    return True


def _exported_columns(table: Table) -> dict[str, Coded[Any]]:
    """Labels are not trimmed or normalized: on chain, labels that differ by a space are different labels."""
    names = ("forecaster", "address", "round", "condition_id", "question", "event", "category", "option")
    labels = {name: coded(table, name, Table.verbatim).map(str) for name in names}

    def words(name: str, meanings: Mapping[str, T]) -> Coded[T]:
        return coded(table, name, partial(Table.keywords, meanings=meanings))

    kinds = words("question_kind", {**{kind.value: kind for kind in QuestionKind}, "": QuestionKind.BINARY})
    return {
        **labels,
        "outcome": words("outcome", {outcome.value: outcome for outcome in Outcome}),
        "group": kinds.beside(labels["event"]).map(lambda pair: pair[1] * (pair[0] != QuestionKind.BINARY)),
        "kind": kinds,
        "threshold": coded(table, "threshold", optional_thresholds),
        "answered": words("answered", {**YES_NO, "": None}),
        "baseline": words("baseline_kind", {**{kind.value: kind for kind in Baseline}, "": None}),
        "deadline": read_times(table, "deadline"),
    }


def _typed_columns(table: Table, numbers: Mapping[str, Coded[Any]]) -> dict[str, Coded[Any]]:
    market_column = next(name for name in ("condition_id", "question", "id") if table.has(name))
    markets = coded(table, market_column, Table.texts)
    columns: dict[str, Coded[Any]] = {
        "forecaster": coded(table, "forecaster", Table.texts),
        "address": coded(table, "address", _optional_text),
        "condition_id": markets.map(_same_title()) if market_column == "question" else _as_labels(markets),
        "question": _if_readable(table, partial(coded, table, "question", _optional_text), ""),
        "round": _as_labels(coded(table, "round", _optional_text)),
        "event": _as_labels(coded(table, "event", _optional_text)),
        "category": coded(table, "category", _optional_text).map(category_name),
    }
    _note_names_alike(table, columns["forecaster"].values)
    legs = read_legs(table) if table.has("option") or table.has("threshold") else None
    if legs and any(leg is not None for leg in legs.values):
        columns |= leg_columns(table, {**numbers, **columns}, legs)
    else:
        columns["outcome"] = coded(table, "outcome", partial(Table.keywords, meanings=OUTCOME_WORDS))
    if not any(columns["round"].values):
        columns["round"] = _rounds(columns["condition_id"], columns["event"])
    elif not all(columns["round"].values):
        table.texts("round")  # which refuses the empty cell
    if table.has("answered") or table.has("filled_in"):
        answered = coded(table, "answered", partial(Table.booleans, blank=True))
        marks = answered.beside(coded(table, "filled_in", partial(Table.booleans, blank=False)))
        columns["answered"] = marks.map(lambda pair: pair[0] and not pair[1])
    return columns


def _as_labels(column: Coded[str]) -> Coded[str]:
    return column.with_values(same_labels(column.values))


def _same_title() -> Callable[[str], str]:
    """Titles that differ only in letter case or in spaces take the first spelling. One word may be an id."""
    first: dict[str, str] = {}

    def spelled(title: str) -> str:
        return (
            first.setdefault(" ".join(title.casefold().split()), title) if " " in title else same_label(title)
        )

    return spelled


def _note_names_alike(table: Table, names: list[str]) -> None:
    first_spelling: dict[str, str] = {}
    for name in names:
        if (earlier := first_spelling.setdefault(folded(name).rstrip("."), name)) != name:
            table.notes.append(
                f"{table.source}: {shorten(earlier)!r} and {shorten(name)!r} look like one name, "
                "but count as two forecasters"
            )
            return


def _rounds(markets: Coded[str], events: Coded[str]) -> Coded[str]:
    """Each event, or else each market, is a round."""
    if not any(events.values):
        return markets
    linked = Coded(market_events(markets, events).tolist(), markets.codes).map(int)
    labels = {event: label for event, label in linked.beside(events).values if label}
    return Coded([labels.get(event, markets.values[event]) for event in linked.values], linked.codes)


def _times(table: Table, name: str, needed: bool) -> Coded[datetime | None]:
    return read_times(table, name) if needed else _if_readable(table, partial(read_times, table, name), None)


def _if_readable(table: Table, read: Callable[[], Coded[T]], blank: T) -> Coded[T]:
    try:
        return read()
    except BadInput as error:
        table.notes.append(f"{error}; left out the column, which the scores don't depend on")
        return Coded.constant(blank, len(table))


def _check_numbers(table: Table, forecasts: ForecastTable) -> None:
    revealed = ~forecasts.columns["forfeited"].array(bool, np.bool_)
    for name, needed, advice in (
        ("market_price", forecasts.scored, "score questions with no price in a table of their own"),
        ("forecast", forecasts.scored & revealed, "if none was made, write false in a column `answered`"),
    ):
        absent = needed & np.isnan(forecasts.floats(name))
        if absent.any():
            raise BadInput(
                f"{table.source}, row {forecasts.row_numbers[int(absent.argmax())]}: {name} is empty or "
                f"not a number, though the outcome is known; {advice}"
            )


def _check_outcomes(table: Table, forecasts: ForecastTable, markets: Codes) -> None:
    outcomes, scored = forecasts.columns["outcome"], forecasts.scored
    happened = outcomes.array(lambda outcome: outcome is Outcome.YES, np.bool_)
    has_yes, has_no = np.zeros((2, int(markets.max()) + 1), np.bool_)
    has_yes[markets[happened]], has_no[markets[scored & ~happened]] = True, True
    if (has_yes & has_no).any():
        rows = np.flatnonzero(scored)
        first = rows[first_rows(markets[rows])[markets[rows]]]
        conflict = (happened[rows] != happened[first]).argmax()
        index, earlier = int(rows[conflict]), int(first[conflict])
        raise table.error(
            index,
            f"two outcomes for the market {shorten(forecasts.columns['condition_id'][index], 70)!r}: "
            f"{outcomes[index].name} here, and {outcomes[earlier].name} in row {table.row_numbers[earlier]}",
        )
    unscored = np.flatnonzero(
        outcomes.array(lambda outcome: outcome in (Outcome.PENDING, Outcome.VOID), np.bool_)
    )
    if len(left_out := unscored[(has_yes | has_no)[markets[unscored]]]):
        table.notes.append(
            f"{table.source}: left out {count_of(len(left_out), 'pending or void row')} whose market has an "
            f"outcome in other rows (first: row {table.row_numbers[left_out[0]]})"
        )
