"""Opens an entry by hand. A keeper does this for any entry with an envelope."""

import time
from collections.abc import Callable
from contextlib import suppress

from sealcast.agents.chain_view import ChainView
from sealcast.agents.delivery import LAST_PATIENCE, PATIENCE, wait_for
from sealcast.agents.home import SavedEntry
from sealcast.agents.network import Network
from sealcast.agents.relayer_client import RelayerClient, RelayerError
from sealcast.agents.status import EntryStatus, entry_status
from sealcast.errors import BadInput
from sealcast.protocol.types import RoundState

SEALED = ("committed", "forfeited")


def baseline_stands(network: Network, entry: SavedEntry) -> bool:
    """An opening must not leave this machine earlier: the operator could still set prices against it."""
    if network.chain:
        return bool(network.chain.arena.round(entry.round.id).prices)
    # A relayer could lie to see the forecast early, but not about the time of day.
    is_late_enough = network.is_local or time.time() >= entry.round.schedule.baseline_deadline
    return is_late_enough and network.round(entry.round.id).state in (RoundState.PENDING, RoundState.RESOLVED)


def reveal(network: Network, entry: SavedEntry, payer: Callable[[], bytes]) -> EntryStatus:
    """Needs no key, unless every relayer fails and the agent has to pay."""
    round_id, agent = entry.round.id, entry.commit.agent

    def status() -> EntryStatus:
        return entry_status(network, round_id, agent, entry)

    def opened() -> EntryStatus | None:
        now = status()
        return now if now.status in ("revealed", "scored") else None

    def through(relayer: RelayerClient) -> EntryStatus:
        relayer.reveal(round_id, agent, entry.opening, entry.reasoning)
        if found := wait_for(opened, PATIENCE if network.chain else LAST_PATIENCE):
            return found
        raise RelayerError(f"the relayer at {relayer.host} took the opening, but has not yet landed it")

    def by_itself(chain: ChainView) -> EntryStatus:
        with chain.history() as history:
            past = history.rounds[round_id]
            landed, method = past.entries[agent], chain.arena.settle if past.resolved else chain.arena.reveal
            call = method(round_id, past.packed_batch(landed.batch_id), [(landed.index, entry.opening)])
        chain.transact(payer(), call)
        return wait_for(opened, PATIENCE) or status()

    if (before := status()).status not in (*SEALED, "revealed", "scored"):
        raise BadInput(f"there is nothing to reveal in round {round_id}: the entry is {before.status}")
    if not baseline_stands(network, entry):
        raise BadInput(f"round {round_id} has no baseline yet; reveal after its baseline deadline")
    status_now = network.ask(through, by_itself) if before.status in SEALED else before
    _hand_over_reasoning(network, entry)
    return status_now


def _hand_over_reasoning(network: Network, entry: SavedEntry) -> None:
    """A relayer lacks it if the entry took another path, or if a stranger's copy of it came first."""
    round_id, agent = entry.round.id, entry.commit.agent
    for relayer in network.relayers if entry.reasoning else ():
        with suppress(RelayerError):
            if relayer.reasoning(round_id, agent) != entry.reasoning:
                relayer.reveal(round_id, agent, entry.opening, entry.reasoning)
