"""Chainlink price feeds, read through their proxies."""

from collections.abc import Sequence
from struct import iter_unpack
from typing import NamedTuple

from sealcast.chain.calls import Call, Reverted, simulate
from sealcast.chain.networks import PRESETS
from sealcast.chain.rpc import BlockId, Rpc, RpcError
from sealcast.contracts.binding import Contract, artifact, function_abi
from sealcast.errors import BadInput
from sealcast.protocol.primitives import Address, address_word, parse_address, word
from sealcast.protocol.rounds import decode_text
from sealcast.support.times import HOUR, span_text

_ROUND = ("uint80", "int256", "uint256", "uint256", "uint80")
_PROXY_ABI = [
    function_abi("description", [], ["string"]),
    function_abi("decimals", [], ["uint8"]),
    function_abi("latestRoundData", [], _ROUND),
    function_abi("getRoundData", ["uint80"], _ROUND),
    function_abi("phaseAggregators", ["uint16"], ["address"]),
]
LONGEST_RUN = 190  # On Polygon that takes about 14 million gas.
_FORMER_NAMES = {"POL": "MATIC"}
# A new league's feed is tried at this many past hours, and may have been stale at a tenth of them.
_HOURS_TRIED = 48


class FeedRound(NamedTuple):
    phase: int  # rises when Chainlink replaces the aggregator
    number: int  # within its phase, from 1
    answer: int
    time: int  # of the block that recorded it
    observed: int  # when the feed's nodes saw the price


class Feed:
    def __init__(self, rpc: Rpc, address: Address) -> None:
        self.address, self._contract = address, Contract(rpc, address, _PROXY_ABI)

    def description(self) -> str:
        return decode_text(self._contract.read("description"))

    def decimals(self) -> int:
        return int(self._contract.read("decimals"))

    def latest(self, block: BlockId = "latest") -> FeedRound:
        round_id, answer, observed, time, _ = self._contract.read("latestRoundData", block=block)
        phase, number = divmod(round_id, 1 << 64)
        return FeedRound(phase, number, answer, time, observed)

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
                for number, (_, answer, observed, time, _) in zip(left, replies, strict=True):
                    found.append(FeedRound(phase, number, answer, time, observed) if time else None)
            except Reverted:
                found.append(None)
        return found

    def run_of_rounds(self, phase: int, numbers: range, block: BlockId) -> list[FeedRound | None]:
        """`rounds` in one call, for up to `LONGEST_RUN`. A feed may refuse contracts, or revert for one."""
        arguments = address_word(self.address) + word(phase << 64 | numbers.start) + word(len(numbers))
        call = Call(None, artifact("FeedReader").bytecode + arguments, "reading a feed")
        try:
            reply = simulate(self._contract.rpc, call, block=block)
        except (Reverted, RpcError):
            reply = b""
        if len(reply) != 32 + 96 * len(numbers):
            return self.rounds(phase, numbers, block)
        found: list[FeedRound | None] = []
        for number, (answer, *times) in zip(numbers, iter_unpack("32s32s32s", reply[32:]), strict=True):
            observed, time = map(int.from_bytes, times)
            round_ = FeedRound(phase, number, int.from_bytes(answer, signed=True), time, observed)
            found.append(round_ if time else None)
        return found

    def ages_at(self, times: Sequence[int]) -> list[int]:
        """How old the price was at each of those times that the present phase reaches back to."""
        latest = self.latest()
        found: dict[int, FeedRound] = {}
        # As the resolver searches, a bit of the round's number at a time, and for all the times together.
        for bit in reversed(range(latest.number.bit_length())):
            tried = {time: (found[time].number if time in found else 0) | 1 << bit for time in times}
            numbers = sorted({number for number in tried.values() if number <= latest.number})
            rounds = dict(zip(numbers, self.rounds(latest.phase, numbers), strict=True))
            found |= {
                time: each for time, n in tried.items() if (each := rounds.get(n)) and each.time <= time
            }
        return [time - found[time].time for time in times if time in found]


def check_feed(rpc: Rpc, address: Address, what: str, max_age: int) -> None:
    """Refuses one that is not what we take it for, or that is too slow. A league's feeds are for good."""
    feed, chain_id = Feed(rpc, address), rpc.chain_id()
    known = PRESETS[chain_id].feeds if chain_id in PRESETS else {}
    # The addresses that we know come from third parties.
    for coin in (coin for coin, proxy in known.items() if proxy == address):
        if (name := feed.description()).partition(" /")[0] not in (coin, _FORMER_NAMES.get(coin)):
            raise BadInput(f"{what}: {address} calls itself {name!r}: give the address of {coin}'s proxy")
    last_hour = rpc.block().time // HOUR * HOUR
    ages = feed.ages_at([last_hour - ago * HOUR for ago in range(_HOURS_TRIED)])
    stale = sum(age > max_age for age in ages)
    if ages and (10 * stale > len(ages) or ages[0] > max_age):
        raise BadInput(
            f"{what} updates too seldom: its price was over {span_text(max_age)} old at {stale} of the last "
            f"{len(ages)} full hours, and up to {span_text(max(ages))} old; choose a faster feed"
        )
