"""Remembers which records `paper verify` has reproduced for this user.

Anybody can write a record with matching hashes, so nothing that comes with one can say that it was repeated.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from sealcast.support.files import write_atomically

_MARK = json.dumps({"format": "sealcast-paper-repeated", "version": 1}).encode()


class Repeated:
    """A file for each record, named by the record's hash."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "paper-repeated"

    def hashes(self) -> frozenset[str]:
        with suppress(OSError):
            return frozenset(os.listdir(self._folder))  # noqa: PTH208
        return frozenset()

    def add(self, record_hash: str) -> None:
        write_atomically(self._folder / record_hash, _MARK, private=True)
