"""Remembers which league a command means when it names none, since anybody can add leagues to an arena.

The ids are kept under `leagues` in the deployment file.
"""

import json
import logging
from pathlib import Path
from typing import Any

from sealcast.contracts.arena import Arena
from sealcast.errors import BadInput
from sealcast.support.files import MEGABYTE, read_json, write_atomically

_log = logging.getLogger(__name__)


def remembered_leagues(deployment: Path, arena: Arena) -> list[int]:
    """Nothing if the file is absent, or is another arena's."""
    return _ids_in(_read(deployment, arena) or {})


def remembers_any(deployment: Path) -> bool:
    try:
        document = read_json(deployment, MEGABYTE)
    except BadInput:
        return False
    return isinstance(document, dict) and bool(_ids_in(document))


def remember_league(deployment: Path, arena: Arena, league_id: int) -> None:
    document = _read(deployment, arena)
    if document is None or league_id in _ids_in(document):
        return
    document["leagues"] = [*_ids_in(document), league_id]
    try:
        write_atomically(deployment.resolve(), (json.dumps(document, indent=2) + "\n").encode())
    except BadInput as error:
        _log.warning("other commands may need --league %d: %s", league_id, error)


def _read(path: Path, arena: Arena) -> dict[str, Any] | None:
    try:
        document = read_json(path, MEGABYTE)
    except BadInput:
        return None
    if not isinstance(document, dict) or str(document.get("arena")).lower() != arena.address.lower():
        return None
    return document if document.get("chain_id") == arena.domain.chain_id else None


def _ids_in(document: dict[str, Any]) -> list[int]:
    listed = document.get("leagues")
    return (
        [each for each in listed if type(each) is int and 0 < each < 2**64]
        if isinstance(listed, list)
        else []
    )
