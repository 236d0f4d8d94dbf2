"""Edits the file of questions for the organiser's pages, and leaves the rest of it as its author wrote it."""

import csv
import io
import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.protocol.questions import QuestionKind, threshold_text
from sealcast.support.files import write_atomically
from sealcast.support.text import encodable, shorten, spreadsheet_text
from sealcast.support.times import parse_span, span_text, time_text
from sealcast.tables import Column, Table, headers, read_table
from sealcast.tables.grid import read_grid
from sealcast.tables.sheets import Sheet
from sealcast.tables.table import Cells
from sealcast.venues.question_file import QuestionFile, Rows
from sealcast.venues.questions import COLUMNS, OwnQuestion, questions_in

KINDS = ("yes-no", "choice", "number", "date")
_FIELDS = ("question", "end", "options", "thresholds", "prior", "rules", "category")
_LONGEST_FIELD = 20_000
_ROW = re.compile(r"^.*?, row \d+: ", re.DOTALL)


class QuestionRefused(BadInput):
    """`field` is the one of `NewQuestion` that is at fault, or empty if no single one is."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class NewQuestion:
    """As it was typed. Each field is read as the file's cell of that name would be."""

    kind: str
    question: str
    end: str
    options: str = ""
    thresholds: str = ""
    prior: str = ""
    rules: str = ""
    category: str = ""

    def read(self) -> OwnQuestion:
        """Raises `QuestionRefused`. A field that its kind does not use is passed over."""
        if self.kind not in KINDS:
            raise QuestionRefused(f"a question is of one of these kinds: {', '.join(KINDS)}")
        typed = {name: encodable(getattr(self, name)).replace("\r\n", "\n").strip() for name in _FIELDS}
        if long := next((name for name, text in typed.items() if len(text) > _LONGEST_FIELD), None):
            raise QuestionRefused(f"{long} is too long", long)
        typed["question"] = " ".join(typed["question"].split())
        listed = {"choice": "options", "number": "thresholds", "date": "thresholds"}.get(self.kind)
        for name in ("options", "thresholds"):
            typed[name] = _one_a_line(typed[name]) if name == listed else ""
        typed["prior"] = _one_a_line(typed["prior"])
        try:
            columns = {name: Cells(name, [text], [0]) for name, text in typed.items()}
            [row] = questions_in(Table("the question", [1], columns))
        except BadInput as error:
            words = _ROW.sub("", str(error))
            field = next((name for name in _FIELDS if words.removeprefix("in its ").startswith(name)), listed)
            raise QuestionRefused(words, field or "") from None
        if kind_of(row.shape.kind, row.shape.is_dated) != self.kind:
            wanted = {
                "choice": "a choice needs two or more options",
                "number": "a number needs one or more thresholds, such as 10, 20, 50",
                "date": "a date needs one or more days as its thresholds, such as 2027-03-31",
            }
            raise QuestionRefused(wanted[self.kind], listed or "")
        return row


def kind_of(kind: QuestionKind, is_dated: bool) -> str:
    """Its name among `KINDS`."""
    if kind is QuestionKind.THRESHOLDS:
        return "date" if is_dated else "number"
    return "choice" if kind.is_choice else "yes-no"


class QuestionStore(QuestionFile):
    def __init__(self, path: Path, renames: Mapping[str, str] | None = None) -> None:
        super().__init__(path, renames)
        self._editing = threading.Lock()

    @contextmanager
    def editing(self) -> Iterator["Draft"]:
        """The file is replaced when the block ends, unless it raises."""
        with self._editing:
            draft = Draft(self.path, self._renames, self.at_rest())
            yield draft
            content = draft.content()
            if self.as_it_stands().questions != draft.before.questions:
                raise BadInput(f"somebody saved {self.path.name} just now, so nothing was changed: try again")
            self.believe(content)
            write_atomically(self.path, content)


