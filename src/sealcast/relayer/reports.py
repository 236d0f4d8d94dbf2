"""The documents that the relayer serves. The chain speaks first, and the queue only where it is silent."""

from collections.abc import Sequence

from sealcast import __version__
from sealcast.chain.drand import BeaconUnavailable, drand_for
from sealcast.history.model import Entry, History, RoundHistory
from sealcast.protocol import scores, wire
from sealcast.protocol.envelope import unseal_opening, unseal_reasoning
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, to_hex
from sealcast.protocol.signing import opens, text_hash
from sealcast.protocol.timelock import QUICKNET, CannotOpen
from sealcast.protocol.types import Opening, Record, RoundState, SignedCommit
from sealcast.protocol.wire import Json
from sealcast.relayer.feed import FeedCache
from sealcast.relayer.messages import MISSED_DEADLINE, Kind, Message, SignedRegistration, State
from sealcast.relayer.problems import Problem
from sealcast.relayer.queue import Queue
from sealcast.relayer.view import ChainView


def entry_status(view: ChainView, round_id: int, agent: Address) -> str | None:
    history, past = view.round(round_id)
    if not (entry := past.entries.get(agent)):
        return None
    return past.status_of(entry, history.time)


class Reports:
    def __init__(self, view: ChainView, queue: Queue, feed: FeedCache, drand_urls: Sequence[str]) -> None:
        self._view, self._queue, self._feed = view, queue, feed
        beacons = {league_id: history.league.terms.beacon for league_id, history in view.histories.items()}
        self._drands = {
            league_id: drand_for(beacon, drand_urls)
            for league_id, beacon in beacons.items()
            if drand_urls or beacon == QUICKNET
        }

    def info(self) -> Json:
        view = self._fresh()
        leagues = [_league(history, view.labels[history.league.id]) for history in view.histories.values()]
        return {
            "chainId": view.domain.chain_id,
            "arena": view.domain.contract,
            "publisher": leagues[0]["publisher"],
            "relayer": view.payer,
            "time": view.head.time,
            "block": view.head.number,
            "version": __version__,
            "leagues": leagues,
        }

    def rounds(self, state: RoundState | None, league_id: int | None, before: int | None, limit: int) -> Json:
        view = self._fresh()
        histories = list(view.histories.values()) if league_id is None else [view.league(league_id)]
        found = [
            (history, past)
            for history in histories
            for past in list(history.rounds.values())
            if state in (None, past.state(history.time)) and (before is None or past.round.id < before)
        ]
        page = sorted(found, key=lambda pair: pair[1].round.id)[-limit:]
        is_open = [past.state(history.time) is RoundState.OPEN for history, past in page]
        self._feed.fetch([past.round for (_, past), wanted in zip(page, is_open, strict=True) if wanted])
        return {
            "rounds": [self._round(history, past) for history, past in page],
            "time": view.head.time,
            "next": page[0][1].round.id if len(found) > limit else None,
        }

    def round(self, round_id: int) -> Json:
        history, past = self._fresh().round(round_id)
        self._feed.fetch([past.round])
        return self._round(history, past)

    def entry(self, round_id: int, agent: Address) -> Json:
        history, past = self._fresh().round(round_id)
        round_state, entry = past.state(history.time), past.entries.get(agent)
        stored = self._queue.find([(Kind.COMMIT, round_id, agent), (Kind.REVEAL, round_id, agent)])
        commit, reveal = (stored.get((kind, round_id, agent)) for kind in (Kind.COMMIT, Kind.REVEAL))
        document: Json = {"status": None, "roundId": round_id, "agent": agent, "revealQueued": False}
        document |= dict.fromkeys(("commitment", "txHash", "block", "confirmations", "reason"))
        document |= dict.fromkeys(("probabilities", "reasoningHash", "brier", "marketBrier", "alpha"))
        if entry:
            status = past.status_of(entry, history.time)
            return document | {"status": status} | _landed(history, past, entry, commit, reveal)
        if not commit:
            raise Problem("unknown-entry", f"{agent} has no entry in round {round_id}")
        assert isinstance(commit.content, SignedCommit)
        document["commitment"] = to_hex(commit.content.commitment)
        if commit.state is State.FAILED or round_state is not RoundState.OPEN:
            return document | {"status": "failed", "reason": commit.reason or MISSED_DEADLINE}
        return document | {"status": "queued" if commit.state is State.QUEUED else "sent"}

    def reasoning(self, round_id: int, agent: Address) -> Json:
        history, past = self._fresh().round(round_id)
        sealed, text = self._queue.reasoning(round_id, agent)
        if not (entry := past.entries.get(agent)) or not (sealed or text):
            raise Problem("no-reasoning", f"the relayer has no reasoning of {agent} for round {round_id}")
        if text is None:
            assert sealed is not None
            signature = self._beacon_signature(history, past)
            try:
                opening = self._opening(past, entry, signature)
                text = unseal_reasoning(signature, sealed, opening.reasoning_hash)
            except CannotOpen as error:
                raise Problem("no-reasoning", f"the reasoning cannot be shown: {error}") from None
            self._queue.keep_reasoning(round_id, agent, text)
        return {"reasoning": text, "reasoningHash": to_hex(text_hash(text))}

    def registration(self, agent: Address, league_id: int | None) -> Json:
        view = self._fresh()
        histories = list(view.histories.values()) if league_id is None else [view.league(league_id)]
        for history in histories:
            if identity := history.identities.get(agent):
                names = {"name": identity.name, "model": identity.model, "reason": None}
                return {"status": "registered", "agent": agent, "agentId": str(identity.agent_id)} | names
        stored = self._queue.find((Kind.REGISTRATION, history.league.id, agent) for history in histories)
        for message in sorted(stored.values(), key=lambda message: message.state is State.FAILED):
            assert isinstance(message.content, SignedRegistration)
            asked, status = message.content.registration, message.state.value.replace("landed", "sent")
            names = {"name": asked.name, "model": asked.model, "reason": message.reason or None}
            return {"status": status, "agent": agent, "agentId": None} | names
        raise Problem("unknown-registration", f"{agent} has no identity and has asked for none here")

    def record(self, agent: Address, league_id: int | None) -> Json:
        history = self._fresh().league(league_id)
        record, identity = history.records.get(agent, Record()), history.identities.get(agent)
        return {
            "agent": agent,
            "leagueId": history.league.id,
            "name": identity and identity.name,
            "model": identity and identity.model,
            "agentId": identity and str(identity.agent_id),
            "entries": record.entries,
            "settled": record.settled,
            "forfeits": record.forfeits,
            "predictions": record.predictions,
            "agentError": str(record.agent_error),
            "marketError": str(record.market_error),
        } | _means(record.agent_error, record.market_error, record.predictions)

    def _fresh(self) -> ChainView:
        self._view.wait_until_fresh()
        return self._view

    def _round(self, history: History, past: RoundHistory) -> Json:
        terms, now = history.league.terms, history.time
        league = (terms.name, terms.kind, terms.beacon)
        labels = self._view.labels[history.league.id]
        served = wire.ServedRound(
            self._feed.filled(past.round), history.domain, *league, past.state(now), now, labels
        )
        return wire.round_to_json(served)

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

    def _opening(self, past: RoundHistory, entry: Entry, signature: bytes) -> Opening:
        opening = entry.opening or unseal_opening(signature, entry.envelope)
        if not opens(self._view.domain, past.round, entry.agent, entry.commitment, opening):
            raise CannotOpen("the entry's envelope does not hold its opening")
        return opening


