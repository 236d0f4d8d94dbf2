"""Asks all the forecasters of a replay about all of its rounds, while the chain plays those that are done."""

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sealcast.agents.forecast import CheckedForecast, reasons_text
from sealcast.agents.forecasters.backtest import Backtest, forecast_as_of
from sealcast.agents.forecasters.evidence_index import Index
from sealcast.agents.forecasters.llm_agent import LlmForecaster
from sealcast.agents.forecasters.llm_run import Estimate, ModelRound, ModelRun
from sealcast.agents.forecasters.loading import Forecaster
from sealcast.agents.forecasters.observation import Memory, Observation, PricePoint
from sealcast.agents.reasons import reasons_by_market
from sealcast.errors import BadInput
from sealcast.llm.budget import Allowance, Charge, Meter
from sealcast.llm.calls import CALLS_NAME, CallStore
from sealcast.protocol.questions import questions_of
from sealcast.protocol.types import Market
from sealcast.venues.past import PastRound

_SILENT_SECONDS = 0.2


@dataclass(frozen=True)
class Part:
    """The markets of a round that were asked at one time. Only a packed round has several parts."""

    markets: list[Market]
    cutoff: int
    prices: dict[bytes, Sequence[PricePoint]]


@dataclass(frozen=True)
class _Asked:
    """A model's work on one round."""

    round: ModelRound
    observations: list[Observation]

    def result(self) -> Backtest:
        forecast = self.round.result()
        # Sorted, since they came in the order of the replies.
        return Backtest(forecast, sorted({what for each in self.observations for what in each.blocked}))


def is_blind(forecaster: Forecaster) -> bool:
    return isinstance(forecaster, LlmForecaster) and not forecaster.config.settings.show_price


