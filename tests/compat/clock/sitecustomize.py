"""Python loads this at start-up in each process of a pinned league, so that a test can move its clock."""

import os
import time
from pathlib import Path

_real_time, _seconds_ahead = time.time, Path(os.environ["COMPAT_CLOCK"])
time.time = lambda: _real_time() + float(_seconds_ahead.read_bytes())
