"""How long before a round's deadline a forecast has to stop, so that it can still be sent."""

import time

from sealcast.protocol.receipts import DRAFT_MARGIN

SENDING_SECONDS = 120
# A draft's replacement must be ready this long before the deadline, or the relayer may send the draft.
REPLACING_SECONDS = DRAFT_MARGIN + 30
# Any nearer to the deadline, a draft would be sent before it could be revised.
REVISING_SECONDS = DRAFT_MARGIN + SENDING_SECONDS


def time_to_forecast(seconds_left: float) -> float:
    """It leaves time for sending, but always gets at least half of what is left."""
    return max(seconds_left / 2, seconds_left - SENDING_SECONDS)


class Countdown:
    """To a deadline on the chain's clock, which this machine's need not agree with."""

    def __init__(self, seconds_left: float) -> None:
        self._end = time.monotonic() + seconds_left

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    @property
    def allows_draft(self) -> bool:
        return self.left > REVISING_SECONDS
