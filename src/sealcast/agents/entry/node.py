"""What an agent reads from, and sends to, the chain itself when it has an RPC address."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from sealcast.chain.calls import Call, Receipt, Reverted
from sealcast.chain.drand import PUBLIC_ENDPOINTS, Drand
from sealcast.chain.logs.log import Log
from sealcast.chain.logs.sources import LogServer
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Rpc, RpcError, RpcUnavailable
from sealcast.contracts.arena import Arena
from sealcast.contracts.events import Committed, decode_event
from sealcast.documents.relayer import served_round
from sealcast.errors import BadInput, SealcastError
from sealcast.history.envelopes import EnvelopeAdvice
from sealcast.history.model import History
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import labels_of
from sealcast.keeper.price_duties import PriceDuties
from sealcast.protocol.packing import unpack_entries
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, to_hex, word
from sealcast.protocol.signing import Domain, address_of_key
from sealcast.protocol.timelock import QUICKNET
from sealcast.protocol.types import Round
from sealcast.protocol.wire import ServedRound
from sealcast.support.fetching import Connect
from sealcast.support.files import log_cache_dir


class Node:
    def __init__(
        self, urls: Sequence[str], domain: Domain, league: int, relayers: Sequence[str], connect: Connect
    ) -> None:
        self.rpc, self._domain, self._league = (
            Rpc(urls, timeout=10, attempts=3, connect=connect),
            domain,
            league,
        )
        self._relayers, self._connect, self._sending = relayers, connect, threading.Lock()

    @cached_property
    def arena(self) -> Arena:
        if (chain_id := self.rpc.chain_id()) != self._domain.chain_id:
            raise SealcastError(
                f"the node is on chain {chain_id}, but the agent is on {self._domain.chain_id}"
            )
        return Arena(self.rpc, self._domain.contract)

    def now(self) -> int:
        return self.arena.rpc.block().time

    def has_round(self, round_: Round) -> bool:
        return self.arena.round(round_.id).hash == round_.hash

    def commitment_since(self, block: int, round_id: int, agent: Address) -> bytes | None:
        """The agent's commitment in the arena's logs, or None if the node won't serve them."""
        topics = [None, to_hex(word(self._league))]
        query = {
            "address": self.arena.address,
            "topics": topics,
            "fromBlock": hex(block),
            "toBlock": "latest",
        }
        try:
            replies = self.rpc.call("eth_getLogs", query) or ()
        except RpcError:
            return None
        commitments: dict[Address, bytes] = {}
        for event in (decode_event(Log.from_rpc(reply)) for reply in replies):
            if isinstance(event, Committed) and event.round_id == round_id:
                commitments |= unpack_entries(event.entries)
        return commitments.get(agent)

    def disputes_entry(self, round_id: int, agent: Address, is_claimed: bool) -> bool:
        """Whether the chain contradicts a relayer on the entry being there. False if the node is down."""
        try:
            return self.arena.has_entered(round_id, agent) != is_claimed
        except RpcUnavailable:
            return False

    def history(self) -> History:
        """Reads every log of the league, so it is used only when no relayer gives a good answer."""
        return self._reader.refresh()

    @property
    def publisher(self) -> Address:
        """Known once the history has been read. Zero unless the contract has the released code."""
        return self._reader.publisher.address if self._reader.publisher else ZERO_ADDRESS

    @cached_property
    def advice(self) -> EnvelopeAdvice | None:
        """An agent knows where to find no beacon but drand's quicknet."""
        is_public = self.history().league.terms.beacon == QUICKNET
        return EnvelopeAdvice(Drand(QUICKNET, PUBLIC_ENDPOINTS, timeout=3)) if is_public else None

    def rounds(self) -> list[ServedRound]:
        """The league's rounds, without prices and rules, which are not on chain."""
        history = self.history()
        labels = labels_of(history)
        return [served_round(history, past.round, labels) for past in history.rounds.values()]

    def can_pay(self, key: bytes) -> bool:
        try:
            return self.arena.rpc.balance(address_of_key(key)) > 0
        except RpcUnavailable:
            return False

    def transact(self, key: bytes, call: Call) -> Receipt:
        from sealcast.chain.sending.sender import Sender, SendPolicy

        if not self.arena.rpc.balance(payer := address_of_key(key)):
            raise SealcastError(f"{payer} has no funds for a transaction of its own")
        with self._sending, Sender(self.rpc, key, policy=SendPolicy(confirmations=1, patience=120)) as sender:
            return sender.transact(call)

    def advance(self, key: bytes) -> list[str]:
        """Pays for whatever is due in a price league, and returns what it sent."""
        sent = []
        for stage in self._duties.stages:
            for call in stage(self.history()):
                with suppress(Reverted):  # Somebody else was first.
                    self.transact(key, call)
                    sent.append(call.label)
        return sent

    @cached_property
    def _duties(self) -> PriceDuties:
        if not (duties := PriceDuties.of(self.rpc, self.history())):
            raise BadInput(f"league {self._league} is no price league, so only its operator runs its rounds")
        return duties

    @cached_property
    def _reader(self) -> LeagueReader:
        self.rpc.log_sources += [LogServer(url, self._connect) for url in self._relayers]
        cache = None if self._domain.chain_id == LOCAL_CHAIN_ID else log_cache_dir()
        return LeagueReader(self.rpc, self.arena.address, self._league, cache)
