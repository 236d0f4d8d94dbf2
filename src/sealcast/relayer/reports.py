"""Answers the GET routes: from the chain where it has the answer, and otherwise from the queue."""

from collections.abc import Sequence
from contextlib import suppress

from sealcast import __version__
from sealcast.chain.drand import BeaconUnavailable, drand_for
from sealcast.documents.relayer import (
    EntryReply,
    InfoReply,
    ReasoningReply,
    RecordReply,
    RegistrationReply,
    RegistrationState,
    RoundsReply,
    ServedLeague,
    served_round,
)
from sealcast.errors import SealcastError
from sealcast.history.baselines import baselines_of
from sealcast.history.envelopes import EnvelopeAdvice, open_envelope
from sealcast.history.model import History, RoundHistory
from sealcast.protocol.envelope import unseal_reasoning
from sealcast.protocol.primitives import Address
from sealcast.protocol.scores import to_basis_points
from sealcast.protocol.signing import text_hash
from sealcast.protocol.timelock import QUICKNET, CannotOpen
from sealcast.protocol.types import EntryState, RoundState
from sealcast.protocol.wire import WireRound
from sealcast.relayer.clarifications import Clarifications
from sealcast.relayer.feed import FeedCache
from sealcast.relayer.kinds import COMMIT, REGISTRATION, REVEAL
from sealcast.relayer.messages import MISSED_DEADLINE, Key, QueueState
from sealcast.relayer.queue import Queue
from sealcast.relayer.view import ChainView
from sealcast.support.problems import Problem
from sealcast.venues.archive import Archive

# For a registration that the chain does not show. The queue may be a block ahead of this replica.
_PENDING_REGISTRATION: dict[QueueState, RegistrationState] = {
    QueueState.QUEUED: "queued",
    QueueState.SENT: "sent",
    QueueState.LANDED: "sent",
    QueueState.FAILED: "failed",
}


