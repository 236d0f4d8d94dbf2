"""Gets an entry or its opening on chain: through each relayer, then by the agent's own transaction."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_exponential

from sealcast.agents.entry.network import Network
from sealcast.agents.entry.node import Node
from sealcast.agents.entry.relayer_client import BrokenReply, RelayerClient, RelayerError, RelayerRefused
from sealcast.agents.entry.sealing import Openings, SavedEntry, commit_command
from sealcast.agents.entry.status import EntryStatus, entry_status
from sealcast.chain.rpc import RpcError, RpcUnavailable
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import Address
from sealcast.protocol.receipts import CommitReceipt, check_receipt
from sealcast.protocol.types import EntryState, RoundState
from sealcast.support.text import shorten

# Seconds that a relayer gets to land what it accepted: while another way is left to try, and when none is.
PATIENCE, LAST_PATIENCE = 30.0, 120.0
# The longest that a relayer may gather a batch.
LONGEST_LINGER = 60
_SEALED = (EntryState.COMMITTED, EntryState.FORFEITED)
_OPENED = (EntryState.REVEALED, EntryState.SCORED)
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
    send_at: int | None = None  # only while it is held as a draft


def wait_for(probe: Callable[[], T | None], seconds: float) -> T | None:
    """The probe's first result that is not None, or None once the time is up."""
    return Retrying(
        retry=retry_if_result(lambda found: found is None),
        # The pauses grow slowly, since a result is noticed up to one pause late.
        wait=wait_exponential(multiplier=0.04, exp_base=1.2, max=2),
        stop=stop_after_delay(seconds),
        retry_error_callback=lambda _: None,
    )(probe)


def has_entered(network: Network, round_id: int, agent: Address, *, or_queued: bool = False) -> bool:
    """False if nobody can say: sending an entry again does no harm. `or_queued` applies only with no node."""
    if network.node:
        try:
            return network.node.arena.has_entered(round_id, agent)
        except RpcUnavailable as error:
            _log.warning("%s", error)
    on_its_way = (EntryState.QUEUED, EntryState.SENT) if or_queued and not network.node else ()
    for relayer in network.relayers:
        with suppress(RelayerError):
            reply = relayer.entry(round_id, agent)
            return reply is not None and (reply.status.is_on_chain or reply.status in on_its_way)
    return False


def held_sequence(network: Network, round_id: int, agent: Address) -> int:
    """Of the draft that the first relayer holds, which may have been made elsewhere. 0 if there is none."""
    with suppress(RelayerError):
        if network.draft_holder and (reply := network.draft_holder.entry(round_id, agent)):
            return (reply.sequence or 0) if reply.status is EntryState.HELD else 0
    return 0


