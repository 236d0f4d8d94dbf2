"""Decides which checked messages the relayer will pay for, and stores them. No gas has been spent yet."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from sealcast.chain.sending.fees import COIN
from sealcast.chain.sending.spending import Ledger
from sealcast.protocol.types import SignedCommit
from sealcast.relayer.limits import Limits
from sealcast.relayer.linger import draft_time, wait_of
from sealcast.relayer.messages import Key, Message, QueueState, Verdict
from sealcast.relayer.queue import Queue, Spending
from sealcast.relayer.view import BATCH_GAS, ChainView
from sealcast.support.database import DatabaseUnavailable
from sealcast.support.problems import Problem

# A cautious guess at how fast the queue drains, to tell whether a commit at its back would land in time.
COMMITS_PER_SECOND = 300
# While the relayer cannot send, it still accepts a commit that has at least this many seconds left.
TIME_TO_RECOVER = 600
# A group this large is a burst. Even on a local chain, a burst does not wait for a fresh read of the node.
BURST_SIZE = 64
WARN_EVERY = 600  # seconds between two warnings that the same budget refuses messages
_SPENT = ("budget-spent", "ration-spent")

_log = logging.getLogger(__name__)


class Admission:
    def __init__(self, view: ChainView, queue: Queue, limits: Limits, ledger: Ledger, linger: float) -> None:
        self._view, self._queue, self._limits, self._ledger = view, queue, limits, ledger
        self._linger = linger
        self._burst_until = 0.0
        self._warned_at: dict[str, float] = {}  # by the refusal's words
        self.store_failed_at = float("-inf")

    @property
    def spent_budgets(self) -> list[str]:
        """Those that have refused a message lately."""
        return [why for why, at in dict(self._warned_at).items() if time.monotonic() - at <= WARN_EVERY]

    def admit_all(self, offered: Sequence[Message[Any]]) -> list[Message[Any] | Problem]:
        """For each, the message as it now is on disk or on chain, or else the refusal.

        They share one database transaction, so a burst waits for the disk once and replicas cannot overspend.
        """
        if len(offered) >= BURST_SIZE:
            self._burst_until = time.monotonic() + 1
        self._view.wait_until_fresh(exact=False if time.monotonic() < self._burst_until else None)
        try:
            results = self._admit_together(offered)
        except DatabaseUnavailable:
            self.store_failed_at = time.monotonic()
            raise
        spent = {each.detail for each in results if isinstance(each, Problem) and each.code in _SPENT}
        for why in spent - set(self.spent_budgets):
            self._warned_at[why] = time.monotonic()
            _log.warning("a budget is refusing messages", extra={"reason": why})
        return results

    def _admit_together(self, offered: Sequence[Message[Any]]) -> list[Message[Any] | Problem]:
        with self._queue.database.transaction():
            group = _Group(self._view, self._queue, self._limits, self._ledger, self._linger, offered)
            results: list[Message[Any] | Problem] = []
            for message in offered:
                try:
                    results.append(group.admit(message))
                except Problem as problem:
                    results.append(problem.with_traceback(None))
            group.save()
            # Plain reasoning has been checked against its hash, so it is kept even beside a refusal.
            for message in offered:
                if message.reasoning:
                    self._queue.keep_reasoning(message.scope, message.agent, message.reasoning)
        return results


class _Group:
    """The messages that are admitted in one database transaction, and the rows and budgets they touch."""

    def __init__(
        self,
        view: ChainView,
        queue: Queue,
        limits: Limits,
        ledger: Ledger,
        linger: float,
        offered: Sequence[Message[Any]],
    ) -> None:
        self._view, self._queue, self._limits, self._ledger = view, queue, limits, ledger
        self._linger = linger
        self._now = view.now()
        followed: list[Key] = [(m.kind.follows, m.scope, m.agent) for m in offered if m.kind.follows]
        self._stored = queue.find([*(message.key for message in offered), *followed])
        self._backlog = queue.count(QueueState.QUEUED)
        self._spending: dict[str, Spending] = {}
        self._held: dict[int, int] = {}  # how many drafts wait, by deadline
        self._accepted: dict[Key, Message[Any]] = {}

    def admit(self, message: Message[Any]) -> Message[Any]:
        kind, verdict, stored = message.kind, message.verdict(self._view), self._stored.get(message.key)
        live = stored if stored and stored.state is not QueueState.FAILED else None
        repeated = live if live and kind.is_same(live.content, message.content) else None
        if verdict is Verdict.LANDED:
            message.state = QueueState.LANDED
            message.accepted_at = repeated.accepted_at if repeated else kind.landed_at(self._view, message)
            return message
        if verdict is Verdict.TOO_LATE:
            detail = f"round {message.scope} closed at {message.deadline}, by the chain's clock"
            raise Problem("too-late", detail)
        if verdict is Verdict.BEATEN:
            raise kind.conflict(message)
        if stored and stored.sequence:
            _refuse_superseded(stored, message)
        if live and live.state is QueueState.HELD:
            return self._change_draft(live, message)
        if live and not repeated:
            raise kind.conflict(message)
        if repeated:
            if repeated.state is QueueState.LANDED:  # says the queue, but this replica has not seen the block
                repeated.state = QueueState.SENT
            return repeated

        if self._limits.allowlist is not None and message.agent not in self._limits.allowlist:
            if self._limits.members_only:
                raise Problem("not-allowed", "this league is for members only: join with an invitation link")
            detail = "this relayer pays only for agents on its list"
            raise Problem("not-allowed", detail, send_it_yourself=True)
        if kind.is_urgent:
            self._check_time(message)
        self._charge(message, is_retry=stored is not None)
        if message.sequence and (send_at := self._draft_time(message.deadline)) > self._now:
            message.state, message.send_at = QueueState.HELD, send_at
        else:
            self._enqueue(message)
        # A draft that failed keeps its sequence, so that its older versions are still refused.
        message.sequence = max(message.sequence, stored.sequence if stored else 0)
        return self._store(message, stored)

    def save(self) -> None:
        if not self._accepted:
            return
        accepted = list(self._accepted.values())
        self._queue.put(accepted)
        for budget, spending in self._spending.items():
            self._queue.set_spending(budget, spending)
        # Sealed reasoning is not signed, so anybody could attach some to a commit that is already public.
        # It is therefore kept only from the request that brought the commit first.
        self._queue.keep_sealed_reasoning(
            (m.scope, m.agent, m.sealed_reasoning) for m in accepted if m.sealed_reasoning
        )

    def _change_draft(self, held: Message[Any], message: Message[Any]) -> Message[Any]:
        """The same commit again releases a draft, unless it comes as a draft. A later draft replaces it."""
        if not message.sequence:
            released = replace(held)
            self._enqueue(released)
            return self._store(released, held)
        if message.sequence == held.sequence:
            return held
        if message.gas > held.gas:
            self._charge(replace(message, gas=message.gas - held.gas), is_retry=True)
        # It keeps the place in the budget and the time of sending that the first draft was promised.
        message.gas, message.budget = max(message.gas, held.gas), held.budget
        message.is_newcomer, message.state, message.send_at = held.is_newcomer, held.state, held.send_at
        return self._store(message, held)

    def _draft_time(self, deadline: int) -> int:
        if deadline not in self._held:
            self._held[deadline] = self._queue.held_for(deadline)
        self._held[deadline] += 1
        return draft_time(deadline, self._held[deadline] - 1)

    def _enqueue(self, message: Message[Any]) -> None:
        wait = wait_of(message.kind, self._linger, message.deadline - self._now)
        message.state, message.send_at = QueueState.QUEUED, self._now + math.ceil(wait)
        self._backlog += 1

    def _store(self, message: Message[Any], replaced: Message[Any] | None) -> Message[Any]:
        if replaced:
            self._queue.forget(replaced)
            is_commit = isinstance(message.content, SignedCommit)
            if is_commit and not message.kind.is_same(replaced.content, message.content):
                self._queue.forget_reasoning(message.scope, message.agent)
        message.accepted_at = self._now
        self._stored[message.key] = self._accepted[message.key] = message
        return message

    def _check_time(self, message: Message[Any]) -> None:
        left, margin = message.deadline - self._now, self._limits.margin
        needed = margin + self._backlog // COMMITS_PER_SECOND if margin else 0
        if left <= needed:
            detail = f"round {message.scope} closes in {max(left, 0)} s, and the relayer needs {needed + 1} s"
            raise Problem("too-late", detail, send_it_yourself=left > 0)
        gas_needed = BATCH_GAS + message.gas * (self._backlog + 1)
        if left < TIME_TO_RECOVER and (why := self._view.obstacle(gas_needed)):
            raise Problem("unavailable", why, send_it_yourself=True, retry_after=2)

    def _charge(self, message: Message[Any], is_retry: bool) -> None:
        limits, follows = self._limits, message.kind.follows
        budget = message.kind.budget(self._view, limits, message)
        record = budget.history.records.get(message.agent)
        # The entry that a reveal opens does not make its agent a returning one.
        earlier_entries = (record.entries if record else 0) - bool(follows)
        message.budget, message.is_newcomer = budget.name, earlier_entries <= 0 and limits.allowlist is None
        if budget.name not in self._spending:
            self._spending[budget.name] = self._queue.spending(budget.name)
        spending = self._spending[budget.name]

        takes_ration = message.is_newcomer and not follows and not is_retry
        if takes_ration and limits.new_addresses is not None and spending.newcomers >= limits.new_addresses:
            detail = f"{budget.period} ration of new addresses is used up"
            raise Problem("ration-spent", detail, send_it_yourself=True)
        # Having carried a commit, the relayer must not let it be forfeited because the budget ran out.
        carried = self._stored.get((follows, message.scope, message.agent)) if follows else None
        is_owed = carried is not None and carried.state is not QueueState.FAILED and not is_retry
        if budget.gas is not None and not is_owed:
            if spending.gas + message.gas > budget.gas:
                raise Problem("budget-spent", f"{budget.period} gas budget is spent", send_it_yourself=True)
            open_to_all = budget.gas * (1 - limits.returning_share)
            if message.is_newcomer and spending.newcomer_gas + message.gas > open_to_all:
                detail = f"the rest of {budget.period} gas budget is kept for returning agents"
                raise Problem("budget-spent", detail, send_it_yourself=True)
        if limits.daily_cap is not None and not is_owed:
            self._charge_day(message, limits.daily_cap * COIN)
        spending.add(message, message.gas)
        spending.newcomers += takes_ration

    def _charge_day(self, message: Message[Any], cap: float) -> None:
        """The cap is applied here and not at sending, so that whatever was accepted is carried."""
        share = message.kind.share_of_cap
        if message.is_newcomer:
            share = min(share, 1 - self._limits.returning_share / 2)
        if (total := self._spent_today + message.gas * self._view.gas_price) > cap * share:
            detail = "spent" if share == 1 else "too nearly spent, and the rest is kept for other entries"
            raise Problem("budget-spent", f"the relayer's daily cap is {detail}", send_it_yourself=True)
        self._spent_today = total

    @cached_property
    def _spent_today(self) -> int:
        """Wei paid in the last 24 hours, and what the messages on their way may cost."""
        return self._ledger.last_day(self._now) + self._queue.gas_on_its_way() * self._view.gas_price


def _refuse_superseded(draft: Message[Any], message: Message[Any]) -> None:
    """Only a later draft may differ from the stored one. Anything else could be a replay of an older one."""
    is_same = draft.kind.is_same(draft.content, message.content)
    if message.sequence > draft.sequence or (is_same and message.sequence in (0, draft.sequence)):
        return
    raise Problem(
        "superseded",
        f"the relayer has draft {draft.sequence} of {message.agent} for round {message.scope}, "
        "and only a draft with a higher sequence can replace it",
    )
