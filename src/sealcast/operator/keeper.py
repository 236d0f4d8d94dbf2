"""The work that anybody may do for a league: open envelopes, resolve, settle, forfeit and publish.

The keeper stores nothing. Each step reads the chain and does what is still undone, so it can stop anywhere,
and two keepers at once only waste a little gas.
"""

import logging
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from sealcast.chain.calls import Call, Reverted, Transactor, simulate
from sealcast.chain.drand import BeaconUnavailable, Drand
from sealcast.chain.sending.refusals import OverFeeLimit
from sealcast.chain.sending.spending import DailyCapReached
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.protocol.envelope import unseal_opening
from sealcast.protocol.primitives import Address
from sealcast.protocol.signing import opens
from sealcast.protocol.timelock import CannotOpen
from sealcast.protocol.types import EntryState, Opening, Record
from sealcast.support.times import DAY

# What a Polygon node promises to keep pending for one account.
CALLS_IN_FLIGHT = 16
PUBLICATIONS_PER_DAY = 100

_log = logging.getLogger(__name__)


class Keeper:
    """`reveal_early` puts openings on chain as soon as envelopes open, which costs more gas than waiting to
    settle them. `publish_every` is the least time between two publications of one agent; None is never.
    Anybody can register addresses, so `publications_per_day` bounds what they can cost. With `only_round`
    it leaves every other round alone."""

    def __init__(
        self,
        reader: LeagueReader,
        transactor: Transactor,
        drand: Drand,
        *,
        reveal_early: bool = False,
        publish_every: int | None = 0,
        publications_per_day: int = PUBLICATIONS_PER_DAY,
        only_round: int | None = None,
    ) -> None:
        self._reader, self._arena, self._transactor, self._drand = reader, reader.arena, transactor, drand
        self._reveal_early, self._only_round = reveal_early, only_round
        self.publish_every = publish_every
        # By round, batch, index and envelope: after a reorg another envelope may sit at the same index.
        self._unsealed: dict[tuple[int, bytes, int, bytes], Opening | None] = {}
        self._publications_per_day = publications_per_day
        self._published_at: deque[int] = deque()
        self._attempted: dict[Address, Record] = {}
        self._beacon_problems: dict[int, str] = {}
        self.held_up: list[str] = []  # why the last step could not afford work that was due

    def step(self) -> Counter[str]:
        """Does all that can be done now, and counts the transactions by kind."""
        sent: Counter[str] = Counter()
        history = self._reader.refresh()
        self._beacon_problems.clear()
        was_held_up, self.held_up = bool(self.held_up), []
        for stage in (self._resolutions, self._openings, self._forfeits, self._publications):
            if calls := list(stage(history)):
                sent += self._send(calls)
                history = self._reader.refresh()
        self._note_published(history)
        if self.held_up and not was_held_up:
            _log.warning("%s", self.held_up[0])
        # Remember only which envelopes were bad. Good openings are on chain by now, or cheap to redo.
        self._unsealed = {key: opening for key, opening in self._unsealed.items() if opening is None}
        return sent

    @property
    def problems(self) -> list[str]:
        """Why the last step left envelopes shut that were due."""
        return list(self._beacon_problems.values())

    def count_earlier_publications(self, history: History) -> None:
        """Charges the last day's publications to the daily limit, which otherwise starts at zero."""
        times = (last.step.time for last in history.publications.values())
        self._published_at = deque(sorted(time for time in times if time > history.time - DAY))

    def _rounds(self, history: History) -> list[RoundHistory]:
        return [past for past in history.rounds.values() if self._only_round in (None, past.round.id)]

    def _resolutions(self, history: History) -> Iterator[Call]:
        for past in self._rounds(history):
            is_due = past.baseline and not past.resolved and history.time >= past.round.schedule.end
            if is_due and self._would_pass(call := self._arena.resolve(past.round)):
                yield call

    def _openings(self, history: History) -> Iterator[Call]:
        for past in self._rounds(history):
            if past.resolved:
                submit, done = self._arena.settle, {EntryState.SCORED}
            elif past.baseline and self._reveal_early:
                submit, done = self._arena.reveal, {EntryState.REVEALED}
            else:
                continue
            for batch_id, entries in past.batches.items():
                known = [
                    (entry.index, opening)
                    for entry in entries
                    if entry.state not in done and (opening := self._opening_of(history, past, entry))
                ]
                if known:
                    yield submit(past.round.id, past.packed_batch(batch_id), known)

    def _forfeits(self, history: History) -> Iterator[Call]:
        grace = history.league.terms.timing.grace
        for past in self._rounds(history):
            # While drand is down honest entries look hidden, so they get a second grace period.
            wait = 2 * grace if past.round.id in self._beacon_problems else grace
            if not past.resolved or history.time < past.resolved.time + wait:
                continue
            for batch_id, entries in past.batches.items():
                sealed = [entry for entry in entries if entry.state == EntryState.COMMITTED]
                if sealed and not any(self._opening_of(history, past, entry) for entry in sealed):
                    yield self._arena.forfeit(past.round.id, past.packed_batch(batch_id))

    def _publications(self, history: History) -> Iterator[Call]:
        """Agents with the most unpublished entries go first, so new addresses cannot crowd them out."""
        if self.publish_every is None or (publisher := self._reader.publisher) is None:
            return
        while self._published_at and self._published_at[0] <= history.time - DAY:
            self._published_at.popleft()
        self._note_published(history)
        waiting = {agent: news for agent in history.records if (news := self._unpublished(history, agent))}
        for agent in sorted(waiting, key=lambda agent: -waiting[agent]):
            if len(self._published_at) >= self._publications_per_day:
                return
            if self._would_pass(call := publisher.publish(history.league.id, agent)):
                self._published_at.append(history.time)
                yield call
            else:
                self._attempted[agent] = _scores(history.records[agent])

    def _note_published(self, history: History) -> None:
        """Never publish a record twice, or an owner could drain the keeper by withdrawing it each time."""
        self._attempted |= {
            a: _scores(last.record) for a, last in history.publications.items() if last.record
        }

    def _unpublished(self, history: History, agent: Address) -> int:
        """How many settled entries the registry is behind by, if it is time to tell it; else 0."""
        record, last = _scores(history.records[agent]), history.publications.get(agent)
        if agent not in history.identities or self._attempted.get(agent) == record:
            return 0
        if last and history.time < last.step.time + (self.publish_every or 0):
            return 0
        return max(1, record.settled - last.record.settled) if last and last.record else record.settled

    def _opening_of(self, history: History, past: RoundHistory, entry: Entry) -> Opening | None:
        if entry.opening or not entry.envelope:
            return entry.opening
        key = (past.round.id, entry.batch_id, entry.index, entry.envelope)
        if key not in self._unsealed:
            if (signature := self._beacon_signature(history, past)) is None:
                return None
            self._unsealed[key] = self._unseal(history, past, entry, signature)
        return self._unsealed[key]

    def _beacon_signature(self, history: History, past: RoundHistory) -> bytes | None:
        number = past.round.schedule.beacon_round
        if (
            history.time < history.league.terms.beacon.time_of(number)
            or past.round.id in self._beacon_problems
        ):
            return None
        try:
            return self._drand.signature(number)
        except BeaconUnavailable as error:
            self._beacon_problems[past.round.id] = problem = f"round {past.round.id} has to wait: {error}"
            _log.warning("%s", problem)
            return None

    def _unseal(self, history: History, past: RoundHistory, entry: Entry, signature: bytes) -> Opening | None:
        try:
            opening = unseal_opening(signature, entry.envelope)
            if opens(history.domain, past.round, entry.agent, entry.commitment, opening):
                return opening
            reason = "it does not hold what was committed"
        except CannotOpen as error:
            reason = str(error)
        _log.warning(
            "round %d: %s must reveal by hand, as its envelope is bad: %s", past.round.id, entry.agent, reason
        )
        return None

    def _would_pass(self, call: Call) -> bool:
        try:
            simulate(self._arena.rpc, call, self._transactor.address)
        except Reverted:
            return False
        return True

    def _send(self, calls: list[Call]) -> Counter[str]:
        sent: Counter[str] = Counter()
        for start in range(0, len(calls), CALLS_IN_FLIGHT):
            some = calls[start : start + CALLS_IN_FLIGHT]
            try:
                self._transactor.transact_all(some)
            except Reverted as error:
                _log.info("another keeper may have been first: %s", error)
            except OverFeeLimit as error:
                self.held_up.append(str(error))
            except DailyCapReached as error:
                self.held_up.append(str(error))
                sent.update(call.label for call in error.sent)
                break
            else:
                sent.update(call.label for call in some)
        if sent:
            _log.info("sent %s", ", ".join(f"{count} {label}" for label, count in sent.items()))
        return sent


def _scores(record: Record) -> Record:
    """The record without its count of entries, since an unscored entry is not worth a publication."""
    return replace(record, entries=0)
