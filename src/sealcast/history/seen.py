"""The digests that an agent's client was shown. Stamps cannot show that a history was the only one."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from sealcast.errors import BadInput
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import Domain
from sealcast.protocol.wire import ServedRound
from sealcast.protocol.wire_fields import Hash, Number, Time
from sealcast.support.files import MEGABYTE, read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.support.text import count_of
from sealcast.support.times import time_text

_BACKUP, _MAX_BACKUP_BYTES = "sealcast-browser-backup", 64 * MEGABYTE


class Seen(Model):
    format: Literal["sealcast-seen"] = "sealcast-seen"
    version: Literal[1] = 1
    count: Number
    digest: Hash
    time: Time  # the chain's


def keep_digest(home: Path, served: ServedRound) -> None:
    """Each goes in a file of its own, so that clients which share a folder need no lock."""
    if served.journal:
        count, digest = served.journal
        path = home / "seen" / _name(served.domain, served.round.league_id) / f"{count}-{to_hex(digest)}.json"
        if not path.exists():
            seen = Seen(count=count, digest=digest, time=served.time)
            write_atomically(path, json.dumps(seen.model_dump(mode="json")).encode(), private=True)


def has_digests(home: Path, history: History) -> bool:
    return (home / "seen" / _name(history.domain, history.league.id)).is_dir()


def compare_with_seen(history: History, digests: Sequence[bytes], places: Sequence[Path]) -> Findings:
    """`digests` are the history's, by the count of logs. A place is an agent's folder or a backup."""
    findings, agreeing, against = Findings(), 0, []
    for place in dict.fromkeys(places):
        if not (kept := list(_kept_in(place, _name(history.domain, history.league.id), findings))):
            findings.notes.append(Finding(f"{place} holds no digest of this league"))
        for seen, path in kept:
            if seen.count < len(digests) and digests[seen.count] == seen.digest:
                agreeing += 1
            elif seen.count < len(digests) or seen.time < history.time:  # or it is newer than the snapshot
                against.append((seen.count, seen.time, path))
    if against:
        count, time, path = min(against)
        findings.failures.append(
            Finding(
                f"your agent was shown another history: the {count_of(count, 'log')} that it saw at "
                f"{time_text(time)} are not the league's first {count:,} now. Its record is {path}"
            )
        )
    elif agreeing:
        findings.notes.append(
            Finding(f"it agrees with the {count_of(agreeing, 'digest')} that your agent kept")
        )
    return findings


def _kept_in(place: Path, league: str, findings: Findings) -> Iterator[tuple[Seen, Path]]:
    records: list[tuple[object, Path]]
    if is_folder := place.is_dir():
        records = [(None, path) for path in (place / "seen" / league).glob("*.json")]
    else:
        records = [(record, place) for record in _in_backup(place, league)]
    for record, path in records:
        try:
            yield validated(Seen, read_json(path) if is_folder else record, path), path
        except BadInput as error:
            findings.notes.append(Finding(f"a digest that your agent kept cannot be read: {error}"))


def _in_backup(path: Path, league: str) -> list[object]:
    """A backup also holds a key, so no message quotes the rest of it."""
    backup = read_json(path, _MAX_BACKUP_BYTES)
    is_backup = isinstance(backup, dict) and backup.get("format") == _BACKUP
    if not (is_backup and isinstance(records := backup.get("seen", []), list)):
        raise BadInput(f"{path} is neither an agent's folder nor a backup from a league's page")
    return [each for each in records if isinstance(each, dict) and each.get("league") == league]


def _name(domain: Domain, league_id: int) -> str:
    return f"{domain.chain_id}-{domain.contract}-{league_id}"
