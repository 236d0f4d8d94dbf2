"""Reads the Polymarket rows of ForecastBench's question, resolution and forecast sets, as published."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import CERTAIN, Market
from sealcast.support.files import MEGABYTE, read_json
from sealcast.support.text import encodable, shorten
from sealcast.support.times import DAY, parse_iso_time
from sealcast.venues.past import LeftOut, PastMarket, PastRound

MAX_SET_BYTES = 256 * MEGABYTE
MAX_QUESTION = 500

_KINDS = ("questions", "resolutions", "forecasts")
_CONDITION_ID = re.compile(r"0x[0-9a-f]{64}")
_SET_KEYS = re.compile(rb'"(forecast_due_date|question[_-]set|questions|resolutions)"\s*:')


@dataclass(frozen=True)
class PublishedSet:
    path: Path
    kind: str  # the key that holds its rows
    due: int
    name: str  # of the question set that it is, or belongs to
    author: str
    rows: list[tuple[str, dict[str, Any]]]  # Polymarket's rows, each with its place in the file for errors
    other_rows: int


def looks_like_set(path: Path) -> bool:
    """Looks only at the file's ends, so that a truncated set is reported as broken and not skipped."""
    try:
        with path.open("rb") as file:
            ends = file.read(4096)
            file.seek(max(0, path.stat().st_size - 4096))
            ends += file.read()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    text = ends.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return text.startswith(b"{") and bool(_SET_KEYS.search(text))


def read_set(path: Path) -> PublishedSet:
    document = read_json(path, MAX_SET_BYTES)
    fields = document if isinstance(document, dict) else {}
    kind = next((kind for kind in _KINDS if isinstance(fields.get(kind), list)), None)
    if kind is None:
        raise BadInput(
            f"{path} is not a ForecastBench set: it has no list of {', '.join(_KINDS[:2])} or forecasts"
        )
    rows = []
    for number, row in enumerate(fields[kind], 1):
        place = f"{path}, {kind.removesuffix('s')} {number}"
        if not isinstance(row, dict) or "id" not in row or "source" not in row:
            raise BadInput(f"{place} has no id or no source")
        if str(row["source"]).strip().lower() == "polymarket":
            rows.append((place, row))
    return PublishedSet(
        path=path,
        kind=kind,
        due=_day(_time(fields.get("forecast_due_date"), f"{path}: forecast_due_date")),
        name=_text(fields.get("question_set") or fields.get("question-set")),
        author=_text(fields.get("model") or fields.get("organization") or path.stem),
        rows=rows,
        other_rows=len(fields[kind]) - len(rows),
    )


def rounds_of(sets: list[PublishedSet], left_out: LeftOut) -> list[PastRound]:
    """One round for each question set that has a usable question, oldest first."""
    questions, resolutions, forecasts = (
        _once_each([s for s in sets if s.kind == k], left_out) for k in _KINDS
    )
    resolutions_by_date = {resolved.due: resolved for resolved in resolutions}
    unpaired = {found.path: found for found in resolutions + forecasts}
    rounds = []
    for asked in sorted(questions, key=lambda found: (found.due, found.name)):
        if (resolved := resolutions_by_date.get(asked.due)) is None:
            left_out.files.append((str(asked.path), "no resolution set has its date"))
            continue
        unpaired.pop(resolved.path, None)
        left_out.counts["questions from other sources than Polymarket"] += asked.other_rows
        if not (markets := dict(_usable_markets(asked, resolved, left_out))):
            left_out.files.append((str(asked.path), "none of its Polymarket questions is usable"))
            continue
        for answered in forecasts:
            if answered.due == asked.due and answered.name in ("", asked.name):
                unpaired.pop(answered.path, None)
                _add_answers(markets, answered, left_out)
        rounds.append(PastRound(asked.name or asked.path.name, asked.due, list(markets.values())))
    left_out.files += [(str(path), "its question set is missing or unusable") for path in unpaired]
    return rounds


