"""The keeper's work on envelopes: each is opened once, and a bad one is remembered between runs."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sealcast.chain.drand import BeaconUnavailable, Drand
from sealcast.history.envelopes import open_envelopes, sealed_entries
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.protocol.primitives import Address, keccak
from sealcast.protocol.types import Opening

# One fingerprint a line. The number is the format's version.
BAD_ENVELOPES_FILE = "bad-envelopes-1.txt"

_log = logging.getLogger(__name__)


class Unsealer:
    """`cache` is a folder. Without one, or if it cannot be written, bad envelopes are tried at each start."""

    def __init__(self, drand: Drand, cache: Path | None) -> None:
        self._drand, self._file = drand, cache and cache / BAD_ENVELOPES_FILE
        self._bad: set[str] = set()
        # By round, then by fingerprint. They are kept until they are on chain.
        self._good: dict[int, dict[str, Opening]] = {}
        self.problems: dict[int, str] = {}  # by round: why its envelopes stay shut, though they are due
        if self._file:
            with suppress(OSError):
                self._bad = set(self._file.read_text(errors="replace").split())

    def openings(self, history: History, past: RoundHistory) -> dict[Address, Opening]:
        """Of the round's sealed entries, as far as they can be opened now."""
        sealed = {_fingerprint(history, past, entry): entry for entry in sealed_entries(past)}
        good = {key: each for key, each in self._good.get(past.round.id, {}).items() if key in sealed}
        untried = {key: entry for key, entry in sealed.items() if key not in good and key not in self._bad}
        if untried and (signature := self._signature(history, past)):
            found = open_envelopes(history, past, signature, untried.values())
            good |= {key: opening for key, entry in untried.items() if (opening := found[entry.agent])}
            self._remember_bad(past, {key: entry for key, entry in untried.items() if key not in good})
        self._good[past.round.id] = good
        return {sealed[key].agent: opening for key, opening in good.items()}

    def keep_only(self, rounds: Iterable[RoundHistory]) -> None:
        self._good = {p.round.id: self._good[p.round.id] for p in rounds if p.round.id in self._good}

    def _signature(self, history: History, past: RoundHistory) -> bytes | None:
        number = past.round.schedule.beacon_round
        if history.time < history.league.terms.beacon.time_of(number) or past.round.id in self.problems:
            return None
        try:
            return self._drand.signature(number)
        except BeaconUnavailable as error:
            self.problems[past.round.id] = problem = f"round {past.round.id} has to wait: {error}"
            _log.warning("%s", problem)
            return None

    def _remember_bad(self, past: RoundHistory, bad: dict[str, Entry]) -> None:
        for entry in bad.values():
            _log.warning(
                "round %d: %s must reveal by hand, as its envelope is bad", past.round.id, entry.agent
            )
        self._bad.update(bad)
        if bad and self._file:
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with self._file.open("a") as file:
                    # The line break comes first, so that a line that was cut short spoils no other.
                    file.write("".join(f"\n{key}" for key in bad))


def _fingerprint(history: History, past: RoundHistory, entry: Entry) -> str:
    """Covers all that decides whether an envelope is good, so it holds across reorgs and leagues."""
    place = f"{history.domain.chain_id} {history.domain.contract} {past.round.id} {entry.agent}".encode()
    return keccak(place + past.round.hash + entry.commitment + entry.envelope).hex()
