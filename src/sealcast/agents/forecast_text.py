"""Probabilities as people write them, in arguments or in a table."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from sealcast.agents.answers import Probability, check_probability, names_a_threshold
from sealcast.agents.forecast import check_count, faults_at, market_place
from sealcast.agents.forecasters.observation import Market
from sealcast.agents.forecasters.question import Question, leg_names, question_place, questions_in
from sealcast.errors import BadInput
from sealcast.protocol.questions import QuestionKind, Threshold, incoherence, threshold_named
from sealcast.support.files import MEGABYTE, read_text
from sealcast.support.text import count_of, printable, shorten
from sealcast.tables import Column, Table, numbers, read_table
from sealcast.tables.answers import option_finder, optional_thresholds
from sealcast.tables.headers import fold, says_percent

COLUMNS = (
    Column("probability", ("prob", "p", "forecast", "prediction", "p_yes", "my_probability")),
    Column("market", ("market_id", "id", "condition_id", "number", "no"), required=False),
    Column("question", ("title",), required=False),
    Column("round", ("round_id",), required=False),
    Column("option", required=False),
    Column("threshold", required=False),
)
SKIP = "skip"
_DATE = r"\d{1,4}/\d\d?/\d{1,4}|(?:\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?)[ -]\d{4}"
# A name may hold commas and equals signs, so a pair ends only after a number or a date.
_PAIR = re.compile(rf"([^=].*?)= *([-+]?[0-9.][0-9.eE+-]* ?%?|skip|{_DATE}) *(?:[,;]|$)")
_AMBIGUOUS = "is ambiguous: is it certain, or 1%? Write 100% or 1.0 for certain, and 1% or 0.01 for the other"


def parse_answers(items: Sequence[str | Mapping[str, str]], markets: Sequence[Market]) -> Sequence[object]:
    """A word for each market or, if any item names options or quantiles, an item for each question.

    Such an item is a dict, or a word like "Home=0.5,Away=50%" or "10%=3,90%=12".
    """
    questions, words = questions_in(markets), [item for item in items if isinstance(item, str)]
    has_pairs = len(words) < len(items) or any("=" in word for word in words)
    skips_groups = len(words) == len(questions) < len(markets) and all(
        len(each.markets) == 1 or word.lower() == SKIP for each, word in zip(questions, words, strict=True)
    )
    if not (has_pairs or skips_groups):
        return parse_probabilities(words, markets)
    if len(items) != len(questions):
        count = count_of(len(questions), "question")
        raise BadInput(f"the round has {count}, but the forecast has {len(items)}: give one answer for each")
    answers = []
    for question, item in zip(questions, items, strict=True):
        with faults_at(question_place(question, markets)):
            answers.append(_answer(question, item))
    return answers


def parse_probabilities(words: Sequence[str], markets: Sequence[Market]) -> Sequence[Probability | None]:
    """0.65, 0,65, 65% or skip, one a word or several in one word with commas between them."""
    cells = [cell for word in words if (cell := word.strip().strip("[],;"))]
    if len(cells) != len(markets):
        cells = _split(" ".join(cells), len(markets))
    check_count(len(cells), len(markets))
    values = []
    for index, (cell, market) in enumerate(zip(cells, markets, strict=True)):
        with faults_at(market_place(index + 1, market)):
            values.append(_probability(cell))
    if (index_ := _ambiguous_one(cells)) is not None:
        raise BadInput(f"{market_place(index_ + 1, markets[index_])}: 1 {_AMBIGUOUS}")
    return values


def read_probabilities(
    path: Path,
    round_id: int,
    markets: Sequence[Market],
    *,
    partial: bool = False,
    renames: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> tuple[Sequence[Probability | None], list[str]]:
    """The probabilities in the round's order, and the assumptions that were made in reading them.

    With `partial`, a market with an empty cell or with no row gets None.
    """
    try:
        table = read_table(path, COLUMNS, renames=renames, encoding=encoding)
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
    values = table.optional_probabilities("probability")
    if None in values and not partial:
        raise table.error(values.index(None), "probability is empty: fill it in, or use --partial")
    if not says_percent(table.columns["probability"].header):
        written = zip(table.texts("probability", ""), values, strict=True)
        if (
            index := _ambiguous_one([SKIP if value is None else cell for cell, value in written])
        ) is not None:
            raise table.error(index, f"probability 1 {_AMBIGUOUS}")
    found = {index: values[row] for index, row in _rows_by_market(table, markets).items()}
    _add_zeros(found, markets)
    for index, market in enumerate(markets):
        if index not in found and not partial:
            place = market_place(index + 1, market)
            raise BadInput(f"{table.source} has no row for {place}: add one, or use --partial")
    return [*map(found.get, range(len(markets)))], table.notes


def _add_zeros(found: dict[int, Decimal | None], markets: Sequence[Market]) -> None:
    """Where a choice's rows add up to 1, the options that have no row are 0."""
    start = 0
    for question in questions_in(markets):
        legs, start = range(start, start + len(question.markets)), start + len(question.markets)
        given = [value for leg in legs if (value := found.get(leg)) is not None]
        if question.kind.is_choice and not incoherence(QuestionKind.ONE_OF, given):
            found |= {leg: Decimal(0) for leg in legs if leg not in found}


