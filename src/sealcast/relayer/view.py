"""The relayer's picture of the chain. One thread keeps it fresh, so no request waits on a dead node."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sealcast.chain.logs.search import WrongLogs
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import Block, NoSuchBlock, Rpc, RpcError
from sealcast.chain.sending.fees import market_fees
from sealcast.contracts.arena import Arena
from sealcast.contracts.publisher import Publisher
from sealcast.errors import SealcastError
from sealcast.history.model import History, RoundHistory
from sealcast.history.reader import LeagueReader
from sealcast.history.validity import labels_of
from sealcast.protocol.primitives import Address
from sealcast.protocol.types import EntryState
from sealcast.support.problems import Problem

POLL_SECONDS = 0.5
WALLET_POLL_SECONDS = 2.0
MAX_VIEW_AGE = 15.0
STALLED_SECONDS = 60
BATCH_GAS = 150_000  # an upper bound on what a transaction costs before its first entry

_log = logging.getLogger(__name__)


class ChainView:
    """Each read of the chain replaces `histories` with new snapshots, so readers need no lock.

    A reader in place of a league's id saves replaying that league.
    """

    def __init__(
        self,
        rpc: Rpc,
        arena: Address,
        league_ids: Sequence[int | LeagueReader],
        payer: Address,
        fee_cap: int,
        cache: Path | None,
    ) -> None:
        self.rpc, self.arena, self.payer, self.fee_cap = rpc, Arena(rpc, arena), payer, fee_cap
        self.domain = self.arena.domain
        # A local chain's clock may stand still or jump, so its node is asked again for every request.
        self.is_local = self.domain.chain_id == LOCAL_CHAIN_ID
        chosen: list[int | LeagueReader | None] = [*dict.fromkeys(league_ids)] or [None]
        self.readers = [
            each.twin(cache) if isinstance(each, LeagueReader) else LeagueReader(rpc, arena, each, cache)
            for each in chosen
        ]
        self.histories: dict[int, History] = {}
        self.labels: dict[int, tuple[str, ...]] = {}
        self._labelled_at: object = None
        self.head = Block(0, b"", 0)
        self.reorgs = 0
        self.balance = self.affordable_gas = self.gas_price = 0
        self.problem = ""
        self._changed = threading.Condition()
        self._wanted = threading.Event()
        self._true_at = self._head_seen_at = self._wallet_seen_at = float("-inf")
        self._refresh()

    @property
    def age(self) -> float:
        return time.monotonic() - self._true_at

    @property
    def has_stalled(self) -> bool:
        return self.now() - self.head.time > STALLED_SECONDS

    def now(self) -> int:
        """The chain's time, which on a public chain runs on between blocks."""
        return self.head.time + (0 if self.is_local else int(time.monotonic() - self._head_seen_at))

    @property
    def is_stale(self) -> bool:
        return self.age > MAX_VIEW_AGE

    def obstacle(self, gas_needed: int = BATCH_GAS) -> str:
        """What would keep a transaction off the chain right now, if anything."""
        if self.is_stale:
            return "the relayer cannot read the chain"
        if self.has_stalled:
            return "the relayer's node has stopped at an old block"
        if self.head.base_fee >= self.fee_cap:
            return "gas costs more than the relayer's cap"
        return "the relayer's wallet is short of gas money" if self.affordable_gas < gas_needed else ""

    def wait_until_fresh(self, *, exact: bool | None = None) -> None:
        """Waits for a read of the chain: with `exact` one that starts now, else one of the last second.

        `exact` is the default on a local chain. While the node is failing, it returns at once.
        """
        wanted = time.monotonic() - (0 if (self.is_local if exact is None else exact) else 1)
        if self._true_at < wanted and not self.problem:
            self._wanted.set()
            with self._changed:
                self._changed.wait_for(
                    lambda: self._true_at >= wanted or self.problem, MAX_VIEW_AGE if self.is_local else 1
                )

    def read_soon(self) -> None:
        """Brings the next read of the chain forward, without waiting for it."""
        self._wanted.set()

    def find_round(self, round_id: int) -> tuple[History, RoundHistory] | None:
        for history in self.histories.values():
            if past := history.rounds.get(round_id):
                return history, past
        return None

    def round(self, round_id: int) -> tuple[History, RoundHistory]:
        if found := self.find_round(round_id):
            return found
        if self.problem:
            raise Problem("unavailable", "the relayer cannot read the chain", retry_after=2)
        raise Problem(
            "unknown-round", f"there is no round {round_id} in the leagues that this relayer serves"
        )

    def entry_state(self, round_id: int, agent: Address) -> EntryState | None:
        history, past = self.round(round_id)
        entry = past.entries.get(agent)
        return past.status_of(entry, history.time) if entry else None

    def league(self, league_id: int | None) -> History:
        """The first league, unless one is named."""
        if history := self.histories.get(self.readers[0].league_id if league_id is None else league_id):
            return history
        raise Problem("unknown-league", f"this relayer does not serve league {league_id}")

    def publisher(self, league_id: int) -> Publisher:
        """Only if it has the released code: the relayer will not pay to run any other contract."""
        for reader in self.readers:
            if reader.league_id == league_id and reader.publisher:
                return reader.publisher
        raise Problem("cannot-register", f"league {league_id} has no publisher, so no names")

    @contextmanager
    def following(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._follow, args=[stop], name="chain view", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            self._wanted.set()
            thread.join(MAX_VIEW_AGE)

    def _follow(self, stop: threading.Event) -> None:
        while True:
            self._wanted.wait(POLL_SECONDS)
            self._wanted.clear()
            if stop.is_set():
                return
            try:
                self._refresh()
            except Exception as error:
                if not self.problem:
                    expected = isinstance(error, SealcastError)
                    _log.warning("cannot read the chain", extra={"reason": error}, exc_info=not expected)
                self.problem = str(error) or type(error).__name__
            with self._changed:
                self._changed.notify_all()

    def _refresh(self) -> None:
        started, head = time.monotonic(), self.rpc.block()
        if head.number < self.head.number and not self.is_local and self.age < MAX_VIEW_AGE / 2:
            return  # More likely a lagging node behind a load balancer than a chain that has shrunk.
        if head.hash != self.head.hash or self.problem:
            try:
                self._read_leagues(head)
            except WrongLogs:
                # Anvil can show a block with the state of the next, if it was mining that one meanwhile.
                if head.hash == (head := self.rpc.block()).hash:
                    raise
                self._read_leagues(head)
        if started - self._wallet_seen_at > WALLET_POLL_SECONDS:
            fees = market_fees(self.rpc, self.domain.chain_id, head, self.fee_cap)
            self.balance, self.gas_price = self.rpc.balance(self.payer), fees.price_at(head)
            self.affordable_gas, self._wallet_seen_at = self.balance // fees.max_fee, started
        if self.problem:
            _log.info("the chain can be read again")
        self._true_at, self.problem = started, ""

    def _may_be_replaced(self, block: Block) -> bool:
        try:
            return self.rpc.block(block.number).hash != block.hash
        except (NoSuchBlock, RpcError):  # After a long outage the nodes have forgotten it.
            return True

    def _read_leagues(self, head: Block) -> None:
        last = self.head
        histories = {reader.league_id: reader.refresh(head) for reader in self.readers}
        # What was read may be newer than `head`, if a reorg came in between.
        read_hash = next(iter(histories.values())).block_hash
        if last.hash and (head.number < last.number or self._may_be_replaced(last)):
            self.reorgs += 1
            _log.warning("reorg", extra={"block": head.number})
        if self._labelled_at != (stage := (self.reorgs, [len(h.rounds) for h in histories.values()])):
            self.labels = {league_id: labels_of(history) for league_id, history in histories.items()}
            self._labelled_at = stage
        if head.number != last.number:
            self._head_seen_at = time.monotonic()
        self.histories, self.head = histories, Block(head.number, read_hash, head.time, head.base_fee)
