"""Reads a spec: the terms that hold for every strategy of a run."""

import contextlib
import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictInt, field_validator, model_validator

from sealcast.errors import BadInput
from sealcast.llm.settings import ModelSettings
from sealcast.paper import Note, ignore
from sealcast.paper.money import decimal_of
from sealcast.paper.runs.bars import Bars, count_before, data_hash, select
from sealcast.paper.runs.bars_file import BarsReading, read_bars, symbol_of
from sealcast.paper.runs.record import Allowance, FillAt, Terms
from sealcast.paper.runs.strategies import BUILT_IN
from sealcast.paper.runs.trading_days import LONG_WEEKEND, Cadence
from sealcast.support.files import read_toml
from sealcast.support.models import validated
from sealcast.support.text import shorten
from sealcast.tables.dates import parse_time

MAX_STRATEGIES = 200


def _number(lowest: float, highest: float) -> BeforeValidator:
    def read(value: Any) -> Decimal:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,15})?", value.strip()):
            value = float(value)
        if type(value) not in (int, float) or not lowest <= value <= highest or 0 < value < 1e-9:
            raise ValueError(f"must be a number from {lowest:,} to {highest:,}")
        return decimal_of(value)

    return BeforeValidator(read)


def _day(value: Any) -> date:
    # In a table a bare number is a spreadsheet's day count. Here "2018" would be a year, so it is refused.
    if isinstance(value, str) and not re.fullmatch(r"\d*[.,]?\d*", text := value.strip()):
        with contextlib.suppress(ValueError):
            value = parse_time(text)
    if not isinstance(value, date):
        raise ValueError("must be a date such as 2015-01-31")
    return value.date() if isinstance(value, datetime) else value


def _names(value: Any) -> list[str]:
    value = [value] if isinstance(value, str) else value
    if not value or not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("must be a list of one or more names")
    return [item.strip() for item in value]


_Day = Annotated[date, BeforeValidator(_day)]
_Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
_ANY_CASE = BeforeValidator(lambda value: str(value).strip().lower())
_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class SpecFile(BarsReading):
    bars: str
    benchmark: str
    strategies: _Names
    start: _Day | None = None
    end: _Day | None = None
    capital: Annotated[Decimal, _number(1, 10**12)] = Decimal(100_000)
    cadence: Annotated[Cadence, _ANY_CASE] = "monthly"
    cost_bps: Annotated[Decimal, _number(0, 1000)] = Decimal(0)
    fill: Annotated[FillAt, _ANY_CASE] = "open"
    universe: _Names | None = None
    allow: Annotated[tuple[Annotated[Allowance, _ANY_CASE], ...], _ONE_OR_MANY] = ()
    simulated: StrictBool = False
    seed: StrictInt = 0
    strict: StrictBool = True
    decision_seconds: Annotated[Decimal, _number(0.01, 86_400)] = Decimal(60)
    llm: dict[str, Any] = Field(default_factory=dict)

    @field_validator("strategies")
    @classmethod
    def _each_once(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        if len(given) > MAX_STRATEGIES:
            raise ValueError(f"must list at most {MAX_STRATEGIES}")
        names = tuple(name.lower() if name.lower() in BUILT_IN else name for name in given)
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"lists {shorten(name)} twice")
        return names

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"start ({self.start}) is after end ({self.end})")
        return self


@dataclass(frozen=True)
class Spec:
    """A spec file with its bars read, and its terms filled in from them."""

    settings: SpecFile
    terms: Terms
    bars: Bars
    bars_path: Path
    reading: BarsReading
    folder: Path
    models: dict[str, ModelSettings]


