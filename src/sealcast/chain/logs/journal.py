"""A local copy of one journal's logs. An update is kept only if it hashes to the contract's digest.

So it does not matter where a log comes from: the cache, a node, or any other source. If the result is false,
the update is tried again without one of the copies that went into it.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from sealcast.chain.logs.cache import CacheFolder, LogCache
from sealcast.chain.logs.log import Log, LogSource
from sealcast.chain.logs.search import LogSearch, LogsGone, WrongLogs
from sealcast.chain.logs.sources import HeldLogs
from sealcast.chain.rpc import Block, Rpc, RpcUnavailable
from sealcast.errors import SealcastError
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import Address, to_hex

REORG_DEPTH = 256
NEWEST_BLOCKS = 64  # For these the node is asked first, since a server may not have them yet.
MAX_ATTEMPTS = 16
REMEDY = "name the league's server, or a bundle of it, with --logs; or add a node that keeps all history"


class WrongDigest(WrongLogs):
    def __init__(self, expected: Journal, found: Journal, logs: Sequence[Log]) -> None:
        super().__init__("the node's logs are not those that the contract wrote")
        self.expected, self.found, self.logs = describe(expected), describe(found), logs


def describe(journal: Journal) -> str:
    return f"{journal.count:,} logs with digest {to_hex(journal.digest)}"


class JournalCopy:
    def __init__(
        self,
        rpc: Rpc,
        address: Address,
        subject: bytes | None,
        first_block: int,
        cache: Path | None,
        sources: Sequence[LogSource] = (),
    ) -> None:
        self.address, self.subject, self.first_block = address, subject, first_block
        self.logs: list[Log] = []
        self.head: Block | None = None  # the block at which they last changed
        self.sources_used: set[LogSource] = set()  # besides the nodes and the cache
        self.search = LogSearch(rpc, address, subject)
        self._journals = [Journal()]  # before any log, and after each
        self.cache = LogCache(cache, rpc, address, subject) if cache else None
        self._sources = [*sources, *([CacheFolder(cache, self.cache.path)] if cache and self.cache else [])]
        # Blocks that the nodes served in a walk that was interrupted, not yet checked against a digest.
        self.unproven: dict[int, list[Log]] = {}

    @property
    def journal(self) -> Journal:
        return self._journals[-1]

    def journal_at(self, count: int) -> Journal | None:
        """The journal after that many logs."""
        return self._journals[count] if count <= len(self.logs) else None

    def take_up(self, other: "JournalCopy") -> None:
        """Starts from what another copy of this journal has proven, and makes its own cache agree."""
        self.logs, self._journals, self.head = list(other.logs), list(other._journals), other.head
        self.sources_used = set(other.sources_used)
        if not (self.cache and self.head) or (other.cache and other.cache.path == self.cache.path):
            return
        if self.cache.load(after=0) != self.logs:
            self.cache.add(self.logs, self.head, replacing=range(self.head.number + 1))

    def follow(self, target: Journal, head: Block, trusted_to: int) -> None:
        """Updates the copy to `target`, the contract's journal at `head`.

        Logs in blocks after `trusted_to` are fetched again, since a reorganisation may have changed them.
        """
        if self.journal_at(target.count) == target:
            self._replace_after(target.count, [], [], head)
            return
        if not 0 < target.last_block <= head.number:
            raise WrongLogs(f"the journal ends in block {target.last_block}, which does not exist")
        kept = bisect_right(self.logs, trusted_to, key=lambda log: log.block)
        known = self._journals[kept]
        cached = self.cache.load(after=known.last_block) if self.cache else []
        halves = self._halves(cached, head)
        sources = [*halves, *self._sources]

        failures: list[tuple[SealcastError, list[LogSource]]] = []
        to_leave_out = deque([frozenset[LogSource]()])
        while to_leave_out and len(failures) < MAX_ATTEMPTS:
            left_out = to_leave_out.popleft()
            allowed = [source for source in sources if source not in left_out]
            # A walk that passes over part of the cache must not overwrite it with logs that are not proven.
            passes_over = any(half.is_spare or half in left_out for half in halves)
            walk = _Walk(self, allowed, halves, cached, head, None if passes_over else self.cache)
            try:
                self._extend(kept, walk.between(known, target), target, head)
            except (WrongLogs, LogsGone) as error:
                if self.cache and (isinstance(error, WrongLogs) or set(walk.used) - set(halves)):
                    self.cache.drop(walk.saved)
                failures.append((error, walk.used))
                more = (left_out | {source} for source in walk.used)
                to_leave_out += [each for each in more if each not in to_leave_out]
            else:
                self.sources_used |= set(walk.used) - set(halves)
                if self.cache and (passes_over or self.cache.is_short_of(self.logs)):
                    self.cache.add(self.logs, head, replacing=range(head.number + 1))
                return
        if any(isinstance(error, WrongLogs) for error, _ in failures):
            self.unproven = {}
        raise _most_telling(failures)

    def _halves(self, cached: list[Log], head: Block) -> list[LogSource]:
        """The cache as two sources, so that a reorganisation of its last blocks does not cost the rest."""
        if not (cached and self.cache):
            return []
        split = bisect_right(cached, cached[-1].block - REORG_DEPTH, key=lambda log: log.block)
        is_doubtful = not self.cache.is_of_this_chain(head)
        return [
            HeldLogs("the cache", cached[split:], is_spare=is_doubtful),
            HeldLogs("the cache", cached[:split]),
        ]

    def _extend(self, kept: int, logs: list[Log], target: Journal, head: Block) -> None:
        journals = [self._journals[kept]]
        for log in logs:
            journals.append(journals[-1].after(log.block, log.signature, log.subject, log.data))
        if journals[-1] != target:
            raise WrongDigest(target, journals[-1], self.logs[:kept] + logs)
        self.unproven = {}
        self._replace_after(kept, logs, journals[1:], head)

    def _replace_after(self, kept: int, logs: list[Log], journals: list[Journal], head: Block) -> None:
        self.head = head
        self.logs[kept:] = logs
        self._journals[kept + 1 :] = journals


class _Walk:
    """One attempt to collect a journal's new logs, from the last one back.

    `local` are the sources that cost nothing to ask. What is fetched is saved in `cache` at once, so that an
    interrupted run resumes; it never overlaps `cached`, the logs that are there already.
    """

    def __init__(
        self,
        copy: JournalCopy,
        sources: list[LogSource],
        local: Sequence[LogSource],
        cached: Sequence[Log],
        head: Block,
        cache: LogCache | None,
    ) -> None:
        self._copy, self._sources, self._local, self._head, self._cache = copy, sources, local, head, cache
        self._cached_blocks = [log.block for log in cached] if cache else []
        self._blocks: dict[int, list[Log]] = {}
        self._complaints: list[str] = []
        self.used: list[LogSource] = []
        self.saved: list[int] = []

    def between(self, known: Journal, target: Journal) -> list[Log]:
        backwards: list[Log] = []
        block, earliest = target.last_block, max(self._copy.first_block, known.last_block + 1)
        while block > known.last_block and len(backwards) < target.count - known.count:
            if block not in self._blocks:
                self._blocks |= _by_block(self._find(block, min(block, earliest)))
            backwards += reversed(self._blocks[block])
            block = min(block - 1, backwards[-1].previous_block)
        return backwards[::-1]

    def _find(self, last: int, earliest: int) -> list[Log]:
        usual = [source for source in self._sources if not source.is_spare]
        if logs := self._ask([source for source in usual if source in self._local], last, earliest):
            return logs
        if below := bisect_right(self._cached_blocks, last):
            earliest = max(earliest, self._cached_blocks[below - 1] + 1)
        remote = [source for source in usual if source not in self._local]
        logs = self._ask(remote, last, earliest) if self._head.number - last > NEWEST_BLOCKS else []
        try:
            logs = logs or self._ask_nodes(last, earliest)
        except (LogsGone, WrongLogs, RpcUnavailable) as error:
            if not (logs := self._ask(list(self._sources), last, earliest)):
                if isinstance(error, LogsGone):
                    raise LogsGone("; ".join([str(error), *self._complaints])) from None
                raise
        if self._cache:
            self._cache.add(logs, self._head)
            self.saved += {log.block for log in logs}
        return logs

    def _ask_nodes(self, last: int, earliest: int) -> list[Log]:
        unproven = self._copy.unproven
        if last in unproven:
            return unproven[last]
        logs = self._copy.search.ending_at(last, earliest)
        unproven |= _by_block(logs)
        return logs

    def _ask(self, sources: Iterable[LogSource], last: int, earliest: int) -> list[Log]:
        for source in (each for each in sources if each in self._sources):
            try:
                logs = source.ending_at(self._copy.address, self._copy.subject, last, earliest)
            except LogsGone as error:
                self._sources.remove(source)
                self._complaints.append(str(error))
                continue
            if logs:
                self.used += [] if source in self.used else [source]
                return logs
        return []


def _most_telling(failures: Sequence[tuple[SealcastError, Sequence[LogSource]]]) -> SealcastError:
    """Only logs that all came from nodes can show that a node is wrong."""
    for error, used in failures:
        if isinstance(error, WrongLogs) and not used:
            return error
    first, used = failures[0]
    if isinstance(first, LogsGone):
        return LogsGone(f"{first}: {REMEDY}")
    copies = " and ".join(dict.fromkeys(source.name for source in used))
    return LogsGone(f"with the logs from {copies} the journal is false, and no node has them all: {REMEDY}")


def _by_block(logs: Iterable[Log]) -> dict[int, list[Log]]:
    return {block: list(group) for block, group in groupby(logs, lambda log: log.block)}
