"""How cleanly each round and league was run: a grade from stated counts, and the league's labels."""

from collections import Counter
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from sealcast.contracts.resolver import OracleKind, copied_kind, feed_kind, oracle_kind
from sealcast.history import witnessing
from sealcast.history.model import History, RoundHistory, derived
from sealcast.protocol.price_legs import Leg
from sealcast.protocol.primitives import ZERO_HASH, Address
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import LeagueKind, Market, RoundState
from sealcast.support.shapes import about, as_json

VERSION = 1
LATE_BASELINE_SECONDS = 300
# The largest share, in percent, that any one flaw may have.
GRADES = {"A": 5, "B": 20, "C": 50, "D": 100}
UNVERIFIED = "F"
RULE = (
    "The flaw with the largest share sets the grade: "
    + ", ".join(f"{grade} up to {percent}%" for grade, percent in GRADES.items())
    + f". Only resolved and void rounds count, and a league that is not verified gets {UNVERIFIED}."
)


@dataclass(frozen=True)
class Counts:
    """Totals over finished rounds. A void round adds only to `rounds` and `void_rounds`."""

    rounds: int = 0
    void_rounds: int = 0
    late_baselines: int = 0
    missing_price_evidence: int = 0
    markets: int = 0
    dropped_markets: int = 0
    unknown_oracles: int = 0
    entries: int = 0
    unsettled_entries: int = 0
    forfeits: int = 0
    coverage: float | None = (
        None  # the share of entries that are scored or forfeited; it follows from the rest
    )

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "coverage", 1 - self.unsettled_entries / self.entries if self.entries else None
        )

    @property
    def flaws(self) -> dict[str, tuple[int, int]]:
        """Each count, and what it is out of."""
        baselines = self.rounds - self.void_rounds
        return {
            "unsettled_entries": (self.unsettled_entries, self.entries),
            "dropped_markets": (self.dropped_markets, self.markets),
            "void_rounds": (self.void_rounds, self.rounds),
            "forfeits": (self.forfeits, self.entries),
            "late_baselines": (self.late_baselines, baselines),
            "missing_price_evidence": (self.missing_price_evidence, baselines),
            "unknown_oracles": (self.unknown_oracles, self.markets),
        }


@dataclass(frozen=True)
class Graded:
    round: int
    grade: str | None = field(metadata=about("Null until a round has finished."))
    counts: Counts
    oracles: tuple[OracleKind, ...] = field(metadata=about("Of each market."))


@dataclass(frozen=True)
class Validity:
    grade: str | None
    counts: Counts
    rounds: dict[int, Graded]

    @cached_property
    def rounds_json(self) -> list[dict[str, Any]]:
        return [as_json(each) for each in self.rounds.values()]


def validity_of(history: History, is_verified: bool) -> Validity:
    return _validity_of(history, is_verified, history.states)


@derived
def _validity_of(history: History, is_verified: bool, _states: list[RoundState]) -> Validity:
    rounds = {
        round_id: _graded(past, past.state(history.time), tuple(oracles_of(history, past)), is_verified)
        for round_id, past in history.rounds.items()
    }
    summed = (each.name for each in fields(Counts) if each.name != "coverage")
    total = Counts(**{name: sum(getattr(each.counts, name) for each in rounds.values()) for name in summed})
    return Validity(grade_of(total) if is_verified else UNVERIFIED, total, rounds)


@derived
def _graded(
    past: RoundHistory, state: RoundState, oracles: tuple[OracleKind, ...], is_verified: bool
) -> Graded:
    counts = _count(past, state, oracles)
    return Graded(past.round.id, grade_of(counts) if is_verified else UNVERIFIED, counts, oracles)


def grade_of(counts: Counts) -> str | None:
    if not counts.rounds:
        return None
    flaws = counts.flaws.values()
    return next(grade for grade, most in GRADES.items() if all(100 * n <= most * of for n, of in flaws))


