"""Reads a spec: the terms that hold for every strategy of a run."""

import contextlib
import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from sealcast.errors import BadInput
from sealcast.llm.settings import ModelSettings
from sealcast.paper.bars_file import read_bars, symbol_of
from sealcast.paper.market import Bars, count_before, data_hash, select
from sealcast.paper.money import decimal_of
from sealcast.paper.notes import Note, ignore
from sealcast.paper.record import Cadence, FillAt, Terms
from sealcast.paper.strategies import BUILT_IN
from sealcast.support.files import read_toml
from sealcast.support.text import shorten
from sealcast.tables.times import parse_time, shows_day_first

MAX_STRATEGIES = 200
_REQUIRED = ("bars", "benchmark", "strategies")
_DEFAULTS: dict[str, Any] = {
    "start": None,
    "end": None,
    "capital": 100_000,
    "cadence": "monthly",
    "cost_bps": 0,
    "fill": "open",
    "universe": None,
    "simulated": False,
    "seed": 0,
    "strict": True,
    "decision_seconds": 60,
    "llm": {},
}


@dataclass(frozen=True)
class Spec:
    terms: Terms
    bars: Bars
    bars_path: Path
    folder: Path
    strategies: tuple[str, ...]
    models: dict[str, ModelSettings]
    seed: int
    strict: bool
    decision_seconds: Decimal


def read_spec(path: Path, note: Note = ignore) -> Spec:
    settings = _Settings(path)
    models = _models(settings)
    strategies = _strategies(settings, models)
    capital = settings.number("capital", 1, 10**12)
    cost_bps = settings.number("cost_bps", 0, 1000)
    cadence, fill = settings.choice("cadence", get_args(Cadence)), settings.choice("fill", get_args(FillAt))
    seed = settings.typed("seed", int, "a whole number")
    strict = settings.typed("strict", bool, "true or false")
    simulated = settings.typed("simulated", bool, "true or false")
    seconds = settings.number("decision_seconds", 0.01, 86_400)
    start, end = settings.day("start"), settings.day("end")
    if start and end and start > end:
        raise settings.error(f"start ({start}) is after end ({end})")

    bars_path = _bars_path(settings)
    table = read_bars(bars_path, note)
    benchmark = _symbol(settings, table, "benchmark", settings.typed("benchmark", str, "a symbol"))
    universe = _universe(settings, table, benchmark)
    first, last = table[benchmark][0].date, table[benchmark][-1].date
    start, end = start or first, end or last
    bars = select(table, {benchmark, *universe}, end)
    counts = {symbol: len(series) - count_before(series, start) for symbol, series in bars.items()}
    if not counts[benchmark]:
        raise settings.error(f"{benchmark} has no bar from {start} to {end}; it runs from {first} to {last}")
    if sparse := [symbol for symbol in universe if counts[symbol] < counts[benchmark] / 2]:
        note(f"{bars_path}: most days have no bar for {shorten(', '.join(sparse), 200)}")
    terms = Terms(
        data_hash(bars), benchmark, universe, start, end, capital, cadence, cost_bps, fill, simulated
    )
    return Spec(terms, bars, bars_path, path.parent, strategies, models, seed, strict, seconds)


