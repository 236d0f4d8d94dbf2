"""Answers a ForecastBench question set, and keeps its submission file up to date as the answers come."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field

from sealcast.agents.entry.home import Home
from sealcast.agents.forecast import CheckedForecast
from sealcast.agents.forecasters.llm_agent import LlmForecaster
from sealcast.agents.forecasters.loading import Forecaster, ForecasterFailed
from sealcast.agents.forecasters.memory import open_calls
from sealcast.agents.forecasters.observation import Memory, Observation
from sealcast.agents.reasons import reasons_by_market
from sealcast.errors import BadInput
from sealcast.llm.budget import Meter
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import validated
from sealcast.support.text import shorten
from sealcast.support.times import DAY
from sealcast.venues.forecastbench import MAX_SET_BYTES, Asked, forecasts_wanted, read_set

# ForecastBench leaves a submission off its board if more than this share of it is missing.
MOST_MISSING = 0.05
# A function is given this many markets at a time, so a kill loses no more of its work.
BATCH = 20
_Key = tuple[str, str, str | None]


class _Row(BaseModel):
    id: object
    source: str
    forecast: float = Field(ge=0, le=1)
    resolution_date: str | None = None
    reasoning: str | None = None


class _File(BaseModel):
    organization: str
    model: str
    model_organization: str
    question_set: str
    forecasts: list[_Row]


class QuestionSet:
    def __init__(self, path: Path) -> None:
        published = read_set(path, "all")
        if published.kind != "questions":
            raise BadInput(f"{path} is a set of {published.kind}, not of questions")
        self.name, self.due = published.name or path.name, published.due
        self.wanted = {_key(asked): asked for asked in forecasts_wanted(published)}
        if not self.wanted:
            raise BadInput(f"{path} has no question to answer")
        pairs = sum(isinstance(row["id"], list) for _, row in published.rows)
        self.passed_over = published.other_rows + pairs
        # After its day a search could find the outcomes, so it is answered as a backtest is.
        self.is_live = time.time() < self.due + DAY


class Submission:
    """It goes on from the file at `path`, if there is one, and keeps the names that were edited in it."""

    def __init__(self, questions: QuestionSet, by: Forecaster, path: Path, organization: str | None) -> None:
        self._questions, self._forecaster, self._path = questions, by, path
        self._file = self._earlier() if path.exists() else self._blank()
        if organization:
            self._file.organization = self._file.model_organization = organization
        # A model's calls are stored, and found again only while its prompt and settings are the same.
        kept = [] if by.model else self._file.forecasts
        self._rows = {_key(row): row for row in kept if _key(row) in questions.wanted}
        self.failures: list[str] = []
        self.paid = Meter()

    @property
    def answered(self) -> int:
        return len(self._rows)

    def complete(self, home: Home, seconds: float, on_progress: Callable[[], object]) -> None:
        left = [asked for key, asked in self._questions.wanted.items() if key not in self._rows]
        batches = [left[first : first + BATCH] for first in range(0, len(left), BATCH)]
        if not self._path.exists():
            self._save()  # A path that cannot be written is found before anything is paid for.
        memory = Memory(str(home.calls.absolute()), asks_again=True)
        due, live = self._questions.due, self._questions.is_live
        # The cutoff is always the same, so that a second run makes the same prompts.
        seen = [Observation.of([a.market for a in each], due, live=live, memory=memory) for each in batches]
        with ExitStack() as stack:
            if isinstance(model := self._forecaster, LlmForecaster):
                store = stack.enter_context(open_calls(memory, live=True))
                run = stack.enter_context(model.run(store, self.paid))
                planned = [run.plan([each.markets]) for each in seen]
                for round_ in planned:
                    round_.start()
                answers: list[Callable[[], CheckedForecast]] = [round_.result for round_ in planned]
            else:
                answers = [partial(model.forecast, each, seconds) for each in seen]
            for batch, answer in zip(batches, answers, strict=True):
                try:
                    self._take(batch, answer())
                except ForecasterFailed as error:
                    self.failures += [str(error)] * len(batch)
                on_progress()
        if self._rows:
            self._save()

    def _take(self, batch: Sequence[Asked], forecast: CheckedForecast) -> None:
        """What was not answered is left out. A price in its place would pass for a forecast."""
        reasons = reasons_by_market(forecast.reasoning)
        for index, (asked, given) in enumerate(zip(batch, forecast.probabilities, strict=True)):
            if forecast.answered[index]:
                self._rows[_key(asked)] = _Row(
                    id=asked.id,
                    source=asked.source,
                    forecast=given,
                    resolution_date=asked.resolution_date,
                    reasoning=reasons.get(index + 1),
                )
        self.failures += [why for _, why in forecast.failures]
        if not self._forecaster.model:
            self._save()

    def _save(self) -> None:
        self._file.forecasts = [self._rows[key] for key in self._questions.wanted if key in self._rows]
        write_atomically(self._path, json.dumps(self._file.model_dump(), indent=1).encode() + b"\n")

    def _blank(self) -> _File:
        return _File(
            organization="Anonymous",
            model=self._forecaster.model or self._forecaster.name,
            model_organization="Anonymous",
            question_set=self._questions.name,
            forecasts=[],
        )

    def _earlier(self) -> _File:
        found = validated(_File, read_json(self._path, MAX_SET_BYTES), f"{self._path} is not a submission")
        wanted = self._blank()
        if (found.model, found.question_set) != (wanted.model, wanted.question_set):
            raise BadInput(
                f"{self._path} holds the answers of {shorten(found.model)} to {shorten(found.question_set)}; "
                "give another --out"
            )
        return found


def _key(row: Asked | _Row) -> _Key:
    return row.source, str(row.id), row.resolution_date
