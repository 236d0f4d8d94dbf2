"""The time of a league's own chain. It follows the machine's clock, but can never go back."""

import sys
import time

from sealcast.support.times import DAY, span_text

# A paused virtual machine also sees its clock jump, so anything shorter is taken to be true.
WILD_JUMP = 7 * DAY
# While it is ahead of the machine's clock, it runs this much slower until they meet.
SLOWED = 0.9
TOLERANCE = 60


def seconds_since_boot() -> float:
    """Nobody can set this clock, and unlike `time.monotonic` it runs on while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC)


class ChainClock:
    """It believes the machine's clock at its start, when a wrong one looks the same as a long stop."""

    def __init__(self, last_block_time: int) -> None:
        self._time, self._read_at = max(last_block_time, time.time()), seconds_since_boot()

    def __call__(self) -> float:
        before, self._read_at, machine = self._read_at, seconds_since_boot(), time.time()
        elapsed = self._read_at - before
        if machine > self._time + elapsed + WILD_JUMP:
            self._time += elapsed
        else:
            self._time = max(machine, self._time + SLOWED * elapsed)
        return self._time


def disagreement(chain_time: float, machine_time: float) -> str | None:
    gap = span_text(round(abs(chain_time - machine_time) / 60) * 60)
    if chain_time > machine_time + TOLERANCE:
        return (
            f"the chain's time is {gap} ahead of this machine's clock, and cannot go back: "
            "correct the clock if it is wrong; otherwise the chain runs slow until they meet"
        )
    if machine_time > chain_time + TOLERANCE:
        return (
            f"this machine's clock jumped {gap} ahead, and the chain did not follow: "
            "correct the clock before any restart, or restart the league if the clock is right"
        )
    return None
