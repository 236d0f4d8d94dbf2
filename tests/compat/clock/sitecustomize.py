"""Python loads this at start-up in each process that the tests launch, so that they can move its clock."""

import os
import time
from pathlib import Path

_real_time = time.time


def _moved_time():
    seconds_ahead = os.environ.get("COMPAT_CLOCK")
    return _real_time() + (float(Path(seconds_ahead).read_bytes()) if seconds_ahead else 0)


time.time = _moved_time
