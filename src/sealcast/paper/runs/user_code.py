"""Runs a user's strategy: in a process of its own, which holds none of our keys or passwords.

There it is imported afresh for each walk, timed, and watched for opening the bars file. This catches
mistakes and simple cheats. It is no sandbox: the code runs with the user's own rights.
"""

import contextlib
import decimal
import functools
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from sealcast.errors import BadInput
from sealcast.paper.runs.answers import read_answer
from sealcast.paper.runs.bars_file import bars_files
from sealcast.paper.runs.engine import Decide, StrategyFailed
from sealcast.paper.runs.judge import Judge
from sealcast.paper.runs.record import MAX_RECORD_BYTES, Decision, Run, StrategyFacts
from sealcast.paper.runs.view import LookAheadLog, View
from sealcast.protocol.attestation import bytes_hash
from sealcast.support.files import MEGABYTE, read_bytes
from sealcast.support.models import Model, validated
from sealcast.support.text import encodable, shorten
from sealcast.support.user_functions import load_function
from sealcast.support.user_process import launch, launched


class _TooSlow(BaseException):
    """Not an Exception, so that the strategy's own `except Exception` doesn't swallow it."""


class _Outcome(Model):
    """What the strategy's process sends back: the run, or why the strategy could not be imported."""

    run: Run | None = None
    bad_input: str = ""


def judge_code(
    judge: Judge, facts: StrategyFacts, folder: Path, bars_path: Path, api_key_variables: Collection[str] = ()
) -> Run:
    """The strategy's process gets no `SEALCAST_` variable, and none of `api_key_variables`."""
    request = pickle.dumps((judge.terms, judge.bars, judge.version, facts, folder, bars_path))
    ended = launch(__name__, request, limit=MAX_RECORD_BYTES, secrets=api_key_variables)
    # The reply is JSON, because loading a pickle would let the strategy run code in this process.
    try:
        document = from_json(ended.reply)
    except ValueError:
        raise BadInput(
            f"{facts.reference} ended its process without a result (exit code {ended.code})"
        ) from None
    outcome = validated(_Outcome, document, f"the result of {facts.reference}")
    if outcome.run is None:
        raise BadInput(outcome.bad_input)
    return outcome.run


def _serve(request: bytes) -> _Outcome:
    """The main function of the strategy's process."""
    terms, bars, version, facts, folder, bars_path = pickle.loads(request)
    strategy = _UserStrategy(facts.reference, folder, bars_path, float(facts.decision_seconds), version)
    sys.addaudithook(strategy.on_audit_event)
    try:
        run = Judge(terms, bars, version).judge(facts, strategy.start)
        return _Outcome(run=replace(run, strategy=replace(facts, source_hash=strategy.source_hash)))
    except BadInput as error:
        return _Outcome(bad_input=encodable(str(error)))


class _UserStrategy:
    def __init__(self, reference: str, folder: Path, bars_path: Path, seconds: float, version: int) -> None:
        self.source_hash: str | None = None
        self._reference = reference
        self._folder = folder
        self._bars_files = {(file.st_dev, file.st_ino) for file in map(Path.stat, bars_files(bars_path))}
        self._version = version
        self._seconds = seconds
        self._source = ""
        self._modules_before = set(sys.modules)
        # Set only while the user's code runs.
        self._look_aheads: LookAheadLog | None = None

    def start(self, look_aheads: LookAheadLog) -> Decide:
        self._forget_modules()
        try:
            with self._guard(look_aheads):
                function = load_function(self._reference, self._folder)
        except BadInput:
            if look_aheads.attempts:
                raise StrategyFailed("it opened the bars file as it was imported") from None
            raise
        module = sys.modules.get(self._reference.rpartition(":")[0]) or sys.modules.get(function.__module__)
        self._source = getattr(module, "__file__", None) or ""
        if self._source:
            self.source_hash = bytes_hash(read_bytes(Path(self._source), 64 * MEGABYTE))
        return functools.partial(self._decide, function, look_aheads)

    def _decide(self, function: Callable[[View], object], look_aheads: LookAheadLog, view: View) -> Decision:
        try:
            with self._guard(look_aheads):
                answer = function(replace(view, positions=dict(view.positions)))
        except StrategyFailed:
            raise
        except (Exception, SystemExit) as error:
            raise StrategyFailed(self._describe(error)) from None
        try:
            return read_answer(answer, view, self._version)
        except (ValueError, TypeError) as error:
            raise StrategyFailed(str(error)) from None

    def _describe(self, error: BaseException) -> str:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self._source
        ]
        place = f" at {Path(self._source).name}, line {frames[-1].lineno}" if frames else ""
        message = encodable(shorten(str(error), 200))
        return f"{type(error).__name__}{place}: {message}"

    def _forget_modules(self) -> None:
        """Drops the user's modules with their globals. Installed ones stay: many can't be imported twice."""
        for name in set(sys.modules) - self._modules_before:
            file = getattr(sys.modules[name], "__file__", None)
            if not file or name.partition(".")[0] in {"sealcast", *sys.stdlib_module_names}:
                continue
            is_installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
            if file == self._source or (file.endswith(".py") and not is_installed):
                del sys.modules[name]

    @contextlib.contextmanager
    def _guard(self, look_aheads: LookAheadLog) -> Iterator[None]:
        self._look_aheads = look_aheads
        try:
            # A change that the strategy makes to the decimal context must not reach the accounts.
            with decimal.localcontext(), _time_limit(self._seconds):
                yield
        except _TooSlow:
            raise StrategyFailed(f"no decision within {self._seconds:g} seconds") from None
        finally:
            self._look_aheads = None

    def on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._look_aheads is None:
            return
        try:
            opened = os.stat(arguments[0])  # noqa: PTH116 (may be a descriptor)
        except (OSError, ValueError, TypeError):
            return
        if (opened.st_dev, opened.st_ino) in self._bars_files:
            self._look_aheads.report("the whole bars file")


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _TooSlow

    handler = signal.signal(signal.SIGALRM, interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


if __name__ == "__main__":
    with launched() as (given, reply):
        reply.write(_serve(given).model_dump_json().encode())
