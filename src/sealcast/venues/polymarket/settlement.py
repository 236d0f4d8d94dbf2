"""Reads how Polymarket's markets paid out, from its contracts on Polygon. Any read-only node will do."""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sealcast.chain.networks import POLYGON
from sealcast.chain.rpc import Block, Rpc, RpcError, RpcUnavailable
from sealcast.contracts.binding import Contract, function_abi
from sealcast.contracts.resolver import BINARY_MODULE, NEG_RISK_MODULE, ConditionalTokens, module_of
from sealcast.errors import BadInput, SealcastError
from sealcast.protocol.primitives import keccak, to_hex
from sealcast.protocol.types import MarketStatus

PUBLIC_NODES = ("https://polygon-bor-rpc.publicnode.com", "https://polygon.drpc.org")
MAX_LOG_REQUESTS = 400  # a month of blocks, at the 5,000 that many nodes allow

_MODULES = {BINARY_MODULE: POLYGON.binary_module, NEG_RISK_MODULE: POLYGON.neg_risk_module}
_MODULE_ABI = [function_abi("getResult", ["bytes31"], ["uint256[]"])]
_CTF_RESOLUTION = keccak(b"ConditionResolution(bytes32,address,bytes32,uint256,uint256[])")
_MODULE_RESOLUTION = keccak(b"ConditionResolved(bytes31,uint256[])")


class Settlement:
    """Markets go by their ids on Polygon. Its answers are those of `PolymarketResolver`."""

    def __init__(self, rpc: Rpc) -> None:
        self.rpc, self._is_polygon = rpc, False

    def head(self) -> Block:
        """The latest final block. A copy can never be taken back, so nothing newer is read."""
        if not self._is_polygon and (chain_id := self.rpc.chain_id()) != POLYGON.chain_id:
            raise BadInput(f"the node for Polygon is on chain {chain_id}, not {POLYGON.chain_id}")
        self._is_polygon = True
        return self.rpc.block("finalized")

    def statuses(self, market_ids: Sequence[bytes], block: int) -> dict[bytes, MarketStatus]:
        found = self._in_ctf([each for each in market_ids if not module_of(each)], block)
        for module, address in _MODULES.items():
            assert address
            ids = [each for each in market_ids if module_of(each) == module]
            contract = Contract(self.rpc, address, _MODULE_ABI)
            results = contract.read_all("getResult", [(each[:31],) for each in ids], block)
            found |= dict(zip(ids, map(_status_of, results), strict=True))
        return found

    def paid_out_before(self, market_id: bytes, time: int, since: int, head: Block) -> bool | None:
        """For a market that has paid out by `head`, and was open at `since`. None if the node cannot say.

        No contract stores the time, and most nodes forget old states, and some forget old logs.
        """
        first_after = self._first_block_from(time, head)
        with suppress(SealcastError):
            return self.statuses([market_id], first_after - 1)[market_id].is_paid
        block = self._block_of_log(market_id, self._first_block_from(since, head), head.number)
        return None if block is None else block < first_after

    def _in_ctf(self, ids: Sequence[bytes], block: int) -> dict[bytes, MarketStatus]:
        ctf = ConditionalTokens(self.rpc, POLYGON.ctf).contract
        slots = ctf.read_all("getOutcomeSlotCount", [(each,) for each in ids], block)
        binary = [each for each, count in zip(ids, slots, strict=True) if count == 2]
        payouts = ctf.read_all(
            "payoutNumerators", [(each, slot) for each in binary for slot in (0, 1)], block
        )
        known = {each: _status_of((next(payouts), next(payouts))) for each in binary}
        return {each: known.get(each, MarketStatus.UNKNOWN) for each in ids}

    def _first_block_from(self, time: int, head: Block) -> int:
        # Blocks are at least a second apart, so no older header is asked for than is needed.
        blocks = range(max(1, head.number - max(0, head.time - time)), head.number + 1)
        return blocks.start + bisect_left(blocks, time, key=lambda number: self.rpc.block(number).time)

    def _block_of_log(self, market_id: bytes, first: int, last: int) -> int | None:
        module = module_of(market_id)
        topics = [to_hex(_MODULE_RESOLUTION if module else _CTF_RESOLUTION), to_hex(market_id)]
        query = {"address": _MODULES[module] if module else POLYGON.ctf, "topics": topics}
        width = last - first + 1
        for _ in range(MAX_LOG_REQUESTS):
            if first > last or not width:
                break
            blocks = {"fromBlock": hex(first), "toBlock": hex(min(last, first + width - 1))}
            try:
                if found := self.rpc.read(_blocks_of, "eth_getLogs", query | blocks):
                    return found[0]
                first += width
            except RpcError:  # Providers word their limits in too many ways to match.
                width //= 2
        return None


def _status_of(payouts: Sequence[int]) -> MarketStatus:
    if len(payouts) != 2:
        return MarketStatus.SPLIT if payouts else MarketStatus.OPEN
    if not payouts[0]:
        return MarketStatus.NO if payouts[1] else MarketStatus.OPEN
    return MarketStatus.SPLIT if payouts[1] else MarketStatus.YES


def _blocks_of(logs: Any) -> list[int]:
    try:
        return [int(log["blockNumber"], 16) for log in logs]
    except (TypeError, KeyError, ValueError):
        raise RpcUnavailable("the node's answer to eth_getLogs is not a list of logs") from None
