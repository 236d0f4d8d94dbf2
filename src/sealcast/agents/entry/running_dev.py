"""Lets other commands find the `sealcast dev` that this user has running."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.support.files import read_json, write_atomically

SCRATCH_PREFIX = "sealcast-anvil-"


_FILE_NAME = "dev.json"


@dataclass(frozen=True)
class RunningDev:
    rpc: str
    relayer: str
    dashboard: str
    beacon: str
    arena: str
    chain_id: int
    league_id: int


def announce_dev(scratch: Path, dev: RunningDev) -> None:
    """The notice lies in the chain's scratch folder, so it goes when the chain does."""
    write_atomically(scratch / _FILE_NAME, json.dumps(asdict(dev)).encode())


def find_dev(rpc: str | None = None) -> tuple[RunningDev, Path] | None:
    """The newest one, or the one at `rpc`, with its scratch folder."""
    found = []
    for path in Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*/{_FILE_NAME}"):
        try:
            if (status := path.stat()).st_uid == os.getuid():
                found.append((status.st_mtime, RunningDev(**read_json(path)), path.parent))
        except (OSError, BadInput, TypeError):
            continue  # it is shutting down, or is another release's
    matching = [each for each in found if rpc is None or each[1].rpc == rpc.rstrip("/")]
    return max(matching, key=lambda each: each[0])[1:] if matching else None
