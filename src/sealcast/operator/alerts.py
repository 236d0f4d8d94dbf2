"""Alerts go to the log, the metrics and a webhook: when they start, change or end, and hourly."""

import logging
import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import httpx

from sealcast.errors import SealcastError
from sealcast.support.fetching import check_urls, host_of, open_client
from sealcast.support.text import printable

FORMAT = "sealcast-alert"
VERSION = 1
LOG_CACHE, VISITORS_REFUSED = "log-cache", "visitors-refused"  # several parts raise these
REMIND_AFTER = 3600
MAX_UNDELIVERED = 200
# So that a fault which keeps changing floods nobody: in this many seconds no cause is told twice,
# and no more than this many are told.
CALM_SECONDS, MAX_CAUSES = 300, 10
# Numbers, times, spans and hashes, and the plural that a count brings with it.
_FIGURES = re.compile(r"\b[^\W\d]*\d\w*(?:\W+\d\w*)*|s\b")

_log = logging.getLogger(__name__)


@dataclass
class _Firing:
    problem: str = ""
    cause: str = ""  # the last that was told
    told_at: float = -math.inf
    recent: dict[str, float] = field(default_factory=dict)  # when each cause was told

    def is_to_tell(self, problem: str, *, reminds: bool) -> bool:
        """If so, it counts as told."""
        now, cause = time.monotonic(), _FIGURES.sub("", problem) if reminds else problem
        self.problem = problem
        self.recent = {each: at for each, at in self.recent.items() if now - at < CALM_SECONDS}
        is_news = cause != self.cause and cause not in self.recent and len(self.recent) < MAX_CAUSES
        if not (is_news or (reminds and now - self.told_at >= REMIND_AFTER)):
            return False
        self.cause, self.told_at, self.recent[cause] = cause, now, now
        return True


class Alerts:
    """Safe to share between threads. Only `deliver` waits for the webhook."""

    def __init__(self) -> None:
        self._league_id: int | None = None
        self._webhook: str | None = None
        self._checks: dict[str, list[Callable[[], str | None]]] = {}
        self._firing: dict[tuple[str, int | None], _Firing] = {}
        self._undelivered: deque[dict[str, object]] = deque(maxlen=MAX_UNDELIVERED)
        self._lock = threading.Lock()

    def send_to(self, league_id: int | None, webhook: str | None) -> None:
        """What was raised before this is delivered too."""
        self._league_id = league_id
        self._webhook = webhook and check_urls(webhook, "the webhook")[0]

    def watch(self, name: str, check: Callable[[], str | None]) -> None:
        """Each `look` asks `check` what is wrong. Several checks may share a name."""
        self._checks.setdefault(name, []).append(check)

    def look(self) -> None:
        for name, checks in dict(self._checks).items():
            try:
                self.set(name, "; ".join(dict.fromkeys(filter(None, (check() for check in checks)))))
            except SealcastError as error:
                self.set(name, str(error))

    def set(self, name: str, problem: str | None, *, reminds: bool = True) -> None:
        self.set_by_round(name, {None: problem} if problem else {}, reminds=reminds)

    def set_by_round(self, name: str, problems: Mapping[int | None, str], *, reminds: bool = True) -> None:
        """`problems` is by round id. An alert of this name that is not among them has ended.

        It is told again when more than its figures change. One that may rightly stand for weeks goes
        without `reminds`, and is told again when anything in it changes.
        """
        with self._lock:
            for key in [key for key in self._firing if key[0] == name and key[1] not in problems]:
                self._tell(*key, "ended", self._firing.pop(key).problem)
            for round_id, problem in problems.items():
                if self._firing.setdefault((name, round_id), _Firing()).is_to_tell(problem, reminds=reminds):
                    self._tell(name, round_id, "firing", problem)

    def firing(self) -> list[tuple[str, str]]:
        with self._lock:
            return [(name, each.problem) for (name, _), each in self._firing.items()]

    def deliver(self) -> None:
        """Posts what is waiting, oldest first. What fails is kept for the next call."""
        while self._webhook and self._undelivered:
            message = self._undelivered[0]
            try:
                with (
                    open_client(self._webhook, 10) as client,
                    client.stream("POST", self._webhook, json=self._addressed(message)) as reply,
                ):
                    status = reply.status_code
            except httpx.HTTPError as error:
                raise SealcastError(
                    f"{host_of(self._webhook)} cannot be reached ({type(error).__name__})"
                ) from None
            if status == 429 or status >= 500:
                raise SealcastError(f"{host_of(self._webhook)} answered HTTP {status}")
            if status >= 300:
                _log.error("the webhook refused an alert", extra={"status": status})
            with self._lock:
                if self._undelivered[0] is message:
                    self._undelivered.popleft()

    def _tell(self, name: str, round_id: int | None, state: str, problem: str) -> None:
        details = {"alert": name, "league": self._league_id, "round": round_id, "detail": problem}
        _log.log(logging.WARNING if state == "firing" else logging.INFO, "alert %s", state, extra=details)
        self._undelivered.append({"state": state, **details})

    def _addressed(self, message: Mapping[str, object]) -> dict[str, object]:
        whose = "Sealcast" if self._league_id is None else f"Sealcast league {self._league_id}"
        words = printable(f"{whose}, {message['alert']} {message['state']}: {message['detail']}")
        # Chat services read `text`, and take angle brackets in it for links and mentions.
        text = words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return {"format": FORMAT, "version": VERSION, "text": text, **message, "league": self._league_id}
