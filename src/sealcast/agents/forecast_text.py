"""Probabilities as people write them, in arguments or in a table."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from sealcast.agents.forecast import check_count, check_probability, market_place
from sealcast.agents.forecasters.observation import Market
from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE, read_text
from sealcast.support.text import printable, shorten
from sealcast.tables import Column, Table, numbers, read_table
from sealcast.tables.headers import fold, says_percent

COLUMNS = (
    Column("probability", ("prob", "p", "forecast", "prediction", "p_yes", "my_probability")),
    Column("market", ("market_id", "id", "condition_id", "number", "no"), required=False),
    Column("question", ("title",), required=False),
    Column("round", ("round_id",), required=False),
)
_AMBIGUOUS = "is ambiguous: is it certain, or 1%? Write 100% or 1.0 for certain, and 1% or 0.01 for the other"


def parse_probabilities(words: Sequence[str], markets: Sequence[Market]) -> Sequence[float | Decimal]:
    """0.65, 0,65 or 65%, one a word or several in one word with commas between them."""
    cells = [cell for word in words if (cell := word.strip().strip("[],;"))]
    if len(cells) != len(markets):
        cells = _split(" ".join(cells), len(markets))
    check_count(len(cells), len(markets))
    values = []
    for index, (cell, market) in enumerate(zip(cells, markets, strict=True)):
        try:
            values.append(check_probability(_number(cell)))
        except ValueError as error:
            raise BadInput(f"{market_place(index + 1, market)}: {error}") from None
    if (index_ := _ambiguous_one(cells)) is not None:
        raise BadInput(f"{market_place(index_ + 1, markets[index_])}: 1 {_AMBIGUOUS}")
    return values


def read_probabilities(
    path: Path, round_id: int, markets: Sequence[Market]
) -> tuple[Sequence[float | Decimal], list[str]]:
    """The probabilities in the round's order, and the assumptions that were made in reading them."""
    try:
        table = read_table(path, COLUMNS)
    except BadInput:
        if (text := _bare_list(path)) is None:
            raise
        try:
            return parse_probabilities(text.splitlines(), markets), []
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
    if table.has("round"):
        rows = [i for i, cell in enumerate(table.texts("round", "")) if _whole(cell) in (str(round_id), "")]
        if not rows and len(table):
            raise BadInput(f"{path} has no row for round {round_id}, which is the one being entered")
        table = table.select(rows)
    values = table.probabilities("probability")
    if not says_percent(table.columns["probability"].header):
        cells = table.texts("probability")
        if (index := _ambiguous_one(cells)) is not None:
            raise table.error(index, f"probability 1 {_AMBIGUOUS}")
    return [values[row] for row in _rows_in_order(table, markets)], table.notes


def _rows_in_order(table: Table, markets: Sequence[Market]) -> list[int]:
    labels = list(zip(table.texts("market", ""), table.texts("question", ""), strict=True))
    if not any(market or question for market, question in labels):
        try:
            check_count(len(table), len(markets))
        except BadInput as error:
            raise BadInput(f"{table.source}: {error}") from None
        return list(range(len(table)))
    names = [({m.id, m.id[2:], str(n)}, fold(printable(m.question))) for n, m in enumerate(markets, 1)]
    rows: dict[int, int] = {}
    for row, (label, question) in enumerate(labels):
        key, as_question, asked = _whole(label.lower()), fold(label), fold(printable(question))
        fits = [
            index
            for index, (ids, text) in enumerate(names)
            if (not label or key in ids or as_question == text) and (not question or asked == text)
        ]
        named = repr(shorten(" ".join(filter(None, (label, question)))))
        if len(fits) != 1:
            problem = "fits several markets: add a market column with their numbers"
            raise table.error(row, f"{named} {problem if fits else 'is not a market of this round'}")
        if rows.setdefault(fits[0], row) != row:
            raise table.error(row, f"{named} repeats row {table.row_numbers[rows[fits[0]]]}")
    for index, market in enumerate(markets):
        if index not in rows:
            raise BadInput(f"{table.source} has no row for {market_place(index + 1, market)}: add one")
    return [rows[index] for index in range(len(markets))]


def _number(cell: str) -> Decimal:
    if cell.lower().lstrip("+-") == "nan":
        return Decimal("NaN")
    try:
        number, in_hundredths = numbers.fraction(cell)
    except ValueError:
        raise ValueError(f"{shorten(cell, 30)!r} is not a number; write it as 0.65 or 65%") from None
    return number.scaleb(-2) if in_hundredths else number


def _split(text: str, count: int) -> list[str]:
    """Commas separate values, except in a word like 0,65, where the comma is a decimal point."""
    words = re.sub(r"\s+%", "%", text).replace(";", " ").split()
    if len(words) == count:
        return [word.strip(",") for word in words]
    parts = ([word] if re.fullmatch(r"0,\d+", word) else word.split(",") for word in words)
    return [cell for cells in parts for cell in cells if cell]


def _ambiguous_one(cells: Sequence[str]) -> int | None:
    """Finds a bare 1 that could mean 1%. Among fractions with no percentage, it clearly means 100%."""
    if "1" not in cells:
        return None
    written = [numbers.fraction(cell) for cell in cells]
    has_fraction = any(0 < number < 1 and not marked for number, marked in written)
    has_percent = any(marked or number > 1 for number, marked in written)
    return None if has_fraction and not has_percent else cells.index("1")


def _bare_list(path: Path) -> str | None:
    try:
        text = read_text(path, MEGABYTE // 64)
    except BadInput:
        return None
    return text if not text.strip("0123456789.,;%[]eE+- \t\r\n") and text.strip() else None


def _whole(cell: str) -> str:
    return cell.removeprefix("#").removesuffix(".0")
