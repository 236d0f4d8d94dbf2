"""Chainlink price feeds, read through their proxies."""

from collections.abc import Sequence
from typing import NamedTuple

from sealcast.chain.calls import Reverted
from sealcast.chain.rpc import BlockId, Rpc
from sealcast.contracts.binding import Contract, function_abi
from sealcast.protocol.primitives import Address, parse_address
from sealcast.protocol.rounds import decode_text

_ROUND = ("uint80", "int256", "uint256", "uint256", "uint80")
_PROXY_ABI = [
    function_abi("description", [], ["string"]),
    function_abi("decimals", [], ["uint8"]),
    function_abi("latestRoundData", [], _ROUND),
    function_abi("getRoundData", ["uint80"], _ROUND),
    function_abi("phaseAggregators", ["uint16"], ["address"]),
]


class FeedRound(NamedTuple):
    phase: int  # rises when Chainlink replaces the aggregator
    number: int  # within its phase, from 1
    answer: int
    time: int


class Feed:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address, self._contract = address, Contract(rpc, address, _PROXY_ABI)

    def description(self) -> str:
        return decode_text(self._contract.read("description"))

    def decimals(self) -> int:
        return int(self._contract.read("decimals"))

    def latest(self, block: BlockId = "latest") -> FeedRound:
        round_id, answer, _, time, _ = self._contract.read("latestRoundData", block=block)
        phase, number = divmod(round_id, 1 << 64)
        return FeedRound(phase, number, answer, time)

    def last_number(self, phase: int, block: BlockId = "latest") -> int:
        """Of a phase's latest round. Once the phase has been replaced, only its own aggregator knows."""
        if (latest := self.latest(block)).phase == phase:
            return latest.number
        aggregator = parse_address(self._contract.read("phaseAggregators", phase, block=block))
        return Feed(self._contract.rpc, aggregator).latest(block).number

    def rounds(self, phase: int, numbers: Sequence[int], block: BlockId = "latest") -> list[FeedRound | None]:
        """None for a missing round, for which some feeds give zeros and others revert."""
        found: list[FeedRound | None] = []
        while left := numbers[len(found) :]:
            replies = self._contract.read_all("getRoundData", [(phase << 64 | n,) for n in left], block)
            try:
                for number, (_, answer, _, time, _) in zip(left, replies, strict=True):
                    found.append(FeedRound(phase, number, answer, time) if time else None)
            except Reverted:
                found.append(None)
        return found
