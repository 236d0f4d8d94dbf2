"""Unpacks the league folders that 0.2.0 left, and runs today's `sealcast up` on them with a clock of ours."""

import os
import re
import sqlite3
import tarfile
import time
import zlib
from contextlib import closing, contextmanager
from unittest import mock

from tests.compat.internals import chainlink_proxy_bytecode, ctf_bytecode
from tests.compat.world import RELEASED_0_2, inside, service

OLD_URL = "http://127.0.0.1:8700"


def unpack(name, folder):
    with tarfile.open(RELEASED_0_2 / f"{name}.tar.xz") as archive:
        for member in archive:
            path = folder / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
            path.chmod(member.mode)
    _put_back_outside_code(folder / name / "league-data/chain.sqlite")


def _put_back_outside_code(chain):
    """Others' bytecode is not kept here: `{ctf:N}` stands for the CTF's, from hex digit N on."""
    code = {"ctf": ctf_bytecode().hex(), "proxy": chainlink_proxy_bytecode().hex()}

    def filled(text):
        return re.sub(r"\{(ctf|proxy):(\d+)\}", lambda gap: code[gap[1]][int(gap[2]) :], text)

    with closing(sqlite3.connect(chain)) as database, database:
        database.create_function("as_bytes", 1, lambda text: bytes.fromhex(filled(text)))
        database.create_function("deflated", 1, lambda text: zlib.compress(filled(text).encode()))
        database.execute("UPDATE transactions SET raw = as_bytes(raw), mined = deflated(mined)")
        database.execute("UPDATE checkpoint SET state = deflated(state)")


class Clock:
    """The time of day in this process and in those that it starts. It runs on from wherever it is set."""

    def __init__(self, file):
        self._file, self._real_time, self._seconds_ahead = file, time.time, 0

    def now(self):
        return self._real_time() + self._seconds_ahead

    def travel_to(self, when):
        self._seconds_ahead = when - self._real_time()
        unfinished = self._file.with_suffix(".part")
        unfinished.write_text(str(self._seconds_ahead))
        unfinished.replace(self._file)

    @contextmanager
    def set_to(self, when):
        self.travel_to(when)
        with mock.patch.dict(os.environ, COMPAT_CLOCK=str(self._file)), mock.patch("time.time", self.now):
            yield self


@contextmanager
def taken_over(name, folder, at):
    """Yields the league's URL and its clock, and works in `folder`, beside the agents' homes."""
    unpack(name, folder)
    with (
        inside(folder),
        Clock(folder / "clock").set_to(at) as clock,
        service("up", name, "--port", 0) as ready,
    ):
        url = ready["url"]
        # Its old port may be taken here, so whatever names that is given the new one.
        for path in (*folder.glob("*/agent.json"), *folder.glob("*.json")):
            path.write_text(path.read_text().replace(OLD_URL, url))
        yield url, clock
