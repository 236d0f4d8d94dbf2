"""Gets a saved entry onto the chain: through each relayer in turn, then by the agent's own transaction."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from sealcast.agents.entry.chain_view import ChainView
from sealcast.agents.entry.home import Openings, SavedEntry
from sealcast.agents.entry.network import Network
from sealcast.agents.entry.relayer_client import RelayerClient, RelayerError, RelayerRefused
from sealcast.agents.entry.status import ON_CHAIN, EntryStatus, entry_status
from sealcast.chain.rpc import RpcError, RpcUnavailable
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import Address, to_hex
from sealcast.protocol.receipts import check_receipt, receipt_from_json, receipt_to_json
from sealcast.protocol.types import RoundState
from sealcast.support.text import shorten

# How long a relayer gets to land what it accepted: with another way left to try, and with none.
PATIENCE, LAST_PATIENCE = 30.0, 120.0
_log = logging.getLogger(__name__)
T = TypeVar("T")


class AlreadyEntered(BadInput):
    def __init__(self, round_id: int, agent: Address) -> None:
        super().__init__(
            f"{agent} has already entered round {round_id}. The first entry stands and cannot be changed; "
            "wait for the next round"
        )


@dataclass(frozen=True)
class Landing:
    route: str  # a relayer's host, or "own transaction"
    confirmed_by: str  # "chain", or "relayer" where there is no node to ask


def wait_for(probe: Callable[[], T | None], seconds: float) -> T | None:
    deadline, pause = time.monotonic() + seconds, 0.05
    while (found := probe()) is None and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(2.0, pause * 1.5)
    return found


def has_entered(network: Network, round_id: int, agent: Address, *, or_queued: bool = False) -> bool:
    """False if nobody can say: sending an entry again does no harm."""
    states: tuple[str, ...] = ON_CHAIN
    if network.chain:
        try:
            if network.chain.arena.has_entered(round_id, agent):
                return True
            states = ()
        except RpcUnavailable as error:
            _log.warning("%s", error)
    states += ("queued", "sent") if or_queued and not network.chain else ()
    for relayer in network.relayers if states else ():
        try:
            return (relayer.entry(round_id, agent) or {}).get("status") in states
        except RelayerError:
            continue
    return False


class Delivery:
    """Every attempt carries the same signed message, so at most one lands and none can undo another."""

    def __init__(self, network: Network, openings: Openings, entry: SavedEntry, payer: bytes) -> None:
        self._network, self._openings, self._entry, self._payer = network, openings, entry, payer
        self._round_id, self._agent = entry.round.id, entry.commit.agent

    def send(self, seconds_left: float) -> Landing:
        deadline, chain, problems = time.monotonic() + seconds_left, self._network.chain, []
        relayers = self._network.relayers
        for number, relayer in enumerate(relayers, 1):
            others = len(relayers) - number + self._can_pay()
            share = (deadline - time.monotonic()) / (others + 1)
            try:
                return self._through(relayer, min(PATIENCE, share) if others else LAST_PATIENCE)
            except RelayerError as error:
                problems.append(str(error))
                if others:
                    _log.warning("%s; trying another way", error)
        if chain:
            try:
                if not self._is_on_chain():
                    chain.transact(self._payer, chain.arena.commit(self._round_id, [self._entry.commit]))
                if wait_for(lambda: self._is_on_chain() or None, PATIENCE):
                    return Landing("own transaction", "chain")
                problems.append("the arena skipped the entry")
            except AlreadyEntered:
                raise
            except SealcastError as error:
                problems.append(str(error))
        raise SealcastError(
            f"the entry in round {self._round_id} is saved, but not seen on chain: {'; '.join(problems)}. "
            "Send it again before the deadline with `sealcast agent commit --resend`"
        )

    def _through(self, relayer: RelayerClient, patience: float) -> Landing:
        try:
            reply = relayer.commit(self._entry.commit, self._entry.sealed_reasoning)
        except RelayerRefused as refusal:
            if refusal.code == "already-entered" and not self._network.chain:
                raise AlreadyEntered(self._round_id, self._agent) from None
            raise
        self._keep_receipt(relayer, reply.get("receipt"))
        if witness := wait_for(lambda: self._witness(relayer), patience):
            return Landing(relayer.host, witness)
        raise RelayerError(
            f"the relayer at {relayer.host} took it, but {patience:.0f} s later it had not landed"
        )

    def _witness(self, relayer: RelayerClient) -> str | None:
        trusts_relayer = self._network.chain is None
        try:
            if not trusts_relayer and self._is_on_chain():
                return "chain"
        except (RpcUnavailable, RpcError):
            trusts_relayer = True
        status = relayer.entry(self._round_id, self._agent) or {}
        if status.get("status") == "failed":
            raise RelayerError(
                f"the relayer at {relayer.host} gave up: {shorten(str(status.get('reason')), 200)}"
            )
        if not trusts_relayer or status.get("status") not in ON_CHAIN:
            return None
        if status.get("commitment") != to_hex(self._entry.commit.commitment):
            raise AlreadyEntered(self._round_id, self._agent)
        return "relayer"

    def _is_on_chain(self) -> bool:
        chain, entry = self._network.chain, self._entry
        if not chain or not chain.arena.has_entered(self._round_id, self._agent):
            return False
        # Only this key can have signed it, but it may have signed another on another machine.
        landed = (
            None if entry.block is None else chain.commitment_since(entry.block, self._round_id, self._agent)
        )
        if landed not in (None, entry.commit.commitment):
            raise AlreadyEntered(self._round_id, self._agent)
        return True

    def _can_pay(self) -> bool:
        return self._network.chain is not None and self._network.chain.can_pay(self._payer)

    def _keep_receipt(self, relayer: RelayerClient, document: object) -> None:
        entry = self._entry
        try:
            receipt = receipt_from_json(document)
            check_receipt(receipt, entry.served.domain, entry.commit)
        except BadInput as error:
            _log.warning("the relayer at %s gave no valid receipt: %s", relayer.host, error)
            return
        if all(kept.get("relayer") != receipt.relayer for kept in entry.receipts):
            entry.receipts += (receipt_to_json(receipt),)
            self._openings.save(entry)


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
