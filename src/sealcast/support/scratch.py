"""A private folder that is removed when this process ends, however that happens."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A shell removes it when its own input closes, which happens even if we get SIGKILL.
_JANITOR = 'read _; rm -rf "$1"'


@contextmanager
def scratch_folder(prefix: str) -> Iterator[Path]:
    folder = tempfile.mkdtemp(prefix=prefix)
    command, nowhere = ["/bin/sh", "-c", _JANITOR, "sealcast-scratch", folder], subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
    ):
        yield Path(folder)
