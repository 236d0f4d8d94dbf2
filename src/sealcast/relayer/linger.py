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
    patient_commit: float  # one whose request opted in
    longest: float  # for a kind that waits longer than a commit

    @classmethod
    def fixed(cls, seconds: float) -> "Linger":
        return cls(seconds, seconds, float("inf"))

    def of(self, kind: Kind[Any, Any], is_patient: bool, seconds_left: float) -> float:
        if not kind.is_urgent:
            return min(self.commit * kind.linger_factor, self.longest)
        wanted = self.patient_commit if is_patient else self.commit
        return min(wanted, SHORT_LINGER) if seconds_left < NEAR_DEADLINE else wanted


# A client that has not opted in gives up after 30 seconds, so its message must land before then.
AUTO = Linger(commit=20, patient_commit=60, longest=20)


def draft_time(deadline: int, held: int) -> int:
    """When a draft is sent, if `held` others wait for that deadline. Each full batch moves it earlier."""
    return deadline - DRAFT_MARGIN - held // MAX_BATCH * SECONDS_PER_BATCH
