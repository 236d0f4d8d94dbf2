"""What a node says to a signed transaction, and the most that it lets one transaction pay."""

import re
import secrets
import time
from enum import Enum, auto
from typing import Any

from sealcast.chain.calls import Call
from sealcast.chain.rpc import Rpc, RpcError, RpcUnavailable
from sealcast.chain.sending.fees import COIN, GWEI, CannotPay, Cost, Fees
from sealcast.protocol.primitives import ZERO_ADDRESS, to_hex
from sealcast.protocol.signing import sign_digest

TRANSFER_GAS = 21_000
USUAL_FEE_LIMIT = COIN  # the default of Bor and of geth
ASK_AGAIN_SECONDS = 600
_NO_LIMIT = 10**6 * COIN
_STATED_LIMIT = re.compile(r"configured cap \((\d+(?:\.\d+)?) ")


class Broadcast(Enum):
    TAKEN = auto()
    KNOWN = auto()
    UNDERPRICED = auto()
    OVER_FEE_LIMIT = auto()
    NO_FUNDS = auto()
    INVALID = auto()
    UNCLEAR = auto()

    @classmethod
    def of(cls, refusal: RpcError) -> "Broadcast":
        said = refusal.message.lower()
        return next((reply for reply, words in _WORDS.items() if any(w in said for w in words)), cls.UNCLEAR)


_WORDS = {
    Broadcast.OVER_FEE_LIMIT: ("exceeds the configured cap",),
    Broadcast.NO_FUNDS: ("insufficient funds",),
    Broadcast.KNOWN: ("already known", "already imported", "known transaction"),
    Broadcast.UNDERPRICED: ("underpriced", "below minimum", "less than block base fee"),
    Broadcast.INVALID: (
        "oversized data",
        "intrinsic gas",
        "block gas limit",
        "gas limit too high",
        "data gas",
    ),
}


class OverFeeLimit(CannotPay):
    """The call was not carried out: at today's fees it is too large for the node."""


class FeeLimit:
    """A node refuses a transaction whose gas limit times its highest fee passes this, whatever it would pay.

    No request reads the limit. So the usual one is assumed, and the node is asked only when that is too low.
    """

    def __init__(self, rpc: Rpc, chain_id: int) -> None:
        self._rpc, self._chain_id = rpc, chain_id
        self.wei = USUAL_FEE_LIMIT
        self._known_at = float("-inf")

    def allows(self, wei: int) -> bool:
        if wei > self.wei and time.monotonic() - self._known_at > ASK_AGAIN_SECONDS:
            self._ask()
        return wei <= self.wei

    def learn(self, refusal: RpcError, refused_wei: int) -> None:
        wei = _limit_in(refusal)
        # The stated limit is rounded to two decimals, so it may be above the real one.
        self.wei = wei if 0 < wei < refused_wei else min(self.wei, refused_wei * 9 // 10)
        self._known_at = time.monotonic()

    def objection(self, label: str, cost: Cost) -> str | None:
        """Why the node would refuse the transaction now, and what to do about it."""
        if self.allows(cost.wei):
            return None
        return (
            f"{label} takes {cost}, and the node refuses a transaction that could cost over "
            f"{self.wei / COIN:g} {cost.currency}. Wait until gas costs under {self.wei // cost.gas // GWEI} "
            "gwei, tip included, or use a node with a higher limit (Bor's --rpc.txfeecap)"
        )

    def _ask(self) -> None:
        """Offers an absurd fee from a new key. It has no funds, so nothing can come of it but a refusal."""
        transfer = Call(ZERO_ADDRESS, b"", "a probe", TRANSFER_GAS)
        fees = Fees(_NO_LIMIT // TRANSFER_GAS, 100 * GWEI)
        signed = sign(secrets.token_bytes(32), self._chain_id, transfer, 0, fees)
        try:
            self._rpc.call("eth_sendRawTransaction", to_hex(signed))
        except RpcUnavailable:
            return
        except RpcError as refusal:
            # The limit is checked before the balance, so a complaint about funds means that there is none.
            if Broadcast.of(refusal) is Broadcast.NO_FUNDS:
                self.wei = _NO_LIMIT
            elif Broadcast.of(refusal) is Broadcast.OVER_FEE_LIMIT:
                self.learn(refusal, _NO_LIMIT)
        self._known_at = time.monotonic()


def stated_fee_limit(rpc: Rpc) -> int | None:
    """The limit in wei, with no transaction sent. None from most providers, which do not offer this method.

    Asked to sign for a key that it lacks, geth checks the fee first.
    """
    absurd = {"gas": hex(TRANSFER_GAS), "gasPrice": hex(_NO_LIMIT // TRANSFER_GAS), "nonce": "0x0"}
    try:
        rpc.call("eth_signTransaction", {"from": ZERO_ADDRESS, "to": ZERO_ADDRESS, **absurd})
    except RpcError as refusal:
        return _limit_in(refusal) or (_NO_LIMIT if "unknown account" in refusal.message else None)
    except RpcUnavailable:
        pass
    return None


def _limit_in(refusal: RpcError) -> int:
    stated = _STATED_LIMIT.search(refusal.message)
    return round(float(stated[1]) * 1e9) * GWEI if stated else 0


def sign(key: bytes, chain_id: int, call: Call, nonce: int, fees: Fees) -> bytes:
    """eth-account only encodes it. Its own signing is plain Python, which is slow and not constant-time."""
    from eth_account.typed_transactions.typed_transaction import TypedTransaction

    fields: dict[str, Any] = {"chainId": chain_id, "nonce": nonce, "gas": call.gas, "value": 0}
    fields |= {"maxFeePerGas": fees.max_fee, "maxPriorityFeePerGas": fees.tip, "data": call.data}
    fields |= {"to": call.to} if call.to else {}
    signature = sign_digest(key, TypedTransaction.from_dict(fields).hash())
    fields |= {"r": int.from_bytes(signature[:32]), "s": int.from_bytes(signature[32:64])}
    return TypedTransaction.from_dict(fields | {"v": signature[64] - 27}).encode()
