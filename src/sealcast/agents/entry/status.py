"""Where an agent's entries stand, and its record."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sealcast.agents.entry.chain_view import ChainView
from sealcast.agents.entry.home import SavedEntry
from sealcast.agents.entry.network import Network
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol import scores
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.types import CERTAIN, Record
from sealcast.protocol.wire import Fields, Json
from sealcast.support.text import shorten

ON_CHAIN = ("committed", "revealed", "scored", "forfeited", "void")


_NEEDS_NO_REVEAL = ("revealed", "scored", "void")


@dataclass(frozen=True)
class EntryStatus:
    """`status` is the relayer's word for it, or "not entered", or "superseded" if another entry stands."""

    round_id: int
    agent: Address
    status: str
    probabilities: list[float] | None = None
    brier: float | None = None
    market_brier: float | None = None
    alpha: float | None = None
    commitment: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Standing:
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
        status = _served_status(round_id, agent, relayer.entry(round_id, agent))
        claimed = status.status in ON_CHAIN
        if network.chain and network.chain.disputes_entry(round_id, agent, claimed):
            return _logged_status(network.chain, round_id, agent)
        # Nobody else opens an entry with no envelope, so one false word here would forfeit it.
        if network.chain and saved and not saved.commit.envelope and status.status in _NEEDS_NO_REVEAL:
            with suppress(SealcastError):
                return _logged_status(network.chain, round_id, agent)
        return status

    status = network.ask(from_relayer, lambda chain: _logged_status(chain, round_id, agent))
    if saved is None:
        return status
    if status.commitment not in (None, to_hex(saved.commit.commitment)):
        return replace(status, status="superseded", reason=f"another entry by this key is {status.status}")
    return replace(status, probabilities=[points / CERTAIN for points in saved.opening.probabilities])


def standing(network: Network, agent: Address) -> Standing:
    """With a node, the totals are the contract's own."""
    league = network.profile.league

    def from_relayer(relayer: RelayerClient) -> tuple[str | None, Record]:
        if (document := relayer.record(agent, league)) is None:
            return None, Record()
        keys = ("entries", "settled", "forfeits", "predictions", "agentError", "marketError")
        try:
            fields = Fields(document, "the record")
            return fields.text("name", "") or None, Record(*(fields.number(key) for key in keys))
        except BadInput as error:
            raise RelayerError(f"the relayer at {relayer.host} gave a broken answer: {error}") from None

    name, record = network.ask(from_relayer, lambda chain: (None, Record()))
    if network.chain:
        record = network.chain.arena.records(league, [agent])[agent]
    counts = (record.entries, record.settled, record.forfeits, record.predictions)
    means = scores.means(record.agent_error, record.market_error, record.predictions)
    return Standing(agent, name, *counts, means["brier"], means["market_brier"], means["alpha"])


def _served_status(round_id: int, agent: Address, document: Json | None) -> EntryStatus:
    if document is None:
        return EntryStatus(round_id, agent, "not entered")

    def number(key: str) -> float | None:
        value = document.get(key)
        return value if isinstance(value, int | float) and abs(value) <= 1 else None

    def text(key: str) -> str | None:
        return shorten(value, 300) if isinstance(value := document.get(key), str) else None

    points = document.get("probabilities")
    is_listed = isinstance(points, list) and all(type(p) is int and 0 <= p <= CERTAIN for p in points)
    return EntryStatus(
        round_id,
        agent,
        text("status") or "unknown",
        [p / CERTAIN for p in points or ()] if is_listed else None,
        number("brier"),
        number("marketBrier"),
        number("alpha"),
        text("commitment"),
        text("reason"),
    )


def _logged_status(chain: ChainView, round_id: int, agent: Address) -> EntryStatus:
    with chain.history() as history:
        past = history.rounds.get(round_id)
        if past is None or (entry := past.entries.get(agent)) is None:
            return EntryStatus(round_id, agent, "not entered")
        opened = [points / CERTAIN for points in entry.opening.probabilities] if entry.opening else None
        status = EntryStatus(round_id, agent, past.status_of(entry, history.time), opened)
        means: Json = scores.means(entry.error, past.market_error, past.counted)
        return replace(status, commitment=to_hex(entry.commitment), **means)
