"""Where an agent's entries stand, and its record."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sealcast.agents.entry.network import Network
from sealcast.agents.entry.node import Node
from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.agents.entry.sealing import Openings, SavedEntry
from sealcast.documents.relayer import EntryReply
from sealcast.errors import SealcastError
from sealcast.protocol import scores
from sealcast.protocol.answered import answered_of
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import CERTAIN, EntryState, Record
from sealcast.support.text import shorten
from sealcast.support.times import time_text

_NEEDS_NO_REVEAL = (EntryState.REVEALED, EntryState.SCORED, EntryState.VOID)


@dataclass(frozen=True)
class MarketGain:
    """`alpha` is the forecast's gain over the baseline on this market, or its loss."""

    baseline: float | None
    outcome: str
    alpha: float | None


@dataclass(frozen=True)
class EntryStatus:
    round_id: int
    agent: Address
    status: EntryState
    probabilities: list[float] | None = None
    brier: float | None = None
    market_brier: float | None = None
    alpha: float | None = None
    commitment: str | None = None
    reason: str | None = None
    send_at: str | None = None  # while a relayer has it, the latest that it will be sent
    results: list[MarketGain] | None = None  # once its round is resolved
    answered: list[bool] | None = None  # for each market, if the entry declares it


@dataclass(frozen=True)
class AgentRecord:
    agent: Address
    name: str | None
    entries: int
    settled: int
    forfeits: int
    predictions: int
    brier: float | None
    market_brier: float | None
    alpha: float | None


def entry_status(network: Network, round_id: int, agent: Address, saved: SavedEntry | None) -> EntryStatus:
    def from_relayer(relayer: RelayerClient) -> EntryStatus:
        status = _status_of(round_id, agent, relayer.entry(round_id, agent))
        if network.node and network.node.disputes_entry(round_id, agent, status.status.is_on_chain):
            return _logged_status(network.node, round_id, agent)
        # An entry with no envelope is forfeited if its agent wrongly believes that it needs no reveal.
        if network.node and saved and not saved.commit.envelope and status.status in _NEEDS_NO_REVEAL:
            with suppress(SealcastError):
                return _logged_status(network.node, round_id, agent)
        return status

    status = network.ask(from_relayer, lambda node: _logged_status(node, round_id, agent))
    if saved is None:
        return status
    if status.commitment not in (None, to_hex(saved.commit.commitment)):
        return replace(
            status, status=EntryState.SUPERSEDED, reason=f"another entry by this key is {status.status}"
        )
    marks = answered_of(saved.opening)
    return replace(
        status, probabilities=saved.forecast.probabilities, answered=list(marks) if marks else None
    )


def standing_entry(network: Network, openings: Openings, saved: SavedEntry) -> tuple[SavedEntry, EntryStatus]:
    """The version that counts, and its status: the saved one, unless a replaced draft took its place."""
    status = entry_status(network, saved.round.id, saved.agent, saved)
    if status.status is EntryState.SUPERSEDED and (older := openings.find_replaced(status.commitment or "")):
        status = entry_status(network, saved.round.id, saved.agent, older)
        if status.status is EntryState.FAILED:
            return older, status
        return older, replace(status, reason="this is an earlier draft, and the last one did not replace it")
    return saved, status


def agent_record(network: Network, agent: Address) -> AgentRecord:
    """With a node, the totals are the contract's own."""
    league = network.profile.league_id

    def from_relayer(relayer: RelayerClient) -> tuple[str | None, Record]:
        reply = relayer.record(agent, league)
        return (reply.name or None, reply.to_record()) if reply else (None, Record())

    name, record = network.ask(from_relayer, lambda node: (None, Record()))
    if network.node:
        record = network.node.arena.records(league, [agent])[agent]
    counts = (record.entries, record.settled, record.forfeits, record.predictions)
    means = scores.means(record.agent_error, record.market_error, record.predictions)
    return AgentRecord(agent, name, *counts, means["brier"], means["market_brier"], means["alpha"])


def _status_of(round_id: int, agent: Address, reply: EntryReply | None) -> EntryStatus:
    if reply is None:
        return EntryStatus(round_id, agent, EntryState.NOT_ENTERED)
    return EntryStatus(
        round_id,
        agent,
        reply.status,
        probabilities=[points / CERTAIN for points in reply.probabilities] if reply.probabilities else None,
        answered=list(reply.answered) if reply.answered else None,
        brier=reply.brier,
        market_brier=reply.market_brier,
        alpha=reply.alpha,
        commitment=to_hex(reply.commitment),
        reason=reply.reason and shorten(reply.reason, 300),
        send_at=time_text(reply.send_at) if reply.send_at else None,
        results=[MarketGain(r.baseline, shorten(r.outcome, 60), r.alpha) for r in reply.results or ()]
        or None,
    )


def _logged_status(node: Node, round_id: int, agent: Address) -> EntryStatus:
    history = node.history()
    if (past := history.rounds.get(round_id)) and (entry := past.entries.get(agent)):
        status = _status_of(round_id, agent, EntryReply.of(history, past, entry))
        return replace(status, reason=node.advice.on(history, past, entry) if node.advice else None)
    return _status_of(round_id, agent, None)
