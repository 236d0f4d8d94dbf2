"""How commands in a league's folder find the league that `sealcast up` runs from it."""

import socket
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from sealcast.errors import BadInput, SealcastError
from sealcast.league.config import LeagueConfig
from sealcast.support.files import check_version, read_json, write_atomically
from sealcast.support.models import Model, validated

_RUNNING = "running.json"


class Running(Model):
    """Where the league in a folder runs. Only its owner may read it, since `rpc` takes transactions."""

    format: Literal["sealcast-running"] = "sealcast-running"
    version: int = 1
    url: str
    rpc: str | None = None  # of its own chain
    drand: str | None = None  # of its own beacon
    uses_postgres: bool = False

    def save(self, data: Path) -> None:
        write_atomically(data / _RUNNING, self.model_dump_json().encode(), private=True)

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


def running_here(config: LeagueConfig) -> Running:
    """For a league with a chain of its own, the addresses that `sealcast up` now serves."""
    running = Running.load(config.service.data)
    try:
        address = urlsplit(running.rpc or "")
        socket.create_connection((address.hostname, address.port or 0), timeout=5).close()
    except OSError:
        raise SealcastError("the league's own chain is stopped: start `sealcast up` first") from None
    return running
