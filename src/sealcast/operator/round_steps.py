"""Takes a round through its life: opening, baseline, outcomes and resolution. The keeper settles it.

Each step has two halves. `plan_*` sends nothing and returns a plan, which a command can print. Its partner
carries that plan out, through any `Transactor`. The daemon, the `round` commands and the local leagues
all work through this one class.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from sealcast.chain.calls import Call, Transactor, estimate_gas
from sealcast.chain.paced import PacedRpc
from sealcast.chain.sending.sender import MAX_CALL_BYTES
from sealcast.contracts.arena import Arena, opened_round
from sealcast.contracts.desk import Desk
from sealcast.contracts.resolver import (
    NO_PAYOUTS,
    SPLIT_PAYOUTS,
    YES_PAYOUTS,
    ConditionalTokens,
    OracleKind,
    Resolver,
    oracle_kind,
)
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History, RoundHistory
from sealcast.operator.opening_priors import priors_at_opening, with_priors
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.questions import contradiction
from sealcast.protocol.rounds import check_round
from sealcast.protocol.types import CERTAIN, League, Market, MarketStatus, Round, RoundState
from sealcast.protocol.witness_terms import copies_polygon
from sealcast.support.files import read_bytes, write_atomically
from sealcast.support.text import count_of, shorten
from sealcast.support.times import time_text
from sealcast.venues.archive import LATER_SHELF, MAX_FILE_BYTES, Archive
from sealcast.venues.asked import Asked, Difference
from sealcast.venues.evidence import Reading, evidence_of, read_evidence
from sealcast.venues.http import SourceError
from sealcast.venues.rule import Rule
from sealcast.venues.venue import Candidate, LeagueContext, Venue, chosen, commonest_reasons

PAYOUTS = {MarketStatus.YES: YES_PAYOUTS, MarketStatus.NO: NO_PAYOUTS, MarketStatus.SPLIT: SPLIT_PAYOUTS}

Outcomes = Mapping[bytes, MarketStatus]  # by market id

# The code of a resolver that calls every market open, and an upper bound on the gas that a real one adds
# for each market on Polygon.
_ALWAYS_OPEN, _STATUS_GAS = bytes.fromhex("60015f5260205ff3"), 15_000
_READINGS_FOLDER = "drafts"  # of baselines; an agent's drafts are in the relayer's queue


def price_timeout(baseline_window: int) -> float:
    """Seconds: short enough that a hanging request for prices can be tried again within the window."""
    return min(10, baseline_window / 30)


class TooFewMarkets(SealcastError):
    """The venue offers fewer markets than the league's rule needs for a round."""


@dataclass(frozen=True)
class OpeningPlan:
    deadline: int
    candidates: Sequence[Candidate]  # with those that were left out
    markets: Sequence[Market]
    earlier_rounds: int  # once the league has more, the plan is out of date
    call: Call


@dataclass(frozen=True)
class BaselinePlan:
    round: Round
    readings: Mapping[bytes, Reading]  # by market id; an unread market is dropped, with the reason
    unread: Mapping[bytes, str]  # by market id, why its price could not be fetched this time

    @property
    def problem(self) -> str | None:
        if not self.unread:
            return None
        return f"no price for {count_of(len(self.unread), 'market')}: {min(self.unread.values())}"


@dataclass(frozen=True)
class OutcomePlan:
    round: Round
    reports: Sequence[tuple[Market, MarketStatus]]  # what the operator is to report as their oracle
    lacking: Sequence[int]  # the markets, numbered from 1, that will still have no outcome after that
    obstacle: str | None  # why the round cannot be resolved even then
    contradictions: Sequence[str]  # why some questions cannot be reported; their markets count as lacking


