"""Reads trades from the logs of Polymarket's exchanges. Unlike a league's logs, they are the node's word."""

from bisect import bisect_left
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sealcast.chain.logs.decoding import WORD
from sealcast.chain.networks import LOCAL_CHAIN_ID, POLYGON
from sealcast.chain.rpc import NoSuchBlock, Rpc, RpcError, RpcUnavailable
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.venues.http import SourceError

EXCHANGES = (
    "0x4bfb41d5b3570defd03c39a9a4d8de6bd8b8982e",  # V1
    "0xc5d563a36ae78145c45a50134d48a1215220f80a",  # V1, neg-risk
    "0xe111180000d2663c0091e4f400237545b87b996b",  # V2
    "0xe2222d279d744050d28e00520010520000310f59",  # V2, neg-risk
    "0xe3333700ca9d93003f00f0f71f8515005f6c00aa",  # Protocol V2
)
# After the order's hash, maker and taker: the asset that the maker gives and the one it gets, where 0 is
# money; the two amounts; and the fee.
V1_FILL = to_hex(keccak(b"OrderFilled(bytes32,address,address,uint256,uint256,uint256,uint256,uint256)"))
# The same with the side, where 0 is a purchase, and the token in place of the assets, and two more words.
V2_FILL = to_hex(
    keccak(b"OrderFilled(bytes32,address,address,uint8,uint256,uint256,uint256,uint256,bytes32,bytes32)")
)
_DATA_SIZES = {V1_FILL: 5 * WORD, V2_FILL: 7 * WORD}

SHARE = 10**6  # Shares and dollars both have six decimals.
MAX_BLOCKS = 100  # in one request. Tokens are not indexed, so it brings every market's fills.
FIRST_STRIDE = 256  # blocks, in the search for a time


@dataclass(frozen=True, slots=True)
class Fill:
    """One order's part in a match."""

    token: int
    shares: int
    money: int
    is_makers: bool  # The taker's leg repeats the sum of the makers'.

    @property
    def price(self) -> Fraction:
        return Fraction(self.money, self.shares)


def decode_fill(log: Any) -> Fill:
    """From a log as a node serves it. Raises `ValueError`, `TypeError` or `KeyError` for any other."""
    signature, _, _, taker = map(str.lower, log["topics"])
    data = bytes.fromhex(log["data"][2:])
    if len(data) != _DATA_SIZES[signature]:
        raise ValueError("the log has the wrong length")
    first, second, given, taken = (int.from_bytes(data[i * WORD : (i + 1) * WORD]) for i in range(4))
    is_makers = int(taker, 16) != int(log["address"], 16)
    if first == 0:
        return Fill(second, shares=taken, money=given, is_makers=is_makers)
    return Fill(first if signature == V1_FILL else second, shares=given, money=taken, is_makers=is_makers)


def exchanges_on(rpc: Rpc, chain_id: int) -> "Exchanges | None":
    """They are on Polygon, and on a local chain that has code at their addresses, as a fork does."""
    with suppress(SealcastError):
        if chain_id == POLYGON.chain_id or (chain_id == LOCAL_CHAIN_ID and any(map(rpc.code, EXCHANGES))):
            return Exchanges(rpc)
    return None


class Exchanges:
    def __init__(self, rpc: Rpc) -> None:
        self._rpc, self._width = rpc, MAX_BLOCKS
        self._times: dict[int, int | None] = {}  # by block; None if the node has forgotten it
        self._outage = ""

    def fills(self, tokens: Container[int], start: int, end: int, near: int) -> list[Fill]:
        """The makers' fills of these tokens in blocks with `start <= time < end`. Raises `SourceError`.

        The search for those blocks begins at block `near`, since nodes forget the oldest. A node that forgets
        logs without saying so looks like a market that nobody trades.
        """
        if self._outage:
            raise SourceError(self._outage)  # Each further round would wait as long.
        try:
            head = self._rpc.number("eth_blockNumber")
            first, after_last = (self._first_block_from(time, near, head) for time in (start, end))
            return self._fills_in(range(first, after_last), tokens)
        except RpcUnavailable as error:
            self._outage = str(error)
            raise SourceError(self._outage) from None
        except RpcError as error:
            raise SourceError(str(error)) from None

    def _first_block_from(self, time: int, near: int, head: int) -> int:
        """One past `head` if the chain has not reached that time."""

        def has_begun(block: int) -> bool:
            return (self._time_of(block) or 0) >= time

        low, high, stride = near, near, FIRST_STRIDE
        while low > 0 and has_begun(low):
            low, high, stride = max(0, low - stride), low, 2 * stride
        while high < head and not has_begun(high):
            low, high, stride = high, min(head, high + stride), 2 * stride
        first = bisect_left(range(high + 1), True, low, key=has_begun)
        if first > 0 and self._time_of(first - 1) is None:
            raise SourceError("the node has forgotten the blocks of that time")
        return first

    def _time_of(self, block: int) -> int | None:
        if block not in self._times:
            try:
                self._times[block] = self._rpc.block(block).time
            except (NoSuchBlock, RpcError):
                self._times[block] = None
        return self._times[block]

    def _fills_in(self, blocks: range, tokens: Container[int]) -> list[Fill]:
        wanted = list[Fill]()
        while blocks:
            count, fills = self._first_page(blocks)
            wanted += [fill for fill in fills if fill.is_makers and fill.token in tokens]
            blocks = blocks[count:]
        return wanted

    def _first_page(self, blocks: range) -> tuple[int, list[Fill]]:
        """As many of the first blocks as the node serves at once, and their fills."""
        width = self._width
        while True:
            page = blocks[:width]
            query = {"address": EXCHANGES, "topics": [[V1_FILL, V2_FILL]]}
            try:
                logs = self._rpc.call(
                    "eth_getLogs", query | {"fromBlock": hex(page[0]), "toBlock": hex(page[-1])}
                )
            except (RpcError, RpcUnavailable) as error:
                # Providers word their limits in too many ways to match, and some just time out.
                if len(page) == 1:
                    raise
                width = max(1, len(page) // (2 if isinstance(error, RpcError) else 16))
            else:
                self._width = width
                return len(page), _decoded(logs, page)


def _decoded(logs: Any, blocks: range) -> list[Fill]:
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        by_place = {(int(log["blockNumber"], 16), log["logIndex"]): log for log in logs}
        if all(
            block in blocks and log["address"].lower() in EXCHANGES for (block, _), log in by_place.items()
        ):
            return [decode_fill(log) for log in by_place.values()]
    raise SourceError("the node served logs that are not the fills that were asked for")
