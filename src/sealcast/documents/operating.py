"""What `sealcast round`, `league` and `markets` print. Times in these shapes are Unix seconds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, Self

from pydantic import field_serializer

from sealcast.chain.sending.fees import Cost
from sealcast.documents.common import Document
from sealcast.documents.round_core import ReportedMarket, RoundCore, RoundReport, entry_states, round_core
from sealcast.history.model import OUTCOME_TEXTS, History, RoundHistory
from sealcast.history.validity import labels_of
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import EntryState, League, LeagueTerms, MarketStatus, RoundState
from sealcast.support.text import count_of
from sealcast.support.times import parse_iso_time, span_text, time_text
from sealcast.venues.proposals import Proposal
from sealcast.venues.venue import Candidate, chosen

# Rounds


@dataclass(frozen=True)
class Hands:
    """Who takes a round's next step."""

    program: str  # how Sealcast was started
    is_up: bool = False  # `up` runs the league now
    has_keeper: bool = True  # without which `up` neither resolves nor settles


class LeagueHeading(Document):
    league_id: int
    labels: tuple[str, ...]
    time: int


class RoundProgress(RoundCore):
    entry_states: dict[str, int]  # only those that some entry is in
    next: str

    @property
    def is_finished(self) -> bool:
        is_settled = self.entry_states.keys() <= {EntryState.SCORED, EntryState.FORFEITED}
        return self.state == RoundState.VOID or (self.state == RoundState.RESOLVED and is_settled)

    @field_serializer("commit_deadline", "baseline_deadline", "end", "expiry")
    def _in_seconds(self, time: str) -> int:
        return int(parse_iso_time(time))


class MarketProgress(ReportedMarket):
    @field_serializer("end")
    def _in_seconds(self, time: str) -> int:
        return int(parse_iso_time(time))


class ProposedAnswer(Document):
    """What the operator is about to report for one question."""

    markets: list[int]  # their numbers
    question: str
    answer: str
    proposed_at: int
    final_at: int


class RoundListing(LeagueHeading):
    rounds: list[RoundProgress]

    @classmethod
    def of(cls, history: History, hands: Hands) -> Self:
        rounds = [_progress(history, past, hands) for past in history.rounds.values()]
        return cls(**dict(_heading(history)), rounds=rounds)


class RoundStatus(RoundProgress, LeagueHeading):
    markets: list[MarketProgress]
    proposed: list[ProposedAnswer]
    faults: list[str]  # in the file of questions

    @classmethod
    def of(
        cls,
        history: History,
        past: RoundHistory,
        status: Callable[[bytes], MarketStatus],
        proposals: Mapping[bytes, Proposal],
        faults: Sequence[str],
        hands: Hands,
    ) -> Self:
        """Until the round is resolved, an outcome is what the resolver's `status` says now."""
        markets = []
        for shown, market in zip(RoundReport.of(history, past).markets, past.round.markets, strict=True):
            outcome = shown.outcome or OUTCOME_TEXTS.get(status(market.id))
            markets.append(MarketProgress.model_validate(vars(shown) | {"outcome": outcome}))
        proposed = [
            ProposedAnswer(
                markets=[leg + 1 for leg in question.legs],
                question=question.title,
                answer=proposal.answer,
                proposed_at=proposal.proposed_at,
                final_at=proposal.final_at,
            )
            for question in (past.questions if past.baseline else ())
            if (proposal := proposals.get(past.round.markets[question.legs[0]].id))
            and any(markets[leg].outcome is None for leg in question.legs)
        ]
        progress = _progress(history, past, hands)
        return cls(
            **dict(_heading(history)), **dict(progress), markets=markets, proposed=proposed, faults=[*faults]
        )


def unsettled(past: RoundHistory) -> int:
    return sum(not entry.is_settled for entry in past.entries.values())


