"""What gas costs now, what to offer for it, and how to raise the offer."""

from dataclasses import dataclass

from sealcast.chain.networks import currency_of
from sealcast.chain.rpc import Block, Rpc, RpcError
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address

GWEI = 10**9
COIN = 10**18
# Polygon's and Amoy's nodes refuse a smaller tip, whatever they suggest.
_LEAST_TIP = {137: 25 * GWEI, 80_002: 25 * GWEI}


class CannotPay(SealcastError):
    """Nothing was sent: the wallet is short, or gas costs more than the cap."""


@dataclass(frozen=True, slots=True)
class Fees:
    """Wei for each unit of gas."""

    max_fee: int
    tip: int

    def at_most(self, cap: int) -> "Fees":
        return Fees(min(self.max_fee, cap), min(self.tip, cap))

    def price_at(self, head: Block) -> int:
        """What a unit of gas would cost in a block like this one."""
        return min(head.base_fee + self.tip, self.max_fee)


def market_fees(rpc: Rpc, chain_id: int, head: Block, cap: int) -> Fees:
    """An offer that still holds if the base fee doubles, but no more than the cap."""
    try:
        tip = rpc.number("eth_maxPriorityFeePerGas")
    except RpcError:
        tip = rpc.number("eth_gasPrice") - head.base_fee
    tip = max(tip, _LEAST_TIP.get(chain_id, 1))
    return Fees(2 * head.base_fee + tip, tip).at_most(cap)


def raised_fees(last: Fees, market: Fees, cap: int) -> Fees | None:
    """A replacement offer, or None if the cap allows none. Nodes want both parts a tenth higher."""
    if 10 * cap < 11 * last.max_fee:
        return None
    max_fee = min(max(_an_eighth_more(last.max_fee), market.max_fee), cap)
    return Fees(max_fee, min(max(_an_eighth_more(last.tip), market.tip), max_fee))


def _an_eighth_more(wei: int) -> int:
    return wei + wei // 8 + 1


@dataclass(frozen=True, slots=True)
class Cost:
    gas: int
    gas_price: int  # wei
    currency: str

    @classmethod
    def of(cls, rpc: Rpc, gas: int) -> "Cost":
        chain_id, head = rpc.chain_id(), rpc.block()
        return cls(gas, head.base_fee + market_fees(rpc, chain_id, head, COIN).tip, currency_of(chain_id))

    @property
    def wei(self) -> int:
        return self.gas * self.gas_price

    def check_affordable(self, rpc: Rpc, payer: Address) -> None:
        if (balance := rpc.balance(payer)) < self.wei:
            raise SealcastError(f"{payer} has {balance / COIN:.4g} {self.currency}, but this takes {self}")

    def to_json(self) -> dict[str, object]:
        price = self.gas_price / GWEI
        return {"gas": self.gas, "gas_price_gwei": price, "cost": self.wei / COIN, "currency": self.currency}

    def __str__(self) -> str:
        price = f"{self.gas_price / GWEI:.4g} gwei"
        return f"{self.gas:,} gas, about {self.wei / COIN:.3g} {self.currency} at {price}"
