"""A league, and the result of verifying it.

`Verification.to_json` is public and writes the result itself, so that `verify` starts quickly. The models
here describe what it writes, and the API's tests hold the two together.
"""

from typing import Literal

from sealcast.contracts.resolver import OracleKind
from sealcast.documents.common import Document
from sealcast.history.model import History
from sealcast.protocol.primitives import ZERO_ADDRESS
from sealcast.support.times import time_text


class LeagueFacts(Document):
    """What goes with any of a league's figures, wherever they are shown."""

    verified: bool
    labels: list[str]


class LeagueCore(Document):
    """What every document says of a league."""

    id: int
    name: str
    kind: str
    operator: str
    chain_id: int
    arena: str
    block: int


class LeagueSummary(LeagueCore):
    labels: list[str]
    rules: str
    resolver: str
    publisher: str | None
    agents: int
    rounds: int
    as_of: str


class VerifiedLeague(LeagueCore):
    block_hash: str
    time: int
    oracles: dict[str, int]


class FindingDocument(Document):
    message: str
    round: int | None
    agent: str | None
    expected: int | str | None
    found: int | str | None


class ValidityCounts(Document):
    rounds: int
    void_rounds: int
    late_baselines: int
    missing_price_evidence: int
    markets: int
    dropped_markets: int
    unknown_oracles: int
    entries: int
    unsettled_entries: int
    forfeits: int
    coverage: float | None


class Grade(Document):
    grade: str | None
    counts: ValidityCounts


class RoundGrade(Grade):
    round: int
    oracles: list[OracleKind]


class LeagueGrade(Grade):
    version: int
    rule: str
    rounds: list[RoundGrade]


class VerificationDocument(LeagueFacts):
    """`bundle_hash` and `signer` are there only if the league was read from a bundle."""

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
    bundle_hash: str | None = None
    signer: str | None = None


def league_summary(history: History, labels: tuple[str, ...]) -> LeagueSummary:
    terms = history.league.terms
    return LeagueSummary(
        id=history.league.id,
        name=terms.name,
        kind=terms.kind.name.lower(),
        operator=history.league.operator,
        chain_id=history.domain.chain_id,
        arena=history.domain.contract,
        block=history.block,
        labels=list(labels),
        rules=terms.rules,
        resolver=terms.resolver,
        publisher=None if terms.publisher == ZERO_ADDRESS else terms.publisher,
        agents=len(history.records),
        rounds=len(history.rounds),
        as_of=time_text(history.time),
    )
