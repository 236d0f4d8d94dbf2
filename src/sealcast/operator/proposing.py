"""Outcomes wait. A report can never be changed, so a live league first shows each outcome as proposed.

A proposal is of a question, whichever rounds ask it. It stands for as long as the venue gives that same
outcome, and its final time is fixed when it is made, so a restart neither starts the wait again nor ends it.
"""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sealcast.chain.networks import PRESETS
from sealcast.errors import BadInput
from sealcast.history.model import History, RoundHistory
from sealcast.operator.reports import Reports
from sealcast.operator.round_steps import Outcomes, RoundSteps
from sealcast.operator.watch import rounds_in
from sealcast.protocol.types import LeagueKind, MarketStatus, RoundState
from sealcast.support.text import shorten
from sealcast.support.times import DAY, time_text
from sealcast.venues.asked import Asked, Difference, Fault
from sealcast.venues.http import SourceError
from sealcast.venues.proposals import Proposal, read_proposals, save_proposals

LONGEST_WAIT = DAY
# From a round's expiry anybody can drop its unreported questions. A report gets this long to land first.
LAST_CALL = 300
_RECHECK_SECONDS = 300  # at the most, before somebody else's report, or a reorg, is noticed

_Proposals = Mapping[tuple[bytes, ...], Proposal]  # by their markets' ids

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    final: dict[bytes, MarketStatus] = field(default_factory=dict)  # by market id: to be reported now
    waiting: list[Proposal] = field(default_factory=list)
    unanswered: list[Asked] = field(default_factory=list)  # though their outcomes are due
    differences: list[Difference] = field(default_factory=list)
    # Why the venue could not be read, or the proposals not published. Whatever is final still holds.
    problem: BadInput | None = None
    # The first expiry that would drop a question whose outcome is given, but cannot be read.
    held_expiry: float = math.inf


@dataclass(frozen=True)
class _Pending:
    """A question that some rounds wait for."""

    asked: Asked
    due: int  # when its outcome is needed
    expiry: int


