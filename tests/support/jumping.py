"""`sealcast up` in a process of its own, on a clock that a test moves. The clock outlasts a kill."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.waiting import eventually

_CLOCK = "SEALCAST_TEST_CLOCK"


class Jumping:
    def __init__(self, process, folder):
        self.ready, self.ahead = json.loads(process.stdout.readline()), 0
        self._wanted, self._done = folder / "wanted", folder / "done"

    def now(self):
        return time.time() + self.ahead

    def travel_to(self, when):
        """Returns once the league has done all that is due, with the id of the process that did it."""
        self.ahead = max(self.ahead + 0.001, when - time.time() + 1)
        _write(self._wanted, self.ahead)
        eventually(lambda: (_read(self._done) or [0])[0] == self.ahead, pause=0.02)
        return _read(self._done)[1]

    def kill(self):
        """Kills every part at once. `up` starts them again by itself."""
        killed = self.travel_to(0)
        os.kill(killed, signal.SIGKILL)
        assert self.travel_to(0) != killed


@contextmanager
def jumping_up(league, folder):
    """`folder` is for the clock's files."""
    command = [sys.executable, "-m", __name__, "up", league, "--port", "0", "--json"]
    root, settings = Path(__file__).parents[2], os.environ | {_CLOCK: str(folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root, env=settings) as process:
        try:
            yield Jumping(process, folder)
        finally:
            process.send_signal(signal.SIGINT)


def _read(path):
    return json.loads(path.read_text()) if path.exists() else 0


def _write(path, value):
    path.with_suffix(".new").write_text(json.dumps(value))
    path.with_suffix(".new").replace(path)


def _follow_the_test(folder):
    from sealcast.league import hosted

    real, ahead = hosted.hosted_league, [_read(folder / "wanted")]

    def follow(league):
        done = None
        while True:
            if (wanted := _read(folder / "wanted")) != done:
                ahead[0] = done = wanted
                league.catch_up()
                _write(folder / "done", [done, os.getpid()])
            time.sleep(0.02)

    @contextmanager
    def hosted_league(*given):
        with real(*given, clock=lambda: time.time() + ahead[0]) as league:
            threading.Thread(target=follow, args=[league], daemon=True).start()
            yield league

    hosted.hosted_league = hosted_league


if __name__ == "__mp_main__":  # the supervisor's child
    _follow_the_test(Path(os.environ[_CLOCK]))
elif __name__ == "__main__":
    from sealcast.cli.main import main

    sys.exit(main(sys.argv[1:]))
