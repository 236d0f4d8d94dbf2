"""A real PostgreSQL server that the tests start, reached through a socket in its own folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.waiting import eventually


class Postgres:
    def __init__(self, binaries, folder):
        self._binaries, self._folder, self._numbers = binaries, folder, itertools.count()
        # The server refuses to run as root.
        self._as = {"cwd": folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        if "user" in self._as:
            shutil.chown(folder, "nobody")
        options = ["--auth", "trust", "--username", "sealcast", "--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(
            [binaries / "initdb", "-D", "data", *options], check=True, capture_output=True, **self._as
        )

    def start(self):
        command = [self._binaries / "postgres", "-D", "data", "-k", self._folder, "-c", "listen_addresses="]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        eventually(self._is_up)

    def stop(self):
        """At once, as in a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        name = f"queue{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql:///{name}?host={self._folder}&user=sealcast"

    def _is_up(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def postgres_server():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server is not installed")
    # A socket's path is limited to about a hundred bytes, so this is not under pytest's own folder.
    with tempfile.TemporaryDirectory(prefix="sealcast-pg-", dir="/tmp") as folder:
        server = Postgres(Path(found).resolve().parent, folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
