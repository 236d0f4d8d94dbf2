"""What gas costs now, in the chain's own coin."""

from dataclasses import dataclass

from sealcast.chain.fees import GWEI, market_fees
from sealcast.chain.presets import currency_of
from sealcast.chain.rpc import Rpc
from sealcast.errors import SealcastError
from sealcast.protocol.primitives import Address

COIN = 10**18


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