class Reports:
    def __init__(
        self,
        view: ChainView,
        queue: Queue,
        feed: FeedCache,
        drand_urls: Sequence[str],
        archive: Archive | None = None,
    ) -> None:
        self._clarifications = Clarifications(archive)
        self._view, self._queue, self._feed = view, queue, feed
        beacons = {league_id: history.league.terms.beacon for league_id, history in view.histories.items()}
        self._drands = {
            league_id: drand_for(beacon, drand_urls)
            for league_id, beacon in beacons.items()
            if drand_urls or beacon == QUICKNET
        }
        self._advice = {league_id: EnvelopeAdvice(drand) for league_id, drand in self._drands.items()}

    def info(self) -> InfoReply:
        view = self._fresh()
        leagues = [self._league(history) for history in view.histories.values()]
        return InfoReply(
            chain_id=view.domain.chain_id,
            arena=view.domain.contract,
            publisher=leagues[0].publisher,
            relayer=view.payer,
            time=view.head.time,
            block=view.head.number,
            version=__version__,
            leagues=leagues,
        )

    def rounds(
        self, state: RoundState | None, league_id: int | None, before: int | None, limit: int
    ) -> RoundsReply:
        view = self._fresh()
        histories = list(view.histories.values()) if league_id is None else [view.league(league_id)]
        found = [
            (history, past)
            for history in histories
            for past in (
                history.rounds.values() if state in (None, RoundState.RESOLVED) else history.unresolved
            )
            if state in (None, past.state(history.time)) and (before is None or past.round.id < before)
        ]
        page = sorted(found, key=lambda pair: pair[1].round.id)[-limit:]
        is_open = [past.state(history.time) is RoundState.OPEN for history, past in page]
        self._feed.fetch([past.round for (_, past), wanted in zip(page, is_open, strict=True) if wanted])
        return RoundsReply(
            rounds=[self._round(history, past) for history, past in page],
            time=view.head.time,
            next=page[0][1].round.id if len(found) > limit else None,
        )

    def round(self, round_id: int) -> WireRound:
        history, past = self._fresh().round(round_id)
        self._feed.fetch([past.round])
        return self._round(history, past)

    def entry(self, round_id: int, agent: Address) -> EntryReply:
        history, past = self._fresh().round(round_id)
        keys: list[Key] = [(COMMIT, round_id, agent), (REVEAL, round_id, agent)]
        commit, reveal = map(self._queue.find(keys).get, keys)
        if entry := past.entries.get(agent):
            reason, pending = None, None if entry.opening else reveal
            if pending and pending.state is QueueState.FAILED:
                reason, pending = f"the reveal failed: {pending.reason}", None
            elif commit and commit.content.commitment != entry.commitment:
                reason = "the commit that this relayer took was not the agent's first to land"
            elif not pending and (advice := self._advice.get(history.league.id)):
                reason = advice.on(history, past, entry)
            from_queue = {"reason": reason, "reveal_queued": pending is not None}
            return EntryReply.of(history, past, entry).model_copy(update=from_queue)
        if not commit:
            raise Problem("unknown-entry", f"{agent} has no entry in round {round_id}")
        is_waiting = commit.state in (QueueState.HELD, QueueState.QUEUED)
        status, reason = EntryState(commit.state.value) if is_waiting else EntryState.SENT, None
        if commit.state is QueueState.FAILED or past.state(history.time) is not RoundState.OPEN:
            status, reason = EntryState.FAILED, commit.reason or MISSED_DEADLINE
        return EntryReply(
            status=status,
            round_id=round_id,
            agent=agent,
            commitment=commit.content.commitment,
            reason=reason,
            sequence=commit.sequence or None,
            send_at=(commit.send_at or None) if is_waiting and not reason else None,
        )

    def reasoning(self, round_id: int, agent: Address) -> ReasoningReply:
        text = self.open_reasoning(*self._fresh().round(round_id), agent)
        return ReasoningReply(reasoning=text, reasoning_hash=text_hash(text))

    def open_reasoning(self, history: History, past: RoundHistory, agent: Address) -> str:
        sealed, text = self._queue.reasoning(round_id := past.round.id, agent)
        if not (entry := past.entries.get(agent)) or not (sealed or text):
            raise Problem("no-reasoning", f"the relayer has no reasoning of {agent} for round {round_id}")
        if text is None:
            assert sealed is not None
            signature = self._beacon_signature(history, past)
            try:
                opening = entry.opening or open_envelope(history.domain, past.round, signature, entry)
                text = unseal_reasoning(signature, sealed, opening.reasoning_hash)
            except CannotOpen as error:
                raise Problem("no-reasoning", f"the reasoning cannot be shown: {error}") from None
            self._queue.keep_reasoning(round_id, agent, text)
        return text

    def registration(self, agent: Address, league_id: int | None) -> RegistrationReply:
        view = self._fresh()
        histories = list(view.histories.values()) if league_id is None else [view.league(league_id)]
        for history in histories:
            if found := history.identities.get(agent):
                return RegistrationReply(
                    status="registered",
                    agent=agent,
                    agent_id=found.agent_id,
                    name=found.name,
                    model=found.model,
                )
        if not (stored := self._queue.find((REGISTRATION, each.league.id, agent) for each in histories)):
            raise Problem("unknown-registration", f"{agent} has no identity and has asked for none here")
        message = min(stored.values(), key=lambda message: message.state is QueueState.FAILED)
        status, asked = _PENDING_REGISTRATION[message.state], message.content.registration
        return RegistrationReply(
            status=status, agent=agent, name=asked.name, model=asked.model, reason=message.reason or None
        )

    def record(self, agent: Address, league_id: int | None) -> RecordReply:
        return RecordReply.of(self._fresh().league(league_id), agent)

    def _fresh(self) -> ChainView:
        self._view.wait_until_fresh()
        return self._view

    def _league(self, history: History) -> ServedLeague:
        league_id, registry = history.league.id, None
        with suppress(SealcastError):  # It has no publisher, or the node is down.
            registry = self._view.publisher(league_id).identities.address
        served = ServedLeague.of(history, self._view.labels[league_id])
        return served.model_copy(update={"identity_registry": registry})

    def _round(self, history: History, past: RoundHistory) -> WireRound:
        labels = self._view.labels[history.league.id]
        round_ = self._clarifications.added_to(history, self._feed.filled(past.round))
        prices = [None if each.price is None else to_basis_points(each.price) for each in round_.markets]
        baselines = tuple(kind.value for kind in baselines_of(history, past, prices))
        return WireRound.of(served_round(history, round_, labels)).model_copy(update={"baselines": baselines})

    def _beacon_signature(self, history: History, past: RoundHistory) -> bytes:
        beacon_round = past.round.schedule.beacon_round
        if history.time < (due := history.league.terms.beacon.time_of(beacon_round)):
            detail = f"the reasoning is sealed until drand round {beacon_round}, at {due}"
            raise Problem("still-sealed", detail, retry_after=due - history.time)
        if not (drand := self._drands.get(history.league.id)):
            raise Problem("unavailable", "this relayer has no drand endpoint to open reasoning with")
        try:
            return drand.signature(beacon_round)
        except BeaconUnavailable as error:
            raise Problem("unavailable", str(error), retry_after=3) from None
