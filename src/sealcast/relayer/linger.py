"""When a message is sent: how long it waits for others to share its transaction, or is held as a draft."""

from dataclasses import dataclass
from typing import Any

from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.types import MAX_BATCH
from sealcast.relayer.messages import Kind

# Within this many seconds of a deadline, messages wait no longer than the short linger.
NEAR_DEADLINE = 120
SHORT_LINGER = 0.25
# A cautious guess at how long a full batch takes to land when fees force it into several transactions.
SECONDS_PER_BATCH = 10


@dataclass(frozen=True, slots=True)
class Linger:
    """Seconds that a message may wait."""

    commit: float
    longest: float  # for any other kind

    @classmethod
    def fixed(cls, seconds: float) -> "Linger":
        return cls(seconds, float("inf"))

    def of(self, kind: Kind[Any, Any], seconds_left: float) -> float:
        if not kind.is_urgent:
            return min(self.commit * kind.linger_factor, self.longest)
        return min(self.commit, SHORT_LINGER) if seconds_left < NEAR_DEADLINE else self.commit


# Clients allow for a commit's wait, which its reply names, but give a reveal only 30 seconds.
AUTO = Linger(commit=60, longest=20)


def draft_time(deadline: int, held: int) -> int:
    """When a draft is sent, if `held` others wait for that deadline. Each full batch moves it earlier."""
    return deadline - DRAFT_MARGIN - held // MAX_BATCH * SECONDS_PER_BATCH
