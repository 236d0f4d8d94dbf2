"""Tells when work that is repeated in the background has stopped succeeding."""

import time
from collections.abc import Callable

from sealcast.errors import SealcastError

FAILING_SECONDS = 30  # A shorter failure, such as a node's hiccup, mends itself.
STUCK_SECONDS = 300


class Watched:
    """A step for `repeating`. `name` says what it does, as in "filling paper orders".

    `held_up` says why a step that raised nothing has not succeeded either.
    """

    def __init__(
        self, name: str, step: Callable[[], object], held_up: Callable[[], str | None] = lambda: None
    ) -> None:
        self.name, self._step, self._held_up = name, step, held_up
        self._trying_since: float | None = None
        self._failure = ""

    def __call__(self) -> None:
        self._trying_since = self._trying_since or time.monotonic()
        try:
            self._step()
        except Exception as error:
            is_expected = isinstance(error, SealcastError)
            self._failure = str(error) if is_expected else f"unexpected {type(error).__name__}: see the log"
            raise
        self._failure = self._held_up() or ""
        if not self._failure:
            self._trying_since = None

    def problem(self) -> str | None:
        since, failure = self._trying_since, self._failure
        if since is None or time.monotonic() - since < (FAILING_SECONDS if failure else STUCK_SECONDS):
            return None
        return f"{self.name} fails: {failure}" if failure else f"{self.name} is taking too long"
