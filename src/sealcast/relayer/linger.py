"""When a message is sent: how long it waits for others to share its transaction, or is held as a draft."""

from typing import Any

from sealcast.protocol.receipts import DRAFT_MARGIN
from sealcast.protocol.types import MAX_BATCH
from sealcast.relayer.messages import Kind

# Within this many seconds of a deadline, messages wait no longer than the short linger.
NEAR_DEADLINE = 120
SHORT_LINGER = 0.25
# A cautious guess at how long a full batch takes to land when fees force it into several transactions.
SECONDS_PER_BATCH = 10
AUTO = 60.0  # the linger that `auto` stands for
# Clients allow for a commit's wait, which its reply names, but give any other message only 30 seconds.
LONGEST_UNANNOUNCED = 20


def wait_of(kind: Kind[Any, Any], linger: float, seconds_left: float) -> float:
    """Seconds that a message may wait. `linger` is the relayer's setting."""
    if not kind.is_urgent:
        return min(linger * kind.linger_factor, LONGEST_UNANNOUNCED)
    return min(linger, SHORT_LINGER) if seconds_left < NEAR_DEADLINE else linger


def draft_time(deadline: int, held: int) -> int:
    """When a draft is sent, if `held` others wait for that deadline. Each full batch moves it earlier."""
    return deadline - DRAFT_MARGIN - held // MAX_BATCH * SECONDS_PER_BATCH
