"""Decides which checked messages the relayer takes on, and stores them. No gas has been spent yet."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sealcast.relayer.limits import Limits
from sealcast.relayer.messages import BATCH_GAS, Key, Kind, Message, Standing, State, standing_of
from sealcast.relayer.problems import Problem
from sealcast.relayer.queue import Queue, Spending
from sealcast.relayer.view import STALE_SECONDS, ChainView
from sealcast.support.times import DAY

# A slow rate for the queue to drain at, to tell whether a commit at its back would land in time.
COMMITS_PER_SECOND = 300
# Nearer its deadline than this, a commit is not taken in the hope that the relayer's trouble will pass.
TIME_TO_RECOVER = 600
# So many at once are not kept waiting for the node, even on a local chain.
CROWD = 64


@dataclass(frozen=True, slots=True)
class Offer:
    message: Message
    sealed_reasoning: bytes = b""


class Admission:
    def __init__(self, view: ChainView, queue: Queue, limits: Limits) -> None:
        self._view, self._queue, self._limits = view, queue, limits
        self._crowded_until = 0.0

    def admit_all(self, offers: Sequence[Offer]) -> list[Message | Problem]:
        """For each offer the message that stands, which is on disk or on chain, or the refusal.

        They share one transaction, so a burst waits for the disk once and replicas cannot overspend.
        """
        if len(offers) >= CROWD:
            self._crowded_until = time.monotonic() + 1
        self._view.wait_until_fresh(exact=False if time.monotonic() < self._crowded_until else None)
        with self._queue.database.transaction():
            sitting = _Sitting(self._view, self._queue, self._limits, [offer.message for offer in offers])
            results: list[Message | Problem] = []
            for offer in offers:
                try:
                    results.append(sitting.admit(offer.message))
                except Problem as problem:
                    results.append(problem.with_traceback(None))
            sitting.save()
            self._queue.keep_sealed_reasoning(
                (offer.message.scope, offer.message.agent, offer.sealed_reasoning)
                for offer, result in zip(offers, results, strict=True)
                # It is not signed, so it counts only beside a commit that is new here and not yet on chain.
                if offer.sealed_reasoning and result is offer.message and offer.message.state is State.QUEUED
            )
        return results


def trouble(view: ChainView, gas_needed: int = BATCH_GAS) -> str:
    """What would keep a transaction off the chain right now, if anything."""
    if view.age > STALE_SECONDS:
        return "the relayer cannot read the chain"
    if view.has_stalled:
        return "the relayer's node has stopped at an old block"
    if view.head.base_fee >= view.fee_cap:
        return "gas costs more than the relayer's cap"
    return "the relayer's wallet is short of gas money" if view.affordable_gas < gas_needed else ""


class _Sitting:
    """The queue as one transaction sees it."""

    def __init__(self, view: ChainView, queue: Queue, limits: Limits, offered: Sequence[Message]) -> None:
        self._view, self._queue, self._limits = view, queue, limits
        self._now = view.now()
        commits_of_reveals: list[Key] = [
            (Kind.COMMIT, m.scope, m.agent) for m in offered if m.kind is Kind.REVEAL
        ]
        self._stored = queue.find([*(message.key for message in offered), *commits_of_reveals])
        self._backlog = queue.count(State.QUEUED)
        self._spending: dict[str, Spending] = {}
        self._taken: list[Message] = []

    def admit(self, message: Message) -> Message:
        standing, stored = standing_of(self._view, message), self._stored.get(message.key)
        is_live = stored is not None and stored.state is not State.FAILED
        is_repeat = stored is not None and is_live and stored.says_the_same_as(message)
        if standing is Standing.LANDED:
            message.state, message.accepted_at = State.LANDED, self._now
            if stored and is_repeat:
                message.accepted_at = stored.accepted_at
            elif message.kind is Kind.COMMIT:
                message.accepted_at = self._view.round(message.scope)[1].entries[message.agent].committed.time
            return message
        if standing is Standing.BEATEN or (is_live and not is_repeat and standing is not Standing.TOO_LATE):
            raise self._conflict(message)
        if standing is Standing.TOO_LATE:
            raise Problem(
                "too-late", f"round {message.scope} closed at {message.deadline}, by the chain's clock"
            )
        if stored and is_repeat:
            stored.state = State.SENT if stored.state is State.LANDED else stored.state
            return stored

        if self._limits.allowlist is not None and message.agent not in self._limits.allowlist:
            raise Problem(
                "not-allowed", "this relayer pays only for agents on its list", send_it_yourself=True
            )
        if message.kind is Kind.COMMIT:
            self._check_time(message)
        self._charge(message, is_retry=stored is not None)
        if stored:
            self._queue.forget(stored)
        message.accepted_at = self._now
        self._stored[message.key] = message
        self._taken.append(message)
        self._backlog += 1
        return message

    def save(self) -> None:
        if self._taken:
            self._queue.put(self._taken)
            for budget, spending in self._spending.items():
                self._queue.set_spending(budget, spending)

    def _conflict(self, message: Message) -> Problem:
        if message.kind is Kind.REGISTRATION:
            return Problem(
                "already-registered", f"{message.agent} has another registration, and the first stands"
            )
        return Problem(
            "already-entered",
            f"{message.agent} has another commit in round {message.scope}, and the first stands",
        )

    def _check_time(self, message: Message) -> None:
        left, margin = message.deadline - self._now, self._limits.margin
        needed = margin + self._backlog // COMMITS_PER_SECOND if margin else 0
        if left <= needed:
            detail = f"round {message.scope} closes in {max(left, 0)} s, and the relayer needs {needed + 1} s"
            raise Problem("too-late", detail, send_it_yourself=left > 0)
        if left < TIME_TO_RECOVER and (
            why := trouble(self._view, BATCH_GAS + message.gas * (self._backlog + 1))
        ):
            raise Problem("unavailable", why, send_it_yourself=True, retry_after=2)

    def _charge(self, message: Message, is_retry: bool) -> None:
        limits = self._limits
        if message.kind is Kind.REGISTRATION:
            history, allowance, span = self._view.league(message.scope), limits.registration_gas, "today's"
            message.budget = f"registrations of day {self._now // DAY}"
        else:
            history, allowance, span = self._view.round(message.scope)[0], limits.round_gas, "this round's"
            message.budget = f"round {message.scope}"
        record = history.records.get(message.agent)
        # A reveal's own entry does not make its agent a returning one.
        earlier_entries = (record.entries if record else 0) - (message.kind is Kind.REVEAL)
        message.is_newcomer = earlier_entries <= 0 and limits.allowlist is None
        if message.budget not in self._spending:
            self._spending[message.budget] = self._queue.spending(message.budget)
        spending = self._spending[message.budget]

        # Having carried a commit, the relayer must not leave it to be forfeited for want of budget.
        carried = self._stored.get((Kind.COMMIT, message.scope, message.agent))
        is_owed = (
            message.kind is Kind.REVEAL and not is_retry and carried and carried.state is not State.FAILED
        )
        takes_ration = message.is_newcomer and message.kind is not Kind.REVEAL and not is_retry
        if takes_ration and limits.new_addresses is not None and spending.newcomers >= limits.new_addresses:
            raise Problem("ration-spent", f"{span} ration of new addresses is used up", send_it_yourself=True)
        if allowance is not None and not is_owed:
            if spending.gas + message.gas > allowance:
                raise Problem("budget-spent", f"{span} gas budget is spent", send_it_yourself=True)
            open_to_all = allowance * (1 - limits.returning_share)
            if message.is_newcomer and spending.newcomer_gas + message.gas > open_to_all:
                detail = f"the rest of {span} gas budget is kept for returning agents"
                raise Problem("budget-spent", detail, send_it_yourself=True)
        spending.add(message, message.gas)
        spending.newcomers += takes_ration
