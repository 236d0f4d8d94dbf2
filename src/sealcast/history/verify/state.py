"""Compares a replayed history with what the contracts themselves hold, at the history's block."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import islice

from sealcast.contracts.arena import RECORDS_PER_CALL, Arena
from sealcast.contracts.publisher import Publisher
from sealcast.contracts.resolver import Resolver
from sealcast.history.findings import Finding, Findings
from sealcast.history.model import History, Publication, RoundHistory
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import CERTAIN, RESOLVED_EARLY, MarketStatus, Record

OPEN_MARKETS_PER_REPEAT = 8  # how many dropped markets each repeat asks about again, in case they resolved
# The arena counts an agent's entries at 134 gas each, and nodes cap a call's gas, often at 25 to 50 million.
ENTRIES_PER_CALL = 100_000


class StateChecks:
    """Remembers what has been confirmed, so that a repeat asks only about what has changed.

    That also lets a long check carry on at a newer block, once the node has forgotten the pinned one.
    """

    def __init__(self, arena: Arena, history: History) -> None:
        self._arena, self.history = arena, history
        self.confirmations = 0
        self._league: tuple[int, int] | None = None
        self._records: dict[Address, Record] = {}
        self._rounds: dict[int, tuple[bool, bool]] = {}
        self._statuses: dict[bytes, MarketStatus] = {}
        self._unpaid: dict[bytes, None] = {}  # the least recently asked about first
        # The last rounds that passed as a whole. A block with no log has the same ones.
        self._sound_rounds: Mapping[int, RoundHistory] | None = None
        self._sound_outcomes: Mapping[int, RoundHistory] | None = None
        self._on_outcomes = Findings()
        self._publications: dict[Address, Publication] = {}

    def check_arena(self, findings: Findings) -> None:
        if self.history.rounds is not self._sound_rounds:
            before = len(findings.failures)
            self._check_league(findings)
            self._check_rounds(findings)
            self._sound_rounds = self.history.rounds if len(findings.failures) == before else None
        self._check_records(findings)

    def check_outcomes(self, findings: Findings) -> None:
        history, resolver = self.history, Resolver(self._arena.rpc, self.history.league.terms.resolver)
        known, slots = self._statuses, () if history.rounds is self._sound_outcomes else _slots(history)
        wanted = [market for past, index, market in slots if not _agrees(past, index, known.get(market))]
        wanted = list(dict.fromkeys([*wanted, *islice(self._unpaid, OPEN_MARKETS_PER_REPEAT)]))
        for market, status in zip(wanted, resolver.statuses(wanted, history.block), strict=True):
            self.confirmations += market not in known
            if known.get(market) is not status:
                known[market], self._sound_outcomes = status, None
            self._unpaid.pop(market, None)
            if not status.is_paid:
                self._unpaid[market] = None
        if history.rounds is not self._sound_outcomes:
            self._on_outcomes = Findings()
            for past, index, market in _slots(history):
                _judge_outcome(past, index, known[market], self._on_outcomes)
            self._sound_outcomes = None if self._on_outcomes.failures else history.rounds
        findings.extend(self._on_outcomes)

    def check_credentials(self, findings: Findings) -> None:
        history, publisher = self.history, Publisher(self._arena.rpc, self.history.league.terms.publisher)
        changed = [a for a, last in history.publications.items() if self._publications.get(a) is not last]
        if not changed:
            return
        agent_ids = [history.identities[agent].agent_id for agent in changed]
        read = publisher.credentials(history.league.id, agent_ids, history.block)
        for agent, summaries in zip(changed, read, strict=True):
            publication, before = history.publications[agent], len(findings.failures)
            expected = publisher.credential_for(publication.record)
            for metric in publisher.metrics:
                message = (
                    f"the ERC-8004 entry for {metric} (count, value, decimals) is not what was published"
                )
                findings.expect(expected.get(metric), summaries.get(metric), message, agent=agent)
            if len(findings.failures) == before:
                self._publications[agent] = publication
                self.confirmations += 1

    def _check_league(self, findings: Findings) -> None:
        history, league = self.history, self.history.league
        counts = (len(history.rounds), sum(past.baseline is not None for past in history.rounds.values()))
        if counts == self._league:
            return
        stored = self._arena.league(league.id, history.block)
        pairs = {
            "operator": (league.operator, stored.operator),
            "resolver": (league.terms.resolver, stored.resolver),
            "count of rounds": (counts[0], stored.round_count),
            "count of baselines": (counts[1], stored.baseline_count),
        }
        if _compare(pairs, findings):
            self._league = counts

    def _check_rounds(self, findings: Findings) -> None:
        history = self.history
        changed = [past for key, past in history.rounds.items() if self._rounds.get(key) != _progress(past)]
        read = self._arena.rounds([past.round.id for past in changed], history.block)
        for past, stored in zip(changed, read, strict=True):
            pairs = {
                "round hash": (past.round.hash, stored.hash),
                "league": (history.league.id, stored.league_id),
                "commit deadline": (past.round.schedule.commit_deadline, stored.commit_deadline),
                "end": (past.round.schedule.end, stored.end),
                "baseline": (past.prices, tuple(stored.prices)),
                "time of resolution": (past.resolved.time if past.resolved else 0, stored.resolved_at),
                "set of counted markets": (_bits([t is not None for t in past.truths]), bin(stored.counted)),
                "set of YES markets": (_bits([t == CERTAIN for t in past.truths]), bin(stored.yes)),
                "market error": (past.market_error, stored.market_error),
            }
            if _compare(pairs, findings, past.round.id):
                self._rounds[past.round.id] = _progress(past)
                self.confirmations += 1

    def _check_records(self, findings: Findings) -> None:
        history, names = self.history, [field.name for field in fields(Record)]
        changed = [a for a, record in history.records.items() if self._records.get(a) is not record]
        size = min(RECORDS_PER_CALL, ENTRIES_PER_CALL // max(len(history.rounds), 1) or 1)
        for agents in (changed[start : start + size] for start in range(0, len(changed), size)):
            stored = self._arena.records(history.league.id, agents, history.block)
            for agent in agents:
                ours, theirs = history.records[agent], stored.get(agent, Record())
                pairs = {f"record of {name}": (getattr(ours, name), getattr(theirs, name)) for name in names}
                if _compare(pairs, findings, agent=agent):
                    self._records[agent] = ours
                    self.confirmations += 1


def _compare(
    pairs: Mapping[str, tuple[object, object]],
    findings: Findings,
    round_id: int | None = None,
    agent: Address | None = None,
) -> bool:
    agreements = [
        findings.expect(replayed, stored, f"the arena's {what} is not what the logs give", round_id, agent)
        for what, (replayed, stored) in pairs.items()
    ]
    return all(agreements)


def _slots(history: History) -> Iterator[tuple[RoundHistory, int, bytes]]:
    """Each market of which the logs say something that the resolver can confirm."""
    for past in history.rounds.values():
        for index, price in enumerate(past.prices):
            if past.resolved or price > CERTAIN:
                yield past, index, past.round.markets[index].id


def _progress(past: RoundHistory) -> tuple[bool, bool]:
    return past.baseline is not None, past.resolved is not None


def _bits(flags: Sequence[bool]) -> str:
    return bin(sum(flag << index for index, flag in enumerate(flags)))


def _agrees(past: RoundHistory, index: int, status: MarketStatus | None) -> bool:
    """Whether the resolver's present answer allows what the logs say of this market."""
    if status is None:
        return False
    if past.prices[index] == RESOLVED_EARLY:
        return status is not MarketStatus.OPEN
    return not past.resolved or not past.outcomes[index].is_paid or past.outcomes[index] is status


def _judge_outcome(past: RoundHistory, index: int, status: MarketStatus, findings: Findings) -> None:
    is_early = past.prices[index] == RESOLVED_EARLY
    logged = past.outcomes[index] if past.resolved else MarketStatus.UNKNOWN
    if not _agrees(past, index, status):
        message = f"the outcome of market {index + 1} is not the resolver's"
        found = "resolved before the baseline" if is_early else logged.name
        findings.failures.append(Finding(message, past.round.id, expected=status.name, found=found))
    elif not is_early and not logged.is_paid and status.is_paid:
        why = "at the expiry" if past.prices[index] <= CERTAIN else "for having no price"
        message = f"market {index + 1} was dropped {why}, and has since resolved {status.name}"
        findings.notes.append(Finding(message, past.round.id))
