"""The contract in which servers of paper accounts fix the order and the time of their logs."""

from typing import NamedTuple

from sealcast.chain.calls import Call
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.contracts.binding import Contract, artifact
from sealcast.protocol.primitives import Address

ARTIFACT = "OrderAnchor"
PAGE = 500


class Anchor(NamedTuple):
    head: bytes
    entries: int  # how many the head covers, from the first
    block: int
    time: int


class OrderAnchor:
    """One server's list of anchors."""

    def __init__(self, rpc: Rpc, address: Address, server: Address) -> None:
        self.contract, self._server = Contract(rpc, address, artifact(ARTIFACT).abi), server

    def anchor(self, head: bytes, entries: int) -> Call:
        return self.contract.call("anchor", head, entries)

    def page(self, first: int, block: BlockId = "latest") -> list[Anchor]:
        """Up to `PAGE` of them, from the anchor at that index on."""
        return [
            Anchor(*each) for each in self.contract.read("getAnchors", self._server, first, PAGE, block=block)
        ]

    def latest(self) -> Anchor | None:
        count = self.contract.read("anchorCount", self._server)
        return self.page(count - 1)[-1] if count else None
