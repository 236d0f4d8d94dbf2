"""An operator's own questions, from a table or a TOML file."""

import contextlib
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from sealcast.contracts.resolver import condition_id
from sealcast.errors import BadInput
from sealcast.protocol.attestation import canonical_json
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import Market, MarketStatus
from sealcast.support.files import check_version, read_toml
from sealcast.support.models import Model, describe
from sealcast.support.text import shorten
from sealcast.support.times import parse_span
from sealcast.tables import YES_NO, Column, Table, read_table
from sealcast.tables.headers import fold
from sealcast.tables.table import Cells
from sealcast.venues.polymarket.listing import MAX_LABEL, MAX_QUESTION, MAX_RULES

MAX_QUESTIONS = 20_000
OUTCOME_WORDS = {
    **{word: MarketStatus.YES if is_yes else MarketStatus.NO for word, is_yes in YES_NO.items()},
    **dict.fromkeys(("void", "split", "cancelled", "canceled"), MarketStatus.SPLIT),
    **dict.fromkeys(("", "-", "?", "open", "pending", "n/a", "na", "nan", "null", "none"), MarketStatus.OPEN),
}
_COLUMNS = (
    Column("question", ("title",)),
    Column("prior", ("baseline", "probability", "price", "market_price")),
    Column("end", ("end_date", "ends", "resolution_date")),
    Column("id", ("question_id",), required=False),
    Column("outcome", ("result", "resolution", "answer"), required=False),
    Column("rules", ("resolution_criteria", "description"), required=False),
    *(Column(name, required=False) for name in ("category", "event", "yes_label", "no_label")),
)
_OPTIONAL_TEXTS = ("id", "rules", "category", "event", "yes_label", "no_label")
_LONGEST = {"text": MAX_QUESTION, "rules": MAX_RULES}


class Question(Model):
    """One row of the file. It becomes a market only in a league, which gives it an id, and in a round."""

    text: str = Field(validation_alias="question")
    prior: float
    end: int
    ends_after_deadline: bool = False  # `end` is then a span from the commit deadline
    outcome: MarketStatus = MarketStatus.OPEN
    id: str = ""
    rules: str = ""
    category: str = ""
    event: str = ""
    yes_label: str = ""
    no_label: str = ""

    @field_validator("text", *_OPTIONAL_TEXTS)
    @classmethod
    def _check_length(cls, text: str, field: ValidationInfo) -> str:
        text = text.replace("\r\n", "\n")
        if len(text) > (longest := _LONGEST.get(field.field_name or "", MAX_LABEL)):
            raise ValueError(f"is longer than the limit of {longest:,} characters")
        return text

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        yes, no = self.yes_label, self.no_label
        if (yes or no) and not (yes and no and yes != no):
            raise ValueError("give two different labels, yes_label and no_label, or neither")
        return self

    @property
    def key(self) -> str:
        """What identifies it: its id, or else its words and its end. Markets' ids are derived from this."""
        return self.id or f"{' '.join(self.text.split())}\n{self.end}"

    @property
    def labels(self) -> tuple[str, str]:
        return self.yes_label or "Yes", self.no_label or "No"

    def question_id(self, arena: Address, league_id: int) -> bytes:
        """Different in each league, since a CTF condition can be reported only once."""
        return keccak(canonical_json(["sealcast question", arena, league_id, self.key]))

    def market(self, oracle: Address, arena: Address, league_id: int, deadline: int) -> Market:
        question_id = self.question_id(arena, league_id)
        return Market(
            id=condition_id(oracle, question_id),
            question=self.text,
            end=deadline + self.end if self.ends_after_deadline else self.end,
            outcomes=self.labels,
            category=self.category.lower(),
            event=self.event,
            oracle=oracle,
            question_id=question_id,
            rules_hash=text_hash(self.rules),
            rules=self.rules,
            price=self.prior,
        )


def read_questions(path: Path) -> tuple[list[Question], list[str]]:
    """The questions in the file's order, and notes on what was assumed in reading them."""
    table = _toml_table(path) if path.suffix.lower() == ".toml" else read_table(path, _COLUMNS)
    if not 0 < len(table) <= MAX_QUESTIONS:
        raise BadInput(f"{path} must have 1 to {MAX_QUESTIONS:,} questions, not {len(table):,}")
    texts = {"question": table.texts("question")}
    texts |= {name: table.texts(name, "") for name in _OPTIONAL_TEXTS}
    priors, outcomes = table.probabilities("prior"), table.keywords("outcome", OUTCOME_WORDS)

    questions: dict[str, Question] = {}
    for index, (end, is_span) in enumerate(_ends(table)):
        row = {name: column[index] for name, column in texts.items()}
        values = {"prior": float(priors[index]), "outcome": outcomes[index]}
        try:
            question = Question.model_validate(row | values | {"end": end, "ends_after_deadline": is_span})
        except ValidationError as error:
            raise table.error(index, describe(error)) from None
        if questions.setdefault(question.key, question) is not question:
            raise table.error(index, f"{shorten(question.id or question.text)!r} is there twice")
    return list(questions.values()), table.notes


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
    names = {fold(alias): column.name for column in _COLUMNS for alias in (*column.aliases, column.name)}
    names["text"] = "question"
    cells: dict[str, list[str]] = {column.name: [""] * len(rows) for column in _COLUMNS}
    for index, row in enumerate(rows):
        for key, value in row.items():
            if fold(key) not in names or isinstance(value, list | dict):
                known = ", ".join(column.name for column in _COLUMNS)
                raise BadInput(f"{path}, question {index + 1}: cannot use {shorten(key)!r}; keys are {known}")
            cells[names[fold(key)]][index] = _cell(value)
    columns = {name: Cells(name, each, range(len(rows))) for name, each in cells.items()}
    return Table(str(path), range(1, len(rows) + 1), columns)


def _cell(value: Any) -> str:
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
