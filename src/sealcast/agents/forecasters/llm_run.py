"""Asks one model about any number of rounds at once, and pays only for what the store of calls lacks."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

from sealcast.agents.forecast import USUAL_TRIES, CheckedForecast
from sealcast.agents.forecasters.evidence import save_searches
from sealcast.agents.forecasters.llm_config import ModelConfig
from sealcast.agents.forecasters.llm_question import Sample, ask_question
from sealcast.agents.forecasters.llm_reasoning import sealed_text
from sealcast.agents.forecasters.llm_verdict import Verdict, verdict_of
from sealcast.agents.forecasters.memory import first_look
from sealcast.agents.forecasters.observation import Market, Observation
from sealcast.agents.forecasters.question import Question, questions_in
from sealcast.llm.budget import Budget, Meter
from sealcast.llm.calls import CallStore, NotStored, StoredModel
from sealcast.llm.client import Call, ChatClient
from sealcast.llm.conversation import UnusableAnswer
from sealcast.llm.pace import Pace, Workers
from sealcast.llm.settings import ModelBusy, ModelError, ModelUnavailable, RateLimited

# What an estimate takes a reply to be, until the model has given some.
USUAL_REPLY_TOKENS = 300
_FEWEST_OUTAGES = 4


@dataclass(frozen=True)
class Estimate:
    questions: int
    requests: int  # that are still to be paid for
    reused: int  # calls that the store has
    cost: float | None  # in dollars; None if nothing says what a request costs


@dataclass
class _Task:
    """One sample of one question."""

    observation: Observation
    question: Question
    number: int
    outcome: Sample | Future[Sample] | NotStored | None = None
    attempt: int = 0  # the last that was reached

    @property
    def is_done(self) -> bool:
        return self.outcome.done() if isinstance(self.outcome, Future) else isinstance(self.outcome, Sample)

    def result(self) -> Sample:
        sample = self.outcome.result() if isinstance(self.outcome, Future) else self.outcome
        assert isinstance(sample, Sample), "the round was never started"
        return sample


class ModelRun:
    """Leaving its `with` block drops the questions that have not been asked."""

    def __init__(self, config: ModelConfig, pace: Pace, store: CallStore, meter: Meter) -> None:
        self.config, self.store, self.meter = config, store, meter
        self.workers, self.rounds = Workers(pace), list[ModelRound]()
        self._client = ChatClient(config.settings, pace)
        # After this many failures in a row the endpoint counts as down, and nothing more is asked.
        self._most_outages = max(_FEWEST_OUTAGES, pace.first)
        self._outages = 0
        self._stopped_by: ModelError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._client.close()

    def stop(self) -> None:
        """Asks nothing more. Replies that are on their way are still stored."""
        self._stopped_by = ModelUnavailable("the run was stopped")
        self._client.stop()

    def wait(self, seconds: float | None = None) -> bool:
        """Returns whether all that was started has ended."""
        outcomes = [task.outcome for each in self.rounds for task in each.tasks]
        return not wait([each for each in outcomes if isinstance(each, Future)], seconds).not_done

    def plan(self, parts: Sequence[Sequence[Market]], seconds: float = math.inf) -> "ModelRound":
        """One round, which asks nothing until it is started. Each part's markets share an observation."""
        self.rounds.append(ModelRound(self, parts, Budget(self.config.settings, self.meter, seconds)))
        return self.rounds[-1]

    def estimate(self) -> Estimate:
        """Of the rounds planned. Finished conversations show best what the rest will take."""
        outcomes = [task.outcome for each in self.rounds for task in each.tasks]
        finished = [each.calls.values() for each in outcomes if isinstance(each, Sample)]
        waiting = [each for each in outcomes if isinstance(each, NotStored)]
        costs = [call.charge.cost for calls in finished for call in calls]
        settings, requests = self.config.settings, len(waiting)
        reply_tokens = min(USUAL_REPLY_TOKENS, settings.max_reply_tokens) * len(waiting)
        cost = settings.cost_of(sum(each.prompt_tokens for each in waiting), reply_tokens) if waiting else 0
        if costs:
            requests = round(len(costs) / len(finished) * len(waiting))
            if None not in costs:
                cost = sum(filter(None, costs)) / len(finished) * len(waiting)
        reused = sum(each.reused for each in self.rounds)
        return Estimate(len(outcomes) // settings.samples, requests, reused, cost)

    def recall(self, task: _Task, calls: dict[str, Call]) -> Sample | NotStored:
        """Takes the conversation as far as the store goes, and adds those calls to `calls`."""
        try:
            return self._sample(task, None, calls)
        except NotStored as missing:
            return missing.with_traceback(None)

    def ask(self, task: _Task, budget: Budget) -> Sample:
        if self._stopped_by:
            return Sample(failure=self._stopped_by)
        try:
            sample = self._sample(task, budget, {})
        except Exception:  # Such as a full disk, with which further calls would be paid for and lost.
            self.stop()
            raise
        self._outages = self._outages + 1 if isinstance(sample.failure, ModelUnavailable) else 0
        if self._outages >= self._most_outages:
            self._stopped_by = sample.failure
        return sample

    def _sample(self, task: _Task, budget: Budget | None, calls: dict[str, Call]) -> Sample:
        memory = task.observation.memory
        # An unusable answer is paid for, so a live round starts such a conversation afresh only a few times.
        attempts: Iterable[int] = range(min(memory.attempt + 1 if memory else 1, USUAL_TRIES))
        if memory and memory.insists:
            attempts = range(USUAL_TRIES)
        elif memory and memory.asks_again:
            # Recalling ends at the first attempt that the store lacks, and only that one is paid for.
            attempts = count() if budget is None else [task.attempt]
        for attempt in attempts:
            task.attempt = attempt
            model = StoredModel(self._client, self.store, (self.config.twin, task.number, attempt), budget)
            try:
                sample = ask_question(self.config, model, task.observation, task.question)
            finally:
                calls |= model.calls
            if not isinstance(sample.failure, UnusableAnswer):
                break
        return replace(sample, attempts=task.attempt + 1)


class ModelRound:
    def __init__(self, run: ModelRun, parts: Sequence[Sequence[Market]], budget: Budget) -> None:
        self._run, self._budget = run, budget
        settings, stored = run.config.settings, dict[str, Call]()
        self._questions: list[tuple[Question, list[_Task]]] = []
        for markets in filter(None, parts):
            seen = first_look(Observation.behind(markets[0]), run.store)
            seen = seen if settings.show_price else seen.blind()
            by_id = {market.id: market for market in seen.markets}
            for asked in questions_in(markets):
                shown = replace(asked, markets=tuple(by_id[market.id] for market in asked.markets))
                self._questions.append((asked, [_Task(seen, shown, n) for n in range(settings.samples)]))
        self.tasks = [task for _, tasks in self._questions for task in tasks]
        for task in self.tasks:
            task.outcome = run.recall(task, stored)
        for call in stored.values():
            budget.count(call.charge)
        self.reused = len(stored)

    def start(self) -> None:
        for task in self.tasks:
            if isinstance(task.outcome, NotStored):
                task.outcome = self._run.workers.submit(partial(self._run.ask, task, self._budget))

    @property
    def questions_done(self) -> int:
        return sum(all(task.is_done for task in tasks) for _, tasks in self._questions)

    def result(self) -> CheckedForecast:
        """Waits for it. A market that the model fails on takes its price."""
        config, budget = self._run.config, self._budget
        verdicts = [
            verdict_of(tasks[0].question, asked, [t.result() for t in tasks], config.settings.calibration)
            for asked, tasks in self._questions
        ]
        legs = list(enumerate(verdict for verdict in verdicts for _ in verdict.points))
        failed = [(index, each) for index, each in legs if each.failure]
        return CheckedForecast(
            basis_points=tuple(points for verdict in verdicts for points in verdict.points),
            reasoning=self._sealed(verdicts),
            fallbacks=tuple((index, str(each.failure)) for index, each in failed if not each.is_answered),
            usage={"requests": budget.requests, "tokens": budget.tokens, "cost": round(budget.cost, 6)},
            shortfalls=tuple(
                (index, f"a sample is missing: {each.failure}") for index, each in failed if each.is_answered
            ),
            worth_trying=_worth_trying(verdicts),
            asked_again=tuple(index for index, each in legs if each.is_answered and each.attempts > 1),
        )

    def _sealed(self, verdicts: Sequence[Verdict]) -> str:
        """Saves a live round's search results, so that the text can name their hash."""
        config, seen = self._run.config, self.tasks[0].observation if self.tasks else Observation.of([], 0)
        searches = {each.query: each for verdict in verdicts for s in verdict.samples for each in s.searches}
        folder = seen.memory and seen.memory.evidence
        evidence = save_searches(Path(folder), searches.values()) if folder else None
        accounts = [each for verdict in verdicts for sample in verdict.samples for each in sample.accounts]
        offered = {name for account in accounts for name in account.tools}
        tools = [name for name in config.tools(has_evidence=bool(seen.evidence)) if name in offered]
        return sealed_text(config, seen.cutoff, verdicts, tools, evidence)


def _worth_trying(verdicts: Sequence[Verdict]) -> float:
    """An endpoint that has answered nothing at all is more likely misnamed than busy, unless it says so."""
    kind = ModelBusy if any(verdict.is_answered for verdict in verdicts) else RateLimited
    if any(isinstance(verdict.failure, kind) for verdict in verdicts):
        return math.inf
    return USUAL_TRIES if any(isinstance(verdict.failure, UnusableAnswer) for verdict in verdicts) else 1