class _Settings:
    def __init__(self, path: Path) -> None:
        self.path = path
        given = read_toml(path)
        known = [*_REQUIRED, *_DEFAULTS]
        for key in given:
            if key not in known:
                raise self.error(f"unknown setting {shorten(key)!r}{_suggestion(key.lower(), known)}")
        if missing := [key for key in _REQUIRED if key not in given]:
            raise self.error(f"missing at the top of the file: {', '.join(missing)}")
        self.values = _DEFAULTS | given

    def error(self, problem: str) -> BadInput:
        return BadInput(f"{self.path}: {problem}")

    def wrong(self, key: str, expected: str) -> BadInput:
        return self.error(f"{key} must be {expected}, not {shorten(repr(self.values[key]))}")

    def typed(self, key: str, kind: type, expected: str) -> Any:
        if type(self.values[key]) is not kind:
            raise self.wrong(key, expected)
        return self.values[key]

    def names(self, key: str) -> list[str]:
        value = self.values[key]
        value = [value] if isinstance(value, str) else value
        if not value or not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.wrong(key, "a list of one or more names")
        return [item.strip() for item in value]

    def choice(self, key: str, choices: tuple[str, ...]) -> Any:
        if (value := str(self.values[key]).strip().lower()) not in choices:
            raise self.wrong(key, " or ".join(f'"{choice}"' for choice in choices))
        return value

    def number(self, key: str, lowest: float, highest: float) -> Decimal:
        value = self.values[key]
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}(\.[0-9]{1,15})?", value.strip()):
            value = float(value)
        if type(value) not in (int, float) or not lowest <= value <= highest or 0 < value < 1e-9:
            raise self.wrong(key, f"a number from {lowest:,} to {highest:,}")
        return decimal_of(value)

    def day(self, key: str) -> date | None:
        value = self.values[key]
        # In a table a bare number is a spreadsheet's day count. Here "2018" would be a year.
        if isinstance(value, str) and not re.fullmatch(r"\d*[.,]?\d*", text := value.strip()):
            with contextlib.suppress(ValueError):
                value = parse_time(text, shows_day_first(text))
        if value is not None and not isinstance(value, date):
            raise self.wrong(key, "a date such as 2015-01-31")
        return value.date() if isinstance(value, datetime) else value


def _bars_path(settings: _Settings) -> Path:
    """Beside the spec, or failing that in the current folder."""
    name = settings.typed("bars", str, "the path of a table")
    try:
        given = Path(name).expanduser()
        beside = settings.path.parent / given
        return given if given.exists() and not beside.exists() and "\0" not in name else beside.resolve()
    except (OSError, ValueError, RuntimeError):
        raise settings.wrong("bars", "the path of a table") from None


def _models(settings: _Settings) -> dict[str, ModelSettings]:
    """[llm] is the strategy "llm". Each [llm.NAME] is the strategy "llm.NAME", and inherits from [llm]."""
    table = settings.typed("llm", dict, "a table")
    shared = {key: value for key, value in table.items() if not isinstance(value, dict)}
    tables = {f"llm.{key}": shared | value for key, value in table.items() if key not in shared}
    if "model" in shared or (shared and not tables):
        tables["llm"] = shared
    return {name: ModelSettings.from_table(one, f"{settings.path}, [{name}]") for name, one in tables.items()}


def _strategies(settings: _Settings, models: Mapping[str, ModelSettings]) -> tuple[str, ...]:
    names = [name.lower() if name.lower() in BUILT_IN else name for name in settings.names("strategies")]
    if len(names) > MAX_STRATEGIES:
        raise settings.error(f"more than {MAX_STRATEGIES} strategies")
    for name in names:
        if names.count(name) > 1:
            raise settings.error(f"the strategy {name} is listed twice")
        if name in BUILT_IN or name in models or ":" in name:
            continue
        if name.partition(".")[0] == "llm":
            raise settings.error(f"the strategy {name} needs a table [{name}] with base_url and model")
        raise settings.error(
            f"unknown strategy {shorten(name)!r}: use {', '.join(BUILT_IN)}, llm or module:function"
        )
    return tuple(names)


def _universe(settings: _Settings, table: Bars, benchmark: str) -> tuple[str, ...]:
    if settings.values["universe"] is not None:
        return tuple(sorted({_symbol(settings, table, "universe", s) for s in settings.names("universe")}))
    if len(table) == 1:
        raise settings.error(f'the bars hold only the benchmark; to trade it, set universe = ["{benchmark}"]')
    return tuple(sorted(set(table) - {benchmark}))


def _symbol(settings: _Settings, table: Bars, key: str, name: str) -> str:
    if (symbol := symbol_of(name)) not in table:
        raise settings.error(f"{key}: the bars have no {shorten(name)!r}{_suggestion(symbol, list(table))}")
    return symbol


def _suggestion(word: str, known: list[str]) -> str:
    return "".join(f"; did you mean {match}?" for match in difflib.get_close_matches(word[:60], known, 1))
