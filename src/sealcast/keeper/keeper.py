"""The work that anybody may do for a league: open envelopes, resolve, settle, forfeit and publish.

In a price league it also opens rounds and posts their baselines.

The keeper needs no store. Each step reads the chain and does what is still undone, so it can stop anywhere,
and two keepers at once only waste a little gas.
"""

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from sealcast.chain.calls import Call, Receipt, Reverted, Transactor, would_pass
from sealcast.chain.drand import Drand
from sealcast.chain.sending.capped import DailyCapReached
from sealcast.chain.sending.refusals import OverFeeLimit
from sealcast.chain.sending.sender import MAX_UNMINED, Sender
from sealcast.contracts.settler import Action, Batch, Settler
from sealcast.history.model import History, RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.keeper.expiry import waits_for_operator
from sealcast.keeper.policy import KeeperPolicy
from sealcast.keeper.price_duties import PriceDuties
from sealcast.keeper.publications import PublicationQueue, paid_for_today
from sealcast.keeper.unsealing import Unsealer
from sealcast.protocol.types import EntryState
from sealcast.support.database import DatabaseUnavailable
from sealcast.support.text import count_of

# The labels of a price league's baseline, and of the calls that look its prices up ahead of it.
BASELINE_CALLS = ("postBaseline", "remember")

_log = logging.getLogger(__name__)


class BaselineSender:
    """A `Transactor` that a full disk does not stop. A baseline is safe to send unstored, since the arena
    refuses a second one."""

    def __init__(self, sender: Sender) -> None:
        self._sender, self.address = sender, sender.address

    def transact(self, call: Call) -> Receipt:
        return self.transact_all([call])[0]

    def transact_all(self, calls: Sequence[Call]) -> list[Receipt]:
        try:
            return self._sender.transact_all(calls)
        except DatabaseUnavailable as error:
            _log.warning("sending a baseline without storing it", extra={"reason": error})
        return self._spare.transact_all(calls)

    @cached_property
    def _spare(self) -> Sender:
        return self._sender.without_store()


