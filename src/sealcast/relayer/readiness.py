"""Whether the relayer can take a commit now, for a load balancer to ask."""

import threading
import time

from sealcast.documents.relayer import ReadinessReply
from sealcast.relayer.admission import Admission
from sealcast.relayer.batcher import Batcher
from sealcast.relayer.view import ChainView
from sealcast.support.database import Database
from sealcast.support.problems import Problem

PROBE_EVERY = 1.0  # seconds. Anybody may ask, and each probe waits for the disk.
# On a nearly full disk a probe may fit where a commit does not, so a failed commit counts for this long.
FAILURE_LASTS = 5.0


class Readiness:
    def __init__(self, store: Database, view: ChainView, admission: Admission, batcher: Batcher) -> None:
        self._store, self._view, self._admission, self._batcher = store, view, admission, batcher
        self._written_at = float("-inf")
        self._probing = threading.Lock()

    def __call__(self) -> ReadinessReply:
        if time.monotonic() - self._admission.store_failed_at < FAILURE_LASTS:
            raise Problem("unavailable", "the relayer cannot write to its database", retry_after=2)
        with self._probing:
            if time.monotonic() - self._written_at > PROBE_EVERY:
                self._store.check_writable()
                self._written_at = time.monotonic()
        if self._view.is_stale:
            raise Problem("unavailable", "the relayer cannot read the chain", retry_after=2)
        # These are only warnings: agents who pay their own gas still read the rounds here.
        warnings = [*filter(None, [self._view.obstacle()]), *self._admission.spent_budgets]
        return ReadinessReply(leader=self._batcher.is_leading, warnings=warnings)
