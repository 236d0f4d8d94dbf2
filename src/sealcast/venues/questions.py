"""An operator's own questions, from a table or a TOML file."""

import contextlib
import difflib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from sealcast.contracts.resolver import condition_id
from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.questions import (
    Question,
    QuestionKind,
    Threshold,
    even_odds,
    incoherence,
    labelled,
    leg_question,
    option_outcomes,
    threshold_outcomes,
)
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import CERTAIN, Market, MarketStatus
from sealcast.support.files import check_version, read_toml
from sealcast.support.models import Model, describe
from sealcast.support.text import count_of, shorten
from sealcast.support.times import parse_span
from sealcast.tables import YES_NO, Column, Table, read_table
from sealcast.tables.answers import Answer, Quantities, status_named
from sealcast.tables.headers import MissingColumns, fold, says_percent
from sealcast.tables.table import NO_VALUE, Cells
from sealcast.venues.notices import MAX_TEXT
from sealcast.venues.polymarket.listing import MAX_LABEL, MAX_QUESTION, MAX_RULES
from sealcast.venues.question_cells import read_options, read_outcome, read_priors, read_thresholds

MAX_QUESTIONS = 20_000
MAX_LEGS = 50
COLUMNS = (
    Column("question", ("title",)),
    Column("prior", ("baseline", "probability", "price", "market_price", "priors"), required=False),
    Column("end", ("end_date", "ends", "resolution_date")),
    Column("options", ("choices", "mc_options_current"), required=False),
    Column("thresholds", required=False),
    Column("id", ("question_id",), required=False),
    Column("outcome", ("result", "resolution", "answer"), required=False),
    Column("rules", ("resolution_criteria", "description"), required=False),
    *(Column(name, required=False) for name in ("category", "event", "yes_label", "no_label")),
    *(Column(name, required=False) for name in ("known_at", "clarification", "annulled")),
)
_OPTIONAL_TEXTS = ("id", "rules", "category", "event", "yes_label", "no_label")
_LONGEST = {"text": MAX_QUESTION, "rules": MAX_RULES, "clarification": MAX_TEXT, "annulled": MAX_TEXT}
# What somebody may write under `annulled` for a question that is not.
_NOT_ANNULLED = {*NO_VALUE, *(word for word, is_yes in YES_NO.items() if not is_yes)}
# Words that make an unread header look like one of our columns.
_TELLING_WORDS = {
    "options": ("option", "choice", "answers", "outcomes", "candidate", "alternative"),
    "thresholds": ("threshold", "bucket", "bins", "cutoff"),
    "prior": ("prior", "prob", "chance", "odds", "price", "likelihood", "forecast"),
    "outcome": ("resolved", "actual", "winn", "truth"),
}
# These show that some questions may not be yes/no. Renamed, such a column would ask the wrong thing.
_KIND_WORDS = ("type", "range", "bound", "numeric")