class RoundSteps:
    """Evidence is published in `archive`. With `data`, a folder, prices that were read survive a restart.

    With no `rule`, it follows the one that the league published.
    """

    def __init__(
        self,
        arena: Arena,
        league: League,
        venue: Venue,
        archive: Archive,
        *,
        rule: Rule | None = None,
        data: Path | None = None,
    ) -> None:
        self.arena, self.league, self.venue, self.archive = arena, league, venue, archive
        self.rule = rule or Rule.of_league(league.terms.rules)
        self.resolver = Resolver(arena.rpc, league.terms.resolver)
        self._context = LeagueContext(league, arena.address, self.rule, self.resolver.status)
        self._asked: dict[tuple[bytes, RoundState], list[Asked]] = {}  # by a round's hash and state
        self._readings_folder = data and data / _READINGS_FOLDER
        # What the disk would not take, by round hash and by the evidence's hash.
        self._unsaved_readings: dict[bytes, dict[bytes, Reading]] = {}
        self._unsaved_evidence: dict[bytes, bytes] = {}
        self._ctf: ConditionalTokens | None = None

    @cached_property
    def desk(self) -> Desk | None:
        """The league's operator if that is a Desk contract, through which its keys then act."""
        return Desk.at(self.arena.rpc, self.league.operator)

    def wake(self) -> None:
        """The next reading is of the chain as it is now, though the node is being spared."""
        if isinstance(self.arena.rpc, PacedRpc):
            self.arena.rpc.wake(0)

    def is_own(self, market: Market) -> bool:
        """Whether the league's operator decides it, and does not only copy its outcome from Polygon."""
        return self._is_reported_here(market) and not copies_polygon(self.league.terms.rules)

    def _is_reported_here(self, market: Market) -> bool:
        return oracle_kind(market, self.league.operator, self.arena.domain.chain_id) == OracleKind.OPERATOR

    def asked(self, history: History) -> tuple[Asked, ...]:
        """The operator's own questions, each as it was last asked."""
        askings: dict[tuple[bytes, ...], list[Asked]] = {}
        for past in _rounds_that_count(history):
            for each in self.asked_in(past, history.time):
                askings.setdefault(each.ids, []).append(each)
        return tuple(
            _as_one(all_[-1], all_[0].deadline, all(each.is_finished for each in all_))
            if len(all_) > 1
            else all_[0]
            for all_ in askings.values()
        )

    def asked_in(self, past: RoundHistory, now: int) -> list[Asked]:
        round_, state = past.round, past.state(now)
        if (round_.hash, state) not in self._asked:
            is_over, asked = state in (RoundState.RESOLVED, RoundState.VOID), []
            for question in past.questions:
                legs = tuple(round_.markets[leg] for leg in question.legs)
                is_dropped = bool(past.prices) and min(past.prices[leg] for leg in question.legs) > CERTAIN
                if self.is_own(legs[0]):
                    deadline = round_.schedule.commit_deadline
                    asked.append(Asked(question, legs, round_.id, deadline, is_over or is_dropped))
            self._asked[round_.hash, state] = asked
        return self._asked[round_.hash, state]

    def context_at(self, history: History) -> LeagueContext:
        return replace(self._context, asked=self.asked(history))

    # Opening

    def candidates(self, history: History, deadline: int, *, everything: bool = False) -> list[Candidate]:
        used = [market for past in _rounds_that_count(history) for market in past.round.markets]
        return self.venue.candidates(self.context_at(history), deadline, used, everything=everything)

    def plan_opening(
        self, history: History, deadline: int, only: Collection[bytes] | None = None
    ) -> OpeningPlan:
        """`only` names the markets that it may take."""
        candidates = self.candidates(history, deadline)
        if only is not None:
            candidates = [each for each in candidates if each.market and each.market.id in only]
        if len(markets := chosen(candidates)) < self.rule.min_markets:
            raise TooFewMarkets(
                f"too few markets for a round: {count_of(len(markets), 'market')} qualified, "
                f"of {self.rule.min_markets} needed ({commonest_reasons(candidates)})"
            )
        check_round(history.time, deadline, markets)
        if self.desk:
            call = self.desk.open_round(deadline, markets)
        else:
            call = self.arena.open_round(self.league.id, deadline, markets)
        call = with_priors(call, [market.price if self.is_own(market) else None for market in markets])
        if len(call.data) > MAX_CALL_BYTES:
            raise BadInput(
                f"these {len(markets)} markets' texts are too long for one transaction: take fewer"
            )
        return OpeningPlan(deadline, candidates, markets, len(history.rounds), call)

    def opening_gas(self, plan: OpeningPlan) -> int:
        """Own questions do not exist on chain until `open`, so those are sized with a stand-in resolver."""
        rpc, keys = self.arena.rpc, self.desk.allowed_keys() if self.desk else []
        sender = keys[0] if keys else self.league.operator
        if not any(map(self._is_reported_here, plan.markets)):
            return estimate_gas(rpc, plan.call, sender)
        gas = estimate_gas(rpc, plan.call, sender, as_if={self.resolver.address: _ALWAYS_OPEN})
        return gas + _STATUS_GAS * len(plan.markets)

    def open(self, transactor: Transactor, plan: OpeningPlan) -> Round:
        check_round(self.arena.rpc.block().time, plan.deadline, plan.markets)  # again, as time has passed
        # Saved first, so that no round is ever on chain without its rules and priors.
        self.venue.save(plan.markets)
        if own := [market for market in plan.markets if self._is_reported_here(market)]:
            ctf = self._conditional_tokens()
            fresh = {each.market.id for each in plan.candidates if each.market and each.is_fresh}
            unprepared = [market for market in own if market.id in fresh or not ctf.is_prepared(market.id)]
            transactor.transact_all([ctf.prepare(self.league.operator, m.question_id) for m in unprepared])
        return opened_round(transactor.transact(plan.call))

    # The baseline

    def plan_baseline(self, history: History, round_: Round) -> BaselinePlan:
        """Each market's first reading is kept through retries, dry runs and restarts.

        It is the one nearest to the deadline, and an operator must not be able to retry for a better price.
        """
        readings = self._kept_readings(round_) | self._unsaved_readings.get(round_.hash, {})
        wanted = [market for market in round_.markets if market.id not in readings]
        unread = {}
        for market_id, reading in self.venue.readings(self.context_at(history), wanted, history.time).items():
            if isinstance(reading, SourceError):
                unread[market_id] = str(reading)
            else:
                readings[market_id] = reading
        if any(self.is_own(market) for market in wanted if market.id in unread):
            for market_id, prior in priors_at_opening(self.arena.rpc, history.rounds[round_.id]).items():
                if unread.pop(market_id, None):
                    readings[market_id] = Reading.of_prior(prior)
        if len(wanted) > len(unread) and (path := self._readings_path(round_)):
            try:
                write_atomically(path, evidence_of(round_, readings))
            except BadInput:
                self._unsaved_readings[round_.hash] = readings
        dropped = {market_id: Reading(price=None, reason=reason) for market_id, reason in unread.items()}
        return BaselinePlan(round_, readings | dropped, unread)

    def post_baseline(
        self, transactor: Transactor, plan: BaselinePlan, *, saves_later: bool = False
    ) -> bytes:
        """Returns the hash of the evidence, which is in the archive before it is on chain.

        With `saves_later`, evidence that cannot be written is kept for `save_evidence`, and stops nothing.
        """
        evidence = evidence_of(plan.round, plan.readings)
        evidence_hash = hashlib.sha256(evidence).digest()
        try:
            self.archive.save_evidence(evidence)
        except BadInput:
            if not saves_later:
                raise
            self._unsaved_evidence[evidence_hash] = evidence
        prices = [plan.readings[market_id].posted for market_id in plan.round.market_ids]
        transactor.transact((self.desk or self.arena).post_baseline(plan.round, prices, evidence_hash))
        self._unsaved_readings.pop(plan.round.hash, None)
        if path := self._readings_path(plan.round):
            with suppress(OSError):
                path.unlink()
        return evidence_hash

    def save_evidence(self) -> None:
        """Writes what `post_baseline` could not. Raises `BadInput` if it still cannot."""
        for evidence_hash, evidence in dict(self._unsaved_evidence).items():
            self.archive.save_evidence(evidence)
            del self._unsaved_evidence[evidence_hash]

    def archive_later_prices(self, past: RoundHistory, now: int, *, is_last_try: bool) -> bool:
        """Returns whether it wrote the round's file, which is written only once.

        A market that has paid out has no book left, and takes its outcome as its price.
        """
        traded = [
            market
            for index, market in enumerate(past.round.markets)
            if past.baseline_of(index) is not None and not self.is_own(market)
        ]
        if not traded or self.archive.read(LATER_SHELF, past.round.hash):
            return False
        payouts = {MarketStatus.YES: CERTAIN, MarketStatus.NO: 0}
        readings = {
            market.id: Reading(payouts[status], "paid out", time=now)
            for market in traded
            if (status := self.resolver.status(market.id)) in payouts
        }
        unpaid = [market for market in traded if market.id not in readings]
        for market_id, reading in self.venue.readings(self._context, unpaid, now).items():
            if isinstance(reading, SourceError) and not is_last_try:
                raise reading
            readings[market_id] = Reading(None, str(reading)) if isinstance(reading, SourceError) else reading
        self.archive.save_later_prices(past.round.hash, evidence_of(past.round, readings))
        return True

    def _kept_readings(self, round_: Round) -> dict[bytes, Reading]:
        path = self._readings_path(round_)
        try:
            return read_evidence(round_, read_bytes(path, MAX_FILE_BYTES)) if path else {}
        except ValueError:  # There is none yet, or it is damaged.
            return {}

    def _readings_path(self, round_: Round) -> Path | None:
        return self._readings_folder and self._readings_folder / f"{round_.id}-{to_hex(round_.hash)}.json"

    # Outcomes

    def known_outcomes(self, history: History) -> Outcomes:
        """Those of the operator's own markets that the venue gives. In a live league, see `Proposer`."""
        return self.venue.outcomes(self.context_at(history))

    def differences(self, history: History) -> list[Difference]:
        return self.venue.differences(self.context_at(history))

    def plan_outcomes(self, past: RoundHistory, now: int, known: Outcomes) -> OutcomePlan:
        """For a round that has its baseline. Whatever is `known` is reported for good."""
        reports, lacking, schedule = [], [], past.round.schedule
        known, contradictions = self._without_contradictions(past, known)
        due = {
            number: market
            for number, (market, price) in enumerate(zip(past.round.markets, past.prices, strict=True), 1)
            if price <= CERTAIN
        }
        statuses = self.resolver.statuses([market.id for market in due.values()], "latest")
        for (number, market), status in zip(due.items(), statuses, strict=True):
            if status != MarketStatus.OPEN:
                continue
            if market.id in known:
                reports.append((market, known[market.id]))
            else:
                lacking.append(number)
        obstacle = None
        if now < schedule.end:
            obstacle = f"it ends at {time_text(schedule.end)}"
        elif lacking and now < schedule.expiry:
            numbers = ", ".join(map(str, lacking))
            obstacle = f"no outcome yet for market {numbers}; it expires at {time_text(schedule.expiry)}"
        elif lacking and copies_polygon(self.league.terms.rules):
            obstacle = "`sealcast up` drops its open markets, once it has seen that they are open on Polygon"
        return OutcomePlan(past.round, reports, lacking, obstacle, contradictions)

    def _without_contradictions(self, past: RoundHistory, known: Outcomes) -> tuple[Outcomes, list[str]]:
        """A report is final, and one that contradicted its question's other legs would fail the league."""
        contradictions, held_back = [], set[bytes]()
        for question in past.questions:
            ids = [past.round.markets[leg].id for leg in question.legs]
            if not question.is_grouped or not any(each in known for each in ids):
                continue
            outcomes = [
                known.get(each, status) if status == MarketStatus.OPEN else status
                for each, status in zip(ids, self.resolver.statuses(ids, "latest"), strict=True)
            ]
            if why := contradiction(question, outcomes):
                contradictions.append(f"{shorten(question.title)!r} cannot be reported so that {why}")
                held_back.update(ids)
        sound = {
            each: known[each] for each in past.round.market_ids if each in known and each not in held_back
        }
        return sound, contradictions

    def report(self, transactor: Transactor, plan: OutcomePlan) -> None:
        """Pays out the operator's own markets in the CTF, which cannot be undone."""
        if plan.reports and self.desk:
            transactor.transact(self.desk.report(plan.reports))
        elif plan.reports:
            ctf = self._conditional_tokens()
            transactor.transact_all([ctf.report(m.question_id, PAYOUTS[each]) for m, each in plan.reports])

    def resolve(self, transactor: Transactor, plan: OutcomePlan) -> None:
        """Fixes the round's outcomes in the arena. Anybody may, and a keeper does so by itself."""
        transactor.transact(self.arena.resolve(plan.round))

    def _conditional_tokens(self) -> ConditionalTokens:
        self._ctf = self._ctf or self.resolver.ctf()
        return self._ctf


@lru_cache(maxsize=4096)  # The venue tells by identity that nothing has changed.
def _as_one(last: Asked, first_deadline: int, is_finished: bool) -> Asked:
    return replace(last, deadline=first_deadline, is_finished=is_finished)


def _rounds_that_count(history: History) -> list[RoundHistory]:
    """A void round gives its questions back, unless somebody entered: its envelopes open all the same."""
    rounds = history.rounds.values()
    return [past for past in rounds if past.entries or past.state(history.time) is not RoundState.VOID]