def _answer(question: Question, item: str | Mapping[str, str]) -> object:
    if isinstance(item, str) and "=" not in item:
        if item.strip() == "1":
            raise ValueError(f"1 {_AMBIGUOUS}")
        return _probability(item.strip())
    pairs = _pairs(item.strip()) if isinstance(item, str) else list(item.items())
    answer: dict[object, object]
    if question.kind is QuestionKind.THRESHOLDS and not any(
        name[:1].isalpha() or names_a_threshold(name) for name, _ in pairs
    ):
        answer = {_number(level): value for level, value in pairs}
    else:
        answer = {name: _probability(cell) for name, cell in pairs}
    if len(answer) < len(pairs):
        raise ValueError("an option or a level is given twice")
    return answer


def _pairs(word: str) -> list[tuple[str, str]]:
    pairs, start = [], 0
    while start < len(word):
        if not (found := _PAIR.match(word, start)):
            raise ValueError(f"{shorten(word[start:], 30)!r} is not like Home=0.6,Away=0.4 or 10%=3,90%=12")
        pairs.append((found[1].strip(), found[2]))
        start = found.end()
    return pairs


def _probability(cell: str) -> Probability | None:
    return None if cell.lower() == SKIP else check_probability(_number(cell))


def _rows_by_market(table: Table, markets: Sequence[Market]) -> dict[int, int]:
    labels = list(zip(table.texts("market", ""), table.texts("question", ""), strict=True))
    legs = list(zip(table.optional_texts("option"), optional_thresholds(table, "threshold"), strict=True))
    if not any(map(any, labels)) and (not legs or (None, None) in legs):
        try:
            check_count(len(table), len(markets))
        except BadInput as error:
            raise BadInput(f"{table.source}: {error}") from None
        labels = [(str(number), "") for number in range(1, len(table) + 1)]
    questions = [each for each in questions_in(markets) for _ in each.markets]
    names = [({m.id, m.id[2:], str(n)}, fold(printable(m.question))) for n, m in enumerate(markets, 1)]
    titles = [fold(printable(each.title)) for each in questions]
    rows: dict[int, int] = {}
    for row, ((label, question), leg) in enumerate(zip(labels, legs, strict=True)):
        key, as_question, asked = _whole(label.lower()), fold(label), fold(printable(question))
        has_leg = leg != (None, None)
        fits = [
            index
            for index, (ids, text) in enumerate(names)
            if (not label or key in ids or as_question == text) and (not question or asked == text)
        ]
        if has_leg:
            # It may name a whole question. Either way, the option or threshold must be the market's own.
            fits = fits or [index for index, title in enumerate(titles) if title == (asked or as_question)]
            fits = [index for index in fits if _is_leg(markets[index], questions[index], *leg)]
        named = repr(
            shorten(" ".join(str(each) for each in (label, question, *leg) if each not in ("", None)))
        )
        if len(fits) != 1:
            problem = "fits several markets: add a market column with their numbers"
            if not fits:
                problem = "is not a market of this round; `sealcast agent rounds --csv` lists them"
            raise table.error(row, f"{named} {problem}")
        if rows.setdefault(fits[0], row) != row:
            raise table.error(row, f"{named} repeats row {table.row_numbers[rows[fits[0]]]}")
    return rows


def _is_leg(market: Market, question: Question, option: str | None, threshold: Threshold | None) -> bool:
    if option is None:
        return threshold_named(market.outcomes[0]) == threshold
    name = leg_names(question)[question.markets.index(market)]
    return option_finder((name, market.outcomes[0]))(option) is not None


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
    written = [numbers.fraction(cell) for cell in cells if cell.lower() != SKIP]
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
