"""Rows that are legs of a question: reading their options, thresholds and outcomes from a table."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np

from sealcast.protocol.questions import Question, QuestionKind, Threshold, contradiction, threshold_outcomes
from sealcast.protocol.types import MarketStatus
from sealcast.scoring.forecast_columns import AS_NUMBER, AS_YES_NO, columns_flag
from sealcast.scoring.forecast_table import OUTCOME_WORDS, Outcome, coded
from sealcast.scoring.option_sums import OptionSums
from sealcast.scoring.predictions import Coded, first_rows
from sealcast.support.text import count_of, shorten
from sealcast.tables import Table
from sealcast.tables.answers import (
    Answer,
    Quantities,
    is_at_most,
    option_finder,
    option_key,
    optional_thresholds,
)
from sealcast.tables.lists import items
from sealcast.tables.table import keyword

# An option, a threshold, or None in a row that is a plain market.
Leg = str | Threshold | None
_STATUSES = {Outcome.YES: MarketStatus.YES, Outcome.NO: MarketStatus.NO}
# As an outcome, each is either a number or a word.
_NUMBER_OR_WORD = {Decimal(0): Outcome.NO, Decimal("0.5"): Outcome.VOID, Decimal(1): Outcome.YES}


def read_legs(table: Table) -> Coded[Leg]:
    """Options that differ only in letter case are one option."""
    spellings: dict[str, str] = {}
    options = coded(table, "option", Table.optional_texts).map(
        lambda option: option and spellings.setdefault(option_key(option), option)
    )
    pairs = options.beside(coded(table, "threshold", optional_thresholds))
    if (both := pairs.array(lambda pair: None not in pair, np.bool_)).any():
        raise table.error(int(both.argmax()), "a row has an option or a threshold, not both")
    return pairs.map(lambda pair: pair[0] or pair[1])


def leg_columns(table: Table, labels: Mapping[str, Coded[Any]], legs: Coded[Leg]) -> dict[str, Coded[Any]]:
    """The columns that legs add or change. In each, the rows of plain markets stay as they are."""
    markets = labels["condition_id"]
    # Some tables have an id for each question, and others one for each leg.
    has_leg_ids = len(markets.beside(legs).values) == len(markets.values)
    groups = _groups_of_ids(labels, legs) if has_leg_ids else markets
    # A plain market is in no group.
    groups = groups.combine(legs, lambda group, leg: "" if leg is None else group)
    cells = groups.beside(legs).beside(coded(table, "outcome", partial(Table.texts, blank="")))
    questions, outcomes = _settle(table, cells, OptionSums(labels, groups, legs))

    if not has_leg_ids:
        markets = markets.combine(
            legs, lambda market, leg: market if leg is None else f"{market} ({_name(leg)})"
        )
    # A question's legs are one event, whether or not every row names it.
    named = {group: event for group, event in groups.beside(labels["event"]).values if event}
    events = groups.combine(labels["event"], lambda group, event: named.get(group, group) if group else event)
    titles = labels["question"]
    # Options that do not exclude each other are plain markets of one event.
    if apart := {group: None for group, each in questions.items() if each.kind is QuestionKind.BINARY}:
        table.notes.append(
            f"{table.source}: {count_of(len(apart), 'question has', 'questions have')} options that do not "
            f"exclude each other, each scored as yes or no (first: {shorten(next(iter(apart)))!r})"
        )
        pairs = groups.beside(legs)
        titles = titles.combine(
            pairs, lambda title, pair: f"{title or pair[0]} ({pair[1]})" if pair[0] in apart else title
        )
        legs = pairs.map(lambda pair: None if pair[0] in apart else pair[1])
        groups = groups.map(lambda group: "" if group in apart else group)
    return {
        "condition_id": markets,
        "question": titles,
        "event": events,
        "group": groups,
        "kind": groups.map(lambda group: questions[group].kind if group else QuestionKind.BINARY),
        "option": legs.map(lambda leg: leg if isinstance(leg, str) else ""),
        "threshold": legs.map(lambda leg: None if isinstance(leg, str) else leg),
        "outcome": Coded(outcomes, cells.codes).map(Outcome),
    }


def _groups_of_ids(labels: Mapping[str, Coded[str]], legs: Coded[Leg]) -> Coded[str]:
    """The first label that brings ids together, with no option or threshold twice under one name."""
    markets, titles, events = labels["condition_id"], labels["question"], labels["event"]
    both = events.combine(titles, lambda event, title: f"{event}: {title}" if event and title else "")
    for label in (both, titles, events) if all(events.values) else (titles, events):
        names = label.combine(legs, lambda name, leg: "" if leg is None else name)
        groups = names.combine(markets, lambda name, market: name or market)
        if len(groups.values) < len(markets.values) == len(groups.beside(legs).values):
            return groups
    return markets


def _name(leg: Leg) -> str:
    return leg or "" if isinstance(leg, str | None) else threshold_outcomes(leg)[0]


@dataclass
class _Written:
    """The distinct (leg, outcome cell) pairs of one question, each with its first row."""

    title: str
    kind: QuestionKind = QuestionKind.BINARY
    leg_type: type = str
    rows: dict[tuple[Any, str], int] = field(default_factory=dict)
    is_by_leg: bool = False  # its outcomes are yes and no for each threshold, however they are written

    @property
    def legs(self) -> list[Any]:
        return sorted({leg for leg, _ in self.rows})

    @property
    def is_dated(self) -> bool:
        return self.leg_type is date

    @property
    def is_numeric(self) -> bool:
        return self.leg_type is Decimal

    @property
    def cells(self) -> set[str]:
        return {cell for _, cell in self.rows if cell}


def _settle(
    table: Table, cells: Coded[tuple[tuple[str, Leg], str]], sums: OptionSums
) -> tuple[dict[str, _Written], list[Outcome]]:
    """The questions by their ids, and the outcome of each of the distinct `cells`."""
    questions: dict[str, _Written] = {}
    for row, ((group, leg), cell) in sorted(zip(first_rows(cells.codes).tolist(), cells.values, strict=True)):
        if (question := questions.get(group)) is None:
            kind = QuestionKind.THRESHOLDS if isinstance(leg, Decimal | date) else QuestionKind.ONE_OF
            question = questions[group] = _Written(group, kind, type(leg))
        elif type(leg) is not question.leg_type:
            both = "options and thresholds" if str in (type(leg), question.leg_type) else "numbers and dates"
            raise table.error(row, f"the question {shorten(group)!r} has both {both}")
        question.rows[leg, cell] = row

    plain = questions.pop("", _Written(""))
    outcomes = {"": {key: _read(table, row, key[1], _word) for key, row in plain.rows.items()}}
    quantities = Quantities(table, "outcome")
    _settle_zeros_and_ones(table, [each for each in questions.values() if each.is_numeric], quantities)
    # Most of a long table's questions have the same legs and outcome cells as an earlier one.
    alike: dict[object, tuple[dict[tuple[Any, str], Outcome], QuestionKind]] = {}
    for group, question in questions.items():
        is_choice = question.kind.is_choice
        shape = (*question.rows, sums.of(group) if is_choice else question.is_by_leg)
        if shape not in alike:
            read = _option_reader(question) if is_choice else _threshold_reader(question, quantities)
            alike[shape] = _outcomes(table, question, read, sums), question.kind
        outcomes[group], question.kind = alike[shape]
    return questions, [outcomes[group][leg, cell] for (group, leg), cell in cells.values]


# What an outcome cell says: something of its own leg, or the winner, winners or answer of its question.
_Meaning = Outcome | str | frozenset[str] | Answer


@cache
def _word(cell: str) -> Outcome:
    return keyword(cell, OUTCOME_WORDS)


def _read(table: Table, row: int, cell: str, read: Callable[[str], Any]) -> Any:
    try:
        return read(cell)
    except ValueError as error:
        raise table.error(row, f"outcome {shorten(cell)!r} {error}") from None


def _option_reader(question: _Written) -> Callable[[str], _Meaning]:
    """An option may be called 1 or Yes. Such a cell names the winner only if every row has the same."""
    find = option_finder(question.legs)
    is_unanimous = len(set(map(option_key, question.cells))) == 1

    def read(cell: str) -> _Meaning:
        winner = find(cell)
        try:
            return winner if winner and is_unanimous else _word(cell)
        except ValueError:
            if named := winner or _winners(cell, find):
                return named
            known = shorten(", ".join(question.legs), 100)
            raise ValueError(
                f"is not 1, 0, void or one of the options: {known}; "
                "if an option that nobody listed won, add a row for it with a forecast of 0"
            ) from None

    return read


def _winners(cell: str, find: Callable[[str], str | None]) -> frozenset[str]:
    """Of a cell that lists several options. Empty for any other."""
    with contextlib.suppress(ValueError):
        if all(found := [find(item) or "" for item in items(cell)]):
            return frozenset(found)
    return frozenset()


def _settle_zeros_and_ones(table: Table, questions: list[_Written], quantities: Quantities) -> None:
    """Beside a threshold, an outcome of 0 or 1 is the number itself, or no or yes. Sets `is_by_leg`."""
    if table.has(AS_NUMBER) or table.has(AS_YES_NO):
        for question in questions:
            question.is_by_leg = table.has(AS_YES_NO)
        return

    @cache
    def meaning(cell: str) -> _Meaning | None:
        with contextlib.suppress(ValueError):
            return quantities.answer(cell, is_dated=False)
        with contextlib.suppress(ValueError):
            return _word(cell)
        return None

    shown: set[bool] = set()  # what `is_by_leg` is, for the questions that show it
    unclear = []
    for question in questions:
        meanings = {meaning(cell) for cell in question.cells} - {Outcome.VOID, Outcome.PENDING, None}
        if meanings & {Outcome.YES, Outcome.NO} or (len(meanings) > 1 and meanings <= _NUMBER_OR_WORD.keys()):
            question.is_by_leg = meanings <= {Outcome.YES, Outcome.NO, *_NUMBER_OR_WORD}
        elif meanings <= _NUMBER_OR_WORD.keys():
            unclear += [(question, number) for number in _NUMBER_OR_WORD if number in meanings]
            continue
        shown.add(question.is_by_leg)
    for question, number in unclear:
        question.is_by_leg = shown == {True}
        as_number = {Outcome.YES if number <= leg else Outcome.NO for leg in question.legs}
        if len(shown) != 1 and as_number != {_NUMBER_OR_WORD[number]}:
            header = table.columns["outcome"].header
            raise table.error(
                min(row for (_, cell), row in question.rows.items() if meaning(cell) == number),
                f"the outcome {number} of {shorten(question.title)!r} could be the number itself, or mean "
                f"{_NUMBER_OR_WORD[number].name.lower()} for its threshold. For numbers, add "
                f"{columns_flag(AS_NUMBER, header)}; for yes and no, {columns_flag(AS_YES_NO, header)}",
            )


def _threshold_reader(question: _Written, quantities: Quantities) -> Callable[[str], _Meaning]:
    legs, is_dated = question.legs, question.is_dated

    @cache
    def read(cell: str) -> _Meaning:
        if question.is_by_leg:
            return _word(cell)
        try:
            answer = quantities.answer(cell, is_dated)
        except ValueError as error:
            try:
                return _word(cell)
            except ValueError:
                raise ValueError(str(error).replace("a number", "a number, yes, no or void")) from None
        for leg in legs:
            is_at_most(answer, leg)  # raises if a bound leaves the leg open
        return answer

    return read


def _outcomes(
    table: Table, question: _Written, read: Callable[[str], _Meaning], sums: OptionSums
) -> dict[tuple[Any, str], Outcome]:
    """What any row says of a question holds for all of its rows, except those marked void."""
    title, legs = repr(shorten(question.title)), question.legs
    meanings = {key: _read(table, row, key[1], read) for key, row in question.rows.items()}
    said: dict[Any, dict[Outcome, int]] = defaultdict(dict)
    answer: tuple[Any, int] | None = None
    for (leg, cell), meaning in meanings.items():
        row = question.rows[leg, cell]
        if isinstance(meaning, frozenset):
            for each in legs:
                said[each].setdefault(Outcome.YES if each in meaning else Outcome.NO, row)
        elif isinstance(meaning, Outcome):
            said[leg].setdefault(meaning, row)
        elif answer is None:
            answer = meaning, row
        elif meaning != answer[0]:
            what = "winners" if question.kind.is_choice else "numbers"
            raise table.error(
                row,
                f"two {what} for the question {title}: {shorten(str(meaning))} here, and "
                f"{shorten(str(answer[0]))} in row {table.row_numbers[answer[1]]}",
            )

    settled: dict[Any, Outcome] = {}
    for leg in legs:
        if answer:
            is_true = leg == answer[0] if question.kind.is_choice else is_at_most(answer[0], leg)
            said[leg].setdefault(Outcome.YES if is_true else Outcome.NO, answer[1])
        rows = {outcome: row for outcome, row in said[leg].items() if outcome.is_scored}
        if len(rows) > 1:
            earlier, later = sorted(rows.values())
            problem = f"two outcomes for {shorten(_name(leg))!r} in the question {title}"
            raise table.error(later, f"{problem}, here and in row {table.row_numbers[earlier]}")
        settled[leg] = next(iter(rows), Outcome.VOID if Outcome.VOID in said[leg] else Outcome.PENDING)

    known = Counter(settled.values())
    if (
        question.kind.is_choice
        and not answer
        and len(legs) > 1
        and sums.are_apart(question.title, known[Outcome.YES])
    ):
        question.kind = QuestionKind.BINARY
    else:
        _check_consistency(table, question, settled, said)
    # Some tables mark only the winner. One that marks a loser too may be resolving its options in turn.
    is_decided = question.kind.is_choice and known[Outcome.YES] and known[Outcome.PENDING]
    if is_decided and (not known[Outcome.NO] or sums.some_add_up(question.title)):
        settled = {leg: Outcome.NO if each is Outcome.PENDING else each for leg, each in settled.items()}
    return {key: Outcome.VOID if each is Outcome.VOID else settled[key[0]] for key, each in meanings.items()}


def _check_consistency(
    table: Table, question: _Written, settled: dict[Any, Outcome], said: dict[Any, dict[Outcome, int]]
) -> None:
    """A table does not say whether its options are complete. They are taken to be, unless none won."""
    legs, is_choice = tuple(settled), question.kind.is_choice
    if is_choice and (len(legs) == 1 or set(settled.values()) == {Outcome.NO}):
        question.kind = QuestionKind.AT_MOST_ONE_OF
    whole = Question(
        question.kind, question.title, range(len(legs)), legs if is_choice else (), () if is_choice else legs
    )
    if problem := contradiction(whole, [_STATUSES.get(each, MarketStatus.OPEN) for each in settled.values()]):
        row = max(rows[Outcome.YES] for rows in said.values() if Outcome.YES in rows)
        what = "two winners" if is_choice else "outcomes that contradict each other"
        if is_choice:
            name = next(each for each in ("condition_id", "question", "id") if table.has(each))
            asked, option = (table.columns[each].header for each in (name, "option"))
            flag = columns_flag(name, f"{asked}+{option}" + f",event={asked}" * (not table.has("event")))
            problem += f", though its forecasts add up to 1; if options do not exclude each other, add {flag}"
        raise table.error(row, f"{what} for the question {shorten(question.title)!r}: {problem}")
