"""A local copy of one journal's logs. An update is kept only if it hashes to the contract's digest."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from sealcast.chain.logs.cache import LogCache
from sealcast.chain.logs.log import Log
from sealcast.chain.logs.search import LogSearch, WrongLogs
from sealcast.chain.rpc import Block, Rpc
from sealcast.protocol.journal import Journal
from sealcast.protocol.primitives import Address, to_hex


class WrongDigest(WrongLogs):
    def __init__(self, expected: Journal, found: Journal, logs: Sequence[Log]) -> None:
        super().__init__("the node's logs are not those that the contract wrote")
        self.expected, self.found, self.logs = describe(expected), describe(found), logs


def describe(journal: Journal) -> str:
    return f"{journal.count:,} logs with digest {to_hex(journal.digest)}"


class JournalCopy:
    def __init__(
        self, rpc: Rpc, address: Address, subject: bytes | None, first_block: int, cache: Path | None
    ) -> None:
        self.logs: list[Log] = []
        self.head: Block | None = None  # the block at which they last changed
        self._journals = [Journal()]  # before any log, and after each
        self._first_block = first_block
        self._search = LogSearch(rpc, address, subject)
        self._cache = cache and LogCache(cache, rpc, address, subject)
        # Blocks from the cache or from an interrupted walk, not yet checked against a digest.
        self._unproven: dict[int, list[Log]] | None = None

    @property
    def journal(self) -> Journal:
        return self._journals[-1]

    def journal_at(self, count: int) -> Journal | None:
        """The journal after that many logs."""
        return self._journals[count] if count <= len(self.logs) else None

    def follow(self, target: Journal, head: Block, trusted_to: int) -> None:
        """Updates the copy to `target`, the contract's journal at `head`.

        Logs in blocks after `trusted_to` are fetched again, since a reorganisation may have changed them.
        """
        if self.journal_at(target.count) == target:
            self._replace_after(target.count, [], [], head)
            return
        if not 0 < target.last_block <= head.number:
            raise WrongLogs(f"the journal ends in block {target.last_block}, which does not exist")
        if self._unproven is None:
            self._unproven = _by_block(self._cache.load() if self._cache else [])
        kept = bisect_right(self.logs, trusted_to, key=lambda log: log.block)
        had_unproven = bool(self._unproven)
        try:
            self._extend(kept, target, head)
        except WrongLogs:
            if not had_unproven:
                raise
            # The cache may have been at fault, and has now been dropped.
            self._extend(kept, target, head)

    def forget_cache(self) -> None:
        if self._cache:
            self._cache.clear()

    def _extend(self, kept: int, target: Journal, head: Block) -> None:
        try:
            logs = self._walk(self._journals[kept], target, head)
            journals = [self._journals[kept]]
            for log in logs:
                journals.append(journals[-1].after(log.block, log.signature, log.subject, log.data))
            if journals[-1] != target:
                raise WrongDigest(target, journals[-1], self.logs[:kept] + logs)
        except WrongLogs:
            self._unproven = {}
            if self._cache:
                self._cache.drop_after(self._journals[kept].last_block)
            raise
        self._unproven = {}
        self._replace_after(kept, logs, journals[1:], head)

    def _walk(self, known: Journal, target: Journal, head: Block) -> list[Log]:
        assert self._unproven is not None
        backwards: list[Log] = []
        block, in_hand = target.last_block, sorted({known.last_block, *self._unproven})
        while block > known.last_block and len(backwards) <= target.count - known.count:
            if block not in self._unproven:
                earliest = max(self._first_block, in_hand[bisect_right(in_hand, block) - 1] + 1)
                found = self._search.ending_at(block, earliest)
                self._unproven |= _by_block(found)
                if self._cache:
                    self._cache.add(found, head)
            backwards += reversed(self._unproven[block])
            block = min(block - 1, backwards[-1].previous_block)
        return backwards[::-1]

    def _replace_after(self, kept: int, logs: list[Log], journals: list[Journal], head: Block) -> None:
        self.head = head
        self.logs[kept:] = logs
        self._journals[kept + 1 :] = journals


def _by_block(logs: Iterable[Log]) -> dict[int, list[Log]]:
    return {block: list(group) for block, group in groupby(logs, lambda log: log.block)}