class Proposer:
    """`period` is the time between the league's rounds. It sends nothing."""

    def __init__(self, steps: RoundSteps, period: int) -> None:
        self._steps, self._wait = steps, min(period // 10, LONGEST_WAIT)
        self._is_live = steps.league.terms.kind == LeagueKind.LIVE
        self._reports = Reports(steps.arena.rpc, steps.resolver)
        self._statuses: dict[bytes, tuple[MarketStatus, int]] = {}  # each with when it was asked for

    def review(self, history: History, *, publishes: bool = True) -> Review:
        """Brings the proposals into line with what the venue says now."""
        if not self._steps.venue.reports_outcomes:
            return Review()
        pending, standing = self._pending(history), self._standing(history)
        try:
            known = self._steps.known_outcomes(history)
            differences = self._steps.differences(history)
        except BadInput as error:
            return Review(_at_last_call(standing, pending, history.time), problem=error)
        wanted = (each.asked for each in pending if each.asked.ids[0] in known or each.due <= history.time)
        if any(each.expiry <= history.time for each in pending):
            self._statuses = {}  # What this review misses is dropped.
        statuses = self._statuses_of((leg for asked in wanted for leg in asked.ids), history.time)
        differing = dict(self._against_chain(history, known, statuses))
        pending = [each for each in pending if _is_open(each.asked, statuses)]
        answered = [
            each for each in pending if each.asked.ids[0] in known and each.asked.ids not in differing
        ]
        unanswered = [each.asked for each in set(pending) - set(answered) if each.due <= history.time]
        differences = [*differences, *differing.values()]
        unread = {each.unread for each in differences}
        held = min((each.expiry for each in pending if each.asked.ids in unread), default=math.inf)
        if not self._is_live:
            final = {leg: known[leg] for each in answered for leg in each.asked.ids}
            return Review(final, [], unanswered, differences, held_expiry=held)
        proposals = {each.asked.ids: self._proposal(each, known, standing) for each in answered}
        is_new = publishes and proposals != standing
        problem = self._publish(history, pending, standing, proposals) if is_new else None
        waiting = [each for each in proposals.values() if history.time < each.final_at]
        due = (each for each in proposals.values() if history.time >= each.final_at)
        return Review(_statuses_in(due), waiting, unanswered, differences, problem, held)

    def forget(self, market_ids: Iterable[bytes]) -> None:
        """The next review asks the chain about these again."""
        for market_id in market_ids:
            self._statuses.pop(market_id, None)

    def _pending(self, history: History) -> list[_Pending]:
        askings = defaultdict[tuple[bytes, ...], list[Asked]](list)
        for round_ in rounds_in(history, RoundState.PENDING):
            for asked in self._steps.asked_in(history.rounds[round_.id], history.time):
                if not asked.is_finished:
                    askings[asked.ids].append(asked)
        pending = []
        for all_ in askings.values():
            first = min((history.rounds[each.round_id].round.schedule for each in all_), key=lambda s: s.end)
            # Standings wait for no round, so there it is missed from the question's own end.
            due = all_[-1].end if self._steps.rule.ask_again else first.end
            pending.append(_Pending(all_[-1], due, first.expiry))
        return pending

    def _standing(self, history: History) -> _Proposals:
        try:
            proposals = read_proposals(self._steps.archive, history.domain, history.league.id)
        except SourceError as error:
            _log.warning("every outcome's wait starts again: %s", error)
            return {}
        return {tuple(each.statuses): each for each in proposals}

    def _proposal(self, pending: _Pending, known: Outcomes, standing: _Proposals) -> Proposal:
        outcomes = {leg: known[leg] for leg in pending.asked.ids}
        if (earlier := standing.get(pending.asked.ids)) and earlier.statuses == outcomes:
            return earlier
        now, last_call = self._now(), pending.expiry - LAST_CALL
        waited = now + min(self._wait, (last_call - now) // 2)
        final_at = min(waited if self._steps.rule.ask_again else max(waited, pending.asked.end), last_call)
        return Proposal.of(pending.asked, outcomes, proposed_at=now, final_at=final_at)

    def _now(self) -> int:
        """A wait that was counted from an old block would be that much shorter."""
        self._steps.wake()
        is_public = self._steps.arena.domain.chain_id in PRESETS
        return max(self._steps.arena.rpc.block().time, int(time.time()) if is_public else 0)

    def _publish(
        self, history: History, pending: Sequence[_Pending], before: _Proposals, now: _Proposals
    ) -> BadInput | None:
        try:
            save_proposals(self._steps.archive, history.domain, history.league.id, list(now.values()))
        except BadInput as error:
            return BadInput(f"outcomes cannot be proposed: {error}")
        for old, new in ((before.get(each.asked.ids), now.get(each.asked.ids)) for each in pending):
            if old and old != new:
                _log.info("outcome withdrawn", extra={"question": old.question, "answer": old.answer})
            if new and old != new:
                details = {"question": new.question, "answer": new.answer, "final": time_text(new.final_at)}
                _log.info("outcome proposed", extra=details)
        return None

    def _statuses_of(self, market_ids: Iterable[bytes], now: int) -> dict[bytes, MarketStatus]:
        """A node bills for each, so a market is asked about only now and then."""
        since, wanted = now - min(self._wait // 10, _RECHECK_SECONDS), list(market_ids)
        kept = {leg: seen for leg in wanted if (seen := self._statuses.get(leg)) and since < seen[1] <= now}
        stale = [leg for leg in wanted if leg not in kept]
        fresh = self._reports.statuses(stale).items()
        self._statuses = kept | {leg: (status, now) for leg, status in fresh}
        return {leg: status for leg, (status, _) in self._statuses.items()}

    def _against_chain(
        self, history: History, known: Outcomes, statuses: Outcomes
    ) -> Iterator[tuple[tuple[bytes, ...], Difference]]:
        for asked in self._steps.asked(history):
            if asked.ids[0] not in known:
                continue
            ours, past = [known[leg] for leg in asked.ids], history.rounds[asked.round_id]
            theirs = _on_chain(past, asked, statuses)
            if any(status.is_paid and status != own for status, own in zip(theirs, ours, strict=True)):
                fate = f"{asked.answer(theirs)!r} was reported, which can never be changed"
            elif past.resolved and MarketStatus.OPEN in theirs:
                fate = "its round expired first, and dropped it"
            else:
                continue
            words = f"the outcome of {shorten(asked.title)!r} is given as {asked.answer(ours)!r}, but {fate}"
            yield asked.ids, Difference(Fault.OUTCOME, asked.round_id, words)


def _on_chain(past: RoundHistory, asked: Asked, statuses: Outcomes) -> list[MarketStatus]:
    if past.resolved:
        return [past.outcomes[leg] for leg in asked.question.legs]
    return [statuses.get(leg, MarketStatus.UNKNOWN) for leg in asked.ids]


def _is_open(asked: Asked, statuses: Outcomes) -> bool:
    return any(statuses.get(leg, MarketStatus.OPEN) == MarketStatus.OPEN for leg in asked.ids)


def _at_last_call(standing: _Proposals, pending: Sequence[_Pending], now: int) -> dict[bytes, MarketStatus]:
    """While the venue cannot be read, somebody may be correcting it. So only an expiry ends a wait."""
    expiring = (standing.get(each.asked.ids) for each in pending if now >= each.expiry - LAST_CALL)
    return _statuses_in(filter(None, expiring))


def _statuses_in(proposals: Iterable[Proposal]) -> dict[bytes, MarketStatus]:
    return {leg: status for each in proposals for leg, status in each.statuses.items()}