def next_step(history: History, past: RoundHistory, hands: Hands) -> str:
    """What the round is waiting for, with the command to run unless `up` sees to it."""
    program, up, up_keeps = hands.program, f"`{hands.program} up`", hands.is_up and hands.has_keeper
    schedule, number, now = past.round.schedule, past.round.id, history.time

    def at(time: int) -> str:
        return f"{time_text(time)} (in {span_text(time - now)})" if time > now else time_text(time)

    def run(step: str) -> str:
        return f"`{program} keeper --once`" if history.is_autonomous else f"`{program} round {step} {number}`"

    state, window = past.state(now), span_text(schedule.baseline_deadline - schedule.commit_deadline)
    if state == RoundState.OPEN:
        commits = f"Agents commit until {at(schedule.commit_deadline)}."
        if hands.is_up:
            return f"{commits} Then {up} will post the baseline, so keep it running."
        return f"{commits} Then run {run('baseline')} within {window}, or the round is void."
    if state == RoundState.CLOSED and hands.is_up:
        return (
            f"{up} will post the baseline. With none by {at(schedule.baseline_deadline)}, the round is void."
        )
    if state == RoundState.CLOSED:
        return f"Run {run('baseline')} before {at(schedule.baseline_deadline)}, or the round is void."
    if state == RoundState.VOID:
        return "Nothing: it got no baseline in time, and counts for nobody."
    if past.resolved is None:
        resolves = f"{up} will resolve it" if up_keeps else f"run {run('resolve')}"
        return (
            f"From {at(schedule.end)}, once every market has an outcome, {resolves}. "
            f"From {at(schedule.expiry)} it drops those that have none."
        )
    if not (left := unsettled(past)):
        return f"Nothing: every entry is settled. `{program} leaderboard` shows the board."
    grace_end = past.resolved.time + history.league.terms.timing.grace
    settles = f"{up} will settle" if up_keeps else f"Run {run('settle')} for"
    return (
        f"{settles} {count_of(left, 'entry', 'entries')}. "
        f"From {at(grace_end)} it forfeits those that nobody can open."
    )


def _heading(history: History) -> LeagueHeading:
    return LeagueHeading(league_id=history.league.id, labels=labels_of(history), time=history.time)


def _progress(history: History, past: RoundHistory, hands: Hands) -> RoundProgress:
    core = vars(round_core(history, past))
    states = {state: count for state, count in entry_states(past).items() if count}
    return RoundProgress(**core, entry_states=states, next=next_step(history, past, hands))


# Candidates for a round


class UnusableCandidate(Document):
    """A listing that could not be read as a market."""

    id: None
    question: str
    selected: bool
    reason: str | None


class MarketCandidate(Document):
    id: str
    question: str
    outcomes: tuple[str, str]
    price: float | None
    category: str
    event: str
    end: int
    volume: int
    token_id: str
    selected: bool
    reason: str | None


class Selection(Document):
    commit_deadline: int
    selected: int
    markets: list[MarketCandidate | UnusableCandidate]

    @classmethod
    def of(cls, deadline: int, candidates: Sequence[Candidate]) -> Self:
        markets = [*map(_candidate, candidates)]
        return cls(commit_deadline=deadline, selected=len(chosen(candidates)), markets=markets)


class OpeningDryRun(Document):
    dry_run: Literal[True] = True
    commit_deadline: int
    markets: list[MarketCandidate | UnusableCandidate]

    @classmethod
    def of(cls, deadline: int, candidates: Sequence[Candidate]) -> Self:
        return cls(commit_deadline=deadline, markets=[*map(_candidate, candidates)])


def _candidate(candidate: Candidate) -> MarketCandidate | UnusableCandidate:
    question, reason = candidate.question, candidate.reason
    if (market := candidate.market) is None:
        return UnusableCandidate(id=None, question=question, selected=reason is None, reason=reason)
    return MarketCandidate(
        id=to_hex(market.id),
        question=question,
        outcomes=market.outcomes,
        price=market.price,
        category=market.category,
        event=market.event,
        end=market.end,
        volume=market.volume,
        token_id=str(market.token_id),
        selected=reason is None,
        reason=reason,
    )


# Leagues


class Terms(Document):
    name: str
    kind: str
    rules: str
    resolver: Address
    publisher: Address
    timing: dict[str, int]
    beacon: str


class CreationDryRun(Terms):
    dry_run: Literal[True] = True
    gas: int
    gas_price_gwei: float
    cost: float
    currency: str

    @classmethod
    def of(cls, terms: LeagueTerms, cost: Cost) -> Self:
        return cls.model_validate({**dict(_terms(terms)), **cost.to_json()})


class CreatedLeague(Terms):
    id: int
    created: bool  # False if this key had already created it
    operator: Address

    @classmethod
    def of(cls, league: League, created: bool) -> Self:
        return cls(**dict(_terms(league.terms)), id=league.id, created=created, operator=league.operator)


class StoredLeague(Document):
    """All that is known of a league whose logs cannot be read."""

    id: int
    operator: Address
    rounds: int
    labels: tuple[str, ...] = ()


class ListedLeague(Terms, StoredLeague):
    @classmethod
    def of(cls, history: History) -> Self:
        league = history.league
        return cls(
            **dict(_terms(league.terms)),
            id=league.id,
            operator=league.operator,
            rounds=len(history.rounds),
            labels=labels_of(history),
        )


class LeagueListing(Document):
    arena: Address
    count: int
    leagues: list[ListedLeague | StoredLeague]


def _terms(terms: LeagueTerms) -> Terms:
    return Terms(
        name=terms.name,
        kind=terms.kind.name.lower(),
        rules=terms.rules,
        resolver=terms.resolver,
        publisher=terms.publisher,
        timing=asdict(terms.timing),
        beacon=terms.beacon.chain_hash.hex(),
    )
