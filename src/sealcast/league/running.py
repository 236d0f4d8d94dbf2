"""How commands in a league's folder find the league that `sealcast up` runs from it, and not from a copy.

`up` keeps a lock on the file that says where it runs. A copy of the folder has that file, but not its lock.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from sealcast.documents.discovery import discover
from sealcast.errors import BadInput, SealcastError
from sealcast.league.config import LeagueConfig
from sealcast.league.remembered import remembers_any
from sealcast.protocol.primitives import Address
from sealcast.support.files import check_version, read_json, write_atomically
from sealcast.support.models import Model, validated

_RUNNING = "running.json"
_ASKING_SECONDS = 5


class Running(Model):
    """Where the league in a folder runs. Only its owner may read it, since `rpc` takes transactions."""

    format: Literal["sealcast-running"] = "sealcast-running"
    version: int = 1
    url: str
    rpc: str | None = None  # of its own chain
    drand: str | None = None  # of its own beacon
    uses_postgres: bool = False
    own_url: str | None = None  # where its own machine reaches it
    league: tuple[int, Address, int] | None = None  # its chain, its arena and its id
    keys: tuple[Address, ...] = ()  # those that it sends from
    token: str | None = None  # with which a command in its folder reads a private league
    folder: str | None = None  # see `_identity`

    @contextmanager
    def announced(self, data: Path) -> Iterator[None]:
        document = self.model_copy(update={"folder": _identity(data)}).model_dump_json()
        write_atomically(data / _RUNNING, document.encode(), private=True)
        with (data / _RUNNING).open("rb+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    @staticmethod
    def has_started(data: Path) -> bool:
        return (data / _RUNNING).exists()

    @classmethod
    def load(cls, data: Path) -> "Running":
        """It outlasts the league, so that its URL is known while it is stopped."""
        if not cls.has_started(data):
            raise BadInput("this league has not been started: run `sealcast up` first")
        path = data / _RUNNING
        running = validated(cls, read_json(path), path)
        check_version(running.version, 1, path)
        return running

    def answering_url(self) -> str | None:
        """One of its addresses at which this very league answers now."""
        for url in dict.fromkeys(filter(None, (self.own_url, self.url))):
            with suppress(SealcastError):
                found = discover(url, seconds=_ASKING_SECONDS)
                if (found.chain_id, found.arena, found.league_id) == self.league:
                    return url
        return None


def is_new(config: LeagueConfig) -> bool:
    """Whether nothing in its folder shows that the league has been created."""
    is_named = config.league.id is not None or remembers_any(config.deployment)
    return not (is_named or Running.has_started(config.service.data))


def runs_here(data: Path) -> bool:
    with suppress(OSError), (data / _RUNNING).open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def running_here(config: LeagueConfig) -> Running:
    """For a league with a chain of its own, the addresses that `sealcast up` now serves."""
    is_up, running = runs_here(config.service.data), Running.load(config.service.data)
    if not is_up:
        refuse_copy(config)
        raise SealcastError("the league's own chain is stopped: start `sealcast up` first")
    return running


def refuse_copy(config: LeagueConfig, key: Address | None = None) -> None:
    """Raises if the league runs from another folder. A folder that was moved or restored is no copy.

    A command that sends from `key` may go on if the league does not use that key, as a standby's does.
    """
    data = config.service.data
    if not Running.has_started(data) or runs_here(data):
        return
    running = Running.load(data)
    if running.folder == _identity(data) or (key and key not in running.keys):
        return
    if (url := running.answering_url()) and not runs_here(data):  # It may have been restarting.
        way_out = f". If you have lost control of the original, delete {data / _RUNNING} here"
        raise BadInput(
            f"this folder is a copy of one whose league is running, at {url}: run the command in the "
            f"original, or stop that first{'' if config.chain.local else way_out}"
        )


def _identity(data: Path) -> str:
    return f"{data.resolve()} {data.stat().st_ino}"
