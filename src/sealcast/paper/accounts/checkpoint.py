"""A copy of the server's replay in its database, so that a restart plays only what came after it.

It is a cache. Whatever is wrong with it, the server replays its log instead.
"""

import hashlib
import hmac
import pickle
from functools import cache
from pathlib import Path

from sealcast.paper.accounts.orders import Terms
from sealcast.paper.accounts.replay import Replay
from sealcast.support.collector import collector_paused
from sealcast.support.database import Database

_MIGRATIONS = (
    ("CREATE TABLE paper_checkpoint (part BIGINT PRIMARY KEY, seal BLOB NOT NULL, state BLOB NOT NULL)",),
)
_PART_BYTES = 1 << 22
# A new copy is made after this many entries and rounds, or a fortieth of all so far if that is more.
_LEAST_STEPS = 10_000


class Checkpoint:
    """For one thread."""

    def __init__(self, database: Database, terms: Terms, key: bytes) -> None:
        self._database, self._saved_steps = database, 0
        # Unpickling runs code, so only what this key sealed is read. So is only what this very code wrote.
        self._secret = hmac.digest(key, b"paper checkpoint" + terms.hash + _code_hash(), "sha256")
        database.migrate("paper checkpoint", _MIGRATIONS)

    def load(self) -> Replay | None:
        rows = self._database.run("SELECT seal, state FROM paper_checkpoint ORDER BY part")
        state = b"".join(part for _, part in rows)
        if not (rows and hmac.compare_digest(rows[0][0], self._seal(state))):
            return None
        with collector_paused():
            replay: Replay = pickle.loads(state)
        self._saved_steps = replay.steps
        return replay

    def save_if_due(self, replay: Replay) -> None:
        if replay.steps - self._saved_steps < max(_LEAST_STEPS, replay.steps // 40):
            return
        self._saved_steps = replay.steps  # so that a failure is not repeated at every block
        with collector_paused():
            state = pickle.dumps(replay, pickle.HIGHEST_PROTOCOL)
        seal, starts = self._seal(state), range(0, len(state), _PART_BYTES)
        with self._database.transaction():
            self._database.run("DELETE FROM paper_checkpoint")
            for part, start in enumerate(starts):
                some = state[start : start + _PART_BYTES]
                self._database.run("INSERT INTO paper_checkpoint VALUES (?, ?, ?)", part, seal, some)

    def drop(self) -> None:
        self._saved_steps = 0
        self._database.run("DELETE FROM paper_checkpoint")

    def _seal(self, state: bytes) -> bytes:
        return hmac.digest(self._secret, state, "sha256")


@cache
def _code_hash() -> bytes:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()
