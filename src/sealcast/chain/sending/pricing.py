"""How much gas one account's transactions get and what they offer for it, within every limit.

There are two. The account's own cap is on the price of a unit of gas. The node's `FeeLimit` is on a whole
transaction, so the larger a transaction is, the less it may offer.
"""

import time
from dataclasses import dataclass

from sealcast.chain.calls import Call, estimate_gas
from sealcast.chain.networks import TRANSACTION_GAS_CAP, currency_of
from sealcast.chain.rpc import Block, Rpc
from sealcast.chain.sending.fees import COIN, GWEI, CannotPay, Cost, Fees, market_fees, raised_fees
from sealcast.chain.sending.outbox import Attempt
from sealcast.chain.sending.refusals import FeeLimit, OverFeeLimit
from sealcast.protocol.primitives import Address

# A batch is sized to be mined even if gas gets this much dearer. Polygon's base fee moves 5% a block at most.
HEADROOM = 1.25
QUOTE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Quote:
    head: Block
    fees: Fees
    balance: int
    nonce: int  # the next that the node's pool expects
    asked_at: float

    @property
    def price(self) -> int:
        return self.fees.price_at(self.head)


class Prices:
    def __init__(self, rpc: Rpc, chain_id: int, payer: Address, cap: int) -> None:
        self._rpc, self._chain_id, self._payer, self.cap = rpc, chain_id, payer, cap
        self.limit, self.currency = FeeLimit(rpc, chain_id), currency_of(chain_id)
        self._quote: Quote | None = None
        self._forgotten_at = float("-inf")

    def quote(self) -> Quote:
        """Calls in a row share one, which spares the node four requests each."""
        quote = self._quote
        # Another thread may have stored a quote that it began before the last `forget`.
        if not quote or quote.asked_at <= max(self._forgotten_at, time.monotonic() - QUOTE_SECONDS):
            asked_at, head = time.monotonic(), self._rpc.block()
            fees = market_fees(self._rpc, self._chain_id, head, self.cap)
            nonce = self._rpc.number("eth_getTransactionCount", self._payer, "pending")
            self._quote = quote = Quote(head, fees, self._rpc.balance(self._payer), nonce, asked_at)
        return quote

    def forget(self) -> None:
        self._forgotten_at = time.monotonic()

    def fits_easily(self, gas: int) -> bool:
        return gas <= TRANSACTION_GAS_CAP and self.limit.allows(int(gas * self.quote().price * HEADROOM))

    def most_gas(self, wanted: int = TRANSACTION_GAS_CAP) -> int:
        """As much of `wanted` as one transaction can comfortably have now."""
        wanted = min(wanted, TRANSACTION_GAS_CAP)
        return wanted if self.fits_easily(wanted) else int(self.limit.wei / (self.quote().price * HEADROOM))

    def gas_for(self, call: Call) -> int:
        """The estimate, and a margin if there is room for one. Raises `Reverted` if the call would fail."""
        estimate = estimate_gas(self._rpc, call, self._payer)
        return max(estimate, self.most_gas(estimate * 5 // 4))

    def objection(self, call: Call) -> str | None:
        """Why the node would refuse it now at any fee that could get it mined."""
        return self.limit.objection(call.label, Cost(call.gas or 0, self.quote().price, self.currency))

    def above_cap(self, head: Block) -> str:
        if head.base_fee < self.cap:
            return ""
        return f"gas costs {head.base_fee / GWEI:.6g} gwei, above the cap of {self.cap / GWEI:.6g}"

    def first_offer(self, call: Call) -> tuple[Quote, Fees]:
        """Raises `CannotPay` if there is none that the node would take."""
        quote = self.quote()
        try:
            return quote, self._checked_offer(call, quote)
        except CannotPay:
            self.forget()  # The next attempt must see a top-up, or a fall in fees.
            raise

    def next_offer(self, call: Call, last: Attempt, head: Block, was_refused: bool) -> Fees | None:
        """The offer to replace `last` with, or None to keep it.

        `was_refused` means that `last` passed the node's limit. Raises `OverFeeLimit` if nothing within that
        limit is good enough.
        """
        gas, market = call.gas or 1, market_fees(self._rpc, self._chain_id, head, self.cap)
        self.limit.allows(gas * market.price_at(head))
        cap = min(self.cap, self.limit.wei // gas)
        offer = market.at_most(cap) if was_refused else raised_fees(last.fees, market, cap)
        if cap < self.cap and (offer or last.fees).price_at(head) < market.price_at(head):
            raise OverFeeLimit(f"{call.label} is too large for the node's fee limit")
        return offer

    def _checked_offer(self, call: Call, quote: Quote) -> Fees:
        if problem := self.above_cap(quote.head):
            raise CannotPay(problem)
        if objection := self.objection(call):
            raise OverFeeLimit(objection)
        gas = call.gas or 1
        fees = quote.fees.at_most(self.limit.wei // gas)
        if quote.balance < (needed := gas * fees.max_fee):
            raise CannotPay(
                f"{self._payer} cannot pay for {call.label}: it has {quote.balance / COIN:.6g} of the "
                f"chain's coin and needs {needed / COIN:.6g} for gas"
            )
        return fees
