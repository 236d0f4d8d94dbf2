"""Reads ForecastBench's question, resolution and forecast sets, as published."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple

from sealcast.errors import BadInput
from sealcast.protocol.primitives import keccak
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.signing import text_hash
from sealcast.protocol.types import CERTAIN, Market
from sealcast.support.files import MEGABYTE, read_json
from sealcast.support.text import encodable, shorten
from sealcast.support.times import DAY, parse_iso_time, time_text
from sealcast.venues.past import HUMAN, LeftOut, PastMarket, PastRound

MAX_SET_BYTES = 256 * MEGABYTE
MAX_QUESTION = 500

_MARKETS = frozenset({"polymarket", "manifold", "metaculus", "infer"})
# These have no price. Each is asked at several horizons, and its frozen value is that of its series.
_DATASETS = frozenset({"acled", "dbnomics", "fred", "wikipedia", "yfinance"})
SOURCES = {"polymarket": frozenset({"polymarket"}), "markets": _MARKETS, "all": _MARKETS | _DATASETS}

# A question's source and id, and for a dataset question the day of its horizon.
_Key = tuple[str, str, int | None]

_KINDS = ("questions", "resolutions", "forecasts")
_CONDITION_ID = re.compile(r"0x[0-9a-f]{64}")
_OTHERS = {"polymarket": "other sources than Polymarket", "markets": "sources that are not markets"}
_SET_KEYS = re.compile(rb'"(forecast_due_date|question[_-]set|questions|resolutions)"\s*:')


@dataclass(frozen=True)
class PublishedSet:
    path: Path
    kind: str  # the key that holds its rows
    due: int
    name: str  # of the question set that it is, or belongs to
    author: str
    # Those of the chosen sources, each with its place in the file for errors.
    rows: list[tuple[str, dict[str, Any]]]
    other_rows: int


class Asked(NamedTuple):
    """One forecast that a question set wants, under the names that a submission gives it."""

    id: object
    source: str
    resolution_date: str | None
    market: Market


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


def read_set(path: Path, sources: str = "polymarket") -> PublishedSet:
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
        if _source_of(row) in SOURCES[sources]:
            rows.append((place, row))
    name = _text(fields.get("question_set") or fields.get("question-set"))
    # A submission has no date of its own, but a question set's name begins with it.
    due = fields.get("forecast_due_date") or (name[:10] if kind == "forecasts" else None)
    return PublishedSet(
        path=path,
        kind=kind,
        due=_day(_time(due, f"{path}: forecast_due_date")),
        name=name,
        author=_text(fields.get("model") or fields.get("organization") or path.stem),
        rows=rows,
        other_rows=len(fields[kind]) - len(rows),
    )


def rounds_of(sets: list[PublishedSet], left_out: LeftOut, sources: str = "polymarket") -> list[PastRound]:
    """For each question set, oldest first: a round of its market questions, and one for each horizon."""
    questions, resolutions, forecasts = (
        _once_each([s for s in sets if s.kind == k], left_out) for k in _KINDS
    )
    resolutions_by_date = {resolved.due: resolved for resolved in resolutions}
    unpaired = {found.path: found for found in resolutions + forecasts}
    rounds: list[PastRound] = []
    for asked in sorted(questions, key=lambda found: (found.due, found.name)):
        if (resolved := resolutions_by_date.get(asked.due)) is None:
            left_out.files.append((str(asked.path), "no resolution set has its date"))
            continue
        unpaired.pop(resolved.path, None)
        left_out.counts[f"questions from {_OTHERS.get(sources, 'unknown sources')}"] += asked.other_rows
        if not (markets := dict(_usable_markets(asked, resolved, left_out))):
            which = "Polymarket " if sources == "polymarket" else ""
            left_out.files.append((str(asked.path), f"none of its {which}questions is usable"))
            continue
        models: dict[str, str] = {}
        for answered in forecasts:
            if answered.due == asked.due and answered.name in ("", asked.name):
                unpaired.pop(answered.path, None)
                models |= _add_answers(markets, answered, left_out)
        rounds += _by_horizon(asked, markets, models)
    left_out.files += [(str(path), "its question set is missing or unusable") for path in unpaired]
    return rounds


def forecasts_wanted(questions: PublishedSet) -> Iterator[Asked]:
    """One for each market, and one for each horizon of a dataset question. Pairs are passed over."""
    for place, row in questions.rows:
        if isinstance(row["id"], list):
            continue
        horizons: list[int | None] = [None]
        if _source_of(row) in _DATASETS:
            if not isinstance(dates := row.get("resolution_dates"), list):
                raise BadInput(f"{place} has no list of resolution_dates")
            horizons = [_day(_time(date, f"{place}: a resolution date")) for date in dates]
        for horizon in horizons:
            market = _market(row, _price(place, row), questions.due, horizon)
            yield Asked(row["id"], row["source"], _date_text(horizon) if horizon else None, market)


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


def _by_horizon(
    asked: PublishedSet, markets: dict[_Key, PastMarket], models: dict[str, str]
) -> Iterator[PastRound]:
    horizons = defaultdict[int, list[PastMarket]](list)
    for (*_, horizon), past in markets.items():
        horizons[horizon or 0].append(past)
    for horizon, asked_then in sorted(horizons.items()):
        name = (asked.name or asked.path.name) + (f", datasets at {_date_text(horizon)}" if horizon else "")
        entrants = {author: models[author] for past in asked_then for author in past.answers}
        yield PastRound(name, asked.due, asked_then, not horizon, entrants)


def _usable_markets(
    asked: PublishedSet, resolved: PublishedSet, left_out: LeftOut
) -> Iterator[tuple[_Key, PastMarket]]:
    results = defaultdict[tuple[str, str], dict[int | None, tuple[str, dict[str, Any]]]](dict)
    for place, row in resolved.rows:
        source, name, horizon = _key_of(place, row)
        results[source, name][horizon] = place, row
    seen = set()
    for place, row in asked.rows:
        source, name = _source_of(row), _id_of(row)
        if isinstance(row["id"], list) or (source == "polymarket" and not _CONDITION_ID.fullmatch(name)):
            what = "one market with a condition id" if source == "polymarket" else "one question, but a pair"
            left_out.counts[f"questions that are not {what}"] += 1
            continue
        price = _price(place, row)
        known = results.get((source, name), {})
        if (source, name) in seen:
            left_out.counts["questions that repeat within their set"] += 1
        elif price is None:
            left_out.counts["questions that have no price"] += 1
        elif not known:
            left_out.counts["questions that have no resolution row"] += 1
        else:
            if source in _DATASETS and isinstance(listed := row.get("resolution_dates"), list):
                left_out.counts["horizons that have no resolution row"] += max(0, len(listed) - len(known))
            frozen = row.get("freeze_datetime")
            for horizon, (result_place, result) in known.items():
                if isinstance(outcome := _outcome(result_place, result, asked.due), str):
                    left_out.counts[f"questions that {outcome}"] += 1
                    continue
                priced_at = _time(frozen, f"{place}: freeze_datetime") if frozen else asked.due
                resolved_at = _time(result["resolution_date"], result_place)
                market = _market(row, price, asked.due, horizon)
                real_id = market.event + (f"@{_date_text(horizon)}" if horizon else "")
                yield (
                    (source, name, horizon),
                    PastMarket(market, outcome, priced_at, resolved_at, source_id=real_id),
                )
        seen.add((source, name))


def _price(place: str, row: dict[str, Any]) -> Decimal | None:
    if _source_of(row) in _DATASETS:
        return Decimal("0.5")
    return _probability(row.get("freeze_datetime_value"), f"{place}: the price")


def _market(row: dict[str, Any], price: Decimal | None, due: int, horizon: int | None) -> Market:
    source, name, question = _source_of(row), _id_of(row), _text(row.get("question"))
    event = name if source == "polymarket" else shorten(f"{source}:{name}", MAX_QUESTION)
    if horizon:
        question = question.replace("{resolution_date}", _date_text(horizon))
        question = question.replace("{forecast_due_date}", _date_text(due))
    rules = _text(row.get("background")) if source == "polymarket" else _rules(row)
    try:
        end = horizon or _time(row.get("market_info_close_datetime"), "the close")
    except BadInput:
        end = 0  # often "N/A"
    return Market(
        id=bytes.fromhex(name[2:])
        if source == "polymarket" and _CONDITION_ID.fullmatch(name)
        else keccak(f"{source} {name} {horizon}".encode()),
        question=shorten(question, MAX_QUESTION),
        end=end,
        category=source,
        event=event,
        rules_hash=text_hash(rules),
        rules=rules,
        price=None if price is None else to_basis_points(price) / CERTAIN,
    )


def _rules(row: dict[str, Any]) -> str:
    texts = [
        _text(row.get(key))
        for key in ("background", "resolution_criteria", "market_info_resolution_criteria")
    ]
    if _source_of(row) in _DATASETS:
        texts += [
            _text(row.get(key)) for key in ("freeze_datetime_value_explanation", "freeze_datetime_value")
        ]
    return "\n\n".join(text for text in texts if text not in ("", "N/A"))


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


def _add_answers(
    markets: dict[_Key, PastMarket], answered: PublishedSet, left_out: LeftOut
) -> dict[str, str]:
    """Returns each forecaster's model. Only people have a `user_id`."""
    models = {}
    for place, row in answered.rows:
        forecast = _probability(row.get("forecast"), f"{place}: the forecast")
        person = _text(row.get("user_id"))
        forecaster = person or answered.author
        models[forecaster] = HUMAN if person else answered.author
        if row.get("imputed") is True:  # ForecastBench's processed sets fill in what a forecaster left out
            left_out.counts["forecasts that ForecastBench imputed"] += 1
        elif forecast is None or (market := markets.get(_key_of(place, row))) is None:
            left_out.counts["forecasts that are blank or for a question left out"] += 1
        elif market.answers.setdefault(forecaster, float(forecast)) != float(forecast):
            raise BadInput(f"{place}: {shorten(forecaster)} already has another forecast for this question")
        elif reason := _text(row.get("reasoning")):
            market.reasons[forecaster] = reason
    return models


def _key_of(place: str, row: dict[str, Any]) -> _Key:
    """Of a resolution or a forecast."""
    source, date = _source_of(row), row.get("resolution_date")
    horizon = _day(_time(date, f"{place}: resolution_date")) if source in _DATASETS else None
    return source, _id_of(row), horizon


def _source_of(row: dict[str, Any]) -> str:
    return _text(row["source"]).lower()


def _id_of(row: dict[str, Any]) -> str:
    """Letter case tells Manifold's ids apart, but means nothing in Polymarket's."""
    name = _text(row["id"])
    return name.lower() if _source_of(row) == "polymarket" else name


def _date_text(time: int) -> str:
    return time_text(time)[:10]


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
