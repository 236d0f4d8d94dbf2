"""The one way in which a test waits: for a condition, never for a length of time."""

import time

# Not a limit that a slow machine could miss. It only ends a test that is stuck, with a useful message.
GIVE_UP_SECONDS = 300


def eventually(check, *, meanwhile=None, pause=0.25, explain=lambda: "it never happened"):
    """Returns the first true value that `check` gives. Before each pause it calls `meanwhile`."""
    give_up, step = time.monotonic() + GIVE_UP_SECONDS, pause if meanwhile else 0.01
    while not (value := check()):
        assert time.monotonic() < give_up, explain()
        if meanwhile:
            meanwhile()
        time.sleep(step)
        step = min(pause, step * 1.5)
    return value
