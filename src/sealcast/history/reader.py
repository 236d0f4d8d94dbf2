"""Follows one league on a chain."""

import logging
import threading
import time
from collections.abc import Sequence
from copy import copy as shallow_copy
from pathlib import Path

from sealcast.chain.logs.cache import LogCache
from sealcast.chain.logs.journal import REORG_DEPTH, JournalCopy
from sealcast.chain.logs.log import Log, LogSource
from sealcast.chain.logs.search import LogsGone, WrongLogs
from sealcast.chain.networks import LOCAL_CHAIN_ID
from sealcast.chain.rpc import STALE_SECONDS, Block, BlockId, Rpc, RpcError, RpcUnavailable
from sealcast.contracts.arena import Arena
from sealcast.contracts.publisher import PUBLISHER_ARTIFACTS, Publisher
from sealcast.contracts.releases import identify
from sealcast.errors import BadInput, SealcastError
from sealcast.history.model import History, starts_with
from sealcast.history.replay import extended, pinned, replay
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import ZERO_ADDRESS, Address, parse_address, word
from sealcast.support.text import count_of
from sealcast.support.times import span_text

PAUSES = (0.05, 0.25)  # between attempts at one refresh
FAILURES_BEFORE_STARTING_OVER = 20

_log = logging.getLogger(__name__)