def _once_each(sets: list[PublishedSet], left_out: LeftOut) -> list[PublishedSet]:
    """Drops repeated sets. The fullest copy is kept, since sets are republished as markets resolve."""
    kept: dict[object, PublishedSet] = {}
    for found in sorted(
        sets, key=lambda s: (-sum(row.get("resolved") is True for _, row in s.rows), -len(s.rows))
    ):
        people = frozenset(_text(row.get("user_id")) for _, row in found.rows)
        identity = {
            "questions": found.name,
            "resolutions": "",
            "forecasts": (found.name, found.author, people),
        }
        first = kept.setdefault((found.due, identity[found.kind]), found)
        if first is not found:
            same = [row for _, row in first.rows] == [row for _, row in found.rows]
            reason = "the same set as" if same else "another version of the set read from"
            left_out.files.append((str(found.path), f"{reason} {first.path}"))
    return list(kept.values())


def _usable_markets(
    asked: PublishedSet, resolved: PublishedSet, left_out: LeftOut
) -> Iterator[tuple[str, PastMarket]]:
    results = {_id_of(row): (place, row) for place, row in resolved.rows}
    seen = set()
    for place, row in asked.rows:
        market_id = _id_of(row)
        if not _CONDITION_ID.fullmatch(market_id):
            left_out.counts["questions that are not one market with a condition id"] += 1
            continue
        price = _probability(row.get("freeze_datetime_value"), f"{place}: the price")
        outcome = (
            _outcome(*results[market_id], asked.due) if market_id in results else "have no resolution row"
        )
        if market_id in seen:
            left_out.counts["questions that repeat within their set"] += 1
        elif price is None:
            left_out.counts["questions that have no price"] += 1
        elif isinstance(outcome, str):
            left_out.counts[f"questions that {outcome}"] += 1
        else:
            frozen = row.get("freeze_datetime")
            priced_at = _time(frozen, f"{place}: freeze_datetime") if frozen else asked.due
            yield market_id, PastMarket(_market(market_id, row, price), outcome, priced_at)
        seen.add(market_id)


def _market(market_id: str, row: dict[str, Any], price: Decimal) -> Market:
    rules = _text(row.get("background"))
    try:
        end = _time(row.get("market_info_close_datetime"), "the close")
    except BadInput:
        end = 0  # often "N/A", and a replay gives each market a new end anyway
    return Market(
        id=bytes.fromhex(market_id[2:]),
        question=shorten(_text(row.get("question")), MAX_QUESTION),
        end=end,
        event=market_id,
        rules_hash=text_hash(rules),
        rules=rules,
        price=to_basis_points(price) / CERTAIN,
    )


def _outcome(place: str, row: dict[str, Any], due: int) -> bool | str:
    """Whether it happened, or why it cannot be scored."""
    if not isinstance(row.get("resolved"), bool):
        raise BadInput(f"{place}: resolved must be true or false")
    if not row["resolved"]:
        return "are unresolved"
    value = _probability(row.get("resolved_to"), f"{place}: resolved_to")
    if value not in (0, 1):
        return "resolved to neither YES nor NO"
    if _time(row.get("resolution_date"), f"{place}: resolution_date") < due:
        return "resolved before their set was due"
    return value == 1


def _add_answers(markets: dict[str, PastMarket], answered: PublishedSet, left_out: LeftOut) -> None:
    for place, row in answered.rows:
        forecast = _probability(row.get("forecast"), f"{place}: the forecast")
        forecaster = _text(row.get("user_id")) or answered.author
        if forecast is None or (market := markets.get(_id_of(row))) is None:
            left_out.counts["forecasts that are blank or for a question left out"] += 1
        elif market.answers.setdefault(forecaster, float(forecast)) != float(forecast):
            raise BadInput(f"{place}: {shorten(forecaster)} already has another forecast for this question")


def _id_of(row: dict[str, Any]) -> str:
    return str(row["id"]).strip().lower()


def _text(value: object) -> str:
    return "" if value is None else encodable(str(value)).strip()


def _probability(value: object, what: str) -> Decimal | None:
    if (text := _text(value)).lower() in ("", "n/a", "nan"):
        return None
    try:
        if 0 <= (number := Decimal(text)) <= 1:
            return number
    except InvalidOperation:
        pass
    raise BadInput(f"{what} is {shorten(text)}, not a number from 0 to 1")


def _time(value: object, what: str) -> int:
    try:
        return int(parse_iso_time(_text(value)))
    except ValueError:
        raise BadInput(
            f"{what} is {shorten(_text(value)) or 'missing'}, not a date like 2026-03-01"
        ) from None


def _day(time: int) -> int:
    return time - time % DAY