class Delivery:
    """Every attempt carries the same signed message, so at most one lands and none can undo another."""

    def __init__(self, network: Network, openings: Openings, entry: SavedEntry, payer: bytes) -> None:
        self._network, self._openings, self._entry, self._payer = network, openings, entry, payer
        self._round_id, self._agent = entry.round.id, entry.agent
        self._last_taken_by: str | None = None

    def hold(self) -> Landing | None:
        """Hands a draft to the first relayer. None if that sends it at once, as in a round's last minutes.

        No other relayer is tried: one that missed a replacement would send the older version.
        """
        if (relayer := self._network.draft_holder) is None:
            raise BadInput("a draft is held by a relayer, and this agent has none")
        try:
            reply = relayer.hold(self._entry.draft_request())
        except RelayerRefused as refusal:
            if refusal.code == "already-entered":
                raise AlreadyEntered(self._round_id, self._agent) from None
            raise
        if self._is_valid(relayer, reply.receipt):
            self._entry = self._entry.with_draft(receipt=reply.receipt)
            self._openings.save(self._entry)
        is_held = reply.status is EntryState.HELD
        return Landing(relayer.host, "relayer", reply.receipt.send_at) if is_held else None

    def send(self, seconds_left: float) -> Landing:
        deadline, node, problems = time.monotonic() + seconds_left, self._network.node, []
        relayers = self._network.relayers
        if self._entry.draft and relayers:
            with suppress(RelayerError):  # The relayer may hold an older version, which this must replace.
                self.hold()
        for number, relayer in enumerate(relayers, 1):
            others = len(relayers) - number + self._can_pay()
            share = (deadline - time.monotonic()) / (others + 1)
            try:
                if others:
                    return self._through(relayer, PATIENCE, at_most=share)
                return self._through(relayer, LAST_PATIENCE)
            except RelayerError as error:
                problems.append(str(error))
                if others:
                    _log.warning("%s; trying another way", error)
        if node:
            try:
                if not self._is_on_chain():
                    node.transact(self._payer, node.arena.commit(self._round_id, [self._entry.commit]))
                elif self._last_taken_by:  # It landed after that relayer's time was up.
                    return Landing(self._last_taken_by, "chain")
                if wait_for(lambda: self._is_on_chain() or None, PATIENCE):
                    return Landing("own transaction", "chain")
                problems.append("the arena skipped the entry")
            except AlreadyEntered:
                raise
            except SealcastError as error:
                problems.append(str(error))
        resend = commit_command("--resend", self._round_id, self._entry.label)
        raise SealcastError(
            f"the entry in round {self._round_id} is saved, but not seen on chain: {'; '.join(problems)}. "
            f"Send it again before the deadline with `sealcast {resend}`"
        )

    def _through(self, relayer: RelayerClient, patience: float, at_most: float = math.inf) -> Landing:
        commit, reasoning = self._entry.commit, self._entry.commit_request.sealed_reasoning
        try:
            reply = relayer.commit(commit, reasoning)
        except BrokenReply as error:  # it may land the entry all the same
            _log.warning("%s", error)
        except RelayerRefused as refusal:
            if refusal.code == "already-entered" and not self._network.node:
                raise AlreadyEntered(self._round_id, self._agent) from None
            raise
        else:
            self._keep_receipt(relayer, reply.receipt)
            linger = min((reply.send_at or 0) - reply.receipt.accepted_at, LONGEST_LINGER)
            if linger > 2:
                _log.info("the relayer has it, and will send it with others within %d s", linger)
                patience += linger
        self._last_taken_by, patience = relayer.host, min(patience, at_most)
        if witness := wait_for(lambda: self._witness(relayer), patience):
            return Landing(relayer.host, witness)
        raise RelayerError(
            f"the relayer at {relayer.host} took it, but {patience:.0f} s later it had not landed"
        )

    def _witness(self, relayer: RelayerClient) -> str | None:
        """Who confirms that the entry has landed: the chain or, if no node answers, the relayer."""
        trusts_relayer = self._network.node is None
        try:
            if not trusts_relayer and self._is_on_chain():
                return "chain"
        except (RpcUnavailable, RpcError):
            trusts_relayer = True
        reply = relayer.entry(self._round_id, self._agent)
        if reply and reply.status is EntryState.FAILED:
            raise RelayerError(f"the relayer at {relayer.host} gave up: {shorten(str(reply.reason), 200)}")
        if not (trusts_relayer and reply and reply.status.is_on_chain):
            return None
        if reply.commitment != self._entry.commit.commitment:
            raise AlreadyEntered(self._round_id, self._agent)
        return "relayer"

    def _is_on_chain(self) -> bool:
        node, entry = self._network.node, self._entry
        if not node or not node.arena.has_entered(self._round_id, self._agent):
            return False
        # The entry on chain may be a different one, signed with the same key on another machine.
        landed = (
            None if entry.block is None else node.commitment_since(entry.block, self._round_id, self._agent)
        )
        if landed not in (None, entry.commit.commitment):
            raise AlreadyEntered(self._round_id, self._agent)
        return True

    def _can_pay(self) -> bool:
        return self._network.node is not None and self._network.node.can_pay(self._payer)

    def _is_valid(self, relayer: RelayerClient, receipt: CommitReceipt) -> bool:
        try:
            check_receipt(receipt, self._entry.served.domain, self._entry.commit)
        except BadInput as error:
            _log.warning("the relayer at %s gave no valid receipt: %s", relayer.host, error)
            return False
        return True

    def _keep_receipt(self, relayer: RelayerClient, receipt: CommitReceipt) -> None:
        entry = self._entry
        if self._is_valid(relayer, receipt) and all(
            kept.relayer != receipt.relayer for kept in entry.receipts
        ):
            self._entry = entry.model_copy(update={"receipts": (*entry.receipts, receipt)})
            self._openings.save(self._entry)


def baseline_stands(network: Network, entry: SavedEntry) -> bool:
    """Until it does, the opening must stay secret, or the operator could choose prices to suit it."""
    if network.node:
        return bool(network.node.arena.round(entry.round.id).prices)
    # A relayer could claim a baseline to see the forecast early, so this machine's clock must agree.
    is_late_enough = network.is_local or time.time() >= entry.round.schedule.baseline_deadline
    return is_late_enough and network.round(entry.round.id).state in (RoundState.PENDING, RoundState.RESOLVED)


def reveal_entry(network: Network, entry: SavedEntry, payer: Callable[[], bytes]) -> EntryStatus:
    """Needs no key, unless every relayer fails and the agent has to pay."""
    round_id, agent = entry.round.id, entry.agent

    def status() -> EntryStatus:
        return entry_status(network, round_id, agent, entry)

    def opened() -> EntryStatus | None:
        now = status()
        return now if now.status in _OPENED else None

    def through(relayer: RelayerClient) -> EntryStatus:
        relayer.reveal(round_id, agent, entry.opening, entry.reasoning)
        if found := wait_for(opened, PATIENCE if network.node else LAST_PATIENCE):
            return found
        raise RelayerError(f"the relayer at {relayer.host} took the opening, but has not yet landed it")

    def by_itself(node: Node) -> EntryStatus:
        past = node.history().rounds[round_id]
        landed, method = past.entries[agent], node.arena.settle if past.resolved else node.arena.reveal
        call = method(round_id, past.packed_batch(landed.batch_id), [(landed.index, entry.opening)])
        node.transact(payer(), call)
        return wait_for(opened, PATIENCE) or status()

    if (before := status()).status not in (*_SEALED, *_OPENED):
        raise BadInput(f"there is nothing to reveal in round {round_id}: the entry is {before.status}")
    if not baseline_stands(network, entry):
        raise BadInput(f"round {round_id} has no baseline yet; reveal after its baseline deadline")
    status_now = network.ask(through, by_itself) if before.status in _SEALED else before
    _hand_over_reasoning(network, entry)
    return status_now


def _hand_over_reasoning(network: Network, entry: SavedEntry) -> None:
    """A relayer lacks it if the entry landed without that relayer, or a stranger sent the commit first."""
    round_id, agent = entry.round.id, entry.agent
    for relayer in network.relayers if entry.reasoning else ():
        with suppress(RelayerError):
            if relayer.reasoning(round_id, agent) != entry.reasoning:
                relayer.reveal(round_id, agent, entry.opening, entry.reasoning)
