"""Runs a user's strategy: loaded afresh for each walk, timed, and watched for opening the bars file.

This catches mistakes and simple cheats. It is no sandbox: the code runs with the user's own rights.
"""

import contextlib
import decimal
import functools
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput
from sealcast.paper.engine import Decide, StrategyFailed
from sealcast.paper.orders import normalize
from sealcast.paper.record import Decision
from sealcast.paper.view import Lookout, View
from sealcast.protocol.attestation import bytes_hash
from sealcast.support.files import MEGABYTE, read_bytes
from sealcast.support.loading import load_function
from sealcast.support.text import encodable, shorten

_watching = threading.local()


class _TooSlow(BaseException):
    """Not an Exception, so that the strategy's own `except Exception` doesn't swallow it."""


class UserStrategy:
    def __init__(self, reference: str, folder: Path, bars_path: Path, seconds: float) -> None:
        self.source_hash: str | None = None
        self._reference = reference
        self._folder = folder
        self._bars_file = bars_path.stat()
        self._seconds = seconds
        self._source = ""

    def __enter__(self) -> "UserStrategy":
        self._modules_before = set(sys.modules)
        self._path_before = list(sys.path)
        return self

    def __exit__(self, *_: object) -> None:
        self._forget_modules()
        sys.path[:] = self._path_before

    def start(self, lookout: Lookout) -> Decide:
        self._forget_modules()
        try:
            with self._guard(lookout):
                function = load_function(self._reference, self._folder)
        except BadInput:
            if lookout.attempts:
                raise StrategyFailed("it opened the bars file as it was imported") from None
            raise
        module = sys.modules.get(self._reference.rpartition(":")[0]) or sys.modules.get(function.__module__)
        self._source = getattr(module, "__file__", None) or ""
        if self._source:
            self.source_hash = bytes_hash(read_bytes(Path(self._source), 64 * MEGABYTE))
        return functools.partial(self._decide, function, lookout)

    def _decide(self, function: Callable[[View], object], lookout: Lookout, view: View) -> Decision:
        held = tuple(view.positions)
        try:
            with self._guard(lookout):
                answer = function(view)
        except StrategyFailed:
            raise
        except (Exception, SystemExit) as error:
            raise StrategyFailed(self._describe(error)) from None
        try:
            return Decision(normalize(answer, view.universe, held))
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
    def _guard(self, lookout: Lookout) -> Iterator[None]:
        _watch_opens()
        _watching.target = (self._bars_file, lookout)
        try:
            # Its prints go to stderr, which keeps --json one document, and its decimal settings stay its own.
            with contextlib.redirect_stdout(sys.stderr), decimal.localcontext(), _time_limit(self._seconds):
                yield
        except _TooSlow:
            raise StrategyFailed(f"no decision within {self._seconds:g} seconds") from None
        finally:
            _watching.target = None


@functools.cache
def _watch_opens() -> None:
    """Python can't remove an audit hook, so there is one, idle except while a strategy runs."""
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (target := getattr(_watching, "target", None)):
        return
    bars_file, lookout = target
    try:
        is_bars = os.path.samestat(os.stat(arguments[0]), bars_file)  # noqa: PTH116 (may be a descriptor)
    except (OSError, ValueError, TypeError):
        return
    if is_bars:
        lookout.report("the whole bars file")


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise _TooSlow

    handler = signal.signal(signal.SIGALRM, interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