def _count(past: RoundHistory, state: RoundState, oracles: tuple[OracleKind, ...]) -> Counts:
    if state is RoundState.VOID or past.drops_every_market:
        return Counts(rounds=1, void_rounds=1)
    if not (past.baseline and past.resolved):
        return Counts()
    unscored = [entry for entry in past.entries.values() if not entry.scored]
    forfeits = sum(entry.forfeited is not None for entry in unscored)
    return Counts(
        rounds=1,
        late_baselines=int(past.baseline.time - past.round.schedule.commit_deadline > LATE_BASELINE_SECONDS),
        missing_price_evidence=int(past.evidence_hash == ZERO_HASH),
        markets=len(past.prices),
        dropped_markets=len(past.prices) - past.counted,
        unknown_oracles=oracles.count(OracleKind.UNKNOWN),
        entries=len(past.entries),
        unsettled_entries=len(unscored) - forfeits,
        forfeits=forfeits,
    )


MEANINGS = {
    "simulated": "The questions, prices and outcomes are simulated.",
    "retrospective": "Past questions were replayed, so the outcomes were known before any entry was made.",
    "operator-resolved": "The league's own operator decides outcomes.",
    "autonomous": "A contract with no owner asks the questions, and takes prices and outcomes from feeds.",
    "local-chain": "The league's owner holds its chain, and could rewrite its history or set its clock.",
    "local-beacon": "The league's owner holds the beacon too, and could read sealed forecasts early.",
    "copied-outcomes": "The markets are Polymarket's. The owner copies their outcomes from Polygon, where "
    "`sealcast verify` can compare them.",
    **witnessing.MEANINGS,
}
# `sealcast up` starts the rules of a league on its own chain with this.
SELF_HOSTED = "This league runs on its owner's own chain."


def labels_of(history: History) -> tuple[str, ...]:
    terms, seen = history.league.terms, history.witnessing
    kind, is_self_hosted = terms.kind, terms.rules.startswith(SELF_HOSTED)
    applies = {
        "simulated": kind is LeagueKind.SIMULATED,
        "retrospective": kind is LeagueKind.RETROSPECTIVE,
        "operator-resolved": oracle_counts(history)[OracleKind.OPERATOR] > 0,
        "autonomous": history.is_autonomous,
        "local-chain": is_self_hosted,
        "local-beacon": is_self_hosted and terms.beacon != QUICKNET and not (seen and seen.is_locked),
        "copied-outcomes": history.copies_polygon,
        **{label: bool(seen and seen.label == label) for label in witnessing.MEANINGS},
    }
    return tuple(label for label in MEANINGS if applies[label])


def meanings_for(history: History | None) -> dict[str, str]:
    """A league's own say how many of its rounds were witnessed."""
    if not (history and (seen := history.witnessing) and seen.label):
        return MEANINGS
    return MEANINGS | {seen.label: f"Outside authorities {seen}. {MEANINGS[seen.label]}"}


def oracles_of(history: History, past: RoundHistory) -> list[OracleKind]:
    facts = history.league.operator, history.domain.chain_id, history.is_autonomous, history.copies_polygon
    return list(_oracles_of(past, *facts))


@derived
def _oracles_of(
    past: RoundHistory, operator: Address, chain_id: int, is_autonomous: bool, copies_polygon: bool
) -> list[OracleKind]:
    if copies_polygon:
        return [copied_kind(market) for market in past.round.markets]

    def kind_of(market: Market) -> OracleKind:
        # Any league can copy a price league's rules, or name a feed as an oracle. So only the id is believed.
        kind = oracle_kind(market, operator, chain_id)
        is_leg = is_autonomous and kind is OracleKind.UNKNOWN
        return feed_kind(Leg.of(market.id).feed, chain_id) if is_leg else kind

    return [kind_of(market) for market in past.round.markets]


@derived
def oracle_counts(history: History) -> Counter[OracleKind]:
    return Counter(kind for past in history.rounds.values() for kind in oracles_of(history, past))
