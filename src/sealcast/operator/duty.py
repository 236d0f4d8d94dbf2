"""What the operator's duties share. Each can stop anywhere and be repeated, and runs in its own thread."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sealcast.history.model import History
from sealcast.operator.alerts import Alerts
from sealcast.operator.round_steps import RoundSteps

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work:
    steps: RoundSteps
    alerts: Alerts
    refresh: Callable[[], History]
    done: Counter[str] = field(default_factory=Counter)

    def did(self, event: str, **details: object) -> None:
        self.done[event] += 1
        _log.info(event, extra=details)


class Pause:
    """Spaces out attempts at something costly."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self._until = seconds, float("-inf")

    def take_turn(self) -> bool:
        """Whether the pause is over. If so, the next one starts."""
        if time.monotonic() < self._until:
            return False
        self._until = time.monotonic() + self.seconds
        return True

    def end(self) -> None:
        self._until = float("-inf")