class OwnQuestion(Model):
    """One row of the file. It becomes markets only in a league, which gives them ids, and in a round."""

    text: str = Field(validation_alias="question")
    end: int
    ends_after_deadline: bool = False  # `end` is then a span from the commit deadline
    options: tuple[str, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    priors: tuple[float, ...] = ()  # one for each leg, or none for even odds
    outcomes: tuple[MarketStatus, ...] = ()  # one for each leg, or none while it is open
    number: Answer | None = None  # what gave those outcomes, if it has thresholds
    outcome_fault: str = ""  # why its outcome cannot be read, which leaves it open
    is_short: bool = False  # its row has fewer cells than the header
    id: str = ""
    rules: str = ""
    category: str = ""
    event: str = ""
    yes_label: str = ""
    no_label: str = ""
    # These three are signed into the archive, once it has been asked.
    known_at: Annotated[int, Field(ge=0, lt=2**36)] | None = None  # when its outcome became known
    clarification: str = ""  # the latest
    annulled: str = ""  # why

    @field_validator("text", "clarification", "annulled", *_OPTIONAL_TEXTS)
    @classmethod
    def _check_length(cls, text: str, field: ValidationInfo) -> str:
        text = text.replace("\r\n", "\n")
        if len(text) > (longest := _LONGEST.get(field.field_name or "", MAX_LABEL)):
            raise ValueError(f"is longer than the limit of {longest:,} characters")
        return text

    @model_validator(mode="after")
    def _check(self) -> Self:
        yes, no, legs = self.yes_label, self.no_label, len(self.shape.legs)
        if (yes or no) and not (yes and no and yes != no):
            raise ValueError("give two different labels, yes_label and no_label, or neither")
        if sum(map(bool, (yes, self.options, self.thresholds))) > 1:
            raise ValueError("give options, thresholds or labels, but only one of them")
        if legs > MAX_LEGS:
            raise ValueError(f"it has {legs:,} options or thresholds, and the limit is {MAX_LEGS}")
        if self.priors and len(self.priors) != legs:
            raise ValueError(f"prior needs {count_of(legs, 'number')}, or none for even odds")
        if self.priors and (why := incoherence(self.shape.kind, self.priors)):
            raise ValueError(f"in its prior, {why}")
        return self

    @property
    def key(self) -> str:
        """What identifies it: its id, or else its words and its end. Markets' ids are derived from this."""
        return self.id or f"{' '.join(self.text.split())}\n{self.end}"

    @property
    def shape(self) -> Question:
        kind = QuestionKind.THRESHOLDS if self.thresholds else QuestionKind.BINARY
        legs = range(len(self.options or self.thresholds) or 1)
        return Question(
            QuestionKind.ONE_OF if self.options else kind, self.text, legs, self.options, self.thresholds
        )

    @property
    def labels(self) -> list[tuple[str, str]]:
        """Each leg's two outcomes."""
        labels = [*map(option_outcomes, self.options), *map(threshold_outcomes, self.thresholds)]
        return labels or [(self.yes_label or "Yes", self.no_label or "No")]

    def question_id(self, arena: Address, league_id: int, *leg: str) -> bytes:
        """Different in each league, since a CTF condition can be reported only once."""
        return keccak(canonical_json(["sealcast question", arena, league_id, self.key, *leg]))

    def question_ids(self, arena: Address, league_id: int) -> Iterator[bytes]:
        """Any that it may have been asked under: each leg's, and its own from before it had any."""
        for leg in (*self.shape.leg_names, None):
            yield self.question_id(arena, league_id, *filter(None, [leg]))

    def markets(self, oracle: Address, arena: Address, league_id: int, deadline: int) -> list[Market]:
        shape, labels, legs = self.shape, self.labels, []
        priors = self.priors or [points / CERTAIN for points in even_odds(shape.kind, len(labels))]
        for outcomes, prior in zip(labels, priors, strict=True):
            question_id = self.question_id(arena, league_id, *(outcomes[:1] if shape.is_grouped else ()))
            legs.append(
                Market(
                    id=condition_id(oracle, question_id),
                    question=leg_question(self.text, outcomes) if shape.is_grouped else self.text,
                    end=deadline + self.end if self.ends_after_deadline else self.end,
                    outcomes=outcomes,
                    category=self.category.lower(),
                    event=self.event,
                    oracle=oracle,
                    question_id=question_id,
                    rules_hash=text_hash(self.rules),
                    rules=self.rules,
                    price=prior,
                )
            )
        return labelled(legs, shape.kind, self.text)


def read_questions(
    path: Path,
    renames: Mapping[str, str] | None = None,
    *,
    may_be_empty: bool = False,
    is_lenient: bool = False,
) -> tuple[list[OwnQuestion], list[str]]:
    """The questions in the file's order, and notes on what was assumed in reading them."""
    table = _toml_table(path) if path.suffix.lower() == ".toml" else _table(path, renames or {})
    if not (len(table) or may_be_empty):
        raise no_questions(path)
    read = questions_in(table, is_lenient=is_lenient)
    return read, table.notes + _notes(table, read)


def _table(path: Path, renames: Mapping[str, str]) -> Table:
    try:
        return read_table(path, COLUMNS, renames=renames)
    except MissingColumns as error:
        if not (pairs := ",".join(f"{name}=HEADER" for name in error.names if name not in renames)):
            raise
        raise BadInput(
            f'{error}. Name your headers under [league], as columns = "{pairs}", or for `markets`, '
            f"with --columns {pairs}"
        ) from None


def no_questions(path: Path) -> BadInput:
    return BadInput(f"{path} must have 1 to {MAX_QUESTIONS:,} questions, not 0")


def questions_in(table: Table, *, is_lenient: bool = False) -> list[OwnQuestion]:
    """With `is_lenient`, an outcome that cannot be read is its row's `outcome_fault`, and no error."""
    if len(table) > MAX_QUESTIONS:
        raise BadInput(f"{table.source} must have 1 to {MAX_QUESTIONS:,} questions, not {len(table):,}")
    cells: dict[str, Sequence[Any]] = {"question": table.texts("question")}
    cells |= {name: table.texts(name, "") for name in _OPTIONAL_TEXTS}
    table.texts("options", "")  # which refuses text in an unknown encoding
    cells["options"] = table.parse("options", read_options)
    quantities = Quantities(table, "thresholds")
    cells["thresholds"] = table.parse("thresholds", lambda cell: read_thresholds(cell, quantities))
    is_grouped = [bool(a or b) for a, b in zip(cells["options"], cells["thresholds"], strict=True)]
    cells["priors"] = _priors(table, is_grouped)
    cells["known_at"] = [each and int(each.timestamp()) for each in table.optional_times("known_at")]
    cells["clarification"] = [each or "" for each in table.optional_texts("clarification")]
    cells["annulled"] = [
        "" if each.lower() in _NOT_ANNULLED else each for each in table.texts("annulled", "")
    ]
    short_rows = set(table.short_rows)
    cells["is_short"] = [number in short_rows for number in table.row_numbers]

    questions: dict[str, OwnQuestion] = {}
    for index, (end, is_span) in enumerate(_ends(table)):
        row = {name: column[index] for name, column in cells.items()}
        try:
            question = OwnQuestion.model_validate(row | {"end": end, "ends_after_deadline": is_span})
        except ValidationError as error:
            raise table.error(index, describe(error)) from None
        if questions.setdefault(question.key, question) is not question:
            raise table.error(index, f"{shorten(question.id or question.text)!r} is there twice")
    read = _with_outcomes(table, list(questions.values()))
    for index, question in enumerate(read):
        if question.outcome_fault and not is_lenient:
            raise table.error(index, question.outcome_fault)
    return read


def _priors(table: Table, is_grouped: Sequence[bool]) -> list[tuple[float, ...]]:
    """A yes/no question's is read with the rest of its column, which shows whether that is in percent."""
    plain = table.select([index for index, each in enumerate(is_grouped) if not each])
    groups = table.select([index for index, each in enumerate(is_grouped) if each])
    in_percent = table.has("prior") and says_percent(table.columns["prior"].header)
    single = (() if each is None else (float(each),) for each in plain.optional_probabilities("prior"))
    listed = iter(groups.parse("prior", lambda cell: read_priors(cell, in_percent)))
    return [next(listed) if each else next(single) for each in is_grouped]


def _with_outcomes(table: Table, questions: Sequence[OwnQuestion]) -> list[OwnQuestion]:
    quantities, read = Quantities(table, "outcome"), []
    for question, word in zip(questions, table.texts("outcome", ""), strict=True):
        try:
            if question.shape.is_grouped:
                outcomes, number = read_outcome(question.shape, word, quantities)
            else:
                outcomes, number = [status_named(word)], None
        except ValueError as error:
            read.append(question.model_copy(update={"outcome_fault": f"outcome {shorten(word)!r} {error}"}))
            continue
        known = () if MarketStatus.OPEN in outcomes else tuple(outcomes)
        read.append(question.model_copy(update={"outcomes": known, "number": number}))
    return read


def _notes(table: Table, questions: Sequence[OwnQuestion]) -> list[str]:
    notes = []
    for header in table.unread:
        if column := _column_like(header, [column.name for column in COLUMNS if not table.has(column.name)]):
            notes.append(f"the column {shorten(header)!r} is not read; if it holds the {column}, name it so")
    kinds = [header for header in table.unread if any(word in fold(header) for word in _KIND_WORDS)]
    if kinds and not all(question.shape.is_grouped for question in questions):
        notes.append(
            f"the column {shorten(kinds[0])!r} is not read; "
            "a question with no options or thresholds is asked as yes or no"
        )
    if unpriced := sum(not question.priors for question in questions):
        notes.append(f"{count_of(unpriced, 'question')} with no prior will be scored against even odds")
    if any(question.event and question.shape.is_grouped for question in questions):
        notes.append("a question with options or thresholds is an event of its own, so its event is not used")
    return [f"{table.source}: {note}" for note in notes]


def _column_like(header: str, absent: Sequence[str]) -> str | None:
    if (plain := fold(header[:MAX_LABEL])) in ("label", "labels"):  # which is neither of our two
        return None
    hinted = (name for name in absent if any(word in plain for word in _TELLING_WORDS.get(name, ())))
    return next(itertools.chain(difflib.get_close_matches(plain, absent, 1, 0.75), hinted), None)


def _ends(table: Table) -> list[tuple[int, bool]]:
    """Each row's end in seconds, and whether that is a span, such as "7d", rather than a time."""
    ends: dict[int, tuple[int, bool]] = {}
    for index, cell in enumerate(table.texts("end")):
        with contextlib.suppress(ValueError):
            ends[index] = parse_span(cell), True
    if dated := [index for index in range(len(table)) if index not in ends]:
        times = table.select(dated).times("end")
        ends |= {index: (int(time.timestamp()), False) for index, time in zip(dated, times, strict=True)}
    return [ends[index] for index in range(len(table))]


def _toml_table(path: Path) -> Table:
    """Each [[question]] becomes a row, so that both kinds of file follow the same rules."""
    document = read_toml(path)
    check_version(document.pop("version", 1), 1, path)
    rows = next(iter(document.values()), None) if set(document) in ({"question"}, {"questions"}) else None
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise BadInput(f"{path} must hold one [[question]] table for each question, and nothing else")
    names = {fold(alias): column.name for column in COLUMNS for alias in (*column.aliases, column.name)}
    names["text"] = "question"
    cells: dict[str, list[str]] = {column.name: [""] * len(rows) for column in COLUMNS}
    for index, row in enumerate(rows):
        for key, value in row.items():
            name = names.get(fold(key), "")
            is_misplaced_list = isinstance(value, list) and name not in ("options", "thresholds", "prior")
            if not name or is_misplaced_list or isinstance(value, dict):
                known = ", ".join(column.name for column in COLUMNS)
                raise BadInput(f"{path}, question {index + 1}: cannot use {shorten(key)!r}; keys are {known}")
            cells[name][index] = _cell(value)
    columns = {name: Cells(name, each, range(len(rows))) for name, each in cells.items()}
    return Table(str(path), range(1, len(rows) + 1), columns)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps(value, default=str)
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
