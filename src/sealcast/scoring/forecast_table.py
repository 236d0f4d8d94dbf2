"""A checked table of forecasts, and a league's written as a CSV that reads back to the same board."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sealcast.protocol.questions import QuestionKind, Threshold, threshold_order
from sealcast.protocol.types import MarketStatus
from sealcast.scoring.numeric import Numeric, floats_of
from sealcast.scoring.predictions import (
    Coded,
    Codes,
    Flags,
    Floats,
    count_pairs,
    joint_codes,
    link_events,
    pair_codes,
)
from sealcast.scoring.ranking import Baseline
from sealcast.tables import Table, answers, csv_bytes

T = TypeVar("T")

# Columns that are added at the end leave the version as it is, since an older reader can skip them.
FORMAT_VERSION = 1
LEAGUE_COLUMNS = ("as_of", "league_rounds", "league_labels", "sealcast_format")


class Outcome(StrEnum):
    YES = "1"
    NO = "0"
    PENDING = ""
    VOID = "void"
    # Only in a league's export: the round has resolved, and the entry waits to be scored or forfeited.
    UNSETTLED = "unsettled"

    @property
    def is_scored(self) -> bool:
        return self in (Outcome.YES, Outcome.NO)


OUTCOMES = {
    MarketStatus.YES: Outcome.YES,
    MarketStatus.NO: Outcome.NO,
    MarketStatus.SPLIT: Outcome.VOID,
    MarketStatus.OPEN: Outcome.PENDING,
}
OUTCOME_WORDS = {word: OUTCOMES[status] for word, status in answers.OUTCOME_WORDS.items()}


class Forecast(NamedTuple):
    """A row. An unscored row may lack its price and forecast, and a forfeit may lack its forecast."""

    forecaster: str
    address: str
    round: str
    condition_id: str
    question: str
    event: str
    category: str
    market_price: Decimal | None
    forecast: Decimal | None
    outcome: Outcome
    forfeited: bool
    forecast_time: datetime | None
    resolved_at: datetime | None
    # For a leg: what identifies its question, and its option or its threshold.
    group: str = ""
    kind: QuestionKind = QuestionKind.BINARY
    option: str = ""
    threshold: Threshold | None = None
    answered: bool | None = True  # None where a league's entry does not say
    later_price: Decimal | None = None
    deadline: datetime | None = None  # only in a league's export
    baseline: Baseline | None = None  # likewise

    @property
    def leg_order(self) -> Decimal:
        """What puts a question's thresholds in order. Its options keep theirs."""
        return Decimal(0) if self.threshold is None else threshold_order(self.threshold)


@dataclass(frozen=True, eq=False)
class ForecastTable:
    """Checked rows, held as one column per field of Forecast. `notes` are assumptions to show the user."""

    columns: Mapping[str, Coded[Any]]
    notes: list[str]
    row_numbers: Sequence[int]
    baseline: Baseline = Baseline.MARKET
    # Only in a league's export: its last block's time, its count of rounds (empty ones too), its labels.
    as_of: datetime | None = None
    league_rounds: int = 0
    league_labels: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Forecast]:
        return map(Forecast._make, zip(*(self.columns[name] for name in Forecast._fields), strict=True))

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: Codes) -> "ForecastTable":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        numbers = array("I", np.asarray(self.row_numbers, np.uint32)[rows].tobytes())
        return replace(self, columns=columns, row_numbers=numbers)

    def with_columns(self, **columns: Coded[Any]) -> "ForecastTable":
        return replace(self, columns={**self.columns, **columns})

    def floats(self, name: str) -> Floats:
        """NaN where the number is missing. Do not write to them."""
        return floats_of(self.columns[name])

    def seconds(self, name: str) -> Floats:
        """Unix times, and NaN where one is missing."""
        return floats_of(self.columns[name])

    def has_any(self, name: str) -> bool:
        """Of a column of probabilities or times."""
        return isinstance(self.columns[name], Numeric) and not np.isnan(self.floats(name)).all()

    @property
    def is_grouped(self) -> bool:
        return any(self.columns["group"].values)

    @cached_property
    def questions(self) -> Codes:
        """A code for each row's question in its round. A plain market is a question of its own."""
        groups, markets = self.columns["group"], self.columns["condition_id"]
        question = np.where(groups.array(bool, np.bool_), groups.codes, markets.codes + len(groups.values))
        return joint_codes(self.columns["round"].codes, question)

    @cached_property
    def question_sizes(self) -> Codes:
        """How many legs each of `questions` has."""
        return count_pairs(pair_codes(self.questions, self.columns["condition_id"].codes))

    @cached_property
    def agents(self) -> Codes:
        """A code for each row's agent. Agents are told apart by address or, without one, by name."""
        both = self.columns["address"].beside(self.columns["forecaster"])
        return both.map(lambda pair: (pair[0].lower(),) if pair[0] else pair[1]).codes

    @cached_property
    def scored(self) -> Flags:
        return self.columns["outcome"].array(lambda outcome: outcome.is_scored, np.bool_)

    @property
    def time_column(self) -> str | None:
        """What windows go by: the time of resolution or, in a table without any, of the forecast."""
        return next((name for name in ("resolved_at", "forecast_time") if self.has_any(name)), None)


def coded(table: Table, name: str, read: Callable[[Table, str], list[T]]) -> Coded[T]:
    values, codes = table.distinct(name, read)
    if len(values) == 1:
        return Coded.constant(values[0], len(table))
    return Coded(values, np.asarray(codes, np.uint32).view(np.int32))


def market_events(markets: Coded[str], events: Coded[str]) -> Codes:
    """Each distinct market's event, as the code of the event's first market."""
    if not any(events.values):
        return np.arange(len(markets.values), dtype=np.int32)
    numbered = Coded(list(range(len(markets.values))), markets.codes)
    return link_events(len(markets.values), numbered.beside(events).values)


def forecasts_csv(
    rows: Iterable[Forecast], as_of: datetime, league_rounds: int, labels: Sequence[str], baseline: Baseline
) -> bytes:
    """A league's tidy CSV. The columns that describe the league are the same on every row."""
    first = Forecast._fields[: Forecast._fields.index("forecast_time")]
    added = ("league_baseline", "deadline", "question_kind", "option", "threshold", "answered", "later_price")
    league = (_utc_text(as_of), league_rounds, " ".join(labels), FORMAT_VERSION, baseline.value)
    cells = (
        (
            *(*row[: len(first)], _utc_text(row.resolved_at), *league, _utc_text(row.deadline)),
            *(
                row.kind.value,
                row.option,
                row.threshold,
                row.answered,
                row.later_price,
                row.baseline and row.baseline.value,
            ),
        )
        for row in rows
    )
    return csv_bytes([*first, "resolved_at", *LEAGUE_COLUMNS, *added, "baseline_kind"], cells)


@lru_cache(maxsize=2)  # consecutive rows belong to one round, and share its two times
def _utc_text(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None
