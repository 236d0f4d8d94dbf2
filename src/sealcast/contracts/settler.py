"""Reveals, settles and forfeits a round's batches: many in one transaction, where the chain has a Settler."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from sealcast.chain.calls import Call
from sealcast.contracts.arena import Arena
from sealcast.contracts.binding import Contract, artifact
from sealcast.contracts.factory import Creation
from sealcast.protocol.packing import ENTRY_SIZE, pack_openings
from sealcast.protocol.types import MAX_BATCH, Opening

Action = Literal["reveal", "settle", "forfeit"]

# Even with 128 markets, this many stay within a transaction's 128 KiB and Polygon's cap on its gas.
ENTRIES_PER_CALL = 2 * MAX_BATCH


class Batch(NamedTuple):
    entries: bytes  # packed, as the arena names the batch
    openings: Sequence[tuple[int, Opening]] = ()  # each with its entry's place in the batch


class Settler:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._contract: Contract | None = None

    def calls(self, action: Action, round_id: int, batches: Sequence[Batch]) -> list[Call]:
        if len(batches) > 1 and self._is_deployed():
            return [self._call(action, round_id, group) for group in _groups(batches)]
        return [self._direct_call(action, round_id, batch) for batch in batches]

    def _is_deployed(self) -> bool:
        """Its address is a hash of its creation code, so whatever code is there is ours."""
        if self._contract is None and (creation := Creation.of("Settler")).is_deployed(self._arena.rpc):
            self._contract = Contract(self._arena.rpc, creation.address, artifact("Settler").abi)
        return self._contract is not None

    def _call(self, action: Action, round_id: int, batches: Sequence[Batch]) -> Call:
        if len(batches) == 1:
            return self._direct_call(action, round_id, batches[0])

        def halves() -> list[Call]:
            middle = len(batches) // 2
            return [self._call(action, round_id, half) for half in (batches[:middle], batches[middle:])]

        assert self._contract
        packed = [
            each.entries if action == "forfeit" else (each.entries, pack_openings(each.openings))
            for each in batches
        ]
        return replace(self._contract.call(action, self._arena.address, round_id, packed), split=halves)

    def _direct_call(self, action: Action, round_id: int, batch: Batch) -> Call:
        if action == "forfeit":
            return self._arena.forfeit(round_id, batch.entries)
        submit = self._arena.settle if action == "settle" else self._arena.reveal
        return submit(round_id, batch.entries, batch.openings)


def _groups(batches: Sequence[Batch]) -> Iterator[list[Batch]]:
    group, size = list[Batch](), 0
    for batch in batches:
        count = len(batch.entries) // ENTRY_SIZE
        if size + count > ENTRIES_PER_CALL:
            yield group
            group, size = [], 0
        group.append(batch)
        size += count
    yield group
