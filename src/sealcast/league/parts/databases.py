"""Notices when one of a league's databases has been lost, since a part would start an empty one in silence.

Each database holds a random id, and the data folder remembers which id it last had.
"""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sealcast.errors import BadInput
from sealcast.league.members import database_for
from sealcast.league.parts.host import Host
from sealcast.support.database import open_database
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.support.times import DAY

ALERT = "database-lost"
_RECORD = "databases.json"
_SCHEMA = [["CREATE TABLE database_ids (part TEXT PRIMARY KEY, id TEXT NOT NULL)"]]
_HELD_IN = {
    "relayer": "drafts and entries that were not on chain yet, which their agents must send again",
    "members": "the members and their invitations",
    "paper": "the paper accounts",
}


class _Known(Model):
    id: str
    lost_id: str | None = None  # the one before, so that restoring it ends the alert
    lost_at: float = 0


class _Record(Model):
    format: Literal["sealcast-databases"] = "sealcast-databases"
    version: Literal[1] = 1
    parts: dict[str, _Known]


def watch_databases(host: Host) -> None:
    """Call it before their parts start."""
    in_use = {
        "relayer": True,
        "members": host.config.relayer.members_only,
        "paper": host.config.paper.enabled,
    }
    path, before = host.data / _RECORD, dict[str, _Known]()
    with suppress(BadInput):  # There is none yet, or it is damaged.
        before = validated(_Record, read_json(path)).parts
    now = dict(before)
    for part in filter(in_use.get, in_use):
        location = database_for(host.data, part)
        now[part] = known = _after(before.get(part), _id_of(location, part))
        _watch(host, part, location, known)
    if now != before:
        write_atomically(path, _Record(parts=now).model_dump_json().encode())


def _id_of(location: Path | str, part: str) -> str:
    with open_database(location) as database:
        database.migrate("database_ids", _SCHEMA)
        database.run(
            "INSERT INTO database_ids VALUES (?, ?) ON CONFLICT DO NOTHING", part, secrets.token_hex(16)
        )
        return str(database.run("SELECT id FROM database_ids WHERE part = ?", part)[0][0])


def _after(known: _Known | None, found_id: str) -> _Known:
    if known is None or found_id == known.lost_id:
        return _Known(id=found_id)
    return known if found_id == known.id else _Known(id=found_id, lost_id=known.id, lost_at=time.time())


def _watch(host: Host, part: str, location: Path | str, known: _Known) -> None:
    name = location if isinstance(location, Path) else f"the {part} data in PostgreSQL"

    def problem() -> str | None:
        if isinstance(location, Path) and not location.exists():
            return f"{name} has been deleted, and the next restart loses {_HELD_IN[part]}"
        if time.time() < known.lost_at + DAY:
            return f"{name} is not the database that this league had: restore that, or lose {_HELD_IN[part]}"
        return None

    host.alerts.watch(ALERT, problem)
