"""Checks a witnessed league's stamps against their authorities' roots, and against the league's logs."""

import threading
from bisect import insort
from collections.abc import Sequence

from sealcast.chain.logs.log import Log
from sealcast.chain.timestamps import StampError, require_library, time_of
from sealcast.chain.witnesses import VARIABLE, pinned_witnesses, released_authorities
from sealcast.errors import SealcastError
from sealcast.history.findings import Finding, Findings, Verification
from sealcast.history.model import History, starts_with
from sealcast.history.witnessing import LATE_SECONDS, Sighting, Witnessing, witnessing_of
from sealcast.protocol.journal import Journal
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.witness_terms import WitnessTerms, witness_terms
from sealcast.support.text import count_of
from sealcast.support.times import time_text
from sealcast.venues.archive import Archive
from sealcast.venues.stamps import Stamp, StampFiles, statement


class Digests:
    """The journal's digest after each log. It hashes only the logs that it has not seen."""

    def __init__(self) -> None:
        self._logs: Sequence[Log] = ()
        self._digests = [Journal().digest]

    def of(self, history: History) -> Sequence[bytes]:
        """By the count of logs."""
        if not starts_with(history.logs, self._logs):
            del self._digests[1:]
        journal = Journal(self._digests[-1])
        for log in history.logs[len(self._digests) - 1 :]:
            journal = journal.after(log.block, log.signature, log.subject, log.data)
            self._digests.append(journal.digest)
        self._logs = history.logs
        return self._digests


class StampChecks:
    """What has been established about one league's stamps so far. Threads may share it."""

    def __init__(self, archive: Archive | None) -> None:
        self._files, self._digests = StampFiles(archive) if archive else None, Digests()
        self._held: list[tuple[Sighting, bytes]] = []  # with the digest that was stamped, in order of time
        self._unusable: list[str] = []
        self._last: tuple[Verification, Findings, Witnessing | None, Verification] | None = None
        self._lock = threading.Lock()
        self.certificates: dict[bytes, tuple[bytes, ...]] = {}  # of each root's latest token

    @property
    def last_number(self) -> int:
        return self._files.last if self._files else 0

    def added_to(self, verification: Verification) -> Verification:
        """It gives the same object for as long as nothing has changed."""
        if not (
            verification.has_history and (terms := witness_terms(verification.history.league.terms.rules))
        ):
            return verification
        witnessing = self._check(verification.history, terms, findings := Findings())
        if self._last is None or self._last[:3] != (verification, findings, witnessing):
            self._last = (
                verification,
                findings,
                witnessing,
                verification.adding(findings, witnessing=witnessing),
            )
        return self._last[3]

    def _check(self, history: History, terms: WitnessTerms, findings: Findings) -> Witnessing | None:
        try:
            pinned, sightings = pinned_witnesses(), self.sightings(history, findings)
        except SealcastError as error:
            findings.unchecked.append(Finding(f"the league's timestamps could not be checked: {error}"))
            return None
        witnessing = witnessing_of(
            history, terms, sightings, is_locked=history.league.terms.beacon == pinned.beacon
        )
        if self._files is None:
            findings.notes.append(
                Finding("no timestamps were read: name the league's archive with --archive")
            )
        if (pinned.authorities, pinned.beacon) != (released_authorities(), QUICKNET):
            names = ", ".join(each.name for each in pinned.authorities)
            findings.notes.append(Finding(f"this trusts the witnesses that {VARIABLE} names: {names}"))
        if self._unusable:
            count = count_of(len(self._unusable), "timestamp counts", "timestamps count")
            findings.notes.append(Finding(f"{count} for nothing, as {self._unusable[0]}"))
        findings.notes += [
            Finding(f"not witnessed: {why}", id_) for id_, why in witnessing.rounds.items() if why
        ]
        return witnessing

    def sightings(self, history: History, findings: Findings) -> list[Sighting]:
        """Those of this history, in order of time. The first of another history is added to the failures."""
        with self._lock:
            self._read_new(history)
            digests, agreeing, against = self._digests.of(history), list[Sighting](), list[Sighting]()
            for sighting, digest in self._held:
                if sighting.logs < len(digests):
                    (agreeing if digests[sighting.logs] == digest else against).append(sighting)
                elif (
                    sighting.time + LATE_SECONDS < history.time
                ):  # Otherwise it may be newer than the snapshot.
                    against.append(sighting)
        for first in against[:1]:
            findings.failures.append(
                Finding(
                    f"the history was rewritten: at {time_text(first.time)} {first.authority} stamped "
                    f"{count_of(first.logs, 'log')}, which are not the league's first {first.logs:,} now"
                )
            )
        return agreeing

    def _read_new(self, history: History) -> None:
        if self._files is None:
            return
        require_library()
        authorities = {each.root: each for each in pinned_witnesses().authorities}
        for number, data in self._files.new().items():
            try:
                stamp = Stamp.model_validate_json(data)
            except ValueError:
                self._unusable.append(f"stamp {number} is damaged, or of a later version")
                continue
            message = statement(history.domain, history.league.id, stamp.count, stamp.digest)
            for saved in stamp.tokens:
                try:
                    if not (authority := authorities.get(saved.root)):
                        raise StampError("its authority is not one of those pinned")
                    sighting = Sighting(time_of(authority, message, saved.token), stamp.count, authority.name)
                except StampError as error:
                    self._unusable.append(f"in stamp {number}: {error}")
                else:
                    insort(self._held, (sighting, stamp.digest))
                    self.certificates[saved.root] = saved.certificates
