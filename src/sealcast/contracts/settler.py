"""Reveals, settles and forfeits a round's batches."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sealcast.chain.calls import Call
from sealcast.contracts.arena import Arena
from sealcast.protocol.types import Opening

Action = Literal["reveal", "settle", "forfeit"]


class Batch(NamedTuple):
    entries: bytes  # packed, as the arena names the batch
    openings: Sequence[tuple[int, Opening]] = ()  # each with its entry's place in the batch


class Settler:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    def calls(self, action: Action, round_id: int, batches: Sequence[Batch]) -> list[Call]:
        return [self._direct_call(action, round_id, batch) for batch in batches]

    def _direct_call(self, action: Action, round_id: int, batch: Batch) -> Call:
        if action == "forfeit":
            return self._arena.forfeit(round_id, batch.entries)
        submit = self._arena.settle if action == "settle" else self._arena.reveal
        return submit(round_id, batch.entries, batch.openings)
