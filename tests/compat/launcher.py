"""Starts `python -m sealcast` by forking a process that has done its imports, which saves two seconds a time.

That process is this file, run as a program. The tests' own has threads, so it cannot safely fork.
"""

import atexit
import gc
import importlib
import json
import multiprocessing
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_PATHS = filter(None, (str(Path(__file__).parent / "clock"), os.environ.get("PYTHONPATH")))
_WITH_CLOCK = {"PYTHONPATH": os.pathsep.join(_PATHS)}
_FIRST_ENVIRONMENT = os.environ | _WITH_CLOCK
_SECONDS_TO_STOP = 60


@contextmanager
def launched(words, environment):
    """Yields the command's stdin and stdout, and stops it afterwards."""
    (its_input, to_it), (from_it, its_output) = os.pipe(), os.pipe()
    request = {"words": words, "environment": environment | _WITH_CLOCK, "folder": str(Path.cwd())}
    pid = _ask(request, [its_input, its_output, 2])
    os.close(its_input)
    os.close(its_output)
    with os.fdopen(from_it) as stdout:
        try:
            with os.fdopen(to_it, "w") as stdin:
                yield stdin, stdout
        finally:
            _ask({"stop": pid})


@cache
def _connection():
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", __file__, str(theirs.fileno())]
        # Python notes at its start whether these can seek, and each command's will be pipes.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=_FIRST_ENVIRONMENT, **pipes)
    atexit.register(process.communicate)
    atexit.register(ours.close)
    return ours


def _ask(request, files=()):
    socket.send_fds(_connection(), [json.dumps(request).encode() + b"\n"], files)
    return int(_connection().recv(100))


def _import_everything():
    import sealcast

    for name in ("web3", *(each.name for each in pkgutil.walk_packages(sealcast.__path__, "sealcast."))):
        if not name.endswith(("__main__", "figures", "mcp")):
            with suppress(ImportError):
                importlib.import_module(name)
    gc.freeze()


def _serve(connection):
    """Returns in each child, with its request. The parent exits when the tests do."""
    while True:
        text, files, _, _ = socket.recv_fds(connection, 4096, 3)
        if not text:
            sys.exit()
        while not text.endswith(b"\n"):
            text += connection.recv(4096)
        request = json.loads(text)
        if pid := request.get("stop"):
            _stop(pid)
        elif (pid := os.fork()) == 0:
            return request, files
        for file in files:
            os.close(file)
        connection.sendall(str(pid).encode())


def _stop(pid):
    signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
    signal.alarm(_SECONDS_TO_STOP)
    os.kill(pid, signal.SIGTERM)
    os.waitpid(pid, 0)
    signal.alarm(0)


def _become(request, files):
    for number, file in enumerate(files):
        os.dup2(file, number)
        os.close(file)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    tempfile.tempdir = None
    if request["words"][0] == "up":
        # Its supervisor would start a new Python, which would do every import again.
        forking = multiprocessing.get_context("fork")
        multiprocessing.get_context = lambda method=None: forking
    sys.argv[1:] = request["words"]
    runpy.run_module("sealcast", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _import_everything()
    with socket.socket(fileno=int(sys.argv[1])) as connection:
        job = _serve(connection)
    _become(*job)