def _league(history: History, labels: Sequence[str]) -> Json:
    league, terms = history.league, history.league.terms
    return {
        "id": league.id,
        "name": terms.name,
        "kind": terms.kind.name.lower(),
        "labels": list(labels),
        "operator": league.operator,
        "publisher": None if terms.publisher == ZERO_ADDRESS else terms.publisher,
        "beacon": wire.beacon_to_json(terms.beacon),
    }


def _landed(
    history: History, past: RoundHistory, entry: Entry, commit: Message | None, reveal: Message | None
) -> Json:
    document: Json = {
        "commitment": to_hex(entry.commitment),
        "txHash": to_hex(entry.committed.tx_hash),
        "block": entry.committed.block,
        "confirmations": max(1, history.block - entry.committed.block + 1),
    }
    if commit and isinstance(commit.content, SignedCommit) and commit.content.commitment != entry.commitment:
        document["reason"] = "the commit that this relayer took was not the agent's first to land"
    if opening := entry.opening:
        document["probabilities"] = list(opening.probabilities)
        document["reasoningHash"] = to_hex(opening.reasoning_hash)
    elif reveal and reveal.state is State.FAILED:
        document["reason"] = f"the reveal failed: {reveal.reason}"
    elif reveal:
        document["revealQueued"] = True
    return document | _means(entry.error, past.market_error, past.counted)


def _means(agent_error: int | None, market_error: int, predictions: int) -> Json:
    means = scores.means(agent_error, market_error, predictions)
    return {"brier": means["brier"], "marketBrier": means["market_brier"], "alpha": means["alpha"]}
