"""Reproduces run records."""

from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput, SealcastError
from sealcast.paper.bars_file import read_bars
from sealcast.paper.engine import StrategyFailed
from sealcast.paper.judge import Judge
from sealcast.paper.market import count_before, data_hash, select
from sealcast.paper.record import (
    AlteredRecord,
    Decision,
    Record,
    Run,
    Terms,
    read_record,
)
from sealcast.paper.strategies import BUILT_IN
from sealcast.paper.validity import validity
from sealcast.paper.view import View


class _NotReproduced(SealcastError):
    pass


class Verifier:
    """Runs each recorded strategy again. A record's own code runs only if `run_code` allows it."""

    def __init__(
        self, bars_path: Path | None = None, code_folder: Path | None = None, *, run_code: bool = False
    ) -> None:
        self._bars_path = bars_path
        self._code_folder = code_folder
        self._run_code = run_code
        # A folder's records mostly share their bars and terms.
        self._judge = lru_cache(maxsize=2)(_judge_of)

    def verify(self, path: Path) -> dict[str, Any]:
        result: dict[str, Any] = {
            "record": str(path),
            **dict.fromkeys(("name", "valid", "output_hash", "signer")),
        }
        try:
            record = read_record(path)
            result |= {
                "name": record.run.name,
                "valid": validity(record.run)["reason"] is None,
                "output_hash": record.hashes["output"],
                "signer": record.signer,
            }
            self._reproduce(record)
        except (AlteredRecord, _NotReproduced) as error:
            return {**result, "verified": False, "problem": str(error)}
        return {**result, "verified": True, "problem": None}

    def _reproduce(self, record: Record) -> None:
        run, facts = record.run, record.run.strategy
        bars_path = self._bars_path or record.bars_path
        if not bars_path.is_file():
            raise BadInput(f"cannot find the bars of {record.path} at {bars_path}: name them with --bars")
        judge = self._judge(run.terms, bars_path)
        if facts.kind == "llm":
            again = judge.llm(facts, None, run.replies)
        elif facts.kind == "built-in" and facts.reference in BUILT_IN:
            again = judge.built_in(facts)
        elif facts.kind == "built-in":
            raise _NotReproduced(f"there is no built-in strategy {facts.reference}")
        elif self._run_code:
            again = judge.code(facts, self._code_folder or record.code_folder, bars_path)
        else:
            _check_accounts(judge, run)
            raise _NotReproduced(
                f"the accounts follow from the decisions, but checking those means running "
                f"{facts.reference}: add --run-code if you trust that code"
            )
        if again.strategy.source_hash != facts.source_hash:
            raise _NotReproduced(f"the source file of {facts.reference} is not the one that was run")
        _compare(run, again)


def _judge_of(terms: Terms, bars_path: Path) -> Judge:
    table = read_bars(bars_path)
    symbols = {terms.benchmark, *terms.universe}
    if not symbols <= table.keys() or data_hash(bars := select(table, symbols, terms.end)) != terms.data_hash:
        raise _NotReproduced(f"{bars_path} does not hold the bars that the run used")
    if not terms.universe or count_before(bars[terms.benchmark], terms.start) == len(bars[terms.benchmark]):
        raise _NotReproduced("its terms leave nothing to trade")
    return Judge(terms, bars)


def _check_accounts(judge: Judge, run: Run) -> None:
    decisions = {day.date: day.decision for day in run.days}

    def recorded(view: View) -> Decision:
        decision = decisions.get(view.date)
        if decision is None or any(order.symbol not in view.universe for order in decision.orders):
            raise StrategyFailed("no decision was recorded")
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