class Backtests:
    """Nothing is asked until `start`. Leaving its `with` block drops what has not been asked by then."""

    def __init__(
        self,
        forecasters: Sequence[Forecaster],
        folder: Path,
        max_cost: float | None = None,
        evidence: Index | None = None,
        *,
        ask_again: bool = False,
    ) -> None:
        self.forecasters, self.runs = forecasters, dict[int, ModelRun]()  # by their places
        self.questions, self.evidence = 0, evidence
        self._index = str(evidence.path) if evidence else None
        self._calls = (folder / CALLS_NAME).absolute()
        self._memory, self.ask_again = Memory(str(self._calls), insists=ask_again), ask_again
        self._purse = Allowance(max_cost, f"the run's limit of ${max_cost or 0:g}")
        self.meters = [Meter(self._purse) for _ in forecasters]
        self._work: dict[int, list[_Asked | Future[Backtest]]] = {}  # by the round's identity
        # What functions are to be asked, each with its place and its count of questions.
        self._calls_to_make: list[tuple[int, list[Part], int, Future[Backtest]]] = []
        self._stack, self._is_stopped = ExitStack(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_stopped = True
        self._stack.close()

    def plan(self, rounds: Sequence[PastRound], *, fresh: bool = False, dry_run: bool = False) -> None:
        """Finds what earlier runs have paid for. A dry run changes no file."""
        models = {i: each for i, each in enumerate(self.forecasters) if isinstance(each, LlmForecaster)}
        store = self._open_store(has_models=bool(models), fresh=fresh, dry_run=dry_run)
        for place, model in models.items():
            self.runs[place] = self._stack.enter_context(model.run(store, self.meters[place]))
        for past in rounds:
            parts, work = parts_of(past), self._work.setdefault(id(past), [])
            self.questions += (size := len(questions_of([each.market for each in past.markets])))
            for place in range(len(self.forecasters)):
                if place in self.runs:
                    seen = [
                        Observation.of(
                            part.markets, part.cutoff, part.prices, memory=self._memory, evidence=self._index
                        )
                        for part in parts
                    ]
                    work.append(_Asked(self.runs[place].plan([each.markets for each in seen]), seen))
                else:
                    work.append(future := Future[Backtest]())
                    self._calls_to_make.append((place, parts, size, future))

    def estimates(self) -> dict[int, Estimate]:
        return {place: run.estimate() for place, run in self.runs.items()}

    def start(self) -> None:
        """Earlier rounds go first, since the chain needs them first."""
        for rounds in zip(*(run.rounds for run in self.runs.values()), strict=True):
            for round_ in rounds:
                round_.start()
        threading.Thread(target=self._call_functions, daemon=True).start()

    def stop(self, on_waiting: Callable[[], None]) -> None:
        """Asks nothing more, and waits for the replies on their way, since those are paid for."""
        self._is_stopped = True
        for run in self.runs.values():
            run.stop()
        if not all(run.wait(_SILENT_SECONDS) for run in self.runs.values()):
            on_waiting()
            self._wait_for_models()

    def answers(self, past: PastRound) -> list[Backtest]:
        """Waits for each forecaster's."""
        return [each.result() for each in self._work[id(past)]]

    @property
    def answers_wanted(self) -> int:
        return self.questions * len(self.forecasters)

    @property
    def answers_done(self) -> int:
        by_models = sum(each.questions_done for run in self.runs.values() for each in run.rounds)
        return by_models + sum(size for _, _, size, future in self._calls_to_make if future.done())

    @property
    def cost(self) -> float:
        return self._purse.spent

    def _open_store(self, *, has_models: bool, fresh: bool, dry_run: bool) -> CallStore:
        exists = self._calls.exists()
        is_used = exists and not fresh if dry_run else has_models or (exists and fresh)
        store = self._stack.enter_context(CallStore(self._calls if is_used else None))
        if not dry_run and not store.hold():
            raise BadInput(
                f"another replay is using {self._calls.parent}: wait for it, or choose another --out"
            )
        if fresh:
            store.clear()
        return store

    def _call_functions(self) -> None:
        """One at a time, since a user's functions may share files, or a rate limit that we cannot see."""
        if self._purse.limit is not None:
            self._wait_for_models()  # A function has its own process, so it is given what they leave.
        for place, parts, _, future in self._calls_to_make:
            try:
                future.set_result(
                    _joined([self._call(place, each) for each in parts if not self._is_stopped])
                )
            except Exception as error:
                future.set_exception(error)

    def _call(self, place: int, part: Part) -> Backtest:
        limit = self._purse.limit
        return forecast_as_of(
            self.forecasters[place],
            part.markets,
            part.cutoff,
            part.prices,
            memory=self._memory._replace(dollars=None if limit is None else limit - self.cost),
            evidence=self._index,
            on_paid=lambda tokens, cost: self.meters[place].add(Charge(tokens, cost)),
        )

    def _wait_for_models(self) -> None:
        for run in self.runs.values():
            run.wait()


def parts_of(past: PastRound) -> list[Part]:
    parts = []
    for own_cutoff, group in itertools.groupby(past.markets, lambda each: each.own_cutoff):
        markets, cutoff = list(group), past.cutoff if own_cutoff is None else own_cutoff
        prices = {each.market.id: each.prices for each in markets}
        parts.append(Part([each.market for each in markets], cutoff or 0, prices))
    return parts


def _joined(answers: Sequence[Backtest]) -> Backtest:
    if len(answers) == 1:
        return answers[0]
    points, again = list[int](), list[int]()
    reasons, gaps, shortfalls = dict[int, str](), list[tuple[int, str]](), list[tuple[int, str]]()
    for forecast in (answer.forecast for answer in answers):
        first, by_market = len(points), reasons_by_market(forecast.reasoning) or {1: forecast.reasoning}
        reasons |= {first + number - 1: text for number, text in by_market.items()}
        gaps += [(first + index, why) for index, why in forecast.fallbacks]
        shortfalls += [(first + index, why) for index, why in forecast.shortfalls]
        again += [first + index for index in forecast.asked_again]
        points += forecast.basis_points
    whole = CheckedForecast(
        tuple(points),
        reasons_text(reasons),
        tuple(gaps),
        shortfalls=tuple(shortfalls),
        asked_again=tuple(again),
    )
    return Backtest(whole, [what for answer in answers for what in answer.blocked])
