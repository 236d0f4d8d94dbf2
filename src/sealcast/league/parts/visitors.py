"""What visitors may take of a league's node, disk and time. Its own work draws on none of this."""

import time
from collections.abc import Callable

from fastapi import Request

from sealcast.chain.paced import PacedRpc
from sealcast.league.config_sections import ServiceSettings
from sealcast.operator.alerts import VISITORS_REFUSED, Alerts
from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.support.budgets import Budget, RateLimiter, Storage
from sealcast.support.files import MEGABYTE
from sealcast.support.guard import Guard, untrusted_proxy
from sealcast.support.times import DAY, HOUR

AWAKE_AFTER_REQUEST = 2  # seconds
# Visitors can wake the league once in this many seconds, and save up an hour's wakings.
WAKE_EVERY = 20
# What a message takes besides its texts. On the league's own chain it may bring a transaction to keep too.
ROW_BYTES, ROW_BYTES_ON_OWN_CHAIN = 1024, 8 * 1024
# Seconds left until a deadline. Each begins early, so that long requests are over when the work starts.
BASELINE_DUE = range(-60, 5)
DRAFTS_DUE = range(DRAFT_MARGIN - 5, DRAFT_MARGIN + 5)
_LOOK_EVERY = 0.1


class Visitors:
    """With `has_own_chain`, calls to the node cost nothing, and a full disk would stop the chain."""

    def __init__(
        self, settings: ServiceSettings, rpc: PacedRpc, alerts: Alerts, has_own_chain: bool, is_limited: bool
    ) -> None:
        self._rpc, self._is_limited = rpc, is_limited
        is_metered = is_limited and not has_own_chain
        self.node_calls = rpc.budget = (
            Budget(settings.visitor_calls, "calls to the node") if is_metered else None
        )
        row_bytes, folder = (ROW_BYTES_ON_OWN_CHAIN, settings.data) if has_own_chain else (ROW_BYTES, None)
        # Apart, so that traders cannot keep forecasters out.
        self.entries, self.orders = (
            Storage(settings.visitor_megabytes * MEGABYTE, f"room for {what}", row_bytes, folder)
            for what in ("entries", "paper orders")
        )
        for budget in filter(None, (self.node_calls, self.entries, self.orders)):
            alerts.watch(VISITORS_REFUSED, budget.problem)
        self._proxy, self._proxy_seen_at = "", float("-inf")
        alerts.watch("proxy-untrusted", self._proxy_problem)
        # Each is given the chain's time, and says how long is left in each round that lacks its baseline.
        self.deadlines: list[Callable[[int], list[int]]] = []
        self._lefts, self._looked_at = list[int](), float("-inf")
        self._wakings, self._awake_until = RateLimiter(1 / WAKE_EVERY, saved_seconds=HOUR), 0.0

    def limiting(self, guard: Guard) -> Guard:
        """The same routes, for a part that is served on its own."""
        return Guard(
            guard.routes, takes_turns=guard.takes_turns, is_pressed=self.is_pressed, admit=self.admit
        )

    def admit(self, request: Request) -> None:
        if proxy := untrusted_proxy(request):
            self._proxy, self._proxy_seen_at = proxy, time.monotonic()
        if request.scope["path"].startswith("/v1/"):
            self.wake()

    def wake(self) -> bool:
        """Whether the request gets the chain as it is now. Otherwise it gets the league's last look."""
        if (now := time.monotonic()) < self._awake_until:
            self._rpc.wake(0)
        elif self._is_limited and self._wakings.wait_for():
            return False
        else:
            self._awake_until = now + AWAKE_AFTER_REQUEST
            self._rpc.wake(AWAKE_AFTER_REQUEST)
        return True

    def is_baseline_due(self) -> bool:
        return any(left in BASELINE_DUE for left in self._seconds_left())

    def is_pressed(self) -> bool:
        return any(left in BASELINE_DUE or left in DRAFTS_DUE for left in self._seconds_left())

    def _proxy_problem(self) -> str | None:
        if time.monotonic() - self._proxy_seen_at > DAY:
            return None
        return (
            f"visitors come through a proxy at {self._proxy}, so they all share one visitor's limits: "
            "name it in [service] trusted_proxies, or with --trusted-proxy"
        )

    def _seconds_left(self) -> list[int]:
        if time.monotonic() - self._looked_at > _LOOK_EVERY:
            now, self._looked_at = self._rpc.chain_time(), time.monotonic()
            self._lefts = [left for seconds_left in self.deadlines for left in seconds_left(now)]
        return self._lefts
