"""Commands that keep running, in processes of their own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running(home, *words):
    """Yields the line of JSON that the command prints once it is ready."""
    command = [sys.executable, "-m", "sealcast", *map(str, words), "--json"]
    environment = os.environ | {"SEALCAST_HOME": str(home)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


@contextmanager
def running_dev(home, *flags):
    with running(home, "dev", *flags) as dev:
        yield dev | {"home": home}