class Draft:
    """One change to the file. A row is named by its place in `before`, and `after` shows the result."""

    def __init__(self, path: Path, renames: Mapping[str, str] | None, before: Rows) -> None:
        self.before = self.after = before
        self._path, self._columns = path, headers.renamed(str(path), COLUMNS, renames or {})
        self._grid, self._separator, self._header = list[list[str]](), "", list[str]()
        if path.suffix.lower() != ".toml":
            self._numbers = read_table(path, self._columns, read_sheets=self._keep_grid).row_numbers
        if not self._separator:
            raise BadInput(
                f"only a CSV file can be edited from here: edit {path.name} itself, or save it as CSV"
            )

    def add(self, row: OwnQuestion) -> None:
        self._grid.append([])
        self._write(self._grid[-1], _cells_of(row))
        self._read_again(len(self.before.questions))
        if self.after.questions[len(self.before.questions) :] != [row]:
            raise QuestionRefused(f"{self._path.name} writes its numbers in another way: add this row there")

    def change(self, at: int, **cells: str) -> None:
        self._write(self._grid[self._numbers[at] - 1], cells)
        self._read_again(at)
        if "outcome" in cells and (fault := self.after.questions[at].outcome_fault):
            raise BadInput(fault)

    def remove(self, at: int) -> None:
        del self._grid[self._numbers[at] - 1]
        self._read_again(at, is_gone=True)

    def content(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator).writerows(self._grid)
        # Without the mark, Excel takes other letters for those of its own encoding.
        return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")

    def _keep_grid(self, source: str, sheets: Sequence[Sheet], columns: Sequence[Column]) -> Table:
        table = read_grid(source, sheets, columns)
        for sheet in (each for each in sheets if each.separator):
            try:
                grid = list(sheet.rows())
            except BadInput:  # It does not split at this separator.
                continue
            found = (row for row in grid if not headers.missing(list(headers.locate(row, columns)), columns))
            if header := next(found, None):
                self._grid, self._separator, self._header = grid, sheet.separator, header
                break
        return table

    def _write(self, row: list[str], cells: Mapping[str, str]) -> None:
        places = headers.choose(str(self._path), self._header, self._columns)
        for name in cells:
            if cells[name] and name not in places:
                places[name] = len(self._header)
                self._header.append(name)
        for each in (row, *(self._grid[number - 1] for number in self._numbers)):
            each += [""] * (len(self._header) - len(each))
        for name in cells.keys() & places.keys():
            row[places[name]] = spreadsheet_text(cells[name])

    def _read_again(self, at: int, *, is_gone: bool = False) -> None:
        """One cell can change how its whole column is read, so every other row must come out as it was."""
        sheet = Sheet(str(self._path), lambda: iter(self._grid), self._separator)
        try:
            rows = questions_in(read_grid(str(self._path), [sheet], self._columns), is_lenient=True)
        except BadInput as error:
            raise BadInput(_ROW.sub("", str(error))) from None
        old = self.before.questions
        for was, now in zip(old[:at] + old[at + 1 :], rows[:at] + rows[at + (not is_gone) :], strict=False):
            if was.model_copy(update={"is_short": now.is_short}) != now:
                raise BadInput(f"that would change how {self._path.name} reads {shorten(was.text)!r}")
        self.after = Rows(rows, is_last_cut=False)


def _one_a_line(typed: str) -> str:
    lines = [line.strip() for line in typed.split("\n") if line.strip()]
    return _joined(lines) if len(lines) > 1 else typed


def _joined(items: Sequence[str]) -> str:
    is_plain = not any("|" in each or each.startswith(("[", "(")) for each in items)
    return "|".join(items) if is_plain else json.dumps(items, ensure_ascii=False)


def _span(seconds: int) -> str:
    return span_text(seconds) if parse_span(span_text(seconds)) == seconds else f"{seconds}s"


def _cells_of(row: OwnQuestion) -> dict[str, str]:
    """In spellings that read the same in any column."""
    return {
        "id": row.id,
        "question": row.text,
        "end": _span(row.end) if row.ends_after_deadline else time_text(row.end),
        "options": _joined(row.options),
        "thresholds": _joined([threshold_text(each) for each in row.thresholds]),
        "prior": _joined([f"{Decimal(repr(each)).scaleb(2):f}%" for each in row.priors]),
        "rules": row.rules,
        "category": row.category,
    }