class Keeper:
    """With `only_round` it leaves every other round alone. In `cache`, a folder, it notes which envelopes are
    bad. `baseline_sender` pays for a price league's baselines, since `transactor` may have a cap.
    Only an operator's own keeper has `reported_to`, which is for `waits_for_operator`."""

    def __init__(
        self,
        reader: LeagueReader,
        transactor: Transactor,
        drand: Drand,
        policy: KeeperPolicy,
        *,
        only_round: int | None = None,
        cache: Path | None = None,
        baseline_sender: Transactor | None = None,
        reported_to: Callable[[], float] | None = None,
    ) -> None:
        self._reported_to = reported_to
        self._reader, self._arena, self._transactor = reader, reader.arena, transactor
        self._baseline_sender = baseline_sender or transactor
        self._reveal_early, self._only_round = policy.reveal_early, only_round
        self.publish_every = policy.publish_every
        self._unsealer, self._settler = Unsealer(drand, cache), Settler(reader.arena)
        self._queue = PublicationQueue(policy.publications_per_day)
        self._has_counted = False
        self.latest: History | None = None
        self.held_up: list[str] = []  # why the last step left work that was due

    def step(self) -> Counter[str]:
        """Does all that can be done now, and counts the transactions by kind."""
        sent: Counter[str] = Counter()
        history = self._reader.refresh()
        self._unsealer.problems.clear()
        was_held_up, self.held_up = bool(self.held_up), []
        for stage in (*self._first_stages, self._openings, self._forfeits, self._publications):
            if calls := list(stage(history)):
                sent += self._send(calls)
                history = self._reader.refresh()
        self._queue.catch_up(history)
        self._unsealer.keep_only(history.unfinished)
        self.latest = history
        if self.held_up and not was_held_up:
            _log.warning("%s", self.held_up[0])
        return sent

    @property
    def problems(self) -> list[str]:
        """Why the last step left envelopes shut that were due."""
        return list(self._unsealer.problems.values())

    @cached_property
    def _first_stages(self) -> Sequence[Callable[[History], Iterable[Call]]]:
        duties = PriceDuties.of(self._arena.rpc, self._reader.refresh())
        return duties.stages if duties else [self._resolutions]

    def _rounds(self, history: History) -> list[RoundHistory]:
        return [past for past in history.unfinished if self._only_round in (None, past.round.id)]

    def _resolutions(self, history: History) -> Iterator[Call]:
        for past in self._rounds(history):
            is_due = past.baseline and not past.resolved and history.time >= past.round.schedule.end
            if not is_due or self._waits_for_operator(history, past):
                continue
            if self._would_pass(call := self._arena.resolve(past.round)):
                yield call

    def _waits_for_operator(self, history: History, past: RoundHistory) -> bool:
        if self._reported_to:  # An operator that cannot report has an alert of its own.
            return waits_for_operator(self._arena.rpc, history, past, self._reported_to())
        if waits := waits_for_operator(self._arena.rpc, history, past):
            self.held_up.append(
                f"round {past.round.id} has expired, but its operator may yet report outcomes: "
                f"if it is gone, drop them with `sealcast round resolve {past.round.id}`"
            )
        return waits

    def _openings(self, history: History) -> Iterator[Call]:
        for past in self._rounds(history):
            if past.resolved:
                yield from self._open(history, past, "settle", EntryState.SCORED)
            elif past.baseline and self._reveal_early:
                yield from self._open(history, past, "reveal", EntryState.REVEALED)

    def _open(self, history: History, past: RoundHistory, action: Action, done: EntryState) -> list[Call]:
        unsealed, batches = self._unsealer.openings(history, past), []
        for batch_id, entries in past.batches.items():
            known = [
                (entry.index, opening)
                for entry in entries
                if entry.state != done and (opening := entry.opening or unsealed.get(entry.agent))
            ]
            if known:
                batches.append(Batch(past.packed_batch(batch_id), known))
        return self._settler.calls(action, past.round.id, batches)

    def _forfeits(self, history: History) -> Iterator[Call]:
        grace = history.league.terms.timing.grace
        for past in self._rounds(history):
            # While drand is down honest entries look hidden, so they get a second grace period.
            wait = 2 * grace if past.round.id in self._unsealer.problems else grace
            if not past.resolved or history.time < past.resolved.time + wait:
                continue
            unsealed, batches = self._unsealer.openings(history, past), []
            for batch_id, entries in past.batches.items():
                sealed = [entry for entry in entries if entry.state == EntryState.COMMITTED]
                if sealed and not any(entry.agent in unsealed for entry in sealed):
                    batches.append(Batch(past.packed_batch(batch_id)))
            yield from self._settler.calls("forfeit", past.round.id, batches)

    def _publications(self, history: History) -> Iterator[Call]:
        if self.publish_every is None or (publisher := self._reader.publisher) is None:
            return
        queue = self._queue
        queue.catch_up(history)
        waiting = deque(queue.waiting(history, self.publish_every))
        if waiting and not self._has_counted:
            queue.charge(paid_for_today(self._arena.rpc, history, self._transactor.address))
            self._has_counted = True
        room = queue.room
        while waiting and room > 0:
            agent = waiting.popleft()
            if self._would_pass(call := publisher.publish(history.league.id, agent)):
                queue.offered(agent)
                room -= 1
                yield call
            else:
                queue.refused(history, agent)
        if waiting:
            self.held_up.append(
                f"{count_of(len(waiting), 'record has', 'records have')} to wait: "
                f"the day's budget of {count_of(queue.per_day, 'publication')} is spent"
            )

    def _would_pass(self, call: Call) -> bool:
        return would_pass(self._arena.rpc, call, self._transactor.address)

    def _send(self, calls: list[Call]) -> Counter[str]:
        sent: Counter[str] = Counter()
        is_baseline = all(call.label in BASELINE_CALLS for call in calls)
        transactor = self._baseline_sender if is_baseline else self._transactor
        for start in range(0, len(calls), MAX_UNMINED):
            some = calls[start : start + MAX_UNMINED]
            try:
                transactor.transact_all(some)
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
