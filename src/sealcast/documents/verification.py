"""A league, and the result of verifying it. They are dataclasses, so that `verify` starts quickly."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from sealcast.contracts.resolver import OracleKind
from sealcast.history import validity
from sealcast.history.findings import Finding, Verification, plain_value
from sealcast.history.model import History
from sealcast.history.witnessing import Witnessing
from sealcast.protocol.primitives import ZERO_ADDRESS, to_hex
from sealcast.support.shapes import as_json
from sealcast.support.times import time_text


@dataclass
class LeagueFacts:
    """What goes with any of a league's figures, wherever they are shown."""

    verified: bool
    labels: list[str]


@dataclass
class LeagueCore:
    """What every document says of a league."""

    id: int
    name: str
    kind: str
    operator: str
    chain_id: int
    arena: str
    block: int


@dataclass
class LeagueSummary(LeagueCore):
    labels: list[str]
    rules: str
    resolver: str
    publisher: str | None
    agents: int
    rounds: int
    as_of: str


@dataclass
class VerifiedLeague(LeagueCore):
    block_hash: str
    time: int
    oracles: dict[str, int]


@dataclass
class FindingDocument:
    message: str
    round: int | None
    agent: str | None
    expected: int | str | None
    found: int | str | None

    @classmethod
    def of(cls, finding: Finding) -> Self:
        values = map(plain_value, (finding.expected, finding.found))
        return cls(finding.message, finding.round_id, finding.agent, *values)


@dataclass
class LeagueGrade:
    grade: str | None
    counts: validity.Counts
    version: int
    rule: str
    rounds: list[validity.Graded]


@dataclass
class WitnessedRound:
    round: int
    witnessed: bool
    why_not: str | None


@dataclass
class Witnessed:
    """Rounds whose time for stamps is not over are left out, unless they have theirs already."""

    scheduled: int
    witnessed: int
    void: int
    authorities: list[str]
    rounds: list[WitnessedRound]

    @classmethod
    def of(cls, seen: Witnessing) -> Self:
        rounds = [WitnessedRound(round_id, why is None, why) for round_id, why in seen.rounds.items()]
        return cls(seen.scheduled, seen.witnessed, seen.void, list(seen.authorities), rounds)


@dataclass
class VerificationDocument(LeagueFacts):
    status: Literal["verified", "failed", "unchecked"]
    verdict: str
    on_chain: bool
    entries: int
    league: VerifiedLeague | None
    failures: list[FindingDocument]
    unchecked: list[FindingDocument]
    notes: list[FindingDocument]
    validity: LeagueGrade
    proves: list[str]
    does_not_prove: list[str]
    bundle_hash: str | None = None  # of a league that was read from a bundle
    signer: str | None = None
    witness: Witnessed | None = None


def verification_json(verification: Verification) -> dict[str, Any]:
    graded = verification.validity
    seen = verification.history.witnessing if verification.has_history else None
    document = VerificationDocument(
        verified=verification.verified,
        labels=list(verification.labels),
        status=verification.status,
        verdict=verification.verdict,
        on_chain=verification.on_chain,
        entries=verification.entries,
        league=_verified_league(verification.history) if verification.has_history else None,
        failures=[*map(FindingDocument.of, verification.failures)],
        unchecked=[*map(FindingDocument.of, verification.unchecked)],
        notes=[*map(FindingDocument.of, verification.notes)],
        validity=LeagueGrade(graded.grade, graded.counts, validity.VERSION, validity.RULE, []),
        proves=list(verification.proves),
        does_not_prove=list(verification.does_not_prove),
        witness=Witnessed.of(seen) if seen else None,
        **(verification.bundle or {}),
    )
    written = as_json(document)
    written["validity"]["rounds"] = graded.rounds_json  # which lasts from block to block
    return written


def league_summary(history: History, labels: tuple[str, ...]) -> LeagueSummary:
    terms = history.league.terms
    return LeagueSummary(
        **vars(_core(history)),
        labels=list(labels),
        rules=terms.rules,
        resolver=terms.resolver,
        publisher=None if terms.publisher == ZERO_ADDRESS else terms.publisher,
        agents=len(history.records),
        rounds=len(history.rounds),
        as_of=time_text(history.time),
    )


def _verified_league(history: History) -> VerifiedLeague:
    counts = validity.oracle_counts(history)
    oracles = {kind.value: counts[kind] for kind in OracleKind}
    return VerifiedLeague(
        **vars(_core(history)), block_hash=to_hex(history.block_hash), time=history.time, oracles=oracles
    )


def _core(history: History) -> LeagueCore:
    league, domain = history.league, history.domain
    kind = league.terms.kind.name.lower()
    return LeagueCore(
        league.id, league.terms.name, kind, league.operator, domain.chain_id, domain.contract, history.block
    )
