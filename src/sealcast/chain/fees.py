"""What to offer for gas, and how to raise the offer."""

from dataclasses import dataclass

from sealcast.chain.rpc import Block, Rpc, RpcError

GWEI = 10**9
# Polygon's and Amoy's nodes refuse a smaller tip, whatever they suggest.
_LEAST_TIP = {137: 25 * GWEI, 80_002: 25 * GWEI}


@dataclass(frozen=True, slots=True)
class Fees:
    """Wei for each unit of gas."""

    max_fee: int
    tip: int


def market_fees(rpc: Rpc, chain_id: int, head: Block, cap: int) -> Fees:
    """Enough for the base fee to double, or the cap."""
    try:
        tip = rpc.number("eth_maxPriorityFeePerGas")
    except RpcError:
        tip = rpc.number("eth_gasPrice") - head.base_fee
    tip = max(tip, _LEAST_TIP.get(chain_id, 1))
    return Fees(min(2 * head.base_fee + tip, cap), min(tip, cap))


def raised_fees(last: Fees, market: Fees, cap: int) -> Fees | None:
    """An offer that nodes take as a replacement, a tenth higher in both parts, or None past the cap."""
    if 10 * cap < 11 * last.max_fee:
        return None
    max_fee = min(max(_an_eighth_more(last.max_fee), market.max_fee), cap)
    return Fees(max_fee, min(max(_an_eighth_more(last.tip), market.tip), max_fee))


def _an_eighth_more(wei: int) -> int:
    return wei + wei // 8 + 1
