"""Lets other commands find a running `sealcast dev`, through the agent's folder that it was started with."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from sealcast.agents.entry.home import Home
from sealcast.errors import BadInput
from sealcast.support.files import read_json, write_atomically

FOLDER_PREFIX = "sealcast-dev-"
# Both files lie in the league's temporary folder, so they are removed with it.
_NOTICE, _DECLINED = "dev.json", "declined"


@dataclass(frozen=True)
class RunningDev:
    rpc: str
    relayer: str
    dashboard: str
    beacon: str
    arena: str
    chain_id: int
    league_id: int


@dataclass(frozen=True)
class _Notice:
    dev: RunningDev
    home: str
    next_url: str  # a POST to it plays the open round
    scratch: Path
    written_at: float


def announce_dev(scratch: Path, dev: RunningDev, next_url: str) -> None:
    notice = {"dev": asdict(dev), "home": _path_of(Home()), "next_url": next_url}
    write_atomically(scratch / _NOTICE, json.dumps(notice).encode(), private=True)


def find_dev(rpc: str | None = None) -> tuple[RunningDev, str] | None:
    """The one at `rpc`, or else the newest of this shell's folder, with the URL that plays its round."""
    found = [notice for notice in _notices() if notice.dev.rpc == rpc.rstrip("/")] if rpc else _of(Home())
    return (found[0].dev, found[0].next_url) if found else None


def dev_to_join(home: Home) -> RunningDev | None:
    """For `agent init`. A second agent, in a folder named with `--home`, may join the dev of this shell."""
    found = _of(home) or _of(Home())
    return found[0].dev if found else None


def default_dev(home: Home) -> RunningDev | None:
    """For an agent that has joined no league yet, and has not tried to join another."""
    found = _of(home)
    return found[0].dev if found and not (found[0].scratch / _DECLINED).exists() else None


def decline_devs(home: Home) -> None:
    """The agent wants another league. If joining that fails, it must not enter a dev's rounds instead."""
    for notice in _of(home):
        with suppress(FileNotFoundError):  # that dev has just stopped
            (notice.scratch / _DECLINED).touch()


def _of(home: Home) -> list[_Notice]:
    """Newest first."""
    own = [notice for notice in _notices() if notice.home == _path_of(home)]
    return sorted(own, key=lambda notice: notice.written_at, reverse=True)


def _notices() -> Iterator[_Notice]:
    for path in Path(tempfile.gettempdir()).glob(f"{FOLDER_PREFIX}*/{_NOTICE}"):
        with suppress(
            OSError, BadInput, KeyError, TypeError
        ):  # it is shutting down, or is of another release
            if (status := path.stat()).st_uid == os.getuid():
                notice = read_json(path)
                dev = RunningDev(**notice["dev"])
                yield _Notice(dev, notice["home"], notice["next_url"], path.parent, status.st_mtime)


def _path_of(home: Home) -> str:
    return os.path.realpath(home.folder)
