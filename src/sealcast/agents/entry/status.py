"""Where an agent's entries stand, and its record."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sealcast.agents.entry.network import Network
from sealcast.agents.entry.node import Node
from sealcast.agents.entry.relayer_client import RelayerClient
from sealcast.agents.entry.sealing import SavedEntry
from sealcast.documents.relayer import EntryReply
from sealcast.errors import SealcastError
from sealcast.protocol import scores
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import CERTAIN, EntryState, Record
from sealcast.support.text import shorten

_NEEDS_NO_REVEAL = (EntryState.REVEALED, EntryState.SCORED, EntryState.VOID)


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
    return replace(status, probabilities=[points / CERTAIN for points in saved.opening.probabilities])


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
        brier=reply.brier,
        market_brier=reply.market_brier,
        alpha=reply.alpha,
        commitment=to_hex(reply.commitment),
        reason=reply.reason and shorten(reply.reason, 300),
    )


def _logged_status(node: Node, round_id: int, agent: Address) -> EntryStatus:
    history = node.history()
    if (past := history.rounds.get(round_id)) and (entry := past.entries.get(agent)):
        return _status_of(round_id, agent, EntryReply.of(history, past, entry))
    return _status_of(round_id, agent, None)
