"""A form's responses: a row for each person, a column for each question, and a row of outcomes."""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from sealcast.errors import BadInput
from sealcast.support.text import count_of, shorten
from sealcast.tables import Column, Table, headers, numbers
from sealcast.tables.answers import status_named
from sealcast.tables.gathering import Batch, collect, join_parts
from sealcast.tables.limits import check_row_limit
from sealcast.tables.table import NO_VALUE

Reader = Callable[[Sequence[Column]], Table]

_OUTCOME_ROWS = {"outcome", "outcomes", "resolution", "result", "results", "actual", "answer", "answerkey"}
_PRICE_ROWS = {"marketprice", "price", "baseline", "prior"}
_ASKS = re.compile(r"\?|^\s*q?\d+\b", re.IGNORECASE)
# A form gives each line of a grid its own column, as "Who wins? [Ann]".
_GRID_LINE = re.compile(r"(.+?)\s*\[([^\[\]]+)]\s*", re.DOTALL)
_IN_PERCENT = re.compile(r"\s*[(\[](%|in %|percent|0 ?(-|\u2013|to) ?100 ?%?)[)\]]\s*$", re.IGNORECASE)
_OTHER_NAMES = ("your_name", "full_name", "participant", "respondent", "email_address", "email")
_LONG = ("forecaster", "question", "option", "forecast", "outcome", "market_price", "forecast_time")


def read_responses(read: Reader, columns: Sequence[Column]) -> Table | None:
    """With a row for each answer. None if the table has another layout."""
    by_name = {column.name: column for column in columns}
    who, when = by_name["forecaster"], replace(by_name["forecast_time"], holds=None)
    own = [
        replace(who, aliases=(*who.aliases, *_OTHER_NAMES)),
        replace(when, aliases=(*when.aliases, "completion_time")),
    ]
    try:
        narrow = join_parts(read(own), own)
    except headers.MissingColumns:
        return None
    others = [title for title in narrow.unread if headers.fold(title)]
    if not others or headers.locate(others, [by_name["outcome"]]):
        return None
    outcomes, prices = (_row_named(narrow, labels) for labels in (_OUTCOME_ROWS, _PRICE_ROWS))
    if outcomes is None and not any(map(_ASKS.search, others)):
        return None
    wide = join_parts(read([*own, *(Column(f"[{each}]", header=each.strip()) for each in others)]), own)

    people = [at for at in range(len(wide)) if at not in (outcomes, prices)]
    cells = {title: wide.parse(f"[{title}]", str) for title in others}
    asked = [
        title
        for title, column in cells.items()
        if _is_question(title, "" if outcomes is None else column[outcomes], [column[at] for at in people])
    ]
    if not asked:
        return None
    if outcomes is None:
        raise BadInput(
            f"{wide.source} has a column for each question, but no outcomes: "
            "add a row whose name is Outcome, with yes or no under each question that has resolved"
        )
    check_row_limit(wide.source, len(people) * len(asked))
    parts = {title: _question_and_option(title) for title in asked}
    for title in (title for title in asked if not parts[title][1]):
        _check_outcome(wide, outcomes, title, cells[title][outcomes])

    names, stamps = wide.parse("forecaster", str), _ordering_times(wide, people)
    for title in (title for title in others if headers.fold(title) in ("email", "emailaddress")):
        _check_namesakes(wide, people, names, cells[title])
    given = [(at, title) for at in people for title in asked if cells[title][at].lower() not in NO_VALUE]
    if not given:
        raise BadInput(f"{wide.source} has a column for each question, but no forecasts")
    if stamps is None:
        last = {(names[at], title): at for at, title in given}
        if earlier := len(given) - len(last):
            wide.notes.append(
                f"{wide.source}: left out {count_of(earlier, 'answer')} that a later row replaces"
            )
        given = [(at, title) for at, title in given if last[names[at], title] == at]
    is_all_in_percent = all(map(_IN_PERCENT.search, asked))
    for title in filter(_IN_PERCENT.search, () if is_all_in_percent else asked):
        for at in {*range(len(wide))} - {outcomes}:
            cells[title][at] += "%" * cells[title][at][-1:].isdigit()
    rows = [
        (
            wide.row_numbers[at],
            (
                *(names[at], *parts[title], cells[title][at], cells[title][outcomes]),
                "" if prices is None else cells[title][prices],
                stamps[at] if stamps else "",
            ),
        )
        for at, title in given
    ]
    long = collect(wide.source, _LONG, [Batch.of(rows)])
    if is_all_in_percent:
        long.columns["forecast"].header = long.columns["market_price"].header = "%"
    unread = [title for title in others if title not in parts]
    left_out = f", and left out {shorten(', '.join(unread), 160)}" if unread else ""
    wide.notes.append(f"{wide.source}: read {count_of(len(asked), 'column')} as questions{left_out}")
    return replace(wide, row_numbers=long.row_numbers, columns=long.columns, unread=())


def _check_outcome(wide: Table, row: int, title: str, cell: str) -> None:
    try:
        status_named(cell)
    except ValueError as error:
        problem = f"under {shorten(title)!r}, outcome {shorten(cell)!r} {error}"
        raise wide.error(row, f"{problem}; remove the column if it is not a yes/no question") from None


def _check_namesakes(wide: Table, people: Sequence[int], names: list[str], emails: list[str]) -> None:
    """Otherwise one person's answers would replace another's."""
    first: dict[str, int] = {}
    for at in people:
        if emails[at] and emails[(earlier := first.setdefault(names[at], at))].lower() != emails[at].lower():
            raise wide.error(
                at,
                f"{shorten(names[at])!r} gave another email in row {wide.row_numbers[earlier]}; "
                "give two people different names, or one person one email",
            )


def _row_named(wide: Table, labels: set[str]) -> int | None:
    """Its label stands in place of a name or, if that is empty, of the time."""
    pairs = zip(
        wide.parse("forecaster", headers.fold), wide.parse("forecast_time", headers.fold), strict=True
    )
    rows = [at for at, (name, time) in enumerate(pairs) if (name or time) in labels]
    if len(rows) > 1:
        raise wide.error(rows[1], f"it is named like row {wide.row_numbers[rows[0]]}; keep one of the two")
    return rows[0] if rows else None


def _is_question(title: str, outcome: str, answers: Sequence[str]) -> bool:
    """One with no outcome yet must look like a question, so that an age is not taken for a forecast."""
    given = {cell for cell in answers if cell.lower() not in NO_VALUE}
    count = 0
    for cell in given:
        with contextlib.suppress(ValueError):
            count += 0 <= numbers.fraction(cell)[0] <= 100
    if outcome.lower() in NO_VALUE:
        return bool(_ASKS.search(title)) and count == len(given) > 0
    # A column of outcomes that cannot be read is refused later, with its cause.
    with contextlib.suppress(ValueError):
        return status_named(outcome) is not None
    return count > 0


def _question_and_option(title: str) -> tuple[str, str]:
    title = _IN_PERCENT.sub("", title.strip())
    found = _GRID_LINE.fullmatch(title[:2000])
    return (found[1], found[2]) if found else (title, "")


def _ordering_times(wide: Table, people: Sequence[int]) -> list[str] | None:
    """Each row's time. None if they cannot be read: a form adds its rows in order, which then serves."""
    try:
        wide.select(people).optional_times("forecast_time")
    except BadInput:
        return None
    return wide.parse("forecast_time", str)
