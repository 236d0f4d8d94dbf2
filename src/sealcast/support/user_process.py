"""The process that a user's forecaster or strategy runs in, which is given none of our secrets.

The parent calls `launch`, and the launched module calls `launched`. It is no sandbox: the code runs with the
user's own rights.
"""

import contextlib
import ctypes
import functools
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import BinaryIO

_EXIT_SECONDS = 2
_PR_SET_DUMPABLE = 4


@dataclass(frozen=True)
class Ended:
    reply: bytes
    code: int | None  # None if it ran out of time


def launch(
    module: str, request: bytes, *, limit: int, seconds: float | None = None, secrets: Collection[str] = ()
) -> Ended:
    """Runs one of our modules, and reads up to `limit` bytes of its reply. Its children end with it.

    It gets no `SEALCAST_` variable, and none of `secrets`. Its prints go to stderr, so that `--json` stays
    one document.
    """
    environment = _environment_without(secrets)
    watched, held = os.pipe()
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as reply,
        os.fdopen(watched),
        os.fdopen(held, "w"),
    ):
        given.write(request)
        given.seek(0)
        files = (reply.fileno(), watched)
        # -P: a file in the user's folder that is named like a standard module must not replace it.
        command = [sys.executable, "-P", "-u", "-m", module, *map(str, files)]
        process = subprocess.Popen(
            command, stdin=given, stdout=2, env=environment, pass_fds=files, start_new_session=True
        )
        try:
            code: int | None = process.wait(seconds)
        except subprocess.TimeoutExpired:
            code = None
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        reply.seek(0)
        return Ended(reply.read(limit), code)


@contextlib.contextmanager
def launched() -> Iterator[tuple[bytes, BinaryIO]]:
    """The request, and the file for the reply."""
    reply_file, watched = map(int, sys.argv[1:])
    del sys.argv[1:]  # The user's code may parse arguments of its own.
    request = sys.stdin.buffer.read()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=[watched], daemon=True).start()
    try:
        with os.fdopen(reply_file, "wb") as reply:
            yield request, reply
    finally:
        # A normal exit flushes the user's files, but threads that their code left must not hold it up.
        cutoff = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        cutoff.daemon = True
        cutoff.start()


def _end_with_parent(pipe: int) -> None:
    """The read returns when the parent ends, which closes the pipe."""
    os.read(pipe, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


def _environment_without(secrets: Collection[str]) -> dict[str, str]:
    """A child could also read them from this process, through /proc or `ps`, so that is prevented too."""
    hidden = {name for name in os.environ if name.startswith("SEALCAST_") or name in secrets}
    for name in hidden:
        _blank_first_value(name)
    if sys.platform == "linux":
        # From now on only root can read this process's memory or attach a debugger to it.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    return {name: value for name, value in os.environ.items() if name not in hidden}


@functools.cache
def _blank_first_value(name: str) -> None:
    """Others are shown the environment that a process started with. A value set again is kept elsewhere."""
    libc = ctypes.CDLL(None)
    libc.getenv.restype = ctypes.c_void_p
    if address := libc.getenv(os.fsencode(name)):
        ctypes.memset(address, 0, len(ctypes.string_at(address)))
        os.putenv(name, os.environ[name])