class LeagueReader:
    """Hands out snapshots of a league, and fetches only the logs that it has not seen.

    Threads may share it. With `cache`, a folder, logs are kept between runs. `sources`, and those of
    `rpc`, are asked for logs as well as the nodes.
    """

    def __init__(
        self,
        rpc: Rpc,
        arena: Address,
        league_id: int | None = None,
        cache: Path | None = None,
        *,
        sources: Sequence[LogSource] = (),
    ) -> None:
        self.rpc, self.arena, self._cache = rpc, Arena(rpc, parse_address(arena, "the arena")), cache
        self._sources = [*rpc.log_sources, *sources]
        self.league_id = _choose_league(self.arena, league_id)
        # None until the first refresh, and if the league names no publisher of a release.
        self.publisher: Publisher | None = None
        self._league_logs: JournalCopy | None = None
        self._publisher_logs: JournalCopy | None = None
        self._history: History | None = None
        self._creation: Log | None = None
        self._first_block = 0
        self._failures, self._was_stale = 0, False
        self._refreshing = threading.Lock()

    def refresh(self, at: BlockId | Block = "latest") -> History:
        """The league at one block, with its logs checked against the contracts' journals.

        It costs one request if the chain has not moved, and three if the league has not. A caller that has
        just read the block can pass that, and save one.
        """
        with self._refreshing:
            history = self._refresh_with_retries(at)
            for copy in self._copies:
                if copy.cache and copy.logs and copy.head:
                    copy.cache.mend(copy.logs, copy.head)
            stale = self.arena.domain.chain_id != LOCAL_CHAIN_ID and staleness(history)
            if stale and not self._was_stale:
                _log.warning("%s", stale)
            self._was_stale = bool(stale)
            return history

    def twin(self, cache: Path | None) -> "LeagueReader":
        """A reader that goes on by itself from here. It replays nothing, and shares the past's memory."""

        def twin_of(copy: JournalCopy | None) -> JournalCopy | None:
            if copy is None:
                return None
            new = JournalCopy(self.rpc, copy.address, copy.subject, copy.first_block, cache, self._sources)
            new.take_up(copy)
            return new

        with self._refreshing:
            twin = shallow_copy(self)
            twin._league_logs, twin._publisher_logs = map(twin_of, (self._league_logs, self._publisher_logs))
        twin._cache, twin._refreshing = cache, threading.Lock()
        return twin

    @property
    def sources_used(self) -> set[LogSource]:
        """Where logs have come from, besides the nodes and the cache."""
        return {source for copy in self._copies for source in copy.sources_used}

    def cache_problem(self) -> str | None:
        return next(filter(None, (cache.problem for cache in self._caches)), None)

    def forget_cache(self) -> None:
        """The next reader asks the nodes again, and takes from the old cache only what they have lost."""
        for cache in self._caches:
            cache.set_aside()

    @property
    def _caches(self) -> list[LogCache]:
        return [copy.cache for copy in self._copies if copy.cache]

    @property
    def _copies(self) -> list[JournalCopy]:
        return [copy for copy in (self._league_logs, self._publisher_logs) if copy]

    def _refresh_with_retries(self, at: BlockId | Block) -> History:
        for pause in PAUSES:
            try:
                return self._refresh(at, retry_if_behind=at == "latest")
            except (WrongLogs, LogsGone, RpcError, _ChainMoved) as error:
                if isinstance(error, WrongLogs):
                    self.rpc.move_on()
                time.sleep(pause)
                at = at.number if isinstance(at, Block) else at  # It may have been replaced.
        try:
            return self._refresh(at, retry_if_behind=False)
        except (WrongLogs, LogsGone):
            self._failures += 1
            raise

    def _refresh(self, at: BlockId | Block, retry_if_behind: bool) -> History:
        block, history = at if isinstance(at, Block) else self.rpc.block(at), self._history
        if history and history.block_hash == block.hash:
            return history
        # State is read first, since an ordinary node forgets a block's state long before its logs.
        journal = self.arena.league(self.league_id, block.number).journal
        if journal.count == 0:
            raise SealcastError(f"league {self.league_id} does not exist at block {block.number}")
        if self._league_logs is None:
            if not 0 <= self.arena.domain.chain_id < 2**256:
                raise RpcUnavailable("the node's answer to eth_chainId is not a chain id")
            self._first_block = self.arena.deployment_block()
            subject = word(self.league_id)
            self._league_logs = JournalCopy(
                self.rpc, self.arena.address, subject, self._first_block, self._cache, self._sources
            )
        if history and block.number < history.block:
            # Behind a load balancer the next request may well reach a node that is up to date.
            newest = max(history.journal.last_block, history.publisher_journal.last_block)
            if retry_if_behind and block.number < newest:
                raise _ChainMoved("the node is behind")

        has_changed = self._follow(self._league_logs, journal, block)
        self._choose_publisher(self._league_logs.logs[0], block)
        if self.publisher and self._publisher_logs:
            has_changed |= self._follow(self._publisher_logs, self.publisher.journal(block.number), block)
        if has_changed and not self._is_on_chain(block):
            raise _ChainMoved(f"block {block.number} was replaced while it was being read")
        self._failures = 0
        return self._snapshot_at(block, self._league_logs)

    def _follow(self, copy: JournalCopy, target: Journal, block: Block) -> bool:
        if copy.journal == target:
            return False
        try:
            copy.follow(target, block, trusted_to=copy.journal.last_block)
        except WrongLogs:
            if not copy.logs:
                raise
            self._follow_possible_reorg(copy, target, block)
        return True

    def _follow_possible_reorg(self, copy: JournalCopy, target: Journal, block: Block) -> None:
        """For new logs that do not continue ours. Ours are fetched again only after a reorg."""
        last_block = copy.journal.last_block
        is_stuck = self._failures % FAILURES_BEFORE_STARTING_OVER == FAILURES_BEFORE_STARTING_OVER - 1
        if not is_stuck and self._is_ancestor(copy.head, block):
            copy.follow(target, block, trusted_to=last_block)
            return
        try:
            copy.follow(target, block, trusted_to=min(last_block, target.last_block) - REORG_DEPTH)
        except WrongLogs:
            copy.follow(target, block, trusted_to=0)

    def _is_ancestor(self, head: Block | None, block: Block) -> bool:
        return bool(head and head.number <= block.number and self._is_on_chain(head))

    def _is_on_chain(self, block: Block) -> bool:
        try:
            return self.rpc.block(block.number).hash == block.hash
        except RpcUnavailable as error:
            raise _ChainMoved(str(error)) from None

    def _choose_publisher(self, creation: Log, block: Block) -> None:
        """A league may name any address. Only our own code, tied to this arena, is ever asked for logs."""
        if creation is self._creation:
            return
        address = replay(self.arena.domain, [creation]).league.terms.publisher
        publisher = Publisher(self.rpc, address)
        self.publisher = self._publisher_logs = None
        released = None if address == ZERO_ADDRESS else identify(self.rpc.code(address))
        if released and released.name in PUBLISHER_ARTIFACTS and publisher.arena() == self.arena.address:
            self.publisher = publisher
            self._publisher_logs = JournalCopy(
                self.rpc, address, None, self._first_block, self._cache, self._sources
            )
        self._creation = creation

    def _snapshot_at(self, block: Block, league: JournalCopy) -> History:
        history, logs = self._history, league.logs
        publisher_logs = self._publisher_logs.logs if self._publisher_logs else []
        if (
            history
            and starts_with(logs, history.logs)
            and starts_with(publisher_logs, history.publisher_logs)
        ):
            history = extended(
                history, logs[len(history.logs) :], publisher_logs[len(history.publisher_logs) :]
            )
        else:
            history = replay(self.arena.domain, logs, publisher_logs)
        self._history = pinned(history, block.number, block.hash, block.time)
        return self._history


def staleness(history: History) -> str | None:
    """In words, if the block that a node called its latest is older than a working chain's would be."""
    if (age := int(time.time()) - history.time) <= STALE_SECONDS:
        return None
    return f"the node's last block, {history.block:,}, is {span_text(age)} old, so nothing since then is seen"


class _ChainMoved(SealcastError):
    """The chain changed during a refresh, which is worth trying again at the new block."""


def _choose_league(arena: Arena, league_id: int | None) -> int:
    try:
        count = arena.league_count()
    except (RpcError, RpcUnavailable):
        raise
    except SealcastError:
        raise SealcastError(f"the contract at {arena.address} is not the arena of any release") from None
    if count == 0:
        raise BadInput(f"the arena at {arena.address} has no league yet")
    if league_id is None and count > 1:
        raise BadInput(f"the arena has {count:,} leagues: choose one with --league")
    if league_id is not None and not 1 <= league_id <= count:
        raise BadInput(f"there is no league {league_id}: the arena has {count_of(count, 'league')}")
    return league_id or 1
