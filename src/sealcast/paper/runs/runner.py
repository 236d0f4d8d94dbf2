"""Runs a spec and saves its records, and verifies a saved record by running it again."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.errors import BadInput, SealcastError
from sealcast.llm.conversation import ChatModel
from sealcast.paper import Note, ignore
from sealcast.paper.runs.bars import count_before, data_hash, select
from sealcast.paper.runs.bars_file import BarsReading, read_bars
from sealcast.paper.runs.engine import StrategyFailed
from sealcast.paper.runs.judge import Judge
from sealcast.paper.runs.record import (
    AlteredRecord,
    Decision,
    Record,
    Run,
    StrategyFacts,
    Terms,
    read_record,
    save_record,
)
from sealcast.paper.runs.spec import Spec
from sealcast.paper.runs.strategies import BUILT_IN
from sealcast.paper.runs.user_code import judge_code
from sealcast.paper.runs.validity import validity
from sealcast.paper.runs.view import View
from sealcast.support.models import Model

if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount


def run_spec(
    spec: Spec, out: Path, account: "LocalAccount | None" = None, note: Note = ignore
) -> list[Record]:
    _check_writable(out)
    settings, judge = spec.settings, Judge(spec.terms, spec.bars)
    api_keys = [model.api_key_env for model in spec.models.values() if model.api_key_env]
    records = []
    with ExitStack() as stack:
        clients = {name: _client(stack, spec, name) for name in settings.strategies if name in spec.models}
        # Models go last, so that a mistake in anything else stops the run before money is spent.
        for name in sorted(settings.strategies, key=lambda name: name in clients):
            note(f"running {name}")
            facts = StrategyFacts("built-in", name, settings.seed, settings.strict, settings.decision_seconds)
            if name in BUILT_IN:
                run = judge.built_in(facts)
            elif name in clients:
                run = judge.llm(replace(facts, kind="llm", model=spec.models[name].model), clients[name]())
            else:
                run = judge_code(judge, replace(facts, kind="code"), spec.folder, spec.bars_path, api_keys)
            records.append(save_record(run, out, spec.bars_path, spec.folder, spec.reading, account))
    return records


def _check_writable(out: Path) -> None:
    """Checked before the run, so that a model's paid replies aren't lost because they can't be saved."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise BadInput(
            f"cannot write records to {out}: {error.strerror}; choose a folder with --out"
        ) from None


def _client(stack: ExitStack, spec: Spec, name: str) -> Callable[[], ChatModel]:
    """Checks the API key now, but starts the limits only when the model's turn comes."""
    # Imported late: most runs use no model.
    from sealcast.llm.budget import Budget
    from sealcast.llm.client import ChatClient

    client = stack.enter_context(ChatClient(spec.models[name]))

    def start() -> ChatModel:
        client.budget = Budget(client.settings)
        return client

    return start


class RecordCheck(Model):
    """`verified` says that the record was reproduced, and `valid` that its run belongs on a board."""

    record: str
    name: str | None = None
    valid: bool | None = None
    output_hash: str | None = None
    record_hash: str | None = None
    signer: str | None = None
    verified: bool
    problem: str | None


class _NotReproduced(SealcastError):
    pass


class Verifier:
    """Runs each recorded strategy again. A record's own code runs only if `run_code` allows it."""

    def __init__(
        self,
        bars_path: Path | None = None,
        code_folder: Path | None = None,
        *,
        run_code: bool = False,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> None:
        self._bars_path = bars_path
        self._code_folder = code_folder
        self._run_code = run_code
        self._columns, self._encoding = dict(columns or {}), encoding
        # A folder's records mostly share their bars and terms, so the last judge is kept.
        self._last: tuple[object, Judge] | None = None

    def verify(self, path: Path) -> RecordCheck:
        try:
            record = read_record(path)
        except AlteredRecord as error:
            return RecordCheck(record=str(path), verified=False, problem=str(error))
        problem = None
        try:
            self._reproduce(record)
        except _NotReproduced as error:
            problem = str(error)
        return RecordCheck(
            record=str(path),
            name=record.run.name,
            valid=validity(record.run).reason is None,
            output_hash=record.hashes["output"],
            record_hash=record.hashes["record"],
            signer=record.signer,
            verified=problem is None,
            problem=problem,
        )

    def _reproduce(self, record: Record) -> None:
        run, facts = record.run, record.run.strategy
        bars_path = self._bars_path or record.bars_path
        if not bars_path.exists():
            raise BadInput(f"cannot find the bars of {record.path} at {bars_path}: name them with --bars")
        judge = self._judge(record, bars_path)
        if facts.kind == "llm":
            again = judge.llm(facts, None, run.replies)
        elif facts.kind == "built-in" and facts.reference in BUILT_IN:
            again = judge.built_in(facts)
        elif facts.kind == "built-in":
            raise _NotReproduced(f"there is no built-in strategy {facts.reference}")
        elif self._run_code:
            again = judge_code(judge, facts, self._code_folder or record.code_folder, bars_path)
        else:
            _check_accounts(judge, run)
            raise _NotReproduced(
                f"the accounts follow from the decisions, but checking those means running "
                f"{facts.reference}: add --run-code if you trust that code"
            )
        if again.strategy.source_hash != facts.source_hash:
            raise _NotReproduced(f"the source file of {facts.reference} is not the one that was run")
        _compare(run, again)

    def _judge(self, record: Record, bars_path: Path) -> Judge:
        reading = record.reading.with_flags(self._columns, self._encoding)
        inputs = (record.run.terms, bars_path, reading, record.version)
        if self._last is None or self._last[0] != inputs:
            self._last = inputs, _judge_of(*inputs)
        return self._last[1]


def _judge_of(terms: Terms, bars_path: Path, reading: BarsReading, version: int) -> Judge:
    table = read_bars(bars_path, reading, version=version)
    symbols = {terms.benchmark, *terms.universe}
    if not symbols <= table.keys() or data_hash(bars := select(table, symbols, terms.end)) != terms.data_hash:
        raise _NotReproduced(f"{bars_path} does not hold the bars that the run used")
    if not terms.universe or count_before(bars[terms.benchmark], terms.start) == len(bars[terms.benchmark]):
        raise _NotReproduced("its terms leave nothing to trade")
    return Judge(terms, bars, version)


def _check_accounts(judge: Judge, run: Run) -> None:
    decisions = {day.date: day.decision for day in run.days}

    def recorded(view: View) -> Decision:
        decision = decisions.get(view.date)
        if decision is None or any(order.symbol not in view.universe for order in decision.orders):
            raise StrategyFailed("no decision was recorded")
        if any(name not in view.allow for order in decision.orders for name in order.needs):
            raise StrategyFailed("the terms do not allow a recorded order")
        return decision

    _compare(run, replace(judge.judge(run.strategy, lambda _: recorded), checks=run.checks))


def _compare(recorded: Run, again: Run) -> None:
    for day, day_again in zip(recorded.days, again.days, strict=False):
        if day != day_again:
            part = "decision" if day.decision != day_again.decision else "accounting"
            raise _NotReproduced(f"the {part} on {day.date} comes out differently")
    for field in fields(Run):
        if getattr(recorded, field.name) != getattr(again, field.name):
            raise _NotReproduced(f"the record differs from a rerun in its {field.name.replace('_', ' ')}")
