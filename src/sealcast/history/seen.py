"""The digests that an agent's client was shown. Stamps cannot show that a history was the only one."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from sealcast.errors import BadInput
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import Domain
from sealcast.protocol.wire import ServedRound
from sealcast.protocol.wire_fields import Hash, Number, Time
from sealcast.support.files import read_json, write_atomically
from sealcast.support.models import Model, validated
from sealcast.support.text import count_of
from sealcast.support.times import time_text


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
        path = _folder(home, served.domain, served.round.league_id) / f"{count}-{to_hex(digest)}.json"
        if not path.exists():
            seen = Seen(count=count, digest=digest, time=served.time)
            write_atomically(path, json.dumps(seen.model_dump(mode="json")).encode(), private=True)


def compare_with_seen(history: History, digests: Sequence[bytes], home: Path) -> Findings:
    """`digests` are the history's, by the count of logs."""
    findings, agreeing, against = Findings(), 0, []
    for path in _folder(home, history.domain, history.league.id).glob("*.json"):
        try:
            seen = validated(Seen, read_json(path), path)
        except BadInput as error:
            findings.notes.append(Finding(f"a digest that your agent kept cannot be read: {error}"))
            continue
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


def _folder(home: Path, domain: Domain, league_id: int) -> Path:
    return home / "seen" / f"{domain.chain_id}-{domain.contract}-{league_id}"
