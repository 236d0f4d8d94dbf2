"""The contract in which servers of paper accounts fix the order and the time of their logs."""

from typing import NamedTuple

from sealcast.chain.calls import Call
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.contracts.binding import Contract, artifact
from sealcast.protocol.primitives import Address

ARTIFACT = "OrderAnchor"
_PAGE = 500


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

    def since(self, first: int, block: BlockId = "latest") -> list[Anchor]:
        """From the anchor at that index on."""
        found: list[Anchor] = []
        while True:
            page = self.contract.read("getAnchors", self._server, first + len(found), _PAGE, block=block)
            found += [Anchor(*each) for each in page]
            if len(page) < _PAGE:
                return found

    def latest(self) -> Anchor | None:
        count = self.contract.read("anchorCount", self._server)
        return self.since(count - 1)[-1] if count else None