def read_spec(
    path: Path, note: Note = ignore, columns: Mapping[str, str] | None = None, encoding: str | None = None
) -> Spec:
    """`columns` are added to those that the spec gives, and `encoding` replaces its own."""
    settings = validated(SpecFile, read_toml(path), path)
    models = _models(path, settings.llm)
    for name in settings.strategies:
        _check_strategy(path, name, models)

    bars_path = _bars_path(path, settings.bars)
    reading = settings.with_flags(columns or {}, encoding)
    table = read_bars(bars_path, reading, note)
    benchmark = _symbol(f"{path}: benchmark", settings.benchmark, table)
    listed = {_symbol(f"{path}: universe", name, table) for name in settings.universe or ()}
    universe = tuple(sorted(listed or table.keys() - {benchmark}))
    if not universe:
        raise BadInput(
            f'{path}: the bars hold only the benchmark; to trade it, set universe = ["{benchmark}"]'
        )
    first, last = table[benchmark][0].date, table[benchmark][-1].date
    start, end = settings.start or first, settings.end or last
    bars = select(table, {benchmark, *universe}, end)
    counts = {symbol: len(series) - count_before(series, start) for symbol, series in bars.items()}
    if not counts[benchmark]:
        raise BadInput(
            f"{path}: {benchmark} has no bar from {start} to {end}; it runs from {first} to {last}"
        )
    if sparse := [symbol for symbol in universe if counts[symbol] < counts[benchmark] / 2]:
        note(f"{bars_path}: most days have no bar for {shorten(', '.join(sparse), 200)}")
    _note_early_ends(bars_path, bars, note)
    terms = Terms(
        data_hash=data_hash(bars),
        benchmark=benchmark,
        universe=universe,
        start=start,
        end=end,
        capital=settings.capital,
        cadence=settings.cadence,
        cost_bps=settings.cost_bps,
        fill=settings.fill,
        simulated=settings.simulated,
        allow=tuple(sorted(set(settings.allow))),
    )
    return Spec(settings, terms, bars, bars_path, reading, path.parent, models)


def _note_early_ends(path: Path, bars: Bars, note: Note) -> None:
    last_days = {symbol: series[-1].date for symbol, series in bars.items() if series}
    end = max(last_days.values())
    if stopped := ", ".join(
        f"{symbol} on {day}" for symbol, day in last_days.items() if end - day > LONG_WEEKEND
    ):
        note(f"{path}: a symbol whose bars end early keeps its last close ({shorten(stopped, 200)})")


def _bars_path(spec_path: Path, name: str) -> Path:
    """Beside the spec, or failing that in the current folder."""
    try:
        given = Path(name).expanduser()
        beside = spec_path.parent / given
        return given if given.exists() and not beside.exists() and "\0" not in name else beside.resolve()
    except (OSError, ValueError, RuntimeError):
        raise BadInput(
            f"{spec_path}: bars must be the path of a table or a folder, not {shorten(name)!r}"
        ) from None


def _models(path: Path, table: Mapping[str, Any]) -> dict[str, ModelSettings]:
    """[llm] is the strategy "llm". Each [llm.NAME] is the strategy "llm.NAME", and inherits from [llm]."""
    shared = {key: value for key, value in table.items() if not isinstance(value, dict)}
    tables = {f"llm.{key}": shared | value for key, value in table.items() if key not in shared}
    if "model" in shared or (shared and not tables):
        tables["llm"] = shared
    return {name: ModelSettings.from_table(one, f"{path}, [{name}]") for name, one in tables.items()}


def _check_strategy(path: Path, name: str, models: Mapping[str, ModelSettings]) -> None:
    if name in BUILT_IN or name in models or ":" in name:
        return
    if name.partition(".")[0] == "llm":
        raise BadInput(f"{path}: the strategy {name} needs a table [{name}] with base_url and model")
    known = f"{', '.join(BUILT_IN)}, llm or module:function"
    raise BadInput(f"{path}: unknown strategy {shorten(name)!r}: use {known}")


def _symbol(place: str, name: str, bars: Bars) -> str:
    if (symbol := symbol_of(name)) not in bars:
        close = difflib.get_close_matches(symbol[:60], list(bars), 1)
        advice = f"; did you mean {close[0]}?" if close else ""
        raise BadInput(f"{place}: the bars have no {shorten(name)!r}{advice}")
    return symbol
