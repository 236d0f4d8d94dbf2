"""The result of verifying a league or a bundle, and the findings that it is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from sealcast.errors import SealcastError
from sealcast.history.annex import Annex
from sealcast.history.model import History, derived
from sealcast.history.validity import UNVERIFIED, Counts, Validity, labels_of, validity_of
from sealcast.protocol.primitives import Address, to_hex
from sealcast.support.text import count_of, shorten


@dataclass(frozen=True, slots=True)
class Finding:
    message: str
    round_id: int | None = None
    agent: Address | None = None
    expected: object = None
    found: object = None

    def __str__(self) -> str:
        place = ", ".join(
            f"{what} {which}"
            for what, which in (("round", self.round_id), ("agent", self.agent))
            if which is not None
        )
        text = f"{place}: {self.message}" if place else self.message
        if self.expected is None and self.found is None:
            return text
        expected, found = (
            "nothing" if v is None else shorten(str(plain_value(v)), 300) for v in (self.expected, self.found)
        )
        return f"{text} (expected {expected}, found {found})"


@dataclass
class Findings:
    failures: list[Finding] = field(default_factory=list)
    unchecked: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)

    def expect(
        self,
        expected: object,
        found: object,
        otherwise: str,
        round_id: int | None = None,
        agent: Address | None = None,
    ) -> bool:
        if expected != found:
            self.failures.append(Finding(otherwise, round_id, agent, expected, found))
        return expected == found

    def extend(self, more: "Findings") -> None:
        self.failures += more.failures
        self.unchecked += more.unchecked
        self.notes += more.notes


class BrokenRule(SealcastError):
    """The logs show something that the contracts do not allow."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(str(finding))
        self.finding = finding


def plain_value(value: object) -> int | str | None:
    if isinstance(value, bytes):
        return to_hex(value)
    return value if value is None or isinstance(value, int | str) else str(value)


@derived
def _count_entries(history: History) -> int:
    return sum(len(past.entries) for past in history.rounds.values())


PROVEN_OFFLINE = (
    "the logs obey the rules and their deadlines",
    "each opening matches its commitment",
    "each score, forfeit and published record follows from the logs",
)
PROVEN_ON_CHAIN = (
    "the contracts are those of a release",
    "these are all of the league's logs, unaltered",
    "each outcome is the resolver's",
    "the arena's records and the ERC-8004 entries hold the same numbers",
)
UNPROVEN_OFFLINE = (
    "that these logs were ever on a chain",
    "that nothing was left out",
    "that the outcomes are the resolver's",
    "that the contracts are those of a release",
)
BY_THE_FEEDS = "a price league's contract runs it, and each baseline and outcome follows from the feeds"
STAMPED_IN_TIME = "each witnessed round's entries existed five minutes after its deadline"
THE_ONLY_HISTORY = "its owner had no other history stamped"
POLYGONS_OUTCOMES = "the outcomes are those on Polygon"
UNPROVEN_PRICES = "that the baselines were the true mid-prices"
UNPROVEN_FEEDS = "that the feeds' prices were true"
UNPROVEN_MODELS = "that an agent runs the model it names"


class Verification:
    """`on_chain` is False for a bundle that was replayed offline. `bundle` holds facts about the file.

    A live league has no `annex` until `with_annex` has read it.
    """

    def __init__(
        self,
        history: History | None,
        findings: Findings,
        *,
        on_chain: bool,
        bundle: Mapping[str, Any] | None = None,
        annex: Annex | None = None,
    ) -> None:
        self._history, self.on_chain, self.bundle, self.annex = history, on_chain, bundle, annex
        self.failures, self.unchecked, self.notes = findings.failures, findings.unchecked, findings.notes

    def adding(self, more: Findings, **established: Any) -> "Verification":
        """`established` are fields of its history, such as `prices_audited`."""
        findings = Findings(list(self.failures), list(self.unchecked), list(self.notes))
        findings.extend(more)
        history = replace(self.history, **established) if any(established.values()) else self._history
        return Verification(history, findings, on_chain=self.on_chain, bundle=self.bundle, annex=self.annex)

    def with_notes_on(self, round_id: int | None) -> "Verification":
        """Leaves out other rounds' notes. Failures stay, whichever round they are in."""
        notes = [note for note in self.notes if round_id is None or note.round_id in (None, round_id)]
        findings = Findings(self.failures, self.unchecked, notes)
        return Verification(
            self._history, findings, on_chain=self.on_chain, bundle=self.bundle, annex=self.annex
        )

    @property
    def verified(self) -> bool:
        return self.has_history and not self.failures and not self.unchecked

    @property
    def status(self) -> Literal["verified", "failed", "unchecked"]:
        return "verified" if self.verified else "failed" if self.failures else "unchecked"

    @property
    def has_history(self) -> bool:
        return self._history is not None

    @property
    def history(self) -> History:
        """Raises if the logs could not be read or replayed. A history alone does not mean verified."""
        if self._history is None:
            raise SealcastError(f"not verified: {(self.failures or self.unchecked)[0]}")
        return self._history

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return labels_of(self._history) if self._history else ()

    @cached_property
    def validity(self) -> Validity:
        return (
            validity_of(self._history, self.verified) if self._history else Validity(UNVERIFIED, Counts(), {})
        )

    @property
    def entries(self) -> int:
        """How many commitments there are."""
        return _count_entries(self._history) if self._history else 0

    @property
    def proves(self) -> tuple[str, ...]:
        on_chain = (*PROVEN_ON_CHAIN, *([BY_THE_FEEDS] if "autonomous" in self.labels else []))
        outside = self._outside_claims(proven=True)
        return (*PROVEN_OFFLINE, *(on_chain if self.on_chain else ()), *outside) if self.verified else ()

    @property
    def does_not_prove(self) -> tuple[str, ...]:
        offline, prices = [*UNPROVEN_OFFLINE], UNPROVEN_PRICES
        if "autonomous" in self.labels:
            offline, prices = [*offline, f"that {BY_THE_FEEDS}"], UNPROVEN_FEEDS
        outside = (f"that {claim}" for claim in self._outside_claims(proven=False))
        return (*(() if self.on_chain else offline), *outside, prices, UNPROVEN_MODELS)

    def _outside_claims(self, *, proven: bool) -> list[str]:
        """Those of a witnessed league that hold, or those that were not shown to."""
        claims, history = {}, self._history
        if history and history.witnessing:
            claims = {STAMPED_IN_TIME: True, THE_ONLY_HISTORY: False}
        if history and history.copies_polygon:
            claims[POLYGONS_OUTCOMES] = history.outcomes_compared
        return [claim for claim, holds in claims.items() if holds == proven]

    @property
    def verdict(self) -> str:
        if self.failures:
            return f"FAILED verification: {count_of(len(self.failures), 'check')} did not hold."
        if not self.verified:
            return f"NOT VERIFIED: {count_of(len(self.unchecked), 'check')} could not be made."
        how = "against the chain" if self.on_chain else "offline"
        entries, rounds = (
            count_of(self.entries, "entry", "entries"),
            count_of(len(self.history.rounds), "round"),
        )
        return f"Verified {how}: {entries} in {rounds}, as of block {self.history.block:,}."
